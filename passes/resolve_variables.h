// The part of shape inference that chooses the updates. Each variable that is still read or
// assigned becomes an input, with a `next` if it changes, and loops carry only what they change.
#ifndef PASSES_RESOLVE_VARIABLES_H
#define PASSES_RESOLVE_VARIABLES_H

#include "passes/pipeline.h"

// `graph` is the user's, seen from the compilation's context. With no variables, it is the result.
const ir_graph *resolve_variables(const ir_graph *graph, const pass_options *options);

#endif
