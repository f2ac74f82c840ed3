// Expands the graph's elementwise primitives into the machine's operations, with the meaning that
// docs/semantics.md gives them. Math functions become polynomial code, written once for any width.
//
//     maximum(x, y)  ->  select(x != x, x, x > y ? x : y)
#ifndef PASSES_ELEMENTWISE_H
#define PASSES_ELEMENTWISE_H

#include "ir/loop_builder.h"

// `op` is any elementwise primitive but `check` and those on complex numbers. `dtype` is the
// result's. Operands may be scalars or vectors.
const loop_value *expand_elementwise(loop_builder *builder, ir_op op, wf_dtype dtype,
                                     const loop_value *const *operands);

#endif
