// Picking items from ragged tensors, and joining them. Axes are resolved.
#ifndef FRONTEND_OPS_RAGGED_PIECES_H
#define FRONTEND_OPS_RAGGED_PIECES_H

#include "frontend/ops/ragged_axes.h"

// A dense stand-in for an axis that has one size, so that code which picks from a dense axis serves
// any tensor. It is the flat values, if the axis is theirs, and otherwise the numbers of the items.
typedef struct axis_view {
    wf_tensor *tensor;
    int tensor_axis;
    const ir_node *node;
    int axis;
} axis_view;

axis_view view_axis(wf_tensor *x, int axis);

// `picked` is the view's node with any number of axes in place of its one.
wf_tensor *apply_view(const axis_view *view, const ir_node *picked);

// `count` of x's rows from `start`, which is x itself if that is all of them in their order.
wf_tensor *slice_rows(wf_tensor *x, const ir_size *start, const ir_size *count, bool last_first);

// Along a ragged axis -----------------------------------------------------------------------------

// x with new rows, which `splits` divide. Each of their items is the one at its position in the old
// row, which is not checked.
wf_tensor *take_within_rows(wf_tensor *x, int axis, const ir_node *splits,
                            const ir_node *positions);

// x with the axes of `positions` after its first in place of this one. That first axis counts the
// rows, and the positions within them are int64 and have been checked.
wf_tensor *pick_from_rows(wf_tensor *x, int axis, wf_tensor *positions);

wf_tensor *reverse_rows(wf_tensor *x, int axis);
wf_tensor *tile_rows(wf_tensor *x, int axis, const ir_size *count);

// Whole operations, with at least one ragged operand
// ------------------------------------------------

wf_tensor *gather_ragged(wf_tensor *params, wf_tensor *indices, int axis, int batch_dims);
wf_tensor *concat_ragged(wf_list tensors, int axis);

#endif
