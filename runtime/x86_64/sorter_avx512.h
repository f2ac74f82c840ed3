// Vectors of 512 bits. sorters/scalar.h says what each function does.
#ifndef RUNTIME_X86_64_SORTER_AVX512_H
#define RUNTIME_X86_64_SORTER_AVX512_H

#include <immintrin.h>

#include "runtime/cpu.h"
#include "runtime/integers.h"
#include "runtime/routines/sorters/key.h"
#include "runtime/x86_64/bit_places.h"

#define TARGET RT_AVX512

typedef __m512i vector;
// Lanes move as words of 32 bits, whatever their width.
typedef int32_t words __attribute__((vector_size(sizeof(vector))));

enum {
    LANE_BITS = KEY_BITS == 32 ? 4 : 3,
    LANES = 1 << LANE_BITS,
    KEY_WORDS = KEY_BITS / 32,
};

static const words word_numbers = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};

INLINE vector broadcast(key value) {
    return KEY_BITS == 32 ? _mm512_set1_epi32((int32_t)value) : _mm512_set1_epi64((int64_t)value);
}

INLINE __mmask16 words_of_first(int64_t count) {
    return _bzhi_u32(UINT16_MAX, least(greatest(count, 0), LANES) * KEY_WORDS);
}

INLINE vector load_some(const key *from, int64_t count) {
    return _mm512_mask_loadu_epi32(broadcast((key)-1), words_of_first(count), from);
}

INLINE void store_some(key *to, int64_t count, vector keys) {
    _mm512_mask_storeu_epi32(to, words_of_first(count), keys);
}

INLINE vector minimum(vector a, vector b) {
    return KEY_BITS == 32 ? _mm512_min_epu32(a, b) : _mm512_min_epu64(a, b);
}

INLINE vector maximum(vector a, vector b) {
    return KEY_BITS == 32 ? _mm512_max_epu32(a, b) : _mm512_max_epu64(a, b);
}

INLINE vector flip_lanes(vector keys, int flipped) {
    return _mm512_permutexvar_epi32((vector)(word_numbers ^ (flipped * KEY_WORDS)), keys);
}

INLINE vector blend(vector a, vector b, int bit) {
    // Dividing all ones by 0b11, 0b101, 0b10001 and so on gives 0x5555, 0x3333, 0x0f0f and so on.
    unsigned from_a = UINT16_MAX / ((1U << bit) + 1);
    return KEY_BITS == 32 ? _mm512_mask_blend_epi32((__mmask16)~from_a, a, b)
                          : _mm512_mask_blend_epi64((__mmask8)~from_a, a, b);
}

INLINE vector interleave(vector a, vector b, int half) {
    words lanes = word_numbers / KEY_WORDS;
    words sources = lanes % 2 * LANES + lanes / 2 + half * LANES / 2;
    return _mm512_permutex2var_epi32(a, (vector)(sources * KEY_WORDS + word_numbers % KEY_WORDS),
                                     b);
}

INLINE unsigned lanes_up_to(vector keys, vector bound) {
    return KEY_BITS == 32 ? _mm512_cmple_epu32_mask(keys, bound)
                          : _mm512_cmple_epu64_mask(keys, bound);
}

INLINE int64_t store_apart(vector keys, vector pivot, key *low, key *high) {
    unsigned is_low = lanes_up_to(keys, pivot);
    int64_t count = __builtin_popcount(is_low);
    if (LANES == 8) {
        vector places = _mm512_cvtepu8_epi64(_mm_loadu_si64(&rt_bit_places[is_low]));
        vector parted = _mm512_permutexvar_epi64(places, keys);
        _mm512_storeu_si512(low, parted);
        _mm512_storeu_si512(high - LANES, parted);
    } else {
        // Compressing straight to memory is many times slower on some processors.
        vector highs = _mm512_maskz_compress_epi32((__mmask16)~is_low, keys);
        vector parted = _mm512_mask_compress_epi32(flip_lanes(highs, LANES - 1), is_low, keys);
        _mm512_storeu_si512(low, parted);
        _mm512_storeu_si512(high - LANES, parted);
    }
    return count;
}

#endif
