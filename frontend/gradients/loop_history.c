#include "frontend/gradients/loop_history.h"

#include "frontend/gradients/activity.h"
#include "ir/build.h"
#include "ir/loops.h"

enum {
    // A dot's result is kept if it is at most this many times the size of the carried values. That
    // covers the gates of a recurrent cell, and keeps the memory in proportion to the state.
    MOST_KEPT_PER_CARRIED = 4
};

static bool is_changing_value(const ir_node *node, const ir_node *loop) {
    return node->op == IR_CARRIED && node->scope == loop->scope && ir_next_of(node) != NULL;
}

bool may_be_skipped(const ir_node *loop) {
    return ir_loop_is_branch(loop) && !ir_loop_is_counted(loop);
}

// Sinks -------------------------------------------------------------------------------------------

static bool is_from_stateful_callback(const ir_node *node) {
    return node->op == IR_RETURNED && node->operands[0]->exclusive;
}

// A branch's values are cheaper to compute again than to bring out.
static node_array branch_sinks(const ir_node *loop) {
    node_array sinks = {0};
    node_array body = body_nodes(loop);
    for (size_t i = 0; i < body.count; i++) {
        const ir_node *node = body.items[i];
        if (node->scope == loop->scope && is_from_stateful_callback(node) &&
            keeps_its_shape(node, loop)) {
            const ir_node *next = ir_next(ir_carried_unset(loop, node->dtype, &node->shape), node);
            IR_PUSH(loop->graph->context, &sinks, next);
        }
    }
    return sinks;
}

static bool is_worth_keeping(const ir_node *node, const ir_node *loop, double carried_elements) {
    if (node->scope != loop->scope || !keeps_its_shape(node, loop)) {
        return false;
    }
    if (node->op == IR_DOT) {
        return carried_elements > 0 && ir_dtype_is(node->dtype, IR_FLOAT) &&
               ir_estimated_count(node) <= MOST_KEPT_PER_CARRIED * carried_elements;
    }
    return is_from_stateful_callback(node) || is_changing_value(node, loop);
}

node_array history_sinks(const ir_node *loop) {
    if (may_be_skipped(loop)) {
        return branch_sinks(loop);
    }
    ir_graph *graph = loop->graph;
    node_array sinks = {0};
    node_array body = ir_loop_is_counted(loop) ? body_nodes(loop) : (node_array){0};
    double carried_elements = 0;
    for (size_t i = 0; i < body.count; i++) {
        if (is_changing_value(body.items[i], loop) && carries_gradient(body.items[i])) {
            carried_elements += ir_estimated_count(body.items[i]);
        }
    }
    size_t first_new = graph->nodes.count;
    for (size_t i = 0; i < body.count; i++) {
        if (is_worth_keeping(body.items[i], loop, carried_elements)) {
            const ir_node *stack = ir_stack(ir_insert_axis(body.items[i], 0), 0);
            if (stack->id >= first_new) {
                IR_PUSH(graph->context, &sinks, stack);
            }
        }
    }
    return sinks;
}

// Running the loop again --------------------------------------------------------------------------

typedef struct replay {
    body_copy copy;
    node_array sinks;
} replay;

static const ir_node *add_sink(replay *again, const ir_node *sink) {
    IR_PUSH(sink->graph->context, &again->sinks, sink);
    return sink;
}

const ir_node *rows_taken(const ir_node *element, const ir_size *trips) {
    return ir_slice_axis(element->operands[0], element->axis, ir_size_constant(trips->context, 0),
                         trips, NULL);
}

// Opens a copy of the loop with another limit, and sends its nexts. With no `go` it is counted.
static replay begin_replay(const ir_node *loop, const ir_node *go, const ir_size *limit) {
    ir_graph *graph = loop->graph;
    ir_scope *outer = graph->scope;
    node_array body = body_nodes(loop);
    replay again = {{loop, ir_begin_loop(graph, go, limit)}};
    copy_bind(&again.copy, loop, again.copy.to);
    for (size_t i = 0; i < body.count; i++) {
        const ir_node *node = body.items[i];
        graph->scope = outer;
        if (node->scope == loop->scope && node->op == IR_ELEMENT) {
            copy_bind(&again.copy, node,
                      ir_element(again.copy.to, rows_taken(node, limit), node->axis));
        } else if (node->scope == loop->scope && node->op == IR_CARRIED) {
            copy_bind(&again.copy, node, carry_like(node, again.copy.to, node->operands[0]));
        }
    }
    copy_body(&again.copy);
    for (size_t i = 0; i < body.count; i++) {
        const ir_node *node = body.items[i];
        if (node->scope == loop->scope && node->op == IR_NEXT &&
            (go != NULL || node->operands[0] != loop)) {
            add_sink(&again, ir_next(copied(&again.copy, node->operands[0]),
                                     copied(&again.copy, node->operands[1])));
        }
    }
    return again;
}

// Counting ----------------------------------------------------------------------------------------

// Whether it is the next of a value that counts the iterations. Builders give every while one.
static bool counts_iterations(const ir_node *sink) {
    if (sink->op != IR_NEXT || sink->dtype != WF_UINT64 || sink->shape.rank > 0) {
        return false;
    }
    const ir_node *counter = sink->operands[0];
    const ir_node *sum = sink->operands[1];
    return ir_is_splat_of(counter->operands[0], 0) && sum->op == IR_ADD &&
           sum->operands[0] == counter && ir_is_splat_of(sum->operands[1], 1);
}

