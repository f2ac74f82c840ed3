// Elementwise arithmetic, comparisons, logic and selection.
#include "tests/support/ops.h"

TEST(operands_broadcast_against_each_other) {
    assert_tensor(wf_add(FLOATS("2, 1", 10, 20), FLOATS("3", 1)), "float32[2, 3]", 11, 12, 13, 21,
                  22, 23);
    assert_tensor(wf_subtract(INTS("1", 5), INTS("2", 1)), "int32[2]", 4, 3);
    assert_empty(wf_multiply(FLOATS("0, 1", 0), FLOATS("2", 1)), "float32[0, 2]");
}

TEST(each_division_rounds_integers_its_own_way) {
    wf_tensor *x = INTS("4", 7, -7, 7, -7);
    wf_tensor *y = INTS("4", 2, 2, -2, -2);
    assert_tensor(wf_divide(x, y), "float64[4]", 3.5, -3.5, -3.5, 3.5);
    assert_tensor(wf_divide(INPUT(WF_INT8, "", 1), SCALAR(4)), "float32[]", 0.25);
    assert_tensor(wf_stack(WF_LIST(wf_div(x, y), wf_floordiv(x, y)), 0), "int32[2, 4]", 3, -4, -4,
                  3, 3, -4, -4, 3);
    assert_tensor(wf_stack(WF_LIST(wf_realdiv(x, y), wf_truncatediv(x, y)), 0), "int32[2, 4]", 3,
                  -3, -3, 3, 3, -3, -3, 3);
    assert_tensor(wf_stack(WF_LIST(wf_mod(x, y), wf_floormod(x, y), wf_truncatemod(x, y)), 0),
                  "int32[3, 4]", 1, 1, -1, -1, 1, 1, -1, -1, 1, -1, 1, -1);
}

TEST(floats_divide_exactly_or_to_whole_numbers) {
    wf_tensor *x = FLOATS("2", 7, -7);
    wf_tensor *y = SCALAR(2);
    assert_tensor(
        wf_concat(WF_LIST(wf_div(x, y), wf_floordiv(x, y), wf_truncatediv(x, y), wf_mod(x, y)), 0),
        "float32[8]", 3.5, -3.5, 3, -4, 3, -3, 1, 1);
    assert_tensor(wf_div_no_nan(FLOATS("3", 1, NAN, 1), FLOATS("3", 0, 0, 4)), "float32[3]", 0, 0,
                  0.25);
    assert_tensor(wf_add(wf_reciprocal(FLOATS("2", 4, 0)), wf_inv(SCALAR(2))), "float32[2]", 0.75,
                  INFINITY);
}

TEST(integers_refuse_zero_divisors_and_negative_exponents) {
    assert_tensor(wf_pow(INTS("3", 2, -3, 0), INTS("3", 10, 3, 0)), "int32[3]", 1024, -27, 1);
    assert_fails(wf_floordiv(INTS("3", 1), INTS("3", 1, 0, 1)),
                 "INVALID_ARGUMENT: floordiv: integer division by zero");
    assert_fails(wf_mod(INTS("3", 1), SCALAR(0)), "integer division by zero");
    assert_fails(wf_pow(INTS("2", 2), INTS("2", 1, -4)), "of the exponent is -4");
}

TEST(extremes_pass_nan_on) {
    wf_tensor *x = FLOATS("3", 1, NAN, 5);
    assert_tensor(wf_maximum(x, SCALAR(2)), "float32[3]", 2, NAN, 5);
    assert_tensor(wf_minimum(SCALAR(2), x), "float32[3]", 1, NAN, 2);
    assert_tensor(wf_clip_by_value(x, SCALAR(2), FLOATS("3", 3, 3, 4)), "float32[3]", 2, NAN, 4);
    assert_tensor(wf_clip_by_value(INPUT(WF_COMPLEX64, "", 5, -5), SCALAR(0), SCALAR(2)),
                  "complex64[]", 2, 0);
    assert_fails(wf_clip_by_value(FLOATS("", 1), SCALAR(0), FLOATS("2", 1)),
                 "cannot broadcast the bound float32[2] to float32[]");
}

TEST(signs_and_magnitudes_cover_every_kind_of_number) {
    assert_tensor(wf_sign(FLOATS("4", -3, 0, 2, NAN)), "float32[4]", -1, 0, 1, NAN);
    assert_tensor(wf_sign(INPUT(WF_INT8, "3", -128, 0, 5)), "int8[3]", -1, 0, 1);
    assert_tensor(wf_sign(INPUT(WF_UINT8, "2", 0, 200)), "uint8[2]", 0, 1);
    assert_tensor(wf_sign(INPUT(WF_COMPLEX64, "2", 3, -4, 0, 0)), "complex64[2]", 0.6, -0.8, 0, 0);
    assert_tensor(wf_abs(INPUT(WF_COMPLEX64, "", 3e30, 4e30)), "float32[]", 5e30);
    assert_tensor(wf_negative(wf_abs(INTS("2", -2, 3))), "int32[2]", -2, -3);
    assert_tensor(wf_square(INPUT(WF_INT8, "2", -3, 16)), "int8[2]", 9, 0);
    assert_tensor(wf_squared_difference(INPUT(WF_COMPLEX64, "", 4, 4), SCALAR(1)), "complex64[]",
                  25, 0);
}

