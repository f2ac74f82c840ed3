// What every primitive must meet, and which rule in ir/rules/ adds the rest.
#include "ir/rules.h"

#include "ir/loops.h"
#include "ir/rules/rule.h"

static void expect_operand_count(const rule_state *rule) {
    const ir_node *node = rule->node;
    int listed = ir_ops[node->op].operand_count;
    listed = node->op == IR_CALL ? ir_routine_operand_count(node->routine) : listed;
    bool is_variadic = listed == IR_VARIADIC;
    size_t wanted = is_variadic ? 1 : (size_t)listed;
    EXPECT(rule, is_variadic ? node->operand_count >= wanted : node->operand_count == wanted,
           "%s has %zu operands, and takes %s%zu", rule->name, node->operand_count,
           is_variadic ? "at least " : "", wanted);
}

// Every rule starts from the first operand's dtype and shape, unless the draft gives its own.
static void begin_rule(rule_state *rule) {
    ir_node *node = rule->node;
    const ir_op_info *info = &ir_ops[node->op];
    expect_operand_count(rule);
    if (node->op == IR_CALL && node->operand_count == 0) {
        return;
    }
    for (size_t i = 0; i < node->operand_count; i++) {
        IR_ASSERT(rule->context, node->operands[i]->graph == node->graph);
        ir_op op = node->operands[i]->op;
        bool has_value = !ir_op_is_sink(op) && op != IR_END;
        EXPECT(rule, has_value || node->op == IR_END || node->op == IR_RESULT,
               "%s cannot take %s, which only a result can read", rule->name, ir_ops[op].name);
    }
    if (!ir_op_has(node->op, IR_HAS_DTYPE)) {
        node->dtype = node->operands[0]->dtype;
    }
    EXPECT(rule, wf_dtype_name(node->dtype) != NULL, "%d is not a dtype", (int)node->dtype);
    EXPECT(rule, node->text != NULL || !ir_op_has(node->op, IR_HAS_TEXT), "%s needs a string",
           rule->name);
    if (ir_op_has(node->op, IR_HAS_SHAPE)) {
        rule_demand_valid_shape(rule);
    } else {
        node->shape = node->operands[0]->shape;
    }
    if (info->kind == IR_STRUCTURED) {
        rule_expect_dtype(rule, node->operands[0], info->dtypes);
    }
}

static primitive_rule *const rules[IR_OP_COUNT] = {
    [IR_RESHAPE] = reshape_rule,
    [IR_TRANSPOSE] = transpose_rule,
    [IR_SLICE] = slice_rule,
    [IR_BROADCAST] = broadcast_rule,
    [IR_WINDOWS] = windows_rule,
    [IR_REQUIRE] = require_rule,
    [IR_GATHER] = gather_rule,
    [IR_SCATTER] = scatter_rule,
    [IR_SEGMENT] = segment_rule,
    [IR_CALL] = call_rule,
    [IR_DOT] = dot_rule,
    [IR_CONCAT] = concat_rule,
    [IR_REDUCE] = reduce_rule,
    [IR_SCAN] = scan_rule,
    [IR_ELEMENT] = element_rule,
    [IR_LOOP] = loop_rule,
    [IR_CARRIED] = carried_rule,
    [IR_NEXT] = next_rule,
    [IR_STACK] = stack_rule,
    [IR_APPEND] = append_rule,
    [IR_END] = end_rule,
    [IR_RESULT] = result_rule,
    [IR_CALLBACK] = callback_rule,
    [IR_RETURNED] = returned_rule,
    [IR_DEFINE_SIZE] = define_size_rule,
    [IR_VARIABLE] = variable_rule,
    [IR_ASSIGNED] = assigned_rule,
    [IR_UNPACK_COMPLEX] = unpack_complex_rule,
    [IR_PACK_COMPLEX] = pack_complex_rule,
};

static void apply(rule_state *rule) {
    ir_op op = rule->node->op;
    if (ir_ops[op].kind == IR_SOURCE) {
        source_rule(rule);
    } else if (ir_ops[op].kind == IR_ELEMENTWISE) {
        elementwise_rule(rule);
    } else if (rules[op] != NULL) {
        rules[op](rule);
    }
}

void ir_apply_rule(ir_node *node) {
    ir_context *context = node->graph->context;
    const char *name =
        node->op == IR_CALL ? ir_routines[node->routine].name : ir_ops[node->op].name;
    rule_state rule = {context, node, name, ir_size_constant(context, 0),
                       ir_size_constant(context, 1)};
    begin_rule(&rule);
    apply(&rule);
    rule_expect_addressable(&rule);
    node->conditions = rule.conditions.items;
    node->condition_count = rule.conditions.count;
}
