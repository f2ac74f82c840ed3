// Exact rewrites, and the inexact ones that must not happen.
#include <string.h>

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

TEST(each_of_many_pieces_is_found) {
    const int count = 1000;
    ir_text body = {new_test_context()};
    ir_write(&body, "%s", X ROW "%c = concat(%x");
    for (int i = 1; i < count; i++) {
        ir_write(&body, ", %s", i % 2 == 0 ? "%x" : "%r");
    }
    ir_write(&body, ", axis=0)\n");
    for (int i = 0; i < count; i++) {
        ir_write(&body, "%%y%d: float32[%s, 4] = slice(%%c, starts=[%d*n + %d, 0])\n", i,
                 i % 2 == 0 ? "n" : "1", (i + 1) / 2, i / 2);
    }
    const char *text = after_pass("simplify", ir_text_string(&body), NULL);
    assert_int_equal(count_occurrences(text, "\" = %0\n"), count / 2);
    assert_int_equal(count_occurrences(text, "\" = %1\n"), count / 2);
}

TEST(a_broadcast_sinks_below_philox_as_far_as_all_four_operands_allow) {
    assert_pass("simplify",
                X "%c: uint64[1, 4] = input(\"c\") %k: uint64[1, 1] = input(\"k\")\n"
                  "%a: uint64[n, 4] = broadcast(%c) %b: uint64[n, 4] = broadcast(%k)\n"
                  "%y = philox(%b, %b, %b, %a)",
                X "%c: uint64[1, 4] = input(\"c\") %k: uint64[1, 1] = input(\"k\")\n"
                  "%b: uint64[1, 4] = broadcast(%k)\n"
                  "%p = philox(%b, %b, %b, %c)\n"
                  "%y: uint32[n, 4] = broadcast(%p)");
}

#define POSITIONS(dtype, length)                   \
    "%i: " dtype "[" length "] = iota()\n"         \
    "%c: " dtype "[" length ", 1] = reshape(%i)\n" \
    "%w: " dtype "[" length ", 4] = broadcast(%c)\n"
#define SQUARE "%x: float32[4, 4] = input(\"x\")\n"

TEST(a_gather_of_every_position_in_order_is_its_operand) {
    assert_pass("simplify", X POSITIONS("int64", "n") "%y = gather(%x, %w, axis=0)",
                X "output y = %x");
    assert_pass("simplify", SQUARE POSITIONS("int32", "4") "%y = gather(%x, %w, axis=0)",
                SQUARE "output y = %x");
    assert_pass_keeps("simplify", SQUARE POSITIONS("int32", "4") "%y = gather(%x, %w, axis=1)");
    assert_pass_keeps("simplify", X POSITIONS("int64", "n") "%y = gather(%x, %w, axis=1)");
    assert_pass_keeps("simplify", X POSITIONS("int64", "n//2") "%y = gather(%x, %w, axis=0)");
}

// Whether simplifying keeps the check that each of %i, which is int64[k], lies in [0, bound).
static bool keeps_range_check(const char *indices, const char *bound) {
    const char *body =
        ir_format(new_test_context(),
                  "%%keys: uint32[n] = input(\"keys\") %%mask: bool[k] = input(\"mask\") %s\n"
                  "%%z: int64[1] = constant([0]) %%zero: int64[k] = broadcast(%%z)\n"
                  "%%b: int64[1] = sizes([%s]) %%bound: int64[k] = broadcast(%%b)\n"
                  "%%above = less_equal(%%zero, %%i) %%below = less(%%i, %%bound)\n"
                  "%%ok = and(%%above, %%below)\n"
                  "%%y = check(%%ok, %%i, \"{} is {}, outside {}\", values=[n])",
                  indices, bound);
    return strstr(after_pass("simplify", body, NULL), "outside {}\", values=[n])") != NULL;
}

