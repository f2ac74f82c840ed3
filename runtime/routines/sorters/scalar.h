// Vectors of one key, for any processor. The comments here hold for the wider vectors too.
#ifndef RUNTIME_ROUTINES_SORTERS_SCALAR_H
#define RUNTIME_ROUTINES_SORTERS_SCALAR_H

#include "runtime/routines/sorters/key.h"

#define TARGET

typedef key vector;

enum {
    LANE_BITS = 0,
    LANES = 1
};

INLINE vector broadcast(key value) {
    return value;
}

// Reads the lanes below `count`, which may be any number, and gives the others the greatest key.
INLINE vector load_some(const key *from, int64_t count) {
    return count > 0 ? *from : (key)-1;
}

INLINE void store_some(key *to, int64_t count, vector keys) {
    if (count > 0) {
        *to = keys;
    }
}

INLINE vector minimum(vector a, vector b) {
    return a < b ? a : b;
}

INLINE vector maximum(vector a, vector b) {
    return a < b ? b : a;
}

// Lane i takes lane i ^ `flipped`.
INLINE vector flip_lanes(vector keys, int flipped) {
    (void)flipped;
    return keys;
}

// Lane i comes from `b` if i & `bit` is set, otherwise from `a`.
INLINE vector blend(vector a, vector b, int bit) {
    (void)b;
    (void)bit;
    return a;
}

// Half 0 or half 1 of a[0], b[0], a[1], b[1] and so on.
INLINE vector interleave(vector a, vector b, int half) {
    return half == 0 ? a : b;
}

// A bit for each lane that is at most the bound's.
INLINE unsigned lanes_up_to(vector keys, vector bound) {
    return keys <= bound;
}

// Writes the keys up to the pivot from `low` on, and the others just before `high`, and counts the
// first kind. It may overwrite a whole vector at each place. Those two are the same or disjoint.
INLINE int64_t store_apart(vector keys, vector pivot, key *low, key *high) {
    *low = keys;
    high[-1] = keys;
    return keys <= pivot;
}

#endif
