#include "passes/simplify_dots.h"

#include <string.h>

#include "ir/build.h"
#include "ir/view.h"
#include "passes/simplify_views.h"

static bool transposes_matrices(const ir_node *node) {
    uint8_t swap[IR_MAX_RANK] = {0};
    ir_swap_last_axes(node->shape.rank, swap);
    return node->op == IR_TRANSPOSE &&
           memcmp(node->permutation, swap, (size_t)node->shape.rank) == 0;
}

static const ir_node *transposed(const ir_node *x) {
    uint8_t swap[IR_MAX_RANK] = {0};
    ir_swap_last_axes(x->shape.rank, swap);
    return simplified_transpose(x, swap);
}

static const ir_node *transposed_product(const ir_node *dot) {
    const ir_node *left = transposed(dot->operands[1]);
    return ir_dot(left, transposed(dot->operands[0]));
}

static bool is_repeated_along_batch(const ir_node *x) {
    const ir_shape *source = &before_broadcast(x)->shape;
    bool is_repeated = false;
    for (int axis = 0; axis < source->rank - 2; axis++) {
        is_repeated |= ir_size_is(source->sizes[axis], 1) && !ir_size_is(x->shape.sizes[axis], 1);
    }
    return is_repeated;
}

// One matrix times many vectors is a product of matrices, and the right operand is the one that is
// packed for reuse.
const ir_node *simplified_dot(const ir_node *draft) {
    const ir_node *x = draft->operands[0];
    const ir_node *y = draft->operands[1];
    bool swaps = ir_size_is(y->shape.sizes[y->shape.rank - 1], 1) && is_repeated_along_batch(x) &&
                 !is_repeated_along_batch(y);
    return swaps ? transposed(transposed_product(draft)) : ir_dot(x, y);
}

const ir_node *absorbed_transpose(const ir_node *draft) {
    const ir_node *dot = draft->operands[0];
    if (dot->op != IR_DOT || !transposes_matrices(draft)) {
        return NULL;
    }
    bool cancels = false;
    for (size_t i = 0; i < dot->operand_count; i++) {
        const ir_node *operand = before_broadcast(dot->operands[i]);
        const ir_node *source = transposes_matrices(operand) ? operand->operands[0] : operand;
        // Behind other views there may be windows, which must stay on the left.
        if (ir_ops[source->op].kind == IR_VIEW) {
            return NULL;
        }
        cancels |= source != operand;
    }
    return cancels ? transposed_product(dot) : NULL;
}
