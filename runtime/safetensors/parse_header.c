// Reads a header, and trusts nothing in it.
#include <errno.h>
#include <inttypes.h>
#include <jansson.h>
#include <stdlib.h>

#include "runtime/array.h"
#include "runtime/file.h"
#include "runtime/quote.h"
#include "runtime/safetensors/header.h"

static bool is_text(const json_t *value, const char *text) {
    return json_is_string(value) &&
           rt_bytes_equal((rt_bytes){json_string_value(value), (int64_t)json_string_length(value)},
                          (rt_bytes){text, (int64_t)strlen(text)});
}

static rt_quoted quote_value(const json_t *string) {
    return rt_quote((rt_bytes){json_string_value(string), (int64_t)json_string_length(string)});
}

static bool is_list_of_sizes(const json_t *list) {
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *size = json_array_get(list, i);
        if (!json_is_integer(size) || json_integer_value(size) < 0) {
            return false;
        }
    }
    return json_is_array(list);
}

static int64_t size_at(const json_t *list, size_t position) {
    return json_integer_value(json_array_get(list, position));
}

static wf_status parse_dtype(const rt_restoring *in, const json_t *name, rt_saved_tensor *tensor) {
    if (!json_is_string(name)) {
        return rt_refuse_file(in, WF_INVALID_ARGUMENT, "needs a \"dtype\" that is a string");
    }
    const rt_file_dtype *row = rt_file_dtypes;
    while (row->name != NULL && !is_text(name, row->name)) {
        row++;
    }
    if (row->name == NULL) {
        return rt_refuse_file(in, WF_UNIMPLEMENTED, "has the dtype %s, which Weft lacks",
                              quote_value(name).text);
    }
    tensor->dtype = row->dtype;
    tensor->encoding = row->encoding;
    return WF_OK;
}

// Turns pairs of reals into complex numbers, if the metadata says that they are.
static wf_status apply_true_dtype(const rt_restoring *in, const json_t *metadata,
                                  const json_t *sizes, size_t *rank, wf_dtype *dtype) {
    char *key = rt_true_dtype_key(in->tensor);
    if (key == NULL) {
        return rt_file_error(in->error, "read", in->path, ENOMEM);
    }
    const json_t *true_dtype = json_object_get(metadata, key);
    free(key);
    if (true_dtype == NULL) {
        return WF_OK;
    }
    if (!is_text(true_dtype, wf_dtype_name(WF_COMPLEX128)) || *dtype != WF_FLOAT64 || *rank == 0 ||
        size_at(sizes, *rank - 1) != 2) {
        return rt_refuse_file(in, WF_INVALID_ARGUMENT, "cannot be %s, as the metadata says",
                              quote_value(true_dtype).text);
    }
    *dtype = WF_COMPLEX128;
    --*rank;
    return WF_OK;
}

static wf_status parse_shape(const rt_restoring *in, const json_t *metadata, const json_t *sizes,
                             rt_saved_tensor *tensor) {
    if (!is_list_of_sizes(sizes)) {
        return rt_refuse_file(in, WF_INVALID_ARGUMENT, "needs a \"shape\" that is a list of sizes");
    }
    size_t rank = json_array_size(sizes);
    wf_status status = apply_true_dtype(in, metadata, sizes, &rank, &tensor->dtype);
    if (status != WF_OK) {
        return status;
    }
    if (rank > WF_MAX_RANK) {
        return rt_refuse_file(in, WF_UNIMPLEMENTED, "has %zu axes, but Weft's limit is %d", rank,
                              WF_MAX_RANK);
    }
    tensor->shape.rank = (int)rank;
    for (size_t axis = 0; axis < rank; axis++) {
        tensor->shape.sizes[axis] = size_at(sizes, axis);
    }
    const char *fault = rt_type_fault(tensor->dtype, &tensor->shape);
    return fault == NULL
               ? WF_OK
               : rt_refuse_file(in, WF_INVALID_ARGUMENT, "is %s, which %s",
                                rt_describe_type(tensor->dtype, &tensor->shape).text, fault);
}

