// Sorting and searching. The routines work on rows of keys, along the last axis.
#include "frontend/gradients/custom.h"
#include "frontend/ops/indices.h"
#include "frontend/ops/keys.h"
#include "ir/axes.h"
#include "ir/build.h"

static int last_axis(const ir_node *x) {
    return x->shape.rank - 1;
}

static const ir_node *swap_with_last_axis(const ir_node *x, int axis) {
    uint8_t permutation[IR_MAX_RANK] = {0};
    for (int i = 0; i < x->shape.rank; i++) {
        permutation[i] = (uint8_t)i;
    }
    permutation[axis] = (uint8_t)last_axis(x);
    permutation[last_axis(x)] = (uint8_t)axis;
    return ir_transpose(x, permutation);
}

// The positions of the first `count` elements of each row, if it were sorted stably.
static const ir_node *order_of_rows(const ir_node *x, bool descending, const ir_size *count) {
    return ir_call(x->graph, IR_ROUTINE_ORDER, tying_keys(x, descending), NULL, count);
}

static const ir_node *sorted_rows(const ir_node *x, bool descending) {
    const ir_node *keys = reversible_keys(x, descending);
    return values_of_keys(ir_call(x->graph, IR_ROUTINE_SORT, keys, NULL, NULL), x->dtype,
                          descending);
}

// No gradient passes through keys. It is that of a gather in the stable order.
static void unsort_gradient(gradient_sweep *sweep, const custom_step *step) {
    const ir_node *x = step->arguments[0];
    const ir_node *order = order_of_rows(x, ir_size_is(step->parameters[0], true), last_size(x));
    add_scattered_gradient(sweep, x, (scattered_term){order, step->gradients[0], last_axis(x)});
}

// `sorted`, which holds the rows of x in order, with its gradient.
static const ir_node *as_sorted(wf_graph *graph, const ir_node *sorted, const ir_node *x,
                                bool descending) {
    static const custom_rule rule = {"sort", unsort_gradient, 1};
    if (ir_dtype_is(x->dtype, IR_FLOAT)) {
        const ir_size *direction = ir_size_constant(graph->ir->context, descending);
        mark_results(graph, &(custom_call){&rule, &x, 1, &direction, 1}, &sorted);
    }
    return sorted;
}

wf_tensor *wf_sort(wf_tensor *x, int axis, const wf_sort_options *options) {
    BEGIN_OP(x);
    expect_dtype(x, IR_ORDERED);
    axis = resolve_axis(x, axis);
    const ir_node *rows = swap_with_last_axis(x->node, axis);
    bool descending = options != NULL && options->descending;
    rows = as_sorted(x->graph, sorted_rows(rows, descending), rows, descending);
    return tensor_new(x->graph, swap_with_last_axis(rows, axis));
}

wf_tensor *wf_argsort(wf_tensor *x, int axis, const wf_argsort_options *options) {
    BEGIN_OP(x);
    options = options != NULL ? options : &(wf_argsort_options){0};
    expect_dtype(x, IR_ORDERED);
    axis = resolve_axis(x, axis);
    const ir_node *rows = swap_with_last_axis(x->node, axis);
    const ir_node *order = order_of_rows(rows, options->descending, last_size(rows));
    order = cast_indices(order, last_size(rows), options->index_type, WF_INT32);
    return tensor_new(x->graph, swap_with_last_axis(order, axis));
}

// The greatest elements -------------------------------------------------------------------------

static const ir_node *greatest(const ir_node *x, const ir_size *count) {
    return ir_gather(x, order_of_rows(x, true, count), last_axis(x));
}

static wf_tensor *contains_bits(wf_tensor *x, double value) {
    wf_dtype dtype = ir_dtype_of(IR_UNSIGNED, wf_dtype_size(x->node->dtype));
    wf_tensor *bits = wf_bitcast(with_dtype(number(x, value), x->node->dtype), dtype);
    return wf_reduce_any(wf_equal(wf_bitcast(x, dtype), bits), WF_ALL_AXES, NULL);
}

