// Real or complex numbers, and vectors of them, in which real and imaginary parts alternate. Every
// `is_complex` is a constant after inlining. The C file that includes this first defines:
//   REAL                       float or double
//   VECTOR_BYTES
//   TARGET                     the attribute that allows its instructions
//   SUBTRACT_PRODUCT(c, a, b)  c - a * b for vectors, rounded once if that is faster
//   SWAP_PARTS(x)              the vector with the lanes of each pair exchanged
#ifndef RUNTIME_ROUTINES_MATRICES_NUMBERS_H
#define RUNTIME_ROUTINES_MATRICES_NUMBERS_H

#include <tgmath.h>

#include "runtime/routines/matrices/matrix.h"

#define INLINE static inline __attribute__((always_inline)) TARGET

typedef REAL real;
typedef real vector __attribute__((vector_size(VECTOR_BYTES)));
typedef real unaligned_vector __attribute__((vector_size(VECTOR_BYTES), aligned(sizeof(real))));
typedef __typeof__((vector){0} < (vector){0}) mask;

enum {
    LANES = VECTOR_BYTES / sizeof(real),
    LINE_VECTORS = RT_LINE_BYTES / VECTOR_BYTES,
};

typedef struct number {
    real re;
    real im;
} number;

// Smith's method, which squares nothing: x / d is x * factor / scale.
typedef struct divisor {
    number factor;
    real scale;
} divisor;

INLINE number load_number(const real *parts, bool is_complex) {
    return (number){parts[0], is_complex ? parts[1] : 0};
}

INLINE void store_number(real *parts, number x, bool is_complex) {
    parts[0] = x.re;
    if (is_complex) {
        parts[1] = x.im;
    }
}

INLINE number number_at(const rt_matrix *a, int64_t row, int64_t column, bool is_complex) {
    number x = load_number(rt_element(a, row, column), is_complex);
    return (number){x.re, a->is_conjugated ? -x.im : x.im};
}

// Good enough to compare elements by, and cheaper than a complex number's true magnitude.
INLINE real magnitude(number x, bool is_complex) {
    return is_complex ? fabs(x.re) + fabs(x.im) : fabs(x.re);
}

INLINE number multiply(number x, number y, bool is_complex) {
    return is_complex ? (number){x.re * y.re - x.im * y.im, x.re * y.im + x.im * y.re}
                      : (number){x.re * y.re, 0};
}

INLINE divisor divisor_of(number d, bool is_complex) {
    if (!is_complex || d.im == 0) {
        return (divisor){{1, 0}, d.re};
    }
    if (fabs(d.im) <= fabs(d.re)) {
        real ratio = d.im / d.re;
        return (divisor){{1, -ratio}, d.re + d.im * ratio};
    }
    real ratio = d.re / d.im;
    return (divisor){{ratio, -1}, d.im + d.re * ratio};
}

INLINE number divide(number x, divisor d, bool is_complex) {
    x = is_complex ? multiply(x, d.factor, true) : x;
    return (number){x.re / d.scale, is_complex ? x.im / d.scale : 0};
}

// Vectors ---------------------------------------------------------------------------------------

INLINE vector splat(real x) {
    return x - (vector){0};
}

INLINE vector lane_numbers(void) {
    vector numbers = {0};
    for (int lane = 0; lane < LANES; lane++) {
        numbers[lane] = (real)lane;
    }
    return numbers;
}

INLINE vector keep_where(mask condition, vector x) {
    return (vector)(condition & (mask)x);
}

INLINE vector times_i(vector x) {
    vector signs = {0};
#pragma GCC unroll 16
    for (int lane = 0; lane < LANES; lane++) {
        signs[lane] = lane % 2 == 0 ? -1 : 1;
    }
    return SWAP_PARTS(x) * signs;
}

INLINE vector subtract_multiple(vector x, number factor, vector y, bool is_complex) {
    x -= y * factor.re;
    return is_complex ? x - times_i(y) * factor.im : x;
}

INLINE vector divide_vector(vector x, divisor d, bool is_complex) {
    return (is_complex ? x * d.factor.re + times_i(x) * d.factor.im : x) / d.scale;
}

INLINE int64_t vectors_in_row(const rt_matrix *a) {
    return divide_up(a->columns * a->element_bytes, VECTOR_BYTES);
}

#endif
