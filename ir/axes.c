#include "ir/axes.h"

#include "ir/build.h"

const ir_size *last_size(const ir_node *x) {
    return x->shape.sizes[x->shape.rank - 1];
}

const ir_node *spread_along(const ir_node *vector, const ir_shape *shape, int axis) {
    while (vector->shape.rank < shape->rank - axis) {
        vector = ir_insert_axis(vector, 1);
    }
    return ir_broadcast(vector, shape);
}

const ir_node *splat_size(const ir_node *like, const ir_size *size) {
    return ir_broadcast(ir_size_scalar(like->graph, like->dtype, size), &like->shape);
}

ir_shape join_shapes(const ir_shape *front, int count, const ir_shape *back, int from) {
    ir_shape shape = {0};
    for (int axis = 0; axis < count; axis++) {
        shape.sizes[shape.rank++] = front->sizes[axis];
    }
    for (int axis = from; axis < back->rank; axis++) {
        shape.sizes[shape.rank++] = back->sizes[axis];
    }
    return shape;
}

const ir_node *merge_axes(const ir_node *x, int first, int last) {
    const ir_size *size = ir_shape_product(x->graph->context, &x->shape, first, last);
    ir_shape others = join_shapes(&x->shape, first, &x->shape, last);
    ir_shape shape = ir_shape_insert(&others, first, size);
    return ir_reshape(x, &shape);
}

const ir_node *take_along(const ir_node *values, const ir_node *indices, int axis) {
    ir_shape shape = ir_shape_replace(&values->shape, axis, indices->shape.sizes[0]);
    return ir_gather(values, spread_along(indices, &shape, axis), axis);
}
