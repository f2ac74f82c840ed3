// Takes time in proportion to the graph, so it runs in every build.
#include "ir/verify.h"

#include "ir/condition.h"
#include "ir/loops.h"

typedef struct verifier {
    const ir_graph *graph;
    const char *after;
    size_t position; // of the node in hand, or past the last for outputs and conditions
} verifier;

static void expect(const verifier *state, bool holds, const char *fault) {
    if (!holds) {
        ir_fail(state->graph->context, WF_INTERNAL, "after %s, at node %zu: %s", state->after,
                state->position, fault);
    }
}

static bool precedes(const verifier *state, const ir_node *node) {
    return node->id < state->position && state->graph->nodes.items[node->id] == node;
}

static void verify_symbol(const ir_atom *symbol, void *argument) {
    const verifier *state = argument;
    expect(state, symbol->kind == IR_ATOM_SYMBOL && symbol->size->context == state->graph->context,
           "a size belongs to a loop or to another context");
    const ir_node *definition = ir_symbol_definition(state->graph, symbol);
    expect(state, definition != NULL && definition->id <= state->position,
           "a size is used before it is defined");
}

// `listed` says, by id, which nodes an end takes.
static void verify_node(verifier *state, const ir_node *node, const bool *listed) {
    expect(state, node->id == state->position, "the node is out of place");
    for (size_t i = 0; i < node->operand_count; i++) {
        expect(state, precedes(state, node->operands[i]), "an operand doesn't come first");
    }
    const ir_scope *scope = node->scope;
    expect(state, scope == NULL || (scope->end != NULL && node->id < scope->end->id),
           "the node doesn't come before the end of its loop");
    expect(state, node->op != IR_NEXT || scope == NULL || listed[node->id],
           "a next is missing from its loop's end");
    ir_visit_node_symbols(node, verify_symbol, state);
}

static const bool *listed_by_ends(const ir_graph *graph) {
    bool *listed = IR_NEW_ARRAY(graph->context, bool, graph->nodes.count);
    for (size_t id = 0; id < graph->nodes.count; id++) {
        const ir_node *node = graph->nodes.items[id];
        for (size_t i = 1; node->op == IR_END && i < node->operand_count; i++) {
            listed[node->operands[i]->id] = true;
        }
    }
    return listed;
}

static void verify_condition(verifier *state, const ir_condition *condition) {
    ir_visit_condition_symbols(condition, verify_symbol, state);
    expect(state, condition->scope == NULL || precedes(state, condition->scope->loop),
           "a condition's scope is in another graph");
    expect(state, ir_scope_sees_condition(state->graph, condition->scope, condition),
           "a condition uses a size outside its body");
}

static void verify_root(const verifier *state, const ir_node *node) {
    expect(state, precedes(state, node), "an output or an effect is in another graph");
    expect(state, node->scope == NULL, "an output or an effect is inside a loop");
}

void ir_verify(const ir_graph *graph, const char *after) {
    verifier state = {graph, after};
    const bool *listed = listed_by_ends(graph);
    for (; state.position < graph->nodes.count; state.position++) {
        verify_node(&state, graph->nodes.items[state.position], listed);
    }
    for (size_t i = 0; i < graph->conditions.count; i++) {
        verify_condition(&state, &graph->conditions.items[i]);
    }
    for (size_t i = 0; i < graph->outputs.count; i++) {
        verify_root(&state, graph->outputs.items[i].node);
    }
    if (graph->effects != NULL) {
        verify_root(&state, graph->effects);
        expect(&state, graph->effects->dtype == WF_BOOL && graph->effects->shape.rank == 0,
               "the effects are not a bool scalar");
    }
}
