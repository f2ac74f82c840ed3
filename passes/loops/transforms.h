// Transformations of loop nests, in the order in which they apply. Each returns a new nest that
// computes the same values, up to the order of a reduction.
#ifndef PASSES_LOOPS_TRANSFORMS_H
#define PASSES_LOOPS_TRANSFORMS_H

#include "ir/loop.h"
#include "ir/target.h"

// What to do with the loops of one variable.
typedef struct loop_mark {
    const ir_size *variable;
    bool is_unrolled; // fully, with the iterations in order
    bool is_vector;
    // If more than 1: this many iterations, or vectors, go through the body together. Those of a
    // sequential loop follow each other.
    int jam;
} loop_mark;

typedef struct loop_schedule {
    ir_context *context;
    const ir_target *target;
    int lanes; // of every vector loop
    IR_ARRAY(loop_mark) marks;
    bool is_register_tile; // the jams fill the registers with accumulators
} loop_schedule;

// The variable's mark, which is all zero if it has none.
loop_mark loop_mark_of(const loop_schedule *schedule, const ir_size *variable);

// Gives neighbouring reductions with the same range one loop, unless one needs the other's result.
//
//     for r: a += x[r];  for r: b += x[r] * x[r]  ->  for r: a += x[r], b += x[r] * x[r]
loop_nest merge_loops(const loop_schedule *schedule, loop_nest nest);

// variable = outer * extent(inner) + inner
typedef struct loop_split {
    const ir_size *variable;
    const ir_size *outer;
    const ir_size *inner;
} loop_split;

// Finds a split of the variable that removes a division from the nest's indices. It covers all
// but at most the last `most_left_over` iterations.
//
//     for i < 12*n: x[i // 12]  ->  for a < n: for b < 12: x[a]
bool find_split(loop_nest nest, const ir_size *variable, int most_left_over, loop_split *split);

// Applies it, whether a loop of the nest binds the variable or none does.
loop_nest split_loops(const loop_schedule *schedule, loop_nest nest, const loop_split *split);

enum {
    CACHE_LINE_BYTES = 64,
    // From this many columns on, a scatter goes along each row and not down its columns.
    LOOP_LONG_SCATTERED_ROW = 256
};

// Moves the loop over a scatter's long rows inside the loop over its updates.
//
//     for j: for r: y[ids[r], j] += x[r, j]  ->  for r: for j: y[ids[r], j] += x[r, j]
loop_nest sink_columns(const loop_schedule *schedule, loop_nest nest);

// Cuts each long float sum into blocks and adds up the blocks in float64, so that rounding error
// doesn't grow with the length.
loop_nest block_sums(const loop_schedule *schedule, loop_nest nest);

// Whether the target has masked loads and stores for elements of this size.
bool loop_masks_elements(const ir_target *target, size_t bytes);

// Runs each vector loop `lanes` iterations at a time, with a masked tail. Values that don't depend
// on its variable stay scalar, and loads and stores get a stride. A scan's lanes are joined as
// scan_lanes.h says.
loop_nest widen_loops(const loop_schedule *schedule, loop_nest nest);

// Unrolls and jams.
loop_nest unroll_loops(const loop_schedule *schedule, loop_nest nest);

// Leaves only contiguous loads and stores, and gathers and scatters. Neighbouring strided accesses
// become contiguous ones and shuffles. A strided access's mask is a prefix of at least one lane.
loop_nest pack_accesses(const loop_schedule *schedule, loop_nest nest);

// Lets whole vectors bypass the cache on their way to a buffer that may be too large for it. That
// saves reading each line before it is overwritten.
loop_nest stream_stores(const loop_schedule *schedule, loop_nest nest);

// Where each iteration loads a row that an index chooses from a large table, asks for the row of a
// later iteration.
loop_nest prefetch_rows(const loop_schedule *schedule, loop_nest nest);

// Cuts a scatter's long loop into strips, so that it looks at the cancel flag only between them.
loop_nest strip_loops(const loop_schedule *schedule, loop_nest nest);

// Where a register tile reads a panel that changes with `tile`, asks for the next tile's panel.
loop_nest prefetch_panels(const loop_schedule *schedule, loop_nest nest, const ir_size *tile);

#endif
