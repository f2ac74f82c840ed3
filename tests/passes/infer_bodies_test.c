// Shape inference in the bodies of loops.
#include <string.h>

#include "tests/support/graph_text.h"

#define INPUTS                                                      \
    "%x: float32[n] = input(\"x\") %y: float32[m] = input(\"y\")\n" \
    "%p: bool[] = input(\"p\") %rows: float32[k, n] = input(\"rows\")\n"

// Adds y to x in a loop, which needs n and m to be equal.
#define ADDS(loop)                                                                     \
    "%l = " loop " { %c = carried(%x) %r: float32[n] = reshape(%y) %s = add(%c, %r)\n" \
    "%n = next(%c, %s) } %z = result(%n)\n"
#define TOP "\n  condition("
#define INSIDE "\n    condition("

static const char *infer(const char *body) {
    return after_pass("infer_shapes", body, NULL);
}

static const char *bound(const char *body, int64_t n, int64_t m) {
    pass_binding bindings[] = {{"x", WF_SHAPE(n)}, {"y", WF_SHAPE(m)}};
    return after_pass("infer_shapes", body,
                      &(pass_options){.bindings = bindings, .binding_count = 2});
}

TEST(a_condition_stays_in_a_body_that_may_not_run) {
    const char *bodies[] = {INPUTS ADDS("loop(%p, limit=1)"), INPUTS ADDS("loop(limit=k)")};
    for (size_t i = 0; i < IR_COUNT(bodies); i++) {
        const char *text = infer(bodies[i]);
        assert_contains(text, INSIDE "equal(m, n)");
        assert_contains(text, "float32[n] = reshape(%1)");
        assert_null(strstr(text, TOP));
    }
}

TEST(a_map_and_a_loop_that_surely_runs_share_their_conditions) {
    const char *map =
        INPUTS "%l = loop(limit=k) { %e = element(%rows, axis=0)\n"
               "%r: float32[1, m] = reshape(%e) %s = stack(%r, axis=0) } %z = result(%s)";
    const char *bodies[] = {map, INPUTS ADDS("loop(limit=3)")};
    for (size_t i = 0; i < IR_COUNT(bodies); i++) {
        const char *text = infer(bodies[i]);
        assert_contains(text, TOP "equal(");
        assert_null(strstr(text, INSIDE));
        assert_contains(bound(bodies[i], 2, 3), "INVALID_ARGUMENT: cannot reshape");
    }
    assert_contains(infer(map), "float32[k, n] = result(");
}

TEST(a_condition_on_a_size_of_the_body_stays_there) {
    const char *text = infer(INPUTS "%l = loop(limit=3) { %c = carried(%x, symbol=$0)\n"
                                    "%r: float32[4] = reshape(%c) %n = next(%c, %r) }\n"
                                    "%z = result(%n, symbol=$1)");
    assert_contains(text, INSIDE "equal($0, 4)");
    assert_contains(text, "float32[$1] = result(");
}

TEST(a_body_does_not_repeat_what_is_checked_around_it) {
    const char *text = infer(INPUTS "%l = loop(%p) { condition(at_most(n, 4), \"inner\") }\n"
                                    "condition(at_most(n, 4), \"outer\") output x = %x");
    assert_contains(text, "outer");
    assert_null(strstr(text, "loop("));
    text =
        infer(INPUTS ADDS("loop(%p)") "condition(equal(n, 4), \"\") condition(equal(m, 4), \"\")");
    assert_null(strstr(text, INSIDE));
}

TEST(an_equality_reaches_the_length_of_a_result) {
    const char *text =
        infer(INPUTS "%l = loop(limit=k) { %a = append(%x) } %z = result(%a, symbol=$0)\n"
                     "%r: float32[m] = reshape(%z) %e = exp(%z)");
    assert_contains(text, ", symbol=$0)");
    assert_contains(text, "float32[m] = exp(");
}

TEST(a_body_that_a_binding_rules_out_is_dropped_unchecked) {
    const char *bodies[] = {INPUTS "%go: bool[] = sizes([min(n, 1)])" ADDS("loop(%go, limit=1)"),
                            INPUTS ADDS("loop(limit=n)")};
    for (size_t i = 0; i < IR_COUNT(bodies); i++) {
        const char *text = bound(bodies[i], 0, 3);
        assert_contains(text, "output \"z\" = %0");
        assert_null(strstr(text, "loop("));
    }
}

TEST(a_dropped_loop_gives_its_results_their_lengths) {
    const char *text =
        bound(INPUTS "%l = loop(limit=n) { %c = carried(%y, symbol=$0) %n = next(%c, %x)\n"
                     "%e = element(%x, axis=0) %a = append(%e) %s = stack(%e, axis=0) }\n"
                     "%u = result(%n, symbol=$1) %v = result(%a, symbol=$2)\n"
                     "%w = result(%s) %all = concat(%u, %v, %w, axis=0)",
              0, 3);
    assert_contains(text, "float32[3] = concat(");
}

TEST(a_body_that_cannot_work_fails_only_if_it_runs) {
    const char *text = bound(INPUTS ADDS("loop(%p, limit=1)"), 2, 3);
    assert_contains(text, "limit=1) {" INSIDE "at_most(1, 0), \"cannot reshape [3] to [2]");
    assert_contains(text, "output \"z\" = %0");
    text =
        infer(INPUTS ADDS("loop(%p)") "condition(equal(n, 2), \"\") condition(equal(m, 3), \"\")");
    assert_contains(text, INSIDE "at_most(1, 0), \"cannot reshape [3] to [2]");
}

TEST(a_map_that_cannot_work_fails_the_branch_around_it) {
    const char *text =
        bound(INPUTS "%b = loop(%p, limit=1) { %c = carried(%rows)\n"
                     "%l = loop(limit=k) { %e = element(%c, axis=0)\n"
                     "%r: float32[1, m] = reshape(%e) %q: float32[1, n] = reshape(%r)\n"
                     "%s = stack(%q, axis=0) } %t = result(%s) %n = next(%c, %t) }\n"
                     "%z = result(%n)",
              2, 3);
    assert_contains(text, "limit=1) {" INSIDE "at_most(1, 0), \"cannot reshape [1, 2] to [1, 3]");
    assert_int_equal(count_occurrences(text, "loop("), 1);
}

TEST(effects_stay_and_need_no_output) {
    const char *text =
        infer(INPUTS "%c = callback(%p, %x, stateful, \"f\") %r: int64[] = reshape(%c)\n"
                     "%done: bool[] = cast(%r) effects = %done");
    assert_contains(text, "= callback(");
    assert_contains(text, "effects = %");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_condition_stays_in_a_body_that_may_not_run),
        cmocka_unit_test(a_map_and_a_loop_that_surely_runs_share_their_conditions),
        cmocka_unit_test(a_condition_on_a_size_of_the_body_stays_there),
        cmocka_unit_test(a_body_does_not_repeat_what_is_checked_around_it),
        cmocka_unit_test(an_equality_reaches_the_length_of_a_result),
        cmocka_unit_test(a_body_that_a_binding_rules_out_is_dropped_unchecked),
        cmocka_unit_test(a_dropped_loop_gives_its_results_their_lengths),
        cmocka_unit_test(a_body_that_cannot_work_fails_only_if_it_runs),
        cmocka_unit_test(a_map_that_cannot_work_fails_the_branch_around_it),
        cmocka_unit_test(effects_stay_and_need_no_output),
    };
    return cmocka_run_group_tests(tests, NULL, free_graph_texts);
}
