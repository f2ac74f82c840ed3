// Functions made of exp(x) = 2^n exp(r), where n is whole and |r| <= ln(2) / 2, and erf.
// Arguments are clamped to where the result has settled, which keeps n small and keeps NaN.
#include "passes/math/functions.h"

#include <math.h>

// ln(2) in two parts. The first is short, so that its products with n are exact.
static const double ln2_high = 0x1.62e4p-1;
static const double ln2_low = 1.4286068203094172321e-6;

// From here down, exp(x) rounds to 0.
static double underflow_limit(const math *m) {
    return -(m->exponent_bias + m->fraction_bits + 0.25) * M_LN2;
}

// From here up, even exp(x) / 2 overflows, but exp(x) / 4 doesn't yet.
static double overflow_limit(const math *m) {
    return (m->exponent_bias + 2.25) * M_LN2;
}

// From here up, exp(-x) is too small to change 1.
static double saturation_limit(const math *m) {
    return (m->fraction_bits + 3) * M_LN2;
}

// The n of x, prepared for power_of_two() to give 2^(n + shift).
static whole_number count_doublings(const math *m, term x, int shift) {
    return round_product(m, x, M_LOG2E, m->exponent_bias + shift);
}

static term power_of_two(const math *m, whole_number n) {
    return from_bits(m, shift_left(m, n.bits, m->fraction_bits));
}

static term reduce(const math *m, term x, whole_number n) {
    term rough = multiply_add(m, n.value, number(m, -ln2_high), x);
    return multiply_add(m, n.value, number(m, -ln2_low), rough);
}

// The n of x, prepared for scale().
static whole_number count_all_doublings(const math *m, term x) {
    return count_doublings(m, x, m->exponent_bias);
}

// x * 2^n, rounded once, even where 2^n itself is out of range.
static term scale(const math *m, term x, whole_number n) {
    if (m->target->has_scaling) {
        return loop_binary(m->builder, LOOP_SCALE, x, n.value);
    }
    term half = shift_left(m, shift_right(m, n.bits, 1), m->fraction_bits);
    term rest = subtract(m, shift_left(m, n.bits, m->fraction_bits), half);
    return multiply(m, multiply(m, x, from_bits(m, half)), from_bits(m, rest));
}

static term reduced_exp(const math *m, term r) {
    return multiply_add(m, polynomial(m, r, &exp_coefficients), r, number(m, 1));
}

term math_exp(const math *m, term x) {
    x = clamp(m, x, underflow_limit(m), overflow_limit(m));
    whole_number n = count_all_doublings(m, x);
    return scale(m, reduced_exp(m, reduce(m, x, n)), n);
}

term math_exp2(const math *m, term x) {
    x = clamp(m, x, underflow_limit(m) * M_LOG2E, overflow_limit(m) * M_LOG2E);
    whole_number n = round_product(m, x, 1, 2 * m->exponent_bias);
    return scale(m, reduced_exp(m, multiply(m, subtract(m, x, n.value), number(m, M_LN2))), n);
}

term precise_exp(const math *m, float_pair x) {
    term high = clamp(m, x.high, underflow_limit(m), overflow_limit(m));
    term low = choose(m, equal(m, high, x.high), x.low, number(m, 0));
    whole_number n = count_all_doublings(m, high);
    float_pair ln2 = pair_ln2(m);
    term r = multiply_add(m, negate(m, n.value), ln2.high, high);
    low = multiply_add(m, negate(m, n.value), ln2.low, low);
    // exp(r + low) = 1 + r + r^2 P(r) + low exp(r). Only the last addition loses much.
    term one = number(m, 1);
    term head = add(m, one, r);
    term z = square(m, r);
    term curve = polynomial(m, r, &expm1_coefficients);
    term lost = add(m, subtract(m, one, head), r);
    term rest = multiply_add(m, low, multiply_add(m, z, curve, head), lost);
    return scale(m, add(m, head, multiply_add(m, z, curve, rest)), n);
}

static term reduced_expm1(const math *m, term r) {
    return multiply_add(m, square(m, r), polynomial(m, r, &expm1_coefficients), r);
}

// (exp(x) - 1) / 4 for x >= -saturation_limit(). It is finite, but loses bits if it is subnormal.
static term quarter_expm1(const math *m, term x) {
    x = at_most(m, x, overflow_limit(m));
    whole_number n = count_doublings(m, x, -2);
    term power = power_of_two(m, n);
    term fraction = reduced_expm1(m, reduce(m, x, n));
    return multiply_add(m, power, fraction, subtract(m, power, number(m, 0.25)));
}

// For a function of x that is x itself near 0.
static term keep_tiny(const math *m, term x, term otherwise) {
    return choose(m, less(m, absolute(m, x), number(m, 0x1p-60)), x, otherwise);
}

term math_expm1(const math *m, term x) {
    term quarter = quarter_expm1(m, at_least(m, x, -saturation_limit(m)));
    return keep_tiny(m, x, multiply(m, quarter, number(m, 4)));
}

