// Tensors made from numbers, strings and sizes.
#include <math.h>
#include <string.h>

#include "frontend/builder.h"
#include "frontend/ops/elementwise.h"
#include "frontend/ops/strings.h"
#include "ir/build.h"
#include "runtime/array.h"

// Constants -------------------------------------------------------------------------------------

// A last value that repeats more often than this is not stored that many times.
enum {
    MOST_STORED_REPEATS = 1 << 16
};

static ir_shape fixed_shape(ir_context *context, const wf_shape *sizes) {
    if (sizes->rank < 0 || sizes->rank > WF_MAX_RANK) {
        ir_fail(context, WF_INVALID_ARGUMENT, "a shape cannot have rank %d", sizes->rank);
    }
    ir_shape shape = {sizes->rank};
    for (int axis = 0; axis < shape.rank; axis++) {
        shape.sizes[axis] = ir_size_constant(context, sizes->sizes[axis]);
    }
    return shape;
}

static const ir_node *filled(const ir_node *value, const ir_shape *shape) {
    return ir_broadcast(require_valid_shape(value, shape), shape);
}

// A copy of `count` values, with the last repeated up to `total`.
static const void *copy_values(ir_context *context, wf_dtype dtype, const void *values,
                               size_t count, size_t total) {
    size_t size = wf_dtype_size(dtype);
    unsigned char *copy = ir_allocate(context, total, size);
    memcpy(copy, values, count * size);
    for (size_t i = count; i < total; i++) {
        memcpy(copy + (i * size), copy + ((count - 1) * size), size);
    }
    for (size_t i = 0; dtype == WF_BOOL && i < total; i++) {
        copy[i] = copy[i] != 0;
    }
    return copy;
}

// Zeros that have room for the values.
static wf_tensor *zeros_for(wf_graph *graph, wf_dtype dtype, wf_shape shape, const void *values,
                            size_t count) {
    ir_context *context = graph->ir->context;
    expect_known_dtype(context, dtype);
    ir_shape sizes = fixed_shape(context, &shape);
    wf_tensor *zeros = tensor_new(graph, filled(ir_scalar(graph->ir, dtype, 0), &sizes));
    if (count > (size_t)ir_fixed_count(zeros->node)) {
        FAIL_INVALID(zeros, "%zu values are too many for %s", count, type_of(zeros));
    }
    if (values == NULL && count > 0) {
        FAIL_INVALID(zeros, "the values of %s are NULL", type_of(zeros));
    }
    return zeros;
}

wf_tensor *wf_string_constant(wf_graph *graph, wf_shape shape, const char *const *strings,
                              const size_t *lengths, size_t count) {
    BEGIN_OP_IN(graph);
    wf_tensor *zeros = zeros_for(graph, WF_STRING, shape, (const void *)strings, count);
    byte_span *spans = IR_NEW_ARRAY(context_of(zeros), byte_span, count);
    for (size_t i = 0; i < count; i++) {
        if (strings[i] == NULL && (lengths == NULL || lengths[i] > 0)) {
            FAIL_INVALID(zeros, "string %zu is NULL", i);
        }
        spans[i] = (byte_span){strings[i], lengths != NULL ? lengths[i] : strlen(strings[i])};
    }
    return tensor_new(graph, string_constant(graph->ir, &zeros->node->shape, spans, count));
}

wf_tensor *wf_string(wf_graph *graph, const char *text) {
    BEGIN_OP_IN(graph);
    return wf_string_constant(graph, WF_SCALAR_SHAPE, &text, NULL, 1);
}

