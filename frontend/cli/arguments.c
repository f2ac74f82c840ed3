#include "frontend/cli/arguments.h"

#include <getopt.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <weft/program.h>

#include "frontend/cli/memory.h"

static const char help[] =
    "Usage:\n"
    "  weft run     GRAPH --input=NAME=FILE.npy ... [--output=NAME ...] [--out-dir=DIR]\n"
    "  weft bench   GRAPH --input=NAME=FILE.npy ... [--output=NAME ...] [--json]\n"
    "  weft dump    GRAPH [--output=NAME ...] [--stage=STAGE]\n"
    "  weft compile GRAPH [--output=NAME ...] -o model.o\n"
    "  weft --help | --version\n"
    "\n"
    "GRAPH is a binary TensorFlow GraphDef (.pb) or Weft's text form (.weft).\n"
    "\n"
    "  --input=NAME=FILE   the values of an input, from a NumPy file\n"
    "  --output=NAME       a result to compute (default: the graph's sinks)\n"
    "  --out-dir=DIR       write DIR/NAME.npy for each output (default: print the values)\n"
    "  --json              print the times as JSON\n"
    "  --stage=STAGE       what to show (default: graph)\n"
    "  -o FILE.o           the object to write; its C header goes beside it\n"
    "\n"
    "For every command:\n"
    "  -O0                 no rewrites, fusion or vectors\n"
    "  --threads=N         the most threads to use (default: one for each CPU)\n"
    "  --cpu=NAME          x86-64, x86-64-v2, x86-64-v3, x86-64-v4 or native (the default)\n"
    "  --shape=NAME=SIZES  fix an input's sizes, as in x=32,128; ? leaves a size as it is\n"
    "\n"
    "For a graph with variables:\n"
    "  --variables=FILE       their values, as safetensors (default: their initial values);\n"
    "                         dump and compile freeze them into constants\n"
    "  --update=NAME          an update to make (default: all, unless outputs are named)\n"
    "  --no-updates           make none\n"
    "  --save-variables=FILE  run: write them afterwards, as safetensors\n"
    "  --initializer          dump, compile: the program that gives them their initial values\n"
    "\n"
    "The exit status is 0 for success, 1 for a failure and 2 for bad usage.\n"
    "\n"
    "Stages:";

static const char *const command_names[] = {
    [CLI_RUN] = "run", [CLI_BENCH] = "bench", [CLI_DUMP] = "dump", [CLI_COMPILE] = "compile"};

// What getopt_long() returns for an argument that is no option.
enum {
    OPERAND = 1
};

// What it returns for the long options, which start above every character.
enum {
    OPTION_INPUT = UCHAR_MAX + 1,
    OPTION_OUTPUT,
    OPTION_OUT_DIR,
    OPTION_JSON,
    OPTION_STAGE,
    OPTION_THREADS,
    OPTION_CPU,
    OPTION_SHAPE,
    OPTION_VARIABLES,
    OPTION_SAVE_VARIABLES,
    OPTION_UPDATE,
    OPTION_NO_UPDATES,
    OPTION_INITIALIZER,
    OPTION_VERSION,
};

// The leading '-' reports operands in their places, so options may follow them.
static const char short_options[] = "-ho:O:";
static const struct option long_options[] = {
    {"input", required_argument, NULL, OPTION_INPUT},
    {"output", required_argument, NULL, OPTION_OUTPUT},
    {"out-dir", required_argument, NULL, OPTION_OUT_DIR},
    {"json", no_argument, NULL, OPTION_JSON},
    {"stage", required_argument, NULL, OPTION_STAGE},
    {"threads", required_argument, NULL, OPTION_THREADS},
    {"cpu", required_argument, NULL, OPTION_CPU},
    {"shape", required_argument, NULL, OPTION_SHAPE},
    {"variables", required_argument, NULL, OPTION_VARIABLES},
    {"save-variables", required_argument, NULL, OPTION_SAVE_VARIABLES},
    {"update", required_argument, NULL, OPTION_UPDATE},
    {"no-updates", no_argument, NULL, OPTION_NO_UPDATES},
    {"initializer", no_argument, NULL, OPTION_INITIALIZER},
    {"help", no_argument, NULL, 'h'},
    {"version", no_argument, NULL, OPTION_VERSION},
    {0},
};

void cli_print_help(void) {
    fputs(help, stdout);
    for (size_t i = 0; wf_dump_stage(i) != NULL; i++) {
        printf(" %s", wf_dump_stage(i));
    }
    puts(" all");
}

__attribute__((format(printf, 1, 2))) static bool refuse(const char *format, ...) {
    va_list values;
    va_start(values, format);
    fputs("weft: ", stderr);
    vfprintf(stderr, format, values);
    fputc('\n', stderr);
    va_end(values);
    return false;
}

static bool add_input(cli_arguments *arguments, char *text) {
    char *equals = strchr(text, '=');
    if (equals == NULL || equals == text || equals[1] == '\0') {
        return refuse("--input takes NAME=FILE.npy, not \"%s\"", text);
    }
    *equals = '\0';
    for (size_t i = 0; i < arguments->input_count; i++) {
        if (strcmp(arguments->inputs[i].name, text) == 0) {
            return refuse("--input names \"%s\" twice", text);
        }
    }
    arguments->inputs[arguments->input_count++] = (cli_input){text, equals + 1};
    return true;
}

static bool add_shape(cli_arguments *arguments, char *text) {
    char *equals = strrchr(text, '=');
    if (equals == NULL || equals == text) {
        return refuse("--shape takes NAME=SIZES, as in x=32,128, not \"%s\"", text);
    }
    *equals = '\0';
    arguments->shapes[arguments->shape_count++] = (wf_shape_binding){text, equals + 1};
    return true;
}

