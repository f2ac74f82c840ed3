// Counting integers.
#include "tests/support/ops.h"

#define COUNT(values, ...) wf_bincount(values, &(wf_bincount_options){__VA_ARGS__})
#define BINS(count) wf_scalar_int(graph, count)

static wf_tensor *count_row(wf_tensor *row, void *bins) {
    return COUNT(row, .minlength = bins, .maxlength = bins);
}

TEST(there_is_a_bin_for_each_value_up_to_the_greatest) {
    assert_tensor(wf_bincount(INTS("2, 3", 1, 3, 1, 0, 1, 3), NULL), "int32[4]", 1, 3, 0, 2);
    assert_tensor(COUNT(INPUT(WF_UINT8, "", 2), .dtype = WF_FLOAT64), "float64[3]", 0, 0, 1);
    assert_empty(wf_bincount(INTS("0", 0), NULL), "int32[0]");
}

TEST(the_number_of_bins_has_limits) {
    wf_tensor *values = INTS("4", 0, 2, 2, 1);
    assert_tensor(COUNT(values, .minlength = BINS(5)), "int32[5]", 1, 1, 2, 0, 0);
    assert_tensor(COUNT(values, .minlength = BINS(1), .maxlength = BINS(9)), "int32[3]", 1, 1, 2);
    assert_tensor(COUNT(values, .maxlength = INTS("", 2)), "int32[2]", 1, 1);
    assert_empty(COUNT(values, .maxlength = BINS(0)), "int32[0]");
    assert_tensor(COUNT(INPUT(WF_INT64, "2", 4294967296, 1), .maxlength = BINS(2)), "int32[2]", 0,
                  1);
    assert_int_equal(wf_tensor_shape(count_row(values, BINS(7))).sizes[0], 7);
    assert_fails(COUNT(values, .minlength = INTS("", -1)), "the number of bins cannot be -1");
}

TEST(weights_replace_the_ones_unless_they_are_empty) {
    wf_tensor *values = INTS("2, 2", 2, 0, 2, 2);
    assert_tensor(COUNT(values, .weights = FLOATS("2, 2", 0.5, 1, 2, 4)), "float32[3]", 1, 0, 6.5);
    assert_tensor(COUNT(values, .weights = FLOATS("0, 5", 0)), "float32[3]", 1, 0, 3);
    assert_tensor(COUNT(values, .weights = FLOATS("0", 0)), "float32[3]", 1, 0, 3);
    assert_fails(COUNT(values, .weights = FLOATS("4, 1", 0)),
                 "the weights float32[4, 1] must be empty or have the shape of int32[2, 2]");
}

TEST(rows_may_be_counted_on_their_own) {
    wf_tensor *values = INTS("2, 3", 2, 0, 2, 1, 1, 1);
    assert_tensor(COUNT(values, .axis = -1), "int32[2, 3]", 1, 0, 2, 0, 3, 0);
    assert_tensor(COUNT(values, .axis = -1, .weights = INTS("2, 3", 1)), "int32[2, 3]", 2, 0, 4, 0,
                  15, 0);
    assert_tensor(wf_map_fn(count_row, values, &(wf_map_options){.context = BINS(2)}),
                  "int32[2, 2]", 1, 0, 0, 3);
    assert_fails(COUNT(values, .axis = 1), "the axis must be 0 or -1, not 1");
}

TEST(a_binary_output_says_which_values_occur) {
    wf_tensor *values = INTS("3", 2, 0, 2);
    assert_tensor(COUNT(values, .binary_output = true), "int32[3]", 1, 0, 1);
    assert_tensor(COUNT(values, .binary_output = true, .dtype = WF_BOOL), "bool[3]", 1, 0, 1);
    assert_fails(COUNT(values, .binary_output = true, .weights = values), "cannot have weights");
}

TEST(a_negative_value_is_an_error) {
    assert_fails(wf_bincount(INTS("3", 1, -4, -5), NULL),
                 "bincount: value 1 is -4, which is negative");
    assert_fails(count_row(INTS("2", 1, -4), BINS(3)), "value 1 is -4");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_ANY_SIZES(there_is_a_bin_for_each_value_up_to_the_greatest),
        WITH_ANY_SIZES(the_number_of_bins_has_limits),
        WITH_ANY_SIZES(weights_replace_the_ones_unless_they_are_empty),
        WITH_ANY_SIZES(rows_may_be_counted_on_their_own),
        WITH_ANY_SIZES(a_binary_output_says_which_values_occur),
        WITH_ANY_SIZES(a_negative_value_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
