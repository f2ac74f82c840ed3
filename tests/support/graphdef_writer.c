#include "tests/support/graphdef_writer.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/test.h"

enum {
    WIRE_VARINT = 0,
    WIRE_BYTES = 2,
    LINE_CAPACITY = 128
};

// Field numbers.
enum {
    GRAPH_NODE = 1,
    GRAPH_LIBRARY = 2,
    GRAPH_VERSIONS = 4,
    VERSIONS_PRODUCER = 1,
    VERSIONS_MIN_CONSUMER = 2,
    LIBRARY_FUNCTION = 1,
    FUNCTION_SIGNATURE = 1,
    FUNCTION_NODE = 3,
    FUNCTION_RESULT = 4,
    FUNCTION_CONTROL_RESULT = 6,
    SIGNATURE_INPUT = 2,
    SIGNATURE_OUTPUT = 3,
    NAME = 1, // of a signature, an argument or a function that is called
    NODE_NAME = 1,
    NODE_INPUT = 3,
    NODE_ATTRIBUTE = 5,
    ENTRY_KEY = 1,
    ENTRY_VALUE = 2,
    VALUE_LIST = 1,
    VALUE_TEXT = 2,
    VALUE_INT = 3,
    VALUE_BOOL = 5,
    VALUE_TYPE = 6,
    VALUE_SHAPE = 7,
    VALUE_TENSOR = 8,
    VALUE_FUNCTION = 10,
    LIST_TEXT = 2,
    LIST_INT = 3,
    LIST_FUNCTION = 9,
    SHAPE_DIMENSION = 2,
    DIMENSION_SIZE = 1,
    TENSOR_TYPE = 1,
    TENSOR_SHAPE = 2,
};

static fields append(fields to, const void *bytes, size_t size) {
    assert_true(to.size + size <= sizeof(to.bytes));
    memcpy(to.bytes + to.size, bytes, size);
    to.size += size;
    return to;
}

static fields varint(uint64_t value) {
    fields result = {0};
    for (; value >= 0x80; value >>= 7) {
        result.bytes[result.size++] = (unsigned char)(value | 0x80);
    }
    result.bytes[result.size++] = (unsigned char)value;
    return result;
}

fields join_fields(fields first, fields second) {
    return append(first, second.bytes, second.size);
}

fields number_field(int number, int64_t value) {
    return join_fields(varint((number << 3) | WIRE_VARINT), varint((uint64_t)value));
}

fields bytes_field(int number, const void *bytes, size_t size) {
    return append(join_fields(varint((number << 3) | WIRE_BYTES), varint(size)), bytes, size);
}

static fields nested(int number, fields inner) {
    return bytes_field(number, inner.bytes, inner.size);
}

static fields attribute(const char *name, fields value) {
    fields key = bytes_field(ENTRY_KEY, name, strlen(name));
    return nested(NODE_ATTRIBUTE, join_fields(key, nested(ENTRY_VALUE, value)));
}

static fields dimensions(wf_shape shape) {
    fields result = {0};
    for (int axis = 0; axis < shape.rank; axis++) {
        fields size = number_field(DIMENSION_SIZE, shape.sizes[axis]);
        result = join_fields(result, nested(SHAPE_DIMENSION, size));
    }
    return result;
}

fields empty_attribute(const char *name) {
    return attribute(name, NO_FIELDS);
}

fields int_attribute(const char *name, int64_t value) {
    return attribute(name, number_field(VALUE_INT, value));
}

fields ints_attribute(const char *name, const int *values, size_t count) {
    fields list = {0};
    for (size_t i = 0; i < count; i++) {
        list = join_fields(list, number_field(LIST_INT, values[i]));
    }
    return attribute(name, nested(VALUE_LIST, list));
}

fields texts_attribute(const char *name, const char *words) {
    fields list = {0};
    for (const char *at = words; *at != '\0'; at += strspn(at, " ")) {
        size_t length = strcspn(at, " ");
        list = join_fields(list, bytes_field(LIST_TEXT, at, length));
        at += length;
    }
    return attribute(name, nested(VALUE_LIST, list));
}

fields bool_attribute(const char *name, bool value) {
    return attribute(name, number_field(VALUE_BOOL, value));
}

fields type_attribute(const char *name, int type) {
    return attribute(name, number_field(VALUE_TYPE, type));
}

fields text_attribute(const char *name, const char *text) {
    return attribute(name, bytes_field(VALUE_TEXT, text, strlen(text)));
}

fields body_attribute(const char *name, const char *function) {
    return attribute(name, nested(VALUE_FUNCTION, bytes_field(NAME, function, strlen(function))));
}

fields function_attribute(const char *function) {
    return body_attribute("f", function);
}

fields shape_attribute(wf_shape shape) {
    return attribute("shape", nested(VALUE_SHAPE, dimensions(shape)));
}

fields tensor_attribute(int type, wf_shape shape, fields elements) {
    fields head =
        join_fields(number_field(TENSOR_TYPE, type), nested(TENSOR_SHAPE, dimensions(shape)));
    return attribute("value", nested(VALUE_TENSOR, join_fields(head, elements)));
}

static fields node_fields(const char *words, fields attributes) {
    // The name, the op and the inputs have consecutive field numbers.
    for (int number = NODE_NAME; *words != '\0'; number += number < NODE_INPUT) {
        size_t length = strcspn(words, " ");
        attributes = join_fields(attributes, bytes_field(number, words, length));
        words += length + (words[length] == ' ');
    }
    return attributes;
}

