// DLPack in both directions. The two kinds of managed tensor differ only in what surrounds their
// rt_dl_tensor, so each public function is a few lines around one that serves both.
#include "runtime/exchange/dlpack.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/array.h"
#include "runtime/dtype.h"
#include "runtime/error.h"
#include "runtime/exchange/layout.h"

// Weft has none of those without an rt_kind.
static const struct {
    const char *name;
    rt_kind kind;
} types[] = {
    [RT_DL_INT] = {"int", RT_SIGNED_KIND},
    [RT_DL_UINT] = {"uint", RT_UNSIGNED_KIND},
    [RT_DL_FLOAT] = {"float", RT_FLOAT_KIND},
    [RT_DL_HANDLE] = {"handle"},
    [RT_DL_BFLOAT] = {"bfloat"},
    [RT_DL_COMPLEX] = {"complex", RT_COMPLEX_KIND},
    [RT_DL_BOOL] = {"bool", RT_BOOLEAN_KIND},
};

static wf_status out_of_memory(wf_error *error) {
    return rt_error(error, WF_RESOURCE_EXHAUSTED, "cannot allocate memory for a DLPack tensor");
}

// Reading a tensor ------------------------------------------------------------------------------

// A tensor's elements. The array describes them truly only if the items are row-major.
typedef struct view {
    wf_array array;
    rt_strided items;
} view;

static wf_status read_dtype(const rt_dl_tensor *tensor, wf_dtype *dtype, wf_error *error) {
    if (tensor->type_code >= sizeof(types) / sizeof(types[0])) {
        return rt_error(error, WF_UNIMPLEMENTED,
                        "DLPack tensors with the type code %d, of %d bits, are not supported",
                        tensor->type_code, tensor->bits);
    }
    *dtype = rt_dtype_of(types[tensor->type_code].kind, tensor->bits / CHAR_BIT);
    if (*dtype == WF_NO_DTYPE || tensor->bits % CHAR_BIT != 0) {
        return rt_error(error, WF_UNIMPLEMENTED, "DLPack tensors of %s%d are not supported",
                        types[tensor->type_code].name, tensor->bits);
    }
    return WF_OK;
}

// The lanes of a vector type become a last axis.
static wf_status read_shape(const rt_dl_tensor *tensor, wf_shape *shape, wf_error *error) {
    if (tensor->rank < 0 || (tensor->rank > 0 && tensor->sizes == NULL) || tensor->lanes == 0) {
        return rt_error(error, WF_INVALID_ARGUMENT,
                        "the DLPack tensor has a negative rank, no shape or no lanes");
    }
    int64_t rank = (int64_t)tensor->rank + (tensor->lanes > 1);
    if (rank > WF_MAX_RANK) {
        return rt_error(error, WF_UNIMPLEMENTED,
                        "the DLPack tensor's rank %" PRId64 " is above the limit of %d", rank,
                        WF_MAX_RANK);
    }
    shape->rank = (int)rank;
    for (int axis = 0; axis < rank; axis++) {
        shape->sizes[axis] = axis < tensor->rank ? tensor->sizes[axis] : tensor->lanes;
    }
    return WF_OK;
}

// Returns false if an element's address would overflow.
static bool read_steps(const rt_dl_tensor *tensor, rt_strided *items) {
    int64_t dense_step = items->item_size;
    for (int axis = items->shape.rank - 1; axis >= 0; axis--) {
        int64_t size = items->shape.sizes[axis];
        int64_t *step = &items->steps[axis];
        int64_t reach = 0;
        *step = dense_step;
        dense_step *= size;
        if (tensor->strides != NULL && axis < tensor->rank && size > 1 &&
            (__builtin_mul_overflow(tensor->strides[axis], items->item_size * tensor->lanes,
                                    step) ||
             __builtin_mul_overflow(*step, size, &reach))) {
            return false;
        }
    }
    return true;
}

static const char *read_elements(const rt_dl_tensor *tensor, wf_dtype dtype, wf_shape shape,
                                 view *found) {
    int64_t bytes = rt_array_bytes(dtype, &shape);
    if (bytes < 0) {
        return rt_type_fault(dtype, &shape);
    }
    if (bytes > 0 && tensor->data == NULL) {
        return "has NULL data";
    }
    const char *first = bytes == 0 ? NULL : (const char *)tensor->data + tensor->byte_offset;
    *found =
        (view){wf_array_wrap(dtype, shape, first), {first, (int64_t)wf_dtype_size(dtype), shape}};
    return bytes == 0 || read_steps(tensor, &found->items) ? NULL : "has strides that overflow";
}

