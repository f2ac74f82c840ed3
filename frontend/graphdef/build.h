// Builds the nodes of a plan: the GraphDef's once, and a body's each time that it is traced.
#ifndef FRONTEND_GRAPHDEF_BUILD_H
#define FRONTEND_GRAPHDEF_BUILD_H

#include "frontend/graphdef/plan.h"

// The plan's cuts must have their values.
void graphdef_build_plan(wf_graph *graph, const graphdef_plan *plan);

// Builds one node, whose inputs must have their values.
void graphdef_build_entry(wf_graph *graph, const graphdef_plan *plan, graphdef_entry *entry);

// "split" for a node's first result, and "split:1" for its second.
const char *graphdef_result_name(ir_context *context, const char *node, size_t port);

// The value that a name such as "split:1" was last given.
graphdef_value graphdef_find_value(const graphdef_plan *plan, const char *name);

typedef struct graphdef_trace {
    graphdef_values results;
    graphdef_assertions assertions; // all that the function waits for
} graphdef_trace;

// Builds one of the node's bodies in the graph's scope. Where the bool scalar `is_skipped` is true,
// its Asserts count as holding. That may be NULL.
graphdef_trace graphdef_trace_body(const graphdef_node *node, graphdef_plan *body,
                                   graphdef_values arguments, wf_tensor *is_skipped);

#endif
