// Sorting, by heapsort of positions.
#include "runtime/routines/rows.h"

static bool precedes(const rt_rows *keys, int64_t row, int64_t a, int64_t b) {
    uint64_t first = key_at(keys, row, a);
    uint64_t second = key_at(keys, row, b);
    return first < second || (first == second && a < b);
}

static void sift(const rt_rows *keys, int64_t row, int64_t *heap, int64_t hole, int64_t count) {
    int64_t moved = heap[hole];
    for (int64_t child = 2 * hole + 1; child < count; child = 2 * hole + 1) {
        child += child + 1 < count && precedes(keys, row, heap[child], heap[child + 1]);
        if (!precedes(keys, row, moved, heap[child])) {
            break;
        }
        heap[hole] = heap[child];
        hole = child;
    }
    heap[hole] = moved;
}

void rt_order_row(const rt_rows *keys, int64_t row, int64_t *positions) {
    for (int64_t index = keys->length - 1; index >= 0; index--) {
        positions[index] = index;
        sift(keys, row, positions, index, keys->length);
    }
    for (int64_t last = keys->length - 1; last > 0; last--) {
        int64_t greatest = positions[0];
        positions[0] = positions[last];
        positions[last] = greatest;
        sift(keys, row, positions, 0, last);
    }
}

static void sort_rows(rt_run *run, const void *arguments, int64_t first, int64_t last,
                      void *scratch) {
    (void)run;
    const rt_rows *arrays = arguments;
    int64_t *positions = scratch;
    for (int64_t row = first; row < last; row++) {
        rt_order_row(arrays, row, positions);
        for (int64_t index = 0; index < arrays->length; index++) {
            uint64_t key = key_at(arrays, row, positions[index]);
            if (arrays->dtype == WF_UINT32) {
                ((uint32_t *)arrays[1].data)[row * arrays->length + index] = (uint32_t)key;
            } else {
                ((uint64_t *)arrays[1].data)[row * arrays->length + index] = key;
            }
        }
    }
}

static void order_rows(rt_run *run, const void *arguments, int64_t first, int64_t last,
                       void *scratch) {
    (void)run;
    const rt_rows *arrays = arguments;
    int64_t *positions = scratch;
    for (int64_t row = first; row < last; row++) {
        rt_order_row(arrays, row, positions);
        for (int64_t index = 0; index < arrays[1].length; index++) {
            ((int64_t *)arrays[1].data)[row * arrays[1].length + index] = positions[index];
        }
    }
}

int64_t wf_rt_sort(rt_run *run, const rt_rows *arrays) {
    return wf_rt_launch(run, sort_rows, arrays, arrays->count, arrays->length, 8 * arrays->length);
}

int64_t wf_rt_order(rt_run *run, const rt_rows *arrays) {
    return wf_rt_launch(run, order_rows, arrays, arrays->count, arrays->length, 8 * arrays->length);
}