wf_tensor *wf_constant(wf_graph *graph, wf_dtype dtype, wf_shape shape, const void *values,
                       size_t count) {
    BEGIN_OP_IN(graph);
    if (dtype == WF_STRING) {
        return wf_string_constant(graph, shape, (const char *const *)values, NULL, count);
    }
    wf_tensor *zeros = zeros_for(graph, dtype, shape, values, count);
    if (count == 0) {
        return zeros;
    }
    ir_context *context = context_of(zeros);
    ir_shape sizes = zeros->node->shape;
    size_t total = (size_t)ir_fixed_count(zeros->node);
    if (count > 1 && total - count > MOST_STORED_REPEATS) {
        const char *given = copy_values(context, dtype, values, count, count);
        ir_shape length = {1, {ir_size_constant(context, (int64_t)count)}};
        const ir_node *last = ir_constant(graph->ir, dtype, &(ir_shape){0},
                                          given + ((count - 1) * wf_dtype_size(dtype)));
        const ir_node *all =
            pad_axis(ir_constant(graph->ir, dtype, &length, given), 0, ir_size_constant(context, 0),
                     ir_size_constant(context, (int64_t)(total - count)), last);
        return tensor_new(graph, ir_reshape(all, &sizes));
    }
    // One value is stored once, however large the shape that it fills.
    const void *data = copy_values(context, dtype, values, count, count == 1 ? 1 : total);
    const ir_node *stored =
        ir_constant(graph->ir, dtype, count == 1 ? &(ir_shape){0} : &sizes, data);
    return tensor_new(graph, ir_broadcast(stored, &sizes));
}

static wf_tensor *strings_of_array(wf_tensor *like, const wf_array *array, size_t count) {
    rt_fault_text fault;
    if (!rt_is_readable(array, &fault)) {
        FAIL_INVALID(like, "%s %s", type_of(like), fault.text);
    }
    byte_span *spans = IR_NEW_ARRAY(context_of(like), byte_span, count);
    for (size_t i = 0; i < count; i++) {
        spans[i].data = wf_array_string(array, (int64_t)i, &spans[i].length);
    }
    return tensor_new(like->graph,
                      string_constant(like->graph->ir, &like->node->shape, spans, count));
}

wf_tensor *wf_convert_to_tensor(wf_graph *graph, wf_array array) {
    BEGIN_OP_IN(graph);
    wf_tensor *zeros = wf_constant(graph, array.dtype, array.shape, NULL, 0);
    size_t count = (size_t)ir_fixed_count(zeros->node);
    if (array.dtype == WF_STRING) {
        return strings_of_array(zeros, &array, count);
    }
    const char *fault = rt_array_fault(&array);
    if (fault != NULL) {
        FAIL_INVALID(zeros, "the array of %s %s", type_of(zeros), fault);
    }
    return wf_constant(graph, array.dtype, array.shape, array.data, count);
}

// Fills -----------------------------------------------------------------------------------------

wf_tensor *wf_fill(wf_sizes shape, wf_tensor *value) {
    BEGIN_OP(value);
    expect_rank(value, 0, "the value");
    ir_shape sizes = resolve_shape(value->graph, &shape, "the shape");
    return tensor_new(value->graph, filled(value->node, &sizes));
}

wf_tensor *wf_zeros(wf_graph *graph, wf_dtype dtype, wf_sizes shape) {
    BEGIN_OP_IN(graph);
    return wf_fill(shape, wf_constant(graph, dtype, WF_SCALAR_SHAPE, NULL, 0));
}

wf_tensor *wf_ones(wf_graph *graph, wf_dtype dtype, wf_sizes shape) {
    BEGIN_OP_IN(graph);
    return wf_ones_like(wf_zeros(graph, dtype, shape));
}

wf_tensor *wf_zeros_like(wf_tensor *x) {
    BEGIN_ELEMENTWISE(wf_zeros_like, x);
    return tensor_new(x->graph, ir_splat_like(x->node, 0));
}

wf_tensor *wf_ones_like(wf_tensor *x) {
    BEGIN_ELEMENTWISE(wf_ones_like, x);
    expect_dtype(x, IR_BOOLEAN | IR_NUMBER);
    return tensor_new(x->graph, ir_splat_like(x->node, 1));
}

