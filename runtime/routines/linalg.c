// Linear algebra, threaded across the batch. This is the only file that needs LAPACKE and OpenBLAS.
//
// The serial OpenBLAS hands out its work buffers without a lock, so two calls at once can give
// wrong results. Calls to it take turns, and matrices that gain little from it go through plain
// loops. Only sizes decide which, so results don't depend on the number of threads.
#include <cblas.h>
#include <inttypes.h>
#include <lapacke.h>
#include <pthread.h>
#include <stdatomic.h>
#include <tgmath.h>

#include "runtime/error.h"
#include "runtime/headroom.h"
#include "runtime/integers.h"
#include "runtime/run.h"

enum {
    // Up to here, plain loops on two threads are about as fast as OpenBLAS on one.
    MOST_PLAIN_ROWS = 32,
    // Solving for columns together starts with a copy, which it takes more than this to repay.
    MOST_SINGLE_COLUMNS = 2,
    // Two SSE vectors of floats.
    GROUP_COLUMNS = 8,
    // What a matrix costs however small it is.
    CYCLES_PER_MATRIX = 100,
    // OpenBLAS's work buffer on x86-64, which is its largest, with some to spare.
    LIBRARY_BUFFER_BYTES = 129 << 20,
    // Halves start at a multiple of this, which suits the library's register tiles.
    BLOCK_ROWS = 32,
};

// The products in one call of the library, times the bytes of their real multiplications' operands:
// 1,024^3 for float32. That is some 20 ms with AVX2, and long enough to run at full speed.
#define MOST_CALL_WORK 0x1p32

static pthread_mutex_t library_lock = PTHREAD_MUTEX_INITIALIZER;
static bool is_library_closed;
static _Thread_local bool is_in_library;

static void leave_library(void) {
    is_in_library = false;
    pthread_mutex_unlock(&library_lock);
}

// Returns false if the run abandons its work, or has failed.
static bool enter_library(rt_run *run) {
    while (!rt_abandons(run)) {
        struct timespec end = rt_end_of_nap();
        if (pthread_mutex_clocklock(&library_lock, CLOCK_MONOTONIC, &end) != 0) {
            continue;
        }
        if (!is_library_closed) {
            is_in_library = true;
            return true;
        }
        leave_library();
        rt_fail_in_kernel(run, WF_UNAVAILABLE, "the process is exiting");
        break;
    }
    return false;
}

static void wait_for_library(void) {
    pthread_mutex_lock(&library_lock);
}

// The child of a fork must not find the lock held by a thread that it lacks.
__attribute__((constructor(RT_LIBRARY_FORK_PRIORITY))) static void prepare_for_fork(void) {
    pthread_atfork(wait_for_library, leave_library, leave_library);
}

// OpenBLAS's destructor comes later, and frees what another thread's call would still be using.
__attribute__((destructor(RT_LIBRARY_FORK_PRIORITY))) static void close_library(void) {
    // A signal's handler may call exit() on the thread that has the lock.
    if (!is_in_library) {
        wait_for_library();
    }
    is_library_closed = true;
    leave_library();
}

static blasint half_of(blasint size) {
    return size < 2 * BLOCK_ROWS ? size / 2 : size / (2 * BLOCK_ROWS) * BLOCK_ROWS;
}

// OpenBLAS maps its buffer in the first call and keeps it. If that fails, it tries for ever.
static bool prepare_library(void) {
    static atomic_bool is_prepared;
    if (!is_prepared && rt_has_headroom(LIBRARY_BUFFER_BYTES)) {
        wait_for_library();
        if (!is_library_closed) {
            LAPACKE_sgetrf_work(LAPACK_COL_MAJOR, 1, 1, &(float){1}, 1, &(lapack_int){0});
        }
        leave_library();
        is_prepared = true;
    }
    return is_prepared;
}

// One matrix of the batch. Matrices are stored column by column.
typedef struct problem {
    rt_run *run;
    int64_t n; // a is n by n
    int64_t k; // b is n by k
    const void *a;
    const void *b;
    void *result;
    void *scratch; // room for a copy of a, and then for n pivots
} problem;

typedef void solver(const problem *p);

typedef enum triangle {
    LOWER,
    UNIT_LOWER, // with ones for a diagonal
    UPPER,
} triangle;

#define SCALAR float
#define WIDE_SCALAR long double
#define TYPED(prefix, name) prefix##s##name
#define BLAS_IS_COMPLEX 0
#include "runtime/routines/linalg_solvers.h"

#define SCALAR double
#define WIDE_SCALAR long double
#define TYPED(prefix, name) prefix##d##name
#define BLAS_IS_COMPLEX 0
#include "runtime/routines/linalg_solvers.h"

#define SCALAR float complex
#define WIDE_SCALAR long double complex
#define TYPED(prefix, name) prefix##c##name
#define BLAS_IS_COMPLEX 1
#include "runtime/routines/linalg_solvers.h"

#define SCALAR double complex
#define WIDE_SCALAR long double complex
#define TYPED(prefix, name) prefix##z##name
#define BLAS_IS_COMPLEX 1
#include "runtime/routines/linalg_solvers.h"

