// Assert nodes. Each guards the wanted tensors that depend on it, through data or control inputs.
// It is attached to those alone, so that constants and shapes on the way there stay known.
#ifndef FRONTEND_GRAPHDEF_ASSERTIONS_H
#define FRONTEND_GRAPHDEF_ASSERTIONS_H

#include "frontend/graphdef/plan.h"

// Whether the node is a string constant that only the messages of Asserts use. It is never built.
bool graphdef_is_message(const graphdef_entry *entry);

// Imports an Assert, whose node has the condition as its only operand.
void graphdef_import_assertion(const graphdef_plan *plan, graphdef_entry *entry,
                               graphdef_node *node);

// The tensor of this name, given that every Assert behind it holds.
wf_tensor *graphdef_guard(const graphdef_plan *plan, const char *name, wf_tensor *tensor);

#endif
