// Removes maps: the counted loops that carry nothing and append nothing. A node gains a leading
// axis for each map whose element it depends on, outermost first, and fusion later finds that axis
// as the kernel's outer loop. Whatever doesn't depend on an element is left outside.
//
//     stack(add(element(x: [n, 4]), exp(b: [1, 4])))  ->  add(x, broadcast(exp(b), [n, 4]))
//
// A loop or a branch inside a map runs for all elements together, under a mask of those that still
// need it. A map in which a size depends on the element stays a loop.
#ifndef PASSES_LIFT_MAPS_H
#define PASSES_LIFT_MAPS_H

#include "passes/pipeline.h"

const ir_graph *lift_maps(const ir_graph *graph, const pass_options *options);

#endif
