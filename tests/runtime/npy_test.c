#include <weft/npy.h>

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "tests/support/folder.h"
#include "tests/support/ops.h"

#define HEADER(descr, order, shape) \
    "{'descr': '" descr "', 'fortran_order': " order ", 'shape': " shape ", }\n"

static void write_npy(int version, const char *header, const void *data, size_t size) {
    FILE *file = fopen("a.npy", "wb");
    assert_non_null(file);
    uint32_t length = (uint32_t)strlen(header);
    fprintf(file, "\x93NUMPY%c%c", version, 0);
    fwrite(&length, version == 1 ? 2 : 4, 1, file);
    fputs(header, file);
    fwrite(data, 1, size, file);
    fclose(file);
}

static void assert_loads(const char *path, wf_array expected) {
    wf_array array;
    assert_int_equal(wf_npy_load(path, &array, NULL), WF_OK);
    assert_int_equal(array.dtype, expected.dtype);
    assert_int_equal(array.shape.rank, expected.shape.rank);
    assert_memory_equal(array.shape.sizes, expected.shape.sizes,
                        array.shape.rank * sizeof(int64_t));
    assert_memory_equal(array.data, expected.data,
                        wf_array_count(&array) * wf_dtype_size(array.dtype));
    assert_int_equal((uintptr_t)array.data % 64, 0);
    wf_array_release(&array);
}

static void assert_refused(wf_status code, const char *cause) {
    wf_array array;
    wf_error error;
    assert_int_equal(wf_npy_load("a.npy", &array, &error), code);
    assert_contains(error.message, "\"a.npy\"");
    assert_contains(error.message, cause);
    assert_null(array.data);
}

TEST(every_dtype_and_shape_reads_back) {
    const unsigned char data[6 * 16] = {1, 0, 1, 1, 0, 1, 7, 9, 11, [40] = 200, [95] = 3};
    const wf_shape shapes[] = {WF_SCALAR_SHAPE, WF_SHAPE(6), WF_SHAPE(2, 3), WF_SHAPE(4, 0),
                               WF_SHAPE(1, 1, 1, 2, 1, 1, 3, 1)};
    for (wf_dtype dtype = WF_BOOL; dtype <= WF_COMPLEX128; dtype++) {
        for (size_t i = 0; i < sizeof(shapes) / sizeof(shapes[0]); i++) {
            wf_array array = wf_array_wrap(dtype, shapes[i], data);
            assert_int_equal(wf_npy_save("a.npy", &array, NULL), WF_OK);
            assert_loads("a.npy", array);
        }
    }
}

TEST(a_saved_header_is_in_numpys_form) {
    wf_array array = wf_array_wrap(WF_UINT8, WF_SHAPE(3), "abc");
    assert_int_equal(wf_npy_save("a.npy", &array, NULL), WF_OK);
    const char *bytes = read_text("a.npy");
    assert_memory_equal(bytes, "\x93NUMPY\1\0\x76\0", 10);
    assert_contains(bytes + 10, "{'descr': '|u1', 'fortran_order': False, 'shape': (3,), }  ");
    assert_string_equal(bytes + 127, "\nabc");
}

TEST(every_version_and_spelling_of_the_header_loads) {
    const int16_t data[] = {1, -2};
    for (int version = 1; version <= 3; version++) {
        write_npy(version, HEADER("<i2", "False", "(2,)"), data, sizeof(data));
        assert_loads("a.npy", wf_array_wrap(WF_INT16, WF_SHAPE(2), data));
    }
    write_npy(1, "{\"shape\":(1L,2L),\"fortran_order\":False,\"descr\":\"=i2\"}", data,
              sizeof(data));
    assert_loads("a.npy", wf_array_wrap(WF_INT16, WF_SHAPE(1, 2), data));
}

TEST(fortran_order_becomes_row_major) {
    const int16_t columns[] = {0, 6, 2, 8, 4, 10, 1, 7, 3, 9, 5, 11};
    const int16_t rows[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11};
    write_npy(1, HEADER("<i2", "True", "(2, 3, 2)"), columns, sizeof(columns));
    assert_loads("a.npy", wf_array_wrap(WF_INT16, WF_SHAPE(2, 3, 2), rows));
    write_npy(1, HEADER("<i2", "True", "(2, 0)"), columns, 0);
    assert_loads("a.npy", wf_array_wrap(WF_INT16, WF_SHAPE(2, 0), rows));
}