static wf_status parse_offsets(const rt_restoring *in, const json_t *offsets,
                               rt_saved_tensor *tensor) {
    if (!is_list_of_sizes(offsets) || json_array_size(offsets) != 2) {
        return rt_refuse_file(in, WF_INVALID_ARGUMENT,
                              "needs \"data_offsets\" that are a start and an end");
    }
    wf_dtype element = tensor->encoding == RT_AS_IN_MEMORY ? tensor->dtype : WF_UINT16;
    tensor->bytes = rt_array_bytes(element, &tensor->shape);
    tensor->start = size_at(offsets, 0);
    if (size_at(offsets, 1) - tensor->start != tensor->bytes) {
        return rt_refuse_file(in, WF_INVALID_ARGUMENT,
                              "needs %" PRId64 " bytes, but its offsets are %" PRId64
                              " and %" PRId64,
                              tensor->bytes, tensor->start, size_at(offsets, 1));
    }
    return WF_OK;
}

static wf_status parse_tensor(const rt_restoring *in, const json_t *metadata, const json_t *entry,
                              rt_saved_tensor *tensor) {
    if (in->tensor[0] == '\0') {
        return rt_refuse_file(in, WF_UNIMPLEMENTED, "is an empty name, which no variable can have");
    }
    tensor->name = strdup(in->tensor);
    if (tensor->name == NULL) {
        return rt_file_error(in->error, "read", in->path, ENOMEM);
    }
    wf_status status = parse_dtype(in, json_object_get(entry, "dtype"), tensor);
    if (status == WF_OK) {
        status = parse_shape(in, metadata, json_object_get(entry, "shape"), tensor);
    }
    return status != WF_OK ? status
                           : parse_offsets(in, json_object_get(entry, "data_offsets"), tensor);
}

static wf_status check_metadata(const rt_restoring *in, json_t *metadata) {
    if (metadata == NULL || json_is_null(metadata)) {
        return WF_OK;
    }
    if (!json_is_object(metadata)) {
        return rt_refuse_file(in, WF_INVALID_ARGUMENT, "its metadata is not a JSON object");
    }
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(metadata, key, value) {
        if (!json_is_string(value)) {
            return rt_refuse_file(in, WF_INVALID_ARGUMENT, "%s in its metadata is not a string",
                                  rt_quote_text(key).text);
        }
    }
    const json_t *found = json_object_get(metadata, RT_VERSION_KEY);
    if (found != NULL && !is_text(found, RT_FORMAT_VERSION)) {
        return rt_refuse_file(
            in, WF_UNIMPLEMENTED,
            "its format version is %s, but this release of Weft reads only \"%s\"",
            quote_value(found).text, RT_FORMAT_VERSION);
    }
    return WF_OK;
}

static int compare_places(const void *left, const void *right) {
    const rt_saved_tensor *a = left;
    const rt_saved_tensor *b = right;
    if (a->start != b->start) {
        return a->start < b->start ? -1 : 1;
    }
    if (a->bytes != b->bytes) {
        return a->bytes < b->bytes ? -1 : 1;
    }
    return strcmp(a->name, b->name);
}

static wf_status put_in_order(rt_restoring *in, rt_saved_header *header) {
    qsort(header->tensors, header->count, sizeof(*header->tensors), compare_places);
    for (size_t i = 0; i < header->count; i++) {
        const rt_saved_tensor *tensor = &header->tensors[i];
        in->tensor = tensor->name;
        if (i > 0 && tensor->start < header->data_bytes) {
            return rt_refuse_file(in, WF_INVALID_ARGUMENT, "overlaps %s",
                                  rt_quote_text(tensor[-1].name).text);
        }
        if (tensor->start != header->data_bytes) {
            return rt_refuse_file(in, WF_INVALID_ARGUMENT,
                                  "starts at offset %" PRId64
                                  ", but the data before it ends at %" PRId64,
                                  tensor->start, header->data_bytes);
        }
        header->data_bytes += tensor->bytes;
    }
    return WF_OK;
}

