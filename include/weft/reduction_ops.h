// Reductions, which fold the elements along some axes and remove those axes, and running totals.
#ifndef WEFT_REDUCTION_OPS_H
#define WEFT_REDUCTION_OPS_H

#include <weft/arguments.h>

#ifdef __cplusplus
extern "C" {
#endif

/// The zero value, or NULL, means the defaults.
typedef struct wf_reduce_options {
    /// Keeps each reduced axis, with size 1, so that the result broadcasts against the operand.
    bool keepdims;
} wf_reduce_options;

static const wf_reduce_options wf_keepdims_options = {true};

/// The options with `keepdims` set, as in wf_reduce_sum(x, WF_AXES(-1), WF_KEEPDIMS).
#define WF_KEEPDIMS (&wf_keepdims_options)

/// The sum, which is 0 for no elements.
WF_API wf_tensor *wf_reduce_sum(wf_tensor *x, wf_axes axes, const wf_reduce_options *options);

/// The product, which is 1 for no elements.
WF_API wf_tensor *wf_reduce_prod(wf_tensor *x, wf_axes axes, const wf_reduce_options *options);

/// The least real, or NaN if there is one. For no elements, the dtype's greatest value.
WF_API wf_tensor *wf_reduce_min(wf_tensor *x, wf_axes axes, const wf_reduce_options *options);

/// The greatest real, or NaN if there is one. For no elements, the dtype's least value.
WF_API wf_tensor *wf_reduce_max(wf_tensor *x, wf_axes axes, const wf_reduce_options *options);

/// The mean. That of integers rounds towards zero and never overflows. For no elements it is NaN,
/// or 0 for integers.
WF_API wf_tensor *wf_reduce_mean(wf_tensor *x, wf_axes axes, const wf_reduce_options *options);

/// Whether every bool is true.
WF_API wf_tensor *wf_reduce_all(wf_tensor *x, wf_axes axes, const wf_reduce_options *options);

/// Whether some bool is true.
WF_API wf_tensor *wf_reduce_any(wf_tensor *x, wf_axes axes, const wf_reduce_options *options);

/// log(sum(exp(x))) of floats, without overflow.
WF_API wf_tensor *wf_reduce_logsumexp(wf_tensor *x, wf_axes axes, const wf_reduce_options *options);

/// The number of elements that are not 0 or false, as an int64.
WF_API wf_tensor *wf_count_nonzero(wf_tensor *x, wf_axes axes, const wf_reduce_options *options);

typedef struct wf_mean_and_variance {
    wf_tensor *mean;
    wf_tensor *variance;
} wf_mean_and_variance;

/// The mean of floats, and the mean of their squared distances from it.
WF_API wf_mean_and_variance wf_moments(wf_tensor *x, wf_axes axes,
                                       const wf_reduce_options *options);

/// The zero value, or NULL, means the defaults.
typedef struct wf_arg_options {
    /// The integer dtype of the result. Default: int64.
    wf_dtype output_type;
} wf_arg_options;

/// The index of the greatest real or bool along an axis, which must not be empty. A tie goes to the
/// lowest index, and NaN never wins.
WF_API wf_tensor *wf_argmax(wf_tensor *x, int axis, const wf_arg_options *options);

/// As wf_argmax(), for the least.
WF_API wf_tensor *wf_argmin(wf_tensor *x, int axis, const wf_arg_options *options);

/// The zero value, or NULL, means the defaults.
typedef struct wf_cumulative_options {
    /// Leaves each element out of its own total.
    bool exclusive;
    /// Runs from the end of the axis to its start.
    bool reverse;
} wf_cumulative_options;

/// The running sum along an axis.
WF_API wf_tensor *wf_cumsum(wf_tensor *x, int axis, const wf_cumulative_options *options);

/// The running product along an axis.
WF_API wf_tensor *wf_cumprod(wf_tensor *x, int axis, const wf_cumulative_options *options);

#ifdef __cplusplus
}
#endif

#endif
