// Scans and folds.
#include "tests/support/bodies.h"

#define NO_INITIALIZERS ((wf_list){0})

// Its result shows the order of the elements.
static wf_tensor *append_digit(wf_tensor *number, wf_tensor *digit, UNUSED void *context) {
    return wf_add(multiple_of(number, 10), digit);
}

static wf_tensor *scale_and_add(wf_tensor *total, wf_tensor *element, void *factor) {
    return wf_add(wf_multiply(total, factor), element);
}

static wf_tensor *take_element(UNUSED wf_tensor *total, wf_tensor *element, UNUSED void *context) {
    return element;
}

static wf_tensor *divide_by(wf_tensor *total, wf_tensor *element, UNUSED void *context) {
    return wf_floordiv(total, element);
}

static wf_list append_product(wf_list numbers_so_far, wf_list pair, void *context) {
    wf_tensor *digit = wf_multiply(wf_item(pair, 0), wf_item(pair, 1));
    return WF_LIST(scale_and_add(wf_item(numbers_so_far, 0), digit, context));
}

static wf_list digits_and_maximum(wf_list so_far, wf_list pair, UNUSED void *context) {
    return WF_LIST(append_digit(wf_item(so_far, 0), wf_item(pair, 0), NULL),
                   wf_maximum(wf_item(so_far, 1), wf_item(pair, 1)));
}

TEST(a_fold_takes_the_elements_from_one_end) {
    wf_tensor *digits = INTS("3", 1);
    assert_tensor(wf_foldl(append_digit, digits, INTS("", 9), NULL), "int32[]", 9123);
    assert_tensor(wf_foldr(append_digit, digits, INTS("", 9), NULL), "int32[]", 9321);
    assert_tensor(wf_foldl(scale_and_add, INTS("2, 2", 1), INTS("2", 0), INTS("", 100)), "int32[2]",
                  103, 10204);
    assert_tensor(wf_foldr(scale_and_add, digits, INTS("", 0), INTS("", 100)), "int32[]", 30201);
}

TEST(a_scan_keeps_each_accumulator_at_its_element) {
    wf_tensor *digits = INTS("3", 1);
    assert_tensor(wf_scan(append_digit, digits, INTS("", 9), NULL), "int32[3]", 91, 912, 9123);
    wf_scan_options backwards = {INTS("", 100), .reverse = true};
    assert_tensor(wf_scan(scale_and_add, digits, INTS("", 0), &backwards), "int32[3]", 30201, 302,
                  3);
}

TEST(without_an_initializer_the_first_element_is_the_start) {
    wf_tensor *digits = INTS("3, 1", 1);
    assert_tensor(wf_foldl(append_digit, digits, NULL, NULL), "int32[1]", 123);
    assert_tensor(wf_foldr(append_digit, digits, NULL, NULL), "int32[1]", 321);
    assert_tensor(wf_scan(append_digit, digits, NULL, NULL), "int32[3, 1]", 1, 12, 123);
    assert_tensor(wf_scan(append_digit, digits, NULL, &(wf_scan_options){.reverse = true}),
                  "int32[3, 1]", 321, 32, 3);
    assert_tensor(wf_scan(append_digit, INTS("1", 5), NULL, NULL), "int32[1]", 5);
}

TEST(no_elements_need_an_initializer) {
    assert_tensor(wf_foldl(append_digit, INTS("0", 0), INTS("", 9), NULL), "int32[]", 9);
    assert_empty(wf_scan(append_digit, INTS("0, 2", 0), INTS("2", 9), NULL), "int32[0, 2]");
    assert_fails(wf_foldr(append_digit, INTS("0", 0), NULL, NULL),
                 "INVALID_ARGUMENT: foldr: elems is empty, and there is no initializer");
    assert_fails(wf_scan(append_digit, INTS("0", 0), NULL, NULL), "elems is empty");
}

TEST(a_weak_initializer_takes_the_dtype_of_the_elements) {
    assert_tensor(wf_foldl(append_digit, INPUT(WF_INT64, "2", 1), SCALAR(7), NULL), "int64[]", 712);
}

