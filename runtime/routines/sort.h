// Sorting for the routines. Unless it says otherwise, a function returns false if it was cancelled.
#ifndef RUNTIME_ROUTINES_SORT_H
#define RUNTIME_ROUTINES_SORT_H

#include "runtime/routines/sorters/sorter.h"
#include "runtime/routines/team.h"

// About the time that sorting takes for each key.
enum {
    RT_SORT_CYCLES = 8
};

// The fastest that the run may use.
const rt_sorter *rt_sorter_for(const rt_run *run, int64_t width);

// Sorts one key or more, in place.
bool rt_sort(rt_team team, rt_keys keys, int64_t count);

// Sets `positions` to those of all the keys, in rising order of key and then of position.
bool rt_order(rt_team team, rt_keys keys, int64_t count, uint64_t *positions);

// The same for `count` positions that are already listed, each below `length`.
bool rt_order_listed(rt_team team, rt_keys keys, int64_t length, uint64_t *positions,
                     int64_t count);

// These two are for keys that lie within 256 of one another, as those of bytes do. Each returns
// false, having written nothing, if the keys don't or if comparing them would be faster. Otherwise
// the run's status says whether it was cancelled.
bool rt_sort_by_counting(rt_team team, rt_keys keys, int64_t count, rt_keys sorted);
bool rt_order_by_counting(rt_team team, rt_keys keys, int64_t count, uint64_t *positions);

#endif
