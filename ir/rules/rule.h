// What the shape rules share. A rule finds its node with the dtype and the shape of its first
// operand, unless the draft gives its own, and corrects them.
#ifndef IR_RULES_RULE_H
#define IR_RULES_RULE_H

#include "ir/graph.h"

typedef struct rule_state {
    ir_context *context;
    ir_node *node;
    const char *name; // the primitive's or the routine's
    const ir_size *zero;
    const ir_size *one;
    IR_ARRAY(ir_condition) conditions;
} rule_state;

// The message's arguments are only evaluated on failure.
#define EXPECT(rule, holds, ...) \
    ((holds) ? (void)0 : ir_fail((rule)->context, WF_INVALID_ARGUMENT, __VA_ARGS__))

static inline const char *type_of(const ir_node *node) {
    return ir_type_text(node->graph->context, node->dtype, &node->shape);
}

enum {
    MAX_SHOWN_SHAPES = 4
};

// The cause of a failed condition. Each '#' in the text stands for the next shape.
typedef struct complaint {
    const char *text;
    const ir_shape *shapes[MAX_SHOWN_SHAPES];
} complaint;

// Each of these fails, does nothing, or gives the node a condition, as far as the sizes are known.
void rule_add_condition(rule_state *rule, ir_condition condition);
void rule_demand(rule_state *rule, const ir_size *left, ir_relation relation, const ir_size *right,
                 const complaint *why);
void rule_demand_valid_shape(rule_state *rule);

// Each of these fails or does nothing.
void rule_expect_dtype(const rule_state *rule, const ir_node *value, unsigned classes);
void rule_expect_same_dtype(const rule_state *rule, const ir_node *a, const ir_node *b);
void rule_expect_same_shapes(const rule_state *rule, size_t first, size_t end); // of operands
void rule_expect_axis(const rule_state *rule);
void rule_expect_size_count(const rule_state *rule, size_t count);
void rule_expect_new_symbol(const rule_state *rule); // as the first of its sizes
void rule_expect_addressable(const rule_state *rule);
void rule_expect_new_name(const rule_state *rule); // among inputs and variables
void rule_expect_input_role(const rule_state *rule);

// Checks the axis and the operands that the combiner takes, which come first, and sets the dtype.
void rule_apply_combiner(const rule_state *rule, size_t other_operands);

typedef void primitive_rule(rule_state *rule);
primitive_rule source_rule, elementwise_rule;
primitive_rule reshape_rule, transpose_rule, slice_rule, broadcast_rule, windows_rule, require_rule;
primitive_rule gather_rule, scatter_rule, segment_rule, call_rule;
primitive_rule dot_rule, concat_rule, reduce_rule, scan_rule, define_size_rule;
primitive_rule unpack_complex_rule, pack_complex_rule;
primitive_rule loop_rule, element_rule, carried_rule, next_rule, stack_rule, append_rule;
primitive_rule end_rule, result_rule, callback_rule, returned_rule;
primitive_rule variable_rule, assigned_rule;

#endif
