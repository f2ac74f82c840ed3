#include <float.h>
#include <math.h>
#include <string.h>
#include <weft/eval.h>

#include "tests/support/test.h"

static const char *printed(wf_dtype dtype, wf_shape shape, const void *values) {
    static char text[8192];
    FILE *file = fmemopen(text, sizeof(text), "w");
    wf_array array = wf_array_wrap(dtype, shape, values);
    assert_int_equal(wf_array_print(&array, file, NULL), WF_OK);
    fclose(file);
    return text;
}

static const int32_t *counting(void) {
    static int32_t numbers[2000];
    for (int32_t index = 0; index < 2000; index++) {
        numbers[index] = index;
    }
    return numbers;
}

TEST(a_matrix_is_printed_in_columns_under_its_type) {
    float values[] = {0.1F, 2, 3, 4.5F, -1, -NAN};
    assert_string_equal(printed(WF_FLOAT32, WF_SHAPE(2, 3), values), "float32[2, 3]\n"
                                                                     "[[ 0.1,  2.0,  3.0],\n"
                                                                     " [ 4.5, -1.0,  nan]]\n");
}

TEST(scalars_and_empty_arrays_take_one_line) {
    assert_string_equal(printed(WF_INT8, WF_SCALAR_SHAPE, &(int8_t){-7}), "int8[] -7\n");
    assert_string_equal(printed(WF_BOOL, WF_SCALAR_SHAPE, &(bool){true}), "bool[] true\n");
    assert_string_equal(printed(WF_UINT64, WF_SCALAR_SHAPE, &(uint64_t){UINT64_MAX}),
                        "uint64[] 18446744073709551615\n");
    assert_string_equal(printed(WF_FLOAT64, WF_SHAPE(1000000, 0), NULL),
                        "float64[1000000, 0] []\n");
}

TEST(floats_have_the_fewest_digits_that_read_back) {
    const struct {
        float value;
        const char *text;
    } cases[] = {{1 / 3.0F, " 0.33333334\n"}, {-0.0F, " -0.0\n"},     {1e20F, " 1e+20\n"},
                 {FLT_TRUE_MIN, " 1e-45\n"},  {-INFINITY, " -inf\n"}, {16777216, " 16777216.0\n"}};
    for (size_t index = 0; index < sizeof(cases) / sizeof(cases[0]); index++) {
        assert_contains(printed(WF_FLOAT32, WF_SCALAR_SHAPE, &cases[index].value),
                        cases[index].text);
    }
    assert_contains(printed(WF_FLOAT64, WF_SCALAR_SHAPE, &(double){0.1 + 0.2}),
                    " 0.30000000000000004\n");
}

TEST(complex_numbers_show_both_parts) {
    double values[] = {1, 2.5, -1, -0.0, 0, NAN};
    assert_string_equal(printed(WF_COMPLEX128, WF_SHAPE(3), values),
                        "complex128[3]\n[ 1.0+2.5j, -1.0-0.0j,  0.0+nanj]\n");
}

TEST(a_blank_line_separates_matrices) {
    assert_string_equal(printed(WF_INT32, WF_SHAPE(2, 2, 1), counting()),
                        "int32[2, 2, 1]\n[[[0],\n  [1]],\n\n [[2],\n  [3]]]\n");
}

TEST(a_large_array_shows_the_ends_of_its_long_axes) {
    assert_string_equal(printed(WF_INT32, WF_SHAPE(2, 1000), counting()),
                        "int32[2, 1000]\n"
                        "[[   0,    1,    2, ...,  997,  998,  999],\n"
                        " [1000, 1001, 1002, ..., 1997, 1998, 1999]]\n");
    assert_contains(printed(WF_INT32, WF_SHAPE(1001, 1), counting()),
                    " [   2],\n ...,\n [ 998],\n");
}

TEST(a_long_row_that_is_shown_in_full_wraps) {
    const char *text = printed(WF_INT32, WF_SHAPE(1000), counting());
    assert_null(strstr(text, "..."));
    assert_contains(text, "  18,  19,\n  20,  21,");
    assert_contains(text, "998, 999]\n");
}

TEST(a_bad_array_or_stream_is_an_error) {
    wf_error error;
    wf_array array = wf_array_wrap(WF_INT32, WF_SHAPE(3), NULL);
    assert_int_equal(wf_array_print(&array, stdout, &error), WF_INVALID_ARGUMENT);
    assert_contains(error.message, "cannot print int32[3], which has NULL data");
    assert_int_equal(wf_array_print(NULL, stdout, NULL), WF_INVALID_ARGUMENT);
    array = wf_array_wrap(WF_INT32, WF_SHAPE(3), counting());
    assert_int_equal(wf_array_print(&array, NULL, NULL), WF_INVALID_ARGUMENT);
    FILE *read_only = fmemopen((char[1]){0}, 1, "r");
    assert_int_not_equal(wf_array_print(&array, read_only, &error), WF_OK);
    assert_contains(error.message, "cannot write");
    fclose(read_only);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_matrix_is_printed_in_columns_under_its_type),
        cmocka_unit_test(scalars_and_empty_arrays_take_one_line),
        cmocka_unit_test(floats_have_the_fewest_digits_that_read_back),
        cmocka_unit_test(complex_numbers_show_both_parts),
        cmocka_unit_test(a_blank_line_separates_matrices),
        cmocka_unit_test(a_large_array_shows_the_ends_of_its_long_axes),
        cmocka_unit_test(a_long_row_that_is_shown_in_full_wraps),
        cmocka_unit_test(a_bad_array_or_stream_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
