// The caller's floating-point mode changes no result, and is left as it was.
#include <fenv.h>
#include <float.h>

#include "tests/support/programs.h"

enum {
    TRAPS = FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW | FE_UNDERFLOW
};

static void assert_mode_is_of_no_account(wf_array input) {
    wf_array expected = run_on(compiled(NULL), input, NULL);
    fesetround(FE_UPWARD);
    feclearexcept(FE_ALL_EXCEPT);
    int traps = feenableexcept(TRAPS) < 0 ? 0 : TRAPS;
    wf_array got = run_on(compiled(NULL), input, NULL);
    bool is_kept = fegetround() == FE_UPWARD && fegetexcept() == traps;
    fesetenv(FE_DFL_ENV);
    assert_true(is_kept);
    assert_memory_equal(got.data, expected.data, (size_t)wf_array_count(&got) * sizeof(float));
}

TEST(a_determinant_is_rounded_to_nearest) {
    wf_output("y", wf_matrix_determinant(float_input("x", "batch, n, n")));
    assert_mode_is_of_no_account(sample_floats(WF_SHAPE(100, 3, 3)));
}

TEST(compiling_works_out_the_same_constants) {
    wf_tensor *x = float_input("x", "n");
    wf_tensor *tiny = wf_divide(wf_tanh(wf_log(x)), SCALAR(FLT_MAX));
    wf_output("y", wf_add(wf_divide(wf_exp(wf_sin(x)), SCALAR(3)), tiny));
    assert_mode_is_of_no_account(sample_floats(WF_SHAPE(1000)));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        PROGRAM_TEST(a_determinant_is_rounded_to_nearest),
        PROGRAM_TEST(compiling_works_out_the_same_constants),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
