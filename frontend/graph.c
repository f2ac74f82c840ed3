// Graphs, their inputs and outputs, and what can be read from a tensor.
#include "frontend/graph.h"

#include <string.h>

#include "frontend/builder.h"
#include "frontend/ports.h"
#include "frontend/size_list.h"
#include "ir/build.h"
#include "ir/rows.h"
#include "runtime/error.h"

wf_status report_status(const ir_context *context, wf_error *error) {
    if (context->status == WF_OK) {
        return rt_succeed(error);
    }
    const ir_origin *origin = context->failed_origin;
    char node[sizeof(error->node)];
    ir_origin_describe(origin, node, sizeof(node));
    rt_culprit culprit = {0};
    if (origin != NULL) {
        culprit = (rt_culprit){origin->op, origin->name, node};
    }
    return rt_error_of(error, context->status, culprit, context->cause);
}

void fail_as(ir_context *context, const wf_error *error) {
    // The context puts the code's name in front again.
    size_t name_length = strlen(wf_status_name(error->code)) + strlen(": ");
    ir_fail(context, error->code, "%s", error->message + name_length);
}

typedef struct graph_creation {
    ir_context *context;
    wf_graph *graph;
} graph_creation;

static void create_graph(void *argument) {
    graph_creation *creation = argument;
    wf_graph *graph = IR_NEW(creation->context, wf_graph);
    graph->ir = ir_graph_new(creation->context);
    graph->failed.graph = graph;
    graph->skipped.graph = graph;
    graph->failed_item = &graph->failed;
    graph->skipped_item = &graph->skipped;
    creation->graph = graph;
}

wf_graph *wf_graph_new(void) {
    graph_creation creation = {ir_context_new()};
    if (creation.context != NULL && ir_try(creation.context, create_graph, &creation) != WF_OK) {
        ir_context_free(creation.context);
    }
    return creation.graph;
}

void wf_graph_free(wf_graph *graph) {
    if (graph != NULL) {
        ir_context_free(graph->ir->context);
    }
}

wf_status wf_graph_status(const wf_graph *graph, wf_error *error) {
    if (graph == NULL) {
        return rt_error(error, WF_INVALID_ARGUMENT, "the graph is NULL");
    }
    return report_status(graph->ir->context, error);
}

const wf_named_callback *graph_find_callback(const wf_graph *graph, const char *name) {
    return ir_map_get(&graph->callbacks_by_name, name, strlen(name));
}

const char *take_name(wf_graph *graph, const char *name) {
    ir_context *context = graph->ir->context;
    if (name == NULL || name[0] == '\0') {
        ir_fail(context, WF_INVALID_ARGUMENT, "the name is NULL or empty");
    }
    const char *copy = ir_format(context, "%s", name);
    if (graph->origin != NULL) {
        graph->origin->name = copy;
    }
    return copy;
}

static const ir_size *named_size(ir_context *context, const char *name, wf_kind kind) {
    if (strcmp(name, "None") != 0) {
        return ir_size_symbol(context, name);
    }
    if (kind != WF_RAGGED) {
        ir_fail(context, WF_INVALID_ARGUMENT,
                "None is a ragged axis, for wf_ragged_input(): an unknown size is \"?\"");
    }
    return NULL;
}

ir_shape parse_input_shape(ir_context *context, const char *sizes, wf_kind kind) {
    size_list list;
    size_list_status status = size_list_parse(sizes, &list);
    if (status.code != WF_OK) {
        ir_fail(context, status.code, "%s: \"%s\"", status.cause, sizes == NULL ? "" : sizes);
    }
    ir_shape shape = {list.shape.rank};
    for (int axis = 0; axis < shape.rank; axis++) {
        const char *name = size_list_name(context, &list, axis);
        if (name != NULL) {
            shape.sizes[axis] = named_size(context, name, kind);
        } else if (list.shape.sizes[axis] == WF_UNKNOWN_SIZE) {
            // A name that a user gives starts with a letter, so none can clash with this one.
            shape.sizes[axis] = ir_size_fresh_symbol(context, "_");
        } else {
            shape.sizes[axis] = ir_size_constant(context, list.shape.sizes[axis]);
        }
    }
    return shape;
}

