// Two ways to number the distinct values of a row, in order of first appearance.
#ifndef RUNTIME_ROUTINES_UNIQUE_H
#define RUNTIME_ROUTINES_UNIQUE_H

#include "runtime/routines/keys.h"
#include "runtime/routines/team.h"

typedef struct rt_numbering {
    rt_team team;
    rt_keys keys;
    int64_t length;
    int64_t *numbers; // of each element's value
    int64_t *firsts;  // the position of each value, with room for `length`
    int64_t count;    // of values
} rt_numbering;

// A key's slot is the leading bits of its product with this, 2^64 over the golden ratio, which
// spreads a range of integers evenly.
#define RT_HASH_MULTIPLIER UINT64_C(0x9e3779b97f4a7c15)

int64_t rt_hashing_bytes(int64_t length);

// Gives up, and returns false, if the values are too many or collide too often, or if the run was
// cancelled. So it takes linear time on any input.
bool rt_number_by_hashing(rt_numbering *row, void *memory);

// Needs no memory. Returns false if the run was cancelled.
bool rt_number_by_sorting(rt_numbering *row);

#endif
