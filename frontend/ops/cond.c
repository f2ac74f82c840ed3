// A cond is two branches. The first leaves its results unset if it doesn't run, and the second
// carries them on and replaces them if it does.
#include "frontend/ops/bodies.h"
#include "frontend/ops/boundary.h"
#include "ir/build.h"

// A result of the first branch. Only the second can tell whether its sizes change, so it leaves in
// both forms, of which one stays dead.
typedef struct first_result {
    wf_tensor *tensor;
    tensor_parts whole; // if it is dense, and the branch defines none of its sizes
    tensor_parts flattened;
} first_result;

typedef struct cond_state {
    wf_graph *graph;
    // TensorFlow's graphs may have branches whose fixed sizes differ. From C it is a mistake.
    bool fixed_sizes_may_differ;
    IR_ARRAY(first_result) firsts;
} cond_state;

static boundary open_branch(wf_graph *graph, const ir_node *go) {
    return open_boundary(graph, go, ir_size_constant(graph->ir->context, 1), true);
}

static tensor_parts send_over_unset(boundary *edge, wf_tensor *result, wf_axes changing) {
    tensor_parts parts = take_apart(result, changing);
    return send_next(edge, carry_unset(edge, parts), parts);
}

static void build_first_branch(cond_state *state, const ir_node *go, traced_body body) {
    boundary edge = open_branch(state->graph, go);
    wf_list results = trace_body(state->graph, body, NO_OPERANDS, NULL);
    for (size_t i = 0; i < results.count; i++) {
        first_result first = {results.items[i]};
        if (wf_tensor_kind(first.tensor) == WF_DENSE &&
            axes_sized_inside(&edge, first.tensor).count == 0) {
            first.whole = send_over_unset(&edge, first.tensor, WF_NO_AXES);
        }
        if (first.tensor->node->shape.rank > 0) {
            first.flattened = send_over_unset(&edge, first.tensor, WF_ALL_AXES);
        }
        IR_PUSH(state->graph->ir->context, &state->firsts, first);
    }
    close_boundary(&edge);
    for (size_t i = 0; i < results.count; i++) {
        first_result *first = &state->firsts.items[i];
        first->whole = last_value(&edge, first->whole);
        first->flattened = last_value(&edge, first->flattened);
    }
}

static _Noreturn void refuse_results(const cond_state *state, size_t position,
                                     const wf_tensor *second, wf_status code) {
    ir_fail(context_of(second), code,
            "the branches disagree: result %zu is %s if the predicate is true, and %s if not",
            position, type_of(state->firsts.items[position].tensor), type_of(second));
}

// The axes whose sizes may differ between the branches, which must agree in all else.
static wf_axes differing_axes(const cond_state *state, size_t position, const wf_tensor *second) {
    const wf_tensor *first = state->firsts.items[position].tensor;
    if (first->node->dtype != second->node->dtype && first->weak.kind == WEAK_NONE &&
        second->weak.kind == WEAK_NONE) {
        refuse_results(state, position, second, WF_INVALID_ARGUMENT);
    }
    if (!have_same_parts(first, second)) {
        refuse_results(state, position, second,
                       state->fixed_sizes_may_differ ? WF_UNIMPLEMENTED : WF_INVALID_ARGUMENT);
    }
    wf_axes axes = {0};
    for (int axis = 0; axis < wf_tensor_rank(first); axis++) {
        const ir_size *yes = axis_size(first, axis);
        const ir_size *no = axis_size(second, axis);
        if (yes == no) {
            continue;
        }
        if (!state->fixed_sizes_may_differ && ir_size_is_constant(yes, NULL) &&
            ir_size_is_constant(no, NULL)) {
            refuse_results(state, position, second, WF_INVALID_ARGUMENT);
        }
        axes.items[axes.count++] = axis;
    }
    return axes;
}

