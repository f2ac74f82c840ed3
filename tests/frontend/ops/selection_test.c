// Masks, repeats and sets.
#include "tests/support/ops.h"

#define ALONG(index) (&(wf_repeat_options){.axis = WF_AXES(index)})
#define OUT_IDX(dtype) (&(wf_set_options){.out_idx = (dtype)})

TEST(where_lists_the_index_of_each_true_element) {
    assert_tensor(wf_where_indices(BOOLS("4", 0, 1, 1, 0)), "int64[2, 1]", 1, 2);
    assert_tensor(wf_where_indices(INTS("2, 2, 3", 0, 7, 0, 0, 0, 0, 0, 0, 0, -1, 0, 256)),
                  "int64[3, 3]", 0, 0, 1, 1, 1, 0, 1, 1, 2);
    assert_tensor(wf_where_indices(FLOATS("3", -0.0, NAN, 1e-40)), "int64[2, 1]", 1, 2);
    assert_tensor(wf_where_indices(INPUT(WF_COMPLEX64, "2", 0, 0, 0, 1)), "int64[1, 1]", 1);
    assert_empty(wf_where_indices(BOOLS("1, 2", 0, 0)), "int64[0, 2]");
    assert_empty(wf_where_indices(BOOLS("2, 0", 0)), "int64[0, 2]");
    assert_fails(wf_where_indices(BOOLS("", 1)), "the condition must have rank 1 or more");
}

TEST(a_mask_covers_any_run_of_axes) {
    wf_tensor *x = INTS("2, 2, 2", 1);
    assert_tensor(wf_boolean_mask(x, BOOLS("2", 0, 1), 0), "int32[1, 2, 2]", 5, 6, 7, 8);
    assert_tensor(wf_boolean_mask(x, BOOLS("2", 1, 0), -1), "int32[2, 2, 1]", 1, 3, 5, 7);
    assert_tensor(wf_boolean_mask(x, BOOLS("2, 2", 0, 1, 1, 1), 1), "int32[2, 3]", 2, 3, 4, 6, 7,
                  8);
    assert_tensor(wf_boolean_mask(x, wf_greater(x, SCALAR(6)), 0), "int32[2]", 7, 8);
    assert_tensor(wf_boolean_mask(INPUT(WF_COMPLEX64, "2", 1), INTS("2", 0, 9), 0), "complex64[1]",
                  3, 4);
    assert_empty(wf_boolean_mask(INTS("0, 2", 0), BOOLS("0", 0), 0), "int32[0, 2]");
}

TEST(a_mask_must_match_its_axes) {
    assert_fails(wf_boolean_mask(INTS("2, 3", 0), BOOLS("2", 1, 1), 1),
                 "the mask bool[2] does not match int32[2, 3] from axis 1");
    assert_fails(wf_boolean_mask(INTS("2", 0), BOOLS("2, 1", 1, 1), 0), "does not match");
    assert_fails(wf_boolean_mask(INTS("2", 0), BOOLS("", 1), 0), "the mask must have rank 1");
}

TEST(repeat_takes_one_count_or_one_for_each_index) {
    wf_tensor *x = INTS("2, 2", 1);
    assert_tensor(wf_repeat(x, SCALAR(2), NULL), "int32[8]", 1, 1, 2, 2, 3, 3, 4, 4);
    assert_tensor(wf_repeat(x, INTS("", 2), ALONG(0)), "int32[4, 2]", 1, 2, 1, 2, 3, 4, 3, 4);
    assert_tensor(wf_repeat(x, INTS("1", 2), ALONG(1)), "int32[2, 4]", 1, 1, 2, 2, 3, 3, 4, 4);
    assert_tensor(wf_repeat(x, INTS("4", 0, 3, 0, 1), NULL), "int32[4]", 2, 2, 2, 4);
    assert_tensor(wf_repeat(x, INPUT(WF_UINT8, "2", 2, 1), ALONG(-1)), "int32[2, 3]", 1, 1, 2, 3, 3,
                  4);
    assert_tensor(wf_repeat(INTS("", 7), SCALAR(2), ALONG(0)), "int32[2]", 7, 7);
    assert_empty(wf_repeat(x, INTS("2", 0, 0), ALONG(0)), "int32[0, 2]");
    assert_empty(wf_repeat(INTS("0", 0), INTS("0", 0), NULL), "int32[0]");
}

