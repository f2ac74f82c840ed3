#include "frontend/cli/job.h"

#include <errno.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <weft/npy.h>
#include <weft/profile.h>
#include <weft/variables.h>

#include "frontend/cli/memory.h"
#include "frontend/cli/progress.h"
#include "frontend/graph_file.h"
#include "frontend/text/parse.h"
#include "runtime/error.h"
#include "runtime/file.h"

static wf_status read_variables(cli_job *job) {
    job->store = cli_expect_memory(wf_store_new());
    const char *path = job->arguments->variables;
    return path == NULL ? WF_OK : wf_store_restore(job->store, path, &job->error);
}

wf_status cli_read_files(cli_job *job) {
    const cli_arguments *arguments = job->arguments;
    cli_begin_progress(&job->options);
    wf_status status =
        read_graph_file(arguments->graph, &job->source, &job->source_size, &job->error);
    job->files = CLI_NEW_ARRAY(wf_array, arguments->input_count);
    for (size_t i = 0; i < arguments->input_count && status == WF_OK; i++) {
        // A time should not depend on the pages that the system happens to cache a file in.
        status = (arguments->command == CLI_BENCH ? wf_npy_load : wf_npy_map)(
            arguments->inputs[i].path, &job->files[i], &job->error);
    }
    return status != WF_OK ? status : read_variables(job);
}

bool cli_is_text_form(const char *path) {
    const char *extension = strrchr(path, '.');
    return extension != NULL && strcasecmp(extension, ".weft") == 0;
}

// The importer takes the outputs and the shapes: it must skip what isn't wanted, and know ranks.
wf_import_options cli_import_options(const cli_arguments *arguments) {
    return (wf_import_options){.outputs = arguments->outputs,
                               .output_count = arguments->output_count,
                               .shapes = arguments->shapes,
                               .shape_count = arguments->shape_count};
}

static wf_status import_graphdef(cli_job *job) {
    const cli_arguments *arguments = job->arguments;
    wf_feed *feeds = CLI_NEW_ARRAY(wf_feed, arguments->input_count);
    for (size_t i = 0; i < arguments->input_count; i++) {
        feeds[i] = (wf_feed){.name = arguments->inputs[i].name, .example = &job->files[i]};
    }
    wf_import_options options = cli_import_options(arguments);
    options.feeds = feeds;
    options.feed_count = arguments->input_count;
    wf_status status =
        wf_import_graphdef(job->graph, job->source, job->source_size, &options, &job->error);
    free(feeds);
    return status;
}

static wf_status parse_text(cli_job *job) {
    const cli_arguments *arguments = job->arguments;
    job->options.outputs = arguments->output_count > 0 ? arguments->outputs : NULL;
    job->options.output_count = arguments->output_count;
    job->options.shapes = arguments->shapes;
    job->options.shape_count = arguments->shape_count;
    rt_bytes text = {job->source, (int64_t)job->source_size};
    return text_parse(job->graph, arguments->graph, text, &job->failed_at, &job->error);
}

wf_status cli_build_graph(cli_job *job) {
    const cli_arguments *arguments = job->arguments;
    job->graph = cli_expect_memory(wf_graph_new());
    job->options.unoptimized = arguments->unoptimized;
    job->options.cpu = arguments->cpu;
    job->options.profile = arguments->profile;
    job->options.target = arguments->target;
    job->options.name = arguments->name;
    job->options.weights_file = arguments->weights_file;
    job->options.updates = arguments->updates;
    job->options.update_count = arguments->update_count;
    job->options.no_updates = arguments->no_updates;
    job->options.initializer = arguments->initializer;
    bool freezes = arguments->command == CLI_DUMP || arguments->command == CLI_COMPILE;
    job->options.frozen = freezes && arguments->variables != NULL ? job->store : NULL;
    wf_status status = cli_is_text_form(arguments->graph) ? parse_text(job) : import_graphdef(job);
    if (status == WF_OK) {
        free(job->source);
        job->source = NULL;
    }
    return status;
}

