// The `weft` command. docs/cli.md is its manual.
#include <jansson.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "frontend/cli/commands.h"
#include "frontend/cli/display.h"
#include "frontend/cli/help.h"
#include "frontend/cli/memory.h"
#include "frontend/cli/progress.h"

enum {
    EXIT_USAGE = 2
};

static char *dump_text(cli_job *job) {
    const cli_arguments *arguments = job->arguments;
    if (arguments->report) {
        return wf_dump_report(job->graph, &job->options, &job->error);
    }
    if (arguments->diff) {
        return wf_dump_diff(job->graph, arguments->stage, &job->options, &job->error);
    }
    return (arguments->dot ? wf_dump_dot : wf_dump)(job->graph, arguments->stage, &job->options,
                                                    &job->error);
}

static wf_status dump(cli_job *job) {
    if (cli_build_graph(job) != WF_OK) {
        return job->error.code;
    }
    char *text = dump_text(job);
    cli_end_progress();
    if (text == NULL) {
        return job->error.code;
    }
    fputs(text, stdout);
    free(text);
    return WF_OK;
}

static wf_status compile(cli_job *job) {
    if (cli_build_graph(job) != WF_OK) {
        return job->error.code;
    }
    return wf_compile_to_object(job->graph, job->arguments->object, &job->options, &job->error);
}

static wf_status perform(cli_job *job) {
    static wf_status (*const commands[])(cli_job *) = {[CLI_RUN] = cli_run,
                                                       [CLI_BENCH] = cli_bench,
                                                       [CLI_DUMP] = dump,
                                                       [CLI_COMPILE] = compile,
                                                       [CLI_INFO] = cli_info};
    cli_command command = job->arguments->command;
    cli_request request = job->arguments->request;
    if (request == CLI_HELP) {
        cli_print_help(command);
    } else if (request == CLI_MAN_PAGE) {
        cli_print_man_page();
    } else if (request == CLI_VERSION) {
        puts("weft " WEFT_VERSION);
    } else if (cli_read_files(job) != WF_OK || commands[command](job) != WF_OK) {
        return job->error.code;
    }
    return cli_flush_output(job);
}

// Large inputs are mapped, and reading past the end of one that has since shrunk raises SIGBUS.
static void report_lost_file(int number) {
    static const char message[] =
        "DATA_LOSS: a file was truncated, or became unreadable, while it was in use\n";
    static atomic_flag is_reported = ATOMIC_FLAG_INIT;
    (void)number;
    // Each of the run's threads may come here, and the first ends the process.
    while (atomic_flag_test_and_set(&is_reported)) {
        pause();
    }
    (void)!write(STDERR_FILENO, message, sizeof(message) - 1);
    _exit(EXIT_FAILURE);
}

// Jansson would leave out whatever it had no memory for.
static void *allocate_for_json(size_t size) {
    return cli_allocate(size, 1);
}

int main(int argc, char **argv) {
    // A write past `ulimit -f` then fails like any other, and its temporary file is removed.
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGBUS, report_lost_file);
    json_set_alloc_funcs(allocate_for_json, free);
    cli_arguments arguments;
    if (!cli_parse_arguments(argc, argv, &arguments)) {
        cli_release_arguments(&arguments);
        return EXIT_USAGE;
    }
    cli_job job = {.arguments = &arguments};
    wf_status status = perform(&job);
    cli_end_progress();
    if (status != WF_OK) {
        fprintf(stderr, "%s\n", job.error.message);
        if (job.failed_at.line > 0) {
            cli_print_position(stderr, &job.failed_at);
        }
        if (job.error.node[0] != '\0') {
            fprintf(stderr, "  in %s\n", job.error.node);
        }
    }
    cli_release_job(&job);
    cli_release_arguments(&arguments);
    return status == WF_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
