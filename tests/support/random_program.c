#include "tests/support/random_program.h"

#include <math.h>
#include <stdio.h>

#include "ir/containers.h"
#include "ir/dtype.h"
#include "tests/support/test.h"

enum {
    MAX_VALUES = 256,
    MAX_AXES = 4,
    MAX_MAP_DEPTH = 2,
    MAX_STEPS = 14,
    // Enough to share among threads, and few enough to run quickly without optimisation.
    MAX_ELEMENTS = 1 << 18,
    // The greatest magnitude of an input's element.
    SMALL = 4,
    // float32 holds every whole number up to this.
    EXACT = 1 << 24,
    // Operands up to this have exact products, also if they are complex.
    FACTOR = 1 << 11,
    TEXT_BYTES = 128
};

// A tensor, with the shape that it will have when running and a bound on its magnitudes.
typedef struct value {
    wf_tensor *tensor;
    wf_shape shape;
    double bound;
} value;

typedef struct generator {
    random_program *program;
    uint64_t state;
    // The values in scope.
    value values[MAX_VALUES];
    int64_t value_count;
    int symbolic_percent;
    int map_depth;
    // The product of the lengths of the enclosing maps.
    int64_t repeats;
} generator;

// Choices ---------------------------------------------------------------------------------------

static int64_t below(generator *g, int64_t limit) {
    g->state = g->state * 6364136223846793005U + 1442695040888963407U; // Knuth's MMIX generator.
    return (int64_t)(g->state >> 33) % limit;
}

static bool chance(generator *g, int percent) {
    return below(g, 100) < percent;
}

#define PICK(g, choices) (choices)[below(g, IR_COUNT(choices))]

static int64_t count_of(wf_shape shape) {
    return wf_array_count(&(wf_array){WF_BOOL, shape});
}

// How many times larger a value of this shape may become.
static int64_t room_for(const generator *g, wf_shape shape) {
    int64_t room = MAX_ELEMENTS / g->repeats;
    for (int axis = 0; axis < shape.rank; axis++) {
        room /= shape.sizes[axis] == 0 ? 1 : shape.sizes[axis];
    }
    return room;
}

// Sizes lie around the widths of vectors and the lengths of tiles.
static int64_t any_size(generator *g, int64_t most) {
    static const int64_t tiny[] = {1, 1, 2, 2, 3, 3, 3, 4, 5};
    static const int64_t edges[] = {8, 8, 16, 16, 32, 64, 256, 2048, 8192, 40000};
    if (chance(g, 2)) {
        return 0;
    }
    int64_t size = chance(g, 40) ? PICK(g, tiny) : PICK(g, edges) - 1;
    size += size > 5 ? below(g, 3) : 0;
    if (size <= most) {
        return size;
    }
    int64_t limit = most < 5 ? most : 5;
    return most > 1 ? 1 + below(g, limit) : 1;
}

static wf_dtype any_dtype(generator *g) {
    static const wf_dtype dtypes[] = {WF_FLOAT32, WF_FLOAT32, WF_FLOAT32, WF_FLOAT32, WF_FLOAT64,
                                      WF_INT32,   WF_INT64,   WF_INT16,   WF_INT8,    WF_UINT8,
                                      WF_UINT32,  WF_BOOL,    WF_UINT16,  WF_UINT64,  WF_COMPLEX64};
    return PICK(g, dtypes);
}

static int any_axis(generator *g, value x) {
    return (int)below(g, x.shape.rank);
}

static wf_shape with_axis(wf_shape shape, int axis, int64_t size) {
    for (int i = shape.rank++; i > axis; i--) {
        shape.sizes[i] = shape.sizes[i - 1];
    }
    shape.sizes[axis] = size;
    return shape;
}

static wf_shape without_axis(wf_shape shape, int axis) {
    for (int i = axis + 1; i < shape.rank; i++) {
        shape.sizes[i - 1] = shape.sizes[i];
    }
    shape.sizes[--shape.rank] = 0;
    return shape;
}

// Inputs ----------------------------------------------------------------------------------------

static wf_tensor *declare_input(generator *g, wf_dtype dtype, wf_shape shape) {
    random_program *program = g->program;
    assert_true(program->input_count < RANDOM_MAX_INPUTS);
    assert_int_equal(wf_array_allocate(&program->inputs[program->input_count], dtype, shape, NULL),
                     WF_OK);
    char sizes[TEXT_BYTES] = "";
    char *end = sizes;
    for (int axis = 0; axis < shape.rank; axis++) {
        bool is_symbolic = chance(g, g->symbolic_percent);
        end += sprintf(end, "%s", axis == 0 ? "" : ",");
        end += is_symbolic && chance(g, 25)
                   ? sprintf(end, "?")
                   : sprintf(end, "%s%lld", is_symbolic ? "n" : "", (long long)shape.sizes[axis]);
    }
    char name[TEXT_BYTES];
    snprintf(name, sizeof(name), "x%zu", program->input_count++);
    return wf_input(program->graph, name, dtype, sizes);
}

