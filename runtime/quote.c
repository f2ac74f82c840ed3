#include "runtime/quote.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

// The length of the UTF-8 for a character above the controls of Latin-1, or 0 if this isn't one.
static int64_t wide_character_length(const unsigned char *bytes, int64_t available) {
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
    return code < least_of_length[length] || code > 0x10ffff || is_surrogate ? 0 : length;
}

static int write_byte(char *text, unsigned char byte) {
    static const char letters[] = {
        ['\t'] = 't', ['\n'] = 'n', ['\r'] = 'r', ['"'] = '"', ['\\'] = '\\'};
    const size_t room = sizeof("\\xff");
    if (byte < sizeof(letters) && letters[byte] != '\0') {
        return snprintf(text, room, "\\%c", letters[byte]);
    }
    return snprintf(text, room, byte >= ' ' && byte <= '~' ? "%c" : "\\x%02x", byte);
}

rt_quoted rt_quote(rt_bytes bytes) {
    rt_quoted quoted;
    char *next = quoted.text;
    *next++ = '"';
    int64_t done = 0;
    while (done < bytes.length && done < RT_QUOTED_BYTES) {
        const unsigned char *rest = (const unsigned char *)bytes.data + done;
        int64_t length = wide_character_length(rest, bytes.length - done);
        memcpy(next, rest, (size_t)length);
        next += length > 0 ? length : write_byte(next, *rest);
        done += length > 0 ? length : 1;
    }
    size_t room = sizeof(quoted.text) - (size_t)(next - quoted.text);
    if (done < bytes.length) {
        snprintf(next, room, "\"... (%" PRId64 " bytes)", bytes.length);
    } else {
        snprintf(next, room, "\"");
    }
    return quoted;
}
