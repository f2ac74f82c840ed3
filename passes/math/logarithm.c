// Functions made of log(x) = e ln(2) + log(m), where x = 2^e m and 3/4 <= m < 3/2.
#include "passes/math/functions.h"

#include <math.h>

// Where x has no finite logarithm, the parts lead to the right one: the exponent is infinite or
// either is NaN.
typedef struct float_parts {
    term exponent;
    term mantissa;
} float_parts;

// The bits of a positive x. A subnormal one is normalised, and its exponent wraps below 0.
static term normalised_bits(const math *m, term x) {
    int lift = m->fraction_bits;
    term lifted = to_bits(m, multiply(m, x, number(m, ldexp(1, lift))));
    term lowered = subtract(m, lifted, bit_pattern(m, (uint64_t)lift << m->fraction_bits));
    term is_subnormal = less(m, x, number(m, ldexp(1, 1 - m->exponent_bias)));
    return choose(m, is_subnormal, lowered, to_bits(m, x));
}

// The signed number above the fraction's bits, as a float.
static term read_exponent(const math *m, term bits) {
    if (!m->is_double) {
        term whole = shift_right(m, loop_bitcast(m->builder, bits, WF_INT32), m->fraction_bits);
        return loop_cast(m->builder, whole, m->dtype);
    }
    // AVX2 can't shift or convert a signed 64-bit number. This puts it, with its sign bit flipped,
    // in the last places of a large float.
    double carrier = ldexp(1, m->fraction_bits) + (2 * (m->exponent_bias + 1));
    term carrier_bits = bit_pattern(m, ir_bits_from_double(m->dtype, carrier));
    term carried = bit_xor(m, shift_right(m, bits, m->fraction_bits), carrier_bits);
    return subtract(m, from_bits(m, carried), number(m, carrier));
}

static float_parts split_by_bits(const math *m, term x) {
    term lowest = bit_pattern(m, ir_bits_from_double(m->dtype, 0.75));
    term distance = subtract(m, normalised_bits(m, x), lowest);
    term fraction = bit_and(m, distance, bit_pattern(m, (UINT64_C(1) << m->fraction_bits) - 1));
    term zero = number(m, 0);
    term exponent = choose(m, less(m, x, number(m, INFINITY)), read_exponent(m, distance), x);
    exponent = choose(m, equal(m, x, zero), number(m, -INFINITY), exponent);
    // Choosing the NaN of all ones takes only an "or".
    term with_nan = choose(m, less(m, x, zero), bit_pattern(m, UINT64_MAX), to_bits(m, exponent));
    return (float_parts){from_bits(m, with_nan), from_bits(m, add(m, fraction, lowest))};
}

static float_parts split(const math *m, term x) {
    if (!m->target->has_scaling) {
        return split_by_bits(m, x);
    }
    term mantissa = loop_unary(m->builder, LOOP_MANTISSA, x);
    term exponent = loop_unary(m->builder, LOOP_EXPONENT, x);
    return (float_parts){subtract(m, exponent, loop_unary(m->builder, LOOP_EXPONENT, mantissa)),
                         mantissa};
}

term math_log(const math *m, term x) {
    float_parts parts = split(m, x);
    term f = subtract(m, parts.mantissa, number(m, 1));
    term near_one = multiply_add(m, square(m, f), polynomial(m, f, &log_coefficients), f);
    return multiply_add(m, parts.exponent, number(m, M_LN2), near_one);
}

// log(x) = 2 atanh(s), where s = (x - 1) / (x + 1). Here that is at most 1/5 in size.
static float_pair log_near_one(const math *m, term x) {
    term one = number(m, 1);
    term f = subtract(m, x, one);
    float_pair s = {divide(m, f, add(m, x, one))};
    // The remainder is f - s (2 + f), and 1 / (2 + f) is (1 - s) / 2.
    term minus = negate(m, s.high);
    term rest = multiply_add(m, minus, f, multiply_add(m, minus, number(m, 2), f));
    s.low = multiply(m, rest, multiply_add(m, minus, number(m, 0.5), number(m, 0.5)));

    float_pair twice = {add(m, s.high, s.high), add(m, s.low, s.low)};
    float_pair z = pair_multiply(m, s, s);
    float_pair series = {polynomial(m, z.high, &atanh_coefficients)};
    series = pair_multiply_add(m, z, series, pair_reciprocal(m, 5));
    series = pair_multiply_add(m, z, series, pair_reciprocal(m, 3));
    return pair_multiply_add(m, pair_multiply(m, twice, z), series, twice);
}

float_pair precise_log(const math *m, term x) {
    float_parts parts = split(m, x);
    float_pair near_one = log_near_one(m, parts.mantissa);
    float_pair ln2 = pair_ln2(m);
    term high = multiply_add(m, parts.exponent, ln2.high, near_one.high);
    term lost = add(m, multiply_add(m, parts.exponent, ln2.high, negate(m, high)), near_one.high);
    return (float_pair){high, add(m, lost, multiply_add(m, parts.exponent, ln2.low, near_one.low))};
}

// log1p(x), but +0 for -0. The first-order term restores what rounding 1 + x lost.
static term log_of_successor(const math *m, term x) {
    term one = number(m, 1);
    term sum = add(m, x, one);
    term kept = subtract(m, sum, one);
    term lost = divide(m, subtract(m, x, kept), sum);
    term rough = math_log(m, sum);
    return choose(m, equal(m, kept, x), rough, add(m, rough, lost));
}

term math_log1p(const math *m, term x) {
    return choose(m, equal(m, x, number(m, 0)), x, log_of_successor(m, x));
}

// log1p(t + extra), where extra tends to t as t grows. It may overflow once it no longer matters.
static term log_of_near_double(const math *m, term t, term extra) {
    term is_huge = less(m, number(m, 0x1p60), t);
    term result = log_of_successor(m, choose(m, is_huge, t, add(m, t, extra)));
    return choose(m, is_huge, add(m, result, number(m, M_LN2)), result);
}

term math_asinh(const math *m, term x) {
    term one = number(m, 1);
    term root = square_root(m, multiply_add(m, x, x, one));
    term root_less_one = divide(m, square(m, x), add(m, root, one));
    return flip_sign(m, log_of_near_double(m, absolute(m, x), root_less_one), sign_bit(m, x));
}

term math_acosh(const math *m, term x) {
    term t = subtract(m, x, number(m, 1));
    // x^2 - 1, but negative for every x below 1.
    term radicand = multiply_add(m, t, absolute(m, t), add(m, t, t));
    return log_of_near_double(m, t, square_root(m, radicand));
}

term math_atanh(const math *m, term x) {
    term size = absolute(m, x);
    term ratio = divide(m, add(m, size, size), subtract(m, number(m, 1), size));
    return flip_sign(m, multiply(m, log_of_successor(m, ratio), number(m, 0.5)), sign_bit(m, x));
}
