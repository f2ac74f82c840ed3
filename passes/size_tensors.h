// For a pass that demotes some of a graph's '$' symbols: the sizes that use them as tensors, and
// the conditions on those as checks.
#ifndef PASSES_SIZE_TENSORS_H
#define PASSES_SIZE_TENSORS_H

#include "ir/rewrite.h"

typedef struct size_tensors {
    const ir_graph *graph;  // the old one
    const bool *is_demoted; // by the old id of the node that defines a symbol
    ir_rewriter *rewriter;  // only needed for building
    // NULL if each tensor is a scalar. Otherwise it has a value for each of so many elements of a
    // map.
    const ir_size *count;
    ir_map tensors; // from a size and a scope
} size_tensors;

bool uses_demoted(const size_tensors *state, const ir_size *size);

// As int64.
const ir_node *tensor_of(size_tensors *state, const ir_size *size);

// What a `sizes` node becomes.
const ir_node *demote_elements(size_tensors *state, const ir_node *old);

// A bool that is always true, but only once the condition has been checked.
const ir_node *after_checking(size_tensors *state, const ir_condition *condition);

// The causes of these two show "?" for each value that is no longer a size.
const ir_node *demote_check(const size_tensors *state, ir_node draft);
ir_condition without_demoted_values(const size_tensors *state, ir_condition condition);

#endif