static wf_status parse_entries(rt_restoring *in, json_t *root, rt_saved_header *header) {
    if (!json_is_object(root)) {
        return rt_refuse_file(in, WF_INVALID_ARGUMENT, "its header is not a JSON object");
    }
    header->tensors = calloc(json_object_size(root) + 1, sizeof(*header->tensors));
    if (header->tensors == NULL) {
        return rt_file_error(in->error, "read", in->path, ENOMEM);
    }
    json_t *metadata = json_object_get(root, RT_METADATA_KEY);
    wf_status status = check_metadata(in, metadata);
    json_t *entry = NULL;
    const char *name = NULL;
    json_object_foreach(root, name, entry) {
        if (status == WF_OK && strcmp(name, RT_METADATA_KEY) != 0) {
            in->tensor = name;
            status = parse_tensor(in, metadata, entry, &header->tensors[header->count++]);
        }
    }
    return status != WF_OK ? status : put_in_order(in, header);
}

// The text between the quotes of the JSON string that ends just before `end`.
static rt_quoted quote_key_before(rt_bytes text, int64_t end) {
    int64_t start = end - 1;
    while (start > 1 && (text.data[start - 1] != '"' || text.data[start - 2] == '\\')) {
        start--;
    }
    return rt_quote((rt_bytes){text.data + start, end - 1 - start});
}

static wf_status refuse_json(const rt_restoring *in, rt_bytes text, const json_error_t *fault) {
    switch (json_error_code(fault)) {
    case json_error_duplicate_key:
        return rt_refuse_file(in, WF_INVALID_ARGUMENT, "its header has the key %s twice",
                              quote_key_before(text, fault->position).text);
    case json_error_null_byte_in_key:
        return rt_refuse_file(in, WF_UNIMPLEMENTED, "the name %s holds a NUL",
                              quote_key_before(text, fault->position).text);
    default:
        return rt_refuse_file(in, WF_INVALID_ARGUMENT, "its header's JSON is wrong at byte %d: %s",
                              fault->position, rt_quote_text(fault->text).text);
    }
}

// Jansson takes a lack of memory for bad JSON, or drops a character and goes on, and it clears
// errno at each number. So it gets one byte at a time, and none once an allocation has failed.
static size_t give_byte(void *buffer, size_t capacity, void *argument) {
    (void)capacity;
    rt_bytes *rest = argument;
    if (errno == ENOMEM || rest->length == 0) {
        return 0;
    }
    *(char *)buffer = *rest->data++;
    rest->length--;
    return 1;
}

// Takes about as much as the text's tree needs, in blocks that the heap keeps, and frees it.
static bool grow_heap(rt_bytes text) {
    const int64_t block_bytes = (int64_t)64 * 1024; // malloc() maps larger ones by themselves
    const int64_t tree_bytes_per_byte = 24;
    void **last = NULL;
    int64_t missing = block_bytes + (tree_bytes_per_byte * text.length);
    for (void **block = NULL; missing > 0 && (block = (void **)malloc(block_bytes)) != NULL;
         missing -= block_bytes) {
        *block = (void *)last;
        last = block;
    }
    while (last != NULL) {
        void **previous = (void **)*last;
        free((void *)last);
        last = previous;
    }
    return missing <= 0;
}

// Returns false if memory ran out. malloc() also sets errno each time that the heap cannot grow in
// place and grows elsewhere, so the next attempt comes after the heap has done its growing.
static bool load_json(rt_bytes text, json_t **root, json_error_t *fault) {
    const int most_attempts = 16; // each size of a large hash table may still cost one
    for (int attempt = 0; attempt < most_attempts; attempt++) {
        rt_bytes rest = text;
        errno = 0;
        *root =
            json_load_callback(give_byte, &rest, JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL, fault);
        if (errno != ENOMEM) {
            return true;
        }
        json_decref(*root);
        if (!grow_heap(text) && attempt > 0) {
            break;
        }
    }
    return false;
}

wf_status rt_parse_saved_header(rt_restoring in, rt_bytes text, rt_saved_header *header) {
    *header = (rt_saved_header){0};
    json_error_t fault = {0};
    json_t *root = NULL;
    if (!load_json(text, &root, &fault)) {
        return rt_file_error(in.error, "read", in.path, ENOMEM);
    }
    wf_status status =
        root == NULL ? refuse_json(&in, text, &fault) : parse_entries(&in, root, header);
    json_decref(root);
    return status;
}

void rt_release_saved_header(rt_saved_header *header) {
    for (size_t i = 0; i < header->count; i++) {
        free(header->tensors[i].name);
    }
    free(header->tensors);
    *header = (rt_saved_header){0};
}
