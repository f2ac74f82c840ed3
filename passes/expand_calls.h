// Replaces calls of routines, at known sizes that suit them badly, by nodes that fuse and that the
// threads share: sorts of a few keys, searches for a few values, and Fourier transforms that are
// long or whose length has a large prime factor.
//
//     call(x[n, 2], sort)  ->  concat(minimum(x[:, :1], x[:, 1:]), maximum(x[:, :1], x[:, 1:]))
#ifndef PASSES_EXPAND_CALLS_H
#define PASSES_EXPAND_CALLS_H

#include "passes/pipeline.h"

const ir_graph *expand_calls(const ir_graph *graph, const pass_options *options);

#endif