static void add_name(const char **names, size_t *count, const char *name) {
    for (size_t i = 0; i < *count; i++) {
        if (strcmp(names[i], name) == 0) {
            return;
        }
    }
    names[(*count)++] = name;
}

static bool set_threads(cli_arguments *arguments, const char *text) {
    char *end = NULL;
    long threads = strtol(text, &end, 10);
    if (*end != '\0' || threads < 1 || threads > INT_MAX) {
        return refuse("--threads takes a positive number, not \"%s\"", text);
    }
    arguments->threads = (int)threads;
    return true;
}

static bool set_text(const char **field, const char *option, const char *text) {
    *field = text;
    return *text != '\0' || refuse("%s needs a value", option);
}

static bool take_option(cli_arguments *arguments, int option, char *value) {
    switch (option) {
    case OPTION_INPUT:
        return add_input(arguments, value);
    case OPTION_OUTPUT:
        add_name(arguments->outputs, &arguments->output_count, value);
        return true;
    case OPTION_OUT_DIR:
        return set_text(&arguments->out_dir, "--out-dir", value);
    case OPTION_JSON:
        arguments->json = true;
        return true;
    case OPTION_STAGE:
        return set_text(&arguments->stage, "--stage", value);
    case OPTION_THREADS:
        return set_threads(arguments, value);
    case OPTION_CPU:
        return set_text(&arguments->cpu, "--cpu", value);
    case OPTION_SHAPE:
        return add_shape(arguments, value);
    case OPTION_VARIABLES:
        return set_text(&arguments->variables, "--variables", value);
    case OPTION_SAVE_VARIABLES:
        return set_text(&arguments->save_variables, "--save-variables", value);
    case OPTION_UPDATE:
        add_name(arguments->updates, &arguments->update_count, value);
        return true;
    case OPTION_NO_UPDATES:
        arguments->no_updates = true;
        return true;
    case OPTION_INITIALIZER:
        arguments->initializer = true;
        return true;
    case 'o':
        return set_text(&arguments->object, "-o", value);
    case 'O':
        arguments->unoptimized = true;
        return strcmp(value, "0") == 0 || refuse("the only level is -O0, not -O%s", value);
    default:
        return false; // getopt_long() has said why
    }
}

static bool take_operand(cli_arguments *arguments, int position, const char *text) {
    if (position > 0) {
        arguments->graph = text;
        return position == 1 || refuse("unexpected argument \"%s\"", text);
    }
    for (cli_command command = CLI_RUN; command <= CLI_COMPILE; command++) {
        if (strcmp(text, command_names[command]) == 0) {
            arguments->command = command;
            return true;
        }
    }
    return refuse("unknown command \"%s\"; the commands are run, bench, dump and compile", text);
}

static bool check_command(const cli_arguments *arguments) {
    cli_command command = arguments->command;
    const char *name = command_names[command];
    bool runs = command == CLI_RUN || command == CLI_BENCH;
    const struct {
        const char *option;
        bool given;
        bool allowed;
    } rules[] = {
        {"--input", arguments->input_count > 0, runs},
        {"--save-variables", arguments->save_variables != NULL, command == CLI_RUN},
        {"--initializer", arguments->initializer, !runs},
        {"--out-dir", arguments->out_dir != NULL, command == CLI_RUN},
        {"--json", arguments->json, command == CLI_BENCH},
        {"--stage", arguments->stage != NULL, command == CLI_DUMP},
        {"-o", arguments->object != NULL, command == CLI_COMPILE},
    };
    for (size_t i = 0; i < sizeof(rules) / sizeof(rules[0]); i++) {
        if (rules[i].given && !rules[i].allowed) {
            return refuse("%s does not take %s", name, rules[i].option);
        }
    }
    if (arguments->update_count > 0 && arguments->no_updates) {
        return refuse("--update and --no-updates exclude each other");
    }
    if (arguments->graph == NULL) {
        return refuse("%s needs a graph", name);
    }
    return command != CLI_COMPILE || arguments->object != NULL || refuse("compile needs -o FILE.o");
}

static bool parse(int argc, char **argv, cli_arguments *arguments) {
    int operands = 0;
    for (int option; (option = getopt_long(argc, argv, short_options, long_options, NULL)) != -1;) {
        if (option == 'h' || option == OPTION_VERSION) {
            arguments->command = option == 'h' ? CLI_HELP : CLI_VERSION;
            return true;
        }
        if (option == OPERAND ? !take_operand(arguments, operands++, optarg)
                              : !take_option(arguments, option, optarg)) {
            return false;
        }
    }
    // These follow a "--".
    for (int i = optind; i < argc; i++) {
        if (!take_operand(arguments, operands++, argv[i])) {
            return false;
        }
    }
    return operands > 0 ? check_command(arguments)
                        : refuse("give a command: run, bench, dump or compile");
}

bool cli_parse_arguments(int argc, char **argv, cli_arguments *arguments) {
    *arguments = (cli_arguments){.inputs = CLI_NEW_ARRAY(cli_input, argc),
                                 .outputs = CLI_NEW_ARRAY(const char *, argc),
                                 .updates = CLI_NEW_ARRAY(const char *, argc),
                                 .shapes = CLI_NEW_ARRAY(wf_shape_binding, argc)};
    if (!parse(argc, argv, arguments)) {
        fputs("Try 'weft --help'.\n", stderr);
        return false;
    }
    return true;
}

void cli_release_arguments(cli_arguments *arguments) {
    free(arguments->inputs);
    free((void *)arguments->outputs);
    free((void *)arguments->updates);
    free(arguments->shapes);
}
