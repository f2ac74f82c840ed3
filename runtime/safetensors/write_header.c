// Writes a header. Jansson keeps keys in the order of their adding, and each of its functions that
// takes over a value also takes NULL, and then fails.
#include <errno.h>
#include <jansson.h>
#include <stdlib.h>

#include "runtime/array.h"
#include "runtime/error.h"
#include "runtime/file.h"
#include "runtime/quote.h"
#include "runtime/safetensors/header.h"

static wf_status check_name(const char *path, const char *name, wf_error *error) {
    json_error_t fault = {0};
    json_t *text = json_pack_ex(&fault, 0, "s", name);
    json_decref(text);
    bool is_utf8 = text != NULL || json_error_code(&fault) != json_error_invalid_utf8;
    if (is_utf8 && strcmp(name, RT_METADATA_KEY) != 0) {
        return WF_OK;
    }
    return rt_error(error, WF_INVALID_ARGUMENT, "cannot save \"%.300s\": the name %s is %s", path,
                    rt_quote_text(name).text, is_utf8 ? "reserved in safetensors" : "not UTF-8");
}

static json_t *describe(const wf_array *value, int64_t start) {
    bool is_pairs = value->dtype == WF_COMPLEX128;
    const rt_file_dtype *row = rt_file_dtypes;
    while (row->name != NULL && row->dtype != (is_pairs ? WF_FLOAT64 : value->dtype)) {
        row++;
    }
    json_t *sizes = json_array();
    for (int axis = 0; axis < value->shape.rank + is_pairs; axis++) {
        int64_t size = axis < value->shape.rank ? value->shape.sizes[axis] : 2;
        if (json_array_append_new(sizes, json_integer(size)) != 0) {
            json_decref(sizes);
            return NULL;
        }
    }
    return json_pack("{s:s, s:o, s:[I, I]}", "dtype", row->name, "shape", sizes, "data_offsets",
                     (json_int_t)start,
                     (json_int_t)start + rt_array_bytes(value->dtype, &value->shape));
}

static bool note_true_dtype(json_t *root, const rt_variable *variable) {
    char *key = rt_true_dtype_key(variable->name);
    int failed = json_object_set_new(json_object_get(root, RT_METADATA_KEY), key,
                                     json_string(wf_dtype_name(variable->value.dtype)));
    free(key);
    return !failed;
}

// NULL if there is no memory.
static char *header_text(const rt_variable *variables, size_t count) {
    json_t *root = json_pack("{s:{s:s}}", RT_METADATA_KEY, RT_VERSION_KEY, RT_FORMAT_VERSION);
    bool is_whole = root != NULL;
    int64_t start = 0;
    for (size_t i = 0; i < count && is_whole; i++) {
        const wf_array *value = &variables[i].value;
        is_whole = json_object_set_new(root, variables[i].name, describe(value, start)) == 0 &&
                   (value->dtype != WF_COMPLEX128 || note_true_dtype(root, &variables[i]));
        start += rt_array_bytes(value->dtype, &value->shape);
    }
    size_t length = is_whole ? json_dumpb(root, NULL, 0, JSON_COMPACT) : 0;
    // The host may have given Jansson an allocator of its own, so this memory is ours.
    char *text = length == 0 ? NULL : calloc(length + 1, 1);
    if (text != NULL && json_dumpb(root, text, length, JSON_COMPACT) != length) {
        free(text);
        text = NULL;
    }
    json_decref(root);
    return text;
}

wf_status rt_write_saved_header(const char *path, const rt_variable *variables, size_t count,
                                char **text, wf_error *error) {
    *text = NULL;
    for (size_t i = 0; i < count; i++) {
        wf_status status = check_name(path, variables[i].name, error);
        if (status != WF_OK) {
            return status;
        }
    }
    *text = header_text(variables, count);
    if (*text == NULL) {
        return rt_file_error(error, "write", path, ENOMEM);
    }
    if (strlen(*text) > RT_MOST_HEADER_BYTES) {
        return rt_error(error, WF_RESOURCE_EXHAUSTED,
                        "cannot save \"%.300s\": its header needs %zu bytes, but the limit is %d",
                        path, strlen(*text), RT_MOST_HEADER_BYTES);
    }
    return WF_OK;
}
