// Sums of products. Their operands are integers, floats or complex numbers, of one dtype.
#ifndef WEFT_CONTRACTION_OPS_H
#define WEFT_CONTRACTION_OPS_H

#include <weft/arguments.h>

#ifdef __cplusplus
extern "C" {
#endif

/// The zero value, or NULL, means neither. An operand may be transposed or adjoint, but not both.
typedef struct wf_matmul_options {
    bool transpose_a;
    bool transpose_b;
    /// Transposed and conjugated.
    bool adjoint_a;
    bool adjoint_b;
} wf_matmul_options;

/// The products of matrices a[..., m, k] and b[..., k, n]. The leading axes broadcast.
WF_API wf_tensor *wf_matmul(wf_tensor *a, wf_tensor *b, const wf_matmul_options *options);

/// Einstein summation, as in wf_einsum("bij,bjk->bik", WF_LIST(x, y)). A letter labels an axis, and
/// the labels that the result lacks are summed over. Axes with one label have one size, and a label
/// that repeats in an operand or in the result means a diagonal. "..." stands for any other axes,
/// which broadcast. Without "->", the result has those axes, and then each label that appears only
/// once, in ASCII order.
WF_API wf_tensor *wf_einsum(const char *equation, wf_list operands);

/// Sums the products over each of `axes_a` with the one at its place in `axes_b`. The result has
/// the other axes of a, and then those of b.
WF_API wf_tensor *wf_tensordot(wf_tensor *a, wf_tensor *b, wf_axes axes_a, wf_axes axes_b);

#ifdef __cplusplus
}
#endif

#endif
