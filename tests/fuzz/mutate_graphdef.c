// Changes one thing in a GraphDef's messages: an op, an input, an attribute, a dtype or a size.
// New ops and attributes come from the nodes of another seed, the donor.
#include "tests/fuzz/graphdef.h"

enum {
    // TensorFlow's numbers.
    TYPE_INT32 = 3,
    TYPE_INT64 = 9,
    TYPE_COUNT = 24,
    // A list is never made longer than this. It is more than any rank.
    MOST_ITEMS = 10,
};

// The nodes of the graph, or of one function.
typedef struct node_list {
    Pb__Node ***items;
    size_t *count;
} node_list;

static node_list pick_nodes(Pb__Graph *graph) {
    if (graph->library != NULL && graph->library->n_function > 0 && !fuzz_one_in(3)) {
        Pb__Function *function = graph->library->function[fuzz_below(graph->library->n_function)];
        if (function->n_node > 0) {
            return (node_list){&function->node, &function->n_node};
        }
    }
    return (node_list){&graph->node, &graph->n_node};
}

static Pb__Node *pick_node(node_list nodes) {
    return (*nodes.items)[fuzz_below(*nodes.count)];
}

// The items again, cut or continued from their start to a new count. Without any, they are zeros.
static void *resize(ir_context *arena, const void *items, size_t width, size_t *count,
                    size_t wanted) {
    char *resized = ir_allocate(arena, wanted, width);
    for (size_t i = 0; *count > 0 && i < wanted; i++) {
        memcpy(resized + (i * width), (const char *)items + (i % *count * width), width);
    }
    *count = wanted;
    return resized;
}
#define RESIZE(arena, items, count, wanted) \
    ((items) = resize(arena, items, sizeof(*(items)), &(count), wanted))

static size_t another_count(size_t count) {
    if (fuzz_one_in(4)) {
        return fuzz_below(MOST_ITEMS);
    }
    return count > 0 && fuzz_one_in(2) ? count - 1 : count + 1;
}

// Attributes ------------------------------------------------------------------------------------

static void change_integer(void *items, size_t count, size_t width) {
    int64_t value = 0;
    char *item = (char *)items + (fuzz_below(count) * width);
    memcpy(&value, item, width);
    value = fuzz_integer(value);
    memcpy(item, &value, width);
}

static void change_shape(ir_context *arena, Pb__Shape *shape) {
    if (shape->n_dimension == 0 || fuzz_one_in(3)) {
        RESIZE(arena, shape->dimension, shape->n_dimension, another_count(shape->n_dimension));
        for (size_t i = 0; i < shape->n_dimension; i++) {
            Pb__Dimension size = PB__DIMENSION__INIT;
            size.has_size = true;
            size.size = shape->dimension[i] != NULL ? shape->dimension[i]->size : 1;
            shape->dimension[i] = ir_copy(arena, &size, sizeof(size));
        }
        return;
    }
    Pb__Dimension *size = shape->dimension[fuzz_below(shape->n_dimension)];
    size->has_size = true;
    size->size = fuzz_one_in(3) ? WF_UNKNOWN_SIZE : fuzz_integer(size->size);
}

// A list of elements, unlike raw bytes, fills a tensor of any shape.
static void list_elements(Pb__Tensor *tensor) {
    if (tensor->type == TYPE_INT32 && tensor->content.len > 0) {
        tensor->int32s = (int32_t *)tensor->content.data;
        tensor->n_int32s = tensor->content.len / sizeof(int32_t);
    } else if (tensor->type == TYPE_INT64 && tensor->content.len > 0) {
        tensor->int64s = (int64_t *)tensor->content.data;
        tensor->n_int64s = tensor->content.len / sizeof(int64_t);
    }
    tensor->has_content = false;
}

static bool change_tensor(ir_context *arena, Pb__Tensor *tensor) {
    list_elements(tensor);
    if (tensor->n_int32s > 0 && !fuzz_one_in(4)) {
        change_integer(tensor->int32s, tensor->n_int32s, sizeof(int32_t));
    } else if (tensor->n_int64s > 0 && !fuzz_one_in(4)) {
        change_integer(tensor->int64s, tensor->n_int64s, sizeof(int64_t));
    } else if (tensor->n_float32s > 0 && fuzz_one_in(2)) {
        tensor->float32s[0] = (float)fuzz_integer(0) / (float)(1 + fuzz_below(3));
    } else if (tensor->shape != NULL) {
        change_shape(arena, tensor->shape);
        tensor->n_int32s = fuzz_one_in(2) ? tensor->n_int32s : tensor->n_int32s / 2;
    }
    return true;
}

