// What a combiner does to two values.
#ifndef IR_COMBINING_H
#define IR_COMBINING_H

#include "ir/graph.h"

// The elementwise op that folds an element into a result, or IR_OP_COUNT if no one op does.
ir_op ir_combining_op(ir_combiner combiner, wf_dtype dtype);

// Whether every element is the combiner's identity.
bool ir_is_blank(const ir_node *x, ir_combiner combiner);

// A scatter's result, from its initial values and from what its updates come to by themselves. An
// element with no update keeps its bits.
const ir_node *ir_apply_totals(const ir_node *initial, const ir_node *totals, ir_combiner combiner);

#endif