static void add_fields(graphdef *def, fields added) {
    if (def->size + added.size > def->capacity) {
        def->capacity = 2 * (def->size + added.size);
        unsigned char *larger = realloc(def->bytes, def->capacity);
        assert_non_null(larger);
        def->bytes = larger;
    }
    memcpy(def->bytes + def->size, added.bytes, added.size);
    def->size += added.size;
}

void add_node(graphdef *def, const char *words, fields attributes) {
    add_fields(def, nested(GRAPH_NODE, node_fields(words, attributes)));
}

void add_versions(graphdef *def, int producer, int min_consumer) {
    add_fields(def, nested(GRAPH_VERSIONS,
                           join_fields(number_field(VERSIONS_PRODUCER, producer),
                                       number_field(VERSIONS_MIN_CONSUMER, min_consumer))));
}

fields body_node(const char *words, fields attributes) {
    return nested(FUNCTION_NODE, node_fields(words, attributes));
}

// Each output is named after the tensor or the node that gives it.
static fields branch_field(int position) {
    char name[LINE_CAPACITY];
    snprintf(name, sizeof(name), "b%d", position);
    return nested(LIST_FUNCTION, bytes_field(NAME, name, strlen(name)));
}

// The beginning of a field that goes on for `rest` bytes after `start`.
static fields begun(int number, fields start, size_t rest) {
    return join_fields(join_fields(varint((number << 3) | WIRE_BYTES), varint(start.size + rest)),
                       start);
}

void add_case(graphdef *def, const char *words, int branch_count) {
    size_t rest = 0;
    for (int i = 0; i < branch_count; i++) {
        rest += branch_field(i).size;
    }
    fields value = begun(ENTRY_VALUE, begun(VALUE_LIST, NO_FIELDS, rest), rest);
    fields key = bytes_field(ENTRY_KEY, "branches", strlen("branches"));
    fields branches = begun(NODE_ATTRIBUTE, join_fields(key, value), rest);
    add_fields(def, begun(GRAPH_NODE, join_fields(node_fields(words, NO_FIELDS), branches), rest));
    for (int i = 0; i < branch_count; i++) {
        add_fields(def, branch_field(i));
    }
}

// The libraries of a GraphDef merge into one, but protobuf-c takes quadratic time over many. So a
// library at the end grows, and its length has a fixed width.
static void add_to_library(graphdef *def, fields function) {
    const size_t length_bytes = 4;
    if (def->library_end == 0 || def->library_end != def->size) {
        add_fields(def, varint((GRAPH_LIBRARY << 3) | WIRE_BYTES));
        add_fields(def, (fields){.size = length_bytes});
        def->library_start = def->size;
    }
    add_fields(def, function);
    def->library_end = def->size;
    size_t length = def->library_end - def->library_start;
    for (size_t i = 0; i < length_bytes; i++, length >>= 7) {
        def->bytes[def->library_start - length_bytes + i] =
            (unsigned char)((length & 0x7f) | (i + 1 < length_bytes ? 0x80 : 0));
    }
}

void add_function(graphdef *def, const char *signature, fields body) {
    fields head = NO_FIELDS;
    const char *arrow = strstr(signature, "->");
    for (const char *at = signature; *at != '\0'; at += strspn(at, " ")) {
        bool is_control = *at == '^';
        at += is_control;
        size_t length = strcspn(at, " ");
        fields name = bytes_field(NAME, at, length);
        fields entry = join_fields(name, bytes_field(ENTRY_VALUE, at, length));
        if (at < arrow) {
            head = join_fields(head, at == signature ? name : nested(SIGNATURE_INPUT, name));
        } else if (is_control) {
            body = join_fields(body, nested(FUNCTION_CONTROL_RESULT, entry));
        } else if (at > arrow) {
            head = join_fields(head, nested(SIGNATURE_OUTPUT, name));
            body = join_fields(body, nested(FUNCTION_RESULT, entry));
        }
        at += length;
    }
    fields function = join_fields(nested(FUNCTION_SIGNATURE, head), body);
    add_to_library(def, nested(LIBRARY_FUNCTION, function));
}

static void add_source(graphdef *def, const char *name, const char *op, fields attributes) {
    char words[LINE_CAPACITY];
    snprintf(words, sizeof(words), "%s %s", name, op);
    add_node(def, words, attributes);
}

void add_placeholder(graphdef *def, const char *name, wf_shape shape) {
    add_source(def, name, "Placeholder",
               join_fields(type_attribute("dtype", DT_FLOAT), shape_attribute(shape)));
}

void add_floats(graphdef *def, const char *name, const float *values, size_t count) {
    fields content = bytes_field(TENSOR_CONTENT, values, count * sizeof(*values));
    add_source(def, name, "Const", tensor_attribute(DT_FLOAT, WF_SHAPE((int64_t)count), content));
}

void add_int(graphdef *def, const char *name, int32_t value) {
    fields content = bytes_field(TENSOR_CONTENT, &value, sizeof(value));
    add_source(def, name, "Const", tensor_attribute(DT_INT32, WF_SCALAR_SHAPE, content));
}

wf_tensor *import_output(wf_graph *graph, graphdef def, const char *output, const wf_feed *feeds,
                         size_t feed_count) {
    wf_tensor *result = NULL;
    wf_import_options options = {.feeds = feeds,
                                 .feed_count = feed_count,
                                 .outputs = &output,
                                 .output_count = 1,
                                 .results = &result};
    wf_import_graphdef(graph, def.bytes, def.size, &options, NULL);
    free(def.bytes);
    return result;
}
