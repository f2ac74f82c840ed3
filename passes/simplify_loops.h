// Brings loops into the forms that run fastest. In order:
//
// - A carried value that never changes becomes its initial value. A loop that cannot run goes, and
//   a branch that is always taken is inlined. A stack of elements is their operand.
// - A test of a counter becomes a limit: see passes/simplify_counters.h.
// - Reading and writing at a counter become elements and stacks: see passes/simplify_rows.h.
//
//     i = 0; while (i < n) { y[i] = exp(x[i]); i += 1; }  ->  y = stack(exp(element(x))), a map
#ifndef PASSES_SIMPLIFY_LOOPS_H
#define PASSES_SIMPLIFY_LOOPS_H

#include "passes/pipeline.h"

const ir_graph *simplify_loops(const ir_graph *graph, const pass_options *options);

// Only the first of those steps.
const ir_graph *prune_loops(const ir_graph *graph);

#endif
