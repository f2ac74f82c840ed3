// Folding as nodes are built.
#include "ir/build.h"
#include "tests/support/graph_text.h"

#define X "%x: float32[n, 6] = input(\"x\")\n"
#define SHAPE X "%s: int32[2] = sizes([n, 6])\n"
#define MATRIX "%m: int32[2, 3] = constant([1, 2, 3, 4, 5, 6])\n"

static const char *binary(const char *op, const char *dtype, const char *a, const char *b) {
    return result_of(
        ir_format(new_test_context(),
                  "%%a: %s[2] = constant([%s]) %%b: %s[2] = constant([%s]) %%c = %s(%%a, %%b)",
                  dtype, a, dtype, b, op));
}

TEST(integer_arithmetic_wraps_to_the_dtype) {
    assert_contains(binary("add", "int8", "127, 1", "1, 1"), "[-128, 2]");
    assert_contains(binary("subtract", "uint8", "0, 5", "1, 1"), "[255, 4]");
    assert_contains(binary("multiply", "int64", "9223372036854775807, 3", "2, 2"), "[-2, 6]");
    assert_contains(binary("power", "int8", "2, -3", "7, 3"), "[-128, -27]");
    assert_contains(binary("divide", "int64", "-9223372036854775808, -7", "-1, 2"),
                    "[-9223372036854775808, -3]");
}

TEST(division_truncates_or_floors_as_its_name_says) {
    assert_contains(binary("remainder", "int32", "-7, 7", "2, -2"), "[-1, 1]");
    assert_contains(binary("floor_divide", "int32", "-7, 7", "2, 2"), "[-4, 3]");
    assert_contains(binary("floor_mod", "int32", "-7, 7", "2, -2"), "[1, -1]");
    assert_contains(binary("divide", "int32", "1, 1", "1, 0"), "divide(");
}

TEST(unsigned_values_compare_and_shift_as_unsigned) {
    assert_contains(binary("less", "uint64", "18446744073709551615, 0", "1, 1"), "[false, true]");
    assert_contains(binary("shift_right", "uint8", "128, 128", "1, 200"), "[64, 1]");
    assert_contains(binary("shift_right", "int8", "-128, -128", "-1, 100"), "[-128, -1]");
    assert_contains(binary("xor", "bool", "true, true", "true, false"), "[false, true]");
}

TEST(constants_fold_through_views_and_concat) {
    assert_contains(result_of(MATRIX "%y = transpose(%m, [1, 0])"), "[1, 4, 2, 5, 3, 6]");
    assert_contains(result_of(MATRIX "%y: int32[1, 2] = slice(%m, starts=[1, 2], steps=[1, -2])"),
                    "[6, 4]");
    assert_contains(result_of(MATRIX "%y = concat(%m, %m, axis=1)"),
                    "[1, 2, 3, 1, 2, 3, 4, 5, 6, 4, 5, 6]");
    assert_contains(result_of("%i: int32[2] = iota()\n"
                              "%r: int32[2, 1] = reshape(%i)\n"
                              "%y: int32[2, 2] = broadcast(%r)"),
                    "[0, 0, 1, 1]");
}

TEST(constants_fold_through_reductions_and_scans) {
    assert_contains(result_of(MATRIX "%y = reduce(%m, maximum, axis=0)"), "[4, 5, 6]");
    assert_contains(result_of(MATRIX "%y = scan(%m, sum, axis=1, exclusive)"),
                    "[0, 1, 3, 0, 4, 9]");
    assert_contains(result_of("%e: int8[0] = constant([]) %y = reduce(%e, minimum, axis=0)"),
                    "[127]");
}

TEST(shapes_fold_to_sizes) {
    assert_contains(result_of(SHAPE "%y = reduce(%s, product, axis=0)"), "sizes([6*n])");
    assert_contains(result_of(SHAPE "%y: int32[1] = slice(%s, starts=[1])"), "constant([6])");
    assert_contains(result_of(SHAPE "%k: int32[2] = constant([2, 4]) %y = floor_divide(%s, %k)"),
                    "sizes([n//2, 1])");
    assert_contains(result_of(SHAPE "%k: int32[2] = constant([0, 7])\n"
                                    "%c = less(%s, %k)\n"
                                    "%y = select(%c, %k, %s)"),
                    "sizes([n, 7])");
}