static value new_input(generator *g, wf_dtype dtype, wf_shape shape) {
    wf_tensor *tensor = declare_input(g, dtype, shape);
    void *data = g->program->inputs[g->program->input_count - 1].data;
    wf_dtype part = ir_dtype_part(dtype);
    for (int64_t i = 0; i < count_of(shape) * (part == dtype ? 1 : 2); i++) {
        int64_t number = dtype == WF_BOOL ? below(g, 2) : below(g, 2 * SMALL + 1) - SMALL;
        ir_bits_store(part, data, i,
                      ir_dtype_is(part, IR_FLOAT) ? ir_bits_from_double(part, (double)number)
                                                  : ir_bits_from_integer(part, number));
    }
    return (value){tensor, shape, SMALL};
}

// The number, as a constant or as the value of an input.
static wf_tensor *number(generator *g, int64_t wanted) {
    if (!chance(g, g->symbolic_percent / 3)) {
        return wf_constant(g->program->graph, WF_INT64, WF_SCALAR_SHAPE, &wanted, 1);
    }
    wf_tensor *tensor = declare_input(g, WF_INT64, WF_SCALAR_SHAPE);
    *(int64_t *)g->program->inputs[g->program->input_count - 1].data = wanted;
    return tensor;
}

static wf_sizes sizes_of(wf_tensor *x) {
    wf_sizes sizes = {wf_tensor_rank(x)};
    for (int axis = 0; axis < sizes.count; axis++) {
        sizes.items[axis] = WF_SIZE(wf_dim(x, axis));
    }
    return sizes;
}

// Operands --------------------------------------------------------------------------------------

static wf_dtype dtype_of(value x) {
    return wf_tensor_dtype(x.tensor);
}

static bool is_inexact(wf_dtype dtype) {
    return ir_dtype_is(ir_dtype_part(dtype), IR_FLOAT);
}

static wf_tensor *wrap_around(wf_tensor *x, wf_dtype dtype) {
    wf_tensor *modulus = wf_scalar_int(wf_graph_of(x), SMALL + 1);
    return wf_cast(wf_floormod(wf_cast(x, WF_INT32), modulus), dtype);
}

// Integers need no limit, as their arithmetic wraps around in the same way in any order.
static value limited(value x, double bound) {
    if (!is_inexact(dtype_of(x)) || x.bound <= bound) {
        return x;
    }
    wf_tensor *small = dtype_of(x) == WF_COMPLEX64
                           ? wf_complex(wrap_around(wf_real(x.tensor), WF_FLOAT32),
                                        wrap_around(wf_imag(x.tensor), WF_FLOAT32))
                           : wrap_around(x.tensor, dtype_of(x));
    return (value){small, x.shape, SMALL};
}

static value converted(value x, wf_dtype dtype) {
    if (dtype_of(x) == WF_COMPLEX64 && dtype != WF_COMPLEX64) {
        x.tensor = wf_maximum(wf_real(x.tensor), wf_imag(x.tensor));
    }
    if (is_inexact(dtype) && !is_inexact(dtype_of(x))) {
        x.bound = ldexp(1, 8 * (int)wf_dtype_size(dtype_of(x)));
    }
    x.tensor = wf_cast(x.tensor, dtype);
    return x;
}

static value as_number(value x) {
    return dtype_of(x) == WF_BOOL ? converted(x, WF_INT32) : x;
}

static value as_real(value x) {
    return dtype_of(x) == WF_COMPLEX64 ? converted(x, WF_FLOAT32) : as_number(x);
}

static bool broadcast(wf_shape a, wf_shape b, wf_shape *result) {
    *result = a.rank > b.rank ? a : b;
    for (int i = 1; i <= a.rank && i <= b.rank; i++) {
        int64_t left = a.sizes[a.rank - i];
        int64_t right = b.sizes[b.rank - i];
        if (left != right && left != 1 && right != 1) {
            return false;
        }
        result->sizes[result->rank - i] = left == 1 ? right : left;
    }
    return true;
}

