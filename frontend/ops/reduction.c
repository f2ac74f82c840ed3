// Reductions and running totals.
#include "frontend/builder.h"
#include "frontend/gradients/compositions.h"
#include "frontend/ops/mean.h"
#include "frontend/ops/ragged.h"
#include "frontend/ops/ragged_reduction.h"
#include "ir/build.h"

// Removes the axes that a reduction has left with size 1, unless the options keep them.
static wf_tensor *finish(wf_tensor *reduced, wf_axes axes, const wf_reduce_options *options) {
    return options != NULL && options->keepdims ? reduced
                                                : wf_squeeze(reduced, resolve_axes(reduced, axes));
}

static wf_tensor *reduce(wf_tensor *x, ir_combiner combiner, unsigned classes, wf_axes axes) {
    expect_dtype(x, classes);
    axes = resolve_axes(x, axes);
    if (x->ragged != NULL) {
        return reduce_ragged(x, combiner, &axes);
    }
    const ir_node *node = x->node;
    for (int axis = node->shape.rank - 1; axis >= 0; axis--) {
        node = axes_contain(&axes, axis) ? ir_reduce(node, combiner, axis) : node;
    }
    wf_tensor *result = tensor_new(x->graph, node);
    // Ties share a gradient equally over all the axes, and not over each in turn.
    bool is_extreme = combiner == IR_COMBINE_MAXIMUM || combiner == IR_COMBINE_MINIMUM;
    return is_extreme && axes.count > 1 ? with_gradient(result, &extreme_rule, OPERANDS(x))
                                        : result;
}

wf_tensor *wf_reduce_sum(wf_tensor *x, wf_axes axes, const wf_reduce_options *options) {
    BEGIN_OP_ACCEPTING(ACCEPT_ANY, x);
    if (x->sparse != NULL) {
        return wf_sparse_reduce_sum(x, axes, options);
    }
    return finish(reduce(x, IR_COMBINE_SUM, IR_NUMBER, axes), axes, options);
}

wf_tensor *wf_reduce_prod(wf_tensor *x, wf_axes axes, const wf_reduce_options *options) {
    BEGIN_OP_ACCEPTING(ACCEPT_RAGGED, x);
    return finish(reduce(x, IR_COMBINE_PRODUCT, IR_NUMBER, axes), axes, options);
}

wf_tensor *wf_reduce_min(wf_tensor *x, wf_axes axes, const wf_reduce_options *options) {
    BEGIN_OP_ACCEPTING(ACCEPT_RAGGED, x);
    return finish(reduce(x, IR_COMBINE_MINIMUM, IR_REAL, axes), axes, options);
}

wf_tensor *wf_reduce_max(wf_tensor *x, wf_axes axes, const wf_reduce_options *options) {
    BEGIN_OP_ACCEPTING(ACCEPT_RAGGED, x);
    return finish(reduce(x, IR_COMBINE_MAXIMUM, IR_REAL, axes), axes, options);
}

wf_tensor *wf_reduce_all(wf_tensor *x, wf_axes axes, const wf_reduce_options *options) {
    BEGIN_OP_ACCEPTING(ACCEPT_RAGGED, x);
    return finish(reduce(x, IR_COMBINE_MINIMUM, IR_BOOLEAN, axes), axes, options);
}

wf_tensor *wf_reduce_any(wf_tensor *x, wf_axes axes, const wf_reduce_options *options) {
    BEGIN_OP_ACCEPTING(ACCEPT_RAGGED, x);
    return finish(reduce(x, IR_COMBINE_MAXIMUM, IR_BOOLEAN, axes), axes, options);
}

wf_tensor *wf_count_nonzero(wf_tensor *x, wf_axes axes, const wf_reduce_options *options) {
    BEGIN_OP_ACCEPTING(ACCEPT_RAGGED, x);
    return wf_reduce_sum(wf_to_int64(wf_not_equal(x, wf_zeros_like(x))), axes, options);
}

wf_tensor *wf_reduce_logsumexp(wf_tensor *x, wf_axes axes, const wf_reduce_options *options) {
    BEGIN_OP_ACCEPTING(ACCEPT_RAGGED, x);
    expect_dtype(x, IR_FLOAT);
    // Subtracting the maximum keeps exp() finite. Subtracting an infinite one would give NaN.
    wf_tensor *maximum = wf_reduce_max(x, axes, WF_KEEPDIMS);
    wf_tensor *shift = wf_stop_gradient(wf_where(wf_is_finite(maximum), maximum, number(x, 0)));
    wf_tensor *shifted = wf_subtract(x, spread_reduction(shift, x, axes));
    wf_tensor *sum = wf_reduce_sum(wf_exp(shifted), axes, WF_KEEPDIMS);
    return finish(wf_add(wf_log(sum), shift), axes, options);
}

// Means -----------------------------------------------------------------------------------------

static wf_tensor *sum_over_axes(wf_tensor *x, const void *axes) {
    return wf_reduce_sum(x, *(const wf_axes *)axes, WF_KEEPDIMS);
}

