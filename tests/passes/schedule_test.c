// Which axis becomes the lanes of vectors, as the accesses in the loops show.
#include <math.h>
#include <string.h>

#include "tests/support/graph_text.h"
#include "tests/support/programs.h"

static const char *loops_for(const char *cpu) {
    return dumped("loops", &(wf_compile_options){.cpu = cpu});
}

static void assert_whole_contiguous_vectors(void) {
    static const char *const cases[][3] = {
        {"x86-64-v3", "load float32x8 input0", "store float32x8 output0"},
        {"x86-64-v4", "load float32x16 input0", "store float32x16 output0"},
    };
    for (size_t i = 0; i < IR_COUNT(cases); i++) {
        const char *loops = loops_for(cases[i][0]);
        assert_contains(loops, cases[i][1]);
        assert_contains(loops, cases[i][2]);
        assert_int_equal(count_occurrences(loops, " stride "), 0);
    }
}

TEST(elementwise_work_on_narrow_rows_runs_as_one_long_row) {
    wf_output("y", wf_exp(float_input("x", "n, 3")));
    assert_whole_contiguous_vectors();
}

TEST(sums_of_narrow_rows_put_the_rows_in_lanes) {
    wf_output("y", wf_reduce_sum(float_input("x", "4096, 3"), WF_AXES(1), NULL));
    assert_whole_contiguous_vectors();
    assert_contains(loops_for("x86-64-v3"), " picks ");
}

TEST(sums_of_columns_put_the_columns_in_lanes) {
    wf_output("y", wf_reduce_sum(float_input("x", "100, 512"), WF_AXES(0), NULL));
    assert_whole_contiguous_vectors();
}

TEST(sums_of_transposed_rows_follow_the_input_layout) {
    wf_tensor *turned = wf_transpose(float_input("x", "100, 512"), WF_ALL_AXES);
    wf_output("y", wf_reduce_sum(wf_exp(turned), WF_AXES(1), NULL));
    assert_whole_contiguous_vectors();
}

TEST(transposing_narrow_rows_shuffles_whole_vectors) {
    wf_output("y", wf_transpose(float_input("x", "4096, 3"), WF_ALL_AXES));
    assert_whole_contiguous_vectors();
}

TEST(without_optimisation_there_are_no_vectors) {
    wf_output("y", wf_exp(float_input("x", "n")));
    const char *loops = dumped("loops", &(wf_compile_options){.unoptimized = true});
    assert_contains(loops, "load float32 input0");
    assert_int_equal(count_occurrences(loops, "float32x"), 0);
}

// Stores that bypass the caches need aligned addresses, which a caller's output may not have.
TEST(an_output_larger_than_the_caches_is_right_at_any_alignment) {
    enum {
        COUNT = 12000001
    };
    wf_output("y", wf_negative(float_input("x", "12000001")));
    const wf_program *program = compiled(NULL);
    wf_array input = sample_floats(WF_SHAPE(COUNT));
    for (int offset = 0; offset < 2; offset++) {
        float *values = (float *)sample_floats(WF_SHAPE(COUNT + 1)).data + offset;
        wf_array output = wf_array_buffer(values, COUNT * sizeof(float));
        assert_int_equal(wf_run(program, &input, 1, &output, 1, NULL, NULL), WF_OK);
        int64_t wrong = 0;
        for (int64_t i = 0; i < COUNT; i++) {
            wrong += values[i] != -((const float *)input.data)[i];
        }
        assert_int_equal(wrong, 0);
    }
}

TEST(the_lanes_past_the_end_of_a_tail_fail_no_check) {
    wf_output("y", wf_floordiv(SCALAR(12), wf_input(graph, "x", WF_INT32, "n")));
    wf_array input = wf_array_wrap(WF_INT32, WF_SHAPE(3), (int32_t[]){1, 2, 3});
    assert_memory_equal(run_on(compiled(NULL), input, NULL).data, ((int32_t[]){12, 6, 4}),
                        input.capacity);
}

