// Making sparse tensors, taking them apart and rearranging them.
#include "tests/support/ops.h"

#define INDICES(shape, ...) INPUT(WF_INT64, shape, __VA_ARGS__)
#define UNVALIDATED (&(wf_sparse_to_dense_options){.skip_validation = true})

static const int64_t HUGE_SIZE = INT64_C(1) << 40;

// [[0, 1, 0], [2, 0, 3]], in another order.
static wf_tensor *shuffled(void) {
    return wf_sparse_tensor(INDICES("3, 2", 1, 2, 0, 1, 1, 0), FLOATS("3", 3, 1, 2),
                            WF_SIZES(2, 3));
}

static wf_tensor *to_dense(wf_tensor *x) {
    return wf_sparse_tensor_to_dense(x, NULL);
}

TEST(a_sparse_tensor_gives_back_its_parts) {
    wf_tensor *x =
        wf_sparse_tensor(INTS("2, 2", 0, 0, 1, 2), INTS("2", 1, 2), WF_SIZES(3, INTS("", 4)));
    assert_int_equal(wf_tensor_kind(x), WF_SPARSE);
    assert_int_equal(wf_tensor_rank(x), 2);
    assert_tensor(wf_sparse_indices(x), "int64[2, 2]", 0, 0, 1, 2);
    assert_tensor(wf_sparse_values(x), "int32[2]", 1, 2);
    assert_tensor(wf_sparse_dense_shape(x), "int64[2]", 3, 4);
    assert_tensor(to_dense(wf_sparse_with_values(x, BOOLS("2", 0, 1))), "bool[3, 4]", 0, 0, 0, 0, 0,
                  0, 1, 0, 0, 0, 0, 0);
}

TEST(parts_that_do_not_fit_are_refused) {
    assert_fails(wf_sparse_tensor(INDICES("2, 2", 0), FLOATS("3", 1), WF_SIZES(9, 9)),
                 "the indices int64[2, 2] and the values float32[3] differ in number");
    assert_fails(
        wf_sparse_indices(wf_sparse_tensor(INDICES("1, 2", 0), FLOATS("1", 1), WF_SIZES(9))),
        "do not fit the values float32[1] and rank 1");
    assert_fails(wf_sparse_values(
                     wf_sparse_tensor(INDICES("0, 1", 0), FLOATS("0", 1), WF_SIZES(INTS("", -2)))),
                 "the shape [-2] has a negative size");
    assert_fails(wf_sparse_values(wf_sparse_with_values(shuffled(), FLOATS("2", 1))),
                 "the values float32[2] cannot replace float32[3]");
    assert_fails(wf_sparse_values(FLOATS("2", 1)), "must be a sparse tensor");
    assert_fails(wf_exp(shuffled()), "exp does not support the sparse operand");
}

TEST(an_index_out_of_range_is_reported_whichever_coordinates_are_read) {
    wf_tensor *x = wf_sparse_tensor(INDICES("2, 2", 0, 0, 1, 3), FLOATS("2", 1), WF_SIZES(2, 3));
    assert_fails(wf_sparse_reduce_sum(x, WF_AXES(1), NULL),
                 "coordinate 1 of sparse index 1 is 3, which is not in [0, 3)");
    assert_fails(wf_sparse_to_dense(INTS("2", 0, -1), WF_SIZES(4), SCALAR(1), UNVALIDATED),
                 "coordinate 0 of sparse index 1 is -1");
    assert_fails(wf_sparse_to_dense(INTS("1, 2", 0, 0), WF_SIZES(4, 0), SCALAR(1), NULL),
                 "coordinate 1 of sparse index 0 is out of range, since the axis is empty");
}

TEST(from_dense_keeps_what_is_not_zero) {
    wf_tensor *x = wf_sparse_from_dense(FLOATS("2, 1, 3", 0, 5, -0.0, NAN, 0, 7));
    assert_tensor(wf_sparse_indices(x), "int64[3, 3]", 0, 0, 1, 1, 0, 0, 1, 0, 2);
    assert_tensor(wf_sparse_values(x), "float32[3]", 5, NAN, 7);
    assert_tensor(wf_sparse_dense_shape(x), "int64[3]", 2, 1, 3);
    x = wf_sparse_from_dense(INPUT(WF_COMPLEX64, "2", 0, 0, 0, 4));
    assert_tensor(wf_sparse_values(x), "complex64[1]", 0, 4);
    assert_tensor(to_dense(x), "complex64[2]", 0, 0, 0, 4);
    assert_empty(wf_sparse_indices(wf_sparse_from_dense(BOOLS("2", 0, 0))), "int64[0, 1]");
    assert_tensor(to_dense(wf_sparse_from_dense(INTS("", 6))), "int32[]", 6);
}

