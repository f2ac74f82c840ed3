// Mapping a body over the first axis.
#include "tests/support/bodies.h"

static wf_tensor *share_of_row(wf_tensor *row, UNUSED void *context) {
    return wf_divide(row, wf_reduce_sum(row, WF_ALL_AXES, NULL));
}

static wf_tensor *times_context(wf_tensor *element, void *context) {
    return wf_multiply(element, context);
}

static wf_tensor *outer_product_row(wf_tensor *element, void *context) {
    return wf_map_fn(times_context, context, &(wf_map_options){.context = element});
}

static wf_tensor *just_context(UNUSED wf_tensor *element, void *context) {
    return context;
}

static wf_tensor *leak_element(wf_tensor *element, void *context) {
    *(wf_tensor **)context = wf_square(element);
    return element;
}

static wf_tensor *fail_and_go_on(wf_tensor *element, void *context) {
    wf_tensor *result = wf_reshape(element, WF_SIZES(7));
    *(bool *)context = true;
    return result;
}

static wf_tensor *leak_constant(wf_tensor *element, void *context) {
    *(wf_tensor **)context = SCALAR(1);
    return element;
}

static wf_tensor *square(wf_tensor *element, UNUSED void *context) {
    return wf_multiply(element, element);
}

static wf_list product(wf_list pair, UNUSED void *context) {
    return WF_LIST(wf_multiply(wf_item(pair, 0), wf_item(pair, 1)));
}

static wf_list both_signs(wf_list x, UNUSED void *context) {
    return WF_LIST(wf_item(x, 0), wf_negative(wf_item(x, 0)));
}

static wf_list first_and_seven(wf_list x, UNUSED void *context) {
    return WF_LIST(wf_item(x, 0), SCALAR(7));
}

static wf_tensor *convolve_clip(wf_tensor *clip, void *filter) {
    return wf_conv2d(clip, filter, &(wf_conv2d_options){.padding = WF_PADDING_SAME});
}

static wf_tensor *fill_by_element(wf_tensor *element, UNUSED void *context) {
    return wf_fill(WF_SIZES(2, element), element);
}

static wf_tensor *triangle_number(wf_tensor *element, UNUSED void *context) {
    return wf_reduce_sum(wf_range(SCALAR(0), plus(element, 1), INTS("", 1)), WF_ALL_AXES, NULL);
}

static wf_tensor *look_up(wf_tensor *index, void *table) {
    return wf_gather(table, index, 0, NULL);
}

static wf_tensor *output_element(wf_tensor *element, UNUSED void *context) {
    wf_output("element", element);
    return element;
}

static wf_tensor *nest_for_ever(wf_tensor *element, void *context) {
    return wf_map_fn(nest_for_ever, wf_expand_dims(element, 0), context);
}

TEST(the_body_gives_each_row_of_the_result) {
    assert_tensor(wf_map_fn(share_of_row, FLOATS("2, 2", 1, 3, 2, 2), NULL), "float32[2, 2]", 0.25,
                  0.75, 0.5, 0.5);
    assert_empty(wf_map_fn(share_of_row, FLOATS("0, 2", 0), NULL), "float32[0, 2]");
}

TEST(bodies_capture_tensors_and_nest) {
    wf_map_options options = {.context = INTS("3", 1)};
    assert_tensor(wf_map_fn(outer_product_row, INTS("2", 10, 20), &options), "int32[2, 3]", 10, 20,
                  30, 20, 40, 60);
    assert_tensor(wf_map_fn(just_context, INTS("2", 0), &options), "int32[2, 3]", 1, 2, 3, 1, 2, 3);
}

TEST(a_body_takes_and_gives_one_tensor_or_several) {
    assert_tensor(wf_map_fn(square, INPUT(WF_INT64, "6", 1), NULL), "int64[6]", 1, 4, 9, 16, 25,
                  36);
    wf_tensor *counts = INPUT(WF_INT64, "3", 1);
    wf_list products = wf_map_fn_list(product, WF_LIST(counts, INPUT(WF_INT64, "3", -1, 1, -1)),
                                      &(wf_map_options){.dtype = WF_INT64});
    assert_tensor(wf_item(products, 0), "int64[3]", -1, 2, -3);
    wf_list signs = wf_map_fn_list(both_signs, WF_LIST(counts), NULL);
    assert_int_equal(signs.count, 2);
    assert_tensor(wf_item(signs, 0), "int64[3]", 1, 2, 3);
    assert_tensor(wf_item(signs, 1), "int64[3]", -1, -2, -3);
}

