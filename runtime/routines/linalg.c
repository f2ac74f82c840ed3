// Linear algebra. Each matrix arrives column by column, and is worked on in a padded copy. Small
// ones go whole to one thread each, and all the threads work on a large one.
#include <inttypes.h>
#include <math.h>

#include "runtime/error.h"
#include "runtime/routines/matrices/blocks.h"

enum {
    // Solving for columns together starts with a copy, which it takes more than this to repay.
    MOST_SINGLE_COLUMNS = 2,
    // More right-hand sides than equations are taken in slabs of about this many elements.
    SLAB_ELEMENTS = 64 * 1024,
    // What a float of the operands costs, and how many operations take one more cycle.
    CYCLES_PER_FLOAT = 8,
    FLOPS_PER_CYCLE = 32,
};

typedef struct batch batch;

// One matrix of the batch.
typedef struct problem {
    rt_algebra how;
    const batch *all;
    rt_matrix a; // n by n
    rt_matrix b; // n by k
    char *result;
    char *memory; // for a slab of b, and then for what the factoring needs
} problem;

struct batch {
    rt_rows a; // first, since that is the address that a task is given
    rt_rows b; // has no length if the routine has no b
    rt_rows result;
    bool is_complex;
    int64_t n;
    int64_t k;
    int64_t result_elements;
    // The textbook count of operations, in multiples of n^3 / 3 and of n^2 k.
    int factoring_work;
    int solving_work;
    void (*solve)(const problem *p);
    int32_t element_bytes;
    int64_t slab_columns;
};

// Elements --------------------------------------------------------------------------------------

typedef struct wide_number {
    long double re;
    long double im;
} wide_number;

static inline wide_number read_number(const batch *all, const void *element) {
    int last = all->is_complex;
    if (all->a.dtype == WF_FLOAT64) {
        return (wide_number){*(const double *)element, last ? ((const double *)element)[last] : 0};
    }
    return (wide_number){*(const float *)element, last ? ((const float *)element)[last] : 0};
}

static inline void write_number(const batch *all, void *element, wide_number x) {
    for (int part = 0; part <= all->is_complex; part++) {
        if (all->a.dtype == WF_FLOAT64) {
            ((double *)element)[part] = (double)(part == 0 ? x.re : x.im);
        } else {
            ((float *)element)[part] = (float)(part == 0 ? x.re : x.im);
        }
    }
}

// Memory ----------------------------------------------------------------------------------------

// An odd number of lines spreads a column over all the sets of a cache.
static int64_t padded_bytes(const batch *all, int64_t columns) {
    return columns == 0
               ? 0
               : (divide_up(columns * all->element_bytes, RT_LINE_BYTES) | 1) * RT_LINE_BYTES;
}

static rt_matrix padded_matrix(const batch *all, char *data, int64_t columns) {
    return (rt_matrix){data,
                       all->n,
                       columns,
                       padded_bytes(all, columns),
                       all->element_bytes,
                       all->element_bytes,
                       all->is_complex};
}

// n rows, in columns that are `length` elements apart.
static rt_matrix by_columns(const batch *all, char *data, int64_t columns, int64_t length) {
    return (rt_matrix){data,
                       all->n,
                       columns,
                       all->element_bytes,
                       length * all->element_bytes,
                       all->element_bytes,
                       all->is_complex};
}

// The order of the rows follows the factors. It too gets whole lines.
static int64_t memory_bytes(const batch *all) {
    int64_t factoring = padded_bytes(all, all->n) + RT_LINE_BYTES;
    return rt_bytes_of(all->n, padded_bytes(all, all->slab_columns) +
                                   (all->factoring_work > 0 ? factoring : 0));
}

static rt_matrix working_copy(const problem *p, const rt_matrix *a) {
    char *data = p->memory + (a->rows * padded_bytes(p->all, p->all->slab_columns));
    rt_matrix copy = padded_matrix(p->all, data, a->rows);
    rt_load_matrix(&p->how, &copy, a, NULL);
    return copy;
}

static int64_t *order_after(const rt_matrix *copy) {
    return rt_element(copy, copy->rows, 0);
}

// Problems --------------------------------------------------------------------------------------

