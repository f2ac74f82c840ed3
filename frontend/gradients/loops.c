// The gradient of a loop is a backward loop, whose body is a copy of the forward one followed by a
// sweep over that copy. Its form follows from what needs a gradient:
//
//     a branch                  runs under the same `go`, so one that isn't taken adds exact zeros
//     no carried value does     a map, which is lifted like any other
//     otherwise                 a scan from the last iteration to the first, which reads the
//                               carried values from the loop's history, and carries their gradients
#include "ir/loops.h"

#include <string.h>

#include "frontend/gradients/activity.h"
#include "frontend/gradients/loop_history.h"
#include "frontend/gradients/loop_sums.h"
#include "frontend/gradients/rules.h"
#include "frontend/gradients/unslice.h"
#include "ir/build.h"
#include "ir/condition.h"

// How a value that needs a gradient enters the forward body.
typedef enum inlet_kind {
    INLET_SHARED, // it is the same in every iteration
    INLET_ELEMENT,
    INLET_CARRIED,
} inlet_kind;

typedef struct inlet {
    inlet_kind kind;
    const ir_node *outside; // the node that gets the gradient
    const ir_node *node;    // in the forward body, unless it is captured
    const ir_node *source;  // where the sweep of the backward body stops
    const ir_node *carried_gradient;
    const ir_node *sink;
    const loop_sum *sum;
} inlet;

typedef struct reversal {
    gradient_sweep *sweep;
    ir_graph *graph;
    const ir_node *forward;
    node_array body;
    ir_map result_gradients; // by the id of a sink
    loop_history history;
    backward_loop back;
    body_copy copy;
    IR_ARRAY(inlet) inlets;
    node_gradients seeds;
} reversal;

static bool is_own(const reversal *state, const ir_node *node, ir_op op) {
    return node->op == op && node->scope == state->forward->scope;
}

// A vector at another length, which in a run is either its own or not used. So nothing can fail.
static const ir_node *resized(const ir_node *gradient, const ir_node *like) {
    if (ir_shape_equal(&gradient->shape, &like->shape)) {
        return gradient;
    }
    const ir_size *length = like->shape.sizes[0];
    const ir_size *zero = ir_size_constant(length->context, 0);
    const ir_size *common = ir_size_minimum(gradient->shape.sizes[0], length);
    return pad_axis(ir_slice_axis(gradient, 0, zero, common, NULL), 0, zero,
                    ir_size_subtract(length, common), ir_scalar(like->graph, like->dtype, 0));
}

static const ir_node *result_gradient_of(const reversal *state, const ir_node *sink) {
    return ir_map_get(&state->result_gradients, &sink->id, sizeof(sink->id));
}

static void collect_result_gradients(reversal *state, node_gradients results) {
    for (size_t i = 0; i < results.count; i++) {
        const ir_node *sink = results.items[i].node->operands[1];
        const ir_node *total = result_gradient_of(state, sink);
        const ir_node *term = results.items[i].gradient;
        total = total == NULL ? term : ir_binary(IR_ADD, total, resized(term, total));
        ir_map_put(state->graph->context, &state->result_gradients, &sink->id, sizeof(sink->id),
                   total);
    }
}

// Opening the backward loop -----------------------------------------------------------------------

static backward_form choose_form(const reversal *state) {
    if (may_be_skipped(state->forward)) {
        return BACKWARD_BRANCH;
    }
    for (size_t i = 0; i < state->body.count; i++) {
        const ir_node *node = state->body.items[i];
        if (is_own(state, node, IR_NEXT) && is_active(state->sweep, node->operands[0])) {
            return BACKWARD_SCAN;
        }
    }
    return BACKWARD_MAP;
}

static void open_backward_loop(reversal *state) {
    const ir_node *forward = state->forward;
    backward_form form = choose_form(state);
    const ir_node *go = form == BACKWARD_BRANCH ? forward->operands[0] : NULL;
    state->history = history_of(forward);
    state->back.form = form;
    state->back.edge =
        open_boundary(sweep_graph(state->sweep), go, state->history.trips, form != BACKWARD_MAP);
    state->copy = (body_copy){forward, state->back.edge.loop};
    copy_bind(&state->copy, forward, state->back.edge.loop);
}

