// Vectors of 256 bits. sorters/scalar.h says what each function does.
#ifndef RUNTIME_X86_64_SORTER_AVX2_H
#define RUNTIME_X86_64_SORTER_AVX2_H

#include <immintrin.h>

#include "runtime/cpu.h"
#include "runtime/routines/sorters/key.h"
#include "runtime/x86_64/bit_places.h"

#define TARGET RT_AVX2

typedef __m256i vector;
typedef key unsigned_lanes __attribute__((vector_size(sizeof(vector))));
// Lanes move as words of 32 bits, whatever their width.
typedef int32_t words __attribute__((vector_size(sizeof(vector))));

enum {
    LANE_BITS = KEY_BITS == 32 ? 3 : 2,
    LANES = 1 << LANE_BITS,
    KEY_WORDS = KEY_BITS / 32,
};

static const words word_numbers = {0, 1, 2, 3, 4, 5, 6, 7};

INLINE vector broadcast(key value) {
    return (vector)((unsigned_lanes){0} + value);
}

// Only the sorting network loads part of a vector, so the count is small.
INLINE vector words_of_first(int64_t count) {
    return (vector)(word_numbers < (int)count * KEY_WORDS);
}

INLINE vector load_some(const key *from, int64_t count) {
    vector mask = words_of_first(count);
    return _mm256_maskload_epi32((const int *)from, mask) | ~mask;
}

// A masked store is very slow on some processors.
INLINE void store_some(key *to, int64_t count, vector keys) {
    if (count >= LANES) {
        _mm256_storeu_si256((vector *)to, keys);
    } else if (count > 0) {
        _mm256_maskstore_epi32((int *)to, words_of_first(count), keys);
    }
}

INLINE vector is_above(vector a, vector b) {
    return (vector)((unsigned_lanes)a > (unsigned_lanes)b);
}

// AVX2 has no minimum of 64-bit lanes. Flipping these bits in both puts them in order.
INLINE vector exchange_bits(vector a, vector b) {
    return _mm256_and_si256(a ^ b, is_above(a, b));
}

INLINE vector minimum(vector a, vector b) {
    return KEY_BITS == 32 ? _mm256_min_epu32(a, b) : _mm256_xor_si256(a, exchange_bits(a, b));
}

INLINE vector maximum(vector a, vector b) {
    return KEY_BITS == 32 ? _mm256_max_epu32(a, b) : _mm256_xor_si256(b, exchange_bits(a, b));
}

INLINE vector flip_lanes(vector keys, int flipped) {
    return _mm256_permutevar8x32_epi32(keys, (vector)(word_numbers ^ (flipped * KEY_WORDS)));
}

INLINE vector blend(vector a, vector b, int bit) {
    switch (bit * KEY_WORDS) {
    case 1:
        return _mm256_blend_epi32(a, b, 0xaa);
    case 2:
        return _mm256_blend_epi32(a, b, 0xcc);
    default:
        return _mm256_blend_epi32(a, b, 0xf0);
    }
}

INLINE vector interleave(vector a, vector b, int half) {
    vector low = KEY_BITS == 32 ? _mm256_unpacklo_epi32(a, b) : _mm256_unpacklo_epi64(a, b);
    vector high = KEY_BITS == 32 ? _mm256_unpackhi_epi32(a, b) : _mm256_unpackhi_epi64(a, b);
    return half == 0 ? _mm256_permute2x128_si256(low, high, 0x20)
                     : _mm256_permute2x128_si256(low, high, 0x31);
}

INLINE unsigned words_up_to(vector keys, vector bound) {
    return _mm256_movemask_ps((__m256)is_above(keys, bound)) ^ 0xff;
}

INLINE unsigned lanes_up_to(vector keys, vector bound) {
    return KEY_BITS == 32 ? words_up_to(keys, bound)
                          : _mm256_movemask_pd((__m256d)is_above(keys, bound)) ^ 0xfU;
}

INLINE int64_t store_apart(vector keys, vector pivot, key *low, key *high) {
    unsigned is_low = words_up_to(keys, pivot);
    vector places = _mm256_cvtepu8_epi32(_mm_loadu_si64(&rt_bit_places[is_low]));
    vector parted = _mm256_permutevar8x32_epi32(keys, places);
    _mm256_storeu_si256((vector *)low, parted);
    _mm256_storeu_si256((vector *)(high - LANES), parted);
    return (unsigned)__builtin_popcount(is_low) / KEY_WORDS;
}

#endif
