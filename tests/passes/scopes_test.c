// What the graph passes may and may not do at the boundary of a body.
#include <string.h>

#include "tests/support/graph_text.h"

#define INPUTS "%x: float32[64, 64] = input(\"x\") %p: bool[] = input(\"p\")\n"
#define TRANSPOSED "%t = transpose(%x, [1, 0]) %e = exp(%t) %back = transpose(%e, [1, 0])\n"

// Carries x through statements that take %c to %v.
#define CARRY(loop, statements) \
    "%l = " loop " { %c = carried(%x) " statements " %n = next(%c, %v) } %z = result(%n)\n"

static const char *after(const char *name, const char *body) {
    return after_pass(name, body, NULL);
}

// How many loops are around the first line that holds `part`.
static int depth_of(const char *text, const char *part) {
    assert_contains(text, part);
    const char *line = strstr(text, part);
    while (line != NULL && line[-1] != '\n') {
        line--;
    }
    return line == NULL ? -1 : ((int)strspn(line, " ") / 2) - 1;
}

TEST(a_complex_element_is_split) {
#define FOLD(rows)                                                             \
    "%x: float32[1] = input(\"x\") %f: float32[n] = input(\"f\") " rows CARRY( \
        "loop(limit=n)", "%e = element(%rows, axis=0) %i = imag(%e) %v = add(%c, %i)")
    const char *text = after("split_complex", FOLD("%rows: complex64[n] = input(\"rows\")"));
    assert_contains(text, "float32[1, 2] = element(");
    text = after("split_complex", FOLD("%g = exp(%f) %rows = complex(%f, %g)"));
    assert_int_equal(count_occurrences(text, "float32[1] = element("), 1);
    assert_null(strstr(text, "complex"));
}

TEST(an_unset_absorbs_views_and_yields_to_the_other_side_of_a_select) {
#define MASKED \
    INPUTS "%m = less(%x, %x) %u: float32[4096] = unset() %r: float32[64, 64] = reshape(%u)"
    assert_pass("simplify", MASKED "%y = select(%m, %r, %x)", INPUTS "output y = %x");
    assert_pass("simplify", MASKED "%y = select(%m, %x, %r)", INPUTS "output y = %x");
}

TEST(an_element_of_equal_rows_leaves_the_loop_with_its_users) {
#define ROWS(source)                                                            \
    "%x: float32[1, 4] = input(\"x\") %s: float32[" source "] = input(\"s\")\n" \
    "%b: float32[9, 4] = broadcast(%s)" CARRY(                                  \
        "loop(limit=9)", "%e = element(%b, axis=0) %g = exp(%e) %v = add(%c, %g)")
    assert_int_equal(depth_of(after("simplify", ROWS("1, 4")), "exp("), 0);
    assert_int_equal(depth_of(after("simplify", ROWS("9, 1")), "float32[1, 1] = exp("), 1);
}

TEST(transposes_cancel_beside_a_loop_and_in_it_but_not_through_it) {
    const char *text =
        after("eliminate_transposes",
              INPUTS TRANSPOSED CARRY(
                  "loop(%p)", "%u = transpose(%c, [1, 0]) %g = log(%u)\n"
                              "%v = transpose(%g, [1, 0])") "effects = %p\n"
                                                            "output z = %z output back = %back");
    assert_null(strstr(text, "transpose("));
    assert_contains(text, "effects = %1");
    text = after(
        "eliminate_transposes", INPUTS TRANSPOSED
        "%l = loop(limit=64) { %r = element(%t, axis=0) %c = carried(%x)\n"
        "%b: float32[64, 64] = broadcast(%r) %v = add(%c, %b) %n = next(%c, %v)\n"
        "%s = stack(%r, axis=0) } %z = result(%n) %y = result(%s) %w = transpose(%y, [1, 0])");
    assert_contains(text, "float32[1, 64] = element(");
    assert_contains(text, "float32[64, 64] = stack(");
}

TEST(a_view_with_a_condition_is_carried_from_outside) {
    const char *text =
        after("eliminate_transposes", INPUTS TRANSPOSED
              "%s: float32[a] = input(\"s\") %o: float32[b] = input(\"o\")\n"
              "%w: float32[b] = broadcast(%s)\n"
              "%l = loop(%p) { %c = carried(%w) %v = add(%c, %o) %n = next(%c, %v) }\n"
              "%z = result(%n)");
    assert_int_equal(depth_of(text, "float32[b] = broadcast("), 0);
}

