// Stitching tensors together, and inverting permutations.
#include "tests/support/ops.h"

static wf_tensor *invert(wf_tensor *row, __attribute__((unused)) void *context) {
    return wf_invert_permutation(row);
}

static wf_tensor *stitch_at_context(wf_tensor *row, void *context) {
    return wf_dynamic_stitch(WF_LIST(context), WF_LIST(row));
}

TEST(each_row_goes_to_its_index_and_the_last_wins) {
    wf_list indices = WF_LIST(INTS("", 4), INTS("2, 1", 0, 1), INTS("1", 0));
    wf_list data = WF_LIST(FLOATS("2", 1), FLOATS("2, 1, 2", 3), FLOATS("1, 2", 7));
    assert_tensor(wf_dynamic_stitch(indices, data), "float32[5, 2]", 7, 8, 5, 6, 0, 0, 0, 0, 1, 2);
    assert_empty(wf_dynamic_stitch(WF_LIST(INTS("0", 0)), WF_LIST(FLOATS("0, 2", 0))),
                 "float32[0, 2]");
    assert_tensor(wf_map_fn(stitch_at_context, INTS("2, 2", 1),
                            &(wf_map_options){.context = INTS("2", 2, 0)}),
                  "int32[2, 3]", 2, 0, 1, 4, 0, 3);
}

TEST(pieces_must_agree_and_have_no_negative_index) {
    assert_fails(wf_dynamic_stitch(WF_LIST(INTS("1", 0), INTS("2", 1, -2)),
                                   WF_LIST(FLOATS("1", 0), FLOATS("2", 0))),
                 "dynamic_stitch: index 1 of piece 1 is -2, which is negative");
    assert_fails(wf_dynamic_stitch(WF_LIST(INTS("1", 0), INTS("1", 1)),
                                   WF_LIST(FLOATS("1, 2", 0), FLOATS("1, 3", 0))),
                 "must have the shape [1, 2], not [1, 3]");
    assert_fails(wf_dynamic_stitch(WF_LIST(INTS("1", 0), INTS("1", 1)), WF_LIST(FLOATS("1", 0))),
                 "there are 2 tensors of indices, but 1 of data");
    assert_fails(wf_dynamic_stitch(WF_LIST(INTS("1", 0)), (wf_list){0}), "but 0 of data");
    assert_fails(wf_dynamic_stitch((wf_list){0}, WF_LIST(INTS("1", 0))), "there are 0 tensors");
}

TEST(a_permutation_is_inverted_in_its_own_dtype) {
    assert_tensor(wf_invert_permutation(INTS("5", 3, 4, 0, 2, 1)), "int32[5]", 2, 4, 3, 0, 1);
    assert_tensor(wf_invert_permutation(INPUT(WF_UINT8, "3", 1, 2, 0)), "uint8[3]", 2, 0, 1);
    assert_empty(wf_invert_permutation(INTS("0", 0)), "int32[0]");
    assert_tensor(wf_map_fn(invert, INTS("2, 3", 1, 2, 0, 0, 2, 1), NULL), "int32[2, 3]", 2, 0, 1,
                  0, 2, 1);
}

TEST(what_is_no_permutation_is_reported) {
    assert_fails(wf_invert_permutation(INTS("5", 3, 1, 0, 1, 3)),
                 "invert_permutation: element 3 is 1, which repeats an earlier one");
    assert_fails(wf_invert_permutation(INTS("3", 0, 3, 1)),
                 "element 1 is 3, which is not in [0, 3)");
    assert_fails(wf_index(wf_invert_permutation(INTS("3", 0, 2, 2)), "0"), "element 2 is 2");
    assert_fails(wf_invert_permutation(wf_zeros(graph, WF_INT32, WF_SIZES(2))), "element 1 is 0");
    assert_fails(wf_invert_permutation(INTS("1, 1", 0)), "a permutation must have rank 1");
}

TEST(constants_give_sizes_that_are_known_while_building) {
    wf_tensor *order = wf_constant(graph, WF_INT32, WF_SHAPE(3), (int32_t[]){1, 2, 0}, 3);
    wf_tensor *sizes = wf_dynamic_stitch(WF_LIST(wf_invert_permutation(order)),
                                         WF_LIST(wf_shape_of(FLOATS("4, 5, 6", 0))));
    wf_shape shape = wf_tensor_shape(wf_zeros(graph, WF_BOOL, WF_SIZES(sizes)));
    assert_memory_equal(shape.sizes, ((int64_t[]){5, 6, 4}), 3 * sizeof(int64_t));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_ANY_SIZES(each_row_goes_to_its_index_and_the_last_wins),
        WITH_ANY_SIZES(pieces_must_agree_and_have_no_negative_index),
        WITH_ANY_SIZES(a_permutation_is_inverted_in_its_own_dtype),
        WITH_ANY_SIZES(what_is_no_permutation_is_reported),
        WITH_FIXED_SIZES(constants_give_sizes_that_are_known_while_building),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
