// The graph's variables as tensors. A variable's tensor is the one kind that changes: its node is
// always the variable's present value.
#ifndef FRONTEND_VARIABLES_H
#define FRONTEND_VARIABLES_H

#include "frontend/builder.h"

// Gives a tensor to each of the IR's variables that has none yet.
void adopt_variables(wf_graph *graph);

void set_variable(wf_tensor *variable, const ir_node *value);

// A body is not known to assign a variable until it has, and by then it may have read it. So every
// loop carries every variable, and shape inference drops those that turn out not to change.
typedef struct carried_variable {
    const ir_node *before; // the value before the loop
    const ir_node *carried;
    const ir_node *first; // the carried value as the variable's: a complex one crosses as pairs
    const ir_node *next;  // NULL if the body assigns nothing to it
} carried_variable;

typedef struct variable_frame {
    struct variable_frame *outer;
    const ir_node *loop;
    IR_ARRAY(carried_variable) variables;
} variable_frame;

// At the start of a body.
void carry_variables(wf_graph *graph, const ir_node *loop);

// At its end: sets each `next`, which the loop's end must take.
const variable_frame *send_variables(wf_graph *graph);

// After the loop.
void receive_variables(wf_graph *graph, const ir_node *end);

// If the node is a variable's value after an assignment, or after a loop that assigns to it, the
// value before, and otherwise NULL. Gradients pass straight back to that, so that a variable's
// covers all of its reads.
const ir_node *value_before_assignment(const ir_node *node);

// Whether the node only carries a variable into a body that is being built.
bool carries_a_variable_in(const wf_graph *graph, const ir_node *node);

#endif
