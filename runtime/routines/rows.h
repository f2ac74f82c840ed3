// What the routines share.
#ifndef RUNTIME_ROUTINES_ROWS_H
#define RUNTIME_ROUTINES_ROWS_H

#include "runtime/abi.h"

static inline uint64_t key_at(const rt_rows *keys, int64_t row, int64_t index) {
    index += row * keys->length;
    return wf_dtype_size((wf_dtype)keys->dtype) == 4 ? ((const uint32_t *)keys->data)[index]
                                                     : ((const uint64_t *)keys->data)[index];
}

// Sets `positions` to those of the row's keys, in rising order of key and then of position.
void rt_order_row(const rt_rows *keys, int64_t row, int64_t *positions);

#endif
