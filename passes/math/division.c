#include "passes/math/division.h"

#include <math.h>

static bool is_signed(const math *m) {
    return ir_dtype_is(m->dtype, IR_SIGNED);
}

static bool is_positive_constant(const math *m, term y) {
    return is_constant(y) && ir_bits_to_double(m->dtype, y->is.bits) > 0;
}

static bool is_power_of_two(const math *m, term y) {
    return is_positive_constant(m, y) && (y->is.bits & (y->is.bits - 1)) == 0;
}

static term divide_by_constant(const math *m, term x, term y) {
    if (y->is.bits == 0) {
        return x;
    }
    if (is_signed(m) && ir_bits_to_integer(m->dtype, y->is.bits) == -1) {
        return negate(m, x);
    }
    return divide(m, x, y);
}

static term divide_by_variable(const math *m, term x, term y) {
    term traps = equal(m, y, integer(m, 0));
    if (is_signed(m)) {
        term negates = equal(m, y, integer(m, -1));
        x = choose(m, negates, negate(m, x), x);
        traps = bit_or(m, traps, negates);
    }
    return divide(m, x, choose(m, traps, integer(m, 1), y));
}

term math_divide(const math *m, term x, term y) {
    if (ir_dtype_is(m->dtype, IR_FLOAT)) {
        return divide(m, x, y);
    }
    return is_constant(y) ? divide_by_constant(m, x, y) : divide_by_variable(m, x, y);
}

// x / y in floats, made a few units too large or too small so that roundings cannot decide which.
// The division leaves the loop if y does.
static term biased_quotient(const math *real, term x, term y, int direction) {
    term bias = number(real, 1 + ldexp(direction, 2 - real->fraction_bits));
    term reciprocal = divide(real, bias, loop_cast(real->builder, y, real->dtype));
    return multiply(real, loop_cast(real->builder, x, real->dtype), reciprocal);
}

// With bits to spare in the float, the excess never reaches the next whole number.
static term divide_as_floats(const math *m, term x, term y) {
    bool is_short = m->width < 32;
    math real = math_of(m->builder, is_short ? WF_FLOAT32 : WF_FLOAT64);
    term quotient = biased_quotient(&real, x, y, 1);
    return loop_cast(m->builder, loop_cast(m->builder, quotient, is_short ? WF_INT32 : m->dtype),
                     m->dtype);
}

// ((x + 1) * (65535 / y)) >> 16, a byte of the factor at a time so that it fits 16-bit lanes.
static term divide_bytes_by_scalar(const math *m, term x, term y) {
    math wide = math_of(m->builder, WF_UINT16);
    term factor = divide(m, integer(&wide, UINT16_MAX), loop_cast(m->builder, y, wide.dtype));
    term next = add(m, loop_cast(m->builder, x, wide.dtype), integer(&wide, 1));
    term low = multiply(m, next, bit_and(m, factor, integer(&wide, UINT8_MAX)));
    term high = multiply(m, next, shift_right(m, factor, m->width));
    term sum = add(m, high, shift_right(m, low, m->width));
    return loop_cast(m->builder, shift_right(m, sum, m->width), m->dtype);
}

// Long division with digits of about 49 bits. The second leaves less than twice the divisor.
static term divide_long(const math *m, term x, term y) {
    math real = math_of(m->builder, WF_FLOAT64);
    term quotient = NULL;
    for (int step = 0; step < 2; step++) {
        term digit = loop_cast(m->builder, biased_quotient(&real, x, y, -1), m->dtype);
        x = subtract(m, x, multiply(m, digit, y));
        quotient = step == 0 ? digit : add(m, quotient, digit);
    }
    return choose(m, less(m, x, y), quotient, add(m, quotient, integer(m, 1)));
}

