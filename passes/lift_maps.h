// Removes `element` and `map`. A node gains a leading axis for each map whose element it depends
// on, outermost first, and fusion later finds that axis as the kernel's outer loop. Whatever
// doesn't depend on an element is left outside.
//
//     map(add(element(x: [n, 4]), exp(b: [4])))  ->  add(x, broadcast(exp(b), [n, 4]))
#ifndef PASSES_LIFT_MAPS_H
#define PASSES_LIFT_MAPS_H

#include "passes/pipeline.h"

const ir_graph *lift_maps(const ir_graph *graph, const pass_options *options);

#endif
