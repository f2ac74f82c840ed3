// The functions of an rt_matrix_kernels, which matrix.h describes.
//
// Each element takes its products in order, and with the same rounding in a product as in a
// substitution. So a real row that repeats another cancels exactly, wherever the blocks end.
#ifndef RUNTIME_ROUTINES_MATRICES_KERNELS_H
#define RUNTIME_ROUTINES_MATRICES_KERNELS_H

#include "runtime/routines/matrices/numbers.h"

enum {
    // A tile's sums take three quarters of the registers.
    TILE_ROWS = 6,
    TILE_VECTORS = VECTOR_BYTES == 64 ? 4 : 2,
    // The rows of b that are packed at a time take half of a small first cache.
    PACKED_ROWS = 16 * 1024 / (TILE_VECTORS * VECTOR_BYTES),
};

#define UNROLLED _Pragma("GCC unroll 8")

// Products --------------------------------------------------------------------------------------

// A complex product is a real one of twice the depth: each real part of a meets a row of b, and
// each imaginary part meets that row times i.
typedef struct strip {
    const rt_matrix *a;
    const rt_matrix *c;
    int64_t first_inner;
    int64_t first_vector;
    int64_t depth;
    vector packed[PACKED_ROWS][TILE_VECTORS];
} strip;

INLINE void pack_strip(strip *s, const rt_matrix *b, int vectors) {
    real sign = s->a->is_conjugated ? -1 : 1;
    s->depth = 0;
    for (int64_t row = s->first_inner; row < b->rows && s->depth < PACKED_ROWS; row++) {
        const vector *from = (const vector *)rt_element(b, row, 0) + s->first_vector;
        vector *to = s->packed[s->depth];
        UNROLLED for (int v = 0; v < vectors; v++) {
            to[v] = from[v];
            if (b->is_complex) {
                s->packed[s->depth + 1][v] = times_i(from[v]) * sign;
            }
        }
        s->depth += b->is_complex ? 2 : 1;
    }
}

INLINE void subtract_tile(const strip *s, int64_t top, int rows, int vectors) {
    vector sums[TILE_ROWS][TILE_VECTORS];
    char *c = (char *)rt_element(s->c, top, 0) + (s->first_vector * VECTOR_BYTES);
    int64_t c_step = s->c->row_step;
    UNROLLED for (int row = 0; row < rows; row++) {
        UNROLLED for (int v = 0; v < vectors; v++) {
            sums[row][v] = ((vector *)(c + row * c_step))[v];
        }
    }
    const char *a = rt_element(s->a, top, s->first_inner);
    int64_t two_steps = s->a->column_step * (s->a->is_complex ? 1 : 2);
    int64_t step = s->a->is_complex ? (int64_t)sizeof(real) : s->a->column_step;
    for (int64_t k = 0, at = 0; k < s->depth; k++, at += step, step = two_steps - step) {
        UNROLLED for (int row = 0; row < rows; row++) {
            vector factor = splat(*(const real *)(a + row * s->a->row_step + at));
            UNROLLED for (int v = 0; v < vectors; v++) {
                sums[row][v] = SUBTRACT_PRODUCT(sums[row][v], factor, s->packed[k][v]);
            }
        }
    }
    UNROLLED for (int row = 0; row < rows; row++) {
        UNROLLED for (int v = 0; v < vectors; v++) {
            ((vector *)(c + row * c_step))[v] = sums[row][v];
        }
    }
}

INLINE void subtract_strip(strip *s, const rt_matrix *b, int vectors) {
    int64_t packed_rows = b->is_complex ? PACKED_ROWS / 2 : PACKED_ROWS;
    for (s->first_inner = 0; s->first_inner < b->rows; s->first_inner += packed_rows) {
        pack_strip(s, b, vectors);
        int64_t row = 0;
        for (; row + TILE_ROWS <= s->c->rows; row += TILE_ROWS) {
            subtract_tile(s, row, TILE_ROWS, vectors);
        }
        for (; row + 2 <= s->c->rows; row += 2) {
            subtract_tile(s, row, 2, vectors);
        }
        if (row < s->c->rows) {
            subtract_tile(s, row, 1, vectors);
        }
    }
    s->first_vector += vectors;
}

