// Strings in the text form, in GraphDefs, in print and in wf_eval().
#include <stdlib.h>
#include <string.h>
#include <weft/graphdef.h>

#include "frontend/eval_cache.h"
#include "tests/support/graph_text.h"
#include "tests/support/graphdef_writer.h"
#include "tests/support/programs.h"

// The text form ---------------------------------------------------------------------------------

TEST(a_dump_shows_constant_text_and_parses_back) {
    const char *strings[] = {"more than thirty-two bytes of plain text", "\0\"\xff"};
    wf_tensor *constant = wf_string_constant(graph, WF_SHAPE(2), strings, (size_t[]){40, 3}, 2);
    wf_output("y", wf_concat(WF_LIST(wf_input(graph, "x", WF_STRING, "1"),
                                     wf_pad(constant, WF_SIZES(0, 1), NULL)),
                             0));
    const char *text = dumped("graph", NULL);
    assert_contains(text, "constant(\"more than thirty-two bytes of plain text\\x00\\\"\\xff\")");
    assert_contains(text, "string[1] = constant([\"\"])");
    assert_contains(dumped("all", NULL), "wf_rt_strings");
    restart_graph();
    assert_int_equal(wf_parse(graph, text, strlen(text), NULL), WF_OK);
    assert_string_equal(dumped("graph", NULL), text);
    wf_array result =
        run_on(compiled(NULL), wf_array_wrap_strings(WF_SHAPE(1), "x", 1, (int64_t[]){0, 1}), NULL);
    assert_array_joined(&result, "string[4]",
                        "x|more than thirty-two bytes of plain text|\0\"\xff|");
}

#define GIVEN "%s: string[2] = input(\"s\") %i: int64[2] = input(\"i\") "

TEST(no_text_can_make_up_a_string_or_compute_with_one) {
    const char *cases[][2] = {
        {"%x: string[1] = constant([1])", "expected the empty string"},
        {"%x: string[1] = constant([\"a\"])", "a constant string is empty"},
        {"%x: string[1] = constant(base64=\"AQAAAAAAAQA=\")", "a number cannot stand for a string"},
        {"%x: string[1] = sizes([1])", "string[1]"},
        {"%x: string[1] = iota()", "string[1]"},
        {GIVEN "%x: string[2] = cast(%i)", "string[2]"},
        {GIVEN "%x: string[2] = bitcast(%i)", "string[2]"},
        {GIVEN "%x: uint64[2] = bitcast(%s)", "string[2]"},
        {GIVEN "%x: int64[2] = cast(%s)", "string[2]"},
        {GIVEN "%x = add(%s, %s)", "string[2]"},
        {GIVEN "%x = equal(%s, %s)", "string[2]"},
        {GIVEN "%x = reduce(%s, maximum, axis=0)", "string[2]"},
        {GIVEN "%x = segment(%s, %i, %i, sum, axis=0)", "string[2]"},
        {GIVEN "%x = scatter(%s, %i, %s, sum, axis=0)", "string[2]"},
        {GIVEN "%x = call(%s, unique)", "string[2]"},
        {"%x: uint8[2] = constant(\"abc\")", "has 2 elements, but the string has 3 bytes"},
        {"%x: uint8[2] = input(\"a\\x00\")", "only the bytes of a constant"},
    };
    for (size_t i = 0; i < IR_COUNT(cases); i++) {
        assert_contains(parse_failure(cases[i][0]), cases[i][1]);
    }
}

TEST(what_constant_strings_give_is_folded_but_they_are_not) {
    wf_tensor *words = wf_as_string(wf_range(SCALAR(0), SCALAR(4), SCALAR(1)), NULL);
    wf_tensor *table = wf_convert_to_tensor(graph, sample_floats(WF_SHAPE(1000)));
    wf_output("y", wf_gather(words, wf_input(graph, "i", WF_INT32, ""), 0, NULL));
    wf_output("lengths", wf_string_length(wf_as_string(table, NULL), NULL));
    const char *text = dumped("fold_constants", NULL);
    assert_int_equal(count_occurrences(text, "format"), 1);
    assert_int_equal(count_occurrences(text, "count_bytes"), 0);
}

// GraphDefs -------------------------------------------------------------------------------------

#define LISTED(literal) bytes_field(TENSOR_STRINGS, literal, sizeof(literal) - 1)
#define CONTENT(literal) bytes_field(TENSOR_CONTENT, literal, sizeof(literal) - 1)

static wf_tensor *imported(graphdef *def, const char *name) {
    wf_tensor *result = NULL;
    wf_import_options options = {.outputs = &name, .output_count = 1, .results = &result};
    wf_import_graphdef(graph, def->bytes, def->size, &options, NULL);
    free(def->bytes);
    return result;
}

static wf_tensor *imported_constant(const char *name, wf_shape shape, fields elements) {
    graphdef def = {0};
    char words[32];
    snprintf(words, sizeof(words), "%s Const", name);
    add_node(&def, words, tensor_attribute(DT_STRING, shape, elements));
    return imported(&def, name);
}

static void assert_import_failed(const char *cause) {
    wf_error error;
    wf_graph_status(graph, &error);
    assert_contains(error.message, cause);
    restart_graph();
}