TEST(repeat_refuses_counts_that_make_no_size) {
    assert_fails(wf_repeat(INTS("2", 0), INTS("", -1), NULL),
                 "the repeat count is -1, which is negative");
    assert_fails(wf_repeat(INTS("3", 0), INTS("3", 1, -4, 5), NULL),
                 "repeat count 1 is -4, which is negative");
    assert_fails(wf_repeat(INTS("2", 0), INTS("3", 0), NULL),
                 "the repeats int32[3] do not match axis 0 of int32[2]");
    assert_fails(wf_repeat(INTS("2", 0), FLOATS("2", 0), NULL), "must be of an integer dtype");
    assert_fails(wf_repeat(INTS("2", 0), SCALAR(1), &(wf_repeat_options){WF_ALL_AXES}),
                 "a single axis");
    assert_fails(wf_repeat(INTS("3", 0), INPUT(WF_INT64, "3", INT64_MAX, INT64_MAX, 3), NULL),
                 "add up to 2^63 or more");
    assert_fails(wf_repeat(INTS("2", 0), INPUT(WF_INT64, "2", 1, INT64_MAX / 2), NULL),
                 "RESOURCE_EXHAUSTED");
}

TEST(unique_numbers_values_as_they_first_appear) {
    wf_values_and_indices found = wf_unique(INPUT(WF_INT64, "5", 9, INT64_MIN, 9, 0, 0), NULL);
    assert_tensor(found.values, "int64[3]", 9, INT64_MIN, 0);
    assert_tensor(found.indices, "int32[5]", 0, 1, 0, 2, 2);
    assert_tensor(wf_unique(BOOLS("3", 1, 1, 0), NULL).values, "bool[2]", 1, 0);
    assert_tensor(wf_unique(INPUT(WF_INT8, "3", -1, 1, -1), OUT_IDX(WF_INT64)).indices, "int64[3]",
                  0, 1, 0);
    assert_empty(wf_unique(INTS("0", 0), NULL).values, "int32[0]");
    assert_fails(wf_unique(INTS("1, 2", 0), NULL).values, "unique: x must have rank 1");
}

TEST(unique_keeps_each_nan_and_the_first_zero) {
    wf_values_indices_and_counts found =
        wf_unique_with_counts(FLOATS("7", NAN, -0.0, INFINITY, 0, NAN, 2, 0), OUT_IDX(WF_INT64));
    assert_tensor(wf_reciprocal(found.values), "float32[5]", NAN, -INFINITY, 0, NAN, 0.5);
    assert_tensor(found.indices, "int64[7]", 0, 1, 2, 1, 3, 4, 1);
    assert_tensor(found.counts, "int64[5]", 1, 3, 1, 1, 1);
    assert_empty(wf_unique_with_counts(FLOATS("0", 0), NULL).counts, "int32[0]");
}

TEST(indices_and_counts_must_fit_their_dtype) {
    wf_tensor *halves = wf_floordiv(INTS("256", 0), SCALAR(2));
    assert_tensor(wf_index(wf_unique(halves, OUT_IDX(WF_INT8)).indices, "-1"), "int8[]", 127);
    assert_fails(wf_unique(INTS("129", 0), OUT_IDX(WF_INT8)).indices,
                 "int8 cannot hold every index up to 128");
    assert_fails(wf_unique_with_counts(wf_zeros_like(INTS("128", 0)), OUT_IDX(WF_INT8)).counts,
                 "int8 cannot hold");
    assert_fails(wf_unique(INTS("2", 0), OUT_IDX(WF_FLOAT32)).indices, "must be an integer");
}

