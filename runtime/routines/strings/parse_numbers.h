// Reading many numbers at once.
#ifndef RUNTIME_ROUTINES_STRINGS_PARSE_NUMBERS_H
#define RUNTIME_ROUTINES_STRINGS_PARSE_NUMBERS_H

#include <weft/runtime.h>

#include "runtime/strings.h"

enum {
    RT_FIELD_BATCH = 64 // the fields whose refusals fit in a word
};

// Reads those that it can among up to RT_FIELD_BATCH fields, as numbers of `width` bytes. Returns a
// bit for each field that is still to read.
typedef uint64_t rt_batch_parser(const rt_string *strings, int64_t count, wf_dtype dtype,
                                 int64_t width, char *results);

rt_batch_parser rt_parse_batch_with_avx2;

#endif
