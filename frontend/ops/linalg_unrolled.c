// Linear algebra on small matrices, written out element by element. Nothing branches on the data,
// so fusion makes one loop over the batch, with a matrix in each lane of a vector.
#include <math.h>

#include "frontend/ops/linalg_methods.h"
#include "ir/build.h"

// Each element has the shape [..., 1, 1], except that right-hand sides which are too wide to unroll
// count as one column, of shape [..., 1, k].
typedef struct grid {
    int rows;
    int columns;
    wf_tensor *at[MOST_UNROLLED_ROWS][2 * MOST_UNROLLED_ROWS];
} grid;

static wf_tensor *one_along(wf_tensor *x, int axis, int index) {
    ir_context *context = context_of(x);
    return tensor_new(x->graph, ir_slice_axis(x->node, axis, ir_size_constant(context, index),
                                              ir_size_constant(context, 1), NULL));
}

static void append_columns(grid *m, wf_tensor *x) {
    int last = x->node->shape.rank - 1;
    int64_t count = 0;
    bool unrolls = ir_size_is_constant(x->node->shape.sizes[last], &count) && count > 0 &&
                   count <= MOST_UNROLLED_ROWS;
    for (int column = 0; column < (unrolls ? count : 1); column++, m->columns++) {
        for (int row = 0; row < m->rows; row++) {
            wf_tensor *whole = one_along(x, last - 1, row);
            m->at[row][m->columns] = unrolls ? one_along(whole, last, column) : whole;
        }
    }
}

// The square matrix a, with b to its right unless that is NULL.
static grid grid_of(wf_tensor *a, wf_tensor *b) {
    const ir_shape *shape = &a->node->shape;
    grid m = {(int)ir_size_constant_part(shape->sizes[shape->rank - 1])};
    IR_ASSERT(context_of(a), m.rows >= 1 && m.rows <= MOST_UNROLLED_ROWS);
    append_columns(&m, a);
    if (b != NULL) {
        append_columns(&m, b);
    }
    return m;
}

static wf_tensor *join_columns_from(grid *m, int first) {
    wf_tensor *rows[MOST_UNROLLED_ROWS];
    for (int row = 0; row < m->rows; row++) {
        rows[row] = wf_concat((wf_list){(size_t)(m->columns - first), &m->at[row][first]}, -1);
    }
    return wf_concat((wf_list){(size_t)m->rows, rows}, -2);
}

// Good enough to compare elements by, and cheaper than a complex number's true magnitude.
static wf_tensor *magnitude(wf_tensor *x) {
    wf_tensor *real = wf_abs(wf_real(x));
    return ir_dtype_is(x->node->dtype, IR_COMPLEX) ? wf_add(real, wf_abs(wf_imag(x))) : real;
}

static wf_tensor *is_larger(wf_tensor *x, wf_tensor *y) {
    wf_tensor *bound = magnitude(y);
    return wf_greater(magnitude(x), bound);
}

static wf_tensor *is_zero(wf_tensor *x) {
    return wf_equal(x, number(x, 0));
}

static void swap_where(wf_tensor *condition, wf_tensor **x, wf_tensor **y) {
    wf_tensor *new_x = wf_where(condition, *y, *x);
    *y = wf_where(condition, *x, *y);
    *x = new_x;
}

// Takes a multiple of one row from another, in the columns from `first` on.
static void subtract_row(grid *m, int target, wf_tensor *multiple, int source, int first) {
    for (int column = first; column < m->columns; column++) {
        m->at[target][column] =
            wf_subtract(m->at[target][column], wf_multiply(multiple, m->at[source][column]));
    }
}

