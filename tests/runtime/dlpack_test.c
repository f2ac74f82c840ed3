// The legacy tensors are those of Debian's dlpack.h, which must coexist with Weft's header.
#include <weft/dlpack.h>

#include <dlpack/dlpack.h>
#include <string.h>

#include "runtime/exchange/dlpack.h"
#include "tests/support/test.h"

static const int32_t numbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11};
static int deletions;

static void count_legacy(DLManagedTensor *self) {
    (void)self;
    deletions++;
}

static void count_versioned(struct DLManagedTensorVersioned *self) {
    (void)self;
    deletions++;
}

// `numbers` as int32[3, 4].
static DLManagedTensor matrix(void) {
    static int64_t sizes[2];
    sizes[0] = 3;
    sizes[1] = 4;
    deletions = 0;
    return (DLManagedTensor){{(void *)numbers, {kDLCPU, 0}, 2, {kDLInt, 32, 1}, sizes},
                             .deleter = count_legacy};
}

static rt_dl_versioned versioned_matrix(void) {
    rt_dl_versioned managed = {.major = 1, .minor = 99, .deleter = count_versioned};
    DLTensor tensor = matrix().dl_tensor;
    _Static_assert(sizeof(tensor) == sizeof(managed.tensor), "they have one layout");
    memcpy(&managed.tensor, &tensor, sizeof(tensor));
    return managed;
}

#define VERSIONED(pointer) ((struct DLManagedTensorVersioned *)(pointer))

static void assert_shares(DLManagedTensor *tensor, const void *first, wf_shape shape) {
    wf_array array;
    deletions = 0;
    assert_int_equal(wf_dlpack_import_legacy(tensor, &array, NULL), WF_OK);
    assert_ptr_equal(array.data, first);
    assert_int_equal(array.dtype, WF_INT32);
    assert_int_equal(array.shape.rank, shape.rank);
    assert_memory_equal(array.shape.sizes, shape.sizes, sizeof(shape.sizes));
    assert_int_equal(deletions, 0);
    wf_array_release(&array);
    assert_int_equal(deletions, 1);
}

static void assert_copies(DLManagedTensor *tensor, const void *expected, size_t bytes) {
    wf_array array;
    deletions = 0;
    assert_int_equal(wf_dlpack_import_legacy(tensor, &array, NULL), WF_OK);
    assert_int_equal(deletions, 1);
    assert_int_equal(array.capacity, bytes);
    assert_memory_equal(array.data, expected, bytes);
    wf_array_release(&array);
    assert_int_equal(deletions, 1);
}

static void assert_refused(DLManagedTensor *tensor, wf_status code, const char *cause) {
    wf_array array;
    wf_error error;
    assert_int_equal(wf_dlpack_import_legacy(tensor, &array, &error), code);
    assert_contains(error.message, cause);
    assert_null(array.data);
    assert_int_equal(deletions, 1);
    *tensor = matrix();
}

TEST(dense_elements_are_shared_until_the_array_is_released) {
    DLManagedTensor tensor = matrix();
    assert_shares(&tensor, numbers, WF_SHAPE(3, 4));
    tensor.dl_tensor.device.device_type = kDLCUDAHost;
    tensor.dl_tensor.strides = (int64_t[]){INT64_MAX, 1};
    tensor.dl_tensor.shape[0] = 1;
    tensor.dl_tensor.byte_offset = 8;
    assert_shares(&tensor, numbers + 2, WF_SHAPE(1, 4));
    tensor.dl_tensor.ndim = 0;
    tensor.dl_tensor.shape = NULL;
    assert_shares(&tensor, numbers + 2, WF_SCALAR_SHAPE);
}

TEST(lanes_become_a_last_axis) {
    DLManagedTensor tensor = matrix();
    tensor.dl_tensor.ndim = 1;
    tensor.dl_tensor.dtype.lanes = 2;
    assert_shares(&tensor, numbers, WF_SHAPE(3, 2));
    tensor.dl_tensor.strides = (int64_t[]){2};
    assert_copies(&tensor, (int32_t[]){0, 1, 4, 5, 8, 9}, 24);
}

TEST(other_layouts_are_copied) {
    DLManagedTensor tensor = matrix();
    tensor.dl_tensor.strides = (int64_t[]){1, 3};
    assert_copies(&tensor, (int32_t[]){0, 3, 6, 9, 1, 4, 7, 10, 2, 5, 8, 11}, 48);
    tensor.dl_tensor.strides = (int64_t[]){-2, 0};
    tensor.dl_tensor.byte_offset = 20;
    assert_copies(&tensor, (int32_t[]){5, 5, 5, 5, 3, 3, 3, 3, 1, 1, 1, 1}, 48);
    tensor.dl_tensor.ndim = 0;
    tensor.dl_tensor.byte_offset = 3;
    assert_copies(&tensor, &(int32_t){256}, 4);
}

