// From the layouts that other libraries allow to Weft's: dense rows, and bools that are 0 or 1.
#ifndef RUNTIME_EXCHANGE_LAYOUT_H
#define RUNTIME_EXCHANGE_LAYOUT_H

#include <weft/runtime.h>

// Items at any alignment, with any step in bytes along each axis.
typedef struct rt_strided {
    const char *first;
    int64_t item_size;
    wf_shape shape;
    int64_t steps[WF_MAX_RANK];
} rt_strided;

// Whether the items are dense and row-major. The step of an axis of size 1 means nothing, and nor
// does any if there are no items.
bool rt_is_row_major(const rt_strided *items);

void rt_copy_row_major(const rt_strided *items, void *target);

// Whether the array has bools with a byte other than 0 and 1. NumPy takes those as true, and
// compiled code would misread them.
bool rt_has_loose_bools(const wf_array *array);

// Makes each of those 1. If there is none, it writes nothing.
void rt_normalize_bools(const wf_array *array);

#endif
