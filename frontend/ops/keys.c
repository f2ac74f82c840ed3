#include "frontend/ops/keys.h"

#include <float.h>
#include <math.h>

#include "ir/build.h"

enum {
    // Of one sign: every significand but zero, under the highest exponent.
    FLOAT32_NAN_COUNT = (1 << (FLT_MANT_DIG - 1)) - 1
};

// The dtype of a class that is as wide as the keys of `dtype`.
static wf_dtype key_width(ir_dtype_class class, wf_dtype dtype) {
    return ir_dtype_of(class, wf_dtype_size(dtype) == sizeof(uint64_t) ? sizeof(uint64_t)
                                                                       : sizeof(uint32_t));
}

// The dtype, as wide as its keys, that holds every value of this one.
static wf_dtype widened(wf_dtype dtype) {
    if (ir_dtype_is(dtype, IR_FLOAT)) {
        return dtype;
    }
    return key_width(ir_dtype_is(dtype, IR_SIGNED) ? IR_SIGNED : IR_UNSIGNED, dtype);
}

static uint64_t sign_bit(wf_dtype dtype) {
    return ir_bits_lowest(key_width(IR_SIGNED, dtype));
}

static const ir_node *with_constant(ir_op op, const ir_node *x, uint64_t bits) {
    return ir_binary(op, x, ir_splat(x->graph, x->dtype, &x->shape, bits));
}

static const ir_node *has_sign_bit(const ir_node *bits) {
    return with_constant(IR_LESS, ir_bitcast(bits, key_width(IR_SIGNED, bits->dtype)), 0);
}

// Its own inverse. It makes a float fall by negating it, which leaves a NaN a NaN.
static const ir_node *orient(const ir_node *bits, wf_dtype dtype, bool descending) {
    uint64_t flipped = ir_dtype_is(dtype, IR_SIGNED) ? sign_bit(dtype) : 0;
    if (descending) {
        flipped ^= ir_dtype_is(dtype, IR_FLOAT) ? sign_bit(dtype) : ir_bits_highest(bits->dtype);
    }
    return flipped == 0 ? bits : with_constant(IR_XOR, bits, flipped);
}

// The bits of negative floats fall as they rise, and once they are complemented the negative NaNs
// lie below -infinity. Subtracting their number wraps them around to the top.
static uint64_t negative_nan_count(wf_dtype dtype) {
    return ir_bits_lowest(dtype) ^ ir_bits_highest(key_width(IR_UNSIGNED, dtype));
}

const ir_node *reversible_keys(const ir_node *x, bool descending) {
    wf_dtype dtype = x->dtype;
    const ir_node *bits = ir_bitcast(ir_cast(x, widened(dtype)), key_width(IR_UNSIGNED, dtype));
    bits = orient(bits, dtype, descending);
    if (!ir_dtype_is(dtype, IR_FLOAT)) {
        return bits;
    }
    const ir_node *rising = ir_select(has_sign_bit(bits), ir_unary(IR_NOT, bits),
                                      with_constant(IR_XOR, bits, sign_bit(dtype)));
    return with_constant(IR_SUBTRACT, rising, negative_nan_count(dtype));
}

const ir_node *values_of_keys(const ir_node *keys, wf_dtype dtype, bool descending) {
    const ir_node *bits = keys;
    if (ir_dtype_is(dtype, IR_FLOAT)) {
        const ir_node *rising = with_constant(IR_ADD, keys, negative_nan_count(dtype));
        bits = ir_select(has_sign_bit(rising), with_constant(IR_XOR, rising, sign_bit(dtype)),
                         ir_unary(IR_NOT, rising));
    }
    return ir_cast(ir_bitcast(orient(bits, dtype, descending), widened(dtype)), dtype);
}

// -0.0 + 0.0 is 0.0.
static const ir_node *with_one_zero(const ir_node *x) {
    return with_constant(IR_ADD, x, 0);
}

const ir_node *tying_keys(const ir_node *x, bool descending) {
    if (ir_dtype_is(x->dtype, IR_FLOAT)) {
        x = ir_select(ir_binary(IR_EQUAL, x, x), with_one_zero(x), ir_splat_like(x, NAN));
    }
    return reversible_keys(x, descending);
}

const ir_node *equality_keys(const ir_node *x) {
    if (x->dtype == WF_STRING) {
        return ir_call_with(IR_ROUTINE_FIRST_EQUAL, &x, NULL);
    }
    if (!ir_dtype_is(x->dtype, IR_FLOAT)) {
        return ir_cast(x, widened(x->dtype));
    }
    // Each NaN takes the bits of the NaN that its position numbers, so there must be enough.
    const ir_size *length = x->shape.sizes[0];
    x = length->range.high <= FLOAT32_NAN_COUNT ? x : ir_cast(x, WF_FLOAT64);
    wf_dtype dtype = key_width(IR_UNSIGNED, x->dtype);
    const ir_node *nans =
        with_constant(IR_ADD, ir_iota(x->graph, dtype, length), ir_bits_highest(x->dtype) + 1);
    return ir_select(ir_binary(IR_EQUAL, x, x), ir_bitcast(with_one_zero(x), dtype), nans);
}
