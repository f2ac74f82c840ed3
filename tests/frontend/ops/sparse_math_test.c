// Arithmetic on sparse tensors.
#include <string.h>

#include "tests/support/graph_text.h"
#include "tests/support/programs.h"

#define INDICES(shape, ...) INPUT(WF_INT64, shape, __VA_ARGS__)

// [[0, 1, 0], [2, 0, 3]], in another order.
static wf_tensor *shuffled(void) {
    return wf_sparse_tensor(INDICES("3, 2", 1, 2, 0, 1, 1, 0), FLOATS("3", 3, 1, 2),
                            WF_SIZES(2, 3));
}

static wf_tensor *to_dense(wf_tensor *x) {
    return wf_sparse_tensor_to_dense(wf_sparse_reorder(x), NULL);
}

// The largest difference between two tensors.
static wf_tensor *distance(wf_tensor *x, wf_tensor *y) {
    return wf_reduce_max(wf_abs(wf_subtract(x, y)), WF_ALL_AXES, NULL);
}

TEST(a_sum_of_sparse_tensors_has_each_index_once) {
    wf_tensor *other =
        wf_sparse_tensor(INDICES("3, 2", 0, 0, 1, 0, 0, 0), FLOATS("3", 5, -2, 1), WF_SIZES(2, 3));
    wf_tensor *sum = wf_sparse_add(shuffled(), other);
    assert_tensor(wf_sparse_indices(sum), "int64[4, 2]", 0, 0, 0, 1, 1, 0, 1, 2);
    assert_tensor(wf_sparse_values(sum), "float32[4]", 6, 1, 0, 3);
    assert_tensor(to_dense(wf_subtract(shuffled(), other)), "float32[2, 3]", -6, 1, 0, 4, 0, 3);
    wf_tensor *none = wf_sparse_from_dense(FLOATS("2, 3", 0, 0, 0, 0, 0, 0));
    assert_empty(wf_sparse_values(wf_add(none, none)), "float32[0]");
    assert_fails(wf_sparse_values(wf_add(shuffled(), wf_sparse_from_dense(FLOATS("2, 4", 1)))),
                 "shapes differ: [2, 3] and [2, 4]");
}

TEST(a_sum_with_a_dense_tensor_is_dense) {
    assert_tensor(wf_add(FLOATS("3", 10, 20, 30), shuffled()), "float32[2, 3]", 10, 21, 30, 12, 20,
                  33);
    assert_tensor(wf_subtract(shuffled(), SCALAR(1)), "float32[2, 3]", -1, 0, -1, 1, -1, 2);
    assert_fails(wf_add(shuffled(), FLOATS("2", 1)), "cannot broadcast float32[2]");
    assert_fails(wf_add(shuffled(), INTS("3", 1)), "int32");
    assert_fails(wf_sparse_add(FLOATS("3", 1), FLOATS("3", 1)), "must be a sparse tensor");
}

TEST(scaling_reads_the_dense_operand_only_at_the_indices) {
    assert_tensor(wf_sparse_values(wf_multiply(shuffled(), FLOATS("2, 3", NAN, 2, NAN, 3, NAN, 4))),
                  "float32[3]", 12, 2, 6);
    assert_tensor(wf_sparse_values(wf_multiply(FLOATS("2, 1", 10, 100), shuffled())), "float32[3]",
                  300, 10, 200);
    assert_tensor(wf_sparse_values(wf_divide(shuffled(), FLOATS("3", 4, 2, 1))), "float32[3]", 3,
                  0.5, 0.5);
    assert_tensor(wf_sparse_values(wf_multiply(shuffled(), SCALAR(2))), "float32[3]", 6, 2, 4);
    assert_fails(wf_sparse_values(wf_multiply(shuffled(), FLOATS("3, 3", 1))),
                 "cannot broadcast float32[3, 3] to the sparse operand's [2, 3]");
    assert_fails(wf_multiply(shuffled(), shuffled()), "only one");
    assert_fails(wf_divide(SCALAR(1), shuffled()), "a sparse divisor");
}

TEST(casts_and_functions_that_keep_zero_apply_to_the_values) {
    wf_tensor *negated = wf_negative(shuffled());
    assert_tensor(to_dense(wf_cast(negated, WF_INT8)), "int8[2, 3]", 0, -1, 0, -2, 0, -3);
    assert_tensor(wf_sparse_values(wf_abs(negated)), "float32[3]", 3, 1, 2);
    assert_tensor(wf_sparse_values(wf_sign(negated)), "float32[3]", -1, -1, -1);
    assert_tensor(wf_sparse_values(wf_sqrt(wf_square(negated))), "float32[3]", 3, 1, 2);
}

