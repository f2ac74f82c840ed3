#include "runtime/quote.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

// Unicode's separators of lines and paragraphs, and its overrides of the direction of text.
static bool steers_text(uint32_t code) {
    return (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
}

// The length of the UTF-8 for a character above the controls of Latin-1, or 0 if this isn't one.
static int wide_character_length(const unsigned char *bytes, int64_t available) {
    static const uint32_t least_of_length[] = {[2] = 0xa0, [3] = 0x800, [4] = 0x10000};
    if (bytes[0] < 0xc0 || bytes[0] >= 0xf8) {
        return 0;
    }
    int length = 2 + (bytes[0] >= 0xe0) + (bytes[0] >= 0xf0);
    uint32_t code = bytes[0] & (0x7fU >> length);
    for (int i = 1; i < length; i++) {
        if (i >= available || (bytes[i] & 0xc0) != 0x80) {
            return 0;
        }
        code = (code << 6) | (bytes[i] & 0x3fU);
    }
    int is_surrogate = code >= 0xd800 && code <= 0xdfff;
    bool is_character = code >= least_of_length[length] && code <= 0x10ffff && !is_surrogate;
    return is_character && !steers_text(code) ? length : 0;
}

rt_escaped rt_escape_first(rt_bytes bytes, rt_setting setting) {
    static const char letters[] = {
        ['\t'] = 't', ['\n'] = 'n', ['\r'] = 'r', ['"'] = '"', ['\\'] = '\\'};
    const unsigned char *first = (const unsigned char *)bytes.data;
    bool is_printable = *first >= ' ' && *first <= '~';
    int length = wide_character_length(first, bytes.length);
    rt_escaped escaped = {.byte_count = length > 0 ? length : 1};
    if (*first < sizeof(letters) && letters[*first] != '\0' &&
        (setting == RT_IN_QUOTES || !is_printable)) {
        escaped.text[0] = '\\';
        escaped.text[1] = letters[*first];
    } else if (is_printable || length > 0) {
        memcpy(escaped.text, first, (size_t)escaped.byte_count);
    } else {
        snprintf(escaped.text, sizeof(escaped.text), "\\x%02x", *first);
    }
    return escaped;
}

void rt_escape(char *result, size_t capacity, const char *text, rt_setting setting) {
    const char *end = result + capacity;
    *result = '\0';
    for (rt_bytes rest = {text, (int64_t)strlen(text)}; rest.length > 0;) {
        rt_escaped escaped = rt_escape_first(rest, setting);
        if (strlen(escaped.text) >= (size_t)(end - result)) {
            return;
        }
        result = stpcpy(result, escaped.text);
        rest = (rt_bytes){rest.data + escaped.byte_count, rest.length - escaped.byte_count};
    }
}

rt_quoted rt_quote(rt_bytes bytes) {
    rt_quoted quoted;
    char *next = quoted.text;
    *next++ = '"';
    int64_t done = 0;
    while (done < bytes.length && done < RT_QUOTED_BYTES) {
        rt_escaped escaped =
            rt_escape_first((rt_bytes){bytes.data + done, bytes.length - done}, RT_IN_QUOTES);
        next = stpcpy(next, escaped.text);
        done += escaped.byte_count;
    }
    size_t room = sizeof(quoted.text) - (size_t)(next - quoted.text);
    if (done < bytes.length) {
        snprintf(next, room, "\"... (%" PRId64 " bytes)", bytes.length);
    } else {
        snprintf(next, room, "\"");
    }
    return quoted;
}
