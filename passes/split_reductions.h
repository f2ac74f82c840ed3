// Gives threads something to share in a long reduction with few results: blocks of the axis are
// reduced first, and their results are then combined in order. Blocks depend only on the graph.
// A scatter with many updates for each result is split in the same way, or becomes a reduction if
// its results fit one vector. The blocks of one long running sum are scanned apart.
//
//     sum(x[100000, 24], axis=0)  ->  sum(sum(x, axis=0, block=336), axis=0)
#ifndef PASSES_SPLIT_REDUCTIONS_H
#define PASSES_SPLIT_REDUCTIONS_H

#include "passes/pipeline.h"

const ir_graph *split_reductions(const ir_graph *graph, const pass_options *options);

#endif
