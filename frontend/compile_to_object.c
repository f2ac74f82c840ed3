#include <string.h>

#include "codegen/generate.h"
#include "frontend/graph.h"
#include "frontend/stages.h"
#include "frontend/weights_file.h"

typedef struct object_request {
    const char *path;
    const char *weights_file;
    wf_error write_error;
} object_request;

static void write_object(const compilation *job, void *argument) {
    object_request *request = argument;
    ir_context *context = job->options.context;
    const char *path = request->path == NULL ? "" : request->path;
    const char *slash = strrchr(path, '/');
    const char *name = slash == NULL ? path : slash + 1;
    const char *dot = strrchr(name, '.');
    if (dot == NULL || dot == name || strcmp(dot, ".o") != 0) {
        ir_fail(context, WF_INVALID_ARGUMENT,
                "the object's path must name a file such as \"model.o\", but is \"%s\"", path);
    }
    const char *prefix =
        header_prefix_of(context, ir_format(context, "%.*s", (int)(dot - name), name));
    const loop_model *model = lower_graph(job, NULL);
    bool has_weights_file = request->weights_file != NULL;
    codegen_bytes object = generate_code(
        model,
        &(codegen_options){CODEGEN_OBJECT, ir_format(context, "%s_model", prefix),
                           has_weights_file ? CODEGEN_WEIGHTS_IN_FILE : CODEGEN_WEIGHTS_INSIDE,
                           job->options.optimize});
    const char *header = generate_header(model->programs.items[0], prefix);
    rt_file_contents files[] = {
        {path, object.bytes, object.size},
        {ir_format(context, "%.*s.h", (int)(dot - path), path), header, strlen(header)},
        has_weights_file ? weights_file_of(model, object.code_id, request->weights_file)
                         : (rt_file_contents){0},
    };
    request->write_error.code =
        rt_file_write_all(files, IR_COUNT(files) - !has_weights_file, &request->write_error);
}

wf_status wf_compile_to_object(const wf_graph *graph, const char *path,
                               const wf_compile_options *options, wf_error *error) {
    wf_compile_options chosen = options != NULL ? *options : (wf_compile_options){0};
    chosen.cpu = chosen.cpu != NULL ? chosen.cpu : "all";
    object_request request = {path, chosen.weights_file};
    wf_status status = wf_graph_status(graph, error);
    if (status == WF_OK) {
        status = with_compilation(graph->ir, &chosen, write_object, &request, error);
    }
    if (request.write_error.code != WF_OK && error != NULL) {
        *error = request.write_error;
    }
    return status != WF_OK ? status : request.write_error.code;
}
