// Copies what the chosen outputs need into the compilation's context, through the shape rules
// again, with the sizes that were bound. The conditions of those nodes become the graph's, and from
// here on only the graph's are checked. Sizes that the conditions make equal become one size, and
// `require` and `stop_gradient` go.
//
//     add(x: [n], reshape(y: [m], [n]))  ->  the same, given equal(m, n), with n for m everywhere
#ifndef PASSES_INFER_SHAPES_H
#define PASSES_INFER_SHAPES_H

#include "passes/pipeline.h"

const ir_graph *infer_shapes(const ir_graph *graph, const pass_options *options);

#endif
