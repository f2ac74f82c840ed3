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

TEST(a_size_keeps_its_definition_alive) {
    ir_graph *graph = parse_body("%a: int32[] = input(\"a\")\n"
                                 "%b: int32[] = input(\"b\")\n"
                                 "%c = define_size(%a, symbol=$0)\n"
                                 "%d = define_size(%b, symbol=$1)\n"
                                 "%y: int32[$0] = iota()");
    const bool expected[] = {true, false, true, false, true};
    assert_memory_equal(ir_live_nodes(graph), expected, sizeof(expected));
}

#define I "%i: int32[2, k] = input(\"i\") %u: float32[2, k] = input(\"u\")\n"
#define BOUNDS "%a: int64[2, k] = input(\"a\")\n"
#define KEYS "%k: uint32[2, n] = input(\"k\") %q: uint32[2, m] = input(\"q\")\n"

TEST(indices_have_the_shape_of_the_values_but_for_the_axis) {
    assert_string_equal(result_of(X I "%y = gather(%x, %i, axis=1)"),
                        "float32[2, k] = gather(%0, %1, axis=1)");
    assert_string_equal(result_of(X I "%y = scatter(%x, %i, %u, last, axis=1)"),
                        "float32[2, 3] = scatter(%0, %1, %2, last, axis=1)");
    assert_string_equal(result_of(X BOUNDS "%y = segment(%x, %a, %a, sum, axis=1)"),
                        "float32[2, k] = segment(%0, %1, %1, sum, axis=1)");
    assert_contains(parse_failure(X I "%y = gather(%x, %i, axis=0)"),
                    "only differ along axis 0, unlike float32[2, 3] and int32[2, k]");
    assert_contains(parse_failure(N I "%y = gather(%n, %i, axis=0)"), "only differ along axis 0");
    assert_contains(parse_failure(X I "%y = gather(%x, %i, axis=2)"), "has no axis 2");
    assert_contains(parse_failure(X I "%y = scatter(%x, %i, %x, sum, axis=1)"),
                    "the shapes differ");
    assert_contains(parse_failure(X BOUNDS "%y = segment(%x, %a, %a, sum, axis=0)"),
                    "only differ along axis 0");
}

TEST(indexing_primitives_check_their_dtypes_and_combiners) {
    assert_contains(parse_failure(X I "%y = gather(%x, %u, axis=1)"), "must be int32 or int64");
    assert_contains(parse_failure(X I "%y = scatter(%x, %i, %i, sum, axis=1)"),
                    "the dtypes differ");
    assert_contains(parse_failure(X I "%y = scatter(%x, %i, %u, argmax, axis=1)"),
                    "a scatter by argmax is not defined");
    assert_contains(
        parse_failure(I "%z = complex(%u, %u) %y = scatter(%z, %i, %z, product, axis=1)"),
        "a scatter by product is not defined for complex64[2, k]");
    assert_contains(parse_failure(X I "%y = segment(%x, %i, %i, sum, axis=1)"), "must be int64");
    assert_contains(parse_failure(X BOUNDS "%y = segment(%x, %a, sum, axis=1)"),
                    "sum takes 3 operands, not 2");
    assert_contains(parse_failure(X "%y = reduce(%x, last, axis=1)"), "only a scatter");
}

TEST(only_an_empty_gather_may_have_an_empty_axis) {
    assert_int_equal(condition_count(X I "%y = gather(%x, %i, axis=1)"), 0);
    assert_int_equal(condition_count(N "%i: int32[3] = input(\"i\") %y = gather(%n, %i, axis=0)"),
                     1);
    assert_int_equal(condition_count(N "%i: int32[0] = input(\"i\") %y = gather(%n, %i, axis=0)"),
                     0);
    assert_contains(parse_failure("%e: int32[0] = input(\"e\") %i: int32[3] = input(\"i\")\n"
                                  "%y = gather(%e, %i, axis=0)"),
                    "cannot gather [3] from [0]");
}

TEST(a_call_takes_its_type_from_its_routine) {
    assert_string_equal(result_of(KEYS "%y = call(%k, sort)"), "uint32[2, n] = call(%0, sort)");
    assert_string_equal(result_of(KEYS "%y = call(%k, order, size=m)"),
                        "int64[2, m] = call(%0, order, size=m)");
    assert_contains(result_of(KEYS "%y = call(%k, %q, count_up_to)"), "int64[2, m]");
    assert_contains(result_of(KEYS "%y = call(%k, unique)"), "int64[2, 2*n + 1]");
    assert_contains(result_of(KEYS "%b = less(%k, %k) %y = call(%b, nonzero, size=9)"),
                    "int64[2, 9]");
    assert_int_equal(parse_body("%a = call(entropy) %b = call(run_count)")->nodes.count, 2);
}

