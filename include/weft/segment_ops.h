// Reductions over groups of rows. Row i of the result combines the rows of `data` whose segment id
// is i. Ids and indices may have any integer dtype.
#ifndef WEFT_SEGMENT_OPS_H
#define WEFT_SEGMENT_OPS_H

#include <weft/arguments.h>

#ifdef __cplusplus
extern "C" {
#endif

// Sorted ids ------------------------------------------------------------------------------------
//
// The ids are a vector with one for each row. None may be negative or less than the one before it.
// The result ends at the last id.

/// The sum of each segment, or 0 if it is empty.
WF_API wf_tensor *wf_segment_sum(wf_tensor *data, wf_tensor *segment_ids);

/// The product of each segment, or 1 if it is empty.
WF_API wf_tensor *wf_segment_prod(wf_tensor *data, wf_tensor *segment_ids);

/// The least real of each segment, NaN if it has one, or 0 if it is empty.
WF_API wf_tensor *wf_segment_min(wf_tensor *data, wf_tensor *segment_ids);

/// The greatest real of each segment, NaN if it has one, or 0 if it is empty.
WF_API wf_tensor *wf_segment_max(wf_tensor *data, wf_tensor *segment_ids);

/// The mean of each segment as wf_reduce_mean() gives it, or 0 if it is empty.
WF_API wf_tensor *wf_segment_mean(wf_tensor *data, wf_tensor *segment_ids);

/// The zero value, or NULL, means the defaults.
typedef struct wf_sparse_segment_options {
    /// An integer scalar above every id: the number of rows in the result. Default: the last id
    /// plus 1.
    wf_tensor *num_segments;
} wf_sparse_segment_options;

/// wf_segment_sum() of the rows of `data` that the vector `indices` names, which are never stored.
WF_API wf_tensor *wf_sparse_segment_sum(wf_tensor *data, wf_tensor *indices, wf_tensor *segment_ids,
                                        const wf_sparse_segment_options *options);

/// As wf_sparse_segment_sum(), for the mean.
WF_API wf_tensor *wf_sparse_segment_mean(wf_tensor *data, wf_tensor *indices,
                                         wf_tensor *segment_ids,
                                         const wf_sparse_segment_options *options);

// Ids in any order ------------------------------------------------------------------------------
//
// The shape of `data` starts with that of the ids, and in the result `num_segments` takes the place
// of those axes. A negative id drops its row, and one that is too large is an error.

/// The sum of each segment, or 0 if it is empty.
WF_API wf_tensor *wf_unsorted_segment_sum(wf_tensor *data, wf_tensor *segment_ids,
                                          wf_size num_segments);

/// The product of each segment, or 1 if it is empty.
WF_API wf_tensor *wf_unsorted_segment_prod(wf_tensor *data, wf_tensor *segment_ids,
                                           wf_size num_segments);

/// The least of each segment's reals and the dtype's greatest finite value, or NaN if there is one.
WF_API wf_tensor *wf_unsorted_segment_min(wf_tensor *data, wf_tensor *segment_ids,
                                          wf_size num_segments);

/// The greatest of each segment's reals and the dtype's least finite value, or NaN if there is one.
WF_API wf_tensor *wf_unsorted_segment_max(wf_tensor *data, wf_tensor *segment_ids,
                                          wf_size num_segments);

/// The mean of each segment as wf_reduce_mean() gives it, or 0 if it is empty.
WF_API wf_tensor *wf_unsorted_segment_mean(wf_tensor *data, wf_tensor *segment_ids,
                                           wf_size num_segments);

#ifdef __cplusplus
}
#endif

#endif