TEST(a_map_convolves_each_clip_of_a_batch_of_videos) {
    // Two clips of two frames. Each pixel gives 100 times its left neighbour, 10 times itself, and
    // its right neighbour.
    wf_map_options options = {FLOATS("1, 3, 1, 1", 100, 10, 1), WF_FLOAT32};
    assert_tensor(wf_map_fn(convolve_clip, FLOATS("2, 2, 1, 2, 1", 1), &options),
                  "float32[2, 2, 1, 2, 1]", 12, 120, 34, 340, 56, 560, 78, 780);
}

TEST(elems_must_have_one_length_even_if_the_body_ignores_some) {
    assert_fails(
        wf_item(wf_map_fn_list(product, WF_LIST(INTS("3", 0), INTS("2", 0)), NULL), 0),
        "map_fn_list: the lengths of elems differ: item 1 is int32[2], and not of length 3");
    assert_fails(wf_item(wf_map_fn_list(both_signs, WF_LIST(INTS("3", 0), INTS("4", 0)), NULL), 0),
                 "the lengths of elems differ");
}

TEST(sizes_in_a_body_may_depend_on_the_element) {
    assert_tensor(wf_map_fn(triangle_number, INTS("3", 4, 0, 100), NULL), "int32[3]", 10, 0, 5050);
    assert_tensor(wf_map_fn(fill_by_element, INTS("2", 1, 1), NULL), "int32[2, 2, 1]", 1, 1, 1, 1);
    assert_empty(wf_map_fn(fill_by_element, INTS("0", 0), NULL), "int32[0, 2, 0]");
}

TEST(results_that_differ_in_size_are_ragged) {
    // Their total is that of four results like the first.
    assert_fails(wf_map_fn(fill_by_element, INTS("4", 2, 2, 3, 1), NULL),
                 "INVALID_ARGUMENT: map_fn: the result for element 2 has size 3 along axis 1, but "
                 "the first has size 2: results that differ in size are ragged");
}

TEST(a_failure_in_a_run_names_its_element) {
    wf_map_options table = {FLOATS("3", 0)};
    assert_fails(wf_map_fn(look_up, INTS("4", 0, 1, 7, 9), &table), "element 2");
    assert_fails(wf_map_fn(fill_by_element, INTS("3", 1, -1, 1), NULL), "element 1");
}

static wf_tensor *place_of_greatest(wf_tensor *row, UNUSED void *context) {
    return wf_argmax(row, 0, NULL);
}

TEST(a_map_of_no_elements_may_index_an_empty_axis) {
    wf_tensor *rows = wf_boolean_mask(FLOATS("2", 1), BOOLS("2", 0, 0), 0);
    wf_tensor *none = wf_boolean_mask(INTS("2", 0), BOOLS("2", 0, 0), 0);
    assert_empty(wf_map_fn(look_up, none, &(wf_map_options){rows}), "float32[0]");
    rows = wf_boolean_mask(FLOATS("2", 1), BOOLS("2", 0, 0), 0);
    wf_tensor *square = wf_multiply(wf_expand_dims(rows, 1), rows);
    assert_empty(wf_map_fn(place_of_greatest, square, NULL), "int64[0]");
    rows = wf_boolean_mask(FLOATS("2", 1), BOOLS("2", 0, 0), 0);
    assert_fails(wf_map_fn(look_up, INTS("1", 0), &(wf_map_options){rows}), "index 0");
}

