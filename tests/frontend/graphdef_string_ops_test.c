// The attributes of the ops that join, cut, format, decode and encode strings.
#include <stdlib.h>
#include <weft/graphdef.h>

#include "tests/support/graphdef_writer.h"
#include "tests/support/ops.h"

#define UTF8_INPUT text_attribute("input_encoding", "utf8")

// Imports a result of the node "y", whose inputs "a", "b" and "c" are the operands.
static wf_tensor *imported(const char *words, const char *output, wf_list operands,
                           fields attributes) {
    static const char *const names[] = {"a", "b", "c"};
    graphdef def = {0};
    wf_feed feeds[3] = {0};
    for (size_t i = 0; i < operands.count && i < 3; i++) {
        add_node(&def, (const char *[]){"a Identity", "b Identity", "c Identity"}[i], NO_FIELDS);
        feeds[i] = (wf_feed){names[i], operands.items[i]};
    }
    add_node(&def, words, attributes);
    return import_output(graph, def, output, feeds, operands.count);
}

static wf_tensor *on_text(const char *words, const char *output, fields attributes) {
    return imported(words, output, WF_LIST(STRING_INPUT("2, 1", " é\t|\xffZ")), attributes);
}

TEST(joins_take_a_separator_and_broadcast_only_scalars) {
    fields dash = text_attribute("separator", "-");
    wf_tensor *x = STRING_INPUT("2", "a|b");
    assert_joined(imported("y StringJoin a b a", "y", WF_LIST(x, wf_string(graph, "c")), dash),
                  "string[2]", "a-c-a|b-c-b");
    assert_joined(imported("y StringJoin", "y", (wf_list){0}, dash), "string[]", "");
    assert_joined(imported("y ReduceJoin a b", "y", WF_LIST(x, wf_scalar_int(graph, 0)),
                           join_fields(dash, bool_attribute("keep_dims", true))),
                  "string[1]", "a-b");
    assert_fails(imported("y StringJoin a b", "y", WF_LIST(x, STRING_INPUT("1", "c")), dash),
                 "shapes differ: string[2] and string[1]");
    assert_fails(on_text("y StringJoin a", "y", int_attribute("N", 2)),
                 "has 1 inputs, but needs 2");
}

TEST(units_and_cases_follow_their_attributes) {
    fields characters = text_attribute("unit", "UTF8_CHAR");
    assert_tensor(on_text("y StringLength a", "y", characters), "int32[2, 1]", 3, 2);
    assert_joined(on_text("y StringStrip a", "y", NO_FIELDS), "string[2, 1]", "é|\xffZ");
    assert_joined(on_text("y StringLower a", "y", text_attribute("encoding", "")), "string[2, 1]",
                  " é\t|\xffz");
    assert_joined(on_text("y StringUpper a", "y", text_attribute("encoding", "utf-8")),
                  "string[2, 1]", " É\t|\ufffdZ");
    wf_list operands = WF_LIST(STRING_INPUT("", "éïa"), INTS("", 1), INTS("1", 1));
    assert_joined(imported("y Substr a b b", "y", operands, characters), "string[]", "ï");
    assert_fails(imported("y Substr a b c", "y", operands, characters), "shapes differ");
    assert_fails(on_text("y StringUpper a", "y", text_attribute("encoding", "latin1")),
                 "must be empty or utf-8");
}

TEST(as_string_reads_its_format) {
    fields format = join_fields(int_attribute("precision", 1), int_attribute("width", 8));
    format = join_fields(format, bool_attribute("scientific", true));
    assert_joined(imported("y AsString a", "y", WF_LIST(FLOATS("", 25)),
                           join_fields(format, text_attribute("fill", "0"))),
                  "string[]", "02.5e+01");
    assert_joined(
        imported("y AsString a", "y", WF_LIST(INTS("", 25)), int_attribute("precision", -1)),
        "string[]", "25");
    assert_fails(on_text("y AsString a", "y", text_attribute("fill", "00")),
                 "the fill has 2 bytes");
}

TEST(decoding_flattens_its_input) {
    fields replacing = join_fields(int_attribute("replacement_char", 0),
                                   bool_attribute("replace_control_characters", true));
    assert_tensor(on_text("y UnicodeDecode a", "y:1", join_fields(UTF8_INPUT, replacing)),
                  "int32[5]", ' ', 0xe9, 0, 0, 'Z');
    assert_tensor(on_text("y UnicodeDecode a", "y",
                          join_fields(UTF8_INPUT, type_attribute("Tsplits", DT_INT32))),
                  "int32[3]", 0, 3, 5);
    assert_tensor(on_text("y UnicodeDecodeWithOffsets a", "y:2",
                          join_fields(UTF8_INPUT, text_attribute("errors", "ignore"))),
                  "int64[4]", 0, 1, 3, 1);
    wf_tensor *refused =
        on_text("y UnicodeDecode a", "y", text_attribute("input_encoding", "SJIS"));
    assert_int_equal(wf_graph_status(graph, NULL), WF_UNIMPLEMENTED);
    assert_fails(refused, "the encoding \"SJIS\" is not supported");
}

TEST(encoding_checks_its_splits) {
    fields utf16 = text_attribute("output_encoding", "UTF-16-BE");
    wf_list operands = WF_LIST(INTS("2", 'x'), INTS("3", 0, 2, 2), INTS("2", 0, 3));
    assert_joined(imported("y UnicodeEncode a b", "y", operands, utf16), "string[2]", "\0x\0y|");
    assert_fails(imported("y UnicodeEncode a c", "y", operands, utf16), "split 1 is 3");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_FIXED_SIZES(joins_take_a_separator_and_broadcast_only_scalars),
        WITH_FIXED_SIZES(units_and_cases_follow_their_attributes),
        WITH_FIXED_SIZES(as_string_reads_its_format),
        WITH_FIXED_SIZES(decoding_flattens_its_input),
        WITH_FIXED_SIZES(encoding_checks_its_splits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