// Gaussian elimination with partial pivoting, which leaves a system in the upper triangle. Returns
// -1 where it swapped rows an odd number of times, and 1 elsewhere.
static wf_tensor *eliminate(grid *m) {
    wf_tensor *sign = wf_ones_like(m->at[0][0]);
    for (int step = 0; step < m->rows; step++) {
        for (int row = step + 1; row < m->rows; row++) {
            wf_tensor *is_better = is_larger(m->at[row][step], m->at[step][step]);
            for (int column = step; column < m->columns; column++) {
                swap_where(is_better, &m->at[step][column], &m->at[row][column]);
            }
            sign = wf_where(is_better, wf_negative(sign), sign);
        }
        // Below a pivot of 0 there are only zeros, and 0 / 0 would spoil the determinant.
        wf_tensor *pivot = m->at[step][step];
        pivot = wf_where(is_zero(pivot), number(pivot, 1), pivot);
        for (int row = step + 1; row < m->rows; row++) {
            subtract_row(m, row, wf_divide(m->at[row][step], pivot), step, step + 1);
        }
    }
    return sign;
}

// Solves the system in one triangle, from the row `first` onwards in the `direction` 1 or -1.
static wf_tensor *substitute(grid *m, int first, int direction) {
    for (int step = first; step >= 0 && step < m->rows; step += direction) {
        for (int column = m->rows; column < m->columns; column++) {
            m->at[step][column] = wf_divide(m->at[step][column], m->at[step][step]);
        }
        for (int row = step + direction; row >= 0 && row < m->rows; row += direction) {
            subtract_row(m, row, m->at[row][step], step, m->rows);
        }
    }
    return join_columns_from(m, m->rows);
}

static wf_tensor *determinant(wf_tensor *a) {
    grid m = grid_of(a, NULL);
    wf_tensor *product = eliminate(&m);
    // A small product takes the largest pivot that is left and a large one the smallest, so that it
    // only overflows or vanishes if the result does.
    for (int step = 0; step < m.rows; step++) {
        wf_tensor **next = &m.at[step][step];
        wf_tensor *is_large = wf_greater(magnitude(product), number(a, 1));
        for (int other = step + 1; other < m.rows; other++) {
            wf_tensor **pivot = &m.at[other][other];
            swap_where(wf_logical_xor(is_large, is_larger(*pivot, *next)), next, pivot);
        }
        product = wf_multiply(product, *next);
    }
    return product;
}

static wf_tensor *solve(wf_tensor *a, wf_tensor *b) {
    const grid given = grid_of(a, b);
    grid m = given;
    eliminate(&m);
    wf_tensor *is_invertible = NULL;
    for (int row = 0; row < m.rows; row++) {
        wf_tensor *is_number = wf_equal(given.at[row][0], given.at[row][0]);
        wf_tensor *is_fine = wf_logical_and(is_number, wf_logical_not(is_zero(m.at[row][row])));
        is_invertible = row == 0 ? is_fine : wf_logical_and(is_invertible, is_fine);
    }
    // Every unknown depends on the last pivot.
    int last = m.rows - 1;
    m.at[last][last] = check_invertible(m.at[last][last], is_invertible);
    return substitute(&m, last, -1);
}

static wf_tensor *solve_lower(wf_tensor *a, wf_tensor *b) {
    grid m = grid_of(a, b);
    return substitute(&m, 0, 1);
}

static wf_tensor *cholesky(wf_tensor *a) {
    grid m = grid_of(a, NULL);
    wf_tensor *has_failed = NULL;
    for (int step = 0; step < m.rows; step++) {
        wf_tensor *square = wf_real(m.at[step][step]);
        wf_tensor *fails = wf_less_equal(square, number(a, 0));
        has_failed = step == 0 ? fails : wf_logical_or(has_failed, fails);
        m.at[step][step] = wf_cast(wf_sqrt(square), a->node->dtype);
        for (int row = step + 1; row < m.rows; row++) {
            m.at[row][step] = wf_divide(m.at[row][step], m.at[step][step]);
            for (int column = step + 1; column <= row; column++) {
                wf_tensor *part = wf_multiply(m.at[row][step], wf_conj(m.at[column][step]));
                m.at[row][column] = wf_subtract(m.at[row][column], part);
            }
        }
    }
    for (int row = 0; row < m.rows; row++) {
        for (int column = 0; column < m.rows; column++) {
            wf_tensor **x = &m.at[row][column];
            *x = column > row ? wf_zeros_like(*x) : wf_where(has_failed, number(a, NAN), *x);
        }
    }
    return join_columns_from(&m, 0);
}

const linalg_methods unrolled_methods = {determinant, solve, solve_lower, cholesky};
