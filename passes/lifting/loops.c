// What becomes of the nodes that shape a loop, for each of its fates.
#include "ir/loops.h"

#include "ir/build.h"
#include "ir/view.h"
#include "passes/lifting/lifter.h"

static const ir_node *move_axis(const ir_node *x, int from, int to) {
    uint8_t permutation[IR_MAX_RANK] = {0};
    ir_move_axis(x->shape.rank, from, to, permutation);
    return ir_transpose(x, permutation);
}

static void enter(lifter *state, const ir_node *loop, activity body) {
    state->nodes[loop->id].body = ir_copy(state->rewriter->context, &body, sizeof(body));
}

// The axis of size 1 that an element and a stack have folds into the reshapes beside them.
static batch lift_map_node(lifter *state, const ir_node *old) {
    map_set map = map_at(old->scope);
    batch x = batch_of(state, old->operands[0]);
    int outer = count_maps(x.maps & ~map);
    if (old->op == IR_ELEMENT) {
        const ir_node *rows = move_axis(x.node, outer + old->axis, outer);
        return (batch){ir_insert_axis(rows, outer + 1 + old->axis), x.maps | map};
    }
    if (old->op == IR_STACK) {
        x.node = ir_remove_axis(x.node, count_maps(x.maps) + old->axis);
        const ir_node *rows = aligned(x, old->scope, x.maps | map);
        return (batch){move_axis(rows, outer, outer + old->axis), x.maps & ~map};
    }
    const activity *around = activity_in(state, old->scope->outer);
    enter(state, old, (activity){around->maps | map, around->may_be_empty | map, around->mask});
    return x;
}

static batch lift_selected_node(lifter *state, const ir_node *old) {
    batch x = batch_of(state, old->operands[0]);
    if (old->op == IR_NEXT) {
        return select_by_mask(batch_of(state, old->scope->loop), batch_of(state, old->operands[1]),
                              x, old->scope);
    }
    if (old->op == IR_LOOP) {
        activity body = *activity_in(state, old->scope->outer);
        body.mask = both_masks(body.mask, x, old->scope);
        enter(state, old, body);
    }
    return x;
}

static batch add_with_operand(const lifter *state, const ir_node *old, batch x) {
    ir_node draft = *old;
    draft.operands = &x.node;
    draft.axis += count_maps(x.maps);
    return (batch){ir_add_node(state->rewriter->graph, &draft), x.maps};
}

static batch begin_kept_loop(lifter *state, const ir_node *old, const loop_plan *plan) {
    const ir_scope *outer = old->scope->outer;
    activity body = *activity_in(state, outer);
    batch go = batch_of(state, old->operands[0]);
    map_set maps = plan->fate == FATE_MASKED ? plan->maps : 0;
    // A counted loop ends by itself, and must stay counted for its stacks.
    if (!ir_loop_is_counted(old) && old->shape.rank == 0) {
        go = both_masks(mask_for(state, outer, maps), go, outer);
        body.may_be_empty = 0;
    }
    batch loop = add_with_operand(state, old, (batch){aligned(go, outer, maps), maps});
    if (plan->fate == FATE_MASKED) {
        body.mask = loop;
    } else if (plan->maps == 0) {
        body.mask = (batch){0};
    }
    enter(state, old, body);
    return loop;
}

static batch next_under_mask(const lifter *state, const ir_node *old) {
    const ir_node *carried = old->operands[0];
    const ir_node *value = old->operands[1];
    batch go = batch_of(state, old->scope->loop);
    if (carried->op == IR_LOOP) {
        return both_masks(go, batch_of(state, value), old->scope);
    }
    bool has_no_value = ir_loop_is_branch(old->scope->loop) && carried->operands[0]->op == IR_UNSET;
    if (has_no_value || state->nodes[value->id].unchanged == carried) {
        return batch_of(state, value);
    }
    return select_by_mask(go, batch_of(state, value), batch_of(state, carried), old->scope);
}

// A broadcast to a length that may be negative has a condition, and would not leave the loop.
static batch aligned_outside(const lifter *state, batch x, const ir_scope *scope, map_set maps) {
    ir_graph *graph = state->rewriter->graph;
    ir_scope *body = graph->scope;
    graph->scope = body->outer;
    x = (batch){aligned(x, scope, maps), maps};
    graph->scope = body;
    return x;
}

static batch lift_kept_node(lifter *state, const ir_node *old, const loop_plan *plan) {
    bool is_masked = plan->fate == FATE_MASKED;
    batch x = batch_of(state, old->operands[0]);
    switch (old->op) {
    case IR_LOOP:
        return begin_kept_loop(state, old, plan);
    case IR_CARRIED:
        state->nodes[old->id].unchanged = is_masked ? old : NULL;
        return add_with_operand(state, old, aligned_outside(state, x, old->scope, plan->maps));
    case IR_NEXT: {
        batch value = is_masked ? next_under_mask(state, old) : batch_of(state, old->operands[1]);
        return (batch){ir_next(x.node, aligned(value, old->scope, x.maps)), x.maps};
    }
    default:
        return add_with_operand(state, old, x);
    }
}

static bool is_removed(const loop_plan *plan) {
    return plan->fate == FATE_LIFTED || plan->fate == FATE_SELECTED;
}

static batch lift_result(lifter *state, const ir_node *old) {
    const ir_node *sink = old->operands[1];
    const loop_plan *plan = &state->plans[sink->scope->loop->id];
    if (is_removed(plan)) {
        return batch_of(state, sink);
    }
    // An element that is idle around a masked loop is idle in it too.
    if (plan->fate == FATE_MASKED && sink->operands[0]->op == IR_CARRIED) {
        const ir_node *initial = sink->operands[0]->operands[0];
        state->nodes[old->id].unchanged =
            initial->scope == old->scope ? state->nodes[initial->id].unchanged : NULL;
    }
    return (batch){ir_rewrite_copy(state->rewriter, old), state->nodes[sink->id].maps};
}

batch lift_loop_node(lifter *state, const ir_node *old) {
    if (old->op == IR_RESULT) {
        return lift_result(state, old);
    }
    if (old->op == IR_END) {
        bool is_gone = is_removed(&state->plans[old->operands[0]->id]);
        return (batch){is_gone ? NULL : ir_rewrite_copy(state->rewriter, old)};
    }
    const loop_plan *plan = &state->plans[old->scope->loop->id];
    switch (plan->fate) {
    case FATE_LIFTED:
        return lift_map_node(state, old);
    case FATE_SELECTED:
        return lift_selected_node(state, old);
    default:
        return lift_kept_node(state, old, plan);
    }
}
