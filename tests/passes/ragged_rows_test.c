// Work on ragged rows: one kernel, with the values that plain loops give.
#include <string.h>

#include "runtime/abi.h"
#include "tests/support/graph_text.h"
#include "tests/support/programs.h"

enum {
    VALUES = 40000,
    TILES = 10,
};

// Rows of many lengths, with gaps between their ids. One of them holds half of the values.
static int64_t id_of(int64_t position) {
    int64_t early = position < VALUES / 2 ? position : VALUES / 2;
    return (early * early / 90000) + (early / 7) + (position == VALUES - 1 ? 3000 : 0);
}

static void build_softmax(const char *sizes) {
    wf_tensor *x = float_input("x", sizes);
    wf_tensor *ids = wf_input(graph, "ids", WF_INT64, "n");
    wf_tensor *e = wf_exp(wf_subtract(x, wf_gather(wf_segment_max(x, ids), ids, 0, NULL)));
    wf_output("y", wf_divide(e, wf_gather(wf_segment_sum(e, ids), ids, 0, NULL)));
}

static void assert_softmax(const float *x, const float *y, int64_t width) {
    for (int64_t start = 0, end = 0; start < VALUES; start = end) {
        while (end < VALUES && id_of(end) == id_of(start)) {
            end++;
        }
        for (int64_t column = 0; column < width; column++) {
            double total = 0;
            for (int64_t i = start; i < end; i++) {
                total += exp((double)x[(i * width) + column]);
            }
            for (int64_t i = start; i < end; i++) {
                double ratio =
                    y[(i * width) + column] * total / exp((double)x[(i * width) + column]);
                assert_true(fabs(ratio - 1) < 1e-5);
            }
        }
    }
}

static void check_softmax(wf_shape shape, int threads) {
    static int64_t ids[VALUES];
    for (int64_t i = 0; i < VALUES; i++) {
        ids[i] = id_of(i);
    }
    wf_array inputs[] = {sample_floats(shape), wf_array_wrap(WF_INT64, WF_SHAPE(VALUES), ids)};
    wf_array y = {0};
    assert_int_equal(
        wf_run(compiled(NULL), inputs, 2, &y, 1, &(wf_run_options){.threads = threads}, NULL),
        WF_OK);
    assert_softmax(inputs[0].data, y.data, wf_array_count(&y) / VALUES);
    wf_array_release(&y);
}

static void check_lengths(const wf_program *program, int64_t usual_length, int threads) {
    static int64_t ids[VALUES];
    static int32_t lengths[VALUES + 1];
    memset(lengths, 0, sizeof(lengths));
    for (int64_t i = 0; i < VALUES; i++) {
        ids[i] = (i + id_of(i)) / usual_length * VALUES / (VALUES + id_of(VALUES - 1));
        lengths[ids[i]]++;
    }
    wf_array found = run_on(program, wf_array_wrap(WF_INT64, WF_SHAPE(VALUES), ids),
                            &(wf_run_options){.threads = threads});
    assert_int_equal(wf_array_count(&found), ids[VALUES - 1] + 1);
    assert_memory_equal(found.data, lengths, (size_t)wf_array_count(&found) * sizeof(*lengths));
}

TEST(rows_of_any_usual_length_end_where_their_ids_do) {
    wf_tensor *ids = wf_input(graph, "ids", WF_INT64, "n");
    wf_output("lengths", wf_segment_sum(wf_to_int32(wf_ones_like(ids)), ids));
    const wf_program *program = compiled(NULL);
    static const int64_t usual_lengths[] = {1, 3, 5, 9, 17, 100, 7000, 90000};
    for (size_t i = 0; i < IR_COUNT(usual_lengths); i++) {
        check_lengths(program, usual_lengths[i], 1);
        check_lengths(program, usual_lengths[i], 3);
    }
}

TEST(a_softmax_over_sorted_ids_is_one_kernel_after_its_splits) {
    build_softmax("n");
    const char *after_splits = strstr(dumped("kernels", NULL), "= call(");
    assert_int_equal(count_occurrences(after_splits, "kernel"), 1);
    assert_int_equal(count_occurrences(dumped("loops", NULL), "row_ids"), 0);
    check_softmax(WF_SHAPE(VALUES), 1);
    check_softmax(WF_SHAPE(VALUES), 3);
}

TEST(a_row_is_reduced_once_even_if_rows_are_as_many_as_values) {
    wf_tensor *x = wf_ragged_from_row_lengths(float_input("x", "n"),
                                              wf_input(graph, "lengths", WF_INT64, "n"));
    wf_output("y", wf_ragged_values(wf_subtract(x, wf_reduce_max(x, WF_AXES(1), WF_KEEPDIMS))));
    assert_contains(dumped("kernels", NULL), "a long segment could be recomputed");
}

TEST(ragged_rows_may_have_columns) {
    build_softmax("n, 5");
    check_softmax(WF_SHAPE(VALUES, 5), 3);
}

TEST(ids_that_another_loop_needs_are_stored) {
    wf_tensor *ids = INTS("5", 0, 0, 2, 2, 2);
    wf_tensor *totals = wf_gather(wf_segment_sum(FLOATS("5", 1), ids), ids, 0, NULL);
    assert_tensor(wf_add(totals, wf_reverse(totals, WF_AXES(0))), "float32[5]", 15, 15, 24, 15, 15);
}

TEST(shares_of_tiles_hold_about_as_many_values) {
    static int64_t splits[(TILES * 100) + 1];
    int64_t count = (int64_t)IR_COUNT(splits);
    for (int64_t row = 1; row < count; row++) {
        splits[row] = splits[row - 1] + (row <= 200 ? 10000 : 1);
    }
    assert_int_equal(wf_rt_balance(splits, count, 0, TILES), 0);
    assert_int_equal(wf_rt_balance(splits, count, TILES / 2, TILES), 1);
    assert_int_equal(wf_rt_balance(splits, count, TILES, TILES), TILES);
}

TEST(shares_cover_every_tile_whatever_the_splits_are) {
    const int64_t splits[] = {5, INT64_MAX, -7, INT64_MIN, 300, 2, 90, INT64_MAX};
    for (int64_t count = 2; count <= (int64_t)IR_COUNT(splits); count++) {
        for (int64_t share = 0; share < TILES; share++) {
            assert_in_range(wf_rt_balance(splits, count, share, TILES), 0,
                            wf_rt_balance(splits, count, share + 1, TILES));
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        PROGRAM_TEST(rows_of_any_usual_length_end_where_their_ids_do),
        PROGRAM_TEST(a_softmax_over_sorted_ids_is_one_kernel_after_its_splits),
        PROGRAM_TEST(a_row_is_reduced_once_even_if_rows_are_as_many_as_values),
        PROGRAM_TEST(ragged_rows_may_have_columns),
        WITH_ANY_CODE(ids_that_another_loop_needs_are_stored),
        cmocka_unit_test(shares_of_tiles_hold_about_as_many_values),
        cmocka_unit_test(shares_cover_every_tile_whatever_the_splits_are),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
