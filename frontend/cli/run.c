// `weft run`: runs a graph once, and prints or saves its outputs, and then its variables.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <weft/eval.h>

#include "frontend/array_print.h"
#include "frontend/cli/commands.h"
#include "frontend/cli/display.h"
#include "frontend/cli/memory.h"
#include "frontend/cli/output_path.h"
#include "frontend/ports.h"
#include "runtime/error.h"
#include "runtime/npy/save.h"
#include "runtime/safetensors/save.h"

static const char *output_name(const cli_job *job, size_t index) {
    return wf_model_output(wf_program_model(job->program), index).name;
}

// An rt_file_writer, which writes the outputs along with the file of variables if there is one.
static wf_status save_outputs(const rt_file_contents *variables, void *argument, wf_error *error) {
    cli_job *job = argument;
    char **paths = CLI_NEW_ARRAY(char *, job->output_count);
    wf_status status = WF_OK;
    for (size_t i = 0; i < job->output_count && status == WF_OK; i++) {
        paths[i] = cli_output_path(job->arguments->out_dir, output_name(job, i), i);
        status = rt_file_make_folders(paths[i], error);
    }
    if (status == WF_OK) {
        status = rt_npy_save_with((const char *const *)paths, job->outputs, job->output_count,
                                  variables, error);
    }
    for (size_t i = 0; i < job->output_count; i++) {
        free(paths[i]);
    }
    free((void *)paths);
    return status;
}

// Outputs that follow one another, and are one tensor by their names.
typedef struct output_group {
    size_t first;
    size_t count;
    wf_kind kind;
    size_t name_length;
} output_group;

static bool goes_on_with(const cli_job *job, const output_group *group, const char *suffix) {
    size_t next = group->first + group->count;
    return next < job->output_count &&
           strncmp(output_name(job, next), output_name(job, group->first), group->name_length) ==
               0 &&
           strcmp(output_name(job, next) + group->name_length, suffix) == 0;
}

static output_group find_group(const cli_job *job, size_t first) {
    const char *name = output_name(job, first);
    const char *dot = strrchr(name, '.');
    if (dot == NULL || strcmp(dot, PORT_VALUES) != 0) {
        return (output_group){first, 1, WF_DENSE};
    }
    output_group group = {first, 1, WF_RAGGED, (size_t)(dot - name)};
    if (goes_on_with(job, &group, PORT_INDICES)) {
        group.count++;
        group.kind = goes_on_with(job, &group, PORT_DENSE_SHAPE) ? WF_SPARSE : WF_DENSE;
        group.count++;
        return group;
    }
    for (char suffix[] = PORT_ROW_SPLITS "0"; goes_on_with(job, &group, suffix); group.count++) {
        suffix[strlen(PORT_ROW_SPLITS)]++;
    }
    return group;
}

// Prints nothing, and gives WF_INVALID_ARGUMENT, unless the outputs are a valid ragged or sparse
// value.
static wf_status print_group(cli_job *job, output_group group) {
    char *text = NULL;
    size_t size = 0;
    FILE *stream = cli_expect_memory(open_memstream(&text, &size));
    wf_status status =
        print_ports(group.kind, &job->outputs[group.first], group.count, stream, &job->error);
    if (fclose(stream) != 0 || text == NULL) {
        status = rt_error(&job->error, WF_RESOURCE_EXHAUSTED, "out of memory");
    }
    if (status == WF_OK) {
        cli_print_name(stdout,
                       (rt_bytes){output_name(job, group.first), (int64_t)group.name_length});
        printf(": %s", text);
    }
    free(text);
    return status;
}

static wf_status print_outputs(cli_job *job) {
    wf_status status = WF_OK;
    for (size_t i = 0; i < job->output_count && status == WF_OK;) {
        output_group group = find_group(job, i);
        status = group.kind == WF_DENSE ? WF_INVALID_ARGUMENT : print_group(job, group);
        if (status != WF_INVALID_ARGUMENT) {
            i += group.count;
        } else {
            cli_print_name(stdout, cli_bytes_of(output_name(job, i)));
            fputs(": ", stdout);
            status = wf_array_print(&job->outputs[i++], stdout, &job->error);
        }
    }
    return status;
}

wf_status cli_run(cli_job *job) {
    if (cli_build_graph(job) != WF_OK || cli_initialize_variables(job) != WF_OK ||
        cli_compile_program(job) != WF_OK || cli_run_program(job) != WF_OK) {
        return job->error.code;
    }
    const char *path = job->arguments->save_variables;
    if (job->arguments->out_dir != NULL) {
        return path == NULL ? save_outputs(NULL, job, &job->error)
                            : rt_store_save_by(job->store, path, save_outputs, job, &job->error);
    }
    // The variables come last, so that a run that fails can be repeated from the same file.
    wf_status status = print_outputs(job);
    if (status != WF_OK || path == NULL) {
        return status;
    }
    return cli_flush_output(job) != WF_OK ? job->error.code
                                          : wf_store_save(job->store, path, &job->error);
}
