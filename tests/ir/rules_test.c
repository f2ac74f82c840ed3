// The shape rules: what fails at once, what vanishes, and what is left to the run.
#include "ir/build.h"
#include "tests/support/graph_text.h"

#define X "%x: float32[2, 3] = input(\"x\")\n"
#define N "%n: float32[n] = input(\"n\")\n"

static size_t condition_count(const char *body) {
    return parse_body(body)->outputs.items[0].node->condition_count;
}

TEST(equal_nodes_are_one_node) {
    ir_graph *graph = parse_body(X "%a = exp(%x) %b = exp(%x) %c = log(%x)");
    assert_ptr_equal(graph->outputs.items[0].node, graph->outputs.items[1].node);
    assert_ptr_not_equal(graph->outputs.items[0].node, graph->outputs.items[2].node);
}

TEST(small_constants_are_shared_by_value_and_large_ones_by_address) {
    static const float first[IR_MAX_FOLDED_ELEMENTS + 1];
    static const float second[IR_MAX_FOLDED_ELEMENTS + 1];
    ir_graph *graph = ir_graph_new(new_test_context());
    ir_shape small = {1, {ir_size_constant(graph->context, IR_MAX_FOLDED_ELEMENTS)}};
    ir_shape large = {1, {ir_size_constant(graph->context, IR_COUNT(first))}};
    assert_ptr_equal(ir_constant(graph, WF_FLOAT32, &small, first),
                     ir_constant(graph, WF_FLOAT32, &small, second));
    const ir_node *borrowed = ir_constant(graph, WF_FLOAT32, &large, first);
    assert_ptr_equal(borrowed->data, first);
    assert_ptr_equal(borrowed, ir_constant(graph, WF_FLOAT32, &large, first));
    assert_ptr_not_equal(borrowed, ir_constant(graph, WF_FLOAT32, &large, second));
}

TEST(elementwise_operands_must_match_exactly) {
    assert_contains(parse_failure(X N "%y = add(%x, %n)"),
                    "the shapes differ: float32[2, 3] and float32[n]");
    assert_contains(parse_failure(X "%i: int8[2, 3] = cast(%x) %y = add(%x, %i)"),
                    "the dtypes differ: float32[2, 3] and int8[2, 3]");
    assert_contains(parse_failure(X "%y = not(%x)"), "not is not defined for float32[2, 3]");
    assert_contains(parse_failure(X "%y = select(%x, %x, %x)"), "the condition must be bool");
    assert_contains(parse_failure(X "%y: int8[2, 3] = bitcast(%x)"), "the widths differ");
    assert_contains(parse_failure(X "%y = add(%x)"), "add has 1 operands, and takes 2");
}

TEST(results_get_their_dtype_and_shape) {
    assert_string_equal(result_of(X "%y = less(%x, %x)"), "bool[2, 3] = less(%0, %0)");
    assert_string_equal(result_of(X "%y = complex(%x, %x)"), "complex64[2, 3] = complex(%0, %0)");
    assert_contains(result_of(X "%y = transpose(%x, [1, 0])"), "float32[3, 2]");
    assert_contains(result_of(N "%y = concat(%n, %n, axis=0)"), "float32[2*n]");
    assert_contains(result_of(X "%y = reduce(%x, sum, axis=1)"), "float32[2, 1]");
    assert_contains(result_of(N "%y = reduce(%n, sum, axis=0, block=8)"), "float32[(n + 7)//8]");
    assert_contains(
        result_of(N "%i: int64[n] = iota() %y = reduce(%n, %i, argmax, axis=0, part=1)"),
        "int64[1]");
}

