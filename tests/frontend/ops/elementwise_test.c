// Elementwise operations on ragged tensors, and their broadcasting.
#include "frontend/builder.h"
#include "tests/support/ops.h"

#define ROWS RAGGED_INTS(1, "[[1, 2, 3], [], [4]]")
#define DEEP RAGGED_INTS(2, "[[[1, 2], [3]], [], [[], [4]]]")

TEST(every_elementwise_op_keeps_the_splits) {
    static wf_tensor *(*const unary[])(wf_tensor *) = {
        wf_negative,  wf_abs,      wf_sign,         wf_reciprocal, wf_inv,      wf_square,
        wf_round,     wf_rint,     wf_floor,        wf_ceil,       wf_sqrt,     wf_rsqrt,
        wf_exp,       wf_expm1,    wf_log,          wf_log1p,      wf_sigmoid,  wf_sin,
        wf_cos,       wf_tan,      wf_asin,         wf_acos,       wf_atan,     wf_sinh,
        wf_cosh,      wf_tanh,     wf_asinh,        wf_acosh,      wf_atanh,    wf_erf,
        wf_erfc,      wf_real,     wf_imag,         wf_conj,       wf_angle,    wf_to_float,
        wf_to_double, wf_to_int32, wf_to_int64,     wf_is_nan,     wf_is_inf,   wf_is_finite,
        wf_relu,      wf_relu6,    wf_elu,          wf_selu,       wf_softplus, wf_zeros_like,
        wf_ones_like, wf_identity, wf_stop_gradient};
    static wf_tensor *(*const binary[])(wf_tensor *, wf_tensor *) = {
        wf_add,        wf_subtract,     wf_multiply, wf_divide,
        wf_div,        wf_realdiv,      wf_floordiv, wf_truncatediv,
        wf_div_no_nan, wf_floormod,     wf_mod,      wf_truncatemod,
        wf_pow,        wf_maximum,      wf_minimum,  wf_squared_difference,
        wf_atan2,      wf_complex,      wf_equal,    wf_not_equal,
        wf_less,       wf_less_equal,   wf_greater,  wf_greater_equal,
        wf_tanh_grad,  wf_sigmoid_grad, wf_relu_grad};
    wf_tensor *x = wf_to_float(ROWS);
    wf_tensor *y = wf_exp(x);
    const ir_node *splits = wf_ragged_row_splits(x)->node;
    // Nodes are shared, so the same twin means the same values, and no check of the rows.
    for (size_t i = 0; i < IR_COUNT(unary); i++) {
        assert_ptr_equal(wf_ragged_row_splits(unary[i](x))->node, splits);
        assert_ptr_equal(unary[i](x)->node->twin, unary[i](wf_ragged_values(x))->node->twin);
    }
    for (size_t i = 0; i < IR_COUNT(binary); i++) {
        assert_ptr_equal(wf_ragged_row_splits(binary[i](x, y))->node, splits);
        assert_ptr_equal(binary[i](x, y)->node->twin,
                         binary[i](wf_ragged_values(x), wf_ragged_values(y))->node->twin);
    }
    assert_int_equal(wf_graph_status(graph, NULL), WF_OK);
}

TEST(scalars_go_with_every_value) {
    wf_tensor *x = DEEP;
    assert_nested(wf_clip_by_value(wf_left_shift(x, SCALAR(1)), SCALAR(3), INTS("", 7)),
                  "[[[3, 4], [6]], [], [[], [7]]]");
    wf_tensor *shifted = wf_subtract(SCALAR(2), wf_cast(x, WF_FLOAT32));
    assert_nested(wf_leaky_relu(shifted, 0.5), "[[[1, 0], [-0.5]], [], [[], [-1]]]");
    assert_nested(wf_one_hot(ROWS, WF_SIZE(2), NULL), "[[[0, 1], [0, 0], [0, 0]], [], [[0, 0]]]");
    assert_fails(wf_one_hot(ROWS, WF_SIZE(2), &(wf_one_hot_options){.axis = WF_AXES(1)}),
                 "the new axis must follow the ragged axes");
    assert_fails(wf_floordiv(SCALAR(1), wf_subtract(ROWS, SCALAR(4))), "by zero, at element 3");
}