// The transpose has the same determinant, and is quicker to copy.
static void determinant(const problem *p) {
    // The product is kept within this factor of 1, so it only overflows if the result does.
    const long double unit = 0x1p8192L;
    rt_matrix transpose = rt_transposed(&p->a);
    rt_matrix factors = working_copy(p, &transpose);
    wide_number x = {rt_factor_lu(&p->how, &factors, order_after(&factors)) % 2 == 0 ? 1 : -1, 0};
    int64_t units = 0;
    for (int64_t i = 0; i < factors.rows; i++) {
        wide_number pivot = read_number(p->all, rt_element(&factors, i, i));
        x = factors.is_complex ? (wide_number){x.re * pivot.re - x.im * pivot.im,
                                               x.re * pivot.im + x.im * pivot.re}
                               : (wide_number){x.re * pivot.re, 0};
        long double size = fabsl(x.re) + fabsl(x.im);
        if (size > unit || size < 1 / unit) {
            long double scale = size > unit ? 1 / unit : unit;
            x = (wide_number){x.re * scale, x.im * scale};
            units += size > unit ? 1 : -1;
        }
    }
    for (; units != 0; units += units > 0 ? -1 : 1) {
        long double scale = units > 0 ? unit : 1 / unit;
        x = (wide_number){x.re * scale, x.im * scale};
    }
    write_number(p->all, p->result, x);
}

// Solves into x with both factors of an LU, or if `order` is NULL with a lower triangle.
static void solve_slabs(const problem *p, const rt_matrix *a, const int64_t *order,
                        const rt_matrix *x) {
    int64_t width = p->all->slab_columns;
    for (int64_t first = 0; first < x->columns && !rt_abandons(p->how.team.run); first += width) {
        int64_t end = least(first + width, x->columns);
        rt_matrix slab = padded_matrix(p->all, p->memory, end - first);
        rt_matrix given = rt_part(&p->b, 0, x->rows, first, end);
        rt_matrix solved = rt_part(x, 0, x->rows, first, end);
        rt_load_matrix(&p->how, &slab, &given, order);
        rt_divide_left(&p->how, a, order != NULL ? RT_UNIT_LOWER : RT_LOWER, &slab);
        if (order != NULL) {
            rt_divide_left(&p->how, a, RT_UPPER, &slab);
        }
        rt_store_matrix(&p->how, &solved, &slab, false);
    }
}

static void solve(const problem *p) {
    int64_t n = p->a.rows;
    rt_matrix factors = working_copy(p, &p->a);
    rt_factor_lu(&p->how, &factors, order_after(&factors));
    bool has_failed = false;
    for (int64_t i = 0; i < n; i++) {
        wide_number pivot = read_number(p->all, rt_element(&factors, i, i));
        wide_number given = read_number(p->all, rt_element(&p->a, i, 0));
        has_failed |= (pivot.re == 0 && pivot.im == 0) || isunordered(given.re, given.im);
    }
    rt_matrix x = by_columns(p->all, p->result, p->b.columns, n + 1);
    if (n > 0) {
        solve_slabs(p, &factors, order_after(&factors), &x);
    }
    wide_number flag = {has_failed ? 1 : 0, 0};
    RT_FOR_STRETCHES (p->how.team.run, column, 0, x.columns) {
        write_number(p->all, rt_element(&x, n, column), flag);
    }
}

static void solve_lower(const problem *p) {
    rt_matrix x = by_columns(p->all, p->result, p->b.columns, p->b.rows);
    if (x.columns > MOST_SINGLE_COLUMNS) {
        solve_slabs(p, &p->a, NULL, &x);
        return;
    }
    memcpy(x.data, p->b.data, (size_t)(x.columns * x.column_step));
    for (int64_t step = 0; step < x.rows && !rt_abandons(p->how.team.run); step++) {
        for (int64_t column = 0; column < x.columns; column++) {
            p->how.kernels->eliminate_unknown(&p->a, step, rt_element(&x, 0, column));
        }
    }
}

// A lower triangle column by column is its transpose row by row.
static void cholesky(const problem *p) {
    rt_matrix upper = rt_transposed(&p->a);
    rt_matrix factor = working_copy(p, &upper);
    bool is_factored = rt_factor_hermitian(&p->how, &factor);
    for (int64_t row = 0; !is_factored && row < upper.rows && !rt_abandons(p->how.team.run);
         row++) {
        for (int64_t column = row; column < upper.rows; column++) {
            write_number(p->all, rt_element(&factor, row, column), (wide_number){NAN, 0});
        }
    }
    upper.data = p->result;
    rt_store_matrix(&p->how, &upper, &factor, true);
}

// Batches ---------------------------------------------------------------------------------------

// The forms with FMA all give the same bits. Only a model whose level has it may use them, so that
// its results are the same on any processor.
static const rt_matrix_kernels *kernels_for(const rt_run *run, const rt_rows *a) {
    rt_cpu_level level = run->model->cpu_level >= RT_CPU_AVX2 ? run->cpu_level : RT_CPU_BASELINE;
    return a->dtype == WF_FLOAT32
               ? RT_AVX512_OR(level, &rt_matrices_avx512_32,
                              RT_AVX2_OR(level, &rt_matrices_avx2_32, &rt_matrices_baseline_32))
               : RT_AVX512_OR(level, &rt_matrices_avx512_64,
                              RT_AVX2_OR(level, &rt_matrices_avx2_64, &rt_matrices_baseline_64));
}

