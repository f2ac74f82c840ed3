// Maps as leading axes.
#include "tests/support/graph_text.h"

#define INPUTS                           \
    "%x: float32[n, 4] = input(\"x\")\n" \
    "%b: float32[4] = input(\"b\")\n"
#define REPEATED "%r: float32[1, 4] = reshape(%b) %wide: float32[n, 4] = broadcast(%r)\n"
#define ROW "%one = element(%x, axis=0) %row: float32[4] = reshape(%one)\n"

// y, from a body whose value is %v.
#define MAP(body, type)                                                  \
    "%map = loop(limit=n) {\n" body "\n%piece: " type " = reshape(%v)\n" \
    "%all = stack(%piece, axis=0) } %y = result(%all) output \"y\" = %y\n"

TEST(only_what_depends_on_the_element_gains_an_axis) {
    assert_pass("lift_maps",
                INPUTS MAP(ROW "%e = exp(%b) %sum = add(%row, %e) %v = reduce(%sum, sum, axis=0)",
                           "float32[1, 1]"),
                INPUTS "%e = exp(%b)\n"
                       "%r: float32[1, 4] = reshape(%e)\n"
                       "%wide: float32[n, 4] = broadcast(%r)\n"
                       "%sum = add(%x, %wide)\n"
                       "%y = reduce(%sum, sum, axis=1)");
}

TEST(views_leave_the_new_axis_alone) {
    assert_pass("lift_maps",
                INPUTS MAP(ROW "%square: float32[2, 2] = reshape(%row)\n"
                               "%t = transpose(%square, [1, 0])\n"
                               "%v: float32[1, 2] = slice(%t, starts=[1, 1], steps=[1, -1])",
                           "float32[1, 1, 2]"),
                INPUTS "%square: float32[n, 2, 2] = reshape(%x)\n"
                       "%t = transpose(%square, [0, 2, 1])\n"
                       "%y: float32[n, 1, 2] = slice(%t, starts=[0, 1, 1], steps=[1, 1, -1])");
}

TEST(a_map_along_another_axis_moves_it_there_and_back) {
    assert_pass("lift_maps",
                INPUTS "%map = loop(limit=4) {\n"
                       "  %one = element(%x, axis=1) %column: float32[n] = reshape(%one)\n"
                       "  %e = exp(%column) %piece: float32[n, 1] = reshape(%e)\n"
                       "  %all = stack(%piece, axis=1) }\n"
                       "%y = result(%all)",
                INPUTS "%t = transpose(%x, [1, 0]) %e = exp(%t) %y = transpose(%e, [1, 0])");
}

TEST(nested_maps_put_the_outer_axis_first) {
    assert_pass("lift_maps",
                "%a: float32[n] = input(\"a\") %b: float32[m] = input(\"b\")\n" MAP(
                    "%a1 = element(%a, axis=0) %i: float32[] = reshape(%a1)\n"
                    "%inner = loop(limit=m) {\n"
                    "  %b1 = element(%b, axis=0) %j: float32[] = reshape(%b1)\n"
                    "  %d = subtract(%i, %j) %d1: float32[1] = reshape(%d)\n"
                    "  %ds = stack(%d1, axis=0) }\n"
                    "%v = result(%ds)",
                    "float32[1, m]"),
                "%a: float32[n] = input(\"a\") %b: float32[m] = input(\"b\")\n"
                "%column: float32[n, 1] = reshape(%a) %i: float32[n, m] = broadcast(%column)\n"
                "%row: float32[1, m] = reshape(%b) %j: float32[n, m] = broadcast(%row)\n"
                "%y = subtract(%i, %j)");
}

TEST(a_body_that_ignores_its_element_is_repeated) {
    assert_pass("lift_maps", INPUTS MAP("%v: float32[4] = reshape(%b)", "float32[1, 4]"),
                INPUTS "%r: float32[1, 4] = reshape(%b) %y: float32[n, 4] = broadcast(%r)");
}

#define IDS "%i: int64[n, k] = input(\"i\")\n"

