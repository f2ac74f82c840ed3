#include "tests/support/ops.h"

#define LONGS(shape, ...) INPUT(WF_INT64, shape, __VA_ARGS__)

static const char rows[] = "int32[3, None] [[1, 2], [], [3]]";
static const char nested[] = "[[[0, 1, 2]], [], [[3], [], [4, 5]]]";

TEST(splits_lengths_and_ids_make_the_same_rows) {
    wf_tensor *values = INTS("3", 1);
    assert_printed(wf_ragged_from_row_splits(values, INTS("4", 0, 2, 2, 3)), rows);
    assert_printed(wf_ragged_from_row_lengths(values, LONGS("3", 2, 0, 1)), rows);
    assert_printed(wf_ragged_from_row_ids(values, INTS("3", 0, 0, 2), NULL), rows);
    wf_ragged_row_ids_options options = {.nrows = INTS("", 4)};
    assert_printed(wf_ragged_from_row_ids(values, LONGS("3", 1, 1, 2), &options),
                   "int32[4, None] [[], [1, 2], [3], []]");
    assert_printed(wf_ragged_from_row_ids(INTS("0", 0), INTS("0", 0), NULL), "int32[0, None] []");
}

TEST(values_may_be_ragged_or_have_more_axes) {
    assert_printed(
        wf_ragged_from_row_lengths(RAGGED(WF_STRING, "[['a'], [], ['b', '']]"), INTS("2", 1, 2)),
        "string[2, None, None] [[[\"a\"]], [[], [\"b\", \"\"]]]");
    assert_printed(wf_ragged_from_row_splits(INTS("2, 2", 1), INTS("3", 0, 0, 2)),
                   "int32[2, None, 2] [[], [[1, 2], [3, 4]]]");
}

static wf_tensor *split_three(wf_tensor *splits) {
    return wf_ragged_from_row_splits(INTS("3", 1), splits);
}

TEST(a_bad_split_is_reported_with_its_position_and_value) {
    assert_fails(split_three(INTS("2", 1, 3)), "row split 0 is 1, but the first must be 0");
    assert_fails(split_three(INTS("4", 0, 2, 1, 3)),
                 "split 2 is 1, which is less than the one before");
    assert_fails(split_three(INTS("2", 0, 9)), "split 1 is 9, but the last must be");
    assert_fails(split_three(INTS("2", 0, 2)),
                 "is 2, but the last must be the number of values, 3");
    assert_fails(split_three(INTS("0", 0)), "there is no row split");
    assert_fails(split_three(FLOATS("2", 0, 3)), "must be of an integer dtype");
    assert_fails(split_three(RAGGED(WF_INT32, "[[0, 3]]")), "must be a dense tensor");
}

TEST(a_bad_split_is_found_by_a_reader_of_other_rows) {
    wf_tensor *x = split_three(LONGS("5", 0, 1, 1, -4e18L, 3));
    assert_fails(wf_ragged_gather(x, INTS("", 0)), "row split 3 is -4000000000000000000");
}

TEST(bad_lengths_and_ids_are_reported) {
    assert_fails(wf_ragged_from_row_lengths(INTS("3", 1), INTS("2", 4, -1)),
                 "row length 1 is -1, which is negative");
    assert_fails(wf_ragged_from_row_lengths(INTS("3", 1), INTS("2", 1, 1)),
                 "the row lengths add up to 2, but there are 3 values");
    assert_fails(wf_ragged_from_row_lengths(INTS("3", 1), LONGS("3", INT64_MAX, INT64_MAX, 5)),
                 "add up to 2^63 or more");
    assert_fails(wf_ragged_from_row_ids(INTS("3", 1), INTS("3", 0, 2, 1), NULL),
                 "row id 2 is 1, which is less than the one before");
    assert_fails(wf_ragged_from_row_ids(INTS("2", 1), INTS("2", -1, 0), NULL), "is negative");
    assert_fails(wf_ragged_from_row_ids(INTS("3", 1), INTS("2", 0), NULL),
                 "2 row ids for 3 values");
    wf_ragged_row_ids_options options = {.nrows = INTS("", 2)};
    assert_fails(wf_ragged_from_row_ids(INTS("2", 1), INTS("2", 1, 2), &options),
                 "row id 1 is 2, but there are 2 rows");
}

