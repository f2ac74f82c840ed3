// The routines that copy, compare and make strings, against loops over single bytes.
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "runtime/routines/strings/equal.h"
#include "runtime/routines/strings/slots.h"
#include "runtime/routines/strings/utf8.h"
#include "tests/support/random_bits.h"
#include "tests/support/test.h"

enum {
    TEXT_BYTES = 100 * RT_PAGE_BYTES,
    MANY = 10 * 1000,
    MOST_BYTES = 3 * TEXT_BYTES,
    UNTOUCHED = '#',
};

static char *text; // between two pages that cannot be read
static uint64_t seed = 1;
static rt_bytes long_strings[8];
static rt_string strings[MANY];
static rt_string results[MANY];
static int64_t splits[MANY + 1];
static char bytes[MOST_BYTES + 1];
static char expected[MOST_BYTES];

static rt_run *new_run(int threads) {
    static _Alignas(RT_ALIGNMENT) char scratch[2 * MOST_BYTES];
    static wf_run_options options;
    static rt_run run;
    options.threads = threads;
    run = (rt_run){.options = &options, .scratch = scratch, .scratch_bytes = sizeof(scratch)};
    return &run;
}

static int64_t below(int64_t limit) {
    return (int64_t)(random_bits(&seed) % (uint64_t)limit);
}

// Runs that lie end to end, between strings from anywhere. One is long, and the last ends the text.
static void choose_strings(int64_t count) {
    rt_long_strings room = {long_strings};
    int64_t start = 0;
    for (int64_t i = 0; i < count; i++) {
        int64_t length = i == MANY / 2 ? RT_LONG_STRING : below(40);
        start = i % 500 < 300 && start + length <= TEXT_BYTES ? start : below(TEXT_BYTES - length);
        start = i == count - 1 ? TEXT_BYTES - length : start;
        strings[i] = length == 0 && i % 500 > 250
                         ? 0
                         : rt_string_of(&room, (rt_bytes){text + start, length});
        start += length;
    }
}

static void assert_filled(int64_t count, int64_t length) {
    memset(expected, 0, (size_t)length);
    for (int64_t i = 0; i < count; i++) {
        rt_bytes string = rt_bytes_of_string(strings[i]);
        for (int64_t j = 0; j < least(string.length, splits[i + 1] - splits[i]); j++) {
            expected[splits[i] + j] = string.data[j];
        }
    }
    for (int threads = 1; threads <= 3; threads += 2) {
        memset(bytes, UNTOUCHED, (size_t)length + 1);
        assert_true(rt_fill_slots((rt_team){new_run(threads)},
                                  (rt_slots){strings, splits, count, bytes, length}));
        assert_memory_equal(bytes, expected, (size_t)length);
        assert_int_equal(bytes[length], UNTOUCHED);
    }
}

TEST(strings_are_laid_end_to_end) {
    const int64_t counts[] = {0, 1, 2, 63, 64, 65, 129, MANY};
    for (size_t i = 0; i < sizeof(counts) / sizeof(*counts); i++) {
        choose_strings(counts[i]);
        rt_team team = {new_run(3)};
        rt_string_pieces pieces;
        assert_true(rt_cut_strings(team, strings, counts[i], &pieces));
        assert_true(rt_fit_slots(team, strings, &pieces, splits));
        for (int64_t j = 0; j < counts[i]; j++) {
            assert_int_equal(splits[j + 1] - splits[j], rt_bytes_of_string(strings[j]).length);
        }
        assert_filled(counts[i], splits[counts[i]]);
    }
}

TEST(slots_cut_and_pad_their_strings) {
    choose_strings(MANY);
    splits[0] = 70;
    for (int64_t i = 0; i < MANY; i++) {
        int64_t length = rt_bytes_of_string(strings[i]).length;
        splits[i + 1] = splits[i] + (i % 200 < 20 ? below(50) : length);
    }
    assert_filled(MANY, splits[MANY] + 100);
}

