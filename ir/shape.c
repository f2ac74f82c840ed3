#include "ir/shape.h"

#include <string.h>

bool ir_shape_equal(const ir_shape *a, const ir_shape *b) {
    return a->rank == b->rank &&
           memcmp(a->sizes, b->sizes, (size_t)a->rank * sizeof(const ir_size *)) == 0;
}

const ir_size *ir_shape_product(ir_context *context, const ir_shape *shape, int first, int last) {
    // A zero goes first, so that the sizes before it cannot overflow.
    for (int axis = first; axis < last; axis++) {
        if (ir_size_is(shape->sizes[axis], 0)) {
            return shape->sizes[axis];
        }
    }
    const ir_size *product = ir_size_constant(context, 1);
    for (int axis = first; axis < last; axis++) {
        product = ir_size_multiply(product, shape->sizes[axis]);
    }
    return product;
}

const ir_size *ir_shape_count(ir_context *context, const ir_shape *shape) {
    return ir_shape_product(context, shape, 0, shape->rank);
}

ir_shape ir_shape_insert(const ir_shape *shape, int axis, const ir_size *size) {
    if (shape->rank == IR_MAX_RANK) {
        ir_fail(size->context, WF_UNIMPLEMENTED, "an intermediate value has more than %d axes",
                IR_MAX_RANK);
    }
    ir_shape result = {shape->rank + 1};
    for (int i = 0; i < shape->rank; i++) {
        result.sizes[i < axis ? i : i + 1] = shape->sizes[i];
    }
    result.sizes[axis] = size;
    return result;
}

ir_shape ir_shape_remove(const ir_shape *shape, int axis) {
    ir_shape result = {shape->rank - 1};
    for (int i = 0; i < result.rank; i++) {
        result.sizes[i] = shape->sizes[i < axis ? i : i + 1];
    }
    return result;
}

ir_shape ir_shape_replace(const ir_shape *shape, int axis, const ir_size *size) {
    ir_shape result = *shape;
    result.sizes[axis] = size;
    return result;
}

const ir_size *ir_shape_flatten(ir_context *context, const ir_shape *shape, const ir_shape *index) {
    const ir_size *position = ir_size_constant(context, 0);
    for (int axis = 0; axis < shape->rank; axis++) {
        position = ir_size_add(ir_size_multiply(position, shape->sizes[axis]), index->sizes[axis]);
    }
    return position;
}

ir_shape ir_shape_unflatten(const ir_shape *shape, const ir_size *position) {
    ir_shape index = {shape->rank};
    int outermost = 0;
    while (outermost < shape->rank && ir_size_is(shape->sizes[outermost], 1)) {
        index.sizes[outermost++] = ir_size_constant(position->context, 0);
    }
    for (int axis = shape->rank - 1; axis > outermost; axis--) {
        index.sizes[axis] = ir_size_modulo(position, shape->sizes[axis]);
        position = ir_size_floor_divide(position, shape->sizes[axis]);
    }
    if (outermost < shape->rank) {
        index.sizes[outermost] = position;
    }
    return index;
}

const char *ir_shape_text(ir_context *context, const ir_shape *shape) {
    ir_text text = {context};
    ir_write(&text, "[");
    for (int axis = 0; axis < shape->rank; axis++) {
        ir_write(&text, "%s%s", axis == 0 ? "" : ", ", ir_size_text(shape->sizes[axis]));
    }
    ir_write(&text, "]");
    return ir_text_string(&text);
}

const char *ir_type_text(ir_context *context, wf_dtype dtype, const ir_shape *shape) {
    return ir_format(context, "%s%s", wf_dtype_name(dtype), ir_shape_text(context, shape));
}
