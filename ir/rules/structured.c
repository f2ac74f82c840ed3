// The rules of dots, concatenations, reductions, scans, computed sizes and complex numbers' parts.
#include "ir/rules/rule.h"

void dot_rule(rule_state *rule) {
    ir_node *node = rule->node;
    const ir_node *x = node->operands[0];
    const ir_node *y = node->operands[1];
    int last = x->shape.rank - 1;
    rule_expect_same_dtype(rule, x, y);
    bool fits = last >= 1 && y->shape.rank == x->shape.rank &&
                x->shape.sizes[last] == y->shape.sizes[last - 1];
    for (int axis = 0; fits && axis < last - 1; axis++) {
        fits = x->shape.sizes[axis] == y->shape.sizes[axis];
    }
    EXPECT(rule, fits, "a dot takes [..., m, k] and [..., k, n], not %s and %s", type_of(x),
           type_of(y));
    node->shape.sizes[last] = y->shape.sizes[last];
}

void concat_rule(rule_state *rule) {
    ir_node *node = rule->node;
    const ir_node *first = node->operands[0];
    rule_expect_axis(rule);
    for (size_t i = 1; i < node->operand_count; i++) {
        const ir_node *piece = node->operands[i];
        rule_expect_same_dtype(rule, first, piece);
        EXPECT(rule, piece->shape.rank == first->shape.rank,
               "cannot concatenate %s and %s: the ranks differ", type_of(first), type_of(piece));
        complaint why = {"cannot concatenate # and #: they differ along another axis",
                         {&first->shape, &piece->shape}};
        for (int axis = 0; axis < node->shape.rank; axis++) {
            const ir_size **size = &node->shape.sizes[axis];
            const ir_size *other = piece->shape.sizes[axis];
            if (axis == node->axis) {
                *size = ir_size_add(*size, other);
            } else {
                rule_demand(rule, *size, IR_RELATION_EQUAL, other, &why);
                *size = ir_size_is_constant(other, NULL) ? other : *size;
            }
        }
    }
}

void rule_apply_combiner(const rule_state *rule, size_t other_operands) {
    ir_node *node = rule->node;
    const ir_combiner_info *combiner = &ir_combiners[node->combiner];
    const ir_node *first = node->operands[0];
    rule_expect_axis(rule);
    EXPECT(rule, node->combiner != IR_COMBINE_LAST, "only a scatter can keep the last element");
    size_t parts = (size_t)combiner->parts;
    EXPECT(rule, node->operand_count == parts + other_operands, "%s takes %zu operands, not %zu",
           combiner->name, parts + other_operands, node->operand_count);
    EXPECT(rule, node->part >= 0 && node->part < combiner->parts, "%s has no part %d",
           combiner->name, node->part);
    EXPECT(rule, ir_dtype_is(first->dtype, combiner->dtypes), "%s is not defined for %s",
           combiner->name, type_of(first));
    rule_expect_same_shapes(rule, 0, parts);
    if (node->combiner == IR_COMBINE_COMPLEX_PRODUCT) {
        rule_expect_same_dtype(rule, first, node->operands[1]);
    } else if (combiner->parts == 2) {
        EXPECT(rule, ir_dtype_is(node->operands[1]->dtype, IR_INTEGER),
               "the positions must be integers, not %s", type_of(node->operands[1]));
    }
    node->dtype = node->operands[node->part]->dtype;
}

void reduce_rule(rule_state *rule) {
    ir_node *node = rule->node;
    rule_apply_combiner(rule, 0);
    const ir_size **size = &node->shape.sizes[node->axis];
    if (node->size_count == 0) {
        *size = rule->one;
        return;
    }
    rule_expect_size_count(rule, 1);
    rule_demand(rule, rule->one, IR_RELATION_AT_MOST, node->sizes[0],
                &(complaint){"a block must hold at least one element"});
    *size = ir_size_ceil_divide(*size, node->sizes[0]);
}

void scan_rule(rule_state *rule) {
    ir_combiner combiner = rule->node->combiner;
    EXPECT(rule,
           combiner == IR_COMBINE_SUM || combiner == IR_COMBINE_PRODUCT ||
               combiner == IR_COMBINE_COMPLEX_PRODUCT,
           "a scan is a sum or a product, not %s", ir_combiners[combiner].name);
    rule_apply_combiner(rule, 0);
}

void define_size_rule(rule_state *rule) {
    const ir_node *node = rule->node;
    rule_expect_size_count(rule, 1);
    rule_expect_new_symbol(rule);
    EXPECT(rule, node->shape.rank == 0, "a size is a scalar, unlike %s", type_of(node));
}

void unpack_complex_rule(rule_state *rule) {
    ir_node *node = rule->node;
    node->shape =
        ir_shape_insert(&node->shape, node->shape.rank, ir_size_constant(rule->context, 2));
    node->dtype = ir_dtype_part(node->dtype);
}

void pack_complex_rule(rule_state *rule) {
    ir_node *node = rule->node;
    int last = node->shape.rank - 1;
    EXPECT(rule, last >= 0 && ir_size_is(node->shape.sizes[last], 2),
           "the last axis must hold the 2 parts, unlike that of %s", type_of(node));
    node->shape = ir_shape_remove(&node->shape, last);
    node->dtype = ir_dtype_of(IR_COMPLEX, 2 * wf_dtype_size(node->dtype));
}