TEST(wrong_splits_write_all_the_bytes_and_no_others) {
    const int64_t wrong[] = {INT64_MIN, -1, 0, 77, TEXT_BYTES, INT64_MAX};
    choose_strings(MANY);
    for (int round = 0; round < 30; round++) {
        for (int64_t i = 0; i <= MANY; i++) {
            splits[i] = below(1 + ((int64_t)round * 20)) == 0 ? wrong[below(6)] : i * 20;
        }
        memset(bytes, UNTOUCHED, TEXT_BYTES + 1);
        assert_true(rt_fill_slots((rt_team){new_run(3)},
                                  (rt_slots){strings, splits, MANY, bytes, TEXT_BYTES}));
        assert_ptr_equal(memchr(bytes, UNTOUCHED, TEXT_BYTES + 1), bytes + TEXT_BYTES);
    }
}

TEST(each_width_is_read_big_endian) {
    const wf_dtype dtypes[] = {WF_UINT8, WF_INT16, WF_FLOAT32, WF_INT64};
    const int64_t length = TEXT_BYTES - 8;
    rt_string string = rt_string_of(&(rt_long_strings){long_strings}, (rt_bytes){text, length});
    for (int i = 0; i < 4; i++) {
        int64_t width = 1 << i;
        rt_rows arrays[] = {{&(int64_t){1}, dtypes[i], 1, 1},
                            {(int64_t[]){0, length}, WF_INT64, 1, 2},
                            {&string, WF_STRING, 1, 1},
                            {bytes, dtypes[i], 1, length / width}};
        assert_true(wf_rt_unpack_strings(new_run(3), arrays));
        for (int64_t j = 0; j < length; j++) {
            expected[j] = text[j ^ (width - 1)];
        }
        assert_memory_equal(bytes, expected, length);
    }
}

TEST(case_changes_in_strings_of_any_length) {
    choose_strings(MANY);
    rt_rows arrays[] = {{strings, WF_STRING, 2, MANY / 2}, {results, WF_STRING, 2, MANY / 2}};
    assert_true(wf_rt_upper_ascii(new_run(3), arrays));
    for (int64_t i = 0; i < MANY; i++) {
        rt_bytes given = rt_bytes_of_string(strings[i]);
        for (int64_t j = 0; j < given.length; j++) {
            char byte = given.data[j];
            expected[j] = (char)(byte >= 'a' && byte <= 'z' ? byte - 'a' + 'A' : byte);
        }
        assert_true(
            rt_bytes_equal(rt_bytes_of_string(results[i]), (rt_bytes){expected, given.length}));
    }
}

static void assert_joined(int64_t count, int64_t rows) {
    for (int64_t row = 0; row <= rows; row++) {
        splits[row] = row * count / rows;
    }
    rt_rows arrays[] = {{strings, WF_STRING, 1, count},
                        {splits, WF_INT64, 1, rows + 1},
                        {&(rt_string){rt_short_string((rt_bytes){"-", 1})}, WF_STRING, 1, 1},
                        {results, WF_STRING, 1, rows}};
    assert_true(wf_rt_join(new_run(3), arrays));
    for (int64_t row = 0; row < rows; row++) {
        int64_t length = 0;
        for (int64_t i = splits[row]; i < splits[row + 1]; i++) {
            rt_bytes part = rt_bytes_of_string(strings[i]);
            for (int64_t j = 0; j <= part.length; j++) {
                expected[length++] = (char)(j < part.length ? part.data[j] : '-');
            }
        }
        assert_true(rt_bytes_equal(rt_bytes_of_string(results[row]),
                                   (rt_bytes){expected, greatest(length - 1, 0)}));
    }
}

TEST(short_and_huge_strings_are_joined) {
    choose_strings(MANY);
    assert_joined(MANY, MANY / 3);
    assert_joined(MANY / 3, MANY);
    assert_joined(MANY, 1);
    strings[0] = strings[2] =
        rt_string_of(&(rt_long_strings){long_strings}, (rt_bytes){text, TEXT_BYTES});
    assert_joined(4, 1);
    assert_joined(4, 2);
}

