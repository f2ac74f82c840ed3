#include <glob.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "runtime/file.h"
#include "tests/support/commands.h"
#include "tests/support/folder.h"
#include "tests/support/graph_text.h"
#include "tests/support/programs.h"

enum {
    THREADS = 4
};

static int start_dumping(void **state) {
    return start_programs(state) || setenv("WEFT_DUMP", "deep/dumps", 1);
}

static int stop_dumping(void **state) {
    return unsetenv("WEFT_DUMP") || free_programs(state);
}

#define DUMPING_TEST(name) cmocka_unit_test_setup_teardown(name, start_dumping, stop_dumping)

static size_t count_files(const char *pattern) {
    glob_t found;
    size_t count = glob(pattern, 0, NULL, &found) == 0 ? found.gl_pathc : 0;
    globfree(&found);
    return count;
}

// The file whose name ends so, in the only compilation's folder.
static const char *saved(const char *ending) {
    char pattern[128];
    snprintf(pattern, sizeof(pattern), "deep/dumps/*/*%s", ending);
    glob_t found;
    assert_int_equal(glob(pattern, 0, NULL, &found), 0);
    assert_int_equal(found.gl_pathc, 1);
    wf_error error = {0};
    char *text = NULL;
    size_t size = 0;
    rt_file_read(found.gl_pathv[0], &text, &size, &error);
    globfree(&found);
    return kept_text(text, &error);
}

// It has constants to fold, which takes a compilation of its own.
static void build_graph(void) {
    wf_tensor *bias = wf_exp(wf_convert_to_tensor(graph, sample_floats(WF_SHAPE(1000))));
    wf_tensor *x = wf_add(float_input("x", "n, 1000"), bias);
    wf_output("y", wf_reduce_sum(wf_softmax(x), WF_AXES(0), NULL));
}

TEST(a_compilation_saves_every_stage_as_wf_dump_gives_it) {
    build_graph();
    compiled(NULL);
    for (size_t i = 0; wf_dump_stage(i) != NULL; i++) {
        char ending[64];
        snprintf(ending, sizeof(ending), "%02zu-%s.[wtls]*", i, wf_dump_stage(i));
        assert_string_equal(saved(ending), dumped(wf_dump_stage(i), NULL));
    }
    wf_error error;
    assert_string_equal(saved("report.txt"),
                        kept_text(wf_dump_report(graph, NULL, &error), &error));
    assert_string_equal(saved("kernels.dot"),
                        kept_text(wf_dump_dot(graph, NULL, NULL, &error), &error));
    assert_contains(saved("graph.dot"), "digraph");
    assert_contains(saved("fold_constants.diff"), "+++ fold_constants\n");
    assert_int_equal(count_files("deep/dumps/*/*lift_maps.diff"), 0);
    assert_int_equal(count_entries("deep/dumps"), 1);
}

TEST(wf_eval_saves_its_stages) {
    wf_tensor *x = wf_convert_to_tensor(graph, sample_floats(WF_SHAPE(777)));
    wf_array result = {0};
    assert_int_equal(wf_eval(wf_exp(x), &result, NULL), WF_OK);
    wf_array_release(&result);
    assert_contains(saved("graph.weft"), "float32[777] = exp(");
}

TEST(an_object_saves_each_level_and_has_the_same_bytes) {
    build_graph();
    wf_compile_options options = {
        .cpu = "x86-64,x86-64-v3", .target = "x86_64-linux-gnu", .name = "model"};
    assert_int_equal(wf_compile_to_object(graph, "dumped.o", &options, NULL), WF_OK);
    assert_contains(saved("report.x86-64.txt"), "vectors of 4 ");
    assert_contains(saved("report.x86-64-v3.txt"), "vectors of 8 ");
    assert_int_equal(setenv("WEFT_DUMP", "", 1), 0);
    assert_int_equal(wf_compile_to_object(graph, "plain.o", &options, NULL), WF_OK);
    assert_int_equal(count_entries("deep/dumps"), 1);
    assert_succeeds("cmp", "dumped.o", "plain.o");
}

TEST(a_failure_leaves_the_stages_before_it_and_its_message) {
    build_graph();
    wf_error error;
    wf_compile_options options = {.shapes = &(wf_shape_binding){"x", "2, 3"}, .shape_count = 1};
    assert_null(wf_compile(graph, &options, &error));
    assert_string_equal(saved("graph.weft"), dumped("graph", NULL));
    assert_contains(saved("error.txt"), error.message);
    assert_int_equal(count_files("deep/dumps/*/*infer_shapes*"), 0);
}

TEST(a_folder_that_cannot_be_made_fails_the_compilation) {
    build_graph();
    write_text("deep", "a file");
    wf_error error;
    assert_null(wf_compile(graph, NULL, &error));
    assert_contains(
        error.message,
        "FAILED_PRECONDITION: WEFT_DUMP is set: cannot create the folder \"deep/dumps\"");
}

static void *compile_once(void *shared) {
    wf_program *program = wf_compile(shared, NULL, NULL);
    void *result = program == NULL ? NULL : shared;
    wf_program_free(program);
    return result;
}

// As an earlier process with the same id would have left them.
static size_t take_first_names(void) {
    const size_t count = 20;
    for (size_t i = 0; i < count; i++) {
        char path[64];
        snprintf(path, sizeof(path), "deep/dumps/%d-%03zu/", getpid(), i);
        assert_int_equal(rt_file_make_folders(path, NULL), WF_OK);
    }
    return count;
}

TEST(compilations_at_once_each_get_a_new_folder) {
    wf_output("y", wf_exp(float_input("x", "n")));
    size_t taken = take_first_names();
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++) {
        assert_int_equal(pthread_create(&threads[i], NULL, compile_once, graph), 0);
    }
    for (size_t i = 0; i < THREADS; i++) {
        void *result = NULL;
        assert_int_equal(pthread_join(threads[i], &result), 0);
        assert_non_null(result);
    }
    assert_int_equal(count_entries("deep/dumps"), taken + THREADS);
    assert_int_equal(count_files("deep/dumps/*/*-asm.s"), THREADS);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        DUMPING_TEST(a_compilation_saves_every_stage_as_wf_dump_gives_it),
        DUMPING_TEST(wf_eval_saves_its_stages),
        DUMPING_TEST(an_object_saves_each_level_and_has_the_same_bytes),
        DUMPING_TEST(a_failure_leaves_the_stages_before_it_and_its_message),
        DUMPING_TEST(a_folder_that_cannot_be_made_fails_the_compilation),
        DUMPING_TEST(compilations_at_once_each_get_a_new_folder),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
