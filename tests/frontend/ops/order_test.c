// Sorting and searching.
#include "tests/support/ops.h"

#define DESCENDING (&(wf_sort_options){.descending = true})

TEST(sort_runs_along_any_axis_in_either_direction) {
    wf_tensor *x = INTS("2, 3", 5, -1, 2, 4, 7, INT32_MIN);
    assert_tensor(wf_sort(x, -1, NULL), "int32[2, 3]", -1, 2, 5, INT32_MIN, 4, 7);
    assert_tensor(wf_sort(x, 0, DESCENDING), "int32[2, 3]", 5, 7, 2, 4, -1, INT32_MIN);
    assert_empty(wf_sort(FLOATS("2, 0", 0), 1, NULL), "float32[2, 0]");
    assert_fails(wf_sort(INTS("", 1), -1, NULL), "sort: axis -1 is out of range for int32[]");
    assert_fails(wf_sort(INPUT(WF_COMPLEX64, "1", 0), 0, NULL), "or floats, not complex64");
}

TEST(sort_orders_the_whole_range_of_each_dtype) {
    assert_tensor(wf_sort(BOOLS("3", 1, 0, 1), 0, NULL), "bool[3]", 0, 1, 1);
    assert_tensor(wf_sort(INPUT(WF_INT8, "3", 127, -128, -1), 0, NULL), "int8[3]", -128, -1, 127);
    assert_tensor(wf_sort(INPUT(WF_UINT16, "3", 1, 65535, 0), 0, DESCENDING), "uint16[3]", 65535, 1,
                  0);
    assert_tensor(wf_sort(INPUT(WF_INT64, "3", 0, INT64_MIN, INT64_MAX), 0, DESCENDING), "int64[3]",
                  INT64_MAX, 0, INT64_MIN);
    assert_tensor(wf_sort(INPUT(WF_UINT64, "3", UINT64_MAX, 0, INT64_MAX), 0, NULL), "uint64[3]", 0,
                  INT64_MAX, UINT64_MAX);
}

TEST(sort_puts_nan_last_and_keeps_every_bit) {
    wf_tensor *x = INPUT(WF_FLOAT64, "6", -NAN, 2, INFINITY, NAN, -INFINITY, -1e-310);
    assert_tensor(wf_sort(x, 0, NULL), "float64[6]", -INFINITY, -1e-310, 2, INFINITY, NAN, NAN);
    assert_tensor(wf_sort(x, 0, DESCENDING), "float64[6]", INFINITY, 2, -1e-310, -INFINITY, NAN,
                  NAN);
    wf_tensor *bits = INPUT(WF_UINT32, "4", 0xFF800001, 0, 0x7FC00123, 0x80000000);
    assert_tensor(wf_bitcast(wf_sort(wf_bitcast(bits, WF_FLOAT32), 0, NULL), WF_UINT32),
                  "uint32[4]", 0x80000000, 0, 0x7FC00123, 0xFF800001);
}

TEST(argsort_is_stable_in_either_direction) {
    wf_tensor *x = FLOATS("7", NAN, 0, 3, -0.0, -NAN, 0, 3);
    assert_tensor(wf_argsort(x, 0, NULL), "int32[7]", 1, 3, 5, 2, 6, 0, 4);
    wf_argsort_options options = {.descending = true, .index_type = WF_INT64};
    assert_tensor(wf_argsort(x, 0, &options), "int64[7]", 2, 6, 1, 3, 5, 0, 4);
    assert_tensor(wf_argsort(INTS("3, 2", 3, 1, 1, 1, 2, 0), 0, NULL), "int32[3, 2]", 1, 2, 2, 0, 0,
                  1);
    assert_fails(wf_argsort(INTS("129", 0), 0, &(wf_argsort_options){.index_type = WF_INT8}),
                 "int8 cannot hold every index up to 128");
}

// Reciprocals show the signs of zeros.
TEST(in_top_k_the_lowest_index_wins_and_nan_never_does) {
    wf_tensor *x = FLOATS("2, 4", NAN, 5, -INFINITY, 5, -0.0, 0, -1, -0.0);
    wf_values_and_indices top = wf_top_k(x, WF_SIZE(3), NULL);
    assert_tensor(top.indices, "int32[2, 3]", 1, 3, 2, 0, 1, 3);
    assert_tensor(wf_reciprocal(top.values), "float32[2, 3]", 0.2, 0.2, 0, -INFINITY, INFINITY,
                  -INFINITY);
}

