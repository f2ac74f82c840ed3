#include <string.h>
#include <weft/runtime.h>

#include "tests/support/test.h"

TEST(statuses_and_dtypes_have_names) {
    assert_string_equal(wf_status_name(WF_OK), "OK");
    assert_string_equal(wf_status_name(WF_UNAUTHENTICATED), "UNAUTHENTICATED");
    assert_string_equal(wf_status_name(WF_UNAUTHENTICATED + 1), "UNKNOWN");
    assert_string_equal(wf_dtype_name(WF_COMPLEX64), "complex64");
    assert_int_equal(wf_dtype_size(WF_COMPLEX64), 8);
    assert_null(wf_dtype_name(WF_NO_DTYPE));
    assert_int_equal(wf_dtype_size(WF_STRING + 1), 0);
}

TEST(a_wrapped_array_borrows_its_data) {
    double values[6] = {0};
    wf_array array = wf_array_wrap(WF_FLOAT64, WF_SHAPE(2, 3), values);
    assert_ptr_equal(array.data, values);
    assert_int_equal(array.capacity, sizeof(values));
    assert_int_equal(wf_array_count(&array), 6);
    assert_null(array.owner);
    wf_array_release(&array);
    assert_null(array.data);
    assert_int_equal(wf_array_count(&array), 0);
    wf_array_release(&array);
    wf_array_release(NULL);
}

TEST(allocated_arrays_are_aligned_at_every_size) {
    const int64_t counts[] = {0, 1, 63, 1000, 5 << 20};
    for (size_t index = 0; index < sizeof(counts) / sizeof(counts[0]); index++) {
        wf_array array;
        assert_int_equal(wf_array_allocate(&array, WF_UINT8, WF_SHAPE(counts[index]), NULL), WF_OK);
        assert_non_null(array.data);
        assert_int_equal((uintptr_t)array.data % 64, 0);
        assert_int_equal(wf_array_count(&array), counts[index]);
        memset(array.data, 1, array.capacity);
        wf_array_release(&array);
    }
}

static void assert_refused(wf_dtype dtype, wf_shape shape, wf_status code, const char *cause) {
    wf_array array;
    wf_error error;
    assert_int_equal(wf_array_allocate(&array, dtype, shape, &error), code);
    assert_contains(error.message, cause);
    assert_null(array.data);
}

TEST(an_impossible_array_is_refused_with_the_reason) {
    const int64_t huge = (int64_t)1 << 40;
    assert_refused(WF_NO_DTYPE, WF_SHAPE(1), WF_INVALID_ARGUMENT, "no valid dtype");
    assert_refused(WF_BOOL, (wf_shape){.rank = 9}, WF_INVALID_ARGUMENT, "bool[<rank 9>]");
    assert_refused(WF_INT8, WF_SHAPE(2, -1), WF_INVALID_ARGUMENT, "int8[2, -1], which has a neg");
    assert_refused(WF_INT8, WF_SHAPE(huge, huge), WF_INVALID_ARGUMENT, "overflows");
    assert_refused(WF_INT8, WF_SHAPE(0, huge, huge), WF_INVALID_ARGUMENT, "overflows");
    assert_refused(WF_INT8, WF_SHAPE(INT64_MAX), WF_RESOURCE_EXHAUSTED,
                   "9223372036854775807 bytes");
    assert_int_equal(wf_array_allocate(NULL, WF_INT8, WF_SCALAR_SHAPE, NULL), WF_INVALID_ARGUMENT);
}

TEST(a_large_block_serves_the_next_array_of_its_size_and_no_larger_one) {
    const int64_t count = 40 << 20; // malloc() would map this afresh, and so clear it
    wf_array array;
    assert_int_equal(wf_array_allocate(&array, WF_INT8, WF_SHAPE(count), NULL), WF_OK);
    ((char *)array.data)[count - 1] = 7;
    wf_array_release(&array);
    assert_int_equal(wf_array_allocate(&array, WF_INT8, WF_SHAPE(count), NULL), WF_OK);
    assert_int_equal(((char *)array.data)[count - 1], 7);
    wf_array_release(&array);
    assert_int_equal(wf_array_allocate(&array, WF_INT8, WF_SHAPE(2 * count), NULL), WF_OK);
    memset(array.data, 1, 2 * count);
    wf_array_release(&array);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(statuses_and_dtypes_have_names),
        cmocka_unit_test(a_wrapped_array_borrows_its_data),
        cmocka_unit_test(allocated_arrays_are_aligned_at_every_size),
        cmocka_unit_test(a_large_block_serves_the_next_array_of_its_size_and_no_larger_one),
        cmocka_unit_test(an_impossible_array_is_refused_with_the_reason),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
