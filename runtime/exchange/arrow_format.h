// Arrow's format strings, and the buffers that each kind of array has.
#ifndef RUNTIME_EXCHANGE_ARROW_FORMAT_H
#define RUNTIME_EXCHANGE_ARROW_FORMAT_H

#include <weft/arrow.h>

// Each layout's first buffer has a bit for each element, which is 0 for a null.
typedef enum rt_arrow_layout {
    RT_ARROW_UNSUPPORTED,
    RT_ARROW_NUMBERS,       // the values
    RT_ARROW_BITS,          // a bit for each value
    RT_ARROW_STRINGS,       // offsets, and bytes
    RT_ARROW_FIXED_STRINGS, // bytes
    RT_ARROW_STRING_VIEWS,  // views, any number of buffers of bytes, and the sizes of those
    RT_ARROW_LIST,          // offsets into one child
    RT_ARROW_FIXED_LIST,    // only a child
    RT_ARROW_STRUCT,        // only children
} rt_arrow_layout;

typedef struct rt_arrow_type {
    const char *format; // or its start, if it has parameters
    const char *name;
    rt_arrow_layout layout;
    wf_dtype dtype;      // of the values
    wf_dtype index_type; // of the offsets
    int64_t fixed_size;  // of a string or a list
} rt_arrow_type;

// A format that is unknown or malformed gives an unsupported type with no name.
rt_arrow_type rt_arrow_parse_format(const char *format);

// The format of numbers or bools, or NULL if Arrow lacks the dtype.
const char *rt_arrow_format_of(wf_dtype dtype);

// How many buffers an array has. Views may have more.
int rt_arrow_buffer_count(rt_arrow_layout layout);

#endif
