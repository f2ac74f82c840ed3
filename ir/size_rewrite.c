// Rebuilds sizes with some of their symbols and variables replaced.
#include "ir/size.h"

enum {
    FEW_TERMS = 8 // which fit on the stack, at any depth
};

static bool replaces_a_leaf(const ir_size_rewriter *state, const ir_size *size) {
    for (size_t i = 0; state->replace != NULL && i < size->leaf_count; i++) {
        if (state->replace(size->leaves[i], state->argument) != NULL) {
            return true;
        }
    }
    return false;
}

static const ir_size *rewrite_atom(const ir_size_rewriter *state, const ir_atom *atom) {
    static const ir_size *(*const builders[])(const ir_size *, const ir_size *) = {
        [IR_ATOM_FLOOR_DIVIDE] = ir_size_floor_divide,
        [IR_ATOM_MINIMUM] = ir_size_minimum,
        [IR_ATOM_MAXIMUM] = ir_size_maximum,
        [IR_ATOM_BROADCAST] = ir_size_broadcast,
    };
    bool is_at_home = atom->size->context == state->context;
    if (builders[atom->kind] == NULL) {
        const ir_size *value = state->replace ? state->replace(atom, state->argument) : NULL;
        if (value != NULL) {
            return value;
        }
        return is_at_home ? atom->size : ir_size_symbol(state->context, atom->name);
    }
    uintptr_t key = (uintptr_t)atom;
    const ir_size *value = ir_map_get(state->parts, &key, sizeof(key));
    if (value == NULL && is_at_home && !replaces_a_leaf(state, atom->size)) {
        return atom->size;
    }
    if (value == NULL) {
        const ir_size *left = ir_size_rewrite_with(state, atom->left);
        const ir_size *right = ir_size_rewrite_with(state, atom->right);
        bool is_unchanged = left == atom->left && right == atom->right;
        value = is_unchanged ? atom->size : builders[atom->kind](left, right);
        ir_map_put(state->context, state->parts, &key, sizeof(key), value);
    }
    return value;
}

const ir_size *ir_size_rewrite_with(const ir_size_rewriter *state, const ir_size *size) {
    if (size->leaf_count == 0 && size->context == state->context) {
        return size;
    }
    // Each partial sum would take time and memory of its own.
    const ir_size *few[FEW_TERMS];
    const ir_size **products =
        size->term_count <= FEW_TERMS
            ? few
            : IR_NEW_ARRAY(state->context, const ir_size *, size->term_count);
    for (size_t i = 0; i < size->term_count; i++) {
        const ir_term *term = &size->terms[i];
        const ir_size *product = ir_size_constant(state->context, term->coefficient);
        for (size_t j = 0; j < term->factor_count; j++) {
            product = ir_size_multiply(product, rewrite_atom(state, term->factors[j]));
        }
        products[i] = product;
    }
    return ir_size_sum(state->context, products, size->term_count);
}

const ir_size *ir_size_rewrite(ir_context *context, const ir_size *size, ir_size_replacer *replace,
                               void *argument) {
    return ir_size_rewrite_with(&(ir_size_rewriter){context, replace, argument, &(ir_map){0}},
                                size);
}

static const ir_size *replace_one(const ir_atom *leaf, void *argument) {
    const ir_size **pair = argument;
    return leaf->size == pair[0] ? pair[1] : NULL;
}

const ir_size *ir_size_substitute(const ir_size *size, const ir_size *leaf, const ir_size *value) {
    if (!ir_size_uses(size, leaf)) {
        return size;
    }
    return ir_size_rewrite(size->context, size, replace_one, (const ir_size *[]){leaf, value});
}

static const ir_size *as_one(const ir_atom *symbol, void *context) {
    (void)symbol;
    return ir_size_constant(context, 1);
}

double ir_size_low_estimate(const ir_size *size) {
    return ir_size_estimate(ir_size_rewrite(size->context, size, as_one, size->context));
}
