// The gradients of the primitives that only move elements.
#include "frontend/builder.h"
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

void broadcast_gradient(gradient_sweep *sweep, const ir_node *node, const ir_node *gradient) {
    const ir_node *x = node->operands[0];
    add_gradient(sweep, x, sum_to_shape(gradient, &x->shape));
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
