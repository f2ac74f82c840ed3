// The operations on sizes that simplify as they build, and questions about sizes.
#include "ir/size_table.h"

bool ir_size_is_constant(const ir_size *size, int64_t *value) {
    if (size->leaf_count == 0 && value != NULL) {
        *value = ir_size_constant_part(size);
    }
    return size->leaf_count == 0;
}

bool ir_size_is(const ir_size *size, int64_t value) {
    return size->leaf_count == 0 && ir_size_constant_part(size) == value;
}

int64_t ir_size_constant_part(const ir_size *size) {
    const ir_term *last = size->term_count == 0 ? NULL : &size->terms[size->term_count - 1];
    return last != NULL && last->factor_count == 0 ? last->coefficient : 0;
}

const ir_atom *ir_size_atom(const ir_size *size) {
    bool is_atom = size->term_count == 1 && size->terms[0].coefficient == 1 &&
                   size->terms[0].factor_count == 1;
    return is_atom ? size->terms[0].factors[0] : NULL;
}

double ir_size_estimate(const ir_size *size) {
    return size->estimate;
}

bool ir_size_uses(const ir_size *size, const ir_size *leaf) {
    for (size_t i = 0; i < size->leaf_count; i++) {
        if (size->leaves[i]->size == leaf) {
            return true;
        }
    }
    return false;
}

const ir_size *ir_size_stride(const ir_size *size, const ir_size *variable) {
    if (!ir_size_uses(size, variable)) {
        return ir_size_constant(size->context, 0);
    }
    ir_division parts = ir_size_long_divide(size, variable);
    bool is_linear =
        !ir_size_uses(parts.quotient, variable) && !ir_size_uses(parts.remainder, variable);
    return is_linear ? parts.quotient : NULL;
}

const ir_size *ir_size_offset(const ir_size *a, int64_t addend) {
    return addend == 0 ? a : ir_size_add(a, ir_size_constant(a->context, addend));
}

const ir_size *ir_size_scale(const ir_size *a, int64_t factor) {
    return ir_size_multiply(a, ir_size_constant(a->context, factor));
}

const ir_size *ir_size_exact_divide(const ir_size *a, const ir_size *b) {
    ir_division parts = ir_size_long_divide(a, b);
    return b->term_count > 0 && parts.remainder->term_count == 0 ? parts.quotient : NULL;
}

// Whether 0 <= remainder < divisor.
static bool is_reduced(const ir_size *remainder, const ir_size *divisor) {
    return ir_size_at_most(ir_size_constant(divisor->context, 0), remainder) &&
           ir_size_at_most(remainder, ir_size_offset(divisor, -1));
}

static int64_t greatest_common_divisor(int64_t a, int64_t b) {
    while (b != 0) {
        int64_t remainder = b == -1 ? 0 : a % b;
        a = b;
        b = remainder;
    }
    return a < 0 && a != INT64_MIN ? -a : a;
}

// The greatest factor of a term that also divides the size.
static const ir_size *common_factor(const ir_term *term, const ir_size *size) {
    int64_t coefficient = term->coefficient;
    for (size_t i = 0; i < size->term_count; i++) {
        coefficient = greatest_common_divisor(coefficient, size->terms[i].coefficient);
    }
    const ir_size *factor = ir_size_constant(size->context, coefficient);
    for (size_t i = 0; i < term->factor_count; i++) {
        const ir_size *larger = ir_size_multiply(factor, term->factors[i]->size);
        factor = ir_size_exact_divide(size, larger) != NULL ? larger : factor;
    }
    return factor;
}

const ir_size *ir_size_common_divisor(const ir_size *a, const ir_size *b) {
    if (ir_size_exact_divide(a, b) != NULL) {
        return b;
    }
    if (ir_size_exact_divide(b, a) != NULL) {
        return a;
    }
    for (size_t i = 0; i < b->term_count; i++) {
        a = common_factor(&b->terms[i], a);
    }
    return a;
}

// For a divisor that is not negative, and a dividend with no multiple of it left.
static const ir_size *divide_remainder(const ir_size *a, const ir_size *b) {
    if (is_reduced(a, b)) {
        return ir_size_constant(a->context, 0);
    }
    if (a->range.high < 0 && is_reduced(ir_size_add(a, b), b)) {
        return ir_size_constant(a->context, -1);
    }
    // (n // c) // b = n // (c * b)
    const ir_atom *inner = ir_size_atom(a);
    if (inner != NULL && inner->kind == IR_ATOM_FLOOR_DIVIDE && inner->right->range.low >= 0) {
        return ir_size_floor_divide(inner->left, ir_size_multiply(inner->right, b));
    }
    // (g * q + r) // (g * c) = q // c, where 0 <= r < g
    for (size_t i = 0; i < a->term_count; i++) {
        const ir_size *factor = common_factor(&a->terms[i], b);
        if (!ir_size_is(factor, 1) && factor != b && factor->range.low >= 0) {
            ir_division parts = ir_size_long_divide(a, factor);
            if (parts.remainder->term_count == 0 || is_reduced(parts.remainder, factor)) {
                return ir_size_floor_divide(parts.quotient, ir_size_exact_divide(b, factor));
            }
        }
    }
    return ir_size_compound(IR_ATOM_FLOOR_DIVIDE, a, b);
}

