// Tensors of indices, as nodes: their checks, and the reads and writes that they direct.
#ifndef FRONTEND_OPS_INDICES_H
#define FRONTEND_OPS_INDICES_H

#include "frontend/builder.h"

// An operand that must hold integers, as int32 or int64. A uint64 saturates, and so stays out of
// range. `what` names the operand, as in "the indices".
const ir_node *index_operand(wf_tensor *tensor, const char *what);

// Where an index is below `bound`, and where it is also not negative.
const ir_node *index_is_below(const ir_node *indices, const ir_size *bound);
const ir_node *index_is_in_range(const ir_node *indices, const ir_size *bound);

// The indices, checked to be from 0 up to `bound`, or only not to be negative. `what` names one of
// them, with a "{}" for its position, as in "index {}".
const ir_node *check_in_range(const ir_node *indices, const ir_size *bound, const char *what);
const ir_node *check_not_negative(const ir_node *indices, const char *what);

// check_in_range() also has a condition that the axis is not empty, since a result with no elements
// runs no check. This one leaves that to its caller.
const ir_node *check_each_in_range(const ir_node *indices, const ir_size *bound, const char *what);

// 1 if the shape has any elements, and otherwise 0.
const ir_size *has_elements(ir_context *context, const ir_shape *shape);

// How many rows it takes for the greatest of the indices to name one. For no indices it is 0.
const ir_size *rows_to_hold(const ir_node *indices);

// Records the splits of sorted ids whose number of rows is a size computed from the checked ids.
// Whatever has that size can then be gathered by those ids row by row.
void remember_splits(wf_graph *graph, const ir_node *ids, const ir_node *splits);

// The ids as the rows of such splits, if they have `bound` rows. Otherwise NULL.
const ir_node *as_row_ids(const wf_graph *graph, const ir_node *ids, const ir_size *bound);

// None of the following checks its indices, which are int32 or int64.

// For each element of a vector, the one before it. For the first, that is itself.
const ir_node *previous_elements(const ir_node *vector);

// `initial`, with each row of `updates` combined into the row that a vector of indices names, or
// dropped if there is none.
const ir_node *scatter_rows(const ir_node *initial, const ir_node *indices, const ir_node *updates,
                            ir_combiner combiner);

// What TensorFlow makes of an empty segment or ragged row: the combiner's identity, but finite.
uint64_t empty_group_bits(wf_dtype dtype, ir_combiner combiner);

#endif
