// The rules of loops and callbacks.
#include "ir/loops.h"

#include "ir/build.h"
#include "ir/condition.h"
#include "ir/rules/rule.h"

// The loop whose body is being built.
static const ir_node *open_loop(const rule_state *rule) {
    const ir_scope *scope = rule->node->graph->scope;
    EXPECT(rule, scope != NULL && scope->end == NULL, "%s is outside every loop", rule->name);
    return scope->loop;
}

static void expect_from_outside(const rule_state *rule, const ir_node *loop) {
    EXPECT(rule, rule->node->operands[0]->scope != loop->scope,
           "%s takes a value from outside its loop", rule->name);
}

static void expect_vector(const rule_state *rule, const ir_node *value) {
    EXPECT(rule, value->shape.rank == 1, "only a vector may change its length, unlike %s",
           type_of(value));
}

static void take_changing_length(const rule_state *rule) {
    EXPECT(rule, rule->node->size_count > 0, "%s needs a symbol for the length, which may change",
           rule->name);
    rule_expect_size_count(rule, 1);
    rule_expect_new_symbol(rule);
    expect_vector(rule, rule->node);
    rule->node->shape.sizes[0] = rule->node->sizes[0];
}

void loop_rule(rule_state *rule) {
    const ir_node *node = rule->node;
    const ir_scope *outer = node->graph->scope;
    rule_expect_size_count(rule, 2);
    rule_expect_new_symbol(rule);
    rule_demand(rule, rule->zero, IR_RELATION_AT_MOST, ir_loop_limit(node),
                &(complaint){"the loop's limit is negative"});
    if (outer != NULL && outer->depth == IR_MAX_LOOP_DEPTH) {
        ir_fail(rule->context, WF_UNIMPLEMENTED, "maps, branches and loops nest at most %d deep",
                IR_MAX_LOOP_DEPTH);
    }
}

void element_rule(rule_state *rule) {
    ir_node *node = rule->node;
    const ir_node *loop = open_loop(rule);
    expect_from_outside(rule, loop);
    rule_expect_axis(rule);
    EXPECT(rule, node->shape.sizes[node->axis] == ir_loop_limit(loop),
           "axis %d of %s is not as long as the loop's limit, %s", node->axis, type_of(node),
           ir_size_text(ir_loop_limit(loop)));
    EXPECT(rule, node->size_count == 0 || (node->dtype == WF_INT64 && node->shape.rank == 1),
           "only an int64 vector can have a total, unlike %s", type_of(node));
    node->shape.sizes[node->axis] = rule->one;
}

void carried_rule(rule_state *rule) {
    const ir_node *node = rule->node;
    const ir_node *loop = open_loop(rule);
    expect_from_outside(rule, loop);
    if (node->size_count > 0) {
        take_changing_length(rule);
    }
    for (int axis = 0; axis < loop->shape.rank; axis++) {
        EXPECT(rule, axis < node->shape.rank && node->shape.sizes[axis] == loop->shape.sizes[axis],
               "the axes of %s must lead those of %s", type_of(loop), type_of(node));
    }
}

void next_rule(rule_state *rule) {
    ir_node *node = rule->node;
    const ir_node *carried = node->operands[0];
    const ir_node *known = ir_next_of(carried);
    bool is_update = ir_is_stored(carried) && node->graph->scope == NULL;
    EXPECT(rule,
           is_update || ((carried->op == IR_CARRIED || carried->op == IR_LOOP) &&
                         carried->scope == open_loop(rule)->scope),
           "next takes a value that its own loop carries");
    EXPECT(rule, known == NULL || known->operands[1] == node->operands[1],
           "a carried value has two next values");
    rule_expect_same_dtype(rule, carried, node->operands[1]);
    if (ir_changes_length(carried)) {
        expect_vector(rule, node->operands[1]);
        node->shape = node->operands[1]->shape;
    } else {
        rule_expect_same_shapes(rule, 0, 2);
    }
}

