// The `weft` command, in a child process, which also has to start its threads anew.
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "runtime/error.h"
#include "tests/faults/programs.h"
#include "tests/faults/sweep.h"
#include "tests/support/folder.h"

enum {
    MOST_WORDS = 16,
    MOST_PRINTED_BYTES = 1 << 14,
};

// NOLINTNEXTLINE(*-reserved-identifier,cert-dcl*,*-identifier-naming)
int __real_main(int count, char **words);

static void write_graph(const char *path, wf_graph *graph) {
    char *text = wf_dump(graph, "graph", NULL, NULL);
    write_text(path, text);
    free(text);
    wf_graph_free(graph);
}

// Its sum is long enough for threads.
static wf_graph *new_command_graph(void) {
    wf_graph *graph = wf_graph_new();
    wf_tensor *x = wf_input(graph, "x", WF_FLOAT32, "n");
    wf_tensor *many =
        wf_sqrt(wf_range(wf_scalar(graph, 0), wf_scalar(graph, 1 << 19), wf_index(x, "0")));
    wf_output("sum", wf_reduce_sum(many, WF_ALL_AXES, NULL));
    wf_output("rows", wf_ragged_from_row_lengths(x, wf_nested_constant(graph, WF_INT64, "[1, 3]")));
    return graph;
}

static void write_files(__attribute__((unused)) stage *on) {
    if (mkdir("out", S_IRWXU) == 0) {
        write_graph("rows.weft", new_command_graph());
        write_graph("tiny.weft", new_example_graph("tiny"));
        wf_graph *graph = wf_graph_new();
        wf_tensor *total = wf_variable("total", wf_zeros(graph, WF_FLOAT32, WF_SIZES(4)), NULL);
        wf_output("y", wf_assign_add(total, wf_input(graph, "x", WF_FLOAT32, "4")));
        write_graph("total.weft", graph);
        wf_array x = wf_array_wrap(WF_FLOAT32, WF_SHAPE(4), (float[]){1, 2, 3, 4});
        wf_npy_save("x.npy", &x, NULL);
    }
    unlink("out/rows.values.npy");
    unlink("out/rows.row_splits0.npy");
    write_text("out/sum.npy", "old");
    write_text("out/y.npy", "old");
    write_text("total.safetensors", "old");
}

static _Noreturn void be_command(const char *line, int output, int errors) {
    char copy[BUFSIZ];
    snprintf(copy, sizeof(copy), "weft %s", line);
    char *words[MOST_WORDS + 1] = {0};
    int count = 0;
    for (char *rest = copy; rest != NULL && count < MOST_WORDS;) {
        words[count++] = strsep(&rest, " ");
    }
    dup2(output, STDOUT_FILENO);
    dup2(errors, STDERR_FILENO);
    _exit(__real_main(count, words));
}

static size_t take_printed(int file, char *text) {
    ssize_t length = pread(file, text, MOST_PRINTED_BYTES - 1, 0);
    close(file);
    text[length > 0 ? length : 0] = '\0';
    return strlen(text);
}

static wf_status run_command_line(stage *on) {
    int output = memfd_create("output", MFD_CLOEXEC);
    int errors = memfd_create("errors", MFD_CLOEXEC);
    pid_t child = fork();
    if (child == 0) {
        be_command(on->argument, output, errors);
    }
    int status = 0;
    waitpid(child, &status, 0);
    char text[MOST_PRINTED_BYTES];
    note_bytes(on, text, take_printed(output, text));
    take_printed(errors, text);
    if (status == 0) {
        return WF_OK;
    }
    bool is_clean = WIFEXITED(status) && WEXITSTATUS(status) == EXIT_FAILURE &&
                    strstr(text, "RESOURCE_EXHAUSTED: ") == text;
    return rt_error(&on->error, is_clean ? WF_RESOURCE_EXHAUSTED : WF_INTERNAL, "status %#x: %s",
                    status, text);
}

const scenario command_scenarios[] = {
    {"weft_run", run_command_line, write_files, "run rows.weft --input=x=x.npy --threads=3 -O0",
     true},
    {"weft_run_to_files", run_command_line, write_files,
     "run rows.weft --input=x=x.npy --out-dir=out -O0", true},
    {"weft_run_with_variables", run_command_line, write_files,
     "run total.weft --input=x=x.npy --out-dir=out --save-variables=total.safetensors -O0", true},
    {"weft_dump", run_command_line, write_files, "dump tiny.weft --shape=x=4 --stage=loops", true},
    {"weft_info", run_command_line, write_files, "info total.weft", true},
    {"weft_info_as_json", run_command_line, write_files, "info total.weft --json", true},
    {"weft_info_on_graphdef", run_command_line, NULL, "info " FIXTURES "/control.pb", true},
    {0},
};
