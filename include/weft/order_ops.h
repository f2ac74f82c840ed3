// Sorting and searching, of reals or bools. NaN comes last in either direction.
#ifndef WEFT_ORDER_OPS_H
#define WEFT_ORDER_OPS_H

#include <weft/selection_ops.h>

#ifdef __cplusplus
extern "C" {
#endif

/// The zero value, or NULL, means the defaults.
typedef struct wf_sort_options {
    /// Puts the greatest first.
    bool descending;
} wf_sort_options;

/// The elements along an axis in ascending order, bit for bit. -0.0 counts as less than 0.0.
WF_API wf_tensor *wf_sort(wf_tensor *x, int axis, const wf_sort_options *options);

/// The zero value, or NULL, means the defaults.
typedef struct wf_argsort_options {
    /// Puts the greatest first.
    bool descending;
    /// The integer dtype of the result, which must hold every index. Default: int32.
    wf_dtype index_type;
} wf_argsort_options;

/// The indices that sort an axis. The sort is stable in either direction, and the two zeros tie.
WF_API wf_tensor *wf_argsort(wf_tensor *x, int axis, const wf_argsort_options *options);

/// The zero value, or NULL, means the defaults.
typedef struct wf_top_k_options {
    /// The integer dtype of the indices, which must hold every index. Default: int32.
    wf_dtype index_type;
} wf_top_k_options;

/// The k greatest elements along the last axis, greatest first, and their indices. k is from 0 to
/// the axis's size. A tie goes to the lowest index, the two zeros tie, and NaN never wins.
WF_API wf_values_and_indices wf_top_k(wf_tensor *x, wf_size k, const wf_top_k_options *options);

/// Where a value goes among those that equal it.
typedef enum wf_side {
    WF_SIDE_LEFT,
    WF_SIDE_RIGHT
} wf_side;

/// The zero value, or NULL, means the defaults.
typedef struct wf_searchsorted_options {
    wf_side side;
    /// The integer dtype of the result, which must hold the length of a row. Default: int32.
    wf_dtype out_type;
} wf_searchsorted_options;

/// For each value, the index at which it would be inserted into its row of `sorted_sequence`. Rows
/// lie along the last axis, and the other sizes must be equal. In a row that is not in ascending
/// order, the result is some index from 0 to its length.
WF_API wf_tensor *wf_searchsorted(wf_tensor *sorted_sequence, wf_tensor *values,
                                  const wf_searchsorted_options *options);

#ifdef __cplusplus
}
#endif

#endif
