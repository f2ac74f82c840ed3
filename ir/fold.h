// Folding as nodes are built. Small integer and bool tensors become constants or sizes, which is
// how imported graphs compute their axes and shapes. Views that change nothing vanish, and a
// reshape or a transpose merges with one before it. No fold loses a condition.
#ifndef IR_FOLD_H
#define IR_FOLD_H

#include "ir/graph.h"

// What a draft that has passed its shape rule folds to, or NULL.
const ir_node *ir_fold(const ir_node *node);

// Whether a symbolic element of this dtype is its size's value. In other dtypes it may wrap.
bool ir_dtype_holds_sizes(wf_dtype dtype);

// One element of an elementwise primitive on integers and bools, or NULL if it isn't known.
// `from` is the dtype of the last operand, and `to` that of the result.
const ir_size *ir_fold_element(ir_op op, wf_dtype from, wf_dtype to,
                               const ir_size *const *operands);

// Writes the elements of a small node that isn't empty and whose operands are known, or returns
// false.
typedef bool ir_evaluator(const ir_node *node, const ir_size **results);
ir_evaluator
    ir_fold_along_axis; // for a gather, or a scatter, segment, scan or whole reduce of one part
ir_evaluator ir_fold_routine;

#endif
