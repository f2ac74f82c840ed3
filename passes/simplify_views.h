// The part of the simplifier that builds views and concatenations. Each function takes simplified
// operands and gives a simplified result, in which a broadcast is the last of any run of views.
#ifndef PASSES_SIMPLIFY_VIEWS_H
#define PASSES_SIMPLIFY_VIEWS_H

#include "ir/graph.h"

const ir_node *simplified_broadcast(const ir_node *x, const ir_shape *shape);
const ir_node *simplified_transpose(const ir_node *x, const uint8_t *permutation);

// For the draft of a view or of a concat, with its shape filled in. `piece_offsets` is a cache that
// starts empty and serves one graph.
const ir_node *simplified_view(const ir_node *draft, ir_map *piece_offsets);

// The operand of a broadcast, or else the node itself.
const ir_node *before_broadcast(const ir_node *node);

#endif
