// Outputs, bindings, conditions and equalities.
#include "tests/support/graph_text.h"

#define INPUTS                           \
    "%x: float32[n, 4] = input(\"x\")\n" \
    "%y: float32[m, 4] = input(\"y\")\n"
#define SUM                                    \
    INPUTS "%r: float32[n, 4] = reshape(%y)\n" \
           "%sum = add(%x, %r)\n"

static const char *infer(const char *body) {
    return after_pass("infer_shapes", body, NULL);
}

static const char *with_bindings(const char *body, pass_binding first, pass_binding second) {
    pass_options options = {.bindings = (pass_binding[]){first, second},
                            .binding_count = second.input == NULL ? 1 : 2};
    return after_pass("infer_shapes", body, &options);
}

static const char *with_binding(const char *body, const char *input, wf_shape shape) {
    return with_bindings(body, (pass_binding){input, shape}, (pass_binding){0});
}

TEST(only_the_chosen_outputs_stay_and_every_input) {
    const char *body = SUM "%e = exp(%x) %l = log(%x)";
    pass_options options = {.outputs = (const char *[]){"l", "e"}, .output_count = 2};
    assert_string_equal(
        after_pass("infer_shapes", body, &options),
        text_of(parse_body(INPUTS "%e = exp(%x) %l = log(%x) output l = %l output e = %e")));
    options.outputs = (const char *[]){"e", "f"};
    assert_string_equal(
        after_pass("infer_shapes", body, &options),
        "NOT_FOUND: there is no output named \"f\"; the graph has \"sum\", \"e\", \"l\"");
}

TEST(a_graph_that_cannot_run_is_refused) {
    assert_contains(infer(INPUTS), "INVALID_ARGUMENT: the graph has no outputs");
    assert_contains(infer("%i: int32[k] = iota()"),
                    "INVALID_ARGUMENT: no input has a size named k");
}

TEST(a_binding_fixes_a_symbol_everywhere) {
    const char *body = INPUTS "%c = concat(%x, %y, axis=0) %s: int32[] = sizes([2*n])";
    const char *text = with_binding(body, "x", WF_SHAPE(3, WF_UNKNOWN_SIZE));
    assert_contains(text, "float32[3, 4] = input(\"x\")");
    assert_contains(text, "float32[m + 3, 4] = concat(");
    assert_contains(text, "int32[] = constant([6])");
}

TEST(a_wrong_binding_names_the_input) {
    assert_contains(with_binding(SUM, "z", WF_SHAPE(3)),
                    "NOT_FOUND: there is no input named \"z\"; the graph has \"x\", \"y\"");
    assert_contains(with_binding(SUM, "x", WF_SHAPE(3)),
                    "cannot bind 1 sizes to the input \"x\", which is float32[n, 4]");
    assert_contains(with_binding(SUM, "x", WF_SHAPE(3, 2)),
                    "cannot bind the size 2 to axis 1 of the input \"x\"");
    assert_contains(with_binding(SUM, "x", WF_SHAPE(-2, 4)), "cannot bind the size -2");
    assert_contains(with_bindings(SUM, (pass_binding){"x", WF_SHAPE(3, 4)},
                                  (pass_binding){"y", WF_SHAPE(2, 4)}),
                    "INVALID_ARGUMENT: cannot reshape [2, 4] to [3, 4]");
}

TEST(conditions_move_to_the_graph_once_and_markers_go) {
    assert_pass("infer_shapes",
                INPUTS "%a = require(%x, at_most(1, n), \"first\")\n"
                       "%b = stop_gradient(%a)\n"
                       "%c = require(%b, at_most(1, n), \"second\")\n"
                       "%d = exp(%c)",
                INPUTS "%d = exp(%x)\n"
                       "condition(at_most(1, n), \"first\")");
}

TEST(equal_sizes_become_one_and_the_inputs_keep_their_own) {
    assert_pass("infer_shapes",
                INPUTS "%e = exp(%y)\n"
                       "%r: float32[n, 4] = reshape(%e)\n"
                       "%sum = add(%x, %r)",
                INPUTS "%r: float32[n, 4] = reshape(%y)\n"
                       "%e = exp(%r)\n"
                       "%sum = add(%x, %e)\n"
                       "condition(equal(4*m, 4*n),\n"
                       "\"cannot reshape [{}, 4] to [{}, 4]: the numbers of elements differ\",\n"
                       "values=[m, n])");
}

TEST(a_size_may_be_replaced_by_one_of_a_later_input) {
    const char *text = infer(INPUTS "%r: float32[n, 2] = reshape(%y) %e = exp(%x)");
    assert_contains(text, "float32[2*m, 4] = exp(");
}

TEST(an_equality_spreads_a_binding) {
    const char *text = with_binding(SUM, "y", WF_SHAPE(3, 4));
    assert_contains(text, "float32[3, 4] = add(");
    assert_contains(text, "condition(equal(12, 4*n)");
}

TEST(a_size_that_may_be_1_is_not_an_equality) {
    const char *text = infer(INPUTS "%e = exp(%y) %b: float32[n, 4] = broadcast(%e)");
    assert_contains(text, "float32[m, 4] = exp(");
    assert_contains(text, "condition(broadcasts(m, n)");
}

TEST(a_condition_keeps_a_computed_size_alive) {
    const char *text = infer(INPUTS "%k: int32[] = input(\"k\")\n"
                                    "%d = define_size(%k, symbol=$0)\n"
                                    "%r: float32[$0, 4] = reshape(%x)\n"
                                    "%e = exp(%r)");
    assert_contains(text, "float32[n, 4] = exp(%0)");
    assert_contains(text, "define_size(");
    assert_contains(text, "condition(equal(4*n, 4*$0)");
}

TEST(a_binding_can_make_a_computed_size_known) {
    const char *body = INPUTS "%n: int32[] = sizes([n])\n"
                              "%k = power(%n, %n)\n"
                              "%d = define_size(%k, symbol=$0)\n"
                              "%i: int32[$0] = iota()";
    const char *text = with_binding(body, "x", WF_SHAPE(3, 4));
    assert_contains(text, "int32[27] = iota()");
    assert_int_equal(count_occurrences(text, "define_size"), 0);
}

TEST(a_concat_keeps_its_shape_when_another_piece_gets_the_fixed_size) {
    const char *body = INPUTS "%c = concat(%x, %y, axis=1)\n"
                              "%d = concat(%x, %x, axis=1)\n"
                              "%sum = add(%c, %d)";
    assert_contains(with_binding(body, "y", WF_SHAPE(3, 4)), "float32[3, 8] = add(");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_the_chosen_outputs_stay_and_every_input),
        cmocka_unit_test(a_graph_that_cannot_run_is_refused),
        cmocka_unit_test(a_binding_fixes_a_symbol_everywhere),
        cmocka_unit_test(a_wrong_binding_names_the_input),
        cmocka_unit_test(conditions_move_to_the_graph_once_and_markers_go),
        cmocka_unit_test(equal_sizes_become_one_and_the_inputs_keep_their_own),
        cmocka_unit_test(a_size_may_be_replaced_by_one_of_a_later_input),
        cmocka_unit_test(an_equality_spreads_a_binding),
        cmocka_unit_test(a_size_that_may_be_1_is_not_an_equality),
        cmocka_unit_test(a_condition_keeps_a_computed_size_alive),
        cmocka_unit_test(a_binding_can_make_a_computed_size_known),
        cmocka_unit_test(a_concat_keeps_its_shape_when_another_piece_gets_the_fixed_size),
    };
    return cmocka_run_group_tests(tests, NULL, free_graph_texts);
}
