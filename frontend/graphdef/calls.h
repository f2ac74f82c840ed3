// Inlines calls of the functions in a GraphDef's library, as more nodes in the GraphDef's own form.
// The node "sum" in the third call that is inlined, of the function "f", is named "f#3/sum".
#ifndef FRONTEND_GRAPHDEF_CALLS_H
#define FRONTEND_GRAPHDEF_CALLS_H

#include "frontend/graphdef/node.h"

typedef struct graphdef_function {
    const Pb__Function *proto;
    bool is_open; // a call of it is being visited, so another would be recursive
} graphdef_function;

typedef struct graphdef_library {
    ir_context *context;
    ir_map by_name;
    size_t call_count;
    size_t node_count; // in all the calls so far
} graphdef_library;

typedef struct graphdef_inlined {
    graphdef_function *function;
    Pb__Node *body; // as many nodes as the function has
    // It has the call's name and results, and waits for the call's inputs and control outputs.
    const Pb__Node *replacement;
} graphdef_inlined;

// `proto` may be NULL.
graphdef_library graphdef_index_library(ir_context *context, const Pb__Library *proto);

bool graphdef_is_call(const Pb__Node *proto);

// Inlines one level: calls in the body stay calls.
graphdef_inlined graphdef_inline(graphdef_library *library, const Pb__Node *call);

#endif
