// Ragged tensors, whose rows have different lengths: making them, taking them apart and converting
// them. One is its flat values and, for each ragged axis, the int64 positions at which rows start.
#ifndef WEFT_RAGGED_H
#define WEFT_RAGGED_H

#include <weft/arguments.h>

#ifdef __cplusplus
extern "C" {
#endif

// Making ----------------------------------------------------------------------------------------

/// Declares an input, as wf_input() does, with "None" for each ragged axis: "batch, None, 3". A run
/// takes it as the inputs `NAME.values`, `NAME.row_splits0`, `NAME.row_splits1` and so on, with
/// int64 splits for each axis from the second to the last ragged one, and validates the splits.
WF_API wf_tensor *wf_ragged_input(wf_graph *graph, const char *name, wf_dtype dtype,
                                  const char *sizes);

/// The zero value, or NULL, means the defaults.
typedef struct wf_ragged_constant_options {
    /// The last axis that is ragged. The lists along each later one must be equally long. Default:
    /// the last axis.
    int ragged_rank;
} wf_ragged_constant_options;

/// As wf_nested_constant(), for lists of any lengths: "[[1, 2], [], [3]]". A vector or a scalar is
/// dense.
WF_API wf_tensor *wf_ragged_constant(wf_graph *graph, wf_dtype dtype, const char *text,
                                     const wf_ragged_constant_options *options);

/// Divides the first axis of `values`, which may be ragged themselves, into rows: row i runs from
/// row_splits[i] up to row_splits[i + 1]. The splits must rise from 0 to the number of values.
WF_API wf_tensor *wf_ragged_from_row_splits(wf_tensor *values, wf_tensor *row_splits);

/// The same from the length of each row. They must add up to the number of values.
WF_API wf_tensor *wf_ragged_from_row_lengths(wf_tensor *values, wf_tensor *row_lengths);

/// The zero value, or NULL, means the defaults.
typedef struct wf_ragged_row_ids_options {
    /// An integer scalar. Default: one more than the last id.
    wf_tensor *nrows;
} wf_ragged_row_ids_options;

/// The same from the row of each value. The ids must be sorted.
WF_API wf_tensor *wf_ragged_from_row_ids(wf_tensor *values, wf_tensor *row_ids,
                                         const wf_ragged_row_ids_options *options);

/// x with other flat values, which must be as many.
WF_API wf_tensor *wf_ragged_with_flat_values(wf_tensor *x, wf_tensor *flat_values);

/// Row i is starts[i], starts[i] + deltas[i], ... and stops before limits[i]. Each is a real vector
/// or a scalar for all rows. A delta that leads away from its limit gives an empty row.
WF_API wf_tensor *wf_ragged_range(wf_tensor *starts, wf_tensor *limits, wf_tensor *deltas);

/// The rows of `params` that the indices name. Either may be ragged.
WF_API wf_tensor *wf_ragged_gather(wf_tensor *params, wf_tensor *indices);

/// tf.ragged.boolean_mask: the parts of x at which the mask is not 0 or false. The mask has the
/// first axes of x, and unlike in wf_boolean_mask() they all stay: only the rows along its last get
/// shorter.
WF_API wf_tensor *wf_ragged_boolean_mask(wf_tensor *x, wf_tensor *mask);

/// x with the axes from `outer_axis` to `inner_axis`, both included, as one. x may be dense.
WF_API wf_tensor *wf_ragged_merge_dims(wf_tensor *x, int outer_axis, int inner_axis);

// Taking apart ----------------------------------------------------------------------------------

/// How many vectors of row splits the tensor has: 0 unless it is ragged.
WF_API int wf_ragged_rank(const wf_tensor *x);

/// The rows, joined. The result is ragged if x has more than one vector of row splits.
WF_API wf_tensor *wf_ragged_values(wf_tensor *x);

/// The dense tensor of the innermost rows, joined.
WF_API wf_tensor *wf_ragged_flat_values(wf_tensor *x);

/// int64[nrows + 1]: where each row starts in wf_ragged_values(), and then where the last ends.
WF_API wf_tensor *wf_ragged_row_splits(wf_tensor *x);

/// The int64 length of each row along an axis, which is not the first. The result has the axes
/// before that one, and so is a vector for axis 1.
WF_API wf_tensor *wf_ragged_row_lengths(wf_tensor *x, int axis);

/// The int64 row of each of wf_ragged_values().
WF_API wf_tensor *wf_ragged_row_ids(wf_tensor *x);

/// The number of rows, as an int64 scalar.
WF_API wf_tensor *wf_ragged_nrows(wf_tensor *x);

/// The smallest dense shape that holds x, as an int64 vector.
WF_API wf_tensor *wf_ragged_bounding_shape(wf_tensor *x);

// Converting ------------------------------------------------------------------------------------

/// The zero value, or NULL, means the defaults.
typedef struct wf_ragged_to_dense_options {
    /// What follows the end of a row. It broadcasts to one of the flat values. Default: zero, or
    /// the empty string.
    wf_tensor *default_value;
    /// A size for each axis, to which rows are cut or padded, or -1 for the bounding size. Those of
    /// a flat value cannot change. Default: the bounding shape.
    wf_sizes shape;
} wf_ragged_to_dense_options;

/// x with its rows padded to one length.
WF_API wf_tensor *wf_ragged_to_dense(wf_tensor *x, const wf_ragged_to_dense_options *options);

/// The zero value, or NULL, means the defaults. Give at most one of `lengths` and `padding`.
typedef struct wf_ragged_from_dense_options {
    /// For each of the last ragged axes, an integer vector with the length of each row that the
    /// axes before it keep. A length is clamped to the axis.
    wf_list lengths;
    /// Dropped from the end of each innermost row. It broadcasts to one of the flat values.
    wf_tensor *padding;
    /// The last axis that is ragged. Default: the number of `lengths`, or 1.
    int ragged_rank;
} wf_ragged_from_dense_options;

/// The rows of x, cut as the options say. Axes that nothing cuts keep their sizes, but for the last
/// ragged one.
WF_API wf_tensor *wf_ragged_from_dense(wf_tensor *x, const wf_ragged_from_dense_options *options);

/// The sparse tensor with x's elements, in row-major order, and its bounding shape.
WF_API wf_tensor *wf_ragged_to_sparse(wf_tensor *x);

/// The reverse, for a sparse tensor of rank 2 or more whose indices are in row-major order and
/// leave no gap in an innermost row. Every axis but the first is ragged, and ends with its last
/// value.
WF_API wf_tensor *wf_ragged_from_sparse(wf_tensor *x);

#ifdef __cplusplus
}
#endif

#endif
