// Operations that read or write at positions which a tensor gives, and assertions.
//
// Indices may have any integer dtype. One that is negative or too large is an error that gives its
// value, and its position in row-major order.
#ifndef WEFT_INDEXING_OPS_H
#define WEFT_INDEXING_OPS_H

#include <weft/arguments.h>

#ifdef __cplusplus
extern "C" {
#endif

// Gathering -------------------------------------------------------------------------------------

/// The zero value, or NULL, means the defaults.
typedef struct wf_gather_options {
    /// How many leading axes the operands share, so that each batch has indices of its own. A
    /// negative number counts back from the rank of the indices.
    int batch_dims;
} wf_gather_options;

/// The slices of `params` at `indices` along an axis. In the result, the axes of the indices take
/// the place of that one.
WF_API wf_tensor *wf_gather(wf_tensor *params, wf_tensor *indices, int axis,
                            const wf_gather_options *options);

/// The zero value, or NULL, means the defaults.
typedef struct wf_gather_nd_options {
    /// How many leading axes the operands share, so that each batch has indices of its own.
    int batch_dims;
    /// An index out of range gives zeros, and no error.
    bool ignore_bad_indices;
} wf_gather_nd_options;

/// The last axis of `indices` holds coordinates along the first axes of `params`. The result has
/// the slice that each names: its shape is indices.shape[:-1] + params.shape[indices.shape[-1]:].
WF_API wf_tensor *wf_gather_nd(wf_tensor *params, wf_tensor *indices,
                               const wf_gather_nd_options *options);

// Scattering ------------------------------------------------------------------------------------

/// The zero value, or NULL, means the defaults.
typedef struct wf_scatter_options {
    /// An index out of range drops its update, with no error.
    bool ignore_bad_indices;
} wf_scatter_options;

/// `tensor` with the slices that wf_gather_nd() would read replaced by `updates`, which have the
/// shape that it would give. The indices have two axes or more. Of repeated ones, the last wins.
WF_API wf_tensor *wf_tensor_scatter_nd_update(wf_tensor *tensor, wf_tensor *indices,
                                              wf_tensor *updates,
                                              const wf_scatter_options *options);

/// As wf_tensor_scatter_nd_update(), but every update is added. For bools, adding is "or".
WF_API wf_tensor *wf_tensor_scatter_nd_add(wf_tensor *tensor, wf_tensor *indices,
                                           wf_tensor *updates, const wf_scatter_options *options);

/// wf_tensor_scatter_nd_add() on zeros of this shape.
WF_API wf_tensor *wf_scatter_nd(wf_tensor *indices, wf_tensor *updates, wf_sizes shape,
                                const wf_scatter_options *options);

/// Merges tensors, so that result[indices[m][i, ...]] is data[m][i, ...]. The result ends at the
/// greatest index. Of repeated indices the last wins, and a row that none names is 0.
WF_API wf_tensor *wf_dynamic_stitch(wf_list indices, wf_list data);

/// The y for which y[x[i]] is i. The vector x must hold each of its own indices once.
WF_API wf_tensor *wf_invert_permutation(wf_tensor *x);

/// The zero value, or NULL, means the defaults.
typedef struct wf_bincount_options {
    /// What each value adds to its bin, with the shape of the values. If NULL or empty, it is 1.
    wf_tensor *weights;
    /// Integer scalars: the least and the greatest number of bins. Values past the last bin are
    /// dropped. With the same tensor for both, the result's size doesn't depend on the values.
    wf_tensor *minlength;
    wf_tensor *maxlength;
    /// The dtype of the result if there are no weights. Default: int32.
    wf_dtype dtype;
    /// 0 counts all the values together, and -1 each row along the last axis on its own.
    int axis;
    /// A bin is 1 if its value occurs at all. There can then be no weights.
    bool binary_output;
} wf_bincount_options;

/// How often each integer from 0 to the greatest occurs. A negative one is an error.
WF_API wf_tensor *wf_bincount(wf_tensor *values, const wf_bincount_options *options);

// Assertions ------------------------------------------------------------------------------------

/// x, given that every bool of `condition` is true. Otherwise a run that needs the result's values
/// fails with WF_INVALID_ARGUMENT and the message, which may be NULL.
WF_API wf_tensor *wf_assert(wf_tensor *condition, const char *message, wf_tensor *x);

#ifdef __cplusplus
}
#endif

#endif
