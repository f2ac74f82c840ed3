// The two ways to do linear algebra. Operands have valid shapes, one dtype and the same batch.
#ifndef FRONTEND_OPS_LINALG_METHODS_H
#define FRONTEND_OPS_LINALG_METHODS_H

#include "frontend/builder.h"

typedef struct linalg_methods {
    wf_tensor *(*determinant)(wf_tensor *a); // of shape [..., 1, 1]
    wf_tensor *(*solve)(wf_tensor *a, wf_tensor *b);
    wf_tensor *(*solve_lower)(wf_tensor *a, wf_tensor *b);
    wf_tensor *(*cholesky)(wf_tensor *a);
} linalg_methods;

enum {
    // The code grows with the cube of the rows, and soon takes too long to compile.
    MOST_UNROLLED_ROWS = 6,
    MOST_UNROLLED_COMPLEX_ROWS = 4,
};

// Elementwise ops on single elements of matrices that have from 1 to MOST_UNROLLED_ROWS rows.
extern const linalg_methods unrolled_methods;

// Calls to the runtime, for any sizes.
extern const linalg_methods routine_methods;

// x[..., r, c], with the run failing for each matrix where is_invertible[..., 1, 1] is false.
wf_tensor *check_invertible(wf_tensor *x, wf_tensor *is_invertible);

// x with its last two axes swapped.
wf_tensor *transpose_matrices(wf_tensor *x);

#endif
