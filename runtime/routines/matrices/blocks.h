// Linear algebra on matrices of any size, which a team of threads may share. Each element's
// arithmetic is the same whoever does it. Once the run abandons its work, the values mean nothing.
#ifndef RUNTIME_ROUTINES_MATRICES_BLOCKS_H
#define RUNTIME_ROUTINES_MATRICES_BLOCKS_H

#include "runtime/routines/matrices/matrix.h"
#include "runtime/routines/team.h"

typedef struct rt_algebra {
    rt_team team;
    const rt_matrix_kernels *kernels;
} rt_algebra;

static inline rt_matrix rt_part(const rt_matrix *a, int64_t top, int64_t bottom, int64_t left,
                                int64_t right) {
    return (rt_matrix){rt_element(a, top, left), bottom - top,     right - left,  a->row_step,
                       a->column_step,           a->element_bytes, a->is_complex, a->is_conjugated};
}

static inline rt_matrix rt_transposed(const rt_matrix *a) {
    return (rt_matrix){a->data,     a->columns,       a->rows,       a->column_step,
                       a->row_step, a->element_bytes, a->is_complex, a->is_conjugated};
}

// Fills a padded matrix. Row i comes from row order[i], unless `order` is NULL.
void rt_load_matrix(const rt_algebra *how, const rt_matrix *padded, const rt_matrix *from,
                    const int64_t *order);

// Copies it out again, whole or with zeros below the diagonal.
void rt_store_matrix(const rt_algebra *how, const rt_matrix *to, const rt_matrix *padded,
                     bool is_upper);

// x = a^-1 x, for a triangle of a and a padded x.
void rt_divide_left(const rt_algebra *how, const rt_matrix *a, rt_triangle part,
                    const rt_matrix *x);

// Replaces a padded square by the factors L, of unit diagonal, and U of its rows in some `order`.
// Returns how many swaps made that order.
int64_t rt_factor_lu(const rt_algebra *how, const rt_matrix *a, int64_t *order);

// As the kernel factor_hermitian(), for any size.
bool rt_factor_hermitian(const rt_algebra *how, const rt_matrix *a);

#endif
