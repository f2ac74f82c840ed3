// The checks that several rules share.
#include "ir/rules/rule.h"

#include <string.h>

#include "ir/condition.h"

static void write_cause(ir_context *context, const complaint *why, ir_condition *condition) {
    ir_text cause = {context};
    IR_ARRAY(const ir_size *) values = {0};
    const char *rest = why->text;
    for (size_t i = 0; i < MAX_SHOWN_SHAPES && why->shapes[i] != NULL; i++) {
        size_t length = strcspn(rest, "#");
        ir_write(&cause, "%.*s[", (int)length, rest);
        rest += length + 1;
        for (int axis = 0; axis < why->shapes[i]->rank; axis++) {
            const ir_size *size = why->shapes[i]->sizes[axis];
            bool is_fixed = ir_size_is_constant(size, NULL);
            ir_write(&cause, "%s%s", axis == 0 ? "" : ", ", is_fixed ? ir_size_text(size) : "{}");
            if (!is_fixed) {
                IR_PUSH(context, &values, size);
            }
        }
        ir_write(&cause, "]");
    }
    ir_write(&cause, "%s", rest);
    condition->cause = ir_text_string(&cause);
    condition->values = values.items;
    condition->value_count = values.count;
}

void rule_add_condition(rule_state *rule, ir_condition condition) {
    condition.origin = rule->node->origin;
    condition.scope = rule->node->graph->scope;
    if (ir_condition_is_open(&condition)) {
        IR_PUSH(rule->context, &rule->conditions, condition);
    }
}

void rule_demand(rule_state *rule, const ir_size *left, ir_relation relation, const ir_size *right,
                 const complaint *why) {
    if (!ir_relation_is_proved(relation, left, right)) {
        ir_condition condition = {relation, left, right};
        write_cause(rule->context, why, &condition);
        rule_add_condition(rule, condition);
    }
}

void rule_expect_dtype(const rule_state *rule, const ir_node *value, unsigned classes) {
    EXPECT(rule, ir_dtype_is(value->dtype, classes), "%s is not defined for %s", rule->name,
           type_of(value));
}

void rule_expect_same_dtype(const rule_state *rule, const ir_node *a, const ir_node *b) {
    EXPECT(rule, a->dtype == b->dtype, "the dtypes differ: %s and %s", type_of(a), type_of(b));
}

void rule_expect_same_shapes(const rule_state *rule, size_t first, size_t end) {
    const ir_node *const *operands = rule->node->operands;
    for (size_t i = first + 1; i < end; i++) {
        EXPECT(rule, ir_shape_equal(&operands[first]->shape, &operands[i]->shape),
               "the shapes differ: %s and %s", type_of(operands[first]), type_of(operands[i]));
    }
}

void rule_expect_axis(const rule_state *rule) {
    const ir_node *node = rule->node;
    EXPECT(rule, node->axis >= 0 && node->axis < node->operands[0]->shape.rank, "%s has no axis %d",
           type_of(node->operands[0]), node->axis);
}

void rule_expect_size_count(const rule_state *rule, size_t count) {
    EXPECT(rule, rule->node->size_count == count, "%s needs %zu sizes here, not %zu", rule->name,
           count, rule->node->size_count);
}

void rule_expect_new_symbol(const rule_state *rule) {
    const ir_size *size = rule->node->sizes[0];
    const ir_atom *atom = ir_size_atom(size);
    EXPECT(rule, atom != NULL && atom->kind == IR_ATOM_SYMBOL && ir_symbol_is_computed(atom),
           "%s defines a name that starts with '$', unlike %s", rule->name, ir_size_text(size));
}

void rule_expect_addressable(const rule_state *rule) {
    const ir_node *node = rule->node;
    int64_t bytes = (int64_t)wf_dtype_size(node->dtype);
    bool overflows = false;
    for (int axis = 0; axis < node->shape.rank; axis++) {
        int64_t size = 1;
        if (ir_size_is_constant(node->shape.sizes[axis], &size) && size == 0) {
            return;
        }
        overflows |= __builtin_mul_overflow(bytes, size, &bytes);
    }
    if (overflows) {
        ir_fail(rule->context, WF_RESOURCE_EXHAUSTED, "%s is too large: its bytes overflow 64 bits",
                type_of(node));
    }
}

void rule_demand_valid_shape(rule_state *rule) {
    const ir_shape *shape = &rule->node->shape;
    for (int axis = 0; axis < shape->rank; axis++) {
        rule_demand(rule, rule->zero, IR_RELATION_AT_MOST, shape->sizes[axis],
                    &(complaint){"the shape # has a negative size", {shape}});
    }
    rule_expect_addressable(rule);
}
