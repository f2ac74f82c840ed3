// The solvers of linalg.c, which includes this once for each dtype after defining:
//   SCALAR               the type of an element
//   WIDE_SCALAR          the same in long doubles
//   TYPED(prefix, name)  a name with LAPACK's letter for the type in the middle
//   BLAS_IS_COMPLEX      1 or 0
#define OWN(name) TYPED(, _##name)
#if BLAS_IS_COMPLEX
#define BLAS_FACTOR(value) (&(SCALAR){value})
#define BLAS_SQUARE TYPED(cblas_, herk)
#else
#define BLAS_FACTOR(value) (value)
#define BLAS_SQUARE TYPED(cblas_, syrk)
#endif

// Good enough to compare elements by, and cheaper than a complex number's true magnitude.
static inline double OWN(magnitude)(SCALAR x) {
    return fabs(creal(x)) + fabs(cimag(x));
}

static inline void OWN(swap)(SCALAR *x, SCALAR *y) {
    SCALAR old_x = *x;
    *x = *y;
    *y = old_x;
}

static inline void OWN(copy)(SCALAR *restrict to, const SCALAR *restrict from, int64_t count) {
    for (int64_t i = 0; i < count; i++) {
        to[i] = from[i];
    }
}

static inline void OWN(subtract)(SCALAR *restrict target, SCALAR multiple,
                                 const SCALAR *restrict source, int64_t first, int64_t end) {
    for (int64_t i = first; i < end; i++) {
        target[i] -= multiple * source[i];
    }
}

#include "runtime/routines/linalg_blocks.h"

static VIEW OWN(square)(const problem *p, const SCALAR *a) {
    return (VIEW){(SCALAR *)a, (blasint)p->n, (blasint)p->n, (blasint)p->n};
}

static void OWN(copy_matrix)(const problem *p, SCALAR *to, const SCALAR *from, int64_t count) {
    rt_move_bytes(p->run, to, from, count * (int64_t)sizeof(SCALAR));
}

// LU --------------------------------------------------------------------------------------------

// As getrf does: step i swaps row i with row pivots[i], which counts from 1.
static void OWN(plain_lu)(SCALAR *a, int64_t n, lapack_int *pivots) {
    for (int64_t step = 0; step < n; step++) {
        SCALAR *column = a + step * n;
        int64_t best = step;
        double largest = OWN(magnitude)(column[step]);
        for (int64_t row = step + 1; row < n; row++) {
            double size = OWN(magnitude)(column[row]);
            best = size > largest ? row : best;
            largest = size > largest ? size : largest;
        }
        pivots[step] = (lapack_int)best + 1;
        for (int64_t other = 0; other < n; other++) {
            OWN(swap)(&a[other * n + step], &a[other * n + best]);
        }
        SCALAR pivot = largest == 0 ? 1 : column[step];
        for (int64_t row = step + 1; row < n; row++) {
            column[row] /= pivot;
        }
        for (int64_t other = step + 1; other < n; other++) {
            OWN(subtract)(a + other * n, a[other * n + step], column, step + 1, n);
        }
    }
}

// Leaves both factors of a in the scratch, and returns the pivots, or NULL if it was abandoned.
static const lapack_int *OWN(factor_lu)(const problem *p) {
    SCALAR *factors = p->scratch;
    lapack_int *pivots = (lapack_int *)(factors + p->n * p->n);
    OWN(copy_matrix)(p, factors, p->a, p->n * p->n);
    if (p->n <= MOST_PLAIN_ROWS) {
        OWN(plain_lu)(factors, p->n, pivots);
        return pivots;
    }
    return OWN(library_lu)(p->run, OWN(square)(p, factors), pivots) ? pivots : NULL;
}

static void OWN(determinant)(const problem *p) {
    // The product is kept within this factor of 1, so it only overflows if the result does.
    const long double unit = 0x1p8192L;
    const lapack_int *pivots = OWN(factor_lu)(p);
    if (pivots == NULL) {
        return;
    }
    const SCALAR *factors = p->scratch;
    WIDE_SCALAR product = 1;
    int64_t units = 0;
    for (int64_t i = 0; i < p->n; i++) {
        SCALAR pivot = factors[i * p->n + i];
        product *= pivots[i] == i + 1 ? pivot : -pivot;
        long double size = fabs(creal(product)) + fabs(cimag(product));
        if (size > unit || size < 1 / unit) {
            product *= size > unit ? 1 / unit : unit;
            units += size > unit ? 1 : -1;
        }
    }
    for (; units != 0; units += units > 0 ? -1 : 1) {
        product *= units > 0 ? unit : 1 / unit;
    }
    *(SCALAR *)p->result = (SCALAR)product;
}

// Systems ---------------------------------------------------------------------------------------

static void OWN(plain_substitute)(const problem *p, const SCALAR *a, triangle part, SCALAR *x) {
    int64_t n = p->n;
    for (int64_t done = 0; done < n && (n <= MOST_PLAIN_ROWS || !rt_abandons(p->run)); done++) {
        int64_t step = part == UPPER ? n - 1 - done : done;
        const SCALAR *column = a + step * n;
        if (part != UNIT_LOWER) {
            x[step] /= column[step];
        }
        OWN(subtract)(x, x[step], column, part == UPPER ? 0 : step + 1, part == UPPER ? step : n);
    }
}

