// wf_map_fn(): a loop that carries nothing, and stacks its body's results.
#include "frontend/ops/bodies.h"

// One of the two functions is set.
typedef struct user_map {
    wf_graph *graph;
    const wf_map_options *options;
    wf_map_body *one;
    wf_list_body *several;
} user_map;

static wf_tensor *with_declared_dtype(wf_tensor *row, wf_dtype dtype) {
    if (dtype == WF_NO_DTYPE) {
        return row;
    }
    expect_known_dtype(context_of(row), dtype);
    if (row->weak.kind == WEAK_NONE && row->node->dtype != dtype) {
        FAIL_INVALID(row, "the body returned %s, but its declared dtype is %s", type_of(row),
                     wf_dtype_name(dtype));
    }
    return with_dtype(row, dtype);
}

static wf_list call_body(wf_list elements, void *context) {
    const user_map *map = context;
    const wf_map_options *options = map->options;
    suspended_call call = suspend_call(map->graph);
    wf_list rows =
        resume_call(call,
                    map->one != NULL ? OPERANDS(map->one(elements.items[0], options->context))
                                     : map->several(elements, options->context),
                    "the body");
    if (options->dtypes != NULL && options->dtype_count != rows.count) {
        ir_fail(map->graph->ir->context, WF_INVALID_ARGUMENT,
                "the number of the body's results is %zu, but dtype_count is %zu", rows.count,
                options->dtype_count);
    }
    if (options->ragged_results != NULL && options->ragged_count != rows.count) {
        ir_fail(map->graph->ir->context, WF_INVALID_ARGUMENT,
                "the number of the body's results is %zu, but ragged_count is %zu", rows.count,
                options->ragged_count);
    }
    tensor_array declared = {0};
    for (size_t i = 0; i < rows.count; i++) {
        wf_dtype dtype = options->dtypes != NULL ? options->dtypes[i] : options->dtype;
        IR_PUSH(map->graph->ir->context, &declared, with_declared_dtype(rows.items[i], dtype));
    }
    return LIST_OF(declared);
}

static bool is_declared_ragged(size_t position, void *context) {
    const wf_map_options *options = ((const user_map *)context)->options;
    return options->ragged ||
           (options->ragged_results != NULL && options->ragged_results[position]);
}

static wf_list map_over(wf_list elems, user_map map) {
    static const wf_map_options defaults;
    ir_context *context = map.graph->ir->context;
    map.options = map.options != NULL ? map.options : &defaults;
    if (map.one == NULL && map.several == NULL) {
        ir_fail(context, WF_INVALID_ARGUMENT, "the body is NULL");
    }
    if (map.options->dtypes != NULL && map.options->dtype != WF_NO_DTYPE) {
        ir_fail(context, WF_INVALID_ARGUMENT, "dtype and dtypes cannot both be set");
    }
    if (map.options->parallel_iterations < 0) {
        ir_fail(context, WF_INVALID_ARGUMENT, "parallel_iterations cannot be %d",
                map.options->parallel_iterations);
    }
    return build_loop(&(loop_request){
        .graph = map.graph,
        .sequences = elems,
        .body = {call_body, &map},
        .stacks_ragged = is_declared_ragged,
        .is_unordered = map.options->parallel_iterations != 1,
    });
}

wf_tensor *wf_map_fn(wf_map_body *body, wf_tensor *elems, const wf_map_options *options) {
    BEGIN_OP_ACCEPTING(ACCEPT_RAGGED, elems);
    return wf_item(map_over(OPERANDS(elems), (user_map){call.graph, options, .one = body}), 0);
}

wf_list wf_map_fn_list(wf_list_body *body, wf_list elems, const wf_map_options *options) {
    BEGIN_ANY_OP(ACCEPT_RAGGED, call_failure_list(&call), NULL, elems);
    return map_over(elems, (user_map){call.graph, options, .several = body});
}
