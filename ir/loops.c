#include "ir/loops.h"

#include "ir/build.h"
#include "ir/dtype.h"

const ir_node *ir_begin_loop(ir_graph *graph, const ir_node *go, const ir_size *limit) {
    go = go != NULL ? go : ir_scalar(graph, WF_BOOL, true);
    const ir_size *sizes[] = {ir_size_fresh_symbol(graph->context, "$"), limit};
    return ir_add_node(graph, &(ir_node){IR_LOOP, 1, &go, .size_count = 2, .sizes = sizes});
}

static const ir_node *add_in(const ir_node *loop, const ir_node *draft) {
    ir_graph *graph = loop->graph;
    ir_scope *inner = graph->scope;
    graph->scope = loop->scope;
    const ir_node *node = ir_add_node(graph, draft);
    graph->scope = inner;
    return node;
}

const ir_node *ir_element(const ir_node *loop, const ir_node *rows, int axis) {
    return add_in(loop, &(ir_node){IR_ELEMENT, 1, &rows, .axis = axis});
}

const ir_node *ir_element_of_lengths(const ir_node *loop, const ir_node *lengths,
                                     const ir_size *total) {
    return add_in(loop, &(ir_node){IR_ELEMENT, 1, &lengths, .size_count = 1, .sizes = &total});
}

// No two of a loop's nodes have one position.
static int unused_part(const ir_node *loop) {
    return (int)(loop->graph->nodes.count - loop->id);
}

const ir_node *ir_carried(const ir_node *loop, const ir_node *initial) {
    return add_in(loop, &(ir_node){IR_CARRIED, 1, &initial, .part = unused_part(loop)});
}

const ir_node *ir_carried_vector(const ir_node *loop, const ir_node *initial) {
    const ir_size *length = ir_size_fresh_symbol(loop->graph->context, "$");
    return add_in(loop, &(ir_node){IR_CARRIED, 1, &initial, .size_count = 1, .sizes = &length});
}

const ir_node *ir_carried_unset(const ir_node *loop, wf_dtype dtype, const ir_shape *shape) {
    // A source whose sizes have to be checked would not leave the body by itself.
    ir_graph *graph = loop->graph;
    ir_scope *inner = graph->scope;
    graph->scope = loop->scope->outer;
    const ir_node *unset = ir_unset(graph, dtype, shape);
    graph->scope = inner;
    return ir_carried(loop, unset);
}

const ir_node *ir_next(const ir_node *carried, const ir_node *value) {
    return ir_add_node(value->graph, &(ir_node){IR_NEXT, 2, (const ir_node *[]){carried, value}});
}

const ir_node *ir_stack(const ir_node *value, int axis) {
    return ir_add_node(value->graph, &(ir_node){IR_STACK, 1, &value, .axis = axis});
}

const ir_node *ir_append(const ir_node *value) {
    return ir_add_node(value->graph, &(ir_node){IR_APPEND, 1, &value});
}

const ir_node *ir_end_loop(const ir_node *loop, const ir_node *const *sinks, size_t count) {
    const ir_node **operands = IR_NEW_ARRAY(loop->graph->context, const ir_node *, count + 1);
    operands[0] = loop;
    for (size_t i = 0; i < count; i++) {
        operands[i + 1] = sinks[i];
    }
    return ir_add_node(loop->graph, &(ir_node){IR_END, count + 1, operands});
}

const ir_node *ir_result(const ir_node *end, const ir_node *sink) {
    bool changes = ir_changes_length(sink);
    const ir_size *length = changes ? ir_size_fresh_symbol(end->graph->context, "$") : NULL;
    return ir_add_node(end->graph, &(ir_node){IR_RESULT, 2, (const ir_node *[]){end, sink},
                                              .size_count = changes, .sizes = &length});
}

const ir_size *ir_loop_iteration(const ir_node *loop) {
    return loop->sizes[0];
}

const ir_size *ir_loop_limit(const ir_node *loop) {
    return loop->sizes[1];
}

