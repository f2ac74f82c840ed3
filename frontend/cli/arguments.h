// The command line, parsed. Its strings point into argv.
#ifndef FRONTEND_CLI_ARGUMENTS_H
#define FRONTEND_CLI_ARGUMENTS_H

#include <weft/graph.h>

typedef enum cli_command {
    CLI_RUN,
    CLI_BENCH,
    CLI_DUMP,
    CLI_COMPILE,
    CLI_INFO,
    CLI_NO_COMMAND,
} cli_command;

#define CLI_COMMAND_COUNT CLI_NO_COMMAND

// What to do: the command itself, or something that needs no graph.
typedef enum cli_request {
    CLI_PERFORM,
    CLI_HELP,
    CLI_VERSION,
    CLI_MAN_PAGE,
} cli_request;

typedef struct cli_input {
    const char *name;
    const char *path;
} cli_input;

typedef struct cli_arguments {
    cli_request request;
    cli_command command;
    const char *graph;
    cli_input *inputs;
    size_t input_count;
    const char **outputs;
    size_t output_count;
    const char **updates;
    size_t update_count;
    wf_shape_binding *shapes;
    size_t shape_count;
    const char *variables;
    const char *save_variables;
    const char *out_dir;
    const char *stage;
    const char *object;
    const char *cpu;
    const char *target;
    const char *name;
    const char *weights_file;
    int threads;
    bool json;
    bool profile;
    bool diff;
    bool dot;
    bool report;
    bool unoptimized;
    bool no_updates;
    bool initializer;
} cli_arguments;

// Returns false after explaining bad usage on standard error.
bool cli_parse_arguments(int argc, char **argv, cli_arguments *arguments);
void cli_release_arguments(cli_arguments *arguments);

#endif
