// Ragged tensors from their parts, and back. Only the check_ functions check anything: the parts of
// a ragged tensor are validated where they enter the graph, and trusted after that. Unless it says
// otherwise, a function also takes a dense tensor, as one with no ragged axes.
#ifndef FRONTEND_OPS_RAGGED_H
#define FRONTEND_OPS_RAGGED_H

#include "frontend/builder.h"
#include "ir/rows.h"

// Making ----------------------------------------------------------------------------------------

// The layout is copied. If it has no axes, the result is dense.
wf_tensor *ragged_new(wf_graph *graph, const ir_node *values, const ragged_layout *layout);

// The first axis of `values`, which may be ragged themselves, divided into rows.
wf_tensor *ragged_from_axis(wf_tensor *values, ragged_axis axis);
wf_tensor *ragged_from_splits(wf_tensor *values, const ir_node *splits);

ragged_axis uniform_axis(ir_graph *graph, const ir_size *rows, const ir_size *length);

// The same elements in a tensor with at least `count` axes in its layout, which is less than its
// rank. The new ones are uniform. With its rank - 1, the flat values are a vector.
wf_tensor *with_ragged_rank(wf_tensor *x, int count);

// `flat`, as the flat values of a tensor with the layout of x, which may also be sparse. It has as
// many items as x's. If it is ragged, its axes follow x's: so a [2, 3] tensor of strings is split
// as with_flat_values(with_ragged_rank(x, 1), ragged_from_splits(pieces, splits)).
wf_tensor *with_flat_values(const wf_tensor *x, wf_tensor *flat);

// with_flat_values() of what the function makes of flat_values().
wf_tensor *map_flat_values(wf_tensor *x, wf_tensor *(*function)(wf_tensor *));

// Taking apart ----------------------------------------------------------------------------------

// The number of axes in the layout, uniform ones included.
int ragged_rank(const wf_tensor *x);

// A copy of the layout, to change and pass to ragged_new(). A dense tensor's has no axes.
ragged_layout layout_of(const wf_tensor *x);

// A dense tensor, also from a sparse one.
wf_tensor *flat_values(wf_tensor *x);

// A ragged x with its first two axes as one, which is dense if x has one axis in its layout.
wf_tensor *ragged_values(const wf_tensor *x);

// How many items there are in all at an axis, from 0 for the rows to ragged_rank() for the flat
// values. So x->ragged->axes[i] divides item_count(x, i + 1) items into item_count(x, i) rows.
const ir_size *item_count(const wf_tensor *x, int axis);

// The number of items that splits divide, read from them when the graph runs.
const ir_size *last_split(wf_graph *graph, const ir_node *splits);

// row_ids(), which a uniform axis needs no memory for.
const ir_node *rows_of_items(const ragged_axis *axis, const ir_size *count);

// The smallest dense shape that holds x. The size of a ragged axis is computed when the graph runs.
ir_shape bounding_shape(const wf_tensor *x);

// Gathering -------------------------------------------------------------------------------------

// int64[count]: for each row of the splits, the numbers that count up from its start.
const ir_node *runs_from(const ir_node *starts, const ir_node *splits, const ir_size *count);

// The rows that a vector of int32 or int64 indices names. They must be in range.
wf_tensor *take_ragged_rows(wf_tensor *x, const ir_node *rows);

// Validating ------------------------------------------------------------------------------------

// A vector of integers as int64 splits, checked to rise from 0 to `count`. A NULL count allows any
// end. `what` names one of them, as in "row split".
const ir_node *check_splits(const ir_node *splits, const ir_size *count, const char *what);

// The same with any of these freedoms, which leave some items in no row.
enum {
    SPLITS_MAY_START_LATE = 1 << 0,
    SPLITS_MAY_END_EARLY = 1 << 1,
};
const ir_node *check_splits_within(const ir_node *splits, const ir_size *count, const char *what,
                                   unsigned freedoms);

// The splits of a vector of lengths, checked not to be negative and to add up to `count`. If that
// is NULL, any sum that fits will do.
const ir_node *check_lengths(const ir_node *lengths, const ir_size *count);

// The splits of a vector of int32 or int64 ids, checked to rise and to be below `rows`. If that is
// NULL, the last id names the last row.
const ir_node *check_row_ids(const ir_node *ids, const ir_size *rows);

#endif
