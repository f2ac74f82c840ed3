// Constants, fills, sequences and one-hot vectors.
#include "tests/support/ops.h"

TEST(a_constant_copies_its_values_and_repeats_the_last) {
    int32_t values[] = {1, 2};
    wf_tensor *filled = wf_constant(graph, WF_INT32, WF_SHAPE(2, 2), values, 2);
    wf_tensor *converted =
        wf_convert_to_tensor(graph, wf_array_wrap(WF_INT32, WF_SHAPE(2), values));
    values[0] = 9;
    assert_tensor(filled, "int32[2, 2]", 1, 2, 2, 2);
    assert_tensor(converted, "int32[2]", 1, 2);
    assert_tensor(wf_constant(graph, WF_INT32, WF_SHAPE(2), values, 1), "int32[2]", 9, 9);
    assert_tensor(wf_constant(graph, WF_BOOL, WF_SHAPE(2), (uint8_t[]){0, 7}, 2), "bool[2]", 0, 1);
    assert_fails(wf_constant(graph, WF_INT32, WF_SCALAR_SHAPE, values, 2),
                 "2 values are too many for int32[]");
    assert_fails(wf_constant(graph, WF_INT32, WF_SHAPE(2), NULL, 2), "are NULL");
    assert_fails(wf_constant(graph, WF_INT32, WF_SHAPE(-2), values, 2),
                 "the shape [-2] has a negative size");
    assert_fails(
        wf_convert_to_tensor(graph, (wf_array){WF_INT32, WF_SHAPE(3), values, sizeof(values)}),
        "int32[3] needs more bytes than its capacity");
}

TEST(fills_take_their_shape_from_numbers_sizes_and_data) {
    wf_tensor *x = INTS("1, 2", 5);
    assert_tensor(wf_zeros(graph, WF_FLOAT64, WF_SIZES(wf_dim(x, 1), 1)), "float64[2, 1]", 0, 0);
    assert_tensor(wf_ones(graph, WF_COMPLEX64, WF_NO_SIZES), "complex64[]", 1, 0);
    assert_tensor(wf_concat(WF_LIST(wf_zeros_like(x), wf_ones_like(x)), 0), "int32[2, 2]", 0, 0, 1,
                  1);
    assert_tensor(wf_fill(WF_SIZES(INTS("", 3)), FLOATS("", 7)), "float32[3]", 7, 7, 7);
    assert_fails(wf_fill(WF_SIZES(2, INTS("", -3)), SCALAR(7)),
                 "fill: the shape [2, -3] has a negative size");
    assert_fails(wf_fill(WF_SIZES(FLOATS("", 3)), SCALAR(7)),
                 "the shape must be of an integer dtype");
}

TEST(an_integer_range_stops_before_its_limit) {
    assert_tensor(wf_range(SCALAR(0), wf_dim(FLOATS("3", 0), 0), SCALAR(1)), "int64[3]", 0, 1, 2);
    assert_tensor(wf_range(INTS("", 7), INTS("", 0), INTS("", -3)), "int32[3]", 7, 4, 1);
    assert_empty(wf_range(INTS("", 2), SCALAR(2), SCALAR(1)), "int32[0]");
    assert_fails(wf_range(INTS("", 3), SCALAR(2), SCALAR(1)), "steps of 1 from 3 never reach 2");
    assert_fails(wf_range(INTS("", 0), SCALAR(2), INTS("", 0)), "the delta is 0");
}

TEST(a_float_range_counts_in_its_own_precision) {
    // In double precision the same three floats would give a fourth element.
    wf_tensor *fixed = wf_range(SCALAR(0), SCALAR(0.3), SCALAR(0.1));
    assert_int_equal(wf_tensor_shape(fixed).sizes[0], 3);
    assert_tensor(fixed, "float32[3]", 0, 0.1, 0.2);
    assert_tensor(wf_range(SCALAR(0), FLOATS("", 0.3), SCALAR(0.1)), "float32[3]", 0, 0.1, 0.2);
    assert_fails(wf_range(SCALAR(0), SCALAR(1), SCALAR(0)), "the delta is 0 or leads away");
    assert_fails(wf_range(SCALAR(0), FLOATS("", -1), SCALAR(2)), "the delta is 0 or leads away");
}

TEST(linspace_includes_both_ends) {
    assert_tensor(wf_linspace(SCALAR(1), FLOATS("", 2), WF_SIZE(5)), "float32[5]", 1, 1.25, 1.5,
                  1.75, 2);
    assert_tensor(wf_linspace(SCALAR(1), SCALAR(2), WF_SIZE(INTS("", 1))), "float32[1]", 1);
    assert_fails(wf_linspace(SCALAR(1), SCALAR(2), WF_SIZE(0)), "num is 0, but must be at least 1");
}

TEST(one_hot_is_off_for_an_index_out_of_range) {
    wf_tensor *indices = INTS("3", 1, -1, 2);
    assert_tensor(wf_one_hot(indices, WF_SIZE(2), NULL), "float32[3, 2]", 0, 1, 0, 0, 0, 0);
    wf_one_hot_options options = {
        .on_value = INTS("", 5), .off_value = SCALAR(-1), .axis = WF_AXES(0)};
    assert_tensor(wf_one_hot(indices, WF_SIZE(wf_dim(indices, 0)), &options), "int32[3, 3]", -1, -1,
                  -1, 5, -1, -1, -1, -1, 5);
    assert_tensor(
        wf_one_hot(INPUT(WF_UINT8, "", 1), WF_SIZE(2), &(wf_one_hot_options){.dtype = WF_BOOL}),
        "bool[2]", 0, 1);
    assert_fails(wf_one_hot(indices, WF_SIZE(-1), NULL), "the depth is -1");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_FIXED_SIZES(a_constant_copies_its_values_and_repeats_the_last),
        WITH_ANY_SIZES(fills_take_their_shape_from_numbers_sizes_and_data),
        WITH_ANY_SIZES(an_integer_range_stops_before_its_limit),
        WITH_FIXED_SIZES(a_float_range_counts_in_its_own_precision),
        WITH_FIXED_SIZES(linspace_includes_both_ends),
        WITH_ANY_SIZES(one_hot_is_off_for_an_index_out_of_range),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
