#include "frontend/ops/mean.h"

enum {
    HALF_WORD_BITS = 32
};

// The mean of 64-bit integers, by long division of the sums of their two halves.
static wf_tensor *wide_integer_mean(wf_tensor *x, const summation *how) {
    wf_dtype dtype = x->node->dtype;
    wf_tensor *count = how->divisor;
    wf_tensor *bits = number(x, HALF_WORD_BITS);
    wf_tensor *mask = number(x, UINT32_MAX);
    wf_tensor *low = how->sum(wf_cast(wf_bitwise_and(x, mask), WF_UINT64), how->groups);
    wf_tensor *high = how->sum(wf_right_shift(x, bits), how->groups);
    high = wf_add(high, wf_cast(wf_right_shift(low, bits), dtype));

    wf_tensor *carried = wf_cast(wf_floormod(high, wf_cast(count, dtype)), WF_UINT64);
    low = wf_bitwise_or(wf_left_shift(carried, bits), wf_bitwise_and(low, mask));
    wf_tensor *floor = wf_add(wf_left_shift(wf_floordiv(high, wf_cast(count, dtype)), bits),
                              wf_cast(wf_floordiv(low, wf_cast(count, WF_UINT64)), dtype));
    wf_tensor *is_inexact = wf_not_equal(wf_floormod(low, wf_cast(count, WF_UINT64)), number(x, 0));
    return wf_add(floor, wf_cast(wf_logical_and(is_inexact, wf_less(floor, number(x, 0))), dtype));
}

static wf_tensor *integer_mean(wf_tensor *x, const summation *how) {
    wf_dtype dtype = x->node->dtype;
    // Up to this many values of 32 bits add up within 64.
    if (wf_dtype_size(dtype) >= sizeof(int32_t)) {
        const ir_size *most = ir_size_constant(context_of(x), INT64_C(1) << HALF_WORD_BITS);
        x = tensor_new(x->graph,
                       require_at_most(x->node, how->largest, most,
                                       "the mean of %Z integers is beyond the limit of %Z",
                                       how->largest, most));
    }
    if (wf_dtype_size(dtype) == sizeof(int64_t)) {
        return wide_integer_mean(x, how);
    }
    wf_dtype wide = ir_dtype_is(dtype, IR_SIGNED) ? WF_INT64 : WF_UINT64;
    wf_tensor *sum = how->sum(wf_cast(x, wide), how->groups);
    return wf_cast(wf_truncatediv(sum, wf_cast(how->divisor, wide)), dtype);
}

wf_tensor *mean_of(wf_tensor *x, const summation *how) {
    wf_dtype dtype = x->node->dtype;
    expect_dtype(x, IR_NUMBER);
    if (ir_dtype_is(dtype, IR_INTEGER)) {
        return integer_mean(x, how);
    }
    wf_tensor *sum = how->sum(x, how->groups);
    wf_tensor *divisor = wf_cast(how->divisor, ir_dtype_part(dtype));
    wf_tensor *mean = wf_divide(wf_real(sum), divisor);
    return ir_dtype_is(dtype, IR_COMPLEX) ? wf_complex(mean, wf_divide(wf_imag(sum), divisor))
                                          : mean;
}
