// What a command works on, from the files that it names to a program that is ready to run.
#ifndef FRONTEND_CLI_JOB_H
#define FRONTEND_CLI_JOB_H

#include <weft/graphdef.h>
#include <weft/program.h>

#include "frontend/cli/arguments.h"
#include "frontend/text/position.h"

// Each step below fills in the next group of fields.
typedef struct cli_job {
    const cli_arguments *arguments;
    wf_error error;
    text_position failed_at; // in `source`, if that failed to parse

    char *source; // the graph's file, until the graph is built
    size_t source_size;
    wf_array *files; // one for each --input
    wf_store *store; // with what --variables gives

    wf_graph *graph;
    wf_compile_options options;

    wf_program *program;
    wf_profile *profile; // for the runs to add to, or NULL
    wf_array *inputs;    // in the program's order, borrowed from `files`
    size_t input_count;
    wf_array *outputs;
    size_t output_count;
} cli_job;

bool cli_is_text_form(const char *path);

// With the outputs and the shapes, but no feeds.
wf_import_options cli_import_options(const cli_arguments *arguments);

// Begins the progress line too, so call cli_end_progress() before printing anything.
wf_status cli_read_files(cli_job *job);
wf_status cli_build_graph(cli_job *job);
// Without --variables, puts the initial values in the store.
wf_status cli_initialize_variables(cli_job *job);
wf_status cli_compile_program(cli_job *job);

// Runs the program into `outputs`.
wf_status cli_run_program(cli_job *job);
void cli_release_outputs(cli_job *job);

// Fails if anything that was printed could not be written.
wf_status cli_flush_output(cli_job *job);

// Frees what the steps have made, however far they came.
void cli_release_job(cli_job *job);

#endif
