#include "frontend/ops/bodies.h"

// The same values, as tensors made in the body in progress.
static wf_list made_here(wf_graph *graph, wf_list tensors) {
    tensor_array copies = {0};
    for (size_t i = 0; i < tensors.count; i++) {
        const wf_tensor *tensor = tensors.items[i];
        wf_tensor *copy = tensor_laid_out(graph, tensor->node, tensor->ragged, tensor->sparse);
        copy->weak = tensor->weak;
        IR_PUSH(graph->ir->context, &copies, copy);
    }
    return LIST_OF(copies);
}

wf_list trace_body(wf_graph *graph, traced_body body, wf_list arguments, const ir_node *iteration) {
    ir_context *context = graph->ir->context;
    const ir_origin *origin = context->origin;
    open_body *open = IR_NEW(context, open_body);
    *open = (open_body){graph->body, iteration};
    // A failure leaves the body open, as nothing more is built after it.
    graph->body = open;
    wf_list results = body.trace(made_here(graph, arguments), body.context);
    open->has_returned = true;
    graph->body = open->outer;
    context->origin = origin;
    return made_here(graph, results);
}

const ir_node *predicate_node(wf_tensor *predicate, const char *what) {
    bool is_bool = predicate->node->dtype == WF_BOOL || predicate->weak.kind != WEAK_NONE;
    if (!is_bool || predicate->node->shape.rank != 0) {
        FAIL_INVALID(predicate, "%s must be a bool scalar, not %s", what, type_of(predicate));
    }
    return with_dtype(predicate, WF_BOOL)->node;
}

void expect_one_for_each(wf_graph *graph, wf_list results, wf_list carried) {
    if (results.count != carried.count) {
        ir_fail(graph->ir->context, WF_INVALID_ARGUMENT,
                "the number of the body's results is %zu, but the loop carries %zu", results.count,
                carried.count);
    }
}

suspended_call suspend_call(wf_graph *graph) {
    ir_context *context = graph->ir->context;
    suspended_call call = {graph, context->handler, context->origin, graph->origin};
    context->handler = NULL;
    context->origin = NULL;
    graph->origin = NULL;
    return call;
}

wf_list resume_call(suspended_call call, wf_list results, const char *what) {
    ir_context *context = call.graph->ir->context;
    context->handler = call.handler;
    context->origin = call.origin;
    call.graph->origin = call.call_origin;
    if (context->status != WF_OK) {
        longjmp(*context->handler, 1);
    }
    for (size_t i = 0; i < results.count; i++) {
        if (results.items == NULL || results.items[i] == NULL) {
            ir_fail(context, WF_INVALID_ARGUMENT, "%s returned NULL", what);
        }
        tensor_check_accepting(call.graph, results.items[i], ACCEPT_ANY);
    }
    return made_here(call.graph, results);
}