static term divide_signed_long(const math *m, term x, term y) {
    math sizes = math_of(m->builder, WF_UINT64);
    term dividend = loop_bitcast(m->builder, absolute(m, x), sizes.dtype);
    term divisor = loop_bitcast(m->builder, absolute(m, y), sizes.dtype);
    term size = loop_bitcast(m->builder, divide_long(&sizes, dividend, divisor), m->dtype);
    return choose(m, less(m, bit_xor(m, x, y), integer(m, 0)), negate(m, size), size);
}

// LLVM turns division by a constant into multiplication, but for 64 bits only lane by lane.
term divide_lanes(const math *m, term x, term y) {
    if (m->width == 64) {
        if (!m->target->has_long_lanes || is_power_of_two(m, y)) {
            return NULL;
        }
        return is_signed(m) ? divide_signed_long(m, x, y) : divide_long(m, x, y);
    }
    if (is_constant(y)) {
        return NULL;
    }
    return m->dtype == WF_UINT8 && y->is.lanes == 1 ? divide_bytes_by_scalar(m, x, y)
                                                    : divide_as_floats(m, x, y);
}

// x - quotient * y, without rounding, for a whole quotient below 2^quotient_bits.
static term subtract_multiple(const math *m, term x, term quotient, term y, int quotient_bits) {
    term minus = negate(m, quotient);
    if (m->target->has_fma) {
        return multiply_add(m, minus, y, x);
    }
    term high = clear_low_bits(m, y, quotient_bits);
    return multiply_add(m, minus, subtract(m, y, high), multiply_add(m, minus, high, x));
}

static term float_remainder(const math *m, term x, term y) {
    int quotient_bits = m->target->has_fma ? m->fraction_bits : m->fraction_bits / 2;
    term dividend = absolute(m, x);
    term divisor = absolute(m, y);
    term quotient = math_floor(m, divide(m, dividend, divisor));
    term rest = subtract_multiple(m, dividend, quotient, divisor, quotient_bits);
    // The division may have rounded up to the next whole number.
    term zero = number(m, 0);
    rest = choose(m, less(m, rest, zero), add(m, rest, divisor), rest);
    // An infinite operand leaves NaN, which fails the second test.
    term is_exact = bit_and(m, less(m, quotient, number(m, ldexp(1, quotient_bits))),
                            less_equal(m, zero, rest));
    return call_library(m, (library_function){"fmodf", "fmod"},
                        (loop_library_call){.x = x,
                                            .y = y,
                                            .when = loop_not(m->builder, is_exact),
                                            .otherwise = flip_sign(m, rest, sign_bit(m, x))});
}

term math_remainder(const math *m, term x, term y) {
    if (ir_dtype_is(m->dtype, IR_FLOAT)) {
        return float_remainder(m, x, y);
    }
    return subtract(m, x, multiply(m, math_divide(m, x, y), y));
}

// Whether truncating x / y rounds it up: the remainder and the divisor have opposite signs.
static term truncates_upwards(const math *m, term x, term y) {
    term rest = math_remainder(m, x, y);
    term zero = number(m, 0);
    term is_negative = less(m, rest, zero);
    if (is_positive_constant(m, y)) {
        return is_negative;
    }
    return bit_and(m, bit_xor(m, is_negative, less(m, y, zero)), not_equal(m, rest, zero));
}

term math_floor_divide(const math *m, term x, term y) {
    if (is_power_of_two(m, y)) {
        return shift_right(m, x, __builtin_ctzll(y->is.bits));
    }
    term quotient = math_divide(m, x, y);
    if (!is_signed(m)) {
        return quotient;
    }
    return choose(m, truncates_upwards(m, x, y), subtract(m, quotient, integer(m, 1)), quotient);
}

term math_floor_mod(const math *m, term x, term y) {
    if (ir_dtype_is(m->dtype, IR_INTEGER) && is_power_of_two(m, y)) {
        return bit_and(m, x, integer(m, (int64_t)(y->is.bits - 1)));
    }
    term rest = math_remainder(m, x, y);
    if (ir_dtype_is(m->dtype, IR_UNSIGNED)) {
        return rest;
    }
    return choose(m, truncates_upwards(m, x, y), add(m, rest, y), rest);
}
