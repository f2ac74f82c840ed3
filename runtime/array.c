#include "runtime/array.h"

#include <inttypes.h>
#include <stdalign.h>
#include <stdio.h>

#include "runtime/abi.h"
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
    size_t size = wf_dtype_size(dtype);
    size_t alignment = dtype == WF_COMPLEX64 || dtype == WF_COMPLEX128 ? size / 2 : size;
    return ((uintptr_t)data & (alignment - 1)) == 0;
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

const char *rt_array_fault(const wf_array *array) {
    int64_t bytes = rt_array_bytes(array->dtype, &array->shape);
    if (bytes <= 0) {
        return rt_type_fault(array->dtype, &array->shape);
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

wf_status rt_array_reserve(wf_array *array, size_t bytes, const wf_allocator *allocator,
                           const char *purpose, wf_error *error) {
    // An empty array takes no memory, but memcpy() and its kin still want a pointer to some.
    static alignas(RT_ALIGNMENT) char nothing[RT_ALIGNMENT];
    void *data = nothing;
    wf_status status = bytes == 0 ? WF_OK : rt_allocate(allocator, bytes, purpose, &data, error);
    if (status == WF_OK) {
        array->data = data;
        array->capacity = bytes;
        array->owner = allocator;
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

wf_status wf_array_allocate(wf_array *array, wf_dtype dtype, wf_shape shape, wf_error *error) {
    if (array == NULL) {
        return rt_error(error, WF_INVALID_ARGUMENT, "the array to allocate is NULL");
    }
    *array = (wf_array){0};
    int64_t bytes = rt_array_bytes(dtype, &shape);
    if (bytes < 0) {
        return rt_error(error, WF_INVALID_ARGUMENT, "cannot allocate %s, which %s",
                        rt_describe_type(dtype, &shape).text, rt_type_fault(dtype, &shape));
    }
    wf_status status = rt_array_reserve(array, (size_t)bytes, &rt_heap, "an array", error);
    if (status != WF_OK) {
        return status;
    }
    array->dtype = dtype;
    array->shape = shape;
    return rt_succeed(error);
}

int64_t wf_array_count(const wf_array *array) {
    int64_t bytes = array == NULL ? 0 : rt_array_bytes(array->dtype, &array->shape);
    return bytes <= 0 ? 0 : bytes / (int64_t)wf_dtype_size(array->dtype);
}

void wf_array_release(wf_array *array) {
    if (array == NULL) {
        return;
    }
    if (array->owner != NULL && array->capacity > 0) {
        array->owner->release(array->owner->context, array->data, array->capacity);
    }
    *array = (wf_array){0};
}
