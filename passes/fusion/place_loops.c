// The homes and the stores of loops and callbacks.
//
// A carried value has one home. A store before the loop gives it its initial value, and another, at
// the end of the body, copies its `next` into it. merge_homes() then removes the copies that it
// can.
#include "ir/build.h"
#include "ir/loops.h"
#include "passes/fusion/placer.h"

// The home of a loop's go, carried value, stack or append, which outlasts the body.
static fusion_home *lasting_home(placer *state, const ir_node *node) {
    fusion_home **home = &state->plan->home_of[node->id];
    if (*home == NULL) {
        bool is_block = ir_changes_length(node);
        *home =
            add_home(state, node, is_block ? FUSION_BLOCK : FUSION_MEMORY, reason_of_its_own(node));
        (*home)->scope = fusion_scope_of(state->plan, node->scope->outer);
        (*home)->port = is_block ? state->plan->block_count++ : 0;
    }
    return *home;
}

static fusion_home *add_block_home(placer *state, const ir_node *node, size_t block) {
    fusion_home *home = add_home(state, node, FUSION_BLOCK, reason_of_its_own(node));
    home->port = block;
    return home;
}

static void place_result(placer *state, const ir_node *result) {
    const ir_node *sink = result->operands[1];
    fusion_home *home = lasting_home(state, sink->op == IR_NEXT ? sink->operands[0] : sink);
    state->plan->home_of[result->id] =
        home->place == FUSION_BLOCK ? add_block_home(state, result, home->port) : home;
}

// What to store so that a scatter's operand is complete beforehand. A part of a stored value is
// copied out, since that value may be the one that the scatter changes.
static const ir_node *stored_for_update(const ir_node *operand) {
    const ir_node *node = operand;
    while (ir_ops[node->op].kind == IR_VIEW) {
        node = node->operands[0];
    }
    bool is_part = reason_of_its_own(node) != FUSION_NO_REASON &&
                   estimate_count(operand) < estimate_count(node);
    return is_part ? operand : node;
}

// Whether the value is scatters into something that is made in the scope.
static bool may_update_in_place(const ir_node *value, const ir_scope *scope) {
    if (without_reshapes(value)->op != IR_SCATTER) {
        return false;
    }
    while (value->op == IR_RESHAPE || value->op == IR_SCATTER) {
        value = value->operands[0];
    }
    return value->scope == scope;
}

// Scatters can update a carried value in place only after all else has read it. So those that serve
// nothing but its `next` go last, and what they read is computed beforehand.
static void place_updates_last(placer *state, const ir_node *next, size_t epoch) {
    const ir_node *value = next->operands[1];
    if (!may_update_in_place(value, next->scope)) {
        return;
    }
    state->facts[next->id].epoch = epoch;
    place_node(state, next);
    for (; (value->op == IR_RESHAPE || value->op == IR_SCATTER) && value->scope == next->scope &&
           state->user_counts[value->id] == 1;
         value = value->operands[0]) {
        for (size_t i = 1; i < value->operand_count; i++) {
            const ir_node *read = stored_for_update(value->operands[i]);
            if (read->scope == next->scope && read->operand_count > 0 && read->op != IR_ELEMENT) {
                state->facts[read->id].demand.reason = FUSION_FEEDS_UPDATE_IN_PLACE;
            }
        }
        state->facts[value->id].epoch = epoch;
        place_node(state, value);
    }
}

// Adds the stores that end an iteration or a run.
static void place_nexts(placer *state, const ir_node *const *nodes, size_t count,
                        fusion_scope *scope) {
    store_position last = {scope, scope->sizes.count};
    for (size_t i = 0; i < count; i++) {
        if (nodes[i]->op == IR_NEXT) {
            add_store(state, last, lasting_home(state, nodes[i]->operands[0]), nodes[i], NULL);
        }
    }
    for (size_t i = 0; i < count; i++) {
        if (nodes[i]->op == IR_NEXT) {
            place_updates_last(state, nodes[i], last.epoch);
        }
    }
}

static void place_end(placer *state, const ir_node *end) {
    fusion_scope *body = fusion_scope_of(state->plan, end->operands[0]->scope);
    body->store = new_store(state, position_of(state, end), end);
    body->store->body = body;
    place_nexts(state, end->operands, end->operand_count, body);
}

void place_updates(placer *state) {
    const ir_graph *graph = state->plan->graph;
    fusion_scope *top = fusion_scope_of(state->plan, NULL);
    if (graph->updates.count == 0) {
        return;
    }
    IR_PUSH(state->context, &top->sizes, graph->updates.items[0]);
    for (size_t i = 0; i < graph->updates.count; i++) {
        state->facts[graph->updates.items[i]->id].epoch = top->sizes.count;
        state->plan->home_of[graph->updates.items[i]->operands[0]->id]->why_stored.reason =
            FUSION_IS_UPDATED;
    }
    place_nexts(state, graph->updates.items, graph->updates.count, top);
    for (size_t i = 0; i < graph->updates.count; i++) {
        place_node(state, graph->updates.items[i]);
    }
}

static void place_carried(placer *state, const ir_node *carried) {
    store_position before = {fusion_scope_of(state->plan, carried->scope->outer),
                             state->facts[carried->id].outer_epoch};
    add_store(state, before, lasting_home(state, carried), carried->operands[0], NULL);
}

static void place_go(placer *state, const ir_node *loop) {
    fusion_scope *body = fusion_scope_of(state->plan, loop->scope);
    // Otherwise a cond's second branch would work its predicate out again, from values that the
    // first could then not update in place.
    if (loop->shape.rank == 0 && ir_loop_is_branch(loop) && loop->operands[0]->op == IR_NOT) {
        state->facts[loop->operands[0]->operands[0]->id].demand.reason = FUSION_IS_TESTED_TWICE;
    }
    if (!ir_loop_is_counted(loop) || state->facts[loop->id].uses.count > 0) {
        place_carried(state, loop);
        body->go = lasting_home(state, loop);
        fusion_access access = {body->go, ir_shape_count(state->context, &loop->shape)};
        IR_PUSH(state->context, &body->store->reads, access);
    }
}

static void place_stack(placer *state, const ir_node *stack) {
    ir_shape offset = zero_index(state, stack->shape.rank);
    if (stack->op == IR_STACK) {
        offset.sizes[stack->axis] = ir_loop_iteration(stack->scope->loop);
    }
    add_store(state, position_of(state, stack), lasting_home(state, stack), stack->operands[0],
              &offset);
}

static void place_returned(placer *state, const ir_node *returned) {
    const ir_node *callback = returned->operands[0];
    node_facts *facts = &state->facts[callback->id];
    fusion_home *home =
        add_block_home(state, returned, facts->first_block + (size_t)returned->part);
    home->scope = fusion_scope_of(state->plan, callback->scope);
    state->plan->home_of[returned->id] = home;
    IR_PUSH(state->context, &facts->outputs,
            (fusion_access){home, ir_size_constant(state->context, 1)});
}

bool place_loop_node(placer *state, const ir_node *node) {
    static void (*const placers[IR_OP_COUNT])(placer *, const ir_node *) = {
        [IR_LOOP] = place_go,           [IR_CARRIED] = place_carried, [IR_STACK] = place_stack,
        [IR_APPEND] = place_stack,      [IR_END] = place_end,         [IR_RESULT] = place_result,
        [IR_RETURNED] = place_returned,
    };
    if (placers[node->op] != NULL) {
        placers[node->op](state, node);
    }
    return placers[node->op] != NULL;
}
