// Integer and bool arithmetic on known elements. A constant holds its dtype's value, and a uint64
// its bits. A symbolic element is a size, which doesn't wrap, so it must stay far from overflow.
#include <limits.h>

#include "ir/fold.h"

enum {
    // Larger coefficients are arithmetic on data, not on shapes, and may be meant to wrap.
    MAX_COEFFICIENT = 1 << 24,
    // Terms and factors, at any depth. A longer expression is better computed by the graph.
    MAX_PARTS = 64,
};

bool ir_dtype_holds_sizes(wf_dtype dtype) {
    return dtype == WF_INT32 || dtype == WF_INT64 || dtype == WF_BOOL;
}

static uint64_t power(uint64_t base, uint64_t exponent) {
    uint64_t result = 1;
    for (; exponent > 0; exponent >>= 1, base *= base) {
        result *= exponent & 1 ? base : 1;
    }
    return result;
}

static uint64_t divide(ir_op op, bool is_signed, int64_t a, int64_t b) {
    bool wants_quotient = op == IR_DIVIDE || op == IR_FLOOR_DIVIDE;
    if (!is_signed) {
        return wants_quotient ? (uint64_t)a / (uint64_t)b : (uint64_t)a % (uint64_t)b;
    }
    if (b == -1) {
        return wants_quotient ? 0 - (uint64_t)a : 0;
    }
    bool floors = op == IR_FLOOR_DIVIDE || op == IR_FLOOR_MOD;
    bool rounds_down = floors && a % b != 0 && (a < 0) != (b < 0);
    return (uint64_t)(wants_quotient ? (a / b) - rounds_down : (a % b) + (rounds_down ? b : 0));
}

static uint64_t shift(ir_op op, wf_dtype dtype, int64_t a, int64_t b) {
    bool is_signed = ir_dtype_is(dtype, IR_SIGNED);
    uint64_t most = (CHAR_BIT * wf_dtype_size(dtype)) - 1;
    uint64_t count = is_signed && b < 0 ? 0 : (uint64_t)b;
    count = count < most ? count : most;
    if (op == IR_SHIFT_LEFT) {
        return (uint64_t)a << count;
    }
    return is_signed && a < 0 ? ~(~(uint64_t)a >> count) : (uint64_t)a >> count;
}

// Returns false if the result is left to the run.
static bool fold_constants(ir_op op, wf_dtype dtype, int64_t a, int64_t b, uint64_t *result) {
    bool is_signed = ir_dtype_is(dtype, IR_SIGNED);
    uint64_t x = (uint64_t)a;
    uint64_t y = (uint64_t)b;
    bool is_less = is_signed ? a < b : x < y;
    switch (op) {
    case IR_DIVIDE:
    case IR_REMAINDER:
    case IR_FLOOR_DIVIDE:
    case IR_FLOOR_MOD:
        *result = b == 0 ? 0 : divide(op, is_signed, a, b);
        return b != 0;
    case IR_POWER:
        *result = power(x, y);
        return !is_signed || b >= 0;
    case IR_SHIFT_LEFT:
    case IR_SHIFT_RIGHT:
        *result = shift(op, dtype, a, b);
        return true;
    default:
        break;
    }
    const struct {
        ir_op op;
        uint64_t value;
    } values[] = {
        {IR_CAST, x},
        {IR_BITCAST, x},
        {IR_NEGATE, 0 - x},
        {IR_ABS, is_signed && a < 0 ? 0 - x : x},
        {IR_ADD, x + y},
        {IR_SUBTRACT, x - y},
        {IR_MULTIPLY, x * y},
        {IR_MAXIMUM, is_less ? y : x},
        {IR_MINIMUM, is_less ? x : y},
        {IR_NOT, dtype == WF_BOOL ? x ^ 1 : ~x},
        {IR_AND, x & y},
        {IR_OR, x | y},
        {IR_XOR, x ^ y},
        {IR_EQUAL, x == y},
        {IR_NOT_EQUAL, x != y},
        {IR_LESS, is_less},
        {IR_LESS_EQUAL, is_less || x == y},
    };
    for (size_t i = 0; i < IR_COUNT(values); i++) {
        if (values[i].op == op) {
            *result = values[i].value;
            return true;
        }
    }
    return false;
}

