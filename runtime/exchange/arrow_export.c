// Turns parts into a chain of Arrow arrays, one for each axis. Each link owns what it points to,
// since a consumer may move a child out and release its parent.
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "runtime/array.h"
#include "runtime/error.h"
#include "runtime/exchange/arrow_format.h"
#include "runtime/integers.h"
#include "runtime/routines/strings/utf8.h"

// Checks ----------------------------------------------------------------------------------------

static int64_t length_of(const wf_array *part) {
    return part->shape.rank == 0 ? 1 : part->shape.sizes[0];
}

static int rank_of(const wf_array *parts, size_t part_count) {
    return (int)part_count - 1 + (int)greatest(parts->shape.rank, 1);
}

static bool is_utf8(rt_bytes text) {
    for (int64_t position = 0; position < text.length;) {
        if (rt_utf8_next(text, &position) < 0) {
            return false;
        }
    }
    return true;
}

static wf_status check_values(const wf_array *values, bool must_be_utf8, wf_error *error) {
    if (rt_arrow_format_of(values->dtype) == NULL) {
        return rt_error(error, WF_UNIMPLEMENTED, "Arrow has no %s: use wf_dlpack_export()",
                        wf_dtype_name(values->dtype));
    }
    for (int axis = 1; axis < values->shape.rank; axis++) {
        if (values->shape.sizes[axis] > INT32_MAX) {
            return rt_error(error, WF_UNIMPLEMENTED,
                            "axis %d of %s is too long for a fixed-size list of Arrow", axis,
                            rt_describe_type(values->dtype, &values->shape).text);
        }
    }
    int64_t count = must_be_utf8 && values->dtype == WF_STRING ? wf_array_count(values) : 0;
    for (int64_t index = 0; index < count; index++) {
        const int64_t *ends = values->offsets + index;
        if (ends[1] > ends[0] &&
            !is_utf8((rt_bytes){(const char *)values->data + ends[0], ends[1] - ends[0]})) {
            return rt_error(error, WF_INVALID_ARGUMENT,
                            "string %" PRId64 " is not UTF-8: export it without `utf8`", index);
        }
    }
    return WF_OK;
}

static bool are_splits(const wf_array *part, int64_t total) {
    const int64_t *splits = part->data;
    if (part->dtype != WF_INT64 || part->shape.rank != 1 || length_of(part) == 0) {
        return false;
    }
    int64_t rows = length_of(part) - 1;
    bool rises = true;
    for (int64_t row = 0; row < rows; row++) {
        rises &= splits[row] <= splits[row + 1];
    }
    return rises && splits[0] == 0 && splits[rows] == total;
}

static wf_status check_parts(const wf_array *parts, size_t count, wf_error *error) {
    for (size_t index = 0; index < count; index++) {
        rt_fault_text fault;
        if (!rt_is_readable(&parts[index], &fault)) {
            return rt_error(error, WF_INVALID_ARGUMENT, "cannot export %s, which %s",
                            rt_describe_type(parts[index].dtype, &parts[index].shape).text,
                            fault.text);
        }
    }
    if (count > WF_MAX_RANK || rank_of(parts, count) > WF_MAX_RANK) {
        return rt_error(error, WF_UNIMPLEMENTED, "the parts have more axes than the limit of %d",
                        WF_MAX_RANK);
    }
    int64_t total = length_of(parts);
    for (size_t index = count - 1; index > 0; index--) {
        const wf_array *part = &parts[index];
        if (!are_splits(part, total)) {
            return rt_error(error, WF_INVALID_ARGUMENT,
                            "part %zu, %s, is not int64 row splits that rise from 0 to %" PRId64,
                            index, rt_describe_type(part->dtype, &part->shape).text, total);
        }
        total = length_of(part) - 1;
    }
    return WF_OK;
}

// Links -----------------------------------------------------------------------------------------

typedef struct schema_link {
    char format[sizeof("+w:-9223372036854775808")];
    struct ArrowSchema child;
    struct ArrowSchema *children[1];
} schema_link;

typedef struct array_link {
    wf_array part;
    const void *buffers[3];
    struct ArrowArray child;
    struct ArrowArray *children[1];
} array_link;

static void release_schema(struct ArrowSchema *schema) {
    schema_link *link = schema->private_data;
    if (link->child.release != NULL) {
        link->child.release(&link->child);
    }
    free(link);
    schema->release = NULL;
}

static void release_array(struct ArrowArray *array) {
    array_link *link = array->private_data;
    if (link->child.release != NULL) {
        link->child.release(&link->child);
    }
    wf_array_release(&link->part);
    free(link);
    array->release = NULL;
}

// One axis of the chain.
typedef struct level {
    struct ArrowSchema *schema;
    struct ArrowArray *array;
} level;

static level child_of(level parent) {
    return (level){parent.schema->children[0], parent.array->children[0]};
}

