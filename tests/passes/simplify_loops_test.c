// Loops that go, loops that become counted, and those that must stay.
#include "tests/support/graph_text.h"

#define X "%x: float32[4] = input(\"x\")\n"
#define P "%p: bool[] = input(\"p\")\n"
#define NUMBER(name, dtype, value) name ": " dtype "[] = constant([" value "])\n"
#define ZERO_AND_ONE NUMBER("%zero", "int32", "0") NUMBER("%one", "int32", "1")
#define ROWS "%x: float32[n, 4] = input(\"x\") %n: int32[] = sizes([n])\n"

// Takes the sine of %x while a test of a counter holds.
#define WHILE(start, first_test, step, next_test)                              \
    "%go = " first_test "\n"                                                   \
    "%l = loop(%go) { %i = carried(" start ") %v = carried(%x) %s = sin(%v)\n" \
    "%j = " step " %ni = next(%i, %j) %nv = next(%v, %s)\n"                    \
    "%again = " next_test " %ng = next(%l, %again) } %y = result(%nv)"
#define COUNTED(limit)                                                                  \
    "%l = loop(limit=" limit ") { %v = carried(%x) %s = sin(%v) %nv = next(%v, %s) }\n" \
    "%y = result(%nv)"

static size_t count_after(const char *body, const char *part) {
    return count_occurrences(after_pass("simplify_loops", body, NULL), part);
}

TEST(a_value_that_never_changes_is_not_carried) {
    assert_pass("simplify_loops",
                X
                "%l = loop(limit=5) { %w = carried(%x) %v = carried(%x)\n"
                "  %m = loop(limit=2) { %u = carried(%w) %nu = next(%u, %u) } %same = result(%nu)\n"
                "  %e = exp(%w) %s = add(%v, %e) %nw = next(%w, %same) %nv = next(%v, %s) }\n"
                "%a = result(%nw) %b = result(%nv) %y = add(%a, %b)",
                X "%l = loop(limit=5) { %v = carried(%x) %e = exp(%x) %s = add(%v, %e)\n"
                  "%nv = next(%v, %s) } %b = result(%nv) %y = add(%x, %b)");
}

TEST(a_known_predicate_leaves_only_its_branch) {
    assert_pass("simplify_loops",
                X
                "%no: bool[] = constant([false]) %unset: float32[4] = unset()\n"
                "%a = loop(%no, limit=1) { %c = carried(%unset) %s = sin(%x) %n = next(%c, %s) }\n"
                "%r = result(%n) %yes = not(%no)\n"
                "%b = loop(%yes, limit=1) { %d = carried(%r) %e = exp(%x) %m = next(%d, %e) }\n"
                "%y = result(%m)",
                X "%y = exp(%x)");
}

TEST(a_loop_of_no_iterations_goes_with_its_conditions) {
    assert_pass("simplify_loops",
                "%x: float32[n] = input(\"x\")\n"
                "%l = loop(limit=0) { %one: float32[1] = slice(%x, starts=[7])\n"
                "%s = stack(%one, axis=0) } %y = result(%s)",
                "%x: float32[n] = input(\"x\") %y: float32[0] = unset()");
}

TEST(a_counter_that_rises_or_falls_becomes_a_limit) {
    assert_pass("simplify_loops",
                X ZERO_AND_ONE NUMBER("%ten", "int32", "10")
                    WHILE("%zero", "less(%zero, %ten)", "add(%i, %one)", "less(%j, %ten)"),
                X COUNTED("10"));
    assert_pass(
        "simplify_loops",
        X NUMBER("%zero", "int32", "0") NUMBER("%ten", "int32", "10") NUMBER("%two", "int32", "2")
            WHILE("%ten", "less_equal(%zero, %ten)", "subtract(%i, %two)", "less_equal(%zero, %j)"),
        X COUNTED("6"));
}

TEST(a_bound_from_data_becomes_a_size) {
    assert_pass("simplify_loops",
                X "%b: int32[] = input(\"b\")" ZERO_AND_ONE WHILE("%zero", "less(%zero, %b)",
                                                                  "add(%one, %i)", "less(%j, %b)"),
                X
                "%b: int32[] = input(\"b\") %d = define_size(%b, symbol=$0)" COUNTED("max($0, 0)"));
}

TEST(a_counter_that_may_wrap_stays) {
    assert_pass_keeps(
        "simplify_loops",
        X NUMBER("%start", "int8", "0") NUMBER("%step", "int8", "10") NUMBER("%end", "int8", "125")
            WHILE("%start", "less(%start, %end)", "add(%i, %step)", "less(%j, %end)"));
    assert_pass_keeps("simplify_loops",
                      X "%b: int32[] = input(\"b\")" ZERO_AND_ONE WHILE(
                          "%zero", "less_equal(%zero, %b)", "add(%i, %one)", "less_equal(%j, %b)"));
}