TEST(to_dense_fills_with_the_default_and_validates_the_order) {
    wf_sparse_to_dense_options options = {.default_value = SCALAR(-1)};
    assert_tensor(wf_sparse_tensor_to_dense(wf_sparse_reorder(shuffled()), &options),
                  "float32[2, 3]", -1, 1, -1, 2, -1, 3);
    assert_tensor(wf_sparse_tensor_to_dense(shuffled(), UNVALIDATED), "float32[2, 3]", 0, 1, 0, 2,
                  0, 3);
    assert_fails(to_dense(shuffled()), "sparse index 1 is out of row-major order");
    assert_fails(wf_sparse_to_dense(INTS("3", 0, 2, 2), WF_SIZES(3), INTS("3", 1), NULL),
                 "sparse index 2 repeats the one before it");
    assert_tensor(wf_sparse_to_dense(INTS("3", 0, 2, 2), WF_SIZES(3), INTS("3", 1), UNVALIDATED),
                  "int32[3]", 1, 0, 3);
}

TEST(to_dense_takes_scalars_for_indices_and_values) {
    wf_sparse_to_dense_options options = {.default_value = INTS("", 9)};
    assert_tensor(wf_sparse_to_dense(INTS("", 1), WF_SIZES(3), SCALAR(5), &options), "int32[3]", 9,
                  5, 9);
    assert_tensor(wf_sparse_to_dense(INTS("0, 2", 0), WF_SIZES(1, 2), FLOATS("", 5), NULL),
                  "float32[1, 2]", 0, 0);
    assert_fails(wf_sparse_to_dense(INTS("2", 0), WF_SIZES(3), INTS("1", 5), NULL),
                 "differ in number");
}

TEST(strings_can_be_sparse) {
    wf_tensor *digits = wf_as_string(INTS("3", 1, 22, 333), NULL);
    wf_tensor *x = wf_sparse_reorder(wf_sparse_with_values(shuffled(), digits));
    assert_tensor(wf_string_length(to_dense(x), NULL), "int32[2, 3]", 0, 2, 0, 3, 0, 1);
    assert_tensor(wf_sparse_indices(wf_sparse_from_dense(to_dense(x))), "int64[3, 2]", 0, 1, 1, 0,
                  1, 2);
    wf_sparse_to_dense_options options = {.default_value = wf_as_string(INTS("", 4444), NULL)};
    assert_tensor(wf_string_length(wf_sparse_tensor_to_dense(x, &options), NULL), "int32[2, 3]", 4,
                  2, 4, 3, 4, 1);
}

TEST(reorder_is_stable) {
    wf_tensor *x = wf_sparse_reorder(
        wf_sparse_tensor(INDICES("4, 2", 1, 0, 0, 1, 1, 0, 0, 0), INTS("4", 1), WF_SIZES(2, 2)));
    assert_tensor(wf_sparse_indices(x), "int64[4, 2]", 0, 0, 0, 1, 1, 0, 1, 0);
    assert_tensor(wf_sparse_values(x), "int32[4]", 4, 2, 1, 3);
    x = wf_sparse_tensor(INDICES("2, 1", 0, 1), INTS("2", 1), WF_SIZES(2));
    assert_tensor(wf_sparse_values(wf_sparse_reorder(x)), "int32[2]", 1, 2);
    x = wf_sparse_tensor(INDICES("0, 2", 0), INTS("0", 1), WF_SIZES(0, 2));
    assert_empty(wf_sparse_indices(wf_sparse_reorder(x)), "int64[0, 2]");
}

TEST(transpose_agrees_with_the_dense_one) {
    assert_tensor(to_dense(wf_sparse_transpose(shuffled(), WF_ALL_AXES)), "float32[3, 2]", 0, 2, 1,
                  0, 0, 3);
    wf_tensor *dense = INTS("2, 2, 2", 1, 0, 3, 4, 0, 6, 7, 8);
    wf_tensor *x = wf_sparse_from_dense(dense);
    assert_tensor(wf_sparse_values(wf_transpose(x, WF_AXES(2, 0, 1))), "int32[6]", 1, 3, 7, 4, 6,
                  8);
    assert_tensor(to_dense(wf_transpose(x, WF_AXES(1, -1, 0))), "int32[2, 2, 2]", 1, 0, 0, 6, 3, 7,
                  4, 8);
    assert_tensor(to_dense(wf_transpose(x, WF_AXES(0, 2, 1))), "int32[2, 2, 2]", 1, 3, 0, 4, 0, 7,
                  6, 8);
    assert_fails(wf_transpose(x, WF_AXES(1, 0)), "a permutation of 2 axes does not fit sparse");
}

