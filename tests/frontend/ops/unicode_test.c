// Decoding, splitting and encoding Unicode.
#include "frontend/builder.h"
#include "ir/build.h"
#include "tests/support/ops.h"

#define OPTIONS(...) (&(wf_unicode_options){__VA_ARGS__})
#define QUESTION_MARK .replacement_char = wf_scalar_int(graph, '?')

static wf_tensor *flat(wf_tensor *x) {
    return wf_ragged_flat_values(x);
}

static wf_tensor *round_trip(wf_tensor *x, const wf_unicode_options *options) {
    return wf_unicode_encode(wf_unicode_decode(x, options), NULL);
}

TEST(decoding_adds_a_ragged_axis) {
    wf_tensor *text = STRING_INPUT("3", "aï||张🦆\0");
    wf_codes_and_offsets rows = wf_unicode_decode_with_offsets(text, NULL);
    assert_tensor(flat(rows.codes), "int32[5]", 'a', 0xef, 0x5f20, 0x1f986, 0);
    assert_tensor(flat(rows.offsets), "int64[5]", 0, 1, 0, 3, 7);
    assert_tensor(wf_ragged_row_splits(rows.codes), "int64[4]", 0, 2, 2, 5);
    assert_joined(flat(wf_unicode_split(text, NULL)), "string[5]", "a|ï|张|🦆|\0");
    assert_tensor(wf_unicode_decode(STRING_INPUT("", "hï"), NULL), "int32[2]", 'h', 0xef);
    assert_empty(flat(wf_unicode_decode(STRING_INPUT("2", "|"), NULL)), "int32[0]");
}

TEST(encoding_undoes_decoding_for_any_shape) {
    wf_tensor *text = STRING_INPUT("2, 2", "aï||张🦆|z");
    assert_joined(wf_ragged_to_dense(round_trip(text, NULL), NULL), "string[2, 2]", "aï||张🦆|z");
    assert_joined(flat(round_trip(wf_unicode_split(text, NULL), NULL)), "string[5]", "a|ï|张|🦆|z");
    assert_joined(wf_unicode_encode(INTS("2, 1, 2", 'a'), NULL), "string[2, 1]", "ab|cd");
    assert_joined(wf_unicode_encode(INTS("0", 0), NULL), "string[]", "");
}

TEST(broken_sequences_are_replaced_ignored_or_reported) {
    wf_tensor *text = STRING_INPUT("2", "\1ok|x\xe3\x81y\xed\xa0\xff");
    assert_joined(round_trip(text, NULL), "string[2]", "\1ok|x\ufffdy\ufffd\ufffd\ufffd");
    assert_joined(round_trip(text, OPTIONS(QUESTION_MARK, .replace_control_characters = true)),
                  "string[2]", "?ok|x?y???");
    assert_joined(flat(wf_unicode_split(text, OPTIONS(QUESTION_MARK))), "string[9]",
                  "\1|o|k|x|?|y|?|?|?");
    wf_unicode_options ignore = {.errors = WF_ERRORS_IGNORE, .replace_control_characters = true};
    assert_tensor(flat(wf_unicode_decode_with_offsets(text, &ignore).offsets), "int64[4]", 1, 2, 0,
                  3);
    wf_unicode_options strict = {
        .errors = WF_ERRORS_STRICT, QUESTION_MARK, .replace_control_characters = true};
    assert_joined(round_trip(STRING_INPUT("", "\tok"), &strict), "string[]", "?ok");
    assert_fails(wf_ragged_row_splits(wf_unicode_decode(text, &strict)),
                 "string 1 is \"x\\xe3\\x81y\\xed\\xa0\\xff\", which is not valid UTF-8");
}

TEST(numbers_that_are_not_characters_are_replaced_ignored_or_reported) {
    wf_tensor *codes = INTS("7", 'a', -1, 0xd800, 0xfdd0, 0x1ffff, 0x110000, 0xfffd);
    assert_joined(wf_unicode_encode(codes, OPTIONS(QUESTION_MARK)), "string[]", "a?????\ufffd");
    assert_joined(wf_unicode_encode(codes, OPTIONS(.errors = WF_ERRORS_IGNORE)), "string[]",
                  "a\ufffd\xef\xb7\x90\xf0\x9f\xbf\xbf\ufffd");
    assert_fails(wf_unicode_encode(codes, OPTIONS(.errors = WF_ERRORS_STRICT)),
                 "code point 1 is -1, which is not a Unicode character");
}