// What enters a loop is built outside it, where a node with a condition would not go by itself.
static void step_outside(const reversal *state) {
    state->graph->scope = state->back.edge.loop->scope->outer;
}

static void step_inside(const reversal *state) {
    state->graph->scope = state->back.edge.loop->scope;
}

// The row of the forward iteration that the backward one undoes.
static const ir_node *own_row(const reversal *state, const ir_node *rows, int axis) {
    step_outside(state);
    rows = reordered(&state->back, rows, axis);
    step_inside(state);
    return ir_element(state->back.edge.loop, rows, axis);
}

static const ir_size *own_count(const reversal *state, const ir_node *counts) {
    const ir_size *count = ir_as_size(own_row(state, counts, 0));
    return ir_size_maximum(count, ir_size_constant(count->context, 0));
}

// A node's value in that iteration, perhaps in another shape.
static const ir_node *recalled(const reversal *state, const kept_values *kept) {
    if (kept->lengths == NULL) {
        return own_row(state, kept->values, kept->axis);
    }
    const ir_size *start = own_count(state, kept->starts);
    return ir_slice_axis(kept->values, 0, start, own_count(state, kept->lengths), NULL);
}

// Inlets ------------------------------------------------------------------------------------------

static void add_inlet(reversal *state, inlet added) {
    if (is_active(state->sweep, added.node)) {
        IR_PUSH(state->graph->context, &state->inlets, added);
    }
}

static void enter_element(reversal *state, const ir_node *element) {
    step_outside(state);
    const ir_node *row = own_row(state, rows_taken(element, state->history.trips), element->axis);
    copy_bind(&state->copy, element, row);
    inlet_kind kind = state->back.form == BACKWARD_BRANCH ? INLET_SHARED : INLET_ELEMENT;
    add_inlet(state, (inlet){kind, element->operands[0], element, row});
}

// Where the value is always its first, a carried value still stands for it, since two that start
// alike may get different gradients.
static void enter_carried(reversal *state, const ir_node *carried) {
    const ir_node *initial = carried->operands[0];
    const ir_node *loop = state->back.edge.loop;
    bool changes = ir_next_of(carried) != NULL;
    const ir_node *source = NULL;
    if (!changes) {
        source = ir_carried(loop, initial);
    } else if (state->back.form == BACKWARD_BRANCH) {
        source = carry_like(carried, loop, initial);
    } else {
        source = recalled(state, kept_values_of(&state->history, carried));
    }
    copy_bind(&state->copy, carried,
              ir_changes_length(carried) ? source : ir_reshape(source, &carried->shape));
    add_inlet(state, (inlet){changes ? INLET_CARRIED : INLET_SHARED, initial, carried, source});
}

static void enter_captured(reversal *state, const ir_node *user, ir_map *seen) {
    for (size_t i = 0; i < user->operand_count; i++) {
        const ir_node *node = user->operands[i];
        if (!ir_scope_is_within(node->scope, state->forward->scope) &&
            ir_map_get(seen, &node->id, sizeof(node->id)) == NULL) {
            ir_map_put(state->graph->context, seen, &node->id, sizeof(node->id), node);
            add_inlet(state, (inlet){INLET_SHARED, node, node, node});
        }
    }
}

static void enter_values(reversal *state) {
    ir_map captured = {0};
    for (size_t i = 0; i < state->body.count; i++) {
        const ir_node *node = state->body.items[i];
        if (is_own(state, node, IR_ELEMENT)) {
            enter_element(state, node);
        } else if (is_own(state, node, IR_CARRIED)) {
            enter_carried(state, node);
        } else if (is_active(state->sweep, node)) {
            enter_captured(state, node, &captured);
        }
    }
}

// Seeds -------------------------------------------------------------------------------------------

static void seed_carried(reversal *state, inlet *entry) {
    const ir_node *next = ir_next_of(entry->node);
    const ir_node *last = result_gradient_of(state, next);
    step_outside(state);
    last = last != NULL ? last : ir_splat_like(entry->outside, 0);
    step_inside(state);
    entry->carried_gradient = carry_like(entry->node, state->back.edge.loop, last);
    const ir_node *value = copied(&state->copy, next->operands[1]);
    node_gradient seed = {value, resized(entry->carried_gradient, value)};
    IR_PUSH(state->graph->context, &state->seeds, seed);
}