TEST(an_axis_runs_in_groups_even_if_they_leave_a_remainder) {
    wf_tensor *x = float_input("x", "n");
    wf_tensor *thrice = wf_tile(wf_expand_dims(wf_negative(x), 1), WF_SIZES(1, 3));
    wf_output("y", wf_index(wf_reshape(thrice, WF_SIZES(-1)), ":-1"));
    assert_whole_contiguous_vectors();
    const wf_program *program = compiled(NULL);
    static const int64_t counts[] = {0, 1, 2, 17, 30011};
    for (size_t i = 0; i < IR_COUNT(counts); i++) {
        wf_array input = sample_floats(WF_SHAPE(counts[i]));
        const float *values = run_on(program, input, NULL).data;
        for (int64_t k = 0; k < (3 * counts[i]) - 1; k++) {
            assert_true(values[k] == -((const float *)input.data)[k / 3]);
        }
    }
}

static void parse_graph(const char *text) {
    assert_int_equal(wf_parse(graph, text, strlen(text), NULL), WF_OK);
}

TEST(groups_that_leave_no_remainder_check_nothing_past_the_end) {
    parse_graph("weft 1 graph {"
                "%x: int32[n] = input(\"x\")"
                "%zero: int32[1] = constant([0])"
                "%zeros: int32[n] = broadcast(%zero)"
                "%ok = less(%zeros, %x)"
                "%checked = check(%ok, %x, \"element {} is {}\")"
                "%column: int32[n, 1] = reshape(%checked)"
                "%pairs: int32[n, 2] = broadcast(%column)"
                "%twice: int32[2*n] = reshape(%pairs)"
                "%y: int32[min(2*n, 1001)] = slice(%twice, starts=[0]) }");
    assert_contains(dumped("loops", NULL), "_left");
    wf_array input = wf_array_wrap(WF_INT32, WF_SHAPE(2), (int32_t[]){5, 6, -1});
    assert_memory_equal(run_on(compiled(NULL), input, NULL).data, ((int32_t[]){5, 5, 6, 6}),
                        2 * input.capacity);
}

// The two reductions have one variable, and only the first has no loop inside it.
TEST(a_sum_of_segments_after_a_plain_reduction_gives_each_segment_its_own_length) {
    enum {
        ROWS = 100,
        COLUMNS = 8
    };
    parse_graph("weft 1 graph {"
                "%x: float32[100, 8] = input(\"x\")"
                "%count: int64[100] = iota()"
                "%column: int64[100, 1] = reshape(%count)"
                "%ends: int64[100, 8] = broadcast(%column)"
                "%zero: int64[1, 1] = constant([0])"
                "%starts: int64[100, 8] = broadcast(%zero)"
                "%most = reduce(%x, maximum, axis=0)"
                "%scale: float32[100, 8] = broadcast(%most)"
                "%sums = segment(%x, %starts, %ends, sum, axis=0)"
                "%scaled = multiply(%sums, %scale)"
                "%y = reduce(%scaled, sum, axis=0) }");
    float ones[ROWS * COLUMNS];
    for (size_t i = 0; i < IR_COUNT(ones); i++) {
        ones[i] = 1;
    }
    wf_array input = wf_array_wrap(WF_FLOAT32, WF_SHAPE(ROWS, COLUMNS), ones);
    const float *totals = run_on(compiled(NULL), input, NULL).data;
    for (int i = 0; i < COLUMNS; i++) {
        assert_int_equal(totals[i], ROWS * (ROWS - 1) / 2);
    }
}

TEST(a_block_may_be_longer_than_an_axis_of_one_element) {
    parse_graph("weft 1 graph {"
                "%x: int32[2, 1] = input(\"x\")"
                "%y = reduce(%x, sum, axis=1, block=4) }");
    wf_array input = wf_array_wrap(WF_INT32, WF_SHAPE(2, 1), (int32_t[]){5, 6});
    const wf_program *program = compiled(&(wf_compile_options){.unoptimized = true});
    assert_memory_equal(run_on(program, input, NULL).data, input.data, input.capacity);
}

