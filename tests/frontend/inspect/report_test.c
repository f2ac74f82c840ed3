#include <stdlib.h>
#include <string.h>

#include "passes/fusion/reasons.h"
#include "tests/differential/program.h"
#include "tests/support/bodies.h"
#include "tests/support/graph_text.h"
#include "tests/support/programs.h"

// Lines break wherever they must, so each run of white space becomes one space.
static char *unwrapped(char *text) {
    if (text == NULL) {
        return NULL;
    }
    char *end = text;
    for (const char *next = text; *next != '\0'; next++) {
        if (*next != ' ' && *next != '\n') {
            *end++ = *next;
        } else if (end > text && end[-1] != ' ') {
            *end++ = ' ';
        }
    }
    *end = '\0';
    return text;
}

static const char *report_with(wf_compile_options options) {
    wf_error error;
    options.cpu = options.cpu != NULL ? options.cpu : "x86-64-v3";
    options.target = "x86_64-linux-gnu";
    return kept_text(unwrapped(wf_dump_report(graph, &options, &error)), &error);
}

static const char *report_of(wf_tensor *result) {
    wf_output("y", result);
    return report_with((wf_compile_options){0});
}

static wf_tensor *centred(wf_tensor *x, UNUSED void *context) {
    return wf_subtract(x, wf_named(wf_reduce_sum(x, WF_AXES(0), WF_KEEPDIMS), "total"));
}

static wf_tensor *dense(wf_tensor *x, const char *name, int64_t width) {
    wf_array weights = sample_floats(WF_SHAPE(wf_tensor_shape(x).sizes[1], width));
    return wf_relu(wf_named(wf_matmul(x, wf_convert_to_tensor(graph, weights), NULL), name));
}

TEST(a_kernel_lists_its_operations_stages_tiles_and_threads) {
    const char *report =
        report_of(wf_named(wf_softmax(wf_sin(float_input("x", "4096, 512"))), "p"));
    assert_contains(report, "1 kernel for x86-64-v3, with 0 intermediate values in memory.");
    assert_contains(report,
                    "kernel0: sin, softmax \"p\" tiles: 1024, and each takes 4 of 4096 rows");
    assert_contains(report, "threads: up to ");
    assert_contains(report, ": softmax \"p\" (reduce maximum) vectors of 8 along axis 1 of "
                            "float32[4096, 512], which softmax \"p\" reduces");
    assert_contains(report,
                    "float32[4096, 1] from softmax \"p\", to scratch why stored: fusing it into "
                    "its users, such as softmax \"p\", would compute each element about 512 times");
    assert_contains(report, "writes output \"y\", float32[4096, 512]");
    assert_int_equal(count_occurrences(report, "boundary"), 0);
}

TEST(the_vector_axis_is_one_of_the_tensors_and_its_width_is_the_cpus) {
    assert_contains(report_of(wf_exp(float_input("x", "n, 7, 5"))),
                    "vectors of 8 along axes 0 to 2 of float32[n, 7, 5], taken as one");
    assert_contains(report_with((wf_compile_options){.cpu = "x86-64"}), "vectors of 4 along");
    restart_graph();
    assert_contains(
        report_of(wf_add(float_input("x", "50, 60, 70"), float_input("b", "50, 1, 70"))),
        "vectors of 8 along axis 2 of float32[50, 60, 70]");
    restart_graph();
    assert_contains(report_of(wf_reduce_sum(float_input("x", "n, 3"), WF_AXES(1), NULL)),
                    "vectors of 8 along axis 0 of float32[n]");
}

TEST(a_gradient_has_its_operations_name) {
    wf_tensor *x = float_input("x", "n");
    assert_contains(report_of(wf_gradient(wf_named(wf_tanh(x), "gate"), x)),
                    "gradient of tanh \"gate\"");
}

TEST(a_scalar_stage_says_why) {
    const char *report = report_of(wf_cumprod(float_input("x", "n"), 0, NULL));
    assert_contains(report, "scalar: its loop must run in order");
    assert_contains(report, "threads: one, since the work has no independent rows");
    restart_graph();
    assert_contains(report_of(wf_abs(float_input("x", ""))), "scalar: there is too little work");
    assert_contains(report_with((wf_compile_options){.unoptimized = true}),
                    "scalar: vectors are off");
}

TEST(a_boundary_names_its_value_and_its_reader_and_the_hint_works) {
    const char *report = report_of(centred(wf_softmax(float_input("x", "n, 4")), NULL));
    assert_contains(report, "n (axis 0 of input \"x\")");
    assert_contains(report, "to memory why stored: ");
    assert_contains(report, "why not in scratch: reduce_sum \"total\" reads it across rows");
    assert_contains(report, " must be complete, since ");
    assert_contains(report, "hint: If these tensors are small, bind n:");
    report = report_with(
        (wf_compile_options){.shapes = &(wf_shape_binding){"x", "100, 4"}, .shape_count = 1});
    assert_contains(report, "1 kernel ");
    assert_int_equal(count_occurrences(report, "bind"), 0);
}

TEST(a_large_dot_is_named_with_its_size_and_the_batch_gets_no_blame) {
    const char *report =
        report_of(dense(dense(float_input("x", "n, 512"), "wide", 512), "narrow", 64));
    assert_contains(report, "since matmul \"wide\" is a large matrix product, with 262144 "
                            "multiplications for each row");
    assert_contains(report,
                    "along axis 1 of float32[n, 512], in a register tile of 6 rows by 2 vectors");
    assert_int_equal(count_occurrences(report, "hint"), 0);
    assert_contains(report, "weights: 1179648 bytes (1.1 MiB)");
    assert_contains(report, "outputs: 256*n bytes arena: 2048*n bytes ");
    assert_contains(report,
                    "float32[n, 512] of relu, 2048*n bytes at offset 0, from kernel0 to kernel1");
}

