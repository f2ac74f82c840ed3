// Arithmetic on counts.
#ifndef RUNTIME_INTEGERS_H
#define RUNTIME_INTEGERS_H

#include <stdbool.h>
#include <stdint.h>

static inline int64_t least(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static inline int64_t greatest(int64_t a, int64_t b) {
    return a > b ? a : b;
}

// For a condition that cannot be predicted, where ?: might become a branch.
static inline int64_t choose(bool condition, int64_t if_true, int64_t if_false) {
    return if_false ^ ((if_true ^ if_false) & -(int64_t)condition);
}

static inline int64_t divide_up(int64_t count, int64_t divisor) {
    return (count + divisor - 1) / divisor;
}

// How many bits it takes to write the value: 0 for 0.
static inline int bit_length(uint64_t value) {
    return value == 0 ? 0 : ((63 - __builtin_clzll(value)) & 63) + 1;
}

#endif
