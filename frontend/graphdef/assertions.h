// Assert nodes. Each guards the wanted tensors that depend on it, through data or control inputs.
// It is attached to those alone, so that constants and shapes on the way there stay known. A branch
// or a loop with Asserts in it gives one more result, a bool that they guard, and counts as an
// Assert of that.
#ifndef FRONTEND_GRAPHDEF_ASSERTIONS_H
#define FRONTEND_GRAPHDEF_ASSERTIONS_H

#include "frontend/graphdef/plan.h"

// The adapter of Assert.
graphdef_values import_assertion(graphdef_node *node);

// Makes the node guard whatever depends on it.
void graphdef_assert(const graphdef_node *node, wf_tensor *condition, const char *message);

// Those that the tensor or the node of this name depends on, in the order of building.
graphdef_assertions graphdef_assertions_behind(const graphdef_plan *plan, const char *name);

// A bool scalar that is true, for assertions to guard.
wf_tensor *graphdef_true(wf_graph *graph);

// The tensor, given that the assertions hold.
wf_tensor *graphdef_guard(graphdef_assertions assertions, wf_tensor *tensor);

#endif
