#include "runtime/exchange/layout.h"

#include <string.h>

#include "runtime/integers.h"

enum {
    // A transpose reads a line of the cache for each column. This many stay there for the next row.
    PANEL_COLUMNS = 64,
};

bool rt_is_row_major(const rt_strided *items) {
    bool is_dense = true;
    int64_t step = items->item_size;
    for (int axis = items->shape.rank - 1; axis >= 0; axis--) {
        int64_t size = items->shape.sizes[axis];
        is_dense = is_dense && (size == 1 || items->steps[axis] == step);
        step *= size;
    }
    return is_dense || step == 0;
}

static inline void copy_each(char *target, const char *source, int64_t step, int64_t count,
                             int64_t size) {
    for (int64_t index = 0; index < count; index++) {
        memcpy(target + (index * size), source + (index * step), (size_t)size);
    }
}

// With a constant size, an item's copy is one move.
static void copy_row(char *target, const char *source, int64_t step, int64_t count, int64_t size) {
    if (step == size) {
        memcpy(target, source, (size_t)(count * size));
    } else if (size == sizeof(float)) {
        copy_each(target, source, step, count, sizeof(float));
    } else if (size == sizeof(double)) {
        copy_each(target, source, step, count, sizeof(double));
    } else {
        copy_each(target, source, step, count, size);
    }
}

// Copies `columns` items of each row from this axis on, and returns where the next row's go.
static char *copy_panel(const rt_strided *items, int axis, const char *source, int64_t columns,
                        char *target) {
    int64_t size = items->shape.sizes[axis];
    if (axis == items->shape.rank - 1) {
        copy_row(target, source, items->steps[axis], columns, items->item_size);
        return target + (size * items->item_size);
    }
    for (int64_t index = 0; index < size; index++) {
        target =
            copy_panel(items, axis + 1, source + (index * items->steps[axis]), columns, target);
    }
    return target;
}

void rt_copy_row_major(const rt_strided *items, void *target) {
    if (rt_is_row_major(items)) {
        int64_t bytes = items->item_size;
        for (int axis = 0; axis < items->shape.rank; axis++) {
            bytes *= items->shape.sizes[axis];
        }
        if (bytes > 0) {
            memcpy(target, items->first, (size_t)bytes);
        }
        return;
    }
    int64_t columns = items->shape.sizes[items->shape.rank - 1];
    int64_t step = items->steps[items->shape.rank - 1];
    int64_t width = step == items->item_size ? columns : PANEL_COLUMNS;
    for (int64_t start = 0; start < columns; start += width) {
        copy_panel(items, 0, items->first + (start * step), least(width, columns - start),
                   (char *)target + (start * items->item_size));
    }
}

bool rt_has_loose_bools(const wf_array *array) {
    const unsigned char *bytes = array->data;
    int64_t count = array->dtype == WF_BOOL ? wf_array_count(array) : 0;
    unsigned char bits = 0;
    for (int64_t index = 0; index < count; index++) {
        bits |= bytes[index];
    }
    return bits > 1;
}

void rt_normalize_bools(const wf_array *array) {
    unsigned char *bytes = array->data;
    int64_t count = rt_has_loose_bools(array) ? wf_array_count(array) : 0;
    for (int64_t index = 0; index < count; index++) {
        bytes[index] = bytes[index] != 0;
    }
}
