#include "frontend/graphdef/node.h"

#include <limits.h>
#include <string.h>

#include "frontend/builder.h"

ir_origin *graphdef_blame(ir_context *context, const Pb__Node *proto) {
    ir_origin *origin = IR_NEW(context, ir_origin);
    origin->op = proto->op;
    origin->name = proto->name;
    context->origin = origin;
    return origin;
}

graphdef_node graphdef_node_attributes(ir_context *context, const Pb__Node *proto) {
    return (graphdef_node){.context = context,
                           .proto = proto,
                           .was_read = IR_NEW_ARRAY(context, bool, proto->n_attribute)};
}

graphdef_node graphdef_node_begin(wf_graph *graph, const Pb__Node *proto, graphdef_values values) {
    graphdef_node node = graphdef_node_attributes(graph->ir->context, proto);
    wf_tensor **tensors = IR_NEW_ARRAY(node.context, wf_tensor *, values.count);
    bool are_tensors = true;
    for (size_t i = 0; i < values.count; i++) {
        tensors[i] = values.items[i].kind == GRAPHDEF_TENSOR ? values.items[i].tensor : NULL;
        are_tensors &= tensors[i] != NULL;
    }
    node.graph = graph;
    node.values = values;
    node.operands = (wf_list){values.count, tensors};
    node.in = tensors;
    graphdef_blame(node.context, proto)->operands =
        are_tensors ? describe_operands(graph, node.operands) : NULL;
    return node;
}

void graphdef_node_end(const graphdef_node *node) {
    for (size_t i = 0; i < node->proto->n_attribute; i++) {
        const char *key = node->proto->attribute[i]->key;
        // An underscore marks TensorFlow's notes to itself, which never change a value.
        if (!node->was_read[i] && key[0] != '_') {
            ir_fail(node->context, WF_UNIMPLEMENTED, "the attribute \"%s\" is not supported", key);
        }
    }
}

// TensorFlow takes a value that holds nothing for an empty list.
static const Pb__Value *value_or_empty_list(const Pb__Value *value) {
    static const Pb__List no_items = PB__LIST__INIT;
    static const Pb__Value empty_list = {.list = (Pb__List *)&no_items};
    bool holds_any =
        value != NULL &&
        (value->list != NULL || value->has_text || value->has_integer || value->has_real ||
         value->has_flag || value->has_type || value->shape != NULL || value->tensor != NULL ||
         value->function != NULL || value->base.n_unknown_fields > 0);
    return holds_any ? value : &empty_list;
}

const Pb__Value *attribute_find(graphdef_node *node, const char *name) {
    const Pb__Value *value = NULL;
    for (size_t i = 0; i < node->proto->n_attribute; i++) {
        const Pb__Attribute *attribute = node->proto->attribute[i];
        if (strcmp(attribute->key, name) == 0) {
            node->was_read[i] = true;
            value = value_or_empty_list(attribute->value);
        }
    }
    return value;
}

const Pb__Value *attribute_required(graphdef_node *node, const char *name) {
    const Pb__Value *value = attribute_find(node, name);
    if (value == NULL) {
        ir_fail(node->context, WF_INVALID_ARGUMENT, "the attribute \"%s\" is missing", name);
    }
    return value;
}

static void expect(const graphdef_node *node, const char *name, bool holds, const char *kind) {
    if (!holds) {
        ir_fail(node->context, WF_INVALID_ARGUMENT, "the attribute \"%s\" must be %s", name, kind);
    }
}

static bool fits_int(int64_t value) {
    return value >= INT_MIN && value <= INT_MAX;
}

int attribute_required_int(graphdef_node *node, const char *name) {
    const Pb__Value *value = attribute_required(node, name);
    expect(node, name, value->has_integer && fits_int(value->integer), "a 32-bit integer");
    return (int)value->integer;
}

int attribute_int(graphdef_node *node, const char *name, int fallback) {
    return attribute_find(node, name) == NULL ? fallback : attribute_required_int(node, name);
}

int64_t attribute_int64(graphdef_node *node, const char *name, int64_t fallback) {
    const Pb__Value *value = attribute_find(node, name);
    expect(node, name, value == NULL || value->has_integer, "an integer");
    return value == NULL ? fallback : value->integer;
}

