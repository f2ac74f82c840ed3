#include "frontend/builder.h"
#include "tests/support/ops.h"

#define ROWS RAGGED_INTS(1, "[[1, 2, 3], [], [4]]")
#define FULL RAGGED_INTS(1, "[[1, 2, 3], [4, 5]]")
#define DEEP RAGGED_INTS(2, "[[[1, 2], [3]], [], [[], [4]]]")
#define PAIRS RAGGED_INTS(1, "[[[1, 2], [3, 4]], [], [[5, 6]]]")

TEST(ragged_indices_look_up_embeddings) {
    wf_tensor *table = INTS("3, 2", 0);
    assert_nested(wf_gather(table, RAGGED_INTS(1, "[[2, 0], [], [1]]"), 0, NULL),
                  "[[[4, 5], [0, 1]], [], [[2, 3]]]");
    assert_nested(wf_gather(table, RAGGED_INTS(1, "[[1, 0], []]"), 1, NULL),
                  "[[[1, 0], []], [[3, 2], []], [[5, 4], []]]");
    assert_fails(wf_gather(table, ROWS, 0, NULL), "index 2 is 3, which is not in [0, 3)");
}

TEST(gather_takes_rows_or_items_of_each_row) {
    assert_nested(wf_gather(DEEP, INTS("", 2), 0, NULL), "[[], [4]]");
    assert_nested(wf_gather(ROWS, RAGGED_INTS(1, "[[2, 1], [0]]"), 0, NULL),
                  "[[[4], []], [[1, 2, 3]]]");
    assert_tensor(wf_gather(FULL, INTS("2", 1, 0), 1, NULL), "int32[2, 2]", 2, 1, 5, 4);
    const wf_gather_options batched = {.batch_dims = 1};
    assert_nested(wf_gather(ROWS, RAGGED_INTS(1, "[[2, 0], [], [0, 0]]"), 1, &batched),
                  "[[3, 1], [], [4, 4]]");
    assert_fails(wf_gather(ROWS, INTS("1", 3), 0, NULL), "index 0 is 3, which is not in [0, 3)");
    assert_fails(wf_gather(ROWS, INTS("3", 0, 0, 0), 1, &batched),
                 "index 1 is 0, which is outside its row");
    assert_fails(wf_gather(ROWS, INTS("2", 0, 0), 1, &batched), "axis 0 has the sizes 3 and 2");
}

TEST(ranges_are_clamped_to_each_row) {
    wf_tensor *x = RAGGED_INTS(1, "[[1, 2, 3, 4, 5], [], [6], [7, 8]]");
    assert_nested(wf_index(x, "::-2, 1:"), "[[8], []]");
    assert_nested(wf_index(x, ":, -4:9:2"), "[[2, 4], [], [6], [7]]");
    assert_nested(wf_index(x, ":, -2::-2"), "[[4, 2], [], [], [7]]");
    assert_nested(wf_strided_slice(DEEP, WF_SIZES(0, INTS("", -1)), WF_SIZES(0, 0),
                                   WF_SIZES(1, INTS("", -1)),
                                   &(wf_strided_slice_options){.end_mask = 2, .ellipsis_mask = 1}),
                  "[[[2, 1], [3]], [], [[], [4]]]");
    assert_fails(wf_index(x, ":, ::0"), "a stride is 0");
}

TEST(a_single_index_must_be_in_every_row) {
    assert_tensor(wf_index(DEEP, "-3, 0"), "int32[2]", 1, 2);
    assert_tensor(wf_index(FULL, ":, -1"), "int32[2]", 3, 5);
    assert_nested(wf_index(PAIRS, "None, ..., 1"), "[[[2, 4], [], [6]]]");
    assert_fails(wf_index(ROWS, ":, 0"), "row 1 is too short for index 0");
    assert_fails(wf_index(RAGGED_INTS(1, "[[], []]"), ":, 0"), "every row along axis 1");
    assert_fails(wf_index(ROWS, "3"), "index 3 is out of range for an axis of size 3");
    assert_fails(wf_index(ROWS, "0, 0, 0"), "3 indices are too many");
}

TEST(concat_joins_rows_or_their_items) {
    assert_nested(wf_concat(WF_LIST(INTS("1, 2", 8), ROWS), 0), "[[8, 9], [1, 2, 3], [], [4]]");
    assert_nested(wf_concat(WF_LIST(DEEP, PAIRS, INTS("3, 1, 1", 7)), 1),
                  "[[[1, 2], [3], [1, 2], [3, 4], [7]], [[8]], [[], [4], [5, 6], [9]]]");
    assert_nested(wf_concat(WF_LIST(DEEP, DEEP), -1), "[[[1, 2, 1, 2], [3, 3]], [], [[], [4, 4]]]");
    assert_fails(wf_concat(WF_LIST(DEEP, PAIRS), 2), "along axis 1, row 2 has the length 2");
    assert_fails(wf_concat(WF_LIST(ROWS, FULL), 1), "axis 0 has the sizes 3 and 2");
    assert_fails(wf_concat(WF_LIST(ROWS, DEEP), 0), "cannot join");
}

