// Gradients, in reverse mode. They are built in the graph, from ordinary operations, so they can be
// outputs, update variables, or be differentiated again. See docs/gradients.md.
#ifndef WEFT_GRADIENTS_H
#define WEFT_GRADIENTS_H

#include <weft/arguments.h>

#ifdef __cplusplus
extern "C" {
#endif

/// The zero value, or NULL, means the defaults.
typedef struct wf_gradients_options {
    /// One for each of ys, with its dtype and a shape that broadcasts to its own: the weight of
    /// each element in the sum. A NULL item, or an empty list, stands for ones.
    wf_list grad_ys;
} wf_gradients_options;

/// For each of xs, the gradient of the sum of all elements of ys, with that x's type. An x that ys
/// don't depend on gets zeros. Each x is a float or complex tensor, and may be the result of any
/// operation. For complex values the result is the conjugate of the derivative, as in TensorFlow.
/// In the body of a map, it gives each element's own gradient, also for tensors from outside.
/// An operation on the way that has no gradient is an error that names it.
WF_API wf_list wf_gradients(wf_list ys, wf_list xs, const wf_gradients_options *options);

/// The same for one y and one x.
WF_API wf_tensor *wf_gradient(wf_tensor *y, wf_tensor *x);

/// The value of x as a tensor of its own: a gradient with respect to the result counts only the
/// result's uses, and none of x's others. A weak scalar gets its default dtype.
WF_API wf_tensor *wf_watch(wf_tensor *x);

/// What a custom gradient is built from. Use these tensors, and none from the function that made
/// the results: the gradient of a loop's body is built from a copy of that body.
typedef struct wf_gradient_arguments {
    wf_list xs;
    wf_list ys;
    /// For each of ys, the gradient that has reached it, or zeros.
    wf_list grad_ys;
    void *context;
} wf_gradient_arguments;

/// Builds a gradient for each of xs, with its dtype and shape, or NULL for none.
typedef wf_list wf_gradient_fn(const wf_gradient_arguments *arguments);

/// Tensors with the values of ys, whose gradients with respect to xs `gradient` builds, each time
/// that wf_gradients() passes them. What it builds is differentiated in turn for higher orders.
/// ys are float or complex, and xs lists all that they were computed from and that may need a
/// gradient. `context` must stay valid until the last gradient has been built.
WF_API wf_list wf_custom_gradient(wf_list ys, wf_list xs, wf_gradient_fn *gradient, void *context);

#ifdef __cplusplus
}
#endif

#endif