static bool change_list(ir_context *arena, Pb__List *list) {
    if (list->n_shape > 0) {
        change_shape(arena, list->shape[fuzz_below(list->n_shape)]);
    } else if (list->n_type > 0) {
        RESIZE(arena, list->type, list->n_type, another_count(list->n_type));
    } else if (list->n_function > 0) {
        RESIZE(arena, list->function, list->n_function, another_count(list->n_function));
    } else if (list->n_integer > 0 && !fuzz_one_in(4)) {
        change_integer(list->integer, list->n_integer, sizeof(int64_t));
    } else {
        RESIZE(arena, list->integer, list->n_integer, another_count(list->n_integer));
    }
    return true;
}

static bool change_text(ir_context *arena, ProtobufCBinaryData *text) {
    static fuzz_input changed;
    static rt_bytes words[] = {{"SAME VALID EXPLICIT NCHW NHWC UTF-16-BE UTF8_CHAR ignore strict"},
                               {"...,ij->ji... LEFT_RIGHT ROW_SPLITS VALUE_ROWIDS 0 +"}};
    for (size_t i = 0; i < IR_COUNT(words); i++) {
        words[i] = fuzz_text(words[i].data);
    }
    fuzz_set(&changed, (rt_bytes){(const char *)text->data, (int64_t)text->len});
    bool has_changed =
        fuzz_mutate_tokens(&changed, &(fuzz_seeds){.items = words, .count = IR_COUNT(words)});
    *text = (ProtobufCBinaryData){changed.size, ir_copy(arena, changed.data, changed.size)};
    return has_changed;
}

static bool change_value(ir_context *arena, const Pb__Graph *graph, Pb__Value *value) {
    if (value->tensor != NULL) {
        return change_tensor(arena, value->tensor);
    }
    if (value->list != NULL) {
        return change_list(arena, value->list);
    }
    if (value->has_text) {
        return change_text(arena, &value->text);
    }
    if (value->shape != NULL) {
        change_shape(arena, value->shape);
    } else if (value->function != NULL && graph->library != NULL &&
               graph->library->n_function > 0) {
        Pb__Signature *other =
            graph->library->function[fuzz_below(graph->library->n_function)]->signature;
        value->function->name = other != NULL ? other->name : value->function->name;
    } else if (value->has_type && fuzz_one_in(8)) {
        value->type = (int32_t)fuzz_below(TYPE_COUNT);
    } else {
        value->integer = fuzz_integer(value->integer);
        value->real = (float)value->integer;
        value->flag = !value->flag;
        return !value->has_type;
    }
    return true;
}

// Whole graphs ----------------------------------------------------------------------------------

// Each dtype or size that is `from` becomes `to`, so that the nodes still agree.
typedef struct replacement {
    bool is_type;
    int64_t from;
    int64_t to;
    bool is_found;
} replacement;

static void replace_type(replacement *job, int32_t *type) {
    if (job->is_type && *type == job->from) {
        *type = (int32_t)job->to;
        job->is_found = true;
    }
}

static void replace_sizes(replacement *job, Pb__Shape *shape) {
    for (size_t i = 0; !job->is_type && shape != NULL && i < shape->n_dimension; i++) {
        if (shape->dimension[i]->size == job->from) {
            shape->dimension[i]->size = job->to;
            job->is_found = true;
        }
    }
}

static void replace_in_value(replacement *job, Pb__Value *value) {
    replace_type(job, &value->type);
    replace_sizes(job, value->shape);
    for (size_t i = 0; value->list != NULL && i < value->list->n_type; i++) {
        replace_type(job, &value->list->type[i]);
    }
    Pb__Tensor *tensor = value->tensor;
    if (tensor != NULL && job->is_type && tensor->type == job->from) {
        list_elements(tensor);
        replace_type(job, &tensor->type);
    }
}

static void replace_in_nodes(replacement *job, Pb__Node **nodes, size_t count) {
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < nodes[i]->n_attribute; j++) {
            if (nodes[i]->attribute[j]->value != NULL) {
                replace_in_value(job, nodes[i]->attribute[j]->value);
            }
        }
    }
}

static bool replace_everywhere(Pb__Graph *graph) {
    static const int64_t common_types[] = {1, 1, TYPE_INT32, TYPE_INT32, TYPE_INT64};
    replacement job = {fuzz_one_in(2)};
    job.from = job.is_type ? FUZZ_PICK(common_types) : (int64_t)fuzz_below(8) - 1;
    job.to = job.is_type ? (int64_t)fuzz_below(TYPE_COUNT) : fuzz_integer(0);
    replace_in_nodes(&job, graph->node, graph->n_node);
    for (size_t i = 0; graph->library != NULL && i < graph->library->n_function; i++) {
        const Pb__Function *function = graph->library->function[i];
        replace_in_nodes(&job, function->node, function->n_node);
    }
    return job.is_found;
}