static wf_status read_tensor(const rt_dl_tensor *tensor, view *found, wf_error *error) {
    if (tensor->device_type != RT_DL_CPU && tensor->device_type != RT_DL_CUDA_HOST &&
        tensor->device_type != RT_DL_ROCM_HOST) {
        return rt_error(error, WF_UNIMPLEMENTED,
                        "the DLPack tensor is on a device of type %" PRId32 ": move it to the CPU",
                        tensor->device_type);
    }
    wf_dtype dtype = WF_NO_DTYPE;
    wf_shape shape = {0};
    wf_status status = read_dtype(tensor, &dtype, error);
    if (status == WF_OK) {
        status = read_shape(tensor, &shape, error);
    }
    if (status != WF_OK) {
        return status;
    }
    const char *fault = read_elements(tensor, dtype, shape, found);
    return fault == NULL ? rt_succeed(error)
                         : rt_error(error, WF_INVALID_ARGUMENT, "the DLPack tensor %s %s",
                                    rt_describe_type(dtype, &shape).text, fault);
}

static bool is_in_place(const view *found) {
    return rt_is_row_major(&found->items) && rt_is_aligned(found->array.data, found->array.dtype);
}

static wf_status check_arguments(const void *tensor, wf_array *array, wf_error *error) {
    if (array != NULL) {
        *array = (wf_array){0};
    }
    if (tensor == NULL || array == NULL) {
        rt_error(error, WF_INVALID_ARGUMENT, "the DLPack tensor or the array is NULL");
        return WF_INVALID_ARGUMENT;
    }
    return WF_OK;
}

static wf_status check_versioned(const rt_dl_versioned *managed, wf_array *array, wf_error *error) {
    wf_status status = check_arguments(managed, array, error);
    if (status == WF_OK && managed->major != RT_DL_MAJOR_VERSION) {
        return rt_error(error, WF_UNIMPLEMENTED,
                        "DLPack %" PRIu32 ".%" PRIu32 " is not supported: ask for version %d",
                        managed->major, managed->minor, RT_DL_MAJOR_VERSION);
    }
    return status;
}

// Importing -------------------------------------------------------------------------------------

// A managed tensor of either kind, as the owner of an array.
typedef struct loan {
    wf_allocator owner;
    rt_dl_versioned *versioned;
    rt_dl_legacy *legacy;
} loan;

static void call_deleter(const loan *held) {
    if (held->versioned != NULL && held->versioned->deleter != NULL) {
        held->versioned->deleter((struct DLManagedTensorVersioned *)held->versioned);
    }
    if (held->legacy != NULL && held->legacy->deleter != NULL) {
        held->legacy->deleter((struct DLManagedTensor *)held->legacy);
    }
}

static void end_loan(void *context, void *block, size_t bytes) {
    (void)block;
    (void)bytes;
    call_deleter(context);
    free(context);
}

static wf_status share_elements(const view *found, loan given, wf_array *array, wf_error *error) {
    loan *held = malloc(sizeof(*held));
    if (held == NULL) {
        call_deleter(&given);
        return out_of_memory(error);
    }
    *held = given;
    held->owner = (wf_allocator){.release = end_loan, .context = held};
    *array = found->array;
    array->owner = &held->owner;
    return WF_OK;
}

// `status` is that of the checks so far. Whatever it is, the loan is taken.
static wf_status import(wf_status status, loan given, wf_array *array, wf_error *error) {
    view found = {0};
    if (status == WF_OK) {
        status = read_tensor(
            given.legacy != NULL ? &given.legacy->tensor : &given.versioned->tensor, &found, error);
    }
    if (status == WF_OK && found.array.data != NULL && is_in_place(&found) &&
        !rt_has_loose_bools(&found.array)) {
        return share_elements(&found, given, array, error);
    }
    if (status == WF_OK) {
        status = wf_array_allocate(array, found.array.dtype, found.array.shape, error);
    }
    if (status == WF_OK) {
        rt_copy_row_major(&found.items, array->data);
        rt_normalize_bools(array);
    }
    call_deleter(&given);
    return status;
}

wf_status wf_dlpack_import(struct DLManagedTensorVersioned *tensor, wf_array *array,
                           wf_error *error) {
    loan given = {.versioned = (rt_dl_versioned *)tensor};
    return import(check_versioned(given.versioned, array, error), given, array, error);
}

wf_status wf_dlpack_import_legacy(struct DLManagedTensor *tensor, wf_array *array,
                                  wf_error *error) {
    loan given = {.legacy = (rt_dl_legacy *)tensor};
    return import(check_arguments(tensor, array, error), given, array, error);
}

// Wrapping --------------------------------------------------------------------------------------

static wf_status wrap(const rt_dl_tensor *tensor, bool is_read_only, wf_array *output,
                      wf_error *error) {
    view found = {0};
    wf_status status = read_tensor(tensor, &found, error);
    if (status != WF_OK) {
        return status;
    }
    if (is_read_only || !is_in_place(&found)) {
        return rt_error(error, WF_INVALID_ARGUMENT,
                        "the DLPack tensor %s cannot be an output, since it is %s",
                        rt_describe_type(found.array.dtype, &found.array.shape).text,
                        is_read_only ? "read-only" : "not dense, row-major and aligned");
    }
    *output = found.array;
    // With no data at all, it would ask the run to allocate a result that the tensor never sees.
    output->data = output->data != NULL ? output->data : rt_no_bytes();
    return WF_OK;
}