static bool fits(const ir_size *size, int *parts) {
    for (size_t i = 0; i < size->term_count; i++) {
        const ir_term *term = &size->terms[i];
        *parts -= 1 + (int)term->factor_count;
        if (*parts < 0 || term->coefficient > MAX_COEFFICIENT ||
            term->coefficient < -MAX_COEFFICIENT) {
            return false;
        }
        for (size_t j = 0; j < term->factor_count; j++) {
            const ir_atom *atom = term->factors[j];
            if (atom->right != NULL && !(fits(atom->left, parts) && fits(atom->right, parts))) {
                return false;
            }
        }
    }
    return true;
}

static bool is_modest(const ir_size *size) {
    return size != NULL && fits(size, &(int){MAX_PARTS});
}

static const ir_size *negation(const ir_size *condition) {
    return ir_size_subtract(ir_size_constant(condition->context, 1), condition);
}

static const ir_size *divide_sizes(ir_op op, const ir_size *a, const ir_size *b) {
    bool truncates = op == IR_DIVIDE || op == IR_REMAINDER;
    if (b->range.low < 1 || (truncates && a->range.low < 0)) {
        return NULL;
    }
    return op == IR_DIVIDE || op == IR_FLOOR_DIVIDE ? ir_size_floor_divide(a, b)
                                                    : ir_size_modulo(a, b);
}

static const ir_size *fold_symbols(ir_op op, wf_dtype to, const ir_size *a, const ir_size *b) {
    const ir_size *zero = ir_size_constant(a->context, 0);
    switch (op) {
    case IR_CAST:
        return to == WF_BOOL ? negation(ir_size_equal(a, zero)) : a;
    case IR_NEGATE:
        return ir_size_subtract(zero, a);
    case IR_ABS:
        return ir_size_maximum(a, ir_size_subtract(zero, a));
    case IR_ADD:
        return ir_size_add(a, b);
    case IR_SUBTRACT:
        return ir_size_subtract(a, b);
    case IR_MULTIPLY:
        return ir_size_multiply(a, b);
    case IR_DIVIDE:
    case IR_REMAINDER:
    case IR_FLOOR_DIVIDE:
    case IR_FLOOR_MOD:
        return divide_sizes(op, a, b);
    case IR_MAXIMUM:
        return ir_size_maximum(a, b);
    case IR_MINIMUM:
        return ir_size_minimum(a, b);
    case IR_NOT:
        return to == WF_BOOL ? negation(a) : NULL;
    case IR_AND:
        return to == WF_BOOL ? ir_size_minimum(a, b) : NULL;
    case IR_OR:
        return to == WF_BOOL ? ir_size_maximum(a, b) : NULL;
    case IR_XOR:
    case IR_NOT_EQUAL:
        return to == WF_BOOL ? negation(ir_size_equal(a, b)) : NULL;
    case IR_EQUAL:
        return ir_size_equal(a, b);
    case IR_LESS:
        return ir_size_less(a, b);
    case IR_LESS_EQUAL:
        return negation(ir_size_less(b, a));
    default:
        return NULL;
    }
}

static const ir_size *fold_select(const ir_size *condition, const ir_size *yes, const ir_size *no) {
    bool can_fold = ir_size_is_constant(condition, NULL) ||
                    (is_modest(condition) && is_modest(yes) && is_modest(no));
    return can_fold ? ir_size_select(condition, yes, no) : NULL;
}

const ir_size *ir_fold_element(ir_op op, wf_dtype from, wf_dtype to,
                               const ir_size *const *operands) {
    const ir_size *a = operands[0];
    const ir_size *b = ir_ops[op].operand_count > 1 ? operands[1] : a;
    if (op == IR_CHECK) {
        return ir_size_is(a, 1) ? b : NULL;
    }
    int64_t x = 0;
    int64_t y = 0;
    uint64_t bits = 0;
    const ir_size *result = NULL;
    if (op == IR_SELECT) {
        result = fold_select(a, b, operands[2]);
    } else if (ir_size_is_constant(a, &x) && ir_size_is_constant(b, &y)) {
        result = fold_constants(op, from, x, y, &bits) ? ir_size_constant(a->context, (int64_t)bits)
                                                       : NULL;
    } else if (is_modest(a) && is_modest(b)) {
        result = fold_symbols(op, to, a, b);
    }
    if (result != NULL && ir_size_is_constant(result, &x)) {
        return ir_size_constant(a->context, ir_bits_to_integer(to, ir_bits_from_integer(to, x)));
    }
    return ir_dtype_holds_sizes(to) && is_modest(result) ? result : NULL;
}
