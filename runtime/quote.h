// Bytes as text that is safe to show.
#ifndef RUNTIME_QUOTE_H
#define RUNTIME_QUOTE_H

#include "runtime/strings.h"

enum {
    // Enough to recognise a field or a line by, and little enough to leave room for the cause.
    RT_QUOTED_BYTES = 80
};

typedef struct rt_quoted {
    char text[(sizeof("\\xff") * RT_QUOTED_BYTES) + sizeof("\"\"... (9223372036854775807 bytes)")];
} rt_quoted;

// The bytes in double quotes. Control characters and anything that isn't UTF-8 are escaped, as in
// "a\tb\xff". After RT_QUOTED_BYTES it stops, and gives the length: "abc"... (1000 bytes).
rt_quoted rt_quote(rt_bytes bytes);

// The same for text that ends with a NUL.
static inline rt_quoted rt_quote_text(const char *text) {
    return rt_quote((rt_bytes){text, (int64_t)strlen(text)});
}

#endif
