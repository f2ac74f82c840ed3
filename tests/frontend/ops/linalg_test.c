// Determinants, factors and linear systems. With fixed sizes small matrices are unrolled, and with
// symbolic sizes the runtime's routines take the same ones.
#include <stdio.h>

#include "ir/containers.h"
#include "tests/support/graph_text.h"
#include "tests/support/programs.h"

#define DOUBLES(shape, ...) INPUT(WF_FLOAT64, shape, __VA_ARGS__)
#define COMPLEXES(shape, ...) INPUT(WF_COMPLEX64, shape, __VA_ARGS__)

static const wf_matrix_solve_options adjoint = {.adjoint = true};

TEST(a_determinant_changes_sign_with_each_swap) {
    wf_tensor *x = FLOATS("2, 3, 3", 0, 2, 0, 3, 0, 0, 0, 0, 4, 0, 2, 0, 0, 0, 3, 4, 0, 0);
    assert_tensor(wf_matrix_determinant(x), "float32[2]", -24, 24);
    assert_tensor(wf_matrix_determinant(COMPLEXES("2, 2", 1, 1, 2, 0, 0, 4, 1, 0)), "complex64[]",
                  1, -7);
    assert_tensor(wf_matrix_determinant(FLOATS("2, 2, 2", 0, 1, 0, 2, 1, NAN, 0, 1)), "float32[2]",
                  0, NAN);
}

TEST(a_determinant_only_overflows_if_its_value_does) {
    wf_tensor *diagonals =
        DOUBLES("3, 3", 1e200, 1e200, 1e-200, 1e-200, 1e-200, 1e200, 1e200, 1e200, -1);
    assert_tensor(wf_matrix_determinant(wf_matrix_diag(diagonals, NULL)), "float64[3]", 1e200,
                  1e-200, -INFINITY);
    wf_tensor *many = wf_repeat(DOUBLES("2", 0x1p1000, 0x1p-1000), SCALAR(20), NULL);
    assert_tensor(wf_matrix_determinant(wf_matrix_diag(many, NULL)), "float64[]", 1);
}

TEST(solve_takes_the_largest_pivot) {
    wf_tensor *a = FLOATS("2, 2, 2", 0, 4, 2, 0, 1e-20, 1, 1, 1);
    assert_tensor(wf_matrix_solve(a, FLOATS("2, 2, 1", 8, 6, 2, 5), NULL), "float32[2, 2, 1]", 3, 2,
                  3, 2);
    assert_tensor(wf_matrix_solve(FLOATS("1, 1", 2), FLOATS("1, 7", 1), NULL), "float32[1, 7]", 0.5,
                  1, 1.5, 2, 2.5, 3, 3.5);
}

TEST(the_adjoint_is_conjugated_and_transposed) {
    wf_tensor *a = COMPLEXES("2, 2", 0, 2, 4, 0, 0, 0, 1, 0);
    wf_tensor *b = COMPLEXES("2, 1", 2, 0, 1, 0);
    assert_tensor(wf_matrix_solve(a, b, &adjoint), "complex64[2, 1]", 0, 1, 1, -4);
    assert_tensor(wf_matrix_inverse(a, NULL), "complex64[2, 2]", 0, -0.5, 0, 2, 0, 0, 1, 0);
    assert_tensor(wf_matrix_inverse(a, &adjoint), "complex64[2, 2]", 0, 0.5, 0, 0, 0, -2, 1, 0);
}

TEST(the_first_matrix_that_is_not_invertible_is_named) {
    assert_fails(wf_matrix_inverse(FLOATS("2, 2, 1, 1", 1, 2, 0, 0), NULL),
                 "matrix_inverse: matrix 2 of the batch is not invertible");
    assert_fails(
        wf_matrix_solve(FLOATS("2, 2, 2", 1, 2, 3, 4, 1, 2, 3, 6), FLOATS("2, 2, 3", 0), NULL),
        "matrix_solve: matrix 1 of the batch is not invertible");
    assert_fails(wf_matrix_inverse(FLOATS("2, 2", 1, 0, NAN, 1), NULL), "is not invertible");
    assert_tensor(wf_matrix_solve(FLOATS("2, 2", 1, 1, 1, NAN), FLOATS("2, 1", 1), NULL),
                  "float32[2, 1]", NAN, NAN);
}

