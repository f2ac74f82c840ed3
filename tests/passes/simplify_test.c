// Exact rewrites, and the inexact ones that must not happen.
#include "tests/support/graph_text.h"

#define X "%x: float32[n, 4] = input(\"x\")\n"
#define ROW "%r: float32[1, 4] = input(\"r\")\n"

// `op` of x and a constant, after simplifying.
static const char *with_constant(const char *dtype, const char *op, const char *value) {
    const char *body = ir_format(new_test_context(),
                                 "%%x: %s[n] = input(\"x\")\n"
                                 "%%c: %s[1] = constant([%s])\n"
                                 "%%k: %s[n] = broadcast(%%c)\n"
                                 "%%y = %s(%%x, %%k)",
                                 dtype, dtype, value, dtype, op);
    return after_pass("simplify", body, NULL);
}

TEST(identities_go) {
    const char *unchanged = "output \"y\" = %0";
    assert_contains(with_constant("float32", "multiply", "1"), unchanged);
    assert_contains(with_constant("float32", "divide", "1"), unchanged);
    assert_contains(with_constant("float32", "subtract", "0"), unchanged);
    assert_contains(with_constant("float32", "add", "-0"), unchanged);
    assert_contains(with_constant("float32", "power", "1"), unchanged);
    assert_contains(with_constant("int32", "add", "0"), unchanged);
    assert_pass("simplify", X "%a = negate(%x) %y = negate(%a)", X "output y = %x");
}

TEST(what_would_change_a_result_stays) {
    assert_contains(with_constant("float32", "add", "0"), "add(");
    assert_contains(with_constant("float32", "subtract", "-0"), "subtract(");
    assert_contains(with_constant("float32", "multiply", "0"), "multiply(");
    assert_contains(with_constant("float32", "divide", "3"), "divide(");
    assert_contains(with_constant("float32", "divide", "0x1p-140"), "divide(");
    assert_contains(with_constant("int32", "divide", "4"), "divide(");
    assert_pass_keeps("simplify", X "%a = exp(%x) %y = log(%a)");
}

TEST(division_by_a_power_of_two_and_squaring_multiply) {
    assert_contains(with_constant("float64", "divide", "-4"), "constant([-0.25])");
    assert_contains(with_constant("float32", "power", "2"), "multiply(%0, %0)");
}

TEST(a_cast_cancels_only_one_that_lost_nothing) {
    assert_pass("simplify", X "%a: float64[n, 4] = cast(%x) %y: float32[n, 4] = cast(%a)",
                X "output y = %x");
    assert_pass_keeps("simplify", X "%a: int64[n, 4] = cast(%x) %y: float32[n, 4] = cast(%a)");
    assert_pass_keeps("simplify", "%x: int32[n] = input(\"x\")\n"
                                  "%a: float32[n] = cast(%x)\n"
                                  "%y: int32[n] = cast(%a)");
}

TEST(a_scalar_constant_takes_its_cast) {
    assert_pass("simplify", "%c: int32[] = constant([3]) %y: float32[] = cast(%c)",
                "%y: float32[] = constant([3])");
    assert_pass("simplify", "%c: float32[] = constant([-2.5]) %y: int8[] = cast(%c)",
                "%y: int8[] = constant([-2])");
    assert_pass_keeps("simplify", "%c: float32[] = constant([300]) %y: int8[] = cast(%c)");
}

TEST(a_select_on_a_constant_is_one_operand) {
    assert_pass("simplify",
                X "%c: bool[1, 1] = constant([false])\n"
                  "%k: bool[n, 4] = broadcast(%c)\n"
                  "%e = exp(%x)\n"
                  "%y = select(%k, %x, %e)",
                X "%y = exp(%x)");
}

