// Batch normalisation, and its folding into the filter of the convolution before it.
//
// The folding is done here and not by a pass, because only inside this operation is the rounding
// Weft's to choose: a user's own product must be rounded as it is written.
#include "frontend/builder.h"
#include "frontend/gradients/compositions.h"
#include "ir/build.h"

enum {
    // More than lie between a convolution's sum and its result, or its filter and its product.
    MOST_VIEWS = 8
};

// A tensor with an axis of channels.
typedef struct channelled {
    const ir_node *node;
    int axis;
} channelled;

static const ir_node *combine_channels(ir_op op, channelled x, const ir_node *vector) {
    return ir_binary(op, x.node, spread_along(vector, &x.node->shape, x.axis));
}

// Folding ---------------------------------------------------------------------------------------

static bool is_view_of_constant(const ir_node *node) {
    for (int i = 0; i < MOST_VIEWS && ir_ops[node->op].kind == IR_VIEW; i++) {
        node = node->operands[0];
    }
    return node->op == IR_CONSTANT;
}

// The operand of a transpose or a reshape, if the channels are one of its axes too.
static channelled before_view(channelled x) {
    const ir_node *view = x.node;
    if (view->op == IR_TRANSPOSE) {
        return (channelled){view->operands[0], view->permutation[x.axis]};
    }
    if (view->op == IR_RESHAPE) {
        ir_context *context = view->graph->context;
        const ir_shape *from = &view->operands[0]->shape;
        const ir_size *step = ir_shape_product(context, &view->shape, x.axis + 1, view->shape.rank);
        for (int axis = from->rank - 1; axis >= 0; axis--) {
            if (from->sizes[axis] == view->shape.sizes[x.axis] &&
                ir_shape_product(context, from, axis + 1, from->rank) == step) {
                return (channelled){view->operands[0], axis};
            }
        }
    }
    return (channelled){0};
}

// A sum of products whose second factors are scaled, if those are constants. Otherwise NULL.
static const ir_node *sum_with_scaled_filter(channelled x, const ir_node *scale) {
    const ir_node *sum = x.node;
    bool is_dot = sum->op == IR_DOT && x.axis == sum->shape.rank - 1;
    bool is_depthwise = sum->op == IR_REDUCE && sum->combiner == IR_COMBINE_SUM &&
                        sum->size_count == 0 && sum->axis != x.axis &&
                        sum->operands[0]->op == IR_MULTIPLY;
    const ir_node *product = is_depthwise ? sum->operands[0] : sum;
    if (!(is_dot || is_depthwise) || !is_view_of_constant(product->operands[1])) {
        return NULL;
    }
    const ir_node *windows = product->operands[0];
    const ir_node *filter =
        combine_channels(IR_MULTIPLY, (channelled){product->operands[1], x.axis}, scale);
    return is_dot ? ir_dot(windows, filter)
                  : ir_reduce(ir_binary(IR_MULTIPLY, windows, filter), IR_COMBINE_SUM, sum->axis);
}

// x times the scale, if x is a convolution whose filter can take the scale. Otherwise NULL.
static const ir_node *scaled_convolution(channelled x, const ir_node *scale) {
    const ir_node *views[MOST_VIEWS];
    size_t count = 0;
    for (channelled inner = before_view(x); inner.node != NULL && count < MOST_VIEWS;
         inner = before_view(x)) {
        views[count++] = x.node;
        x = inner;
    }
    const ir_node *result = sum_with_scaled_filter(x, scale);
    while (result != NULL && count > 0) {
        const ir_node *view = views[--count];
        result = view->op == IR_RESHAPE ? ir_reshape(result, &view->shape)
                                        : ir_transpose(result, view->permutation);
    }
    return result;
}

// The constant vector that x adds along its channels, or NULL.
static const ir_node *bias_of(channelled x) {
    if (x.node->op != IR_ADD) {
        return NULL;
    }
    const ir_node *spread = x.node->operands[1];
    const ir_node *bias = spread->op == IR_BROADCAST ? spread->operands[0] : spread;
    ir_shape vector = {1, {x.node->shape.sizes[x.axis]}};
    bool is_along_channels = bias->shape.sizes[x.axis] == vector.sizes[0] &&
                             ir_shape_count(bias->graph->context, &bias->shape) == vector.sizes[0];
    return is_along_channels && is_view_of_constant(bias) ? ir_reshape(bias, &vector) : NULL;
}

// x * scale + shift as one convolution and one addition, or NULL.
static const ir_node *folded(channelled x, const ir_node *scale, const ir_node *shift) {
    const ir_node *bias = bias_of(x);
    if (bias != NULL) {
        x.node = x.node->operands[0];
        shift = ir_binary(IR_ADD, ir_binary(IR_MULTIPLY, bias, scale), shift);
    }
    x.node = scaled_convolution(x, scale);
    return x.node == NULL ? NULL : combine_channels(IR_ADD, x, shift);
}

// The operations --------------------------------------------------------------------------------

