// Reductions and running totals.
#include <math.h>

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
    x = as_real(x);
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
    wf_tensor *index = (chance(g, 50) ? wf_argmax : wf_argmin)(as_real(x).tensor, axis, &options);
    return (value){index, without_axis(x.shape, axis), x.bound};
}

static value scan_step(generator *g, value x) {
    x = as_terms(x);
    wf_cumulative_options options = {.exclusive = chance(g, 30)};
    options.reverse = chance(g, 30);
    x.tensor = wf_cumsum(x.tensor, any_axis(g, x), &options);
    return x;
}

static const step steps[] = {
    {sum_step, has_axes},       {sum_step, has_axes},       {reduce_step, has_axes},
    {normalize_step, has_axes}, {normalize_step, has_axes}, {arg_step, has_axes},
    {scan_step, has_axes},
};

DEFINE_FAMILY(reductions, steps);
