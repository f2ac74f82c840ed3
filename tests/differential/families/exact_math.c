// Elementwise operations whose results are fixed bit for bit, on any operands at all.
#include <math.h>

#include "tests/differential/extremes.h"
#include "tests/differential/families.h"

enum {
    FRACTIONAL = IR_FLOAT | IR_COMPLEX,
    ANY = IR_ORDERED | IR_COMPLEX,
};

typedef struct unary_function {
    wf_tensor *(*build)(wf_tensor *x);
    unsigned classes;
} unary_function;

typedef struct binary_function {
    wf_tensor *(*build)(wf_tensor *x, wf_tensor *y);
    unsigned classes;
} binary_function;

static wf_tensor *leaky_relu(wf_tensor *x) {
    return wf_leaky_relu(x, 0.2);
}

static value function_step(generator *g, value x) {
    static const unary_function functions[] = {{wf_negative, IR_SIGNED | FRACTIONAL},
                                               {wf_abs, IR_REAL},
                                               {wf_sign, IR_REAL},
                                               {wf_square, IR_NUMBER},
                                               {wf_reciprocal, IR_FLOAT},
                                               {wf_inv, IR_FLOAT},
                                               {wf_round, IR_REAL},
                                               {wf_rint, IR_FLOAT},
                                               {wf_floor, IR_REAL},
                                               {wf_ceil, IR_REAL},
                                               {wf_sqrt, IR_FLOAT},
                                               {wf_rsqrt, IR_FLOAT},
                                               {wf_real, IR_NUMBER},
                                               {wf_imag, IR_NUMBER},
                                               {wf_conj, IR_NUMBER},
                                               {wf_is_nan, IR_FLOAT},
                                               {wf_is_inf, IR_FLOAT},
                                               {wf_is_finite, IR_FLOAT},
                                               {wf_logical_not, IR_BOOLEAN},
                                               {wf_invert, IR_INTEGER},
                                               {wf_relu, IR_REAL},
                                               {wf_relu6, IR_REAL},
                                               {leaky_relu, IR_FLOAT},
                                               {wf_to_float, ANY},
                                               {wf_to_double, ANY},
                                               {wf_to_int32, ANY},
                                               {wf_to_int64, ANY},
                                               {wf_zeros_like, ANY},
                                               {wf_ones_like, ANY}};
    unary_function function = PICK(g, functions);
    x = with_firm_zeros(g, with_extremes(g, as_class(g, x, function.classes)));
    return (value){function.build(x.tensor), x.shape, INFINITY};
}

static wf_tensor *add_three(wf_tensor *x, wf_tensor *y) {
    wf_tensor *difference = wf_subtract(x, y);
    return wf_add_n(WF_LIST(difference, wf_multiply(x, y), difference));
}

static wf_tensor *multiply_and_add(wf_tensor *x, wf_tensor *y) {
    return wf_add(wf_multiply(x, y), x);
}

static wf_tensor *clip(wf_tensor *x, wf_tensor *y) {
    wf_tensor *sum = wf_add(x, y);
    return wf_clip_by_value(sum, y, x);
}

static value operator_step(generator *g, value x) {
    static const binary_function functions[] = {{wf_add, IR_NUMBER},
                                                {wf_subtract, IR_NUMBER},
                                                {wf_multiply, IR_NUMBER},
                                                {multiply_and_add, IR_NUMBER},
                                                {add_three, IR_NUMBER},
                                                {wf_maximum, IR_REAL},
                                                {wf_minimum, IR_REAL},
                                                {clip, IR_NUMBER},
                                                {wf_squared_difference, IR_NUMBER},
                                                {wf_divide, IR_REAL},
                                                {wf_div_no_nan, IR_FLOAT},
                                                {wf_complex, IR_FLOAT},
                                                {wf_equal, ANY},
                                                {wf_not_equal, ANY},
                                                {wf_less, IR_REAL},
                                                {wf_less_equal, IR_REAL},
                                                {wf_greater, IR_REAL},
                                                {wf_greater_equal, IR_REAL},
                                                {wf_logical_and, IR_BOOLEAN},
                                                {wf_logical_or, IR_BOOLEAN},
                                                {wf_logical_xor, IR_BOOLEAN},
                                                {wf_bitwise_and, IR_INTEGER},
                                                {wf_bitwise_or, IR_INTEGER},
                                                {wf_bitwise_xor, IR_INTEGER},
                                                {wf_left_shift, IR_INTEGER},
                                                {wf_right_shift, IR_INTEGER},
                                                {wf_tanh_grad, IR_FLOAT},
                                                {wf_sigmoid_grad, IR_FLOAT},
                                                {wf_relu_grad, IR_FLOAT}};
    binary_function function = PICK(g, functions);
    x = with_firm_zeros(g, with_extremes(g, as_class(g, x, function.classes)));
    value y = chance(g, 10) ? x : with_firm_zeros(g, any_partner(g, dtype_of(x), &x.shape));
    wf_tensor *result =
        chance(g, 40) ? function.build(y.tensor, x.tensor) : function.build(x.tensor, y.tensor);
    return (value){result, x.shape, INFINITY};
}

