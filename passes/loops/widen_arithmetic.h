// Arithmetic that a vector does better in another way than lane by lane.
#ifndef PASSES_LOOPS_WIDEN_ARITHMETIC_H
#define PASSES_LOOPS_WIDEN_ARITHMETIC_H

#include "passes/loops/copy.h"

// The copy of a value in a loop whose `variable` is the first of `lanes`, or NULL if it needs no
// rule.
const loop_value *widen_arithmetic(loop_builder *builder, const loop_copy *copy,
                                   const loop_value *old, const ir_size *variable, int lanes);

#endif