TEST(sizes_that_might_wrap_do_not_fold) {
    assert_contains(result_of(SHAPE "%y: int8[2] = cast(%s)"), "cast(");
    assert_contains(
        result_of(SHAPE "%k: int32[2] = constant([2000000000, 1]) %y = multiply(%s, %k)"),
        "multiply(");
}

TEST(a_check_folds_only_if_it_passes) {
    assert_contains(
        result_of(SHAPE "%c: bool[2] = constant([true, true]) %y = check(%c, %s, \"no\")"),
        "sizes([n, 6])");
    assert_contains(
        result_of(SHAPE "%c: bool[2] = constant([true, false]) %y = check(%c, %s, \"no\")"),
        "check(");
}

TEST(a_uniform_result_is_a_splat) {
    const ir_graph *graph = parse_body(MATRIX "%y = subtract(%m, %m)");
    const ir_node *zeros = graph->outputs.items[0].node;
    assert_true(ir_is_splat_of(zeros, 0));
    assert_false(ir_is_splat(graph->nodes.items[0], NULL));
    assert_true(ir_size_is(ir_known_elements(zeros)[ir_fixed_count(zeros) - 1], 0));
}

TEST(a_splat_of_zero_has_a_sign) {
    const ir_node *x = parse_body(X)->inputs.items[0];
    assert_true(ir_is_splat_of(ir_splat_like(x, -0.0), -0.0));
    assert_false(ir_is_splat_of(ir_splat_like(x, -0.0), 0.0));
}

TEST(views_that_change_nothing_vanish) {
    assert_contains(result_of(X "%a: float32[n, 6] = slice(%x, starts=[0, 0])\n"
                                "%b: float32[6*n] = reshape(%a)\n"
                                "%c: float32[n, 6] = reshape(%b)\n"
                                "%d = transpose(%c, [1, 0])\n"
                                "%e = transpose(%d, [1, 0])\n"
                                "%f = require(%e, at_most(0, n), \"never\")"),
                    "input(");
}

TEST(no_fold_loses_a_condition) {
    const ir_graph *graph =
        parse_body(X "%a: float32[12] = reshape(%x) %b: float32[3, 4] = reshape(%a)");
    assert_int_equal(graph->outputs.items[0].node->operands[0]->condition_count, 1);
    assert_contains(result_of(SHAPE "%y = require(%s, at_most(1, n), \"it is empty\")"),
                    "require(");
}

TEST(a_scalar_becomes_its_value_or_one_symbol) {
    const ir_graph *graph = parse_body(X "%k: uint8[1] = input(\"k\") %y: int64[] = sizes([n])");
    assert_string_equal(ir_size_text(ir_as_size(graph->outputs.items[0].node)), "n");
    const ir_size *symbol = ir_as_size(graph->inputs.items[1]);
    assert_ptr_equal(ir_as_size(graph->inputs.items[1]), symbol);
    assert_int_equal(ir_symbol_definition(graph, ir_size_atom(symbol))->op, IR_DEFINE_SIZE);
}

TEST(a_gather_of_a_shape_gives_its_sizes) {
    assert_contains(
        result_of(SHAPE "%i: int32[3] = constant([0, 1, 0]) %y = gather(%s, %i, axis=0)"),
        "sizes([n, 6, n])");
    assert_contains(
        result_of(MATRIX "%i: int64[1, 3] = constant([1, 0, 1]) %y = gather(%m, %i, axis=0)"),
        "[4, 2, 6]");
    assert_contains(
        result_of(MATRIX "%i: int64[2, 1] = constant([2, 0]) %y = gather(%m, %i, axis=1)"),
        "[3, 4]");
}

TEST(an_index_that_is_unknown_or_out_of_range_is_left_to_the_run) {
    assert_contains(result_of(SHAPE "%i: int32[1] = constant([2]) %y = gather(%s, %i, axis=0)"),
                    "gather(");
    assert_contains(result_of(SHAPE "%i: int32[1] = constant([-1]) %y = gather(%s, %i, axis=0)"),
                    "gather(");
    assert_contains(result_of(SHAPE "%y = gather(%s, %s, axis=0)"), "gather(");
    assert_contains(result_of(SHAPE "%y = scatter(%s, %s, %s, sum, axis=0)"), "scatter(");
}

#define UPDATES SHAPE "%i: int32[4] = constant([1, -1, 1, 2]) %u: int32[4] = sizes([2, 3, n, 5])\n"