wf_tensor *wf_reduce_mean(wf_tensor *x, wf_axes axes, const wf_reduce_options *options) {
    BEGIN_OP_ACCEPTING(ACCEPT_RAGGED, x);
    axes = resolve_axes(x, axes);
    if (x->ragged != NULL) {
        expect_dtype(x, IR_NUMBER);
        return finish(average_ragged(x, &axes), axes, options);
    }
    const ir_size *count = ir_size_constant(context_of(x), 1);
    for (int i = 0; i < axes.count; i++) {
        count = ir_size_multiply(count, x->node->shape.sizes[axes.items[i]]);
    }
    // As in TensorFlow, the mean of nothing is NaN only for real floats.
    if (!ir_dtype_is(x->node->dtype, IR_FLOAT)) {
        count = ir_size_maximum(count, ir_size_constant(context_of(x), 1));
    }
    summation how = {sum_over_axes, &axes, size_tensor(x->graph, WF_INT64, count), count};
    return finish(mean_of(x, &how), axes, options);
}

wf_mean_and_variance wf_moments(wf_tensor *x, wf_axes axes, const wf_reduce_options *options) {
    BEGIN_ANY_OP(ACCEPT_RAGGED, ((wf_mean_and_variance){call_failure(&call), call_failure(&call)}),
                 NULL, OPERANDS(x));
    expect_dtype(x, IR_FLOAT);
    // A second pass over the distances, where the mean of the squares would cancel.
    wf_tensor *mean = wf_reduce_mean(x, axes, WF_KEEPDIMS);
    wf_tensor *center = wf_stop_gradient(mean);
    wf_tensor *squares = wf_squared_difference(x, spread_reduction(center, x, axes));
    // The drift is 0. It keeps higher derivatives right, and saves the gradient a pass over x.
    wf_tensor *drift = wf_where(wf_is_finite(mean), wf_subtract(mean, center), number(x, 0));
    wf_tensor *variance = wf_subtract(wf_reduce_mean(squares, axes, WF_KEEPDIMS), wf_square(drift));
    return (wf_mean_and_variance){finish(mean, axes, options), finish(variance, axes, options)};
}

// Positions of extremes -------------------------------------------------------------------------

static wf_tensor *position_of(wf_tensor *x, ir_combiner combiner, int axis,
                              const wf_arg_options *options) {
    expect_dtype(x, IR_ORDERED);
    axis = resolve_axis(x, axis);
    const ir_size *size = x->node->shape.sizes[axis];
    const ir_node *values =
        require_at_least(x->node, size, 1, "axis %d of %T is empty", axis, x->node);
    values = values->dtype == WF_BOOL ? ir_cast(values, WF_UINT8) : values;
    const ir_node *positions = axis_indices(values->graph, index_dtype(size), &values->shape, axis);
    const ir_node *best = ir_reduce_pair(values, positions, combiner, axis, 1);
    best = cast_indices(best, size, options != NULL ? options->output_type : WF_NO_DTYPE, WF_INT64);
    return tensor_new(x->graph, ir_remove_axis(best, axis));
}

wf_tensor *wf_argmax(wf_tensor *x, int axis, const wf_arg_options *options) {
    BEGIN_OP(x);
    return position_of(x, IR_COMBINE_ARGMAX, axis, options);
}

wf_tensor *wf_argmin(wf_tensor *x, int axis, const wf_arg_options *options) {
    BEGIN_OP(x);
    return position_of(x, IR_COMBINE_ARGMIN, axis, options);
}

// Running totals --------------------------------------------------------------------------------

static wf_tensor *accumulate(wf_tensor *x, ir_combiner combiner, int axis,
                             const wf_cumulative_options *options) {
    options = options != NULL ? options : &(wf_cumulative_options){0};
    expect_dtype(x, IR_NUMBER);
    axis = resolve_axis(x, axis);
    if (x->ragged != NULL && axis <= ragged_rank(x)) {
        return accumulate_ragged(x, combiner, axis, options);
    }
    axis -= ragged_rank(x);
    const ir_node *values = options->reverse ? reverse_axis(x->node, axis) : x->node;
    const ir_node *totals = ir_scan(values, combiner, axis, options->exclusive);
    totals = options->reverse ? reverse_axis(totals, axis) : totals;
    return with_flat_values(x, tensor_new(x->graph, totals));
}

wf_tensor *wf_cumsum(wf_tensor *x, int axis, const wf_cumulative_options *options) {
    BEGIN_OP_ACCEPTING(ACCEPT_RAGGED, x);
    return accumulate(x, IR_COMBINE_SUM, axis, options);
}

wf_tensor *wf_cumprod(wf_tensor *x, int axis, const wf_cumulative_options *options) {
    BEGIN_OP_ACCEPTING(ACCEPT_RAGGED, x);
    return accumulate(x, IR_COMBINE_PRODUCT, axis, options);
}
