// Optimisers. Each call adds the assignments of one step to the graph, so that the forward pass,
// the backward pass and the update compile to one program. See docs/training.md.
//
// A rate, like any other setting that is a tensor, is a float scalar that may be computed from
// inputs and variables. An optimiser keeps its state in untrainable variables, called slots, that
// start at zero. It uses any that the graph already has.
#ifndef WEFT_OPTIMIZERS_H
#define WEFT_OPTIMIZERS_H

#include <weft/arguments.h>

#ifdef __cplusplus
extern "C" {
#endif

/// The zero value, or NULL, means the defaults.
typedef struct wf_sgd_options {
    /// Those to update. Default: wf_trainable_variables().
    wf_list variables;
    /// Default: none, with which there are no slots.
    wf_tensor *momentum;
    /// Steps by gradient + momentum * velocity.
    bool nesterov;
    /// A variable that is only read by gathers along its first axis changes only in the rows that
    /// were gathered, and so do its slots. Without momentum that holds anyway.
    bool lazy;
    /// The slot of a variable is `VARIABLE/NAME/velocity`. Default: "sgd".
    const char *name;
} wf_sgd_options;

/// A step of gradient descent on the sum of the elements of `loss`:
///
///     velocity = momentum * velocity + gradient
///     variable -= rate * velocity
///
/// Variables that the loss doesn't depend on are left alone. It is an error if all of them are.
WF_API void wf_sgd_minimize(wf_tensor *loss, wf_tensor *rate, const wf_sgd_options *options);

/// The same with a gradient for each of the variables, of its dtype and shape.
WF_API void wf_sgd_apply(wf_list gradients, wf_tensor *rate, const wf_sgd_options *options);

/// The zero value, or NULL, means the defaults.
typedef struct wf_adam_options {
    /// Those to update. Default: wf_trainable_variables().
    wf_list variables;
    /// Default: 0.9, 0.999 and 1e-8.
    wf_tensor *beta1;
    wf_tensor *beta2;
    wf_tensor *epsilon;
    /// As in wf_sgd_options.
    bool lazy;
    /// The slots of a variable are `VARIABLE/NAME/m`, `VARIABLE/NAME/v` and `VARIABLE/NAME/step`,
    /// an int64. Default: "adam".
    const char *name;
} wf_adam_options;

/// As wf_sgd_minimize(), with a step of Adam:
///
///     m = beta1 * m + (1 - beta1) * gradient
///     v = beta2 * v + (1 - beta2) * |gradient|^2
///     variable -= rate * m / (1 - beta1^step) / (sqrt(v / (1 - beta2^step)) + epsilon)
WF_API void wf_adam_minimize(wf_tensor *loss, wf_tensor *rate, const wf_adam_options *options);

/// The same with a gradient for each of the variables, of its dtype and shape.
WF_API void wf_adam_apply(wf_list gradients, wf_tensor *rate, const wf_adam_options *options);

#ifdef __cplusplus
}
#endif

#endif