TEST(reduce_sum_takes_any_axes) {
    wf_tensor *x = wf_sparse_from_dense(INTS("2, 2, 2", 1, 0, 3, 4, 0, 0, 7, 8));
    assert_tensor(wf_reduce_sum(x, WF_AXES(-1), NULL), "int32[2, 2]", 1, 7, 0, 15);
    assert_tensor(wf_reduce_sum(x, WF_AXES(1), WF_KEEPDIMS), "int32[2, 1, 2]", 4, 4, 7, 8);
    assert_tensor(wf_reduce_sum(x, WF_ALL_AXES, NULL), "int32[]", 23);
    assert_tensor(wf_sparse_reduce_sum(shuffled(), WF_AXES(1), NULL), "float32[2]", 1, 5);
    assert_tensor(wf_sparse_reduce_sum(shuffled(), WF_NO_AXES, NULL), "float32[2, 3]", 0, 1, 0, 2,
                  0, 3);
}

TEST(matmul_takes_either_side_and_any_order) {
    wf_tensor *b = FLOATS("3, 2", 1);
    assert_tensor(wf_sparse_dense_matmul(shuffled(), b, NULL), "float32[2, 2]", 3, 4, 17, 22);
    assert_tensor(wf_matmul(wf_sparse_reorder(shuffled()), b, NULL), "float32[2, 2]", 3, 4, 17, 22);
    assert_tensor(wf_matmul(b, shuffled(), NULL), "float32[3, 3]", 4, 1, 6, 8, 3, 12, 12, 5, 18);
    wf_matmul_options both = {.transpose_a = true, .transpose_b = true};
    assert_tensor(wf_matmul(shuffled(), b, &both), "float32[3, 3]", 4, 8, 12, 1, 3, 5, 6, 12, 18);
    wf_tensor *none = wf_sparse_tensor(INDICES("0, 2", 0), FLOATS("0", 0), WF_SIZES(1, 0));
    assert_tensor(wf_matmul(none, FLOATS("0, 2", 0), NULL), "float32[1, 2]", 0, 0);
    assert_fails(wf_matmul(shuffled(), FLOATS("2, 2", 1), NULL), "inner sizes differ: 3 in");
    assert_fails(wf_matmul(shuffled(), shuffled(), NULL), "only one");
}

TEST(an_adjoint_conjugates) {
    wf_tensor *a =
        wf_sparse_tensor(INDICES("1, 2", 0, 1), INPUT(WF_COMPLEX64, "1", 0, 1), WF_SIZES(1, 2));
    wf_tensor *b = INPUT(WF_COMPLEX64, "1, 1", 2, 3);
    assert_tensor(wf_matmul(a, b, &(wf_matmul_options){.adjoint_a = true}), "complex64[2, 1]", 0, 0,
                  3, -2);
    assert_tensor(wf_matmul(b, a, &(wf_matmul_options){.adjoint_a = true}), "complex64[1, 2]", 0, 0,
                  3, 2);
}

TEST(batches_of_products_agree_with_dense_ones) {
    wf_tensor *a = wf_floormod(INTS("2, 3, 4, 5", 0), SCALAR(3));
    wf_tensor *b = INTS("3, 5, 2", 1);
    wf_tensor *sparse = wf_sparse_from_dense(a);
    assert_tensor(distance(wf_matmul(sparse, b, NULL), wf_matmul(a, b, NULL)), "int32[]", 0);
    b = INTS("2, 1, 4, 3", 1);
    wf_matmul_options options = {.transpose_a = true};
    assert_tensor(distance(wf_matmul(sparse, b, &options), wf_matmul(a, b, &options)), "int32[]",
                  0);
}

// Enough indices for threads, whose order only the run can tell.
TEST(a_large_product_is_right_in_and_out_of_order) {
    wf_tensor *a = wf_floormod(INTS("301, 257", 0), SCALAR(3));
    wf_tensor *b = INTS("257, 19", 1);
    wf_tensor *sparse = wf_sparse_from_dense(a);
    wf_tensor *indices = wf_sparse_indices(sparse);
    wf_tensor *values = wf_sparse_values(sparse);
    wf_tensor *rising = wf_sparse_tensor(indices, values, WF_SIZES(301, 257));
    wf_tensor *falling = wf_sparse_tensor(wf_reverse(indices, WF_AXES(0)),
                                          wf_reverse(values, WF_AXES(0)), WF_SIZES(301, 257));
    assert_tensor(distance(wf_matmul(rising, b, NULL), wf_matmul(a, b, NULL)), "int32[]", 0);
    assert_tensor(distance(wf_matmul(falling, b, NULL), wf_matmul(a, b, NULL)), "int32[]", 0);
}

