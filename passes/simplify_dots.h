// The part of the simplifier that swaps the operands of a dot. A dot reads its operands through any
// views, so their transposes cost little.
//
//     transpose(dot(transpose(x), y))         ->  dot(transpose(y), x)
//     dot(broadcast(w[1, m, k]), v[b, k, 1])  ->  dot(v[b, 1, k], broadcast(w[1, k, m]))
#ifndef PASSES_SIMPLIFY_DOTS_H
#define PASSES_SIMPLIFY_DOTS_H

#include "ir/graph.h"

// Both take a draft with simplified operands.
const ir_node *simplified_dot(const ir_node *draft);

// For a transpose that is the only user of a dot. NULL unless a swap leaves fewer transposes.
const ir_node *absorbed_transpose(const ir_node *draft);

#endif
