// Assertions.
#include "tests/support/ops.h"

static wf_tensor *assert_positive(wf_tensor *x, __attribute__((unused)) void *context) {
    return wf_assert(wf_greater(x, SCALAR(0)), "not positive", x);
}

static wf_tensor *assert_each_positive(wf_tensor *row, __attribute__((unused)) void *context) {
    return wf_map_fn(assert_positive, row, NULL);
}

TEST(an_assertion_that_holds_gives_its_tensor) {
    assert_tensor(assert_positive(FLOATS("2, 2", 1), NULL), "float32[2, 2]", 1, 2, 3, 4);
    assert_tensor(wf_assert(BOOLS("0", 0), NULL, INTS("", 7)), "int32[]", 7);
}

TEST(one_false_element_fails_the_run) {
    assert_fails(assert_positive(FLOATS("2, 2", 1, 2, -3, 4), NULL),
                 "INVALID_ARGUMENT: assert: assertion failed: not positive");
    assert_fails(wf_assert(FLOATS("", 1), NULL, INTS("", 7)), "expected bools");
    assert_fails(wf_multiply(wf_assert(BOOLS("", 0), NULL, INTS("2", 7)), SCALAR(0)),
                 "assertion failed");
}

TEST(an_assertion_that_no_output_needs_is_not_checked) {
    wf_tensor *x = FLOATS("2", -1, 2);
    assert_positive(x, NULL);
    assert_tensor(wf_negative(x), "float32[2]", 1, -2);
}

TEST(an_assertion_may_be_about_sizes) {
    wf_tensor *x = FLOATS("3", 1);
    assert_tensor(wf_assert(wf_less(wf_dim(x, 0), SCALAR(4)), "long", x), "float32[3]", 1, 2, 3);
    assert_fails(wf_assert(wf_less(wf_dim(x, 0), SCALAR(3)), "long", x), "assertion failed: long");
}

TEST(an_assertion_comes_before_the_errors_that_it_guards_against) {
    wf_tensor *indices = assert_positive(INTS("2", 1, -1), NULL);
    assert_fails(wf_gather(FLOATS("3", 0), indices, 0, NULL), "not positive");
}

TEST(a_message_stays_text) {
    static const char message[] = "{} 100%s %Z \"{}\"\n\\";
    static const char shown[] = "{} 100%s %Z \"{}\"\\n\\";
    assert_fails(wf_assert(BOOLS("", 0), message, INTS("", 0)), shown);
    assert_fails(wf_assert(wf_zeros(graph, WF_BOOL, WF_NO_SIZES), message, INTS("", 0)), shown);
}

TEST(an_assertion_in_a_map_covers_every_element) {
    assert_tensor(wf_map_fn(assert_each_positive, FLOATS("2, 2", 1), NULL), "float32[2, 2]", 1, 2,
                  3, 4);
    assert_empty(wf_map_fn(assert_positive, FLOATS("0", 0), NULL), "float32[0]");
    assert_fails(wf_map_fn(assert_each_positive, FLOATS("2, 2", 1, 2, 0, 4), NULL), "not positive");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_ANY_SIZES(an_assertion_that_holds_gives_its_tensor),
        WITH_ANY_SIZES(one_false_element_fails_the_run),
        WITH_ANY_SIZES(an_assertion_that_no_output_needs_is_not_checked),
        WITH_ANY_SIZES(an_assertion_may_be_about_sizes),
        WITH_ANY_SIZES(an_assertion_comes_before_the_errors_that_it_guards_against),
        WITH_ANY_SIZES(a_message_stays_text),
        WITH_ANY_SIZES(an_assertion_in_a_map_covers_every_element),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
