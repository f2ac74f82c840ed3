// The type of key that a sorter's C file chose with KEY_BITS.
#ifndef RUNTIME_ROUTINES_SORTERS_KEY_H
#define RUNTIME_ROUTINES_SORTERS_KEY_H

#include <stdint.h>

#if KEY_BITS == 32
typedef uint32_t key;
#else
typedef uint64_t key;
#endif

// For functions whose arguments must become constants, and whose vectors must stay in registers.
#define INLINE static inline __attribute__((always_inline)) TARGET

#endif
