// The rows of reductions, running totals and losses.
#include "frontend/builder.h"
#include "frontend/graphdef/ops.h"

static int axis_operand(const graphdef_node *node) {
    return tensor_known_axis(operand_of_rank(node, 1, 0, "the axis"), "the axis");
}

// TensorFlow's gradients undo a broadcast by a Sum that keeps its axes.
static graphdef_values import_sum(graphdef_node *node) {
    wf_tensor *x = operand_tensor(node, 0);
    wf_reduce_options options = {.keepdims = attribute_bool(node, "keep_dims", false)};
    graphdef_value axes = node->values.items[1];
    if (axes.kind == GRAPHDEF_REPEATED_AXES && options.keepdims) {
        ir_shape shape = resolve_shape(node->graph, &WF_SIZES(axes.tensor), "a shape");
        if (shape.rank == wf_tensor_rank(x)) {
            expect_dtype(x, IR_NUMBER);
            wf_tensor *sums = tensor_new(node->graph, sum_to_shape(x->node, &shape));
            return graphdef_tensor_values(node->context, WF_LIST(sums));
        }
    }
    wf_axes known = tensor_known_axes(operand_tensor(node, 1), "the axes");
    return graphdef_tensor_values(node->context, WF_LIST(wf_reduce_sum(x, known, &options)));
}

static wf_arg_options arg_options(graphdef_node *node) {
    return (wf_arg_options){.output_type = attribute_dtype(node, "output_type", WF_INT64)};
}

static wf_tensor *import_argmax(graphdef_node *node) {
    wf_arg_options options = arg_options(node);
    return wf_argmax(node->in[0], axis_operand(node), &options);
}

static wf_tensor *import_argmin(graphdef_node *node) {
    wf_arg_options options = arg_options(node);
    return wf_argmin(node->in[0], axis_operand(node), &options);
}

static wf_cumulative_options cumulative_options(graphdef_node *node) {
    return (wf_cumulative_options){.exclusive = attribute_bool(node, "exclusive", false),
                                   .reverse = attribute_bool(node, "reverse", false)};
}

static wf_tensor *import_cumsum(graphdef_node *node) {
    wf_cumulative_options options = cumulative_options(node);
    return wf_cumsum(node->in[0], axis_operand(node), &options);
}

static wf_tensor *import_cumprod(graphdef_node *node) {
    wf_cumulative_options options = cumulative_options(node);
    return wf_cumprod(node->in[0], axis_operand(node), &options);
}

// TensorFlow's ops take the logits first, and its Python functions, like Weft's, the labels.
static wf_list import_cross_entropy(graphdef_node *node) {
    wf_cross_entropy result = wf_softmax_cross_entropy_with_logits(node->in[1], node->in[0]);
    return WF_LIST(result.loss, result.gradient);
}

static wf_list import_sparse_cross_entropy(graphdef_node *node) {
    wf_cross_entropy result = wf_sparse_softmax_cross_entropy_with_logits(node->in[1], node->in[0]);
    return WF_LIST(result.loss, result.gradient);
}

const graphdef_op graphdef_reduction_ops[] = {
    {"Sum", "T Tidx", .value_adapter = import_sum},
    {"Prod", "T Tidx", .reduction = wf_reduce_prod},
    {"Min", "T Tidx", .reduction = wf_reduce_min},
    {"Max", "T Tidx", .reduction = wf_reduce_max},
    {"Mean", "T Tidx", .reduction = wf_reduce_mean},
    {"All", "_ Tidx", .reduction = wf_reduce_all},
    {"Any", "_ Tidx", .reduction = wf_reduce_any},
    {"ArgMax", "T Tidx", .adapter = import_argmax},
    {"ArgMin", "T Tidx", .adapter = import_argmin},
    {"Cumsum", "T Tidx", .adapter = import_cumsum},
    {"Cumprod", "T Tidx", .adapter = import_cumprod},
    {"Softmax", "T", .unary = wf_softmax},
    {"LogSoftmax", "T", .unary = wf_log_softmax},
    {"SoftmaxCrossEntropyWithLogits", "T T", .list_adapter = import_cross_entropy,
     .outputs = "loss backprop"},
    {"SparseSoftmaxCrossEntropyWithLogits", "T Tlabels",
     .list_adapter = import_sparse_cross_entropy, .outputs = "loss backprop"},
    {0},
};