void stack_rule(rule_state *rule) {
    ir_node *node = rule->node;
    rule_expect_axis(rule);
    EXPECT(rule, ir_size_is(node->shape.sizes[node->axis], 1), "axis %d of %s must have size 1",
           node->axis, type_of(node));
    const ir_node *loop = open_loop(rule);
    EXPECT(rule, !ir_size_is(ir_loop_limit(loop), IR_NO_LIMIT),
           "a loop with no limit cannot have a stack");
    for (int axis = 0; axis < node->shape.rank; axis++) {
        EXPECT(rule, ir_scope_sees_size(node->graph, loop->scope->outer, node->shape.sizes[axis]),
               "cannot stack %s, whose sizes may differ between iterations", type_of(node));
    }
    node->shape.sizes[node->axis] = ir_loop_limit(loop);
}

void append_rule(rule_state *rule) {
    open_loop(rule);
    expect_vector(rule, rule->node);
}

void end_rule(rule_state *rule) {
    ir_node *node = rule->node;
    const ir_node *loop = node->operands[0];
    EXPECT(rule, loop->op == IR_LOOP && loop->scope->end == NULL, "end takes a loop that is open");
    for (size_t i = 1; i < node->operand_count; i++) {
        const ir_node *sink = node->operands[i];
        EXPECT(rule, ir_op_is_sink(sink->op) && sink->scope == loop->scope,
               "end takes the nexts, stacks and appends of its own loop");
        EXPECT(rule, sink->op != IR_STACK || ir_loop_is_counted(loop),
               "a loop that may stop early cannot have a stack");
    }
    node->shape = (ir_shape){0};
}

void result_rule(rule_state *rule) {
    ir_node *node = rule->node;
    const ir_node *end = node->operands[0];
    const ir_node *sink = node->operands[1];
    bool is_listed = false;
    for (size_t i = 1; end->op == IR_END && i < end->operand_count; i++) {
        is_listed |= end->operands[i] == sink;
    }
    EXPECT(rule, is_listed && end->scope == node->graph->scope,
           "result takes the end of a loop beside it, and one of that end's operands");
    node->dtype = sink->dtype;
    node->shape = sink->shape;
    if (ir_changes_length(sink)) {
        take_changing_length(rule);
    } else {
        rule_expect_size_count(rule, 0);
    }
}

static void expect_callback_operand(const rule_state *rule, size_t position) {
    const ir_node *operand = rule->node->operands[position];
    const ir_shape *shape = &operand->shape;
    rule_expect_dtype(rule, operand, IR_ONE_PART);
    int rank = ir_callback_operand_type(rule->node, position).rank;
    EXPECT(rule,
           rank == shape->rank || (rank >= 0 && ir_size_is(shape->sizes[rank], 2) &&
                                   ir_dtype_is(operand->dtype, IR_FLOAT)),
           "%s does not hold the parts of complex numbers", type_of(operand));
    EXPECT(rule, rank <= WF_MAX_RANK, "%s has more axes than a callback can take",
           type_of(operand));
}

void callback_rule(rule_state *rule) {
    ir_node *node = rule->node;
    EXPECT(rule, node->shape.rank == 0 && node->size_count < node->operand_count,
           "callback takes a bool scalar, its inputs, and an unset for each output");
    for (size_t i = 1; i < node->operand_count; i++) {
        expect_callback_operand(rule, i);
    }
    int64_t length = 1;
    for (size_t i = 0; i < node->size_count; i++) {
        EXPECT(rule, ir_size_is(node->sizes[i], 0) || ir_size_is(node->sizes[i], 1),
               "a callback either decides an output's sizes or doesn't");
        EXPECT(rule, ir_callback_output(node, i)->op == IR_UNSET,
               "callback needs an unset for its output %zu", i);
        length += ir_callback_operand_type(node, node->operand_count - node->size_count + i).rank;
    }
    node->dtype = WF_INT64;
    node->shape = (ir_shape){1, {ir_size_constant(rule->context, length)}};
}

void returned_rule(rule_state *rule) {
    ir_node *node = rule->node;
    const ir_node *callback = node->operands[0];
    EXPECT(rule,
           callback->op == IR_CALLBACK && node->part >= 0 &&
               (size_t)node->part < callback->size_count,
           "returned takes a callback that has an output %d", node->part);
    EXPECT(rule, callback->scope == node->graph->scope, "returned takes a callback beside it");
    const ir_node *output = ir_callback_output(callback, (size_t)node->part);
    node->dtype = output->dtype;
    if (ir_size_is(callback->sizes[node->part], 1)) {
        take_changing_length(rule);
    } else {
        rule_expect_size_count(rule, 0);
        node->shape = output->shape;
    }
}
