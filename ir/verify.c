// Takes time in proportion to the graph, so it runs in every build.
#include "ir/verify.h"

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

void ir_verify(const ir_graph *graph, const char *after) {
    verifier state = {graph, after};
    for (; state.position < graph->nodes.count; state.position++) {
        const ir_node *node = graph->nodes.items[state.position];
        expect(&state, node->id == state.position, "the node is out of place");
        for (size_t i = 0; i < node->operand_count; i++) {
            expect(&state, precedes(&state, node->operands[i]), "an operand doesn't come first");
        }
        const ir_scope *scope = node->scope;
        expect(&state, scope == NULL || (scope->end != NULL && node->id < scope->end->id),
               "the node doesn't come before the end of its loop");
        ir_visit_node_symbols(node, verify_symbol, &state);
    }
    for (size_t i = 0; i < graph->conditions.count; i++) {
        ir_visit_condition_symbols(&graph->conditions.items[i], verify_symbol, &state);
    }
    for (size_t i = 0; i < graph->outputs.count; i++) {
        const ir_node *node = graph->outputs.items[i].node;
        expect(&state, precedes(&state, node), "an output is in another graph");
        expect(&state, node->scope == NULL, "an output is inside a loop");
    }
}