TEST(a_shape_may_have_more_elements_than_an_int64_counts) {
    const long double last = (long double)(HUGE_SIZE - 1);
    wf_tensor *x = wf_sparse_tensor(INDICES("3, 3", last, 1, 0, 0, 0, last, 0, 0, 5),
                                    FLOATS("3", 1, 2, 4), WF_SIZES(HUGE_SIZE, 2, HUGE_SIZE));
    assert_tensor(wf_sparse_values(wf_sparse_reorder(x)), "float32[3]", 4, 2, 1);
    assert_tensor(wf_sparse_values(wf_transpose(x, WF_ALL_AXES)), "float32[3]", 1, 4, 2);
    assert_tensor(wf_sparse_values(wf_add(x, x)), "float32[3]", 8, 4, 2);
    assert_tensor(wf_sparse_values(wf_multiply(x, FLOATS("2, 1", 1, 10))), "float32[3]", 10, 2, 4);
    assert_tensor(wf_reduce_sum(x, WF_AXES(0, 2), NULL), "float32[2]", 6, 1);
    assert_fails(wf_sparse_tensor_to_dense(x, UNVALIDATED), "overflow");
}

static wf_tensor *scatter_element(wf_tensor *positions, __attribute__((unused)) void *context) {
    wf_tensor *x =
        wf_sparse_tensor(wf_expand_dims(positions, 1), wf_add(positions, SCALAR(10)), WF_SIZES(3));
    return to_dense(wf_sparse_reorder(x));
}

TEST(a_map_may_build_sparse_tensors) {
    assert_tensor(wf_map_fn(scatter_element, INTS("2, 2", 2, 0, 0, 1), NULL), "int32[2, 3]", 10, 0,
                  12, 10, 11, 0);
}

TEST(a_sparse_input_is_three_ports_that_are_validated) {
    wf_tensor *x = wf_sparse_input(graph, "x", WF_FLOAT32, "batch, 3");
    wf_output("sums", wf_reduce_sum(x, WF_AXES(1), NULL));
    wf_program *program = wf_compile(graph, NULL, NULL);
    assert_non_null(program);
    float values[] = {1, 2, 4};
    int64_t indices[] = {2, 1, 0, 0, 2, 2};
    int64_t shape[] = {3, 3};
    wf_array parts[] = {wf_array_wrap(WF_FLOAT32, WF_SHAPE(3), values),
                        wf_array_wrap(WF_INT64, WF_SHAPE(3, 2), indices),
                        wf_array_wrap(WF_INT64, WF_SHAPE(2), shape)};
    wf_array sums = {0};
    wf_error error;
    wf_run(program, parts, 3, &sums, 1, NULL, &error);
    assert_string_equal(error.message, "");
    assert_memory_equal(sums.data, ((float[]){2, 0, 5}), 3 * sizeof(float));
    wf_array_release(&sums);
    indices[3] = 3;
    wf_run(program, parts, 3, &sums, 1, NULL, &error);
    assert_contains(error.message, "coordinate 1 of sparse index 1 is 3");
    shape[1] = 4;
    wf_run(program, parts, 3, &sums, 1, NULL, &error);
    assert_contains(error.message, "axis 1 of \"x\" must have the size 3, but has 4");
    wf_program_free(program);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_ANY_SIZES(a_sparse_tensor_gives_back_its_parts),
        WITH_FIXED_SIZES(parts_that_do_not_fit_are_refused),
        WITH_ANY_CODE(an_index_out_of_range_is_reported_whichever_coordinates_are_read),
        WITH_ANY_SIZES(from_dense_keeps_what_is_not_zero),
        WITH_ANY_CODE(to_dense_fills_with_the_default_and_validates_the_order),
        WITH_ANY_SIZES(to_dense_takes_scalars_for_indices_and_values),
        WITH_FIXED_SIZES(strings_can_be_sparse),
        WITH_ANY_SIZES(reorder_is_stable),
        WITH_ANY_SIZES(transpose_agrees_with_the_dense_one),
        WITH_ANY_SIZES(a_shape_may_have_more_elements_than_an_int64_counts),
        WITH_ANY_CODE(a_map_may_build_sparse_tensors),
        WITH_FIXED_SIZES(a_sparse_input_is_three_ports_that_are_validated),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
