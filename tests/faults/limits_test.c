// Faults that the system itself deals out: a cap on memory, and an output that takes nothing.
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
#include <weft/weft.h>

#include "tests/support/commands.h"
#include "tests/support/folder.h"

enum {
    WEIGHT_COUNT = 2 << 20,
    CHAIN_LENGTH = 24,
    MOST_SPARE_BYTES = 1 << 30,
};

// Returns how a process ends that may take only this much more memory.
static int compile_under_cap(const wf_graph *graph, const char *path, size_t spare_bytes) {
    rlim_t used = strtoul(read_text("/proc/self/statm"), NULL, 10) * (rlim_t)sysconf(_SC_PAGESIZE);
    pid_t child = fork();
    if (child == 0) {
        setrlimit(RLIMIT_AS, &(struct rlimit){used + spare_bytes, used + spare_bytes});
        wf_error error;
        if (path != NULL) {
            wf_compile_to_object(graph, path, NULL, &error);
        } else {
            wf_program_free(wf_compile(graph, NULL, &error));
        }
        _exit((int)error.code);
    }
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFEXITED(status));
    return WEXITSTATUS(status);
}

TEST(compiling_under_any_cap_on_memory_fails_cleanly_or_works) {
    if (IS_SANITIZED) {
        skip(); // The sanitizers' own allocator ends the process under a cap.
    }
    wf_graph *graph = wf_graph_new();
    wf_tensor *x = wf_input(graph, "x", WF_FLOAT32, "n");
    for (int i = 0; i < CHAIN_LENGTH; i++) {
        x = wf_sin(x);
    }
    float *weights = calloc(WEIGHT_COUNT, sizeof(float));
    assert_non_null(weights);
    weights[1] = 1;
    wf_tensor *table =
        wf_constant(graph, WF_FLOAT32, WF_SHAPE(WEIGHT_COUNT), weights, WEIGHT_COUNT);
    wf_output("y", wf_gather(table, wf_to_int32(x), 0, NULL));
    const char *paths[] = {NULL, "model.o"};
    for (size_t i = 0; i < 2; i++) {
        int code = WF_RESOURCE_EXHAUSTED;
        size_t spare = 1 << 18;
        for (; code == WF_RESOURCE_EXHAUSTED && spare < MOST_SPARE_BYTES; spare += spare / 2) {
            code = compile_under_cap(graph, paths[i], spare);
        }
        assert_int_equal(code, WF_OK);
        assert_true(spare > WEIGHT_COUNT * sizeof(float));
    }
    free(weights);
    wf_graph_free(graph);
}

static void assert_shell_fails(const char *arguments, const char *cause) {
    const char *script = "w=$0; eval \"$1\" 2>errors";
    int status = run_command((const char *[]){"sh", "-c", script, WEFT_COMMAND, arguments, NULL});
    assert_true(WIFEXITED(status) && WEXITSTATUS(status) == EXIT_FAILURE);
    assert_contains(read_text("errors"), cause);
}

TEST(a_closed_or_full_standard_output_is_an_error) {
    write_text("a.weft", "weft 1 graph { %a: int32[3] = iota() }");
    const char *commands[] = {"run a.weft",         "dump a.weft", "info a.weft",
                              "info a.weft --json", "--help",      "--version"};
    for (size_t i = 0; i < sizeof(commands) / sizeof(commands[0]); i++) {
        char line[BUFSIZ];
        snprintf(line, sizeof(line), "\"$w\" %s >/dev/full", commands[i]);
        assert_shell_fails(line, "RESOURCE_EXHAUSTED");
        snprintf(line, sizeof(line), "\"$w\" %s >&-", commands[i]);
        assert_shell_fails(line, "Bad file descriptor");
    }
}

TEST(printing_to_a_full_stream_is_an_error) {
    wf_array values = wf_array_wrap(WF_INT64, WF_SHAPE(2), (int64_t[]){0, 2});
    FILE *full = fopen("/dev/full", "we");
    assert_non_null(full);
    assert_int_equal(wf_array_print(&values, full, NULL), WF_RESOURCE_EXHAUSTED);
    assert_int_equal(wf_ragged_print(&values, &values, 1, full, NULL), WF_RESOURCE_EXHAUSTED);
    fclose(full);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FOLDER_TEST(compiling_under_any_cap_on_memory_fails_cleanly_or_works),
        FOLDER_TEST(a_closed_or_full_standard_output_is_an_error),
        cmocka_unit_test(printing_to_a_full_stream_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
