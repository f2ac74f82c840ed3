// `weft run`: runs a graph once, and prints or saves its outputs, and then its variables.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <weft/eval.h>
#include <weft/npy.h>

#include "frontend/array_print.h"
#include "frontend/cli/commands.h"
#include "frontend/cli/display.h"
#include "frontend/cli/memory.h"
#include "frontend/cli/output_path.h"
#include "frontend/ports.h"
#include "runtime/file.h"

static const char *output_name(const cli_job *job, size_t index) {
    return wf_model_output(wf_program_model(job->program), index).name;
}

static wf_status save_outputs(cli_job *job) {
    char **paths = CLI_NEW_ARRAY(char *, job->output_count);
    wf_status status = WF_OK;
    for (size_t i = 0; i < job->output_count && status == WF_OK; i++) {
        paths[i] = cli_output_path(job->arguments->out_dir, output_name(job, i), i);
        status = rt_file_make_folders(paths[i], &job->error);
    }
    if (status == WF_OK) {
        status = wf_npy_save_all((const char *const *)paths, job->outputs, job->output_count,
                                 &job->error);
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

// Prints nothing, and returns false, unless the outputs are a valid ragged or sparse value.
static bool print_group(const cli_job *job, output_group group) {
    char *text = NULL;
    size_t size = 0;
    FILE *stream = group.kind == WF_DENSE ? NULL : open_memstream(&text, &size);
    if (stream == NULL) {
        return false;
    }
    wf_status status =
        print_ports(group.kind, &job->outputs[group.first], group.count, stream, NULL);
    bool is_valid = fclose(stream) == 0 && status == WF_OK;
    if (is_valid) {
        cli_print_name(stdout,
                       (rt_bytes){output_name(job, group.first), (int64_t)group.name_length});
        printf(": %s", text);
    }
    free(text);
    return is_valid;
}

static wf_status print_outputs(cli_job *job) {
    wf_status status = WF_OK;
    for (size_t i = 0; i < job->output_count && status == WF_OK;) {
        output_group group = find_group(job, i);
        if (print_group(job, group)) {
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
    // The variables come last, so that a run that fails can be repeated from the same file.
    wf_status status = job->arguments->out_dir == NULL ? print_outputs(job) : save_outputs(job);
    const char *path = job->arguments->save_variables;
    if (status != WF_OK || path == NULL) {
        return status;
    }
    return cli_flush_output(job) != WF_OK ? job->error.code
                                          : wf_store_save(job->store, path, &job->error);
}
