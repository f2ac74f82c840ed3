#include <immintrin.h>

#include "runtime/routines/flag_words.h"
#include "runtime/x86_64/bit_places.h"

enum {
    // Up to this many ones in a word are listed sooner one at a time.
    FEW_ONES = 4
};

// Writes eight positions for each eight flags, and then steps past only the true ones.
RT_AVX2 int64_t *rt_list_flags_with_avx2(const uint8_t *flags, rt_piece piece, int64_t *next,
                                         const int64_t *end) {
    for (; piece.start + RT_BLOCK_BYTES <= piece.end && end - next >= RT_BLOCK_BYTES;
         piece.start += RT_BLOCK_BYTES) {
        uint64_t bits = rt_read_flags(flags + piece.start, RT_BLOCK_BYTES);
        if (__builtin_popcountll(bits) <= FEW_ONES) {
            next = rt_list_word(bits, piece.start, next, end);
            continue;
        }
        __m256i start = _mm256_set1_epi64x(piece.start);
        for (int byte = 0; byte < 8; byte++, bits >>= 8, start += 8) {
            const uint8_t *places = (const uint8_t *)&rt_bit_places[bits & 0xff];
            _mm256_storeu_si256((__m256i *)next,
                                start + _mm256_cvtepu8_epi64(_mm_loadu_si32(places)));
            _mm256_storeu_si256((__m256i *)(next + 4),
                                start + _mm256_cvtepu8_epi64(_mm_loadu_si32(places + 4)));
            next += __builtin_popcountll(bits & 0xff);
        }
    }
    return rt_list_flags(flags, piece, next, end);
}