static bool has_division(const ir_size *size) {
    for (size_t i = 0; i < size->term_count; i++) {
        for (size_t j = 0; j < size->terms[i].factor_count; j++) {
            if (size->terms[i].factors[j]->kind == IR_ATOM_FLOOR_DIVIDE) {
                return true;
            }
        }
    }
    return false;
}

// Moves multiples of a constant divisor from the remainder to the quotient. Where divisions nest it
// takes them from every term, or else each dividend would be many times the last, and soon
// overflow.
static ir_division take_out_multiples(ir_division parts, const ir_size *b, int64_t divisor) {
    const ir_size *rest = parts.remainder;
    int64_t constant = ir_size_constant_part(rest);
    const ir_size *whole =
        ir_size_constant(b->context, (constant / divisor) - (constant % divisor < 0));
    size_t count = has_division(rest) ? rest->term_count - (constant != 0) : 0;
    for (size_t i = 0; i < count; i++) {
        ir_term term = rest->terms[i];
        term.coefficient /= divisor;
        whole = ir_size_add(whole, ir_size_of_terms(b->context, &term, 1, 0));
    }
    return (ir_division){ir_size_add(parts.quotient, whole),
                         ir_size_subtract(rest, ir_size_multiply(b, whole))};
}

const ir_size *ir_size_floor_divide(const ir_size *a, const ir_size *b) {
    if (ir_size_is(b, 1) || ir_size_is(b, 0)) {
        return a;
    }
    if (b->range.high < 0) {
        return ir_size_floor_divide(ir_size_scale(a, -1), ir_size_scale(b, -1));
    }
    ir_division parts = ir_size_long_divide(a, b);
    if (parts.remainder->term_count == 0) {
        return parts.quotient;
    }
    if (b->term_count > 1 && parts.remainder->term_count >= a->term_count) {
        parts = (ir_division){ir_size_constant(a->context, 0), a};
    }
    int64_t divisor = 0;
    if (ir_size_is_constant(b, &divisor) && divisor > 0) {
        parts = take_out_multiples(parts, b, divisor);
    }
    return ir_size_add(parts.quotient,
                       b->range.low >= 0 || is_reduced(parts.remainder, b)
                           ? divide_remainder(parts.remainder, b)
                           : ir_size_compound(IR_ATOM_FLOOR_DIVIDE, parts.remainder, b));
}

const ir_size *ir_size_ceil_divide(const ir_size *a, const ir_size *b) {
    if (b->range.low < 0) {
        return ir_size_scale(ir_size_floor_divide(ir_size_scale(a, -1), b), -1);
    }
    const ir_size *exact = ir_size_exact_divide(a, b);
    if (exact != NULL || ir_size_is_constant(a, NULL)) {
        return exact != NULL ? exact
                             : ir_size_offset(ir_size_floor_divide(ir_size_offset(a, -1), b), 1);
    }
    // Leaving the divisor inside the atom lets its range show that the result is not negative.
    const ir_size *padded = ir_size_add(a, ir_size_offset(b, -1));
    return ir_size_is_constant(b, NULL) ? ir_size_floor_divide(padded, b)
                                        : ir_size_compound(IR_ATOM_FLOOR_DIVIDE, padded, b);
}

const ir_size *ir_size_modulo(const ir_size *a, const ir_size *b) {
    return ir_size_subtract(a, ir_size_multiply(b, ir_size_floor_divide(a, b)));
}

static const ir_size *commutative(ir_atom_kind kind, const ir_size *a, const ir_size *b) {
    return a->id < b->id ? ir_size_compound(kind, a, b) : ir_size_compound(kind, b, a);
}

// max(max(x, y) + c, z) is max(x + c, z) if z is at least y + c, and the same goes for minima. So
// a size that is clamped again and again stays small.
static const ir_size *without_inner_clamp(ir_atom_kind kind, const ir_size *a, const ir_size *b) {
    if (a->term_count == 0 || a->term_count > 2 || !ir_size_is_constant(b, NULL)) {
        return a;
    }
    int64_t shift = ir_size_constant_part(a);
    const ir_atom *inner = shift == INT64_MIN ? NULL : ir_size_atom(ir_size_offset(a, -shift));
    if (inner == NULL || inner->kind != kind) {
        return a;
    }
    bool is_left_fixed = ir_size_is_constant(inner->left, NULL);
    int64_t bound = 0;
    if (!ir_size_is_constant(is_left_fixed ? inner->left : inner->right, &bound) ||
        __builtin_add_overflow(bound, shift, &bound)) {
        return a;
    }
    bool is_covered = kind == IR_ATOM_MAXIMUM ? bound <= b->range.low : bound >= b->range.high;
    // The inner clamp may be what keeps the shift from overflowing, as for a size from data.
    const ir_size *clamped = is_left_fixed ? inner->right : inner->left;
    bool may_overflow = kind == IR_ATOM_MAXIMUM ? shift < 0 && clamped->range.low == INT64_MIN
                                                : shift > 0 && clamped->range.high == INT64_MAX;
    return is_covered && !may_overflow ? ir_size_offset(clamped, shift) : a;
}

