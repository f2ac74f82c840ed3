// Decides what to import: finds nodes by name, cuts the GraphDef at its inputs, and lists the nodes
// that the wanted tensors need, each after its own inputs. Calls among them are inlined as they are
// met. A function that a branch or a loop runs is a body, with a plan of its own. Nothing is built
// here.
#ifndef FRONTEND_GRAPHDEF_PLAN_H
#define FRONTEND_GRAPHDEF_PLAN_H

#include <weft/graphdef.h>

#include "frontend/graphdef/calls.h"

// A tensor of the GraphDef that comes from outside it.
typedef struct graphdef_cut {
    wf_feed feed;
    size_t port;
    const char *sizes; // from a wf_shape_binding, or NULL
    size_t argument;   // in a body, which of the function's it is
    bool is_needed;
    bool may_hide_rank;        // an old Placeholder's scalar shape also stands for any shape
    graphdef_value value;      // once it is bound
    struct graphdef_cut *next; // of the same node
} graphdef_cut;

typedef struct graphdef_assertion {
    wf_tensor *condition;
    const char *message;
    const ir_origin *origin;
} graphdef_assertion;

typedef IR_ARRAY(graphdef_assertion) graphdef_assertions;

typedef struct graphdef_entry {
    const Pb__Node *proto;
    graphdef_cut *cuts;
    graphdef_function *callee; // if it was a call, and `proto` is now its replacement
    bool has_users;
    bool is_guarded; // it is an Assert, has one in a body, or depends on such a node
    enum {
        ENTRY_UNSEEN,
        ENTRY_OPEN, // its inputs are being visited
        ENTRY_LISTED
    } state;
    size_t next_input;
    size_t sequence;  // its place in the plan's order
    size_t use_count; // how many operands and results of the plan have it as their source
    struct graphdef_reference *sources;      // of its inputs, if it forwards them
    IR_ARRAY(struct graphdef_plan *) bodies; // in the order of its op's row
    // From the last time that it was built:
    graphdef_values results;
    graphdef_assertions assertions;
} graphdef_entry;

// What "name", "name:1" or "^name" stands for.
typedef struct graphdef_reference {
    graphdef_entry *entry; // NULL if there is no such node
    size_t port;
    bool is_control;
    graphdef_cut *cut; // NULL if the node itself gives the tensor
} graphdef_reference;

typedef struct graphdef_plan {
    ir_context *context;
    graphdef_library *library;
    IR_ARRAY(graphdef_entry *) entries; // in the GraphDef's order, and then the inlined ones
    ir_map by_name;
    IR_ARRAY(const char *) wanted;
    bool wants_sinks; // `wanted` then names nodes, and stands for all their results
    IR_ARRAY(graphdef_entry *) order;
    const graphdef_entry *in_cycle; // NULL if the needed nodes form no cycle
    int depth;                      // of the bodies nested in it
    // Only in a body, whose first entries are its arguments:
    const Pb__Signature *signature;
    const graphdef_entry *result; // it forwards the results, and waits for the effects
    wf_tensor *is_skipped;        // see graphdef_trace_body()
} graphdef_plan;

// Fails if a name in the options, or an input of a needed node, is unknown.
graphdef_plan graphdef_make_plan(ir_context *context, const Pb__Graph *proto,
                                 const wf_import_options *options);

graphdef_reference graphdef_resolve(const graphdef_plan *plan, const char *text);

// The same for an input of a listed node, followed back through the nodes that forward it.
graphdef_reference graphdef_source(const graphdef_plan *plan, const char *text);

// Whether the node's results are its inputs.
bool graphdef_forwards(const graphdef_entry *entry);

// Whether the node is a Placeholder or a PlaceholderWithDefault.
bool graphdef_declares_input(const graphdef_entry *entry);

bool graphdef_is_assertion(const graphdef_entry *entry);

#endif
