#include <stdio.h>
#include <string.h>

#include "tests/support/graph_text.h"
#include "tests/support/programs.h"

static wf_tensor *softmax_of_row(wf_tensor *row, __attribute__((unused)) void *context) {
    return wf_softmax(row);
}

// Gives every pass something to do.
static void build_graph(void) {
    wf_tensor *x = float_input("x", "n, 100");
    wf_tensor *turned = wf_transpose(wf_map_fn(softmax_of_row, x, NULL), WF_ALL_AXES);
    wf_tensor *waves = wf_complex_abs(wf_square(wf_complex(turned, wf_exp(SCALAR(2)))));
    wf_output("y", wf_reduce_sum(waves, WF_ALL_AXES, NULL));
}

TEST(every_graph_stage_parses_back_and_computes_the_same) {
    wf_array input = sample_floats(WF_SHAPE(300, 100));
    build_graph();
    float expected = *(float *)run_on(compiled(NULL), input, NULL).data;
    for (size_t i = 0; strcmp(wf_dump_stage(i), "kernels") != 0; i++) {
        restart_graph();
        build_graph();
        const char *text = dumped(wf_dump_stage(i), NULL);
        restart_graph();
        assert_int_equal(wf_parse(graph, text, strlen(text), NULL), WF_OK);
        assert_string_equal(dumped("graph", NULL), text);
        float actual = *(float *)run_on(compiled(NULL), input, NULL).data;
        assert_true(fabsf(actual - expected) < 1e-5F * expected);
    }
}

TEST(the_default_stage_is_the_graph_as_built) {
    build_graph();
    assert_string_equal(wf_dump_stage(0), "graph");
    assert_string_equal(dumped(NULL, NULL), dumped("graph", NULL));
    assert_contains(dumped(NULL, NULL), "= loop(");
}

TEST(the_late_stages_show_kernels_loops_and_code) {
    build_graph();
    assert_contains(dumped("kernels", NULL), "): it is an output");
    assert_contains(dumped("loops", NULL), "n = size 0 of input0");
    assert_contains(dumped("llvm", NULL), "fadd");
    assert_contains(dumped("asm", NULL), "addps");
}

TEST(all_shows_every_stage_in_order) {
    build_graph();
    const char *rest = dumped("all", NULL);
    for (size_t i = 0; wf_dump_stage(i) != NULL; i++) {
        char heading[128];
        snprintf(heading, sizeof(heading), "# ==== %s ====\n", wf_dump_stage(i));
        assert_contains(rest, heading);
        rest = strstr(rest, heading) + strlen(heading);
        const char *alone = dumped(wf_dump_stage(i), NULL);
        assert_int_equal(strncmp(rest, alone, strlen(alone)), 0);
    }
    assert_null(wf_dump_stage(SIZE_MAX));
}

TEST(the_cpu_decides_the_registers) {
    wf_output("y", wf_exp(float_input("x", "n")));
    const char *sse = dumped("asm", &(wf_compile_options){.cpu = "x86-64"});
    const char *avx2 = dumped("asm", &(wf_compile_options){.cpu = "x86-64-v3"});
    assert_contains(sse, "xmm");
    assert_int_equal(count_occurrences(sse, "ymm"), 0);
    assert_contains(avx2, "ymm");
    assert_int_equal(count_occurrences(avx2, "zmm"), 0);
    assert_contains(dumped("asm", &(wf_compile_options){.cpu = "x86-64-v4"}), "zmm");
}

TEST(an_unknown_stage_lists_the_choices) {
    build_graph();
    wf_error error;
    assert_null(wf_dump(graph, "final", NULL, &error));
    assert_int_equal(error.code, WF_INVALID_ARGUMENT);
    assert_contains(error.message, "unknown stage \"final\"; the choices are graph, ");
    assert_contains(error.message, "kernels, loops, llvm, asm, and all");
}

TEST(a_mistake_in_the_graph_fails_the_dump) {
    wf_output("sum", wf_add(float_input("x", "2"), float_input("y", "3")));
    wf_error error;
    assert_null(wf_dump(graph, NULL, NULL, &error));
    assert_string_equal(error.op, "add");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        PROGRAM_TEST(every_graph_stage_parses_back_and_computes_the_same),
        PROGRAM_TEST(the_default_stage_is_the_graph_as_built),
        PROGRAM_TEST(the_late_stages_show_kernels_loops_and_code),
        PROGRAM_TEST(all_shows_every_stage_in_order),
        PROGRAM_TEST(the_cpu_decides_the_registers),
        PROGRAM_TEST(an_unknown_stage_lists_the_choices),
        PROGRAM_TEST(a_mistake_in_the_graph_fails_the_dump),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