static TARGET void subtract_product(const rt_matrix *c, const rt_matrix *a, const rt_matrix *b) {
    strip s; // too large to clear
    s.a = a;
    s.c = c;
    s.first_vector = 0;
    for (int64_t count = vectors_in_row(c); s.first_vector < count;) {
        if (count - s.first_vector >= TILE_VECTORS) {
            subtract_strip(&s, b, TILE_VECTORS);
        } else if (count - s.first_vector >= 2) {
            subtract_strip(&s, b, 2);
        } else {
            subtract_strip(&s, b, 1);
        }
    }
}

// Substitution ----------------------------------------------------------------------------------

// Solves for one row of x, which starts at `strip_of_x`, given the `known` rows before it.
INLINE void substitute_row(const rt_matrix *a, rt_triangle part, int64_t known, vector *strip_of_x,
                           int64_t stride, int vectors, bool is_complex) {
    int64_t direction = part == RT_UPPER ? -1 : 1;
    int64_t first = part == RT_UPPER ? a->rows - 1 : 0;
    int64_t row = first + (known * direction);
    vector sums[TILE_VECTORS];
    UNROLLED for (int v = 0; v < vectors; v++) {
        sums[v] = strip_of_x[row * stride + v];
    }
    for (int64_t other = first; other != row; other += direction) {
        number factor = number_at(a, row, other, is_complex);
        UNROLLED for (int v = 0; v < vectors; v++) {
            vector x = strip_of_x[other * stride + v];
            sums[v] = SUBTRACT_PRODUCT(sums[v], splat(factor.re), x);
            if (is_complex) {
                sums[v] = SUBTRACT_PRODUCT(sums[v], splat(factor.im), times_i(x));
            }
        }
    }
    if (part != RT_UNIT_LOWER) {
        divisor diagonal = divisor_of(number_at(a, row, row, is_complex), is_complex);
        UNROLLED for (int v = 0; v < vectors; v++) {
            sums[v] = divide_vector(sums[v], diagonal, is_complex);
        }
    }
    UNROLLED for (int v = 0; v < vectors; v++) {
        strip_of_x[row * stride + v] = sums[v];
    }
}

INLINE void substitute_as(rt_matrix a, rt_triangle part, const rt_matrix *x, bool is_complex) {
    int64_t stride = x->row_step / VECTOR_BYTES;
    vector *next = (vector *)x->data;
    const vector *end = next + vectors_in_row(x);
    for (; end - next >= TILE_VECTORS; next += TILE_VECTORS) {
        for (int64_t known = 0; known < a.rows; known++) {
            substitute_row(&a, part, known, next, stride, TILE_VECTORS, is_complex);
        }
    }
    for (; next < end; next++) {
        for (int64_t known = 0; known < a.rows; known++) {
            substitute_row(&a, part, known, next, stride, 1, is_complex);
        }
    }
}

static TARGET void substitute(const rt_matrix *a, rt_triangle part, const rt_matrix *x) {
    a->is_complex ? substitute_as(*a, part, x, true) : substitute_as(*a, part, x, false);
}

// It takes single numbers until whole vectors are left. Both round alike, so the width of a vector
// changes no bits.
INLINE void eliminate_unknown_as(const real *restrict column, int64_t step, int64_t rows,
                                 real *restrict x, bool is_complex) {
    int64_t parts = is_complex ? 2 : 1;
    divisor diagonal = divisor_of(load_number(column + step * parts, is_complex), is_complex);
    number solved = divide(load_number(x + step * parts, is_complex), diagonal, is_complex);
    store_number(x + step * parts, solved, is_complex);
    int64_t at = (step + 1) * parts;
    for (; (rows * parts - at) % LANES != 0; at += parts) {
        number old = load_number(x + at, is_complex);
        number y = load_number(column + at, is_complex);
        number next = {old.re - y.re * solved.re, old.im - y.im * solved.re};
        store_number(x + at,
                     is_complex ? (number){next.re + y.im * solved.im, next.im - y.re * solved.im}
                                : next,
                     is_complex);
    }
    for (; at < rows * parts; at += LANES) {
        unaligned_vector *old = (unaligned_vector *)(x + at);
        *old =
            subtract_multiple(*old, solved, *(const unaligned_vector *)(column + at), is_complex);
    }
}

static TARGET void eliminate_unknown(const rt_matrix *a, int64_t step, void *x) {
    const real *column = rt_element(a, 0, step);
    a->is_complex ? eliminate_unknown_as(column, step, a->rows, x, true)
                  : eliminate_unknown_as(column, step, a->rows, x, false);
}

// Factors ---------------------------------------------------------------------------------------

// These round each product, as the generated code for small matrices does. So a small matrix has a
// pivot of 0 on every processor or on none.

