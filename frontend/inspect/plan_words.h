// A fusion plan in the user's terms: operations in place of primitives.
#ifndef FRONTEND_INSPECT_PLAN_WORDS_H
#define FRONTEND_INSPECT_PLAN_WORDS_H

#include "frontend/inspect/words.h"
#include "passes/fusion/plan.h"

typedef struct plan_reader {
    ir_context *context;
    const fusion_plan *plan;
    ir_map working;   // the operations that are more than views
    bool *drops_axis; // by id: a reduction whose axis the user's result doesn't have
} plan_reader;

plan_reader *read_plan(ir_context *context, const fusion_plan *plan);

// Whether the node is a view that only serves some larger operation, as a broadcast in an add does.
bool is_hidden(const plan_reader *reader, const ir_node *node);

// The first node, from this one down, that has a home or is not hidden.
const ir_node *past_hidden(const plan_reader *reader, const ir_node *node);

typedef IR_ARRAY(const ir_node *) node_list;

// The nodes that a store computes and that are not hidden, in order. The last gives its result, and
// is the node that it writes into if it only copies.
node_list steps_of(const plan_reader *reader, const fusion_store *store);

// The part of a user's operation that one stage computes.
typedef struct operation_part {
    const ir_node *node; // its first
    word_list primitives;
} operation_part;

typedef IR_ARRAY(operation_part *) part_list;

// In the order in which the stage computes them.
part_list parts_of(const plan_reader *reader, const fusion_stage *stage);

// The node's shape and type as the user sees them.
ir_shape shape_for_user(const plan_reader *reader, const ir_node *node);
const char *value_type_words(const plan_reader *reader, const ir_node *node);

// As in `input "x"`, `output "y"`, `constant "w"` or `t12`.
const char *home_words(const plan_reader *reader, const fusion_home *home);

// Whether it is a constant of one element, which is part of the code.
bool is_literal(const fusion_home *home);

#endif
