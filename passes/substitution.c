// Values are kept fully substituted as they are added.
#include "passes/substitution.h"

#include <string.h>

const ir_size *substitution_value(const ir_atom *symbol, void *argument) {
    const substitution *known = argument;
    return ir_map_get(&known->values, symbol->name, strlen(symbol->name));
}

ir_size_rewriter substitution_rewriter(substitution *known) {
    return (ir_size_rewriter){known->context, substitution_value, known, &known->parts};
}

const ir_size *substitution_apply(substitution *known, const ir_size *size) {
    ir_size_rewriter rewriter = substitution_rewriter(known);
    return ir_size_rewrite_with(&rewriter, size);
}

ir_condition substitution_apply_to_condition(substitution *known, const ir_condition *condition) {
    const ir_size **values = IR_NEW_ARRAY(known->context, const ir_size *, condition->value_count);
    for (size_t i = 0; i < condition->value_count; i++) {
        values[i] = substitution_apply(known, condition->values[i]);
    }
    ir_condition result = *condition;
    result.left = substitution_apply(known, condition->left);
    result.right = substitution_apply(known, condition->right);
    result.values = values;
    return result;
}

void substitution_add(substitution *known, const char *name, const ir_size *value) {
    ir_context *context = known->context;
    const ir_size *symbol = ir_size_symbol(context, name);
    for (size_t i = 0; i < known->names.count; i++) {
        const char *other = known->names.items[i];
        const ir_size *earlier = ir_map_get(&known->values, other, strlen(other));
        if (ir_size_uses(earlier, symbol)) {
            ir_map_put(context, &known->values, other, strlen(other),
                       ir_size_substitute(earlier, symbol, value));
        }
    }
    ir_map_put(context, &known->values, name, strlen(name), value);
    IR_PUSH(context, &known->names, name);
    known->parts = (ir_map){0};
}

static size_t defined_at(const ir_graph *graph, const ir_atom *symbol) {
    return ir_symbol_definition(graph, symbol)->id;
}

static bool is_known_later(const ir_graph *graph, const ir_size *size, const ir_atom *symbol) {
    for (size_t i = 0; i < size->leaf_count; i++) {
        const ir_atom *leaf = size->leaves[i];
        if (ir_symbol_is_computed(leaf) && (!ir_symbol_is_computed(symbol) ||
                                            defined_at(graph, leaf) > defined_at(graph, symbol))) {
            return true;
        }
    }
    return false;
}

static bool can_replace(const ir_graph *graph, const ir_atom *symbol, const ir_size *value) {
    // With a lower value, the algebra would forget that the symbol is not negative.
    return !ir_size_uses(value, symbol->size) && !is_known_later(graph, value, symbol) &&
           value->range.low >= symbol->range.low;
}

// Nodes rely on a symbol's value from when the symbol is known, so it must be checked by then.
static bool is_checked_in_time(const ir_graph *graph, const ir_condition *stated,
                               const ir_atom *symbol) {
    return !is_known_later(graph, stated->left, symbol) &&
           !is_known_later(graph, stated->right, symbol);
}

// The value of the term's symbol that makes `zero` so, or NULL.
static const ir_size *solve(const ir_graph *graph, const ir_size *zero, const ir_term *term) {
    if (term->factor_count != 1 || term->factors[0]->kind != IR_ATOM_SYMBOL) {
        return NULL;
    }
    const ir_atom *symbol = term->factors[0];
    const ir_size *rest = ir_size_subtract(ir_size_scale(symbol->size, term->coefficient), zero);
    const ir_size *value =
        ir_size_exact_divide(rest, ir_size_constant(graph->context, term->coefficient));
    return value != NULL && can_replace(graph, symbol, value) ? value : NULL;
}

static bool is_equality(const ir_condition *condition) {
    if (condition->relation == IR_RELATION_BROADCASTS) {
        return condition->left->range.low > 1 || ir_size_is(condition->right, 1);
    }
    return condition->relation == IR_RELATION_EQUAL;
}

// Replacing a computed size that must equal several others would check those against each other
// before it is known. The message could then blame one that is right.
static bool is_shared_standard(const ir_graph *graph, const ir_atom *symbol, const ir_size *value) {
    bool comes_from_inputs = true;
    for (size_t i = 0; i < value->leaf_count; i++) {
        comes_from_inputs &= !ir_symbol_is_computed(value->leaves[i]);
    }
    if (!ir_symbol_is_computed(symbol) || value->leaf_count == 0 || !comes_from_inputs) {
        return false;
    }
    int uses = 0;
    for (size_t i = 0; i < graph->conditions.count && uses < 2; i++) {
        const ir_condition *other = &graph->conditions.items[i];
        uses +=
            other->scope == NULL && is_equality(other) &&
            (ir_size_uses(other->left, symbol->size) || ir_size_uses(other->right, symbol->size));
    }
    return uses > 1;
}

void substitution_add_equalities(substitution *known, const ir_graph *graph) {
    for (size_t i = 0; i < graph->conditions.count; i++) {
        ir_condition condition =
            substitution_apply_to_condition(known, &graph->conditions.items[i]);
        if (condition.scope != NULL || !is_equality(&condition)) {
            continue;
        }
        const ir_size *zero = ir_size_subtract(condition.left, condition.right);
        // The symbol that was declared last gives way.
        const ir_atom *chosen = NULL;
        const ir_size *chosen_value = NULL;
        for (size_t j = 0; j < zero->term_count; j++) {
            const ir_size *value = solve(graph, zero, &zero->terms[j]);
            const ir_atom *symbol = value == NULL ? NULL : zero->terms[j].factors[0];
            if (symbol != NULL &&
                (chosen == NULL || defined_at(graph, symbol) > defined_at(graph, chosen))) {
                chosen = symbol;
                chosen_value = value;
            }
        }
        if (chosen != NULL && is_checked_in_time(graph, &graph->conditions.items[i], chosen) &&
            !is_shared_standard(graph, chosen, chosen_value)) {
            substitution_add(known, chosen->name, chosen_value);
        }
    }
}