TEST(each_result_may_have_its_own_declared_dtype) {
    wf_dtype dtypes[] = {WF_NO_DTYPE, WF_UINT8};
    wf_map_options options = {.dtypes = dtypes, .dtype_count = 2};
    assert_tensor(wf_item(wf_map_fn_list(first_and_seven, WF_LIST(INTS("2", 0)), &options), 1),
                  "uint8[2]", 7, 7);
    assert_fails(wf_item(wf_map_fn_list(both_signs, WF_LIST(INTS("2", 0)), &options), 1),
                 "the body returned int32[], but its declared dtype is uint8");
    assert_fails(wf_map_fn(square, INTS("2", 0), &options),
                 "the number of the body's results is 1, but dtype_count is 2");
    options.dtype = WF_INT32;
    assert_fails(wf_map_fn(square, INTS("2", 0), &options), "dtype and dtypes cannot both be set");
}

TEST(a_declared_dtype_is_checked) {
    assert_tensor(wf_map_fn(just_context, INTS("2", 0), &(wf_map_options){SCALAR(3), WF_INT8}),
                  "int8[2]", 3, 3);
    assert_fails(wf_map_fn(share_of_row, FLOATS("2, 3", 1), &(wf_map_options){.dtype = WF_INT64}),
                 "the body returned float32[3], but its declared dtype is int64");
}

TEST(a_failure_in_the_body_returns_through_it) {
    bool went_on = false;
    assert_fails(wf_map_fn(fail_and_go_on, INTS("2, 3", 0), &(wf_map_options){&went_on}),
                 "reshape: cannot reshape int32[3] to [7]");
    assert_true(went_on);
}

TEST(no_tensor_that_a_body_makes_can_leave_it) {
    wf_tensor *leaked = NULL;
    wf_map_fn(leak_element, INTS("2", 0), &(wf_map_options){(void *)&leaked});
    assert_fails(wf_map_fn(times_context, INTS("2", 0), &(wf_map_options){leaked}),
                 "multiply: the operand int32[] was made in the body of a map");
    wf_map_fn(leak_constant, INTS("2", 0), &(wf_map_options){(void *)&leaked});
    assert_fails(wf_square(leaked), "square: the operand float32[] was made in the body of a map");
    assert_fails(wf_map_fn(output_element, INTS("2", 0), NULL),
                 "an output cannot be made in the body of a map");
}

TEST(a_map_needs_a_body_an_axis_and_valid_options) {
    assert_fails(wf_map_fn(NULL, INTS("2", 0), NULL), "the body is NULL");
    assert_fails(wf_map_fn(just_context, INTS("2", 0), NULL), "the body returned NULL");
    assert_fails(wf_map_fn(share_of_row, FLOATS("", 0), NULL), "elems must have rank 1 or more");
    assert_fails(wf_map_fn(square, INTS("2", 0), &(wf_map_options){.parallel_iterations = -1}),
                 "parallel_iterations cannot be -1");
    assert_fails(wf_map_fn(nest_for_ever, INTS("2", 0), NULL),
                 "UNIMPLEMENTED: map_fn: maps, branches and loops nest at most 32 deep");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_ANY_CODE(the_body_gives_each_row_of_the_result),
        WITH_ANY_CODE(bodies_capture_tensors_and_nest),
        WITH_ANY_CODE(a_body_takes_and_gives_one_tensor_or_several),
        WITH_ANY_CODE(a_map_convolves_each_clip_of_a_batch_of_videos),
        WITH_ANY_CODE(elems_must_have_one_length_even_if_the_body_ignores_some),
        WITH_ANY_CODE(sizes_in_a_body_may_depend_on_the_element),
        WITH_ANY_CODE(results_that_differ_in_size_are_ragged),
        WITH_ANY_CODE(a_failure_in_a_run_names_its_element),
        WITH_ANY_CODE(a_map_of_no_elements_may_index_an_empty_axis),
        WITH_FIXED_SIZES(each_result_may_have_its_own_declared_dtype),
        WITH_FIXED_SIZES(a_declared_dtype_is_checked),
        WITH_FIXED_SIZES(a_failure_in_the_body_returns_through_it),
        WITH_FIXED_SIZES(no_tensor_that_a_body_makes_can_leave_it),
        WITH_FIXED_SIZES(a_map_needs_a_body_an_axis_and_valid_options),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
