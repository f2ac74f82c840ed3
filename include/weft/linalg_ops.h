// Determinants, factors and linear systems. A matrix is the last two axes of a tensor, and the axes
// before them are a batch. Matrices must be square, and of a float or complex dtype.
#ifndef WEFT_LINALG_OPS_H
#define WEFT_LINALG_OPS_H

#include <weft/arguments.h>

#ifdef __cplusplus
extern "C" {
#endif

/// The determinant of each matrix. That of a matrix with no rows is 1.
WF_API wf_tensor *wf_matrix_determinant(wf_tensor *x);

/// The zero value, or NULL, means the defaults.
typedef struct wf_matrix_solve_options {
    /// Use the conjugate transpose of each matrix in its place.
    bool adjoint;
} wf_matrix_solve_options;

/// For matrix[..., n, n] and rhs[..., n, k] with the same batch sizes, the x for which matrix times
/// x is rhs. The run fails if a matrix is not invertible, and the message says which.
WF_API wf_tensor *wf_matrix_solve(wf_tensor *matrix, wf_tensor *rhs,
                                  const wf_matrix_solve_options *options);

/// The inverse of each matrix. It fails as wf_matrix_solve() does.
WF_API wf_tensor *wf_matrix_inverse(wf_tensor *x, const wf_matrix_solve_options *options);

/// The zero value, or NULL, means the defaults.
typedef struct wf_matrix_triangular_solve_options {
    /// Read the upper triangle of each matrix. Default: the lower one.
    bool upper;
    /// Use the conjugate transpose of that triangle in its place.
    bool adjoint;
} wf_matrix_triangular_solve_options;

/// As wf_matrix_solve(), for matrices that are taken to be 0 outside one triangle. The batch sizes
/// broadcast. A 0 on the diagonal is no error: it gives infinities or NaN.
WF_API wf_tensor *wf_matrix_triangular_solve(wf_tensor *matrix, wf_tensor *rhs,
                                             const wf_matrix_triangular_solve_options *options);

/// For each matrix, the lower triangular L for which L times its conjugate transpose is the matrix.
/// Only the lower triangle of x is read. If a matrix is not positive definite, the lower triangle
/// of its result is NaN.
WF_API wf_tensor *wf_cholesky(wf_tensor *x);

#ifdef __cplusplus
}
#endif

#endif
