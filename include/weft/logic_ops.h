// Elementwise comparisons, logic, bit operations and selection. Operands broadcast against each
// other and must have one dtype.
#ifndef WEFT_LOGIC_OPS_H
#define WEFT_LOGIC_OPS_H

#include <weft/graph.h>

#ifdef __cplusplus
extern "C" {
#endif

// Comparisons, which give bools ------------------------------------------------------------------

/// x == y, for any dtype.
WF_API wf_tensor *wf_equal(wf_tensor *x, wf_tensor *y);

/// x != y, for any dtype.
WF_API wf_tensor *wf_not_equal(wf_tensor *x, wf_tensor *y);

/// x < y, for reals.
WF_API wf_tensor *wf_less(wf_tensor *x, wf_tensor *y);

/// x <= y, for reals.
WF_API wf_tensor *wf_less_equal(wf_tensor *x, wf_tensor *y);

/// x > y, for reals.
WF_API wf_tensor *wf_greater(wf_tensor *x, wf_tensor *y);

/// x >= y, for reals.
WF_API wf_tensor *wf_greater_equal(wf_tensor *x, wf_tensor *y);

/// Whether the float is NaN.
WF_API wf_tensor *wf_is_nan(wf_tensor *x);

/// Whether the float is an infinity.
WF_API wf_tensor *wf_is_inf(wf_tensor *x);

/// Whether the float is neither NaN nor an infinity.
WF_API wf_tensor *wf_is_finite(wf_tensor *x);

// Bools ------------------------------------------------------------------------------------------

/// x and y.
WF_API wf_tensor *wf_logical_and(wf_tensor *x, wf_tensor *y);

/// x or y.
WF_API wf_tensor *wf_logical_or(wf_tensor *x, wf_tensor *y);

/// Whether exactly one of x and y is true.
WF_API wf_tensor *wf_logical_xor(wf_tensor *x, wf_tensor *y);

/// Not x.
WF_API wf_tensor *wf_logical_not(wf_tensor *x);

/// x where the condition is true and y elsewhere. All three broadcast. For the indices of the
/// true elements, see wf_where_indices().
WF_API wf_tensor *wf_where(wf_tensor *condition, wf_tensor *x, wf_tensor *y);

/// The wf_where() of TensorFlow 1. x and y have one shape. The condition has that shape too, or is
/// a scalar, or is a vector that chooses whole rows.
WF_API wf_tensor *wf_select(wf_tensor *condition, wf_tensor *x, wf_tensor *y);

// The bits of integers ---------------------------------------------------------------------------

/// x & y.
WF_API wf_tensor *wf_bitwise_and(wf_tensor *x, wf_tensor *y);

/// x | y.
WF_API wf_tensor *wf_bitwise_or(wf_tensor *x, wf_tensor *y);

/// x ^ y.
WF_API wf_tensor *wf_bitwise_xor(wf_tensor *x, wf_tensor *y);

/// ~x.
WF_API wf_tensor *wf_invert(wf_tensor *x);

/// x << y, with y clamped between 0 and the width less one.
WF_API wf_tensor *wf_left_shift(wf_tensor *x, wf_tensor *y);

/// x >> y, with y clamped likewise. A signed x keeps its sign.
WF_API wf_tensor *wf_right_shift(wf_tensor *x, wf_tensor *y);

#ifdef __cplusplus
}
#endif

#endif