TEST(rounding_goes_to_even_and_leaves_integers) {
    wf_tensor *x = FLOATS("3", 0.5, 1.5, -2.5);
    assert_tensor(wf_concat(WF_LIST(wf_round(x), wf_rint(x), wf_floor(x), wf_ceil(x)), 0),
                  "float32[12]", 0, 2, -2, 0, 2, -2, 0, 1, -3, 1, 2, -2);
    assert_tensor(wf_round(INTS("", 7)), "int32[]", 7);
}

TEST(add_n_needs_one_shape) {
    assert_tensor(wf_add_n(WF_LIST(INTS("2", 1), INTS("2", 10), INTS("2", 100))), "int32[2]", 111,
                  114);
    assert_fails(wf_add_n(WF_LIST(INTS("2", 1), INTS("1", 1))),
                 "shapes differ: int32[2] and int32[1]");
}

TEST(only_not_equal_holds_for_nan) {
    wf_tensor *x = FLOATS("4", 1, 2, 3, NAN);
    wf_tensor *y = SCALAR(2);
    wf_list results = WF_LIST(wf_equal(x, y), wf_not_equal(x, y), wf_less(x, y),
                              wf_less_equal(x, y), wf_greater(x, y), wf_greater_equal(x, y));
    assert_tensor(wf_stack(results, 0), "bool[6, 4]", 0, 1, 0, 0, 1, 0, 1, 1, 1, 0, 0, 0, 1, 1, 0,
                  0, 0, 0, 1, 0, 0, 1, 1, 0);
    x = FLOATS("3", 1, -INFINITY, NAN);
    assert_tensor(wf_stack(WF_LIST(wf_is_finite(x), wf_is_inf(x), wf_is_nan(x)), 0), "bool[3, 3]",
                  1, 0, 0, 0, 1, 0, 0, 0, 1);
}

TEST(logic_is_for_bools_and_bits_are_for_integers) {
    wf_tensor *p = BOOLS("3", 0, 1, 1);
    wf_tensor *q = BOOLS("3", 0, 0, 1);
    assert_tensor(wf_stack(WF_LIST(wf_logical_and(p, q), wf_logical_or(p, q), wf_logical_xor(p, q),
                                   wf_logical_not(p)),
                           0),
                  "bool[4, 3]", 0, 0, 1, 0, 1, 1, 0, 1, 0, 1, 0, 0);
    wf_tensor *x = INTS("", 12);
    wf_tensor *y = INTS("", 10);
    assert_tensor(wf_stack(WF_LIST(wf_bitwise_and(x, y), wf_bitwise_or(x, y), wf_bitwise_xor(x, y),
                                   wf_invert(x)),
                           0),
                  "int32[4]", 8, 14, 6, -13);
    assert_tensor(wf_left_shift(INTS("", 1), INTS("3", -1, 4, 99)), "int32[3]", 1, 16, INT32_MIN);
    assert_tensor(wf_right_shift(INTS("", -64), INTS("2", 2, 99)), "int32[2]", -16, -1);
    assert_fails(wf_logical_and(x, y), "expected bools, not int32[]");
}

TEST(where_broadcasts_and_select_chooses_rows) {
    wf_tensor *choice = BOOLS("2", 1, 0);
    wf_tensor *x = INTS("2, 2", 1);
    wf_tensor *y = INTS("2, 2", 5);
    assert_tensor(wf_where(choice, x, SCALAR(0)), "int32[2, 2]", 1, 0, 3, 0);
    assert_tensor(wf_select(choice, x, y), "int32[2, 2]", 1, 2, 7, 8);
    assert_tensor(wf_select(BOOLS("", 0), x, y), "int32[2, 2]", 5, 6, 7, 8);
    assert_fails(wf_select(BOOLS("1", 1), x, y),
                 "the condition bool[1] matches neither int32[2, 2] nor its rows");
    assert_fails(wf_where(BOOLS("3", 1), INTS("2", 1), SCALAR(0)),
                 "cannot broadcast bool[3], int32[2] and int32[]");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_ANY_SIZES(operands_broadcast_against_each_other),
        WITH_FIXED_SIZES(each_division_rounds_integers_its_own_way),
        WITH_FIXED_SIZES(floats_divide_exactly_or_to_whole_numbers),
        WITH_FIXED_SIZES(integers_refuse_zero_divisors_and_negative_exponents),
        WITH_FIXED_SIZES(extremes_pass_nan_on),
        WITH_FIXED_SIZES(signs_and_magnitudes_cover_every_kind_of_number),
        WITH_FIXED_SIZES(rounding_goes_to_even_and_leaves_integers),
        WITH_ANY_SIZES(add_n_needs_one_shape),
        WITH_FIXED_SIZES(only_not_equal_holds_for_nan),
        WITH_FIXED_SIZES(logic_is_for_bools_and_bits_are_for_integers),
        WITH_ANY_SIZES(where_broadcasts_and_select_chooses_rows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
