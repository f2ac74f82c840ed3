// The part of routines/byte_vectors.h that needs NEON. Only that file includes it.
#ifndef RUNTIME_AARCH64_BYTE_BITS_H
#define RUNTIME_AARCH64_BYTE_BITS_H

#include <arm_neon.h>

// Each byte keeps one bit, and three rounds of adding neighbours join eight bytes in one.
RT_INLINE uint64_t rt_bits_of_block(const rt_byte_vector *results) {
    const uint8x16_t bits = vreinterpretq_u8_u64(vdupq_n_u64(0x8040201008040201));
    uint8x16_t fours = vpaddq_u8(vpaddq_u8(results[0] & bits, results[1] & bits),
                                 vpaddq_u8(results[2] & bits, results[3] & bits));
    return vgetq_lane_u64(vreinterpretq_u64_u8(vpaddq_u8(fours, fours)), 0);
}

#endif
