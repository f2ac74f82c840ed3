// The part of routines/byte_vectors.h that needs SSE2. Only that file includes it.
#ifndef RUNTIME_X86_64_BYTE_BITS_H
#define RUNTIME_X86_64_BYTE_BITS_H

#include <emmintrin.h>

RT_INLINE uint64_t rt_bits_of_block(const rt_byte_vector *results) {
    uint64_t bits = 0;
#pragma GCC unroll 4
    for (int i = 0; i < RT_BLOCK_VECTORS; i++) {
        bits |= (uint64_t)(uint32_t)_mm_movemask_epi8((__m128i)results[i]) << (i * sizeof(__m128i));
    }
    return bits;
}

#endif
