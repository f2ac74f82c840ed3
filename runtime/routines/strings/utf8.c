#include "runtime/routines/strings/utf8.h"

#include <immintrin.h>
#include <string.h>

#define INLINE static inline __attribute__((always_inline))

// A bit for each of a block's 64 bytes that is at least `bound`.
typedef uint64_t comparison(const void *block, uint8_t bound);

// The rules of well-formed UTF-8, on all of a block's bytes at once. Those past its end are 0.
INLINE rt_utf8_marks mark(comparison *from, const void *block, int64_t length, uint8_t least_byte) {
    uint64_t present = UINT64_MAX >> (RT_UTF8_BLOCK - length);
    uint64_t broken = present & ~from(block, least_byte);
    uint64_t two_or_more = from(block, 0xc0);
    uint64_t three_or_more = from(block, 0xe0);
    uint64_t four = from(block, 0xf0);
    uint64_t trailing = from(block, 0x80) & ~two_or_more;
    broken |= trailing ^ (two_or_more << 1 | three_or_more << 2 | four << 3);
    broken |= two_or_more >> 63 | three_or_more >> 62 | four >> 61;

    uint64_t before_90_up = from(block, 0x90) >> 1;
    uint64_t before_a0_up = from(block, 0xa0) >> 1;
    // Longer than it need be.
    broken |= two_or_more & ~from(block, 0xc2);
    broken |= three_or_more & ~from(block, 0xe1) & ~before_a0_up;
    broken |= four & ~from(block, 0xf1) & ~before_90_up;
    // A surrogate, or above U+10FFFF.
    broken |= from(block, 0xed) & ~from(block, 0xee) & before_a0_up;
    broken |= (from(block, 0xf4) & before_90_up) | from(block, 0xf5);

    uint64_t starts = present & ~trailing;
    return (rt_utf8_marks){starts, __builtin_popcountll(starts), broken == 0};
}

// Every character is decoded as if it had four bytes, and then loses the bits of those that it
// lacks. These tables are by the upper half of its first byte: the bits of the four bytes that
// count, and how many of the 24 to drop.
static const uint32_t payloads[16] = {
    0x7f, 0x7f, 0x7f, 0x7f, 0x7f,   0x7f,   0x7f,     0x7f,
    0,    0,    0,    0,    0x3f1f, 0x3f1f, 0x3f3f0f, 0x3f3f3f07,
};
static const uint32_t shifts[16] = {18, 18, 18, 18, 18, 18, 18, 18, 0, 0, 0, 0, 12, 12, 6, 0};

// Any processor ---------------------------------------------------------------------------------

INLINE uint64_t from_plainly(const void *block, uint8_t bound) {
    uint64_t bits = 0;
    for (size_t i = 0; i < RT_UTF8_BLOCK / sizeof(__m128i); i++) {
        __m128i bytes = ((const __m128i *)block)[i];
        __m128i is_from = _mm_cmpeq_epi8(bytes, _mm_max_epu8(bytes, _mm_set1_epi8((char)bound)));
        bits |= (uint64_t)_mm_movemask_epi8(is_from) << (i * sizeof(__m128i));
    }
    return bits;
}

static rt_utf8_marks mark_plainly(rt_bytes block, uint8_t least_byte) {
    __m128i bytes[RT_UTF8_BLOCK / sizeof(__m128i)] = {0};
    memcpy(bytes, block.data, (size_t)block.length);
    return mark(from_plainly, bytes, block.length, least_byte);
}

static void decode_plainly(rt_bytes block, uint64_t starts, int32_t *codes) {
    uint8_t bytes[RT_UTF8_BLOCK + U8_MAX_LENGTH] = {0};
    memcpy(bytes, block.data, (size_t)block.length);
    for (; starts != 0; starts &= starts - 1) {
        uint32_t word = 0;
        memcpy(&word, bytes + __builtin_ctzll(starts), sizeof(word));
        uint32_t kind = (word >> 4) & 0xf;
        word &= payloads[kind];
        uint32_t pairs = ((word & 0x00ff00ff) << 6) | ((word >> 8) & 0x00ff00ff);
        *codes++ = (int32_t)((((pairs & 0xffff) << 12) | (pairs >> 16)) >> shifts[kind]);
    }
}

// AVX-512 ---------------------------------------------------------------------------------------

INLINE RT_AVX512 uint64_t from_with_avx512(const void *block, uint8_t bound) {
    return _mm512_cmpge_epu8_mask(*(const __m512i *)block, _mm512_set1_epi8((char)bound));
}

INLINE RT_AVX512 __m512i load_block(rt_bytes block) {
    return _mm512_maskz_loadu_epi8(_bzhi_u64(UINT64_MAX, (unsigned)block.length), block.data);
}

static RT_AVX512 rt_utf8_marks mark_with_avx512(rt_bytes block, uint8_t least_byte) {
    __m512i bytes = load_block(block);
    return mark(from_with_avx512, &bytes, block.length, least_byte);
}

// Decodes at each of 16 bytes, and keeps the results at the starts.
static RT_AVX512 void decode_with_avx512(rt_bytes block, uint64_t starts, int32_t *codes) {
    const __m512i bytes = load_block(block);
    // Bytes only move within a quarter of the vector, so each first gets the eight that it needs.
    __m512i sources = _mm512_setr_epi32(0, 1, 0, 0, 1, 2, 0, 0, 2, 3, 0, 0, 3, 4, 0, 0);
    const __m512i windows = _mm512_setr4_epi32(0x03020100, 0x04030201, 0x05040302, 0x06050403);
    for (int group = 0; group < RT_UTF8_BLOCK / 16; group++, starts >>= 16) {
        __m512i words = _mm512_shuffle_epi8(_mm512_permutexvar_epi32(sources, bytes), windows);
        __m512i kinds = _mm512_srli_epi32(words, 4);
        words &= _mm512_permutexvar_epi32(kinds, _mm512_loadu_si512(payloads));
        __m512i pairs = _mm512_maddubs_epi16(words, _mm512_set1_epi16(1 << 8 | 1 << 6));
        __m512i all = _mm512_madd_epi16(pairs, _mm512_set1_epi32(1 << 16 | 1 << 12));
        all = _mm512_srlv_epi32(all, _mm512_permutexvar_epi32(kinds, _mm512_loadu_si512(shifts)));
        int count = __builtin_popcount((uint16_t)starts);
        _mm512_mask_storeu_epi32(codes, (__mmask16)((1U << count) - 1),
                                 _mm512_maskz_compress_epi32((__mmask16)starts, all));
        codes += count;
        sources = _mm512_add_epi32(sources, _mm512_set1_epi32(4));
    }
}

rt_utf8_reader rt_utf8_reader_for(rt_cpu_level level) {
    return level >= RT_CPU_AVX512 ? (rt_utf8_reader){mark_with_avx512, decode_with_avx512}
                                  : (rt_utf8_reader){mark_plainly, decode_plainly};
}