float attribute_float(graphdef_node *node, const char *name, float fallback) {
    const Pb__Value *value = attribute_find(node, name);
    expect(node, name, value == NULL || value->has_real, "a float");
    return value == NULL ? fallback : value->real;
}

bool attribute_bool(graphdef_node *node, const char *name, bool fallback) {
    const Pb__Value *value = attribute_find(node, name);
    expect(node, name, value == NULL || value->has_flag, "a bool");
    return value == NULL ? fallback : value->flag;
}

byte_span attribute_bytes(graphdef_node *node, const char *name) {
    const Pb__Value *value = attribute_find(node, name);
    if (value == NULL) {
        return (byte_span){0};
    }
    expect(node, name, value->has_text, "text");
    return (byte_span){(const char *)value->text.data, value->text.len};
}

const char *attribute_text(graphdef_node *node, const char *name) {
    ProtobufCBinaryData bytes = attribute_required(node, name)->text;
    expect(node, name, bytes.data != NULL && memchr(bytes.data, '\0', bytes.len) == NULL, "text");
    return memcpy(IR_NEW_ARRAY(node->context, char, bytes.len + 1), bytes.data, bytes.len);
}

const Pb__Tensor *attribute_tensor(graphdef_node *node, const char *name) {
    const Pb__Value *value = attribute_required(node, name);
    expect(node, name, value->tensor != NULL, "a tensor");
    return value->tensor;
}

wf_dtype attribute_dtype(graphdef_node *node, const char *name, wf_dtype fallback) {
    if (fallback != WF_NO_DTYPE && attribute_find(node, name) == NULL) {
        return fallback;
    }
    const Pb__Value *value = attribute_required(node, name);
    expect(node, name, value->has_type, "a dtype");
    return graphdef_dtype(node->context, value->type);
}

bool attribute_shape(graphdef_node *node, const char *name, wf_shape *shape) {
    const Pb__Value *value = attribute_find(node, name);
    expect(node, name, value == NULL || value->shape != NULL, "a shape");
    return graphdef_shape(node->context, value == NULL ? NULL : value->shape, shape);
}

wf_axes attribute_axes(graphdef_node *node, const char *name) {
    static const char kind[] = "a list of axes";
    const Pb__Value *value = attribute_find(node, name);
    if (value == NULL) {
        return WF_NO_AXES;
    }
    expect(node, name, value->list != NULL, kind);
    if (value->list->n_integer > WF_MAX_RANK) {
        ir_fail(node->context, WF_UNIMPLEMENTED, "the attribute \"%s\" lists more than %d axes",
                name, WF_MAX_RANK);
    }
    wf_axes axes = {.count = (int)value->list->n_integer};
    for (int i = 0; i < axes.count; i++) {
        expect(node, name, fits_int(value->list->integer[i]), kind);
        axes.items[i] = (int)value->list->integer[i];
    }
    return axes;
}

void attribute_ints(graphdef_node *node, const char *name, int *values, size_t count) {
    const Pb__List *list = attribute_required(node, name)->list;
    const char *kind = ir_format(node->context, "a list of %zu 32-bit integers", count);
    expect(node, name, list != NULL && list->n_integer == count, count == 0 ? "empty" : kind);
    for (size_t i = 0; i < count; i++) {
        expect(node, name, fits_int(list->integer[i]), kind);
        values[i] = (int)list->integer[i];
    }
}

size_t attribute_choice(graphdef_node *node, const char *name, const char *const *choices,
                        size_t count) {
    const Pb__Value *value = attribute_find(node, name);
    if (value == NULL) {
        return 0;
    }
    ir_text allowed = {node->context};
    for (size_t i = 0; i < count; i++) {
        size_t length = strlen(choices[i]);
        if (value->has_text && value->text.len == length &&
            (length == 0 || memcmp(value->text.data, choices[i], length) == 0)) {
            return i;
        }
        ir_write(&allowed, "%s%s", i == 0 ? "" : " or ", length == 0 ? "empty" : choices[i]);
    }
    ir_fail(node->context, WF_INVALID_ARGUMENT, "the attribute \"%s\" must be %s", name,
            ir_text_string(&allowed));
}
