// wf_map_fn(): traces a body once, on a tensor that stands for any element.
#include "frontend/builder.h"
#include "ir/build.h"
#include "ir/loops.h"

// Calls the body with no handler in place, so that each of its calls is an outermost one and no
// jump can cross the user's code.
static wf_tensor *call_body(wf_map_body *body, wf_tensor *element, void *body_context) {
    wf_graph *graph = element->graph;
    ir_context *context = graph->ir->context;
    jmp_buf *handler = context->handler;
    const ir_origin *origin = context->origin;
    ir_origin *call_origin = graph->origin;
    context->handler = NULL;
    context->origin = NULL;
    graph->origin = NULL;
    wf_tensor *result = body(element, body_context);
    context->handler = handler;
    context->origin = origin;
    graph->origin = call_origin;
    return result;
}

static void check_result(wf_tensor *elems, wf_tensor *result) {
    if (result == NULL) {
        FAIL_INVALID(elems, "the body returned NULL");
    }
    tensor_check(elems->graph, result);
}

wf_tensor *wf_map_fn(wf_map_body *body, wf_tensor *elems, const wf_map_options *options) {
    BEGIN_OP(elems);
    wf_graph *graph = elems->graph;
    ir_context *context = context_of(elems);
    options = options != NULL ? options : &(wf_map_options){0};
    if (body == NULL) {
        FAIL_INVALID(elems, "the body is NULL");
    }
    expect_rank_at_least(elems, 1, "elems");
    const ir_node *loop = ir_begin_loop(graph->ir, NULL, elems->node->shape.sizes[0]);
    open_body *open = IR_NEW(context, open_body);
    *open = (open_body){graph->body, loop};
    graph->body = open;
    wf_tensor *element = tensor_new(graph, ir_remove_axis(ir_element(loop, elems->node, 0), 0));
    wf_tensor *row = call_body(body, element, options->context);
    if (context->status != WF_OK) {
        return &graph->skipped;
    }
    check_result(elems, row);
    if (options->dtype != WF_NO_DTYPE) {
        expect_known_dtype(context, options->dtype);
        if (row->weak.kind == WEAK_NONE && row->node->dtype != options->dtype) {
            FAIL_INVALID(elems, "the body returned %s, but its declared dtype is %s", type_of(row),
                         wf_dtype_name(options->dtype));
        }
        row = with_dtype(row, options->dtype);
    }
    open->has_returned = true;
    graph->body = open->outer;
    const ir_node *stack = ir_stack(ir_insert_axis(row->node, 0), 0);
    return tensor_new(graph, ir_result(ir_end_loop(loop, &stack, 1), stack));
}
