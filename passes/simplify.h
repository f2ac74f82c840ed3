// Rewrites that change no result by a single bit: merges and cancels views, computes before
// broadcasting so that nothing is computed once for each copy, and drops operations that do
// nothing.
//
//     multiply(exp(broadcast(x)), 1)  ->  broadcast(exp(x))
#ifndef PASSES_SIMPLIFY_H
#define PASSES_SIMPLIFY_H

#include "passes/pipeline.h"

const ir_graph *simplify(const ir_graph *graph, const pass_options *options);

#endif
