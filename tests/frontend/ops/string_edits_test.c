// The lengths, parts and case of strings, and numbers as strings.
#include "tests/support/ops.h"

#define CHARACTERS (&(wf_string_unit_options){WF_UNIT_UTF8_CHAR})
#define UTF8 (&(wf_case_options){.utf8 = true})
#define FORMAT(...) (&(wf_as_string_options){__VA_ARGS__})
#define NUMBER(value) wf_scalar_int(graph, value)

static wf_tensor *tidy(wf_tensor *x, __attribute__((unused)) void *context) {
    wf_tensor *part = wf_substr(wf_string_strip(x), NUMBER(1), NUMBER(2), CHARACTERS);
    return wf_as_string(wf_string_upper(part, UTF8), FORMAT(.width = 4));
}

TEST(lengths_count_bytes_or_characters) {
    wf_tensor *x = STRING_INPUT("2, 2", "a\0b||naïve アヒル 🦆|\x80\x80z\xff");
    assert_tensor(wf_string_length(x, NULL), "int32[2, 2]", 3, 0, 21, 4);
    assert_tensor(wf_string_length(x, CHARACTERS), "int32[2, 2]", 3, 0, 11, 2);
    assert_fails(wf_string_length(INTS("", 1), NULL), "int32[]");
}

TEST(substrings_broadcast_and_count_from_either_end) {
    wf_tensor *x = STRING_INPUT("2, 1", "abc|wxyz");
    assert_joined(wf_substr(x, INTS("3", 0, -1, 3), NUMBER(2), NULL), "string[2, 3]",
                  "ab|c||wx|z|z");
    assert_joined(wf_substr(x, NUMBER(1), INPUT(WF_INT64, "3", 0, -1, INT64_MAX), NULL),
                  "string[2, 3]", "|bc|bc||xyz|xyz");
    assert_fails(wf_substr(x, NUMBER(-4), NUMBER(1), NULL),
                 "substring 0 starts at -4, which is outside its string");
    assert_fails(wf_substr(STRING_INPUT("2", "ab|a"), NUMBER(2), NUMBER(0), NULL),
                 "substring 1 starts at 2");
    assert_fails(wf_substr(STRING_INPUT("", "a"), FLOATS("", 0), NUMBER(0), NULL), "the position");
}

TEST(substrings_may_count_characters) {
    wf_tensor *x = STRING_INPUT("", "naïve アヒル 🦆 and more");
    assert_joined(
        wf_substr(x, INTS("5", 2, 10, -14, -20, 20), INTS("5", 5, 99, 3, 1, 1), CHARACTERS),
        "string[5]", "ïve ア|🦆 and more|アヒル|n|");
    assert_joined(
        wf_substr(STRING_INPUT("", "\x80\x80z\x80"), INTS("2", 0, -1), NUMBER(1), CHARACTERS),
        "string[2]", "\x80\x80|z\x80");
    assert_joined(wf_substr(x, INTS("6", 1, 2, 2, 3, 19, 20), NUMBER(2), CHARACTERS), "string[6]",
                  "aï|ïv|ïv|ve|e|");
    assert_joined(wf_substr(x, NUMBER(1), NUMBER(-1), CHARACTERS), "string[]", "");
    assert_fails(wf_substr(x, INTS("3", 0, 20, 21), NUMBER(1), CHARACTERS),
                 "substring 2 starts at 21");
    assert_fails(wf_substr(STRING_INPUT("", "é"), NUMBER(-2), NUMBER(1), CHARACTERS), "at -2");
    assert_fails(wf_substr(STRING_INPUT("", "é"), NUMBER(-1), NUMBER(-1), CHARACTERS),
                 "its length cannot be negative");
}

TEST(parts_of_a_long_string_may_be_long) {
    wf_tensor *x = wf_as_string(STRING_INPUT("", "é"), FORMAT(.width = 100002));
    wf_tensor *parts = wf_substr(x, INTS("3", 0, 1, -70000), NUMBER(200000), CHARACTERS);
    assert_tensor(wf_string_length(parts, NULL), "int32[3]", 100002, 100001, 70001);
    assert_joined(wf_string_strip(parts), "string[3]", "é|é|é");
}

TEST(strip_removes_only_ascii_white_space) {
    assert_joined(wf_string_strip(STRING_INPUT("4", " \t\n\v\f\ra b\0 |  ||\xa0x")), "string[4]",
                  "a b\0|||\xa0x");
}

TEST(case_is_ascii_or_all_of_unicode) {
    wf_tensor *x = STRING_INPUT("4", "@AZ[`az{|ΟΔΟΣ İß||a\0B\xffΐ");
    assert_joined(wf_string_lower(x, NULL), "string[4]", "@az[`az{|ΟΔΟΣ İß||a\0b\xffΐ");
    assert_joined(wf_string_upper(x, NULL), "string[4]", "@AZ[`AZ{|ΟΔΟΣ İß||A\0B\xffΐ");
    assert_joined(wf_string_lower(x, UTF8), "string[4]", "@az[`az{|οδος i\u0307ß||a\0b\ufffdΐ");
    assert_joined(wf_string_upper(x, UTF8), "string[4]",
                  "@AZ[`AZ{|ΟΔΟΣ İSS||A\0B\ufffd\u0399\u0308\u0301");
}

