// The tables of commands and options, printed for people.
#ifndef FRONTEND_CLI_HELP_H
#define FRONTEND_CLI_HELP_H

#include "frontend/cli/arguments.h"

// With CLI_NO_COMMAND, an overview.
void cli_print_help(cli_command command);

// weft(1), in the language of man(7).
void cli_print_man_page(void);

#endif
