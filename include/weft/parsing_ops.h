// From text to features: splitting strings, reading numbers from them, and turning them into ids.
// Tokens are views of the strings that they come from, so splitting copies no bytes.
#ifndef WEFT_PARSING_OPS_H
#define WEFT_PARSING_OPS_H

#include <weft/arguments.h>

#ifdef __cplusplus
extern "C" {
#endif

// Splitting ---------------------------------------------------------------------------------------

/// tf.strings.split: the tokens of each string of x, along a new last axis that is ragged. x may be
/// ragged too, and a scalar gives a dense vector. The separator is a string scalar that must match
/// in full, and tokens may be empty. If it is NULL or empty, runs of ASCII white space separate,
/// and give no tokens at the ends. After `maxsplit` tokens the rest of the string is one more, even
/// if it is empty. A negative `maxsplit` sets no limit.
WF_API wf_tensor *wf_strings_split(wf_tensor *x, wf_tensor *separator, int64_t maxsplit);

/// The same, with each byte as a token.
WF_API wf_tensor *wf_bytes_split(wf_tensor *x);

/// The zero value, or NULL, means the defaults.
typedef struct wf_string_split_options {
    /// Keeps empty tokens. An empty string still has none.
    bool keep_empty;
} wf_string_split_options;

/// TensorFlow 1's tf.string_split: the tokens of a vector of strings, as a sparse matrix with a row
/// for each string, as wide as the most tokens. Each byte of the delimiter, a string scalar,
/// separates. NULL means " ", and an empty one makes a token of each byte.
WF_API wf_tensor *wf_string_split(wf_tensor *x, wf_tensor *delimiter,
                                  const wf_string_split_options *options);

// One result for each string. x may be ragged or sparse -------------------------------------------

/// The zero value, or NULL, means the defaults.
typedef struct wf_string_to_number_options {
    /// What a string that is not a number gives: a dense tensor of the result's dtype, which
    /// broadcasts to x, or to its flat values. Default: the run fails, and quotes the string.
    wf_tensor *fallback;
} wf_string_to_number_options;

/// Reads each string as a float32, a float64, or an integer of 32 or 64 bits, whatever the locale.
/// White space may surround the number. An integer is decimal and must fit. A float may also be
/// hexadecimal, "inf", "infinity" or "nan", is correctly rounded, and overflows to infinity.
WF_API wf_tensor *wf_string_to_number(wf_tensor *x, wf_dtype dtype,
                                      const wf_string_to_number_options *options);

/// tf.strings.to_hash_bucket_fast: an int64 from 0 up to `buckets`, which is positive. It is the
/// same as TensorFlow's, on every CPU and in every release.
WF_API wf_tensor *wf_string_to_hash_bucket(wf_tensor *x, int64_t buckets);

/// The zero value, or NULL, means the defaults. At most one may be set.
typedef struct wf_lookup_options {
    /// The id of a string that is not in the vocabulary, as an int64 scalar. Default: -1.
    wf_tensor *unknown_id;
    /// Hashes such strings to this many ids, which follow the vocabulary's.
    int64_t unknown_buckets;
} wf_lookup_options;

/// The first position of each string in the vocabulary, a vector of strings, as an int64. The hash
/// table of a constant vocabulary is built when compiling, and that of any other in each run.
WF_API wf_tensor *wf_lookup(wf_tensor *x, wf_tensor *vocabulary, const wf_lookup_options *options);

// Binary data -------------------------------------------------------------------------------------

/// The zero value, or NULL, means the defaults.
typedef struct wf_decode_raw_options {
    bool big_endian;
    /// Cuts each string to this many bytes, or pads it with zeros. Default: the strings must all
    /// have one length.
    int64_t fixed_length;
} wf_decode_raw_options;

/// tf.io.decode_raw: the bytes of each string as elements of any dtype but WF_STRING, along a new
/// last axis. Their number must be a multiple of the dtype's size.
WF_API wf_tensor *wf_decode_raw(wf_tensor *x, wf_dtype dtype, const wf_decode_raw_options *options);

#ifdef __cplusplus
}
#endif

#endif