TEST(triangular_solve_reads_one_triangle) {
    wf_tensor *a = FLOATS("2, 2", 2, 8, 6, 4);
    wf_tensor *b = FLOATS("2, 1", 2, 4);
    assert_tensor(wf_matrix_triangular_solve(a, b, NULL), "float32[2, 1]", 1, -0.5);
    wf_matrix_triangular_solve_options options = {.upper = true};
    assert_tensor(wf_matrix_triangular_solve(a, b, &options), "float32[2, 1]", -3, 1);
    options.adjoint = true;
    assert_tensor(wf_matrix_triangular_solve(a, b, &options), "float32[2, 1]", 1, -1);
    options.upper = false;
    assert_tensor(wf_matrix_triangular_solve(a, b, &options), "float32[2, 1]", -2, 1);
}

TEST(triangular_solve_broadcasts_and_divides_by_zero) {
    assert_tensor(
        wf_matrix_triangular_solve(FLOATS("2, 1, 1, 1", 2, 0), FLOATS("3, 1, 1", 0), NULL),
        "float32[2, 3, 1, 1]", 0, 0.5, 1, NAN, INFINITY, INFINITY);
}

TEST(a_failed_cholesky_spoils_only_its_own_lower_triangle) {
    wf_tensor *x = FLOATS("2, 2, 2", 1, 2, 2, 4, 4, NAN, 2, 10);
    assert_tensor(wf_cholesky(x), "float32[2, 2, 2]", NAN, 0, NAN, NAN, 2, 0, 1, 3);
    assert_tensor(wf_cholesky(COMPLEXES("2, 2", 4, 0, 9, 9, 2, 4, 14, 0)), "complex64[2, 2]", 2, 0,
                  0, 0, 1, 2, 3, 0);
    wf_tensor *large = wf_cholesky(wf_matrix_diag(wf_negative(FLOATS("40", -39)), NULL));
    assert_tensor(wf_index(large, "::39, ::39"), "float32[2, 2]", NAN, 0, NAN, NAN);
}

TEST(empty_matrices_and_batches_work) {
    assert_tensor(wf_matrix_determinant(COMPLEXES("2, 0, 0", 0)), "complex64[2]", 1, 0, 1, 0);
    assert_empty(wf_matrix_inverse(FLOATS("0, 2, 2", 0), NULL), "float32[0, 2, 2]");
    assert_empty(wf_matrix_solve(COMPLEXES("0, 0", 0), COMPLEXES("0, 3", 0), NULL),
                 "complex64[0, 3]");
    assert_empty(wf_matrix_solve(FLOATS("1, 1", 0), FLOATS("1, 0", 0), NULL), "float32[1, 0]");
    assert_empty(wf_matrix_triangular_solve(FLOATS("0, 0", 0), FLOATS("2, 0, 3", 0), NULL),
                 "float32[2, 0, 3]");
    assert_empty(wf_cholesky(FLOATS("3, 0, 0", 0)), "float32[3, 0, 0]");
}

TEST(shapes_that_make_no_system_are_named) {
    assert_fails(wf_cholesky(FLOATS("2, 3", 0)), "the matrix float32[2, 3] is not square");
    assert_fails(wf_matrix_determinant(FLOATS("2", 0)), "the matrix");
    assert_fails(wf_matrix_inverse(INTS("1, 1", 1), NULL), "int32");
    assert_fails(wf_matrix_solve(FLOATS("2, 2", 0), FLOATS("3, 1", 0), NULL),
                 "the matrix float32[2, 2] must be square, with as many rows as the right-hand "
                 "side float32[3, 1]");
    assert_fails(wf_matrix_solve(FLOATS("1, 2, 2", 0), FLOATS("3, 2, 1", 0), NULL),
                 "the batch sizes differ: float32[1, 2, 2] and float32[3, 2, 1]");
    assert_fails(wf_matrix_solve(FLOATS("2, 2", 0), FLOATS("3, 2, 1", 0), NULL),
                 "the ranks differ");
    assert_fails(wf_matrix_triangular_solve(FLOATS("2, 1, 1", 1), FLOATS("3, 1, 1", 0), NULL),
                 "the batch sizes differ: float32[2, 1, 1] and float32[3, 1, 1]");
}

