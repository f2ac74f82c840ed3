// Saves .npy files, straight from their arrays.
#include "runtime/npy/save.h"

#include <errno.h>
#include <stdlib.h>
#include <weft/npy.h>

#include "runtime/array.h"
#include "runtime/error.h"
#include "runtime/npy/header.h"
#include "runtime/npy/strings.h"

static wf_status check_array(const char *path, const wf_array *array, wf_error *error) {
    rt_fault_text fault;
    if (!rt_is_readable(array, &fault)) {
        return rt_error(error, WF_INVALID_ARGUMENT, "cannot write \"%s\": %s %s", path,
                        rt_describe_type(array->dtype, &array->shape).text, fault.text);
    }
    size_t width = array->dtype == WF_STRING ? rt_npy_strings_width(array) : 0;
    if (width > INT32_MAX) {
        return rt_error(error, WF_UNIMPLEMENTED,
                        "cannot write \"%s\": a string of %zu bytes is too long for NumPy", path,
                        width);
    }
    return WF_OK;
}

static wf_status check_savable(const char *const *paths, const wf_array *arrays, size_t count,
                               wf_error *error) {
    for (size_t i = 0; i < count; i++) {
        if (paths == NULL || arrays == NULL || paths[i] == NULL) {
            return rt_error(error, WF_INVALID_ARGUMENT, "saving needs a path and an array");
        }
        wf_status status = check_array(paths[i], &arrays[i], error);
        if (status != WF_OK) {
            return status;
        }
    }
    return rt_succeed(error);
}

static rt_file_contents contents_of(const char *path, const wf_array *array, char *header) {
    if (array->dtype == WF_STRING) {
        return (rt_file_contents){path, header,
                                  rt_npy_header_write(array, rt_npy_strings_width(array), header),
                                  array, .write_body = rt_npy_strings_write};
    }
    size_t item_size = wf_dtype_size(array->dtype);
    return (rt_file_contents){path, header, rt_npy_header_write(array, item_size, header),
                              array->data, (size_t)rt_array_bytes(array->dtype, &array->shape)};
}

wf_status rt_npy_save_with(const char *const *paths, const wf_array *arrays, size_t count,
                           const rt_file_contents *other, wf_error *error) {
    wf_status status = check_savable(paths, arrays, count, error);
    if (status != WF_OK || count == 0) {
        return status != WF_OK ? status : rt_file_write_all(other, other != NULL, error);
    }
    rt_file_contents *files = calloc(count + 1, sizeof(*files));
    char(*headers)[NPY_HEADER_CAPACITY] = calloc(count, sizeof(*headers));
    if (files == NULL || headers == NULL) {
        status = rt_file_error(error, "write", paths[0], ENOMEM);
    } else {
        for (size_t i = 0; i < count; i++) {
            files[i] = contents_of(paths[i], &arrays[i], headers[i]);
        }
        files[count] = other != NULL ? *other : (rt_file_contents){0};
        status = rt_file_write_all(files, count + (other != NULL), error);
    }
    free(files);
    free(headers);
    return status;
}

wf_status wf_npy_save_all(const char *const *paths, const wf_array *arrays, size_t count,
                          wf_error *error) {
    return rt_npy_save_with(paths, arrays, count, NULL, error);
}

wf_status wf_npy_save(const char *path, const wf_array *array, wf_error *error) {
    return wf_npy_save_all(&path, array, 1, error);
}