TEST(a_range_check_goes_only_if_it_cannot_fail) {
    const char *order = "%i = call(%keys, order, size=k)";
    const char *nonzero = "%i = call(%mask, nonzero, size=k)";
    assert_false(keeps_range_check(order, "n"));
    assert_true(keeps_range_check(order, "n - 1"));
    assert_true(keeps_range_check(order, "k"));
    assert_false(keeps_range_check(nonzero, "max(k, 1)"));
    assert_true(keeps_range_check(nonzero, "n"));
    assert_false(keeps_range_check("%i: int64[k] = iota()", "k"));
    assert_true(keeps_range_check("%i: int64[k] = iota()", "9223372036854775807 - n"));
    assert_true(keeps_range_check("%j: int8[k] = iota() %i: int64[k] = cast(%j)", "k"));
    assert_true(keeps_range_check("%i: int64[k] = input(\"i\")", "k"));
}

TEST(rows_that_search_the_same_keys_become_one_row) {
    assert_pass("simplify",
                "%k: uint32[1, m] = input(\"k\") %q: uint32[n, 4] = input(\"q\")\n"
                "%w: uint32[n, m] = broadcast(%k) %y = call(%w, %q, count_below)",
                "%k: uint32[1, m] = input(\"k\") %q: uint32[n, 4] = input(\"q\")\n"
                "%a: uint32[m] = reshape(%k) %b: uint32[4*n] = reshape(%q)\n"
                "%c = call(%a, %b, count_below) %y: int64[n, 4] = reshape(%c)");
    assert_pass_keeps("simplify",
                      "%k: uint32[1, 1] = input(\"k\") %q: uint32[n, 4] = input(\"q\")\n"
                      "%w: uint32[n, 3] = broadcast(%k) %y = call(%w, %q, count_below)");
}

#define FACTORS "%a: float32[k, m] = input(\"a\") %b: float32[k, n] = input(\"b\")\n"

TEST(a_transpose_of_a_dot_cancels_one_of_an_operand) {
    assert_pass("simplify",
                FACTORS "%t = transpose(%a, [1, 0]) %d = dot(%t, %b) %y = transpose(%d, [1, 0])",
                FACTORS "%t = transpose(%b, [1, 0]) %y = dot(%t, %a)");
    assert_pass_keeps("simplify", FACTORS "%t = transpose(%a, [1, 0]) %d = dot(%t, %b)\n"
                                          "%y = transpose(%d, [1, 0]) %z = exp(%d)");
}

TEST(a_matrix_that_a_batch_of_vectors_shares_goes_to_the_right) {
    assert_pass("simplify",
                "%w: float32[1, m, k] = input(\"w\") %v: float32[b, k, 1] = input(\"v\")\n"
                "%r: float32[b, m, k] = broadcast(%w) %y = dot(%r, %v)",
                "%w: float32[1, m, k] = input(\"w\") %v: float32[b, k, 1] = input(\"v\")\n"
                "%u: float32[b, 1, k] = reshape(%v) %t = transpose(%w, [0, 2, 1])\n"
                "%r: float32[b, k, m] = broadcast(%t) %d = dot(%u, %r)\n"
                "%y: float32[b, m, 1] = reshape(%d)");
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
        cmocka_unit_test(each_of_many_pieces_is_found),
        cmocka_unit_test(a_broadcast_sinks_below_philox_as_far_as_all_four_operands_allow),
        cmocka_unit_test(a_gather_of_every_position_in_order_is_its_operand),
        cmocka_unit_test(a_range_check_goes_only_if_it_cannot_fail),
        cmocka_unit_test(rows_that_search_the_same_keys_become_one_row),
        cmocka_unit_test(a_transpose_of_a_dot_cancels_one_of_an_operand),
        cmocka_unit_test(a_matrix_that_a_batch_of_vectors_shares_goes_to_the_right),
    };
    return cmocka_run_group_tests(tests, NULL, free_graph_texts);
}
