// A counting sort. Keys that lie within BINS of one another differ in their lowest byte, so one
// pass can count them by that byte and find out whether they do.
#include "runtime/routines/sort.h"

enum {
    BINS = 256,
    // A shorter row doesn't repay going through the bins. Each run of sorted keys also ends in a
    // branch that cannot be predicted.
    SHORTEST_ORDERED_ROW = 4 * BINS,
    SHORTEST_SORTED_ROW = 32 * BINS,
    // Each has its own counts, on the stack. So many threads are already waiting for memory.
    MOST_PIECES = 16,
    // Enough to turn most other rows away without a pass.
    SAMPLE_KEYS = 16,
    // Fewer values are sorted sooner by partitions, as each count must wait for the one before.
    LEAST_SORTED_SPREAD = 8,
};

typedef struct census {
    rt_run *run;
    rt_keys keys;
    rt_pieces pieces;
    rt_keys result;
    uint64_t lowest[MOST_PIECES]; // the first becomes that of the whole row
    uint64_t highest[MOST_PIECES];
    // For each piece and lowest byte, how many keys have it, and then where the next of them goes.
    int64_t places[MOST_PIECES][BINS];
} census;

static uint64_t sampled_spread(rt_keys keys, int64_t count) {
    uint64_t lowest = UINT64_MAX;
    uint64_t highest = 0;
    for (int64_t index = 0; index < SAMPLE_KEYS; index++) {
        uint64_t key = key_at(keys, index * ((count / SAMPLE_KEYS - 1) | 1));
        lowest = key < lowest ? key : lowest;
        highest = key > highest ? key : highest;
    }
    return highest - lowest;
}

static void count_piece(void *closure, rt_piece piece) {
    census *job = closure;
    rt_keys keys = job->keys;
    int64_t *counts = memset(job->places[piece.index], 0, sizeof(*job->places));
    uint64_t lowest = UINT64_MAX;
    uint64_t highest = 0;
    RT_FOR_STRETCHES (job->run, index, piece.start, piece.end) {
        uint64_t key = key_at(keys, index);
        counts[key % BINS]++;
        lowest = key < lowest ? key : lowest;
        highest = key > highest ? key : highest;
    }
    job->lowest[piece.index] = lowest;
    job->highest[piece.index] = highest;
}

static bool counts_to_places(census *job) {
    uint64_t lowest = UINT64_MAX;
    uint64_t highest = 0;
    for (int64_t piece = 0; piece < job->pieces.count; piece++) {
        lowest = job->lowest[piece] < lowest ? job->lowest[piece] : lowest;
        highest = job->highest[piece] > highest ? job->highest[piece] : highest;
    }
    int64_t total = 0;
    for (uint64_t rank = 0; rank < BINS; rank++) {
        for (int64_t piece = 0; piece < job->pieces.count; piece++) {
            int64_t *place = &job->places[piece][(lowest + rank) % BINS];
            int64_t count = *place;
            *place = total;
            total += count;
        }
    }
    job->lowest[0] = lowest;
    return highest - lowest < BINS;
}

static void write_keys(void *closure, rt_piece piece) {
    const census *job = closure;
    rt_keys sorted = job->result;
    for (uint64_t rank = 0; rank < BINS; rank++) {
        uint64_t key = job->lowest[0] + rank;
        int64_t start = greatest(job->places[0][key % BINS], piece.start);
        int64_t end =
            least(rank + 1 < BINS ? job->places[0][(key + 1) % BINS] : INT64_MAX, piece.end);
        RT_FOR_STRETCHES (job->run, index, start, end) {
            write_key(sorted, index, key);
        }
    }
}

static void write_positions(void *closure, rt_piece piece) {
    census *job = closure;
    rt_keys keys = job->keys;
    int64_t *places = job->places[piece.index];
    uint64_t *positions = job->result.data;
    RT_FOR_STRETCHES (job->run, index, piece.start, piece.end) {
        positions[places[key_at(keys, index) % BINS]++] = (uint64_t)index;
    }
}

static bool count_and_write(rt_team team, rt_keys keys, int64_t count, rt_piece_task *write,
                            rt_keys result) {
    census job; // too large to clear
    job.run = team.run;
    job.keys = keys;
    job.pieces = rt_cut(team, count, greatest(RT_LEAST_PIECE, divide_up(count, MOST_PIECES)));
    job.result = result;
    if (!rt_share(team, count_piece, &job, job.pieces, 2)) {
        return true;
    }
    if (!counts_to_places(&job)) {
        return false;
    }
    rt_share(team, write, &job, job.pieces, 2);
    return true;
}

bool rt_sort_by_counting(rt_team team, rt_keys keys, int64_t count, rt_keys sorted) {
    uint64_t spread = count < SHORTEST_SORTED_ROW ? 0 : sampled_spread(keys, count);
    return spread >= LEAST_SORTED_SPREAD && spread < BINS &&
           count_and_write(team, keys, count, write_keys, sorted);
}

bool rt_order_by_counting(rt_team team, rt_keys keys, int64_t count, uint64_t *positions) {
    return count >= SHORTEST_ORDERED_ROW && sampled_spread(keys, count) < BINS &&
           count_and_write(team, keys, count, write_positions,
                           (rt_keys){positions, sizeof(*positions)});
}
