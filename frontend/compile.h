// The compile driver's entry for graphs that no wf_graph holds.
#ifndef FRONTEND_COMPILE_H
#define FRONTEND_COMPILE_H

#include <weft/program.h>

#include "ir/graph.h"

// As wf_compile(), but with no functions for callbacks. The graph and its context are only read.
wf_program *compile_graph(const ir_graph *graph, const wf_compile_options *options,
                          wf_error *error);

// The `evaluate` of pass_options.
bool evaluate_constants(const ir_graph *graph, void *const *results);

#endif
