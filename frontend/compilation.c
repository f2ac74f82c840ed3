#include "frontend/compilation.h"

#include <string.h>

#include "frontend/compile.h"
#include "frontend/freeze.h"
#include "frontend/graph.h"
#include "frontend/inspect/dump_folder.h"
#include "frontend/size_list.h"
#include "runtime/cpu.h"
#include "runtime/error.h"
#include "runtime/store.h"

typedef struct request {
    compilation job;
    wf_compile_options options;
    compilation_action *action;
    void *argument;
} request;

static const pass_binding *parse_bindings(ir_context *context, const wf_compile_options *options) {
    pass_binding *bindings = IR_NEW_ARRAY(context, pass_binding, options->shape_count);
    for (size_t i = 0; i < options->shape_count; i++) {
        const wf_shape_binding *given = options->shapes == NULL ? NULL : &options->shapes[i];
        if (given == NULL || given->input == NULL || given->sizes == NULL) {
            ir_fail(context, WF_INVALID_ARGUMENT, "shape binding %zu holds NULL", i);
        }
        bindings[i].input = given->input;
        size_list list;
        size_list_status status = size_list_parse(given->sizes, &list);
        if (status.code != WF_OK) {
            ir_fail(context, status.code, "the sizes \"%s\" for input \"%s\": %s", given->sizes,
                    given->input, status.cause);
        }
        bindings[i].shape = list.shape;
        for (int axis = 0; axis < list.shape.rank; axis++) {
            bindings[i].names[axis] = size_list_name(context, &list, axis);
        }
    }
    return bindings;
}

// `kind` is "output" or "update".
static void check_names(ir_context *context, const char *kind, const char *const *names,
                        size_t count, bool wants_none) {
    if (count > 0 && wants_none) {
        ir_fail(context, WF_INVALID_ARGUMENT,
                "%ss are named, but `no_%ss` or `initializer` asks for none", kind, kind);
    }
    for (size_t i = 0; i < count; i++) {
        if (names == NULL || names[i] == NULL) {
            ir_fail(context, WF_INVALID_ARGUMENT, "the name of %s %zu is NULL", kind, i);
        }
    }
}

static void apply_options(pass_options *passes, const wf_compile_options *options) {
    ir_context *context = passes->context;
    if (options->frozen != NULL && (options->update_count > 0 || options->initializer)) {
        ir_fail(context, WF_INVALID_ARGUMENT, "frozen variables cannot change, so %s",
                options->initializer ? "they have no initialiser" : "no update can be chosen");
    }
    passes->frozen = options->frozen;
    passes->freeze = freeze_variables;
    passes->initializer = options->initializer;
    passes->no_outputs = options->no_outputs || options->initializer;
    passes->no_updates = options->no_updates || options->initializer || options->frozen != NULL;
    check_names(context, "output", options->outputs, options->output_count, passes->no_outputs);
    check_names(context, "update", options->updates, options->update_count, passes->no_updates);
    passes->updates = options->updates;
    passes->update_count = options->update_count;
    passes->optimize = !options->unoptimized;
    passes->outputs = options->output_count == 0 ? NULL : options->outputs;
    passes->output_count = options->output_count;
    passes->bindings = parse_bindings(context, options);
    passes->binding_count = options->shape_count;
    passes->profile = options->profile;
    passes->progress = (ir_progress){options->progress, options->progress_context};
    passes->evaluate = evaluate_constants;
}

static void serve(void *argument) {
    request *asked = argument;
    apply_options(&asked->job.options, &asked->options);
    asked->job.targets = choose_targets(asked->job.options.context, &asked->options);
    asked->job.folder = dump_folder_open(asked->job.options.context, asked->job.targets.count > 1);
    asked->action(&asked->job, asked->argument);
}

static wf_status with_context(const ir_graph *graph, const wf_compile_options *options,
                              compilation_action *action, void *argument, wf_error *error) {
    ir_context *context = ir_context_new();
    if (context == NULL) {
        return rt_error(error, WF_RESOURCE_EXHAUSTED, "out of memory");
    }
    request asked = {
        {graph, {context}}, options == NULL ? (wf_compile_options){0} : *options, action, argument};
    // Passes work out constants, and cost models divide.
    unsigned float_mode = rt_set_float_mode();
    ir_try(context, serve, &asked);
    rt_restore_float_mode(float_mode);
    wf_status status = report_status(context, error);
    dump_folder_close(asked.job.folder);
    ir_context_free(context);
    return status;
}

wf_status with_compilation(const ir_graph *graph, const wf_compile_options *options,
                           compilation_action *action, void *argument, wf_error *error) {
    if (options == NULL || options->frozen == NULL) {
        return with_context(graph, options, action, argument, error);
    }
    rt_hold hold;
    wf_status status = rt_store_enter(&hold, options->frozen, RT_READS, NULL, error);
    if (status == WF_OK) {
        status = with_context(graph, options, action, argument, error);
        rt_store_leave(&hold);
    }
    return status;
}
