// The verifier, on graphs that a faulty pass might leave.
#include "ir/verify.h"

#include "ir/loops.h"
#include "tests/support/graph_text.h"

static void verify(void *graph) {
    ir_verify(graph, "a pass");
}

static const char *fault_of(ir_graph *graph) {
    wf_status status = ir_try(graph->context, verify, graph);
    assert_true(status == WF_OK || status == WF_INTERNAL);
    return status == WF_OK ? "" : graph->context->cause;
}

#define X "%x: float32[n] = input(\"x\")\n"

TEST(a_sound_graph_passes) {
    assert_string_equal(fault_of(parse_body(X "%y = exp(%x)")), "");
}

TEST(a_size_must_have_a_definition) {
    assert_string_equal(fault_of(parse_body(X "%y: int32[m] = iota()")),
                        "after a pass, at node 1: a size is used before it is defined");
}

#define FOLD \
    X "%l = loop(limit=3) { %c = carried(%x) %e = exp(%c) %n = next(%c, %e) } %y = result(%n)"

TEST(outputs_and_effects_must_be_in_the_graph_and_outside_its_loops) {
    ir_graph *graph = parse_body(FOLD);
    graph->effects = graph->outputs.items[0].node;
    assert_contains(fault_of(graph), "not a bool scalar");
    graph->effects = graph->effects->operands[0]->operands[0];
    assert_contains(fault_of(graph), "inside a loop");
    graph->outputs.items[0].node = parse_body(X)->inputs.items[0];
    assert_contains(fault_of(graph), "in another graph");
}

TEST(a_loop_must_end_and_with_each_next) {
    ir_graph *graph = parse_body(X);
    const ir_node *loop = ir_begin_loop(graph, NULL, ir_size_constant(graph->context, 2));
    assert_contains(fault_of(graph), "before the end of its loop");
    ir_next(ir_carried(loop, graph->inputs.items[0]), graph->inputs.items[0]);
    ir_end_loop(loop, NULL, 0);
    assert_contains(fault_of(graph), "a next is missing");
}

TEST(a_condition_must_see_its_sizes) {
    ir_graph *graph = parse_body(X "%l = loop(limit=3) { %c = carried(%x, symbol=$0)\n"
                                   "condition(equal($0, 2), \"no\") }");
    assert_string_equal(fault_of(graph), "");
    graph->conditions.items[0].scope = NULL;
    assert_contains(fault_of(graph), "outside its body");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sound_graph_passes),
        cmocka_unit_test(a_size_must_have_a_definition),
        cmocka_unit_test(outputs_and_effects_must_be_in_the_graph_and_outside_its_loops),
        cmocka_unit_test(a_loop_must_end_and_with_each_next),
        cmocka_unit_test(a_condition_must_see_its_sizes),
    };
    return cmocka_run_group_tests(tests, NULL, free_graph_texts);
}