// greatest() for whole rows, which is how TensorFlow's graphs sort. Sorting the values is faster
// than ordering and gathering them, but only the latter keeps the two zeros in their order. So in
// each run one of the two ways gets all the rows, and the other gets none.
static const ir_node *all_descending(wf_tensor *x) {
    const ir_size *length = last_size(x->node);
    if (!ir_dtype_is(x->node->dtype, IR_FLOAT)) {
        return sorted_rows(x->node, true);
    }
    // A size from data would keep a map from being batched.
    if (x->graph->body != NULL) {
        return greatest(x->node, length);
    }
    const ir_node *rows = merge_axes(x->node, 0, last_axis(x->node));
    const ir_size *count = rows->shape.sizes[0];
    wf_tensor *flat = tensor_new(x->graph, merge_axes(rows, 0, 2));
    wf_tensor *has_both_zeros = wf_logical_and(contains_bits(flat, 0.0), contains_bits(flat, -0.0));
    // Cost models take a size from data to be large, so it counts the rows of the common way.
    const ir_size *sorted = count_as_size(
        wf_where(has_both_zeros, number(x, 0), size_tensor(x->graph, WF_INT64, count)), count);
    const ir_size *zero = ir_size_constant(context_of(x), 0);
    const ir_node *pieces[] = {
        sorted_rows(ir_slice_axis(rows, 0, zero, sorted, NULL), true),
        greatest(ir_slice_axis(rows, 0, sorted, ir_size_subtract(count, sorted), NULL), length)};
    rows = ir_reshape(ir_concat(pieces, IR_COUNT(pieces), 0), &x->node->shape);
    return as_sorted(x->graph, rows, x->node, true);
}

wf_values_and_indices wf_top_k(wf_tensor *x, wf_size k, const wf_top_k_options *options) {
    BEGIN_OP_RETURNING(((wf_values_and_indices){call_failure(&call), call_failure(&call)}), NULL,
                       OPERANDS(x));
    static const char outside[] = "k is %Z, but must be from 0 to the last size of %T";
    options = options != NULL ? options : &(wf_top_k_options){0};
    expect_dtype(x, IR_ORDERED);
    expect_rank_at_least(x, 1, "the input");
    const ir_size *count = resolve_size(x->graph, k, "k");
    const ir_size *length = last_size(x->node);
    const ir_node *rows = require_at_least(x->node, count, 0, outside, count, x->node);
    rows = require_at_most(rows, count, length, outside, count, x->node);
    const ir_node *values = count == length ? all_descending(x) : greatest(rows, count);
    const ir_node *indices =
        cast_indices(order_of_rows(rows, true, count), length, options->index_type, WF_INT32);
    return (wf_values_and_indices){tensor_new(x->graph, values), tensor_new(x->graph, indices)};
}

// Searching -------------------------------------------------------------------------------------

wf_tensor *wf_searchsorted(wf_tensor *sorted_sequence, wf_tensor *values,
                           const wf_searchsorted_options *options) {
    BEGIN_OP(sorted_sequence, values);
    options = options != NULL ? options : &(wf_searchsorted_options){0};
    if (options->side != WF_SIDE_LEFT && options->side != WF_SIDE_RIGHT) {
        FAIL_INVALID(values, "%d is not a side", (int)options->side);
    }
    match_dtypes(&sorted_sequence, &values, IR_ORDERED);
    expect_rank_at_least(sorted_sequence, 1, "the sorted sequence");
    const ir_node *rows = sorted_sequence->node;
    expect_rank(values, rows->shape.rank, "the tensor of values");
    ir_shape shape = ir_shape_replace(&rows->shape, last_axis(rows), last_size(values->node));
    const ir_node *sought = require_shape(
        values->node, &shape, "%T and %T may differ only in their last size", rows, values->node);
    ir_routine routine =
        options->side == WF_SIDE_LEFT ? IR_ROUTINE_COUNT_BELOW : IR_ROUTINE_COUNT_UP_TO;
    const ir_node *places =
        ir_call(rows->graph, routine, tying_keys(rows, false), tying_keys(sought, false), NULL);
    return tensor_new(values->graph, cast_indices(places, ir_size_offset(last_size(rows), 1),
                                                  options->out_type, WF_INT32));
}
