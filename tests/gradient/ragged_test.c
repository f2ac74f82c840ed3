// The gradients of ragged and sparse values, and the code that they become.
#include <string.h>

#include "tests/support/gradients.h"
#include "tests/support/graph_text.h"
#include "tests/support/programs.h"

// Rows of 3, 0, 1 and 2 items.
static wf_tensor *rows_of(wf_tensor *values) {
    return wf_ragged_from_row_splits(values, INPUT(WF_INT64, "5", 0, 3, 3, 4, 6));
}

static wf_tensor *nested_rows(void) {
    return wf_ragged_from_row_lengths(rows_of(ANY_DOUBLES("6")), INTS("3", 1, 0, 3));
}

// A 3 by 4 matrix of five values, two of them at one index, whose indices are in no order.
static wf_tensor *sparse_of(wf_tensor *values) {
    return wf_sparse_tensor(INTS("5, 2", 2, 1, 0, 3, 2, 1, 0, 0, 2, 2), values, WF_SIZES(3, 4));
}

// Structure -------------------------------------------------------------------------------------

TEST(the_gradient_of_a_ragged_tensor_has_its_rows) {
    wf_tensor *x = RAGGED(WF_FLOAT32, "[[2, 2, 1], [], [5, 5, 5]]");
    wf_tensor *most = wf_multiply(wf_reduce_max(x, WF_AXES(1), NULL), FLOATS("3", 6, 0, 18));
    assert_printed(wf_cast(wf_gradient(most, x), WF_INT32),
                   "int32[3, None] [[3, 3, 0], [], [6, 6, 6]]");
    wf_list weighted =
        wf_gradients(WF_LIST(wf_square(x)), WF_LIST(x), &(wf_gradients_options){WF_LIST(x)});
    assert_printed(wf_cast(wf_item(weighted, 0), WF_INT32),
                   "int32[3, None] [[8, 8, 2], [], [50, 50, 50]]");
}

TEST(the_gradient_of_a_sparse_tensor_has_its_indices) {
    wf_tensor *x = sparse_of(FLOATS("5", 1));
    wf_tensor *gradient = wf_gradient(wf_matmul(x, FLOATS("4, 1", 1), NULL), x);
    assert_int_equal(wf_tensor_kind(gradient), WF_SPARSE);
    assert_tensor(wf_sparse_values(gradient), "float32[5]", 2, 4, 2, 1, 3);
    assert_tensor(wf_sparse_indices(gradient), "int64[5, 2]", 2, 1, 0, 3, 2, 1, 0, 0, 2, 2);
}

// Ragged operations -----------------------------------------------------------------------------

TEST(rows_are_reduced_and_broadcast) {
    wf_tensor *x = rows_of(ANY_DOUBLES("6"));
    wf_tensor *scaled = wf_multiply(x, ANY_DOUBLES("4, 1"));
    assert_gradients(wf_softmax(scaled), wf_reduce_prod(x, WF_AXES(1), NULL),
                     wf_subtract(x, wf_reduce_mean(x, WF_AXES(1), WF_KEEPDIMS)),
                     wf_multiply(x, wf_reduce_min(x, WF_AXES(1), WF_KEEPDIMS)),
                     wf_add(x, wf_reduce_logsumexp(x, WF_AXES(1), WF_KEEPDIMS)));
}

TEST(outer_axes_are_reduced) {
    wf_tensor *x = nested_rows();
    assert_gradients(wf_reduce_sum(x, WF_AXES(0), NULL), wf_reduce_max(x, WF_AXES(1), NULL),
                     wf_reduce_prod(x, WF_AXES(1, 2), NULL));
}

TEST(complex_rows_are_reduced_and_broadcast) {
    wf_tensor *z = rows_of(ANY_COMPLEX("6"));
    assert_gradients(wf_multiply(z, wf_reduce_prod(z, WF_AXES(1), WF_KEEPDIMS)),
                     wf_reduce_prod(z, WF_AXES(0), NULL));
}

TEST(running_totals_stay_in_their_rows) {
    wf_tensor *x = rows_of(ANY_DOUBLES("6"));
    assert_gradients(wf_cumsum(x, 1, &(wf_cumulative_options){.exclusive = true}),
                     wf_cumsum(x, 0, &(wf_cumulative_options){.reverse = true}),
                     wf_cumprod(x, 1, NULL));
}

TEST(rows_are_picked_and_joined) {
    wf_tensor *x = rows_of(ANY_DOUBLES("6"));
    assert_gradients(wf_index(x, "::-1, -2:"), wf_concat(WF_LIST(x, ANY_DOUBLES("4, 1")), 1),
                     wf_ragged_gather(x, INTS("3", 3, 0, 3)), wf_tile(x, WF_SIZES(1, 2)),
                     wf_ragged_boolean_mask(x, wf_greater(x, SCALAR(0))),
                     wf_gather(ANY_DOUBLES("3, 2"), rows_of(INTS("6", 2, 0, 2, 1, 1, 2)), 0, NULL));
}

