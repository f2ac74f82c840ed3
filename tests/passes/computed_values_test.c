// The values that rewritten graphs compute, where their text would say little.
#include "tests/support/ops.h"

#define COMPLEX(shape, ...) INPUT(WF_COMPLEX64, shape, __VA_ARGS__)

TEST(complex_division_takes_either_part_as_the_larger) {
    wf_tensor *x = COMPLEX("3", -5, 10, -5, 10, 2, 4);
    wf_tensor *y = COMPLEX("3", 3, 4, 2, 1, 0, -2);
    assert_tensor(wf_divide(x, y), "complex64[3]", 1, 2, 0, 5, -2, 1);
}

TEST(complex_division_neither_overflows_nor_underflows_early) {
    wf_tensor *x = COMPLEX("2", 3e38, 3e38, 2e-30, 2e-30);
    wf_tensor *y = COMPLEX("2", 3e38, 3e38, 1e-30, -1e-30);
    assert_tensor(wf_divide(x, y), "complex64[2]", 1, 0, 0, 2);
}

TEST(complex_division_by_zero_is_infinite) {
    assert_tensor(wf_divide(COMPLEX("1", 1, -1), COMPLEX("1", 0, 0)), "complex64[1]", INFINITY,
                  -INFINITY);
}

TEST(folded_constants_keep_their_values) {
    float roots[400];
    for (int i = 0; i < 400; i++) {
        roots[i] = (float)i;
    }
    wf_tensor *constant = wf_constant(graph, WF_FLOAT32, WF_SHAPE(400), roots, 400);
    wf_tensor *total = wf_reduce_sum(wf_square(constant), WF_ALL_AXES, NULL);
    assert_tensor(wf_multiply(FLOATS("2", 1, -2), total), "float32[2]", 21253400, -42506800);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_ANY_SIZES(complex_division_takes_either_part_as_the_larger),
        WITH_FIXED_SIZES(complex_division_neither_overflows_nor_underflows_early),
        WITH_FIXED_SIZES(complex_division_by_zero_is_infinite),
        WITH_ANY_SIZES(folded_constants_keep_their_values),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
