// A table from each primitive to its expansion. Casts, extremes and shifts are expanded here, and
// the longer ones in passes/math/.
#include "passes/elementwise.h"

#include "passes/math/division.h"
#include "passes/math/functions.h"
#include "passes/math/philox.h"

#include <math.h>

static term saturate_to_integer(const math *m, term x, wf_dtype dtype) {
    math to = math_of(m->builder, dtype);
    bool is_signed = ir_dtype_is(dtype, IR_SIGNED);
    int value_bits = is_signed ? to.width - 1 : to.width;
    double limit = ldexp(1, value_bits);
    term zero = number(m, 0);
    // Either way, NaN becomes 0.
    term raised =
        is_signed ? at_least(m, choose(m, equal(m, x, x), x, zero), -limit) : larger(m, x, zero);
    if (value_bits <= m->fraction_bits) {
        return loop_cast(m->builder, at_most(m, raised, limit - 1), dtype);
    }
    // The highest integer is no float, so it is chosen after the cast.
    term highest = loop_bits(m->builder, dtype, ir_bits_highest(dtype));
    return choose(m, less(m, raised, number(m, limit)), loop_cast(m->builder, raised, dtype),
                  highest);
}

static term cast(const math *m, term x, wf_dtype dtype) {
    if (ir_dtype_is(m->dtype, IR_FLOAT) && ir_dtype_is(dtype, IR_INTEGER)) {
        return saturate_to_integer(m, x, dtype);
    }
    return loop_cast(m->builder, x, dtype);
}

static term invert(const math *m, term x) {
    return loop_not(m->builder, x);
}

static double constant_or_nan(const math *m, term x) {
    return is_constant(x) ? ir_bits_to_double(m->dtype, x->is.bits) : NAN;
}

// The machine's operation gives its second operand for NaN and for a tie. A tie between zeros must
// give x on every path, or an operand that becomes constant would change the result's sign.
static term extreme(const math *m, loop_op op, term x, term y) {
    if (!ir_dtype_is(m->dtype, IR_FLOAT) || fabs(constant_or_nan(m, x)) > 0) {
        return loop_binary(m->builder, op, x, y);
    }
    term unless_y_is_nan = loop_binary(m->builder, op, y, x);
    if (!isnan(constant_or_nan(m, y))) {
        return unless_y_is_nan;
    }
    return choose(m, not_equal(m, y, y), y, unless_y_is_nan);
}

static term maximum(const math *m, term x, term y) {
    return m->dtype == WF_BOOL ? bit_or(m, x, y) : extreme(m, LOOP_MAXIMUM, x, y);
}

static term minimum(const math *m, term x, term y) {
    return m->dtype == WF_BOOL ? bit_and(m, x, y) : extreme(m, LOOP_MINIMUM, x, y);
}

static term clamp_shift_count(const math *m, term count) {
    if (ir_dtype_is(m->dtype, IR_SIGNED)) {
        count = larger(m, count, integer(m, 0));
    }
    return smaller(m, count, integer(m, m->width - 1));
}

static term clamped_shift_left(const math *m, term x, term count) {
    return loop_binary(m->builder, LOOP_SHIFT_LEFT, x, clamp_shift_count(m, count));
}

static term clamped_shift_right(const math *m, term x, term count) {
    return loop_binary(m->builder, LOOP_SHIFT_RIGHT, x, clamp_shift_count(m, count));
}

static term (*const unary_expansions[IR_OP_COUNT])(const math *m, term x) = {
    [IR_NEGATE] = negate,        [IR_ABS] = absolute,     [IR_NOT] = invert,
    [IR_FLOOR] = math_floor,     [IR_CEIL] = math_ceil,   [IR_ROUND] = math_round,
    [IR_SQRT] = square_root,     [IR_RSQRT] = math_rsqrt, [IR_EXP] = math_exp,
    [IR_EXPM1] = math_expm1,     [IR_LOG] = math_log,     [IR_LOG1P] = math_log1p,
    [IR_SIGMOID] = math_sigmoid, [IR_SIN] = math_sin,     [IR_COS] = math_cos,
    [IR_TAN] = math_tan,         [IR_ASIN] = math_asin,   [IR_ACOS] = math_acos,
    [IR_ATAN] = math_atan,       [IR_SINH] = math_sinh,   [IR_COSH] = math_cosh,
    [IR_TANH] = math_tanh,       [IR_ASINH] = math_asinh, [IR_ACOSH] = math_acosh,
    [IR_ATANH] = math_atanh,     [IR_ERF] = math_erf,     [IR_ERFC] = math_erfc,
};

static term (*const binary_expansions[IR_OP_COUNT])(const math *m, term x, term y) = {
    [IR_ADD] = add,
    [IR_SUBTRACT] = subtract,
    [IR_MULTIPLY] = multiply,
    [IR_DIVIDE] = math_divide,
    [IR_REMAINDER] = math_remainder,
    [IR_FLOOR_DIVIDE] = math_floor_divide,
    [IR_FLOOR_MOD] = math_floor_mod,
    [IR_POWER] = math_power,
    [IR_MAXIMUM] = maximum,
    [IR_MINIMUM] = minimum,
    [IR_AND] = bit_and,
    [IR_OR] = bit_or,
    [IR_XOR] = bit_xor,
    [IR_SHIFT_LEFT] = clamped_shift_left,
    [IR_SHIFT_RIGHT] = clamped_shift_right,
    [IR_EQUAL] = equal,
    [IR_NOT_EQUAL] = not_equal,
    [IR_LESS] = less,
    [IR_LESS_EQUAL] = less_equal,
    [IR_HYPOT] = math_hypot,
    [IR_ATAN2] = math_atan2,
};

const loop_value *expand_elementwise(loop_builder *builder, ir_op op, wf_dtype dtype,
                                     const loop_value *const *operands) {
    math m = math_of(builder, operands[0]->is.dtype);
    if (op == IR_CAST) {
        return cast(&m, operands[0], dtype);
    }
    if (op == IR_BITCAST) {
        return loop_bitcast(builder, operands[0], dtype);
    }
    if (op == IR_SELECT) {
        return choose(&m, operands[0], operands[1], operands[2]);
    }
    if (op == IR_PHILOX) {
        return math_philox(&m, operands);
    }
    if (unary_expansions[op] != NULL) {
        return unary_expansions[op](&m, operands[0]);
    }
    IR_ASSERT(builder->context, binary_expansions[op] != NULL);
    return binary_expansions[op](&m, operands[0], operands[1]);
}