wf_tensor *wf_input(wf_graph *graph, const char *name, wf_dtype dtype, const char *sizes) {
    BEGIN_OP_IN(graph);
    name = take_name(graph, name);
    expect_known_dtype(graph->ir->context, dtype);
    ir_shape shape = parse_input_shape(graph->ir->context, sizes, WF_DENSE);
    return tensor_new(graph, tie_named_sizes(graph, ir_input(graph->ir, name, dtype, &shape)));
}

void wf_output(const char *name, wf_tensor *tensor) {
    BEGIN_ANY_OP(ACCEPT_ANY, , NULL, OPERANDS(tensor));
    name = take_name(tensor->graph, name);
    if (tensor->body != NULL) {
        FAIL_INVALID(tensor, "an output cannot be made in the body of a map, a branch or a loop");
    }
    tensor_ports ports = ports_of(tensor, name);
    for (size_t i = 0; i < ports.count; i++) {
        ir_output port = ports.items[i];
        if (ir_map_get(&tensor->graph->ir->outputs_by_name, port.name, strlen(port.name)) != NULL) {
            ir_fail(context_of(tensor), WF_ALREADY_EXISTS,
                    "the graph already has an output of this name");
        }
        ir_add_output(tensor->graph->ir, port.name, port.node);
    }
}

typedef struct naming {
    wf_tensor *tensor;
    const char *name;
} naming;

static void name_origin(void *argument) {
    const naming *request = argument;
    request->tensor->origin->name = ir_format(context_of(request->tensor), "%s", request->name);
}

wf_tensor *wf_named(wf_tensor *tensor, const char *name) {
    // The graph's error points to the origin of the call that failed, and so is named with it.
    if (tensor != NULL && tensor->origin != NULL && name != NULL) {
        ir_try(context_of(tensor), name_origin, &(naming){tensor, name});
    }
    return tensor;
}

wf_graph *wf_graph_of(const wf_tensor *tensor) {
    return tensor == NULL ? NULL : tensor->graph;
}

wf_dtype wf_tensor_dtype(const wf_tensor *tensor) {
    return tensor == NULL || tensor->node == NULL ? WF_NO_DTYPE : tensor->node->dtype;
}

wf_kind wf_tensor_kind(const wf_tensor *tensor) {
    if (tensor != NULL && tensor->ragged != NULL) {
        return WF_RAGGED;
    }
    return tensor != NULL && tensor->sparse != NULL ? WF_SPARSE : WF_DENSE;
}

int wf_tensor_rank(const wf_tensor *tensor) {
    if (tensor == NULL || tensor->node == NULL) {
        return 0;
    }
    if (tensor->sparse != NULL) {
        return tensor->sparse->shape.rank;
    }
    return tensor->node->shape.rank + (tensor->ragged != NULL ? tensor->ragged->count : 0);
}

// NULL for a ragged axis. Unlike axis_size(), this adds nothing to the context, and so cannot fail.
static const ir_size *size_after_rows(const wf_tensor *tensor, int axis) {
    const ragged_layout *layout = tensor->ragged;
    if (layout == NULL) {
        return (tensor->sparse != NULL ? &tensor->sparse->shape : &tensor->node->shape)
            ->sizes[axis];
    }
    return axis <= layout->count ? layout->axes[axis - 1].uniform_length
                                 : tensor->node->shape.sizes[axis - layout->count];
}

const ir_size *axis_size(const wf_tensor *tensor, int axis) {
    return tensor->ragged != NULL && axis == 0 ? row_count(tensor->ragged->axes[0].splits)
                                               : size_after_rows(tensor, axis);
}

wf_shape wf_tensor_shape(const wf_tensor *tensor) {
    wf_shape shape = {wf_tensor_rank(tensor)};
    for (int axis = 0; axis < shape.rank; axis++) {
        bool counts_rows = tensor->ragged != NULL && axis == 0;
        const ir_size *size = counts_rows ? tensor->ragged->axes[0].splits->shape.sizes[0]
                                          : size_after_rows(tensor, axis);
        int64_t value = 0;
        bool is_known = size != NULL && ir_size_is_constant(size, &value);
        shape.sizes[axis] = is_known ? value - counts_rows : WF_UNKNOWN_SIZE;
    }
    return shape;
}
