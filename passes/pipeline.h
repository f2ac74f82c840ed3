// The graph-to-graph passes, in order.
#ifndef PASSES_PIPELINE_H
#define PASSES_PIPELINE_H

#include "ir/graph.h"
#include "ir/progress.h"
#include "ir/target.h"

// Fixes or names an input's sizes. WF_UNKNOWN_SIZE without a name leaves a size as it is.
typedef struct pass_binding {
    const char *input;
    wf_shape shape;
    const char *names[WF_MAX_RANK];
} pass_binding;

typedef struct pass_options {
    // Where the compilation's graphs live. The user's graph, in its own context, is only read.
    ir_context *context;
    const ir_target *target;
    bool optimize;
    const char *const *outputs; // NULL for all
    size_t output_count;
    // These are as in wf_compile_options. An initialiser has both `no_outputs` and `no_updates`.
    const char *const *updates;
    size_t update_count;
    bool no_updates;
    bool no_outputs;
    bool initializer;
    // If there is a store, `freeze` gives the graph with its values in place of the stored inputs.
    const wf_store *frozen;
    const ir_graph *(*freeze)(const ir_graph *graph, const wf_store *store);
    const pass_binding *bindings;
    size_t binding_count;
    // Compiles and runs a graph whose outputs have fixed shapes and need no input. It writes
    // output n into results[n], and returns false if the run fails. If NULL, nothing is evaluated.
    bool (*evaluate)(const ir_graph *graph, void *const *results);
    bool profile;
    ir_progress progress;
} pass_options;

typedef struct pass {
    const char *name;
    const ir_graph *(*run)(const ir_graph *graph, const pass_options *options);
    bool is_optimization; // skipped unless `optimize` is set
    bool needs_target;    // the passes before the first such one run once for all targets
} pass;

// The pass at this position, or NULL past the last.
const pass *pass_at(size_t position);

// Runs the pass, if the options call for it, verifies its result, and drops any dead nodes.
const ir_graph *pass_run(const pass *step, const ir_graph *graph, const pass_options *options);

#endif
