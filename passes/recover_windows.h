// Turns a gather whose indices rise in fixed steps into a view, which needs no indices and no
// checks. That is how tf.signal.frame() cuts a signal into overlapping frames.
//
//     gather(x, 2*iota(n)[:, None] + iota(5))  ->  windows(x, count=n, length=5, stride=2)
//     gather(x, [9, 6, 3])                     ->  slice(x, start=9, step=-3)
#ifndef PASSES_RECOVER_WINDOWS_H
#define PASSES_RECOVER_WINDOWS_H

#include "passes/pipeline.h"

const ir_graph *recover_windows(const ir_graph *graph, const pass_options *options);

#endif
