// Powers and roots.
#include "passes/math/functions.h"

#include <math.h>

static term raise_to_constant(const math *m, term x, uint64_t exponent) {
    term result = NULL;
    for (; exponent != 0; exponent /= 2) {
        if (exponent % 2 == 1) {
            result = result == NULL ? x : multiply(m, result, x);
        }
        x = exponent > 1 ? square(m, x) : x;
    }
    return result == NULL ? number(m, 1) : result;
}

static term is_bit_set(const math *m, term x, int bit) {
    return not_equal(m, bit_and(m, x, integer(m, INT64_C(1) << bit)), integer(m, 0));
}

static term integer_power(const math *m, term x, term y) {
    if (is_constant(y)) {
        return raise_to_constant(m, x, y->is.bits);
    }
    term one = integer(m, 1);
    term result = one;
    int half = m->width / 2;
    for (int bit = 0; bit < half; bit++) {
        result = choose(m, is_bit_set(m, y, bit), multiply(m, result, x), result);
        x = square(m, x);
    }
    // By now an even x has wrapped to 0. An odd one is 1 + t, where t * t wraps to 0, so its nth
    // power is 1 + n * t.
    term n = shift_right(m, y, half);
    n = choose(m, is_bit_set(m, x, 0), n, smaller(m, n, one));
    return multiply(m, result, add(m, one, multiply(m, n, subtract(m, x, one))));
}

term math_rsqrt(const math *m, term x) {
    return divide(m, number(m, 1), square_root(m, x));
}

term math_hypot(const math *m, term x, term y) {
    // Operands outside [1 / edge, edge] are scaled into the range where squares are normal.
    double edge = BY_WIDTH(m, 0x1p50, 0x1p400);
    double factor = BY_WIDTH(m, 0x1p90, 0x1p720);
    x = absolute(m, x);
    y = absolute(m, y);
    term size = larger(m, x, y);
    term is_small = less(m, size, number(m, 1 / edge));
    term is_large = less(m, number(m, edge), size);
    term up = number(m, factor);
    term down = number(m, 1 / factor);
    term scale = choose(m, is_small, up, choose(m, is_large, down, number(m, 1)));
    term restore = choose(m, is_small, down, choose(m, is_large, up, number(m, 1)));
    term leg = multiply(m, x, scale);
    term root = square_root(m, multiply_add(m, leg, leg, square(m, multiply(m, y, scale))));
    // An infinity wins over NaN.
    term infinity = number(m, INFINITY);
    term is_infinite = bit_or(m, equal(m, x, infinity), equal(m, y, infinity));
    return choose(m, is_infinite, infinity, multiply(m, root, restore));
}

// The power for an exponent that needs at most three roundings, or NULL.
static term simple_power(const math *m, term x, double exponent) {
    if (fabs(exponent) == 0.5) {
        // Unlike a square root, a power is positive at -0 and at -infinity.
        term is_lowest = equal(m, x, number(m, -INFINITY));
        term root = absolute(m, square_root(m, choose(m, is_lowest, number(m, INFINITY), x)));
        return exponent > 0 ? root : divide(m, number(m, 1), root);
    }
    if (exponent != floor(exponent) || exponent < -2 || exponent > 4) {
        return NULL;
    }
    term base = exponent < 0 ? divide(m, number(m, 1), x) : x;
    return raise_to_constant(m, base, (uint64_t)fabs(exponent));
}

static term is_whole(const math *m, term x) {
    return equal(m, math_round(m, x), x);
}

// exp(y log x), close enough that a power which the dtype can hold comes out exact.
static term positive_power(const math *m, term x, term y) {
    if (m->target->has_fma) {
        return precise_exp(m, pair_multiply(m, precise_log(m, x), (float_pair){y}));
    }
    loop_builder *builder = m->builder;
    math wide = math_of(builder, WF_FLOAT64);
    term logarithm = math_log(&wide, loop_cast(builder, x, WF_FLOAT64));
    term exponent = multiply(m, loop_cast(builder, y, WF_FLOAT64), logarithm);
    return loop_cast(builder, math_exp(&wide, exponent), m->dtype);
}

// x^y, given |x|^y.
static term signed_power(const math *m, term x, term y, term size) {
    if (is_constant(x) && ir_bits_to_double(m->dtype, x->is.bits) > 0) {
        return size;
    }
    term is_even = is_whole(m, multiply(m, y, number(m, 0.5)));
    term is_odd = bit_and(m, is_whole(m, y), loop_not(m->builder, is_even));
    term result = choose(m, is_odd, flip_sign(m, size, sign_bit(m, x)), size);
    term is_negative = bit_and(m, less(m, x, number(m, 0)), less(m, number(m, -INFINITY), x));
    term is_complex = bit_and(m, is_negative, loop_not(m->builder, is_whole(m, y)));
    return choose(m, is_complex, number(m, NAN), result);
}

static term float_power(const math *m, term x, term y) {
    const library_function library = {"powf", "pow"};
    if (m->is_double && !m->target->has_fma) {
        return call_library(m, library, (loop_library_call){.x = x, .y = y});
    }
    term zero = number(m, 0);
    term one = number(m, 1);
    term base = absolute(m, x);
    term size = positive_power(m, base, y);
    size = choose(m, bit_or(m, equal(m, y, zero), equal(m, base, one)), one, size);
    term result = signed_power(m, x, y, size);
    if (!m->target->has_fma) {
        return result;
    }
    term is_subnormal =
        bit_and(m, less(m, zero, size), less(m, size, number(m, ldexp(1, 1 - m->exponent_bias))));
    return call_library(
        m, library, (loop_library_call){.x = x, .y = y, .when = is_subnormal, .otherwise = result});
}

term math_power(const math *m, term x, term y) {
    if (ir_dtype_is(m->dtype, IR_INTEGER)) {
        return integer_power(m, x, y);
    }
    if (is_constant(x) && ir_bits_to_double(m->dtype, x->is.bits) == 2) {
        return math_exp2(m, y);
    }
    term simple =
        is_constant(y) ? simple_power(m, x, ir_bits_to_double(m->dtype, y->is.bits)) : NULL;
    return simple != NULL ? simple : float_power(m, x, y);
}