TEST(top_k_of_whole_rows_keeps_the_zeros_in_their_order) {
    wf_tensor *x = FLOATS("2, 3", -0.0, 4, 0, NAN, 1, 2);
    assert_tensor(wf_reciprocal(wf_top_k(x, WF_SIZE(wf_dim(x, 1)), NULL).values), "float32[2, 3]",
                  0.25, -INFINITY, INFINITY, 0.5, 1, NAN);
    x = FLOATS("2, 3", -0.0, 4, -0.0, NAN, 1, 2);
    assert_tensor(wf_reciprocal(wf_top_k(x, WF_SIZE(wf_dim(x, 1)), NULL).values), "float32[2, 3]",
                  0.25, -INFINITY, -INFINITY, 0.5, 1, NAN);
    x = INTS("3", 1, 3, -2);
    assert_tensor(wf_top_k(x, WF_SIZE(wf_dim(x, 0)), NULL).values, "int32[3]", 3, 1, -2);
}

TEST(top_k_takes_k_from_data) {
    wf_tensor *x = INPUT(WF_UINT8, "4", 1, 200, 7, 9);
    wf_values_and_indices top = wf_top_k(x, WF_SIZE(INTS("", 2)), &(wf_top_k_options){WF_INT16});
    assert_tensor(top.values, "uint8[2]", 200, 9);
    assert_tensor(top.indices, "int16[2]", 1, 3);
    assert_empty(wf_top_k(INTS("2, 0", 0), WF_SIZE(INTS("", 0)), NULL).values, "int32[2, 0]");
    assert_fails(wf_top_k(x, WF_SIZE(INTS("", 5)), NULL).values,
                 "top_k: k is 5, but must be from 0 to the last size of uint8[4]");
    assert_fails(wf_top_k(INTS("2", 0), WF_SIZE(-1), NULL).indices, "k is -1");
    assert_fails(wf_top_k(INTS("", 0), WF_SIZE(1), NULL).indices, "must have rank 1 or more");
}

TEST(searchsorted_finds_either_side_of_equal_values) {
    wf_tensor *rows = FLOATS("2, 4", -1, -0.0, 0, NAN, 1, 2, 2, 3);
    wf_tensor *values = FLOATS("2, 3", 0, INFINITY, -NAN, 2, -5, 9);
    assert_tensor(wf_searchsorted(rows, values, NULL), "int32[2, 3]", 1, 3, 3, 1, 0, 4);
    wf_searchsorted_options options = {.side = WF_SIDE_RIGHT, .out_type = WF_INT64};
    assert_tensor(wf_searchsorted(rows, values, &options), "int64[2, 3]", 3, 3, 4, 3, 0, 4);
    assert_tensor(wf_searchsorted(INTS("0", 0), INTS("2", -1), NULL), "int32[2]", 0, 0);
}

TEST(searchsorted_explains_bad_arguments) {
    assert_fails(wf_searchsorted(INTS("2, 2", 0), INTS("3, 1", 0), NULL),
                 "int32[2, 2] and int32[3, 1] may differ only in their last size");
    assert_fails(wf_searchsorted(INTS("2", 0), INTS("", 0), NULL), "must have rank 1");
    assert_fails(wf_searchsorted(INTS("2", 0), FLOATS("2", 0), NULL), "dtypes differ");
    wf_searchsorted_options narrow = {.out_type = WF_INT8};
    assert_fails(wf_searchsorted(INTS("128", 0), INTS("1", 0), &narrow),
                 "int8 cannot hold every index up to 128");
}

static wf_tensor *order_and_search(wf_tensor *row, __attribute__((unused)) void *context) {
    wf_tensor *places = wf_to_float(wf_searchsorted(wf_sort(row, 0, NULL), row, NULL));
    return wf_concat(WF_LIST(wf_top_k(row, WF_SIZE(wf_dim(row, 0)), NULL).values, places), 0);
}

TEST(a_map_body_can_sort_its_element) {
    assert_tensor(wf_map_fn(order_and_search, FLOATS("2, 3", 5, 9, 7, 3, 2, 1), NULL),
                  "float32[2, 6]", 9, 7, 5, 0, 2, 1, 3, 2, 1, 2, 1, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_ANY_SIZES(sort_runs_along_any_axis_in_either_direction),
        WITH_FIXED_SIZES(sort_orders_the_whole_range_of_each_dtype),
        WITH_FIXED_SIZES(sort_puts_nan_last_and_keeps_every_bit),
        WITH_ANY_SIZES(argsort_is_stable_in_either_direction),
        WITH_ANY_SIZES(in_top_k_the_lowest_index_wins_and_nan_never_does),
        WITH_ANY_SIZES(top_k_of_whole_rows_keeps_the_zeros_in_their_order),
        WITH_ANY_SIZES(top_k_takes_k_from_data),
        WITH_ANY_SIZES(searchsorted_finds_either_side_of_equal_values),
        WITH_ANY_SIZES(searchsorted_explains_bad_arguments),
        WITH_ANY_SIZES(a_map_body_can_sort_its_element),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
