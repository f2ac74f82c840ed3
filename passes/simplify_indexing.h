// The part of the simplifier that knows about indices. Each function takes simplified operands.
#ifndef PASSES_SIMPLIFY_INDEXING_H
#define PASSES_SIMPLIFY_INDEXING_H

#include "ir/graph.h"

// Whether every element of a bool tensor can be proved true, as a range check of the positions that
// an iota or a routine gives often can.
bool always_holds(const ir_node *condition);

// For the draft of a gather, a scatter or a call, with its shape filled in. A scatter owns its
// updates if nothing else uses them.
const ir_node *simplified_gather(ir_graph *graph, const ir_node *draft);
const ir_node *simplified_scatter(ir_graph *graph, const ir_node *draft, bool owns_updates);
const ir_node *simplified_call(ir_graph *graph, const ir_node *draft);

#endif