// An earlier value or a new input that broadcasts against `shape`, which becomes the joint shape.
static value partner(generator *g, wf_dtype dtype, wf_shape *shape) {
    wf_shape joint;
    for (int64_t tries = below(g, 6); tries > 0; tries--) {
        value y = g->values[below(g, g->value_count)];
        if (broadcast(*shape, y.shape, &joint) && room_for(g, joint) > 0) {
            *shape = joint;
            return converted(y, dtype);
        }
    }
    wf_shape own = *shape;
    for (int axis = 0; axis < own.rank; axis++) {
        if (own.sizes[axis] == 1 && chance(g, 50)) {
            own.sizes[axis] = shape->sizes[axis] = any_size(g, room_for(g, *shape));
        } else if (chance(g, 25)) {
            own.sizes[axis] = 1;
        }
    }
    while (own.rank > 0 && own.sizes[0] == 1 && chance(g, 50)) {
        own = without_axis(own, 0);
    }
    return new_input(g, dtype, own);
}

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
    wf_tensor *start = number(g, 2);
    wf_tensor *limit = number(g, 2 + length);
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
    sizes.items[axis] = WF_SIZE(number(g, size));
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
    wf_tensor *divisor = number(g, inner);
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
    begin.items[axis] = WF_SIZE(number(g, start));
    sizes.items[axis] = WF_SIZE(number(g, start + size == length && chance(g, 50) ? -1 : size));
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
    multiples.items[axis] = WF_SIZE(number(g, times));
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
    return (value){wf_one_hot(indices, WF_SIZE(number(g, depth)), NULL),
                   with_axis(x.shape, x.shape.rank, depth), SMALL};
}

static value matrix_step(generator *g, value x) {
    if (x.shape.rank == 1) {
        x = expand_step(g, x);
    }
    if (chance(g, 50)) {
        x.tensor = wf_matrix_band_part(x.tensor, WF_SIZE(-1), WF_SIZE(number(g, 0)));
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
        paddings.items[i] = amount == 0 ? WF_SIZE(0) : WF_SIZE(number(g, amount));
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

static value as_terms(value x) {
    double count = (double)count_of(x.shape) + 1;
    x = limited(as_number(x), EXACT / count);
    x.bound *= count;
    return x;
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

static value take_steps(generator *g, value first, int64_t count);

typedef struct map_call {
    generator *g;
    // The element, and afterwards the body's result.
    value value;
} map_call;

static wf_tensor *map_body(wf_tensor *element, void *context) {
    map_call *call = context;
    call->value.tensor = element;
    call->value = take_steps(call->g, call->value, 1 + below(call->g, 3));
    return call->value.tensor;
}

static value map_step(generator *g, value x) {
    if (g->map_depth == MAX_MAP_DEPTH) {
        return x;
    }
    int64_t length = x.shape.sizes[0];
    int64_t value_count = g->value_count;
    int64_t repeats = g->repeats;
    g->repeats *= length == 0 ? 1 : length;
    g->map_depth++;
    map_call call = {g, {NULL, without_axis(x.shape, 0), x.bound}};
    wf_tensor *result = wf_map_fn(map_body, x.tensor, &(wf_map_options){.context = &call});
    g->map_depth--;
    g->repeats = repeats;
    g->value_count = value_count;
    return (value){result, with_axis(call.value.shape, 0, length), call.value.bound};
}

static value take_step(generator *g, value x) {
    static value (*const steps[])(generator *, value) = {
        cast_step,  unary_step,     arithmetic_step, arithmetic_step, comparison_step, where_step,
        range_step, transpose_step, transpose_step,  reverse_step,    expand_step,     reshape_step,
        slice_step, index_step,     tile_step,       pad_step,        concat_step,     stack_step,
        sum_step,   sum_step,       reduce_step,     normalize_step,  normalize_step,  arg_step,
        scan_step,  map_step,       map_step,        division_step,   bitcast_step,    one_hot_step,
        matrix_step};
    if (x.shape.rank == 0) {
        return chance(g, 50) ? expand_step(g, x) : arithmetic_step(g, x);
    }
    if (x.shape.rank + g->map_depth > MAX_AXES || room_for(g, x.shape) == 0) {
        return reduce_step(g, x);
    }
    return PICK(g, steps)(g, x);
}

// Most steps continue from the one before, so that little of the graph is dead.
static value take_steps(generator *g, value first, int64_t count) {
    int64_t start = g->value_count;
    g->values[g->value_count++] = first;
    for (int64_t i = 0; i < count; i++) {
        int64_t back = chance(g, 80) ? 0 : below(g, g->value_count - start);
        value next = take_step(g, g->values[g->value_count - 1 - back]);
        g->values[g->value_count++] = next;
    }
    return g->values[g->value_count - 1];
}

void random_program_make(random_program *program, uint64_t seed) {
    static const int symbolic_percents[] = {0, 0, 30, 100};
    *program = (random_program){wf_graph_new()};
    generator g = {program, seed * 0x9e3779b97f4a7c15U, .repeats = 1};
    g.symbolic_percent = PICK(&g, symbolic_percents);
    wf_shape shape = {0};
    for (int64_t rank = 1 + below(&g, 3); rank > 0; rank--) {
        int64_t size = any_size(&g, room_for(&g, shape));
        shape = with_axis(shape, (int)below(&g, shape.rank + 1), size);
    }
    value first = new_input(&g, any_dtype(&g), shape);
    value output = take_steps(&g, first, 1 + below(&g, MAX_STEPS));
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
