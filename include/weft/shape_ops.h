// Operations that read shapes, and that rearrange, cut and join tensors of any dtype. Most cost
// nothing when running: they only change how the next operation indexes its operand.
#ifndef WEFT_SHAPE_OPS_H
#define WEFT_SHAPE_OPS_H

#include <weft/arguments.h>

#ifdef __cplusplus
extern "C" {
#endif

// Reading shapes --------------------------------------------------------------------------------

/// The size of one axis as an int64 scalar. It, and arithmetic on it, can stand for any size.
WF_API wf_tensor *wf_dim(wf_tensor *x, int axis);

/// tf.shape: the sizes of all axes, as an int64 vector.
WF_API wf_tensor *wf_shape_of(wf_tensor *x);

/// tf.size: the number of elements, as an int64 scalar.
WF_API wf_tensor *wf_size_of(wf_tensor *x);

/// tf.rank: the number of axes, as an int64 scalar.
WF_API wf_tensor *wf_rank_of(wf_tensor *x);

/// The shape that two shapes broadcast to. All three are integer vectors of one dtype.
WF_API wf_tensor *wf_broadcast_args(wf_tensor *shape_x, wf_tensor *shape_y);

/// For each of two shapes, the vector of axes over which its gradient is summed after they
/// broadcast.
WF_API wf_list wf_broadcast_gradient_args(wf_tensor *shape_x, wf_tensor *shape_y);

/// x, checked to have this shape. A size of -1 matches any.
WF_API wf_tensor *wf_ensure_shape(wf_tensor *x, wf_sizes shape);

// Rearranging ------------------------------------------------------------------------------------

/// The same values.
WF_API wf_tensor *wf_identity(wf_tensor *x);

/// The same values, through which wf_gradients() passes nothing back to x.
WF_API wf_tensor *wf_stop_gradient(wf_tensor *x);

/// The same elements in another shape. One size may be -1, for whatever keeps their number.
WF_API wf_tensor *wf_reshape(wf_tensor *x, wf_sizes shape);

/// Inserts an axis of size 1, which is `axis` in the result.
WF_API wf_tensor *wf_expand_dims(wf_tensor *x, int axis);

/// Removes axes, which must have size 1. WF_ALL_AXES removes every axis of size 1, and so needs to
/// know the sizes.
WF_API wf_tensor *wf_squeeze(wf_tensor *x, wf_axes axes);

/// Axis i of the result is axis permutation[i] of x. WF_ALL_AXES reverses their order.
WF_API wf_tensor *wf_transpose(wf_tensor *x, wf_axes permutation);

/// wf_conj() of wf_transpose().
WF_API wf_tensor *wf_conjugate_transpose(wf_tensor *x, wf_axes permutation);

/// Reverses the order of the elements along each of the axes.
WF_API wf_tensor *wf_reverse(wf_tensor *x, wf_axes axes);

/// Repeats x along new leading axes, and along its axes of size 1, to fill the shape.
WF_API wf_tensor *wf_broadcast_to(wf_tensor *x, wf_sizes shape);

/// Repeats the whole of x multiples[i] times along each axis i.
WF_API wf_tensor *wf_tile(wf_tensor *x, wf_sizes multiples);

// Cutting ---------------------------------------------------------------------------------------

/// The block that starts at `begin` and has shape `size`, in which -1 means "to the end". A block
/// that leaves the tensor is an error.
WF_API wf_tensor *wf_slice(wf_tensor *x, wf_sizes begin, wf_sizes size);

/// Indexes as Python does, from text such as "1:3, ..., ::-1", "-1" or ":, None". Ranges are
/// clamped to the tensor, and a single index out of range is an error. "newaxis" is the same as
/// "None".
WF_API wf_tensor *wf_index(wf_tensor *x, const char *index);

/// Bit i of a mask changes the meaning of entry i. The zero value, or NULL, changes none.
typedef struct wf_strided_slice_options {
    /// The range has no begin, or no end, as in ":3" and "3:".
    uint32_t begin_mask;
    uint32_t end_mask;
    /// The entry is "...".
    uint32_t ellipsis_mask;
    /// The entry is "None".
    uint32_t new_axis_mask;
    /// The entry is the single index begin[i].
    uint32_t shrink_axis_mask;
} wf_strided_slice_options;

/// As wf_index(), where entry i is begin[i]:end[i]:strides[i].
WF_API wf_tensor *wf_strided_slice(wf_tensor *x, wf_sizes begin, wf_sizes end, wf_sizes strides,
                                   const wf_strided_slice_options *options);

/// Cuts an axis into `count` equal parts. The count must divide its size.
WF_API wf_list wf_split(wf_tensor *x, int count, int axis);

/// Cuts an axis into parts of these sizes, which add up to its size. One may be -1, for the rest.
WF_API wf_list wf_split_sizes(wf_tensor *x, wf_sizes sizes, int axis);

/// The zero value, or NULL, means the defaults.
typedef struct wf_unstack_options {
    /// The size of the axis. It is needed if that size is known only when running.
    int num;
} wf_unstack_options;

/// One tensor for each index along an axis, without that axis.
WF_API wf_list wf_unstack(wf_tensor *x, int axis, const wf_unstack_options *options);

// Joining ---------------------------------------------------------------------------------------

/// Joins tensors along an axis. Their other sizes must be equal.
WF_API wf_tensor *wf_concat(wf_list tensors, int axis);

/// Joins tensors of one shape along a new axis, which is `axis` in the result.
WF_API wf_tensor *wf_stack(wf_list tensors, int axis);

/// The zero value, or NULL, means the defaults.
typedef struct wf_pad_options {
    /// The scalar to pad with. Default: 0.
    wf_tensor *constant_value;
} wf_pad_options;

/// Pads x. `paddings` has two counts for each axis in turn: before it, and after it.
WF_API wf_tensor *wf_pad(wf_tensor *x, wf_sizes paddings, const wf_pad_options *options);

#ifdef __cplusplus
}
#endif

#endif
