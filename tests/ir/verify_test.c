// The verifier, on graphs that a faulty pass might leave.
#include "ir/verify.h"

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

TEST(an_output_must_be_in_the_graph_and_outside_its_maps) {
    assert_contains(fault_of(parse_body(X "%y = element(%x)")), "inside a map");
    ir_graph *graph = parse_body(X "%y = exp(%x)");
    graph->outputs.items[0].node = parse_body(X)->inputs.items[0];
    assert_contains(fault_of(graph), "in another graph");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sound_graph_passes),
        cmocka_unit_test(a_size_must_have_a_definition),
        cmocka_unit_test(an_output_must_be_in_the_graph_and_outside_its_maps),
    };
    return cmocka_run_group_tests(tests, NULL, free_graph_texts);
}
