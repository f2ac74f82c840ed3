// Bytes in vectors of 16, which every processor has, and a block of 64 as the bits of a word.
#ifndef RUNTIME_ROUTINES_BYTE_VECTORS_H
#define RUNTIME_ROUTINES_BYTE_VECTORS_H

#include <stdbool.h>
#include <stdint.h>

#include "runtime/cpu.h"

// For functions that must take on their caller's instructions, or its constant arguments.
#define RT_INLINE static inline __attribute__((always_inline))

typedef uint8_t rt_byte_vector __attribute__((vector_size(16), aligned(1), may_alias));

enum {
    RT_BLOCK_BYTES = 64,
    RT_BLOCK_VECTORS = RT_BLOCK_BYTES / sizeof(rt_byte_vector),
    RT_PAGE_BYTES = 4096, // or a multiple of it
};

// A bit for each byte of a block of comparisons' results, which are all zeros or all ones.
RT_INLINE uint64_t rt_bits_of_block(const rt_byte_vector *results);

#include RT_BYTE_BITS_HEADER

static inline bool rt_stays_in_page(uintptr_t at, int64_t bytes) {
    return at % RT_PAGE_BYTES <= (uintptr_t)(RT_PAGE_BYTES - bytes);
}

// A load that may reach outside a string. Memory is mapped in pages, so one that stays in pages
// where the string has bytes cannot fault. Callers ignore the bytes that are not theirs.
__attribute__((no_sanitize("address", "thread"))) static inline rt_byte_vector
rt_load_within_page(uintptr_t at) {
    return *(const rt_byte_vector *)at; // NOLINT(performance-no-int-to-ptr)
}

#endif