TEST(big_endian_numbers_are_swapped_part_by_part) {
    write_npy(1, HEADER(">i4", "False", "(2,)"), "\0\0\1\2\xff\xff\xff\xfe", 8);
    assert_loads("a.npy", wf_array_wrap(WF_INT32, WF_SHAPE(2), (int32_t[]){258, -2}));
    write_npy(1, HEADER(">c8", "False", "()"), "\x3f\x80\0\0\xc0\0\0\0", 8);
    assert_loads("a.npy", wf_array_wrap(WF_COMPLEX64, WF_SCALAR_SHAPE, (float[]){1, -2}));
}

TEST(any_byte_but_zero_is_true) {
    write_npy(1, HEADER("|b1", "False", "(3,)"), "\0\2\xff", 3);
    assert_loads("a.npy", wf_array_wrap(WF_BOOL, WF_SHAPE(3), "\0\1\1"));
}

TEST(what_weft_lacks_is_refused_by_name) {
    const char *cases[][2] = {
        {HEADER("|O", "False", "(1,)"), "object"},
        {HEADER("<f2", "False", "(1,)"), "float16"},
        {HEADER("<M8[ns]", "False", "(1,)"), "datetime"},
        {"{'descr': [('a', '<f4')], 'fortran_order': False, 'shape': (1,)}", "structured"},
        {HEADER("<f4", "False", "(1, 1, 1, 1, 1, 1, 1, 1, 1)"), "rank 9"},
    };
    for (size_t i = 0; i < sizeof(cases) / sizeof(cases[0]); i++) {
        write_npy(1, cases[i][0], "", 0);
        assert_refused(WF_UNIMPLEMENTED, cases[i][1]);
    }
    write_npy(4, HEADER("<f4", "False", "(0,)"), "", 0);
    assert_refused(WF_UNIMPLEMENTED, "version 4");
    write_bytes("a.npy", "\x93NUMPY\1\1", 8);
    assert_refused(WF_UNIMPLEMENTED, "version 1.1");
}

TEST(a_malformed_header_is_refused) {
    const char *cases[][2] = {
        {"", "malformed"},
        {"{'descr': '<f4', 'shape': (1,)}", "malformed"},
        {"{'descr': '<f4", "malformed"},
        {HEADER("<f4", "False", "(0,)") "data", "malformed"},
        {HEADER("<f4", "Maybe", "(1,)"), "malformed"},
        {HEADER("<f4", "False", "(-1,)"), "malformed"},
        {HEADER("<f4", "False", "(99999999999999999999,)"), "malformed"},
        {HEADER("<f4", "False", "(4294967296, 4294967296)"), "overflows"},
        {HEADER("<q4", "False", "(1,)"), "'<q4' is not a NumPy dtype"},
        {HEADER("<", "False", "(1,)"), "not a NumPy dtype"},
    };
    for (size_t i = 0; i < sizeof(cases) / sizeof(cases[0]); i++) {
        write_npy(1, cases[i][0], "", 0);
        assert_refused(WF_INVALID_ARGUMENT, cases[i][1]);
    }
}

TEST(a_file_cut_anywhere_is_refused) {
    wf_array array = wf_array_wrap(WF_UINT8, WF_SHAPE(3), "abc");
    assert_int_equal(wf_npy_save("a.npy", &array, NULL), WF_OK);
    for (off_t size = 130; size >= 6; size--) {
        assert_int_equal(truncate("a.npy", size), 0);
        assert_refused(WF_DATA_LOSS, "is truncated");
    }
    write_npy(1, HEADER("<f4", "False", "(1000000000000,)"), "abcd", 4);
    assert_refused(WF_DATA_LOSS, "its data has 4 of 4000000000000 bytes");
}

TEST(a_missing_or_foreign_file_is_refused) {
    assert_refused(WF_NOT_FOUND, "No such file");
    write_text("a.npy", "");
    assert_refused(WF_INVALID_ARGUMENT, "is not a .npy file");
    write_text("a.npy", "1.0, 2.0, 3.0\n");
    assert_refused(WF_INVALID_ARGUMENT, "is not a .npy file");
}

TEST(an_archive_or_a_pickle_is_named) {
    write_text("a.npy", "PK\3\4 and the rest of an archive");
    assert_refused(WF_INVALID_ARGUMENT, "such as a .npz");
    write_text("a.npy", "\x80\4N.");
    assert_refused(WF_INVALID_ARGUMENT, "a Python pickle");
}

