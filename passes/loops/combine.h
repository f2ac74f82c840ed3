// What each combiner does, in loop IR.
#ifndef PASSES_LOOPS_COMBINE_H
#define PASSES_LOOPS_COMBINE_H

#include "ir/loop_builder.h"

// An accumulator or an element. The second part is NULL for most combiners.
typedef struct loop_parts {
    const loop_value *part[IR_MAX_PARTS];
} loop_parts;

// The result for no elements, for parts of these dtypes.
loop_parts combine_identity(loop_builder *builder, ir_combiner combiner, const wf_dtype *dtypes);

// The identity with the dtypes and lanes of `like`.
loop_parts combine_identity_like(loop_builder *builder, ir_combiner combiner, loop_parts like);

// Adds an element that comes after all of those in the accumulator.
loop_parts combine_step(loop_builder *builder, ir_combiner combiner, loop_parts accumulator,
                        loop_parts element);

// Joins two accumulators whose elements may interleave.
loop_parts combine_merge(loop_builder *builder, ir_combiner combiner, loop_parts a, loop_parts b);

// Joins the lanes of a vector accumulator.
loop_parts combine_lanes(loop_builder *builder, ir_combiner combiner, loop_parts vector);

// Joins each lane with those before it, for a combiner of one part. If no lane is negative, even a
// rounded sum never falls from one lane to the next.
const loop_value *combine_prefixes(loop_builder *builder, ir_combiner combiner,
                                   const loop_value *vector);

loop_parts select_parts(loop_builder *builder, const loop_value *condition, loop_parts yes,
                        loop_parts no);
loop_parts splat_parts(loop_builder *builder, loop_parts parts, int lanes);

#endif
