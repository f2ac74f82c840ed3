// The text form: round trips, and errors.
#include <locale.h>
#include <string.h>
#include <weft/text.h>

#include "frontend/graph.h"
#include "ir/build.h"
#include "tests/support/graph_text.h"

#define X "%x: float32[n] = input(\"x\")\n"

static const char VERSION_1[] =
    "weft 1\n"
    "graph {\n"
    "  %0: float32[n, \"rows of x\"] = input(\"x \\\"1\\\"\\\\\\n\xc3\xa9\")\n"
    "  %1: int32[] = input(\"k\")\n"
    "  %2: int32[] = define_size(%1, symbol=$0)\n"
    "  %3: float32[$0, 2] = slice(%0, starts=[n - 1, 0], steps=[-1, 1]) from reverse \"back\"\n"
    "  %4: float32[$0, 2] = require(%3, at_most(1, $0), \"{} rows\", values=[$0]) from \"odd op\"\n"
    "  %5: float32[2, $0] = transpose(%4, [1, 0])\n"
    "  %6: bool[] = constant([true])\n"
    "  %7: int64[$0] = iota()\n"
    "  %8: int64[1, $0] = reshape(%7)\n"
    "  %9: int64[1, 1] = sizes([min(3, n//2)])\n"
    "  %10: bool[] = loop(%6, limit=2) from map_fn {\n"
    "    %11: float32[1, $0] = element(%5, axis=0)\n"
    "    %12: float32[1, $0] = scan(%11, product, axis=1, exclusive)\n"
    "    %13: int64[1, 1] = reduce(%12, %8, argmin, axis=1, part=1)\n"
    "    %14: bool[1, 1] = less(%13, %9)\n"
    "    %15: int64[1, 1] = check(%14, %13, axis=1, \"too far at {}\")\n"
    "    %16: int64[2, 1] = stack(%15, axis=0)\n"
    "    condition(at_most(n, 9), \"long\")\n"
    "  }\n"
    "  %17: int64[2, 1] = result(%16)\n"
    "  %18: complex64[2] = constant([(1, -0), (inf, 0.1)])\n"
    "  %19: float32[2, 2] = unpack_complex(%18)\n"
    "  %20: float32[3, 2] = unset()\n"
    "  %21: bool[] = loop(%6) {\n"
    "    %22: int64[$1] = carried(%7, symbol=$1)\n"
    "    %23: int64[4] = callback(%21, %19, %22, %20, %20, stateful, \"f\", "
    "outputs=[declared, decided], complex=[0, 3])\n"
    "    %24: float32[$2] = returned(%23, part=1, symbol=$2)\n"
    "    %25: int64[$2] = cast(%24)\n"
    "    %26: int64[$2] = next(%22, %25)\n"
    "    %27: bool[] = not(%21)\n"
    "    %28: bool[] = next(%21, %27)\n"
    "    %29: float32[$2] = append(%24)\n"
    "  }\n"
    "  %30: bool[] = result(%28)\n"
    "  %31: float32[$3] = result(%29, symbol=$3)\n"
    "  condition(broadcasts(n, 4), \"no\") from add \"sum\"\n"
    "  effects = %30\n"
    "  output \"y\" = %17\n"
    "  output \"z\" = %31\n"
    "}\n";

static wf_error error_of(const char *text, size_t size) {
    wf_graph *graph = wf_graph_new();
    wf_error error;
    wf_status status = wf_parse(graph, text, size, &error);
    assert_int_equal(status, error.code);
    assert_int_equal(wf_graph_status(graph, NULL), status);
    wf_graph_free(graph);
    return error;
}

static const char *reprinted(const char *text) {
    wf_graph *graph = wf_graph_new();
    assert_int_equal(wf_parse(graph, text, strlen(text), NULL), WF_OK);
    const char *result = text_of(graph->ir);
    wf_graph_free(graph);
    return result;
}

TEST(version_1_parses_and_prints_the_same) {
    assert_string_equal(reprinted(VERSION_1), VERSION_1);
}

TEST(a_byte_order_mark_line_ends_tabs_and_comments_change_nothing) {
    const char *text = "\xef\xbb\xbf# a comment\r\nweft\t1\r\ngraph {\r\n\t%x: float32[n] = "
                       "input(\"x\") # \"\r\n\t%y = exp(\r\n%x,)\r\n}";
    assert_string_equal(reprinted(text), text_of(parse_body(X "%y = exp(%x)")));
    assert_string_equal(reprinted("# a\rweft 1\rgraph {\r" X "# b\r%y = exp(%x)\r}"),
                        reprinted(text));
}

