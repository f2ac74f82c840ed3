#include "frontend/cli/arguments.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "frontend/cli/memory.h"
#include "frontend/cli/options.h"
#include "ir/spelling.h"
#include "runtime/quote.h"

__attribute__((format(printf, 1, 2))) static bool refuse(const char *format, ...) {
    va_list values;
    va_start(values, format);
    fputs("weft: ", stderr);
    vfprintf(stderr, format, values);
    fputc('\n', stderr);
    va_end(values);
    return false;
}

// Both the name and the path may have an '='.
static char *end_of_input_name(char *text) {
    for (char *equals = strchr(text, '='); equals != NULL; equals = strchr(equals + 1, '=')) {
        if (equals != text && access(equals + 1, F_OK) == 0) {
            return equals;
        }
    }
    return strchr(text, '=');
}

static bool add_input(cli_arguments *arguments, char *text) {
    char *equals = end_of_input_name(text);
    if (equals == NULL || equals == text || equals[1] == '\0') {
        return refuse("--input takes NAME=FILE.npy, not %s", rt_quote_text(text).text);
    }
    *equals = '\0';
    for (size_t i = 0; i < arguments->input_count; i++) {
        if (strcmp(arguments->inputs[i].name, text) == 0) {
            return refuse("--input names %s twice", rt_quote_text(text).text);
        }
    }
    arguments->inputs[arguments->input_count++] = (cli_input){text, equals + 1};
    return true;
}

static bool add_shape(cli_arguments *arguments, char *text) {
    char *equals = strrchr(text, '=');
    if (equals == NULL || equals == text) {
        return refuse("--shape takes NAME=SIZES, as in x=32,128, not %s", rt_quote_text(text).text);
    }
    *equals = '\0';
    arguments->shapes[arguments->shape_count++] = (wf_shape_binding){text, equals + 1};
    return true;
}

static bool add_name(const char **names, size_t *count, const char *name) {
    for (size_t i = 0; i < *count; i++) {
        if (strcmp(names[i], name) == 0) {
            return true;
        }
    }
    names[(*count)++] = name;
    return true;
}

static bool set_count(int *field, const cli_option *option, const char *text) {
    char *end = NULL;
    long count = strtol(text, &end, 10);
    if (*end != '\0' || count < 1 || count > INT_MAX) {
        return refuse("%s takes a positive number, not %s", option->name, rt_quote_text(text).text);
    }
    *field = (int)count;
    return true;
}

static bool take_value(cli_arguments *arguments, const cli_option *option, char *value) {
    void *field = (char *)arguments + option->field;
    if (option->kind == CLI_FLAG) {
        *(bool *)field = true;
        return value == NULL || refuse("%s takes no value", option->name);
    }
    if (value == NULL || (option->kind == CLI_TEXT && *value == '\0')) {
        return refuse("%s needs a value: %s", option->name, option->value);
    }
    switch (option->kind) {
    case CLI_COUNT:
        return set_count(field, option, value);
    case CLI_OUTPUT:
        return add_name(arguments->outputs, &arguments->output_count, value);
    case CLI_UPDATE:
        return add_name(arguments->updates, &arguments->update_count, value);
    case CLI_INPUT:
        return add_input(arguments, value);
    case CLI_SHAPE:
        return add_shape(arguments, value);
    default:
        *(const char **)field = value;
        return true;
    }
}

// Whether `word` is this option. If it holds the value too, as "--cpu=native" and "-omodel.o" do,
// sets `value`.
static bool matches(const cli_option *option, char *word, char **value) {
    size_t length = strlen(option->name);
    if (strncmp(word, option->name, length) != 0) {
        return false;
    }
    bool is_short = option->name[1] != '-';
    if (word[length] == '=' || (word[length] != '\0' && is_short && option->value != NULL)) {
        *value = word + length + (word[length] == '=');
        return true;
    }
    return word[length] == '\0';
}

// Any row of the word's option. The command may be yet to come, so check_options() looks at that.
static const cli_option *find_option(char *word, char **value) {
    for (const cli_option *option = cli_options; option->name != NULL; option++) {
        if (matches(option, word, value)) {
            return option;
        }
    }
    return NULL;
}

static bool refuse_option(cli_command command, char *word) {
    if (word[1] == 'O') {
        return refuse("the only level is -O0, not %s: Weft optimises by default",
                      rt_quote_text(word).text);
    }
    word[strcspn(word, "=")] = '\0';
    ir_spelling spelling = {.typed = word};
    ir_spelling_offer(&spelling, "--help");
    ir_spelling_offer(&spelling, "--version");
    for (const cli_option *option = cli_options; option->name != NULL; option++) {
        if (command == CLI_NO_COMMAND || cli_takes(command, option)) {
            ir_spelling_offer(&spelling, option->name);
        }
    }
    return spelling.nearest == NULL ? refuse("unknown option %s", rt_quote_text(word).text)
                                    : refuse("unknown option %s; did you mean %s?",
                                             rt_quote_text(word).text, spelling.nearest);
}

