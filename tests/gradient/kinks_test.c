// Values at ties, corners and poles, and for extreme arguments.
#include "tests/support/gradients.h"

// The gradients of several ys with respect to one x, as rows.
#define GRADIENTS(x, ...) gradients_of(x, WF_LIST(__VA_ARGS__))
static wf_tensor *gradients_of(wf_tensor *x, wf_list ys) {
    wf_tensor *rows[16];
    for (size_t i = 0; i < ys.count; i++) {
        rows[i] = wf_gradient(ys.items[i], x);
    }
    return wf_stack((wf_list){ys.count, rows}, 0);
}

TEST(corners_of_activations) {
    const double selu = 1.0507009873554805;
    wf_tensor *x = FLOATS("4", -1000, 0, 6, 1000);
    assert_tensor(
        GRADIENTS(x, wf_relu(x), wf_relu6(x), wf_leaky_relu(x, 0.25), wf_elu(x), wf_selu(x)),
        "float32[5, 4]", 0, 0, 1, 1, 0, 0, 0, 0, 0.25, 0.25, 1, 1, 0, 1, 1, 1, 0, selu, selu, selu);
    x = FLOATS("3", -1000, 0, 1000);
    assert_tensor(
        GRADIENTS(x, wf_softplus(x), wf_gradient(wf_softplus(x), x), wf_sigmoid(x), wf_tanh(x)),
        "float32[4, 3]", 0, 0.5, 1, 0, 0.25, 0, 0, 0.25, 0, 0, 1, 0);
}

TEST(functions_at_zero) {
    wf_tensor *x = FLOATS("", 0);
    assert_tensor(GRADIENTS(x, wf_abs(x), wf_sign(x), wf_sqrt(x), wf_log(x), wf_pow(x, SCALAR(2)),
                            wf_pow(x, SCALAR(1)), wf_pow(x, SCALAR(0.5)), wf_pow(x, SCALAR(0)),
                            wf_abs(wf_complex(x, x)), wf_div_no_nan(SCALAR(1), x),
                            wf_div_no_nan(wf_add(x, SCALAR(1)), x)),
                  "float32[11]", 0, 0, INFINITY, INFINITY, 0, 1, INFINITY, NAN, 0, 0, 0);
}

TEST(an_exponent_gets_nothing_from_a_base_that_is_not_positive) {
    wf_tensor *y = FLOATS("3", 2, 2, 2);
    assert_tensor(wf_gradient(wf_pow(FLOATS("3", -2, 0, 2), y), y), "float32[3]", 0, 0, 4 * M_LN2);
}

TEST(a_tie_goes_to_the_first_operand_and_a_bound_passes_the_gradient) {
    wf_tensor *x = FLOATS("3", 0, 1, 2);
    wf_tensor *one = SCALAR(1);
    assert_tensor(GRADIENTS(x, wf_maximum(x, one), wf_maximum(one, x), wf_minimum(x, one),
                            wf_minimum(one, x), wf_clip_by_value(x, SCALAR(0), one)),
                  "float32[5, 3]", 0, 1, 1, 0, 0, 1, 1, 1, 0, 1, 0, 0, 1, 1, 0);
}

TEST(ties_share_the_gradient_of_an_extreme_over_all_its_axes) {
    const double third = 1.0 / 3;
    wf_tensor *x = FLOATS("2, 2", 5, 5, 5, 1);
    assert_tensor(
        GRADIENTS(x, wf_reduce_max(x, WF_ALL_AXES, NULL), wf_reduce_min(x, WF_AXES(1), NULL)),
        "float32[2, 2, 2]", third, third, third, 0, 0.5, 0.5, 0, 1);
}

TEST(an_infinite_value_on_the_unused_side_does_no_harm_by_itself) {
    wf_tensor *x = FLOATS("2", 0, 4);
    wf_tensor *is_zero = wf_equal(x, SCALAR(0));
    wf_tensor *safe = wf_where(is_zero, SCALAR(1), x);
    assert_tensor(GRADIENTS(x, wf_where(is_zero, x, wf_add(x, SCALAR(INFINITY))),
                            wf_where(is_zero, x, wf_sqrt(safe))),
                  "float32[2, 2]", 1, 1, 1, 0.25);
}

TEST(cross_entropy_is_stable_for_any_logits) {
    wf_tensor *logits = FLOATS("2, 3", 3e38, -3e38, 0, -INFINITY, 1000, 1000);
    wf_tensor *labels = FLOATS("2, 3", 0, 0, 1, 0, 1, 0);
    wf_tensor *dense = wf_softmax_cross_entropy_with_logits(labels, logits).loss;
    wf_tensor *sparse = wf_sparse_softmax_cross_entropy_with_logits(INTS("2", 2, 1), logits).loss;
    assert_tensor(sparse, "float32[2]", 3e38, M_LN2);
    assert_tensor(GRADIENTS(logits, dense, sparse, wf_reduce_logsumexp(logits, WF_AXES(1), NULL)),
                  "float32[3, 2, 3]", 1, 0, -1, 0, -0.5, 0.5, 1, 0, -1, 0, -0.5, 0.5, 1, 0, 0, 0,
                  0.5, 0.5);
}

TEST(complex_functions_are_smooth_on_the_real_axis_and_at_zero) {
    wf_tensor *z = INPUT(WF_COMPLEX64, "2", 4, 0, 0, 0);
    wf_tensor *root = wf_sqrt(wf_add(z, INPUT(WF_COMPLEX64, "2", 0, 0, 1, 0)));
    assert_tensor(wf_gradient(wf_imag(root), z), "complex64[2]", 0, 0.25, 0, 0.5);
    assert_tensor(wf_gradient(wf_pow(z, SCALAR(2)), z), "complex64[2]", 8, 0, 0, 0);
}

TEST(only_casts_between_floats_pass_a_gradient) {
    wf_tensor *x = FLOATS("", 2.5);
    assert_tensor(GRADIENTS(x, wf_square(wf_to_double(x)), wf_to_float(wf_to_int32(x)), wf_floor(x),
                            wf_to_float(wf_less(x, SCALAR(3))), wf_multiply(x, wf_stop_gradient(x)),
                            wf_real(wf_cast(wf_cast(x, WF_COMPLEX128), WF_COMPLEX64))),
                  "float32[6]", 5, 0, 0, 0, 2.5, 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_FIXED_SIZES(corners_of_activations),
        WITH_FIXED_SIZES(functions_at_zero),
        WITH_FIXED_SIZES(an_exponent_gets_nothing_from_a_base_that_is_not_positive),
        WITH_FIXED_SIZES(a_tie_goes_to_the_first_operand_and_a_bound_passes_the_gradient),
        WITH_ANY_SIZES(ties_share_the_gradient_of_an_extreme_over_all_its_axes),
        WITH_FIXED_SIZES(an_infinite_value_on_the_unused_side_does_no_harm_by_itself),
        WITH_FIXED_SIZES(cross_entropy_is_stable_for_any_logits),
        WITH_FIXED_SIZES(complex_functions_are_smooth_on_the_real_axis_and_at_zero),
        WITH_FIXED_SIZES(only_casts_between_floats_pass_a_gradient),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
