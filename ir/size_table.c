// Polynomials in canonical form. Terms are in falling lexicographic order of their factors' ids,
// and an atom's id is greater than that of every atom inside it.
#include "ir/size_table.h"

#include <math.h>
#include <string.h>

// What a symbol counts as in cost models: large, and a multiple of no vector width.
static const double SYMBOL_ESTIMATE = 1001;

// The algebra recurses on the nesting of atoms, and has to fit a small stack.
enum {
    MAX_DEPTH = 256
};

struct ir_size_table *ir_size_table(ir_context *context) {
    if (context->sizes == NULL) {
        context->sizes = IR_NEW(context, struct ir_size_table);
    }
    return context->sizes;
}

static void report_overflow(ir_context *context) {
    if (!context->sizes->is_proving) {
        ir_fail(context, WF_INVALID_ARGUMENT, "a size overflows 64 bits");
    }
    context->sizes->proof_overflowed = true;
}

static int compare_factors(const ir_term *a, const ir_term *b) {
    for (size_t i = 0; i < a->factor_count && i < b->factor_count; i++) {
        if (a->factors[i] != b->factors[i]) {
            return a->factors[i]->id > b->factors[i]->id ? 1 : -1;
        }
    }
    return (a->factor_count > b->factor_count) - (a->factor_count < b->factor_count);
}

// Adds a term, whose factors are interned, to the polynomial in the workspace.
static void accumulate(ir_context *context, ir_term term) {
    struct ir_size_table *table = context->sizes;
    size_t position = table->terms.count;
    while (position > 0 && compare_factors(&table->terms.items[position - 1], &term) < 0) {
        position--;
    }
    if (position > 0 && table->terms.items[position - 1].factors == term.factors) {
        int64_t *sum = &table->terms.items[position - 1].coefficient;
        if (__builtin_add_overflow(*sum, term.coefficient, sum)) {
            report_overflow(context);
        }
        return;
    }
    IR_PUSH(context, &table->terms, term);
    ir_term *slot = &table->terms.items[position];
    memmove(slot + 1, slot, (table->terms.count - 1 - position) * sizeof(ir_term));
    *slot = term;
}

static void list_leaf(ir_size *size, const ir_atom *leaf) {
    struct ir_size_table *table = size->context->sizes;
    if (table->last_listed_by.items[leaf->id] != size->id) {
        table->last_listed_by.items[leaf->id] = size->id;
        IR_PUSH(size->context, &table->factors, leaf);
    }
}

static void list_leaves_of_atom(ir_size *size, const ir_atom *atom) {
    if (atom->kind == IR_ATOM_SYMBOL || atom->kind == IR_ATOM_VARIABLE) {
        list_leaf(size, atom);
        return;
    }
    for (size_t i = 0; i < atom->left->leaf_count; i++) {
        list_leaf(size, atom->left->leaves[i]);
    }
    for (size_t i = 0; i < atom->right->leaf_count; i++) {
        list_leaf(size, atom->right->leaves[i]);
    }
}

static double length_inside(const ir_atom *atom) {
    return atom->right == NULL ? 0 : atom->left->length + atom->right->length;
}

// The guess for a symbol may fill no whole block of a long axis. But work on such blocks matters
// only where there are some, so a size that would come to nothing counts one.
static double estimate_with_one_block(const ir_size *size) {
    double total = 0;
    for (size_t i = 0; i < size->term_count; i++) {
        const ir_term *term = &size->terms[i];
        double estimate = (double)term->coefficient;
        for (size_t j = 0; j < term->factor_count; j++) {
            const ir_atom *atom = term->factors[j];
            bool counts_blocks = atom->kind == IR_ATOM_FLOOR_DIVIDE && atom->left->estimate > 0 &&
                                 (double)atom->range.high > SYMBOL_ESTIMATE;
            estimate *= counts_blocks ? fmax(atom->estimate, 1) : atom->estimate;
        }
        total += estimate;
    }
    return fmax(total, 0);
}

