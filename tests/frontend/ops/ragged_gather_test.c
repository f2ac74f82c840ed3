#include "tests/support/ops.h"

#define LONGS(shape, ...) INPUT(WF_INT64, shape, __VA_ARGS__)

TEST(each_row_is_a_range) {
    assert_printed(
        wf_ragged_range(INTS("4", 0, 5, 5, 2), INTS("4", 5, 0, 0, 2), INTS("4", 2, -3, 1, 1)),
        "int32[4, None] [[0, 2, 4], [5, 2], [], []]");
    assert_printed(wf_ragged_range(SCALAR(0), FLOATS("2", 1.25, -1), SCALAR(0.5)),
                   "float32[2, None] [[0.0, 0.5, 1.0], []]");
    assert_printed(wf_ragged_range(SCALAR(1), INTS("", 3), SCALAR(1)), "int32[1, None] [[1, 2]]");
    assert_printed(wf_ragged_range(SCALAR(1), INTS("0", 0), SCALAR(1)), "int32[0, None] []");
}

TEST(a_range_may_span_its_whole_dtype) {
    assert_printed(wf_ragged_range(INPUT(WF_INT8, "2", -128, 127), INPUT(WF_INT8, "2", 127, -128),
                                   INPUT(WF_INT8, "2", 127, -128)),
                   "int8[2, None] [[-128, -1, 126], [127, -1]]");
}

TEST(a_range_must_end) {
    assert_fails(wf_ragged_range(SCALAR(0), SCALAR(3), INTS("2", 1, 0)), "delta of range 1 is 0");
    assert_fails(wf_ragged_range(SCALAR(0), SCALAR(3), FLOATS("1", 0)), "delta of range 0 is 0");
    assert_fails(wf_ragged_range(SCALAR(0), FLOATS("2", 1, NAN), SCALAR(1)), "not finite");
    assert_fails(wf_ragged_range(LONGS("1", INT64_MIN), LONGS("1", INT64_MAX), SCALAR(1)),
                 "range 0 has 2^63 elements or more");
    assert_fails(wf_ragged_range(INTS("1", 0), INTS("2", 1), SCALAR(1)), "must be as many");
    assert_fails(wf_ragged_range(INTS("1, 1", 0), SCALAR(1), SCALAR(1)), "a scalar or a vector");
}

TEST(rows_are_gathered_by_indices_of_any_shape) {
    wf_tensor *x = RAGGED(WF_INT32, "[[[1, 2], []], [], [[3]]]");
    assert_printed(wf_ragged_gather(x, INTS("4", 2, 1, 0, 2)),
                   "int32[4, None, None] [[[3]], [], [[1, 2], []], [[3]]]");
    assert_printed(wf_ragged_gather(x, LONGS("", 0)), "int32[2, None] [[1, 2], []]");
    assert_printed(wf_ragged_gather(x, INTS("0", 0)), "int32[0, None, None] []");
    wf_tensor *blocks = wf_ragged_gather(wf_ragged_values(x), INTS("2, 2", 0, 1, 2, 2));
    assert_printed(wf_ragged_gather(blocks, INTS("2", 1, 0)),
                   "int32[2, None, None] [[[3], [3]], [[1, 2], []]]");
    assert_fails(wf_ragged_gather(x, INTS("2", 0, 3)), "index 1 is 3, which is not in [0, 3)");
}

TEST(indices_may_be_ragged) {
    wf_tensor *indices = RAGGED(WF_INT32, "[[1, 0], []]");
    assert_printed(wf_ragged_gather(RAGGED(WF_STRING, "[['a', 'b'], []]"), indices),
                   "string[2, None, None] [[[], [\"a\", \"b\"]], []]");
    assert_printed(wf_ragged_gather(INTS("2, 2", 1), indices),
                   "int32[2, None, 2] [[[3, 4], [1, 2]], []]");
    assert_printed(wf_ragged_gather(RAGGED(WF_COMPLEX64, "[[], []]"), indices),
                   "complex64[2, None, None] [[[], []], []]");
}

TEST(no_index_names_a_row_of_a_tensor_that_has_none) {
    wf_tensor *x = wf_ragged_from_row_splits(FLOATS("0", 0), INPUT(WF_INT64, "1", 0));
    assert_fails(wf_ragged_row_lengths(wf_ragged_gather(x, INTS("1", 0)), 1),
                 "ragged_gather: index 0 is out of range, since the axis is empty");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_ANY_CODE(each_row_is_a_range),
        WITH_FIXED_SIZES(a_range_may_span_its_whole_dtype),
        WITH_FIXED_SIZES(a_range_must_end),
        WITH_ANY_SIZES(rows_are_gathered_by_indices_of_any_shape),
        WITH_ANY_SIZES(indices_may_be_ragged),
        WITH_ANY_CODE(no_index_names_a_row_of_a_tensor_that_has_none),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