TEST(gathers_scatters_and_segments_gain_the_axis) {
    assert_pass("lift_maps",
                INPUTS IDS MAP(ROW "%i1 = element(%i, axis=0) %ids: int64[k] = reshape(%i1)\n"
                                   "%g = gather(%b, %ids, axis=0)\n"
                                   "%s = scatter(%row, %ids, %g, last, axis=0)\n"
                                   "%v = segment(%s, %ids, %ids, sum, axis=0)",
                               "float32[1, k]"),
                INPUTS IDS REPEATED "%g = gather(%wide, %i, axis=1)\n"
                                    "%s = scatter(%x, %i, %g, last, axis=1)\n"
                                    "%y = segment(%s, %i, %i, sum, axis=1)");
}

TEST(a_routine_gains_rows_unless_it_has_no_operands) {
    assert_pass("lift_maps",
                "%k: uint64[n, 4] = input(\"k\")\n" MAP(
                    "%one = element(%k, axis=0) %row: uint64[4] = reshape(%one)\n"
                    "%v = call(%row, order, size=2)",
                    "int64[1, 2]"),
                "%k: uint64[n, 4] = input(\"k\") %y = call(%k, order, size=2)");
    assert_pass("lift_maps", INPUTS MAP("%v = call(entropy)", "uint64[1]"),
                INPUTS "%e = call(entropy) %r: uint64[1] = reshape(%e)\n"
                       "%y: uint64[n] = broadcast(%r)");
}

TEST(elements_that_share_the_right_matrix_join_its_rows) {
    assert_pass("lift_maps",
                INPUTS "%c: float32[2, 5] = input(\"c\")\n" MAP(
                    ROW "%w = windows(%row, axis=0, count=3, length=2) %v = dot(%w, %c)",
                    "float32[1, 3, 5]"),
                INPUTS "%c: float32[2, 5] = input(\"c\")\n"
                       "%w = windows(%x, axis=1, count=3, length=2)\n"
                       "%rows: float32[3*n, 2] = reshape(%w) %d = dot(%rows, %c)\n"
                       "%y: float32[n, 3, 5] = reshape(%d)");
}

TEST(columns_that_share_the_left_matrix_become_rows) {
    assert_pass(
        "lift_maps",
        INPUTS "%c: float32[5, 4] = input(\"c\")\n" MAP(
            ROW "%column: float32[4, 1] = reshape(%row) %v = dot(%c, %column)", "float32[1, 5]"),
        INPUTS "%c: float32[5, 4] = input(\"c\")\n"
               "%t = transpose(%c, [1, 0]) %y = dot(%x, %t)");
}

TEST(products_of_all_pairs_are_one_dot) {
    assert_pass("lift_maps",
                INPUTS "%c: float32[m, 4] = input(\"c\")\n" MAP(
                    "%row = element(%x, axis=0)\n"
                    "%inner = loop(limit=m) {\n"
                    "  %one = element(%c, axis=0) %column: float32[4, 1] = reshape(%one)\n"
                    "  %d = dot(%row, %column) %d1: float32[1] = reshape(%d)\n"
                    "  %ds = stack(%d1, axis=0) }\n"
                    "%v = result(%ds)",
                    "float32[1, m]"),
                INPUTS "%c: float32[m, 4] = input(\"c\")\n"
                       "%r: float32[1, m, 4, 1] = reshape(%c) %t = transpose(%r, [0, 2, 1, 3])\n"
                       "%right: float32[4, m] = reshape(%t) %y = dot(%x, %right)");
}

#define COUNTS "%k: int32[n] = input(\"k\") %b: int32[4] = input(\"b\")\n"
#define COUNT "%k1 = element(%k, axis=0) %count: int32[] = reshape(%k1)\n"

TEST(a_map_stays_if_a_size_depends_on_its_element) {
    assert_pass_keeps(
        "lift_maps", COUNTS MAP(COUNT "%d = define_size(%count, symbol=$0)\n"
                                      "%i: int32[max($0, 0)] = iota() %v = reduce(%i, sum, axis=0)",
                                "int32[1]"));
}

TEST(a_map_stays_if_a_limit_depends_on_its_element) {
    const char *text =
        after_pass("lift_maps",
                   COUNTS MAP(COUNT "%d = define_size(%count, symbol=$0)\n"
                                    "%inner = loop(limit=max($0, 0)) { %c = carried(%k1)\n"
                                    "  %twice = add(%c, %c) %last = next(%c, %twice) }\n"
                                    "%v = result(%last)",
                              "int32[1]"),
                   NULL);
    assert_contains(text, "limit=n)");
    assert_contains(text, "int32[1] = carried(");
}