TEST(a_scatter_combines_in_order_and_drops_what_is_out_of_range) {
    assert_contains(result_of(UPDATES "%y = scatter(%s, %i, %u, sum, axis=0)"),
                    "sizes([n, n + 8])");
    assert_contains(result_of(UPDATES "%y = scatter(%s, %i, %i, last, axis=0)"), "sizes([n, 1])");
    assert_contains(result_of(MATRIX "%i: int32[2, 3] = constant([1, 0, 1, 1, 1, 0])\n"
                                     "%y = scatter(%m, %i, %m, last, axis=0)"),
                    "[1, 2, 6, 4, 5, 3]");
}

TEST(a_segment_is_clamped_to_its_axis) {
    assert_contains(result_of(MATRIX "%a: int64[2, 2] = constant([-5, 2, 1, 2])\n"
                                     "%b: int64[2, 2] = constant([2, 1, 9, 3])\n"
                                     "%y = segment(%m, %a, %b, product, axis=1)"),
                    "[2, 1, 30, 6]");
}

#define KEYS "%k: uint64[2, 3] = constant([7, 18446744073709551615, 7, 3, 2, 1])\n"

TEST(routines_fold_row_by_row) {
    assert_contains(result_of(KEYS "%y = call(%k, sort)"), "[7, 7, 18446744073709551615, 1, 2, 3]");
    assert_contains(result_of(KEYS "%y = call(%k, order, size=2)"), "[0, 2, 2, 1]");
    assert_contains(result_of(KEYS "%s = call(%k, sort) %y = call(%s, %k, count_below)"),
                    "[0, 2, 0, 2, 1, 0]");
    assert_contains(result_of(KEYS "%s = call(%k, sort) %y = call(%s, %k, count_up_to)"),
                    "[2, 3, 2, 3, 2, 1]");
    assert_contains(result_of(KEYS "%y = call(%k, unique)"),
                    "[0, 1, 0, 0, 1, 0, 2, 0, 1, 2, 0, 1, 2, 3]");
    assert_contains(result_of("%b: bool[2, 3] = constant([true, true, true, false, false, true])\n"
                              "%y = call(%b, nonzero, size=2)"),
                    "[0, 1, 2, 0]");
}

TEST(routines_fold_only_on_constants) {
    assert_contains(result_of(SHAPE "%y = call(%s, unique)"), "call(");
    assert_contains(result_of("%y = call(run_count)"), "uint64[] = call(run_count)");
    assert_contains(result_of("%e: int32[0] = constant([]) %y = call(%e, unique)"),
                    "constant([0])");
}

TEST(windows_of_known_integers_fold) {
    assert_string_equal(
        result_of("%i: int32[7] = iota()\n"
                  "%y = windows(%i, axis=0, count=2, length=2, stride=3, dilation=2)"),
        "int32[2, 2] = constant([0, 2, 3, 5])");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(integer_arithmetic_wraps_to_the_dtype),
        cmocka_unit_test(division_truncates_or_floors_as_its_name_says),
        cmocka_unit_test(unsigned_values_compare_and_shift_as_unsigned),
        cmocka_unit_test(constants_fold_through_views_and_concat),
        cmocka_unit_test(constants_fold_through_reductions_and_scans),
        cmocka_unit_test(shapes_fold_to_sizes),
        cmocka_unit_test(sizes_that_might_wrap_do_not_fold),
        cmocka_unit_test(a_check_folds_only_if_it_passes),
        cmocka_unit_test(a_uniform_result_is_a_splat),
        cmocka_unit_test(a_splat_of_zero_has_a_sign),
        cmocka_unit_test(views_that_change_nothing_vanish),
        cmocka_unit_test(no_fold_loses_a_condition),
        cmocka_unit_test(a_scalar_becomes_its_value_or_one_symbol),
        cmocka_unit_test(a_gather_of_a_shape_gives_its_sizes),
        cmocka_unit_test(an_index_that_is_unknown_or_out_of_range_is_left_to_the_run),
        cmocka_unit_test(a_scatter_combines_in_order_and_drops_what_is_out_of_range),
        cmocka_unit_test(a_segment_is_clamped_to_its_axis),
        cmocka_unit_test(routines_fold_row_by_row),
        cmocka_unit_test(routines_fold_only_on_constants),
        cmocka_unit_test(windows_of_known_integers_fold),
    };
    return cmocka_run_group_tests(tests, NULL, free_graph_texts);
}