TEST(an_empty_axis_that_might_have_broadcast_is_not_read) {
    wf_tensor *sum = wf_add(float_input("x", "n, p"), float_input("y", "n, q"));
    wf_output("most", wf_reduce_max(sum, WF_AXES(1), NULL));
    wf_array empty = wf_array_wrap(WF_FLOAT32, WF_SHAPE(3, 0), NULL);
    wf_array most = {0};
    assert_int_equal(wf_run(compiled(NULL), (wf_array[]){empty, empty}, 2, &most, 1, NULL, NULL),
                     WF_OK);
    assert_true(((const float *)most.data)[2] == -INFINITY);
    wf_array_release(&most);
}

TEST(an_empty_gather_from_an_empty_slice_reads_nothing) {
    parse_graph("weft 1 graph {"
                "%x: float32[8, n] = input(\"x\")"
                "%table: float32[1, 3] = constant([1, 2, 3])"
                "%some: float32[1, min(n, 3)] = slice(%table, starts=[0, 0])"
                "%rows: float32[8, min(n, 3)] = broadcast(%some)"
                "%far: int64[1, 1] = constant([1099511627776])"
                "%indices: int64[8, n] = broadcast(%far)"
                "%chosen = gather(%rows, %indices, axis=1)"
                "%sums = add(%chosen, %x)"
                "%y = reduce(%sums, maximum, axis=1) }");
    wf_array most = run_on(compiled(NULL), sample_floats(WF_SHAPE(8, 0)), NULL);
    assert_true(*(const float *)most.data == -INFINITY);
}

// The images share the filter, so their axis is jammed.
TEST(a_tile_with_scratch_does_not_grow_to_a_whole_small_batch) {
    wf_tensor *x = float_input("x", "4, 200, 300, 1");
    wf_tensor *slopes = wf_depthwise_conv2d(x, float_input("filter", "3, 3, 1, 2"), NULL);
    wf_output("y", wf_reduce_sum(wf_square(slopes), WF_AXES(3), NULL));
    assert_in_range(SCRATCH_BYTES(compiled(NULL), WF_SHAPE(4, 200, 300, 1), WF_SHAPE(3, 3, 1, 2)),
                    0, 64 << 10);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        PROGRAM_TEST(elementwise_work_on_narrow_rows_runs_as_one_long_row),
        PROGRAM_TEST(sums_of_narrow_rows_put_the_rows_in_lanes),
        PROGRAM_TEST(sums_of_columns_put_the_columns_in_lanes),
        PROGRAM_TEST(sums_of_transposed_rows_follow_the_input_layout),
        PROGRAM_TEST(transposing_narrow_rows_shuffles_whole_vectors),
        PROGRAM_TEST(without_optimisation_there_are_no_vectors),
        PROGRAM_TEST(an_output_larger_than_the_caches_is_right_at_any_alignment),
        PROGRAM_TEST(the_lanes_past_the_end_of_a_tail_fail_no_check),
        PROGRAM_TEST(an_axis_runs_in_groups_even_if_they_leave_a_remainder),
        PROGRAM_TEST(groups_that_leave_no_remainder_check_nothing_past_the_end),
        PROGRAM_TEST(a_sum_of_segments_after_a_plain_reduction_gives_each_segment_its_own_length),
        PROGRAM_TEST(a_block_may_be_longer_than_an_axis_of_one_element),
        PROGRAM_TEST(an_empty_axis_that_might_have_broadcast_is_not_read),
        PROGRAM_TEST(an_empty_gather_from_an_empty_slice_reads_nothing),
        PROGRAM_TEST(a_tile_with_scratch_does_not_grow_to_a_whole_small_batch),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
