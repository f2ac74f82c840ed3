// What can be proved about sizes: numeric ranges, and inequalities between symbolic sizes.
#include <math.h>

#include "ir/size_table.h"

// A long double holds any int64_t exactly, and has infinities.
typedef struct interval {
    long double low;
    long double high;
} interval;

static interval interval_of(ir_range range) {
    return (interval){range.low == INT64_MIN ? -INFINITY : (long double)range.low,
                      range.high == INT64_MAX ? INFINITY : (long double)range.high};
}

static int64_t saturate(long double bound) {
    return (int64_t)fmaxl((long double)INT64_MIN, fminl((long double)INT64_MAX, bound));
}

static ir_range range_of(interval bounds) {
    return (ir_range){saturate(bounds.low), saturate(bounds.high)};
}

static long double times(long double a, long double b) {
    return a == 0 || b == 0 ? 0 : a * b;
}

static interval multiply(interval a, interval b) {
    long double corners[] = {times(a.low, b.low), times(a.low, b.high), times(a.high, b.low),
                             times(a.high, b.high)};
    interval product = {corners[0], corners[0]};
    for (size_t i = 1; i < IR_COUNT(corners); i++) {
        product.low = corners[i] < product.low ? corners[i] : product.low;
        product.high = corners[i] > product.high ? corners[i] : product.high;
    }
    return product;
}

ir_range ir_range_of_terms(const ir_term *terms, size_t count) {
    interval sum = {0, 0};
    for (size_t i = 0; i < count; i++) {
        interval product = {(long double)terms[i].coefficient, (long double)terms[i].coefficient};
        for (size_t j = 0; j < terms[i].factor_count; j++) {
            product = multiply(product, interval_of(terms[i].factors[j]->range));
        }
        sum = (interval){sum.low + product.low, sum.high + product.high};
    }
    return range_of(sum);
}

static interval floor_divide(interval a, interval b) {
    if (b.low < 0) {
        return (interval){-INFINITY, INFINITY};
    }
    // A divisor of 0 runs as 1.
    long double least = fmaxl(b.low, 1);
    long double most = fmaxl(b.high, 1);
    return (interval){floorl(a.low / (a.low < 0 ? least : most)),
                      floorl(a.high / (a.high < 0 ? most : least))};
}

ir_range ir_range_of_atom(const ir_atom *atom) {
    if (atom->kind == IR_ATOM_SYMBOL) {
        return (ir_range){atom->name[0] == '$' ? INT64_MIN : 0, INT64_MAX};
    }
    interval a = interval_of(atom->left->range);
    if (atom->kind == IR_ATOM_VARIABLE) {
        return range_of((interval){0, fmaxl(a.high - 1, 0)});
    }
    interval b = interval_of(atom->right->range);
    switch (atom->kind) {
    case IR_ATOM_FLOOR_DIVIDE:
        return range_of(floor_divide(a, b));
    case IR_ATOM_MINIMUM:
        return range_of((interval){fminl(a.low, b.low), fminl(a.high, b.high)});
    case IR_ATOM_MAXIMUM:
        return range_of((interval){fmaxl(a.low, b.low), fmaxl(a.high, b.high)});
    default:
        return range_of((interval){fminl(a.low, b.low), fmaxl(a.high, b.high)});
    }
}

// A proof replaces atoms by their bounds, outermost first, until ranges settle the matter. Choices
// can multiply, so it gives up after this many steps.
enum {
    PROOF_STEPS = 48
};

static bool prove_not_negative(const ir_size *size, int *steps);

// The size slope * atom + rest, where `is_rising` is the proved sign of the slope.
typedef struct line {
    const ir_size *slope;
    const ir_size *rest;
    bool is_rising;
} line;

static bool prove_at(line size, const ir_size *value, int *steps) {
    return prove_not_negative(ir_size_add(ir_size_multiply(size.slope, value), size.rest), steps);
}

// d * (n // d) lies between n - d + 1 and n.
static bool prove_over_quotient(line size, const ir_atom *quotient, int *steps) {
    const ir_size *divisor = quotient->right;
    if (divisor->range.low < 0) {
        return false;
    }
    const ir_size *multiple = quotient->left;
    if (size.is_rising) {
        multiple = ir_size_offset(ir_size_subtract(multiple, divisor), 1);
    }
    const ir_size *slope = ir_size_exact_divide(size.slope, divisor);
    if (slope != NULL) {
        size.slope = slope;
    } else if (divisor->range.low > 0) {
        // An integer x is not negative if d * x + d - 1 isn't.
        size.rest = ir_size_offset(ir_size_multiply(ir_size_offset(size.rest, 1), divisor), -1);
    } else {
        return false;
    }
    return prove_at(size, multiple, steps);
}

static bool prove_over_atom(const ir_size *size, const ir_atom *atom, int *steps) {
    ir_division parts = ir_size_long_divide(size, atom->size);
    line linear = {parts.quotient, parts.remainder, parts.quotient->range.low >= 0};
    if (!linear.is_rising && linear.slope->range.high > 0) {
        return false;
    }
    if (atom->kind == IR_ATOM_VARIABLE) {
        return linear.is_rising ? prove_not_negative(linear.rest, steps)
                                : prove_at(linear, ir_size_offset(atom->left, -1), steps);
    }
    if (atom->kind == IR_ATOM_FLOOR_DIVIDE) {
        return prove_over_quotient(linear, atom, steps);
    }
    // The atom equals one of its operands. Where it is the better of the two, either will do.
    ir_atom_kind better = linear.is_rising ? IR_ATOM_MAXIMUM : IR_ATOM_MINIMUM;
    if (atom->kind == better) {
        return prove_at(linear, atom->left, steps) || prove_at(linear, atom->right, steps);
    }
    return prove_at(linear, atom->left, steps) && prove_at(linear, atom->right, steps);
}

static bool prove_not_negative(const ir_size *size, int *steps) {
    if (size->range.low >= 0 || size->range.high < 0 || --*steps < 0) {
        return size->range.low >= 0;
    }
    const ir_atom *outermost = NULL;
    for (size_t i = 0; i < size->term_count; i++) {
        for (size_t j = 0; j < size->terms[i].factor_count; j++) {
            const ir_atom *atom = size->terms[i].factors[j];
            if (atom->kind != IR_ATOM_SYMBOL && (outermost == NULL || atom->id > outermost->id)) {
                outermost = atom;
            }
        }
    }
    return outermost != NULL && prove_over_atom(size, outermost, steps);
}

bool ir_size_at_most(const ir_size *a, const ir_size *b) {
    if (a == b || a->range.high <= b->range.low || a->range.low > b->range.high) {
        return a == b || a->range.high <= b->range.low;
    }
    struct ir_size_table *table = a->context->sizes;
    table->is_proving = true;
    table->proof_overflowed = false;
    int steps = PROOF_STEPS;
    bool is_proved = prove_not_negative(ir_size_subtract(b, a), &steps);
    table->is_proving = false;
    return is_proved && !table->proof_overflowed;
}
