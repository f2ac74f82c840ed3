// Bytes as text that is safe to show. Messages and printed results quote so.
#ifndef RUNTIME_QUOTE_H
#define RUNTIME_QUOTE_H

#include "runtime/strings.h"

enum {
    // Enough to recognise a field or a line by, and little enough to leave room for the cause.
    RT_QUOTED_BYTES = 80
};

typedef enum rt_setting {
    RT_BARE,
    RT_IN_QUOTES, // where a quote and a backslash need escapes too
} rt_setting;

typedef struct rt_escaped {
    char text[sizeof("\\xff")];
    int byte_count; // that it stands for
} rt_escaped;

// The first character of some bytes, as it is. Or else the first byte, as \t, \n, \r or \xff, if
// it isn't UTF-8, or starts a character that could act on a terminal or reorder a line.
rt_escaped rt_escape_first(rt_bytes bytes, rt_setting setting);

// Copies as much of a text as fits, with those escapes, and ends it with a NUL.
void rt_escape(char *result, size_t capacity, const char *text, rt_setting setting);

typedef struct rt_quoted {
    char text[(sizeof("\\xff") * RT_QUOTED_BYTES) + sizeof("\"\"... (9223372036854775807 bytes)")];
} rt_quoted;

// The bytes in double quotes, with those escapes, as in "a\tb\xff". After RT_QUOTED_BYTES it stops,
// and gives the length: "abc"... (1000 bytes).
rt_quoted rt_quote(rt_bytes bytes);

// The same for text that ends with a NUL.
static inline rt_quoted rt_quote_text(const char *text) {
    return rt_quote((rt_bytes){text, (int64_t)strlen(text)});
}

#endif