static tensor_parts send_over_first(const cond_state *state, boundary *edge, size_t position,
                                    wf_tensor *second) {
    const first_result *first = &state->firsts.items[position];
    wf_axes changing = differing_axes(state, position, second);
    wf_dtype dtype = common_dtype(OPERANDS(first->tensor, second));
    bool is_whole = changing.count == 0 && wf_tensor_kind(second) == WF_DENSE;
    tensor_parts initial = is_whole ? first->whole : keep_other_sizes(first->flattened, changing);
    if (first->tensor->weak.kind != WEAK_NONE) {
        // Only now is its dtype known, but a constant needs no branch to compute it.
        state->graph->ir->scope = edge->loop->scope->outer;
        initial = take_apart(with_dtype(first->tensor, dtype), WF_NO_AXES);
        state->graph->ir->scope = edge->loop->scope;
    }
    return send_next(edge, carry(edge, initial), take_apart(with_dtype(second, dtype), changing));
}

static wf_list build_branches(cond_state *state, const ir_node *go, traced_body yes,
                              traced_body no) {
    ir_context *context = state->graph->ir->context;
    build_first_branch(state, go, yes);
    boundary edge = open_branch(state->graph, wf_logical_not(tensor_new(state->graph, go))->node);
    wf_list seconds = trace_body(state->graph, no, NO_OPERANDS, NULL);
    if (seconds.count != state->firsts.count) {
        ir_fail(context, WF_INVALID_ARGUMENT,
                "the branches disagree: the number of results is %zu if the predicate is true, "
                "and %zu if not",
                state->firsts.count, seconds.count);
    }
    tensor_parts *sinks = IR_NEW_ARRAY(context, tensor_parts, seconds.count);
    for (size_t i = 0; i < seconds.count; i++) {
        sinks[i] = send_over_first(state, &edge, i, seconds.items[i]);
    }
    close_boundary(&edge);
    tensor_array results = {0};
    for (size_t i = 0; i < seconds.count; i++) {
        tensor_parts last = last_value(&edge, sinks[i]);
        IR_PUSH(context, &results, put_together(&last));
    }
    return LIST_OF(results);
}

wf_list build_cond(wf_tensor *condition, traced_body yes, traced_body no) {
    const ir_node *go = predicate_node(condition, "the predicate");
    const ir_size *const *known = ir_known_elements(go);
    if (known != NULL && ir_size_is_constant(known[0], NULL)) {
        return trace_body(condition->graph, ir_size_is(known[0], 0) ? no : yes, NO_OPERANDS, NULL);
    }
    cond_state state = {condition->graph, .fixed_sizes_may_differ = true};
    return build_branches(&state, go, yes, no);
}

// The public calls --------------------------------------------------------------------------------

// One of the two functions is set.
typedef struct user_branch {
    wf_graph *graph;
    const char *name;
    void *context;
    wf_branch *one;
    wf_list_branch *several;
} user_branch;

static wf_list call_branch(__attribute__((unused)) wf_list arguments, void *context) {
    const user_branch *branch = context;
    wf_graph *graph = branch->graph;
    if (branch->one == NULL && branch->several == NULL) {
        ir_fail(graph->ir->context, WF_INVALID_ARGUMENT, "%s is NULL", branch->name);
    }
    suspended_call call = suspend_call(graph);
    return resume_call(call,
                       branch->one != NULL ? OPERANDS(branch->one(graph, branch->context))
                                           : branch->several(graph, branch->context),
                       branch->name);
}

// Both are traced even if the predicate is known, so that it decides neither errors nor types.
static wf_list user_cond(wf_tensor *pred, user_branch yes, user_branch no) {
    return build_branches(&(cond_state){pred->graph}, predicate_node(pred, "the predicate"),
                          (traced_body){call_branch, &yes}, (traced_body){call_branch, &no});
}

wf_tensor *wf_cond(wf_tensor *pred, wf_branch *true_fn, wf_branch *false_fn, void *context) {
    BEGIN_OP(pred);
    return wf_item(user_cond(pred, (user_branch){pred->graph, "true_fn", context, .one = true_fn},
                             (user_branch){pred->graph, "false_fn", context, .one = false_fn}),
                   0);
}

wf_list wf_cond_list(wf_tensor *pred, wf_list_branch *true_fn, wf_list_branch *false_fn,
                     void *context) {
    BEGIN_OP_RETURNING(call_failure_list(&call), NULL, OPERANDS(pred));
    return user_cond(pred, (user_branch){pred->graph, "true_fn", context, .several = true_fn},
                     (user_branch){pred->graph, "false_fn", context, .several = false_fn});
}
