#include "frontend/graphdef/values.h"

#include <inttypes.h>
#include <string.h>
#include <weft/creation_ops.h>

#include "frontend/builder.h"
#include "frontend/graphdef/unpack.h"
#include "frontend/ops/strings.h"
#include "ir/build.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "a tensor's bytes are little-endian");

// By TensorFlow's number: Weft's dtype, or else a name for messages.
static const struct {
    wf_dtype dtype;
    const char *name;
} types[] = {
    [1] = {WF_FLOAT32},
    [2] = {WF_FLOAT64},
    [3] = {WF_INT32},
    [4] = {WF_UINT8},
    [5] = {WF_INT16},
    [6] = {WF_INT8},
    [GRAPHDEF_STRING] = {WF_STRING},
    [8] = {WF_COMPLEX64},
    [9] = {WF_INT64},
    [10] = {WF_BOOL},
    [11] = {.name = "qint8"},
    [12] = {.name = "quint8"},
    [13] = {.name = "qint32"},
    [14] = {.name = "bfloat16"},
    [15] = {.name = "qint16"},
    [16] = {.name = "quint16"},
    [17] = {WF_UINT16},
    [18] = {WF_COMPLEX128},
    [19] = {.name = "float16"},
    [20] = {.name = "resource"},
    [GRAPHDEF_VARIANT] = {.name = "variant"},
    [22] = {WF_UINT32},
    [23] = {WF_UINT64},
    [24] = {.name = "float8_e5m2"},
    [25] = {.name = "float8_e4m3fn"},
    [29] = {.name = "int4"},
    [30] = {.name = "uint4"},
};

const char *graphdef_missing_dtype(ir_context *context, int32_t type) {
    bool is_listed = type >= 0 && (size_t)type < IR_COUNT(types) &&
                     (types[type].dtype != WF_NO_DTYPE || types[type].name != NULL);
    return is_listed ? types[type].name : ir_format(context, "number %" PRId32, type);
}

wf_dtype graphdef_dtype(ir_context *context, int32_t type) {
    const char *missing = graphdef_missing_dtype(context, type);
    if (missing != NULL) {
        ir_fail(context, WF_UNIMPLEMENTED, "the dtype %s is not supported", missing);
    }
    return types[type].dtype;
}

bool graphdef_shape(ir_context *context, const Pb__Shape *proto, wf_shape *shape) {
    *shape = WF_SCALAR_SHAPE;
    if (proto == NULL || proto->unknown_rank) {
        return false;
    }
    if (proto->n_dimension > WF_MAX_RANK) {
        ir_fail(context, WF_UNIMPLEMENTED, "rank %zu is above the limit of %d", proto->n_dimension,
                WF_MAX_RANK);
    }
    shape->rank = (int)proto->n_dimension;
    for (int axis = 0; axis < shape->rank; axis++) {
        shape->sizes[axis] = proto->dimension[axis]->size;
        if (shape->sizes[axis] < WF_UNKNOWN_SIZE) {
            ir_fail(context, WF_INVALID_ARGUMENT, "axis %d has the negative size %" PRId64, axis,
                    shape->sizes[axis]);
        }
    }
    return true;
}

const char *graphdef_sizes_text(ir_context *context, const wf_shape *shape) {
    ir_text text = {context};
    for (int axis = 0; axis < shape->rank; axis++) {
        const char *separator = axis == 0 ? "" : ", ";
        if (shape->sizes[axis] == WF_UNKNOWN_SIZE) {
            ir_write(&text, "%s?", separator);
        } else {
            ir_write(&text, "%s%" PRId64, separator, shape->sizes[axis]);
        }
    }
    return ir_text_string(&text);
}

typedef struct elements {
    const void *data;
    size_t count;
} elements;

// Bools and narrow integers are listed as 32-bit numbers.
static elements narrowed(ir_context *context, const int32_t *values, size_t count, size_t width) {
    char *bytes = ir_allocate(context, count, width);
    for (size_t i = 0; i < count; i++) {
        memcpy(bytes + (i * width), &values[i], width);
    }
    return (elements){bytes, count};
}

static elements paired(ir_context *context, const void *parts, size_t count) {
    if (count % 2 != 0) {
        ir_fail(context, WF_INVALID_ARGUMENT, "a complex tensor has an odd number of parts, %zu",
                count);
    }
    return (elements){parts, count / 2};
}

static elements listed_elements(ir_context *context, const Pb__Tensor *proto, wf_dtype dtype) {
    switch (dtype) {
    case WF_FLOAT32:
        return (elements){proto->float32s, proto->n_float32s};
    case WF_FLOAT64:
        return (elements){proto->float64s, proto->n_float64s};
    case WF_INT32:
        return (elements){proto->int32s, proto->n_int32s};
    case WF_INT64:
        return (elements){proto->int64s, proto->n_int64s};
    case WF_UINT32:
        return (elements){proto->uint32s, proto->n_uint32s};
    case WF_UINT64:
        return (elements){proto->uint64s, proto->n_uint64s};
    case WF_COMPLEX64:
        return paired(context, proto->complex64_parts, proto->n_complex64_parts);
    case WF_COMPLEX128:
        return paired(context, proto->complex128_parts, proto->n_complex128_parts);
    case WF_BOOL:
        return narrowed(context, proto->bools, proto->n_bools, wf_dtype_size(dtype));
    default:
        return narrowed(context, proto->int32s, proto->n_int32s, wf_dtype_size(dtype));
    }
}

