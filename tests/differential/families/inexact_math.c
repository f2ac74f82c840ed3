// Functions whose rounding may differ between CPU levels. Each result is an output with a
// tolerance, and the program goes on from the operand.
#include <float.h>

#include "tests/differential/extremes.h"
#include "tests/differential/families.h"

enum {
    // Two results that are each within 4 ULP of the truth.
    FUNCTION_ULPS = 8,
    // For compositions of a few functions and short sums, of operands up to SMALL.
    COMPOSITION_ULPS = 1 << 10,
};

typedef wf_tensor *unary_function(wf_tensor *x);

static value add_composition(generator *g, wf_tensor *result, value x) {
    double error = COMPOSITION_ULPS * epsilon_of(dtype_of(x));
    add_inexact_output(g, result, (tolerance){error, error});
    return x;
}

static value real_function_step(generator *g, value x) {
    static unary_function *const functions[] = {
        wf_exp,   wf_log,  wf_expm1, wf_log1p, wf_sigmoid, wf_sin,      wf_cos,   wf_tan,
        wf_asin,  wf_acos, wf_atan,  wf_sinh,  wf_cosh,    wf_tanh,     wf_asinh, wf_acosh,
        wf_atanh, wf_erf,  wf_erfc,  wf_elu,   wf_selu,    wf_softplus, wf_angle};
    x = with_firm_zeros(g, with_extremes(g, as_class(g, x, IR_FLOAT)));
    wf_tensor *result = NULL;
    if (chance(g, 20)) {
        wf_shape shape = x.shape;
        wf_tensor *y = with_firm_zeros(g, any_partner(g, dtype_of(x), &shape)).tensor;
        result = (chance(g, 60) ? wf_pow : wf_atan2)(x.tensor, y);
    } else {
        result = PICK(g, functions)(x.tensor);
    }
    double tiniest = dtype_of(x) == WF_FLOAT32 ? FLT_TRUE_MIN : DBL_TRUE_MIN;
    add_inexact_output(
        g, result, (tolerance){FUNCTION_ULPS * epsilon_of(dtype_of(x)), FUNCTION_ULPS * tiniest});
    return x;
}

static wf_tensor *over_conjugate(wf_tensor *x) {
    return wf_div_no_nan(x, wf_conj(x));
}

static wf_tensor *root_by_power(wf_tensor *x) {
    return wf_pow(x, wf_scalar(wf_graph_of(x), 0.5));
}

// The operands are moved off the poles and the branch cuts.
static value complex_function_step(generator *g, value x) {
    static unary_function *const functions[] = {
        wf_abs,   wf_complex_abs, wf_angle, wf_sign,  wf_reciprocal, over_conjugate, wf_sqrt,
        wf_rsqrt, wf_exp,         wf_expm1, wf_log,   wf_log1p,      wf_sigmoid,     wf_sin,
        wf_cos,   wf_tan,         wf_sinh,  wf_cosh,  wf_tanh,       wf_asin,        wf_acos,
        wf_atan,  wf_asinh,       wf_acosh, wf_atanh, root_by_power};
    x = limited(as_class(g, x, IR_COMPLEX), SMALL);
    wf_tensor *shift = wf_nested_constant(g->program->graph, dtype_of(x), "0.5+0.25j");
    return add_composition(g, PICK(g, functions)(wf_add(x.tensor, shift)), x);
}

static value as_logits(generator *g, value x) {
    return limited(as_class(g, x, IR_FLOAT), SMALL);
}

static value distribution_step(generator *g, value x) {
    x = as_logits(g, x);
    switch (below(g, 4)) {
    case 0:
        return add_composition(g, wf_softmax(x.tensor), x);
    case 1:
        return add_composition(g, wf_log_softmax(x.tensor), x);
    case 2:
        return add_composition(g, wf_reduce_logsumexp(x.tensor, WF_AXES(any_axis(g, x)), NULL), x);
    default:
        return add_composition(g, wf_moments(x.tensor, WF_AXES(any_axis(g, x)), NULL).variance, x);
    }
}

static value cross_entropy_step(generator *g, value x) {
    x = as_logits(g, x);
    int64_t classes = x.shape.sizes[x.shape.rank - 1];
    wf_cross_entropy result;
    if (classes > 0 && chance(g, 50)) {
        wf_tensor *labels = new_input(g, WF_INT32, without_axis(x.shape, x.shape.rank - 1)).tensor;
        labels = wf_floormod(labels, int32_constant(g, classes));
        result = wf_sparse_softmax_cross_entropy_with_logits(labels, x.tensor);
    } else {
        wf_tensor *labels = wf_softmax(new_input(g, dtype_of(x), x.shape).tensor);
        result = wf_softmax_cross_entropy_with_logits(labels, x.tensor);
    }
    return add_composition(g, chance(g, 50) ? result.gradient : result.loss, x);
}

static value batch_norm_step(generator *g, value x) {
    x = as_logits(g, x.shape.rank > 1 ? x : expand_step(g, x));
    bool channels_first = chance(g, 30);
    wf_shape channels = WF_SHAPE(x.shape.sizes[channels_first ? 1 : x.shape.rank - 1]);
    wf_tensor *scale = new_input(g, dtype_of(x), channels).tensor;
    wf_tensor *offset = new_input(g, dtype_of(x), channels).tensor;
    wf_tensor *result =
        chance(g, 50) ? wf_fused_batch_norm(x.tensor, scale, offset, 1,
                                            &(wf_fused_batch_norm_options){channels_first})
                            .y
                      : wf_batch_normalization(x.tensor, offset, wf_square(scale), offset, scale, 1,
                                               &(wf_batch_normalization_options){channels_first});
    return add_composition(g, result, x);
}

static bool is_outside(const generator *g, value x) {
    return g->body_depth == 0 && is_dense(g, x);
}

static bool has_rows_outside(const generator *g, value x) {
    return g->body_depth == 0 && can_grow(g, x);
}

static const step steps[] = {
    {real_function_step, is_outside},      {real_function_step, is_outside},
    {real_function_step, is_outside},      {real_function_step, is_outside},
    {complex_function_step, is_outside},   {distribution_step, has_rows_outside},
    {distribution_step, has_rows_outside}, {cross_entropy_step, has_rows_outside},
    {batch_norm_step, has_rows_outside},
};

DEFINE_FAMILY(inexact_math, steps);
