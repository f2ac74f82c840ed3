#include "runtime/array.h"

#include <inttypes.h>
#include <stdalign.h>
#include <stdio.h>
#include <string.h>

#include "runtime/abi.h"
#include "runtime/dtype.h"
#include "runtime/error.h"
#include "runtime/memory.h"

static bool has_valid_rank(const wf_shape *shape) {
    return shape->rank >= 0 && shape->rank <= WF_MAX_RANK;
}

int64_t rt_array_bytes(wf_dtype dtype, const wf_shape *shape) {
    int64_t bytes = (int64_t)wf_dtype_size(dtype);
    if (bytes == 0 || !has_valid_rank(shape)) {
        return -1;
    }
    bool is_empty = false;
    for (int axis = 0; axis < shape->rank; axis++) {
        int64_t size = shape->sizes[axis];
        if (size == 0) {
            is_empty = true;
        } else if (size < 0 || __builtin_mul_overflow(bytes, size, &bytes)) {
            return -1;
        }
    }
    return is_empty ? 0 : bytes;
}

bool rt_is_aligned(const void *data, wf_dtype dtype) {
    return ((uintptr_t)data & (rt_part_size(dtype) - 1)) == 0;
}

rt_type_text rt_describe_type(wf_dtype dtype, const wf_shape *shape) {
    rt_type_text type;
    char *next = type.text;
    const char *end = type.text + sizeof(type.text);
    const char *name = wf_dtype_name(dtype);
    next += name != NULL ? snprintf(next, (size_t)(end - next), "%s[", name)
                         : snprintf(next, (size_t)(end - next), "<dtype %d>[", (int)dtype);
    if (!has_valid_rank(shape)) {
        snprintf(next, (size_t)(end - next), "<rank %d>]", shape->rank);
        return type;
    }
    for (int axis = 0; axis < shape->rank; axis++) {
        next += snprintf(next, (size_t)(end - next), "%s%" PRId64, axis == 0 ? "" : ", ",
                         shape->sizes[axis]);
    }
    snprintf(next, (size_t)(end - next), "]");
    return type;
}

const char *rt_type_fault(wf_dtype dtype, const wf_shape *shape) {
    if (rt_array_bytes(dtype, shape) >= 0) {
        return NULL;
    }
    if (wf_dtype_size(dtype) == 0) {
        return "has no valid dtype";
    }
    if (!has_valid_rank(shape)) {
        return "has a rank that is negative or above WF_MAX_RANK";
    }
    for (int axis = 0; axis < shape->rank; axis++) {
        if (shape->sizes[axis] < 0) {
            return "has a negative size";
        }
    }
    return "has sizes whose product overflows";
}

static const char *strings_fault(const wf_array *array) {
    if (array->offsets == NULL) {
        return "has NULL offsets: make it with wf_array_wrap_strings()";
    }
    if (!rt_is_aligned(array->offsets, WF_INT64)) {
        return "has offsets that are not aligned for int64";
    }
    if (array->offset_capacity <= (size_t)wf_array_count(array)) {
        return "needs more offsets than its offset_capacity, which wf_array_wrap_strings() sets";
    }
    return array->data == NULL && array->capacity > 0 ? "has NULL data" : NULL;
}

const char *rt_array_fault(const wf_array *array) {
    int64_t bytes = rt_array_bytes(array->dtype, &array->shape);
    if (bytes <= 0) {
        return rt_type_fault(array->dtype, &array->shape);
    }
    if (array->dtype == WF_STRING) {
        return strings_fault(array);
    }
    if (array->data == NULL) {
        return "has NULL data";
    }
    if (!rt_is_aligned(array->data, array->dtype)) {
        return "has data that is not aligned for its dtype";
    }
    if (array->capacity < (size_t)bytes) {
        return "needs more bytes than its capacity, which wf_array_wrap() sets";
    }
    return NULL;
}

bool rt_is_readable(const wf_array *array, rt_fault_text *fault) {
    const char *simple = rt_array_fault(array);
    if (simple != NULL) {
        snprintf(fault->text, sizeof(fault->text), "%s", simple);
        return false;
    }
    int64_t count = array->dtype == WF_STRING ? wf_array_count(array) : 0;
    for (int64_t index = 0; count > 0 && index <= count; index++) {
        int64_t offset = array->offsets[index];
        bool falls = index > 0 && offset < array->offsets[index - 1];
        if (offset < 0 || falls) {
            snprintf(fault->text, sizeof(fault->text),
                     "has offsets that %s: offset %" PRId64 " is %" PRId64,
                     offset < 0 ? "are negative" : "decrease", index, offset);
            return false;
        }
        if ((size_t)offset > array->capacity) {
            snprintf(fault->text, sizeof(fault->text),
                     "has offsets past its %zu bytes: offset %" PRId64 " is %" PRId64,
                     array->capacity, index, offset);
            return false;
        }
    }
    return true;
}

void *rt_no_bytes(void) {
    static alignas(RT_ALIGNMENT) char zeros[RT_ALIGNMENT];
    return zeros;
}

wf_status rt_array_reserve(wf_array *array, size_t bytes, const wf_allocator *allocator,
                           const char *purpose, wf_error *error) {
    void *data = rt_no_bytes();
    wf_status status = bytes == 0 ? WF_OK : rt_allocate(allocator, bytes, purpose, &data, error);
    if (status == WF_OK) {
        array->data = data;
        array->capacity = bytes;
        array->owner = allocator;
    }
    return status;
}

wf_status rt_array_reserve_offsets(wf_array *array, int64_t count, const char *purpose,
                                   wf_error *error) {
    void *offsets = NULL;
    wf_status status =
        rt_allocate(array->owner, ((size_t)count + 1) * sizeof(int64_t), purpose, &offsets, error);
    if (status == WF_OK) {
        array->offsets = offsets;
        array->offset_capacity = (size_t)count + 1;
    }
    return status;
}