TEST(dense_operands_broadcast_along_axes_of_size_one) {
    assert_nested(wf_add(ROWS, INTS("3, 1", 10, 20, 30)), "[[11, 12, 13], [], [34]]");
    assert_nested(wf_add(INTS("3, 1, 1", 10, 20, 30), DEEP), "[[[11, 12], [13]], [], [[], [34]]]");
    assert_nested(wf_add(RAGGED_INTS(1, "[[[1, 2], [3, 4]], [], [[5, 6]]]"), INTS("2", 10, 20)),
                  "[[[11, 22], [13, 24]], [], [[15, 26]]]");
    assert_nested(wf_add(ROWS, INTS("2, 1, 1", 10, 20)),
                  "[[[11, 12, 13], [], [14]], [[21, 22, 23], [], [24]]]");
    assert_fails(wf_add(ROWS, INTS("2, 1", 10, 20)), "axis 0 has the sizes 3 and 2");
}

TEST(a_dense_axis_may_have_the_length_of_every_row) {
    assert_nested(wf_add(RAGGED_INTS(1, "[[1, 2], [3, 4]]"), INTS("2", 10, 20)),
                  "[[11, 22], [13, 24]]");
    assert_fails(wf_add(ROWS, INTS("3, 3", 0)), "along axis 1, row 1 has the length 0 in only one");
    assert_fails(wf_add(ROWS, INTS("3, 0", 0)), "along axis 1, row 0 has the length 3 in only one");
}

TEST(a_ragged_operand_is_repeated_along_an_axis_of_size_one) {
    assert_nested(wf_add(RAGGED_INTS(1, "[[1, 2]]"), INTS("2, 1", 10, 20)), "[[11, 12], [21, 22]]");
    wf_tensor *x = RAGGED_INTS(1, "[[1, 2], [], [4]]");
    assert_nested(wf_multiply(wf_expand_dims(x, 1), wf_expand_dims(x, 2)),
                  "[[[1, 2], [2, 4]], [], [[16]]]");
}

TEST(other_splits_are_compared_row_by_row) {
    assert_nested(wf_add_n(WF_LIST(DEEP, DEEP, DEEP)), "[[[3, 6], [9]], [], [[], [12]]]");
    assert_fails(wf_add(ROWS, RAGGED_INTS(1, "[[1, 2, 3], [4], []]")),
                 "along axis 1, row 1 has the length 0 in only one of them");
    assert_fails(wf_add(ROWS, RAGGED_INTS(1, "[[1, 2, 3], [], []]")), "row 2 has the length 1");
    assert_fails(wf_add(ROWS, RAGGED_INTS(1, "[[1], [2], [3]]")), "row 0 has the length 3");
    assert_fails(wf_add(DEEP, RAGGED_INTS(2, "[[[1, 2], [3]], [], [[], [4, 5]]]")),
                 "along axis 2, row 3 has the length 1");
    assert_fails(wf_add(DEEP, RAGGED_INTS(2, "[[[1, 2], [3]], [], [[]]]")),
                 "along axis 1, row 2 has the length 2");
    assert_fails(wf_add(ROWS, RAGGED_INTS(1, "[[1, 2, 3], [4]]")), "axis 0 has the sizes 3 and 2");
}

TEST(where_chooses_elements_and_select_rows) {
    wf_tensor *x = ROWS;
    assert_nested(wf_where(wf_greater(x, SCALAR(2)), x, INTS("3, 1", 7, 8, 9)),
                  "[[7, 7, 3], [], [4]]");
    assert_nested(wf_select(wf_less(x, SCALAR(2)), x, wf_negative(x)), "[[1, -2, -3], [], [-4]]");
    assert_nested(wf_select(BOOLS("3", 1, 0, 0), x, RAGGED_INTS(1, "[[5], [6, 7], []]")),
                  "[[1, 2, 3], [6, 7], []]");
    assert_fails(wf_select(BOOLS("2", 1, 0), x, x), "cannot choose between the rows");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_ANY_SIZES(every_elementwise_op_keeps_the_splits),
        WITH_ANY_CODE(scalars_go_with_every_value),
        WITH_ANY_CODE(dense_operands_broadcast_along_axes_of_size_one),
        WITH_ANY_CODE(a_dense_axis_may_have_the_length_of_every_row),
        WITH_FIXED_SIZES(a_ragged_operand_is_repeated_along_an_axis_of_size_one),
        WITH_ANY_CODE(other_splits_are_compared_row_by_row),
        WITH_ANY_CODE(where_chooses_elements_and_select_rows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
