// Maps as leading axes.
#include "tests/support/graph_text.h"

#define INPUTS                           \
    "%x: float32[n, 4] = input(\"x\")\n" \
    "%b: float32[4] = input(\"b\")\n"

TEST(only_what_depends_on_the_element_gains_an_axis) {
    assert_pass("lift_maps",
                INPUTS "%row = element(%x)\n"
                       "%e = exp(%b)\n"
                       "%sum = add(%row, %e)\n"
                       "%total = reduce(%sum, sum, axis=0)\n"
                       "%y = map(%total, length=n)",
                INPUTS "%e = exp(%b)\n"
                       "%r: float32[1, 4] = reshape(%e)\n"
                       "%wide: float32[n, 4] = broadcast(%r)\n"
                       "%sum = add(%x, %wide)\n"
                       "%y = reduce(%sum, sum, axis=1)");
}

TEST(views_leave_the_new_axis_alone) {
    assert_pass("lift_maps",
                INPUTS "%row = element(%x)\n"
                       "%square: float32[2, 2] = reshape(%row)\n"
                       "%t = transpose(%square, [1, 0])\n"
                       "%s: float32[1, 2] = slice(%t, starts=[1, 1], steps=[1, -1])\n"
                       "%y = map(%s, length=n)",
                INPUTS "%square: float32[n, 2, 2] = reshape(%x)\n"
                       "%t = transpose(%square, [0, 2, 1])\n"
                       "%y: float32[n, 1, 2] = slice(%t, starts=[0, 1, 1], steps=[1, 1, -1])");
}

TEST(nested_maps_put_the_outer_axis_first) {
    assert_pass("lift_maps",
                "%a: float32[n] = input(\"a\")\n"
                "%b: float32[m] = input(\"b\")\n"
                "%i = element(%a)\n"
                "%j = element(%b, level=1)\n"
                "%d = subtract(%i, %j)\n"
                "%inner = map(%d, level=1, length=m)\n"
                "%y = map(%inner, length=n)",
                "%a: float32[n] = input(\"a\")\n"
                "%b: float32[m] = input(\"b\")\n"
                "%column: float32[n, 1] = reshape(%a)\n"
                "%i: float32[n, m] = broadcast(%column)\n"
                "%row: float32[1, m] = reshape(%b)\n"
                "%j: float32[n, m] = broadcast(%row)\n"
                "%y = subtract(%i, %j)");
}

TEST(a_body_that_ignores_its_element_is_repeated) {
    assert_pass("lift_maps", INPUTS "%y = map(%b, length=n)",
                INPUTS "%r: float32[1, 4] = reshape(%b)\n"
                       "%y: float32[n, 4] = broadcast(%r)");
}

TEST(a_size_cannot_depend_on_the_element) {
    assert_contains(after_pass("lift_maps",
                               "%x: int32[n] = input(\"x\")\n"
                               "%k = element(%x)\n"
                               "%d = define_size(%k, symbol=$0)\n"
                               "%i: int32[$0] = iota()\n"
                               "%y = map(%i, length=n)",
                               NULL),
                    "UNIMPLEMENTED: a size inside a map depends on the element's values");
}

#define IDS "%i: int64[n, k] = input(\"i\")\n"
#define REPEATED "%r: float32[1, 4] = reshape(%b) %wide: float32[n, 4] = broadcast(%r)\n"

TEST(gathers_scatters_and_segments_gain_the_axis) {
    assert_pass("lift_maps",
                INPUTS IDS "%row = element(%x) %ids = element(%i)\n"
                           "%g = gather(%b, %ids, axis=0)\n"
                           "%s = scatter(%row, %ids, %g, last, axis=0)\n"
                           "%t = segment(%s, %ids, %ids, sum, axis=0)\n"
                           "%y = map(%t, length=n)",
                INPUTS IDS REPEATED "%g = gather(%wide, %i, axis=1)\n"
                                    "%s = scatter(%x, %i, %g, last, axis=1)\n"
                                    "%y = segment(%s, %i, %i, sum, axis=1)");
}

TEST(a_routine_gains_rows_unless_it_has_no_operands) {
    assert_pass("lift_maps",
                "%k: uint64[n, 4] = input(\"k\") %row = element(%k)\n"
                "%o = call(%row, order, size=2) %y = map(%o, length=n)\n"
                "%e = call(entropy) %z = map(%e, length=n)",
                "%k: uint64[n, 4] = input(\"k\") %y = call(%k, order, size=2)\n"
                "%e = call(entropy) %r: uint64[1] = reshape(%e) %z: uint64[n] = broadcast(%r)");
}

TEST(windows_and_dots_gain_the_axis) {
    assert_pass("lift_maps",
                INPUTS "%c: float32[2, 5] = input(\"c\") %row = element(%x)\n"
                       "%w = windows(%row, axis=0, count=3, length=2)\n"
                       "%d = dot(%w, %c) %y = map(%d, length=n)",
                INPUTS
                "%c: float32[2, 5] = input(\"c\")\n"
                "%w = windows(%x, axis=1, count=3, length=2)\n"
                "%r: float32[1, 2, 5] = reshape(%c) %wide: float32[n, 2, 5] = broadcast(%r)\n"
                "%y = dot(%w, %wide)");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_what_depends_on_the_element_gains_an_axis),
        cmocka_unit_test(views_leave_the_new_axis_alone),
        cmocka_unit_test(nested_maps_put_the_outer_axis_first),
        cmocka_unit_test(a_body_that_ignores_its_element_is_repeated),
        cmocka_unit_test(a_size_cannot_depend_on_the_element),
        cmocka_unit_test(gathers_scatters_and_segments_gain_the_axis),
        cmocka_unit_test(a_routine_gains_rows_unless_it_has_no_operands),
        cmocka_unit_test(windows_and_dots_gain_the_axis),
    };
    return cmocka_run_group_tests(tests, NULL, free_graph_texts);
}
