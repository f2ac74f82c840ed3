// The rules of variables, and of the inputs that they become.
#include <string.h>

#include "ir/build.h"
#include "ir/rules/rule.h"

static void expect_storable(const rule_state *rule) {
    const ir_node *node = rule->node;
    if (node->dtype == WF_STRING) {
        ir_fail(rule->context, WF_UNIMPLEMENTED, "a variable cannot hold strings");
    }
    EXPECT(rule, node->text[0] != '\0', "a variable needs a name");
    EXPECT(rule, ir_fixed_count(node) >= 0, "a variable needs a fixed shape, unlike %s",
           type_of(node));
}

void rule_expect_new_name(const rule_state *rule) {
    const ir_graph *graph = rule->node->graph;
    const char *name = rule->node->text;
    bool is_input = ir_map_get(&graph->inputs_by_name, name, strlen(name)) != NULL;
    if (is_input || ir_find_variable(graph, name) != NULL) {
        ir_fail(rule->context, WF_ALREADY_EXISTS, "the graph already has %s named \"%s\"",
                is_input ? "an input" : "a variable", name);
    }
}

void variable_rule(rule_state *rule) {
    const ir_node *node = rule->node;
    rule_expect_new_name(rule);
    expect_storable(rule);
    EXPECT(rule, node->shape.rank <= WF_MAX_RANK, "a variable has at most %d axes, unlike %s",
           WF_MAX_RANK, type_of(node));
    EXPECT(rule, node->operands[0]->scope == NULL && node->graph->scope == NULL,
           "a variable's initial value must be made outside every map, branch and loop");
    EXPECT(rule, !node->exclusive || ir_dtype_is(node->dtype, IR_FLOAT | IR_COMPLEX),
           "%s cannot be trainable", type_of(node));
}

void assigned_rule(rule_state *rule) {
    rule_expect_same_dtype(rule, rule->node->operands[0], rule->node->operands[1]);
    rule_expect_same_shapes(rule, 0, 2);
}

// The runtime relies on all of this.
void rule_expect_input_role(const rule_state *rule) {
    const ir_node *node = rule->node;
    const ir_graph *graph = node->graph;
    size_t count = graph->inputs.count;
    int before = count == 0 ? IR_GIVEN : graph->inputs.items[count - 1]->part;
    EXPECT(rule, before == IR_GIVEN || (before != IR_MISSING && node->part != IR_GIVEN),
           "the caller's inputs come first, then variables, and then which of them are missing");
    if (ir_is_stored(node)) {
        expect_storable(rule);
    }
    int rank = node->shape.rank;
    EXPECT(rule,
           node->part != IR_STORED_PAIRS || (ir_dtype_is(node->dtype, IR_FLOAT) && rank > 0 &&
                                             ir_size_is(node->shape.sizes[rank - 1], 2)),
           "%s does not hold the parts of complex numbers", type_of(node));
    if (node->part == IR_MISSING) {
        int64_t variables = (int64_t)(count - ir_given_input_count(graph));
        EXPECT(rule,
               node->dtype == WF_BOOL && rank == 1 && variables > 0 &&
                   ir_fixed_count(node) == variables,
               "%s is not a bool for each variable", type_of(node));
    }
}