static size_t element_count(ir_context *context, const wf_shape *shape) {
    int64_t count = 1;
    for (int axis = 0; axis < shape->rank; axis++) {
        if (shape->sizes[axis] < 0 || __builtin_mul_overflow(count, shape->sizes[axis], &count)) {
            ir_fail(context, WF_INVALID_ARGUMENT, "a constant cannot have the shape [%s]",
                    graphdef_sizes_text(context, shape));
        }
    }
    return (size_t)count;
}

const Pb__Tensor *graphdef_constant_value(const Pb__Node *proto) {
    const Pb__Tensor *tensor = NULL;
    for (size_t i = 0; i < proto->n_attribute && strcmp(proto->op, "Const") == 0; i++) {
        const Pb__Attribute *attribute = proto->attribute[i];
        if (strcmp(attribute->key, "value") == 0 && attribute->value != NULL) {
            tensor = attribute->value->tensor;
        }
    }
    return tensor;
}

// The contents of a tensor of strings are all the lengths, and then all the bytes.
static bool unpack_strings(byte_span rest, byte_span *strings, size_t count) {
    for (size_t i = 0; i < count; i++) {
        strings[i].length = graphdef_take_varint(&rest);
    }
    for (size_t i = 0; i < count; i++) {
        if (strings[i].length > rest.length) {
            return false;
        }
        strings[i].data = rest.data;
        rest = (byte_span){rest.data + strings[i].length, rest.length - strings[i].length};
    }
    return rest.length == 0;
}

static wf_tensor *strings_of_proto(wf_graph *graph, const Pb__Tensor *proto, wf_shape shape,
                                   size_t count) {
    ir_context *context = graph->ir->context;
    byte_span content = {(const char *)proto->content.data, proto->content.len};
    size_t given = content.length > 0 ? content.length : proto->n_strings;
    given = given < count ? given : count;
    byte_span *strings = IR_NEW_ARRAY(context, byte_span, given);
    for (size_t i = 0; i < given && content.length == 0; i++) {
        strings[i] = (byte_span){(const char *)proto->strings[i].data, proto->strings[i].len};
    }
    if (content.length > 0 && (given < count || !unpack_strings(content, strings, count))) {
        ir_fail(context, WF_INVALID_ARGUMENT, "%zu bytes are not the contents of a string[%s]",
                content.length, graphdef_sizes_text(context, &shape));
    }
    const ir_node *like = wf_constant(graph, WF_STRING, shape, NULL, 0)->node;
    return tensor_new(graph, string_constant(graph->ir, &like->shape, strings, given));
}

wf_tensor *graphdef_constant(wf_graph *graph, const Pb__Tensor *proto) {
    ir_context *context = graph->ir->context;
    wf_dtype dtype = graphdef_dtype(context, proto->type);
    size_t width = wf_dtype_size(dtype);
    wf_shape shape;
    if (!graphdef_shape(context, proto->shape, &shape) && proto->shape != NULL) {
        ir_fail(context, WF_INVALID_ARGUMENT, "a constant cannot have an unknown rank");
    }
    size_t count = element_count(context, &shape);
    if (dtype == WF_STRING) {
        return strings_of_proto(graph, proto, shape, count);
    }
    elements values = {proto->content.data, proto->content.len / width};
    if (proto->content.len == 0) {
        values = listed_elements(context, proto, dtype);
        // TensorFlow drops spare values too.
        values.count = values.count < count ? values.count : count;
    } else if (values.count != count || proto->content.len % width != 0) {
        ir_fail(context, WF_INVALID_ARGUMENT, "%zu bytes are not the contents of a %s[%s]",
                proto->content.len, wf_dtype_name(dtype), graphdef_sizes_text(context, &shape));
    }
    // If each value equals the next then one is enough, and the constant becomes a broadcast.
    if (values.count > 1 &&
        memcmp(values.data, (const char *)values.data + width, (values.count - 1) * width) == 0) {
        values.count = 1;
    }
    // The builder's copy is what makes bools 0 or 1, and repeats the last value of a short list.
    if (values.count > 1 && values.count == count && dtype != WF_BOOL) {
        const ir_node *like = wf_constant(graph, dtype, shape, NULL, 0)->node;
        return tensor_new(graph, ir_constant(graph->ir, dtype, &like->shape, values.data));
    }
    return wf_constant(graph, dtype, shape, values.data, values.count);
}
