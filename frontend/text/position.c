#include "frontend/text/position.h"

#include <unicode/utf8.h>

rt_bytes text_without_mark(rt_bytes text) {
    static const char mark[] = "\xef\xbb\xbf";
    const int64_t length = sizeof(mark) - 1;
    bool has_mark = text.length >= length && memcmp(text.data, mark, length) == 0;
    return has_mark ? (rt_bytes){text.data + length, text.length - length} : text;
}

int32_t text_take_character(rt_bytes *bytes) {
    const uint8_t *data = (const uint8_t *)bytes->data;
    int32_t available = bytes->length < U8_MAX_LENGTH ? (int32_t)bytes->length : U8_MAX_LENGTH;
    int32_t taken = 0;
    UChar32 character = 0;
    // NOLINTNEXTLINE(bugprone-inc-dec-in-conditions): inside ICU's macro
    U8_NEXT(data, taken, available, character);
    *bytes = (rt_bytes){bytes->data + taken, bytes->length - taken};
    return character;
}

text_position text_locate(rt_bytes text, const char *at) {
    rt_bytes rest = text_without_mark(text);
    text_position position = {.line = 1, .column = 1, .before = {rest.data}, .after = {at}};
    while (rest.data < at) {
        int32_t character = text_take_character(&rest);
        position.column++;
        if (character == '\n' || (character == '\r' && (rest.length == 0 || *rest.data != '\n'))) {
            position.line++;
            position.column = 1;
            position.before.data = rest.data;
        }
    }
    position.before.length = at - position.before.data;
    for (const char *end = text.data + text.length; at < end && *at != '\n' && *at != '\r'; at++) {
        position.after.length++;
    }
    return position;
}
