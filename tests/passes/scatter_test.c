// How scatters are cut into blocks and strips, and what they prefetch and share between threads.
#include <stdlib.h>

#include "tests/support/cpu_levels.h"
#include "tests/support/graph_text.h"
#include "tests/support/guarded_memory.h"
#include "tests/support/programs.h"

// Counts ids, of which some are negative and so are dropped. The last is the greatest.
static void assert_counts(const wf_program *program, int64_t count, int64_t bins) {
    int64_t *ids = malloc((size_t)count * sizeof(*ids));
    int32_t *expected = calloc((size_t)bins, sizeof(*expected));
    for (int64_t i = 0; i < count; i++) {
        ids[i] = i == count - 1 ? bins - 1 : (i * i % (bins + 2)) - 2;
        expected[ids[i] < 0 ? 0 : ids[i]] += ids[i] >= 0;
    }
    wf_array wrapped = wf_array_wrap(WF_INT64, WF_SHAPE(count), ids);
    wf_array input = guarded_copy(&wrapped, GUARD_END);
    for (int threads = 1; threads <= 3; threads += 2) {
        wf_array result = run_on(program, input, &(wf_run_options){.threads = threads});
        assert_int_equal(wf_array_count(&result), bins);
        assert_memory_equal(result.data, expected, (size_t)bins * sizeof(*expected));
    }
    release_guarded_copy(&input);
    free(expected);
    free(ids);
}

static wf_tensor *count_ids(const char *sizes, wf_tensor *bins) {
    wf_tensor *ids = wf_input(graph, "ids", WF_INT64, sizes);
    bins = bins != NULL ? bins : wf_add(wf_reduce_max(ids, WF_ALL_AXES, NULL), SCALAR(1));
    return wf_unsorted_segment_sum(wf_ones_like(wf_to_int32(ids)), ids, WF_SIZE(bins));
}

TEST(counts_are_right_in_any_number_of_blocks_and_strips) {
    static const int64_t cases[][2] = {
        {1, 1},        {4096, 5000},   {4097, 5000},  {19999, 5000},       {20000, 5000},
        {50003, 5000}, {400003, 5000}, {63, 1 << 22}, {63, (1 << 22) + 1}, {9001, 5000000}};
    wf_output("counts", count_ids("n", NULL));
    const wf_program *program = compiled(NULL);
    for (size_t i = 0; i < IR_COUNT(cases); i++) {
        assert_counts(program, cases[i][0], cases[i][1]);
    }
}

TEST(a_few_updates_for_each_result_make_a_few_blocks) {
    wf_output("counts", count_ids("300001", wf_scalar_int(graph, 30000)));
    assert_contains(dumped("split_reductions", NULL), "int32[4, 30000] = scatter(");
    assert_contains(dumped("loops", NULL), "parallel tile from 0 to 4,");
    assert_counts(compiled(NULL), 300001, 30000);
}

TEST(blocks_of_an_unknown_number_of_rows_get_vectors) {
    wf_tensor *ids = wf_input(graph, "ids", WF_INT32, "n");
    wf_output("y", wf_unsorted_segment_sum(float_input("x", "n, 64"), ids, WF_SIZE(100)));
    const char *loops = dumped("loops", &(wf_compile_options){.cpu = "x86-64-v3"});
    assert_int_equal(count_occurrences(loops, "load float32 "), 0);
}

// Row r of the updates goes to row r % 5 - 1, and so a fifth of them are dropped.
static void assert_rows_add_up(const char *sizes, int64_t rows, int64_t columns) {
    wf_tensor *x = float_input("x", sizes);
    wf_tensor *steps = wf_range(SCALAR(0), wf_dim(x, 0), SCALAR(1));
    wf_tensor *ids = wf_subtract(wf_floormod(steps, SCALAR(5)), SCALAR(1));
    wf_output("y", wf_unsorted_segment_sum(x, ids, WF_SIZE(4)));
    wf_array input = sample_floats(WF_SHAPE(rows, columns));
    float *expected = calloc((size_t)(5 * columns), sizeof(float));
    for (int64_t i = 0; i < rows * columns; i++) {
        expected[i % (5 * columns)] += ((const float *)input.data)[i];
    }
    for (int i = 0; runnable_cpu(i) != NULL; i++) {
        wf_array result = run_on(compiled(&(wf_compile_options){.cpu = runnable_cpu(i)}), input,
                                 &(wf_run_options){.threads = 1 + i});
        assert_memory_equal(result.data, expected + columns, (size_t)(4 * columns) * sizeof(float));
    }
    free(expected);
    restart_graph();
}

