// A scan whose own axis is the vector. The lanes are joined among themselves first, so that each
// vector waits for only one operation of the last. Every lane of the accumulator holds the total.
//
//     total += x[r];  y[r] = total
//         ->  p = prefixes(x[r:]);  y[r:] = total + p;  total += p[last]
#ifndef PASSES_LOOPS_SCAN_LANES_H
#define PASSES_LOOPS_SCAN_LANES_H

#include "passes/loops/copy.h"

// Whether the loop is a scan whose steps may be regrouped.
bool can_scan_lanes(const loop_for *loop);

// The loop to copy in the scan's place. It leaves its accumulators to scan_lanes().
const loop_for *without_steps(ir_context *context, const loop_for *scan);

// If the old value is a step of the scan, gives it a vector in the copy, advances its accumulator
// and returns true. Only the lanes of `mask` count, unless that is NULL.
bool scan_lanes(loop_builder *builder, loop_copy *copy, const loop_for *scan, const loop_value *old,
                const loop_value *mask);

#endif