TEST(a_view_that_cannot_hold_fails_with_both_shapes) {
    assert_contains(parse_failure(X "%y: float32[5] = reshape(%x)"),
                    "cannot reshape [2, 3] to [5]");
    assert_contains(parse_failure(N "%y: float32[n + 1] = reshape(%n)"),
                    "cannot reshape [n] to [n + 1]");
    assert_contains(parse_failure(X "%y: float32[4, 3] = broadcast(%x)"),
                    "cannot broadcast [2, 3] to [4, 3]");
    assert_contains(
        parse_failure(X "%y: float32[2, 2] = slice(%x, starts=[0, 2])"),
        "a slice of shape [2, 2] from [0, 2] in steps of [1, 1] reaches outside [2, 3]");
    assert_contains(parse_failure(N "%y: float32[2] = slice(%n, starts=[0], steps=[-1])"),
                    "reaches outside [n]");
    assert_contains(parse_failure(X "%y: float32[-2, -3] = reshape(%x)"), "has a negative size");
    assert_contains(parse_failure(X "%y = transpose(%x, [1, 1])"), "does not name each axis");
    assert_contains(parse_failure(X "%y: float32[6] = broadcast(%x)"), "broadcast keeps the rank");
}

TEST(structured_primitives_check_their_attributes) {
    assert_contains(parse_failure(X "%t = transpose(%x, [1, 0]) %y = concat(%x, %t, axis=0)"),
                    "cannot concatenate [2, 3] and [3, 2]");
    assert_contains(parse_failure(X N "%y = concat(%x, %n, axis=0)"), "the ranks differ");
    assert_contains(parse_failure(X "%y = reduce(%x, sum, axis=2)"), "float32[2, 3] has no axis 2");
    assert_contains(parse_failure(X "%y = reduce(%x, argmax, axis=0)"), "argmax takes 2 operands");
    assert_contains(parse_failure(X "%y = reduce(%x, sum, axis=0, part=1)"), "sum has no part 1");
    assert_contains(parse_failure(X "%y = reduce(%x, sum, axis=0, block=0)"),
                    "at least one element");
    assert_contains(parse_failure(X "%y = scan(%x, maximum, axis=0)"), "a sum or a product");
    assert_contains(parse_failure(X "%y = pack_complex(%x)"), "must hold the 2 parts");
}

TEST(what_is_proved_leaves_no_condition) {
    assert_int_equal(condition_count(N "%y: float32[n, 1] = reshape(%n)"), 0);
    assert_int_equal(condition_count(N "%y: float32[n] = slice(%n, starts=[n - 1], steps=[-1])"),
                     0);
    assert_int_equal(
        condition_count(N "%y: float32[n - min(n, 1)] = slice(%n, starts=[min(n, 1)])"), 0);
    assert_int_equal(
        condition_count(N "%y: float32[(n + 1)//2] = slice(%n, starts=[0], steps=[2])"), 0);
    assert_int_equal(condition_count(X "%y: float32[0, 9] = slice(%x, starts=[7, -7])"), 0);
}

TEST(what_is_undecided_becomes_a_condition) {
    assert_int_equal(condition_count(N "%y: float32[6] = reshape(%n)"), 1);
    assert_int_equal(condition_count(N "%y: float32[6] = broadcast(%n)"), 1);
    assert_int_equal(condition_count(N "%y: float32[2] = slice(%n, starts=[1])"), 1);
    assert_int_equal(condition_count(N "%y: int32[n - 1] = iota()"), 1);
    assert_int_equal(condition_count(N "%y = require(%n, at_most(1, n), \"it is empty\")"), 1);
}

TEST(a_requirement_that_cannot_hold_fails_with_its_values) {
    assert_contains(
        parse_failure(N
                      "%y = require(%n, at_most(n + 1, n), \"{} is over {}\", values=[n + 1, n])"),
        "n + 1 is over n");
}

TEST(a_shape_whose_bytes_overflow_is_too_large) {
    const char *message = parse_failure("%x: float32[4294967296, 1073741824] = input(\"x\")");
    assert_contains(message, "RESOURCE_EXHAUSTED");
    assert_contains(message, "float32[4294967296, 1073741824] is too large");
}

