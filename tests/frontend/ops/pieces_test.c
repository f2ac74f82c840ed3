// Slicing, indexing, splitting and joining.
#include "tests/support/ops.h"

TEST(a_slice_must_stay_inside) {
    wf_tensor *x = INTS("2, 3", 1);
    assert_tensor(wf_slice(x, WF_SIZES(1, 1), WF_SIZES(1, -1)), "int32[1, 2]", 5, 6);
    assert_tensor(wf_slice(x, WF_SIZES(0, INTS("", 2)), WF_SIZES(INTS("", -1), 1)), "int32[2, 1]",
                  3, 6);
    assert_fails(wf_slice(x, WF_SIZES(0, 2), WF_SIZES(1, 2)),
                 "a slice of size 2 from 2 leaves axis 1 of int32[2, 3]");
    assert_fails(wf_slice(INTS("2", 0), WF_SIZES(3), WF_SIZES(-1)),
                 "a slice of size -1 from 3 leaves axis 0");
}

TEST(text_indexes_as_python_does) {
    wf_tensor *x = INTS("2, 2, 3", 1);
    assert_tensor(wf_index(x, "1:3, ..., ::-1"), "int32[1, 2, 3]", 9, 8, 7, 12, 11, 10);
    assert_tensor(wf_index(x, "-1, None, :, 0"), "int32[1, 2]", 7, 10);
    assert_tensor(wf_index(x, " 0,0 , -99999999999999999999:99:2, newaxis"), "int32[2, 1]", 1, 3);
    assert_tensor(wf_index(x, "0, 0, 5:-5:-2"), "int32[2]", 3, 1);
    assert_empty(wf_index(x, "7:, :-7, 1:2:-1"), "int32[0, 0, 0]");
}

TEST(a_bad_index_is_explained) {
    assert_fails(wf_index(INTS("2, 3", 0), "0, -4"),
                 "index -4 is out of range for an axis of size 3, in int32[2, 3]");
    assert_fails(wf_index(INTS("2", 0), "2"), "index 2 is out of range");
    assert_fails(wf_index(INTS("2", 0), "::0"), "a stride is 0");
    assert_fails(wf_index(INTS("2", 0), ":, :"), "2 indices are too many");
    assert_fails(wf_index(INTS("2", 0), "..., ..."), "only one ellipsis");
    assert_fails(wf_index(INTS("2", 0), "1:x"), "cannot read the index \"1:x\" at character 3");
    assert_fails(wf_index(INTS("2", 0), "-"), "cannot read the index");
    assert_fails(wf_index(INTS("2", 0), NULL), "the index is NULL");
}

TEST(a_strided_slice_heeds_each_mask) {
    wf_tensor *x = INTS("2, 2, 3", 1);
    wf_strided_slice_options masks = {
        .new_axis_mask = 1, .shrink_axis_mask = 2, .ellipsis_mask = 4, .begin_mask = 8};
    assert_tensor(wf_strided_slice(x, WF_SIZES(0, 1, 0, 2), WF_SIZES(0, 0, 0, -1),
                                   WF_SIZES(1, 1, 1, 1), &masks),
                  "int32[1, 2, 2]", 7, 8, 10, 11);
    x = INTS("5", 0);
    assert_tensor(wf_strided_slice(x, WF_SIZES(3), WF_SIZES(3), WF_SIZES(-2),
                                   &(wf_strided_slice_options){.end_mask = 1}),
                  "int32[2]", 3, 1);
    assert_tensor(
        wf_strided_slice(x, WF_SIZES(INT64_MIN), WF_SIZES(INT64_MAX), WF_SIZES(INT64_MAX), NULL),
        "int32[1]", 0);
    assert_fails(wf_strided_slice(x, WF_SIZES(0), WF_SIZES(1, 1), WF_SIZES(1), NULL),
                 "one length, not 1, 2 and 1");
}

TEST(a_strided_slice_takes_its_bounds_from_data) {
    wf_tensor *x = INTS("5", 0);
    assert_tensor(wf_strided_slice(x, WF_SIZES(INTS("", -4)),
                                   WF_SIZES(INPUT(WF_INT64, "", INT64_MAX)), WF_SIZES(INTS("", 2)),
                                   NULL),
                  "int32[2]", 1, 3);
    assert_tensor(wf_strided_slice(x, WF_SIZES(INTS("", 9)),
                                   WF_SIZES(INPUT(WF_INT64, "", INT64_MIN)), WF_SIZES(INTS("", -3)),
                                   NULL),
                  "int32[2]", 4, 1);
}