static void summarize(ir_size *size) {
    struct ir_size_table *table = size->context->sizes;
    table->factors.count = 0;
    for (size_t i = 0; i < size->term_count; i++) {
        const ir_term *term = &size->terms[i];
        double estimate = (double)term->coefficient;
        for (size_t j = 0; j < term->factor_count; j++) {
            estimate *= term->factors[j]->estimate;
            size->depth =
                term->factors[j]->depth > size->depth ? term->factors[j]->depth : size->depth;
            list_leaves_of_atom(size, term->factors[j]);
            size->length += length_inside(term->factors[j]);
        }
        size->estimate += estimate;
        size->length++;
    }
    size->estimate = size->estimate == 0 ? estimate_with_one_block(size) : size->estimate;
    size->leaf_count = table->factors.count;
    size->leaves =
        ir_copy(size->context, table->factors.items, size->leaf_count * sizeof(const ir_atom *));
    size->range = ir_range_of_terms(size->terms, size->term_count);
}

static void begin_polynomial(ir_context *context) {
    ir_size_table(context)->terms.count = 0;
}

static const ir_size *intern_polynomial(ir_context *context) {
    struct ir_size_table *table = context->sizes;
    ir_term *terms = table->terms.items;
    size_t count = 0;
    for (size_t i = 0; i < table->terms.count; i++) {
        if (terms[i].coefficient != 0) {
            terms[count++] = terms[i];
        }
    }
    size_t bytes = count * sizeof(ir_term);
    ir_size *size = ir_map_get(&table->sizes, terms, bytes);
    if (size == NULL) {
        size = IR_NEW(context, ir_size);
        *size = (ir_size){context, table->sizes.count, count, ir_copy(context, terms, bytes)};
        summarize(size);
        ir_map_put(context, &table->sizes, terms, bytes, size);
    }
    return size;
}

static ir_term intern_factors(ir_context *context, ir_term term) {
    size_t bytes = term.factor_count * sizeof(const ir_atom *);
    const ir_atom *const *factors = NULL;
    if (bytes > 0) {
        factors = ir_map_get(&context->sizes->monomials, term.factors, bytes);
    }
    if (bytes > 0 && factors == NULL) {
        factors = ir_copy(context, term.factors, bytes);
        ir_map_put(context, &context->sizes->monomials, factors, bytes, factors);
    }
    term.factors = factors;
    return term;
}

const ir_size *ir_size_constant(ir_context *context, int64_t value) {
    return ir_size_of_terms(context->owner != NULL ? context->owner : context, &(ir_term){value}, 1,
                            0);
}

static double estimate_atom(const ir_atom *atom) {
    if (atom->kind == IR_ATOM_SYMBOL || atom->kind == IR_ATOM_VARIABLE) {
        return atom->kind == IR_ATOM_SYMBOL ? SYMBOL_ESTIMATE : atom->estimate;
    }
    double left = atom->left->estimate;
    double right = atom->right->estimate;
    if (atom->kind == IR_ATOM_FLOOR_DIVIDE) {
        return right == 0 ? 0 : floor(left / right);
    }
    return atom->kind == IR_ATOM_MINIMUM ? fmin(left, right) : fmax(left, right);
}

static const ir_size *add_atom(ir_context *context, ir_atom draft) {
    struct ir_size_table *table = ir_size_table(context);
    ir_atom *atom = ir_copy(context, &draft, sizeof(draft));
    atom->id = table->last_listed_by.count;
    IR_PUSH(context, &table->last_listed_by, SIZE_MAX);
    atom->range = ir_range_of_atom(atom);
    atom->estimate = estimate_atom(atom);
    atom->size = ir_size_of_terms(context, &(ir_term){1, 1, (const ir_atom *[]){atom}}, 1, 0);
    return atom->size;
}

