// What depends on what: through operands, and through the symbols in sizes.
#include "ir/graph.h"
#include "ir/loops.h"

static void visit_sizes(const ir_size *const *sizes, size_t count, ir_symbol_visitor *visit,
                        void *argument) {
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < sizes[i]->leaf_count; j++) {
            visit(sizes[i]->leaves[j], argument);
        }
    }
}

void ir_visit_node_symbols(const ir_node *node, ir_symbol_visitor *visit, void *argument) {
    visit_sizes(node->shape.sizes, (size_t)node->shape.rank, visit, argument);
    size_t hidden = node->op == IR_LOOP; // its iteration
    if (node->size_count > hidden) {
        visit_sizes(node->sizes + hidden, node->size_count - hidden, visit, argument);
    }
}

void ir_visit_condition_symbols(const ir_condition *condition, ir_symbol_visitor *visit,
                                void *argument) {
    visit_sizes(&condition->left, 1, visit, argument);
    visit_sizes(&condition->right, 1, visit, argument);
    visit_sizes(condition->values, condition->value_count, visit, argument);
}

typedef struct liveness {
    const ir_graph *graph;
    bool *live;
    IR_ARRAY(const ir_node *) pending;
} liveness;

static void keep(liveness *state, const ir_node *node) {
    if (node != NULL && !state->live[node->id]) {
        state->live[node->id] = true;
        IR_PUSH(state->graph->context, &state->pending, node);
    }
}

static void keep_scope(liveness *state, const ir_scope *scope) {
    if (scope != NULL) {
        keep(state, scope->loop);
        keep(state, scope->end);
    }
}

static void keep_definition(const ir_atom *symbol, void *argument) {
    liveness *state = argument;
    if (ir_symbol_is_computed(symbol)) {
        const ir_node *definition = ir_symbol_definition(state->graph, symbol);
        IR_ASSERT(state->graph->context, definition != NULL);
        keep(state, definition);
    }
}

static void keep_needs(liveness *state, const ir_node *node) {
    for (size_t i = 0; i < node->operand_count && node->op != IR_END; i++) {
        keep(state, node->operands[i]);
    }
    if (node->op == IR_CARRIED || node->op == IR_LOOP) {
        keep(state, ir_next_of(node));
    }
    keep_scope(state, node->scope);
    ir_visit_node_symbols(node, keep_definition, state);
}

static bool *keep_all_needs(liveness *state) {
    while (state->pending.count > 0) {
        keep_needs(state, state->pending.items[--state->pending.count]);
    }
    return state->live;
}

bool *ir_live_nodes(const ir_graph *graph) {
    liveness state = {graph, IR_NEW_ARRAY(graph->context, bool, graph->nodes.count)};
    keep(&state, graph->effects);
    for (size_t i = 0; i < graph->variables.count; i++) {
        keep(&state, graph->variables.items[i]->node);
        keep(&state, graph->variables.items[i]->value);
    }
    for (size_t i = 0; i < graph->updates.count; i++) {
        keep(&state, graph->updates.items[i]);
    }
    for (size_t i = 0; i < graph->outputs.count; i++) {
        keep(&state, graph->outputs.items[i].node);
    }
    for (size_t i = 0; i < graph->conditions.count; i++) {
        ir_visit_condition_symbols(&graph->conditions.items[i], keep_definition, &state);
        keep_scope(&state, graph->conditions.items[i].scope);
    }
    return keep_all_needs(&state);
}

bool *ir_needed_nodes(const ir_graph *graph, const ir_node *const *roots, size_t count) {
    liveness state = {graph, IR_NEW_ARRAY(graph->context, bool, graph->nodes.count)};
    for (size_t i = 0; i < count; i++) {
        keep(&state, roots[i]);
    }
    return keep_all_needs(&state);
}
