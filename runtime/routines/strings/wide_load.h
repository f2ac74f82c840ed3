// Loads of 16 bytes that reach outside a string. Memory is mapped in pages, so one that stays in
// pages where the string has bytes cannot fault. Callers ignore the bytes that are not theirs.
#ifndef RUNTIME_ROUTINES_STRINGS_WIDE_LOAD_H
#define RUNTIME_ROUTINES_STRINGS_WIDE_LOAD_H

#include <immintrin.h>
#include <stdint.h>

enum {
    RT_PAGE_BYTES = 4096
};

__attribute__((no_sanitize("address"))) static inline __m128i rt_load_within_page(uintptr_t at) {
    return _mm_loadu_si128((const __m128i *)at); // NOLINT(performance-no-int-to-ptr)
}

#endif
