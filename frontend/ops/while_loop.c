// wf_while_loop(): a loop with a condition.
#include "frontend/ops/bodies.h"

typedef struct user_loop {
    wf_graph *graph;
    wf_loop_condition *condition;
    wf_list_body *body;
    void *context;
} user_loop;

static wf_list call_condition(wf_list carried, void *context) {
    const user_loop *loop = context;
    suspended_call call = suspend_call(loop->graph);
    return resume_call(call, OPERANDS(loop->condition(carried, loop->context)), "the condition");
}

static wf_list call_body(wf_list carried, void *context) {
    const user_loop *loop = context;
    suspended_call call = suspend_call(loop->graph);
    wf_list next = resume_call(call, loop->body(carried, loop->context), "the body");
    expect_one_for_each(loop->graph, next, carried);
    return next;
}

static const ir_size *most_iterations(wf_graph *graph, wf_tensor *maximum) {
    if (maximum == NULL) {
        return NULL;
    }
    const ir_size *size = resolve_size(graph, WF_SIZE(maximum), "maximum_iterations");
    return ir_size_maximum(size, ir_size_constant(size->context, 0));
}

wf_list wf_while_loop(wf_loop_condition *cond, wf_list_body *body, wf_list loop_vars,
                      const wf_while_options *options) {
    BEGIN_ANY_OP(ACCEPT_ANY, call_failure_list(&call), NULL, loop_vars);
    options = options != NULL ? options : &(wf_while_options){0};
    if (cond == NULL || body == NULL) {
        FAIL_INVALID(loop_vars.items[0], "the %s is NULL", cond == NULL ? "condition" : "body");
    }
    user_loop loop = {call.graph, cond, body, options->context};
    return build_loop(&(loop_request){
        .graph = call.graph,
        .initial = loop_vars,
        .changing_axes = options->changing_axes,
        .limit = most_iterations(call.graph, options->maximum_iterations),
        .condition = {call_condition, &loop},
        .body = {call_body, &loop},
    });
}
