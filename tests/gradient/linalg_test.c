// The gradients of linear algebra and of Fourier transforms. With fixed sizes these small matrices
// are unrolled, and with symbolic ones they go to the runtime's routines.
#include "tests/support/gradients.h"

static wf_tensor *adjoint(wf_tensor *x) {
    return wf_conjugate_transpose(x, WF_AXES(0, 2, 1));
}

// Its diagonal is large enough for it to be invertible, and if it is Hermitian positive definite.
static wf_tensor *dominant(wf_tensor *x) {
    wf_tensor *ones = wf_ones_like(wf_index(x, "..., 0"));
    return wf_add(x, wf_matrix_diag(wf_multiply(ones, SCALAR(8)), NULL));
}

static void check_systems(wf_tensor *a, wf_tensor *b) {
    const wf_matrix_solve_options adjoined = {.adjoint = true};
    assert_gradients(wf_matrix_determinant(a), wf_matrix_solve(a, b, NULL),
                     wf_matrix_inverse(a, &adjoined));
}

TEST(determinants_solutions_and_inverses_have_gradients) {
    // Reversed, the rows need pivoting.
    wf_tensor *a = wf_reverse(dominant(ANY_DOUBLES("2, 3, 3")), WF_AXES(1));
    check_systems(wf_multiply(a, SCALAR(0.125)), ANY_DOUBLES("2, 3, 2"));
}

TEST(complex_systems_have_gradients) {
    check_systems(wf_multiply(dominant(ANY_COMPLEX("2, 2")), SCALAR(0.125)), ANY_COMPLEX("2, 1"));
}

TEST(only_the_triangle_that_is_read_has_a_gradient) {
    wf_tensor *a = dominant(ANY_DOUBLES("3, 3"));
    wf_tensor *b = ANY_DOUBLES("2, 3, 2");
    const wf_matrix_triangular_solve_options upper = {.upper = true};
    assert_gradients(wf_matrix_triangular_solve(a, b, NULL),
                     wf_matrix_triangular_solve(a, b, &upper));
}

TEST(a_complex_triangle_may_be_adjoined) {
    const wf_matrix_triangular_solve_options adjoined = {.adjoint = true};
    assert_gradients(
        wf_matrix_triangular_solve(dominant(ANY_COMPLEX("2, 2")), ANY_COMPLEX("2, 2"), &adjoined));
}

TEST(a_cholesky_factor_has_a_gradient_among_hermitian_matrices) {
    wf_tensor *x = ANY_DOUBLES("2, 3, 3");
    wf_tensor *z = ANY_COMPLEX("1, 2, 2");
    assert_gradients(wf_cholesky(dominant(wf_add(x, adjoint(x)))),
                     wf_cholesky(dominant(wf_add(z, adjoint(z)))));
}

TEST(the_gradient_of_a_cholesky_factor_is_symmetric_as_in_tensorflow) {
    wf_tensor *x = FLOATS("2, 2", 4, 99, 2, 5);
    wf_tensor *y = wf_multiply(wf_cholesky(x), FLOATS("2, 2", 6, 12, 18, 24));
    assert_tensor(wf_gradient(y, x), "float32[2, 2]", 0.75, 1.5, 1.5, 6);
}

TEST(the_gradient_of_a_singular_determinant_fails_as_in_tensorflow) {
    wf_tensor *x = FLOATS("2, 2, 2", 1, 0, 0, 1, 1, 2, 2, 4);
    assert_fails(wf_gradient(wf_matrix_determinant(x), x),
                 "matrix 1 of the batch is not invertible");
}

TEST(empty_systems_have_empty_gradients) {
    wf_tensor *a = FLOATS("2, 0, 0", 0);
    wf_list ys = WF_LIST(wf_matrix_determinant(a), wf_cholesky(a), wf_matrix_inverse(a, NULL));
    assert_empty(wf_item(wf_gradients(ys, WF_LIST(a), NULL), 0), "float32[2, 0, 0]");
}

// Fourier transforms ----------------------------------------------------------------------------

TEST(complex_transforms_have_gradients) {
    assert_gradients(wf_fft(ANY_COMPLEX("2, 3")), wf_ifft(ANY_COMPLEX("4")));
}

TEST(real_transforms_may_be_of_odd_or_even_length_and_crop_or_pad) {
    wf_tensor *x = ANY_DOUBLES("2, 5");
    assert_gradients(wf_rfft(x, NULL), wf_rfft(x, &(wf_rfft_options){WF_SIZES(4)}),
                     wf_rfft(x, &(wf_rfft_options){WF_SIZES(INTS("", 8))}),
                     wf_rfft(x, &(wf_rfft_options){WF_SIZES(1)}));
}

TEST(inverse_real_transforms_ignore_the_parts_that_must_be_zero) {
    wf_tensor *z = ANY_COMPLEX("2, 3");
    assert_gradients(wf_irfft(z, NULL), wf_irfft(z, &(wf_rfft_options){WF_SIZES(5)}),
                     wf_irfft(z, &(wf_rfft_options){WF_SIZES(INTS("", 7))}),
                     wf_irfft(z, &(wf_rfft_options){WF_SIZES(2)}));
}

int main(void) {
    const struct CMUnitTest matrices[] = {
        WITH_QUICK_CODE(determinants_solutions_and_inverses_have_gradients),
        WITH_QUICK_CODE(complex_systems_have_gradients),
        WITH_QUICK_CODE(only_the_triangle_that_is_read_has_a_gradient),
        WITH_QUICK_CODE(a_complex_triangle_may_be_adjoined),
        WITH_QUICK_CODE(a_cholesky_factor_has_a_gradient_among_hermitian_matrices),
        WITH_ANY_SIZES(the_gradient_of_a_cholesky_factor_is_symmetric_as_in_tensorflow),
        WITH_QUICK_CODE(the_gradient_of_a_singular_determinant_fails_as_in_tensorflow),
        WITH_QUICK_CODE(empty_systems_have_empty_gradients),
    };
    const struct CMUnitTest transforms[] = {
        WITH_ANY_SIZES(complex_transforms_have_gradients),
        WITH_QUICK_CODE(real_transforms_may_be_of_odd_or_even_length_and_crop_or_pad),
        WITH_QUICK_CODE(inverse_real_transforms_ignore_the_parts_that_must_be_zero),
    };
    int failures = cmocka_run_group_tests(matrices, NULL, NULL);
    return failures + (WEFT_FFTW ? cmocka_run_group_tests(transforms, NULL, NULL) : 0);
}
