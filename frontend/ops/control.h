// The bodies of maps, branches and loops, for the public builders and for the importer. A body is
// traced once, under the caller's handler and origin.
#ifndef FRONTEND_OPS_CONTROL_H
#define FRONTEND_OPS_CONTROL_H

#include "frontend/builder.h"

// Builds a body's results from its arguments, or fails.
typedef wf_list body_tracer(wf_list arguments, void *context);

typedef struct traced_body {
    body_tracer *trace;
    void *context;
} traced_body;

// Only the taken branch is traced if the condition is known. Neither takes arguments. Where the
// branches' sizes cannot be proved equal, the result has those of the one that was taken.
wf_list build_cond(wf_tensor *condition, traced_body yes, traced_body no);

// Every other form of control flow.
typedef struct loop_request {
    wf_graph *graph;
    wf_list initial; // the values to carry
    // For each of those, or NULL for none: the axes whose sizes may change between iterations.
    const wf_axes *changing_axes;
    wf_list sequences; // dense or ragged: each iteration takes one row of each
    // The number of iterations, or NULL for the sequences' length. With a condition, the most, or
    // NULL for no limit.
    const ir_size *limit;
    bool runs_backwards; // from the last row to the first, with results still in the rows' order
    // If set, it gives one bool from the carried values. It is traced twice: before the loop, and
    // at the end of its body.
    traced_body condition;
    // From the carried values and then the rows, to the next carried values and then any number of
    // values to stack. A loop with a condition has neither rows nor stacks.
    traced_body body;
    // If set, it is asked after the body, with the body's context, whether the result at a position
    // is to be stacked as the rows of a ragged tensor. A ragged result always is.
    bool (*stacks_ragged)(size_t position, void *context);
    bool stacks_carried; // whether the next carried values are also the first values to stack
    // Effects of different iterations may interleave, as long as nothing is carried.
    bool is_unordered;
} loop_request;

// Returns the last carried values, and then the stacks.
wf_list build_loop(const loop_request *request);

// The sequences, given that they have rows, and as many as each other and as `length`, which may be
// NULL. build_loop() does this itself.
wf_list align_sequences(wf_list sequences, const ir_size *length);

#endif
