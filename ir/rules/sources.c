// The rules of the primitives that have no operands.
#include "ir/build.h"
#include "ir/rules/rule.h"

static void input_rule(const rule_state *rule) {
    const ir_node *node = rule->node;
    rule_expect_new_name(rule);
    rule_expect_input_role(rule);
    if (node->shape.rank - (node->part == IR_STORED_PAIRS) > WF_MAX_RANK) {
        ir_fail(rule->context, WF_UNIMPLEMENTED, "the input \"%s\" has %d axes, and the most is %d",
                node->text, node->shape.rank, WF_MAX_RANK);
    }
    for (int axis = 0; axis < node->shape.rank; axis++) {
        const ir_size *size = node->shape.sizes[axis];
        const ir_atom *atom = ir_size_atom(size);
        bool is_name = atom != NULL && atom->kind == IR_ATOM_SYMBOL && !ir_symbol_is_computed(atom);
        EXPECT(rule, is_name || ir_size_is_constant(size, NULL),
               "each size of an input is a number or a name, unlike %s", ir_size_text(size));
    }
}

void source_rule(rule_state *rule) {
    const ir_node *node = rule->node;
    rule_expect_dtype(rule, node, ir_ops[node->op].dtypes);
    if (node->op == IR_INPUT) {
        input_rule(rule);
    } else if (node->op == IR_IOTA) {
        EXPECT(rule, node->shape.rank == 1, "iota has one axis, unlike %s", type_of(node));
    } else if (node->op != IR_UNSET) {
        EXPECT(rule, ir_fixed_count(node) >= 0, "%s needs a fixed shape, unlike %s", rule->name,
               type_of(node));
    }
    // Any other bits would be the address of bytes that are not there.
    bool has_strings = node->op == IR_CONSTANT && node->dtype == WF_STRING;
    for (int64_t i = 0; has_strings && i < ir_fixed_count(node); i++) {
        EXPECT(rule, ir_bits_load(WF_STRING, node->data, i) == 0,
               "a number cannot stand for a string");
    }
    if (node->op == IR_SIZES) {
        rule_expect_size_count(rule, (size_t)ir_fixed_count(node));
    }
}
