// Elementwise steps on whole numbers.
#include <math.h>

#include "tests/differential/families.h"

static value cast_step(generator *g, value x) {
    return converted(x, any_dtype(g));
}

value unary_step(generator *g, value x) {
    static wf_tensor *(*const functions[])(wf_tensor *) = {wf_sin, wf_tanh, wf_erf, wf_sigmoid};
    x = limited(converted(x, chance(g, 80) ? WF_FLOAT32 : WF_FLOAT64), FACTOR);
    // No function's value, scaled by this, is near enough to a half for its rounding to matter.
    wf_tensor *scale = wf_scalar(g->program->graph, 3.25);
    return (value){wf_round(wf_multiply(PICK(g, functions)(x.tensor), scale)), x.shape, SMALL};
}

static value arithmetic_step(generator *g, value x) {
    static wf_tensor *(*const functions[])(wf_tensor *, wf_tensor *) = {wf_add, wf_subtract,
                                                                        wf_multiply};
    x = limited(as_number(x), FACTOR);
    value y = limited(partner(g, dtype_of(x), &x.shape), FACTOR);
    return (value){PICK(g, functions)(x.tensor, y.tensor), x.shape, 2 * x.bound * y.bound};
}

static value comparison_step(generator *g, value x) {
    static wf_tensor *(*const functions[])(wf_tensor *, wf_tensor *) = {wf_maximum, wf_minimum,
                                                                        wf_less, wf_equal};
    x = as_real(x);
    value y = partner(g, dtype_of(x), &x.shape);
    return (value){PICK(g, functions)(x.tensor, y.tensor), x.shape, fmax(x.bound, y.bound)};
}

static value where_step(generator *g, value x) {
    value condition = partner(g, WF_BOOL, &x.shape);
    value y = partner(g, dtype_of(x), &x.shape);
    return (value){wf_where(condition.tensor, x.tensor, y.tensor), x.shape, fmax(x.bound, y.bound)};
}

static value division_step(generator *g, value x) {
    static wf_tensor *(*const functions[])(wf_tensor *, wf_tensor *) = {
        wf_floordiv, wf_floormod, wf_truncatediv, wf_right_shift};
    x = is_inexact(dtype_of(x)) ? converted(x, WF_INT32) : as_number(x);
    value y = partner(g, dtype_of(x), &x.shape);
    wf_tensor *divisor = wf_bitwise_or(y.tensor, wf_scalar_int(g->program->graph, 1));
    return (value){PICK(g, functions)(x.tensor, divisor), x.shape, x.bound};
}

static value range_step(generator *g, value x) {
    int64_t length = x.shape.sizes[x.shape.rank - 1];
    wf_tensor *start = some_number(g, 2);
    wf_tensor *limit = some_number(g, 2 + length);
    value range = {wf_range(start, limit, wf_scalar_int(g->program->graph, 1))};
    x = limited(as_number(x), FACTOR);
    x.tensor = wf_add(x.tensor, wf_cast(range.tensor, dtype_of(x)));
    x.bound += (double)length + 2;
    return x;
}

static const step steps[] = {
    {arithmetic_step, is_dense}, {cast_step, is_dense},       {unary_step, is_dense},
    {arithmetic_step, is_dense}, {comparison_step, is_dense}, {where_step, is_dense},
    {division_step, is_dense},   {range_step, can_grow},
};

DEFINE_FAMILY(elementwise, steps);
