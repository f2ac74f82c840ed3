// What wf_compile(), wf_compile_to_object() and wf_dump() share: the way from a graph to loops.
#ifndef FRONTEND_COMPILATION_H
#define FRONTEND_COMPILATION_H

#include <weft/program.h>

#include "passes/build_program.h"

typedef struct compilation {
    const ir_graph *graph; // the user's, which is only read
    pass_options options;
} compilation;

// Calls `action` with a new context, and frees the context afterwards.
typedef void compilation_action(const compilation *job, void *argument);
wf_status with_compilation(const ir_graph *graph, const wf_compile_options *options,
                           compilation_action *action, void *argument, wf_error *error);

// Every pass, fusion and lowering.
const loop_program *lower_graph(const compilation *job);

#endif