static bool list_commands(void) {
    fputs("The commands are", stderr);
    for (cli_command command = 0; command < CLI_COMMAND_COUNT; command++) {
        fprintf(stderr, " %s%s", cli_commands[command].name,
                command + 1 < CLI_COMMAND_COUNT ? "," : ".\n");
    }
    return false;
}

static bool take_command(cli_arguments *arguments, const char *word) {
    if (strcmp(word, "help") == 0) {
        arguments->request = CLI_HELP;
        return true;
    }
    ir_spelling spelling = {.typed = word};
    for (cli_command command = 0; command < CLI_COMMAND_COUNT; command++) {
        if (strcmp(word, cli_commands[command].name) == 0) {
            arguments->command = command;
            return true;
        }
        ir_spelling_offer(&spelling, cli_commands[command].name);
    }
    if (spelling.nearest != NULL) {
        return refuse("unknown command %s; did you mean %s?", rt_quote_text(word).text,
                      spelling.nearest);
    }
    refuse("unknown command %s", rt_quote_text(word).text);
    return list_commands();
}

static bool take_operand(cli_arguments *arguments, const char *word) {
    if (arguments->command == CLI_NO_COMMAND) {
        return take_command(arguments, word);
    }
    if (arguments->graph != NULL) {
        return refuse("unexpected argument %s after the graph %s", rt_quote_text(word).text,
                      rt_quote_text(arguments->graph).text);
    }
    arguments->graph = word;
    return true;
}

static cli_request find_request(const char *word) {
    if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0) {
        return CLI_HELP;
    }
    if (strcmp(word, "--version") == 0) {
        return CLI_VERSION;
    }
    return strcmp(word, "--man-page") == 0 ? CLI_MAN_PAGE : CLI_PERFORM;
}

// Leaves each option that it finds in `given`.
static bool take_words(char **words, cli_arguments *arguments, const cli_option **given) {
    bool options_ended = false;
    for (; *words != NULL; words++) {
        char *word = *words;
        if (options_ended || word[0] != '-' || word[1] == '\0') {
            if (!take_operand(arguments, word)) {
                return false;
            }
        } else if (strcmp(word, "--") == 0) {
            options_ended = true;
        } else if (find_request(word) != CLI_PERFORM) {
            arguments->request = find_request(word);
        } else {
            char *value = NULL;
            const cli_option *option = find_option(word, &value);
            if (option == NULL) {
                return refuse_option(arguments->command, word);
            }
            if (value == NULL && option->value != NULL && words[1] != NULL) {
                value = *++words;
            }
            *given++ = option;
            if (!take_value(arguments, option, value)) {
                return false;
            }
        }
    }
    return true;
}

static bool check_options(cli_command command, const cli_option *const *given) {
    for (; *given != NULL; given++) {
        const cli_option *row = *given;
        while (row->name != NULL &&
               (strcmp(row->name, (*given)->name) != 0 || !cli_takes(command, row))) {
            row++;
        }
        if (row->name == NULL) {
            return refuse("%s does not take %s", cli_commands[command].name, (*given)->name);
        }
    }
    return true;
}

static bool check_command(const cli_arguments *arguments, const cli_option *const *given) {
    cli_command command = arguments->command;
    if (command == CLI_NO_COMMAND) {
        refuse("give a command");
        return list_commands();
    }
    if (!check_options(command, given)) {
        return false;
    }
    if (arguments->update_count > 0 && arguments->no_updates) {
        return refuse("--update and --no-updates exclude each other");
    }
    if (arguments->diff + arguments->dot + arguments->report > 1) {
        return refuse("--diff, --dot and --report exclude each other");
    }
    if (arguments->report && arguments->stage != NULL) {
        return refuse("--report covers every stage, and so takes no --stage");
    }
    if (arguments->graph == NULL) {
        return refuse("%s needs a graph", cli_commands[command].name);
    }
    return command != CLI_COMPILE || arguments->object != NULL || refuse("compile needs -o FILE.o");
}

bool cli_parse_arguments(int argc, char **argv, cli_arguments *arguments) {
    *arguments = (cli_arguments){.command = CLI_NO_COMMAND,
                                 .inputs = CLI_NEW_ARRAY(cli_input, argc),
                                 .outputs = CLI_NEW_ARRAY(const char *, argc),
                                 .updates = CLI_NEW_ARRAY(const char *, argc),
                                 .shapes = CLI_NEW_ARRAY(wf_shape_binding, argc)};
    const cli_option **given = CLI_NEW_ARRAY(const cli_option *, argc);
    bool is_valid = take_words(argv + (argc > 0), arguments, given) &&
                    (arguments->request != CLI_PERFORM || check_command(arguments, given));
    free((void *)given);
    if (!is_valid && arguments->command == CLI_NO_COMMAND) {
        fputs("Try 'weft --help'.\n", stderr);
    } else if (!is_valid) {
        fprintf(stderr, "Try 'weft %s --help'.\n", cli_commands[arguments->command].name);
    }
    return is_valid;
}

void cli_release_arguments(cli_arguments *arguments) {
    free(arguments->inputs);
    free((void *)arguments->outputs);
    free((void *)arguments->updates);
    free(arguments->shapes);
}
