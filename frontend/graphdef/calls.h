// Inlines calls of the functions in a GraphDef's library, as more nodes in the GraphDef's own form.
// The node "sum" in the third call that is inlined, of the function "f", is named "f#3/sum".
#ifndef FRONTEND_GRAPHDEF_CALLS_H
#define FRONTEND_GRAPHDEF_CALLS_H

#include "frontend/graphdef/node.h"

typedef struct graphdef_function {
    const Pb__Function *proto;
    bool is_open;               // a call of it is being visited, so another would be recursive
    struct graphdef_plan *body; // once a branch or a loop needs it
    bool is_measured;
    double inlined_count; // of its nodes, with those of every function that they name
} graphdef_function;

typedef struct graphdef_library {
    ir_context *context;
    ir_map by_name;
    size_t call_count;
    size_t node_count; // in all the calls and traces so far
    IR_ARRAY(struct graphdef_plan *) bodies;
    int open_body_count;
} graphdef_library;

typedef struct graphdef_inlined {
    graphdef_function *function;
    Pb__Node *body; // as many nodes as the function has
    // It has the call's name and results, and waits for the call's inputs and control outputs.
    const Pb__Node *replacement;
} graphdef_inlined;

// `proto` may be NULL.
graphdef_library *graphdef_index_library(ir_context *context, const Pb__Library *proto);

bool graphdef_is_call(const Pb__Node *proto);

// Fails if so many more nodes take the import past its limit.
void graphdef_count_nodes(graphdef_library *library, size_t count);

// Fails unless the library has the function, and it can be inlined here.
graphdef_function *graphdef_find_function(const graphdef_library *library, const char *name);

// Inlines one level: calls in the body stay calls.
graphdef_inlined graphdef_inline(graphdef_library *library, const Pb__Node *call);

// The same for a call that has only a name and inputs.
graphdef_inlined graphdef_inline_function(graphdef_library *library, graphdef_function *function,
                                          const Pb__Node *call);

#endif
