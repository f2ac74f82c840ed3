// Activations and losses.
#include "tests/support/ops.h"

TEST(activations_are_accurate_everywhere_and_pass_nan_on) {
    wf_tensor *x = FLOATS("5", -80, -0x1p-20, 1, 100, NAN);
    const double selu_scale = 1.0507009873554805;
    const double selu_floor = -1.7580993408473768;
    assert_tensor(wf_relu(x), "float32[5]", 0, 0, 1, 100, NAN);
    assert_tensor(wf_relu6(x), "float32[5]", 0, 0, 1, 6, NAN);
    assert_tensor(wf_leaky_relu(x, 0.25), "float32[5]", -20, -0x1p-22, 1, 100, NAN);
    assert_tensor(wf_elu(x), "float32[5]", -1, expm1(-0x1p-20), 1, 100, NAN);
    assert_tensor(wf_selu(x), "float32[5]", selu_floor, -selu_floor * expm1(-0x1p-20), selu_scale,
                  100 * selu_scale, NAN);
    assert_tensor(wf_softplus(x), "float32[5]", exp(-80), log1p(exp(-0x1p-20)), log1p(M_E), 100,
                  NAN);
}

TEST(gradients_of_activations_scale_the_incoming_one) {
    wf_tensor *y = FLOATS("2", 0.5, -0.25);
    wf_tensor *dy = FLOATS("2", 2, 4);
    assert_tensor(wf_tanh_grad(y, dy), "float32[2]", 1.5, 3.75);
    assert_tensor(wf_sigmoid_grad(y, dy), "float32[2]", 0.5, -1.25);
    assert_tensor(wf_relu_grad(dy, y), "float32[2]", 2, 0);
}

TEST(a_bias_goes_along_the_channels) {
    wf_tensor *x = INTS("1, 2, 2", 1);
    wf_tensor *bias = INTS("2", 10, 20);
    assert_tensor(wf_bias_add(x, bias, NULL), "int32[1, 2, 2]", 11, 22, 13, 24);
    assert_tensor(wf_bias_add(x, bias, &(wf_bias_add_options){.channels_first = true}),
                  "int32[1, 2, 2]", 11, 12, 23, 24);
    assert_fails(wf_bias_add(x, INTS("1", 0), NULL),
                 "the bias int32[1] does not match axis 2 of int32[1, 2, 2]");
}

TEST(softmax_does_not_overflow) {
    wf_tensor *x = FLOATS("2, 2", 1000, 1001, -INFINITY, 0);
    assert_tensor(wf_softmax(x), "float32[2, 2]", 1 / (1 + M_E), M_E / (1 + M_E), 0, 1);
    assert_tensor(wf_log_softmax(x), "float32[2, 2]", -log1p(M_E), 1 - log1p(M_E), -INFINITY, 0);
    assert_fails(wf_softmax(FLOATS("", 1)), "the logits must have rank 1 or more");
}

TEST(cross_entropy_gives_the_loss_and_its_gradient) {
    wf_cross_entropy dense = wf_softmax_cross_entropy_with_logits(FLOATS("2, 2", 0.25, 0.75, 0, 1),
                                                                  FLOATS("2, 2", 3, 3, 500, 0));
    assert_tensor(dense.loss, "float32[2]", M_LN2, 500);
    assert_tensor(dense.gradient, "float32[2, 2]", 0.25, -0.25, 1, -1);
    wf_cross_entropy sparse = wf_sparse_softmax_cross_entropy_with_logits(
        INTS("2", 0, 1), FLOATS("2, 3", 3, 3, -INFINITY, 500, 0, 0));
    assert_tensor(sparse.loss, "float32[2]", M_LN2, 500);
    assert_tensor(sparse.gradient, "float32[2, 3]", -0.5, 0.5, 0, 1, -1, 0);
}

TEST(a_label_must_be_a_class) {
    assert_fails(
        wf_sparse_softmax_cross_entropy_with_logits(INTS("2", 0, 3), FLOATS("2, 3", 0)).loss,
        "is 3, which is not a class");
    assert_fails(
        wf_sparse_softmax_cross_entropy_with_logits(INTS("2", -1, 0), FLOATS("2, 3", 0)).gradient,
        "is -1, which is not a class");
    assert_fails(wf_sparse_softmax_cross_entropy_with_logits(INTS("1", 0), FLOATS("2, 3", 0)).loss,
                 "the labels int32[1] do not match the logits float32[2, 3]");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_FIXED_SIZES(activations_are_accurate_everywhere_and_pass_nan_on),
        WITH_FIXED_SIZES(gradients_of_activations_scale_the_incoming_one),
        WITH_ANY_SIZES(a_bias_goes_along_the_channels),
        WITH_ANY_SIZES(softmax_does_not_overflow),
        WITH_ANY_SIZES(cross_entropy_gives_the_loss_and_its_gradient),
        WITH_ANY_SIZES(a_label_must_be_a_class),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