TEST(bools_are_copied_if_a_byte_is_above_one) {
    DLManagedTensor tensor = matrix();
    tensor.dl_tensor.dtype = (DLDataType){RT_DL_BOOL, 8, 1};
    assert_copies(&tensor, (bool[12]){[4] = true, [8] = true}, 12);
}

TEST(an_empty_tensor_needs_no_data_and_any_tensor_no_deleter) {
    DLManagedTensor tensor = matrix();
    wf_array array;
    tensor.deleter = NULL;
    assert_int_equal(wf_dlpack_import_legacy(&tensor, &array, NULL), WF_OK);
    wf_array_release(&array);
    tensor = matrix();
    tensor.dl_tensor.shape[1] = 0;
    tensor.dl_tensor.data = NULL;
    assert_copies(&tensor, "", 0);
}

TEST(what_weft_lacks_is_refused_and_deleted) {
    DLManagedTensor tensor = matrix();
    tensor.dl_tensor.device.device_type = kDLCUDA;
    assert_refused(&tensor, WF_UNIMPLEMENTED, "device of type 2");
    tensor.dl_tensor.dtype = (DLDataType){kDLFloat, 16, 1};
    assert_refused(&tensor, WF_UNIMPLEMENTED, "of float16");
    tensor.dl_tensor.dtype = (DLDataType){kDLBfloat, 16, 1};
    assert_refused(&tensor, WF_UNIMPLEMENTED, "of bfloat16");
    tensor.dl_tensor.dtype = (DLDataType){kDLOpaqueHandle, 0, 1};
    assert_refused(&tensor, WF_UNIMPLEMENTED, "of handle0");
    tensor.dl_tensor.dtype.bits = 12;
    assert_refused(&tensor, WF_UNIMPLEMENTED, "of int12");
    tensor.dl_tensor.dtype.code = 10;
    assert_refused(&tensor, WF_UNIMPLEMENTED, "type code 10");
    tensor.dl_tensor.ndim = 9;
    assert_refused(&tensor, WF_UNIMPLEMENTED, "rank 9");
}

TEST(a_malformed_tensor_is_refused_and_deleted) {
    DLManagedTensor tensor = matrix();
    tensor.dl_tensor.shape = NULL;
    assert_refused(&tensor, WF_INVALID_ARGUMENT, "no shape");
    tensor.dl_tensor.shape[0] = -3;
    assert_refused(&tensor, WF_INVALID_ARGUMENT, "int32[-3, 4] has a negative size");
    tensor.dl_tensor.data = NULL;
    assert_refused(&tensor, WF_INVALID_ARGUMENT, "NULL data");
    tensor.dl_tensor.strides = (int64_t[]){INT64_MAX / 4, 1};
    assert_refused(&tensor, WF_INVALID_ARGUMENT, "strides that overflow");
    assert_int_equal(wf_dlpack_import_legacy(&tensor, NULL, NULL), WF_INVALID_ARGUMENT);
    assert_int_equal(deletions, 1);
    assert_int_equal(wf_dlpack_import(NULL, &(wf_array){0}, NULL), WF_INVALID_ARGUMENT);
}

TEST(only_the_major_version_must_match) {
    rt_dl_versioned tensor = versioned_matrix();
    wf_array array;
    wf_error error;
    assert_int_equal(wf_dlpack_import(VERSIONED(&tensor), &array, NULL), WF_OK);
    assert_ptr_equal(array.data, numbers);
    wf_array_release(&array);
    tensor.major = 2;
    assert_int_equal(wf_dlpack_import(VERSIONED(&tensor), &array, &error), WF_UNIMPLEMENTED);
    assert_contains(error.message, "DLPack 2.99");
    assert_int_equal(deletions, 2);
}

TEST(an_imported_array_is_replaced_and_not_written) {
    DLManagedTensor tensor = matrix();
    wf_store *store = wf_store_new();
    wf_array array = wf_array_wrap(WF_INT32, WF_SCALAR_SHAPE, &numbers[7]);
    assert_int_equal(wf_store_set(store, "seven", &array, NULL), WF_OK);
    assert_int_equal(wf_dlpack_import_legacy(&tensor, &array, NULL), WF_OK);
    assert_int_equal(wf_store_get(store, "seven", &array, NULL), WF_OK);
    assert_int_equal(deletions, 1);
    assert_int_equal(*(int32_t *)array.data, 7);
    wf_array_release(&array);
    wf_store_free(store);
}

