// This thread's floating-point mode, read and written apart from the runtime's own code.
#ifndef TESTS_SUPPORT_FLOAT_MODE_H
#define TESTS_SUPPORT_FLOAT_MODE_H

#ifdef __aarch64__
#include <fpu_control.h>

enum {
    IEEE_MODE = 0,
    // Default NaNs, flush-to-zero and rounding up.
    HOSTILE_MODE = 1 << 25 | 1 << 24 | 1 << 22,
};

static inline unsigned float_mode(void) {
    fpu_control_t mode = 0;
    _FPU_GETCW(mode);
    return mode;
}

static inline void set_float_mode(unsigned mode) {
    _FPU_SETCW(mode);
}
#else
#include <xmmintrin.h>

enum {
    IEEE_MODE = 0x1f80,
    // Flush-to-zero, denormals-are-zero and rounding up, with every exception masked.
    HOSTILE_MODE = 0x8000 | 0x0040 | 0x4000 | IEEE_MODE,
};

static inline unsigned float_mode(void) {
    return _mm_getcsr() & ~(unsigned)_MM_EXCEPT_MASK;
}

static inline void set_float_mode(unsigned mode) {
    _mm_setcsr(mode);
}
#endif

#endif
