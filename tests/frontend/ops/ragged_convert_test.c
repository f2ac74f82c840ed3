#include "tests/support/ops.h"

#define TO_DENSE(x, ...) wf_ragged_to_dense(x, &(wf_ragged_to_dense_options){__VA_ARGS__})
#define FROM_DENSE(x, ...) wf_ragged_from_dense(x, &(wf_ragged_from_dense_options){__VA_ARGS__})

TEST(rows_are_padded_to_the_bounding_shape) {
    assert_tensor(wf_ragged_to_dense(RAGGED(WF_INT32, "[[[1, 2], []], [], [[3]]]"), NULL),
                  "int32[3, 2, 2]", 1, 2, 0, 0, 0, 0, 0, 0, 3, 0, 0, 0);
    assert_printed(wf_ragged_to_dense(RAGGED(WF_STRING, "[['a'], []]"), NULL),
                   "string[2, 1] [[\"a\"], [\"\"]]");
    assert_tensor(TO_DENSE(RAGGED(WF_COMPLEX64, "[[], [2j]]"), .default_value = SCALAR(7)),
                  "complex64[2, 1]", 7, 0, 0, 2);
}

TEST(a_shape_cuts_or_pads) {
    wf_tensor *x = RAGGED(WF_INT32, "[[1, 2, 3], [4]]");
    assert_tensor(TO_DENSE(x, .default_value = SCALAR(-1), .shape = WF_SIZES(3, INTS("", 2))),
                  "int32[3, 2]", 1, 2, 4, -1, -1, -1);
    assert_tensor(TO_DENSE(x, .shape = WF_SIZES(1, INTS("", -1))), "int32[1, 3]", 1, 2, 3);
    assert_tensor(TO_DENSE(RAGGED(WF_INT32, "[[]]"), .shape = WF_SIZES(2, 1)), "int32[2, 1]", 0, 0);
    assert_fails(TO_DENSE(x, .shape = WF_SIZES(2)), "the shape must have 2 sizes");
    assert_fails(TO_DENSE(RAGGED(WF_INT32, "[[1]]"), .shape = WF_SIZES(1, INTS("", -2))),
                 "has a negative size");
}

static wf_tensor *pairs(void) {
    return wf_ragged_from_row_lengths(INTS("1, 2", 1), INTS("2", 0, 1));
}

TEST(the_default_broadcasts_to_a_value) {
    assert_tensor(TO_DENSE(pairs(), .default_value = INTS("2", 8)), "int32[2, 1, 2]", 8, 9, 1, 2);
    assert_fails(TO_DENSE(pairs(), .default_value = INTS("3", 8)), "does not broadcast");
    assert_fails(TO_DENSE(pairs(), .shape = WF_SIZES(-1, -1, 3)), "cannot change that of a value");
}

TEST(dense_rows_are_cut_to_their_lengths) {
    wf_tensor *x = INTS("2, 2, 2", 1);
    assert_printed(wf_ragged_from_dense(INTS("2, 1", 1), NULL), "int32[2, None] [[1], [2]]");
    assert_printed(FROM_DENSE(x, .lengths = WF_LIST(INTS("2", -1, 5))),
                   "int32[2, None, 2] [[], [[5, 6], [7, 8]]]");
    assert_printed(FROM_DENSE(x, .lengths = WF_LIST(INTS("2", 1, 2), INTS("3", 2, 0, 1))),
                   "int32[2, None, None] [[[1, 2]], [[], [7]]]");
    assert_printed(FROM_DENSE(x, .lengths = WF_LIST(INTS("4", 0, 1, 2, 0)), .ragged_rank = 2),
                   "int32[2, None, None] [[[], [3]], [[5, 6], []]]");
    assert_fails(FROM_DENSE(x, .lengths = WF_LIST(INTS("3", 0))), "the lengths of 2 rows");
    assert_fails(FROM_DENSE(INTS("2", 0), .ragged_rank = 1), "the ragged rank is 1");
}

TEST(padding_is_dropped_only_from_the_end) {
    assert_printed(FROM_DENSE(INTS("3, 3", 0, 1, 0, 0, 0, 0, 2, 3, 4), .padding = SCALAR(0)),
                   "int32[3, None] [[0, 1], [], [2, 3, 4]]");
    assert_printed(FROM_DENSE(INTS("1, 3, 2", 8, 9, 8, 0, 8, 9), .padding = INTS("2", 8)),
                   "int32[1, None, 2] [[[8, 9], [8, 0]]]");
    assert_printed(FROM_DENSE(INTS("2, 0", 0), .padding = SCALAR(0)), "int32[2, None] [[], []]");
    assert_fails(
        FROM_DENSE(INTS("1, 1", 0), .padding = SCALAR(0), .lengths = WF_LIST(INTS("1", 0))),
        "not both");
}

TEST(a_ragged_tensor_becomes_sparse_and_back) {
    wf_tensor *sparse = wf_ragged_to_sparse(RAGGED(WF_INT32, "[[[1, 2]], [], [[], [3]], []]"));
    assert_printed(sparse,
                   "sparse int32[4, 2, 2] with 3 values [0, 0, 0]: 1 [0, 0, 1]: 2 [2, 1, 0]: 3");
    assert_printed(wf_ragged_from_sparse(sparse),
                   "int32[4, None, None] [[[1, 2]], [], [[], [3]], []]");
    assert_printed(wf_ragged_to_sparse(pairs()),
                   "sparse int32[2, 1, 2] with 2 values [1, 0, 0]: 1 [1, 0, 1]: 2");
    assert_printed(wf_ragged_from_sparse(wf_ragged_to_sparse(RAGGED(WF_BOOL, "[[], []]"))),
                   "bool[2, None] [[], []]");
}

static wf_tensor *from_indices(wf_tensor *indices) {
    return wf_ragged_from_sparse(wf_sparse_tensor(indices, INTS("2", 1), WF_SIZES(3, 3)));
}

TEST(sparse_rows_must_be_in_order_and_have_no_gaps) {
    assert_fails(from_indices(INTS("2, 2", 0, 0, 0, 2)), "index 1 is not the next in its row");
    assert_fails(from_indices(INTS("2, 2", 0, 1, 1, 0)), "index 0 is not the next in its row");
    assert_fails(from_indices(INTS("2, 2", 1, 0, 0, 0)), "index 1 is out of order");
    assert_fails(wf_ragged_from_sparse(INTS("2, 2", 0)), "must be a sparse tensor");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_ANY_CODE(rows_are_padded_to_the_bounding_shape),
        WITH_ANY_SIZES(a_shape_cuts_or_pads),
        WITH_ANY_SIZES(the_default_broadcasts_to_a_value),
        WITH_ANY_SIZES(dense_rows_are_cut_to_their_lengths),
        WITH_ANY_SIZES(padding_is_dropped_only_from_the_end),
        WITH_ANY_SIZES(a_ragged_tensor_becomes_sparse_and_back),
        WITH_FIXED_SIZES(sparse_rows_must_be_in_order_and_have_no_gaps),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
