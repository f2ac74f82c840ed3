// The steps that math functions share: polynomials, rounding, and work on a float's bits.
#include "passes/math/arithmetic.h"

#include <float.h>
#include <limits.h>
#include <math.h>

enum {
    // From this many terms, one chain of multiply-adds leaves the arithmetic units waiting even
    // when vectors are interleaved, so the even and the odd terms each get their own.
    LONG_POLYNOMIAL = 16
};

math math_of(loop_builder *builder, wf_dtype dtype) {
    bool is_double = dtype == WF_FLOAT64;
    return (math){
        .builder = builder,
        .target = builder->target,
        .dtype = dtype,
        .width = (int)wf_dtype_size(dtype) * CHAR_BIT,
        .is_double = is_double,
        .fraction_bits = (is_double ? DBL_MANT_DIG : FLT_MANT_DIG) - 1,
        .exponent_bias = (is_double ? DBL_MAX_EXP : FLT_MAX_EXP) - 1,
    };
}

term at_most(const math *m, term x, double limit) {
    return smaller(m, number(m, limit), x);
}

term at_least(const math *m, term x, double limit) {
    return larger(m, number(m, limit), x);
}

term clamp(const math *m, term x, double low, double high) {
    return at_most(m, at_least(m, x, low), high);
}

// Horner's rule on every `stride`th coefficient from `first`.
static term horner(const math *m, term x, const coefficient_list *list, int first, int stride) {
    int last = list->count - 1 - ((list->count - 1 - first) % stride);
    term sum = number(m, list->values[last]);
    for (int i = last - stride; i >= first; i -= stride) {
        sum = multiply_add(m, sum, x, number(m, list->values[i]));
    }
    return sum;
}

term polynomial(const math *m, term x, const coefficients *table) {
    const coefficient_list *list = BY_WIDTH(m, &table->float32, &table->float64);
    if (list->count < LONG_POLYNOMIAL) {
        return horner(m, x, list, 0, 1);
    }
    term z = square(m, x);
    term odd = horner(m, z, list, 1, 2);
    return multiply_add(m, odd, x, horner(m, z, list, 0, 2));
}

static float_pair pair_number(const math *m, double high, double low) {
    double rounded = BY_WIDTH(m, (float)high, high);
    return (float_pair){number(m, rounded), number(m, (high - rounded) + low)};
}

float_pair pair_reciprocal(const math *m, double x) {
    return pair_number(m, 1 / x, fma(-1 / x, x, 1) / x);
}

float_pair pair_ln2(const math *m) {
    const double rest = 2.3190468138462996e-17;
    return pair_number(m, M_LN2, rest);
}

static term add_cross_terms(const math *m, float_pair x, float_pair y, term sum) {
    sum = multiply_add(m, x.low, y.high, sum);
    return y.low == NULL ? sum : multiply_add(m, x.high, y.low, sum);
}

float_pair pair_multiply(const math *m, float_pair x, float_pair y) {
    term high = multiply(m, x.high, y.high);
    term lost = multiply_add(m, x.high, y.high, negate(m, high));
    return (float_pair){high, add_cross_terms(m, x, y, lost)};
}

float_pair pair_multiply_add(const math *m, float_pair x, float_pair y, float_pair z) {
    term high = multiply_add(m, x.high, y.high, z.high);
    term lost = multiply_add(m, x.high, y.high, subtract(m, z.high, high));
    return (float_pair){high, add_cross_terms(m, x, y, z.low == NULL ? lost : add(m, lost, z.low))};
}

// The last place of floats near this one is 1, so adding it rounds a small number of either sign,
// and leaves it in the low bits. No conversion is needed, which AVX2 lacks for 64 bits.
static term rounder(const math *m, int offset) {
    return number(m, ldexp(1.5, m->fraction_bits) + offset);
}

whole_number round_product(const math *m, term x, double factor, int offset) {
    term sum = multiply_add(m, x, number(m, factor), rounder(m, offset));
    return (whole_number){subtract(m, sum, rounder(m, offset)), to_bits(m, sum)};
}

whole_number round_small(const math *m, term x) {
    term sum = add(m, x, rounder(m, 0));
    return (whole_number){subtract(m, sum, rounder(m, 0)), to_bits(m, sum)};
}

static term shift(const math *m, loop_op op, term x, int count) {
    return loop_binary(m->builder, op, x, loop_integer(m->builder, x->is.dtype, count));
}

term shift_left(const math *m, term x, int count) {
    return shift(m, LOOP_SHIFT_LEFT, x, count);
}

term shift_right(const math *m, term x, int count) {
    return shift(m, LOOP_SHIFT_RIGHT, x, count);
}

term to_bits(const math *m, term x) {
    return loop_bitcast(m->builder, x, BY_WIDTH(m, WF_UINT32, WF_UINT64));
}

term from_bits(const math *m, term bits) {
    return loop_bitcast(m->builder, bits, m->dtype);
}

term bit_pattern(const math *m, uint64_t bits) {
    return loop_integer(m->builder, BY_WIDTH(m, WF_UINT32, WF_UINT64), (int64_t)bits);
}

term sign_bit(const math *m, term x) {
    return bit_and(m, to_bits(m, x), bit_pattern(m, UINT64_C(1) << (m->width - 1)));
}

term flip_sign(const math *m, term x, term sign) {
    return from_bits(m, bit_xor(m, to_bits(m, x), sign));
}

term clear_low_bits(const math *m, term x, int count) {
    return from_bits(m, bit_and(m, to_bits(m, x), bit_pattern(m, UINT64_MAX << count)));
}

term call_library(const math *m, library_function function, loop_library_call call) {
    call.function = BY_WIDTH(m, function.float32, function.float64);
    return loop_call(m->builder, call);
}

term math_round(const math *m, term x) {
    if (m->target->has_rounding) {
        return loop_unary(m->builder, LOOP_ROUND, x);
    }
    // Floats from this one up have no fraction, so adding it rounds the fraction away.
    term whole = number(m, ldexp(1, m->fraction_bits));
    term size = absolute(m, x);
    term rounded = flip_sign(m, subtract(m, add(m, size, whole), whole), sign_bit(m, x));
    return choose(m, less(m, size, whole), rounded, x);
}

term math_floor(const math *m, term x) {
    if (m->target->has_rounding) {
        return loop_unary(m->builder, LOOP_FLOOR, x);
    }
    term nearest = math_round(m, x);
    return subtract(m, nearest, choose(m, less(m, x, nearest), number(m, 1), number(m, 0)));
}

term math_ceil(const math *m, term x) {
    if (m->target->has_rounding) {
        return loop_unary(m->builder, LOOP_CEIL, x);
    }
    return negate(m, math_floor(m, negate(m, x)));
}
