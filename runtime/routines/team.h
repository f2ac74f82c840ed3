// Shares a routine's work between threads. Short rows go whole to one thread each. Long rows are
// taken in turn, and all the threads work on pieces of each. A routine is written once for both:
// it hands its pieces to a team, which may be just the calling thread.
#ifndef RUNTIME_ROUTINES_TEAM_H
#define RUNTIME_ROUTINES_TEAM_H

#include "runtime/integers.h"
#include "runtime/run.h"

enum {
    // Few enough that a number for each fits on the stack.
    RT_MOST_PIECES = 256,
    // Even the fastest pass over this many elements repays a hand-off.
    RT_LEAST_PIECE = 16 * 1024,
};

typedef struct rt_team {
    rt_run *run;
    bool is_alone; // inside a kernel, which cannot launch another
} rt_team;

static inline rt_team rt_alone(rt_team team) {
    return (rt_team){team.run, true};
}

// Equal parts of `length` elements. The last also takes the remainder.
typedef struct rt_pieces {
    int64_t length;
    int64_t count;
    int64_t size;
} rt_pieces;

typedef struct rt_piece {
    int64_t index;
    int64_t start;
    int64_t end;
} rt_piece;

// At least one piece, and none smaller than `least_size` unless it is the only one.
static inline rt_pieces rt_cut(rt_team team, int64_t length, int64_t least_size) {
    if (team.is_alone || length < 2 * least_size) {
        return (rt_pieces){length, 1, length};
    }
    int64_t count = least(length / least_size, RT_MOST_PIECES);
    return (rt_pieces){length, count, length / count};
}

// A piece for each of `count` tasks.
static inline rt_pieces rt_one_each(int64_t count) {
    return (rt_pieces){count, count, 1};
}

static inline rt_piece rt_piece_at(rt_pieces pieces, int64_t index) {
    int64_t start = index * pieces.size;
    return (rt_piece){index, start,
                      index == pieces.count - 1 ? pieces.length : start + pieces.size};
}

typedef void rt_piece_task(void *job, rt_piece piece);

bool rt_launch_pieces(rt_run *run, rt_piece_task *task, void *job, rt_pieces pieces,
                      int64_t cycles);

// Runs the task on every piece. `cycles` estimates the time for one element. Returns false if the
// run was cancelled, which never happens to a team that is alone.
static inline bool rt_share(rt_team team, rt_piece_task *task, void *job, rt_pieces pieces,
                            int64_t cycles) {
    if (!team.is_alone) {
        return rt_launch_pieces(team.run, task, job, pieces, cycles);
    }
    for (int64_t index = 0; index < pieces.count; index++) {
        task(job, rt_piece_at(pieces, index));
    }
    return true;
}

typedef struct rt_row_work {
    // `memory` is aligned to a cache line, and holds anything. Returns false if cancelled.
    bool (*task)(rt_team team, const rt_rows *arrays, int64_t row, void *memory);
    const rt_rows *arrays;
    int64_t length; // of a row, as a measure of its work
    int64_t cycles; // for one element
    int64_t memory_bytes;
} rt_row_work;

// Runs the task on every row, or in a dry run only counts its memory. Returns as an rt_routine.
int64_t rt_for_each_row(rt_run *run, rt_row_work work);

// The bytes in `count` elements, or -1 if that overflows.
static inline int64_t rt_bytes_of(int64_t count, int64_t element_bytes) {
    int64_t bytes = 0;
    return __builtin_mul_overflow(count, element_bytes, &bytes) ? -1 : bytes;
}

// Replaces each count by the sum of those before it, and returns the total.
int64_t rt_counts_to_starts(int64_t *counts, int64_t length);

#endif
