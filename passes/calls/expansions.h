// Each takes the draft of a call, and returns the same value made of other nodes, or NULL if the
// routine is the better way.
#ifndef PASSES_CALLS_EXPANSIONS_H
#define PASSES_CALLS_EXPANSIONS_H

#include "ir/graph.h"

// For sort and order.
const ir_node *expanded_sort(const ir_node *call);

// For count_below and count_up_to.
const ir_node *expanded_search(const ir_node *call);

// For the four Fourier transforms. The calls of a graph share their constants through `tables`.
const ir_node *expanded_transform(const ir_node *call, ir_map *tables);

#endif