TEST(arrays_are_read_from_a_pipe_one_after_another) {
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    char paths[2][32];
    snprintf(paths[0], sizeof(paths[0]), "/dev/fd/%d", ends[0]);
    snprintf(paths[1], sizeof(paths[1]), "/dev/fd/%d", ends[1]);
    wf_array arrays[] = {wf_array_wrap(WF_UINT8, WF_SHAPE(1), "a"),
                         wf_array_wrap(WF_INT8, WF_SHAPE(2), "bc")};
    assert_int_equal(wf_npy_save_all((const char *[]){paths[1], paths[1]}, arrays, 2, NULL), WF_OK);
    assert_loads(paths[0], arrays[0]);
    assert_loads(paths[0], arrays[1]);
    close(ends[0]);
    close(ends[1]);
}

TEST(saving_follows_a_link) {
    write_text("a.npy", "old");
    assert_int_equal(symlink("a.npy", "link.npy"), 0);
    wf_array array = wf_array_wrap(WF_UINT8, WF_SHAPE(3), "abc");
    assert_int_equal(wf_npy_save("link.npy", &array, NULL), WF_OK);
    assert_loads("a.npy", array);
    assert_int_equal(count_entries("."), 2);
}

enum {
    LARGE_BYTES = 16 << 20
};

// Its first element is 7, and the others are a hole.
static void write_large_npy(const char *header) {
    write_npy(1, header, &(int32_t){7}, sizeof(int32_t));
    assert_int_equal(truncate("a.npy", (off_t)(10 + strlen(header) + LARGE_BYTES)), 0);
}

static bool is_mapped(const char *name) {
    FILE *maps = fopen("/proc/self/maps", "r");
    assert_non_null(maps);
    bool found = false;
    for (char line[512]; !found && fgets(line, sizeof(line), maps) != NULL;) {
        found = strstr(line, name) != NULL;
    }
    fclose(maps);
    return found;
}

#define LARGE_HEADER HEADER("<i4", "False", "(4194304,)") "  "

TEST(a_large_file_is_mapped_privately_until_the_array_is_released) {
    write_large_npy(LARGE_HEADER);
    wf_array array;
    wf_array copy;
    assert_int_equal(wf_npy_map("a.npy", &array, NULL), WF_OK);
    assert_true(is_mapped("a.npy"));
    assert_int_equal((*(int32_t *)array.data)++, 7);
    wf_array_release(&array);
    assert_int_equal(wf_npy_load("a.npy", &copy, NULL), WF_OK);
    assert_false(is_mapped("a.npy"));
    assert_int_equal(truncate("a.npy", 0), 0);
    assert_int_equal(*(int32_t *)copy.data, 7);
    wf_array_release(&copy);
}

TEST(a_mapped_array_may_be_saved_over_its_own_file) {
    write_large_npy(LARGE_HEADER);
    wf_array array;
    assert_int_equal(wf_npy_map("a.npy", &array, NULL), WF_OK);
    assert_int_equal(wf_npy_save("a.npy", &array, NULL), WF_OK);
    assert_loads("a.npy", array);
    assert_int_equal(*(int32_t *)array.data, 7);
    wf_array_release(&array);
}

TEST(a_large_file_whose_data_is_not_aligned_is_read) {
    write_large_npy(LARGE_HEADER " ");
    wf_array array;
    assert_int_equal(wf_npy_load("a.npy", &array, NULL), WF_OK);
    assert_false(is_mapped("a.npy"));
    assert_int_equal(*(int32_t *)array.data, 7);
    wf_array_release(&array);
}

TEST(several_arrays_are_saved_together_or_not_at_all) {
    wf_array arrays[] = {wf_array_wrap(WF_UINT8, WF_SHAPE(1), "a"),
                         wf_array_wrap(WF_INT8, WF_SHAPE(2), "bc")};
    assert_int_equal(wf_npy_save_all((const char *[]){"a.npy", "absent/b.npy"}, arrays, 2, NULL),
                     WF_NOT_FOUND);
    assert_int_equal(count_entries("."), 0);
    assert_int_equal(wf_npy_save_all((const char *[]){"a.npy", "b.npy"}, arrays, 2, NULL), WF_OK);
    assert_loads("a.npy", arrays[0]);
    assert_loads("b.npy", arrays[1]);
}

TEST(missing_arguments_are_errors) {
    wf_array array = {0};
    assert_int_equal(wf_npy_load(NULL, &array, NULL), WF_INVALID_ARGUMENT);
    assert_int_equal(wf_npy_load("a.npy", NULL, NULL), WF_INVALID_ARGUMENT);
    assert_int_equal(wf_npy_save("a.npy", NULL, NULL), WF_INVALID_ARGUMENT);
    assert_int_equal(wf_npy_save("a.npy", &array, NULL), WF_INVALID_ARGUMENT);
    assert_int_equal(count_entries("."), 0);
}

