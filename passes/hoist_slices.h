// Computes only the elements that are read. When all users of a node read the same slice of it,
// the slice moves to the node's operands: through elementwise ops, views, the outer axes of dots,
// and the other axes of reductions and concats. Windows of length 1 count as a slice.
//
//     slice(exp(dot(x, w)), rows 0:8)              ->  exp(dot(slice(x, rows 0:8), w))
//     slice(windows(x, length=3), every other one) ->  windows(x, length=3, stride=2)
//
// So a convolution that feeds only 1x1 convolutions of stride 2 gets that stride itself.
#ifndef PASSES_HOIST_SLICES_H
#define PASSES_HOIST_SLICES_H

#include "passes/pipeline.h"

const ir_graph *hoist_slices(const ir_graph *graph, const pass_options *options);

#endif