// The loop may lie in a scope around the present one.
static const ir_node *result_beside(const ir_node *end, const ir_node *sink) {
    ir_scope *present = end->graph->scope;
    end->graph->scope = end->scope;
    const ir_node *result = ir_result(end, sink);
    end->graph->scope = present;
    return result;
}

static const ir_node *count_trips(const ir_node *loop) {
    const ir_node *end = loop->scope->end;
    for (size_t i = 1; i < end->operand_count; i++) {
        if (counts_iterations(end->operands[i])) {
            return result_beside(end, end->operands[i]);
        }
    }
    replay again = begin_replay(loop, loop->operands[0], ir_loop_limit(loop));
    const ir_node *counter = ir_carried(again.copy.to, ir_scalar(loop->graph, WF_UINT64, 0));
    const ir_node *next =
        add_sink(&again, ir_next(counter, ir_binary(IR_ADD, counter, ir_splat_like(counter, 1))));
    return ir_result(ir_end_loop(again.copy.to, again.sinks.items, again.sinks.count), next);
}

// The history -------------------------------------------------------------------------------------

const kept_values *kept_values_of(const loop_history *history, const ir_node *node) {
    return ir_map_get(&history->kept, &node->id, sizeof(node->id));
}

static void note_kept(loop_history *history, const ir_node *node, const kept_values *kept) {
    ir_context *context = node->graph->context;
    ir_map_put(context, &history->kept, &node->id, sizeof(node->id),
               ir_copy(context, kept, sizeof(*kept)));
}

static loop_history stacks_of(const ir_node *loop) {
    const ir_node *end = loop->scope->end;
    loop_history history = {ir_loop_limit(loop)};
    for (size_t i = 1; i < end->operand_count; i++) {
        const ir_node *sink = end->operands[i];
        const ir_node *value = sink->operands[0];
        while (value->op == IR_RESHAPE || value->op == IR_REQUIRE) {
            value = value->operands[0];
        }
        if (sink->op == IR_STACK && keeps_its_shape(value, loop)) {
            note_kept(&history, value, &(kept_values){result_beside(end, sink), sink->axis});
        }
    }
    return history;
}

// The sinks of a vector whose length changes.
typedef struct vector_sinks {
    const ir_node *original;
    const ir_node *values;
    const ir_node *lengths;
} vector_sinks;

static vector_sinks send_vector(replay *again, const ir_node *node) {
    const ir_node *vector = copied(&again->copy, node->op == IR_APPEND ? node->operands[0] : node);
    const ir_node *length = ir_size_scalar(node->graph, WF_INT64, vector->shape.sizes[0]);
    const ir_node *values = add_sink(again, ir_append(vector));
    return (vector_sinks){node, values, add_sink(again, ir_stack(ir_insert_axis(length, 0), 0))};
}

static loop_history replayed_history(const ir_node *loop, const ir_size *trips) {
    ir_context *context = loop->graph->context;
    node_array body = body_nodes(loop);
    replay again = begin_replay(loop, NULL, trips);
    IR_ARRAY(vector_sinks) vectors = {0};
    for (size_t i = 0; i < body.count; i++) {
        const ir_node *node = body.items[i];
        if (node->scope == loop->scope && node->op != IR_NEXT && ir_changes_length(node)) {
            IR_PUSH(context, &vectors, send_vector(&again, node));
        }
    }
    node_array stacks = history_sinks(again.copy.to);
    for (size_t i = 0; i < stacks.count; i++) {
        add_sink(&again, stacks.items[i]);
    }
    const ir_node *end = ir_end_loop(again.copy.to, again.sinks.items, again.sinks.count);
    loop_history of_copy = stacks_of(again.copy.to);
    loop_history history = {trips};
    for (size_t i = 0; i < body.count; i++) {
        const kept_values *kept = kept_values_of(&of_copy, copied(&again.copy, body.items[i]));
        if (kept != NULL) {
            note_kept(&history, body.items[i], kept);
        }
    }
    for (size_t i = 0; i < vectors.count; i++) {
        const ir_node *lengths = ir_result(end, vectors.items[i].lengths);
        kept_values kept = {ir_result(end, vectors.items[i].values), 0,
                            ir_scan(lengths, IR_COMBINE_SUM, 0, true), lengths};
        note_kept(&history, vectors.items[i].original, &kept);
    }
    return history;
}

static loop_history history_of_branch(const ir_node *loop) {
    const ir_node *end = loop->scope->end;
    loop_history history = {ir_loop_limit(loop)};
    for (size_t i = 1; i < end->operand_count; i++) {
        const ir_node *sink = end->operands[i];
        if (!ir_changes_length(sink) && is_from_stateful_callback(sink->operands[1])) {
            const ir_node *row = ir_insert_axis(result_beside(end, sink), 0);
            note_kept(&history, sink->operands[1], &(kept_values){row});
        }
    }
    return history;
}

loop_history history_of(const ir_node *loop) {
    if (may_be_skipped(loop)) {
        return history_of_branch(loop);
    }
    if (!ir_loop_is_counted(loop)) {
        const ir_size *trips = ir_as_size(count_trips(loop));
        return replayed_history(loop, ir_size_maximum(trips, ir_size_constant(trips->context, 0)));
    }
    loop_history own = stacks_of(loop);
    const ir_node *end = loop->scope->end;
    for (size_t i = 1; i < end->operand_count; i++) {
        const ir_node *sink = end->operands[i];
        if (sink->op == IR_APPEND ||
            (sink->op == IR_NEXT && kept_values_of(&own, sink->operands[0]) == NULL)) {
            return replayed_history(loop, own.trips);
        }
    }
    return own;
}
