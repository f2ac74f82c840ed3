// The gradients of the elementwise primitives. Each is written in the form that TensorFlow's has,
// wherever the form decides the value at a kink or a pole.
#include <math.h>

#include "frontend/gradients/arithmetic.h"
#include "frontend/gradients/rules.h"
#include "frontend/ops/complex.h"

static const ir_node *sign_of(const ir_node *x) {
    // What is neither positive nor negative is 0 or NaN, and so is its sign.
    const ir_node *rest =
        ir_select(is_negative(x), ir_splat_like(x, -1), ir_unary(IR_STOP_GRADIENT, x));
    return ir_select(is_positive(x), ir_splat_like(x, 1), rest);
}

static const ir_node *apply(function_value at, ir_op op, const ir_node *x) {
    return ir_dtype_is(x->dtype, IR_COMPLEX) ? apply_analytic(op, tensor_new(at.graph, x))->node
                                             : ir_unary(op, x);
}

const ir_node *times_derivative(const ir_node *dy, function_value at) {
    const ir_node *x = at.x;
    const ir_node *y = at.y;
    switch (at.op) {
    case IR_ABS:
        return times(dy, sign_of(x));
    case IR_SQRT:
        return over(scaled(dy, 0.5), y);
    case IR_RSQRT:
        return times(scaled(dy, -0.5), times(times(y, y), y));
    case IR_EXP:
        return times(dy, y);
    case IR_EXPM1:
        return times(dy, apply(at, IR_EXP, x));
    case IR_LOG:
        return over(dy, x);
    case IR_LOG1P:
        return over(dy, offset(x, 1));
    case IR_SIGMOID:
        return times(times(dy, y), one_minus(y));
    case IR_SIN:
        return times(dy, apply(at, IR_COS, x));
    case IR_COS:
        return negated(times(dy, apply(at, IR_SIN, x)));
    case IR_TAN:
        return times(dy, offset(times(y, y), 1));
    case IR_ASIN:
        return times(dy, apply(at, IR_RSQRT, times(one_minus(x), offset(x, 1))));
    case IR_ACOS:
        return negated(times(dy, apply(at, IR_RSQRT, times(one_minus(x), offset(x, 1)))));
    case IR_ATAN:
        return over(dy, offset(times(x, x), 1));
    case IR_SINH:
        return times(dy, apply(at, IR_COSH, x));
    case IR_COSH:
        return times(dy, apply(at, IR_SINH, x));
    case IR_TANH:
        return times(dy, one_minus(times(y, y)));
    case IR_ASINH:
        return over(dy, apply(at, IR_COSH, y));
    case IR_ACOSH:
        return over(dy, times(apply(at, IR_SQRT, offset(x, -1)), apply(at, IR_SQRT, offset(x, 1))));
    case IR_ATANH:
        return over(dy, times(one_minus(x), offset(x, 1)));
    case IR_ERF:
    case IR_ERFC:
        return times(scaled(dy, at.op == IR_ERF ? M_2_SQRTPI : -M_2_SQRTPI),
                     apply(at, IR_EXP, negated(times(x, x))));
    default:
        refuse_gradient(y, NULL);
    }
}

static const ir_node *of_power(const ir_node *node, bool is_base, const ir_node *gradient) {
    const ir_node *x = node->operands[0];
    const ir_node *y = node->operands[1];
    if (!is_base) {
        // A base that is not positive has no logarithm, and gives the exponent no gradient.
        const ir_node *base = ir_select(is_positive(x), x, ir_splat_like(x, 1));
        return times(times(gradient, node), ir_unary(IR_LOG, base));
    }
    return times(times(gradient, y), ir_binary(IR_POWER, x, offset(y, -1)));
}

static const ir_node *truncated(const ir_node *x) {
    return ir_select(is_positive(x), ir_unary(IR_FLOOR, x), ir_unary(IR_CEIL, x));
}

// The gradient of the first operand or of the second.
static const ir_node *of_pair(const ir_node *node, bool is_first, const ir_node *gradient) {
    const ir_node *x = node->operands[0];
    const ir_node *y = node->operands[1];
    switch (node->op) {
    case IR_MAKE_COMPLEX:
        return ir_unary(is_first ? IR_REAL_PART : IR_IMAGINARY_PART, gradient);
    case IR_ADD:
        return gradient;
    case IR_SUBTRACT:
        return is_first ? gradient : negated(gradient);
    case IR_MULTIPLY:
        return times(gradient, conjugate(is_first ? y : x));
    case IR_DIVIDE:
        return is_first ? over(gradient, conjugate(y))
                        : negated(times(gradient, conjugate(over(node, y))));
    case IR_REMAINDER:
        return is_first ? gradient : negated(times(gradient, truncated(over(x, y))));
    case IR_FLOOR_MOD:
        return is_first ? gradient : negated(times(gradient, ir_unary(IR_FLOOR, over(x, y))));
    case IR_POWER:
        return of_power(node, is_first, gradient);
    case IR_MAXIMUM: // A tie goes to the first operand.
        return (is_first ? only_where : except_where)(ir_binary(IR_LESS_EQUAL, y, x), gradient);
    case IR_MINIMUM:
        return (is_first ? only_where : except_where)(ir_binary(IR_LESS_EQUAL, x, y), gradient);
    case IR_HYPOT:
        return times(gradient, over(is_first ? x : y, without_zeros(node)));
    case IR_ATAN2:
        return times(over(gradient, plus(times(x, x), times(y, y))), is_first ? y : negated(x));
    default:
        refuse_gradient(node, NULL);
    }
}

static const ir_node *of_operand(const gradient_sweep *sweep, const ir_node *node, size_t position,
                                 const ir_node *gradient) {
    const ir_node *x = node->operands[position];
    switch (node->op) {
    case IR_CAST:
        return ir_cast(gradient, x->dtype);
    case IR_SELECT:
        return (position == 1 ? only_where : except_where)(node->operands[0], gradient);
    case IR_REAL_PART:
        return ir_binary(IR_MAKE_COMPLEX, gradient, ir_splat_like(gradient, 0));
    case IR_IMAGINARY_PART:
        return ir_binary(IR_MAKE_COMPLEX, ir_splat_like(gradient, 0), gradient);
    case IR_NEGATE:
        return negated(gradient);
    default:
        return node->operand_count == 1
                   ? times_derivative(gradient,
                                      (function_value){sweep_graph(sweep), node->op, x, node})
                   : of_pair(node, position == 0, gradient);
    }
}

void elementwise_gradient(gradient_sweep *sweep, const ir_node *node, const ir_node *gradient) {
    for (size_t i = 0; i < node->operand_count; i++) {
        if (is_active(sweep, node->operands[i])) {
            add_gradient(sweep, node->operands[i], of_operand(sweep, node, i, gradient));
        }
    }
}
