// Compares pairs of strings.
#include "runtime/routines/strings/each.h"

enum {
    COMPARE_BYTE_CYCLES = 1
};

static void compare_span(const rt_string_span *span) {
    const rt_rows *arrays = span->arrays;
    bool *results = rt_row_of(&arrays[2], span->row, sizeof(bool));
    for (int64_t index = span->start; index < span->end; index++) {
        results[index] = rt_bytes_equal(rt_string_at(&arrays[0], span->row, index),
                                        rt_string_at(&arrays[1], span->row, index));
    }
}

int64_t wf_rt_equal_strings(rt_run *run, const rt_rows *arrays) {
    const rt_rows *longer = &arrays[arrays[1].length > arrays[0].length];
    return rt_for_each_string(
        run, (rt_string_work){compare_span, arrays, &arrays[2], longer, COMPARE_BYTE_CYCLES});
}