#define assert_loads_strings(type, literal)                           \
    do {                                                              \
        wf_array loaded;                                              \
        assert_int_equal(wf_npy_load("a.npy", &loaded, NULL), WF_OK); \
        assert_array_joined(&loaded, type, literal);                  \
        wf_array_release(&loaded);                                    \
    } while (0)

TEST(padded_bytes_and_code_points_become_strings) {
    write_npy(1, HEADER("|S3", "True", "(2, 2)"),
              "a\0b"
              "c\0\0"
              "\0\0\0"
              "def",
              12);
    assert_loads_strings("string[2, 2]", "a\0b||c|def");
    write_npy(1, HEADER("<U3", "False", "(2,)"), (uint32_t[]){0xe9, 0, 0x1f600, 0x20ac, 0, 0}, 24);
    assert_loads_strings("string[2]", "\xc3\xa9\0\xf0\x9f\x98\x80|\xe2\x82\xac");
    write_npy(1, HEADER(">U2", "False", "()"), "\0\0\0a\0\0\1\0", 8);
    assert_loads_strings("string[]", "a\xc4\x80");
    write_npy(1, HEADER("|S0", "False", "(2,)"), "", 0);
    assert_loads_strings("string[2]", "|");
    write_npy(1, HEADER("|S0", "False", "(1000000000,)"), "", 0);
    assert_refused(WF_UNIMPLEMENTED, "1000000000 strings of no width");
    write_npy(1, HEADER("<U1", "False", "(2,)"), (uint32_t[]){'a', 0xd800}, 8);
    assert_refused(WF_INVALID_ARGUMENT, "string 1 has a code point that UTF-8 cannot encode");
    write_npy(1, HEADER("|S5", "False", "(2,)"), "abc", 3);
    assert_refused(WF_DATA_LOSS, "3 of 10 bytes");
}

TEST(saved_strings_are_padded_to_the_longest) {
    wf_array array = array_of_joined(WF_SHAPE(3), JOINED("a\0b||c\0"));
    assert_int_equal(wf_npy_save("a.npy", &array, NULL), WF_OK);
    assert_contains(read_text("a.npy") + 10, "'descr': '|S3'");
    assert_loads_strings("string[3]", "a\0b||c");
    array.offsets[1] = -1;
    assert_int_equal(wf_npy_save("a.npy", &array, NULL), WF_INVALID_ARGUMENT);
    wf_array_release(&array);
}

TEST(wide_padding_reads_back) {
    enum {
        WIDTH = 100 * 1000
    };
    static char bytes[WIDTH + 1];
    memset(bytes, 'a', sizeof(bytes));
    const int64_t offsets[] = {0, 1, WIDTH + 1, WIDTH + 1};
    wf_array array = wf_array_wrap_strings(WF_SHAPE(3), bytes, sizeof(bytes), offsets);
    assert_int_equal(wf_npy_save("a.npy", &array, NULL), WF_OK);
    assert_int_equal(wf_npy_load("a.npy", &array, NULL), WF_OK);
    assert_memory_equal(array.offsets, offsets, sizeof(offsets));
    assert_memory_equal(array.data, bytes, sizeof(bytes));
    wf_array_release(&array);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FOLDER_TEST(every_dtype_and_shape_reads_back),
        FOLDER_TEST(a_saved_header_is_in_numpys_form),
        FOLDER_TEST(every_version_and_spelling_of_the_header_loads),
        FOLDER_TEST(fortran_order_becomes_row_major),
        FOLDER_TEST(big_endian_numbers_are_swapped_part_by_part),
        FOLDER_TEST(any_byte_but_zero_is_true),
        FOLDER_TEST(what_weft_lacks_is_refused_by_name),
        FOLDER_TEST(a_malformed_header_is_refused),
        FOLDER_TEST(a_file_cut_anywhere_is_refused),
        FOLDER_TEST(a_missing_or_foreign_file_is_refused),
        FOLDER_TEST(an_archive_or_a_pickle_is_named),
        FOLDER_TEST(arrays_are_read_from_a_pipe_one_after_another),
        FOLDER_TEST(saving_follows_a_link),
        FOLDER_TEST(a_large_file_is_mapped_privately_until_the_array_is_released),
        FOLDER_TEST(a_mapped_array_may_be_saved_over_its_own_file),
        FOLDER_TEST(a_large_file_whose_data_is_not_aligned_is_read),
        FOLDER_TEST(several_arrays_are_saved_together_or_not_at_all),
        FOLDER_TEST(missing_arguments_are_errors),
        FOLDER_TEST(padded_bytes_and_code_points_become_strings),
        FOLDER_TEST(saved_strings_are_padded_to_the_longest),
        FOLDER_TEST(wide_padding_reads_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
