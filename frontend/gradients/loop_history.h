// What the gradient of a loop reads of its iterations: how many there were, and the values that it
// cannot, or had better not, compute again.
#ifndef FRONTEND_GRADIENTS_LOOP_HISTORY_H
#define FRONTEND_GRADIENTS_LOOP_HISTORY_H

#include "frontend/gradients/body_copy.h"

// Whether the loop is a branch, and not just a counted loop of one iteration.
bool may_be_skipped(const ir_node *loop);

// More sinks for a loop that is about to end, as none can be added afterwards. They stay
// dead unless a gradient reads them, and then spare it a second run of the loop.
node_array history_sinks(const ir_node *loop);

// The values that one node had.
typedef struct kept_values {
    const ir_node *values; // a row for each iteration, or vectors that are joined end to end
    int axis;
    // For such vectors, int64[trips] each. Otherwise NULL.
    const ir_node *starts;
    const ir_node *lengths;
} kept_values;

typedef struct loop_history {
    const ir_size *trips;
    ir_map kept; // by the id of a node of the body
} loop_history;

// For an ended loop. It runs a copy of the loop if the loop's own sinks don't hold all that it
// needs.
loop_history history_of(const ir_node *loop);

// Except in a branch, never NULL for a carried value that has a next, or for an append.
const kept_values *kept_values_of(const loop_history *history, const ir_node *node);

// The part of an element's operand that so many iterations take.
const ir_node *rows_taken(const ir_node *element, const ir_size *trips);

#endif
