// Joining strings, as nodes. A separator is a string scalar.
#ifndef FRONTEND_OPS_JOIN_H
#define FRONTEND_OPS_JOIN_H

#include "frontend/builder.h"

// Joins one or more string tensors of the same shape, element by element.
const ir_node *join_elements(const ir_node *const *parts, size_t count, const ir_node *separator);

// Joins the rows of `values` that have the same id, for each id below `count`. The ids are a vector
// of int32 or int64, and must be in range.
const ir_node *join_groups(const ir_node *values, const ir_node *ids, const ir_size *count,
                           const ir_node *separator);

// wf_string_join() and wf_reduce_join(), with a separator of any bytes.
wf_tensor *join_tensors(wf_list inputs, const ir_node *separator);
wf_tensor *join_axes(wf_tensor *x, wf_axes axes, const ir_node *separator, bool keeps_axes);

#endif
