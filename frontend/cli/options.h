// The commands and their options. Parsing, --help and the man page all come from these two tables.
#ifndef FRONTEND_CLI_OPTIONS_H
#define FRONTEND_CLI_OPTIONS_H

#include "frontend/cli/arguments.h"

typedef struct cli_command_row {
    const char *name;
    const char *usage; // what follows the name
    const char *summary;
    const char *description;
    const char *examples; // lines, of which those that start with '#' are comments
} cli_command_row;

extern const cli_command_row cli_commands[CLI_COMMAND_COUNT];

// What an option's value is, and so the type of its field in cli_arguments.
typedef enum cli_value_kind {
    CLI_FLAG,   // bool
    CLI_TEXT,   // const char *
    CLI_COUNT,  // a positive int
    CLI_OUTPUT, // this and the rest may be repeated, and each has its own list
    CLI_UPDATE,
    CLI_INPUT,
    CLI_SHAPE,
} cli_value_kind;

typedef struct cli_option {
    const char *name;  // with its dashes
    const char *value; // its name in the help, or NULL for a flag
    unsigned commands; // a bit for each command that takes it
    cli_value_kind kind;
    size_t field; // an offset in cli_arguments
    const char *help;
    // Where the help lists the values: gives each in turn, and then NULL.
    const char *(*choice)(size_t index);
} cli_option;

// Ends with a row whose name is NULL. Two rows may share a name if they share no command.
extern const cli_option cli_options[];

static inline bool cli_takes(cli_command command, const cli_option *option) {
    return (option->commands & (1U << command)) != 0;
}

#endif