TEST(inputs_and_outputs_have_plain_sizes_and_names_of_their_own) {
    assert_contains(parse_failure("%x: float32[2*n] = input(\"x\")"),
                    "a number or a name, unlike 2*n");
    assert_contains(parse_failure(X "%y: float32[2, 3] = input(\"x\")"), "ALREADY_EXISTS");
    assert_contains(parse_failure(X N "output y = %x output y = %n"), "ALREADY_EXISTS");
    assert_contains(parse_failure("%x: bool[1, 1, 1, 1, 1, 1, 1, 1, 1] = input(\"x\")"),
                    "UNIMPLEMENTED");
}

TEST(a_computed_size_is_defined_once_and_before_its_use) {
    assert_contains(parse_failure("%y: int32[$0] = iota()"), "$0 is used before it is defined");
    assert_contains(parse_failure("%a: int32[] = input(\"a\")\n"
                                  "%b = negate(%a)\n"
                                  "%c = define_size(%a, symbol=$0)\n"
                                  "%d = define_size(%b, symbol=$0)"),
                    "$0 is defined twice");
}

TEST(nodes_know_the_maps_that_they_are_in) {
    ir_graph *graph = parse_body(X "%row = element(%x)\n"
                                   "%item = element(%row, level=1)\n"
                                   "%inner = map(%item, level=1, length=3)\n"
                                   "%outer = map(%inner, length=2)");
    const ir_node *const *nodes = graph->nodes.items;
    assert_true(ir_size_is(nodes[2]->maps->lengths[0], 2));
    assert_true(ir_size_is(nodes[2]->maps->lengths[1], 3));
    assert_null(nodes[3]->maps->lengths[1]);
    assert_null(nodes[4]->maps);
}

TEST(values_cannot_leave_their_map) {
    assert_contains(parse_failure(X "%a = element(%x) %b = map(%a, length=5)"),
                    "lengths are 2 and 5");
    assert_contains(parse_failure(X "%a = element(%x) %b = element(%a)"), "outside its map");
    assert_contains(parse_failure(X "%a = element(%x, level=6)"), "UNIMPLEMENTED");
}

TEST(a_size_keeps_its_definition_alive) {
    ir_graph *graph = parse_body("%a: int32[] = input(\"a\")\n"
                                 "%b: int32[] = input(\"b\")\n"
                                 "%c = define_size(%a, symbol=$0)\n"
                                 "%d = define_size(%b, symbol=$1)\n"
                                 "%y: int32[$0] = iota()");
    const bool expected[] = {true, false, true, false, true};
    assert_memory_equal(ir_live_nodes(graph), expected, sizeof(expected));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(equal_nodes_are_one_node),
        cmocka_unit_test(small_constants_are_shared_by_value_and_large_ones_by_address),
        cmocka_unit_test(elementwise_operands_must_match_exactly),
        cmocka_unit_test(results_get_their_dtype_and_shape),
        cmocka_unit_test(a_view_that_cannot_hold_fails_with_both_shapes),
        cmocka_unit_test(structured_primitives_check_their_attributes),
        cmocka_unit_test(what_is_proved_leaves_no_condition),
        cmocka_unit_test(what_is_undecided_becomes_a_condition),
        cmocka_unit_test(a_requirement_that_cannot_hold_fails_with_its_values),
        cmocka_unit_test(a_shape_whose_bytes_overflow_is_too_large),
        cmocka_unit_test(inputs_and_outputs_have_plain_sizes_and_names_of_their_own),
        cmocka_unit_test(a_computed_size_is_defined_once_and_before_its_use),
        cmocka_unit_test(nodes_know_the_maps_that_they_are_in),
        cmocka_unit_test(values_cannot_leave_their_map),
        cmocka_unit_test(a_size_keeps_its_definition_alive),
    };
    return cmocka_run_group_tests(tests, NULL, free_graph_texts);
}
