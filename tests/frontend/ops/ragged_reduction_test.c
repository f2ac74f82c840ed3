#include <float.h>

#include "tests/support/ops.h"

#define ROWS RAGGED_FLOATS(1, "[[1, 2, 3], [], [4], [5, 6]]")
#define DEEP RAGGED_INTS(2, "[[[1, 2], [3]], [], [[4], [], [5, 6, 7]]]")
#define PAIRS RAGGED_INTS(1, "[[[1, 2], [3, 4]], [], [[5, 6]]]")

TEST(each_row_is_reduced_and_an_empty_one_gives_a_finite_identity) {
    wf_tensor *x = ROWS;
    assert_tensor(wf_reduce_sum(x, WF_AXES(1), WF_KEEPDIMS), "float32[4, 1]", 6, 0, 4, 11);
    assert_tensor(wf_reduce_prod(x, WF_AXES(-1), NULL), "float32[4]", 6, 1, 4, 30);
    assert_tensor(wf_reduce_max(x, WF_AXES(1), NULL), "float32[4]", 3, -FLT_MAX, 4, 6);
    assert_tensor(wf_reduce_min(x, WF_AXES(1), NULL), "float32[4]", 1, FLT_MAX, 4, 5);
    assert_tensor(wf_reduce_mean(x, WF_AXES(1), NULL), "float32[4]", 2, NAN, 4, 5.5);
    wf_tensor *is_large = wf_greater(x, SCALAR(2));
    assert_tensor(wf_reduce_all(is_large, WF_AXES(1), NULL), "bool[4]", 0, 1, 1, 1);
    assert_tensor(wf_reduce_any(is_large, WF_AXES(1), NULL), "bool[4]", 1, 0, 1, 1);
    assert_fails(wf_reduce_sum(x, WF_AXES(2), NULL), "axis 2 is out of range");
    assert_fails(wf_reduce_all(ROWS, WF_AXES(1), NULL), "expected bools");
}

TEST(an_outer_axis_combines_the_same_positions) {
    wf_tensor *x = DEEP;
    assert_tensor(wf_reduce_mean(ROWS, WF_AXES(0), WF_KEEPDIMS), "float32[1, 3]", 10.0L / 3, 4, 3);
    assert_nested(wf_reduce_sum(x, WF_AXES(0), NULL), "[[5, 2], [3], [5, 6, 7]]");
    assert_nested(wf_reduce_prod(x, WF_AXES(1), WF_KEEPDIMS), "[[[3, 2]], [[]], [[20, 6, 7]]]");
    assert_nested(wf_reduce_all(wf_greater(x, SCALAR(1)), WF_AXES(1), NULL),
                  "[[false, true], [], [true, true, true]]");
    assert_empty(wf_reduce_sum(RAGGED_INTS(1, "[[], []]"), WF_AXES(0), NULL), "int32[0]");
}

TEST(several_axes_and_dense_ones_can_be_reduced) {
    wf_tensor *x = DEEP;
    assert_tensor(wf_reduce_sum(x, WF_AXES(0, 2), NULL), "int32[3]", 7, 3, 18);
    assert_tensor(wf_reduce_max(x, WF_ALL_AXES, WF_KEEPDIMS), "int32[1, 1, 1]", 7);
    assert_tensor(wf_reduce_mean(x, WF_AXES(1, 2), NULL), "float64[3]", 2, NAN, 5.5);
    assert_nested(wf_count_nonzero(x, WF_AXES(2), NULL), "[[2, 1], [], [1, 0, 3]]");
    assert_nested(wf_reduce_mean(PAIRS, WF_AXES(2), NULL), "[[1.5, 3.5], [], [5.5]]");
    assert_tensor(wf_reduce_sum(PAIRS, WF_AXES(1), NULL), "int32[3, 2]", 4, 6, 0, 0, 5, 6);
}

