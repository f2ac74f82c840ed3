// The calls of LAPACK and BLAS, which linalg_solvers.h includes once for each dtype.
//
// One call cannot be cancelled, and keeps other threads from the library. So each function halves
// its work until a part is small enough for a call. Once the run abandons it, the values mean
// nothing. Only sizes decide the parts, so the bits are the same with and without a cancel flag.

typedef struct OWN(view) {
    SCALAR *data;
    blasint rows;
    blasint columns;
    blasint stride; // between columns
} OWN(view);

#define VIEW OWN(view)

static VIEW OWN(rows)(VIEW a, blasint first, blasint end) {
    return (VIEW){a.data + first, end - first, a.columns, a.stride};
}

static VIEW OWN(columns)(VIEW a, blasint first, blasint end) {
    return (VIEW){a.data + ((int64_t)first * a.stride), a.rows, end - first, a.stride};
}

static VIEW OWN(part)(VIEW a, blasint top, blasint bottom, blasint left, blasint right) {
    return OWN(rows)(OWN(columns)(a, left, right), top, bottom);
}

static bool OWN(is_small)(double products) {
    return products * sizeof(SCALAR) * (BLAS_IS_COMPLEX ? 2 : 1) <= MOST_CALL_WORK;
}

// c -= a b, or with `is_adjoint`, c -= a b*.
static void OWN(subtract_product)(rt_run *run, VIEW c, VIEW a, VIEW b, bool is_adjoint) {
    blasint inner = a.columns;
    if (OWN(is_small)((double)c.rows * c.columns * inner)) {
        if (enter_library(run)) {
            TYPED(cblas_, gemm)(CblasColMajor, CblasNoTrans,
                                is_adjoint ? CblasConjTrans : CblasNoTrans, c.rows, c.columns,
                                inner, BLAS_FACTOR(-1), a.data, a.stride, b.data, b.stride,
                                BLAS_FACTOR(1), c.data, c.stride);
            leave_library();
        }
        return;
    }
    blasint longest = (blasint)greatest(greatest(c.rows, c.columns), inner);
    blasint ends[] = {0, half_of(longest), longest};
    for (int half = 0; half < 2 && !rt_abandons(run); half++) {
        blasint first = ends[half];
        blasint end = ends[half + 1];
        if (longest == c.columns) {
            OWN(subtract_product)(run, OWN(columns)(c, first, end), a,
                                  (is_adjoint ? OWN(rows) : OWN(columns))(b, first, end),
                                  is_adjoint);
        } else if (longest == c.rows) {
            OWN(subtract_product)(run, OWN(rows)(c, first, end), OWN(rows)(a, first, end), b,
                                  is_adjoint);
        } else {
            OWN(subtract_product)(run, c, OWN(columns)(a, first, end),
                                  (is_adjoint ? OWN(columns) : OWN(rows))(b, first, end),
                                  is_adjoint);
        }
    }
}

// x = a^-1 x, for a triangle of a.
static void OWN(divide_left)(rt_run *run, VIEW a, triangle part, VIEW x) {
    blasint n = a.rows;
    if (OWN(is_small)((double)n * n * x.columns / 2)) {
        if (enter_library(run)) {
            TYPED(cblas_, trsm)(CblasColMajor, CblasLeft, part == UPPER ? CblasUpper : CblasLower,
                                CblasNoTrans, part == UNIT_LOWER ? CblasUnit : CblasNonUnit, n,
                                x.columns, BLAS_FACTOR(1), a.data, a.stride, x.data, x.stride);
            leave_library();
        }
    } else if (x.columns > n) {
        OWN(divide_left)(run, a, part, OWN(columns)(x, 0, half_of(x.columns)));
        OWN(divide_left)(run, a, part, OWN(columns)(x, half_of(x.columns), x.columns));
    } else {
        blasint ends[] = {0, half_of(n), n};
        const blasint *early = &ends[part == UPPER];
        const blasint *late = &ends[part != UPPER];
        VIEW solved = OWN(rows)(x, early[0], early[1]);
        VIEW rest = OWN(rows)(x, late[0], late[1]);
        OWN(divide_left)(run, OWN(part)(a, early[0], early[1], early[0], early[1]), part, solved);
        OWN(subtract_product)(run, rest, OWN(part)(a, late[0], late[1], early[0], early[1]), solved,
                              false);
        OWN(divide_left)(run, OWN(part)(a, late[0], late[1], late[0], late[1]), part, rest);
    }
}