// Nodes -----------------------------------------------------------------------------------------

static char *pick_source(ir_context *arena, node_list nodes) {
    const Pb__Node *node = pick_node(nodes);
    if (node->n_input > 0 && fuzz_one_in(2)) {
        return node->input[fuzz_below(node->n_input)];
    }
    if (fuzz_one_in(8)) {
        return ir_format(arena, "%s:%zu", node->name, fuzz_below(4));
    }
    return ir_format(arena, "%s%s", fuzz_one_in(8) ? "^" : "", node->name);
}

static void set_input_count(ir_context *arena, node_list nodes, Pb__Node *node, size_t count) {
    char **inputs = IR_NEW_ARRAY(arena, char *, count);
    for (size_t i = 0; i < count; i++) {
        inputs[i] = i < node->n_input ? node->input[i] : pick_source(arena, nodes);
    }
    node->input = inputs;
    node->n_input = count;
}

// Only a run then knows the values.
static bool turn_into_input(Pb__Node *node) {
    static char placeholder[] = "Placeholder";
    static char shape[] = "shape";
    for (size_t i = 0; i < node->n_attribute; i++) {
        Pb__Value *value = node->attribute[i]->value;
        if (value != NULL && value->tensor != NULL) {
            node->op = placeholder;
            node->attribute[i]->key = shape;
            value->shape = value->tensor->shape;
            value->tensor = NULL;
            return true;
        }
    }
    return false;
}

static bool graft(ir_context *arena, node_list nodes, Pb__Node *node, Pb__Graph *donor) {
    Pb__Node *other = donor->node[donor->n_node - 1];
    if (node->n_input == 0) {
        other->name = ir_format(arena, "added%zu", *nodes.count);
        size_t count = other->n_input;
        other->n_input = 0;
        set_input_count(arena, nodes, other, count);
        RESIZE(arena, *nodes.items, *nodes.count, *nodes.count + 1);
        (*nodes.items)[*nodes.count - 1] = other;
        return true;
    }
    // Where both have an attribute, the last counts, which is the node's own.
    size_t own = node->n_attribute;
    RESIZE(arena, other->attribute, other->n_attribute, other->n_attribute + own);
    for (size_t i = 0; i < own; i++) {
        other->attribute[other->n_attribute - own + i] = node->attribute[i];
    }
    node->op = other->op;
    node->attribute = other->attribute;
    node->n_attribute = other->n_attribute;
    set_input_count(arena, nodes, node, other->n_input);
    return true;
}

static bool change_graph(ir_context *arena, Pb__Graph *graph, const fuzz_seeds *seeds) {
    node_list nodes = pick_nodes(graph);
    Pb__Node *node = pick_node(nodes);
    size_t index = fuzz_below(node->n_attribute);
    Pb__Value *value = node->n_attribute > 0 ? node->attribute[index]->value : NULL;
    switch (fuzz_below(32)) {
    case 0:
        return graft(arena, nodes, node, fuzz_unpack_graphdef(arena, fuzz_pick_seed(seeds)));
    case 1:
        if (node->n_input == 0 || fuzz_one_in(4)) {
            set_input_count(arena, nodes, node, another_count(node->n_input));
        } else {
            node->input[fuzz_below(node->n_input)] = pick_source(arena, nodes);
        }
        return true;
    case 2:
        if (value != NULL) {
            node->attribute[index] = node->attribute[--node->n_attribute];
        }
        return value != NULL;
    case 3:
    case 4:
    case 5:
        return nodes.items == &graph->node && turn_into_input(node);
    case 6:
    case 7:
    case 8:
    case 9:
    case 10:
        return replace_everywhere(graph);
    default:
        return value != NULL && change_value(arena, graph, value);
    }
}

bool fuzz_mutate_graphdef(fuzz_input *input, const fuzz_seeds *seeds) {
    ir_context *arena = ir_context_new();
    Pb__Graph *graph = fuzz_unpack_graphdef(arena, (rt_bytes){input->data, (int64_t)input->size});
    bool has_changed = graph != NULL && change_graph(arena, graph, seeds) &&
                       fuzz_replace(input, 0, input->size, fuzz_pack_graphdef(arena, graph));
    ir_context_free(arena);
    return has_changed;
}