TEST(a_map_stays_if_a_length_changes_with_its_element) {
    assert_pass_keeps("lift_maps",
                      COUNTS MAP("%k1 = element(%k, axis=0)\n"
                                 "%inner = loop(limit=3) { %more = append(%k1) }\n"
                                 "%list = result(%more, symbol=$0) %v = reduce(%list, sum, axis=0)",
                                 "int32[1]"));
}

TEST(a_map_inside_one_that_stays_is_lifted) {
#define SIZED COUNT "%d = define_size(%count, symbol=$0) %i: int32[max($0, 0)] = iota()\n"
    assert_pass(
        "lift_maps",
        COUNTS MAP(SIZED "%inner = loop(limit=max($0, 0)) {\n"
                         "  %one = element(%i, axis=0) %j: int32[] = reshape(%one)\n"
                         "  %m = negate(%j) %m1: int32[1] = reshape(%m)\n"
                         "  %ms = stack(%m1, axis=0) }\n"
                         "%negated = result(%ms) %v = reduce(%negated, sum, axis=0)",
                   "int32[1]"),
        COUNTS MAP(SIZED "%negated = negate(%i) %v = reduce(%negated, sum, axis=0)", "int32[1]"));
}

TEST(a_map_around_one_that_stays_is_lifted) {
    const char *text = after_pass(
        "lift_maps",
        COUNTS MAP(COUNT "%inner = loop(limit=4) {\n"
                         "  %b1 = element(%b, axis=0) %length: int32[] = reshape(%b1)\n"
                         "  %d = define_size(%length, symbol=$0) %c1: int32[1] = reshape(%count)\n"
                         "  %copies: int32[max($0, 0)] = broadcast(%c1)\n"
                         "  %sum = reduce(%copies, sum, axis=0) %sums = stack(%sum, axis=0) }\n"
                         "%v = result(%sums)",
                   "int32[1, 4]"),
        NULL);
    assert_int_equal(count_occurrences(text, "= loop("), 1);
    assert_contains(text, "limit=4)");
    assert_contains(text, "int32[n, 4] = stack(");
}

TEST(a_map_stays_if_axes_run_out) {
    assert_pass_keeps(
        "lift_maps", INPUTS MAP("%one = element(%x, axis=0)\n"
                                "%deep: float32[1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 2, 2] =\n"
                                "  reshape(%one) %v = exp(%deep)",
                                "float32[1, 4]"));
}

#define CHECKED "%ok: bool[] = input(\"ok\") %z: int32[] = input(\"z\")\n"

TEST(a_check_counts_the_axes_of_its_maps) {
    assert_pass(
        "lift_maps",
        COUNTS MAP(COUNT "%ok = less(%count, %count) %v = check(%ok, %count, \"bad\")", "int32[1]"),
        COUNTS "%ok = less(%k, %k) %y = check(%ok, %k, axis=1, \"bad\")");
}

TEST(a_check_that_all_elements_share_passes_if_there_are_none) {
    assert_pass("lift_maps", COUNTS CHECKED MAP("%v = check(%ok, %z, \"bad\")", "int32[1]"),
                COUNTS CHECKED
                "%true: bool[] = constant([true]) %any: bool[] = sizes([min(n, 1)])\n"
                "%passes = select(%any, %ok, %true) %v = check(%passes, %z, \"bad\")\n"
                "%r: int32[1] = reshape(%v) %y: int32[n] = broadcast(%r)");
}

#define SCALARS "%x: float32[n] = input(\"x\") %p: bool[n] = input(\"p\")\n"
#define SCALAR                                                 \
    "%x1 = element(%x, axis=0) %a: float32[] = reshape(%x1)\n" \
    "%p1 = element(%p, axis=0) %go: bool[] = reshape(%p1)\n"
#define COND(yes, no)                                                                          \
    "%none: float32[] = unset()\n"                                                             \
    "%if = loop(%go, limit=1) { %c = carried(%none)\n" yes "\n%first = next(%c, %yes) }\n"     \
    "%half = result(%first) %other = not(%go)\n"                                               \
    "%else = loop(%other, limit=1) { %d = carried(%half)\n" no "\n%second = next(%d, %no) }\n" \
    "%v = result(%second)"
