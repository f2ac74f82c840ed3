// Reductions and running totals.
#include "tests/support/ops.h"

TEST(a_reduction_removes_or_keeps_its_axes) {
    wf_tensor *x = INTS("2, 2, 2", 1);
    assert_tensor(wf_reduce_sum(x, WF_AXES(0, -1), NULL), "int32[2]", 14, 22);
    assert_tensor(wf_reduce_prod(x, WF_AXES(1), WF_KEEPDIMS), "int32[2, 1, 2]", 3, 8, 35, 48);
    assert_tensor(wf_reduce_max(x, WF_ALL_AXES, NULL), "int32[]", 8);
    assert_tensor(wf_reduce_min(INTS("2", 1), WF_NO_AXES, NULL), "int32[2]", 1, 2);
    assert_fails(wf_reduce_sum(x, WF_AXES(3), NULL), "reduce_sum: axis 3 is out of range");
}

TEST(an_empty_reduction_gives_its_identity) {
    wf_tensor *x = FLOATS("0", 0);
    wf_list results =
        WF_LIST(wf_reduce_sum(x, WF_ALL_AXES, NULL), wf_reduce_prod(x, WF_ALL_AXES, NULL),
                wf_reduce_max(x, WF_ALL_AXES, NULL), wf_reduce_min(x, WF_ALL_AXES, NULL),
                wf_reduce_mean(x, WF_ALL_AXES, NULL));
    assert_tensor(wf_stack(results, 0), "float32[5]", 0, 1, -INFINITY, INFINITY, NAN);
    assert_tensor(wf_reduce_mean(INTS("0", 0), WF_ALL_AXES, NULL), "int32[]", 0);
}

TEST(bools_and_nonzeros_are_counted) {
    wf_tensor *x = BOOLS("3, 2", 0, 0, 0, 1, 1, 1);
    assert_tensor(wf_reduce_all(x, WF_AXES(1), NULL), "bool[3]", 0, 0, 1);
    assert_tensor(wf_reduce_any(x, WF_AXES(1), NULL), "bool[3]", 0, 1, 1);
    assert_tensor(wf_count_nonzero(FLOATS("4", 0, -0.0, NAN, 2), WF_ALL_AXES, WF_KEEPDIMS),
                  "int64[1]", 2);
    assert_fails(wf_reduce_sum(x, WF_ALL_AXES, NULL), "not bool[3, 2]");
}

TEST(an_integer_mean_truncates_and_never_overflows) {
    assert_tensor(wf_reduce_mean(INPUT(WF_INT8, "2, 2", 127, 126, -128, -127), WF_AXES(1), NULL),
                  "int8[2]", 126, -127);
    wf_tensor *x = INPUT(WF_INT64, "3, 3", INT64_MAX, INT64_MAX, INT64_MAX - 1, INT64_MIN,
                         INT64_MIN, INT64_MIN + 1, INT64_MAX, INT64_MIN, -6);
    assert_tensor(wf_reduce_mean(x, WF_AXES(1), NULL), "int64[3]", INT64_MAX - 1, INT64_MIN + 1,
                  -2);
    assert_tensor(
        wf_reduce_mean(INPUT(WF_UINT64, "2", UINT64_MAX, UINT64_MAX - 3), WF_ALL_AXES, NULL),
        "uint64[]", UINT64_MAX - 2);
}

TEST(moments_stay_accurate_far_from_zero) {
    wf_mean_and_variance moments = wf_moments(FLOATS("1, 4", 100000), WF_AXES(1), WF_KEEPDIMS);
    assert_tensor(moments.mean, "float32[1, 1]", 100001.5);
    assert_tensor(moments.variance, "float32[1, 1]", 1.25);
    assert_tensor(wf_reduce_mean(INPUT(WF_COMPLEX64, "2", 1), WF_ALL_AXES, NULL), "complex64[]", 2,
                  3);
}

TEST(logsumexp_survives_large_and_infinite_values) {
    wf_tensor *x = FLOATS("3, 2", 1000, 1000, -INFINITY, -INFINITY, INFINITY, 0);
    assert_tensor(wf_reduce_logsumexp(x, WF_AXES(1), NULL), "float32[3]", 1000 + M_LN2, -INFINITY,
                  INFINITY);
}

TEST(the_lowest_index_wins_and_nan_never_does) {
    wf_tensor *x = FLOATS("2, 3", NAN, 5, 5, 2, 1, NAN);
    assert_tensor(wf_argmax(x, 1, NULL), "int64[2]", 1, 0);
    assert_tensor(wf_argmin(x, 0, &(wf_arg_options){.output_type = WF_INT32}), "int32[3]", 1, 1, 0);
    assert_tensor(wf_argmax(BOOLS("3", 0, 1, 1), 0, NULL), "int64[]", 1);
    assert_fails(wf_argmax(FLOATS("2, 0", 0), 1, NULL), "axis 1 of float32[2, 0] is empty");
    assert_fails(wf_argmax(FLOATS("129", 0), 0, &(wf_arg_options){WF_INT8}),
                 "int8 cannot hold every index");
    assert_fails(wf_argmax(FLOATS("2", 0), 0, &(wf_arg_options){WF_FLOAT32}), "must be an integer");
}

TEST(running_totals_can_be_exclusive_and_reversed) {
    wf_tensor *x = INTS("2, 3", 1);
    assert_tensor(wf_cumsum(x, 0, NULL), "int32[2, 3]", 1, 2, 3, 5, 7, 9);
    assert_tensor(wf_cumsum(x, 1, &(wf_cumulative_options){.reverse = true}), "int32[2, 3]", 6, 5,
                  3, 15, 11, 6);
    assert_tensor(wf_cumprod(x, -1, &(wf_cumulative_options){.exclusive = true}), "int32[2, 3]", 1,
                  1, 2, 1, 4, 20);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_ANY_SIZES(a_reduction_removes_or_keeps_its_axes),
        WITH_ANY_SIZES(an_empty_reduction_gives_its_identity),
        WITH_FIXED_SIZES(bools_and_nonzeros_are_counted),
        WITH_ANY_SIZES(an_integer_mean_truncates_and_never_overflows),
        WITH_ANY_SIZES(moments_stay_accurate_far_from_zero),
        WITH_FIXED_SIZES(logsumexp_survives_large_and_infinite_values),
        WITH_ANY_SIZES(the_lowest_index_wins_and_nan_never_does),
        WITH_ANY_SIZES(running_totals_can_be_exclusive_and_reversed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
