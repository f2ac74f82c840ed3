// The gradients of the primitives that only move elements.
#include "frontend/gradients/rules.h"
#include "ir/build.h"

void reshape_gradient(gradient_sweep *sweep, const ir_node *node, const ir_node *gradient) {
    add_gradient(sweep, node->operands[0], ir_reshape(gradient, &node->operands[0]->shape));
}

void transpose_gradient(gradient_sweep *sweep, const ir_node *node, const ir_node *gradient) {
    uint8_t inverse[IR_MAX_RANK] = {0};
    for (int axis = 0; axis < node->shape.rank; axis++) {
        inverse[node->permutation[axis]] = (uint8_t)axis;
    }
    add_gradient(sweep, node->operands[0], ir_transpose(gradient, inverse));
}

void slice_gradient(gradient_sweep *sweep, const ir_node *node, const ir_node *gradient) {
    add_sliced_gradient(sweep, node, gradient);
}

// Sums an axis to a size that is either its own or 1, as only a run may tell. The axis is cut into
// that many groups, so where the sizes prove equal each sum is of one element.
static const ir_node *sum_to_size(const ir_node *x, int axis, const ir_size *size) {
    if (ir_size_is(size, 1)) {
        return ir_reduce(x, IR_COMBINE_SUM, axis);
    }
    const ir_size *one = ir_size_constant(size->context, 1);
    const ir_size *group = ir_size_select(ir_size_equal(size, one), x->shape.sizes[axis], one);
    ir_shape shape = ir_shape_replace(&x->shape, axis, size);
    ir_shape grouped = ir_shape_insert(&shape, axis + 1, group);
    return ir_reshape(ir_reduce(ir_reshape(x, &grouped), IR_COMBINE_SUM, axis + 1), &shape);
}

void broadcast_gradient(gradient_sweep *sweep, const ir_node *node, const ir_node *gradient) {
    const ir_node *x = node->operands[0];
    for (int axis = node->shape.rank - 1; axis >= 0; axis--) {
        if (x->shape.sizes[axis] != node->shape.sizes[axis]) {
            gradient = sum_to_size(gradient, axis, x->shape.sizes[axis]);
        }
    }
    add_gradient(sweep, x, gradient);
}

void concat_gradient(gradient_sweep *sweep, const ir_node *node, const ir_node *gradient) {
    const ir_size *start = ir_size_constant(node->graph->context, 0);
    for (size_t i = 0; i < node->operand_count; i++) {
        const ir_node *piece = node->operands[i];
        const ir_size *length = piece->shape.sizes[node->axis];
        if (is_active(sweep, piece)) {
            const ir_node *part = ir_slice_axis(gradient, node->axis, start, length, NULL);
            add_gradient(sweep, piece, ir_reshape(part, &piece->shape));
        }
        start = ir_size_add(start, length);
    }
}

void unpack_complex_gradient(gradient_sweep *sweep, const ir_node *node, const ir_node *gradient) {
    add_gradient(sweep, node->operands[0], ir_unary(IR_PACK_COMPLEX, gradient));
}

void pack_complex_gradient(gradient_sweep *sweep, const ir_node *node, const ir_node *gradient) {
    add_gradient(sweep, node->operands[0], ir_unary(IR_UNPACK_COMPLEX, gradient));
}