TEST(setdiff1d_keeps_order_and_repeats) {
    wf_values_and_indices rest =
        wf_setdiff1d(INTS("6", 4, 1, 4, 2, 3, 1), INTS("3", 1, 9, 1), NULL);
    assert_tensor(rest.values, "int32[4]", 4, 4, 2, 3);
    assert_tensor(rest.indices, "int32[4]", 0, 2, 3, 4);
    rest = wf_setdiff1d(FLOATS("3", 0, NAN, 1), FLOATS("2", NAN, -0.0), OUT_IDX(WF_INT64));
    assert_tensor(rest.indices, "int64[2]", 1, 2);
    assert_tensor(wf_setdiff1d(INTS("2", 5), INTS("0", 0), NULL).values, "int32[2]", 5, 6);
    assert_empty(wf_setdiff1d(INTS("0", 0), INTS("2", 0), NULL).values, "int32[0]");
    assert_fails(wf_setdiff1d(INTS("2", 0), INTS("", 0), NULL).values, "y must have rank 1");
}

// A rank must be known while building, so these only work if everything before them has folded.
TEST(selections_from_small_constants_can_give_a_rank) {
    wf_tensor *sizes = wf_constant(graph, WF_INT32, WF_SHAPE(4), (int32_t[]){2, 1, 2, 0}, 4);
    wf_tensor *zero = wf_zeros(graph, WF_INT32, WF_SIZES(1));
    wf_tensor *lists[] = {wf_setdiff1d(sizes, zero, NULL).values,
                          wf_boolean_mask(sizes, sizes, 0),
                          wf_reshape(wf_where_indices(sizes), WF_SIZES(-1)),
                          wf_unique_with_counts(sizes, NULL).counts,
                          wf_repeat(wf_sort(sizes, 0, NULL), sizes, NULL),
                          wf_top_k(sizes, WF_SIZE(3), NULL).values};
    const wf_shape shapes[] = {WF_SHAPE(2, 1, 2), WF_SHAPE(2, 1, 2),       WF_SHAPE(0, 1, 2),
                               WF_SHAPE(2, 1, 1), WF_SHAPE(0, 0, 1, 2, 2), WF_SHAPE(2, 2, 1)};
    for (size_t i = 0; i < sizeof(lists) / sizeof(lists[0]); i++) {
        wf_shape shape = wf_tensor_shape(wf_zeros(graph, WF_INT32, WF_SIZES(lists[i])));
        assert_int_equal(shape.rank, shapes[i].rank);
        assert_memory_equal(shape.sizes, shapes[i].sizes, shape.rank * sizeof(int64_t));
    }
}

static wf_tensor *masked(wf_tensor *row, void *mask) {
    return wf_boolean_mask(row, mask != NULL ? mask : wf_cast(row, WF_BOOL), 0);
}

TEST(in_a_map_every_element_must_give_one_count) {
    wf_map_options shared = {.context = BOOLS("3", 1, 0, 1)};
    assert_tensor(wf_map_fn(masked, INTS("2, 3", 1), &shared), "int32[2, 2]", 1, 3, 4, 6);
    assert_tensor(wf_map_fn(masked, INTS("2, 3", 1, 0, 2, 0, 3, 4), NULL), "int32[2, 2]", 1, 2, 3,
                  4);
    assert_fails(wf_map_fn(masked, INTS("2, 3", 0), NULL), "ragged");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_ANY_SIZES(where_lists_the_index_of_each_true_element),
        WITH_ANY_SIZES(a_mask_covers_any_run_of_axes),
        WITH_ANY_SIZES(a_mask_must_match_its_axes),
        WITH_ANY_SIZES(repeat_takes_one_count_or_one_for_each_index),
        WITH_ANY_SIZES(repeat_refuses_counts_that_make_no_size),
        WITH_ANY_SIZES(unique_numbers_values_as_they_first_appear),
        WITH_ANY_SIZES(unique_keeps_each_nan_and_the_first_zero),
        WITH_ANY_SIZES(indices_and_counts_must_fit_their_dtype),
        WITH_ANY_SIZES(setdiff1d_keeps_order_and_repeats),
        WITH_FIXED_SIZES(selections_from_small_constants_can_give_a_rank),
        WITH_ANY_SIZES(in_a_map_every_element_must_give_one_count),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