TEST(without_outputs_the_unused_values_are_the_outputs) {
    const char *text = text_of(parse_body(X "%a = exp(%x) %b = log(%a) %c = sin(%x)"));
    assert_contains(text, "  output \"b\" = %2\n  output \"c\" = %3\n}");
    assert_int_equal(count_occurrences(text, "output"), 2);
}

TEST(floats_print_short_and_exact) {
    assert_contains(
        text_of(parse_body(
            "%c: float32[7] = constant([0.1, -0, -inf, nan, nan_ff800001, 0x1p-149, 16777217])")),
        "[0.1, -0, -inf, nan, nan_ff800001, 1e-45, 16777216]");
    assert_contains(text_of(parse_body("%c: float64[2] = constant([.30000000000000004, 1E+300])")),
                    "[0.30000000000000004, 1e+300]");
}

TEST(floats_ignore_the_locale) {
    locale_t commas = newlocale(LC_NUMERIC_MASK, "de_DE.UTF-8", (locale_t)0);
    if (commas == (locale_t)0) {
        skip();
    }
    locale_t previous = uselocale(commas);
    const char *text = text_of(parse_body("%c: float32[] = constant([1.5])"));
    uselocale(previous);
    freelocale(commas);
    assert_contains(text, "constant([1.5])");
}

TEST(large_constants_of_any_length_survive_as_base64) {
    enum {
        FIRST_LENGTH = 300,
        LAST_LENGTH = 302
    };
    uint8_t bytes[LAST_LENGTH];
    for (size_t i = 0; i < sizeof(bytes); i++) {
        bytes[i] = (uint8_t)(UINT8_MAX - i);
    }
    for (int64_t length = FIRST_LENGTH; length <= LAST_LENGTH; length++) {
        ir_graph *graph = ir_graph_new(new_test_context());
        ir_shape shape = {1, {ir_size_constant(graph->context, length)}};
        ir_add_output(graph, "c", ir_constant(graph, WF_UINT8, &shape, bytes));
        assert_contains(text_of(graph), "base64=\"//79/Pv6");
    }
    assert_contains(result_of("%c: int16[2] = constant(base64=\"AQD//w==\")"), "[1, -1]");
}

TEST(errors_give_the_line_and_the_column) {
    assert_contains(parse_failure(X "%y = exp(%z)"), "line 3, column 10: %z is not defined");
    assert_contains(parse_failure(X "%x = exp(%x)"), "line 3, column 1: %x is defined twice");
    assert_contains(parse_failure(X "%y = exp(%x %x)"),
                    "line 3, column 13: expected \",\" or \")\", but found \"%x\"");
    assert_contains(parse_failure("%x: half[2] = input(\"x\")"),
                    "line 2, column 5: expected a dtype");
    assert_contains(parse_failure("%x: bool[] = input(\"x)"),
                    "line 2, column 20: this string has no");
    assert_contains(parse_failure("%x: bool[] = input(\"\\q\")"),
                    "line 2, column 21: an escape is");
}

TEST(lines_end_in_any_way_and_columns_count_characters) {
    const char *ends[] = {"\n", "\r\n", "\r"};
    for (size_t i = 0; i < IR_COUNT(ends); i++) {
        const char *text =
            ir_format(new_test_context(), "\xef\xbb\xbfweft 1 %sgraph {%s\t%%größe = exp(%%z)",
                      ends[i], ends[i]);
        assert_contains(error_of(text, strlen(text)).message, "line 3, column 15: %z is not");
    }
}

TEST(wide_spaces_separate_tokens) {
    assert_string_equal(result_of(X "%y\xc2\xa0=\xe3\x80\x80 exp(\xe2\x80\x8b%x)"),
                        result_of(X "%y = exp(%x)"));
}

