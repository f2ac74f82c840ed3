// Operations that make tensors from numbers and sizes.
#ifndef WEFT_CREATION_OPS_H
#define WEFT_CREATION_OPS_H

#include <weft/arguments.h>

#ifdef __cplusplus
extern "C" {
#endif

/// A scalar that takes the dtype of the operands beside it, as the 0.5 in Python's `x * 0.5` does.
/// It is an error if that dtype is an integer that cannot hold the value. Alone, it is a float32.
WF_API wf_tensor *wf_scalar(wf_graph *graph, double value);

/// As wf_scalar(), exact for every int64. Alone, it is an int32, or an int64 if it needs to be.
WF_API wf_tensor *wf_scalar_int(wf_graph *graph, int64_t value);

/// A copy of `count` values of the dtype, in row-major order. If the shape has more elements, the
/// last value fills the rest; with no values, zero does. Strings are given as an array of
/// `const char *`, and their zero is the empty string.
WF_API wf_tensor *wf_constant(wf_graph *graph, wf_dtype dtype, wf_shape shape, const void *values,
                              size_t count);

/// A string scalar with a copy of the text.
WF_API wf_tensor *wf_string(wf_graph *graph, const char *text);

/// As wf_constant(), for strings of any bytes. If `lengths` is NULL, each ends at its first NUL.
WF_API wf_tensor *wf_string_constant(wf_graph *graph, wf_shape shape, const char *const *strings,
                                     const size_t *lengths, size_t count);

/// A constant from nested lists of equal lengths, as in "[[1, 2], [3, 4]]". Values are written as
/// wf_print() shows them: `true`, `-3`, `1e-3`, `nan`, `1+2j`, or `"text"`, also in single quotes.
WF_API wf_tensor *wf_nested_constant(wf_graph *graph, wf_dtype dtype, const char *text);

/// A constant that is a copy of the array.
WF_API wf_tensor *wf_convert_to_tensor(wf_graph *graph, wf_array array);

/// A tensor of zeros.
WF_API wf_tensor *wf_zeros(wf_graph *graph, wf_dtype dtype, wf_sizes shape);

/// A tensor of ones.
WF_API wf_tensor *wf_ones(wf_graph *graph, wf_dtype dtype, wf_sizes shape);

/// Zeros of x's dtype and shape.
WF_API wf_tensor *wf_zeros_like(wf_tensor *x);

/// Ones of x's dtype and shape.
WF_API wf_tensor *wf_ones_like(wf_tensor *x);

/// A tensor that has the scalar `value` everywhere.
WF_API wf_tensor *wf_fill(wf_sizes shape, wf_tensor *value);

/// The vector start, start + delta, ... that stops before `limit`, from three real scalars. It is
/// an error if `delta` is 0 or leads away from the limit.
WF_API wf_tensor *wf_range(wf_tensor *start, wf_tensor *limit, wf_tensor *delta);

/// `num` evenly spaced values, at least one, from the float scalar `start` to `stop` inclusive.
WF_API wf_tensor *wf_linspace(wf_tensor *start, wf_tensor *stop, wf_size num);

/// The zero value, or NULL, means the defaults.
typedef struct wf_one_hot_options {
    /// Scalars. Default: 1 and 0.
    wf_tensor *on_value;
    wf_tensor *off_value;
    /// Where the new axis goes, as in WF_AXES(0). Default: last.
    wf_axes axis;
    /// Default: that of the two values, or float32.
    wf_dtype dtype;
} wf_one_hot_options;

/// Adds an axis of size `depth` that is on at each integer index and off elsewhere. An index out of
/// range is off everywhere.
WF_API wf_tensor *wf_one_hot(wf_tensor *indices, wf_size depth, const wf_one_hot_options *options);

#ifdef __cplusplus
}
#endif

#endif
