// Branches, alone and in maps.
#include "tests/support/bodies.h"

static wf_tensor *doubled(UNUSED wf_graph *own, void *x) {
    return multiple_of(x, 2);
}

static wf_tensor *negated(UNUSED wf_graph *own, void *x) {
    return wf_negative(x);
}

static wf_tensor *first_of_pair(UNUSED wf_graph *own, void *pair) {
    return ((wf_tensor **)pair)[0];
}

static wf_tensor *second_of_pair(UNUSED wf_graph *own, void *pair) {
    return ((wf_tensor **)pair)[1];
}

static wf_tensor *either(bool is_first, wf_tensor *first, wf_tensor *second) {
    wf_tensor *pair[] = {first, second};
    return wf_cond(BOOLS("", is_first), first_of_pair, second_of_pair, (void *)pair);
}

static wf_tensor *minus_one(wf_graph *own, UNUSED void *context) {
    return wf_scalar(own, -1);
}

static wf_list value_and_total(UNUSED wf_graph *own, void *x) {
    return WF_LIST(x, wf_reduce_sum(x, WF_ALL_AXES, NULL));
}

static wf_list square_and_zero(wf_graph *own, void *x) {
    return WF_LIST(wf_square(x), wf_scalar(own, 0));
}

static wf_list value_alone(UNUSED wf_graph *own, void *x) {
    return WF_LIST(x);
}

static wf_tensor *positives(UNUSED wf_graph *own, void *x) {
    return wf_boolean_mask(x, wf_greater(x, SCALAR(0)), 0);
}

static wf_tensor *ones_for_all_but_three(wf_graph *own, void *x) {
    return wf_ones(own, WF_INT32, WF_SIZES(plus(wf_dim(x, 0), -3)));
}

static wf_tensor *twelve_over(UNUSED wf_graph *own, void *x) {
    return wf_floordiv(SCALAR(12), x);
}

static wf_tensor *divide_unless_zero(wf_tensor *x, UNUSED void *context) {
    return wf_cond(wf_not_equal(x, SCALAR(0)), twelve_over, minus_one, x);
}

static wf_tensor *divide_if_below_five(wf_tensor *x, UNUSED void *context) {
    return wf_cond(wf_less(x, SCALAR(5)), twelve_over, minus_one, x);
}

static wf_tensor *prime_at(wf_graph *own, void *index) {
    const int32_t primes[] = {2, 3, 5};
    return wf_gather(wf_constant(own, WF_INT32, WF_SHAPE(3), primes, 3), index, 0, NULL);
}

static wf_tensor *prime_if_known(wf_tensor *index, UNUSED void *context) {
    return wf_cond(wf_less(index, SCALAR(3)), prime_at, minus_one, index);
}

static wf_tensor *asserted_positive(UNUSED wf_graph *own, void *x) {
    return wf_assert(wf_greater(x, SCALAR(0)), "not positive", x);
}

static wf_tensor *assert_unless_zero(wf_tensor *x, UNUSED void *context) {
    return wf_cond(wf_equal(x, SCALAR(0)), minus_one, asserted_positive, x);
}

static wf_tensor *leak_square(UNUSED wf_graph *own, void *pair) {
    wf_tensor **tensors = (wf_tensor **)pair;
    tensors[1] = wf_square(tensors[0]);
    return tensors[1];
}

TEST(the_predicate_picks_the_branch) {
    wf_tensor *x = FLOATS("2", 1, 2);
    assert_tensor(wf_cond(BOOLS("", 1), doubled, negated, x), "float32[2]", 2, 4);
    assert_tensor(wf_cond(BOOLS("", 0), doubled, negated, x), "float32[2]", -1, -2);
    assert_tensor(wf_cond(SCALAR(0), doubled, negated, x), "float32[2]", -1, -2);
    assert_empty(wf_cond(BOOLS("", 1), doubled, negated, FLOATS("0", 0)), "float32[0]");
}

TEST(branches_may_give_several_tensors) {
    wf_tensor *x = INTS("2", 3, 4);
    wf_list yes = wf_cond_list(BOOLS("", 1), value_and_total, square_and_zero, x);
    assert_tensor(wf_item(yes, 0), "int32[2]", 3, 4);
    assert_tensor(wf_item(yes, 1), "int32[]", 7);
    wf_list no = wf_cond_list(BOOLS("", 0), value_and_total, square_and_zero, x);
    assert_tensor(wf_item(no, 0), "int32[2]", 9, 16);
    assert_tensor(wf_item(no, 1), "int32[]", 0);
}

TEST(a_weak_scalar_takes_the_dtype_of_the_other_branch) {
    assert_tensor(either(true, SCALAR(3), INPUT(WF_INT8, "", 1)), "int8[]", 3);
    assert_tensor(either(true, SCALAR(3), INPUT(WF_COMPLEX64, "", 1)), "complex64[]", 3, 0);
    assert_tensor(either(false, INPUT(WF_FLOAT64, "", 1), SCALAR(0.1)), "float64[]", 0.1);
    assert_tensor(either(true, wf_scalar_int(graph, 2), SCALAR(0.5)), "float32[]", 2);
    assert_fails(either(true, SCALAR(0.5), INTS("", 1)), "the scalar 0.5 does not fit int32");
}