TEST(short_and_long_rows_add_up_in_order) {
    assert_rows_add_up("501, 255", 501, 255);
    assert_rows_add_up("5001, 257", 5001, 257);
    assert_rows_add_up("n, m", 501, 1003);
    assert_rows_add_up("n, m", 7, 1);
}

TEST(an_element_that_no_block_updates_keeps_the_sign_of_its_zero) {
    wf_tensor *zeros = wf_multiply(float_input("x", "100"), SCALAR(-0.0));
    wf_tensor *steps = wf_to_int32(wf_range(SCALAR(0), SCALAR(100000), SCALAR(1)));
    wf_tensor *places = wf_expand_dims(wf_floormod(steps, SCALAR(50)), 1);
    wf_tensor *ones = wf_to_float(wf_ones_like(steps));
    wf_output("y", wf_tensor_scatter_nd_add(zeros, places, ones, NULL));
    assert_contains(dumped("split_reductions", NULL), ", 100] = scatter(");
    const float *sums = run_on(compiled(NULL), sample_floats(WF_SHAPE(100)), NULL).data;
    assert_true(sums[49] == 2000);
    assert_true(sums[50] == 0 && signbit(sums[50]));
}

TEST(single_elements_are_prefetched_only_from_a_very_large_result) {
    for (int is_large = 0; is_large < 2; is_large++) {
        wf_output("counts", count_ids("9001", wf_scalar_int(graph, (1 << 22) + is_large)));
        assert_int_equal(count_occurrences(dumped("loops", NULL), "prefetch"), is_large);
        restart_graph();
    }
}

TEST(a_bad_index_in_any_strip_of_a_prefetching_scatter_is_reported) {
    wf_tensor *ids = wf_input(graph, "ids", WF_INT64, "n, 1");
    wf_output("y", wf_scatter_nd(ids, wf_to_float(wf_index(ids, ":, 0")), WF_SIZES(5000000), NULL));
    int64_t values[9001] = {[4096] = INT64_MIN, [9000] = INT64_MAX};
    wf_array input = wf_array_wrap(WF_INT64, WF_SHAPE(9001, 1), values);
    wf_array output = {0};
    wf_error error;
    assert_int_equal(wf_run(compiled(NULL), &input, 1, &output, 1, NULL, &error),
                     WF_INVALID_ARGUMENT);
    assert_contains(error.message, "index 4096 is");
}

TEST(a_result_that_one_thread_scatters_into_is_filled_by_one_unless_it_is_large) {
    static const char *const sizes[] = {"200000", "8000000"};
    for (size_t i = 0; i < IR_COUNT(sizes); i++) {
        wf_tensor *x = float_input("x", sizes[i]);
        wf_tensor *ids = wf_expand_dims(wf_input(graph, "ids", WF_INT32, sizes[i]), 1);
        wf_output("y", wf_tensor_scatter_nd_update(x, ids, x, NULL));
        wf_error error;
        const char *report = kept_text(wf_dump_report(graph, NULL, &error), &error);
        assert_int_equal(count_occurrences(report, "threads: up to"), i);
        restart_graph();
    }
}

TEST(the_data_of_a_stitch_is_not_joined_first) {
    wf_list ids = WF_LIST(wf_input(graph, "i", WF_INT32, "m"), wf_input(graph, "j", WF_INT32, "n"));
    wf_list data = WF_LIST(float_input("a", "m, 7"), float_input("b", "n, 7"));
    wf_output("y", wf_dynamic_stitch(ids, data));
    assert_int_equal(count_occurrences(dumped("simplify", NULL), "7] = concat("), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        PROGRAM_TEST(counts_are_right_in_any_number_of_blocks_and_strips),
        PROGRAM_TEST(a_few_updates_for_each_result_make_a_few_blocks),
        PROGRAM_TEST(blocks_of_an_unknown_number_of_rows_get_vectors),
        PROGRAM_TEST(short_and_long_rows_add_up_in_order),
        PROGRAM_TEST(an_element_that_no_block_updates_keeps_the_sign_of_its_zero),
        PROGRAM_TEST(single_elements_are_prefetched_only_from_a_very_large_result),
        PROGRAM_TEST(a_bad_index_in_any_strip_of_a_prefetching_scatter_is_reported),
        PROGRAM_TEST(a_result_that_one_thread_scatters_into_is_filled_by_one_unless_it_is_large),
        PROGRAM_TEST(the_data_of_a_stitch_is_not_joined_first),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