TEST(broadcasts_sink_below_arithmetic_and_views) {
    assert_pass("simplify",
                X ROW "%b: float32[n, 4] = broadcast(%r)\n"
                      "%e = exp(%b)\n"
                      "%t = transpose(%e, [1, 0])\n"
                      "%s: float32[2, n] = slice(%t, starts=[1, 0])\n"
                      "%y: float32[2, 1, n] = reshape(%s)",
                X ROW "%e = exp(%r)\n"
                      "%t: float32[4, 1] = reshape(%e)\n"
                      "%s: float32[2, 1] = slice(%t, starts=[1, 0])\n"
                      "%u: float32[2, 1, 1] = reshape(%s)\n"
                      "%y: float32[2, 1, n] = broadcast(%u)");
}

TEST(sizes_that_may_each_be_1_still_broadcast_first) {
    const char *text = after_pass("simplify",
                                  "%a: float32[n] = input(\"a\")\n"
                                  "%b: float32[m] = input(\"b\")\n"
                                  "%c: float32[5] = broadcast(%a)\n"
                                  "%d: float32[5] = broadcast(%b)\n"
                                  "%y = add(%c, %d)",
                                  NULL);
    assert_contains(text, "float32[5] = add(");
}

TEST(a_check_keeps_its_shape) {
    assert_pass_keeps("simplify", X "%ok: bool[1] = input(\"ok\")\n"
                                    "%v: int32[1] = input(\"v\")\n"
                                    "%a: bool[n] = broadcast(%ok)\n"
                                    "%b: int32[n] = broadcast(%v)\n"
                                    "%y = check(%a, %b, \"no\")");
}

TEST(slices_merge) {
    assert_pass("simplify",
                ROW "%a: float32[1, 4] = slice(%r, starts=[0, 3], steps=[1, -1])\n"
                    "%y: float32[1, 2] = slice(%a, starts=[0, 1], steps=[1, 2])",
                ROW "%y: float32[1, 2] = slice(%r, starts=[0, 2], steps=[1, -2])");
}

TEST(a_slice_inside_one_piece_skips_the_concat) {
    assert_pass("simplify",
                X ROW "%c = concat(%r, %x, %r, axis=0)\n"
                      "%y: float32[n, 4] = slice(%c, starts=[1, 0])",
                X ROW "output y = %x");
    assert_pass_keeps("simplify", X ROW "%c = concat(%r, %x, %r, axis=0)\n"
                                        "%y: float32[2, 4] = slice(%c, starts=[0, 0])");
}

TEST(empty_pieces_go) {
    assert_pass("simplify", X "%e: float32[0, 4] = constant([]) %y = concat(%e, %x, %e, axis=0)",
                X "output y = %x");
}

TEST(a_reduction_of_one_element_goes_unless_it_sums_floats) {
    assert_pass("simplify", ROW "%y = reduce(%r, maximum, axis=0)", ROW "output y = %r");
    assert_pass_keeps("simplify", ROW "%y = reduce(%r, sum, axis=0)");
    assert_pass_keeps("simplify", ROW "%y = scan(%r, product, axis=0, exclusive)");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(identities_go),
        cmocka_unit_test(what_would_change_a_result_stays),
        cmocka_unit_test(division_by_a_power_of_two_and_squaring_multiply),
        cmocka_unit_test(a_cast_cancels_only_one_that_lost_nothing),
        cmocka_unit_test(a_scalar_constant_takes_its_cast),
        cmocka_unit_test(a_select_on_a_constant_is_one_operand),
        cmocka_unit_test(broadcasts_sink_below_arithmetic_and_views),
        cmocka_unit_test(sizes_that_may_each_be_1_still_broadcast_first),
        cmocka_unit_test(a_check_keeps_its_shape),
        cmocka_unit_test(slices_merge),
        cmocka_unit_test(a_slice_inside_one_piece_skips_the_concat),
        cmocka_unit_test(empty_pieces_go),
        cmocka_unit_test(a_reduction_of_one_element_goes_unless_it_sums_floats),
    };
    return cmocka_run_group_tests(tests, NULL, free_graph_texts);
}
