// Finds the nodes that lie between a request's sources and its outputs.
#ifndef FRONTEND_GRADIENTS_ACTIVITY_H
#define FRONTEND_GRADIENTS_ACTIVITY_H

#include "frontend/gradients/sweep.h"

// What a sweep knows of a node that an output depends on.
typedef struct swept_node {
    const ir_node *node;
    bool is_source;
    bool is_active;
    struct swept_use *uses;
    // For a variable's value after an assignment, the earlier one that takes its gradient.
    const ir_node *earlier_value;
    gradient_sum *sum;       // NULL until a gradient reaches it
    node_gradients deferred; // see defer_gradient()
} swept_node;

typedef struct activity {
    ir_map nodes;                  // by id
    IR_ARRAY(swept_node *) active; // in rising order of id, with the `end` of each active result
} activity;

activity find_activity(const gradient_request *request);

// NULL for a node that is not active.
swept_node *active_node(const activity *found, const ir_node *node);

// Whether a gradient can flow through the node's dtype.
bool carries_gradient(const ir_node *node);

// Whether no gradient passes from the primitive to its operands.
bool blocks_gradients(ir_op op);

#endif
