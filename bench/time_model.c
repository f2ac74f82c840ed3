// Measures one workload for interfaces.py, which links this with the object that `weft compile`
// made of it, and prints JSON. All forms take turns in one process on the same inputs, because
// where the pages of an array happen to lie moves a time by more than the forms differ.
#include <inttypes.h>
#include <malloc.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <weft/npy.h>
#include <weft/weft.h>

#include "bench/timing.h"

extern const wf_model model_model;

static const double round_seconds = 0.015;

enum {
    ROUNDS = 5,
    MAX_PORTS = 16,
    LINE_BYTES = 256,
};

typedef struct form {
    const char *name;
    const wf_model *model;
    wf_run_options options;
    double seconds;
} form;

static wf_array inputs[MAX_PORTS];
static wf_array outputs[MAX_PORTS];
static size_t input_count;
static size_t output_count;
static wf_error error;

static void run_and_keep(const form *timed) {
    wf_model_run(timed->model, inputs, input_count, outputs, output_count, &timed->options, &error);
    expect_success(&error);
}

static void release_outputs(void) {
    for (size_t i = 0; i < output_count; i++) {
        wf_array_release(&outputs[i]);
    }
}

static void run(void *timed) {
    run_and_keep(timed);
    release_outputs();
}

static size_t bytes_of(const wf_array *arrays, size_t count) {
    size_t bytes = 0;
    for (size_t i = 0; i < count; i++) {
        bytes += arrays[i].capacity + arrays[i].offset_capacity * sizeof(int64_t);
    }
    return bytes;
}

// A figure of the process's memory in bytes, such as "VmHWM:".
static int64_t memory_status(const char *field) {
    FILE *file = fopen("/proc/self/status", "r");
    int64_t kilobytes = 0;
    for (char line[LINE_BYTES]; file != NULL && fgets(line, sizeof(line), file) != NULL;) {
        if (strncmp(line, field, strlen(field)) == 0) {
            kilobytes = strtoll(line + strlen(field), NULL, 10);
            break;
        }
    }
    if (file != NULL) {
        fclose(file);
    }
    return kilobytes * 1024;
}

// Loading strings takes a copy, which is no part of a run.
static void forget_peak_memory(void) {
    malloc_trim(0);
    FILE *file = fopen("/proc/self/clear_refs", "w");
    if (file != NULL) {
        fputs("5", file);
        fclose(file);
    }
}

// The object's first run, before any compiling has used the heap. Its code and weights are pages
// of a file, which don't count.
static void print_first_run(const form *object) {
    forget_peak_memory();
    int64_t before = memory_status("RssAnon:");
    double start = seconds_now();
    run_and_keep(object);
    double seconds = seconds_now() - start;
    int64_t added = memory_status("VmHWM:") - memory_status("RssFile:") - before;
    printf("\"first_us\": %f, \"added_bytes\": %" PRId64 ", ", seconds * 1e6, added);
    printf("\"input_bytes\": %zu, \"output_bytes\": %zu, ", bytes_of(inputs, input_count),
           bytes_of(outputs, output_count));
    size_t arena = 0;
    if (wf_model_scratch_bytes(object->model, inputs, input_count, NULL, &arena, NULL) == WF_OK) {
        printf("\"arena_bytes\": %zu, ", arena);
    }
    release_outputs();
}

static wf_program *compile(const char *path, bool profile) {
    const char *names[MAX_PORTS];
    for (size_t i = 0; i < output_count; i++) {
        names[i] = wf_model_output(&model_model, i).name;
    }
    wf_graph *graph = wf_graph_new();
    wf_import_options wanted = {.outputs = names, .output_count = output_count};
    wf_import_graphdef_file(graph, path, &wanted, NULL);
    wf_program *program = wf_compile(graph, &(wf_compile_options){.profile = profile}, &error);
    expect_success(&error);
    wf_graph_free(graph);
    return program;
}

// What depends on the data is left out.
static void print_work(const wf_model *model) {
    form counted = {.model = model, .options.profile = wf_profile_new(model, &error)};
    expect_success(&error);
    run(&counted);
    wf_profile_report report = wf_profile_read(counted.options.profile);
    int64_t bytes = 0;
    int64_t flops = 0;
    for (size_t i = 0; i < report.entry_count; i++) {
        bytes += report.entries[i].bytes == WF_UNKNOWN_COUNT ? 0 : report.entries[i].bytes;
        flops += report.entries[i].flops == WF_UNKNOWN_COUNT ? 0 : report.entries[i].flops;
    }
    printf("\"moved_bytes\": %" PRId64 ", \"flops\": %" PRId64, bytes, flops);
    wf_profile_free(counted.options.profile);
}

static void print_times(form *forms, size_t count) {
    for (int round = 0; round < ROUNDS; round++) {
        for (form *timed = forms; timed < forms + count; timed++) {
            run(timed);
            double seconds = median_seconds(run, timed, round_seconds);
            timed->seconds = round == 0 ? seconds : fmin(timed->seconds, seconds);
        }
    }
    for (size_t i = 0; i < count; i++) {
        printf("\"%s_us\": %f, ", forms[i].name, forms[i].seconds * 1e6);
    }
}

int main(int argc, char **argv) {
    input_count = wf_model_input_count(&model_model);
    output_count = wf_model_output_count(&model_model);
    if (argc != 2 || chdir(argv[1]) != 0 || input_count > MAX_PORTS || output_count > MAX_PORTS) {
        fputs("usage: time_model FOLDER_OF_A_WORKLOAD\n", stderr);
        return EXIT_FAILURE;
    }
    for (size_t i = 0; i < input_count; i++) {
        char path[LINE_BYTES];
        snprintf(path, sizeof(path), "%s.npy", wf_model_input(&model_model, i).name);
        wf_npy_load(path, &inputs[i], &error);
        expect_success(&error);
    }
    form object = {"object", &model_model};
    printf("{");
    print_first_run(&object);

    double start = seconds_now();
    wf_program *fixed = compile("graph.pb", false);
    printf("\"compile_ms\": %f, ", (seconds_now() - start) * 1e3);
    wf_program *dynamic = compile("dynamic.pb", false);
    wf_program *profiled = compile("graph.pb", true);
    form forms[] = {{"jit", wf_program_model(fixed)},
                    object,
                    {"dynamic", wf_program_model(dynamic)},
                    {"one_thread", wf_program_model(fixed), {.threads = 1}}};
    print_times(forms, sizeof(forms) / sizeof(*forms));
    print_work(wf_program_model(profiled));
    printf("}\n");
    wf_program_free(fixed);
    wf_program_free(dynamic);
    wf_program_free(profiled);
    return EXIT_SUCCESS;
}
