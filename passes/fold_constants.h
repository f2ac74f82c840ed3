// Computes now what depends only on constants, all in one run of compiled code. Views, fills and
// anything else that would grow stay as they are, and so does the graph if the run fails. A pack
// folds even if it grows.
//
//     multiply(x, broadcast(rsqrt(add(variance, epsilon))))  ->  multiply(x, broadcast(constant))
#ifndef PASSES_FOLD_CONSTANTS_H
#define PASSES_FOLD_CONSTANTS_H

#include "passes/pipeline.h"

const ir_graph *fold_constants(const ir_graph *graph, const pass_options *options);

// Whether the node is constant if its operands and its sizes are.
bool could_be_constant(const ir_node *node);

#endif
