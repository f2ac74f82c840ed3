#include "tests/differential/extremes.h"

#include <float.h>
#include <math.h>

static uint64_t special_float(wf_dtype dtype, uint64_t *noise) {
    static const double common[] = {0,   -0.0, 1,    -1,       2,         0.5,    -0.5,    3,
                                    1.5, 2.5,  0.1,  INFINITY, -INFINITY, NAN,    127.5,   -129,
                                    256, 88.5, -104, 0x1p23,   0x1p31,    0x1p32, -0x1p63, 0x1p64};
    static const double of_floats[] = {FLT_MAX, -FLT_MAX, FLT_MIN, FLT_TRUE_MIN, 0x1.fffffep-2};
    static const double of_doubles[] = {DBL_MAX, -DBL_MAX, DBL_MIN, DBL_TRUE_MIN, 0x1p52 + 1};
    size_t index = (size_t)noise_below(noise, IR_COUNT(common) + IR_COUNT(of_floats));
    const double *own = dtype == WF_FLOAT32 ? of_floats : of_doubles;
    return ir_bits_from_double(dtype, index < IR_COUNT(common) ? common[index]
                                                               : own[index - IR_COUNT(common)]);
}

static uint64_t special_integer(wf_dtype dtype, uint64_t *noise) {
    int64_t lowest = ir_bits_to_integer(dtype, ir_bits_lowest(dtype));
    int64_t width = 8 * (int64_t)wf_dtype_size(dtype);
    const int64_t numbers[] = {0, 1,  -1,    2,         -2,     3,          -3,      7,
                               8, 10, width, width - 1, lowest, lowest + 1, ~lowest, ~lowest - 1};
    return ir_bits_from_integer(dtype, numbers[noise_below(noise, IR_COUNT(numbers))]);
}

static uint64_t special_bits(wf_dtype part, uint64_t *noise) {
    if (part == WF_BOOL) {
        return noise_bits(noise) % 2;
    }
    return (is_inexact(part) ? special_float : special_integer)(part, noise);
}

static uint64_t extreme_bits(wf_dtype part, uint64_t *noise) {
    int64_t kind = noise_below(noise, 4);
    if (kind == 0 || part == WF_BOOL) {
        return special_bits(part, noise);
    }
    if (kind == 1 || !is_inexact(part)) {
        return noise_bits(noise) >> (64 - 8 * wf_dtype_size(part));
    }
    return ir_bits_from_double(part, (double)(noise_below(noise, 2000001) - 1000000) / 123457);
}

value extreme_input(generator *g, wf_dtype dtype, wf_shape shape) {
    value input = new_input(g, dtype, shape);
    wf_dtype part = ir_dtype_part(dtype);
    uint64_t noise = new_noise(g);
    // If they are rare, a reduction of them is not always NaN.
    int64_t gap = chance(g, 30) ? 23 : 1;
    int64_t count = count_of(shape) * (part == dtype ? 1 : 2);
    for (int64_t i = noise_below(&noise, gap); i < count; i += 1 + noise_below(&noise, gap)) {
        ir_bits_store(part, latest_input(g)->data, i, extreme_bits(part, &noise));
    }
    input.bound = INFINITY;
    return perhaps_constant(g, input);
}

static value special_constant(generator *g, wf_dtype dtype) {
    uint64_t parts[2] = {0};
    uint64_t noise = new_noise(g);
    wf_dtype part = ir_dtype_part(dtype);
    ir_bits_store(part, parts, 0, special_bits(part, &noise));
    ir_bits_store(part, parts, 1, chance(g, 50) ? special_bits(part, &noise) : 0);
    return (value){wf_constant(g->program->graph, dtype, WF_SCALAR_SHAPE, parts, 1),
                   WF_SCALAR_SHAPE, INFINITY};
}

value any_partner(generator *g, wf_dtype dtype, wf_shape *shape) {
    switch (below(g, 3)) {
    case 0:
        return special_constant(g, dtype);
    case 1:
        return extreme_input(g, dtype, *shape);
    default:
        return partner(g, dtype, shape);
    }
}

value with_extremes(generator *g, value x) {
    if ((is_inexact(dtype_of(x)) && isinf(x.bound)) || !chance(g, 70)) {
        return x;
    }
    value extremes = extreme_input(g, dtype_of(x), x.shape);
    if (g->value_count > 1) {
        wf_tensor *keeps = perhaps_constant(g, new_input(g, WF_BOOL, x.shape)).tensor;
        extremes.tensor = wf_where(keeps, x.tensor, extremes.tensor);
    }
    return extremes;
}

value as_class(generator *g, value x, unsigned classes) {
    wf_dtype dtype = any_dtype(g);
    while (!ir_dtype_is(dtype, classes)) {
        dtype = dtype == WF_COMPLEX128 ? WF_BOOL : dtype + 1;
    }
    return ir_dtype_is(dtype_of(x), classes) ? x : converted(x, dtype);
}

value with_firm_zeros(const generator *g, value x) {
    if (g->program->has_loose_zeros && is_inexact(dtype_of(x))) {
        x.tensor = wf_add(x.tensor, wf_scalar(g->program->graph, 0));
    }
    return x;
}

double epsilon_of(wf_dtype dtype) {
    return ir_dtype_part(dtype) == WF_FLOAT32 ? FLT_EPSILON : DBL_EPSILON;
}
