// Vectors of four keys of 32 bits. sorters/scalar.h says what each function does.
#ifndef RUNTIME_AARCH64_SORTER_NEON_H
#define RUNTIME_AARCH64_SORTER_NEON_H

#include <arm_neon.h>

#include "runtime/routines/sorters/key.h"

#define TARGET

typedef uint32x4_t vector;

enum {
    LANE_BITS = 2,
    LANES = 1 << LANE_BITS,
};

static const vector lane_numbers = {0, 1, 2, 3};

INLINE vector broadcast(key value) {
    return vdupq_n_u32(value);
}

INLINE vector load_some(const key *from, int64_t count) {
    if (count >= LANES) {
        return vld1q_u32(from);
    }
    const key greatest_key = (key)-1;
    return (vector){count > 0 ? from[0] : greatest_key, count > 1 ? from[1] : greatest_key,
                    count > 2 ? from[2] : greatest_key, greatest_key};
}

INLINE void store_some(key *to, int64_t count, vector keys) {
    if (count >= LANES) {
        vst1q_u32(to, keys);
        return;
    }
    for (int lane = 0; lane < count; lane++) {
        to[lane] = keys[lane];
    }
}

INLINE vector minimum(vector a, vector b) {
    return vminq_u32(a, b);
}

INLINE vector maximum(vector a, vector b) {
    return vmaxq_u32(a, b);
}

INLINE vector flip_lanes(vector keys, int flipped) {
    keys = (flipped & 1) != 0 ? vrev64q_u32(keys) : keys;
    return (flipped & 2) != 0 ? vextq_u32(keys, keys, 2) : keys;
}

INLINE vector blend(vector a, vector b, int bit) {
    return vbslq_u32(vtstq_u32(lane_numbers, broadcast((key)bit)), b, a);
}

INLINE vector interleave(vector a, vector b, int half) {
    return half == 0 ? vzip1q_u32(a, b) : vzip2q_u32(a, b);
}

INLINE unsigned lanes_up_to(vector keys, vector bound) {
    return vaddvq_u32(vcleq_u32(keys, bound) & (broadcast(1) << lane_numbers));
}

// The places of a lane's four bytes.
#define LANE(number) (0x03020100 + (0x04040404 * (number)))
#define ORDER(a, b, c, d) {LANE(a), LANE(b), LANE(c), LANE(d)}

// For each mask, the lanes that are in it and then the others.
static const vector parted_orders[1 << LANES] = {
    ORDER(0, 1, 2, 3), ORDER(0, 1, 2, 3), ORDER(1, 0, 2, 3), ORDER(0, 1, 2, 3),
    ORDER(2, 0, 1, 3), ORDER(0, 2, 1, 3), ORDER(1, 2, 0, 3), ORDER(0, 1, 2, 3),
    ORDER(3, 0, 1, 2), ORDER(0, 3, 1, 2), ORDER(1, 3, 0, 2), ORDER(0, 1, 3, 2),
    ORDER(2, 3, 0, 1), ORDER(0, 2, 3, 1), ORDER(1, 2, 3, 0), ORDER(0, 1, 2, 3),
};

INLINE int64_t store_apart(vector keys, vector pivot, key *low, key *high) {
    // A nibble for each mask. Only vectors have an instruction that counts ones.
    const uint64_t counts_of_ones = 0x4332322132212110;
    unsigned is_low = lanes_up_to(keys, pivot);
    vector parted = (vector)vqtbl1q_u8((uint8x16_t)keys, (uint8x16_t)parted_orders[is_low]);
    vst1q_u32(low, parted);
    vst1q_u32(high - LANES, parted);
    return (int64_t)((counts_of_ones >> (4 * is_low)) & 0xf);
}

#endif
