#include <string.h>

#include "frontend/inspect/dot.h"
#include "frontend/inspect/pictures.h"
#include "frontend/inspect/size_legend.h"
#include "frontend/inspect/words.h"
#include "ir/print.h"

enum {
    // Longer attributes, such as the cause of a check, would make a node wider than its neighbours.
    MOST_ATTRIBUTE_COLUMNS = 40
};

typedef struct operation_group {
    size_t size;
    dot_item *cluster;
} operation_group;

typedef struct graph_drawing {
    ir_context *context;
    dot_picture *picture;
    const size_t *numbers;
    dot_item **items;  // by the id of a node's twin
    dot_item **bodies; // by the id of a loop
    ir_map groups;     // by scope and operation
    size_legend legend;
} graph_drawing;

static bool is_drawn(const graph_drawing *state, const ir_node *node) {
    return state->numbers[node->id] != IR_NOT_PRINTED;
}

static operation_group *group_of(graph_drawing *state, const ir_node *node) {
    const void *key[] = {node->scope, operation_of(node)};
    operation_group *group = ir_map_get(&state->groups, (const void *)key, sizeof(key));
    if (group == NULL) {
        group = IR_NEW(state->context, operation_group);
        ir_map_put(state->context, &state->groups, (const void *)key, sizeof(key), group);
    }
    return group;
}

static dot_item *cluster_of(const graph_drawing *state, const ir_scope *scope) {
    return scope == NULL ? &state->picture->top : state->bodies[scope->loop->id];
}

// The nodes that a loop's own operation adds to its body need no second frame.
static bool is_named_by_loop(const ir_node *node) {
    return node->scope != NULL && node->scope->loop->origin == node->origin;
}

static const char *primitive_words(ir_context *context, const ir_node *node) {
    if (node->op == IR_INPUT) {
        return input_words(context, node);
    }
    ir_text attributes = {context};
    ir_print_attributes(&attributes, node);
    const char *shown = ir_text_string(&attributes);
    size_t length = strlen(shown);
    size_t cut = length > MOST_ATTRIBUTE_COLUMNS ? MOST_ATTRIBUTE_COLUMNS : length;
    // Never inside a character.
    while (((unsigned char)shown[cut] & 0xc0) == 0x80) {
        cut--;
    }
    return ir_format(context, "%s%s%.*s%s", ir_ops[node->op].name, length == 0 ? "" : " ", (int)cut,
                     shown, cut < length ? "..." : "");
}

static dot_style style_of(const ir_node *node) {
    if (node->op == IR_INPUT || node->op == IR_VARIABLE) {
        return DOT_PORT;
    }
    if (node->operand_count == 0) {
        return DOT_CONSTANT;
    }
    return ir_ops[node->op].kind == IR_VIEW ? DOT_VIEW : DOT_OPERATION;
}

static void add_node(graph_drawing *state, const ir_node *node) {
    ir_context *context = state->context;
    if (node->op == IR_LOOP) {
        state->bodies[node->id] = dot_add(state->picture, cluster_of(state, node->scope->outer),
                                          DOT_LOOP_CLUSTER, loop_words(context, node));
    }
    dot_item *cluster = cluster_of(state, node->scope);
    operation_group *group = group_of(state, node);
    const char *operation = operation_words(context, node);
    if (group->size > 1 && group->cluster == NULL && !is_named_by_loop(node)) {
        group->cluster = dot_add(state->picture, cluster, DOT_OPERATION_CLUSTER, operation);
    }
    dot_item *item = dot_add(state->picture, group->cluster != NULL ? group->cluster : cluster,
                             style_of(node), primitive_words(context, node));
    bool says_more = group->cluster == NULL && !is_named_by_loop(node) && node->op != IR_INPUT &&
                     strcmp(operation, ir_ops[node->op].name) != 0;
    dot_add_detail(state->picture, item,
                   ir_format(context, "%%%zu%s%s", state->numbers[node->id],
                             says_more ? " from " : "", says_more ? operation : ""));
    state->items[node->id] = item;
}

static void add_edge(graph_drawing *state, const ir_node *value, const dot_item *user) {
    dot_connect(state->picture, state->items[value->twin->id], user, DOT_PLAIN_EDGE,
                short_type_words(&state->legend, value->dtype, &value->shape));
}

// A result's first operand is its loop's end, which has no value. A next's is where its value goes.
static void add_edges(graph_drawing *state, const ir_node *node) {
    const dot_item *item = state->items[node->id];
    for (size_t i = node->op == IR_RESULT || node->op == IR_NEXT; i < node->operand_count; i++) {
        add_edge(state, node->operands[i], item);
    }
    if (node->op == IR_NEXT) {
        dot_connect(state->picture, item, state->items[node->operands[0]->twin->id], DOT_BACK_EDGE,
                    "");
    }
}

static void add_result(graph_drawing *state, const char *title, const ir_node *value) {
    add_edge(state, value, dot_add(state->picture, &state->picture->top, DOT_PORT, title));
}

static void add_results(graph_drawing *state, const ir_graph *graph) {
    for (size_t i = 0; i < graph->outputs.count; i++) {
        const ir_output *output = &graph->outputs.items[i];
        add_result(state, named(state->context, "output", output->name), output->node);
    }
    for (size_t i = 0; i < graph->variables.count; i++) {
        const ir_variable *variable = graph->variables.items[i];
        if (variable->value != variable->node) {
            add_result(state, named(state->context, "last value of", variable->node->text),
                       variable->value);
        }
    }
    if (graph->effects != NULL) {
        add_result(state, "effects", graph->effects);
    }
}

void draw_graph(ir_text *text, const ir_graph *graph) {
    ir_context *context = text->context;
    size_t count = graph->nodes.count;
    graph_drawing state = {context, dot_new(context), ir_number_nodes(context, graph),
                           IR_NEW_ARRAY(context, dot_item *, count),
                           IR_NEW_ARRAY(context, dot_item *, count)};
    state.legend.picture = state.picture;
    for (size_t id = 0; id < count; id++) {
        group_of(&state, graph->nodes.items[id])->size += is_drawn(&state, graph->nodes.items[id]);
    }
    for (size_t id = 0; id < count; id++) {
        if (is_drawn(&state, graph->nodes.items[id])) {
            add_node(&state, graph->nodes.items[id]);
            add_edges(&state, graph->nodes.items[id]);
        }
    }
    add_results(&state, graph);
    dot_write(text, state.picture);
}