// For a stack or an append.
static void seed_joined(reversal *state, const ir_node *sink, const ir_node *gradient) {
    const ir_node *value = copied(&state->copy, sink->operands[0]);
    if (sink->op == IR_STACK) {
        gradient = own_row(state, gradient, sink->axis);
    } else if (state->back.form == BACKWARD_BRANCH) {
        gradient = resized(gradient, value);
    } else {
        const ir_size *start = own_count(state, kept_values_of(&state->history, sink)->starts);
        gradient = ir_slice_axis(gradient, 0, start, value->shape.sizes[0], NULL);
    }
    IR_PUSH(state->graph->context, &state->seeds, (node_gradient){value, gradient});
}

static void find_seeds(reversal *state) {
    for (size_t i = 0; i < state->inlets.count; i++) {
        if (state->inlets.items[i].kind == INLET_CARRIED) {
            seed_carried(state, &state->inlets.items[i]);
        }
    }
    for (size_t i = 0; i < state->body.count; i++) {
        const ir_node *node = state->body.items[i];
        if (node->op != IR_NEXT && result_gradient_of(state, node) != NULL) {
            seed_joined(state, node, result_gradient_of(state, node));
        }
    }
}

// The backward body -------------------------------------------------------------------------------

// One for each inlet. Only a shared one's has scattered terms, and none has sliced ones.
static gradient_sum *sweep_body(const reversal *state) {
    size_t count = state->inlets.count;
    const ir_node **sources = IR_NEW_ARRAY(state->graph->context, const ir_node *, count);
    for (size_t i = 0; i < count; i++) {
        sources[i] = state->inlets.items[i].source;
    }
    gradient_sum *shares = sweep_gradients(&(gradient_request){
        sweep_graph(state->sweep), state->seeds.count, state->seeds.items, count, sources, true});
    for (size_t i = 0; i < count; i++) {
        gradient_sum *share = &shares[i];
        if (state->inlets.items[i].kind != INLET_SHARED) {
            *share = (gradient_sum){share->node, dense_sum(share)};
        }
        add_unsliced(share, share->sliced.items, share->sliced.count);
        share->sliced.count = 0;
    }
    return shares;
}

// A map computes its values again, since lifting then finds them to be those of the forward map.
static bool is_better_recalled(const reversal *state, const ir_node *node) {
    bool is_costly = state->back.form == BACKWARD_SCAN && carries_gradient(node) &&
                     ir_ops[node->op].kind != IR_VIEW && node->op != IR_CARRIED &&
                     node->op != IR_ELEMENT;
    return (is_costly || node->op == IR_RETURNED) &&
           copied(&state->copy, node)->scope == state->back.edge.loop->scope;
}

// The sweep had to see how each value is computed. Now what it built is copied once more, with the
// values that the history holds in their place.
static void use_kept_values(const reversal *state, gradient_sum *shares) {
    const ir_node *loop = state->back.edge.loop;
    body_copy again = {loop, loop};
    for (size_t i = 0; i < state->body.count; i++) {
        const ir_node *node = state->body.items[i];
        const kept_values *kept = kept_values_of(&state->history, node);
        if (kept != NULL && is_better_recalled(state, node)) {
            copy_bind(&again, copied(&state->copy, node),
                      ir_reshape(recalled(state, kept), &node->shape));
        }
    }
    // A callback that a custom gradient has built must not be copied.
    if (again.nodes.count == 0 || state->graph->effects != state->back.edge.first_effects) {
        return;
    }
    copy_body(&again);
    for (gradient_sum *share = shares; share < shares + state->inlets.count; share++) {
        share->dense = share->dense != NULL ? copied(&again, share->dense) : NULL;
        for (size_t i = 0; i < share->scattered.count; i++) {
            scattered_term *term = &share->scattered.items[i];
            term->indices = copied(&again, term->indices);
            term->updates = copied(&again, term->updates);
        }
    }
}

// Whether lifting would leave the backward loop a loop, even if it carried nothing.
static bool has_uneven_iterations(const ir_node *loop) {
    node_array body = body_nodes(loop);
    for (size_t i = 0; i < body.count; i++) {
        const ir_node *node = body.items[i];
        if (node->op == IR_LOOP &&
            !ir_scope_sees_size(loop->graph, loop->scope->outer, ir_loop_limit(node))) {
            return true;
        }
    }
    return false;
}

