// Sizes that become tensors again, and those that must stay.
#include "tests/support/graph_text.h"

#define INPUTS "%x: float32[8] = input(\"x\") %is: int64[n] = input(\"is\")\n"
#define EACH "%l = loop(limit=n) { %e = element(%is, axis=0) %i: int64[] = reshape(%e)\n"
#define DEFINE "%d = define_size(%i, symbol=$i)\n"
#define STACK(value) "%all = stack(" value ", axis=0) } %y = result(%all)"

static size_t count_after(const char *body, const char *part) {
    return count_occurrences(after_pass("demote_sizes", body, NULL), part);
}

TEST(sizes_become_arithmetic) {
    assert_pass("demote_sizes", INPUTS EACH DEFINE "%v: int32[1] = sizes([max($i, n)])" STACK("%v"),
                INPUTS EACH
                "%n: int64[] = sizes([n]) %most = maximum(%n, %i)\n"
                "%narrow: int32[] = cast(%most) %v: int32[1] = reshape(%narrow)" STACK("%v"));
}

TEST(a_definition_that_is_read_gives_its_value) {
    assert_pass("demote_sizes", INPUTS EACH DEFINE "%v: int64[1] = reshape(negate(%d))" STACK("%v"),
                INPUTS EACH "%v: int64[1] = reshape(negate(%i))" STACK("%v"));
}

TEST(a_condition_becomes_a_check_that_the_results_need) {
    assert_pass(
        "demote_sizes",
        INPUTS EACH DEFINE
        "condition(at_most($i, n), \"{} is under {}, not {}\", values=[n, $i, n])" STACK("%e"),
        INPUTS EACH "%n: int64[] = sizes([n]) %ok = less_equal(%i, %n)\n"
                    "%c = check(%ok, %i, \"{_}n is under {}, not {}\", values=[n])\n"
                    "%done = equal(%c, %i) %zeros: int64[1] = constant([0])\n"
                    "%dones: bool[1] = reshape(%done) %v = select(%dones, %e, %zeros)" STACK("%v"));
}

TEST(a_slice_becomes_a_gather) {
    const char *body = INPUTS EACH DEFINE "%s: float32[3] = slice(%x, starts=[$i], steps=[2])\n"
                                          "%v: float32[1, 3] = reshape(%s)" STACK("%v");
    assert_int_equal(count_after(body, "gather("), 1);
    assert_int_equal(count_after(body, "check("), 2);
    assert_int_equal(count_after(body, "$"), 0);
}

TEST(a_scatter_stays_the_last_step_of_a_carried_value) {
    const char *body =
        INPUTS EACH DEFINE "condition(at_most(0, $i), \"negative\")\n"
                           "%v = carried(%is) %w = scatter(%v, %e, %e, sum, axis=0)\n"
                           "%nv = next(%v, %w) } %y = result(%nv)";
    assert_int_equal(count_after(body, "int64[1] = select("), 1);
    assert_int_equal(count_after(body, "select("), 1);
}

TEST(a_size_that_decides_a_shape_keeps_all_of_its_body) {
    assert_int_equal(count_after(INPUTS EACH DEFINE
                                 "%j = negate(%i) %f = define_size(%j, symbol=$j)\n"
                                 "%s: float32[$i] = slice(%x, starts=[$j])\n"
                                 "%v = reduce(%s, sum, axis=0)" STACK("%v"),
                                 "define_size("),
                     2);
}

TEST(a_size_in_a_branch_that_runs_once_stays) {
    assert_pass_keeps("demote_sizes", "%p: bool[] = input(\"p\") %i: int64[] = input(\"i\")\n"
                                      "%l = loop(%p, limit=1) {" DEFINE
                                      "%c = carried(%i) %v: int64[] = sizes([2*$i])\n"
                                      "%n = next(%c, %v) } %y = result(%n)");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sizes_become_arithmetic),
        cmocka_unit_test(a_definition_that_is_read_gives_its_value),
        cmocka_unit_test(a_condition_becomes_a_check_that_the_results_need),
        cmocka_unit_test(a_slice_becomes_a_gather),
        cmocka_unit_test(a_scatter_stays_the_last_step_of_a_carried_value),
        cmocka_unit_test(a_size_that_decides_a_shape_keeps_all_of_its_body),
        cmocka_unit_test(a_size_in_a_branch_that_runs_once_stays),
    };
    return cmocka_run_group_tests(tests, NULL, free_graph_texts);
}