TEST(maps_and_ragged_tensors_work_on_each_string) {
    wf_tensor *x = STRING_INPUT("3", " aéb |cd|x");
    assert_joined(wf_map_fn(tidy, x, NULL), "string[3]", " ÉB|   D|    ");
    wf_tensor *rows = tidy(wf_ragged_from_row_lengths(x, INTS("2", 1, 2)), NULL);
    assert_joined(wf_ragged_to_dense(rows, NULL), "string[2, 2]", " ÉB||   D|    ");
    assert_tensor(wf_ragged_to_dense(wf_string_length(rows, CHARACTERS), NULL), "int32[2, 2]", 3, 0,
                  4, 4);
    assert_fails(wf_substr(rows, INTS("3", 0), NUMBER(1), NULL), "the position must have rank 0");
}

TEST(floats_are_written_as_printf_does) {
    wf_tensor *x = FLOATS("4", 1.5, -0.0, INFINITY, 1e20);
    assert_joined(wf_as_string(x, NULL), "string[4]",
                  "1.500000|-0.000000|inf|100000002004087734272.000000");
    assert_joined(wf_as_string(x, FORMAT(NUMBER(1), .scientific = true, .fill = '+')), "string[4]",
                  "+1.5e+00|-0.0e+00|+inf|+1.0e+20");
    assert_joined(wf_as_string(x, FORMAT(.shortest = true, .width = 5, .fill = '0')), "string[4]",
                  "001.5|-0000|  inf|1e+20");
    assert_joined(wf_as_string(FLOATS("", 2), FORMAT(INTS("", 0), .fill = '#')), "string[]", "2.");
    assert_joined(wf_as_string(INPUT(WF_COMPLEX64, "", 1, -2), FORMAT(NUMBER(1))), "string[]",
                  "(1.0,-2.0)");
    assert_tensor(wf_string_length(wf_as_string(INPUT(WF_FLOAT64, "", -1.7e308), NULL), NULL),
                  "int32[]", 317);
}

TEST(integers_and_bools_are_written_too) {
    assert_joined(wf_as_string(INPUT(WF_INT64, "2", INT64_MIN, 0), FORMAT(.fill = ' ')),
                  "string[2]", "-9223372036854775808| 0");
    assert_joined(wf_as_string(INPUT(WF_UINT64, "", UINT64_MAX), FORMAT(.fill = '+')), "string[]",
                  "18446744073709551615");
    assert_joined(wf_as_string(wf_as_string(INTS("", 7), NULL), FORMAT(.width = 3, .fill = '-')),
                  "string[]", "7  ");
    assert_joined(wf_as_string(INTS("2", -12, 7), FORMAT(.width = 4, .fill = '-')), "string[2]",
                  "-12 |7   ");
    assert_joined(wf_as_string(BOOLS("2", 1, 0), FORMAT(.width = 9)), "string[2]", "true|false");
}

TEST(wrong_formats_are_reported) {
    assert_fails(wf_as_string(INTS("", 1), FORMAT(.shortest = true)), "are not for int32[]");
    assert_fails(wf_as_string(FLOATS("", 1), FORMAT(.scientific = true, .shortest = true)), "both");
    assert_fails(wf_as_string(FLOATS("", 1), FORMAT(.fill = 'x')), "the fill must be");
    assert_fails(wf_as_string(FLOATS("", 1), FORMAT(.width = -1)), "the width is -1");
    assert_fails(wf_as_string(FLOATS("", 1), FORMAT(INTS("", -2))), "the precision is -2");
}

// Alpha, sigma, an apostrophe and alpha, repeated, have no final sigma.
TEST(a_sigma_keeps_its_context_where_a_huge_string_is_cut) {
    wf_tensor *counts = wf_constant(graph, WF_INT32, WF_SHAPE(1), (int32_t[]){300000}, 1);
    wf_tensor *upper = wf_repeat(STRING_INPUT("1", "\u0391\u03a3'\u0391"), counts, NULL);
    wf_tensor *lower = wf_repeat(STRING_INPUT("1", "\u03b1\u03c3'\u03b1"), counts, NULL);
    upper = wf_string_lower(wf_reduce_join(upper, WF_ALL_AXES, NULL), &(wf_case_options){true});
    assert_tensor(wf_equal(upper, wf_reduce_join(lower, WF_ALL_AXES, NULL)), "bool[]", 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_FIXED_SIZES(a_sigma_keeps_its_context_where_a_huge_string_is_cut),
        WITH_ANY_SIZES(lengths_count_bytes_or_characters),
        WITH_ANY_CODE(substrings_broadcast_and_count_from_either_end),
        WITH_ANY_SIZES(substrings_may_count_characters),
        WITH_FIXED_SIZES(parts_of_a_long_string_may_be_long),
        WITH_FIXED_SIZES(strip_removes_only_ascii_white_space),
        WITH_FIXED_SIZES(case_is_ascii_or_all_of_unicode),
        WITH_ANY_SIZES(maps_and_ragged_tensors_work_on_each_string),
        WITH_FIXED_SIZES(floats_are_written_as_printf_does),
        WITH_FIXED_SIZES(integers_and_bools_are_written_too),
        WITH_FIXED_SIZES(wrong_formats_are_reported),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