TEST(a_loop_that_may_start_past_its_bound_stays) {
    assert_pass_keeps("simplify_loops", X P "%b: int32[] = input(\"b\")" ZERO_AND_ONE WHILE(
                                            "%zero", "not(%p)", "add(%i, %one)", "less(%j, %b)"));
}

TEST(a_bound_that_depends_on_an_outer_loop_stays) {
    assert_pass_keeps(
        "simplify_loops",
        X "%bs: int32[n] = input(\"bs\")" ZERO_AND_ONE
          "%map = loop(limit=n) { %e = element(%bs, axis=0) %b: int32[] = reshape(%e)" WHILE(
              "%zero", "less(%zero, %b)", "add(%i, %one)",
              "less(%j, %b)") " %row: float32[1, 4] = reshape(%y)\n"
                              "%all = stack(%row, axis=0) } %ys = result(%all)");
}

TEST(other_tests_remain_beside_the_limit) {
    assert_pass(
        "simplify_loops",
        "%x: float32[] = input(\"x\")" P ZERO_AND_ONE NUMBER(
            "%ten", "int32",
            "10") "%go = not(%p)\n"
                  "%l = loop(%go) { %i = carried(%zero) %v = carried(%x) %s = sin(%v) %nv = "
                  "next(%v, %s)\n"
                  "%j = add(%i, %one) %ni = next(%i, %j) %few = less(%j, %ten)\n"
                  "%again = less(%s, %v) %both = and(%few, %again) %ng = next(%l, %both) }\n"
                  "%y = result(%nv)",
        "%x: float32[] = input(\"x\")" P "%go = not(%p)\n"
        "%l = loop(%go, limit=10) { %v = carried(%x) %s = sin(%v) %nv = next(%v, %s)\n"
        "%again = less(%s, %v) %ng = next(%l, %again) } %y = result(%nv)");
}

// Sets row %i of a copy of %x to the sine of that row of %x, or of `source`.
#define FILL(bound, source)                                                                 \
    ROWS ZERO_AND_ONE "%b = " bound " %go = less(%zero, %b)\n"                              \
                      "%l = loop(%go) { %i = carried(%zero) %v = carried(%x)\n"             \
                      "%at: int32[1, 1] = reshape(%i) %ats: int32[1, 4] = broadcast(%at)\n" \
                      "%row = gather(" source ", %ats, axis=0) %s = sin(%row)\n"            \
                      "%w = scatter(%v, %ats, %s, last, axis=0) %j = add(%i, %one)\n"       \
                      "%again = less(%j, %b) %ni = next(%i, %j) %nv = next(%v, %w)\n"       \
                      "%ng = next(%l, %again) } %y = result(%nv)"

TEST(a_loop_over_rows_becomes_a_map) {
    assert_pass("simplify_loops", FILL("add(%n, %zero)", "%x"),
                "%x: float32[n, 4] = input(\"x\")\n"
                "%l = loop(limit=n) { %row = element(%x, axis=0) %s = sin(%row)\n"
                "%all = stack(%s, axis=0) } %y = result(%all)");
}

TEST(rows_that_the_loop_does_not_reach_keep_their_values) {
    assert_int_equal(count_after(FILL("subtract(%n, %one)", "%x"), "carried("), 0);
    assert_int_equal(count_after(FILL("subtract(%n, %one)", "%x"), "concat("), 1);
}

TEST(rows_that_are_read_back_or_may_not_exist_stay) {
    assert_int_equal(count_after(FILL("add(%n, %zero)", "%v"), "scatter("), 1);
    assert_int_equal(count_after(FILL("add(%n, %one)", "%x"), "scatter("), 1);
    assert_int_equal(count_after(FILL("add(%n, %one)", "%x"), "gather("), 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_value_that_never_changes_is_not_carried),
        cmocka_unit_test(a_known_predicate_leaves_only_its_branch),
        cmocka_unit_test(a_loop_of_no_iterations_goes_with_its_conditions),
        cmocka_unit_test(a_counter_that_rises_or_falls_becomes_a_limit),
        cmocka_unit_test(a_bound_from_data_becomes_a_size),
        cmocka_unit_test(a_counter_that_may_wrap_stays),
        cmocka_unit_test(a_loop_that_may_start_past_its_bound_stays),
        cmocka_unit_test(a_bound_that_depends_on_an_outer_loop_stays),
        cmocka_unit_test(other_tests_remain_beside_the_limit),
        cmocka_unit_test(a_loop_over_rows_becomes_a_map),
        cmocka_unit_test(rows_that_the_loop_does_not_reach_keep_their_values),
        cmocka_unit_test(rows_that_are_read_back_or_may_not_exist_stay),
    };
    return cmocka_run_group_tests(tests, NULL, free_graph_texts);
}
