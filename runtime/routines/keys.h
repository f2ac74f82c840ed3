// Rows of unsigned keys of either width. The C compiler moves the test of the width out of loops.
#ifndef RUNTIME_ROUTINES_KEYS_H
#define RUNTIME_ROUTINES_KEYS_H

#include "runtime/abi.h"

typedef struct rt_keys {
    void *data;
    int64_t width; // 4 or 8 bytes
} rt_keys;

static inline uint64_t key_at(rt_keys keys, int64_t index) {
    return keys.width == sizeof(uint32_t) ? ((const uint32_t *)keys.data)[index]
                                          : ((const uint64_t *)keys.data)[index];
}

static inline void write_key(rt_keys keys, int64_t index, uint64_t value) {
    if (keys.width == sizeof(uint32_t)) {
        ((uint32_t *)keys.data)[index] = (uint32_t)value;
    } else {
        ((uint64_t *)keys.data)[index] = value;
    }
}

static inline rt_keys keys_from(rt_keys keys, int64_t index) {
    return (rt_keys){(char *)keys.data + index * keys.width, keys.width};
}

static inline int64_t key_width(const rt_rows *rows) {
    return rows->dtype == WF_UINT32 || rows->dtype == WF_INT32 ? sizeof(uint32_t)
                                                               : sizeof(uint64_t);
}

// The rows must not be empty, here and below.
static inline rt_keys row_of_keys(const rt_rows *rows, int64_t row) {
    return keys_from((rt_keys){rows->data, key_width(rows)}, row * rows->length);
}

static inline int64_t *row_of_results(const rt_rows *rows, int64_t row) {
    return (int64_t *)rows->data + row * rows->length;
}

#endif