// An integer divisor has a zero only if the program is to fail.
static value quotient_step(generator *g, value x) {
    static wf_tensor *(*const functions[])(wf_tensor *, wf_tensor *) = {
        wf_floordiv, wf_floormod, wf_truncatediv, wf_truncatemod, wf_div, wf_realdiv, wf_mod};
    x = with_extremes(g, as_class(g, x, IR_REAL));
    wf_tensor *divisor = with_firm_zeros(g, any_partner(g, dtype_of(x), &x.shape)).tensor;
    wf_tensor *zero = wf_scalar_int(g->program->graph, 0);
    if (!is_inexact(dtype_of(x))) {
        divisor = plants_fault(g)
                      ? wf_bitwise_and(divisor, input_with_a_zero(g, dtype_of(x), x.shape))
                      : wf_where(wf_equal(divisor, zero), wf_ones_like(divisor), divisor);
    }
    return meets_fault(g, (value){PICK(g, functions)(x.tensor, divisor), x.shape, INFINITY});
}

static value integer_power_step(generator *g, value x) {
    x = with_extremes(g, as_class(g, x, IR_SIGNED));
    wf_tensor *exponent = any_partner(g, dtype_of(x), &x.shape).tensor;
    exponent = wf_bitwise_and(exponent, wf_scalar_int(g->program->graph, INT8_MAX));
    if (plants_fault(g)) {
        wf_tensor *is_good = wf_cast(input_with_a_zero(g, dtype_of(x), x.shape), WF_BOOL);
        exponent = wf_where(is_good, exponent, wf_scalar_int(g->program->graph, -1));
    }
    return meets_fault(g, (value){wf_pow(x.tensor, exponent), x.shape, INFINITY});
}

static value casts_step(generator *g, value x) {
    wf_tensor *cast = wf_cast(with_extremes(g, x).tensor, any_dtype(g));
    if (chance(g, 70)) {
        cast = wf_cast(cast, chance(g, 40) ? any_dtype(g) : dtype_of(x));
    }
    return (value){cast, x.shape, INFINITY};
}

// The bits of a NaN are not fixed, so those are left out.
static value bits_step(generator *g, value x) {
    x = with_firm_zeros(g, with_extremes(g, as_class(g, x, IR_REAL)));
    if (is_inexact(dtype_of(x))) {
        x.tensor = wf_where(wf_is_nan(x.tensor), wf_scalar(g->program->graph, 1), x.tensor);
    }
    size_t bytes = wf_dtype_size(dtype_of(x));
    wf_dtype dtype = any_dtype(g);
    dtype = dtype == WF_BOOL ? WF_INT8 : dtype;
    int64_t ratio = (int64_t)(wf_dtype_size(dtype) / bytes);
    if (ratio == 0) {
        x.shape = with_axis(x.shape, x.shape.rank, (int64_t)(bytes / wf_dtype_size(dtype)));
    } else if (ratio > 1) {
        wf_tensor *pieces[2 * sizeof(double)];
        for (int64_t i = 0; i < ratio; i++) {
            pieces[i] = i % 2 == 0 ? x.tensor : wf_ones_like(x.tensor);
        }
        x.tensor = wf_stack(wf_list_of((size_t)ratio, pieces), -1);
    }
    return (value){wf_bitcast(x.tensor, dtype), x.shape, INFINITY};
}

static value choice_step(generator *g, value x) {
    wf_tensor *condition = any_partner(g, WF_BOOL, &x.shape).tensor;
    wf_tensor *other = any_partner(g, dtype_of(x), &x.shape).tensor;
    return (value){wf_where(condition, other, x.tensor), x.shape, INFINITY};
}

static value sequence_step(generator *g, value x) {
    x = as_class(g, x, IR_FLOAT);
    int64_t length = x.shape.sizes[x.shape.rank - 1];
    wf_tensor *start = new_input(g, dtype_of(x), WF_SCALAR_SHAPE).tensor;
    wf_tensor *stop = wf_cast(wf_scalar(g->program->graph, 0.3), dtype_of(x));
    wf_tensor *line = wf_linspace(start, stop, WF_SIZE(some_number(g, length > 0 ? length : 1)));
    return (value){wf_multiply(x.tensor, line), x.shape, INFINITY};
}

static const step steps[] = {
    {function_step, is_dense}, {operator_step, is_dense}, {function_step, is_dense},
    {operator_step, is_dense}, {operator_step, is_dense}, {operator_step, is_dense},
    {function_step, is_dense}, {quotient_step, is_dense}, {quotient_step, is_dense},
    {casts_step, is_dense},    {casts_step, is_dense},    {integer_power_step, is_dense},
    {choice_step, is_dense},   {bits_step, has_room},     {sequence_step, has_axes},
};

DEFINE_FAMILY(exact_math, steps);