TEST(a_mistake_is_named) {
    const char *cases[][2] = {
        {"%x: bool[] = input(“x”)", "column 20: “ (U+201C) is a typographic quote"},
        {"%x: bool[] = input(\"x”)", "column 22: ” (U+201D) is a typographic quote"},
        {"%x: bool[] = input('x')", "a string is in double quotes"},
        {"%x: bool[] = input(\"\xe9\")", "column 21: the byte 0xe9 is not UTF-8"},
        {"%x: bool[] = input(\"\")", "the name is empty"},
        {"%x: bool[?] = input(\"x\")", "give an unknown size a name"},
        {X "%y = add(%x, −1)", "(U+2212) is a typographic dash"},
        {X "%y = add(%x, ½)", "can only be in a string or a comment"},
        {"\033[1m", "a terminal's colour codes"},
        {X "// why", "a comment starts with #"},
        {X "output \"\" = %x", "the output's name is empty"},
        {X "%y = multipy(%x, %x)", "(did you mean \"multiply\"?)"},
        {X "%y = sum(%x)", "sum is a combiner"},
        {X "%y = call(%x, srot)", "(did you mean \"sort\"?)"},
        {X "%total = exp(%x) %y = exp(%totl)", "(did you mean %total?)"},
        {X "%y = reduce(%x, sum)", "expected \"axis=\""},
        {X "%y = reduce(%x, mean, axis=0)", "a combiner (sum, product, "},
        {X "%y = reduce(%x, sum, axis=-2)", "there is no axis -2"},
        {X "%y = exp(dot(%x, %x))", "line 3, column 10: a dot takes"},
        {X "%y = exp(reshape(%x))", "reshape needs a type, and so a statement of its own"},
        {X "%y: float32 = reshape(%x)", "reshape needs a type"},
        {X "%y: int8 = exp(%x)", "the result is float32[n], not int8[n]"},
        {X "%y = add(1, 2)", "no other operand gives 1 a dtype"},
        {X "%i: int8 = cast(%x) %y = add(%i, 0.5)", "column 34: 0.5 is not a value of int8"},
        {X "%m: float32[m] = input(\"m\") %y = add(%x, %m)", "the shapes differ"},
        {"%c: int8[2, 1] = constant([[1], [2, 3]])", "this list has 2 items, but axis 1"},
    };
    for (size_t i = 0; i < IR_COUNT(cases); i++) {
        assert_contains(parse_failure(cases[i][0]), cases[i][1]);
    }
}

TEST(shorthand_becomes_primitives) {
    const char *brief =
        "%x: float32[n, 2] = input(\"x\") %w: float32[2, 2] = constant([[1, 2], [3, 4]])"
        "%h = dot(%x, %w) output y = divide(%h, reduce(%h, sum, axis=-1))";
    const char *full = "%x: float32[n, 2] = input(\"x\") %w: float32[2, 2] = constant([1, 2, 3, 4])"
                       "%h = dot(%x, %w) %s = reduce(%h, sum, axis=1)"
                       "%b: float32[n, 2] = broadcast(%s) from divide %y = divide(%h, %b)";
    assert_string_equal(text_of(parse_body(brief)), text_of(parse_body(full)));
}

TEST(primitives_that_nest_without_end_are_refused) {
    ir_text text = {new_test_context()};
    for (int i = 0; i < 10000; i++) {
        ir_write(&text, "%sexp(", i == 0 ? "%y = " : "");
    }
    assert_contains(parse_failure(ir_text_string(&text)), "primitives nest at most");
}

TEST(a_file_that_cannot_be_read_fails_the_graph) {
    const char *paths[] = {"absent.weft", NULL};
    const wf_status codes[] = {WF_NOT_FOUND, WF_INVALID_ARGUMENT};
    for (size_t i = 0; i < IR_COUNT(paths); i++) {
        wf_graph *graph = wf_graph_new();
        assert_int_equal(wf_parse_file(graph, paths[i], NULL), codes[i]);
        assert_int_equal(wf_graph_status(graph, NULL), codes[i]);
        wf_graph_free(graph);
    }
}

TEST(a_broken_rule_names_the_statement_and_its_origin) {
    const char text[] = "weft 1 graph {\n" X "%y: int8[n] = exp(%x) from softmax \"scores\" }";
    wf_error error = error_of(text, strlen(text));
    assert_contains(error.message, "line 3, column 1: the result is float32[n], not int8[n]");
    assert_string_equal(error.op, "softmax");
    assert_string_equal(error.node, "scores = softmax(float32[n])");
}

TEST(constants_must_match_their_type) {
    assert_contains(parse_failure("%c = constant([1])"), "constant needs a type");
    assert_contains(parse_failure("%c: int8[2] = constant([1])"),
                    "has 2 elements, but the list has 1");
    assert_contains(parse_failure("%c: int8[n] = constant([1])"), "cannot have the type int8[n]");
    assert_contains(parse_failure("%c: int8[] = constant([128])"), "128 is not a value of int8");
    assert_contains(parse_failure("%c: uint8[] = constant([-1])"), "-1 is not a value of uint8");
    assert_contains(parse_failure("%c: float32[] = constant([1e39])"), "not a value of float32");
    assert_contains(parse_failure("%c: int16[2] = constant(base64=\"AQD/\")"), "not base64 for");
    assert_contains(parse_failure("%c: bool[1] = constant(base64=\"Ag==\")"), "not base64 for");
}

