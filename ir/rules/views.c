// The rules that keep each view inside its operand.
#include "ir/rules/rule.h"

static void expect_operand_rank(const rule_state *rule) {
    const ir_node *node = rule->node;
    EXPECT(rule, node->shape.rank == node->operands[0]->shape.rank,
           "%s keeps the rank, and cannot turn %s into %s", rule->name, type_of(node->operands[0]),
           type_of(node));
}

void reshape_rule(rule_state *rule) {
    const ir_shape *from = &rule->node->operands[0]->shape;
    const ir_shape *to = &rule->node->shape;
    rule_demand(rule, ir_shape_count(rule->context, from), IR_RELATION_EQUAL,
                ir_shape_count(rule->context, to),
                &(complaint){"cannot reshape # to #: the numbers of elements differ", {from, to}});
}

void transpose_rule(rule_state *rule) {
    ir_node *node = rule->node;
    const ir_node *operand = node->operands[0];
    unsigned seen = 0;
    for (int axis = 0; axis < node->shape.rank; axis++) {
        int from = node->permutation[axis];
        EXPECT(rule, from < node->shape.rank && (seen & (1U << from)) == 0,
               "the permutation does not name each axis of %s once", type_of(operand));
        seen |= 1U << from;
        node->shape.sizes[axis] = operand->shape.sizes[from];
    }
}

static void demand_at_most_unless_empty(rule_state *rule, const ir_size *left, const ir_size *right,
                                        const ir_size *length, const complaint *why) {
    if (!ir_size_at_most(left, right)) {
        const ir_size *any = ir_size_minimum(length, rule->one);
        rule_demand(rule, ir_size_multiply(any, left), IR_RELATION_AT_MOST,
                    ir_size_multiply(any, right), why);
    }
}

void slice_rule(rule_state *rule) {
    const ir_node *node = rule->node;
    const ir_shape *from = &node->operands[0]->shape;
    int rank = from->rank;
    expect_operand_rank(rule);
    rule_expect_size_count(rule, 2 * (size_t)rank);
    ir_shape starts = {rank};
    ir_shape steps = {rank};
    for (int axis = 0; axis < rank; axis++) {
        starts.sizes[axis] = node->sizes[axis];
        steps.sizes[axis] = node->sizes[rank + axis];
    }
    complaint why = {"a slice of shape # from # in steps of # reaches outside #",
                     {&node->shape, &starts, &steps, from}};
    bool is_empty = ir_size_is(ir_shape_count(rule->context, &node->shape), 0);
    for (int axis = 0; axis < rank && !is_empty; axis++) {
        const ir_size *length = node->shape.sizes[axis];
        const ir_size *step = steps.sizes[axis];
        const ir_size *first = starts.sizes[axis];
        const ir_size *last =
            ir_size_add(first, ir_size_multiply(step, ir_size_offset(length, -1)));
        const ir_size *low = step->range.low >= 0 ? first : last;
        const ir_size *high = step->range.low >= 0 ? last : first;
        if (step->range.low < 0 && step->range.high > 0) {
            low = ir_size_minimum(first, last);
            high = ir_size_maximum(first, last);
        }
        demand_at_most_unless_empty(rule, rule->zero, low, length, &why);
        demand_at_most_unless_empty(rule, high, ir_size_offset(from->sizes[axis], -1), length,
                                    &why);
    }
}

void broadcast_rule(rule_state *rule) {
    const ir_shape *from = &rule->node->operands[0]->shape;
    const ir_shape *to = &rule->node->shape;
    expect_operand_rank(rule);
    for (int axis = 0; axis < to->rank; axis++) {
        rule_demand(rule, from->sizes[axis], IR_RELATION_BROADCASTS, to->sizes[axis],
                    &(complaint){"cannot broadcast # to #", {from, to}});
    }
}

void windows_rule(rule_state *rule) {
    ir_node *node = rule->node;
    const ir_shape *from = &node->operands[0]->shape;
    rule_expect_axis(rule);
    rule_expect_size_count(rule, IR_WINDOW_SIZES);
    const ir_size *count = node->sizes[IR_WINDOW_COUNT];
    const ir_size *length = node->sizes[IR_WINDOW_LENGTH];
    node->shape = ir_shape_insert(from, node->axis, count);
    node->shape.sizes[node->axis + 1] = length;
    rule_demand_valid_shape(rule);

    ir_shape steps = {2, {node->sizes[IR_WINDOW_STRIDE], node->sizes[IR_WINDOW_DILATION]}};
    const ir_size *last = rule->zero;
    for (int i = 0; i < steps.rank; i++) {
        rule_demand(rule, rule->zero, IR_RELATION_AT_MOST, steps.sizes[i],
                    &(complaint){"windows cannot have the negative steps #", {&steps}});
        const ir_size *step_count = ir_size_offset(node->shape.sizes[node->axis + i], -1);
        last = ir_size_add(last, ir_size_multiply(steps.sizes[i], step_count));
    }
    complaint why = {"windows of shape # in steps of # reach outside #",
                     {&node->shape, &steps, from}};
    demand_at_most_unless_empty(rule, last, ir_size_offset(from->sizes[node->axis], -1),
                                ir_size_minimum(count, length), &why);
}

void require_rule(rule_state *rule) {
    const ir_node *node = rule->node;
    EXPECT(rule, node->size_count >= 2, "require needs two sizes to compare");
    size_t count = node->size_count - 2;
    const void *values =
        ir_copy(rule->context, (const void *)(node->sizes + 2), count * sizeof(void *));
    rule_add_condition(rule, (ir_condition){node->relation, node->sizes[0], node->sizes[1],
                                            ir_format(rule->context, "%s", node->text), count,
                                            (const ir_size *const *)values});
}