// Sequences -------------------------------------------------------------------------------------

static wf_tensor *indices_up_to(wf_graph *graph, const ir_size *count) {
    return tensor_new(graph, ir_iota(graph->ir, index_dtype(count), count));
}

// start + indices * delta
static wf_tensor *progression(wf_tensor *start, wf_tensor *delta, wf_tensor *indices) {
    return wf_add(start, wf_multiply(wf_cast(indices, start->node->dtype), delta));
}

typedef struct range_arguments {
    wf_tensor *start;
    wf_tensor *limit;
    wf_tensor *delta;
} range_arguments;

static wf_tensor *integer_range(range_arguments range) {
    static const char never_ends[] = "steps of %Z from %Z never reach %Z";
    wf_graph *graph = range.start->graph;
    const ir_size *start = resolve_size(graph, WF_SIZE(range.start), "the start");
    const ir_size *limit = resolve_size(graph, WF_SIZE(range.limit), "the limit");
    const ir_size *delta = resolve_size(graph, WF_SIZE(range.delta), "the delta");
    const ir_size *direction = size_direction(delta);
    const ir_size *stride = ir_size_multiply(delta, direction);
    const ir_size *span = ir_size_multiply(ir_size_subtract(limit, start), direction);
    const ir_node *first = require_at_least(range.start->node, stride, 1, "the delta is 0");
    first = require_at_least(first, span, 0, never_ends, delta, start, limit);
    return progression(tensor_new(graph, first), range.delta,
                       indices_up_to(graph, steps_to_cover(span, stride)));
}

// The number of elements in a float range, or -1 if it never ends. As in TensorFlow, it is computed
// in the range's own precision.
static const ir_size *float_range_count(range_arguments range) {
    wf_dtype dtype = range.start->node->dtype;
    uint64_t bits[3];
    if (ir_is_splat(range.start->node, &bits[0]) && ir_is_splat(range.limit->node, &bits[1]) &&
        ir_is_splat(range.delta->node, &bits[2])) {
        // The graph folds no floats, and a constant range should have a fixed shape.
        double span = ir_bits_to_double(dtype, bits[1]) - ir_bits_to_double(dtype, bits[0]);
        double delta = ir_bits_to_double(dtype, bits[2]);
        double steps = dtype == WF_FLOAT32 ? (float)span / (float)delta : span / delta;
        bool ends = steps >= 0 && steps < (double)INT64_MAX;
        return ir_size_constant(context_of(range.start), ends ? (int64_t)ceil(steps) : -1);
    }
    wf_tensor *steps = wf_divide(wf_subtract(range.limit, range.start), range.delta);
    wf_tensor *ends = wf_logical_and(wf_greater_equal(steps, number(steps, 0)),
                                     wf_less(steps, number(steps, (double)INT64_MAX)));
    wf_tensor *count = wf_to_int64(wf_where(ends, wf_ceil(steps), number(steps, -1)));
    return resolve_size(count->graph, WF_SIZE(count), "the length of a range");
}

static wf_tensor *float_range(range_arguments range) {
    wf_graph *graph = range.start->graph;
    const ir_size *count = float_range_count(range);
    const ir_node *first =
        require_at_least(range.start->node, count, 0,
                         "the delta is 0 or leads away from the limit, or a bound is not finite");
    return progression(tensor_new(graph, first), range.delta, indices_up_to(graph, count));
}

wf_tensor *wf_range(wf_tensor *start, wf_tensor *limit, wf_tensor *delta) {
    BEGIN_OP(start, limit, delta);
    expect_rank(start, 0, "the start");
    expect_rank(limit, 0, "the limit");
    expect_rank(delta, 0, "the delta");
    wf_dtype dtype = common_dtype(OPERANDS(start, limit, delta));
    range_arguments range = {with_dtype(start, dtype), with_dtype(limit, dtype),
                             with_dtype(delta, dtype)};
    expect_dtype(range.start, IR_REAL);
    return ir_dtype_is(dtype, IR_FLOAT) ? float_range(range) : integer_range(range);
}

