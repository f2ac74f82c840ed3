// No processor divides vectors of integers. Division by a constant is left for LLVM to turn into
// multiplication, and other integers of up to 32 bits are divided as floats.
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

// A float that holds the operands with bits to spare never rounds their quotient to a whole number.
static term divide_as_floats(const math *m, term x, term y) {
    loop_builder *builder = m->builder;
    bool is_short = m->width < 32;
    wf_dtype real = is_short ? WF_FLOAT32 : WF_FLOAT64;
    term quotient = divide(m, loop_cast(builder, x, real), loop_cast(builder, y, real));
    if (is_short) {
        return loop_cast(builder, loop_cast(builder, quotient, WF_INT32), m->dtype);
    }
    term whole = loop_cast(builder, quotient, m->dtype);
    return is_signed(m) ? choose(m, equal(m, y, integer(m, -1)), negate(m, x), whole) : whole;
}

static term divide_long(const math *m, term x, term y) {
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
    if (is_constant(y)) {
        return divide_by_constant(m, x, y);
    }
    return m->width <= 32 ? divide_as_floats(m, x, y) : divide_long(m, x, y);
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
