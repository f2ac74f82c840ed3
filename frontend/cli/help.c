#include "frontend/cli/help.h"

#include <stdio.h>
#include <string.h>

#include "frontend/cli/options.h"

enum {
    SCREEN_COLUMNS = 80,
    // Where an option's help starts.
    HELP_COLUMN = 25,
};

static const char purpose[] = "compile tensor graphs into fused native loops";
static const char about_arguments[] =
    "GRAPH is Weft's text form if its name ends in .weft, and otherwise a binary TensorFlow "
    "GraphDef (.pb). Options take --name=value or --name value, in any order.";
static const char about_status[] =
    "The exit status is 0 for success, 1 for a failure and 2 for bad usage. After a failure, "
    "standard error gives the status code, the node and the cause.";

static const char *const variables[][2] = {
    {"WEFT_DUMP", "A folder into which every compilation writes each of its stages."},
    {"WEFT_PERF_MAP", "Set it to 1 for perf to show kernels by name."},
    {"WEFT_AR", "The archiver that makes a static library."},
    {"WEFT_CC", "The C compiler that links a shared library."},
};

// Continues a line that has reached `column`, and returns the column that it reaches.
static int print_words(const char *text, int column, int indent) {
    while (*text != '\0') {
        int length = (int)strcspn(text, " ");
        if (column > indent && column + 1 + length >= SCREEN_COLUMNS) {
            putchar('\n');
            column = 0;
        }
        column += printf("%*s%.*s", column > indent ? 1 : indent - column, "", length, text);
        text += length + strspn(text + length, " ");
    }
    return column;
}

static void print_paragraph(const char *text) {
    putchar('\n');
    print_words(text, 0, 0);
    putchar('\n');
}

static const char *value_separator(const cli_option *option) {
    return option->name[1] == '-' ? "=" : " ";
}

static void print_option(const cli_option *option) {
    int column = printf("  %s", option->name);
    if (option->value != NULL) {
        column += printf("%s%s", value_separator(option), option->value);
    }
    if (column >= HELP_COLUMN - 1) {
        putchar('\n');
        column = 0;
    }
    column = print_words(option->help, column, HELP_COLUMN);
    for (size_t i = 0; option->choice != NULL && option->choice(i) != NULL; i++) {
        column = print_words(option->choice(i), column, HELP_COLUMN);
    }
    putchar('\n');
}

static void print_overview(void) {
    printf("weft: %s\n\nUsage: weft COMMAND GRAPH [OPTION ...]\n\nCommands:\n", purpose);
    for (cli_command command = 0; command < CLI_COMMAND_COUNT; command++) {
        printf("  %-9s%s\n", cli_commands[command].name, cli_commands[command].summary);
    }
    print_paragraph(about_arguments);
    print_paragraph(about_status);
    puts("\n"
         "  weft COMMAND --help    a command's options, with examples\n"
         "  weft --version         the version\n"
         "  weft --man-page        the source of the manual that 'man weft' shows");
}

void cli_print_help(cli_command command) {
    if (command == CLI_NO_COMMAND) {
        print_overview();
        return;
    }
    const cli_command_row *row = &cli_commands[command];
    int column = printf("Usage: weft %s", row->name);
    print_words(row->usage, column, column + 1);
    putchar('\n');
    print_paragraph(row->description);
    print_paragraph(about_arguments);
    puts("\nOptions:");
    for (const cli_option *option = cli_options; option->name != NULL; option++) {
        if (cli_takes(command, option)) {
            print_option(option);
        }
    }
    puts("\nExamples:");
    for (const char *line = row->examples; *line != '\0'; line += strcspn(line, "\n") + 1) {
        printf("  %.*s\n", (int)strcspn(line, "\n"), line);
    }
}

// Text in which roff finds no request, and whose dashes and quotes can be pasted into a shell.
static void print_roff(const char *before, const char *text, const char *after) {
    static const char *const escapes[] = {
        ['-'] = "\\-",   ['\\'] = "\\e",  ['\''] = "\\(aq", ['`'] = "\\(ga",
        ['^'] = "\\(ha", ['~'] = "\\(ti", ['.'] = "\\&."};
    fputs(before, stdout);
    for (const unsigned char *at = (const unsigned char *)text; *at != '\0'; at++) {
        if (*at < sizeof(escapes) / sizeof(escapes[0]) && escapes[*at] != NULL) {
            fputs(escapes[*at], stdout);
        } else {
            putchar(*at);
        }
    }
    fputs(after, stdout);
}

static void print_roff_option(const cli_option *option) {
    print_roff(".TP\n\\fB", option->name, "\\fR");
    if (option->value != NULL) {
        fputs(value_separator(option), stdout);
        print_roff("\\fI", option->value, "\\fR");
    }
    const char *separator = "\n(";
    for (cli_command command = 0; command < CLI_COMMAND_COUNT; command++) {
        if (cli_takes(command, option)) {
            printf("%s%s", separator, cli_commands[command].name);
            separator = ", ";
        }
    }
    print_roff(")\n", option->help, "\n");
    for (size_t i = 0; option->choice != NULL && option->choice(i) != NULL; i++) {
        print_roff("\\fB", option->choice(i), "\\fR\n");
    }
}

void cli_print_man_page(void) {
    // It has no date, so that every build gives the same bytes.
    puts(".TH WEFT 1 \"\" \"Weft " WEFT_VERSION "\" \"User Commands\"\n.nh\n.ad l");
    print_roff(".SH NAME\nweft \\- ", purpose, "\n.SH SYNOPSIS\n");
    for (cli_command command = 0; command < CLI_COMMAND_COUNT; command++) {
        print_roff("\\fBweft ", cli_commands[command].name, "\\fR\n");
        print_roff("", cli_commands[command].usage, "\n.br\n");
    }
    print_roff("\\fBweft\\fR ", "[COMMAND] --help | --version", "\n");
    print_roff(".SH DESCRIPTION\n", about_arguments, "\n.SH COMMANDS\n");
    for (cli_command command = 0; command < CLI_COMMAND_COUNT; command++) {
        print_roff(".TP\n.B ", cli_commands[command].name, "\n");
        print_roff("", cli_commands[command].description, "\n");
    }
    puts(".SH OPTIONS");
    for (const cli_option *option = cli_options; option->name != NULL; option++) {
        print_roff_option(option);
    }
    puts(".SH ENVIRONMENT");
    for (size_t i = 0; i < sizeof(variables) / sizeof(variables[0]); i++) {
        print_roff(".TP\n.B ", variables[i][0], "\n");
        print_roff("", variables[i][1], "\n");
    }
    print_roff(".SH EXIT STATUS\n", about_status, "\n.SH EXAMPLES\n");
    for (cli_command command = 0; command < CLI_COMMAND_COUNT; command++) {
        print_roff(".PP\n.EX\n", cli_commands[command].examples, ".EE\n");
    }
    puts(".SH SEE ALSO\nThe rest of the manual is installed in share/doc/weft.");
}