TEST(complex_rows_have_products) {
    wf_tensor *z = wf_complex(RAGGED_FLOATS(1, "[[1, 2], [], [3]]"), SCALAR(1));
    assert_tensor(wf_reduce_prod(z, WF_AXES(1), NULL), "complex64[3]", 1, 3, 1, 0, 3, 1);
    assert_tensor(wf_reduce_prod(z, WF_AXES(0), NULL), "complex64[2]", 2, 4, 2, 1);
}

TEST(softmax_and_moments_compare_each_element_with_its_group) {
    wf_tensor *logits = RAGGED_FLOATS(2, "[[[900, 900], []], [], [[-5], [1, -inf]]]");
    assert_nested(wf_softmax(logits), "[[[0.5, 0.5], []], [], [[1], [1, 0]]]");
    assert_nested(wf_log_softmax(logits), "[[[-0.6931472, -0.6931472], []], [], [[0], [0, -inf]]]");
    assert_nested(wf_reduce_logsumexp(logits, WF_AXES(2), NULL),
                  "[[900.69315, -inf], [], [-5, 1]]");
    assert_tensor(wf_moments(ROWS, WF_AXES(0), NULL).variance, "float32[3]", 26.0L / 9, 4, 0);
}

TEST(running_totals_start_afresh_in_each_row) {
    assert_nested(wf_cumsum(RAGGED_FLOATS(1, "[[1e30, inf], [], [1, 2, 3]]"), 1, NULL),
                  "[[1e30, inf], [], [1, 3, 6]]");
    assert_nested(wf_cumprod(DEEP, 2, &(wf_cumulative_options){.exclusive = true, .reverse = true}),
                  "[[[2, 1], [1]], [], [[1], [], [42, 7, 1]]]");
    assert_nested(wf_cumsum(ROWS, 0, NULL), "[[1, 2, 3], [], [5], [10, 8]]");
    assert_nested(wf_cumsum(PAIRS, 2, NULL), "[[[1, 3], [3, 7]], [], [[5, 11]]]");
}

// Padded to its bounding shape, this tensor would have 10^11 elements.
TEST(one_long_row_among_empty_ones_is_not_padded) {
    enum {
        COUNT = 300000
    };
    wf_tensor *count = INPUT(WF_INT64, "", COUNT);
    wf_tensor *rows = wf_range(SCALAR(0), count, SCALAR(1));
    wf_tensor *lengths = wf_where(wf_equal(rows, SCALAR(7)), count, SCALAR(0));
    wf_tensor *x = wf_ragged_from_row_lengths(wf_ones_like(rows), lengths);
    x = wf_index(wf_concat(WF_LIST(x, wf_cumsum(x, 1, NULL)), 1), ":, ::-2");
    x = wf_subtract(x, wf_reduce_min(x, WF_AXES(1), WF_KEEPDIMS));
    assert_tensor(wf_reduce_sum(wf_reduce_sum(x, WF_AXES(0), NULL), WF_ALL_AXES, NULL), "int64[]",
                  0.25L * COUNT * COUNT);
}

TEST(a_batch_of_one_stays_ragged_like_any_other) {
    wf_tensor *x = RAGGED(WF_INT32, "[[[1, 2], [3]]]");
    assert_printed(wf_reduce_sum(x, WF_AXES(1), NULL), "int32[1, None] [[4, 2]]");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_ANY_CODE(each_row_is_reduced_and_an_empty_one_gives_a_finite_identity),
        WITH_ANY_CODE(an_outer_axis_combines_the_same_positions),
        WITH_ANY_CODE(several_axes_and_dense_ones_can_be_reduced),
        WITH_FIXED_SIZES(complex_rows_have_products),
        WITH_ANY_CODE(softmax_and_moments_compare_each_element_with_its_group),
        WITH_ANY_CODE(running_totals_start_afresh_in_each_row),
        WITH_FIXED_SIZES(one_long_row_among_empty_ones_is_not_padded),
        WITH_ANY_SIZES(a_batch_of_one_stays_ragged_like_any_other),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
