// What is known about a node before its users are.
#include <math.h>

#include "ir/loops.h"
#include "ir/rewrite.h"
#include "passes/elementwise.h"
#include "passes/fusion/placer.h"
#include "passes/loops/cost.h"

bool is_empty(const ir_node *node) {
    return ir_size_is(ir_shape_count(node->graph->context, &node->shape), 0);
}

// A size such as n - m is estimated to be 0, which would make any amount of repeated work free.
double estimate_extent(const ir_size *size) {
    return fmax(ir_size_estimate(size), !ir_size_is(size, 0));
}

double estimate_count(const ir_node *node) {
    double count = 1;
    for (int axis = 0; axis < node->shape.rank; axis++) {
        count *= estimate_extent(node->shape.sizes[axis]);
    }
    return count;
}

// The cost of an elementwise node is that of its expansion.
static int cost_of(placer *state, const ir_node *node) {
    if (node->op == IR_CHECK) {
        return loop_ops[LOOP_CHECK].cost;
    }
    if (ir_ops[node->op].kind != IR_ELEMENTWISE) {
        return fusion_is_view(node) || node->operand_count == 0 ? 0 : CHEAP_COST;
    }
    int *cost = &state->costs[node->op][node->operands[node->operand_count - 1]->dtype];
    if (*cost == 0) {
        loop_builder *builder = loop_builder_new(state->scratch, state->options->target);
        const loop_value *operands[LOOP_MAX_OPERANDS] = {0};
        for (size_t i = 0; i < node->operand_count; i++) {
            loop_instruction unknown = {LOOP_CARRIED, node->operands[i]->dtype, 1, .bits = i};
            operands[i] = loop_emit(builder, &unknown);
        }
        expand_elementwise(builder, node->op, node->dtype, operands);
        *cost = (int)estimate_cost(builder->target, builder->root).code;
    }
    return *cost;
}

fusion_reason reason_of_its_own(const ir_node *node) {
    switch (node->op) {
    case IR_CONCAT:
        return FUSION_HAS_PIECES;
    case IR_PACK:
        return FUSION_IS_PACKED;
    case IR_SCAN:
    case IR_SCATTER:
        return FUSION_RUNS_IN_ORDER;
    case IR_CALL:
        return FUSION_ROUTINE_WRITES;
    case IR_CALLBACK:
    case IR_RETURNED:
        return FUSION_CALLBACK_WRITES;
    case IR_LOOP:
    case IR_CARRIED:
    case IR_RESULT:
        return FUSION_IS_CARRIED;
    case IR_NEXT:
        return FUSION_AWAITS_ITERATION;
    case IR_STACK:
    case IR_APPEND:
        return FUSION_IS_STACKED;
    case IR_REDUCE:
        return node->size_count > 0 ? FUSION_HAS_BLOCKS : FUSION_NO_REASON;
    default:
        return FUSION_NO_REASON;
    }
}

// The work that repeating a node would repeat in one of its operands. If that is more than a
// little, and the operand is shared or smaller, the operand is the better one to store.
static int repeated_cost(const placer *state, const ir_node *node, const ir_node *operand) {
    const node_facts *facts = &state->facts[operand->id];
    if (reason_of_its_own(operand) != FUSION_NO_REASON) {
        return 0;
    }
    if (facts->tree_cost <= CHEAP_COST) {
        return facts->tree_cost;
    }
    return state->user_counts[operand->id] == 1 && node->op != IR_BROADCAST ? CHEAP_COST + 1 : 0;
}

static fusion_scope *add_scope(placer *state, const ir_node *loop) {
    fusion_scope *scope = IR_NEW(state->context, fusion_scope);
    *scope = (fusion_scope){state->plan->scopes.count, loop};
    IR_PUSH(state->context, &state->plan->scopes, scope);
    return scope;
}

void gather_facts(placer *state, const bool *live) {
    const ir_graph *graph = state->plan->graph;
    state->user_counts = ir_use_counts(graph, live);
    state->splits = IR_NEW_ARRAY(state->context, const ir_node *, graph->nodes.count);
    add_scope(state, NULL);
    for (size_t id = 0; id < graph->nodes.count; id++) {
        const ir_node *node = graph->nodes.items[id];
        node_facts *facts = &state->facts[id];
        if (!live[id]) {
            continue;
        }
        if (node->op == IR_LOOP) {
            state->plan->body_of[id] = add_scope(state, node);
        }
        fusion_scope *scope = fusion_scope_of(state->plan, node->scope);
        facts->epoch = scope->sizes.count;
        if (node->scope != NULL) {
            facts->outer_epoch = fusion_scope_of(state->plan, node->scope->outer)->sizes.count;
        }
        if (ir_defined_size(node) != NULL) {
            IR_PUSH(state->context, &scope->sizes, node);
            // A vector that defines its own length can be copied only once that is measured.
            facts->epoch += node->op != IR_DEFINE_SIZE;
        }
        facts->first_block = state->plan->block_count;
        state->plan->block_count += node->op == IR_CALLBACK ? node->size_count : 0;
        state->splits[id] = splits_needed_by(node, state->splits);
        facts->cost = cost_of(state, node);
        facts->tree_cost =
            facts->cost + (node->op == IR_REDUCE || node->op == IR_SEGMENT ? CHEAP_COST : 0);
        for (size_t i = 0; i < node->operand_count; i++) {
            facts->tree_cost += repeated_cost(state, node, node->operands[i]);
        }
    }
    for (size_t i = 0; i < graph->conditions.count; i++) {
        fusion_scope_of(state->plan, graph->conditions.items[i].scope)->condition =
            &graph->conditions.items[i];
    }
}
