// Turns each dot into a sum of products, which is fused and scheduled like any other reduction, and
// lays out its operands for the register tile. The right operand is cut into panels of columns that
// each lie together in memory. Constant folding then packs constant weights.
//
//     dot(x[m, k], y[k, n])  ->  sum(x[m, 1, k] * view(pack(y as [n / 64, k, 64]))[1, n, k],
//     axis=2)
#ifndef PASSES_EXPAND_DOTS_H
#define PASSES_EXPAND_DOTS_H

#include "passes/pipeline.h"

// A panel's row is as wide as the widest register tile, so one layout suits every CPU level.
enum {
    DOT_PANEL_BYTES = 256
};

const ir_graph *expand_dots(const ir_graph *graph, const pass_options *options);

// Whether the node is the product inside such a sum.
bool is_outer_product(const ir_node *node);

#endif