const ir_size *ir_size_symbol(ir_context *context, const char *name) {
    ir_map *symbols = &ir_size_table(context)->symbols;
    const ir_size *symbol = ir_map_get(symbols, name, strlen(name));
    if (symbol == NULL) {
        const char *copy = ir_copy(context, name, strlen(name) + 1);
        symbol = add_atom(context, (ir_atom){IR_ATOM_SYMBOL, .name = copy});
        ir_map_put(context, symbols, name, strlen(name), symbol);
    }
    return symbol;
}

bool ir_size_has_symbol(ir_context *context, const char *name) {
    return ir_map_get(&ir_size_table(context)->symbols, name, strlen(name)) != NULL;
}

const ir_size *ir_size_fresh_symbol(ir_context *context, const char *prefix) {
    struct ir_size_table *table = ir_size_table(context);
    for (;;) {
        const char *name = ir_format(context, "%s%zu", prefix, table->fresh_symbol_count++);
        if (!ir_size_has_symbol(context, name)) {
            return ir_size_symbol(context, name);
        }
    }
}

const ir_size *ir_size_typical_variable(const char *name, const ir_size *extent, double estimate) {
    return add_atom(extent->context, (ir_atom){IR_ATOM_VARIABLE, .name = name, .left = extent,
                                               .estimate = estimate});
}

const ir_size *ir_size_variable(const char *name, const ir_size *extent) {
    return ir_size_typical_variable(name, extent, 0);
}

const ir_size *ir_size_compound(ir_atom_kind kind, const ir_size *left, const ir_size *right) {
    ir_context *context = left->context;
    size_t key[] = {kind, left->id, right->id};
    const ir_size *size = ir_map_get(&context->sizes->atoms, key, sizeof(key));
    if (size == NULL) {
        int depth = 1 + (left->depth > right->depth ? left->depth : right->depth);
        if (depth > MAX_DEPTH) {
            ir_fail(context, WF_UNIMPLEMENTED,
                    "a symbolic size has been through more than %d divisions and clamps; fix the "
                    "size of the input that it comes from",
                    MAX_DEPTH);
        }
        size = add_atom(context, (ir_atom){kind, .left = left, .right = right, .depth = depth});
        ir_map_put(context, &context->sizes->atoms, key, sizeof(key), size);
    }
    return size;
}

static ir_term multiply_terms(ir_context *context, const ir_term *a, const ir_term *b) {
    ir_term product = a->factor_count == 0 ? *b : *a;
    if (__builtin_mul_overflow(a->coefficient, b->coefficient, &product.coefficient)) {
        report_overflow(context);
    }
    if (a->factor_count == 0 || b->factor_count == 0) {
        return product;
    }
    struct ir_size_table *table = context->sizes;
    table->factors.count = 0;
    for (size_t i = 0, j = 0; i < a->factor_count || j < b->factor_count;) {
        bool from_a =
            j == b->factor_count || (i < a->factor_count && a->factors[i]->id > b->factors[j]->id);
        const ir_atom *factor = from_a ? a->factors[i++] : b->factors[j++];
        IR_PUSH(context, &table->factors, factor);
    }
    product.factor_count = table->factors.count;
    product.factors = table->factors.items;
    return intern_factors(context, product);
}

static void accumulate_product(const ir_size *size, const ir_term *multiplier) {
    for (size_t i = 0; i < size->term_count; i++) {
        accumulate(size->context, multiply_terms(size->context, &size->terms[i], multiplier));
    }
}

static const ir_size *add_multiple(const ir_size *a, const ir_size *b, int64_t multiple) {
    if (b->term_count == 0) {
        return a;
    }
    begin_polynomial(a->context);
    accumulate_product(a, &(ir_term){1});
    accumulate_product(b, &(ir_term){multiple});
    return intern_polynomial(a->context);
}

const ir_size *ir_size_add(const ir_size *a, const ir_size *b) {
    return a->term_count == 0 ? b : add_multiple(a, b, 1);
}

const ir_size *ir_size_sum(ir_context *context, const ir_size *const *sizes, size_t count) {
    begin_polynomial(context);
    for (size_t i = 0; i < count; i++) {
        accumulate_product(sizes[i], &(ir_term){1});
    }
    return intern_polynomial(context);
}