TEST(a_size_that_may_differ_is_that_of_the_taken_branch) {
    wf_tensor *x = INTS("3", 5, -6, 7);
    assert_tensor(wf_cond(BOOLS("", 1), positives, negated, x), "int32[2]", 5, 7);
    assert_tensor(wf_cond(BOOLS("", 0), positives, negated, x), "int32[3]", -5, 6, -7);
    assert_tensor(wf_cond(BOOLS("", 0), negated, positives, x), "int32[2]", 5, 7);
    wf_tensor *block = wf_fill(WF_SIZES(INTS("", 1), 2), INTS("", 9));
    wf_tensor *taken = either(true, block, wf_ensure_shape(INTS("3, 2", 0), WF_SIZES(3, 2)));
    assert_int_equal(wf_tensor_shape(taken).sizes[1], 2);
    assert_tensor(taken, "int32[1, 2]", 9, 9);
}

TEST(an_untaken_branch_may_have_an_impossible_size) {
    wf_tensor *x = wf_range(SCALAR(0), INTS("", 2), SCALAR(1));
    wf_tensor *is_long = wf_greater(wf_dim(x, 0), SCALAR(3));
    assert_tensor(wf_cond(is_long, ones_for_all_but_three, doubled, x), "int32[2]", 0, 2);
}

TEST(an_untaken_branch_does_not_fail) {
    assert_tensor(divide_unless_zero(INTS("", 0), NULL), "int32[]", -1);
    assert_tensor(prime_if_known(INTS("", 3), NULL), "int32[]", -1);
    assert_tensor(assert_unless_zero(INTS("", 0), NULL), "int32[]", -1);
    assert_fails(assert_unless_zero(INTS("", -1), NULL), "assertion failed: not positive");
}

TEST(in_a_map_only_an_element_that_takes_a_branch_can_fail_in_it) {
    assert_tensor(wf_map_fn(divide_unless_zero, INTS("3", 4, 0, 6), NULL), "int32[3]", 3, -1, 2);
    assert_tensor(wf_map_fn(prime_if_known, INTS("3", 9, 2, 0), NULL), "int32[3]", -1, 5, 2);
    assert_tensor(wf_map_fn(assert_unless_zero, INTS("2", 0, 8), NULL), "int32[2]", -1, 8);
    assert_fails(wf_map_fn(divide_if_below_five, INTS("3", 9, 1, 0), NULL), "element 2");
}

TEST(branches_must_agree) {
    assert_fails(either(true, INTS("2", 0), FLOATS("2", 0)),
                 "INVALID_ARGUMENT: cond: the branches disagree: result 0 is int32[2] if the "
                 "predicate is true, and float32[2] if not");
    assert_fails(either(true, INTS("2", 0), INTS("3", 0)), "and int32[3] if not");
    assert_fails(either(true, INTS("2", 0), INTS("", 0)), "and int32[] if not");
    assert_fails(wf_cond(SCALAR(1), doubled, minus_one, INTS("2", 0)), "the branches disagree");
    assert_fails(wf_item(wf_cond_list(BOOLS("", 1), value_and_total, value_alone, INTS("2", 0)), 0),
                 "the number of results is 2 if the predicate is true, and 1 if not");
}

TEST(a_cond_needs_a_bool_scalar_and_two_separate_branches) {
    assert_fails(wf_cond(INTS("", 1), minus_one, minus_one, NULL),
                 "the predicate must be a bool scalar, not int32[]");
    assert_fails(wf_cond(BOOLS("2", 0), minus_one, minus_one, NULL), "not bool[2]");
    assert_fails(wf_cond(BOOLS("", 1), minus_one, NULL, NULL), "false_fn is NULL");
    assert_fails(either(true, NULL, INTS("", 0)), "true_fn returned NULL");
    wf_tensor *pair[] = {INTS("", 1), NULL};
    assert_fails(wf_cond(BOOLS("", 1), leak_square, second_of_pair, (void *)pair),
                 "was made in the body of a map, a branch or a loop");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_ANY_CODE(the_predicate_picks_the_branch),
        WITH_ANY_CODE(branches_may_give_several_tensors),
        WITH_FIXED_SIZES(a_weak_scalar_takes_the_dtype_of_the_other_branch),
        WITH_ANY_CODE(a_size_that_may_differ_is_that_of_the_taken_branch),
        WITH_ANY_CODE(an_untaken_branch_may_have_an_impossible_size),
        WITH_ANY_CODE(an_untaken_branch_does_not_fail),
        WITH_ANY_CODE(in_a_map_only_an_element_that_takes_a_branch_can_fail_in_it),
        WITH_FIXED_SIZES(branches_must_agree),
        WITH_FIXED_SIZES(a_cond_needs_a_bool_scalar_and_two_separate_branches),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