TEST(a_call_checks_its_operands_and_its_size) {
    assert_contains(parse_failure(X "%y = call(%x, sort)"),
                    "sort is not defined for float32[2, 3]");
    assert_contains(parse_failure("%c = call(entropy) %y = call(%c, sort)"),
                    "sort is not defined for uint64[]");
    assert_contains(parse_failure(KEYS "%y = call(%k, nonzero, size=1)"), "nonzero is not defined");
    assert_contains(parse_failure(KEYS "%y = call(%k, count_below)"),
                    "has 1 operands, and takes 2");
    assert_contains(parse_failure(KEYS "%y = call(%k, order)"), "order needs 1 sizes");
    assert_contains(parse_failure(KEYS "%y = call(%k, order, size=n + 1)"),
                    "cannot pick [2, n + 1] of [2, n]");
    assert_contains(parse_failure(KEYS "%y = call(%k, order, size=-1)"), "has a negative size");
    assert_contains(parse_failure(KEYS "%y = call(%k, shuffle)"), "UNIMPLEMENTED");
    assert_int_equal(condition_count(KEYS "%y = call(%k, order, size=m)"), 1);
}

TEST(philox_turns_four_wide_words_into_one_narrow_one) {
    assert_string_equal(result_of("%c = call(entropy) %y = philox(%c, %c, %c, %c)"),
                        "uint32[] = philox(%0, %0, %0, %0)");
    assert_contains(parse_failure(KEYS "%y = philox(%k, %k, %k, %k)"), "philox takes uint64");
    assert_contains(
        parse_failure("%c = call(entropy) %d: uint32[] = cast(%c) %y = philox(%c, %d, %c, %c)"),
        "the dtypes differ");
}

TEST(the_indexing_primitives_parse_back) {
    const char *text = text_of(
        parse_body(X I BOUNDS KEYS "%ok = less(%i, %i)\n"
                                   "%c = check(%ok, %i, \"{} is {}, over {}\", values=[k - 1])\n"
                                   "%g = gather(%x, %c, axis=1)\n"
                                   "%s = scatter(%x, %c, %g, maximum, axis=1)\n"
                                   "%p = segment(%x, %s, %a, %a, complex_product, axis=1, part=1)\n"
                                   "%o = call(%k, order, size=min(n, 2))\n"
                                   "%e = call(entropy)"));
    assert_contains(text, "\"{} is {}, over {}\", values=[k - 1])");
    assert_contains(text, "complex_product, axis=1, part=1)");
}

TEST(windows_stay_inside_their_operand) {
    assert_string_equal(
        result_of(X "%y = windows(%x, axis=1, count=1, length=2, stride=3, dilation=2)"),
        "float32[2, 1, 2] = windows(%0, axis=1, count=1, length=2, stride=3, dilation=2)");
    assert_contains(parse_failure(X "%y = windows(%x, axis=1, count=2, length=2, stride=2)"),
                    "windows of shape [2, 2, 2] in steps of [2, 1] reach outside [2, 3]");
    assert_contains(parse_failure(X "%y = windows(%x, axis=1, count=1, length=2, dilation=-1)"),
                    "negative steps");
    assert_contains(parse_failure(X "%y = windows(%x, axis=2, count=1, length=1)"),
                    "has no axis 2");
    assert_int_equal(condition_count(X "%y = windows(%x, axis=1, count=0, length=9)"), 0);
    assert_int_equal(condition_count(N "%y = windows(%n, axis=0, count=n//2, length=2, stride=2)"),
                     0);
    assert_int_equal(condition_count(N "%y = windows(%n, axis=0, count=2, length=3)"), 1);
}

TEST(a_dot_takes_matrices_that_fit_exactly) {
    assert_contains(result_of(X "%t = transpose(%x, [1, 0]) %p = pack(%t) %y = dot(%p, %x)"),
                    "float32[3, 3] = dot(");
    assert_contains(parse_failure(X "%y = dot(%x, %x)"), "not float32[2, 3] and float32[2, 3]");
    assert_contains(parse_failure(N "%y = dot(%n, %n)"), "a dot takes [..., m, k] and [..., k, n]");
    assert_contains(
        parse_failure("%a: int8[n, 1, 1] = input(\"a\") %b: int8[1, 1, 1] = input(\"b\")"
                      "%y = dot(%a, %b)"),
        "not int8[n, 1, 1] and int8[1, 1, 1]");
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
        cmocka_unit_test(a_size_keeps_its_definition_alive),
        cmocka_unit_test(indices_have_the_shape_of_the_values_but_for_the_axis),
        cmocka_unit_test(indexing_primitives_check_their_dtypes_and_combiners),
        cmocka_unit_test(only_an_empty_gather_may_have_an_empty_axis),
        cmocka_unit_test(a_call_takes_its_type_from_its_routine),
        cmocka_unit_test(a_call_checks_its_operands_and_its_size),
        cmocka_unit_test(philox_turns_four_wide_words_into_one_narrow_one),
        cmocka_unit_test(the_indexing_primitives_parse_back),
        cmocka_unit_test(windows_stay_inside_their_operand),
        cmocka_unit_test(a_dot_takes_matrices_that_fit_exactly),
    };
    return cmocka_run_group_tests(tests, NULL, free_graph_texts);
}
