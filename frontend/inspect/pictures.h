// Graphviz pictures of a graph and of a fusion plan.
#ifndef FRONTEND_INSPECT_PICTURES_H
#define FRONTEND_INSPECT_PICTURES_H

#include "passes/fusion/plan.h"

// Each primitive is a node, with its number in the graph's text. Loops are clusters, and so is a
// user's operation that has several primitives. The graph is only read.
void draw_graph(ir_text *text, const ir_graph *graph);

// Kernels and loops are clusters, of the user's operations. An edge says where its value lives.
void draw_kernels(ir_text *text, const fusion_plan *plan);

#endif
