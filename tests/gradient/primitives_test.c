// Each rule against central differences, to the second order.
#include <stdlib.h>

#include "ir/containers.h"
#include "tests/support/gradients.h"

typedef wf_tensor *function(wf_tensor *x);

static void check_functions(function *const *functions, size_t count, wf_dtype dtype, double low,
                            double high) {
    wf_tensor *ys[32];
    wf_tensor *x = fed_between(dtype, "6", low, high);
    for (size_t i = 0; i < count; i++) {
        ys[i] = functions[i](x);
    }
    check_gradients((wf_list){count, ys}, 2, __FILE__, __LINE__);
}

TEST(functions_of_any_real) {
    function *const functions[] = {wf_negative, wf_abs,  wf_exp,   wf_expm1, wf_log1p, wf_sigmoid,
                                   wf_sin,      wf_cos,  wf_tan,   wf_asin,  wf_acos,  wf_atan,
                                   wf_sinh,     wf_cosh, wf_tanh,  wf_asinh, wf_atanh, wf_erf,
                                   wf_erfc,     wf_sign, wf_floor, wf_ceil,  wf_round, wf_square};
    check_functions(functions, IR_COUNT(functions), WF_FLOAT64, -0.8, 0.8);
}

TEST(functions_of_positive_reals) {
    function *const functions[] = {wf_sqrt, wf_rsqrt, wf_log, wf_acosh, wf_reciprocal};
    check_functions(functions, IR_COUNT(functions), WF_FLOAT64, 1.2, 3);
}

TEST(activations) {
    function *const functions[] = {wf_relu, wf_relu6, wf_elu, wf_selu, wf_softplus};
    check_functions(functions, IR_COUNT(functions), WF_FLOAT64, -6, 9);
}

TEST(complex_functions_follow_the_conjugate_convention) {
    function *const functions[] = {wf_sqrt,  wf_rsqrt,   wf_exp,   wf_expm1, wf_log,
                                   wf_log1p, wf_sigmoid, wf_sin,   wf_cos,   wf_tan,
                                   wf_asin,  wf_acos,    wf_atan,  wf_sinh,  wf_cosh,
                                   wf_tanh,  wf_asinh,   wf_acosh, wf_atanh};
    check_functions(functions, IR_COUNT(functions), WF_COMPLEX128, -1.5, 1.5);
}

TEST(complex_arithmetic_and_parts) {
    wf_tensor *z = ANY_COMPLEX("2, 3");
    wf_tensor *w = wf_add(wf_reverse(z, WF_AXES(1)), SCALAR(2));
    wf_tensor *x = wf_real(w);
    assert_gradients(wf_multiply(z, wf_conj(w)), wf_divide(z, w), wf_div_no_nan(z, w), wf_abs(z),
                     wf_angle(w), wf_complex(x, wf_imag(z)), wf_cast(x, WF_COMPLEX128),
                     wf_matmul(z, w, &(wf_matmul_options){.adjoint_b = true}),
                     wf_reduce_prod(z, WF_AXES(0), NULL), wf_cumprod(w, 1, NULL));
}

TEST(complex_products_and_quotients) {
    wf_tensor *z = ANY_COMPLEX("3");
    assert_gradients(wf_divide(wf_square(z), wf_add(wf_conj(z), SCALAR(2))));
}

TEST(complex_powers) {
    assert_gradients(wf_pow(fed_between(WF_COMPLEX128, "2", 0.5, 1.5), ANY_COMPLEX("2")));
}

TEST(functions_of_two_operands) {
    wf_tensor *x = fed_between(WF_FLOAT64, "5", -4, 4);
    wf_tensor *y = wf_ensure_shape(fed_between(WF_FLOAT64, "5", 0.5, 2), WF_SIZES(wf_dim(x, 0)));
    assert_gradients(wf_add(x, y), wf_subtract(x, y), wf_multiply(x, y), wf_divide(x, y),
                     wf_floormod(x, y), wf_truncatemod(x, y), wf_pow(y, x), wf_pow(x, SCALAR(3)),
                     wf_maximum(x, y), wf_minimum(x, y), wf_atan2(x, y), wf_div_no_nan(x, y),
                     wf_where(wf_less(x, y), x, y), wf_clip_by_value(x, wf_negative(y), y));
}

