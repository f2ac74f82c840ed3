// Kernels that repeat an earlier one, and kernels that nearly do.
#include <string.h>

#include "tests/support/graph_text.h"
#include "tests/support/programs.h"

enum {
    SIDE = 3,
    LAYERS = 8
};

// Each layer runs across the last one's rows, and so is a kernel of its own.
static void build_layers(const float *scales) {
    wf_tensor *y = float_input("x", "n, n");
    for (int i = 0; i < LAYERS; i++) {
        y = wf_cumsum(wf_multiply(y, wf_scalar(graph, scales[i])), i % 2, NULL);
    }
    wf_output("y", y);
}

static void assert_layers_are_right(const float *scales) {
    wf_array x = sample_floats(WF_SHAPE(SIDE, SIDE));
    float expected[SIDE * SIDE];
    memcpy(expected, x.data, sizeof(expected));
    for (int i = 0; i < LAYERS; i++) {
        int step = i % 2 == 0 ? SIDE : 1;
        for (int j = 0; j < SIDE * SIDE; j++) {
            expected[j] = (expected[j] * scales[i]) + (j / step % SIDE ? expected[j - step] : 0);
        }
    }
    const float *y = run_on(compiled(NULL), x, NULL).data;
    for (int j = 0; j < SIDE * SIDE; j++) {
        assert_float_equal(y[j], expected[j], 1e-4);
    }
}

static size_t count_functions(void) {
    return count_occurrences(dumped("llvm", NULL), "define internal void @kernel");
}

TEST(repeated_layers_share_their_code_and_keep_their_own_buffers) {
    static const float scales[LAYERS] = {0.5F, 0.5F, 0.5F, 0.5F, 0.5F, 0.5F, 0.5F, 0.5F};
    build_layers(scales);
    assert_layers_are_right(scales);
    assert_int_equal(count_functions(), 2);
    const char *last = strstr(dumped("loops", NULL), "kernel7:");
    assert_non_null(last);
    assert_contains(last, " output0[");
    assert_contains(kept_text(wf_dump_report(graph, NULL, NULL), &(wf_error){0}), "kernel7");
}

TEST(a_layer_with_another_constant_has_its_own_code) {
    static const float scales[LAYERS] = {0.5F, 0.5F, 0.5F, 0.5F, 0.5F, 0.25F, 0.5F, 0.5F};
    build_layers(scales);
    assert_layers_are_right(scales);
    assert_int_equal(count_functions(), 3);
}

// Unrolling puts the weights in the code, after the kernels have been compared.
TEST(layers_that_differ_only_in_a_few_weights_keep_them) {
    static const char *const weights[] = {"[1, 2, 3]", "[1, 2, 4]", "[1, 2, 5]"};
    wf_tensor *x = float_input("x", "n, 3");
    wf_tensor *y = wf_scalar(graph, 1);
    for (size_t i = 0; i < IR_COUNT(weights); i++) {
        wf_tensor *row = wf_nested_constant(graph, WF_FLOAT32, weights[i]);
        wf_tensor *sums = wf_reduce_sum(wf_multiply(wf_multiply(x, y), row), WF_AXES(1), NULL);
        y = wf_reduce_sum(sums, WF_ALL_AXES, NULL);
    }
    wf_output("y", y);
    wf_array ones = wf_array_wrap(WF_FLOAT32, WF_SHAPE(2, 3), (float[]){1, 1, 1, 1, 1, 1});
    assert_float_equal(*(const float *)run_on(compiled(NULL), ones, NULL).data, 12 * 14 * 16, 0);
}

// The first of them calls an intrinsic that no earlier kernel has declared.
TEST(kernels_with_different_symbols_share_their_code_from_the_first_on) {
    wf_output("a", wf_sqrt(float_input("x", "l")));
    wf_output("b", wf_sqrt(float_input("y", "m")));
    wf_output("c", wf_sqrt(float_input("z", "n")));
    assert_int_equal(count_functions(), 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        PROGRAM_TEST(repeated_layers_share_their_code_and_keep_their_own_buffers),
        PROGRAM_TEST(a_layer_with_another_constant_has_its_own_code),
        PROGRAM_TEST(layers_that_differ_only_in_a_few_weights_keep_them),
        PROGRAM_TEST(kernels_with_different_symbols_share_their_code_from_the_first_on),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