TEST(utf16_and_utf32_are_big_endian) {
    wf_tensor *codes = INTS("2", 'x', 0x1f600);
    assert_joined(wf_unicode_encode(codes, OPTIONS(WF_UTF16_BE)), "string[]", "\0x\xd8=\xde\0");
    assert_joined(wf_unicode_encode(codes, OPTIONS(WF_UTF32_BE)), "string[]", "\0\0\0x\0\1\xf6\0");
    assert_tensor(
        wf_unicode_decode(STRING_INPUT("", "\xd8=\xde\0\xd8=\0x\0"), OPTIONS(WF_UTF16_BE)),
        "int32[4]", 0x1f600, 0xfffd, 'x', 0xfffd);
    assert_joined(wf_unicode_split(STRING_INPUT("", "\0\1\xf6\0\1\0\0\0"), OPTIONS(WF_UTF32_BE)),
                  "string[2]", "\0\1\xf6\0|\0\0\xff\xfd");
}

TEST(threads_share_one_huge_string) {
    const int copies = 30000;
    wf_tensor *unit = STRING_INPUT("1", "aï张🦆\xff");
    wf_tensor *huge = wf_reduce_join(wf_tile(unit, WF_SIZES(copies)), WF_ALL_AXES, NULL);
    wf_tensor *text = wf_concat(WF_LIST(unit, wf_expand_dims(huge, 0), unit), 0);
    wf_codes_and_offsets rows = wf_unicode_decode_with_offsets(text, NULL);
    assert_tensor(wf_ragged_row_lengths(rows.codes, 1), "int64[3]", 5, 5 * copies, 5);
    wf_tensor *columns = wf_reshape(flat(rows.codes), WF_SIZES(-1, 5));
    wf_tensor *same = wf_equal(columns, INTS("5", 'a', 0xef, 0x5f20, 0x1f986, 0xfffd));
    assert_tensor(wf_reduce_all(same, WF_ALL_AXES, NULL), "bool[]", true);
    assert_tensor(wf_index(flat(rows.offsets), "-6"), "int64[]", (11 * copies) - 1);
}

static wf_tensor *call(ir_routine routine, wf_list operands, int64_t size) {
    const ir_node *nodes[4] = {0};
    for (size_t i = 0; i < operands.count; i++) {
        nodes[i] = operands.items[i]->node;
    }
    return tensor_new(graph,
                      ir_call_with(routine, nodes, ir_size_constant(graph->ir->context, size)));
}

// A graph in the text form, or a masked element of a map, may pass a routine anything.
TEST(routines_stay_in_bounds_whatever_the_splits) {
    wf_tensor *options = INPUT(WF_INT64, "1, 3", 0, '?', 0);
    wf_tensor *text = STRING_INPUT("1, 2", "abc|d");
    wf_tensor *splits = INPUT(WF_INT64, "1, 3", 1, 3, 99);
    assert_joined(call(IR_ROUTINE_DECODE_VIEWS, WF_LIST(options, text, splits, text), 5),
                  "string[1, 5]", "|a|b|d|");
    wf_tensor *falling = INPUT(WF_INT64, "1, 2", 2, -5);
    assert_tensor(call(IR_ROUTINE_DECODE, WF_LIST(options, text, falling), 3), "int32[1, 3]", 0, 0,
                  0);
    assert_joined(call(IR_ROUTINE_JOIN, WF_LIST(text, splits, text), 3), "string[1, 3]", "d||");
    assert_joined(call(IR_ROUTINE_ENCODE, WF_LIST(INTS("1, 2", 'x'), splits, options), 2),
                  "string[1, 2]", "y|");
}

TEST(wrong_operands_and_options_are_reported) {
    assert_fails(wf_unicode_decode(INTS("1", 0), NULL), "int32[");
    assert_fails(wf_unicode_encode(INTS("", 0), NULL), "int32 with at least one axis");
    assert_fails(wf_unicode_encode(FLOATS("1", 0), NULL), "must be int32");
    assert_fails(wf_unicode_encode(INTS("1", 0), OPTIONS(.replace_control_characters = true)),
                 "only be replaced when decoding");
    assert_fails(wf_unicode_encode(INTS("1", 0), OPTIONS(.replacement_char = INTS("", 0x110000))),
                 "the replacement character is 1114112, which is no code point");
    assert_fails(wf_unicode_split(STRING_INPUT("", "a"), OPTIONS(.replacement_char = INTS("", -1))),
                 "the replacement character is -1");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_ANY_CODE(decoding_adds_a_ragged_axis),
        WITH_ANY_SIZES(encoding_undoes_decoding_for_any_shape),
        WITH_FIXED_SIZES(broken_sequences_are_replaced_ignored_or_reported),
        WITH_FIXED_SIZES(numbers_that_are_not_characters_are_replaced_ignored_or_reported),
        WITH_FIXED_SIZES(utf16_and_utf32_are_big_endian),
        WITH_FIXED_SIZES(threads_share_one_huge_string),
        WITH_FIXED_SIZES(routines_stay_in_bounds_whatever_the_splits),
        WITH_FIXED_SIZES(wrong_operands_and_options_are_reported),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
