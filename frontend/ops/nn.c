// Activations and losses of neural networks.
#include "frontend/builder.h"
#include "frontend/gradients/compositions.h"
#include "frontend/ops/elementwise.h"
#include "ir/build.h"

wf_tensor *wf_relu(wf_tensor *x) {
    BEGIN_ELEMENTWISE(wf_relu, x);
    return with_gradient(wf_maximum(x, wf_scalar_int(x->graph, 0)), &relu_rule, OPERANDS(x));
}

wf_tensor *wf_relu6(wf_tensor *x) {
    BEGIN_ELEMENTWISE(wf_relu6, x);
    return with_gradient(wf_minimum(wf_relu(x), number(x, 6)), &relu6_rule, OPERANDS(x));
}

wf_tensor *wf_leaky_relu(wf_tensor *x, double alpha) {
    BEGIN_OP_ACCEPTING(ACCEPT_RAGGED, x);
    expect_dtype(x, IR_FLOAT);
    return wf_where(wf_greater(x, number(x, 0)), x, wf_multiply(x, number(x, alpha)));
}

wf_tensor *wf_elu(wf_tensor *x) {
    BEGIN_ELEMENTWISE(wf_elu, x);
    expect_dtype(x, IR_FLOAT);
    wf_tensor *y = wf_where(wf_less(x, number(x, 0)), wf_expm1(x), x);
    return with_gradient(y, &elu_rule, OPERANDS(x));
}

wf_tensor *wf_selu(wf_tensor *x) {
    BEGIN_ELEMENTWISE(wf_selu, x);
    expect_dtype(x, IR_FLOAT);
    wf_tensor *left = wf_multiply(number(x, SELU_SCALE * SELU_ALPHA), wf_expm1(x));
    wf_tensor *y = wf_where(wf_less(x, number(x, 0)), left, wf_multiply(number(x, SELU_SCALE), x));
    return with_gradient(y, &selu_rule, OPERANDS(x));
}

wf_tensor *wf_softplus(wf_tensor *x) {
    BEGIN_ELEMENTWISE(wf_softplus, x);
    expect_dtype(x, IR_FLOAT);
    // In this form exp() cannot overflow, and nothing cancels.
    wf_tensor *y = wf_add(wf_relu(x), wf_log1p(wf_exp(wf_negative(wf_abs(x)))));
    return with_gradient(y, &softplus_rule, OPERANDS(x));
}

wf_tensor *wf_tanh_grad(wf_tensor *y, wf_tensor *dy) {
    BEGIN_ELEMENTWISE(wf_tanh_grad, y, dy);
    match_dtypes(&y, &dy, IR_FLOAT | IR_COMPLEX);
    return wf_multiply(dy, wf_subtract(number(y, 1), wf_square(y)));
}

wf_tensor *wf_sigmoid_grad(wf_tensor *y, wf_tensor *dy) {
    BEGIN_ELEMENTWISE(wf_sigmoid_grad, y, dy);
    match_dtypes(&y, &dy, IR_FLOAT | IR_COMPLEX);
    return wf_multiply(wf_multiply(dy, y), wf_subtract(number(y, 1), y));
}

wf_tensor *wf_relu_grad(wf_tensor *gradients, wf_tensor *features) {
    BEGIN_ELEMENTWISE(wf_relu_grad, gradients, features);
    match_dtypes(&gradients, &features, IR_REAL);
    wf_tensor *is_active = wf_greater(features, number(features, 0));
    return wf_multiply(gradients, wf_cast(is_active, gradients->node->dtype));
}

wf_tensor *wf_bias_add(wf_tensor *value, wf_tensor *bias, const wf_bias_add_options *options) {
    BEGIN_OP(value, bias);
    match_dtypes(&value, &bias, IR_NUMBER);
    expect_rank_at_least(value, 2, "the value");
    const ir_shape *shape = &value->node->shape;
    int axis = options != NULL && options->channels_first ? 1 : shape->rank - 1;
    const ir_node *channels =
        require_shape(bias->node, &(ir_shape){1, {shape->sizes[axis]}},
                      "the bias %T does not match axis %d of %T", bias->node, axis, value->node);
    return tensor_new(value->graph,
                      ir_binary(IR_ADD, value->node, spread_along(channels, shape, axis)));
}

static wf_tensor *sum_of_classes(wf_tensor *x) {
    return wf_reduce_sum(x, WF_AXES(-1), WF_KEEPDIMS);
}

