// What depends on what: through operands, and through the symbols in sizes.
#include "ir/graph.h"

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
    visit_sizes(node->sizes, node->size_count, visit, argument);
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
} liveness;

static void keep_definition(const ir_atom *symbol, void *argument) {
    const liveness *state = argument;
    if (ir_symbol_is_computed(symbol)) {
        const ir_node *definition = ir_symbol_definition(state->graph, symbol);
        IR_ASSERT(state->graph->context, definition != NULL);
        state->live[definition->id] = true;
    }
}

bool *ir_live_nodes(const ir_graph *graph) {
    liveness state = {graph, IR_NEW_ARRAY(graph->context, bool, graph->nodes.count)};
    for (size_t i = 0; i < graph->outputs.count; i++) {
        state.live[graph->outputs.items[i].node->id] = true;
    }
    for (size_t i = 0; i < graph->conditions.count; i++) {
        ir_visit_condition_symbols(&graph->conditions.items[i], keep_definition, &state);
    }
    for (size_t id = graph->nodes.count; id-- > 0;) {
        const ir_node *node = graph->nodes.items[id];
        if (state.live[id]) {
            for (size_t i = 0; i < node->operand_count; i++) {
                state.live[node->operands[i]->id] = true;
            }
            ir_visit_node_symbols(node, keep_definition, &state);
        }
    }
    return state.live;
}
