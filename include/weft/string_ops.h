// Operations that join, measure, cut and make strings. A string is any bytes, zeros included, and
// no result depends on the locale. Unless it says otherwise, an operation also takes a ragged x.
#ifndef WEFT_STRING_OPS_H
#define WEFT_STRING_OPS_H

#include <weft/arguments.h>

#ifdef __cplusplus
extern "C" {
#endif

/// The zero value, or NULL, means the defaults.
typedef struct wf_string_join_options {
    /// Goes between each string and the next. Default: nothing.
    const char *separator;
} wf_string_join_options;

/// Joins the elements at each position of one or more string tensors, which broadcast together.
WF_API wf_tensor *wf_string_join(wf_list inputs, const wf_string_join_options *options);

/// The zero value, or NULL, means the defaults.
typedef struct wf_reduce_join_options {
    /// Goes between each string and the next. Default: nothing.
    const char *separator;
    /// Whether the joined axes stay, with size 1.
    bool keepdims;
} wf_reduce_join_options;

/// Joins the strings along the axes, in the order given: the first is the one that varies fastest.
/// WF_ALL_AXES joins in row-major order. The axes of a ragged x are joined one after another, from
/// the innermost. No strings give the empty string.
WF_API wf_tensor *wf_reduce_join(wf_tensor *x, wf_axes axes, const wf_reduce_join_options *options);

typedef enum wf_string_unit {
    WF_UNIT_BYTE,
    /// A byte that is not one of UTF-8's trailing bytes, with those that follow it.
    WF_UNIT_UTF8_CHAR,
} wf_string_unit;

/// The zero value, or NULL, means the defaults.
typedef struct wf_string_unit_options {
    /// What positions and lengths count. Default: bytes.
    wf_string_unit unit;
} wf_string_unit_options;

/// The length of each string, as int32. One that an int32 cannot hold is an error.
WF_API wf_tensor *wf_string_length(wf_tensor *x, const wf_string_unit_options *options);

/// Up to `length` units of each string, from `position`, without copying them. Both are integers
/// that broadcast with x, or scalars if x is ragged. A negative position counts from the end, and
/// one outside the string is an error. A negative length in bytes takes the rest. In characters, as
/// in TensorFlow, it takes nothing, and is an error with a negative position.
WF_API wf_tensor *wf_substr(wf_tensor *x, wf_tensor *position, wf_tensor *length,
                            const wf_string_unit_options *options);

/// Each string without the ASCII white space at its ends, and without copying it.
WF_API wf_tensor *wf_string_strip(wf_tensor *x);

/// The zero value, or NULL, means the defaults.
typedef struct wf_case_options {
    /// Maps all of Unicode, by rules for no language in particular, and replaces broken sequences
    /// with U+FFFD. An object that does so must link ICU. Default: only ASCII letters change.
    bool utf8;
} wf_case_options;

/// Each string in lower case.
WF_API wf_tensor *wf_string_lower(wf_tensor *x, const wf_case_options *options);

/// Each string in upper case.
WF_API wf_tensor *wf_string_upper(wf_tensor *x, const wf_case_options *options);

/// The zero value, or NULL, means the defaults. The first three are only for floats and complex
/// numbers.
typedef struct wf_as_string_options {
    /// An integer scalar: the digits after the point, or with `shortest` in all. Default: 6.
    wf_tensor *precision;
    /// Writes as printf()'s %e does, in place of %f.
    bool scientific;
    /// Writes as %g does.
    bool shortest;
    /// The least length of a number or a string, which is padded with spaces on the left.
    int width;
    /// One of printf()'s flags, for numbers: '0' pads with zeros, '-' pads on the right, '+' and
    /// ' ' stand in for a missing sign, and '#' keeps the point. Default: none.
    char fill;
} wf_as_string_options;

/// Each element of any dtype as text. A bool is "true" or "false", and a complex number is written
/// as "(real,imaginary)".
WF_API wf_tensor *wf_as_string(wf_tensor *x, const wf_as_string_options *options);

#ifdef __cplusplus
}
#endif

#endif
