// Which scope a node goes into, and the loops that are refused.
#include "ir/loops.h"

#include <string.h>

#include "tests/support/graph_text.h"

// The body's first line is line 3 of the text.
#define INPUTS \
    "%x: float32[n] = input(\"x\") %p: bool[] = input(\"p\") %k: int32[] = input(\"k\")\n"
#define ENDED INPUTS "%l = loop(limit=n) { %c = carried(%x) %n = next(%c, %x) }\n"

// How deep the node with this primitive lies, once `statements` are the body of `loop`.
static int depth_of(ir_op op, const char *loop, const char *statements) {
    const ir_graph *graph =
        parse_body(ir_format(new_test_context(), "%s %%l = %s { %s }", INPUTS, loop, statements));
    size_t id = 0;
    while (graph->nodes.items[id]->op != op) {
        id++;
        assert_true(id < graph->nodes.count);
    }
    const ir_scope *scope = graph->nodes.items[id]->scope;
    return scope == NULL ? 0 : scope->depth;
}

static void assert_refused(const char *body, const char *position, const char *cause) {
    const char *message = parse_failure(body);
    assert_contains(message, "INVALID_ARGUMENT");
    assert_contains(message, position);
    assert_contains(message, cause);
}

TEST(work_leaves_the_loops_that_it_needs_nothing_from) {
    assert_int_equal(depth_of(IR_EXP, "loop(%p)", "%e = exp(%x)"), 0);
    assert_int_equal(depth_of(IR_EXP, "loop(%p)", "%c = carried(%x) %e = exp(%c)"), 1);
    assert_int_equal(depth_of(IR_EXP, "loop(%p)", "%c = carried(%x) %i = loop() { %e = exp(%c) }"),
                     1);
    assert_int_equal(
        depth_of(IR_IOTA, "loop(%p)", "%c = carried(%x, symbol=$0) %i: int32[max($0, 0)] = iota()"),
        1);
}

TEST(what_can_fail_stays_and_only_views_leave_a_branch) {
    assert_int_equal(depth_of(IR_CHECK, "loop(%p)", "%c = check(%p, %k, \"no\")"), 1);
    assert_int_equal(depth_of(IR_RESHAPE, "loop(%p)", "%r: float32[4] = reshape(%x)"), 1);
    assert_int_equal(depth_of(IR_EXP, "loop(%p, limit=1)", "%e = exp(%x)"), 1);
    assert_int_equal(depth_of(IR_RESHAPE, "loop(%p, limit=1)", "%r: float32[1, n] = reshape(%x)"),
                     0);
}

TEST(a_dump_shows_what_left_a_loop_before_it_and_no_dead_sink) {
    const char *text = text_of(parse_body(
        INPUTS "%l = loop(limit=n) { %c = carried(%x) %e = exp(%x) %a = add(%c, %e)\n"
               "%n = next(%c, %a) %dead = append(%a) %unused = log(%c) } %y = result(%n)"));
    assert_contains(text, "  %4: float32[n] = exp(%0)\n"
                          "  %5: bool[] = loop(%3, limit=n) {\n"
                          "    %6: float32[n] = carried(%0)\n"
                          "    %7: float32[n] = add(%6, %4)\n"
                          "    %8: float32[n] = next(%6, %7)\n"
                          "  }\n"
                          "  %9: float32[n] = result(%8)\n"
                          "  output \"y\" = %9\n}");
}

TEST(two_values_may_be_carried_from_one) {
    const char *text = text_of(parse_body(
        INPUTS "%l = loop(limit=n) { %a = carried(%x) %b = carried(%x) %s = add(%a, %b)\n"
               "%m = next(%a, %b) %n = next(%b, %s) } %y = result(%n)"));
    assert_int_equal(count_occurrences(text, "carried(%0)"), 2);
}

TEST(a_loop_must_be_closed) {
    assert_refused(INPUTS "%l = loop() {", "line 4, column 2", "found the end of the text");
    assert_refused(INPUTS "%l = loop() %e = exp(%x)", "line 3, column 13", "expected \"{\"");
    assert_refused(INPUTS "%l = loop() { output y = %x }", "line 3, column 15", "inside a loop");
    assert_contains(parse_failure(ENDED "%e = end(%l)"), "no primitive named end");
}

TEST(only_a_result_leaves_a_body) {
    assert_refused(ENDED "%y = exp(%c)", "line 4, column 10", "%c is used outside its loop");
    assert_refused(ENDED "%y = not(%l)", "line 4, column 10", "%l is used outside its loop");
    assert_refused(ENDED "output y = %n", "line 4, column 12", "%n is used outside its loop");
    assert_refused(ENDED "%y = result(%c)", "line 4, column 13", "%c is not a next");
    assert_refused(ENDED "%m = loop() { %y = result(%n) }", "line 4, column 15", "beside it");
    assert_refused(INPUTS "%l = loop() { %a = append(%x)\n%y = result(%a) }", "line 4",
                   "has ended");
    assert_refused(INPUTS "%l = loop() { %a = append(%x)\n%y = exp(%a) }", "line 4",
                   "only a result");
}