TEST(code_points_of_each_length_are_encoded) {
    static int32_t codes[TEXT_BYTES / 4];
    int64_t count = 0;
    int64_t length = 0;
    for (int32_t code = RT_LAST_CODE_POINT; code >= 0; code -= code > 0x11000 ? 61 : 1) {
        codes[count++] = code;
        length += rt_utf8_write(U_IS_SURROGATE(code) ? RT_REPLACEMENT_CHARACTER : code,
                                expected + length);
    }
    rt_rows arrays[] = {{codes, WF_INT32, 1, count},
                        {(int64_t[]){0, count}, WF_INT64, 1, 2},
                        {&(int64_t){RT_UTF8}, WF_INT64, 1, 1},
                        {results, WF_STRING, 1, 1}};
    assert_true(wf_rt_encode(new_run(1), arrays));
    assert_true(rt_bytes_equal(rt_bytes_of_string(results[0]), (rt_bytes){expected, length}));
}

static void assert_any_byte_decides(rt_bytes given, int64_t step) {
    rt_bytes copy = {memcpy(bytes, given.data, (size_t)given.length), given.length};
    bytes[given.length] = UNTOUCHED;
    assert_true(rt_strings_equal(new_run(1), given, copy));
    assert_false(rt_strings_equal(new_run(1), given, (rt_bytes){bytes, given.length + 1}));
    for (int64_t i = given.length - 1; i >= 0; i -= step) {
        bytes[i] ^= 1;
        assert_false(rt_strings_equal(new_run(1), copy, given));
        bytes[i] ^= 1;
    }
}

TEST(strings_differ_in_any_byte_at_both_ends_of_their_memory) {
    for (int64_t length = 0; length < 40; length++) {
        assert_any_byte_decides((rt_bytes){text, length}, 1);
        assert_any_byte_decides((rt_bytes){text + TEXT_BYTES - length, length}, 1);
    }
    assert_any_byte_decides((rt_bytes){text, TEXT_BYTES}, TEXT_BYTES - RT_STRETCH);
}

TEST(fixed_point_has_the_digits_of_printf) {
    static double numbers[MANY / 4] = {0,        -0.0,    5e-324,    0.99999999,   -9.5,
                                       0.125,    0x1p-64, 0x1.8p-64, 0x1p52 - 0.5, 0x1p52,
                                       INFINITY, 1e22};
    const int64_t count = sizeof(numbers) / sizeof(*numbers);
    for (int precision = 0; precision <= 21; precision++) {
        // Few bits make ties.
        for (int64_t i = 12; i < count; i++) {
            int64_t bits = 1 + below(53);
            numbers[i] = ldexp((double)below((int64_t)1 << bits), 5 - (int)below(bits * 3));
        }
        int64_t options[RT_FORMAT_OPTION_COUNT] = {
            [RT_FORMAT_CONVERSION] = 'f', [RT_FORMAT_PRECISION] = precision};
        rt_rows arrays[] = {{numbers, WF_UINT64, 1, count},
                            {options, WF_INT64, 1, RT_FORMAT_OPTION_COUNT},
                            {results, WF_STRING, 1, count}};
        assert_true(wf_rt_format(new_run(3), arrays));
        for (int64_t i = 0; i < count; i++) {
            rt_bytes written = rt_bytes_of_string(results[i]);
            assert_int_equal(written.length, sprintf(expected, "%.*f", precision, numbers[i]));
            assert_memory_equal(written.data, expected, (size_t)written.length);
        }
    }
}

static int make_text(__attribute__((unused)) void **state) {
    char *pages =
        mmap(NULL, TEXT_BYTES + (2 * RT_PAGE_BYTES), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    text = pages + RT_PAGE_BYTES;
    assert_int_equal(mprotect(text, TEXT_BYTES, PROT_READ | PROT_WRITE), 0);
    for (int i = 0; i < TEXT_BYTES; i++) {
        text[i] = (char)('@' + below(192));
    }
    return 0;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(strings_are_laid_end_to_end),
        cmocka_unit_test(slots_cut_and_pad_their_strings),
        cmocka_unit_test(wrong_splits_write_all_the_bytes_and_no_others),
        cmocka_unit_test(each_width_is_read_big_endian),
        cmocka_unit_test(case_changes_in_strings_of_any_length),
        cmocka_unit_test(short_and_huge_strings_are_joined),
        cmocka_unit_test(code_points_of_each_length_are_encoded),
        cmocka_unit_test(strings_differ_in_any_byte_at_both_ends_of_their_memory),
        cmocka_unit_test(fixed_point_has_the_digits_of_printf),
    };
    return cmocka_run_group_tests(tests, make_text, NULL);
}
