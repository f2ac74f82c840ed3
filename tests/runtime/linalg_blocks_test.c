// Matrices of many blocks, checked by what is left of an equation.
#include "tests/support/programs.h"

static wf_tensor *noise(wf_dtype dtype, int64_t rows, int64_t columns) {
    wf_uniform_options options = {.dtype = WF_FLOAT64, .seed = WF_SEED(rows + columns)};
    wf_tensor *both = wf_random_uniform(graph, WF_SIZES(2, rows, columns), &options);
    wf_tensor *real = wf_index(both, "0");
    return dtype == WF_FLOAT64 ? real : wf_complex(real, wf_index(both, "1"));
}

static void assert_close(wf_tensor *a, wf_tensor *b) {
    wf_tensor *is_near = wf_less(wf_abs(wf_subtract(a, b)), SCALAR(1e-7));
    assert_tensor(wf_reduce_all(is_near, WF_ALL_AXES, NULL), "bool[]", 1);
}

static void assert_solves(int64_t n, int64_t k) {
    wf_tensor *a = noise(WF_COMPLEX128, n, n);
    wf_tensor *b = noise(WF_COMPLEX128, n, k);
    wf_tensor *v = noise(WF_COMPLEX128, k, 1);
    assert_close(wf_matmul(a, wf_matmul(wf_matrix_solve(a, b, NULL), v, NULL), NULL),
                 wf_matmul(b, v, NULL));
}

TEST(a_large_system_is_solved_with_pivots) {
    assert_solves(1150, 220);
    assert_solves(200, 7001);
}

static void assert_factors(wf_dtype dtype, int64_t n) {
    wf_tensor *half = noise(dtype, n, n);
    wf_tensor *diagonal = wf_multiply(wf_ones(graph, dtype, WF_SIZES(n)), SCALAR((double)n));
    wf_tensor *a = wf_add(wf_add(half, wf_conjugate_transpose(half, WF_AXES(1, 0))),
                          wf_matrix_diag(diagonal, NULL));
    wf_tensor *factor = wf_cholesky(a);
    wf_tensor *v = noise(dtype, n, 1);
    wf_tensor *halfway = wf_matmul(factor, v, &(wf_matmul_options){.adjoint_a = true});
    assert_close(wf_matmul(factor, halfway, NULL), wf_matmul(a, v, NULL));
}

TEST(a_large_cholesky_factor_gives_its_matrix_again) {
    assert_factors(WF_COMPLEX128, 1400);
    assert_factors(WF_FLOAT64, 2150);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        PROGRAM_TEST(a_large_system_is_solved_with_pivots),
        PROGRAM_TEST(a_large_cholesky_factor_gives_its_matrix_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
