// Short compositions along axes, which the op builders and the passes share. Nothing here checks
// its indices.
#ifndef IR_AXES_H
#define IR_AXES_H

#include "ir/graph.h"

// The size of the last axis, which x must have.
const ir_size *last_size(const ir_node *x);

// A vector as one axis of this shape, repeated along the others.
const ir_node *spread_along(const ir_node *vector, const ir_shape *shape, int axis);

// A tensor with the dtype and the shape of `like`, whose every element is the size.
const ir_node *splat_size(const ir_node *like, const ir_size *size);

// The first `count` sizes of `front`, and then those of `back` from axis `from` on.
ir_shape join_shapes(const ir_shape *front, int count, const ir_shape *back, int from);

// x with the axes from `first` up to `last` as one, which is new if there are none.
const ir_node *merge_axes(const ir_node *x, int first, int last);

// The slices of `values` along an axis that a vector of indices names.
const ir_node *take_along(const ir_node *values, const ir_node *indices, int axis);

#endif
