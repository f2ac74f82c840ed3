// Ragged and sparse tensors in maps, branches and loops.
#include "tests/support/bodies.h"

// [[1, 2, 3], [], [4, 5]]
static wf_tensor *rows(void) {
    return wf_ragged_from_row_splits(INTS("5", 1), INTS("4", 0, 3, 3, 5));
}

// [[[1, 2, 3]], [[], [4, 5]]]
static wf_tensor *rows_of_rows(void) {
    return wf_ragged_from_row_splits(rows(), INTS("3", 0, 1, 3));
}

static wf_tensor *padded(wf_tensor *x) {
    return wf_ragged_to_dense(x, NULL);
}

static const wf_map_options ragged = {.ragged = true};

static wf_tensor *sum(wf_tensor *x, UNUSED void *context) {
    return wf_reduce_sum(x, WF_AXES(0), NULL);
}

static wf_tensor *doubled(wf_tensor *x, UNUSED void *context) {
    return multiple_of(x, 2);
}

static wf_tensor *count_to(wf_tensor *limit, UNUSED void *context) {
    return wf_range(SCALAR(0), limit, SCALAR(1));
}

TEST(a_map_takes_ragged_rows) {
    assert_tensor(wf_map_fn(sum, rows(), NULL), "int32[3]", 6, 0, 9);
    wf_tensor *pairs = wf_ragged_from_row_splits(INTS("3, 2", 1), INTS("3", 0, 1, 3));
    assert_tensor(wf_map_fn(sum, pairs, NULL), "int32[2, 2]", 1, 2, 8, 10);
    assert_tensor(padded(wf_map_fn(doubled, pairs, &ragged)), "int32[2, 2, 2]", 2, 4, 0, 0, 6, 8,
                  10, 12);
}

TEST(results_are_ragged_if_the_option_or_the_body_says_so) {
    assert_tensor(padded(wf_map_fn(count_to, INTS("3", 2, 0, 3), &ragged)), "int32[3, 3]", 0, 1, 0,
                  0, 0, 0, 0, 1, 2);
    wf_tensor *nested = wf_map_fn(doubled, rows_of_rows(), NULL);
    assert_int_equal(wf_ragged_rank(nested), 2);
    assert_tensor(padded(nested), "int32[2, 2, 3]", 2, 4, 6, 0, 0, 0, 0, 0, 0, 8, 10, 0);
    assert_fails(wf_map_fn(doubled, rows(), NULL), "need the option \"ragged\"");
}

static wf_list scaled_and_pair(wf_list arguments, UNUSED void *context) {
    wf_tensor *factor = wf_item(arguments, 1);
    return WF_LIST(wf_multiply(wf_item(arguments, 0), factor),
                   wf_stack(WF_LIST(factor, factor), 0));
}

TEST(each_result_may_be_ragged_or_not) {
    wf_map_options options = {.ragged_results = (bool[]){true, false}, .ragged_count = 2};
    wf_list results = wf_map_fn_list(scaled_and_pair, WF_LIST(rows(), INTS("3", 1)), &options);
    assert_tensor(padded(wf_item(results, 0)), "int32[3, 3]", 1, 2, 3, 0, 0, 0, 12, 15, 0);
    assert_tensor(wf_item(results, 1), "int32[3, 2]", 1, 1, 2, 2, 3, 3);
    assert_fails(
        wf_item(wf_map_fn_list(scaled_and_pair, WF_LIST(rows(), INTS("2", 1)), &options), 1),
        "the lengths of elems differ");
    options.ragged_count = 1;
    assert_fails(
        wf_item(wf_map_fn_list(scaled_and_pair, WF_LIST(rows(), INTS("3", 1)), &options), 1),
        "ragged_count is 1");
}

static wf_tensor *add_sum(wf_tensor *total, wf_tensor *row, UNUSED void *context) {
    return wf_add(multiple_of(total, 10), sum(row, NULL));
}

static wf_tensor *add(wf_tensor *total, wf_tensor *x, UNUSED void *context) {
    return wf_add(total, x);
}