static wf_tensor *invert(wf_tensor *element, __attribute__((unused)) void *context) {
    return wf_matrix_inverse(element, NULL);
}

static wf_tensor *solve_for(wf_tensor *element, void *matrix) {
    return wf_matrix_solve(matrix, element, NULL);
}

TEST(a_map_is_a_batch) {
    wf_map_options options = {.context = FLOATS("2, 2", 0, 2, 4, 0)};
    assert_tensor(wf_map_fn(solve_for, FLOATS("2, 2, 1", 1), &options), "float32[2, 2, 1]", 0.5,
                  0.5, 1, 1.5);
    assert_tensor(wf_map_fn(invert, FLOATS("2, 1, 1", 1), NULL), "float32[2, 1, 1]", 1, 0.5);
    assert_fails(wf_map_fn(invert, FLOATS("3, 1, 1", -2), NULL),
                 "in element 2: matrix 0 of the batch");
}

// Larger matrices ---------------------------------------------------------------------------------

// Three matrices whose rows are out of order, as each has its large elements on the other diagonal.
static wf_tensor *sample_matrices(wf_dtype dtype, int side) {
    char shape[sizeof("3, 2147483647, 2147483647")];
    snprintf(shape, sizeof(shape), "3, %d, %d", side, side);
    wf_tensor *counts = INPUT(dtype, shape, 1);
    wf_tensor *noise = wf_sin(wf_square(wf_real(counts)));
    if (dtype == WF_COMPLEX64 || dtype == WF_COMPLEX128) {
        noise = wf_complex(noise, wf_cos(wf_square(wf_imag(counts))));
    }
    wf_tensor *ones = wf_matrix_diag(wf_ones(graph, dtype, WF_SIZES(side)), NULL);
    return wf_add(wf_divide(noise, SCALAR(2 * side)), wf_reverse(ones, WF_AXES(0)));
}

static wf_tensor *times(wf_tensor *a, wf_tensor *b) {
    return wf_reduce_sum(wf_multiply(wf_expand_dims(a, -1), wf_expand_dims(b, -3)), WF_AXES(-2),
                         NULL);
}

static wf_tensor *are_close(wf_tensor *x, wf_tensor *y) {
    wf_tensor *distance = wf_abs(wf_subtract(x, y));
    double tolerance = wf_tensor_dtype(distance) == WF_FLOAT32 ? 1e-5 : 1e-13;
    return wf_reduce_all(wf_less(distance, SCALAR(tolerance)), WF_ALL_AXES, NULL);
}

static void assert_identities(wf_dtype dtype, int side) {
    wf_tensor *a = sample_matrices(dtype, side);
    wf_tensor *b = wf_index(a, "::-1, :, :9");
    wf_tensor *gram = times(a, wf_conjugate_transpose(a, WF_AXES(0, 2, 1)));
    wf_tensor *lower = wf_cholesky(gram);
    wf_tensor *volume = wf_reduce_prod(wf_matrix_diag_part(lower, NULL), WF_AXES(-1), NULL);
    wf_list identities =
        WF_LIST(are_close(times(a, wf_matrix_solve(a, b, NULL)), b),
                are_close(times(lower, wf_conjugate_transpose(lower, WF_AXES(0, 2, 1))), gram),
                are_close(times(lower, wf_matrix_triangular_solve(lower, b, NULL)), b),
                are_close(wf_abs(wf_matrix_determinant(a)), wf_real(volume)));
    assert_tensor(wf_stack(identities, 0), "bool[4]", 1, 1, 1, 1);
}