#define COSTLY "%s = sin(%a) %t = cos(%s) %u = exp(%t) %yes = tanh(%u)"

TEST(a_cheap_cond_is_one_select) {
    assert_pass("lift_maps",
                SCALARS MAP(SCALAR COND("%yes = multiply(%a, %a)", "%no = tanh(%a)"), "float32[1]"),
                SCALARS "%yes = multiply(%x, %x) %no = tanh(%x) %y = select(%p, %yes, %no)");
}

TEST(a_costly_branch_stays_under_a_mask) {
    assert_pass("lift_maps", SCALARS MAP(SCALAR COND(COSTLY, "%no = tanh(%a)"), "float32[1]"),
                SCALARS "%none: float32[n] = unset()\n"
                        "%if = loop(%p, limit=1) { %c = carried(%none)\n"
                        "  %s = sin(%x) %t = cos(%s) %u = exp(%t) %yes = tanh(%u)\n"
                        "  %first = next(%c, %yes) }\n"
                        "%half = result(%first) %no = tanh(%x) %y = select(%p, %half, %no)");
}

TEST(a_branch_that_all_elements_agree_on_needs_no_mask) {
    const char *text =
        after_pass("lift_maps",
                   SCALARS "%go: bool[] = input(\"go\")\n" MAP(
                       "%x1 = element(%x, axis=0) %a: float32[] = reshape(%x1)\n" COND(
                           "%yes = exp(%a)", "%no = tanh(%a)"),
                       "float32[1]"),
                   NULL);
    assert_int_equal(count_occurrences(text, "bool[] = loop("), 2);
    assert_int_equal(count_occurrences(text, "select("), 0);
}

TEST(an_element_that_has_left_a_loop_keeps_its_values) {
    assert_pass("lift_maps",
                SCALARS MAP(SCALAR "%while = loop(%go) { %c = carried(%a) %root = sqrt(%c)\n"
                                   "  %again = less(%root, %c) %last = next(%c, %root)\n"
                                   "  %on = next(%while, %again) }\n"
                                   "%v = result(%last)",
                            "float32[1]"),
                SCALARS "%while = loop(%p) { %c = carried(%x) %root = sqrt(%c)\n"
                        "  %again = less(%root, %c) %kept = select(%while, %root, %c)\n"
                        "  %last = next(%c, %kept) %still = and(%while, %again)\n"
                        "  %on = next(%while, %still) }\n"
                        "%y = result(%last)");
}

TEST(a_scatter_into_a_carried_value_drops_the_updates_of_idle_elements) {
    const char *text =
        after_pass("lift_maps",
                   INPUTS IDS "%p: bool[n] = input(\"p\") %u: float32[k] = input(\"u\")\n" MAP(
                       ROW "%i1 = element(%i, axis=0) %ids: int64[k] = reshape(%i1)\n"
                           "%p1 = element(%p, axis=0) %go: bool[] = reshape(%p1)\n"
                           "%while = loop(%go, limit=9) { %c = carried(%row)\n"
                           "  %s = scatter(%c, %ids, %u, sum, axis=0) %last = next(%c, %s) }\n"
                           "%v = result(%last)",
                       "float32[1, 4]"),
                   NULL);
    assert_int_equal(count_occurrences(text, "select("), 1);
    assert_contains(text, "int64[n, k] = select(");
}

TEST(a_scan_in_a_map_shifts_its_axes) {
    assert_pass("lift_maps",
                INPUTS "%z: float32[1] = input(\"z\")\n" MAP(
                    ROW "%scan = loop(limit=4) { %item = element(%row, axis=0) %c = carried(%z)\n"
                        "  %sum = add(%c, %item) %last = next(%c, %sum)\n"
                        "  %sums = stack(%sum, axis=0) }\n"
                        "%v = result(%sums)",
                    "float32[1, 4]"),
                INPUTS "%z: float32[1] = input(\"z\") %true: bool[] = constant([true])\n"
                       "%r: float32[1, 1] = reshape(%z) %zs: float32[n, 1] = broadcast(%r)\n"
                       "%scan = loop(%true, limit=4) {\n"
                       "  %item = element(%x, axis=1) %c = carried(%zs)\n"
                       "  %sum = add(%c, %item) %last = next(%c, %sum)\n"
                       "  %sums = stack(%sum, axis=1) }\n"
                       "%y = result(%sums)");
}

