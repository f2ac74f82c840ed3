// Powers of integers and of floats.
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

term math_power(const math *m, term x, term y) {
    if (ir_dtype_is(m->dtype, IR_INTEGER)) {
        return integer_power(m, x, y);
    }
    return call_library(m, (library_function){"powf", "pow"}, (loop_library_call){.x = x, .y = y});
}
