// Reductions and running totals.
#include <math.h>

#include "tests/differential/extremes.h"
#include "tests/differential/families.h"

typedef wf_tensor *reduction(wf_tensor *x, wf_axes axes, const wf_reduce_options *options);

static value reduced(generator *g, reduction *reduce, value x) {
    wf_reduce_options options = {chance(g, 60)};
    wf_axes axes = {0};
    int certain = any_axis(g, x);
    for (int axis = x.shape.rank - 1; axis >= 0; axis--) {
        if (axis == certain || chance(g, 20)) {
            axes.items[axes.count++] = axis;
            x.shape = without_axis(x.shape, axis);
            x.shape = options.keepdims ? with_axis(x.shape, axis, 1) : x.shape;
        }
    }
    return (value){reduce(x.tensor, axes, &options), x.shape, x.bound};
}

static value sum_step(generator *g, value x) {
    return reduced(g, wf_reduce_sum, as_terms(x));
}

static value reduce_step(generator *g, value x) {
    static reduction *const of_bools[] = {wf_reduce_any, wf_reduce_all, wf_count_nonzero};
    static reduction *const of_reals[] = {wf_reduce_max, wf_reduce_min, wf_reduce_prod,
                                          wf_reduce_mean};
    if (dtype_of(x) == WF_BOOL) {
        return reduced(g, PICK(g, of_bools), x);
    }
    x = with_extremes(g, as_real(x));
    x.bound = count_of(x.shape) == 0 ? INFINITY : x.bound;
    // Products and means of floats are not exact.
    return reduced(g, of_reals[below(g, is_inexact(dtype_of(x)) ? 2 : 4)], x);
}

// Uses a reduction of x beside x, as softmax does.
static value normalize_step(generator *g, value x) {
    x = as_real(x);
    value terms = as_terms(x);
    reduction *reduce = chance(g, 50) ? wf_reduce_sum : wf_reduce_max;
    terms.tensor = reduce(terms.tensor, WF_AXES(any_axis(g, x)), WF_KEEPDIMS);
    x = limited(x, FACTOR);
    return (value){wf_subtract(x.tensor, limited(terms, EXACT - FACTOR).tensor), x.shape,
                   x.bound + terms.bound};
}

static value arg_step(generator *g, value x) {
    int axis = any_axis(g, x);
    if (x.shape.sizes[axis] == 0) {
        return x;
    }
    wf_arg_options options = {chance(g, 50) ? WF_INT32 : WF_INT64};
    x = with_extremes(g, as_class(g, x, IR_ORDERED));
    wf_tensor *index = (chance(g, 50) ? wf_argmax : wf_argmin)(x.tensor, axis, &options);
    return (value){index, without_axis(x.shape, axis), x.bound};
}

static value scan_step(generator *g, value x) {
    x = as_terms(x);
    wf_cumulative_options options = {.exclusive = chance(g, 30)};
    options.reverse = chance(g, 30);
    x.tensor = wf_cumsum(x.tensor, any_axis(g, x), &options);
    return x;
}

// Products of -1, 0 and 1 are exact in any order, and those of integers always are.
static value product_step(generator *g, value x) {
    x = as_real(x);
    if (is_inexact(dtype_of(x))) {
        x = (value){wf_sign(wf_add(x.tensor, wf_scalar(g->program->graph, 0.5))), x.shape,
                    INFINITY};
    }
    if (chance(g, 50)) {
        return reduced(g, wf_reduce_prod, x);
    }
    wf_cumulative_options options = {.exclusive = chance(g, 30)};
    options.reverse = chance(g, 30);
    return with_tensor(x, wf_cumprod(x.tensor, any_axis(g, x), &options));
}

// Infinities and NaN give the same sum in any order.
static value infinite_sum_step(generator *g, value x) {
    x = as_terms(as_class(g, x, IR_FLOAT));
    wf_tensor *extremes = extreme_input(g, dtype_of(x), x.shape).tensor;
    x.tensor = wf_where(wf_is_finite(extremes), x.tensor, extremes);
    x.bound = INFINITY;
    return chance(g, 30) ? with_tensor(x, wf_cumsum(x.tensor, any_axis(g, x), NULL))
                         : reduced(g, wf_reduce_sum, x);
}

static value mean_step(generator *g, value x) {
    x = limited(as_class(g, x, IR_FLOAT), SMALL);
    int axis = any_axis(g, x);
    wf_tensor *count = wf_cast(wf_dim(x.tensor, axis), dtype_of(x));
    wf_tensor *sum = wf_multiply(wf_reduce_mean(x.tensor, WF_AXES(axis), NULL), count);
    return (value){wf_round(sum), without_axis(x.shape, axis), INFINITY};
}

static value trace_step(generator *g, value x) {
    x = as_terms(x.shape.rank == 1 ? expand_step(g, x) : x);
    x.shape = without_axis(x.shape, x.shape.rank - 1);
    return (value){wf_trace(x.tensor), without_axis(x.shape, x.shape.rank - 1), x.bound};
}

static const step steps[] = {
    {sum_step, has_axes},          {sum_step, has_axes},       {reduce_step, has_axes},
    {normalize_step, has_axes},    {normalize_step, has_axes}, {arg_step, has_axes},
    {scan_step, has_axes},         {reduce_step, has_axes},    {product_step, has_axes},
    {infinite_sum_step, has_axes}, {mean_step, has_axes},      {trace_step, can_grow},
};

DEFINE_FAMILY(reductions, steps);