#define CALL_SOURCES "%after: bool[] = constant([true]) %like: float32[4] = unset()\n"
#define CALL(input, attributes) \
    "%call = callback(%after, " input ", %like, " attributes ") %v = returned(%call)"

TEST(a_callback_is_alone_in_a_loop_over_the_elements) {
    assert_pass("lift_maps",
                INPUTS CALL_SOURCES MAP(
                    ROW "%e = exp(%row)" CALL("%e", "\"f\", outputs=[declared]"), "float32[1, 4]"),
                INPUTS CALL_SOURCES "%e = exp(%x)" MAP(
                    "%one = element(%e, axis=0) %row: float32[4] = reshape(%one)\n" CALL(
                        "%row", "\"f\", outputs=[declared]"),
                    "float32[1, 4]"));
}

TEST(only_a_stateful_callback_is_repeated_for_the_same_inputs) {
    assert_pass_keeps("lift_maps",
                      INPUTS CALL_SOURCES MAP(CALL("%b", "stateful, \"f\", outputs=[declared]"),
                                              "float32[1, 4]"));
    const char *text = after_pass(
        "lift_maps",
        INPUTS CALL_SOURCES MAP(CALL("%b", "\"f\", outputs=[declared]"), "float32[1, 4]"), NULL);
    assert_int_equal(count_occurrences(text, "limit=n"), 0);
    assert_int_equal(count_occurrences(text, "limit=1"), 1);
}

TEST(a_callback_that_decides_sizes_keeps_its_map) {
    assert_pass_keeps("lift_maps",
                      INPUTS CALL_SOURCES MAP(
                          ROW "%call = callback(%after, %row, %like, \"f\", outputs=[decided])\n"
                              "%out = returned(%call, symbol=$0) %v = reduce(%out, sum, axis=0)",
                          "float32[1]"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_what_depends_on_the_element_gains_an_axis),
        cmocka_unit_test(views_leave_the_new_axis_alone),
        cmocka_unit_test(a_map_along_another_axis_moves_it_there_and_back),
        cmocka_unit_test(nested_maps_put_the_outer_axis_first),
        cmocka_unit_test(a_body_that_ignores_its_element_is_repeated),
        cmocka_unit_test(gathers_scatters_and_segments_gain_the_axis),
        cmocka_unit_test(a_routine_gains_rows_unless_it_has_no_operands),
        cmocka_unit_test(elements_that_share_the_right_matrix_join_its_rows),
        cmocka_unit_test(columns_that_share_the_left_matrix_become_rows),
        cmocka_unit_test(products_of_all_pairs_are_one_dot),
        cmocka_unit_test(a_map_stays_if_a_size_depends_on_its_element),
        cmocka_unit_test(a_map_stays_if_a_limit_depends_on_its_element),
        cmocka_unit_test(a_map_stays_if_a_length_changes_with_its_element),
        cmocka_unit_test(a_map_inside_one_that_stays_is_lifted),
        cmocka_unit_test(a_map_around_one_that_stays_is_lifted),
        cmocka_unit_test(a_map_stays_if_axes_run_out),
        cmocka_unit_test(a_check_counts_the_axes_of_its_maps),
        cmocka_unit_test(a_check_that_all_elements_share_passes_if_there_are_none),
        cmocka_unit_test(a_cheap_cond_is_one_select),
        cmocka_unit_test(a_costly_branch_stays_under_a_mask),
        cmocka_unit_test(a_branch_that_all_elements_agree_on_needs_no_mask),
        cmocka_unit_test(an_element_that_has_left_a_loop_keeps_its_values),
        cmocka_unit_test(a_scatter_into_a_carried_value_drops_the_updates_of_idle_elements),
        cmocka_unit_test(a_scan_in_a_map_shifts_its_axes),
        cmocka_unit_test(a_callback_is_alone_in_a_loop_over_the_elements),
        cmocka_unit_test(only_a_stateful_callback_is_repeated_for_the_same_inputs),
        cmocka_unit_test(a_callback_that_decides_sizes_keeps_its_map),
    };
    return cmocka_run_group_tests(tests, NULL, free_graph_texts);
}
