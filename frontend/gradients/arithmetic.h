// Short names for elementwise primitives, so that a rule reads as its formula.
#ifndef FRONTEND_GRADIENTS_ARITHMETIC_H
#define FRONTEND_GRADIENTS_ARITHMETIC_H

#include "ir/build.h"

static inline const ir_node *plus(const ir_node *x, const ir_node *y) {
    return ir_binary(IR_ADD, x, y);
}

static inline const ir_node *minus(const ir_node *x, const ir_node *y) {
    return ir_binary(IR_SUBTRACT, x, y);
}

static inline const ir_node *times(const ir_node *x, const ir_node *y) {
    return ir_binary(IR_MULTIPLY, x, y);
}

static inline const ir_node *over(const ir_node *x, const ir_node *y) {
    return ir_binary(IR_DIVIDE, x, y);
}

static inline const ir_node *negated(const ir_node *x) {
    return ir_unary(IR_NEGATE, x);
}

static inline const ir_node *scaled(const ir_node *x, double factor) {
    return times(x, ir_splat_like(x, factor));
}

static inline const ir_node *offset(const ir_node *x, double addend) {
    return plus(x, ir_splat_like(x, addend));
}

static inline const ir_node *one_minus(const ir_node *x) {
    return minus(ir_splat_like(x, 1), x);
}

static inline const ir_node *is_zero(const ir_node *x) {
    return ir_binary(IR_EQUAL, x, ir_splat_like(x, 0));
}

static inline const ir_node *is_positive(const ir_node *x) {
    return ir_binary(IR_LESS, ir_splat_like(x, 0), x);
}

static inline const ir_node *is_negative(const ir_node *x) {
    return ir_binary(IR_LESS, x, ir_splat_like(x, 0));
}

// x where the condition holds, or where it doesn't, and zeros elsewhere.
static inline const ir_node *only_where(const ir_node *condition, const ir_node *x) {
    return ir_select(condition, x, ir_splat_like(x, 0));
}

static inline const ir_node *except_where(const ir_node *condition, const ir_node *x) {
    return ir_select(condition, ir_splat_like(x, 0), x);
}

// x with ones for its zeros, to divide by where a select then drops the quotient.
static inline const ir_node *without_zeros(const ir_node *x) {
    return ir_select(is_zero(x), ir_splat_like(x, 1), x);
}

#endif
