// Elementwise arithmetic.
#include "frontend/builder.h"
#include "frontend/gradients/compositions.h"
#include "frontend/ops/complex.h"
#include "frontend/ops/elementwise.h"
#include "ir/build.h"

static bool is_in(const wf_tensor *x, unsigned classes) {
    return ir_dtype_is(x->node->dtype, classes);
}

// x, with the run failing wherever `ok` is false.
static wf_tensor *checked(wf_tensor *x, wf_tensor *ok, const char *cause) {
    return tensor_new(x->graph, ir_check(ok->node, x->node, cause, NULL));
}

static wf_tensor *apply_division(ir_op op, unsigned classes, wf_tensor *x, wf_tensor *y) {
    match_dtypes(&x, &y, classes);
    if (is_in(y, IR_INTEGER)) {
        y = checked(y, wf_not_equal(y, number(y, 0)),
                    "integer division by zero, at element {} of the divisor");
    }
    return apply_binary(op, classes, x, y);
}

wf_tensor *wf_add(wf_tensor *x, wf_tensor *y) {
    BEGIN_ELEMENTWISE_OR_SPARSE(wf_add, wf_sparse_add(x, y), x, y);
    return apply_binary(IR_ADD, IR_NUMBER | IR_STRING, x, y);
}

wf_tensor *wf_subtract(wf_tensor *x, wf_tensor *y) {
    BEGIN_ELEMENTWISE_OR_SPARSE(wf_subtract, subtract_sparse(x, y), x, y);
    return apply_binary(IR_SUBTRACT, IR_NUMBER, x, y);
}

wf_tensor *wf_multiply(wf_tensor *x, wf_tensor *y) {
    BEGIN_ELEMENTWISE_OR_SPARSE(wf_multiply, multiply_sparse(x, y), x, y);
    return apply_binary(IR_MULTIPLY, IR_NUMBER, x, y);
}

wf_tensor *wf_divide(wf_tensor *x, wf_tensor *y) {
    BEGIN_ELEMENTWISE_OR_SPARSE(wf_divide, divide_sparse(x, y), x, y);
    match_dtypes(&x, &y, IR_NUMBER);
    if (is_in(x, IR_INTEGER)) {
        wf_dtype dtype = wf_dtype_size(x->node->dtype) <= sizeof(int16_t) ? WF_FLOAT32 : WF_FLOAT64;
        return wf_realdiv(wf_cast(x, dtype), wf_cast(y, dtype));
    }
    return wf_realdiv(x, y);
}

wf_tensor *wf_div(wf_tensor *x, wf_tensor *y) {
    BEGIN_ELEMENTWISE(wf_div, x, y);
    match_dtypes(&x, &y, IR_NUMBER);
    return is_in(x, IR_INTEGER) ? wf_floordiv(x, y) : wf_realdiv(x, y);
}

wf_tensor *wf_realdiv(wf_tensor *x, wf_tensor *y) {
    BEGIN_ELEMENTWISE(wf_realdiv, x, y);
    return apply_division(IR_DIVIDE, IR_NUMBER, x, y);
}

wf_tensor *wf_floordiv(wf_tensor *x, wf_tensor *y) {
    BEGIN_ELEMENTWISE(wf_floordiv, x, y);
    match_dtypes(&x, &y, IR_REAL);
    return is_in(x, IR_FLOAT) ? wf_floor(wf_realdiv(x, y))
                              : apply_division(IR_FLOOR_DIVIDE, IR_INTEGER, x, y);
}

wf_tensor *wf_truncatediv(wf_tensor *x, wf_tensor *y) {
    BEGIN_ELEMENTWISE(wf_truncatediv, x, y);
    wf_tensor *quotient = apply_division(IR_DIVIDE, IR_REAL, x, y);
    if (is_in(quotient, IR_INTEGER)) {
        return quotient;
    }
    return wf_where(wf_less(quotient, number(x, 0)), wf_ceil(quotient), wf_floor(quotient));
}

wf_tensor *wf_div_no_nan(wf_tensor *x, wf_tensor *y) {
    BEGIN_ELEMENTWISE(wf_div_no_nan, x, y);
    match_dtypes(&x, &y, IR_FLOAT | IR_COMPLEX);
    broadcast_together(&x, &y);
    wf_tensor *quotient = wf_where(wf_equal(y, number(y, 0)), number(y, 0), wf_realdiv(x, y));
    return with_gradient(quotient, &div_no_nan_rule, OPERANDS(x, y));
}

wf_tensor *wf_floormod(wf_tensor *x, wf_tensor *y) {
    BEGIN_ELEMENTWISE(wf_floormod, x, y);
    return apply_division(IR_FLOOR_MOD, IR_REAL, x, y);
}

wf_tensor *wf_mod(wf_tensor *x, wf_tensor *y) {
    BEGIN_ELEMENTWISE(wf_mod, x, y);
    return wf_floormod(x, y);
}

wf_tensor *wf_truncatemod(wf_tensor *x, wf_tensor *y) {
    BEGIN_ELEMENTWISE(wf_truncatemod, x, y);
    return apply_division(IR_REMAINDER, IR_REAL, x, y);
}

wf_tensor *wf_pow(wf_tensor *x, wf_tensor *y) {
    BEGIN_ELEMENTWISE(wf_pow, x, y);
    match_dtypes(&x, &y, IR_NUMBER);
    if (is_in(x, IR_COMPLEX)) {
        return complex_power(x, y);
    }
    if (is_in(y, IR_SIGNED)) {
        y = checked(
            y, wf_greater_equal(y, number(y, 0)),
            "an integer cannot have a negative power, but element {} of the exponent is {}");
    }
    return apply_binary(IR_POWER, IR_REAL, x, y);
}

