// Mapping a body over the first axis.
#include "tests/support/ops.h"

static wf_tensor *share_of_row(wf_tensor *row, __attribute__((unused)) void *context) {
    return wf_divide(row, wf_reduce_sum(row, WF_ALL_AXES, NULL));
}

static wf_tensor *times_context(wf_tensor *element, void *context) {
    return wf_multiply(element, context);
}

static wf_tensor *outer_product_row(wf_tensor *element, void *context) {
    return wf_map_fn(times_context, context, &(wf_map_options){.context = element});
}

static wf_tensor *just_context(__attribute__((unused)) wf_tensor *element, void *context) {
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

static wf_tensor *fill_by_element(wf_tensor *element, __attribute__((unused)) void *context) {
    return wf_fill(WF_SIZES(element), element);
}

static wf_tensor *output_element(wf_tensor *element, __attribute__((unused)) void *context) {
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

TEST(an_element_cannot_leave_its_body) {
    wf_tensor *leaked = NULL;
    wf_map_fn(leak_element, INTS("2", 0), &(wf_map_options){(void *)&leaked});
    assert_fails(
        wf_map_fn(times_context, INTS("2", 0), &(wf_map_options){leaked}),
        "multiply: the operand int32[] depends on the element of a map_fn body that has returned");
    assert_fails(wf_map_fn(output_element, INTS("2", 0), NULL),
                 "an output cannot depend on the element");
}

TEST(a_map_needs_a_body_an_axis_and_one_shape_of_row) {
    assert_fails(wf_map_fn(NULL, INTS("2", 0), NULL), "the body is NULL");
    assert_fails(wf_map_fn(just_context, INTS("2", 0), NULL), "the body returned NULL");
    assert_fails(wf_map_fn(share_of_row, FLOATS("", 0), NULL), "elems must have rank 1 or more");
    assert_fails(wf_map_fn(fill_by_element, INTS("2", 0), NULL),
                 "UNIMPLEMENTED: fill: the shape cannot depend on the element");
    assert_fails(wf_map_fn(nest_for_ever, INTS("2", 0), NULL),
                 "UNIMPLEMENTED: map_fn: maps can nest at most 6 deep");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_ANY_SIZES(the_body_gives_each_row_of_the_result),
        WITH_ANY_SIZES(bodies_capture_tensors_and_nest),
        WITH_FIXED_SIZES(a_declared_dtype_is_checked),
        WITH_FIXED_SIZES(a_failure_in_the_body_returns_through_it),
        WITH_FIXED_SIZES(an_element_cannot_leave_its_body),
        WITH_FIXED_SIZES(a_map_needs_a_body_an_axis_and_one_shape_of_row),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
