// wf_bincount(): a scatter of ones or of weights, which drops the values past the last bin.
#include "frontend/ops/indices.h"
#include "ir/build.h"

static const ir_size *bin_limit(const ir_node **values, wf_graph *graph, wf_tensor *limit) {
    if (limit == NULL) {
        return NULL;
    }
    const ir_size *size = resolve_size(graph, WF_SIZE(limit), "the number of bins");
    *values = require_at_least(*values, size, 0, "the number of bins cannot be %Z", size);
    return size;
}

// The number of bins. The values gain the conditions on it.
static const ir_size *count_bins(const ir_node **values, wf_graph *graph,
                                 const wf_bincount_options *options) {
    const ir_size *least = bin_limit(values, graph, options->minlength);
    const ir_size *most = bin_limit(values, graph, options->maxlength);
    if (least != NULL && most != NULL && ir_size_at_most(most, least)) {
        return most;
    }
    const ir_size *count = rows_to_hold(*values);
    count = least != NULL ? ir_size_maximum(count, least) : count;
    return most != NULL ? ir_size_minimum(count, most) : count;
}

// The weights with the shape of the values. Only a run may be able to tell that they are empty.
static const ir_node *weights_or_ones(const ir_node *weights, const ir_node *values) {
    static const char mismatch[] = "the weights %T must be empty or have the shape of %T";
    ir_context *context = values->graph->context;
    const ir_size *zero = ir_size_constant(context, 0);
    const ir_size *count = ir_shape_count(context, &weights->shape);
    const ir_node *one = ir_splat_like(ir_scalar(values->graph, weights->dtype, 0), 1);
    if (count == zero || weights->shape.rank != values->shape.rank) {
        one = require_equal(one, count, zero, mismatch, weights, values);
        return ir_broadcast(one, &values->shape);
    }
    if (count->range.low > 0 || ir_shape_equal(&weights->shape, &values->shape)) {
        return require_shape(weights, &values->shape, mismatch, weights, values);
    }
    const ir_size *is_given = ir_size_less(zero, count);
    const ir_node *flat = merge_axes(weights, 0, weights->shape.rank);
    for (int axis = 0; axis < values->shape.rank; axis++) {
        const ir_size *excess =
            ir_size_subtract(weights->shape.sizes[axis], values->shape.sizes[axis]);
        flat = require_equal(flat, ir_size_multiply(is_given, excess), zero, mismatch, weights,
                             values);
    }
    const ir_size *needed = ir_shape_count(context, &values->shape);
    flat = ir_slice_axis(pad_axis(flat, 0, zero, needed, one), 0, zero, needed, NULL);
    return ir_reshape(flat, &values->shape);
}

// What each value adds to its bin.
static const ir_node *increments(wf_tensor *values, const wf_bincount_options *options) {
    wf_tensor *weights = options->weights;
    if (weights == NULL) {
        wf_dtype dtype = options->dtype != WF_NO_DTYPE ? options->dtype : WF_INT32;
        weights = wf_cast(wf_ones_like(values), dtype);
    } else if (options->binary_output) {
        FAIL_INVALID(values, "a binary output cannot have weights");
    }
    tensor_check(values->graph, weights);
    expect_dtype(weights, options->binary_output ? IR_BOOLEAN | IR_NUMBER : IR_NUMBER);
    return weights_or_ones(weights->node, values->node);
}

wf_tensor *wf_bincount(wf_tensor *values, const wf_bincount_options *options) {
    BEGIN_OP(values);
    options = options != NULL ? options : &(wf_bincount_options){0};
    const ir_node *bins = check_not_negative(index_operand(values, "the values"), "value {}");
    if (options->axis != 0 && options->axis != -1) {
        FAIL_INVALID(values, "the axis must be 0 or -1, not %d", options->axis);
    }
    int rank = bins->shape.rank;
    int axis = options->axis == 0 || rank == 0 ? 0 : rank - 1;
    const ir_node *updates = merge_axes(increments(values, options), axis, rank);
    const ir_size *count = count_bins(&bins, values->graph, options);
    ir_shape shape = ir_shape_replace(&updates->shape, axis, count);
    const ir_node *zeros = ir_splat(bins->graph, updates->dtype, &shape, 0);
    ir_combiner combiner = options->binary_output ? IR_COMBINE_LAST : IR_COMBINE_SUM;
    return tensor_new(values->graph,
                      ir_scatter(zeros, merge_axes(bins, axis, rank), updates, combiner, axis));
}
