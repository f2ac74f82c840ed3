// Pairs the nodes of two graphs in one walk. A node whose operands changed still finds its
// counterpart, by its origin, so one change doesn't spread to everything after it.
#include <string.h>

#include "frontend/inspect/diff.h"
#include "ir/build.h"
#include "ir/print.h"

// What two nodes must have in common to be a pair, from the closest likeness down.
typedef enum likeness {
    SAME_VALUE,     // everything but the origin
    SAME_STATEMENT, // everything but the operands
    SAME_PRIMITIVE, // the primitive and the origin
    LIKENESS_COUNT
} likeness;

typedef struct number_queue {
    IR_ARRAY(size_t) numbers;
    size_t next;
} number_queue;

typedef struct numbered_graph {
    const ir_graph *graph;
    size_t *numbers;
    const char **statements; // by id, without operands or origin
} numbered_graph;

typedef struct matcher {
    ir_context *context;
    ir_text key;
    ir_map queues;
    bool *is_taken; // by the earlier graph's number
} matcher;

static numbered_graph number_graph(ir_context *context, const ir_graph *graph) {
    numbered_graph result = {graph, ir_number_nodes(context, graph),
                             IR_NEW_ARRAY(context, const char *, graph->nodes.count)};
    for (size_t id = 0; id < graph->nodes.count; id++) {
        const ir_node *node = graph->nodes.items[id];
        if (result.numbers[id] == IR_NOT_PRINTED) {
            continue;
        }
        ir_text text = {context};
        ir_print_type(&text, node->dtype, &node->shape);
        ir_write(&text, "%s ", ir_ops[node->op].name);
        ir_print_attributes(&text, node);
        if (node->op == IR_CONSTANT) {
            size_t bytes = (size_t)ir_fixed_count(node) * wf_dtype_size(node->dtype);
            ir_write(&text, " %zu", (size_t)ir_hash(node->data, bytes));
        }
        result.statements[id] = ir_text_string(&text);
    }
    return result;
}

static const char *key_of(matcher *state, const numbered_graph *side, const ir_node *node,
                          likeness kind) {
    ir_text *key = &state->key;
    key->bytes.count = 0;
    ir_write(key, "%d %s", kind,
             kind == SAME_PRIMITIVE ? ir_ops[node->op].name : side->statements[node->id]);
    if (kind != SAME_VALUE) {
        ir_write(key, " %p", (const void *)node->origin);
    }
    for (size_t i = 0; kind == SAME_VALUE && i < node->operand_count; i++) {
        ir_write(key, " %zu", side->numbers[node->operands[i]->twin->id]);
    }
    return ir_text_string(key);
}

static number_queue *queue_of(matcher *state, const char *key) {
    number_queue *queue = ir_map_get(&state->queues, key, strlen(key));
    if (queue == NULL) {
        queue = IR_NEW(state->context, number_queue);
        ir_map_put(state->context, &state->queues, key, strlen(key), queue);
    }
    return queue;
}

// A large constant is shown without its values, so only a new number can say that they changed.
static likeness loosest_likeness(const ir_node *node) {
    return node->op == IR_CONSTANT ? SAME_VALUE : SAME_PRIMITIVE;
}

// A node whose statement is still there keeps its number for that, and not for a mere namesake.
static void offer_numbers(matcher *state, const numbered_graph *before,
                          const numbered_graph *after) {
    ir_map kept = {0};
    for (size_t id = 0; id < after->graph->nodes.count; id++) {
        if (after->statements[id] != NULL) {
            const char *key = key_of(state, after, after->graph->nodes.items[id], SAME_STATEMENT);
            ir_map_put(state->context, &kept, key, strlen(key), after);
        }
    }
    for (size_t id = 0; id < before->graph->nodes.count; id++) {
        const ir_node *node = before->graph->nodes.items[id];
        for (likeness kind = 0; before->statements[id] != NULL && kind <= loosest_likeness(node);
             kind++) {
            const char *key = key_of(state, before, node, kind);
            number_queue *queue = queue_of(state, key);
            IR_PUSH(state->context, &queue->numbers, before->numbers[id]);
            if (kind == SAME_STATEMENT && ir_map_get(&kept, key, strlen(key)) != NULL) {
                break;
            }
        }
    }
}

static size_t take_number(matcher *state, const numbered_graph *after, const ir_node *node) {
    for (likeness kind = 0; kind <= loosest_likeness(node); kind++) {
        number_queue *queue = queue_of(state, key_of(state, after, node, kind));
        while (queue->next < queue->numbers.count) {
            size_t number = queue->numbers.items[queue->next++];
            if (!state->is_taken[number]) {
                state->is_taken[number] = true;
                return number;
            }
        }
    }
    return IR_NOT_PRINTED;
}

static void renumber(ir_context *context, const numbered_graph *before, numbered_graph *after) {
    size_t fresh = 0;
    for (size_t id = 0; id < before->graph->nodes.count; id++) {
        fresh += before->statements[id] != NULL;
    }
    matcher state = {context, {context}, .is_taken = IR_NEW_ARRAY(context, bool, fresh)};
    offer_numbers(&state, before, after);
    for (size_t id = 0; id < after->graph->nodes.count; id++) {
        if (after->statements[id] != NULL) {
            size_t number = take_number(&state, after, after->graph->nodes.items[id]);
            after->numbers[id] = number != IR_NOT_PRINTED ? number : fresh++;
        }
    }
}

static const char *text_of(ir_context *context, const numbered_graph *side) {
    ir_text text = {context};
    ir_print_numbered_graph(&text, side->graph, side->numbers);
    return ir_text_string(&text);
}

bool write_graph_diff(ir_text *text, named_graph before, named_graph after) {
    if (before.graph == after.graph) {
        return false;
    }
    ir_context *context = text->context;
    numbered_graph earlier = number_graph(context, before.graph);
    numbered_graph later = number_graph(context, after.graph);
    renumber(context, &earlier, &later);
    return write_text_diff(text, ir_format(context, "--- %s\n+++ %s\n", before.name, after.name),
                           text_of(context, &earlier), text_of(context, &later));
}