wf_status wf_dlpack_wrap(const struct DLManagedTensorVersioned *tensor, wf_array *output,
                         wf_error *error) {
    const rt_dl_versioned *managed = (const rt_dl_versioned *)tensor;
    wf_status status = check_versioned(managed, output, error);
    return status != WF_OK
               ? status
               : wrap(&managed->tensor, (managed->flags & RT_DL_READ_ONLY) != 0, output, error);
}

wf_status wf_dlpack_wrap_legacy(const struct DLManagedTensor *tensor, wf_array *output,
                                wf_error *error) {
    wf_status status = check_arguments(tensor, output, error);
    return status != WF_OK ? status
                           : wrap(&((const rt_dl_legacy *)tensor)->tensor, false, output, error);
}

// Exporting -------------------------------------------------------------------------------------

// It starts with the managed tensor, so the two have one address.
typedef struct exported {
    union {
        rt_dl_versioned versioned;
        rt_dl_legacy legacy;
    };
    wf_array array;
    int64_t strides[WF_MAX_RANK];
} exported;

static void delete_export(exported *given) {
    if (given != NULL) {
        wf_array_release(&given->array);
    }
    free(given);
}

static void delete_versioned(struct DLManagedTensorVersioned *self) {
    delete_export((exported *)self);
}

static void delete_legacy(struct DLManagedTensor *self) {
    delete_export((exported *)self);
}

static rt_dl_tensor describe_export(exported *given) {
    wf_array *array = &given->array;
    uint8_t code = 0;
    while (types[code].kind != rt_kind_of(array->dtype)) {
        code++;
    }
    int64_t stride = 1;
    for (int axis = array->shape.rank - 1; axis >= 0; axis--) {
        given->strides[axis] = stride;
        stride *= array->shape.sizes[axis];
    }
    return (rt_dl_tensor){.data = stride == 0 ? NULL : array->data,
                          .device_type = RT_DL_CPU,
                          .rank = array->shape.rank,
                          .type_code = code,
                          .bits = (uint8_t)(wf_dtype_size(array->dtype) * CHAR_BIT),
                          .lanes = 1,
                          .sizes = array->shape.sizes,
                          .strides = given->strides};
}

static wf_status check_exportable(const wf_array *array, bool has_place, wf_error *error) {
    if (array == NULL || !has_place) {
        return rt_error(error, WF_INVALID_ARGUMENT,
                        "the array or the place for its DLPack tensor is NULL");
    }
    if (array->dtype == WF_STRING) {
        return rt_error(error, WF_UNIMPLEMENTED, "DLPack has no strings: use wf_arrow_export()");
    }
    const char *fault = rt_array_fault(array);
    return fault == NULL ? rt_succeed(error)
                         : rt_error(error, WF_INVALID_ARGUMENT, "cannot export %s, which %s",
                                    rt_describe_type(array->dtype, &array->shape).text, fault);
}

// Takes the array, unless this fails. With `must_own`, memory that isn't Weft's is copied.
static wf_status take_array(wf_array *array, bool must_own, exported **given, wf_error *error) {
    exported *taken = calloc(1, sizeof(*taken));
    if (taken == NULL) {
        return out_of_memory(error);
    }
    if (must_own && !rt_is_allocated(array)) {
        wf_status status = wf_array_allocate(&taken->array, array->dtype, array->shape, error);
        if (status != WF_OK) {
            free(taken);
            return status;
        }
        if (taken->array.capacity > 0) {
            memcpy(taken->array.data, array->data, taken->array.capacity);
        }
        wf_array_release(array);
    } else {
        taken->array = *array;
        *array = (wf_array){0};
    }
    *given = taken;
    return WF_OK;
}

wf_status wf_dlpack_export(wf_array *array, struct DLManagedTensorVersioned **tensor,
                           wf_error *error) {
    exported *given = NULL;
    wf_status status = check_exportable(array, tensor != NULL, error);
    if (status == WF_OK) {
        status = take_array(array, false, &given, error);
    }
    if (given != NULL) {
        // Nothing here is newer than version 1.0, so every consumer of 1.x can read it.
        given->versioned =
            (rt_dl_versioned){.major = RT_DL_MAJOR_VERSION,
                              .deleter = delete_versioned,
                              .flags = rt_is_allocated(&given->array) ? 0 : RT_DL_READ_ONLY,
                              .tensor = describe_export(given)};
    }
    if (tensor != NULL) {
        *tensor = (struct DLManagedTensorVersioned *)given;
    }
    return status;
}

wf_status wf_dlpack_export_legacy(wf_array *array, struct DLManagedTensor **tensor,
                                  wf_error *error) {
    exported *given = NULL;
    wf_status status = check_exportable(array, tensor != NULL, error);
    if (status == WF_OK) {
        status = take_array(array, true, &given, error);
    }
    if (given != NULL) {
        given->legacy = (rt_dl_legacy){.tensor = describe_export(given), .deleter = delete_legacy};
    }
    if (tensor != NULL) {
        *tensor = (struct DLManagedTensor *)given;
    }
    return status;
}