TEST(several_sequences_may_feed_one_accumulator) {
    wf_list elems = WF_LIST(INTS("3", 1), INTS("3", 1, 2, 3));
    wf_list start = WF_LIST(INTS("", 0));
    assert_tensor(wf_item(wf_foldl_list(append_product, elems, start, SCALAR(10)), 0), "int32[]",
                  149);
    assert_tensor(wf_item(wf_foldr_list(append_product, elems, start, SCALAR(10)), 0), "int32[]",
                  941);
    wf_scan_options backwards = {SCALAR(10), .reverse = true};
    assert_tensor(wf_item(wf_scan_list(append_product, elems, start, &backwards), 0), "int32[3]",
                  941, 94, 9);
}

TEST(several_accumulators_may_start_from_the_first_elements) {
    wf_list elems = WF_LIST(INTS("3", 1), FLOATS("3", 5, 7, 6));
    wf_list scans = wf_scan_list(digits_and_maximum, elems, NO_INITIALIZERS, NULL);
    assert_int_equal(scans.count, 2);
    assert_tensor(wf_item(scans, 0), "int32[3]", 1, 12, 123);
    assert_tensor(wf_item(scans, 1), "float32[3]", 5, 7, 7);
    elems = WF_LIST(INTS("3", 1), FLOATS("2", 0));
    assert_fails(wf_item(wf_foldl_list(digits_and_maximum, elems, NO_INITIALIZERS, NULL), 0),
                 "the lengths of elems differ: item 1 is float32[2], and not of length 3");
}

TEST(an_accumulator_keeps_its_dtype_and_its_shape) {
    assert_fails(wf_scan(take_element, INTS("2", 0), FLOATS("", 0), NULL),
                 "scan: carried value 0 must keep its dtype");
    assert_fails(wf_foldl(take_element, INTS("2, 3", 0), INTS("2", 0), NULL),
                 "carried value 0 must keep its shape, but changes from int32[2] to int32[3]");
}

TEST(a_failure_in_a_fold_names_its_step) {
    assert_fails(wf_foldl(divide_by, INTS("4", 1, 2, 0, 3), INTS("", 9), NULL), "element 2");
}

TEST(a_fold_needs_a_body_an_axis_and_a_result_for_each_accumulator) {
    assert_fails(wf_foldl(NULL, INTS("2", 0), NULL, NULL), "the body is NULL");
    assert_fails(wf_scan(append_digit, INTS("", 0), NULL, NULL), "elems must have rank 1 or more");
    wf_list elems = WF_LIST(INTS("2", 0), INTS("2", 0));
    assert_fails(wf_item(wf_foldl_list(append_product, elems, NO_INITIALIZERS, SCALAR(1)), 0),
                 "the number of the body's results is 1, but the loop carries 2");
    elems = WF_LIST(INTS("2", 0), INTS("2", 0));
    assert_fails(wf_item(wf_foldl_list(append_product, elems, (wf_list){1}, NULL), 0),
                 "the items of the initializers are NULL");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_ANY_CODE(a_fold_takes_the_elements_from_one_end),
        WITH_ANY_CODE(a_scan_keeps_each_accumulator_at_its_element),
        WITH_ANY_CODE(without_an_initializer_the_first_element_is_the_start),
        WITH_ANY_CODE(no_elements_need_an_initializer),
        WITH_FIXED_SIZES(a_weak_initializer_takes_the_dtype_of_the_elements),
        WITH_ANY_CODE(several_sequences_may_feed_one_accumulator),
        WITH_ANY_CODE(several_accumulators_may_start_from_the_first_elements),
        WITH_ANY_CODE(an_accumulator_keeps_its_dtype_and_its_shape),
        WITH_ANY_CODE(a_failure_in_a_fold_names_its_step),
        WITH_FIXED_SIZES(a_fold_needs_a_body_an_axis_and_a_result_for_each_accumulator),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