// By whether the elements are complex, and then whether their parts are doubles.
typedef solver *const solver_table[2][2];
#define SOLVERS(name) ((solver_table){{s_##name, d_##name}, {c_##name, z_##name}})

typedef struct batch {
    const rt_rows *a;
    const rt_rows *b; // may be NULL
    const rt_rows *result;
    bool is_complex;
    int64_t n;
    int64_t k;
    int64_t result_elements;
    bool needs_scratch;
    // The textbook count of operations, in multiples of n^3 / 3 and of n^2 k.
    int factoring_work;
    int solving_work;
    solver *solve;
} batch;

static int64_t side_of_square(int64_t area) {
    return llround(sqrt((double)area));
}

static batch batch_of(const rt_rows *arrays, int operand_count) {
    batch all = {arrays, operand_count == 2 ? &arrays[1] : NULL, &arrays[operand_count]};
    int64_t side = side_of_square(arrays->length);
    all.is_complex = side * side != arrays->length;
    all.n = all.is_complex ? side_of_square(arrays->length / 2) : side;
    if (all.b != NULL && all.n > 0) {
        all.k = all.b->length / (all.is_complex ? 2 * all.n : all.n);
    }
    return all;
}

static int64_t row_bytes(const rt_rows *rows) {
    return rows->length * (int64_t)wf_dtype_size((wf_dtype)rows->dtype);
}

static void *row_at(const rt_rows *rows, int64_t row) {
    return rows == NULL || rows->length == 0 ? NULL : (char *)rows->data + row * row_bytes(rows);
}

static void solve_each(rt_run *run, const void *arguments, int64_t first, int64_t last,
                       void *scratch) {
    const batch *all = arguments;
    for (int64_t row = first; row < last; row++) {
        all->solve(&(problem){run, all->n, all->k, row_at(all->a, row), row_at(all->b, row),
                              row_at(all->result, row), scratch});
    }
}

// A graph in text form can call a routine with rows of any length.
static bool lengths_agree(const batch *all) {
    int64_t parts = all->is_complex ? 2 : 1;
    return all->a->length == parts * all->n * all->n &&
           (all->b == NULL || all->b->length == parts * all->n * all->k) &&
           all->result->length == parts * all->result_elements;
}

// A complex product and sum take four times as many as real ones.
static double count_flops(const batch *all) {
    double n = (double)all->n;
    double each = n * n * ((all->factoring_work * n / 3) + (all->solving_work * (double)all->k));
    return each * (all->is_complex ? 4 : 1);
}

static int64_t launch(rt_run *run, batch all, const solver_table solvers) {
    if (!lengths_agree(&all)) {
        run->status = rt_error(run->error, WF_INVALID_ARGUMENT,
                               "rows of %" PRId64 " floats are not square matrices that fit the "
                               "routine's other lengths",
                               all.a->length);
        return 0;
    }
    all.solve = solvers[all.is_complex][all.a->dtype == WF_FLOAT64];
    double work = (double)all.a->length * ((double)all.n / 3 + (double)all.k);
    int64_t cycles = CYCLES_PER_MATRIX + (int64_t)fmin(work, INT32_MAX);
    int64_t scratch =
        all.needs_scratch ? row_bytes(all.a) + all.n * (int64_t)sizeof(lapack_int) : 0;
    int64_t count = all.result->length > 0 ? all.result->count : 0;
    if (count > 0 && all.n > MOST_PLAIN_ROWS && !prepare_library()) {
        run->status = rt_error(run->error, WF_RESOURCE_EXHAUSTED,
                               "cannot allocate %d bytes for OpenBLAS", LIBRARY_BUFFER_BYTES);
        return 0;
    }
    run->routine_flops = (double)count * count_flops(&all);
    return wf_rt_launch(run, solve_each, &all, count, cycles, scratch);
}

int64_t wf_rt_determinant(rt_run *run, const rt_rows *arrays) {
    batch all = batch_of(arrays, 1);
    all.is_complex = all.result->length == 2; // which an empty matrix doesn't show
    all.result_elements = 1;
    all.needs_scratch = true;
    all.factoring_work = 2;
    return launch(run, all, SOLVERS(determinant));
}

int64_t wf_rt_solve(rt_run *run, const rt_rows *arrays) {
    batch all = batch_of(arrays, 2);
    all.k = all.n > 0 ? all.k : all.result->length; // empty columns still need their zeros
    all.result_elements = (all.n + 1) * all.k;
    all.needs_scratch = true;
    all.factoring_work = 2;
    all.solving_work = 2;
    return launch(run, all, SOLVERS(solve));
}

int64_t wf_rt_solve_lower(rt_run *run, const rt_rows *arrays) {
    batch all = batch_of(arrays, 2);
    all.result_elements = all.n * all.k;
    all.solving_work = 1;
    return launch(run, all, SOLVERS(solve_lower));
}

int64_t wf_rt_cholesky(rt_run *run, const rt_rows *arrays) {
    batch all = batch_of(arrays, 1);
    all.result_elements = all.n * all.n;
    all.factoring_work = 1;
    return launch(run, all, SOLVERS(cholesky));
}