// The same for a few columns at once, copied side by side so that the loops over them vectorise.
static void OWN(substitute_group)(const SCALAR *a, int64_t n, triangle part, SCALAR *x,
                                  int64_t stride, int64_t count) {
    SCALAR rows[MOST_PLAIN_ROWS][GROUP_COLUMNS];
    for (int64_t row = 0; row < n; row++) {
        for (int64_t i = 0; i < GROUP_COLUMNS; i++) {
            rows[row][i] = i < count ? x[i * stride + row] : 0;
        }
    }
    for (int64_t done = 0; done < n; done++) {
        int64_t step = part == UPPER ? n - 1 - done : done;
        const SCALAR *column = a + step * n;
        SCALAR solved[GROUP_COLUMNS];
        OWN(copy)(solved, rows[step], GROUP_COLUMNS);
        for (int64_t i = 0; part != UNIT_LOWER && i < GROUP_COLUMNS; i++) {
            solved[i] /= column[step];
        }
        for (int64_t i = 0; i < count; i++) {
            x[i * stride + step] = solved[i];
        }
        int64_t end = part == UPPER ? step : n;
        for (int64_t row = part == UPPER ? 0 : step + 1; row < end; row++) {
            OWN(subtract)(rows[row], column[row], solved, 0, GROUP_COLUMNS);
        }
    }
}

// Solves in place for the result, whose columns are `stride` apart.
static void OWN(substitute)(const problem *p, const SCALAR *a, triangle part, int64_t stride) {
    SCALAR *x = p->result;
    if (p->k <= MOST_SINGLE_COLUMNS || p->k > INT32_MAX) {
        for (int64_t column = 0; column < p->k; column++) {
            OWN(plain_substitute)(p, a, part, x + column * stride);
        }
        return;
    }
    if (p->n <= MOST_PLAIN_ROWS) {
        for (int64_t column = 0; column < p->k && !rt_abandons(p->run); column += GROUP_COLUMNS) {
            int64_t count = p->k - column < GROUP_COLUMNS ? p->k - column : GROUP_COLUMNS;
            OWN(substitute_group)(a, p->n, part, x + column * stride, stride, count);
        }
        return;
    }
    OWN(divide_left)(p->run, OWN(square)(p, a), part,
                     (VIEW){x, (blasint)p->n, (blasint)p->k, (blasint)stride});
}

static void OWN(solve)(const problem *p) {
    const lapack_int *pivots = OWN(factor_lu)(p);
    if (pivots == NULL) {
        return;
    }
    const SCALAR *a = p->a;
    const SCALAR *b = p->b;
    const SCALAR *factors = p->scratch;
    int64_t n = p->n;
    bool has_failed = false;
    for (int64_t i = 0; i < n; i++) {
        has_failed |= factors[i * n + i] == 0 || isnan(OWN(magnitude)(a[i]));
    }
    for (int64_t column = 0; column < p->k && !rt_abandons(p->run); column++) {
        SCALAR *x = (SCALAR *)p->result + column * (n + 1);
        for (int64_t i = 0; i < n; i++) {
            x[i] = b[column * n + i];
        }
        for (int64_t i = 0; i < n; i++) {
            OWN(swap)(&x[i], &x[pivots[i] - 1]);
        }
        x[n] = has_failed ? 1 : 0;
    }
    OWN(substitute)(p, factors, UNIT_LOWER, n + 1);
    OWN(substitute)(p, factors, UPPER, n + 1);
}

static void OWN(solve_lower)(const problem *p) {
    OWN(copy_matrix)(p, p->result, p->b, p->n * p->k);
    OWN(substitute)(p, p->a, LOWER, p->n);
}

// Cholesky --------------------------------------------------------------------------------------

static bool OWN(plain_cholesky)(SCALAR *a, int64_t n) {
    for (int64_t step = 0; step < n; step++) {
        SCALAR *column = a + step * n;
        if (creal(column[step]) <= 0) {
            return false;
        }
        column[step] = sqrt(creal(column[step]));
        for (int64_t row = step + 1; row < n; row++) {
            column[row] /= creal(column[step]);
        }
        for (int64_t other = step + 1; other < n; other++) {
            OWN(subtract)(a + other * n, (SCALAR)conj(column[other]), column, other, n);
        }
    }
    return true;
}

static void OWN(cholesky)(const problem *p) {
    SCALAR *factor = p->result;
    OWN(copy_matrix)(p, factor, p->a, p->n * p->n);
    bool is_factored = p->n <= MOST_PLAIN_ROWS
                           ? OWN(plain_cholesky)(factor, p->n)
                           : OWN(library_cholesky)(p->run, OWN(square)(p, factor));
    for (int64_t column = 0; column < p->n && !rt_abandons(p->run); column++) {
        for (int64_t row = 0; row < (is_factored ? column : p->n); row++) {
            factor[column * p->n + row] = row < column ? 0 : NAN;
        }
    }
}

#undef OWN
#undef SCALAR
#undef WIDE_SCALAR
#undef TYPED
#undef VIEW
#undef BLAS_IS_COMPLEX
#undef BLAS_FACTOR
#undef BLAS_SQUARE
