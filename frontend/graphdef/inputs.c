#include "frontend/graphdef/inputs.h"

#include <inttypes.h>
#include <string.h>

#include "frontend/builder.h"
#include "frontend/graphdef/ops.h"
#include "frontend/size_list.h"

// What is known of a tensor. The dtype may be WF_NO_DTYPE.
typedef struct partial_type {
    wf_dtype dtype;
    bool has_rank;
    wf_shape shape;
    const char *names[WF_MAX_RANK]; // those that a binding gives to unknown sizes
} partial_type;

static partial_type declared_type(graphdef_node *node, const graphdef_entry *entry) {
    partial_type type = {0};
    if (graphdef_declares_input(entry)) {
        type.dtype = attribute_dtype(node, "dtype", WF_NO_DTYPE);
        type.has_rank = attribute_shape(node, "shape", &type.shape);
        graphdef_node_end(node);
    }
    return type;
}

static void bind_sizes(ir_context *context, const char *sizes, partial_type *type) {
    size_list list;
    size_list_status parsed = size_list_parse(sizes, &list);
    if (parsed.code != WF_OK) {
        ir_fail(context, parsed.code, "cannot bind the shape \"%s\": %s", sizes, parsed.cause);
    }
    wf_shape bound = list.shape;
    for (int axis = 0; axis < bound.rank; axis++) {
        type->names[axis] = size_list_name(context, &list, axis);
    }
    bool fits = !type->has_rank || bound.rank == type->shape.rank;
    for (int axis = 0; fits && axis < type->shape.rank; axis++) {
        int64_t declared = type->shape.sizes[axis];
        bool stays = bound.sizes[axis] == WF_UNKNOWN_SIZE && type->names[axis] == NULL;
        bound.sizes[axis] = stays ? declared : bound.sizes[axis];
        fits = declared == WF_UNKNOWN_SIZE || declared == bound.sizes[axis];
    }
    if (!fits) {
        ir_fail(context, WF_INVALID_ARGUMENT,
                "cannot bind the shape [%s] to an input of shape [%s]", sizes,
                graphdef_sizes_text(context, &type->shape));
    }
    type->has_rank = true;
    type->shape = bound;
}

static wf_tensor *check_fed_tensor(const graphdef_node *node, wf_tensor *tensor,
                                   const partial_type *type) {
    tensor_check(node->graph, tensor);
    if (type->dtype != WF_NO_DTYPE && type->dtype != wf_tensor_dtype(tensor)) {
        ir_fail(node->context, WF_INVALID_ARGUMENT, "needs %s, but is fed %s",
                wf_dtype_name(type->dtype), wf_dtype_name(wf_tensor_dtype(tensor)));
    }
    return type->has_rank ? ensure_shape(tensor, &type->shape) : tensor;
}

// The names of the symbols that the graph's inputs already use.
static ir_map symbols_in_use(const ir_graph *graph) {
    ir_map symbols = {0};
    for (size_t i = 0; i < graph->inputs.count; i++) {
        const ir_shape *shape = &graph->inputs.items[i]->shape;
        for (int axis = 0; axis < shape->rank; axis++) {
            const char *name = ir_size_text(shape->sizes[axis]);
            ir_map_put(graph->context, &symbols, name, strlen(name), name);
        }
    }
    return symbols;
}

static bool is_letter(char character) {
    return (character >= 'a' && character <= 'z') || (character >= 'A' && character <= 'Z');
}

// Axis 0 of "dense/x" is dense_x_0. Sizes with one name are equal, so a name in use gets a number.
static const char *name_size(ir_context *context, ir_map *symbols, const char *input, int axis) {
    char *name = ir_format(context, "%s%s_%d", is_letter(input[0]) ? "" : "size_", input, axis);
    for (char *at = name; *at != '\0'; at++) {
        if (!is_letter(*at) && (*at < '0' || *at > '9')) {
            *at = '_';
        }
    }
    while (ir_map_get(symbols, name, strlen(name)) != NULL) {
        name = ir_format(context, "%s_%zu", name, symbols->count);
    }
    ir_map_put(context, symbols, name, strlen(name), name);
    return name;
}

static const char *name_sizes(ir_context *context, ir_map *symbols, const char *input,
                              const partial_type *type) {
    const wf_shape *shape = &type->shape;
    ir_text sizes = {context};
    for (int axis = 0; axis < shape->rank; axis++) {
        const char *separator = axis == 0 ? "" : ", ";
        if (type->names[axis] != NULL) {
            ir_write(&sizes, "%s%s", separator, type->names[axis]);
        } else if (shape->sizes[axis] == WF_UNKNOWN_SIZE) {
            ir_write(&sizes, "%s%s", separator, name_size(context, symbols, input, axis));
        } else {
            ir_write(&sizes, "%s%" PRId64, separator, shape->sizes[axis]);
        }
    }
    return ir_text_string(&sizes);
}

static wf_tensor *declare_input(const graphdef_node *node, ir_map *symbols, wf_feed feed,
                                partial_type type) {
    const wf_array *example = feed.example;
    if (example != NULL && type.dtype == WF_NO_DTYPE) {
        type.dtype = example->dtype;
    }
    if (example != NULL && !type.has_rank) {
        type.has_rank = example->shape.rank >= 0 && example->shape.rank <= WF_MAX_RANK;
        type.shape.rank = example->shape.rank;
        for (int axis = 0; axis < WF_MAX_RANK; axis++) {
            type.shape.sizes[axis] = WF_UNKNOWN_SIZE;
        }
    }
    if (type.dtype == WF_NO_DTYPE) {
        ir_fail(node->context, WF_INVALID_ARGUMENT,
                "is not a Placeholder, so its feed needs a tensor or an example");
    }
    if (!type.has_rank) {
        ir_fail(node->context, WF_INVALID_ARGUMENT,
                "its rank is unknown: give its values, or bind a shape such as %s=?,128",
                feed.name);
    }
    return wf_input(node->graph, feed.name, type.dtype,
                    name_sizes(node->context, symbols, feed.name, &type));
}

void graphdef_bind_cut(wf_graph *graph, ir_map *symbols, const graphdef_entry *entry,
                       graphdef_cut *cut) {
    graphdef_node node = graphdef_node_begin(graph, entry->proto, (graphdef_values){0});
    partial_type type = declared_type(&node, entry);
    const wf_array *example = cut->feed.example;
    bool is_told = cut->sizes != NULL || cut->feed.tensor != NULL ||
                   (example != NULL && example->shape.rank > 0);
    if (cut->may_hide_rank && type.shape.rank == 0 && is_told) {
        type.has_rank = false;
    }
    if (cut->sizes != NULL) {
        bind_sizes(node.context, cut->sizes, &type);
    }
    cut->value.tensor = cut->feed.tensor != NULL ? check_fed_tensor(&node, cut->feed.tensor, &type)
                                                 : declare_input(&node, symbols, cut->feed, type);
}

void graphdef_bind_inputs(wf_graph *graph, const graphdef_plan *plan) {
    ir_map symbols = symbols_in_use(graph->ir);
    for (size_t i = 0; i < plan->entries.count; i++) {
        for (graphdef_cut *cut = plan->entries.items[i]->cuts; cut != NULL; cut = cut->next) {
            if (cut->is_needed) {
                graphdef_bind_cut(graph, &symbols, plan->entries.items[i], cut);
            }
        }
    }
}