TEST(a_ragged_tensor_comes_apart) {
    wf_tensor *x = RAGGED(WF_INT32, nested);
    assert_printed(wf_ragged_values(x), "int32[4, None] [[0, 1, 2], [3], [], [4, 5]]");
    assert_tensor(wf_ragged_flat_values(x), "int32[6]", 0, 1, 2, 3, 4, 5);
    assert_tensor(wf_ragged_row_splits(x), "int64[4]", 0, 1, 1, 4);
    assert_tensor(wf_ragged_row_lengths(x, 1), "int64[3]", 1, 0, 3);
    assert_printed(wf_ragged_row_lengths(x, -1), "int64[3, None] [[3], [], [1, 0, 2]]");
    assert_tensor(wf_ragged_row_ids(x), "int64[4]", 0, 2, 2, 2);
    assert_tensor(wf_ragged_nrows(x), "int64[]", 3);
    assert_tensor(wf_ragged_bounding_shape(x), "int64[3]", 3, 3, 3);
    assert_tensor(wf_ragged_bounding_shape(RAGGED(WF_INT32, "[[], []]")), "int64[2]", 2, 0);
    assert_fails(wf_ragged_row_lengths(x, 0), "has no rows");
    assert_fails(wf_ragged_values(INTS("2", 0)), "x must be a ragged tensor, but is int32[");
}

TEST(flat_values_can_be_replaced_by_as_many) {
    wf_tensor *x = RAGGED(WF_INT32, "[[1], [], [2]]");
    assert_printed(wf_ragged_with_flat_values(x, BOOLS("2, 1", 1, 0)),
                   "bool[3, None, 1] [[[true]], [], [[false]]]");
    assert_fails(wf_ragged_with_flat_values(x, INTS("3", 0)), "cannot replace the flat values");
}

TEST(the_kind_and_the_shape_can_be_read) {
    wf_tensor *x = wf_ragged_constant(graph, WF_FLOAT32, nested, NULL);
    assert_int_equal(wf_tensor_kind(x), WF_RAGGED);
    assert_int_equal(wf_tensor_kind(wf_ragged_to_sparse(x)), WF_SPARSE);
    assert_int_equal(wf_tensor_kind(wf_ragged_flat_values(x)), WF_DENSE);
    assert_int_equal(wf_ragged_rank(x), 2);
    assert_int_equal(wf_ragged_rank(NULL), 0);
    wf_shape shape = wf_tensor_shape(x);
    assert_int_equal(shape.rank, 3);
    assert_int_equal(shape.sizes[0], 3);
    assert_int_equal(shape.sizes[2], WF_UNKNOWN_SIZE);
}

TEST(an_operation_on_dense_tensors_refuses_a_ragged_one_by_name) {
    wf_tensor *x = wf_matrix_inverse(wf_ragged_constant(graph, WF_FLOAT32, nested, NULL), NULL);
    assert_int_equal(wf_graph_status(graph, NULL), WF_UNIMPLEMENTED);
    assert_fails(x, "matrix_inverse does not support the ragged operand float32[3, None, None]");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_ANY_CODE(splits_lengths_and_ids_make_the_same_rows),
        WITH_FIXED_SIZES(values_may_be_ragged_or_have_more_axes),
        WITH_ANY_SIZES(a_bad_split_is_reported_with_its_position_and_value),
        WITH_ANY_SIZES(a_bad_split_is_found_by_a_reader_of_other_rows),
        WITH_ANY_SIZES(bad_lengths_and_ids_are_reported),
        WITH_ANY_SIZES(a_ragged_tensor_comes_apart),
        WITH_ANY_SIZES(flat_values_can_be_replaced_by_as_many),
        WITH_FIXED_SIZES(the_kind_and_the_shape_can_be_read),
        WITH_FIXED_SIZES(an_operation_on_dense_tensors_refuses_a_ragged_one_by_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