// Subtracting the maximum keeps exp() finite and leaves the softmax unchanged.
static wf_tensor *shift_logits(wf_tensor *logits) {
    expect_dtype(logits, IR_FLOAT);
    expect_rank_at_least(logits, 1, "the logits");
    return wf_subtract(logits, wf_stop_gradient(wf_reduce_max(logits, WF_AXES(-1), WF_KEEPDIMS)));
}

// The rules sum along a dense axis. A ragged operand keeps the gradient of the composition.
static wf_tensor *with_dense_gradient(wf_tensor *y, const custom_rule *rule, wf_tensor *logits) {
    return logits->ragged != NULL ? y : with_gradient(y, rule, OPERANDS(logits));
}

wf_tensor *wf_softmax(wf_tensor *logits) {
    BEGIN_OP_ACCEPTING(ACCEPT_RAGGED, logits);
    wf_tensor *weights = wf_exp(shift_logits(logits));
    wf_tensor *y = wf_multiply(weights, wf_reciprocal(sum_of_classes(weights)));
    return with_dense_gradient(y, &softmax_rule, logits);
}

wf_tensor *wf_log_softmax(wf_tensor *logits) {
    BEGIN_OP_ACCEPTING(ACCEPT_RAGGED, logits);
    wf_tensor *shifted = shift_logits(logits);
    wf_tensor *y = wf_subtract(shifted, wf_log(sum_of_classes(wf_exp(shifted))));
    return with_dense_gradient(y, &log_softmax_rule, logits);
}

static wf_cross_entropy failed_cross_entropy(const op_call *call) {
    return (wf_cross_entropy){call_failure(call), call_failure(call)};
}

// `loss` still has the axis of classes, and the labels have the type of the logits.
static wf_cross_entropy cross_entropy(wf_tensor *loss, wf_tensor *labels, wf_tensor *logits) {
    loss = with_gradient(loss, &cross_entropy_rule, OPERANDS(logits, labels));
    return (wf_cross_entropy){wf_squeeze(loss, WF_AXES(-1)),
                              wf_subtract(wf_softmax(logits), labels)};
}

wf_cross_entropy wf_softmax_cross_entropy_with_logits(wf_tensor *labels, wf_tensor *logits) {
    BEGIN_OP_RETURNING(failed_cross_entropy(&call), NULL, OPERANDS(labels, logits));
    match_dtypes(&labels, &logits, IR_FLOAT);
    broadcast_together(&labels, &logits);
    wf_tensor *terms = wf_multiply(labels, wf_negative(wf_log_softmax(logits)));
    return cross_entropy(sum_of_classes(terms), labels, logits);
}

// One label for each distribution of the logits, each checked to be a class.
static wf_tensor *checked_labels(wf_tensor *labels, wf_tensor *logits, const ir_size *classes) {
    ir_shape shape = ir_shape_remove(&logits->node->shape, logits->node->shape.rank - 1);
    const ir_node *node =
        require_shape(labels->node, &shape, "the labels %T do not match the logits %T",
                      labels->node, logits->node);
    node = require_at_least(node, classes, 1, "the logits %T have no classes", logits->node);
    wf_tensor *wide = wf_to_int64(tensor_new(labels->graph, node));
    wf_tensor *is_class =
        wf_logical_and(wf_greater_equal(wide, number(wide, 0)), wf_less(wide, wf_dim(logits, -1)));
    return tensor_new(
        labels->graph,
        ir_check(is_class->node, node, "label {} is {}, which is not a class of the logits", NULL));
}

wf_cross_entropy wf_sparse_softmax_cross_entropy_with_logits(wf_tensor *labels, wf_tensor *logits) {
    BEGIN_OP_RETURNING(failed_cross_entropy(&call), NULL, OPERANDS(labels, logits));
    expect_dtype(labels, IR_INTEGER);
    wf_tensor *shifted = shift_logits(logits);
    labels =
        checked_labels(labels, logits, logits->node->shape.sizes[logits->node->shape.rank - 1]);
    wf_tensor *is_label =
        wf_one_hot(labels, WF_SIZE(wf_dim(logits, -1)), &(wf_one_hot_options){.dtype = WF_BOOL});
    // Selecting, where a product would not, ignores a logit of -infinity in another class.
    wf_tensor *chosen = sum_of_classes(wf_where(is_label, shifted, number(logits, 0)));
    wf_tensor *loss = wf_subtract(wf_log(sum_of_classes(wf_exp(shifted))), chosen);
    const ir_node *weights = wf_cast(is_label, logits->node->dtype)->node;
    return cross_entropy(loss, tensor_new(logits->graph, ir_reshape(weights, &logits->node->shape)),
                         logits);
}
