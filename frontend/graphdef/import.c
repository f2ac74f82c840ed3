// Imports a GraphDef: unpacks it, plans what is needed, and builds that through the public ops.
#include <weft/graphdef.h>

#include <stdlib.h>

#include "frontend/graph_file.h"
#include "frontend/graphdef/assertions.h"
#include "frontend/graphdef/build.h"
#include "frontend/graphdef/inputs.h"
#include "frontend/graphdef/support.h"
#include "frontend/graphdef/unpack.h"

typedef struct import {
    wf_graph *graph;
    wf_import_options options;
    const char *path; // if set, it is read into `file`
    char *file;
    const void *bytes;
    size_t size;
} import;

static wf_tensor *find_output(const graphdef_plan *plan, const char *name) {
    graphdef_value value = graphdef_find_value(plan, name);
    graphdef_expect_kind(plan->context, value, GRAPHDEF_TENSOR,
                         ir_format(plan->context, "the output \"%s\"", name));
    return graphdef_guard(graphdef_assertions_behind(plan, name), value.tensor);
}

// Each of the node's results that is a tensor. TensorFlow leaves lists behind that nothing uses.
static void deliver_sink(const graphdef_plan *plan, const char *name) {
    const graphdef_entry *sink = graphdef_resolve(plan, name).entry;
    for (size_t port = 0; port == 0 || port < sink->results.count; port++) {
        const char *result = graphdef_result_name(plan->context, name, port);
        if (graphdef_find_value(plan, result).kind == GRAPHDEF_TENSOR) {
            wf_output(result, find_output(plan, result));
        }
    }
}

static void deliver_outputs(const graphdef_plan *plan, wf_tensor **results) {
    plan->context->origin = NULL;
    for (size_t i = 0; i < plan->wanted.count; i++) {
        const char *name = plan->wanted.items[i];
        if (results != NULL) {
            results[i] = find_output(plan, name);
        } else if (plan->wants_sinks) {
            deliver_sink(plan, name);
        } else {
            wf_output(name, find_output(plan, name));
        }
    }
}

static void check_arguments(ir_context *context, const import *job) {
    const wf_import_options *options = &job->options;
    if (job->path == NULL && job->bytes == NULL) {
        ir_fail(context, WF_INVALID_ARGUMENT, "the GraphDef to import, or its path, is NULL");
    }
    if ((options->outputs == NULL && options->output_count > 0) ||
        (options->feeds == NULL && options->feed_count > 0) ||
        (options->shapes == NULL && options->shape_count > 0)) {
        ir_fail(context, WF_INVALID_ARGUMENT, "a list in the import's options is NULL");
    }
    if (options->results != NULL && options->output_count == 0) {
        ir_fail(context, WF_INVALID_ARGUMENT, "an import with results must name its outputs");
    }
}

static void perform(void *argument) {
    import *job = argument;
    ir_context *context = job->graph->ir->context;
    context->origin = NULL;
    check_arguments(context, job);
    if (job->path != NULL) {
        read_graph_file_or_fail(context, job->path, &job->file, &job->size);
        job->bytes = job->file;
    }
    const Pb__Graph *proto = graphdef_unpack(context, (rt_bytes){job->bytes, (int64_t)job->size});
    graphdef_plan plan = graphdef_make_plan(context, proto, &job->options);
    // This comes first, since the loops of TensorFlow 1 are valid cycles of ops that Weft lacks.
    graphdef_check_support(&plan);
    graphdef_bind_inputs(job->graph, &plan);
    graphdef_build_plan(job->graph, &plan);
    deliver_outputs(&plan, job->options.results);
}

static wf_status run_import(import job, const wf_import_options *options, wf_error *error) {
    if (options != NULL) {
        job.options = *options;
    }
    if (wf_graph_status(job.graph, NULL) == WF_OK) {
        ir_try(job.graph->ir->context, perform, &job);
    }
    free(job.file);
    wf_status status = wf_graph_status(job.graph, error);
    wf_tensor **results = job.options.results;
    for (size_t i = 0; status != WF_OK && results != NULL && i < job.options.output_count; i++) {
        results[i] = job.graph == NULL ? NULL : &job.graph->skipped;
    }
    return status;
}

wf_status wf_import_graphdef(wf_graph *graph, const void *bytes, size_t size,
                             const wf_import_options *options, wf_error *error) {
    return run_import((import){.graph = graph, .bytes = bytes, .size = size}, options, error);
}

wf_status wf_import_graphdef_file(wf_graph *graph, const char *path,
                                  const wf_import_options *options, wf_error *error) {
    return run_import((import){.graph = graph, .path = path}, options, error);
}