TEST(a_string_const_is_listed_or_packed) {
    assert_joined(imported_constant("a", WF_SHAPE(3), join_fields(LISTED("x\0"), LISTED("yz"))),
                  "string[3]", "x\0|yz|yz");
    assert_joined(imported_constant("b", WF_SHAPE(2), NO_FIELDS), "string[2]", "|");
    assert_joined(imported_constant("c", WF_SHAPE(3), CONTENT("\1\0\2xyz")), "string[3]", "x||yz");
    imported_constant("d", WF_SHAPE(2), CONTENT("\1\3xyz"));
    assert_import_failed("5 bytes are not the contents of a string[2]");
    imported_constant("e", WF_SHAPE(1000), CONTENT("\xff"));
    assert_import_failed("1 bytes are not the contents of a string[1000]");
}

TEST(a_string_is_both_an_operand_and_an_asserts_message) {
    graphdef def = {0};
    add_node(&def, "x Placeholder",
             join_fields(type_attribute("dtype", DT_STRING), shape_attribute(WF_SCALAR_SHAPE)));
    add_node(&def, "stop Const", tensor_attribute(DT_STRING, WF_SCALAR_SHAPE, LISTED("stop")));
    add_node(&def, "words Const",
             tensor_attribute(DT_STRING, WF_SHAPE(2), join_fields(LISTED("is"), LISTED("not"))));
    add_node(&def, "holds NotEqual x stop", type_attribute("T", DT_STRING));
    add_node(&def, "check Assert holds x words stop", NO_FIELDS);
    add_node(&def, "y Add x stop ^check", type_attribute("T", DT_STRING));
    wf_output("y", imported(&def, "y"));
    const wf_program *program = compiled(NULL);
    wf_array input = wf_array_wrap_strings(WF_SCALAR_SHAPE, "non", 3, (int64_t[]){0, 3});
    wf_array result = run_on(program, input, NULL);
    assert_array_joined(&result, "string[]", "nonstop");
    input = wf_array_wrap_strings(WF_SCALAR_SHAPE, "stop", 4, (int64_t[]){0, 4});
    wf_error error;
    wf_run(program, &input, 1, &(wf_array){0}, 1, NULL, &error);
    assert_contains(error.message, "assertion failed: ... is not stop");
}

// Evaluating and printing -----------------------------------------------------------------------

TEST(evaluations_of_different_text_share_their_code) {
    wf_eval_clear_cache();
    wf_array result = {0};
    const char *words[] = {"ab", "cd"};
    for (size_t i = 0; i < 2; i++) {
        restart_graph();
        wf_tensor *word = wf_expand_dims(wf_string(graph, words[i]), 0);
        assert_int_equal(wf_eval(wf_pad(word, WF_SIZES(1, 0), NULL), &result, NULL), WF_OK);
    }
    assert_array_joined(&result, "string[2]", "|cd");
    assert_int_equal(eval_cache_count(), 1);
    wf_array_release(&result);
}

static const char *printed(wf_shape shape, joined_strings strings) {
    static char text[1024];
    FILE *file = fmemopen(text, sizeof(text), "w");
    wf_array array = array_of_joined(shape, strings);
    assert_int_equal(wf_array_print(&array, file, NULL), WF_OK);
    wf_array_release(&array);
    fclose(file);
    return text;
}

#define TEN "0123456789"
#define FORTY TEN TEN TEN TEN

TEST(printed_strings_are_quoted_escaped_and_cut_short) {
    assert_string_equal(
        printed(WF_SHAPE(2, 2), JOINED("a\"\\||\t\n\0\x1b|\xc3\xa9\xf0\x9f\x98\x80")),
        "string[2, 2]\n[[\"a\\\"\\\\\", \"\"],\n"
        " [\"\\t\\n\\x00\\x1b\", \"\xc3\xa9\xf0\x9f\x98\x80\"]]\n");
    assert_string_equal(printed(WF_SCALAR_SHAPE, JOINED("\xc2\x9b\xed\xa0\x80\xc0\xaf\xe2\x82")),
                        "string[] \"\\xc2\\x9b\\xed\\xa0\\x80\\xc0\\xaf\\xe2\\x82\"\n");
    assert_string_equal(printed(WF_SHAPE(3), JOINED(FORTY FORTY TEN "|" FORTY "|a")),
                        "string[3]\n[\"" FORTY FORTY "\"... (90 bytes),\n \"" FORTY "\", \"a\"]\n");
    wf_array wrong = wf_array_wrap_strings(WF_SHAPE(1), "", 0, (int64_t[]){0, 1});
    assert_int_equal(wf_array_print(&wrong, stdout, NULL), WF_INVALID_ARGUMENT);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        PROGRAM_TEST(a_dump_shows_constant_text_and_parses_back),
        cmocka_unit_test(no_text_can_make_up_a_string_or_compute_with_one),
        PROGRAM_TEST(what_constant_strings_give_is_folded_but_they_are_not),
        PROGRAM_TEST(a_string_const_is_listed_or_packed),
        PROGRAM_TEST(a_string_is_both_an_operand_and_an_asserts_message),
        PROGRAM_TEST(evaluations_of_different_text_share_their_code),
        cmocka_unit_test(printed_strings_are_quoted_escaped_and_cut_short),
    };
    return cmocka_run_group_tests(tests, NULL, free_graph_texts);
}
