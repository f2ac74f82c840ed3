// Numbering distinct values, by sorting.
#include "runtime/routines/rows.h"

static void number_rows(rt_run *run, const void *arguments, int64_t first, int64_t last,
                        void *scratch) {
    (void)run;
    const rt_rows *arrays = arguments;
    int64_t length = arrays->length;
    int64_t *positions = scratch;
    for (int64_t row = first; row < last; row++) {
        int64_t *numbers = (int64_t *)arrays[1].data + row * arrays[1].length;
        rt_order_row(arrays, row, positions);
        int64_t leader = 0;
        for (int64_t index = 0; index < length; index++) {
            if (index == 0 ||
                key_at(arrays, row, positions[index]) != key_at(arrays, row, leader)) {
                leader = positions[index];
            }
            numbers[positions[index]] = leader;
        }
        int64_t count = 0;
        for (int64_t index = 0; index < length; index++) {
            if (numbers[index] == index) {
                numbers[length + count] = index;
                numbers[index] = count++;
            } else {
                numbers[index] = numbers[numbers[index]];
            }
        }
        numbers[2 * length] = count;
    }
}

int64_t wf_rt_unique(rt_run *run, const rt_rows *arrays) {
    return wf_rt_launch(run, number_rows, arrays, arrays->count, arrays->length,
                        8 * arrays->length);
}
