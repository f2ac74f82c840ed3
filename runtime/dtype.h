// Dtypes as other libraries spell them: a kind and a size.
#ifndef RUNTIME_DTYPE_H
#define RUNTIME_DTYPE_H

#include <weft/runtime.h>

// The values are NumPy's letters.
typedef enum rt_kind {
    RT_BOOLEAN_KIND = 'b',
    RT_SIGNED_KIND = 'i',
    RT_UNSIGNED_KIND = 'u',
    RT_FLOAT_KIND = 'f',
    RT_COMPLEX_KIND = 'c',
    RT_STRING_KIND = 'S',
} rt_kind;

// The dtype must be valid.
rt_kind rt_kind_of(wf_dtype dtype);

// The dtype of that kind with elements of `bytes` bytes, or WF_NO_DTYPE.
wf_dtype rt_dtype_of(rt_kind kind, size_t bytes);

// The bytes in each number of an element, of which a complex one has two.
size_t rt_part_size(wf_dtype dtype);

#endif
