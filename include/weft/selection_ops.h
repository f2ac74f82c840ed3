// Operations that pick or repeat elements, so that the values of their operands decide the size of
// the result. That size is symbolic like any other, and one compiled program serves all its values.
#ifndef WEFT_SELECTION_OPS_H
#define WEFT_SELECTION_OPS_H

#include <weft/arguments.h>

#ifdef __cplusplus
extern "C" {
#endif

/// tf.where with one operand, which has any dtype and at least one axis. The result is
/// int64[count, rank]: the index of each element that is not 0 or false, in row-major order.
WF_API wf_tensor *wf_where_indices(wf_tensor *condition);

/// The parts of x at which the mask is not 0 or false, in row-major order. The mask has the sizes
/// of one or more axes of x, from `axis` on, and these become one axis of the result.
WF_API wf_tensor *wf_boolean_mask(wf_tensor *x, wf_tensor *mask, int axis);

/// The zero value, or NULL, means the defaults.
typedef struct wf_repeat_options {
    /// The one axis to repeat along, as in WF_AXES(0). Default: x is first made a vector.
    wf_axes axis;
} wf_repeat_options;

/// Repeats each element in place. `repeats` is an integer vector with a count for each index along
/// the axis, or one count for all. A negative count is an error. A scalar x is a vector of one.
WF_API wf_tensor *wf_repeat(wf_tensor *x, wf_tensor *repeats, const wf_repeat_options *options);

// Sets, as vectors of reals or bools. The two zeros are equal, and a NaN equals nothing ----------

/// The zero value, or NULL, means the defaults.
typedef struct wf_set_options {
    /// The integer dtype of indices and counts, which must be able to hold them. Default: int32.
    wf_dtype out_idx;
} wf_set_options;

typedef struct wf_values_and_indices {
    wf_tensor *values;
    wf_tensor *indices;
} wf_values_and_indices;

typedef struct wf_values_indices_and_counts {
    wf_tensor *values;
    wf_tensor *indices;
    wf_tensor *counts;
} wf_values_indices_and_counts;

/// The distinct values of x in order of first appearance, and for each element of x the index of
/// its value among them.
WF_API wf_values_and_indices wf_unique(wf_tensor *x, const wf_set_options *options);

/// As wf_unique(), with how often each value appears.
WF_API wf_values_indices_and_counts wf_unique_with_counts(wf_tensor *x,
                                                          const wf_set_options *options);

/// The elements of x that are not in y, in order and with their repeats, and their indices in x.
WF_API wf_values_and_indices wf_setdiff1d(wf_tensor *x, wf_tensor *y,
                                          const wf_set_options *options);

#ifdef __cplusplus
}
#endif

#endif