static const ir_size *extreme(ir_atom_kind kind, const ir_size *a, const ir_size *b) {
    if (ir_size_at_most(a, b)) {
        return kind == IR_ATOM_MINIMUM ? a : b;
    }
    if (ir_size_at_most(b, a)) {
        return kind == IR_ATOM_MINIMUM ? b : a;
    }
    return commutative(kind, without_inner_clamp(kind, a, b), without_inner_clamp(kind, b, a));
}

const ir_size *ir_size_minimum(const ir_size *a, const ir_size *b) {
    return extreme(IR_ATOM_MINIMUM, a, b);
}

const ir_size *ir_size_maximum(const ir_size *a, const ir_size *b) {
    return extreme(IR_ATOM_MAXIMUM, a, b);
}

// A broadcast of several sizes is a trie on the bits of their ids, which holds each size once. So
// the order of operands doesn't matter, and thousands of them nest only a little.
typedef struct trie {
    const ir_atom *fork; // NULL for one size
    size_t first_id;
    int height; // the low bits in which its ids differ
} trie;

static const ir_atom *as_broadcast(const ir_size *size) {
    const ir_atom *atom = ir_size_atom(size);
    return atom != NULL && atom->kind == IR_ATOM_BROADCAST ? atom : NULL;
}

static size_t first_id_in(const ir_size *size) {
    while (as_broadcast(size) != NULL) {
        size = as_broadcast(size)->left;
    }
    return size->id;
}

static int differing_bits(size_t a, size_t b) {
    return a == b ? 0 : 64 - __builtin_clzll(a ^ b);
}

static trie trie_of(const ir_size *size) {
    trie result = {as_broadcast(size), first_id_in(size)};
    if (result.fork != NULL) {
        result.height = differing_bits(result.first_id, first_id_in(result.fork->right));
    }
    return result;
}

static const ir_size *unite(const ir_size *one, const ir_size *other) {
    if (one == other) {
        return one;
    }
    trie a = trie_of(one);
    trie b = trie_of(other);
    if (a.height < b.height) {
        return unite(other, one);
    }
    if (a.fork == NULL || differing_bits(a.first_id, b.first_id) > a.height) {
        return a.first_id < b.first_id ? ir_size_compound(IR_ATOM_BROADCAST, one, other)
                                       : ir_size_compound(IR_ATOM_BROADCAST, other, one);
    }
    const ir_size *sides[] = {a.fork->left, a.fork->right};
    if (b.fork != NULL && b.height == a.height) {
        sides[0] = unite(sides[0], b.fork->left);
        sides[1] = unite(sides[1], b.fork->right);
    } else {
        bool is_right = differing_bits(a.first_id, b.first_id) == a.height;
        sides[is_right] = unite(sides[is_right], other);
    }
    return ir_size_compound(IR_ATOM_BROADCAST, sides[0], sides[1]);
}

static bool cannot_be_one(const ir_size *size) {
    return size->range.low > 1 || size->range.high < 1 ||
           (size->term_count == 1 && size->terms[0].coefficient > 1);
}

const ir_size *ir_size_broadcast(const ir_size *a, const ir_size *b) {
    if (ir_size_is(a, 1) || ir_size_is(b, 1)) {
        return ir_size_is(a, 1) ? b : a;
    }
    if (cannot_be_one(b) && (ir_size_is_constant(b, NULL) || !cannot_be_one(a))) {
        return b;
    }
    if (cannot_be_one(a)) {
        return a;
    }
    return unite(a, b);
}

const ir_size *ir_size_less(const ir_size *a, const ir_size *b) {
    const ir_size *zero = ir_size_constant(a->context, 0);
    const ir_size *one = ir_size_constant(a->context, 1);
    if (a->range.high < b->range.low || ir_size_at_most(b, a)) {
        return a->range.high < b->range.low ? one : zero;
    }
    return ir_size_minimum(ir_size_maximum(ir_size_subtract(b, a), zero), one);
}

const ir_size *ir_size_equal(const ir_size *a, const ir_size *b) {
    const ir_size *differ = ir_size_add(ir_size_less(a, b), ir_size_less(b, a));
    return ir_size_subtract(ir_size_constant(a->context, 1), differ);
}

const ir_size *ir_size_select(const ir_size *condition, const ir_size *yes, const ir_size *no) {
    if (ir_size_is_constant(condition, NULL)) {
        return ir_size_is(condition, 0) ? no : yes;
    }
    return ir_size_add(no, ir_size_multiply(condition, ir_size_subtract(yes, no)));
}
