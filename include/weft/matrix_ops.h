// Diagonals and bands. A matrix is the last two axes of a tensor, and the axes before them are a
// batch. Diagonal 0 is the main one, those above it are positive and those below it negative.
#ifndef WEFT_MATRIX_OPS_H
#define WEFT_MATRIX_OPS_H

#include <weft/arguments.h>

#ifdef __cplusplus
extern "C" {
#endif

/// tf.diag: from shape S, a tensor of shape S + S that is 0 except at each index (i, i).
WF_API wf_tensor *wf_diag(wf_tensor *diagonal);

/// tf.diag_part: from shape S + S, the elements at each index (i, i), in shape S.
WF_API wf_tensor *wf_diag_part(wf_tensor *x);

/// The sum of each matrix's main diagonal.
WF_API wf_tensor *wf_trace(wf_tensor *x);

/// Where a diagonal that is shorter than the band's longest lies in its row. The first word is for
/// the diagonals above the main one, and the second for those below.
typedef enum wf_diagonal_alignment {
    WF_ALIGN_RIGHT_LEFT = 0,
    WF_ALIGN_LEFT_RIGHT,
    WF_ALIGN_LEFT_LEFT,
    WF_ALIGN_RIGHT_RIGHT,
} wf_diagonal_alignment;

/// The zero value, or NULL, means the defaults.
typedef struct wf_matrix_diag_options {
    /// One diagonal, or the lowest and the highest of a band. A band of several diagonals is stored
    /// with one row for each, the highest first. Default: the main diagonal.
    wf_sizes k;
    /// The size of the matrices. Default, also for -1: the least that fits, and square if neither
    /// is given.
    wf_size num_rows;
    wf_size num_cols;
    /// The scalar for the elements outside the band. Default: 0.
    wf_tensor *padding_value;
    wf_diagonal_alignment align;
} wf_matrix_diag_options;

/// Matrices with the given diagonals.
WF_API wf_tensor *wf_matrix_diag(wf_tensor *diagonal, const wf_matrix_diag_options *options);

/// As in wf_matrix_diag_options. The padding fills the rows of the shorter diagonals.
typedef struct wf_matrix_diag_part_options {
    wf_sizes k;
    wf_tensor *padding_value;
    wf_diagonal_alignment align;
} wf_matrix_diag_part_options;

/// The diagonals of matrices.
WF_API wf_tensor *wf_matrix_diag_part(wf_tensor *x, const wf_matrix_diag_part_options *options);

/// Keeps the main diagonal, `num_lower` below it and `num_upper` above it, and sets the rest to 0.
/// A negative count keeps that whole triangle.
WF_API wf_tensor *wf_matrix_band_part(wf_tensor *x, wf_size num_lower, wf_size num_upper);

#ifdef __cplusplus
}
#endif

#endif
