// Compares pairs of strings.
#include "runtime/routines/strings/equal.h"

#include "runtime/routines/strings/each.h"

bool rt_texts_equal(rt_run *run, const char *a, const char *b, int64_t length) {
    for (int64_t start = 0, end = 0; a != b && (end = rt_stretch_end(run, start, length)) > start;
         start = end) {
        if (memcmp(a + start, b + start, (size_t)(end - start)) != 0) {
            return false;
        }
    }
    return true;
}

static void compare_span(const rt_string_span *span) {
    rt_items left = rt_items_of(&span->arrays[0], span->row);
    rt_items right = rt_items_of(&span->arrays[1], span->row);
    bool *results = rt_row_of(&span->arrays[2], span->row, sizeof(bool));
    for (int64_t index = span->start, end = span->end; index < end; index++) {
        results[index] =
            rt_strings_equal(span->run, rt_string_in(left, index), rt_string_in(right, index));
    }
}

int64_t wf_rt_equal_strings(rt_run *run, const rt_rows *arrays) {
    const rt_rows *longer = &arrays[arrays[1].length > arrays[0].length];
    return rt_for_each_string(
        run, (rt_string_work){compare_span, arrays, &arrays[2], longer, RT_VECTOR_BYTE_CYCLES});
}