TEST(stack_adds_an_axis_anywhere) {
    wf_tensor *x = ROWS;
    wf_list both = WF_LIST(x, wf_negative(x));
    assert_nested(wf_stack(WF_LIST(x, FULL), 0), "[[[1, 2, 3], [], [4]], [[1, 2, 3], [4, 5]]]");
    assert_nested(wf_stack(both, 1), "[[[1, 2, 3], [-1, -2, -3]], [[], []], [[4], [-4]]]");
    assert_nested(wf_stack(both, 2), "[[[1, -1], [2, -2], [3, -3]], [], [[4, -4]]]");
}

TEST(a_mask_merges_its_axes_unless_it_keeps_rows) {
    wf_tensor *x = DEEP;
    wf_tensor *is_even = wf_equal(wf_mod(x, SCALAR(2)), SCALAR(0));
    assert_tensor(wf_boolean_mask(x, is_even, 0), "int32[2]", 2, 4);
    assert_nested(wf_boolean_mask(PAIRS, BOOLS("2", 0, 1), 2), "[[[2], [4]], [], [[6]]]");
    assert_nested(wf_ragged_boolean_mask(x, is_even), "[[[2], []], [], [[], [4]]]");
    assert_nested(wf_ragged_boolean_mask(x, BOOLS("3", 0, 1, 1)), "[[], [[], [4]]]");
    assert_nested(wf_ragged_boolean_mask(INTS("2, 2", 1), BOOLS("2, 2", 0, 0, 1, 1)),
                  "[[], [3, 4]]");
    assert_fails(wf_ragged_boolean_mask(x, ROWS), "along axis 1, row 0 has the length 2");
    assert_fails(wf_ragged_boolean_mask(ROWS, DEEP), "does not match");
    assert_fails(wf_boolean_mask(FULL, BOOLS("2", 0, 1), 1), "UNIMPLEMENTED");
}

TEST(axes_can_be_merged_squeezed_tiled_and_reversed) {
    wf_tensor *x = DEEP;
    assert_nested(wf_ragged_merge_dims(x, 1, -1), "[[1, 2, 3], [], [4]]");
    assert_nested(wf_squeeze(RAGGED_INTS(2, "[[[1, 2]], [[]]]"), WF_AXES(1)), "[[1, 2], []]");
    assert_nested(wf_reverse(x, WF_ALL_AXES), "[[[4], []], [], [[3], [2, 1]]]");
    assert_nested(wf_tile(RAGGED_INTS(1, "[[1, 2], []]"), WF_SIZES(2, 2)),
                  "[[1, 2, 1, 2], [], [1, 2, 1, 2], []]");
    assert_fails(wf_ragged_merge_dims(x, 2, 1), "comes after axis 1");
    assert_fails(wf_squeeze(ROWS, WF_AXES(1)), "cannot squeeze");
    assert_fails(wf_tile(ROWS, WF_SIZES(1, -1)), "the multiple for axis 1 is negative");
}

TEST(strings_move_like_other_values) {
    wf_tensor *x = ROWS;
    wf_tensor *words = wf_as_string(x, NULL);
    wf_tensor *joined = wf_index(wf_concat(WF_LIST(words, wf_add(words, words)), 1), ":, ::-2");
    assert_nested(wf_string_to_number(joined, WF_INT32, NULL), "[[33, 11, 2], [], [44]]");
}

TEST(sizes_that_all_rows_share_stay_in_the_type) {
    wf_tensor *x = PAIRS;
    assert_string_equal(type_of(wf_expand_dims(x, 0)), "int32[1, 3, None, 2]");
    assert_string_equal(type_of(wf_expand_dims(x, 2)), "int32[3, None, 1, 2]");
    assert_string_equal(type_of(wf_stack(WF_LIST(x, x), 1)), "int32[3, 2, None, 2]");
    assert_string_equal(type_of(wf_squeeze(wf_index(x, "None, :, None"), WF_ALL_AXES)),
                        "int32[3, None, 2]");
    assert_tensor(wf_stack(WF_LIST(wf_rank_of(x), wf_size_of(x), wf_dim(x, -1)), 0), "int64[3]", 3,
                  6, 2);
    assert_fails(wf_dim(x, 1), "axis 1 of int32[3, None, 2] is ragged");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_ANY_CODE(ragged_indices_look_up_embeddings),
        WITH_ANY_CODE(gather_takes_rows_or_items_of_each_row),
        WITH_ANY_CODE(ranges_are_clamped_to_each_row),
        WITH_ANY_CODE(a_single_index_must_be_in_every_row),
        WITH_ANY_CODE(concat_joins_rows_or_their_items),
        WITH_ANY_CODE(stack_adds_an_axis_anywhere),
        WITH_ANY_CODE(a_mask_merges_its_axes_unless_it_keeps_rows),
        WITH_ANY_CODE(axes_can_be_merged_squeezed_tiled_and_reversed),
        WITH_ANY_CODE(strings_move_like_other_values),
        WITH_FIXED_SIZES(sizes_that_all_rows_share_stay_in_the_type),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