TEST(a_size_from_data_and_a_routine_each_end_a_kernel) {
    wf_tensor *x = float_input("x", "n");
    const char *report = report_of(
        wf_named(wf_sort(wf_boolean_mask(x, wf_less(x, SCALAR(1)), 0), 0, NULL), "order"));
    assert_contains(report, "boundary: what follows waits for the size $0, which depends on data");
    assert_contains(report, "boundary: sort \"order\" runs by itself, on whole arrays");
    assert_contains(report, "calls the runtime's sort");
    assert_contains(report, "segment 1: ");
}

TEST(unrelated_work_and_updates_each_end_a_kernel) {
    wf_tensor *x = float_input("x", "100000");
    wf_assign_add(wf_variable("sum", wf_zeros_like(x), NULL), x);
    wf_output("z", wf_exp(float_input("other", "m")));
    const char *report = report_of(wf_sin(x));
    assert_contains(report, "boundary: what follows needs none of its results");
    assert_contains(report, "boundary: what follows updates variables");
    assert_contains(report, "updates variable \"sum\", float32[100000]");
    assert_contains(report, "variables: 400000 bytes (390.6 KiB)");
}

TEST(a_long_chain_is_cut_for_the_size_of_its_code) {
    wf_tensor *x = float_input("x", "n");
    for (int i = 0; i < 300; i++) {
        x = wf_tanh(x);
    }
    const char *report = report_of(x);
    assert_contains(report,
                    "why stored: tanh already has as much fused into it as compiles quickly");
    assert_contains(report, "boundary: adding tanh would make more code than compiles quickly");
    assert_contains(report, "is beyond a boundary between kernels, where adding tanh would make");
}

TEST(a_loop_says_why_it_is_not_inside_a_kernel) {
    wf_tensor *steps = wf_input(graph, "steps", WF_INT32, "");
    const char *report = report_of(repeated(centred, steps, float_input("x", "1000000"), NULL));
    assert_contains(report, "why not inside one kernel: adding ");
    assert_contains(report, "too few independent rows for threads");
    restart_graph();
    steps = wf_input(graph, "steps", WF_INT32, "");
    assert_contains(report_of(repeated(centred, steps, float_input("x", "100"), NULL)),
                    "which each tile runs for its own rows");
}

TEST(each_cpu_level_has_a_report) {
    wf_output("y", wf_exp(float_input("x", "n")));
    const char *report = report_with((wf_compile_options){.cpu = "x86-64,x86-64-v4"});
    assert_contains(report, "kernel for x86-64,");
    assert_contains(report, "kernel for x86-64-v4,");
}

TEST(every_reason_has_its_words) {
    for (fusion_reason reason = FUSION_NO_REASON + 1; reason < FUSION_REASON_COUNT; reason++) {
        assert_non_null(fusion_reasons[reason].brief);
        assert_non_null(fusion_reasons[reason].explanation);
    }
}

// Each kernel but the first of its scope follows a boundary, and each value in memory has a cause.
static void check_explained(const wf_graph *source, bool unoptimized) {
    wf_compile_options options = {.unoptimized = unoptimized};
    char *report = unwrapped(wf_dump_report(source, &options, NULL));
    char *picture = wf_dump_dot(source, NULL, &options, NULL);
    assert_non_null(report);
    assert_non_null(picture);
    size_t kernels = strtoul(report, NULL, 10);
    size_t empty_loops = count_occurrences(report, "around 0 kernels");
    assert_int_equal(count_occurrences(picture, "<b>kernel"), kernels);
    assert_int_equal(count_occurrences(report, " boundary: ") + (kernels > 0),
                     kernels + empty_loops);
    assert_int_equal(count_occurrences(report, "to memory why stored: "),
                     count_occurrences(report, "to memory "));
    assert_int_equal(count_occurrences(report, "why not inside one kernel: "),
                     count_occurrences(report, ", around "));
    assert_null(strchr(report, '{'));
    free(report);
    free(picture);
}

TEST(everything_in_a_random_program_is_explained) {
    static random_program sample;
    for (uint64_t seed = 0; seed < 200; seed++) {
        random_program_make(&sample, &(recipe){seed}, RANDOM_USUAL, NULL);
        check_explained(sample.graph, seed % 5 == 0);
        random_program_free(&sample);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        PROGRAM_TEST(a_kernel_lists_its_operations_stages_tiles_and_threads),
        PROGRAM_TEST(the_vector_axis_is_one_of_the_tensors_and_its_width_is_the_cpus),
        PROGRAM_TEST(a_gradient_has_its_operations_name),
        PROGRAM_TEST(a_scalar_stage_says_why),
        PROGRAM_TEST(a_boundary_names_its_value_and_its_reader_and_the_hint_works),
        PROGRAM_TEST(a_large_dot_is_named_with_its_size_and_the_batch_gets_no_blame),
        PROGRAM_TEST(a_size_from_data_and_a_routine_each_end_a_kernel),
        PROGRAM_TEST(unrelated_work_and_updates_each_end_a_kernel),
        PROGRAM_TEST(a_long_chain_is_cut_for_the_size_of_its_code),
        PROGRAM_TEST(a_loop_says_why_it_is_not_inside_a_kernel),
        PROGRAM_TEST(each_cpu_level_has_a_report),
        PROGRAM_TEST(every_reason_has_its_words),
        PROGRAM_TEST(everything_in_a_random_program_is_explained),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