TEST(a_broadcast_sums_the_axes_that_turn_out_to_be_repeated) {
    wf_tensor *column = ANY_DOUBLES("3, 1");
    wf_tensor *row = ANY_DOUBLES("1, 2");
    wf_tensor *whole = ANY_DOUBLES("3, 2");
    assert_gradients(wf_multiply(column, row), wf_multiply(whole, row),
                     wf_multiply(whole, ANY_DOUBLES("")), wf_tile(row, WF_SIZES(2, 2)));
}

TEST(a_broadcast_to_no_elements_gives_zeros) {
    wf_tensor *x = DOUBLES("1", 3);
    assert_tensor(wf_gradient(wf_multiply(x, DOUBLES("0", 0)), x), "float64[1]", 0);
}

TEST(rearranging) {
    wf_tensor *x = ANY_DOUBLES("2, 3, 2");
    wf_tensor *y = ANY_DOUBLES("2, 1, 2");
    assert_gradients(wf_transpose(x, WF_AXES(1, 2, 0)), wf_reshape(x, WF_SIZES(3, -1)),
                     wf_concat(WF_LIST(y, x, y), 1), wf_reverse(x, WF_AXES(0, 1)),
                     wf_pad(y, WF_SIZES(1, 0, 0, 2, 0, 0), NULL));
}

TEST(slices_with_steps_of_either_sign) {
    wf_tensor *x = ANY_DOUBLES("5, 4");
    assert_gradients(wf_index(x, "1:4, 1:"), wf_index(x, "::2"), wf_index(x, "3::-2, ::-1"),
                     wf_index(x, "-1, 1::2"), wf_index(x, "7:"));
}

TEST(slices_that_overlap_tile_or_start_where_data_says) {
    wf_tensor *x = ANY_DOUBLES("8");
    wf_list halves = wf_split(x, 2, 0);
    assert_gradients(wf_multiply(wf_item(halves, 0), wf_item(halves, 1)), wf_index(x, "0:5"),
                     wf_index(x, "1:6"), wf_index(x, "2:7"), wf_index(x, "3:8"), wf_index(x, "2:5"),
                     wf_slice(x, WF_SIZES(INTS("", 3)), WF_SIZES(2)));
}

TEST(reductions) {
    wf_tensor *x = ANY_DOUBLES("2, 3");
    assert_gradients(wf_reduce_sum(x, WF_AXES(0), NULL), wf_reduce_mean(x, WF_AXES(1), NULL),
                     wf_reduce_max(x, WF_AXES(1), NULL), wf_reduce_min(x, WF_ALL_AXES, NULL),
                     wf_reduce_prod(x, WF_ALL_AXES, NULL),
                     wf_reduce_logsumexp(x, WF_AXES(0), NULL));
}

TEST(running_sums) {
    wf_tensor *x = ANY_DOUBLES("2, 3");
    assert_gradients(wf_cumsum(x, 1, NULL), wf_cumsum(x, 0, &(wf_cumulative_options){true, true}));
}

TEST(products_with_zeros) {
    wf_tensor *x = DOUBLES("4, 4", 2, 3, -1, 0.5, 2, 0, 3, -1, 0, 2, 0, 3, 0, 0, 2, 0);
    assert_gradients(wf_reduce_prod(x, WF_AXES(1), NULL), wf_cumprod(x, 1, NULL),
                     wf_cumprod(x, 1, &(wf_cumulative_options){true, true}));
}

TEST(contractions) {
    wf_tensor *a = ANY_DOUBLES("2, 2, 3");
    wf_tensor *b = ANY_DOUBLES("3, 2");
    assert_gradients(wf_matmul(a, b, NULL),
                     wf_matmul(b, b, &(wf_matmul_options){.transpose_a = true}));
}

TEST(distributions_and_their_losses) {
    wf_tensor *logits = fed_between(WF_FLOAT64, "2, 3", -3, 3);
    wf_tensor *labels = wf_softmax(ANY_DOUBLES("2, 3"));
    assert_gradients(wf_log_softmax(logits),
                     wf_softmax_cross_entropy_with_logits(labels, logits).loss,
                     wf_sparse_softmax_cross_entropy_with_logits(INTS("2", 2, 0), logits).loss);
}

// Random compositions -----------------------------------------------------------------------------

