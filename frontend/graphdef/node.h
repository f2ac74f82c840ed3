// A node of a GraphDef while it is being imported. Reading an attribute marks it, and a node with
// an attribute that nothing read is refused, so that none is ever ignored.
#ifndef FRONTEND_GRAPHDEF_NODE_H
#define FRONTEND_GRAPHDEF_NODE_H

#include <weft/arguments.h>

#include "frontend/graphdef/value_kinds.h"
#include "frontend/ops/strings.h"

typedef struct graphdef_node {
    wf_graph *graph;
    ir_context *context;
    const Pb__Node *proto;
    const struct graphdef_plan *plan;
    struct graphdef_entry *entry;
    graphdef_values values;
    wf_list operands;     // the same values, with NULL for any that is no tensor
    wf_tensor *const *in; // short for operands.items
    bool *was_read;       // by attribute
} graphdef_node;

// Makes the node the culprit of failures, and the origin of whatever is built, until the next call.
ir_origin *graphdef_blame(ir_context *context, const Pb__Node *proto);

// Blames the node and starts to import it.
graphdef_node graphdef_node_begin(wf_graph *graph, const Pb__Node *proto, graphdef_values values);
void graphdef_node_end(const graphdef_node *node);

// A node of which only the attributes can be read.
graphdef_node graphdef_node_attributes(ir_context *context, const Pb__Node *proto);

// The attribute's value, or NULL.
const Pb__Value *attribute_find(graphdef_node *node, const char *name);

// The same for an attribute that must be there.
const Pb__Value *attribute_required(graphdef_node *node, const char *name);

// Each of these fails if the attribute holds another kind of value.
int attribute_required_int(graphdef_node *node, const char *name);
int attribute_int(graphdef_node *node, const char *name, int fallback);
int64_t attribute_int64(graphdef_node *node, const char *name, int64_t fallback);
float attribute_float(graphdef_node *node, const char *name, float fallback);
bool attribute_bool(graphdef_node *node, const char *name, bool fallback);
const char *attribute_text(graphdef_node *node, const char *name);
const Pb__Tensor *attribute_tensor(graphdef_node *node, const char *name);

// Any bytes, and none by default.
byte_span attribute_bytes(graphdef_node *node, const char *name);

// Required if the fallback is WF_NO_DTYPE.
wf_dtype attribute_dtype(graphdef_node *node, const char *name, wf_dtype fallback);

// Returns false if the rank is unknown, which is the default.
bool attribute_shape(graphdef_node *node, const char *name, wf_shape *shape);

// Empty by default.
wf_axes attribute_axes(graphdef_node *node, const char *name);

// A required list of exactly `count` integers.
void attribute_ints(graphdef_node *node, const char *name, int *values, size_t count);

// The position of the attribute's text among `choices`. The default is the first.
size_t attribute_choice(graphdef_node *node, const char *name, const char *const *choices,
                        size_t count);

#endif