TEST(only_a_writable_dense_tensor_is_an_output) {
    rt_dl_versioned tensor = versioned_matrix();
    DLManagedTensor legacy = matrix();
    wf_array output;
    wf_error error;
    assert_int_equal(wf_dlpack_wrap(VERSIONED(&tensor), &output, NULL), WF_OK);
    assert_true(output.data == numbers && output.capacity == 48 && output.owner == NULL);
    assert_int_equal(wf_dlpack_wrap_legacy(&legacy, &output, NULL), WF_OK);
    assert_ptr_equal(output.data, numbers);
    tensor.flags = RT_DL_READ_ONLY;
    assert_int_equal(wf_dlpack_wrap(VERSIONED(&tensor), &output, &error), WF_INVALID_ARGUMENT);
    assert_contains(error.message, "read-only");
    legacy.dl_tensor.strides = (int64_t[]){1, 3};
    assert_int_equal(wf_dlpack_wrap_legacy(&legacy, &output, &error), WF_INVALID_ARGUMENT);
    assert_contains(error.message, "not dense");
    assert_int_equal(deletions, 0);
}

TEST(an_export_takes_the_array_and_describes_it) {
    wf_array array;
    assert_int_equal(wf_array_allocate(&array, WF_COMPLEX128, WF_SHAPE(2, 3), NULL), WF_OK);
    const void *data = array.data;
    DLManagedTensor *managed = NULL;
    assert_int_equal(wf_dlpack_export_legacy(&array, &managed, NULL), WF_OK);
    const DLTensor *tensor = &managed->dl_tensor;
    assert_null(array.data);
    assert_ptr_equal(tensor->data, data);
    assert_true(tensor->device.device_type == kDLCPU && tensor->ndim == 2);
    assert_memory_equal(&tensor->dtype, (&(DLDataType){kDLComplex, 128, 1}), sizeof(DLDataType));
    assert_memory_equal(tensor->shape, ((int64_t[]){2, 3}), 16);
    assert_memory_equal(tensor->strides, ((int64_t[]){3, 1}), 16);
    managed->deleter(managed);
}

TEST(memory_that_is_not_wefts_leaves_as_read_only_or_as_a_copy) {
    DLManagedTensor source = matrix();
    wf_array array;
    struct DLManagedTensorVersioned *tensor = NULL;
    assert_int_equal(wf_dlpack_import_legacy(&source, &array, NULL), WF_OK);
    assert_int_equal(wf_dlpack_export(&array, &tensor, NULL), WF_OK);
    const rt_dl_versioned *managed = (rt_dl_versioned *)tensor;
    assert_true(managed->flags == RT_DL_READ_ONLY && managed->tensor.data == numbers);

    DLManagedTensor *legacy = NULL;
    assert_int_equal(wf_dlpack_import(tensor, &array, NULL), WF_OK);
    assert_int_equal(deletions, 0);
    assert_int_equal(wf_dlpack_export_legacy(&array, &legacy, NULL), WF_OK);
    assert_int_equal(deletions, 1);
    assert_ptr_not_equal(legacy->dl_tensor.data, numbers);
    assert_memory_equal(legacy->dl_tensor.data, numbers, sizeof(numbers));
    legacy->deleter(legacy);
}

TEST(a_failed_export_leaves_the_array) {
    wf_array array = wf_array_wrap_strings(WF_SHAPE(1), "a", 1, (int64_t[]){0, 1});
    struct DLManagedTensorVersioned *tensor = VERSIONED(&array);
    wf_error error;
    assert_int_equal(wf_dlpack_export(&array, &tensor, &error), WF_UNIMPLEMENTED);
    assert_contains(error.message, "DLPack has no strings");
    assert_true(tensor == NULL && array.dtype == WF_STRING);
    assert_int_equal(wf_dlpack_export(&(wf_array){0}, &tensor, NULL), WF_INVALID_ARGUMENT);
    assert_int_equal(wf_dlpack_export_legacy(&array, NULL, NULL), WF_INVALID_ARGUMENT);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(dense_elements_are_shared_until_the_array_is_released),
        cmocka_unit_test(lanes_become_a_last_axis),
        cmocka_unit_test(other_layouts_are_copied),
        cmocka_unit_test(bools_are_copied_if_a_byte_is_above_one),
        cmocka_unit_test(an_empty_tensor_needs_no_data_and_any_tensor_no_deleter),
        cmocka_unit_test(what_weft_lacks_is_refused_and_deleted),
        cmocka_unit_test(a_malformed_tensor_is_refused_and_deleted),
        cmocka_unit_test(only_the_major_version_must_match),
        cmocka_unit_test(an_imported_array_is_replaced_and_not_written),
        cmocka_unit_test(only_a_writable_dense_tensor_is_an_output),
        cmocka_unit_test(an_export_takes_the_array_and_describes_it),
        cmocka_unit_test(memory_that_is_not_wefts_leaves_as_read_only_or_as_a_copy),
        cmocka_unit_test(a_failed_export_leaves_the_array),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
