// What wf_compile(), wf_compile_to_object() and wf_dump() share: a context, and checked options.
#ifndef FRONTEND_COMPILATION_H
#define FRONTEND_COMPILATION_H

#include <weft/program.h>

#include "frontend/targets.h"
#include "passes/pipeline.h"

typedef struct dump_folder dump_folder;

typedef struct compilation {
    const ir_graph *graph; // the user's, which is only read
    pass_options options;  // without a target
    target_list targets;
    dump_folder *folder; // where WEFT_DUMP wants the stages, or NULL
} compilation;

// Calls `action` with a new context, and frees the context afterwards.
typedef void compilation_action(const compilation *job, void *argument);
wf_status with_compilation(const ir_graph *graph, const wf_compile_options *options,
                           compilation_action *action, void *argument, wf_error *error);

#endif
