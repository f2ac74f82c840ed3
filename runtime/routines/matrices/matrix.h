// Views of matrices, and the parts of linear algebra that use vectors, each on one thread.
// kernels.h writes those once, and a C file compiles it for each precision and set of instructions.
#ifndef RUNTIME_ROUTINES_MATRICES_MATRIX_H
#define RUNTIME_ROUTINES_MATRICES_MATRIX_H

#include "runtime/integers.h"

enum {
    // The width of the blocks that are factored element by element, and of the widest vector.
    RT_LINE_BYTES = 64
};

// A *padded* matrix has contiguous rows that start at a multiple of RT_LINE_BYTES. It owns the rest
// of each row's last line, which holds any numbers, so kernels need no masks.
typedef struct rt_matrix {
    char *data;
    int64_t rows;
    int64_t columns;
    int64_t row_step; // in bytes, as are the next two
    int64_t column_step;
    int32_t element_bytes;
    bool is_complex;
    bool is_conjugated;
} rt_matrix;

static inline void *rt_element(const rt_matrix *a, int64_t row, int64_t column) {
    return a->data + (row * a->row_step) + (column * a->column_step);
}

typedef enum rt_triangle {
    RT_LOWER,
    RT_UNIT_LOWER, // with ones for a diagonal
    RT_UPPER,
} rt_triangle;

typedef struct rt_matrix_kernels {
    // c -= a b, for padded b and c.
    void (*subtract_product)(const rt_matrix *c, const rt_matrix *a, const rt_matrix *b);
    // x = a^-1 x, for a triangle of a and a padded x.
    void (*substitute)(const rt_matrix *a, rt_triangle part, const rt_matrix *x);
    // One step of the same for a vector x and the lower triangle, whose columns are contiguous.
    void (*eliminate_unknown)(const rt_matrix *a, int64_t step, void *x);
    // Gaussian elimination with partial pivoting, in the line of a padded square that starts at
    // column `first`. It swaps whole rows, and their entries in `order`, and counts the swaps.
    int64_t (*factor_line)(const rt_matrix *a, int64_t first, int64_t *order);
    // Replaces the upper triangle of a padded square of one line by the u for which it is u* u.
    // Returns whether there is one.
    bool (*factor_hermitian)(const rt_matrix *a);
} rt_matrix_kernels;

extern const rt_matrix_kernels rt_matrices_baseline_32, rt_matrices_baseline_64,
    rt_matrices_avx2_32, rt_matrices_avx2_64, rt_matrices_avx512_32, rt_matrices_avx512_64;

#endif
