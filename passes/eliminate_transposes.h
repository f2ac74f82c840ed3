// Removes transposes: moves them through elementwise ops, slices, broadcasts and whatever works
// along one axis until they meet. The graph changes only if that leaves fewer of them.
//
//     transpose(add(exp(transpose(x)), 1))                   ->  add(exp(x), 1)
//     transpose(scatter(0, ids, transpose(x), sum, axis=0))  ->  scatter(0, ids, x, sum, axis=1)
#ifndef PASSES_ELIMINATE_TRANSPOSES_H
#define PASSES_ELIMINATE_TRANSPOSES_H

#include "passes/pipeline.h"

const ir_graph *eliminate_transposes(const ir_graph *graph, const pass_options *options);

#endif
