// In a counted loop, a gather or a slice of an outer value that moves by one row in each iteration,
// and provably stays inside, becomes an element. A carried value that each iteration only
// overwrites at its own row becomes a stack. Checks and conditions that hold in every iteration go.
//
//     gather(x: [n], check(i < n, i)), where i = element(iota(n))  ->  element(x)
//     y = scatter(y, i, v)                                         ->  y = stack(v)
#ifndef PASSES_SIMPLIFY_ROWS_H
#define PASSES_SIMPLIFY_ROWS_H

#include "ir/graph.h"

const ir_graph *simplify_rows(const ir_graph *graph);

#endif
