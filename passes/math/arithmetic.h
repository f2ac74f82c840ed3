// Short names over the loop builder, so that the expansions in this folder read as arithmetic.
#ifndef PASSES_MATH_ARITHMETIC_H
#define PASSES_MATH_ARITHMETIC_H

#include "ir/loop_builder.h"
#include "passes/math/coefficients.h"

typedef const loop_value *term;

// Where terms are built, and the dtype of their constants.
typedef struct math {
    loop_builder *builder;
    const ir_target *target;
    wf_dtype dtype;
    int width; // in bits
    // For floats only.
    bool is_double;
    int fraction_bits;
    int exponent_bias;
} math;

math math_of(loop_builder *builder, wf_dtype dtype);

// Of two figures, the one for this float dtype.
#define BY_WIDTH(m, for_float32, for_float64) ((m)->is_double ? (for_float64) : (for_float32))

#define MATH_BINARY(name, op)                                \
    static inline term name(const math *m, term x, term y) { \
        return loop_binary(m->builder, op, x, y);            \
    }
MATH_BINARY(add, LOOP_ADD)
MATH_BINARY(subtract, LOOP_SUBTRACT)
MATH_BINARY(multiply, LOOP_MULTIPLY)
MATH_BINARY(divide, LOOP_DIVIDE)
MATH_BINARY(larger, LOOP_MAXIMUM)  // y if either is NaN
MATH_BINARY(smaller, LOOP_MINIMUM) // y if either is NaN
MATH_BINARY(bit_and, LOOP_AND)
MATH_BINARY(bit_or, LOOP_OR)
MATH_BINARY(bit_xor, LOOP_XOR)
MATH_BINARY(equal, LOOP_EQUAL)
MATH_BINARY(not_equal, LOOP_NOT_EQUAL)
MATH_BINARY(less, LOOP_LESS)
MATH_BINARY(less_equal, LOOP_LESS_EQUAL)
#undef MATH_BINARY

static inline term negate(const math *m, term x) {
    return loop_unary(m->builder, LOOP_NEGATE, x);
}

static inline term absolute(const math *m, term x) {
    return loop_unary(m->builder, LOOP_ABS, x);
}

static inline term square(const math *m, term x) {
    return multiply(m, x, x);
}

static inline term square_root(const math *m, term x) {
    return loop_unary(m->builder, LOOP_SQRT, x);
}

static inline term multiply_add(const math *m, term x, term y, term z) {
    return loop_fma(m->builder, x, y, z);
}

static inline term choose(const math *m, term condition, term yes, term no) {
    return loop_select(m->builder, condition, yes, no);
}

static inline term number(const math *m, double value) {
    return loop_float(m->builder, m->dtype, value);
}

static inline term integer(const math *m, int64_t value) {
    return loop_integer(m->builder, m->dtype, value);
}

static inline bool is_constant(term x) {
    return x->is.op == LOOP_CONSTANT;
}

// These three keep NaN.
term at_most(const math *m, term x, double limit);
term at_least(const math *m, term x, double limit);
term clamp(const math *m, term x, double low, double high);

term polynomial(const math *m, term x, const coefficients *table);

// The sum of a float and a correction in its last few places. Where `high` is not finite, `low` is
// anything. Arithmetic on pairs needs fused multiply-add.
typedef struct float_pair {
    term high;
    term low;
} float_pair;

// Constants, to twice the dtype's precision.
float_pair pair_reciprocal(const math *m, double x);
float_pair pair_ln2(const math *m);

// In these two, the `low` of y or of z may be NULL, for 0.
float_pair pair_multiply(const math *m, float_pair x, float_pair y);

// x * y + z, for a product less than half as large as z.
float_pair pair_multiply_add(const math *m, float_pair x, float_pair y, float_pair z);

// A whole number n, as a float and as an integer.
typedef struct whole_number {
    term value;
    term bits; // its low bits hold n + offset, and its high bits are to be shifted out
} whole_number;

// These need a result below 2^(fraction_bits - 2) in size.
whole_number round_product(const math *m, term x, double factor, int offset);
whole_number round_small(const math *m, term x);

// For integers of any dtype.
term shift_left(const math *m, term x, int count);
term shift_right(const math *m, term x, int count);

// A float's bits are an unsigned integer, since AVX2 has no 64-bit arithmetic shift.
term to_bits(const math *m, term x);
term from_bits(const math *m, term bits);
term bit_pattern(const math *m, uint64_t bits);

// The sign bit of a float, in place, and x with its sign flipped where that bit is set.
term sign_bit(const math *m, term x);
term flip_sign(const math *m, term x, term sign);

// x with its lowest `count` bits cleared, so that products with it can be exact.
term clear_low_bits(const math *m, term x, int count);

// A function of the C library, by its two names.
typedef struct library_function {
    const char *float32;
    const char *float64;
} library_function;

// Makes `call` with the function for this dtype.
term call_library(const math *m, library_function function, loop_library_call call);

term math_round(const math *m, term x);
term math_floor(const math *m, term x);
term math_ceil(const math *m, term x);

#endif