// With t = exp(|x|) - 1, sinh and cosh both follow from t / 2 and t / (t + 1), without
// cancellation.
typedef struct hyperbolic_parts {
    term half;
    term ratio;
} hyperbolic_parts;

static hyperbolic_parts hyperbolic_parts_of(const math *m, term x) {
    term quarter = quarter_expm1(m, absolute(m, x));
    return (hyperbolic_parts){add(m, quarter, quarter),
                              divide(m, quarter, add(m, quarter, number(m, 0.25)))};
}

term math_sinh(const math *m, term x) {
    hyperbolic_parts parts = hyperbolic_parts_of(m, x);
    term size = multiply_add(m, parts.ratio, number(m, 0.5), parts.half);
    return keep_tiny(m, x, flip_sign(m, size, sign_bit(m, x)));
}

term math_cosh(const math *m, term x) {
    hyperbolic_parts parts = hyperbolic_parts_of(m, x);
    return multiply_add(m, parts.half, parts.ratio, number(m, 1));
}

// tanh and sigmoid divide anyway, so they use exp(r) = (a + r) / (a - r), where a = r coth(r / 2).
// It is even in r, and needs less than half as many terms as exp(r).

term math_tanh(const math *m, term x) {
    term size = at_most(m, absolute(m, x), saturation_limit(m) / 2);
    // Here r and a are halved. tanh damps the error of a reduction in one step.
    whole_number n = round_product(m, size, 2 * M_LOG2E, m->exponent_bias - 1);
    term r = multiply_add(m, n.value, number(m, -M_LN2 / 2), size);
    term z = square(m, r);
    term a = multiply_add(m, polynomial(m, z, &tanh_coefficients), z, number(m, 1));
    // With h = (2^n - 1) / 2, the result is (h (a + r) + r) / (h (a + r) + a).
    term h = subtract(m, power_of_two(m, n), number(m, 0.5));
    term sum = add(m, a, r);
    term ratio = divide(m, multiply_add(m, h, sum, r), multiply_add(m, h, sum, a));
    return flip_sign(m, ratio, sign_bit(m, x));
}

term math_sigmoid(const math *m, term x) {
    // Both sides of the quotient are raised by this power of 2, so that neither is subnormal.
    const int lift = 64;
    x = clamp(m, x, underflow_limit(m), saturation_limit(m));
    whole_number n = count_doublings(m, x, lift);
    term r = reduce(m, x, n);
    term z = square(m, r);
    term a = multiply_add(m, polynomial(m, z, &sigmoid_coefficients), z, number(m, 2));
    term above = multiply(m, add(m, a, r), power_of_two(m, n));
    return divide(m, above, multiply_add(m, subtract(m, a, r), number(m, ldexp(1, lift)), above));
}

static term rational(const math *m, term x, const coefficients *above, const coefficients *below) {
    term denominator = multiply_add(m, polynomial(m, x, below), x, number(m, 1));
    return divide(m, polynomial(m, x, above), denominator);
}

// erf(x) = (3 w - w^3) / 2 is flat at w = 1, so w is far easier to fit than erf, and in float32 it
// needs no division. Beyond the fitted interval w keeps rising, and is clamped.
term math_erf(const math *m, term x) {
    const double fitted_limit = 35.2;
    term z = m->is_double ? at_most(m, square(m, x), fitted_limit) : square(m, x);
    term bend = m->is_double ? rational(m, z, &erf_coefficients, &erf_denominator)
                             : polynomial(m, z, &erf_coefficients);
    term slope = multiply_add(m, bend, z, number(m, M_2_SQRTPI / 1.5));
    term w = clamp(m, multiply(m, x, slope), -1, 1);
    term excess = multiply_add(m, multiply(m, w, number(m, -0.5)), w, number(m, 0.5));
    return multiply_add(m, w, excess, w);
}

// total - x^2, for a total close to x^2, without the error of rounding the square.
static term subtract_square(const math *m, term total, term x) {
    if (m->target->has_fma) {
        return multiply_add(m, negate(m, x), x, total);
    }
    term high = clear_low_bits(m, x, (m->fraction_bits + 2) / 2);
    return multiply_add(m, subtract(m, high, x), add(m, high, x),
                        subtract(m, total, square(m, high)));
}

term math_erfc(const math *m, term x) {
    const double root_of_pi = 1.7724538509055160273;
    term size = at_most(m, absolute(m, x), sqrt(-underflow_limit(m)));
    whole_number n = count_all_doublings(m, negate(m, square(m, size)));
    term rough = subtract_square(m, multiply(m, n.value, number(m, -ln2_high)), size);
    term r = multiply_add(m, n.value, number(m, -ln2_low), rough);

    term one = number(m, 1);
    term excess = rational(m, size, &erfc_coefficients, &erfc_denominator);
    term divisor = multiply_add(m, size, add(m, excess, number(m, root_of_pi)), one);
    term tail = scale(m, divide(m, add(m, reduced_expm1(m, r), one), divisor), n);
    return choose(m, less(m, x, number(m, 0)), subtract(m, number(m, 2), tail), tail);
}