static void send_share(reversal *state, inlet *entry, const gradient_sum *share) {
    if (entry->kind == INLET_SHARED) {
        entry->sum = send_sum(&state->back, share);
    } else if (entry->kind == INLET_ELEMENT) {
        entry->sink = send_rows(&state->back, share->dense, entry->node->axis);
    } else {
        const ir_node *next = ir_changes_length(entry->node)
                                  ? share->dense
                                  : ir_reshape(share->dense, &entry->node->shape);
        entry->sink = send_next_node(&state->back.edge, entry->carried_gradient, next);
    }
}

// After the backward loop -------------------------------------------------------------------------

static void receive_gradient(const reversal *state, const inlet *entry) {
    const ir_node *outside = entry->outside;
    if (entry->kind == INLET_SHARED) {
        receive_sum(state->sweep, entry->sum, outside);
        return;
    }
    const ir_node *gradient = received(&state->back, entry->sink, outside->dtype);
    if (entry->kind == INLET_ELEMENT) {
        int axis = entry->node->axis;
        const ir_size *untaken = ir_size_subtract(outside->shape.sizes[axis], state->history.trips);
        gradient = pad_axis(gradient, axis, ir_size_constant(untaken->context, 0), untaken,
                            ir_scalar(state->graph, outside->dtype, 0));
    }
    add_gradient(state->sweep, outside, resized(gradient, outside));
}

static bool is_stateful_callback(const ir_node *node) {
    return node->op == IR_CALLBACK && node->exclusive;
}

// A copy of a stateful callback is harmless as long as it stays dead.
static void refuse_repeated_callbacks(const reversal *state, size_t first_new) {
    const ir_node *end = state->back.edge.end;
    const bool *is_needed = NULL;
    for (size_t i = 0; i < state->body.count; i++) {
        const ir_node *callback = state->body.items[i];
        if (!is_stateful_callback(callback)) {
            continue;
        }
        if (is_needed == NULL) {
            node_array results = {0};
            for (size_t id = end->id + 1; id < state->graph->nodes.count; id++) {
                IR_PUSH(state->graph->context, &results, state->graph->nodes.items[id]);
            }
            is_needed = ir_needed_nodes(state->graph, results.items, results.count);
        }
        for (size_t id = first_new; id < end->id; id++) {
            const ir_node *node = state->graph->nodes.items[id];
            if (is_needed[id] && is_stateful_callback(node) &&
                strcmp(node->text, callback->text) == 0) {
                refuse_gradient(callback,
                                "the gradient of the body that it is in needs its results, "
                                "and would have to call it again. Make it pure, or call "
                                "it outside the branch or the loop");
            }
        }
    }
}

void loop_gradient(gradient_sweep *sweep, const ir_node *node,
                   __attribute__((unused)) const ir_node *gradient) {
    const ir_node *forward = node->operands[0];
    if (forward->shape.rank > 0) {
        refuse_gradient(forward, "its elements may stop after different iterations");
    }
    size_t first_new = node->graph->nodes.count;
    reversal *state = IR_NEW(node->graph->context, reversal);
    *state = (reversal){sweep, node->graph, forward, body_nodes(forward)};
    collect_result_gradients(state, deferred_gradients(sweep, node));
    open_backward_loop(state);
    enter_values(state);
    copy_body(&state->copy);
    find_seeds(state);
    gradient_sum *shares = sweep_body(state);
    use_kept_values(state, shares);
    state->back.is_sequential =
        state->back.form == BACKWARD_SCAN || has_uneven_iterations(state->back.edge.loop);
    for (size_t i = 0; i < state->inlets.count; i++) {
        send_share(state, &state->inlets.items[i], &shares[i]);
    }
    close_boundary(&state->back.edge);
    for (size_t i = 0; i < state->inlets.count; i++) {
        receive_gradient(state, &state->inlets.items[i]);
    }
    refuse_repeated_callbacks(state, first_new);
}

void result_gradient(gradient_sweep *sweep, const ir_node *node, const ir_node *gradient) {
    defer_gradient(sweep, node->operands[0], (node_gradient){node, gradient});
}
