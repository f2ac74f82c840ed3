// The public random operations, on top of the standard distributions.
#include <float.h>
#include <math.h>

#include "frontend/gradients/compositions.h"
#include "frontend/ops/draws.h"
#include "frontend/ops/indices.h"
#include "ir/build.h"

void wf_set_random_seed(wf_graph *graph, int64_t seed) {
    BEGIN_OP_RETURNING(, graph, NO_OPERANDS);
    graph->seeds.is_set = true;
    graph->seeds.seed = seed;
}

// Distributions ---------------------------------------------------------------------------------

// The dtype of a draw whose two parameters may each be NULL.
static wf_dtype choose_dtype(wf_graph *graph, wf_dtype asked, wf_list parameters) {
    wf_dtype dtype = asked;
    for (size_t i = 0; i < parameters.count; i++) {
        const wf_tensor *parameter = parameters.items[i];
        if (parameter != NULL) {
            tensor_check(graph, parameter);
            bool decides = dtype == WF_NO_DTYPE && parameter->weak.kind == WEAK_NONE;
            dtype = decides ? parameter->node->dtype : dtype;
        }
    }
    dtype = dtype == WF_NO_DTYPE ? WF_FLOAT32 : dtype;
    expect_known_dtype(graph->ir->context, dtype);
    return dtype;
}

static wf_tensor *parameter_or(wf_graph *graph, wf_tensor *given, wf_dtype dtype, int fallback) {
    return with_dtype(given != NULL ? given : wf_scalar_int(graph, fallback), dtype);
}

// Either of the two may be NULL.
static wf_tensor *scale_and_shift(wf_tensor *x, wf_tensor *scale, wf_tensor *shift) {
    x = scale != NULL ? wf_multiply(x, scale) : x;
    return shift != NULL ? wf_add(x, shift) : x;
}

wf_tensor *wf_random_uniform(wf_graph *graph, wf_sizes shape, const wf_uniform_options *options) {
    BEGIN_OP_IN(graph);
    options = options != NULL ? options : &(wf_uniform_options){0};
    ir_shape sizes = resolve_shape(graph, &shape, "the shape");
    wf_dtype dtype =
        choose_dtype(graph, options->dtype, OPERANDS(options->minval, options->maxval));
    wf_tensor *minval = parameter_or(graph, options->minval, dtype, 0);
    wf_tensor *maxval = parameter_or(graph, options->maxval, dtype, 1);
    random_stream stream = stream_for(graph, options->seed);
    if (!ir_dtype_is(dtype, IR_INTEGER)) {
        wf_tensor *fractions = draw_uniform(stream, dtype, &sizes);
        return scale_and_shift(fractions, wf_subtract(maxval, minval), options->minval);
    }
    if (options->maxval == NULL) {
        FAIL_INVALID(minval, "a draw of %s needs a maxval", wf_dtype_name(dtype));
    }
    return draw_integers(stream, minval, maxval, &sizes);
}

// The x for which erf(x / sqrt(2)) is y, while x is between -2 and 2.
static wf_tensor *normal_quantile(wf_tensor *y) {
    // x / y as a polynomial in w = -log(1 - y^2), through Chebyshev's points. It is within 4e-8.
    static const double coefficients[] = {1.253314096,     0.3281185615,     0.01632177138,
                                          -0.003272422265, -0.0002193495503, 9.208817004e-05,
                                          -6.557868451e-06};
    wf_tensor *w = wf_negative(wf_log(wf_subtract(number(y, 1), wf_square(y))));
    wf_tensor *ratio = number(y, coefficients[IR_COUNT(coefficients) - 1]);
    for (size_t i = IR_COUNT(coefficients) - 1; i-- > 0;) {
        ratio = wf_multiply(ratio, w);
        ratio = wf_add(ratio, number(y, coefficients[i]));
    }
    wf_tensor *x = wf_multiply(ratio, y);
    if (y->node->dtype == WF_FLOAT32) {
        return x;
    }
    // One step of Newton's method doubles the digits.
    wf_tensor *scaled = wf_multiply(x, number(y, M_SQRT1_2));
    wf_tensor *excess = wf_subtract(wf_erf(scaled), y);
    wf_tensor *step = wf_multiply(excess, wf_exp(wf_square(scaled)));
    return wf_subtract(x, wf_multiply(step, number(y, sqrt(M_PI_2))));
}

static wf_tensor *draw_truncated(random_stream stream, wf_dtype dtype, const ir_shape *shape) {
    wf_tensor *fractions = draw_uniform(stream, dtype, shape);
    double epsilon = dtype == WF_FLOAT32 ? FLT_EPSILON : DBL_EPSILON;
    // The middles of the fractions' steps lie evenly about one half.
    wf_tensor *centred = wf_subtract(fractions, number(fractions, (1 - epsilon) / 2));
    wf_tensor *x = normal_quantile(wf_multiply(centred, number(centred, 2 * erf(M_SQRT2))));
    // Only rounding can reach these.
    wf_tensor *raised = wf_maximum(x, number(x, epsilon - 2));
    return wf_minimum(raised, number(x, 2 - epsilon));
}

typedef wf_tensor *standard_draw(random_stream stream, wf_dtype dtype, const ir_shape *shape);