TEST(results_meet_their_definitions_by_every_method) {
    static const wf_dtype dtypes[] = {WF_FLOAT32, WF_FLOAT64, WF_COMPLEX64, WF_COMPLEX128};
    assert_identities(WF_FLOAT32, 5);
    assert_identities(WF_COMPLEX128, 11);
    for (size_t i = 0; i < IR_COUNT(dtypes); i++) {
        assert_identities(dtypes[i], 40);
    }
}

TEST(a_batch_of_small_solves_is_one_vectorised_kernel) {
    wf_output(
        "x", wf_matrix_solve(float_input("a", "1024, 4, 4"), float_input("b", "1024, 4, 1"), NULL));
    wf_compile_options options = {.cpu = "x86-64-v3"};
    assert_int_equal(count_occurrences(dumped("kernels", &options), "kernel"), 1);
    const char *code = dumped("llvm", &options);
    assert_contains(code, "fdiv <8 x float>");
    assert_int_equal(count_occurrences(code, "fdiv float"), 0);
}

TEST(a_matrix_that_a_batch_shares_is_not_copied_for_each) {
    wf_tensor *a = float_input("a", "100, 100");
    wf_tensor *b = float_input("b", "1000, 100, 1");
    wf_output("x", wf_map_fn(solve_for, b, &(wf_map_options){.context = a}));
    wf_output("y", wf_matrix_triangular_solve(a, b, NULL));
    assert_in_range(SCRATCH_BYTES(compiled(NULL), WF_SHAPE(100, 100), WF_SHAPE(1000, 100, 1)), 0,
                    1000000);
}

TEST(threads_change_no_bit) {
    wf_output("y",
              wf_matrix_inverse(
                  wf_sin(wf_exp(wf_multiply(float_input("x", "n, 33, 33"), SCALAR(9)))), NULL));
    const wf_program *program = compiled(NULL);
    wf_array input = sample_floats(WF_SHAPE(1000, 33, 33));
    wf_array alone = run_on(program, input, &(wf_run_options){.threads = 1});
    wf_array together = run_on(program, input, &(wf_run_options){.threads = 4});
    assert_memory_equal(alone.data, together.data, (size_t)wf_array_count(&alone) * sizeof(float));
}

TEST(a_routine_refuses_rows_of_the_wrong_length) {
    static const char text[] = "weft 1\ngraph {\n%a: float32[4] = input(\"a\")\n"
                               "%x = call(%a, %a, solve, size=1)\noutput \"x\" = %x\n}\n";
    assert_int_equal(wf_parse(graph, text, sizeof(text) - 1, NULL), WF_OK);
    wf_array input = sample_floats(WF_SHAPE(4));
    wf_error error;
    wf_run(compiled(NULL), &input, 1, &(wf_array){0}, 1, NULL, &error);
    assert_contains(error.message, "rows of 4 floats are not square matrices that fit");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_ANY_SIZES(a_determinant_changes_sign_with_each_swap),
        WITH_ANY_SIZES(a_determinant_only_overflows_if_its_value_does),
        WITH_ANY_SIZES(solve_takes_the_largest_pivot),
        WITH_ANY_SIZES(the_adjoint_is_conjugated_and_transposed),
        WITH_ANY_SIZES(the_first_matrix_that_is_not_invertible_is_named),
        WITH_ANY_SIZES(triangular_solve_reads_one_triangle),
        WITH_ANY_SIZES(triangular_solve_broadcasts_and_divides_by_zero),
        WITH_ANY_SIZES(a_failed_cholesky_spoils_only_its_own_lower_triangle),
        WITH_ANY_SIZES(empty_matrices_and_batches_work),
        WITH_ANY_SIZES(shapes_that_make_no_system_are_named),
        WITH_ANY_SIZES(a_map_is_a_batch),
        WITH_FIXED_SIZES(results_meet_their_definitions_by_every_method),
        PROGRAM_TEST(a_batch_of_small_solves_is_one_vectorised_kernel),
        PROGRAM_TEST(a_matrix_that_a_batch_shares_is_not_copied_for_each),
        PROGRAM_TEST(threads_change_no_bit),
        PROGRAM_TEST(a_routine_refuses_rows_of_the_wrong_length),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
