// Activations and losses of neural networks. Each passes NaN on.
#ifndef WEFT_NN_OPS_H
#define WEFT_NN_OPS_H

#include <weft/graph.h>

#ifdef __cplusplus
extern "C" {
#endif

/// maximum(x, 0), for reals.
WF_API wf_tensor *wf_relu(wf_tensor *x);

/// minimum(maximum(x, 0), 6), for reals.
WF_API wf_tensor *wf_relu6(wf_tensor *x);

/// x where it is positive and alpha * x elsewhere, for floats. TensorFlow's default alpha is 0.2.
WF_API wf_tensor *wf_leaky_relu(wf_tensor *x, double alpha);

/// x where it is positive and exp(x) - 1 elsewhere, for floats.
WF_API wf_tensor *wf_elu(wf_tensor *x);

/// The scaled elu of self-normalising networks, for floats.
WF_API wf_tensor *wf_selu(wf_tensor *x);

/// log(1 + exp(x)), for floats.
WF_API wf_tensor *wf_softplus(wf_tensor *x);

/// The gradient of wf_tanh(), from its result y and the gradient dy of that result.
WF_API wf_tensor *wf_tanh_grad(wf_tensor *y, wf_tensor *dy);

/// The gradient of wf_sigmoid(), from its result y and the gradient dy of that result.
WF_API wf_tensor *wf_sigmoid_grad(wf_tensor *y, wf_tensor *dy);

/// The gradient of wf_relu(): gradients * (features > 0).
WF_API wf_tensor *wf_relu_grad(wf_tensor *gradients, wf_tensor *features);

/// The zero value, or NULL, means the defaults.
typedef struct wf_bias_add_options {
    /// The channels are axis 1 (NCHW). Default: the last axis (NHWC).
    bool channels_first;
} wf_bias_add_options;

/// Adds the vector `bias` along the channels of `value`, which has two axes or more.
WF_API wf_tensor *wf_bias_add(wf_tensor *value, wf_tensor *bias,
                              const wf_bias_add_options *options);

/// exp(logits) / sum(exp(logits)) along the last axis, without overflow.
WF_API wf_tensor *wf_softmax(wf_tensor *logits);

/// The logarithm of wf_softmax(), without overflow or underflow.
WF_API wf_tensor *wf_log_softmax(wf_tensor *logits);

typedef struct wf_cross_entropy {
    /// One value for each distribution: the shape of the logits without its last axis.
    wf_tensor *loss;
    /// The gradient of the loss with respect to the logits: softmax(logits) - labels.
    wf_tensor *gradient;
} wf_cross_entropy;

/// The cross entropy between the distributions `labels` and softmax(logits), along the last axis.
WF_API wf_cross_entropy wf_softmax_cross_entropy_with_logits(wf_tensor *labels, wf_tensor *logits);

/// The same with one integer class for each distribution. A label out of range is an error.
WF_API wf_cross_entropy wf_sparse_softmax_cross_entropy_with_logits(wf_tensor *labels,
                                                                    wf_tensor *logits);

#ifdef __cplusplus
}
#endif

#endif
