// The functions of an rt_sorter. Include it after the header that defines the vectors.
#ifndef RUNTIME_ROUTINES_SORTERS_QUICKSORT_H
#define RUNTIME_ROUTINES_SORTERS_QUICKSORT_H

#include "runtime/routines/sorters/network.h"
#include "runtime/routines/sorters/sorter.h"

enum {
    // A partition reads this much between two choices of an end, which cannot be predicted.
    BLOCK_VECTORS = NETWORK_VECTORS / 2,
    BLOCK_KEYS = BLOCK_VECTORS * LANES,
};

// Where a partition writes next: upwards from `low`, and downwards from `high`.
typedef struct gap {
    key *low;
    key *high;
} gap;

INLINE void place(gap *unfilled, vector keys, vector pivot) {
    int64_t low_count = store_apart(keys, pivot, unfilled->low, unfilled->high);
    unfilled->low += low_count;
    unfilled->high += low_count - LANES;
}

INLINE void load_block(vector *block, const key *from) {
    UNROLLED
    for (int64_t index = 0; index < BLOCK_VECTORS; index++) {
        block[index] = load(from + index * LANES);
    }
}

INLINE void place_block(gap *unfilled, const vector *block, vector pivot) {
    UNROLLED
    for (int index = 0; index < BLOCK_VECTORS; index++) {
        place(unfilled, block[index], pivot);
    }
}

// From the end of `unread` that has less room beside it.
INLINE const key *take_block(gap *unread, gap unfilled) {
    if (unread->low - unfilled.low <= unfilled.high - unread->high) {
        unread->low += BLOCK_KEYS;
        return unread->low - BLOCK_KEYS;
    }
    unread->high -= BLOCK_KEYS;
    return unread->high;
}

// Two blocks always wait in registers, which leaves as much room. So once another is taken from the
// end with less, both ends can hold a whole block.
static TARGET int64_t partition(void *memory, int64_t count, uint64_t pivot) {
    key *keys = memory;
    vector pivots = broadcast((key)pivot);
    vector first[BLOCK_VECTORS];
    vector last[BLOCK_VECTORS];
    load_block(first, keys);
    load_block(last, keys + count - BLOCK_KEYS);
    gap unfilled = {keys, keys + count};
    gap unread = {keys + BLOCK_KEYS, keys + count - BLOCK_KEYS};
    for (int64_t odd = count & (LANES - 1); odd > 0; odd--) {
        key value = *unread.low++;
        *unfilled.low = value;
        unfilled.high[-1] = value;
        int64_t is_low = value <= pivot;
        unfilled.low += is_low;
        unfilled.high += is_low - 1;
    }
    // Neither end has yet used more than its block of room.
    for (int64_t odd = (count >> LANE_BITS) % BLOCK_VECTORS; odd > 0; odd--) {
        place(&unfilled, load(unread.low), pivots);
        unread.low += LANES;
    }
    while (unread.low < unread.high) {
        // Placing the block that was loaded before gives this one time to arrive.
        vector next[BLOCK_VECTORS];
        load_block(next, take_block(&unread, unfilled));
        place_block(&unfilled, first, pivots);
        UNROLLED
        for (int index = 0; index < BLOCK_VECTORS; index++) {
            first[index] = next[index];
        }
    }
    place_block(&unfilled, first, pivots);
    place_block(&unfilled, last, pivots);
    return unfilled.low - keys;
}

// The median of the lanes' medians, in three vectors spread over the keys.
INLINE key sample_median(const key *keys, int64_t count) {
    vector a = load(keys + count / 4);
    vector b = load(keys + count / 2);
    vector c = load(keys + count / 4 * 3);
    vector medians = maximum(minimum(a, b), minimum(maximum(a, b), c));
    sort_vectors(&medians, 0);
    key sorted[LANES];
    store(sorted, medians);
    return sorted[LANES / 2];
}

static TARGET void quicksort(rt_span span) {
    while (!rt_is_settled(&span)) {
        key *keys = span.keys.data;
        if (span.count <= NETWORK_KEYS) {
            sort_few(keys, keys, span.count);
            return;
        }
        uint64_t pivot = rt_choose_pivot(&span, sample_median(keys, span.count));
        quicksort(rt_take_shorter_side(&span, pivot, partition(keys, span.count, pivot)));
    }
}

static TARGET void sort(const void *from, const rt_span *span) {
    if (span->count <= NETWORK_KEYS) {
        sort_few(from, span->keys.data, span->count);
        return;
    }
    if (from != span->keys.data) {
        memcpy(span->keys.data, from, span->count * sizeof(key));
    }
    quicksort(*span);
}

static TARGET void find_minima(const void *memory, int64_t count, void *result, int64_t groups) {
    const key *keys = memory;
    key *minima = result;
    for (int64_t group = 0; group < groups; group += LANES) {
        store(minima + group, load(keys + group));
    }
    for (int64_t start = groups; start < count; start += groups) {
        int64_t length = least(groups, count - start);
        for (int64_t group = 0; group < length; group += LANES) {
            const key *from = keys + start + group;
            vector next = length - group >= LANES ? load(from) : load_some(from, length - group);
            store(minima + group, minimum(load(minima + group), next));
        }
    }
}

// A bit for each of up to 64 keys that is at most the bound.
INLINE uint64_t keys_up_to(const key *keys, int64_t count, vector bound) {
    uint64_t bits = 0;
    if (count >= 64) {
        UNROLLED
        for (int start = 0; start < 64; start += LANES) {
            bits |= (uint64_t)lanes_up_to(load(keys + start), bound) << start;
        }
        return bits;
    }
    for (int start = 0; start < count; start += LANES) {
        bits |= (uint64_t)lanes_up_to(load_some(keys + start, count - start), bound) << start;
    }
    return bits & ((UINT64_C(1) << count) - 1);
}

static TARGET int64_t list_candidates(const void *memory, int64_t start, int64_t end,
                                      uint64_t bound, int64_t wanted, uint64_t *positions) {
    const key *keys = memory;
    int64_t count = 0;
    for (; start < end && (count < wanted || bound > 0); start += 64) {
        vector bounds = broadcast((key)(count < wanted ? bound : bound - 1));
        for (uint64_t bits = keys_up_to(keys + start, end - start, bounds); bits != 0;
             bits &= bits - 1) {
            positions[count++] = start + __builtin_ctzll(bits);
        }
    }
    return count;
}

#endif