TEST(a_check_keeps_the_axes_of_its_maps_first) {
    const char *text = after("eliminate_transposes", INPUTS TRANSPOSED
                             "%i: int8[2, 3] = input(\"i\") %j = transpose(%i, [1, 0])\n"
                             "%ok = less(%j, %j) %k = check(%ok, %j, axis=1, \"no\")\n"
                             "%y = transpose(%k, [1, 0])");
    assert_contains(text, "int8[3, 2] = check(");
    assert_contains(text, "axis=1, \"no\"");
}

TEST(a_slice_leaves_a_branch_only_if_it_is_always_in_range) {
#define SLICES(length)                                                            \
    "%x: float32[4] = input(\"x\") %p: bool[] = input(\"p\") %w: float32[" length \
    "] = input(\"w\")\n"                                                          \
    "%e = exp(%w)" CARRY("loop(%p, limit=1)",                                     \
                         "%g = log(%e) %v: float32[4] = slice(%g, starts=[2])")
    assert_contains(after("hoist_slices", SLICES("64")), "float32[4] = exp(");
    const char *text = after("hoist_slices", SLICES("n"));
    assert_contains(text, "float32[n] = exp(");
    assert_int_equal(depth_of(text, "slice("), 1);
}

TEST(a_slice_does_not_shrink_a_loop) {
    assert_pass_keeps(
        "hoist_slices",
        INPUTS CARRY("loop(%p)", "%v = exp(%c)") "%y: float32[1, 1] = slice(%z, starts=[0, 0])");
}

TEST(weights_are_packed_once_for_a_loop) {
#define LAYER                                                                               \
    "%x: float32[1, 512] = input(\"x\") %p: bool[] = input(\"p\") %w: float32[512, 512] = " \
    "input(\"w\")"
    assert_int_equal(
        depth_of(after("expand_dots", LAYER CARRY("loop(%p)", "%v = dot(%c, %w)")), "pack("), 0);
    const char *branch_in_loop =
        LAYER CARRY("loop(%p)", "%b = loop(%p, limit=1) { %d = carried(%c) %m = dot(%d, %w)\n"
                                "%k = next(%d, %m) } %v = result(%k)");
    assert_int_equal(depth_of(after("expand_dots", branch_in_loop), "pack("), 0);
    assert_null(
        strstr(after("expand_dots", LAYER CARRY("loop(limit=2)", "%v = dot(%c, %w)")), "pack("));
}

static bool evaluate_without_checks(const ir_graph *graph, void *const *results) {
    (void)results;
    return strstr(text_of(graph), "check(") == NULL;
}

TEST(a_check_in_a_branch_is_left_to_the_run_and_the_rest_folds) {
    const char *text = after_pass(
        "fold_constants",
        "%x: int32[300] = input(\"x\") %p: bool[] = input(\"p\") %i: int32[300] = iota()" CARRY(
            "loop(%p, limit=1)",
            "%f: float32[300] = cast(%i) %s = reduce(%f, sum, axis=0)\n"
            "%k: int32[1] = cast(%s) %ok = less(%k, %k)\n"
            "%safe = check(%ok, %k, \"no\") %v: int32[300] = broadcast(%safe)"),
        &(pass_options){.evaluate = evaluate_without_checks});
    assert_null(strstr(text, "reduce("));
    assert_int_equal(depth_of(text, "check("), 1);
}

TEST(a_scatter_into_a_carried_value_stays_whole) {
    assert_pass_keeps("split_reductions",
                      "%x: float32[4] = input(\"x\") %p: bool[] = input(\"p\")\n"
                      "%i: int32[n] = input(\"i\") %u: float32[n] = input(\"u\")" CARRY(
                          "loop(%p)", "%v = scatter(%c, %i, %u, sum, axis=0)"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_complex_element_is_split),
        cmocka_unit_test(an_unset_absorbs_views_and_yields_to_the_other_side_of_a_select),
        cmocka_unit_test(an_element_of_equal_rows_leaves_the_loop_with_its_users),
        cmocka_unit_test(transposes_cancel_beside_a_loop_and_in_it_but_not_through_it),
        cmocka_unit_test(a_view_with_a_condition_is_carried_from_outside),
        cmocka_unit_test(a_check_keeps_the_axes_of_its_maps_first),
        cmocka_unit_test(a_slice_leaves_a_branch_only_if_it_is_always_in_range),
        cmocka_unit_test(a_slice_does_not_shrink_a_loop),
        cmocka_unit_test(weights_are_packed_once_for_a_loop),
        cmocka_unit_test(a_check_in_a_branch_is_left_to_the_run_and_the_rest_folds),
        cmocka_unit_test(a_scatter_into_a_carried_value_stays_whole),
    };
    return cmocka_run_group_tests(tests, NULL, free_graph_texts);
}
