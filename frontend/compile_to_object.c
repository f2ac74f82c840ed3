// Writes a model ahead of time: an object or a library, its header, and any file of weights.
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "codegen/header.h"
#include "codegen/identifiers.h"
#include "frontend/graph.h"
#include "frontend/libraries.h"
#include "frontend/stages.h"
#include "frontend/weights_file.h"
#include "ir/print.h"
#include "runtime/weights.h"

typedef enum product_kind {
    PRODUCT_OBJECT,
    PRODUCT_STATIC_LIBRARY,
    PRODUCT_SHARED_LIBRARY,
} product_kind;

// What a path such as "out/libmlp.a" asks for.
typedef struct product {
    product_kind kind;
    const char *file_name;   // "libmlp.a"
    const char *stem;        // "mlp"
    const char *header_path; // "out/mlp.h"
} product;

typedef struct object_request {
    const char *path;
    const wf_compile_options *options;
    wf_error write_error;
} object_request;

static product product_of(ir_context *context, const char *path) {
    static const char *const endings[] = {
        [PRODUCT_OBJECT] = ".o", [PRODUCT_STATIC_LIBRARY] = ".a", [PRODUCT_SHARED_LIBRARY] = ".so"};
    const char *slash = strrchr(path, '/');
    const char *name = slash == NULL ? path : slash + 1;
    const char *dot = strrchr(name, '.');
    for (product_kind kind = 0; dot != NULL && dot != name && kind < IR_COUNT(endings); kind++) {
        if (strcmp(dot, endings[kind]) != 0) {
            continue;
        }
        bool has_lib = kind != PRODUCT_OBJECT && strncmp(name, "lib", strlen("lib")) == 0 &&
                       name + strlen("lib") != dot;
        const char *start = has_lib ? name + strlen("lib") : name;
        const char *stem = ir_format(context, "%.*s", (int)(dot - start), start);
        return (product){kind, name, stem,
                         ir_format(context, "%.*s%s.h", (int)(name - path), path, stem)};
    }
    ir_fail(context, WF_INVALID_ARGUMENT,
            "the path must name a file such as \"model.o\", \"libmodel.a\" or \"libmodel.so\", but "
            "is \"%s\"",
            path);
}

static const char *choose_prefix(ir_context *context, const char *name, const char *stem) {
    if (name != NULL && !is_symbol_prefix(name)) {
        ir_text quoted = {context};
        ir_print_string(&quoted, name);
        ir_fail(context, WF_INVALID_ARGUMENT,
                "the name %s cannot start a symbol: it must be a letter and then letters, digits "
                "or underscores, and \"wf\" is Weft's own; try \"%s\"",
                ir_text_string(&quoted), symbol_prefix_of(context, name));
    }
    return name != NULL ? name : symbol_prefix_of(context, stem);
}

// The user never named the header, and may have taken the weights' file for one that is read.
static void keep_users_file(ir_context *context, const char *path, const char *role,
                            const char *start) {
    char *found = ir_allocate(context, strlen(start) + 1, 1);
    struct stat facts;
    if (stat(path, &facts) != 0 || !S_ISREG(facts.st_mode) || facts.st_size == 0) {
        return;
    }
    FILE *file = fopen(path, "rbe");
    if (file == NULL) {
        wf_error error;
        rt_file_error(&error, "read", path, errno);
        fail_as(context, &error);
    }
    size_t length = fread(found, 1, strlen(start), file);
    fclose(file);
    if (memcmp(found, start, length) != 0) {
        ir_fail(context, WF_FAILED_PRECONDITION,
                "writing the %s would replace \"%s\", which Weft did not write as one: choose "
                "another name, or remove that file",
                role, path);
    }
}

// Returns the product's bytes, and tells the header what a program needs beside them.
static codegen_bytes finish_product(product_kind kind, const library_parts *parts,
                                    header_options *header) {
    const char *libraries = system_libraries_of(parts->program);
    if (kind == PRODUCT_OBJECT) {
        header->libraries = ir_format(parts->program->context, "-lweft_runtime %s", libraries);
        return parts->object;
    }
    header->runtime_header = carried_runtime_header();
    if (kind == PRODUCT_SHARED_LIBRARY) {
        return make_shared_library(parts);
    }
    header->libraries = libraries;
    return make_static_library(parts);
}

static void write_product(const compilation *job, void *argument) {
    object_request *request = argument;
    ir_context *context = job->options.context;
    product wanted = product_of(context, request->path);
    const char *prefix = choose_prefix(context, request->options->name, wanted.stem);
    const char *weights_file = request->options->weights_file;
    keep_users_file(context, wanted.header_path, "header", HEADER_START);
    if (weights_file != NULL) {
        keep_users_file(context, weights_file, "file of weights", RT_WEIGHTS_MAGIC);
    }
    const loop_model *model = lower_graph(job, NULL);
    const loop_program *program = model->programs.items[0];
    library_parts parts = {program, signature_of(model, prefix), .file_name = wanted.file_name};
    if (wanted.kind != PRODUCT_OBJECT) {
        parts.runtime = carried_runtime(context, program->target->architecture);
    }
    parts.object =
        generate_code(model, &(codegen_options){CODEGEN_OBJECT, parts.signature->model_symbol,
                                                weights_file != NULL ? CODEGEN_WEIGHTS_IN_FILE
                                                                     : CODEGEN_WEIGHTS_INSIDE,
                                                job->options.optimize, parts.signature});
    header_options described = {parts.signature, .has_weights_file = weights_file != NULL};
    codegen_bytes code = finish_product(wanted.kind, &parts, &described);
    const char *header = generate_header(model, &described);
    rt_file_contents files[] = {
        {request->path, code.bytes, code.size},
        {wanted.header_path, header, strlen(header)},
        weights_file != NULL ? weights_file_of(model, parts.object.code_id, weights_file)
                             : (rt_file_contents){0},
    };
    request->write_error.code =
        rt_file_write_all(files, IR_COUNT(files) - (weights_file == NULL), &request->write_error);
}

wf_status wf_compile_to_object(const wf_graph *graph, const char *path,
                               const wf_compile_options *options, wf_error *error) {
    wf_compile_options chosen = options != NULL ? *options : (wf_compile_options){0};
    chosen.cpu = chosen.cpu != NULL ? chosen.cpu : "all";
    object_request request = {path != NULL ? path : "", &chosen};
    wf_status status = wf_graph_status(graph, error);
    if (status == WF_OK) {
        status = with_compilation(graph->ir, &chosen, write_product, &request, error);
    }
    if (request.write_error.code != WF_OK && error != NULL) {
        *error = request.write_error;
    }
    return status != WF_OK ? status : request.write_error.code;
}
