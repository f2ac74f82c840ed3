// A counter is an integer scalar that a loop carries in constant steps. Where the next `go` tests
// one against a bound, the test becomes a limit, unless the counter might wrap around before it
// gets there, or the limit would depend on a loop further out. In a loop that is then counted,
// nothing carries the counters.
//
//     i = 2; while (i < n) i += 3  ->  n//3 iterations, with i = 2 + 3 * element(iota(n//3))
#ifndef PASSES_SIMPLIFY_COUNTERS_H
#define PASSES_SIMPLIFY_COUNTERS_H

#include "ir/graph.h"

// No counted loop runs longer. So the bytes of its iota fit in 64 bits, as do sums of a few bounds.
#define MOST_COUNTED_ITERATIONS (INT64_C(1) << 56)

const ir_graph *simplify_counters(const ir_graph *graph);

#endif
