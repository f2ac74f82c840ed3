// The indices of a sparse tensor, as one vector for each axis: their checks, their order, and the
// positions that they name in dense tensors.
#ifndef FRONTEND_OPS_COORDINATES_H
#define FRONTEND_OPS_COORDINATES_H

#include "frontend/builder.h"

typedef struct coordinates {
    wf_graph *graph;
    const ir_size *count;
    ir_shape shape;                      // of the dense tensor
    const ir_node *columns[WF_MAX_RANK]; // int64[count] each
} coordinates;

// From and to int64[count, rank].
coordinates coordinates_of(wf_graph *graph, const ir_node *indices, const ir_shape *shape);
const ir_node *indices_of(const coordinates *points);

// The coordinates along some of the axes, in the order given, or along the first few.
coordinates pick_axes(const coordinates *points, wf_axes axes);
coordinates leading_axes(const coordinates *points, int count);

// The indices that a vector of positions names.
coordinates take_coordinates(const coordinates *points, const ir_node *positions);

// The same coordinates, each checked to be within the shape wherever it is read.
coordinates check_coordinates(const coordinates *points);

// Each index's row-major position in a tensor whose shape broadcasts to theirs, as int32 or int64.
const ir_node *positions_in(const coordinates *points, const ir_shape *shape);

// Those in their own shape, for a scatter. Storing them spares its scalar loop their checks.
const ir_node *stored_positions(const coordinates *points);

// Order -----------------------------------------------------------------------------------------

// For each index, whether the one before it is equal to it.
const ir_node *repeats_previous(const coordinates *points);

// The row-major positions of indices, checked to rise strictly.
const ir_node *check_order(const ir_node *positions);

// A bool scalar: whether no index is less than the one before it.
wf_tensor *never_fall(const coordinates *points);

// The positions of the indices if they were sorted stably. With the second, a run in which they are
// in order sorts nothing.
const ir_node *sorted_order(const coordinates *points);
const ir_node *sorted_order_if_needed(const coordinates *points);

// The same for int64[count, rank] with any values, and a rank that may be known only when running.
const ir_node *order_of_any_indices(wf_tensor *indices);

#endif