static channelled find_channels(wf_tensor *x, bool channels_first) {
    expect_dtype(x, IR_FLOAT);
    expect_rank_at_least(x, 2, "x");
    return (channelled){x->node, channels_first ? 1 : x->node->shape.rank - 1};
}

static wf_tensor *per_channel(wf_tensor *vector, channelled x, const char *what) {
    const ir_node *node = with_dtype(vector, x.node->dtype)->node;
    return tensor_new(vector->graph,
                      require_shape(node, &(ir_shape){1, {x.node->shape.sizes[x.axis]}},
                                    "the %s %T does not match axis %d of %T", what, node, x.axis,
                                    x.node));
}

static wf_tensor *over_deviation(wf_tensor *scale, wf_tensor *variance, double epsilon) {
    return wf_divide(scale, wf_sqrt(wf_add(variance, number(variance, epsilon))));
}

wf_tensor *wf_batch_normalization(wf_tensor *x, wf_tensor *mean, wf_tensor *variance,
                                  wf_tensor *offset, wf_tensor *scale, double epsilon,
                                  const wf_batch_normalization_options *options) {
    BEGIN_OP(x, mean, variance, offset, scale);
    channelled y = find_channels(x, options != NULL && options->channels_first);
    mean = per_channel(mean, y, "mean");
    variance = per_channel(variance, y, "variance");
    offset = per_channel(offset, y, "offset");
    scale = per_channel(scale, y, "scale");
    wf_tensor *factor = over_deviation(scale, variance, epsilon);
    const ir_node *shift = wf_subtract(offset, wf_multiply(mean, factor))->node;
    bool is_constant = is_view_of_constant(scale->node) && is_view_of_constant(variance->node);
    const ir_node *result = is_constant ? folded(y, factor->node, shift) : NULL;
    y.node = combine_channels(IR_MULTIPLY, y, factor->node);
    wf_tensor *unfolded = tensor_new(x->graph, combine_channels(IR_ADD, y, shift));
    return result == NULL
               ? unfolded
               : with_gradient(tensor_new(x->graph, result), &unfolded_rule, OPERANDS(unfolded));
}

static wf_tensor *moving_average(wf_tensor *old, wf_tensor *latest, double momentum, channelled x,
                                 const char *what) {
    if (old != NULL) {
        tensor_check(latest->graph, old);
    }
    if (momentum == 0) {
        return latest;
    }
    if (old == NULL) {
        FAIL_INVALID(latest, "a momentum needs the %s", what);
    }
    wf_tensor *kept = wf_multiply(per_channel(old, x, what), number(latest, momentum));
    return wf_add(kept, wf_multiply(latest, number(latest, 1 - momentum)));
}

static wf_tensor *with_bessels_correction(wf_tensor *variance, channelled x) {
    ir_shape others = ir_shape_remove(&x.node->shape, x.axis);
    const ir_size *count = ir_shape_count(context_of(variance), &others);
    const ir_size *freedom =
        ir_size_maximum(ir_size_offset(count, -1), ir_size_constant(count->context, 1));
    wf_tensor *top = wf_cast(size_tensor(variance->graph, WF_INT64, count), x.node->dtype);
    wf_tensor *bottom = wf_cast(size_tensor(variance->graph, WF_INT64, freedom), x.node->dtype);
    return wf_multiply(variance, wf_divide(top, bottom));
}

static wf_batch_norm failed_batch_norm(const op_call *call) {
    wf_tensor *failure = call_failure(call);
    return (wf_batch_norm){failure, failure, failure, failure, failure};
}

wf_batch_norm wf_fused_batch_norm(wf_tensor *x, wf_tensor *scale, wf_tensor *offset, double epsilon,
                                  const wf_fused_batch_norm_options *options) {
    BEGIN_OP_RETURNING(failed_batch_norm(&call), NULL, OPERANDS(x, scale, offset));
    options = options != NULL ? options : &(wf_fused_batch_norm_options){0};
    channelled y = find_channels(x, options->channels_first);
    scale = per_channel(scale, y, "scale");
    offset = per_channel(offset, y, "offset");
    wf_axes others = {.count = x->node->shape.rank - 1};
    for (int i = 0; i < others.count; i++) {
        others.items[i] = i < y.axis ? i : i + 1;
    }
    wf_mean_and_variance batch = wf_moments(x, others, NULL);
    wf_batch_norm result = {.mean = batch.mean, .variance = batch.variance};
    result.running_mean =
        moving_average(options->running_mean, batch.mean, options->momentum, y, "running mean");
    result.running_variance =
        moving_average(options->running_variance, with_bessels_correction(batch.variance, y),
                       options->momentum, y, "running variance");
    // Subtracting first keeps the digits of a channel whose mean is far larger than its deviation.
    y.node = combine_channels(IR_SUBTRACT, y, batch.mean->node);
    y.node = combine_channels(IR_MULTIPLY, y, over_deviation(scale, batch.variance, epsilon)->node);
    result.y = tensor_new(x->graph, combine_channels(IR_ADD, y, offset->node));
    return result;
}