static uint32_t draw(uint32_t *seed, size_t count) {
    *seed = (*seed * 1664525) + 1013904223;
    return (*seed >> 8) % (uint32_t)count;
}

// Takes square matrices to another, and keeps the values moderate.
static wf_tensor *random_step(uint32_t *seed, wf_tensor *x, wf_tensor *y) {
    int axis = (int)draw(seed, 2);
    switch (draw(seed, 12)) {
    case 0:
        return wf_multiply(x, y);
    case 1:
        return wf_divide(x, wf_add(wf_square(y), SCALAR(1)));
    case 2:
        return wf_matmul(x, y, &(wf_matmul_options){.transpose_a = axis});
    case 3:
        return wf_subtract(x, wf_reduce_mean(y, WF_AXES(axis), WF_KEEPDIMS));
    case 4:
        return wf_multiply(x, wf_reduce_max(y, WF_AXES(axis), WF_KEEPDIMS));
    case 5:
        return wf_cumsum(wf_transpose(x, WF_ALL_AXES), axis, NULL);
    case 6:
        return wf_concat(WF_LIST(wf_index(x, "1:"), wf_index(y, "::-3")), 0);
    case 7:
        return wf_softmax(wf_add(x, wf_index(y, "1")));
    case 8:
        return wf_leaky_relu(wf_subtract(x, wf_reverse(wf_square(y), WF_AXES(axis))), 0.5);
    case 9:
        return wf_reshape(wf_index(wf_stack(WF_LIST(x, y), 2), "..., 1"), WF_SIZES(3, 3));
    case 10:
        return wf_add(x, wf_reduce_prod(y, WF_AXES(axis), NULL));
    default:
        return wf_tanh(wf_add(x, y));
    }
}

TEST(random_compositions) {
    enum {
        PROGRAMS = 4,
        STEPS = 8
    };
    const char *first = getenv("WEFT_GRADIENT_SEED");
    for (uint32_t program = 0; program < PROGRAMS; program++) {
        uint32_t seed = program + (first != NULL ? (uint32_t)strtoul(first, NULL, 10) : 0);
        free_graph(NULL);
        (seed % 2 == 0 ? use_fixed_sizes : use_unoptimized_code)(NULL);
        // The inputs are evenly spaced, so their own differences would tie, which makes kinks.
        wf_tensor *values[2 + STEPS] = {wf_tanh(ANY_DOUBLES("3, 3"))};
        values[1] = wf_tanh(ANY_DOUBLES("3, 3"));
        for (size_t count = 2; count < IR_COUNT(values); count++) {
            wf_tensor *other = values[draw(&seed, count)];
            values[count] = random_step(&seed, values[count - 1], other);
        }
        assert_gradients(values[STEPS + 1]);
    }
}

#define UNOPTIMISED(test) cmocka_unit_test_setup_teardown(test, use_unoptimized_code, free_graph)
// Symbolic sizes are what a rule could get wrong, and other tests cover the code for them.
#define BOTH_WAYS(test) WITH_FIXED_SIZES(test), UNOPTIMISED(test)

int main(void) {
    const struct CMUnitTest tests[] = {
        BOTH_WAYS(functions_of_any_real),
        BOTH_WAYS(functions_of_positive_reals),
        BOTH_WAYS(activations),
        WITH_FIXED_SIZES(complex_functions_follow_the_conjugate_convention),
        WITH_FIXED_SIZES(complex_arithmetic_and_parts),
        UNOPTIMISED(complex_products_and_quotients),
        BOTH_WAYS(complex_powers),
        BOTH_WAYS(functions_of_two_operands),
        BOTH_WAYS(a_broadcast_sums_the_axes_that_turn_out_to_be_repeated),
        WITH_ANY_SIZES(a_broadcast_to_no_elements_gives_zeros),
        BOTH_WAYS(rearranging),
        WITH_ANY_SIZES(slices_with_steps_of_either_sign),
        BOTH_WAYS(slices_that_overlap_tile_or_start_where_data_says),
        BOTH_WAYS(reductions),
        BOTH_WAYS(running_sums),
        BOTH_WAYS(products_with_zeros),
        BOTH_WAYS(contractions),
        BOTH_WAYS(distributions_and_their_losses),
        WITH_FIXED_SIZES(random_compositions),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
