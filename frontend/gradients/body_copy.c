#include "frontend/gradients/body_copy.h"

#include "ir/build.h"
#include "ir/condition.h"
#include "ir/loops.h"
#include "ir/rewrite.h"

node_array body_nodes(const ir_node *loop) {
    const ir_graph *graph = loop->graph;
    size_t end = loop->scope->end != NULL ? loop->scope->end->id : graph->nodes.count;
    node_array nodes = {0};
    for (size_t id = loop->id + 1; id < end; id++) {
        if (ir_scope_is_within(graph->nodes.items[id]->scope, loop->scope)) {
            IR_PUSH(graph->context, &nodes, graph->nodes.items[id]);
        }
    }
    return nodes;
}

bool keeps_its_shape(const ir_node *node, const ir_node *loop) {
    bool keeps = true;
    for (int axis = 0; keeps && axis < node->shape.rank; axis++) {
        keeps = ir_scope_sees_size(node->graph, loop->scope->outer, node->shape.sizes[axis]);
    }
    return keeps;
}

const ir_node *carry_like(const ir_node *model, const ir_node *loop, const ir_node *initial) {
    return ir_changes_length(model) ? ir_carried_vector(loop, initial) : ir_carried(loop, initial);
}

static void bind_size(body_copy *copy, const ir_size *symbol, const ir_size *value) {
    const size_t *id = &ir_size_atom(symbol)->id;
    ir_map_put(symbol->context, &copy->sizes, id, sizeof(*id), value);
}

static const ir_size *bound_size(const ir_atom *symbol, void *argument) {
    const body_copy *copy = argument;
    return ir_map_get(&copy->sizes, &symbol->id, sizeof(symbol->id));
}

void copy_bind(body_copy *copy, const ir_node *original, const ir_node *value) {
    ir_map_put(original->graph->context, &copy->nodes, &original->id, sizeof(original->id), value);
    if (ir_defined_size(original) != NULL) {
        bind_size(copy, ir_defined_size(original),
                  original->op == IR_DEFINE_SIZE ? ir_as_size(value) : value->shape.sizes[0]);
    }
}

static const ir_node *bound_node(const body_copy *copy, const ir_node *original) {
    return ir_map_get(&copy->nodes, &original->id, sizeof(original->id));
}

const ir_node *copied(const body_copy *copy, const ir_node *original) {
    const ir_node *value = bound_node(copy, original);
    return value != NULL ? value : original;
}

static const ir_node *copy_node(body_copy *copy, const ir_node *original) {
    ir_graph *graph = original->graph;
    ir_context *context = graph->context;
    if (original->op == IR_DEFINE_SIZE) {
        return copied(copy, original->operands[0]); // binding it defines the size
    }
    const ir_node **operands = IR_NEW_ARRAY(context, const ir_node *, original->operand_count);
    for (size_t i = 0; i < original->operand_count; i++) {
        operands[i] = copied(copy, original->operands[i]);
    }
    if (original->op == IR_LOOP || ir_defined_size(original) != NULL) {
        bind_size(copy, original->sizes[0], ir_size_fresh_symbol(context, "$"));
    }
    ir_node draft = *original;
    draft.operands = operands;
    ir_rewrite_sizes((ir_size_rewriter){context, bound_size, copy}, &draft);
    return ir_add_node(graph, &draft);
}

void copy_body(body_copy *copy) {
    ir_graph *graph = copy->to->graph;
    const ir_origin *origin = graph->context->origin;
    node_array nodes = body_nodes(copy->from);
    for (size_t i = 0; i < nodes.count; i++) {
        const ir_node *node = nodes.items[i];
        // Nodes from different calls stay apart, as a custom gradient's arguments must.
        graph->generation += i > 0 && node->generation != nodes.items[i - 1]->generation;
        const ir_scope *scope = node->op == IR_LOOP ? node->scope->outer : node->scope;
        bool is_outermost = scope == copy->from->scope;
        bool crosses = node->op == IR_ELEMENT || node->op == IR_CARRIED || ir_op_is_sink(node->op);
        if (bound_node(copy, node) == NULL && !(is_outermost && crosses)) {
            graph->scope = (is_outermost ? copy->to : copied(copy, scope->loop))->scope;
            graph->context->origin = node->origin;
            copy_bind(copy, node, copy_node(copy, node));
        }
    }
    graph->scope = copy->to->scope;
    graph->context->origin = origin;
}
