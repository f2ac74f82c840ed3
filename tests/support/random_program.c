#include "tests/support/random_program.h"

#include <math.h>
#include <stdio.h>

#include "tests/support/random_contraction.h"
#include "tests/support/random_control.h"
#include "tests/support/random_generator.h"
#include "tests/support/random_indexing.h"

// Elementwise steps -----------------------------------------------------------------------------

static value cast_step(generator *g, value x) {
    return converted(x, any_dtype(g));
}

static value unary_step(generator *g, value x) {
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

// Views -----------------------------------------------------------------------------------------

static value transpose_step(generator *g, value x) {
    wf_axes order = {x.shape.rank};
    for (int axis = 0; axis < order.count; axis++) {
        int64_t other = below(g, axis + 1);
        order.items[axis] = order.items[other];
        order.items[other] = axis;
    }
    value result = {wf_transpose(x.tensor, order), x.shape, x.bound};
    for (int axis = 0; axis < order.count; axis++) {
        result.shape.sizes[axis] = x.shape.sizes[order.items[axis]];
    }
    return result;
}

static value reverse_step(generator *g, value x) {
    x.tensor = wf_reverse(x.tensor, WF_AXES(any_axis(g, x)));
    return x;
}

static value expand_step(generator *g, value x) {
    int axis = (int)below(g, x.shape.rank + 1);
    x.tensor = wf_expand_dims(x.tensor, axis);
    int64_t size = chance(g, 60) ? 1 : any_size(g, room_for(g, x.shape));
    wf_sizes sizes = sizes_of(x.tensor);
    sizes.items[axis] = WF_SIZE(some_number(g, size));
    return (value){wf_broadcast_to(x.tensor, sizes), with_axis(x.shape, axis, size), x.bound};
}

// Merges two axes, and perhaps splits the result in another place.
static value reshape_step(generator *g, value x) {
    if (x.shape.rank == 1) {
        x = expand_step(g, x);
    }
    int axis = (int)below(g, x.shape.rank - 1);
    int64_t total = x.shape.sizes[axis] * x.shape.sizes[axis + 1];
    wf_tensor *merged = wf_multiply(wf_dim(x.tensor, axis), wf_dim(x.tensor, axis + 1));
    wf_sizes sizes = sizes_of(x.tensor);
    int64_t inner = 1 + below(g, 16);
    while (total % inner != 0) {
        inner--;
    }
    wf_tensor *divisor = some_number(g, inner);
    sizes.items[axis] = WF_SIZE(wf_floordiv(merged, divisor));
    sizes.items[axis + 1] = WF_SIZE(divisor);
    x.shape.sizes[axis] = total / inner;
    x.shape.sizes[axis + 1] = inner;
    x.tensor = wf_reshape(x.tensor, sizes);
    if (inner == 1) {
        return (value){wf_squeeze(x.tensor, WF_AXES(axis + 1)), without_axis(x.shape, axis + 1),
                       x.bound};
    }
    return x;
}

static value slice_step(generator *g, value x) {
    int axis = any_axis(g, x);
    int64_t length = x.shape.sizes[axis];
    int64_t start = below(g, (length < 3 ? length : 3) + 1) / 2 * (chance(g, 50) ? 1 : length / 2);
    int64_t size = chance(g, 70) ? length - start : below(g, length - start + 1);
    wf_sizes begin = {x.shape.rank};
    wf_sizes sizes = sizes_of(x.tensor);
    begin.items[axis] = WF_SIZE(some_number(g, start));
    sizes.items[axis] =
        WF_SIZE(some_number(g, start + size == length && chance(g, 50) ? -1 : size));
    x.shape.sizes[axis] = size;
    return (value){wf_slice(x.tensor, begin, sizes), x.shape, x.bound};
}

static value index_step(generator *g, value x) {
    static const int strides[] = {2, 2, 3, 4, -2, -3, 17};
    int axis = any_axis(g, x);
    int64_t length = x.shape.sizes[axis];
    char text[TEXT_BYTES];
    if (length > 0 && chance(g, 30)) {
        snprintf(text, sizeof(text), "%.*s%d", 2 * axis, ":,:,:,:,", (int)(below(g, 2) - 1));
        x.shape = without_axis(x.shape, axis);
    } else {
        int stride = PICK(g, strides);
        int step = stride < 0 ? -stride : stride;
        snprintf(text, sizeof(text), "%.*s::%d", 2 * axis, ":,:,:,:,", stride);
        x.shape.sizes[axis] = (length + step - 1) / step;
    }
    return (value){wf_index(x.tensor, text), x.shape, x.bound};
}

static value tile_step(generator *g, value x) {
    int axis = any_axis(g, x);
    int64_t times = any_size(g, room_for(g, x.shape));
    wf_sizes multiples = WF_SIZES(1, 1, 1, 1);
    multiples.count = x.shape.rank;
    multiples.items[axis] = WF_SIZE(some_number(g, times));
    x.shape.sizes[axis] *= times;
    return (value){wf_tile(x.tensor, multiples), x.shape, x.bound};
}

// Bytes are only taken apart for integers, whose zeros have no sign.
static value bitcast_step(generator *g, value x) {
    wf_dtype dtype = chance(g, 50) ? WF_INT16 : WF_INT32;
    x = converted(x, dtype);
    return (value){wf_bitcast(x.tensor, WF_UINT8),
                   with_axis(x.shape, x.shape.rank, (int64_t)wf_dtype_size(dtype)), x.bound};
}

static value one_hot_step(generator *g, value x) {
    int64_t depth = any_size(g, room_for(g, x.shape));
    wf_tensor *indices = converted(x, WF_INT32).tensor;
    return (value){wf_one_hot(indices, WF_SIZE(some_number(g, depth)), NULL),
                   with_axis(x.shape, x.shape.rank, depth), SMALL};
}

static value matrix_step(generator *g, value x) {
    if (x.shape.rank == 1) {
        x = expand_step(g, x);
    }
    if (chance(g, 50)) {
        x.tensor = wf_matrix_band_part(x.tensor, WF_SIZE(-1), WF_SIZE(some_number(g, 0)));
        return x;
    }
    int64_t *last = &x.shape.sizes[x.shape.rank - 1];
    last[-1] = last[0] < last[-1] ? last[0] : last[-1];
    return (value){wf_matrix_diag_part(x.tensor, NULL), without_axis(x.shape, x.shape.rank - 1),
                   x.bound};
}

// Joins -----------------------------------------------------------------------------------------

static value pad_step(generator *g, value x) {
    wf_sizes paddings = {2 * x.shape.rank};
    for (int i = 0; i < paddings.count; i++) {
        int64_t amount = chance(g, 50) && room_for(g, x.shape) > 3 ? below(g, 4) : 0;
        paddings.items[i] = amount == 0 ? WF_SIZE(0) : WF_SIZE(some_number(g, amount));
        x.shape.sizes[i / 2] += amount;
    }
    wf_tensor *one = wf_ones(g->program->graph, dtype_of(x), WF_NO_SIZES);
    x.tensor = wf_pad(x.tensor, paddings, &(wf_pad_options){chance(g, 50) ? one : NULL});
    return x;
}

static value concat_step(generator *g, value x) {
    int axis = any_axis(g, x);
    wf_shape shape = x.shape;
    shape.sizes[axis] = any_size(g, room_for(g, without_axis(shape, axis)));
    value y = chance(g, 40) ? reverse_step(g, x) : new_input(g, dtype_of(x), shape);
    wf_tensor *pieces[] = {y.tensor, x.tensor, y.tensor};
    bool has_three = chance(g, 30);
    wf_list list = wf_list_of(has_three ? 3 : 2, has_three ? pieces : pieces + below(g, 2));
    x.shape.sizes[axis] += y.shape.sizes[axis] * (has_three ? 2 : 1);
    return (value){wf_concat(list, axis), x.shape, fmax(x.bound, y.bound)};
}

static value stack_step(generator *g, value x) {
    value y = converted(unary_step(g, x), dtype_of(x));
    wf_tensor *pieces[] = {x.tensor, y.tensor, new_input(g, dtype_of(x), x.shape).tensor, x.tensor};
    int axis = (int)below(g, x.shape.rank + 1);
    int64_t count = 2 + below(g, 3);
    return (value){wf_stack(wf_list_of((size_t)count, pieces), axis),
                   with_axis(x.shape, axis, count), fmax(x.bound, y.bound)};
}

// Reductions ------------------------------------------------------------------------------------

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

// Programs --------------------------------------------------------------------------------------

// Transposes that eliminate_transposes() may cancel.
static value transposed_indexing_step(generator *g, value x) {
    return transpose_step(g, indexing_step(g, transpose_step(g, x)));
}

static value take_step(generator *g, value x) {
    static value (*const steps[])(generator *, value) = {cast_step,
                                                         unary_step,
                                                         arithmetic_step,
                                                         arithmetic_step,
                                                         comparison_step,
                                                         where_step,
                                                         range_step,
                                                         transpose_step,
                                                         transpose_step,
                                                         reverse_step,
                                                         expand_step,
                                                         reshape_step,
                                                         slice_step,
                                                         index_step,
                                                         tile_step,
                                                         pad_step,
                                                         concat_step,
                                                         stack_step,
                                                         sum_step,
                                                         sum_step,
                                                         reduce_step,
                                                         normalize_step,
                                                         normalize_step,
                                                         arg_step,
                                                         scan_step,
                                                         map_step,
                                                         map_step,
                                                         division_step,
                                                         bitcast_step,
                                                         one_hot_step,
                                                         matrix_step,
                                                         dot_step,
                                                         dot_step,
                                                         dot_step,
                                                         windows_step,
                                                         windows_step,
                                                         indexing_step,
                                                         indexing_step,
                                                         indexing_step,
                                                         indexing_step,
                                                         transposed_indexing_step,
                                                         transposed_indexing_step};
    static value (*const small_steps[])(generator *, value) = {
        unary_step, arithmetic_step, arithmetic_step, comparison_step, where_step};
    bool has_room = x.shape.rank + g->map_depth <= MAX_AXES && room_for(g, x.shape) > 0;
    if (g->has_control && has_room && chance(g, 70)) {
        // Bodies of small steps are those that can run inside a kernel.
        return chance(g, g->body_depth == 0 ? 90 : 55) ? control_step(g, x)
                                                       : PICK(g, small_steps)(g, x);
    }
    if (x.shape.rank == 0) {
        return chance(g, 50) ? expand_step(g, x) : arithmetic_step(g, x);
    }
    if (!has_room) {
        return reduce_step(g, x);
    }
    return PICK(g, steps)(g, x);
}

// Most steps continue from the one before, so that little of the graph is dead.
value take_steps(generator *g, value first, int64_t count) {
    int64_t start = g->value_count;
    g->values[g->value_count++] = first;
    for (int64_t i = 0; i < count; i++) {
        int64_t back = chance(g, 80) ? 0 : below(g, g->value_count - start);
        value next = take_step(g, g->values[g->value_count - 1 - back]);
        g->values[g->value_count++] = next;
    }
    return g->values[g->value_count - 1];
}

void random_program_make(random_program *program, uint64_t seed, random_style style) {
    static const int symbolic_percents[] = {0, 0, 30, 100};
    *program = (random_program){wf_graph_new()};
    generator g = {program, seed * 0x9e3779b97f4a7c15U};
    g.has_control = style != RANDOM_OPERATIONS;
    g.repeats = g.has_control ? CONTROL_SLOWDOWN : 1;
    g.is_plain = style == RANDOM_PLAIN_CONTROL;
    g.symbolic_percent = PICK(&g, symbolic_percents);
    wf_shape shape = {0};
    for (int64_t rank = 1 + below(&g, 3); rank > 0; rank--) {
        int64_t size = any_size(&g, room_for(&g, shape));
        shape = with_axis(shape, (int)below(&g, shape.rank + 1), size);
    }
    value first = new_input(&g, any_dtype(&g), shape);
    value output =
        take_steps(&g, first, 1 + below(&g, g.has_control ? MAX_CONTROL_STEPS : MAX_STEPS));
    do {
        char name[TEXT_BYTES];
        snprintf(name, sizeof(name), "y%zu", program->output_count);
        wf_output(name, output.tensor);
        program->output_shapes[program->output_count++] = output.shape;
        output = g.values[below(&g, g.value_count)];
    } while (program->output_count < RANDOM_MAX_OUTPUTS && chance(&g, 45));
}

void random_program_free(random_program *program) {
    while (program->input_count > 0) {
        wf_array_release(&program->inputs[--program->input_count]);
    }
    wf_graph_free(program->graph);
    program->graph = NULL;
}
