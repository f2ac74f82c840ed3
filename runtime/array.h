// Measuring, describing and checking arrays.
#ifndef RUNTIME_ARRAY_H
#define RUNTIME_ARRAY_H

#include <weft/runtime.h>

// The bytes in an array of this type, or -1 if there can be none: the dtype, the rank or a size is
// invalid, or the sizes other than 0 multiply to more bytes than an int64_t holds. For
// strings, these are the bytes of their views.
int64_t rt_array_bytes(wf_dtype dtype, const wf_shape *shape);

// Whether elements of the dtype may start at this address.
bool rt_is_aligned(const void *data, wf_dtype dtype);

typedef struct rt_type_text {
    char text[32 + WF_MAX_RANK * sizeof("-9223372036854775808, ")];
} rt_type_text;

// As in "float32[2, 3]". It also describes a type that is invalid.
rt_type_text rt_describe_type(wf_dtype dtype, const wf_shape *shape);

// Each returns NULL if all is well, or else a clause that follows the type's text, such as "has a
// negative size". The first is about the type, and the second also about reading the elements.
const char *rt_type_fault(wf_dtype dtype, const wf_shape *shape);
const char *rt_array_fault(const wf_array *array);

typedef struct rt_fault_text {
    char text[128];
} rt_fault_text;

// As rt_array_fault(), but it also reads every offset of an array of strings.
bool rt_is_readable(const wf_array *array, rt_fault_text *fault);

// Whether the array's memory came from an allocator, and so may be written and replaced.
static inline bool rt_is_allocated(const wf_array *array) {
    return array->owner != NULL && array->owner->allocate != NULL;
}

// Whether its owner only lends it, to be read.
static inline bool rt_is_on_loan(const wf_array *array) {
    return array->owner != NULL && array->owner->allocate == NULL;
}

// An empty array takes no memory, but memcpy() and its kin still want a pointer. This one is
// aligned, and to some zeros.
void *rt_no_bytes(void);

// wf_array_allocate(), with this many bytes if the elements are strings.
wf_status rt_array_allocate(wf_array *array, wf_dtype dtype, wf_shape shape, size_t string_bytes,
                            wf_error *error);

// Gives a zeroed array `bytes` bytes, and an owner. `purpose` is as for rt_allocate().
wf_status rt_array_reserve(wf_array *array, size_t bytes, const wf_allocator *allocator,
                           const char *purpose, wf_error *error);

// Then gives it offsets for `count` strings, from its owner.
wf_status rt_array_reserve_offsets(wf_array *array, int64_t count, const char *purpose,
                                   wf_error *error);

#endif
