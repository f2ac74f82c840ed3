// The beginning and the end of a public call, and the tensors and lists that calls return.
#include <string.h>

#include "frontend/builder.h"
#include "ir/build.h"

// An origin describes no more operands than this, so that it fits in an error's node.
enum {
    MAX_DESCRIBED_OPERANDS = 8
};

static wf_graph *first_graph(wf_list tensors) {
    wf_graph *graph = NULL;
    for (size_t i = 0; graph == NULL && tensors.items != NULL && i < tensors.count; i++) {
        graph = wf_graph_of(tensors.items[i]);
    }
    return graph;
}

wf_graph *graph_of_either(wf_list first, wf_list second) {
    wf_graph *graph = first_graph(first);
    return graph != NULL ? graph : first_graph(second);
}

bool call_begin(op_call *call, wf_graph *graph, wf_list operands) {
    graph = graph != NULL ? graph : first_graph(operands);
    call->graph = graph;
    call->outermost = false;
    if (graph == NULL) {
        return false;
    }
    ir_context *context = graph->ir->context;
    if (context->handler == NULL) {
        if (context->status != WF_OK) {
            return false;
        }
        call->outermost = true;
        context->handler = &call->handler;
    }
    return true;
}

const char *describe_operands(wf_graph *graph, wf_list operands) {
    ir_text text = {graph->ir->context};
    for (size_t i = 0; i < operands.count && i < MAX_DESCRIBED_OPERANDS; i++) {
        const wf_tensor *operand = operands.items[i];
        bool is_ours = wf_graph_of(operand) == graph;
        ir_write(&text, "%s%s", i == 0 ? "" : ", ", is_ours ? type_of(operand) : "?");
    }
    ir_write(&text, "%s", operands.count > MAX_DESCRIBED_OPERANDS ? ", ..." : "");
    return ir_text_string(&text);
}

void call_check_operands(op_call *call, const char *function, unsigned kinds, wf_list operands) {
    wf_graph *graph = call->graph;
    bool has_items = operands.count == 0 || operands.items != NULL;
    operands.count = has_items ? operands.count : 0;
    if (call->outermost) {
        graph->ir->generation++;
        graph->has_dense_operand =
            operands.count > 0 && wf_tensor_kind(operands.items[0]) == WF_DENSE;
        graph->origin = IR_NEW(graph->ir->context, ir_origin);
        graph->origin->op = function + strlen("wf_");
        graph->ir->context->origin = graph->origin;
        graph->origin->operands = describe_operands(graph, operands);
    }
    if (!has_items) {
        ir_fail(graph->ir->context, WF_INVALID_ARGUMENT, "the items of a list are NULL");
    }
    for (size_t i = 0; i < operands.count; i++) {
        tensor_check_accepting(graph, operands.items[i], kinds);
    }
}

void call_end(op_call *call) {
    if (call->outermost) {
        call->graph->ir->context->handler = NULL;
        call->graph->ir->context->origin = NULL;
        call->graph->origin = NULL;
        call->graph->has_dense_operand = false;
    }
}

wf_tensor *call_failure(const op_call *call) {
    if (call->graph == NULL) {
        return NULL;
    }
    if (!call->outermost) {
        return &call->graph->skipped;
    }
    call->graph->failed.origin = call->graph->origin;
    return &call->graph->failed;
}

wf_list call_failure_list(const op_call *call) {
    if (call_failure(call) == NULL) {
        return NO_OPERANDS;
    }
    return (wf_list){1, call->outermost ? &call->graph->failed_item : &call->graph->skipped_item};
}

static const char *kind_name(wf_kind kind) {
    static const char *const names[] = {
        [WF_DENSE] = "dense", [WF_RAGGED] = "ragged", [WF_SPARSE] = "sparse"};
    return names[kind];
}

void expect_kind(const wf_tensor *tensor, wf_kind kind, const char *what) {
    if (wf_tensor_kind(tensor) != kind) {
        FAIL_INVALID(tensor, "%s must be a %s tensor, but is %s", what, kind_name(kind),
                     type_of(tensor));
    }
}

