// Operations between strings and Unicode's code points. Each takes a dense or a ragged x.
#ifndef WEFT_UNICODE_OPS_H
#define WEFT_UNICODE_OPS_H

#include <weft/arguments.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum wf_encoding {
    WF_UTF8,
    WF_UTF16_BE,
    WF_UTF32_BE,
} wf_encoding;

typedef enum wf_unicode_errors {
    WF_ERRORS_REPLACE, ///< with the replacement character
    WF_ERRORS_IGNORE,  ///< leaves them out
    WF_ERRORS_STRICT,  ///< fails the run
} wf_unicode_errors;

/// The zero value, or NULL, means the defaults.
typedef struct wf_unicode_options {
    /// Of the strings. Default: UTF-8.
    wf_encoding encoding;
    /// What happens to broken sequences, or to numbers that are not characters. Default: replace.
    wf_unicode_errors errors;
    /// An integer scalar, from 0 to 0x10FFFF. Default: 0xFFFD.
    wf_tensor *replacement_char;
    /// Only for decoding and splitting: U+0000 to U+001F are replaced too, even if errors are
    /// strict, or left out if they are ignored.
    bool replace_control_characters;
} wf_unicode_options;

/// The code points of each string, as int32 along a new ragged axis. A scalar gives a dense vector.
WF_API wf_tensor *wf_unicode_decode(wf_tensor *x, const wf_unicode_options *options);

typedef struct wf_codes_and_offsets {
    wf_tensor *codes;
    wf_tensor *offsets;
} wf_codes_and_offsets;

/// As wf_unicode_decode(), with the byte of its string at which each character starts, as int64.
WF_API wf_codes_and_offsets wf_unicode_decode_with_offsets(wf_tensor *x,
                                                           const wf_unicode_options *options);

/// As wf_unicode_decode(), but each character is a string in the same encoding. None is copied.
WF_API wf_tensor *wf_unicode_split(wf_tensor *x, const wf_unicode_options *options);

/// Makes a string of the int32 code points along the last axis. Surrogates and noncharacters, such
/// as U+FFFF, are errors too. But if errors are ignored then, as in TensorFlow, a noncharacter is
/// kept and a surrogate becomes U+FFFD.
WF_API wf_tensor *wf_unicode_encode(wf_tensor *x, const wf_unicode_options *options);

#ifdef __cplusplus
}
#endif

#endif
