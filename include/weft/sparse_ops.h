// Sparse tensors: a vector of values, an int64[count, rank] tensor with the index of each, and the
// shape of the dense tensor that they stand for. That shape may have more than 2^63 elements.
//
// Indices may come in any order, and unless an operation says otherwise they may be repeated, in
// which case arithmetic adds their values. One out of range is an error that gives its position.
#ifndef WEFT_SPARSE_OPS_H
#define WEFT_SPARSE_OPS_H

#include <weft/arguments.h>
#include <weft/contraction_ops.h>
#include <weft/reduction_ops.h>

#ifdef __cplusplus
extern "C" {
#endif

// Making and taking apart -----------------------------------------------------------------------

/// The sparse tensor that has values[i] at indices[i]. The indices may have any integer dtype.
WF_API wf_tensor *wf_sparse_tensor(wf_tensor *indices, wf_tensor *values, wf_sizes dense_shape);

/// Declares the three inputs NAME.values, NAME.indices and NAME.dense_shape, in that order. `sizes`
/// is as for wf_input(). Each run checks the dense shape against its numbers, and against the
/// other inputs that have its names.
WF_API wf_tensor *wf_sparse_input(wf_graph *graph, const char *name, wf_dtype dtype,
                                  const char *sizes);

/// The elements of a dense tensor that are not 0, false or the empty string, in row-major order.
WF_API wf_tensor *wf_sparse_from_dense(wf_tensor *x);

/// The dense parts: int64[count, rank], [count] and int64[rank].
WF_API wf_tensor *wf_sparse_indices(wf_tensor *x);
WF_API wf_tensor *wf_sparse_values(wf_tensor *x);
WF_API wf_tensor *wf_sparse_dense_shape(wf_tensor *x);

/// x with another vector, of any dtype, in place of its values.
WF_API wf_tensor *wf_sparse_with_values(wf_tensor *x, wf_tensor *values);

/// The zero value, or NULL, means the defaults.
typedef struct wf_sparse_to_dense_options {
    /// A scalar, for the elements that no index names. Default: 0, false or the empty string.
    wf_tensor *default_value;
    /// TensorFlow's validate_indices=False. Indices may then be out of order, and of repeated ones
    /// the last wins. By default both are errors. An index out of range always is.
    bool skip_validation;
} wf_sparse_to_dense_options;

/// The dense form of a sparse tensor.
WF_API wf_tensor *wf_sparse_tensor_to_dense(wf_tensor *x,
                                            const wf_sparse_to_dense_options *options);

/// The same from dense parts. For a result of rank 1, the indices may also be a vector or a scalar.
/// The values may be one scalar for all the indices.
WF_API wf_tensor *wf_sparse_to_dense(wf_tensor *sparse_indices, wf_sizes output_shape,
                                     wf_tensor *sparse_values,
                                     const wf_sparse_to_dense_options *options);

// Rearranging -----------------------------------------------------------------------------------

/// x with its indices in row-major order. Repeated ones keep their order.
WF_API wf_tensor *wf_sparse_reorder(wf_tensor *x);

/// wf_transpose() for a sparse tensor, which calls this. The result is in row-major order.
WF_API wf_tensor *wf_sparse_transpose(wf_tensor *x, wf_axes permutation);

// Arithmetic ------------------------------------------------------------------------------------

/// wf_add() where an operand is sparse. Two sparse ones must have one shape, and give a sparse sum
/// that has each of their indices once, in row-major order. A dense operand must broadcast to the
/// shape of the sparse one, and makes the sum dense.
WF_API wf_tensor *wf_sparse_add(wf_tensor *a, wf_tensor *b);

/// wf_reduce_sum() for a sparse tensor, which calls this. The result is dense.
WF_API wf_tensor *wf_sparse_reduce_sum(wf_tensor *x, wf_axes axes,
                                       const wf_reduce_options *options);

/// wf_matmul() where one operand is sparse. The other is dense, and its leading axes must broadcast
/// to those of the sparse one. The result is dense.
WF_API wf_tensor *wf_sparse_dense_matmul(wf_tensor *a, wf_tensor *b,
                                         const wf_matmul_options *options);

/// What the weighted sum of a row's embeddings is divided by.
typedef enum wf_embedding_combiner {
    /// The sum of the weights.
    WF_COMBINER_MEAN,
    /// Nothing.
    WF_COMBINER_SUM,
    /// The square root of the sum of the squares of the weights.
    WF_COMBINER_SQRTN,
} wf_embedding_combiner;

/// The zero value, or NULL, means the defaults.
typedef struct wf_embedding_options {
    /// A weight for each id: a dense vector, or a sparse or ragged tensor of which only the values
    /// are read. It is cast to the dtype of `params`. Default: all 1.
    wf_tensor *weights;
    wf_embedding_combiner combiner;
} wf_embedding_options;

/// For each row of the sparse integers `ids`, the combination of the rows of `params` that it
/// names. The shape is ids.shape[:-1] + params.shape[1:]. Where the divisor is 0, as in an empty
/// row, the result is 0. `params` must be floats, or for a sum any numbers. Ragged ids are first
/// given to wf_ragged_to_sparse().
WF_API wf_tensor *wf_embedding_lookup_sparse(wf_tensor *params, wf_tensor *ids,
                                             const wf_embedding_options *options);

#ifdef __cplusplus
}
#endif

#endif