TEST(a_later_version_or_primitive_is_unimplemented) {
    assert_int_equal(error_of("weft 2 graph {}", strlen("weft 2 graph {}")).code, WF_UNIMPLEMENTED);
    assert_contains(error_of("weft 10", strlen("weft 10")).message, "needs a newer Weft");
    assert_contains(error_of("weft 1.0", strlen("weft 1.0")).message, "a whole number");
    assert_contains(parse_failure(X "%y = gamma(%x)"), "UNIMPLEMENTED");
}

TEST(text_that_is_cut_short_or_foreign_is_an_error) {
    for (size_t size = 0; size < strlen(VERSION_1) - 1; size++) {
        assert_int_not_equal(error_of(VERSION_1, size).code, WF_OK);
    }
    assert_contains(error_of("\0\1", 2).message, "expected \"weft\" and a version");
    assert_int_equal(error_of(NULL, 0).code, WF_INVALID_ARGUMENT);
    assert_int_equal(wf_parse(NULL, VERSION_1, strlen(VERSION_1), NULL),
                     wf_graph_status(NULL, NULL));
}

TEST(a_size_that_nests_without_end_is_refused) {
    enum {
        DEPTH = 100000
    };
    ir_context *context = new_test_context();
    char *parentheses = memset(ir_allocate(context, DEPTH + 1, 1), '(', DEPTH);
    assert_contains(parse_failure(ir_format(context, "%%x: bool[%s", parentheses)), "too nested");
}

TEST(the_lowest_coefficient_is_written_so_that_it_parses) {
    const char *text = "weft 1\n"
                       "graph {\n"
                       "  %0: float32[m, n] = input(\"x\")\n"
                       "  %1: int64[] = sizes([m + -9223372036854775808])\n"
                       "  %2: int64[] = sizes([-9223372036854775808*m + n])\n"
                       "  output \"1\" = %1\n"
                       "  output \"2\" = %2\n"
                       "}\n";
    wf_graph *graph = wf_graph_new();
    assert_int_equal(wf_parse(graph, text, strlen(text), NULL), WF_OK);
    assert_string_equal(text_of(graph->ir), text);
    wf_graph_free(graph);
}

TEST(a_second_text_adds_to_the_graph_with_computed_sizes_of_its_own) {
    const char *text = "weft 1 graph {\n"
                       "%k: int32[] = input(\"j\")\n"
                       "%d = define_size(%k, symbol=$0)\n"
                       "%w: int32[$0] = iota()\n"
                       "}";
    wf_graph *graph = wf_graph_new();
    wf_parse(graph, VERSION_1, strlen(VERSION_1), NULL);
    assert_int_equal(wf_parse(graph, text, strlen(text), NULL), WF_OK);
    assert_contains(text_of(graph->ir), "int32[$4] = iota()");
    wf_graph_free(graph);
}

TEST(the_first_error_sticks) {
    wf_graph *graph = wf_graph_new();
    wf_error error;
    wf_parse(graph, "nonsense", strlen("nonsense"), NULL);
    assert_int_equal(wf_parse(graph, VERSION_1, strlen(VERSION_1), &error), WF_INVALID_ARGUMENT);
    assert_contains(error.message, "nonsense");
    wf_graph_free(graph);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(version_1_parses_and_prints_the_same),
        cmocka_unit_test(a_byte_order_mark_line_ends_tabs_and_comments_change_nothing),
        cmocka_unit_test(without_outputs_the_unused_values_are_the_outputs),
        cmocka_unit_test(floats_print_short_and_exact),
        cmocka_unit_test(floats_ignore_the_locale),
        cmocka_unit_test(large_constants_of_any_length_survive_as_base64),
        cmocka_unit_test(errors_give_the_line_and_the_column),
        cmocka_unit_test(lines_end_in_any_way_and_columns_count_characters),
        cmocka_unit_test(wide_spaces_separate_tokens),
        cmocka_unit_test(a_mistake_is_named),
        cmocka_unit_test(shorthand_becomes_primitives),
        cmocka_unit_test(primitives_that_nest_without_end_are_refused),
        cmocka_unit_test(a_file_that_cannot_be_read_fails_the_graph),
        cmocka_unit_test(a_broken_rule_names_the_statement_and_its_origin),
        cmocka_unit_test(constants_must_match_their_type),
        cmocka_unit_test(a_later_version_or_primitive_is_unimplemented),
        cmocka_unit_test(text_that_is_cut_short_or_foreign_is_an_error),
        cmocka_unit_test(a_size_that_nests_without_end_is_refused),
        cmocka_unit_test(the_lowest_coefficient_is_written_so_that_it_parses),
        cmocka_unit_test(a_second_text_adds_to_the_graph_with_computed_sizes_of_its_own),
        cmocka_unit_test(the_first_error_sticks),
    };
    return cmocka_run_group_tests(tests, NULL, free_graph_texts);
}
