// The axes of ragged tensors: adding, merging and matching them. The items at an axis are the parts
// that an index of all the axes up to it names, in row-major order. Every function also takes dense
// tensors, and axes are counted from the start.
#ifndef FRONTEND_OPS_RAGGED_AXES_H
#define FRONTEND_OPS_RAGGED_AXES_H

#include "frontend/ops/ragged.h"

bool any_is_ragged(wf_list tensors);

// The layout's entry for an axis after the first, which is uniform if the axis is a dense one.
ragged_axis describe_axis(wf_tensor *x, int axis);

// The same for the axes from `first` to `last` as one.
ragged_axis merged_axis(wf_tensor *x, int first, int last);

// x with its axes up to `axis` as one.
wf_tensor *items_at(wf_tensor *x, int axis);

// The inverse: `items`, divided as the axes of `like` up to `axis` are.
wf_tensor *nest_like(wf_tensor *like, int axis, wf_tensor *items);

// x with the uniform axes that end its layout as dense ones. If no axis is ragged, it is dense.
wf_tensor *with_dense_tail(wf_tensor *x);

wf_tensor *insert_unit_axis(wf_tensor *x, int axis);

// Matching --------------------------------------------------------------------------------------
//
// Each of these is free if the splits are the same node. `mismatch` starts the message of a
// failure.

// x with the size `rows` along its first axis, which must be its own.
wf_tensor *require_rows(wf_tensor *x, const ir_size *rows, const char *mismatch);

// What an axis after the first has to be.
typedef struct wanted_axis {
    ragged_axis axis;
    const ir_size *count; // of its items
    int number;           // for messages
    const char *mismatch;
} wanted_axis;

// items_at(x, 1), given that x's second axis is the wanted one. Its first already matches.
wf_tensor *require_row_lengths(wf_tensor *x, const wanted_axis *wanted);

// The same for a dense x, whose rows are repeated if they turn out to have one item.
wf_tensor *stretch_dense_rows(wf_tensor *x, const wanted_axis *wanted);

// items_at(x, axis), given that the axes up to that one are those of `like`.
wf_tensor *items_matching(wf_tensor *x, wf_tensor *like, int axis, const char *mismatch);

#endif