const ir_size *ir_size_of_terms(ir_context *context, const ir_term *terms, size_t count,
                                size_t skipped) {
    begin_polynomial(context);
    for (size_t i = 0; i < count; i++) {
        ir_term rest = {terms[i].coefficient, terms[i].factor_count - skipped,
                        skipped == 0 ? terms[i].factors : terms[i].factors + skipped};
        accumulate(context, intern_factors(context, rest));
    }
    return intern_polynomial(context);
}

const ir_size *ir_size_subtract(const ir_size *a, const ir_size *b) {
    return add_multiple(a, b, -1);
}

const ir_size *ir_size_short_difference(const ir_size *a, const ir_size *b, size_t most_terms) {
    if (a->term_count > b->term_count + most_terms) {
        return NULL;
    }
    size_t shared = 0;
    for (size_t i = 0; i < a->term_count && shared < b->term_count; i++) {
        shared += a->terms[i].factors == b->terms[shared].factors &&
                  a->terms[i].coefficient == b->terms[shared].coefficient;
    }
    return shared == b->term_count ? ir_size_subtract(a, b) : NULL;
}

const ir_size *ir_size_multiply(const ir_size *a, const ir_size *b) {
    if (ir_size_is(a, 1) || ir_size_is(b, 1)) {
        return ir_size_is(a, 1) ? b : a;
    }
    begin_polynomial(a->context);
    for (size_t i = 0; i < b->term_count; i++) {
        accumulate_product(a, &b->terms[i]);
    }
    return intern_polynomial(a->context);
}

// Whether the second term divides the first.
static bool divide_terms(ir_context *context, const ir_term *a, const ir_term *b,
                         ir_term *quotient) {
    bool overflows = a->coefficient == INT64_MIN && b->coefficient == -1;
    if (overflows || a->coefficient % b->coefficient != 0) {
        return false;
    }
    struct ir_size_table *table = context->sizes;
    table->factors.count = 0;
    size_t matched = 0;
    for (size_t i = 0; i < a->factor_count; i++) {
        if (matched < b->factor_count && a->factors[i] == b->factors[matched]) {
            matched++;
        } else {
            IR_PUSH(context, &table->factors, a->factors[i]);
        }
    }
    if (matched < b->factor_count) {
        return false;
    }
    *quotient = intern_factors(context, (ir_term){a->coefficient / b->coefficient,
                                                  table->factors.count, table->factors.items});
    return true;
}

// A divisor of one term takes one step, however long the dividend is.
static ir_division divide_by_term(const ir_size *dividend, const ir_size *divisor) {
    ir_context *context = dividend->context;
    const ir_size *parts[2];
    for (int divides = 0; divides < 2; divides++) {
        begin_polynomial(context);
        for (size_t i = 0; i < dividend->term_count; i++) {
            ir_term term = dividend->terms[i];
            if (divide_terms(context, &dividend->terms[i], divisor->terms, &term) == divides) {
                accumulate(context, term);
            }
        }
        parts[divides] = intern_polynomial(context);
    }
    return (ir_division){parts[1], parts[0]};
}

ir_division ir_size_long_divide(const ir_size *dividend, const ir_size *divisor) {
    if (divisor->term_count == 1) {
        return divide_by_term(dividend, divisor);
    }
    ir_context *context = dividend->context;
    ir_division result = {ir_size_constant(context, 0), dividend};
    // Each step changes only terms that come later, so the earlier ones stay indivisible.
    for (size_t i = 0; divisor->term_count > 0 && i < result.remainder->term_count;) {
        ir_term quotient;
        if (!divide_terms(context, &result.remainder->terms[i], divisor->terms, &quotient)) {
            i++;
            continue;
        }
        const ir_size *part = ir_size_of_terms(context, &quotient, 1, 0);
        result.quotient = ir_size_add(result.quotient, part);
        result.remainder = ir_size_subtract(result.remainder, ir_size_multiply(part, divisor));
    }
    return result;
}
