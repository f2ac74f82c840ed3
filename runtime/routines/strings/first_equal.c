// Finds where each string first appears in its row.
#include <stdatomic.h>
#include <string.h>

#include "runtime/routines/strings/each.h"
#include "runtime/routines/strings/equal.h"
#include "runtime/routines/strings/fingerprint.h"

enum {
    // Most of it is the wait for a slot.
    INSERT_BYTE_CYCLES = 4,
    LOOK_UP_CYCLES = 10,
    // Memory holds no row with more strings than this many bits can count.
    POSITION_BITS = 45,
    // The slots of this many strings are fetched together, since each insertion waits for its own.
    BATCH = 32,
};

// A hash table for each row, which all threads fill at once. A slot is 0, or has a string's
// position plus 1 below some bits of its fingerprint. The least position wins, so the threads'
// order decides only which slot a string has.
typedef struct tables {
    _Atomic uint64_t *slots;
    int64_t slots_per_row; // a power of two
} tables;

static const uint64_t position_mask = ((uint64_t)1 << POSITION_BITS) - 1;

static int64_t insert(rt_run *run, _Atomic uint64_t *slots, uint64_t last_slot,
                      const rt_string *strings, int64_t position, uint64_t fingerprint) {
    rt_bytes bytes = rt_bytes_of_string(strings[position]);
    uint64_t mine = (fingerprint & ~position_mask) | (uint64_t)(position + 1);
    for (uint64_t slot = fingerprint & last_slot;; slot = (slot + 1) & last_slot) {
        uint64_t found = atomic_load_explicit(&slots[slot], memory_order_relaxed);
        if (found == 0 && atomic_compare_exchange_strong(&slots[slot], &found, mine)) {
            return (int64_t)slot;
        }
        if ((found ^ mine) <= position_mask &&
            rt_strings_equal(run, bytes,
                             rt_bytes_of_string(strings[(found & position_mask) - 1]))) {
            while (mine < found && !atomic_compare_exchange_weak(&slots[slot], &found, mine)) {
            }
            return (int64_t)slot;
        }
    }
}

// Between the two passes, the result holds each string's slot.
static void insert_span(const rt_string_span *span) {
    const tables *all = span->job;
    const rt_string *strings = rt_row_of(&span->arrays[0], span->row, sizeof(rt_string));
    int64_t *results = rt_row_of(&span->arrays[1], span->row, sizeof(int64_t));
    _Atomic uint64_t *slots = all->slots + (span->row * all->slots_per_row);
    uint64_t last_slot = (uint64_t)all->slots_per_row - 1;
    uint64_t fingerprints[BATCH];
    for (int64_t start = span->start; start < span->end; start += BATCH) {
        int64_t count = least(BATCH, span->end - start);
        for (int64_t i = 0; i < count; i++) {
            fingerprints[i] = rt_fingerprint(span->run, rt_bytes_of_string(strings[start + i]));
            __builtin_prefetch((const void *)&slots[fingerprints[i] & last_slot], 1);
        }
        for (int64_t i = 0; i < count; i++) {
            results[start + i] =
                insert(span->run, slots, last_slot, strings, start + i, fingerprints[i]);
        }
    }
}

static void look_up_span(const rt_string_span *span) {
    const tables *all = span->job;
    _Atomic uint64_t *slots = all->slots + (span->row * all->slots_per_row);
    int64_t *results = rt_row_of(&span->arrays[1], span->row, sizeof(int64_t));
    for (int64_t index = span->start; index < span->end; index++) {
        uint64_t found = atomic_load_explicit(&slots[results[index]], memory_order_relaxed);
        results[index] = (int64_t)(found & position_mask) - 1;
    }
}

static void clear_piece(void *slots, rt_piece piece) {
    memset((uint64_t *)slots + piece.start, 0,
           (size_t)(piece.end - piece.start) * sizeof(uint64_t));
}

int64_t wf_rt_first_equal(rt_run *run, const rt_rows *arrays) {
    rt_team team = {run, false};
    uint64_t length = (uint64_t)arrays[0].length;
    if (length == 0 || arrays[0].count == 0) {
        return true;
    }
    // At most two thirds of the slots are used.
    tables all = {.slots_per_row = (int64_t)1 << bit_length(length + (length / 2))};
    int64_t count = rt_bytes_of(arrays[0].count, all.slots_per_row);
    void *slots = rt_launch_scratch(run, rt_bytes_of(count, sizeof(uint64_t)));
    all.slots = slots;
    return slots != NULL &&
           rt_share(team, clear_piece, slots, rt_cut(team, count, RT_LEAST_PIECE), 1) &&
           rt_for_each_string(run, (rt_string_work){insert_span, arrays, &arrays[1], &arrays[0],
                                                    INSERT_BYTE_CYCLES, &all}) &&
           rt_for_each_string(
               run, (rt_string_work){look_up_span, arrays, &arrays[1], NULL, LOOK_UP_CYCLES, &all});
}