wf_tensor *wf_maximum(wf_tensor *x, wf_tensor *y) {
    BEGIN_ELEMENTWISE(wf_maximum, x, y);
    return apply_binary(IR_MAXIMUM, IR_REAL, x, y);
}

wf_tensor *wf_minimum(wf_tensor *x, wf_tensor *y) {
    BEGIN_ELEMENTWISE(wf_minimum, x, y);
    return apply_binary(IR_MINIMUM, IR_REAL, x, y);
}

static wf_tensor *clip_bound(wf_tensor *bound, const wf_tensor *x) {
    const ir_node *node = with_dtype(bound, x->node->dtype)->node;
    return tensor_new(x->graph,
                      require_broadcast(node, &x->node->shape,
                                        "cannot broadcast the bound %T to %T", node, x->node));
}

wf_tensor *wf_clip_by_value(wf_tensor *x, wf_tensor *low, wf_tensor *high) {
    BEGIN_ELEMENTWISE(wf_clip_by_value, x, low, high);
    x = with_dtype(x, common_dtype(OPERANDS(x, low, high)));
    low = clip_bound(low, x);
    high = clip_bound(high, x);
    if (is_in(x, IR_COMPLEX)) {
        wf_tensor *real = wf_clip_by_value(wf_real(x), wf_real(low), wf_real(high));
        return wf_complex(real, wf_clip_by_value(wf_imag(x), wf_imag(low), wf_imag(high)));
    }
    return wf_maximum(wf_minimum(x, high), low);
}

wf_tensor *wf_squared_difference(wf_tensor *x, wf_tensor *y) {
    BEGIN_ELEMENTWISE(wf_squared_difference, x, y);
    wf_tensor *difference = wf_subtract(x, y);
    return wf_multiply(difference, wf_conj(difference));
}

wf_tensor *wf_negative(wf_tensor *x) {
    BEGIN_KEEPING_ZERO(wf_negative, x);
    return apply_unary(IR_NEGATE, IR_NUMBER, x);
}

wf_tensor *wf_abs(wf_tensor *x) {
    BEGIN_KEEPING_ZERO(wf_abs, x);
    expect_dtype(x, IR_NUMBER);
    return is_in(x, IR_COMPLEX) ? wf_complex_abs(x) : apply_unary(IR_ABS, IR_REAL, x);
}

wf_tensor *wf_sign(wf_tensor *x) {
    BEGIN_KEEPING_ZERO(wf_sign, x);
    wf_tensor *magnitude = wf_abs(x);
    if (is_in(x, IR_COMPLEX)) {
        return wf_complex(wf_div_no_nan(wf_real(x), magnitude),
                          wf_div_no_nan(wf_imag(x), magnitude));
    }
    // Where the magnitude is not positive it is 0 or NaN, and so is the sign.
    wf_tensor *sign = wf_where(wf_greater(x, number(x, 0)), number(x, 1), magnitude);
    return is_in(x, IR_UNSIGNED) ? sign : wf_where(wf_less(x, number(x, 0)), number(x, -1), sign);
}

wf_tensor *wf_reciprocal(wf_tensor *x) {
    BEGIN_ELEMENTWISE(wf_reciprocal, x);
    return wf_realdiv(wf_scalar_int(x->graph, 1), x);
}

wf_tensor *wf_inv(wf_tensor *x) {
    BEGIN_ELEMENTWISE(wf_inv, x);
    return wf_reciprocal(x);
}

wf_tensor *wf_square(wf_tensor *x) {
    BEGIN_KEEPING_ZERO(wf_square, x);
    return wf_multiply(x, x);
}

static wf_tensor *to_whole_number(ir_op op, wf_tensor *x) {
    return is_in(x, IR_INTEGER) ? wf_identity(x) : apply_unary(op, IR_REAL, x);
}

wf_tensor *wf_round(wf_tensor *x) {
    BEGIN_ELEMENTWISE(wf_round, x);
    return to_whole_number(IR_ROUND, x);
}

wf_tensor *wf_rint(wf_tensor *x) {
    BEGIN_ELEMENTWISE(wf_rint, x);
    return wf_round(x);
}

wf_tensor *wf_floor(wf_tensor *x) {
    BEGIN_ELEMENTWISE(wf_floor, x);
    return to_whole_number(IR_FLOOR, x);
}

wf_tensor *wf_ceil(wf_tensor *x) {
    BEGIN_ELEMENTWISE(wf_ceil, x);
    return to_whole_number(IR_CEIL, x);
}

wf_tensor *wf_add_n(wf_list tensors) {
    BEGIN_ANY_OP(ACCEPT_RAGGED, call_failure(&call), NULL, tensors);
    if (any_is_ragged(tensors)) {
        wf_tensor *total = tensors.items[0];
        expect_dtype(total, IR_NUMBER);
        for (size_t i = 1; i < tensors.count; i++) {
            total = wf_add(total, tensors.items[i]);
        }
        return wf_identity(total);
    }
    wf_dtype dtype = common_dtype(tensors);
    wf_tensor *first = with_dtype(tensors.items[0], dtype);
    expect_dtype(first, IR_NUMBER);
    const ir_node *sum = first->node;
    for (size_t i = 1; i < tensors.count; i++) {
        const ir_node *term = with_dtype(tensors.items[i], dtype)->node;
        require_same_shape(&sum, &term);
        sum = ir_binary(IR_ADD, sum, term);
    }
    return tensor_new(call.graph, sum);
}