bool ir_loop_is_branch(const ir_node *loop) {
    return ir_size_is(ir_loop_limit(loop), 1);
}

bool ir_loop_is_counted(const ir_node *loop) {
    return loop->shape.rank == 0 && ir_is_splat_of(loop->operands[0], true) &&
           ir_next_of(loop) == NULL;
}

const ir_node *ir_next_of(const ir_node *carried) {
    return ir_map_get(&carried->graph->nexts, &carried->id, sizeof(carried->id));
}

bool ir_changes_length(const ir_node *node) {
    node = node->op == IR_NEXT ? node->operands[0] : node;
    return node->op == IR_APPEND || (node->op == IR_CARRIED && node->size_count > 0);
}

bool ir_op_is_sink(ir_op op) {
    return op == IR_NEXT || op == IR_STACK || op == IR_APPEND;
}

bool ir_op_shapes_a_loop(ir_op op) {
    return op == IR_LOOP || op == IR_ELEMENT || op == IR_CARRIED || op == IR_NEXT ||
           op == IR_STACK || op == IR_APPEND || op == IR_END || op == IR_RESULT;
}

static int depth_of(const ir_scope *scope) {
    return scope == NULL ? 0 : scope->depth;
}

bool ir_scope_is_within(const ir_scope *inner, const ir_scope *outer) {
    while (depth_of(inner) > depth_of(outer)) {
        inner = inner->outer;
    }
    return inner == outer;
}

typedef struct needs {
    const ir_graph *graph;
    const ir_scope *scope; // where the node is being built
    int depth;             // of the deepest scope that it needs something from
} needs;

static void need_node(needs *state, const ir_node *used) {
    if (!ir_scope_is_within(state->scope, used->scope)) {
        ir_fail(state->graph->context, WF_INVALID_ARGUMENT,
                "%s is used outside the body that it belongs to",
                ir_type_text(state->graph->context, used->dtype, &used->shape));
    }
    state->depth = depth_of(used->scope) > state->depth ? depth_of(used->scope) : state->depth;
}

static void need_symbol(const ir_atom *symbol, void *argument) {
    needs *state = argument;
    const ir_node *definition = ir_symbol_definition(state->graph, symbol);
    if (definition != NULL) {
        need_node(state, definition);
    }
}

static bool may_leave(const ir_node *node, const ir_scope *scope) {
    bool is_pinned =
        node->op == IR_CHECK || node->op == IR_CALLBACK || ir_op_shapes_a_loop(node->op);
    bool is_free = ir_ops[node->op].kind == IR_SOURCE || ir_ops[node->op].kind == IR_VIEW;
    return !is_pinned && node->condition_count == 0 && (is_free || !ir_loop_is_branch(scope->loop));
}

ir_scope *ir_choose_scope(const ir_node *node) {
    ir_scope *scope = node->op == IR_END ? node->operands[0]->scope->outer : node->graph->scope;
    needs state = {node->graph, scope};
    size_t seen = node->op == IR_END ? 0 : node->operand_count - (node->op == IR_RESULT);
    for (size_t i = 0; i < seen; i++) {
        need_node(&state, node->operands[i]);
    }
    ir_visit_node_symbols(node, need_symbol, &state);
    while (depth_of(scope) > state.depth && may_leave(node, scope)) {
        scope = scope->outer;
    }
    return scope;
}

void ir_note_loop_node(ir_node *node) {
    ir_graph *graph = node->graph;
    if (node->op == IR_LOOP) {
        ir_scope body = {node, NULL, node->scope, depth_of(node->scope) + 1};
        node->scope = graph->scope = ir_copy(graph->context, &body, sizeof(body));
    } else if (node->op == IR_END) {
        node->operands[0]->scope->end = node;
        graph->scope = node->scope;
    } else if (node->op == IR_NEXT) {
        const size_t *id = &node->operands[0]->id;
        ir_map_put(graph->context, &graph->nexts, id, sizeof(*id), node);
        if (node->scope == NULL) {
            IR_PUSH(graph->context, &graph->updates, node);
        }
    }
}
