// wf_scan(), wf_foldl() and wf_foldr(): loops that carry accumulators along rows.
#include "frontend/ops/bodies.h"
#include "frontend/ops/ragged_pieces.h"
#include "ir/build.h"

// One of the two functions is set.
typedef struct user_fold {
    wf_graph *graph;
    void *context;
    wf_fold_body *one;
    wf_list_fold_body *several;
    bool runs_backwards;
    bool is_scan;
    size_t accumulator_count;
} user_fold;

static wf_list call_body(wf_list arguments, void *context) {
    const user_fold *fold = context;
    wf_list accumulators = {fold->accumulator_count, arguments.items};
    wf_list elements = {arguments.count - accumulators.count, arguments.items + accumulators.count};
    suspended_call call = suspend_call(fold->graph);
    wf_list next = resume_call(
        call,
        fold->one != NULL
            ? OPERANDS(fold->one(accumulators.items[0], elements.items[0], fold->context))
            : fold->several(accumulators, elements, fold->context),
        "the body");
    expect_one_for_each(fold->graph, next, accumulators);
    return next;
}

static wf_list fold_from(wf_list initial, wf_list elems, user_fold fold) {
    fold.accumulator_count = initial.count;
    wf_list results = build_loop(&(loop_request){
        .graph = fold.graph,
        .initial = initial,
        .sequences = elems,
        .runs_backwards = fold.runs_backwards,
        .body = {call_body, &fold},
        .stacks_carried = fold.is_scan,
    });
    return (wf_list){initial.count, results.items + (fold.is_scan ? initial.count : 0)};
}

static wf_list fold_from_first_rows(wf_list elems, user_fold fold) {
    ir_context *context = fold.graph->ir->context;
    elems = align_sequences(elems, NULL);
    const ir_size *zero = ir_size_constant(context, 0);
    const ir_size *one = ir_size_constant(context, 1);
    const ir_size *length = axis_size(elems.items[0], 0);
    const ir_size *others = ir_size_maximum(ir_size_offset(length, -1), zero);
    tensor_array firsts = {0};
    tensor_array rests = {0};
    for (size_t i = 0; i < elems.count; i++) {
        axis_view view = view_axis(elems.items[i], 0);
        const ir_node *rows =
            require_at_least(view.node, length, 1, "elems is empty, and there is no initializer");
        const ir_node *first =
            ir_slice_axis(rows, 0, fold.runs_backwards ? others : zero, one, NULL);
        const ir_node *rest =
            ir_slice_axis(rows, 0, fold.runs_backwards ? zero : one, others, NULL);
        IR_PUSH(context, &firsts, apply_view(&view, ir_remove_axis(first, 0)));
        IR_PUSH(context, &rests, apply_view(&view, rest));
    }
    wf_list results = fold_from(LIST_OF(firsts), LIST_OF(rests), fold);
    if (!fold.is_scan) {
        return results;
    }
    tensor_array scans = {0};
    for (size_t i = 0; i < elems.count; i++) {
        wf_tensor *pieces[2];
        pieces[fold.runs_backwards] = wf_expand_dims(firsts.items[i], 0);
        pieces[!fold.runs_backwards] = results.items[i];
        wf_tensor *scan = wf_concat((wf_list){IR_COUNT(pieces), pieces}, 0);
        IR_PUSH(context, &scans, slice_rows(scan, zero, length, false));
    }
    return LIST_OF(scans);
}

static wf_list fold_lists(wf_list elems, wf_list initializers, user_fold fold) {
    ir_context *context = fold.graph->ir->context;
    if (fold.one == NULL && fold.several == NULL) {
        ir_fail(context, WF_INVALID_ARGUMENT, "the body is NULL");
    }
    if (elems.count == 0) {
        ir_fail(context, WF_INVALID_ARGUMENT, "there are no elems to fold");
    }
    if (initializers.count == 0) {
        return fold_from_first_rows(elems, fold);
    }
    if (initializers.items == NULL) {
        ir_fail(context, WF_INVALID_ARGUMENT, "the items of the initializers are NULL");
    }
    tensor_array initial = {0};
    for (size_t i = 0; i < initializers.count; i++) {
        wf_tensor *value = initializers.items[i];
        tensor_check_accepting(fold.graph, value, ACCEPT_ANY);
        if (value->weak.kind != WEAK_NONE && initializers.count == elems.count) {
            value = with_dtype(value, elems.items[i]->node->dtype);
        }
        IR_PUSH(context, &initial, value);
    }
    return fold_from(LIST_OF(initial), elems, fold);
}

static wf_tensor *fold_one(wf_tensor *elems, wf_tensor *initializer, user_fold fold) {
    return fold_lists(OPERANDS(elems), (wf_list){initializer != NULL, &initializer}, fold).items[0];
}

static user_fold scan_with(wf_graph *graph, const wf_scan_options *options) {
    wf_scan_options chosen = options != NULL ? *options : (wf_scan_options){0};
    return (user_fold){graph, chosen.context, .runs_backwards = chosen.reverse, .is_scan = true};
}

wf_tensor *wf_foldl(wf_fold_body *body, wf_tensor *elems, wf_tensor *initializer, void *context) {
    BEGIN_OP_BESIDE(ACCEPT_RAGGED, elems, initializer);
    return fold_one(elems, initializer, (user_fold){call.graph, context, .one = body});
}

wf_tensor *wf_foldr(wf_fold_body *body, wf_tensor *elems, wf_tensor *initializer, void *context) {
    BEGIN_OP_BESIDE(ACCEPT_RAGGED, elems, initializer);
    return fold_one(elems, initializer,
                    (user_fold){call.graph, context, .one = body, .runs_backwards = true});
}

wf_tensor *wf_scan(wf_fold_body *body, wf_tensor *elems, wf_tensor *initializer,
                   const wf_scan_options *options) {
    BEGIN_OP_BESIDE(ACCEPT_RAGGED, elems, initializer);
    user_fold scan = scan_with(call.graph, options);
    scan.one = body;
    return fold_one(elems, initializer, scan);
}

wf_list wf_foldl_list(wf_list_fold_body *body, wf_list elems, wf_list initializers, void *context) {
    BEGIN_ANY_OP(ACCEPT_RAGGED, call_failure_list(&call), graph_of_either(elems, initializers),
                 elems);
    return fold_lists(elems, initializers, (user_fold){call.graph, context, .several = body});
}

wf_list wf_foldr_list(wf_list_fold_body *body, wf_list elems, wf_list initializers, void *context) {
    BEGIN_ANY_OP(ACCEPT_RAGGED, call_failure_list(&call), graph_of_either(elems, initializers),
                 elems);
    return fold_lists(elems, initializers,
                      (user_fold){call.graph, context, .several = body, .runs_backwards = true});
}

wf_list wf_scan_list(wf_list_fold_body *body, wf_list elems, wf_list initializers,
                     const wf_scan_options *options) {
    BEGIN_ANY_OP(ACCEPT_RAGGED, call_failure_list(&call), graph_of_either(elems, initializers),
                 elems);
    user_fold scan = scan_with(call.graph, options);
    scan.several = body;
    return fold_lists(elems, initializers, scan);
}
