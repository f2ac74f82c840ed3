// The parts of sorting that use vectors, each on one thread. quicksort.h writes them once, and each
// sorter's C file compiles it for one width of key and one set of instructions.
#ifndef RUNTIME_ROUTINES_SORTERS_SORTER_H
#define RUNTIME_ROUTINES_SORTERS_SORTER_H

#include "runtime/integers.h"
#include "runtime/routines/keys.h"

// Keys that are still to be sorted, in place.
typedef struct rt_span {
    rt_keys keys;
    int64_t count;
    // No key lies outside these bounds.
    uint64_t lowest;
    uint64_t highest;
    // How many more times a sample may choose the pivot. After that each pivot halves the bounds,
    // so no input takes more than one further pass for each bit of a key.
    int64_t patience;
} rt_span;

static inline rt_span rt_whole_span(rt_keys keys, int64_t count) {
    return (rt_span){keys, count, 0, UINT64_MAX >> (64 - 8 * keys.width),
                     2 * (int64_t)bit_length(count)};
}

static inline bool rt_is_settled(const rt_span *span) {
    return span->count <= 1 || span->lowest == span->highest;
}

// The pivot is below the upper bound, so both sides get narrower bounds. Keys that are all equal
// are settled after two passes.
static inline uint64_t rt_choose_pivot(const rt_span *span, uint64_t median_of_sample) {
    if (span->patience <= 0) {
        return span->lowest + (span->highest - span->lowest) / 2;
    }
    return median_of_sample - (median_of_sample == span->highest);
}

// Cuts a span that was partitioned. It keeps the longer side, and the shorter is returned: a
// recursion into that one is shallow.
static inline rt_span rt_take_shorter_side(rt_span *span, uint64_t pivot, int64_t low_count) {
    rt_span low = {span->keys, low_count, span->lowest, pivot, span->patience - 1};
    rt_span high = {keys_from(span->keys, low_count), span->count - low_count, pivot + 1,
                    span->highest, span->patience - 1};
    *span = low.count < high.count ? high : low;
    return low.count < high.count ? low : high;
}

// The most keys in any sorter's vector.
enum {
    RT_MOST_LANES = 16
};

typedef struct rt_sorter {
    // Fills the span with the keys at `from`, sorted. That may be the span's own memory.
    void (*sort)(const void *from, const rt_span *span);
    // Moves the keys up to the pivot before the others, and counts them. It needs at least
    // 16 * RT_MOST_LANES keys.
    int64_t (*partition)(void *keys, int64_t count, uint64_t pivot);
    // Sets minima[g] to the least key whose position is g modulo `groups`, which is a multiple of
    // RT_MOST_LANES and at most `count`.
    void (*find_minima)(const void *keys, int64_t count, void *minima, int64_t groups);
    // Lists the positions, from `start` up to `end`, of the keys up to `bound`, and returns their
    // number. Within 64 keys of having `wanted` of them, it stops listing those equal to the bound.
    int64_t (*list_candidates)(const void *keys, int64_t start, int64_t end, uint64_t bound,
                               int64_t wanted, uint64_t *positions);
} rt_sorter;

// The baseline is scalar, except for 32 bits on AArch64. A vector of two keys would gain little.
extern const rt_sorter rt_sorter_baseline_32, rt_sorter_baseline_64, rt_sorter_avx2_32,
    rt_sorter_avx2_64, rt_sorter_avx512_32, rt_sorter_avx512_64;

#endif