TEST(split_cuts_by_a_count_or_by_sizes) {
    wf_tensor *x = INTS("2, 4", 1);
    wf_list halves = wf_split(x, 2, -1);
    assert_int_equal(halves.count, 2);
    assert_tensor(wf_item(halves, 1), "int32[2, 2]", 3, 4, 7, 8);
    assert_tensor(wf_item(wf_split_sizes(x, WF_SIZES(1, -1, 1), 1), 1), "int32[2, 2]", 2, 3, 6, 7);
    wf_tensor *sizes = wf_ensure_shape(INTS("2", -1, 1), WF_SIZES(2));
    assert_tensor(wf_item(wf_split_sizes(x, WF_SIZES(sizes), 1), 1), "int32[2, 1]", 4, 8);
    assert_fails(wf_item(wf_split(x, 3, 1), 0),
                 "cannot split axis 1 of int32[2, 4] into 3 equal parts");
    assert_fails(wf_item(wf_split(INTS("4", 0), 0, 0), 0), "into 0 parts");
    assert_fails(wf_item(wf_split(INTS("0", 0), (1 << 20) + 1, 0), 0),
                 "cannot make 1048577 tensors of one: the limit is 1048576");
    assert_fails(wf_item(wf_split_sizes(INTS("4", 0), WF_SIZES(1, 2), 0), 0),
                 "the sizes add up to 3, which does not fit axis 0 of int32[4]");
    assert_fails(wf_item(wf_split_sizes(INTS("4", 0), WF_SIZES(5, -1), 0), 0),
                 "the sizes add up to 5");
}

TEST(a_long_list_of_sizes_must_be_a_constant) {
    wf_tensor *sizes = wf_constant(graph, WF_INT32, WF_SHAPE(300), (int32_t[]){2, 1}, 2);
    assert_tensor(wf_item(wf_split_sizes(INTS("301", 0), WF_SIZES(sizes), 0), 299), "int32[1]",
                  300);
    assert_fails(wf_item(wf_split_sizes(INTS("301", 0), WF_SIZES(INTS("300", 0)), 0), 0),
                 "UNIMPLEMENTED: split_sizes: the sizes must be a constant");
}

TEST(unstack_needs_to_know_its_count) {
    assert_tensor(wf_item(wf_unstack(INTS("2, 3", 1), 1, NULL), 2), "int32[2]", 3, 6);
    wf_tensor *x = wf_fill(WF_SIZES(INTS("", 2)), SCALAR(7));
    assert_tensor(wf_item(wf_unstack(x, 0, &(wf_unstack_options){.num = 2}), 1), "float32[]", 7);
    assert_fails(wf_item(wf_unstack(x, 0, NULL), 0),
                 "UNIMPLEMENTED: unstack: the number of results");
    assert_fails(wf_item(wf_unstack(INTS("2", 0), 0, &(wf_unstack_options){.num = 3}), 0),
                 "cannot unstack axis 0 of int32[2] into 3 tensors");
}

TEST(concat_and_stack_join_matching_pieces) {
    wf_tensor *x = INTS("2, 1", 1);
    assert_tensor(wf_concat(WF_LIST(x, INTS("2, 0", 0), INTS("2, 2", 3)), -1), "int32[2, 3]", 1, 3,
                  4, 2, 5, 6);
    assert_tensor(wf_stack(WF_LIST(x, INTS("2, 1", 3)), -1), "int32[2, 1, 2]", 1, 3, 2, 4);
    assert_tensor(wf_stack(WF_LIST(SCALAR(1), INTS("", 2)), 0), "int32[2]", 1, 2);
    assert_fails(wf_concat(WF_LIST(x, INTS("3, 1", 0)), 1),
                 "cannot join int32[2, 1] and int32[3, 1]");
    assert_fails(
        wf_stack(WF_LIST(INTS("", 0), INTS("", 0), wf_ones(graph, WF_INT32, WF_SIZES(2))), 0),
        "cannot join int32[] and int32[2]");
}

TEST(pad_surrounds_with_a_value) {
    wf_tensor *x = INTS("1, 2", 1);
    assert_tensor(wf_pad(x, WF_SIZES(1, 0, 0, 1), NULL), "int32[2, 3]", 0, 0, 0, 1, 2, 0);
    assert_tensor(wf_pad(x, WF_SIZES(0, 0, INTS("", 2), 1), &(wf_pad_options){SCALAR(9)}),
                  "int32[1, 5]", 9, 9, 1, 2, 9);
    assert_fails(wf_pad(x, WF_SIZES(0, 0, -1, 2), NULL),
                 "a padding of axis 1 is negative: -1 before and 2 after");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_ANY_SIZES(a_slice_must_stay_inside),
        WITH_ANY_SIZES(text_indexes_as_python_does),
        WITH_ANY_SIZES(a_bad_index_is_explained),
        WITH_ANY_SIZES(a_strided_slice_heeds_each_mask),
        WITH_ANY_SIZES(a_strided_slice_takes_its_bounds_from_data),
        WITH_ANY_SIZES(split_cuts_by_a_count_or_by_sizes),
        WITH_FIXED_SIZES(a_long_list_of_sizes_must_be_a_constant),
        WITH_FIXED_SIZES(unstack_needs_to_know_its_count),
        WITH_ANY_SIZES(concat_and_stack_join_matching_pieces),
        WITH_ANY_SIZES(pad_surrounds_with_a_value),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
