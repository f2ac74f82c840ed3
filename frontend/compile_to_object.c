#include <string.h>

#include "codegen/generate.h"
#include "frontend/compilation.h"
#include "frontend/graph.h"
#include "runtime/file.h"

typedef struct object_request {
    const char *path;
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
    const loop_program *program = lower_graph(job);
    codegen_bytes object = generate_code(
        program, &(codegen_options){CODEGEN_OBJECT, ir_format(context, "%s_model", prefix),
                                    .holds_weights = true, .optimize = job->options.optimize});
    const char *header = generate_header(program, prefix);
    rt_file_contents files[] = {
        {path, object.bytes, object.size},
        {ir_format(context, "%.*s.h", (int)(dot - path), path), header, strlen(header)},
    };
    request->write_error.code = rt_file_write_all(files, IR_COUNT(files), &request->write_error);
}

wf_status wf_compile_to_object(const wf_graph *graph, const char *path,
                               const wf_compile_options *options, wf_error *error) {
    object_request request = {path};
    wf_status status = wf_graph_status(graph, error);
    if (status == WF_OK) {
        status = with_compilation(graph->ir, options, write_object, &request, error);
    }
    if (request.write_error.code != WF_OK && error != NULL) {
        *error = request.write_error;
    }
    return status != WF_OK ? status : request.write_error.code;
}