static void refuse_kind(const wf_tensor *tensor) {
    ir_context *context = context_of(tensor);
    wf_kind kind = wf_tensor_kind(tensor);
    ir_fail(context, WF_UNIMPLEMENTED,
            "%s does not support the %s operand %s: convert it with %s(), or use its values",
            context->origin != NULL ? context->origin->op : "the operation", kind_name(kind),
            type_of(tensor),
            kind == WF_RAGGED ? "wf_ragged_to_dense" : "wf_sparse_tensor_to_dense");
}

void tensor_check(wf_graph *graph, const wf_tensor *tensor) {
    tensor_check_accepting(graph, tensor, ONLY_DENSE);
}

void tensor_check_accepting(wf_graph *graph, const wf_tensor *tensor, unsigned kinds) {
    ir_context *context = graph->ir->context;
    if (tensor == NULL) {
        ir_fail(context, WF_INVALID_ARGUMENT, "an operand is NULL");
    }
    if (tensor->graph != graph) {
        ir_fail(context, WF_INVALID_ARGUMENT, "an operand belongs to another graph");
    }
    if (tensor->body != NULL && tensor->body->has_returned) {
        ir_fail(context, WF_INVALID_ARGUMENT,
                "the operand %s was made in the body of a map, a branch or a loop, and cannot be "
                "used after that body has returned",
                type_of(tensor));
    }
    wf_kind kind = wf_tensor_kind(tensor);
    if (kind != WF_DENSE && (kinds & (1U << kind)) == 0) {
        refuse_kind(tensor);
    }
    if (tensor->is_alias && tensor->origin != graph->origin) {
        // No tensor lives in constant memory, and its value stays the same.
        wf_tensor *alias = (wf_tensor *)tensor;
        alias->node = ir_identity(alias->node);
        alias->is_alias = false;
    }
}

wf_tensor *tensor_laid_out(wf_graph *graph, const ir_node *values, const ragged_layout *ragged,
                           const sparse_layout *sparse) {
    ir_context *context = graph->ir->context;
    wf_tensor *tensor = IR_NEW(context, wf_tensor);
    *tensor =
        (wf_tensor){graph, values, graph->origin, graph->body, .ragged = ragged, .sparse = sparse};
    tensor->is_alias =
        graph->has_dense_operand && wf_tensor_kind(tensor) == WF_DENSE && ir_keeps_identity(values);
    if (wf_tensor_rank(tensor) > WF_MAX_RANK) {
        ir_fail(context, WF_UNIMPLEMENTED, "the result %s has more than %d axes", type_of(tensor),
                WF_MAX_RANK);
    }
    return tensor;
}

wf_tensor *tensor_new(wf_graph *graph, const ir_node *node) {
    return tensor_laid_out(graph, node, NULL, NULL);
}

const char *type_of(const wf_tensor *tensor) {
    ir_context *context = context_of(tensor);
    wf_kind kind = wf_tensor_kind(tensor);
    if (kind == WF_DENSE) {
        return ir_type_text(context, tensor->node->dtype, &tensor->node->shape);
    }
    ir_text sizes = {context};
    bool shows_kind = false;
    for (int axis = 0; axis < wf_tensor_rank(tensor); axis++) {
        const ir_size *size = axis_size(tensor, axis);
        ir_write(&sizes, "%s%s", axis == 0 ? "" : ", ", size == NULL ? "None" : ir_size_text(size));
        shows_kind = shows_kind || size == NULL;
    }
    return ir_format(context, "%s%s%s[%s]", shows_kind ? "" : kind_name(kind),
                     shows_kind ? "" : " ", wf_dtype_name(tensor->node->dtype),
                     ir_text_string(&sizes));
}

wf_list wf_list_of(size_t count, wf_tensor *const *tensors) {
    // The call that takes the list checks its items, so that an error names that operation.
    wf_graph *graph = first_graph((wf_list){count, tensors});
    BEGIN_OP_RETURNING(call_failure_list(&call), graph, NO_OPERANDS);
    return (wf_list){count, (wf_tensor **)ir_copy(graph->ir->context, (const void *)tensors,
                                                  count * sizeof(wf_tensor *))};
}

wf_tensor *wf_item(wf_list list, size_t index) {
    if (list.items != NULL && index < list.count) {
        return list.items[index];
    }
    wf_graph *graph = first_graph(list);
    BEGIN_OP_IN(graph);
    ir_fail(graph->ir->context, WF_OUT_OF_RANGE, "index %zu is past the end of a list of %zu",
            index, list.count);
}
