// Finds the maps that each node varies with, as if all were lifted. A map that stays a loop changes
// nothing about the others, so it is simply left out afterwards.
#include "passes/lifting/plan.h"

#include "ir/loops.h"

enum {
    // Later passes add axes for complex parts, for a dot's products and for blocks of a reduction.
    MOST_LIFTED_AXES = IR_MAX_RANK - 3
};

typedef struct body_facts {
    bool is_map;
    bool stays;
    map_set around; // the maps that it lies in, with itself
    map_set reads;  // those outside it that anything in it varies with
    map_set go;     // those that its first or next `go` varies with
    map_set masks;  // those that decide whether an element is idle in it
} body_facts;

typedef struct planner {
    const ir_graph *graph;
    const bool *live;
    map_set *varies;    // by id
    body_facts *bodies; // by the id of a loop
    body_facts top;
    bool has_grown;
} planner;

static body_facts *facts_of(planner *state, const ir_scope *scope) {
    return scope == NULL ? &state->top : &state->bodies[scope->loop->id];
}

static void find_maps(planner *state) {
    for (size_t id = 0; id < state->graph->nodes.count; id++) {
        const ir_node *node = state->graph->nodes.items[id];
        if (state->live[id] && node->op == IR_LOOP) {
            state->bodies[id].is_map = ir_loop_is_counted(node);
        } else if (state->live[id] && (node->op == IR_CARRIED || node->op == IR_APPEND)) {
            facts_of(state, node->scope)->is_map = false;
        }
    }
}

static void grow(planner *state, map_set *set, map_set more) {
    state->has_grown |= (more & ~*set) != 0;
    *set |= more;
}

static void note_read(planner *state, const ir_scope *scope, map_set maps) {
    if (scope == NULL || (maps & (map_at(scope) - 1)) == 0) {
        return;
    }
    map_set masks = facts_of(state, scope->outer)->masks;
    grow(state, &facts_of(state, scope)->reads, (maps | masks) & (map_at(scope) - 1));
}

static map_set enter_loop(planner *state, const ir_node *loop, map_set first_go) {
    body_facts *body = facts_of(state, loop->scope);
    const body_facts *outer = facts_of(state, loop->scope->outer);
    grow(state, &body->go, first_go);
    note_read(state, loop->scope, first_go);
    body->around = outer->around | (body->is_map ? map_at(loop->scope) : 0);
    if (body->go != 0) {
        body->masks = body->reads;
    } else if (body->is_map || body->reads != 0) {
        body->masks = outer->masks;
    }
    return body->go != 0 ? body->reads : 0;
}

static map_set maps_of_result(planner *state, const ir_node *sink) {
    const body_facts *body = facts_of(state, sink->scope);
    return body->is_map ? state->varies[sink->id] & ~map_at(sink->scope) : body->reads;
}

static map_set maps_of(planner *state, const ir_node *node) {
    body_facts *body = facts_of(state, node->scope);
    map_set maps = 0;
    for (size_t i = 0; i < node->operand_count; i++) {
        maps |= state->varies[node->operands[i]->id];
    }
    switch (node->op) {
    case IR_LOOP:
        return enter_loop(state, node, maps);
    case IR_ELEMENT:
    case IR_STACK:
        return maps | (body->is_map ? map_at(node->scope) : 0);
    case IR_CARRIED:
    case IR_APPEND:
        return maps | body->reads;
    case IR_NEXT:
        grow(state, &body->go, node->operands[0]->op == IR_LOOP ? maps : 0);
        return maps;
    case IR_END:
        return facts_of(state, node->operands[0]->scope)->reads;
    case IR_RESULT:
        return maps_of_result(state, node->operands[1]);
    case IR_CHECK:
        return maps | body->masks;
    case IR_CALLBACK:
        return node->exclusive ? body->around : maps | (maps != 0 ? body->masks : 0);
    default:
        return maps;
    }
}

// A loop's results are right as soon as it ends, and its carried values one round later. So the
// number of rounds grows with the depth of nesting, and not with the number of loops.
static void find_what_varies(planner *state) {
    do {
        state->has_grown = false;
        for (size_t id = 0; id < state->graph->nodes.count; id++) {
            const ir_node *node = state->graph->nodes.items[id];
            if (state->live[id]) {
                state->varies[id] = maps_of(state, node);
                note_read(state, node->scope, state->varies[id]);
            }
        }
    } while (state->has_grown);
}

static bool decides_sizes(const ir_node *node) {
    bool decides = false;
    for (size_t i = 0; node->op == IR_CALLBACK && i < node->size_count; i++) {
        decides |= ir_size_is(node->sizes[i], 1);
    }
    return decides;
}

// The maps around the node that cannot be lifted, whatever becomes of the others.
static map_set maps_held_by(planner *state, const ir_node *node) {
    if (decides_sizes(node)) {
        return facts_of(state, node->scope)->around;
    }
    if (node->op == IR_LOOP && node->shape.rank > 0) {
        return facts_of(state, node->scope)->reads; // it has a mask already
    }
    return ir_defined_size(node) != NULL || node->op == IR_APPEND ? state->varies[node->id] : 0;
}

// Where there are too many axes, the outermost maps stay.
static void keep_maps_for(planner *state, const ir_node *node) {
    map_set held = maps_held_by(state, node);
    int rank = node->shape.rank;
    for (size_t i = 0; i < node->operand_count; i++) {
        rank = node->operands[i]->shape.rank > rank ? node->operands[i]->shape.rank : rank;
    }
    for (const ir_scope *scope = node->scope; scope != NULL; scope = scope->outer) {
        body_facts *body = facts_of(state, scope);
        body->stays |= (held & map_at(scope)) != 0;
        if ((state->varies[node->id] & map_at(scope)) != 0 && !body->stays) {
            body->stays = ++rank > MOST_LIFTED_AXES;
        }
    }
}

static loop_plan plan_loop(planner *state, const ir_node *loop) {
    map_set lifted = 0;
    for (const ir_scope *scope = loop->scope; scope != NULL; scope = scope->outer) {
        const body_facts *body = facts_of(state, scope);
        lifted |= body->is_map && !body->stays ? map_at(scope) : 0;
    }
    if ((lifted & map_at(loop->scope)) != 0) {
        return (loop_plan){FATE_LIFTED};
    }
    const body_facts *body = facts_of(state, loop->scope);
    return (loop_plan){(body->go & lifted) != 0 ? FATE_MASKED : FATE_KEPT, body->reads & lifted};
}

const loop_plan *plan_lifting(const ir_graph *graph) {
    size_t count = graph->nodes.count;
    planner state = {graph, ir_live_nodes(graph), IR_NEW_ARRAY(graph->context, map_set, count),
                     IR_NEW_ARRAY(graph->context, body_facts, count)};
    find_maps(&state);
    find_what_varies(&state);
    for (size_t id = 0; id < count; id++) {
        if (state.live[id]) {
            keep_maps_for(&state, graph->nodes.items[id]);
        }
    }
    loop_plan *plans = IR_NEW_ARRAY(graph->context, loop_plan, count);
    bool lifts = false;
    for (size_t id = 0; id < count; id++) {
        if (state.live[id] && graph->nodes.items[id]->op == IR_LOOP) {
            plans[id] = plan_loop(&state, graph->nodes.items[id]);
            lifts |= plans[id].fate == FATE_LIFTED;
        }
    }
    const bool *is_cheap = find_cheap_branches(graph, state.live, plans);
    for (size_t id = 0; id < count; id++) {
        plans[id].fate = is_cheap[id] ? FATE_SELECTED : plans[id].fate;
    }
    return lifts ? plans : NULL;
}
