#include "frontend/cli/options.h"

#include <stddef.h>
#include <weft/program.h>

const cli_command_row cli_commands[CLI_COMMAND_COUNT] = {
    [CLI_RUN] = {"run", "GRAPH --input=NAME=FILE.npy ... [--output=NAME ...] [--out-dir=DIR]",
                 "compile a graph and run it once",
                 "Compiles the graph, runs it once, and prints or saves its outputs. Each input "
                 "that the outputs need takes an --input.",
                 "# Print every output.\n"
                 "weft run model.pb --input=x=x.npy\n"
                 "# Write one tensor to results/dense/Relu.npy.\n"
                 "weft run model.pb --input=x=x.npy --output=dense/Relu --out-dir=results\n"},
    [CLI_BENCH] = {"bench", "GRAPH --input=NAME=FILE.npy ... [--output=NAME ...] [--json]",
                   "time compiling and running a graph",
                   "Compiles the graph, warms it up, and then times runs for 0.4 s. Prints the "
                   "time to compile and the median time to run.",
                   "# Time it on one thread.\n"
                   "weft bench model.pb --input=x=x.npy --threads=1\n"},
    [CLI_DUMP] = {"dump", "GRAPH [--output=NAME ...] [--stage=STAGE] [--diff | --dot | --report]",
                  "show a stage of the compiler's work",
                  "Compiles the graph as far as a stage, and prints the result. A dumped graph "
                  "can be saved as a .weft file, edited and run.",
                  "# Turn a GraphDef into the text form.\n"
                  "weft dump model.pb > model.weft\n"
                  "# See what was fused, and why anything was not.\n"
                  "weft dump model.pb --report\n"
                  "# Draw the kernels, for Graphviz.\n"
                  "weft dump model.pb --dot > model.dot\n"
                  "# See what one pass changed.\n"
                  "weft dump model.pb --stage=simplify --diff\n"},
    [CLI_COMPILE] = {"compile", "GRAPH [--output=NAME ...] -o model.o",
                     "write a graph as native code with a C header",
                     "Compiles the graph ahead of time. A program that links the result needs "
                     "no LLVM. An object needs Weft's small runtime. A library includes it, and is "
                     "made with ar or cc, or the program that WEFT_AR or WEFT_CC names.",
                     "# Write model.o and model.h.\n"
                     "weft compile model.pb --output=logits -o model.o\n"
                     "# Write a shared library that includes the runtime, and has digits_run().\n"
                     "weft compile model.pb --name=digits -o libmodel.so\n"},
    [CLI_INFO] =
        {"info", "GRAPH [--output=NAME ...] [--json]",
         "list a graph's inputs and outputs, and what Weft lacks",
         "Lists the graph's inputs, outputs, variables and updates, and every op and dtype "
         "in it that Weft doesn't support. It compiles nothing, and works on a graph that "
         "cannot be imported.",
         "# See what a model needs.\n"
         "weft info model.pb\n"
         "# The same for a part of it, for a script.\n"
         "weft info model.pb --output=logits --json\n"},
};

enum {
    RUN = 1 << CLI_RUN,
    BENCH = 1 << CLI_BENCH,
    DUMP = 1 << CLI_DUMP,
    COMPILE = 1 << CLI_COMPILE,
    INFO = 1 << CLI_INFO,
    COMPILING = RUN | BENCH | DUMP | COMPILE,
};

#define FLAG(field) CLI_FLAG, offsetof(cli_arguments, field)
#define TEXT(field) CLI_TEXT, offsetof(cli_arguments, field)
#define COUNT(field) CLI_COUNT, offsetof(cli_arguments, field)
#define LIST(kind) kind, 0

// In the order of the help. docs/cli.md has a row for each.
const cli_option cli_options[] = {
    {"--input", "NAME=FILE", RUN | BENCH, LIST(CLI_INPUT),
     "The values of an input, from a NumPy .npy file."},
    {"--input", "NAME=FILE", DUMP | COMPILE, LIST(CLI_INPUT),
     "An example of an input, for a GraphDef that leaves its rank unknown."},
    {"--output", "NAME", COMPILING | INFO, LIST(CLI_OUTPUT),
     "A result to compute. By default: the graph's outputs, or its sinks."},
    {"--out-dir", "DIR", RUN, TEXT(out_dir),
     "Write DIR/NAME.npy for each output, instead of printing the values."},
    {"--json", NULL, BENCH | INFO, FLAG(json), "Print one line of JSON."},
    {"--profile", NULL, BENCH, FLAG(profile),
     "Also give each kernel's time, GB/s and GFLOP/s, under the names of its operations."},
    {"--profile", NULL, DUMP | COMPILE, FLAG(profile),
     "Add the code that measures each kernel, for wf_profile_new()."},
    {"--stage", "STAGE", DUMP, TEXT(stage),
     "What to show. The default is graph, and all gives each of these in turn:", wf_dump_stage},
    {"--diff", NULL, DUMP, FLAG(diff),
     "Show only what the pass changed. Without --stage: what each pass changed."},
    {"--dot", NULL, DUMP, FLAG(dot),
     "Draw the stage, in Graphviz's DOT language. Without --stage: the kernels."},
    {"--report", NULL, DUMP, FLAG(report),
     "Say what fused and why anything did not, with vectors, tiles and memory."},
    {"-o", "FILE", COMPILE, TEXT(object),
     "What to write: model.o, libmodel.a or libmodel.so. Its header, model.h, goes beside it."},
    {"--name", "NAME", COMPILE, TEXT(name),
     "What every symbol starts with, as in NAME_run. By default: the header's name."},
    {"--weights-file", "FILE", COMPILE, TEXT(weights_file),
     "Write the weights to this file, for the program to map, instead of into the object."},
    {"--shape", "NAME=SIZES", COMPILING | INFO, LIST(CLI_SHAPE),
     "Fix or name an input's sizes, as in x=32,128 or x=batch,128. A ? leaves a size as it is."},
    {"-O0", NULL, COMPILING, FLAG(unoptimized), "Turn off rewrites, fusion and vectors."},
    {"--cpu", "NAME", COMPILING, TEXT(cpu),
     "x86-64, x86-64-v2, x86-64-v3, x86-64-v4, native or all, or several with commas. By default: "
     "all for compile, and otherwise native."},
    {"--target", "TRIPLE", DUMP | COMPILE, TEXT(target),
     "The machine to compile for: x86_64-linux-gnu, or aarch64-linux-gnu, whose one CPU is "
     "armv8-a. By default: this one."},
    {"--threads", "N", COMPILING, COUNT(threads),
     "The most threads to run on. By default: one for each CPU."},
    {"--variables", "FILE", RUN | BENCH, TEXT(variables),
     "The variables' values, as safetensors. By default: their initial values."},
    {"--variables", "FILE", DUMP | COMPILE, TEXT(variables),
     "Freeze the variables into constants, with the values in this safetensors file."},
    {"--update", "NAME", COMPILING, LIST(CLI_UPDATE),
     "An update of variables to make. By default: all, unless outputs are named."},
    {"--no-updates", NULL, COMPILING, FLAG(no_updates), "Make no update."},
    {"--save-variables", "FILE", RUN, TEXT(save_variables),
     "Write the variables afterwards, as safetensors."},
    {"--initializer", NULL, DUMP | COMPILE, FLAG(initializer),
     "Take the program that gives the variables their initial values."},
    {0},
};