// x = x a*^-1, for the lower triangle of a.
static void OWN(divide_right)(rt_run *run, VIEW a, VIEW x) {
    blasint n = a.rows;
    blasint half = half_of(n);
    if (OWN(is_small)((double)n * n * x.rows / 2)) {
        if (enter_library(run)) {
            TYPED(cblas_, trsm)(CblasColMajor, CblasRight, CblasLower, CblasConjTrans, CblasNonUnit,
                                x.rows, n, BLAS_FACTOR(1), a.data, a.stride, x.data, x.stride);
            leave_library();
        }
    } else if (x.rows > n) {
        OWN(divide_right)(run, a, OWN(rows)(x, 0, half_of(x.rows)));
        OWN(divide_right)(run, a, OWN(rows)(x, half_of(x.rows), x.rows));
    } else {
        VIEW solved = OWN(columns)(x, 0, half);
        VIEW rest = OWN(columns)(x, half, n);
        OWN(divide_right)(run, OWN(part)(a, 0, half, 0, half), solved);
        OWN(subtract_product)(run, rest, solved, OWN(part)(a, half, n, 0, half), true);
        OWN(divide_right)(run, OWN(part)(a, half, n, half, n), rest);
    }
}

// c -= a a*, in the lower triangle.
static void OWN(subtract_square)(rt_run *run, VIEW c, VIEW a) {
    blasint n = c.rows;
    blasint half = half_of(n);
    if (OWN(is_small)((double)n * n * a.columns / 2)) {
        if (enter_library(run)) {
            BLAS_SQUARE(CblasColMajor, CblasLower, CblasNoTrans, n, a.columns, -1, a.data, a.stride,
                        1, c.data, c.stride);
            leave_library();
        }
    } else if (a.columns > n) {
        OWN(subtract_square)(run, c, OWN(columns)(a, 0, half_of(a.columns)));
        OWN(subtract_square)(run, c, OWN(columns)(a, half_of(a.columns), a.columns));
    } else {
        VIEW top = OWN(rows)(a, 0, half);
        VIEW bottom = OWN(rows)(a, half, n);
        OWN(subtract_square)(run, OWN(part)(c, 0, half, 0, half), top);
        OWN(subtract_product)(run, OWN(part)(c, half, n, 0, half), bottom, top, true);
        OWN(subtract_square)(run, OWN(part)(c, half, n, half, n), bottom);
    }
}

// As potrf, on the lower triangle. Returns whether it is positive definite.
static bool OWN(library_cholesky)(rt_run *run, VIEW a) {
    blasint n = a.rows;
    if (OWN(is_small)((double)n * n * n / 6)) {
        if (!enter_library(run)) {
            return false;
        }
        lapack_int failed = TYPED(LAPACKE_, potrf_work)(LAPACK_COL_MAJOR, 'L', n, a.data, a.stride);
        leave_library();
        return failed == 0;
    }
    blasint half = half_of(n);
    VIEW first = OWN(part)(a, 0, half, 0, half);
    VIEW below = OWN(part)(a, half, n, 0, half);
    VIEW rest = OWN(part)(a, half, n, half, n);
    if (!OWN(library_cholesky)(run, first)) {
        return false;
    }
    OWN(divide_right)(run, first, below);
    OWN(subtract_square)(run, rest, below);
    return OWN(library_cholesky)(run, rest);
}

// Takes the first `count` steps of the pivots.
static void OWN(swap_rows)(rt_run *run, VIEW a, const lapack_int *pivots, blasint count) {
    for (blasint column = 0; column < a.columns && !rt_abandons(run); column++) {
        SCALAR *x = OWN(columns)(a, column, column + 1).data;
        for (blasint i = 0; i < count; i++) {
            OWN(swap)(&x[i], &x[pivots[i] - 1]);
        }
    }
}

// As getrf, for no more columns than rows. Returns false if it was abandoned.
static bool OWN(library_lu)(rt_run *run, VIEW a, lapack_int *pivots) {
    blasint n = a.columns;
    if (OWN(is_small)((double)n * n * (a.rows - (n / 3.0)) / 2)) {
        if (!enter_library(run)) {
            return false;
        }
        TYPED(LAPACKE_, getrf_work)(LAPACK_COL_MAJOR, a.rows, n, a.data, a.stride, pivots);
        leave_library();
        return true;
    }
    blasint half = half_of(n);
    VIEW beside = OWN(part)(a, 0, half, half, n);
    VIEW below = OWN(part)(a, half, a.rows, 0, half);
    VIEW rest = OWN(part)(a, half, a.rows, half, n);
    if (!OWN(library_lu)(run, OWN(columns)(a, 0, half), pivots)) {
        return false;
    }
    OWN(swap_rows)(run, OWN(columns)(a, half, n), pivots, half);
    OWN(divide_left)(run, OWN(part)(a, 0, half, 0, half), UNIT_LOWER, beside);
    OWN(subtract_product)(run, rest, below, beside, false);
    if (!OWN(library_lu)(run, rest, pivots + half)) {
        return false;
    }
    OWN(swap_rows)(run, below, pivots + half, n - half);
    for (blasint i = half; i < n; i++) {
        pivots[i] += half;
    }
    return true;
}
