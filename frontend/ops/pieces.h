// Padding, in the forms that have no public builder.
#ifndef FRONTEND_OPS_PIECES_H
#define FRONTEND_OPS_PIECES_H

#include "frontend/builder.h"

// As wf_pad(), but with mirror images of x. Two elements before [1, 2, 3] are [3, 2], or [2, 1]
// with `repeats_edges`.
wf_tensor *pad_by_mirroring(wf_tensor *x, wf_sizes paddings, bool repeats_edges);

// x with `length` elements along an axis: its first ones, and then zeros.
const ir_node *crop_or_pad(const ir_node *x, int axis, const ir_size *length);

#endif