TEST(a_size_cannot_leave_its_body) {
#define GROWS INPUTS "%l = loop(limit=2) { %c = carried(%x, symbol=$0) %n = next(%c, %x)\n"
    assert_refused(GROWS "} %i: int32[$0] = iota()", "line 4, column 3", "outside the body");
    assert_refused(GROWS "} condition(equal($0, 1), \"\")", "line 4, column 3", "outside the body");
    assert_refused(GROWS "} %y = result(%n)", "line 4, column 3", "needs a symbol");
    assert_refused(GROWS "} %y = result(%n, symbol=$0)", "line 4, column 3", "outside the body");
    assert_refused(GROWS "%r: float32[1, $0] = reshape(%c) %s = stack(%r, axis=0) }",
                   "line 4, column 34", "may differ between iterations");
}

TEST(a_loop_takes_values_from_outside_and_of_the_right_shapes) {
    assert_refused(INPUTS "%c = carried(%x)", "line 3, column 1", "outside every loop");
    assert_refused(INPUTS "%l = loop(%x) {}", "line 3", "not defined for float32[n]");
    assert_refused(INPUTS "%l = loop(limit=-1) {}", "line 3", "limit is negative");
    assert_refused(INPUTS "%l = loop(limit=3) { %e = element(%x, axis=0) }", "line 3, column 22",
                   "not as long as the loop's limit, 3");
    assert_refused(INPUTS "%l = loop() { %c = carried(%x) %d = carried(%c) }", "line 3, column 32",
                   "from outside its loop");
    assert_refused(INPUTS "%g = equal(%x, %x) %l = loop(%g) { %c = carried(%k) }", "line 3",
                   "must lead those of int32[]");
    assert_refused(INPUTS "%l = loop() { %c = carried(%k, symbol=$0) }", "line 3", "only a vector");
}

TEST(a_next_belongs_to_one_value_of_its_own_loop) {
#define CARRIES INPUTS "%l = loop() { %c = carried(%x)\n"
    assert_refused(CARRIES "%n = next(%x, %c) }", "line 4", "its own loop carries");
    assert_refused(CARRIES "%m = loop() { %n = next(%c, %x) } }", "line 4", "its own loop carries");
    assert_refused(CARRIES "%n = next(%c, %x) %m = next(%c, %c) }", "line 4", "two next values");
    assert_refused(CARRIES "%n = next(%c, %p) }", "line 4", "the dtypes differ");
}

TEST(only_a_loop_that_runs_in_full_has_stacks) {
#define STACKS "{ %r: int32[1] = reshape(%k) %s = stack(%r, axis=0)"
    assert_refused(INPUTS "%l = loop() " STACKS "}", "line 3", "no limit");
    assert_refused(INPUTS "%l = loop(%p, limit=2) " STACKS "}", "line 3, column 1", "stop early");
    assert_refused(INPUTS "%l = loop(limit=2) " STACKS "%n = next(%l, %p) }", "line 3",
                   "stop early");
}

TEST(loops_nest_only_so_deep) {
    ir_text text = {new_test_context()};
    for (int depth = 0; depth <= IR_MAX_LOOP_DEPTH; depth++) {
        ir_write(&text, "%%l%d = loop() {", depth);
    }
    assert_contains(parse_failure(ir_text_string(&text)), "nest at most 32 deep");
}

TEST(callbacks_and_effects_check_their_operands) {
#define CALLS INPUTS "%u: int8[2] = unset() %c = callback(%p, %u, \"f\", outputs=[declared])\n"
    assert_refused(INPUTS "%c = callback(%p, %x, \"f\", outputs=[declared])", "line 3", "an unset");
    assert_refused(INPUTS "%c = callback(%p, \"f\", outputs=[decided])", "line 3", "an unset");
    assert_refused(CALLS "%y = returned(%c, part=1)", "line 4", "has an output 1");
    assert_refused(CALLS "%l = loop() { %y = returned(%c) }", "line 4", "beside it");
    assert_refused(INPUTS "effects = %k", "line 3, column 11", "a bool scalar, unlike int32[]");
    assert_null(strstr(text_of(parse_body(CALLS "effects = %p")), "output"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(work_leaves_the_loops_that_it_needs_nothing_from),
        cmocka_unit_test(what_can_fail_stays_and_only_views_leave_a_branch),
        cmocka_unit_test(a_dump_shows_what_left_a_loop_before_it_and_no_dead_sink),
        cmocka_unit_test(two_values_may_be_carried_from_one),
        cmocka_unit_test(a_loop_must_be_closed),
        cmocka_unit_test(only_a_result_leaves_a_body),
        cmocka_unit_test(a_size_cannot_leave_its_body),
        cmocka_unit_test(a_loop_takes_values_from_outside_and_of_the_right_shapes),
        cmocka_unit_test(a_next_belongs_to_one_value_of_its_own_loop),
        cmocka_unit_test(only_a_loop_that_runs_in_full_has_stacks),
        cmocka_unit_test(loops_nest_only_so_deep),
        cmocka_unit_test(callbacks_and_effects_check_their_operands),
    };
    return cmocka_run_group_tests(tests, NULL, free_graph_texts);
}
