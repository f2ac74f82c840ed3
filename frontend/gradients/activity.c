// A search back from the outputs notes each use that it follows, and a second one follows those
// uses forwards from the sources. Both use a list of work, as a loop's uses form cycles.
#include "frontend/gradients/activity.h"

#include <stdlib.h>

#include "frontend/gradients/custom.h"
#include "frontend/variables.h"
#include "ir/loops.h"

typedef struct swept_use {
    swept_node *user;
    struct swept_use *next;
} swept_use;

typedef struct search {
    const gradient_request *request;
    ir_context *context;
    activity found;
    ir_map sources;
    size_t first_id; // no node before it depends on a source
    IR_ARRAY(swept_node *) work;
} search;

bool carries_gradient(const ir_node *node) {
    return ir_dtype_is(node->dtype, IR_FLOAT | IR_COMPLEX);
}

bool blocks_gradients(ir_op op) {
    return op == IR_STOP_GRADIENT || op == IR_VARIABLE || op == IR_FLOOR || op == IR_CEIL ||
           op == IR_ROUND;
}

static swept_node *find(const activity *found, const ir_node *node) {
    return ir_map_get(&found->nodes, &node->id, sizeof(node->id));
}

swept_node *active_node(const activity *found, const ir_node *node) {
    swept_node *entry = find(found, node);
    return entry != NULL && entry->is_active ? entry : NULL;
}

// A finished body can hold a use of a source that was added after its first nodes.
static bool is_too_early(const search *state, const ir_node *node) {
    bool is_finished = node->scope != NULL && node->scope->end != NULL;
    return node->id < state->first_id && !is_finished;
}

// `user` is NULL for an output.
static void reach(search *state, const ir_node *node, swept_node *user) {
    if (is_too_early(state, node)) {
        return;
    }
    swept_node *entry = find(&state->found, node);
    if (entry == NULL) {
        entry = IR_NEW(state->context, swept_node);
        entry->node = node;
        entry->is_source = ir_map_get(&state->sources, &node->id, sizeof(node->id)) != NULL;
        ir_map_put(state->context, &state->found.nodes, &node->id, sizeof(node->id), entry);
        IR_PUSH(state->context, &state->work, entry);
    }
    if (user != NULL) {
        entry->uses = ir_copy(state->context, &(swept_use){user, entry->uses}, sizeof(swept_use));
    }
}

static void reach_values(search *state, swept_node *user, size_t first, size_t last) {
    for (size_t i = first; i < last; i++) {
        if (carries_gradient(user->node->operands[i])) {
            reach(state, user->node->operands[i], user);
        }
    }
}

// Skips the values between, so that a step of training takes no memory for each step before it.
static const ir_node *earliest_value(const search *state, const ir_node *node) {
    const ir_node *earliest = NULL;
    for (node = value_before_assignment(node); node != NULL; node = value_before_assignment(node)) {
        earliest = node;
        if (ir_map_get(&state->sources, &node->id, sizeof(node->id)) != NULL) {
            break;
        }
    }
    return earliest;
}

static void reach_operands(search *state, swept_node *user) {
    const ir_node *node = user->node;
    size_t first = 0;
    if (blocks_gradients(node->op) || node->op == IR_END) {
        return;
    }
    user->earlier_value = earliest_value(state, node);
    if (user->earlier_value != NULL) {
        reach(state, user->earlier_value, user);
        return;
    }
    switch (node->op) {
    case IR_RETURNED:
        reach(state, node->operands[0], user);
        return;
    case IR_RESULT:
        // The last value is the first one if no iteration runs.
        reach(state, node->operands[0], user);
        if (node->operands[1]->op == IR_NEXT) {
            reach(state, node->operands[1]->operands[0], user);
        }
        break;
    case IR_CARRIED:
        if (ir_next_of(node) != NULL) {
            reach(state, ir_next_of(node), user);
        }
        break;
    case IR_NEXT:
    case IR_CUSTOM_RESULT:
        first = 1;
        break;
    case IR_CUSTOM_GRADIENT: {
        const custom_rule *rule = custom_rule_of(state->request->graph, node);
        first = rule->checks_arguments ? 0 : rule->result_count;
        break;
    }
    default:
        break;
    }
    reach_values(state, user, first, node->operand_count);
}

static void activate(search *state, swept_node *entry) {
    if (entry != NULL && !entry->is_active) {
        entry->is_active = true;
        IR_PUSH(state->context, &state->found.active, entry);
    }
}

static int compare_ids(const void *a, const void *b) {
    size_t first = (*(swept_node *const *)a)->node->id;
    size_t second = (*(swept_node *const *)b)->node->id;
    return (first > second) - (first < second);
}

static void spread_from_sources(search *state) {
    for (size_t i = 0; i < state->request->source_count; i++) {
        activate(state, find(&state->found, state->request->sources[i]));
    }
    for (size_t i = 0; i < state->found.active.count; i++) {
        const swept_node *entry = state->found.active.items[i];
        if (entry->node->op == IR_RESULT) {
            activate(state, find(&state->found, entry->node->operands[0]));
        }
        for (swept_use *use = entry->uses; use != NULL && entry->node->op != IR_END;
             use = use->next) {
            activate(state, use->user);
        }
    }
}

activity find_activity(const gradient_request *request) {
    search state = {request, request->graph->ir->context, .first_id = SIZE_MAX};
    for (size_t i = 0; i < request->source_count; i++) {
        const ir_node *source = request->sources[i];
        ir_map_put(state.context, &state.sources, &source->id, sizeof(source->id), source);
        state.first_id = source->id < state.first_id ? source->id : state.first_id;
    }
    for (size_t i = 0; i < request->output_count; i++) {
        if (carries_gradient(request->outputs[i].node)) {
            reach(&state, request->outputs[i].node, NULL);
        }
    }
    while (state.work.count > 0) {
        swept_node *entry = state.work.items[--state.work.count];
        if (!entry->is_source || !request->sources_are_leaves) {
            reach_operands(&state, entry);
        }
    }
    spread_from_sources(&state);
    if (state.found.active.count > 0) {
        qsort((void *)state.found.active.items, state.found.active.count, sizeof(swept_node *),
              compare_ids);
    }
    return state.found;
}