TEST(a_product_with_ordered_indices_is_one_loop_over_rows) {
    wf_tensor *a = wf_sparse_from_dense(float_input("a", "m, k"));
    wf_output("product", wf_matmul(a, float_input("b", "k, 32"), NULL));
    const char *kernels = dumped("kernels", NULL);
    assert_int_equal(count_occurrences(kernels, ", 32] in memory"), 1);
    assert_contains(kernels, "segment(");
    assert_null(strstr(kernels, "branch"));
}

// Rows 0 and 2 of four have ids.
static wf_tensor *some_ids(void) {
    return wf_sparse_tensor(INDICES("3, 2", 2, 0, 0, 0, 0, 1), INTS("3", 1, 0, 2), WF_SIZES(4, 2));
}

static wf_tensor *looked_up(wf_tensor *weights, wf_embedding_combiner combiner) {
    return wf_embedding_lookup_sparse(FLOATS("3, 2", 1), some_ids(),
                                      &(wf_embedding_options){weights, combiner});
}

TEST(embeddings_are_combined_for_each_row) {
    static const char type[] = "float32[4, 2]";
    assert_tensor(wf_embedding_lookup_sparse(FLOATS("3, 2", 1), some_ids(), NULL), type, 3, 4, 0, 0,
                  3, 4, 0, 0);
    assert_tensor(looked_up(NULL, WF_COMBINER_SUM), type, 6, 8, 0, 0, 3, 4, 0, 0);
    assert_tensor(looked_up(INTS("3", 2, 3, 1), WF_COMBINER_MEAN), type, 2, 3, 0, 0, 3, 4, 0, 0);
    wf_tensor *weights = wf_sparse_with_values(some_ids(), FLOATS("3", -2, 3, 4));
    assert_tensor(looked_up(weights, WF_COMBINER_SQRTN), type, 4.6, 6, 0, 0, -3, -4, 0, 0);
}

TEST(embeddings_may_have_any_rank_and_their_ids_are_checked) {
    wf_tensor *ids = wf_sparse_from_dense(INTS("2, 1, 2", 1, 2, 0, 2));
    assert_tensor(wf_embedding_lookup_sparse(FLOATS("3", 10, 20, 40), ids, NULL), "float32[2, 1]",
                  30, 40);
    ids = wf_ragged_from_row_lengths(INTS("3", 0, 2, 1), INTS("3", 2, 0, 1));
    assert_tensor(wf_embedding_lookup_sparse(FLOATS("3", 10, 20, 40), ids, NULL), "float32[3]", 25,
                  0, 20);
    assert_fails(wf_embedding_lookup_sparse(FLOATS("2, 2", 1), some_ids(), NULL),
                 "id 2 is 2, which is not in [0, 2)");
    assert_fails(looked_up(FLOATS("2", 1), WF_COMBINER_SUM), "do not match the ids");
    assert_fails(wf_embedding_lookup_sparse(FLOATS("0, 2", 1), some_ids(), NULL),
                 "id 0 is out of range");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_FIXED_SIZES(a_sum_of_sparse_tensors_has_each_index_once),
        WITH_ANY_SIZES(a_sum_with_a_dense_tensor_is_dense),
        WITH_ANY_SIZES(scaling_reads_the_dense_operand_only_at_the_indices),
        WITH_FIXED_SIZES(casts_and_functions_that_keep_zero_apply_to_the_values),
        WITH_ANY_SIZES(reduce_sum_takes_any_axes),
        WITH_ANY_SIZES(matmul_takes_either_side_and_any_order),
        WITH_FIXED_SIZES(an_adjoint_conjugates),
        WITH_ANY_SIZES(batches_of_products_agree_with_dense_ones),
        WITH_FIXED_SIZES(a_large_product_is_right_in_and_out_of_order),
        PROGRAM_TEST(a_product_with_ordered_indices_is_one_loop_over_rows),
        WITH_FIXED_SIZES(embeddings_are_combined_for_each_row),
        WITH_ANY_SIZES(embeddings_may_have_any_rank_and_their_ids_are_checked),
    };
    return cmocka_run_group_tests(tests, NULL, free_graph_texts);
}
