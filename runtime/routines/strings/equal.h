// Whether two strings have the same bytes.
#ifndef RUNTIME_ROUTINES_STRINGS_EQUAL_H
#define RUNTIME_ROUTINES_STRINGS_EQUAL_H

#include "runtime/integers.h"
#include "runtime/routines/byte_vectors.h"
#include "runtime/run.h"
#include "runtime/strings.h"

// The run may abandon huge texts, which then count as equal.
bool rt_texts_equal(rt_run *run, const char *a, const char *b, int64_t length);

// The same. One vector decides for short strings and for most that differ, with no call and no
// branch on their length.
static inline bool rt_strings_equal(rt_run *run, rt_bytes a, rt_bytes b) {
    typedef uint64_t words __attribute__((vector_size(sizeof(rt_byte_vector))));
    static const uint64_t ones_then_zeros[] = {UINT64_MAX, UINT64_MAX, 0, 0};
    const int64_t width = sizeof(rt_byte_vector);
    if (a.length != b.length || a.length == 0) {
        return a.length == b.length;
    }
    if (rt_stays_in_page((uintptr_t)a.data, width) && rt_stays_in_page((uintptr_t)b.data, width)) {
        const char *mask = (const char *)ones_then_zeros + width - least(a.length, width);
        words differences = (words)((rt_load_within_page((uintptr_t)a.data) ^
                                     rt_load_within_page((uintptr_t)b.data)) &
                                    *(const rt_byte_vector *)mask);
        bool starts_match = (differences[0] | differences[1]) == 0;
        if (a.length <= width || !starts_match) {
            return starts_match;
        }
    }
    return rt_texts_equal(run, a.data, b.data, a.length);
}

#endif
