#include "frontend/libraries.h"

#include <string.h>

#include "frontend/workshop.h"

const char *system_libraries_of(const loop_program *program) {
    static const char *const flags[] = {
#define X(enumerator, flags) [enumerator] = (flags),
        IR_LIBRARIES(X)
#undef X
    };
    bool is_needed[IR_LIBRARY_COUNT] = {0};
    for (size_t i = 0; i < program->steps.count; i++) {
        const loop_step *step = &program->steps.items[i];
        if (step->kind == LOOP_STEP_CALL) {
            is_needed[ir_routines[step->routine].library] = true;
        }
        for (size_t s = 0; step->kind == LOOP_STEP_LAUNCH && s < step->kernel->stages.count; s++) {
            const loop_stage *stage = &step->kernel->stages.items[s];
            is_needed[ir_routines[stage->routine].library] |= stage->arrays != NULL;
        }
    }
    ir_text text = {program->context};
    for (int library = IR_LIBRARY_NONE + 1; library < IR_LIBRARY_COUNT; library++) {
        if (is_needed[library]) {
            ir_write(&text, "%s ", flags[library]);
        }
    }
    ir_write(&text, "-lm -pthread");
    return ir_text_string(&text);
}

typedef struct library_job {
    const library_parts *parts;
    tool_arguments arguments;
    codegen_bytes result;
} library_job;

static void add(library_job *job, const char *argument) {
    IR_PUSH(job->parts->program->context, &job->arguments, argument);
}

static void add_words(library_job *job, const char *words) {
    char *rest = ir_format(job->parts->program->context, "%s", words);
    while (rest != NULL) {
        add(job, strsep(&rest, " "));
    }
}

// A cross tool has the triple in front of its name.
static const char *tool_name(const library_parts *parts, const char *native, const char *cross) {
    const ir_architecture *architecture = parts->program->target->architecture;
    return architecture == ir_host_architecture()
               ? native
               : ir_format(parts->program->context, "%s-%s", architecture->triple, cross);
}

// It is named after the model, so that several archives can be unpacked into one folder.
static const char *write_object(const workshop *shop, const library_parts *parts) {
    const char *name = ir_format(shop->context, "%.200s.o", parts->signature->prefix);
    return workshop_write(shop, name, parts->object.bytes, parts->object.size);
}

static const char *write_runtime(const workshop *shop, const library_parts *parts) {
    return workshop_write(shop, "runtime.a", parts->runtime.bytes, parts->runtime.size);
}

static void archive(const workshop *shop, void *argument) {
    library_job *job = argument;
    const char *library = write_runtime(shop, job->parts);
    // Appends the object and renews the index, with no times or owners.
    add(job, "qsD");
    add(job, library);
    add(job, write_object(shop, job->parts));
    workshop_run(shop, (workshop_tool){"WEFT_AR", tool_name(job->parts, "ar", "ar")},
                 &job->arguments);
    job->result.bytes = workshop_read(shop, library, &job->result.size);
}

static bool needs_jansson(const char *function) {
    return strcmp(function, "wf_store_save") == 0 || strcmp(function, "wf_store_restore") == 0;
}

// Asks for each function of the runtime's header, and returns the version script that exports them.
static const char *export_symbols(library_job *job, bool has_jansson) {
    static const char marker[] = "\nWF_API ";
    ir_text script = {job->parts->program->context};
    const entry_signature *signature = job->parts->signature;
    ir_write(&script, "{ global: %s; %s;", signature->run_symbol, signature->model_symbol);
    if (signature->scratch_symbol != NULL) {
        ir_write(&script, " %s;", signature->scratch_symbol);
    }
    for (const char *line = strstr(carried_runtime_header(), marker); line != NULL;
         line = strstr(line + 1, marker)) {
        const char *end = line + strcspn(line, "(");
        const char *start = end;
        while (start[-1] != ' ' && start[-1] != '*') {
            start--;
        }
        const char *function = ir_format(script.context, "%.*s", (int)(end - start), start);
        if (has_jansson || !needs_jansson(function)) {
            add(job, "-u");
            add(job, function);
            ir_write(&script, " %s;", function);
        }
    }
    ir_write(&script, " local: *; };\n");
    return ir_text_string(&script);
}

static void add_linker_option(library_job *job, const char *option, const char *value) {
    // -Wl would cut the value at its commas.
    add(job, "-Xlinker");
    add(job, ir_format(job->parts->program->context, "%s=%s", option, value));
}

static void link_shared(const workshop *shop, void *argument) {
    library_job *job = argument;
    const library_parts *parts = job->parts;
    const char *library = workshop_path(shop, "library.so");
    bool has_jansson = parts->program->variable_count > 0;
    const char *script = export_symbols(job, has_jansson);
    add_linker_option(job, "--version-script",
                      workshop_write(shop, "exports.map", script, strlen(script)));
    add_linker_option(job, "-soname", parts->file_name);
    add_words(job, "-shared -Wl,-Bsymbolic,--gc-sections,--as-needed,--strip-debug -o");
    add(job, library);
    add(job, write_object(shop, parts));
    add(job, write_runtime(shop, parts));
    if (has_jansson) {
        add(job, "-ljansson");
    }
    add_words(job, system_libraries_of(parts->program));
    workshop_run(shop, (workshop_tool){"WEFT_CC", tool_name(parts, "cc", "gcc")}, &job->arguments);
    job->result.bytes = workshop_read(shop, library, &job->result.size);
}

static codegen_bytes make_library(const library_parts *parts, workshop_action *action) {
    library_job job = {parts};
    with_workshop(parts->program->context, action, &job);
    return job.result;
}

codegen_bytes make_static_library(const library_parts *parts) {
    return make_library(parts, archive);
}

codegen_bytes make_shared_library(const library_parts *parts) {
    return make_library(parts, link_shared);
}