TEST(scans_and_folds_take_ragged_rows) {
    assert_tensor(wf_foldl(add_sum, rows(), SCALAR(0), NULL), "int32[]", 609);
    assert_tensor(wf_foldr(add_sum, rows(), SCALAR(0), NULL), "int32[]", 906);
    assert_tensor(wf_scan(add_sum, rows(), SCALAR(0), NULL), "int32[3]", 6, 60, 609);
    wf_tensor *even = wf_ragged_from_row_splits(INTS("4", 1), INTS("3", 0, 2, 4));
    assert_tensor(wf_scan(add, even, NULL, NULL), "int32[2, 2]", 1, 2, 4, 6);
}

TEST(a_scan_stacks_a_ragged_accumulator) {
    wf_tensor *scan = wf_scan(add, INTS("2", 10, 100), rows(), &(wf_scan_options){.reverse = true});
    assert_tensor(wf_ragged_flat_values(scan), "int32[10]", 111, 112, 113, 114, 115, 101, 102, 103,
                  104, 105);
    assert_tensor(wf_ragged_row_lengths(wf_ragged_values(scan), 1), "int64[6]", 3, 0, 2, 3, 0, 2);
}

static wf_tensor *first(UNUSED wf_graph *in, void *pair) {
    return ((wf_tensor **)pair)[0];
}

static wf_tensor *second(UNUSED wf_graph *in, void *pair) {
    return ((wf_tensor **)pair)[1];
}

TEST(a_cond_gives_ragged_and_sparse_results) {
    wf_tensor *pair[] = {rows(), wf_index(rows(), ":, 1:")};
    assert_tensor(padded(wf_cond(BOOLS("", 1), first, second, pair)), "int32[3, 3]", 1, 2, 3, 0, 0,
                  0, 4, 5, 0);
    assert_tensor(padded(wf_cond(BOOLS("", 0), first, second, pair)), "int32[3, 2]", 2, 3, 0, 0, 5,
                  0);
    pair[0] = wf_sparse_from_dense(INTS("3", 0, 7, 0));
    pair[1] = wf_sparse_from_dense(INTS("3", 1, 0, 2));
    assert_tensor(wf_sparse_tensor_to_dense(wf_cond(BOOLS("", 0), first, second, pair), NULL),
                  "int32[3]", 1, 0, 2);
    pair[1] = INTS("3", 1);
    assert_fails(wf_cond(BOOLS("", 0), first, second, pair), "the branches disagree");
}

static wf_tensor *without_first_values(wf_tensor *x, UNUSED void *context) {
    return wf_index(x, ":, 1:");
}

static wf_tensor *added_to_itself(wf_tensor *x, UNUSED void *context) {
    return wf_sparse_add(x, x);
}

static wf_tensor *to_dense(wf_tensor *x, UNUSED void *context) {
    return padded(x);
}

TEST(a_while_loop_carries_ragged_and_sparse_values) {
    assert_tensor(padded(repeated(without_first_values, INTS("", 2), rows(), NULL)), "int32[3, 1]",
                  3, 0, 0);
    wf_tensor *sparse = wf_sparse_from_dense(INTS("2, 2", 0, 1, 2, 0));
    assert_tensor(
        wf_sparse_tensor_to_dense(repeated(added_to_itself, INTS("", 3), sparse, NULL), NULL),
        "int32[2, 2]", 0, 8, 16, 0);
    assert_fails(repeated(to_dense, INTS("", 1), rows(), NULL), "must keep its shape");
}

static wf_tensor *to_sparse(wf_tensor *x, UNUSED void *context) {
    return wf_sparse_from_dense(x);
}

TEST(a_map_neither_takes_nor_stacks_sparse_tensors) {
    assert_fails(wf_map_fn(doubled, wf_sparse_from_dense(INTS("2", 1)), NULL), "sparse");
    assert_fails(wf_map_fn(to_sparse, INTS("2, 2", 1), NULL), "cannot be stacked");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_ANY_CODE(a_map_takes_ragged_rows),
        WITH_ANY_CODE(results_are_ragged_if_the_option_or_the_body_says_so),
        WITH_ANY_CODE(each_result_may_be_ragged_or_not),
        WITH_ANY_CODE(scans_and_folds_take_ragged_rows),
        WITH_ANY_CODE(a_scan_stacks_a_ragged_accumulator),
        WITH_ANY_CODE(a_cond_gives_ragged_and_sparse_results),
        WITH_ANY_CODE(a_while_loop_carries_ragged_and_sparse_values),
        WITH_ANY_CODE(a_map_neither_takes_nor_stacks_sparse_tensors),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