TEST(conversions_pass_gradients_to_values_and_to_padding) {
    wf_ragged_to_dense_options cut = {ANY_DOUBLES(""), WF_SIZES(4, 2, 2)};
    wf_ragged_from_dense_options lengths = {WF_LIST(INTS("2", 1, 2))};
    wf_tensor *x = nested_rows();
    assert_gradients(wf_ragged_to_dense(x, &cut),
                     wf_ragged_to_dense(rows_of(ANY_DOUBLES("6, 2")), NULL),
                     wf_ragged_from_dense(ANY_DOUBLES("2, 3"), &lengths),
                     wf_ragged_from_sparse(wf_ragged_to_sparse(x)),
                     wf_ragged_range(DOUBLES("2", 0.5, 2), DOUBLES("", 3.2), DOUBLES("", 0.7)));
}

// Sparse operations -----------------------------------------------------------------------------

TEST(sparse_tensors_are_added_and_rearranged) {
    wf_tensor *x = sparse_of(ANY_DOUBLES("5"));
    wf_tensor *dense = ANY_DOUBLES("3, 4");
    wf_sparse_to_dense_options filled = {ANY_DOUBLES(""), .skip_validation = true};
    assert_gradients(wf_sparse_add(x, wf_sparse_from_dense(dense)), wf_sparse_add(x, dense),
                     wf_multiply(x, dense), wf_sparse_transpose(x, WF_AXES(1, 0)),
                     wf_sparse_reorder(x), wf_sparse_tensor_to_dense(x, &filled));
}

TEST(sparse_products_have_gradients_in_any_order_of_indices) {
    wf_tensor *x = sparse_of(ANY_DOUBLES("5"));
    wf_tensor *table = ANY_DOUBLES("4, 2");
    const wf_matmul_options adjoined = {.adjoint_a = true};
    assert_gradients(wf_matmul(x, table, NULL), wf_matmul(wf_sparse_reorder(x), table, NULL),
                     wf_reduce_sum(x, WF_AXES(0), NULL),
                     wf_matmul(sparse_of(ANY_COMPLEX("5")), ANY_COMPLEX("3, 1"), &adjoined));
}

TEST(embeddings_have_gradients_for_the_table_and_the_weights) {
    wf_tensor *table = ANY_DOUBLES("4, 2");
    wf_tensor *ids = sparse_of(INTS("5", 3, 0, 3, 1, 0));
    wf_tensor *weights = fed_between(WF_FLOAT64, "5", 0.5, 2);
    assert_gradients(wf_embedding_lookup_sparse(table, ids, NULL),
                     wf_embedding_lookup_sparse(
                         table, ids, &(wf_embedding_options){weights, WF_COMBINER_SQRTN}));
}

// Code ------------------------------------------------------------------------------------------

TEST(the_gradient_of_work_on_rows_is_one_kernel) {
    wf_tensor *x = wf_ragged_input(graph, "x", WF_FLOAT32, "rows, None");
    wf_tensor *most = wf_reduce_max(wf_multiply(wf_softmax(x), x), WF_AXES(1), NULL);
    wf_output("y", wf_ragged_values(wf_gradient(most, x)));
    const char *after_checks = strstr(dumped("kernels", NULL), "= check(");
    assert_int_equal(count_occurrences(after_checks, "kernel"), 1);
    assert_int_equal(count_occurrences(dumped("loops", NULL), "row_ids"), 0);
}

TEST(padding_rows_needs_no_copy_of_the_values_for_each) {
    const int64_t rows = 10000;
    wf_tensor *values = float_input("x", "10000");
    wf_tensor *x = wf_ragged_from_row_splits(values, wf_input(graph, "splits", WF_INT64, "10001"));
    wf_ragged_to_dense_options pairs = {.shape = WF_SIZES(rows, 2)};
    wf_output("y", wf_gradient(wf_exp(wf_ragged_to_dense(x, &pairs)), values));
    assert_null(strstr(dumped("kernels", NULL), "[10000, 10001]"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_ANY_SIZES(the_gradient_of_a_ragged_tensor_has_its_rows),
        WITH_QUICK_CODE(the_gradient_of_a_sparse_tensor_has_its_indices),
        WITH_QUICK_CODE(rows_are_reduced_and_broadcast),
        WITH_QUICK_CODE(outer_axes_are_reduced),
        WITH_QUICK_CODE(complex_rows_are_reduced_and_broadcast),
        WITH_QUICK_CODE(running_totals_stay_in_their_rows),
        WITH_QUICK_CODE(rows_are_picked_and_joined),
        WITH_QUICK_CODE(conversions_pass_gradients_to_values_and_to_padding),
        WITH_QUICK_CODE(sparse_tensors_are_added_and_rearranged),
        WITH_QUICK_CODE(sparse_products_have_gradients_in_any_order_of_indices),
        WITH_QUICK_CODE(embeddings_have_gradients_for_the_table_and_the_weights),
        PROGRAM_TEST(the_gradient_of_work_on_rows_is_one_kernel),
        PROGRAM_TEST(padding_rows_needs_no_copy_of_the_values_for_each),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