static char *row_at(const rt_rows *rows, int64_t row) {
    int64_t bytes = rows->dtype == WF_FLOAT32 ? sizeof(float) : sizeof(double);
    return rows->length == 0 ? NULL : (char *)rows->data + (row * rows->length * bytes);
}

static bool solve_row(rt_team team, const rt_rows *arrays, int64_t row, void *memory) {
    const batch *all = (const batch *)arrays;
    all->solve(&(problem){{team, kernels_for(team.run, arrays)},
                          all,
                          by_columns(all, row_at(&all->a, row), all->n, all->n),
                          by_columns(all, row_at(&all->b, row), all->k, all->n),
                          row_at(&all->result, row),
                          memory});
    return team.is_alone || !rt_stops_for_cancel(team.run);
}

static int64_t side_of_square(int64_t area) {
    return llround(sqrt((double)area));
}

static batch batch_of(const rt_rows *arrays, int operand_count, void (*method)(const problem *)) {
    batch all = {arrays[0], operand_count == 2 ? arrays[1] : (rt_rows){0}, arrays[operand_count],
                 .solve = method};
    int64_t side = side_of_square(arrays->length);
    all.is_complex = side * side != arrays->length;
    all.n = all.is_complex ? side_of_square(arrays->length / 2) : side;
    all.k = all.n > 0 ? all.b.length / (all.is_complex ? 2 * all.n : all.n) : 0;
    return all;
}

// A graph in text form can call a routine with rows of any length.
static bool lengths_agree(const batch *all) {
    int64_t parts = all->is_complex ? 2 : 1;
    return all->a.length == parts * all->n * all->n && all->b.length == parts * all->n * all->k &&
           all->result.length == parts * all->result_elements;
}

// A complex product and sum take four times as many as real ones.
static double count_flops(const batch *all) {
    double n = (double)all->n;
    double each = n * n * ((all->factoring_work * n / 3) + (all->solving_work * (double)all->k));
    return each * (all->is_complex ? 4 : 1);
}

static int64_t launch(rt_run *run, batch all) {
    if (!lengths_agree(&all)) {
        run->status = rt_error(run->error, WF_INVALID_ARGUMENT,
                               "rows of %" PRId64 " floats are not square matrices that fit the "
                               "routine's other lengths",
                               all.a.length);
        return 0;
    }
    all.element_bytes = (int32_t)wf_dtype_size((wf_dtype)all.a.dtype) * (all.is_complex ? 2 : 1);
    all.slab_columns = all.n > 0 ? least(all.k, greatest(all.n, SLAB_ELEMENTS / all.n)) : 0;
    int64_t length = all.result.length > 0 ? greatest(all.a.length, all.result.length) : 0;
    double flops = length > 0 ? count_flops(&all) : 0;
    int64_t cycles = (int64_t)(flops / FLOPS_PER_CYCLE / (double)greatest(length, 1));
    run->routine_flops = (double)all.result.count * flops;
    return rt_for_each_row(run, (rt_row_work){solve_row, &all.a, length, CYCLES_PER_FLOAT + cycles,
                                              memory_bytes(&all)});
}

int64_t wf_rt_determinant(rt_run *run, const rt_rows *arrays) {
    batch all = batch_of(arrays, 1, determinant);
    all.is_complex = all.result.length == 2; // which an empty matrix doesn't show
    all.result_elements = 1;
    all.factoring_work = 2;
    return launch(run, all);
}

int64_t wf_rt_solve(rt_run *run, const rt_rows *arrays) {
    batch all = batch_of(arrays, 2, solve);
    all.k = all.n > 0 ? all.k : all.result.length; // empty columns still need their zeros
    all.result_elements = (all.n + 1) * all.k;
    all.factoring_work = 2;
    all.solving_work = 2;
    return launch(run, all);
}

int64_t wf_rt_solve_lower(rt_run *run, const rt_rows *arrays) {
    batch all = batch_of(arrays, 2, solve_lower);
    all.result_elements = all.n * all.k;
    all.solving_work = 1;
    return launch(run, all);
}

int64_t wf_rt_cholesky(rt_run *run, const rt_rows *arrays) {
    batch all = batch_of(arrays, 1, cholesky);
    all.result_elements = all.n * all.n;
    all.factoring_work = 1;
    return launch(run, all);
}