wf_array wf_array_wrap(wf_dtype dtype, wf_shape shape, const void *data) {
    int64_t bytes = rt_array_bytes(dtype, &shape);
    // An invalid type is reported where the array is used.
    size_t capacity = bytes < 0 ? 0 : (size_t)bytes;
    return (wf_array){.dtype = dtype, .shape = shape, .data = (void *)data, .capacity = capacity};
}

wf_array wf_array_buffer(void *data, size_t capacity) {
    return (wf_array){.data = data, .capacity = capacity};
}

wf_status rt_array_allocate(wf_array *array, wf_dtype dtype, wf_shape shape, size_t string_bytes,
                            wf_error *error) {
    if (array == NULL) {
        return rt_error(error, WF_INVALID_ARGUMENT, "the array to allocate is NULL");
    }
    *array = (wf_array){0};
    int64_t bytes = rt_array_bytes(dtype, &shape);
    if (bytes < 0) {
        return rt_error(error, WF_INVALID_ARGUMENT, "cannot allocate %s, which %s",
                        rt_describe_type(dtype, &shape).text, rt_type_fault(dtype, &shape));
    }
    array->dtype = dtype;
    array->shape = shape;
    wf_status status = rt_array_reserve(array, dtype == WF_STRING ? string_bytes : (size_t)bytes,
                                        &rt_heap, "an array", error);
    if (status == WF_OK && dtype == WF_STRING) {
        status = rt_array_reserve_offsets(array, wf_array_count(array), "an array", error);
    }
    if (status != WF_OK) {
        wf_array_release(array);
        return status;
    }
    if (array->offsets != NULL) {
        memset(array->offsets, 0, array->offset_capacity * sizeof(int64_t));
    }
    return rt_succeed(error);
}

wf_status wf_array_allocate(wf_array *array, wf_dtype dtype, wf_shape shape, wf_error *error) {
    return rt_array_allocate(array, dtype, shape, 0, error);
}

wf_status wf_array_allocate_strings(wf_array *array, wf_shape shape, size_t byte_count,
                                    wf_error *error) {
    return rt_array_allocate(array, WF_STRING, shape, byte_count, error);
}

int64_t wf_array_count(const wf_array *array) {
    int64_t bytes = array == NULL ? 0 : rt_array_bytes(array->dtype, &array->shape);
    return bytes <= 0 ? 0 : bytes / (int64_t)wf_dtype_size(array->dtype);
}

void wf_array_release(wf_array *array) {
    if (array == NULL) {
        return;
    }
    // The end of a loan may free its owner.
    bool has_own_offsets = rt_is_allocated(array) && array->offsets != NULL;
    if (array->owner != NULL && (array->capacity > 0 || rt_is_on_loan(array))) {
        array->owner->release(array->owner->context, array->data, array->capacity);
    }
    if (has_own_offsets) {
        array->owner->release(array->owner->context, array->offsets,
                              array->offset_capacity * sizeof(int64_t));
    }
    *array = (wf_array){0};
}

// Strings ---------------------------------------------------------------------------------------

wf_array wf_array_wrap_strings(wf_shape shape, const void *bytes, size_t byte_count,
                               const int64_t *offsets) {
    wf_array array = {WF_STRING, shape, (void *)bytes, byte_count, .offsets = (int64_t *)offsets};
    array.offset_capacity = offsets == NULL ? 0 : (size_t)wf_array_count(&array) + 1;
    return array;
}

static size_t given_length(const char *const *strings, const size_t *lengths, int64_t index) {
    return lengths != NULL ? lengths[index] : strlen(strings[index]);
}

wf_status wf_array_from_strings(wf_array *array, wf_shape shape, const char *const *strings,
                                const size_t *lengths, wf_error *error) {
    if (array != NULL) {
        *array = (wf_array){0};
    }
    int64_t count = wf_array_count(&(wf_array){WF_STRING, shape});
    int64_t total = 0;
    for (int64_t index = 0; index < count; index++) {
        if (strings == NULL ||
            (strings[index] == NULL && (lengths == NULL || lengths[index] > 0))) {
            return rt_error(error, WF_INVALID_ARGUMENT, "string %" PRId64 " is NULL", index);
        }
        if (__builtin_add_overflow(total, given_length(strings, lengths, index), &total)) {
            return rt_error(error, WF_INVALID_ARGUMENT, "the lengths of the strings overflow");
        }
    }
    wf_status status = wf_array_allocate_strings(array, shape, (size_t)total, error);
    int64_t *offsets = array == NULL ? NULL : array->offsets; // NULL after a failure
    for (int64_t index = 0; offsets != NULL && index < count; index++) {
        size_t length = given_length(strings, lengths, index);
        if (length > 0) {
            memcpy((char *)array->data + offsets[index], strings[index], length);
        }
        offsets[index + 1] = offsets[index] + (int64_t)length;
    }
    return status;
}

const char *wf_array_string(const wf_array *array, int64_t index, size_t *length) {
    bool exists = index >= 0 && index < wf_array_count(array) && array->dtype == WF_STRING &&
                  strings_fault(array) == NULL;
    int64_t start = exists ? array->offsets[index] : -1;
    int64_t end = exists ? array->offsets[index + 1] : -1;
    bool is_valid = start >= 0 && end >= start && (size_t)end <= array->capacity;
    if (length != NULL) {
        *length = is_valid ? (size_t)(end - start) : 0;
    }
    if (!is_valid) {
        return NULL;
    }
    return end == start ? "" : (const char *)array->data + start;
}
