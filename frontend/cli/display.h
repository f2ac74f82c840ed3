// Users' text on the terminal, where it must stay text.
#ifndef FRONTEND_CLI_DISPLAY_H
#define FRONTEND_CLI_DISPLAY_H

#include <stdio.h>

#include "frontend/text/position.h"
#include "runtime/quote.h"

// All of the bytes, with the escapes of rt_escape_first().
void cli_print_escaped(FILE *stream, rt_bytes bytes, rt_setting setting);

// A name as it is, or in quotes if it needs an escape or has a space.
void cli_print_name(FILE *stream, rt_bytes name);

// The line of a position, or the part of it nearby, and under that a caret at the column.
void cli_print_position(FILE *stream, const text_position *position);

static inline rt_bytes cli_bytes_of(const char *text) {
    return (rt_bytes){text, (int64_t)strlen(text)};
}

#endif
