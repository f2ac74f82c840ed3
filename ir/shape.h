// Shapes: a static rank, and a symbolic size for each axis. The same struct holds an index.
#ifndef IR_SHAPE_H
#define IR_SHAPE_H

#include "ir/size.h"

// Users get WF_MAX_RANK. The rest is for the axes that maps, complex parts and compositions add.
enum {
    IR_MAX_RANK = 16
};

typedef struct ir_shape {
    int rank;
    const ir_size *sizes[IR_MAX_RANK]; // NULL past the rank
} ir_shape;

bool ir_shape_equal(const ir_shape *a, const ir_shape *b);

// The product of the sizes from axis `first` up to `last`, or of all of them.
const ir_size *ir_shape_product(ir_context *context, const ir_shape *shape, int first, int last);
const ir_size *ir_shape_count(ir_context *context, const ir_shape *shape);

ir_shape ir_shape_insert(const ir_shape *shape, int axis, const ir_size *size);
ir_shape ir_shape_remove(const ir_shape *shape, int axis);
ir_shape ir_shape_replace(const ir_shape *shape, int axis, const ir_size *size);

// Converts between an index and its position in row-major order.
const ir_size *ir_shape_flatten(ir_context *context, const ir_shape *shape, const ir_shape *index);
ir_shape ir_shape_unflatten(const ir_shape *shape, const ir_size *position);

// As in "[batch, 128]" and "float32[batch, 128]".
const char *ir_shape_text(ir_context *context, const ir_shape *shape);
const char *ir_type_text(ir_context *context, wf_dtype dtype, const ir_shape *shape);

#endif
