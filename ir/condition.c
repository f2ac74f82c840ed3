// Proves and disproves conditions.
#include "ir/condition.h"

#include <string.h>

#include "ir/loops.h"

const char *const ir_relation_names[IR_RELATION_COUNT] = {
    [IR_RELATION_EQUAL] = "equal",
    [IR_RELATION_AT_MOST] = "at_most",
    [IR_RELATION_BROADCASTS] = "broadcasts",
};

bool ir_relation_is_proved(ir_relation relation, const ir_size *left, const ir_size *right) {
    if (relation == IR_RELATION_AT_MOST) {
        return ir_size_at_most(left, right);
    }
    return left == right || (relation == IR_RELATION_BROADCASTS && ir_size_is(left, 1));
}

static bool is_below(const ir_size *a, const ir_size *b) {
    if (a->range.high < b->range.low || ir_size_constant_part(a) == INT64_MAX) {
        return a->range.high < b->range.low;
    }
    return ir_size_at_most(ir_size_offset(a, 1), b);
}

static bool differ(const ir_size *a, const ir_size *b) {
    return is_below(a, b) || is_below(b, a);
}

bool ir_condition_is_disproved(const ir_condition *condition) {
    const ir_size *left = condition->left;
    switch (condition->relation) {
    case IR_RELATION_AT_MOST:
        return is_below(condition->right, left);
    case IR_RELATION_BROADCASTS:
        return differ(left, condition->right) && differ(left, ir_size_constant(left->context, 1));
    default:
        return differ(left, condition->right);
    }
}

static const char *cause_with_values(const ir_condition *condition) {
    ir_text text = {condition->left->context};
    const char *rest = condition->cause;
    for (size_t i = 0; i < condition->value_count; i++) {
        const char *gap = strstr(rest, "{}");
        if (gap == NULL) {
            break;
        }
        ir_write(&text, "%.*s%s", (int)(gap - rest), rest, ir_size_text(condition->values[i]));
        rest = gap + strlen("{}");
    }
    ir_write(&text, "%s", rest);
    return ir_text_string(&text);
}

bool ir_condition_is_open(const ir_condition *condition) {
    if (ir_relation_is_proved(condition->relation, condition->left, condition->right)) {
        return false;
    }
    if (ir_condition_is_disproved(condition)) {
        ir_context *context = condition->left->context;
        context->origin = condition->origin;
        ir_fail(context, WF_INVALID_ARGUMENT, "%s", cause_with_values(condition));
    }
    return true;
}

bool ir_scope_sees_size(const ir_graph *graph, const ir_scope *scope, const ir_size *size) {
    bool sees = true;
    for (size_t i = 0; i < size->leaf_count; i++) {
        const ir_node *definition = ir_symbol_definition(graph, size->leaves[i]);
        sees &= definition == NULL || ir_scope_is_within(scope, definition->scope);
    }
    return sees;
}

bool ir_scope_sees_condition(const ir_graph *graph, const ir_scope *scope,
                             const ir_condition *condition) {
    bool sees = ir_scope_sees_size(graph, scope, condition->left) &&
                ir_scope_sees_size(graph, scope, condition->right);
    for (size_t i = 0; i < condition->value_count; i++) {
        sees &= ir_scope_sees_size(graph, scope, condition->values[i]);
    }
    return sees;
}
