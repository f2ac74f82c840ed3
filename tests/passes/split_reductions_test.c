// Long reductions are cut into blocks, which must not show in their results.
#include <string.h>

#include "tests/support/graph_text.h"
#include "tests/support/programs.h"

enum {
    LONG = 1000003
};

TEST(a_long_sum_is_cut_into_blocks_and_a_short_one_is_not) {
    wf_output("sum", wf_reduce_sum(float_input("x", "n"), WF_ALL_AXES, NULL));
    wf_compile_options options = {.shapes = &(wf_shape_binding){"x", "1000000"}, .shape_count = 1};
    assert_contains(dumped("split_reductions", &options), "block=");
    options.shapes = &(wf_shape_binding){"x", "100"};
    assert_int_equal(count_occurrences(dumped("split_reductions", &options), "block="), 0);
}

TEST(a_sum_of_thirty_million_floats_is_accurate) {
    wf_output("sum", wf_reduce_sum(float_input("x", "n"), WF_ALL_AXES, NULL));
    wf_array input = sample_floats(WF_SHAPE(30000000));
    double exact = 0;
    for (int64_t i = 0; i < input.shape.sizes[0]; i++) {
        exact += ((const float *)input.data)[i];
    }
    for (int unoptimized = 0; unoptimized < 2; unoptimized++) {
        const wf_program *program = compiled(&(wf_compile_options){.unoptimized = unoptimized});
        float sum = *(const float *)run_on(program, input, NULL).data;
        assert_true(fabs(sum - exact) < 1e-5 * exact);
    }
}

static int64_t index_from(const wf_program *program, wf_array input) {
    return *(const int64_t *)run_on(program, input, NULL).data;
}

TEST(a_tie_between_blocks_goes_to_the_lowest_index) {
    wf_output("index", wf_argmax(float_input("x", "n"), 0, NULL));
    const wf_program *program = compiled(NULL);
    wf_array input = sample_floats(WF_SHAPE(LONG));
    static const int64_t places[] = {LONG - 1, 700001, 300016, 300015, 0};
    for (size_t i = 0; i < IR_COUNT(places); i++) {
        ((float *)input.data)[places[i]] = 2;
        assert_int_equal(index_from(program, input), places[i]);
    }
}

TEST(one_loop_finds_both_the_best_value_and_its_position) {
    wf_output("index", wf_argmax(float_input("x", "1000000"), 0, NULL));
    const char *loops = dumped("loops", &(wf_compile_options){.cpu = "x86-64-v3"});
    const char *end = strstr(loops, " carrying ");
    // Each vector that is loaded is compared with one accumulator.
    assert_int_equal(count_occurrences(loops, "less_equal") - count_occurrences(end, "less_equal"),
                     count_occurrences(loops, " = load ") - count_occurrences(end, " = load "));
}

TEST(blocks_of_nan_never_win_an_argmin) {
    wf_output("index", wf_argmin(float_input("x", "n"), 0, NULL));
    const wf_program *program = compiled(NULL);
    wf_array input = sample_floats(WF_SHAPE(LONG));
    float *values = input.data;
    for (int64_t i = 0; i < LONG; i++) {
        values[i] = NAN;
    }
    assert_int_equal(index_from(program, input), 0);
    values[600001] = 5;
    assert_int_equal(index_from(program, input), 600001);
}

TEST(a_nan_in_any_block_is_the_maximum) {
    wf_output("most", wf_reduce_max(float_input("x", "n"), WF_ALL_AXES, NULL));
    const wf_program *program = compiled(NULL);
    static const int64_t places[] = {0, 500001, LONG - 1};
    for (size_t i = 0; i < IR_COUNT(places); i++) {
        wf_array input = sample_floats(WF_SHAPE(LONG));
        ((float *)input.data)[places[i]] = NAN;
        assert_true(isnan(*(const float *)run_on(program, input, NULL).data));
    }
}

TEST(a_scatter_into_a_large_table_is_not_cut_for_an_unknown_number_of_updates) {
    wf_tensor *ids = wf_input(graph, "ids", WF_INT32, "n");
    wf_output("table", wf_unsorted_segment_sum(float_input("x", "n, 64"), ids, WF_SIZE(100000)));
    assert_int_equal(count_occurrences(dumped("split_reductions", NULL), "scatter("), 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        PROGRAM_TEST(a_long_sum_is_cut_into_blocks_and_a_short_one_is_not),
        PROGRAM_TEST(a_sum_of_thirty_million_floats_is_accurate),
        PROGRAM_TEST(a_tie_between_blocks_goes_to_the_lowest_index),
        PROGRAM_TEST(one_loop_finds_both_the_best_value_and_its_position),
        PROGRAM_TEST(blocks_of_nan_never_win_an_argmin),
        PROGRAM_TEST(a_nan_in_any_block_is_the_maximum),
        PROGRAM_TEST(a_scatter_into_a_large_table_is_not_cut_for_an_unknown_number_of_updates),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