static wf_tensor *draw_about_mean(wf_graph *graph, standard_draw *draw, const wf_sizes *shape,
                                  const wf_normal_options *options) {
    options = options != NULL ? options : &(wf_normal_options){0};
    ir_shape sizes = resolve_shape(graph, shape, "the shape");
    wf_dtype dtype = choose_dtype(graph, options->dtype, OPERANDS(options->mean, options->stddev));
    wf_tensor *standard = draw(stream_for(graph, options->seed), dtype, &sizes);
    return scale_and_shift(standard, options->stddev, options->mean);
}

wf_tensor *wf_random_normal(wf_graph *graph, wf_sizes shape, const wf_normal_options *options) {
    BEGIN_OP_IN(graph);
    return draw_about_mean(graph, draw_normal, &shape, options);
}

wf_tensor *wf_truncated_normal(wf_graph *graph, wf_sizes shape, const wf_normal_options *options) {
    BEGIN_OP_IN(graph);
    return draw_about_mean(graph, draw_truncated, &shape, options);
}

// Choices ---------------------------------------------------------------------------------------

static random_stream stream_beside(const wf_tensor *value, const wf_random_options *options) {
    return stream_for(value->graph, options != NULL ? options->seed : (wf_seed){0});
}

// As one of all the windows along the axis, the elements have one index from data between them, and
// so load as whole vectors.
static const ir_node *take_window(const ir_node *x, int axis, ir_window window,
                                  const ir_node *start) {
    const ir_node *slabs = merge_axes(merge_axes(x, axis + 1, x->shape.rank), 0, axis);
    ir_shape shape = ir_shape_replace(&x->shape, axis, window.length);
    return ir_reshape(take_along(ir_windows(slabs, 1, window), start, 1), &shape);
}

// A gather and not a slice, since a slice's start is a size, which all elements of a map share.
static const ir_node *crop_axis(wf_graph *graph, const ir_node *x, int axis, const ir_size *length,
                                const ir_node *choice) {
    const ir_size *places = ir_size_offset(ir_size_subtract(x->shape.sizes[axis], length), 1);
    if (ir_size_is(places, 1)) {
        return x;
    }
    const ir_node *start = ir_binary(IR_REMAINDER, choice, splat_size(choice, places));
    const ir_node *steps = ir_iota(x->graph, WF_INT64, length);
    const ir_node *positions = ir_binary(IR_ADD, steps, ir_broadcast(start, &steps->shape));
    wf_tensor *elements = tensor_new(graph, take_along(x, positions, axis));
    // Rows whose length varies can be flattened under a gather, but not under windows.
    if (graph->body != NULL && ir_fixed_count(x) < 0) {
        return elements->node;
    }
    const ir_size *one = ir_size_constant(x->graph->context, 1);
    const ir_node *window = take_window(x, axis, (ir_window){places, length, one, one}, start);
    // The gradient of all the windows would be far larger than x.
    return with_gradient(tensor_new(graph, window), &unfolded_rule, OPERANDS(elements))->node;
}

wf_tensor *wf_random_crop(wf_tensor *value, wf_sizes size, const wf_random_options *options) {
    BEGIN_OP(value);
    wf_graph *graph = value->graph;
    ir_shape shape = resolve_shape(graph, &size, "the size");
    if (shape.rank != value->node->shape.rank) {
        FAIL_INVALID(value, "the size %s must have an item for each axis of %s",
                     ir_shape_text(context_of(value), &shape), type_of(value));
    }
    const ir_node *x = require_valid_shape(value->node, &shape);
    for (int axis = 0; axis < shape.rank; axis++) {
        x = require_at_most(x, shape.sizes[axis], x->shape.sizes[axis], "cannot crop %T to %S",
                            value->node, &shape);
    }
    ir_shape one_for_each_axis = {1, {ir_size_constant(context_of(value), shape.rank)}};
    wf_tensor *least = wf_scalar_int(graph, 0);
    wf_tensor *choices = draw_integers(stream_beside(value, options), least,
                                       wf_scalar_int(graph, INT32_MAX), &one_for_each_axis);
    choices = wf_cast(choices, WF_INT64);
    for (int axis = 0; axis < shape.rank; axis++) {
        const ir_node *choice =
            ir_slice_axis(choices->node, 0, ir_size_constant(context_of(value), axis),
                          ir_size_constant(context_of(value), 1), NULL);
        x = crop_axis(graph, x, axis, shape.sizes[axis], choice);
    }
    return tensor_new(graph, x);
}

// With keys of 64 bits, ties are too rare to favour the order that the rows came in.
wf_tensor *wf_random_shuffle(wf_tensor *value, const wf_random_options *options) {
    BEGIN_OP(value);
    random_stream stream = stream_beside(value, options);
    if (value->node->shape.rank == 0) {
        return tensor_new(value->graph, value->node);
    }
    const ir_size *rows = value->node->shape.sizes[0];
    const ir_node *keys = draw_bits(stream, WF_UINT64, &(ir_shape){1, {rows}})->node;
    const ir_node *order = ir_call(keys->graph, IR_ROUTINE_ORDER, keys, NULL, rows);
    return tensor_new(value->graph, take_along(value->node, order, 0));
}
