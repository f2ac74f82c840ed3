// Reads one level of an Arrow array, which may be nested. The interface gives no buffer's size, so
// lengths are trusted, and all else that decides an address is checked. What returns false has
// filled in the reader's error.
#ifndef RUNTIME_EXCHANGE_ARROW_READER_H
#define RUNTIME_EXCHANGE_ARROW_READER_H

#include "runtime/exchange/arrow_format.h"

typedef struct rt_arrow_reader {
    const char *column; // its name in a record batch, for messages, or NULL
    wf_error error;
} rt_arrow_reader;

// The elements of one array that its parents refer to.
typedef struct rt_arrow_span {
    const struct ArrowSchema *schema;
    const struct ArrowArray *array;
    int64_t start; // once it is open, this includes the array's own offset
    int64_t count;
    rt_arrow_type type; // set by opening it
} rt_arrow_span;

// A vector that was read. It borrows Arrow's memory if it has no owner, and then its strings may
// have offsets that lie in `offsets`. The caller releases both, even after a failure.
typedef struct rt_arrow_vector {
    wf_array array;
    wf_array offsets;
} rt_arrow_vector;

// The message follows the words "the Arrow array", or the column's name. Returns false.
bool rt_arrow_fail(rt_arrow_reader *in, wf_status code, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

// Checks that the array fits its schema, that it has these elements, and that none is null.
bool rt_arrow_open(rt_arrow_reader *in, rt_arrow_span *span);

// The elements of an open span's child that it refers to, not yet open.
bool rt_arrow_child(rt_arrow_reader *in, const rt_arrow_span *span, int64_t index,
                    rt_arrow_span *child);

// Where each of an open span's lists or strings starts, counted from the first, and where the last
// ends.
bool rt_arrow_read_splits(rt_arrow_reader *in, const rt_arrow_span *span, wf_array *splits);

// The elements of an open span that has no children.
bool rt_arrow_read_values(rt_arrow_reader *in, const rt_arrow_span *span, rt_arrow_vector *values);

#endif
