// Sorts up to 16 vectors of keys in registers, with a bitonic network. Include it after the header
// that defines the vectors.
//
// While the network runs, the low bits of a key's rank are its vector and the high bits its lane.
// Most steps pair keys whose ranks differ in a low bit, and so need no shuffle.
#ifndef RUNTIME_ROUTINES_SORTERS_NETWORK_H
#define RUNTIME_ROUTINES_SORTERS_NETWORK_H

#include <string.h>

#include "runtime/integers.h"

#define UNROLLED _Pragma("GCC unroll 16")

enum {
    NETWORK_VECTORS = 16,
    NETWORK_KEYS = NETWORK_VECTORS * LANES,
};

INLINE vector load(const key *from) {
    vector keys;
    memcpy(&keys, from, sizeof(keys));
    return keys;
}

INLINE void store(key *to, vector keys) {
    memcpy(to, &keys, sizeof(keys));
}

// Puts in order each two keys whose ranks differ in the bits of `flipped`. The highest is `bit`.
INLINE void compare_ranks(vector *keys, int vector_bits, int flipped, int bit) {
    int vectors = 1 << vector_bits;
    int flipped_lanes = flipped >> vector_bits;
    int lane_bit = bit >> vector_bits;
    UNROLLED
    for (int index = 0; index < vectors; index++) {
        int partner = index ^ (flipped & (vectors - 1));
        if (partner < index) {
            continue;
        }
        vector other = lane_bit == 0 ? keys[partner] : flip_lanes(keys[partner], flipped_lanes);
        vector low = minimum(keys[index], other);
        vector high = maximum(keys[index], other);
        keys[partner] =
            lane_bit == 0 ? high : flip_lanes(blend(high, low, lane_bit), flipped_lanes);
        keys[index] = lane_bit == 0 ? low : blend(low, high, lane_bit);
    }
}

// Each round moves one bit of the rank from the vector to the lane.
INLINE void transpose(vector *keys, int vector_bits) {
    int vectors = 1 << vector_bits;
    UNROLLED
    for (int round = 0; round < vector_bits; round++) {
        vector mixed[NETWORK_VECTORS];
        UNROLLED
        for (int index = 0; index < vectors; index++) {
            mixed[index] = interleave(keys[index / 2], keys[(index + vectors) / 2], index % 2);
        }
        UNROLLED
        for (int index = 0; index < vectors; index++) {
            keys[index] = mixed[index];
        }
    }
}

INLINE void sort_vectors(vector *keys, int vector_bits) {
    UNROLLED
    for (int level = 0; level < vector_bits + LANE_BITS; level++) {
        compare_ranks(keys, vector_bits, (2 << level) - 1, 1 << level);
        UNROLLED
        for (int step = 1; step < 8; step++) {
            if (step <= level) {
                compare_ranks(keys, vector_bits, 1 << (level - step), 1 << (level - step));
            }
        }
    }
    transpose(keys, vector_bits);
}

// The keys fill more than half of the vectors.
INLINE void sort_in_vectors(const key *from, key *to, int64_t count, int vector_bits) {
    int64_t vectors = 1 << vector_bits;
    vector keys[NETWORK_VECTORS];
    UNROLLED
    for (int64_t index = 0; index < vectors; index++) {
        int64_t start = index * LANES;
        keys[index] = index < vectors / 2 ? load(from + start)
                                          : load_some(from + least(start, count), count - start);
    }
    sort_vectors(keys, vector_bits);
    UNROLLED
    for (int64_t index = 0; index < vectors; index++) {
        int64_t start = index * LANES;
        if (index < vectors / 2) {
            store(to + start, keys[index]);
        } else {
            store_some(to + least(start, count), count - start, keys[index]);
        }
    }
}

// For 1 to NETWORK_KEYS keys.
static TARGET void sort_few(const key *from, key *to, int64_t count) {
    switch (bit_length((count - 1) >> LANE_BITS)) {
    case 0:
        sort_in_vectors(from, to, count, 0);
        break;
    case 1:
        sort_in_vectors(from, to, count, 1);
        break;
    case 2:
        sort_in_vectors(from, to, count, 2);
        break;
    case 3:
        sort_in_vectors(from, to, count, 3);
        break;
    default:
        sort_in_vectors(from, to, count, 4);
    }
}

#endif
