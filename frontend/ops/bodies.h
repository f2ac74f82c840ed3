// Tracing the body of a branch or a loop, and calling the user's function that builds it.
#ifndef FRONTEND_OPS_BODIES_H
#define FRONTEND_OPS_BODIES_H

#include "frontend/ops/control.h"

typedef IR_ARRAY(wf_tensor *) tensor_array;

#define LIST_OF(array) ((wf_list){(array).count, (array).items})

// Calls the body. Its arguments and every tensor that it makes are refused afterwards, whether or
// not their nodes left the loop, so the results are copies. `iteration` is as in open_body.
wf_list trace_body(wf_graph *graph, traced_body body, wf_list arguments, const ir_node *iteration);

// The node of a tensor that decides a branch or a loop, which must be a bool scalar.
const ir_node *predicate_node(wf_tensor *predicate, const char *what);

// Fails unless the body returned a value for each that the loop carries.
void expect_one_for_each(wf_graph *graph, wf_list results, wf_list carried);

// The public call in progress, while the user's code runs.
typedef struct suspended_call {
    wf_graph *graph;
    jmp_buf *handler;
    const ir_origin *origin;
    ir_origin *call_origin;
} suspended_call;

// Takes away the handler, so that each of the user's calls is an outermost one and no jump can
// cross the user's code.
suspended_call suspend_call(wf_graph *graph);

// Passes on any failure since then. Checks what the user's function, which `what` names, returned,
// and copies that list.
wf_list resume_call(suspended_call call, wf_list results, const char *what);

#endif
