// The gradients of reductions, scans and dots.
#include "frontend/gradients/arithmetic.h"
#include "frontend/gradients/rules.h"

static const ir_node *scan_backwards(const ir_node *x, ir_combiner combiner, int axis,
                                     bool exclusive) {
    return reverse_axis(ir_scan(reverse_axis(x, axis), combiner, axis, exclusive), axis);
}

const ir_node *shared_among_ties(const ir_node *x, const ir_node *extreme,
                                 const ir_node *gradient) {
    const ir_node *is_chosen = ir_binary(IR_EQUAL, x, ir_broadcast(extreme, &x->shape));
    const ir_node *chosen = ir_cast(is_chosen, x->dtype);
    const ir_node *count = chosen;
    for (int axis = x->shape.rank - 1; axis >= 0; axis--) {
        if (x->shape.sizes[axis] != extreme->shape.sizes[axis]) {
            count = ir_reduce(count, IR_COMBINE_SUM, axis);
        }
    }
    return times(chosen, ir_broadcast(over(gradient, count), &x->shape));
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
        add_gradient(sweep, x, shared_among_ties(x, node, gradient));
    }
}

// An element's gradient sums the later products that have it as a factor, with it left out. That is
// a division, except at a zero, for which the products are made again with a 1 in its place. Past
// the second zero both the gradient and its own gradient are 0, so two such rounds are enough.
static const ir_node *of_running_product(const ir_node *node, const ir_node *gradient) {
    const ir_node *x = conjugate(node->operands[0]);
    int axis = node->axis;
    const ir_node *zeros_before =
        ir_scan(ir_cast(is_zero(x), WF_INT64), IR_COMBINE_SUM, axis, true);
    const ir_node *terms = times(gradient, conjugate(node));
    const ir_node *result =
        over(scan_backwards(terms, IR_COMBINE_SUM, axis, node->exclusive), without_zeros(x));
    for (int zeros = 0; zeros < 2; zeros++) {
        const ir_node *is_left_out =
            ir_binary(IR_AND, is_zero(x),
                      ir_binary(IR_EQUAL, zeros_before, ir_splat_like(zeros_before, zeros)));
        const ir_node *factors = ir_select(is_left_out, ir_splat_like(x, 1), x);
        terms = times(gradient, ir_scan(factors, IR_COMBINE_PRODUCT, axis, node->exclusive));
        result = ir_select(is_left_out,
                           scan_backwards(terms, IR_COMBINE_SUM, axis, node->exclusive), result);
    }
    return result;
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