INLINE int64_t find_pivot(const rt_matrix *a, int64_t step, bool is_complex) {
    int64_t best = step;
    real largest = magnitude(load_number(rt_element(a, step, step), is_complex), is_complex);
    for (int64_t row = step + 1; row < a->rows; row++) {
        real size = magnitude(load_number(rt_element(a, row, step), is_complex), is_complex);
        best = choose(size > largest, row, best);
        largest = size > largest ? size : largest;
    }
    return best;
}

INLINE void swap_rows(const rt_matrix *a, int64_t row, int64_t other, int64_t *order) {
    vector *x = rt_element(a, row, 0);
    vector *y = rt_element(a, other, 0);
    for (int64_t v = 0, count = vectors_in_row(a); v < count; v++) {
        vector old = x[v];
        x[v] = y[v];
        y[v] = old;
    }
    int64_t old = order[row];
    order[row] = order[other];
    order[other] = old;
}

// Each row's multiple of the pivot's row takes the place of the element that it eliminates. To that
// end the element is cleared, and the pivot's row is given a -1 there and zeros before it.
INLINE void eliminate_column(const rt_matrix *a, int64_t first, int64_t step, bool is_complex) {
    real parts = is_complex ? 2 : 1;
    real place = (real)(step - first) * parts;
    vector source[LINE_VECTORS];
    mask stays[LINE_VECTORS];
    UNROLLED for (int v = 0; v < LINE_VECTORS; v++) {
        vector lanes = lane_numbers() + (real)(v * LANES);
        vector line = ((vector *)rt_element(a, step, first))[v];
        source[v] = keep_where(lanes >= place + parts, line) - keep_where(lanes == place, splat(1));
        stays[v] = (lanes < place) | (lanes >= place + parts);
    }
    // Below a pivot of 0 there are only zeros, and 0 / 0 would spoil the determinant.
    number pivot = load_number(rt_element(a, step, step), is_complex);
    divisor by = divisor_of(magnitude(pivot, is_complex) == 0 ? (number){1, 0} : pivot, is_complex);
    for (int64_t row = step + 1; row < a->rows; row++) {
        number factor = divide(load_number(rt_element(a, row, step), is_complex), by, is_complex);
        vector *line = rt_element(a, row, first);
        UNROLLED for (int v = 0; v < LINE_VECTORS; v++) {
            line[v] =
                subtract_multiple(keep_where(stays[v], line[v]), factor, source[v], is_complex);
        }
    }
}

INLINE int64_t factor_line_as(rt_matrix a, int64_t first, int64_t *order, bool is_complex) {
    int64_t end = least(first + (RT_LINE_BYTES / a.element_bytes), a.rows - 1);
    int64_t swaps = 0;
    for (int64_t step = first; step < end; step++) {
        int64_t best = find_pivot(&a, step, is_complex);
        if (best != step) {
            swap_rows(&a, step, best, order);
            swaps++;
        }
        eliminate_column(&a, first, step, is_complex);
    }
    return swaps;
}

static TARGET int64_t factor_line(const rt_matrix *a, int64_t first, int64_t *order) {
    return a->is_complex ? factor_line_as(*a, first, order, true)
                         : factor_line_as(*a, first, order, false);
}

INLINE bool factor_hermitian_as(rt_matrix a, bool is_complex) {
    for (int64_t step = 0; step < a.rows; step++) {
        real *diagonal = rt_element(&a, step, step);
        if (*diagonal <= 0) {
            return false;
        }
        real root = sqrt(*diagonal);
        vector *source = rt_element(&a, step, 0);
        UNROLLED for (int v = 0; v < LINE_VECTORS; v++) {
            source[v] /= root;
        }
        for (int64_t row = step + 1; row < a.rows; row++) {
            number above = load_number(rt_element(&a, step, row), is_complex);
            vector *line = rt_element(&a, row, 0);
            UNROLLED for (int v = 0; v < LINE_VECTORS; v++) {
                line[v] = subtract_multiple(line[v], (number){above.re, -above.im}, source[v],
                                            is_complex);
            }
        }
        store_number(diagonal, (number){root, 0}, is_complex);
    }
    return true;
}

static TARGET bool factor_hermitian(const rt_matrix *a) {
    return a->is_complex ? factor_hermitian_as(*a, true) : factor_hermitian_as(*a, false);
}

#define MATRIX_KERNELS \
    {subtract_product, substitute, eliminate_unknown, factor_line, factor_hermitian}

#endif