wf_tensor *wf_linspace(wf_tensor *start, wf_tensor *stop, wf_size num) {
    BEGIN_OP(start, stop);
    wf_graph *graph = start->graph;
    match_dtypes(&start, &stop, IR_FLOAT);
    expect_rank(start, 0, "the start");
    expect_rank(stop, 0, "the stop");
    const ir_size *count = resolve_size(graph, num, "num");
    start = tensor_new(
        graph, require_at_least(start->node, count, 1, "num is %Z, but must be at least 1", count));
    wf_tensor *indices = indices_up_to(graph, count);
    wf_tensor *last = size_tensor(graph, indices->node->dtype, ir_size_offset(count, -1));
    wf_tensor *step = wf_divide(wf_subtract(stop, start), wf_cast(last, start->node->dtype));
    // Both ends are exact, and a single value is the start.
    wf_tensor *values = wf_where(wf_equal(indices, last), stop, progression(start, step, indices));
    return wf_where(wf_equal(indices, number(indices, 0)), start, values);
}

// One-hot vectors -------------------------------------------------------------------------------

static wf_dtype one_hot_dtype(wf_graph *graph, const wf_one_hot_options *options) {
    if (options->dtype != WF_NO_DTYPE) {
        expect_known_dtype(graph->ir->context, options->dtype);
        return options->dtype;
    }
    wf_tensor *on = options->on_value != NULL ? options->on_value : options->off_value;
    wf_tensor *off = options->off_value != NULL ? options->off_value : on;
    if (on == NULL) {
        return WF_FLOAT32;
    }
    tensor_check(graph, on);
    tensor_check(graph, off);
    return common_dtype(OPERANDS(on, off));
}

wf_tensor *wf_one_hot(wf_tensor *indices, wf_size depth, const wf_one_hot_options *options) {
    BEGIN_OP_ACCEPTING(ACCEPT_RAGGED, indices);
    wf_graph *graph = indices->graph;
    options = options != NULL ? options : &(wf_one_hot_options){0};
    expect_dtype(indices, IR_INTEGER);
    if (options->axis.all || options->axis.count < 0 || options->axis.count > 1) {
        FAIL_INVALID(indices, "the new axis must be a single axis");
    }
    int axis = resolve_new_axis(indices, options->axis.count == 1 ? options->axis.items[0] : -1);
    if (axis <= ragged_rank(indices) && indices->ragged != NULL) {
        FAIL_INVALID(indices, "the new axis must follow the ragged axes of %s", type_of(indices));
    }
    axis -= ragged_rank(indices);
    const ir_size *count = resolve_size(graph, depth, "the depth");
    const ir_node *hot =
        require_at_least(indices->node, count, 0, "the depth is %Z, but cannot be negative", count);
    // An unsigned index that turns negative here was out of range, and still is.
    wf_dtype compared =
        wf_dtype_size(hot->dtype) <= sizeof(int32_t) ? index_dtype(count) : WF_INT64;
    ir_shape shape = ir_shape_insert(&hot->shape, axis, count);
    hot = ir_broadcast(ir_insert_axis(ir_cast(hot, compared), axis), &shape);
    const ir_node *is_on =
        ir_binary(IR_EQUAL, hot, axis_indices(graph->ir, compared, &shape, axis));

    wf_dtype dtype = one_hot_dtype(graph, options);
    wf_tensor *on_value = options->on_value != NULL ? options->on_value : number(indices, 1);
    const ir_node *on = optional_scalar(graph, on_value, dtype, "the on value");
    const ir_node *off = optional_scalar(graph, options->off_value, dtype, "the off value");
    const ir_node *result = ir_select(is_on, ir_broadcast(on, &shape), ir_broadcast(off, &shape));
    return with_flat_values(indices, tensor_new(graph, result));
}
