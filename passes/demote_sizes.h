// Turns sizes that a body reads from data back into tensors, where they decide no shape. A
// `define_size` keeps its map from being lifted and its loop out of a kernel, which a gather and a
// check don't.
//
//     slice(x: [8], starts=[$i]) given 0 <= $i <= 7  ->  gather(x, i), and two checks of i
//
// The body's results depend on its new checks, so like any check they run only where a result is
// needed. A body that still has to stop between kernels is left as it is.
#ifndef PASSES_DEMOTE_SIZES_H
#define PASSES_DEMOTE_SIZES_H

#include "passes/pipeline.h"

const ir_graph *demote_sizes(const ir_graph *graph, const pass_options *options);

#endif
