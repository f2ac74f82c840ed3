// Spares a concat its copy, by letting its users work on its pieces. The cuts between the pieces
// pass through slices, reshapes, elementwise ops and reductions, until they vanish or reach a value
// that is stored anyway.
//
//     slice(exp(concat(a, b)), the part of a)  ->  exp(a)
//     x + concat(x[1:], 0)                     ->  concat(x[:-1] + x[1:], x[-1:] + 0)
//     reduce(concat(a, b), maximum)            ->  maximum(reduce(a), reduce(b))
//
// So a stencil over a padded or a rolled array reads the array itself, with separate code for its
// edges, and values that are stacked and unstacked again stay in registers.
#ifndef PASSES_SPLIT_CONCATS_H
#define PASSES_SPLIT_CONCATS_H

#include "passes/pipeline.h"

const ir_graph *split_concats(const ir_graph *graph, const pass_options *options);

#endif
