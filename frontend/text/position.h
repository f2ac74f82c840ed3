// Places in a text, as people count them. A line ends with LF, CRLF or CR. A column counts
// characters from 1, so a tab is one, and so is any sequence of UTF-8.
#ifndef FRONTEND_TEXT_POSITION_H
#define FRONTEND_TEXT_POSITION_H

#include "runtime/strings.h"

typedef struct text_position {
    size_t line; // from 1, or 0 for no position
    size_t column;
    rt_bytes before; // the two parts of the line, which point into the text
    rt_bytes after;
} text_position;

// The text without its UTF-8 byte order mark, if it has one.
rt_bytes text_without_mark(rt_bytes text);

text_position text_locate(rt_bytes text, const char *at);

// Moves past the first character of the bytes, and returns it, or a negative number if they don't
// start with UTF-8.
int32_t text_take_character(rt_bytes *bytes);

#endif
