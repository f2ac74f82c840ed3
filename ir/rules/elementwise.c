// The one rule of the elementwise primitives.
#include "ir/rules/rule.h"

static wf_dtype elementwise_dtype(const rule_state *rule, const ir_node *value) {
    const ir_node *node = rule->node;
    switch (node->op) {
    case IR_CAST:
    case IR_BITCAST:
        rule_expect_dtype(rule, node, ir_ops[node->op].dtypes);
        EXPECT(rule,
               node->op == IR_CAST || wf_dtype_size(node->dtype) == wf_dtype_size(value->dtype),
               "cannot bitcast %s to %s: the widths differ", type_of(value), type_of(node));
        return node->dtype;
    case IR_CHECK:
        return node->operands[ir_passed_operand(node)]->dtype;
    case IR_MAKE_COMPLEX:
        return ir_dtype_of(IR_COMPLEX, 2 * wf_dtype_size(value->dtype));
    case IR_REAL_PART:
    case IR_IMAGINARY_PART:
        return ir_dtype_part(value->dtype);
    case IR_PHILOX:
        EXPECT(rule, value->dtype == WF_UINT64, "philox takes uint64, not %s", type_of(value));
        return WF_UINT32;
    case IR_EQUAL:
    case IR_NOT_EQUAL:
    case IR_LESS:
    case IR_LESS_EQUAL:
        return WF_BOOL;
    default:
        return value->dtype;
    }
}

void elementwise_rule(rule_state *rule) {
    ir_node *node = rule->node;
    size_t first_value = node->op == IR_SELECT || node->op == IR_CHECK;
    EXPECT(rule, first_value == 0 || node->operands[0]->dtype == WF_BOOL,
           "the condition must be bool, not %s", type_of(node->operands[0]));
    const ir_node *value = node->operands[first_value];
    for (size_t i = first_value + 1; i < node->operand_count; i++) {
        rule_expect_same_dtype(rule, value, node->operands[i]);
    }
    rule_expect_dtype(rule, value, ir_ops[node->op].dtypes);
    rule_expect_same_shapes(rule, 0, node->operand_count);
    EXPECT(rule, node->axis >= 0 && node->axis <= node->shape.rank, "%s has no %d leading axes",
           type_of(value), node->axis);
    node->dtype = elementwise_dtype(rule, value);
}
