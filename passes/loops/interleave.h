// Shuffle networks between vectors in memory order and vectors of one field each. With 3 fields:
//
//     chunks  x0 y0 z0 x1 | y1 z1 x2 y2 | z2 x3 y3 z3
//     fields  x0 x1 x2 x3 | y0 y1 y2 y3 | z0 z1 z2 z3
//
// The builder shares equal shuffles, so asking for each field in turn builds one network.
#ifndef PASSES_LOOPS_INTERLEAVE_H
#define PASSES_LOOPS_INTERLEAVE_H

#include "ir/loop_builder.h"

// At most LOOP_MAX_LANES vectors with the same lanes.
typedef struct loop_vectors {
    int count;
    const loop_value *items[LOOP_MAX_LANES];
} loop_vectors;

const loop_value *deinterleave(loop_builder *builder, loop_vectors chunks, int field);
loop_vectors interleave(loop_builder *builder, loop_vectors fields);

// Lane n of the result is lane first + n * step of x followed by y, or anything past their end.
const loop_value *slice_lanes(loop_builder *builder, const loop_value *x, const loop_value *y,
                              int first, int step, int lanes);

#endif