// Links `count` levels, which lack only their formats, lengths and buffers.
static bool allocate_chain(level at, int count) {
    for (int axis = 0;; axis++, at = child_of(at)) {
        schema_link *type = calloc(1, sizeof(*type));
        array_link *data = calloc(1, sizeof(*data));
        if (type == NULL || data == NULL) {
            free(type);
            free(data);
            return false;
        }
        type->children[0] = &type->child;
        data->children[0] = &data->child;
        // With this name and this flag, a list's type equals the one that Arrow makes by default.
        *at.schema = (struct ArrowSchema){.format = type->format,
                                          .name = axis == 0 ? "" : "item",
                                          .flags = ARROW_FLAG_NULLABLE,
                                          .n_children = axis + 1 < count,
                                          .children = type->children,
                                          .release = release_schema,
                                          .private_data = type};
        *at.array = (struct ArrowArray){.n_children = axis + 1 < count,
                                        .buffers = data->buffers,
                                        .children = data->children,
                                        .release = release_array,
                                        .private_data = data};
        if (axis + 1 >= count) {
            return true;
        }
    }
}

// The level takes the part, if there is one.
static void fill_level(level at, const char *format, int64_t length, wf_array *part) {
    schema_link *type = at.schema->private_data;
    array_link *data = at.array->private_data;
    snprintf(type->format, sizeof(type->format), "%s", format);
    at.array->length = length;
    at.array->n_buffers = rt_arrow_buffer_count(rt_arrow_parse_format(format).layout);
    if (part == NULL) {
        return;
    }
    // Even no strings have one offset, and some consumers refuse a NULL for no bytes.
    data->buffers[1] = part->dtype == WF_STRING && length > 0 ? part->offsets : rt_no_bytes();
    data->buffers[at.array->n_buffers - 1] = part->data != NULL ? part->data : rt_no_bytes();
    data->part = *part;
    *part = (wf_array){0};
}

// Exporting -------------------------------------------------------------------------------------

static wf_status pack_bools(const wf_array *values, wf_array *packed, wf_error *error) {
    int64_t count = wf_array_count(values);
    wf_status status =
        wf_array_allocate(packed, WF_UINT8, WF_SHAPE(divide_up(count, CHAR_BIT)), error);
    const unsigned char *bools = values->data;
    for (int64_t start = 0; status == WF_OK && start < count; start += CHAR_BIT) {
        unsigned bits = 0;
        for (int64_t bit = 0; bit < least(CHAR_BIT, count - start); bit++) {
            bits |= (unsigned)(bools[start + bit] != 0) << bit;
        }
        ((unsigned char *)packed->data)[start / CHAR_BIT] = (unsigned char)bits;
    }
    return status;
}

// `leaf` is the values as Arrow lays them out.
static void fill_chain(level at, wf_array *parts, size_t part_count, wf_array *leaf, bool is_text) {
    for (size_t index = 1; index < part_count; index++, at = child_of(at)) {
        fill_level(at, "+L", length_of(&parts[index]) - 1, &parts[index]);
    }
    int64_t length = length_of(parts);
    for (int axis = 1; axis < parts->shape.rank; axis++, at = child_of(at)) {
        schema_link list;
        snprintf(list.format, sizeof(list.format), "+w:%" PRId64, parts->shape.sizes[axis]);
        fill_level(at, list.format, length, NULL);
        length *= parts->shape.sizes[axis];
    }
    const char *strings_format = is_text ? "U" : "Z";
    fill_level(at, parts->dtype == WF_STRING ? strings_format : rt_arrow_format_of(parts->dtype),
               length, leaf);
}

static wf_status export_parts(level top, wf_array *parts, size_t count, bool is_text,
                              wf_error *error) {
    wf_array packed = {0};
    bool has_bools = parts->dtype == WF_BOOL;
    wf_status status = has_bools ? pack_bools(parts, &packed, error) : WF_OK;
    if (status != WF_OK) {
        return status;
    }
    if (!allocate_chain(top, rank_of(parts, count))) {
        if (top.array->release != NULL) {
            release_schema(top.schema);
            release_array(top.array);
        }
        wf_array_release(&packed);
        return rt_error(error, WF_RESOURCE_EXHAUSTED, "cannot allocate memory for an Arrow array");
    }
    fill_chain(top, parts, count, has_bools ? &packed : parts, is_text);
    wf_array_release(parts); // only bools are left
    return rt_succeed(error);
}

wf_status wf_arrow_export(wf_array *parts, size_t part_count, struct ArrowSchema *schema,
                          struct ArrowArray *array, const wf_arrow_export_options *options,
                          wf_error *error) {
    if (schema != NULL) {
        *schema = (struct ArrowSchema){0};
    }
    if (array != NULL) {
        *array = (struct ArrowArray){0};
    }
    if (parts == NULL || part_count == 0 || schema == NULL || array == NULL) {
        return rt_error(
            error, WF_INVALID_ARGUMENT,
            "wf_arrow_export needs parts, and places for a schema and an array, none of them NULL");
    }
    bool is_text = options != NULL && options->utf8;
    wf_status status = check_parts(parts, part_count, error);
    if (status == WF_OK) {
        status = check_values(parts, is_text, error);
    }
    return status != WF_OK
               ? status
               : export_parts((level){schema, array}, parts, part_count, is_text, error);
}
