#include <immintrin.h>

#include "runtime/routines/strings/utf8_rules.h"

RT_INLINE RT_AVX512 uint64_t from_with_avx512(const void *block, uint8_t bound) {
    return _mm512_cmpge_epu8_mask(*(const __m512i *)block, _mm512_set1_epi8((char)bound));
}

RT_INLINE RT_AVX512 __m512i load_block(rt_bytes block) {
    return _mm512_maskz_loadu_epi8(_bzhi_u64(UINT64_MAX, (unsigned)block.length), block.data);
}

static RT_AVX512 rt_utf8_marks mark_with_avx512(rt_bytes block, uint8_t least_byte) {
    __m512i bytes = load_block(block);
    return rt_utf8_mark(from_with_avx512, &bytes, block.length, least_byte);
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
        words &= _mm512_permutexvar_epi32(kinds, _mm512_loadu_si512(rt_utf8_payloads));
        __m512i pairs = _mm512_maddubs_epi16(words, _mm512_set1_epi16(1 << 8 | 1 << 6));
        __m512i all = _mm512_madd_epi16(pairs, _mm512_set1_epi32(1 << 16 | 1 << 12));
        all = _mm512_srlv_epi32(
            all, _mm512_permutexvar_epi32(kinds, _mm512_loadu_si512(rt_utf8_shifts)));
        int count = __builtin_popcount((uint16_t)starts);
        _mm512_mask_storeu_epi32(codes, (__mmask16)((1U << count) - 1),
                                 _mm512_maskz_compress_epi32((__mmask16)starts, all));
        codes += count;
        sources = _mm512_add_epi32(sources, _mm512_set1_epi32(4));
    }
}

const rt_utf8_reader rt_utf8_reader_avx512 = {mark_with_avx512, decode_with_avx512};