// Fails with `problem`, and then lists every input of the program.
static wf_status fail_input(cli_job *job, const char *problem, const char *name) {
    const wf_model *model = wf_program_model(job->program);
    char list[sizeof(job->error.message)] = "none";
    size_t length = 0;
    for (size_t i = 0; i < job->input_count && length < sizeof(list); i++) {
        wf_port port = wf_model_input(model, i);
        length += snprintf(list + length, sizeof(list) - length, "%s\"%s\" (%s)",
                           i == 0 ? "" : ", ", port.name, port.type);
    }
    return rt_error(&job->error, WF_INVALID_ARGUMENT, "%s \"%s\"; the inputs are %s", problem, name,
                    list);
}

static wf_status match_inputs(cli_job *job) {
    const cli_arguments *arguments = job->arguments;
    const wf_model *model = wf_program_model(job->program);
    for (size_t given = 0; given < arguments->input_count; given++) {
        const char *name = arguments->inputs[given].name;
        size_t i = 0;
        while (i < job->input_count && strcmp(wf_model_input(model, i).name, name) != 0) {
            i++;
        }
        // The importer has checked its own names, and leaves out the inputs that aren't needed.
        if (i < job->input_count) {
            job->inputs[i] = job->files[given];
        } else if (cli_is_text_form(arguments->graph)) {
            return fail_input(job, "the graph has no input", name);
        }
    }
    for (size_t i = 0; i < job->input_count; i++) {
        wf_port port = wf_model_input(model, i);
        if (port.needed && job->inputs[i].dtype == WF_NO_DTYPE) {
            return fail_input(job, "no --input gives", port.name);
        }
    }
    return WF_OK;
}

static wf_status load_program(cli_job *job, const wf_compile_options *options) {
    job->program = wf_compile(job->graph, options, &job->error);
    if (job->program == NULL) {
        return job->error.code;
    }
    const wf_model *model = wf_program_model(job->program);
    job->input_count = wf_model_input_count(model);
    job->inputs = CLI_NEW_ARRAY(wf_array, job->input_count);
    job->output_count = wf_model_output_count(model);
    job->outputs = CLI_NEW_ARRAY(wf_array, job->output_count);
    return match_inputs(job);
}

static void release_program(cli_job *job) {
    cli_release_outputs(job);
    free(job->outputs);
    free(job->inputs);
    wf_profile_free(job->profile);
    job->profile = NULL;
    wf_program_free(job->program);
    job->program = NULL;
    job->inputs = job->outputs = NULL;
    job->input_count = job->output_count = 0;
}

// With a program, since an initial value may depend on an input.
wf_status cli_initialize_variables(cli_job *job) {
    if (job->arguments->variables != NULL || wf_variables(job->graph).count == 0) {
        return WF_OK;
    }
    wf_compile_options options = {.shapes = job->options.shapes,
                                  .shape_count = job->options.shape_count,
                                  .unoptimized = job->options.unoptimized,
                                  .cpu = job->options.cpu,
                                  .initializer = true,
                                  .progress = job->options.progress};
    wf_status status = load_program(job, &options);
    if (status == WF_OK) {
        status = cli_run_program(job);
    }
    release_program(job);
    return status;
}

wf_status cli_compile_program(cli_job *job) {
    wf_status status = load_program(job, &job->options);
    cli_end_progress();
    // The program has its own weights, and the heap would keep most of what compiling has freed.
    wf_graph_free(job->graph);
    job->graph = NULL;
    malloc_trim(0);
    return status;
}

wf_status cli_run_program(cli_job *job) {
    wf_run_options options = {
        .threads = job->arguments->threads, .store = job->store, .profile = job->profile};
    return wf_run(job->program, job->inputs, job->input_count, job->outputs, job->output_count,
                  &options, &job->error);
}

void cli_release_outputs(cli_job *job) {
    for (size_t i = 0; i < job->output_count; i++) {
        wf_array_release(&job->outputs[i]);
    }
}

wf_status cli_flush_output(cli_job *job) {
    return fflush(stdout) != 0 || ferror(stdout)
               ? rt_file_error(&job->error, "write", "standard output", errno)
               : WF_OK;
}

void cli_release_job(cli_job *job) {
    release_program(job);
    wf_store_free(job->store);
    wf_graph_free(job->graph);
    for (size_t i = 0; job->files != NULL && i < job->arguments->input_count; i++) {
        wf_array_release(&job->files[i]);
    }
    free(job->files);
    free(job->source);
}
