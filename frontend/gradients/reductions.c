// The gradients of reductions, scans and dots.
#include "frontend/gradients/arithmetic.h"
#include "frontend/gradients/rules.h"

static const ir_node *scan_backwards(const ir_node *x, ir_combiner combiner, int axis,
                                     bool exclusive) {
    return reverse_axis(ir_scan(reverse_axis(x, axis), combiner, axis, exclusive), axis);
}

// Ties share the gradient equally.
static const ir_node *of_extreme(const ir_node *node, const ir_node *gradient) {
    const ir_node *x = node->operands[0];
    const ir_node *is_chosen = ir_binary(IR_EQUAL, x, ir_broadcast(node, &x->shape));
    const ir_node *chosen = ir_cast(is_chosen, x->dtype);
    const ir_node *share = over(gradient, ir_reduce(chosen, IR_COMBINE_SUM, node->axis));
    return times(chosen, ir_broadcast(share, &x->shape));
}

void reduce_gradient(gradient_sweep *sweep, const ir_node *node, const ir_node *gradient) {
    const ir_node *x = node->operands[0];
    if (node->size_count > 0 || node->operand_count > 1) {
        refuse_gradient(node, NULL);
    }
    if (node->combiner == IR_COMBINE_SUM) {
        add_gradient(sweep, x, ir_broadcast(gradient, &x->shape));
    } else if (node->combiner == IR_COMBINE_PRODUCT) {
        // The product of the others, without a division, which a zero would spoil.
        const ir_node *others = times(ir_scan(x, IR_COMBINE_PRODUCT, node->axis, true),
                                      scan_backwards(x, IR_COMBINE_PRODUCT, node->axis, true));
        add_gradient(sweep, x, times(ir_broadcast(gradient, &x->shape), conjugate(others)));
    } else {
        add_gradient(sweep, x, of_extreme(node, gradient));
    }
}

// With z zeros up to an element, its running product is `rest` times those zeros. Each term of the
// gradient leaves out one factor, so it is 0 unless z is 0, or z is 1 and the factor is that zero.
static const ir_node *of_running_product(const ir_node *node, const ir_node *gradient) {
    const ir_node *x = conjugate(node->operands[0]);
    int axis = node->axis;
    const ir_node *at_zero = is_zero(x);
    const ir_node *zeros_before = ir_scan(ir_cast(at_zero, WF_INT32), IR_COMBINE_SUM, axis, true);
    const ir_node *is_first = ir_binary(IR_AND, at_zero, is_zero(zeros_before));
    const ir_node *rest = ir_select(is_first, ir_splat_like(x, 1), x);
    const ir_node *terms = times(gradient, conjugate(node));
    const ir_node *usual = scan_backwards(terms, IR_COMBINE_SUM, axis, node->exclusive);
    terms = times(gradient, ir_scan(rest, IR_COMBINE_PRODUCT, axis, node->exclusive));
    const ir_node *at_first = scan_backwards(terms, IR_COMBINE_SUM, axis, node->exclusive);
    return ir_select(is_first, at_first, over(usual, without_zeros(x)));
}

void scan_gradient(gradient_sweep *sweep, const ir_node *node, const ir_node *gradient) {
    if (node->operand_count > 1) {
        refuse_gradient(node, NULL);
    }
    add_gradient(sweep, node->operands[0],
                 node->combiner == IR_COMBINE_SUM
                     ? scan_backwards(gradient, IR_COMBINE_SUM, node->axis, node->exclusive)
                     : of_running_product(node, gradient));
}

void dot_gradient(gradient_sweep *sweep, const ir_node *node, const ir_node *gradient) {
    const ir_node *x = node->operands[0];
    const ir_node *y = node->operands[1];
    if (is_active(sweep, x)) {
        add_gradient(sweep, x, ir_dot(gradient, ir_transpose_matrices(conjugate(y))));
    }
    if (is_active(sweep, y)) {
        add_gradient(sweep, y, ir_dot(ir_transpose_matrices(conjugate(x)), gradient));
    }
}
