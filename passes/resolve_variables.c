#include "passes/resolve_variables.h"

#include <string.h>

#include "ir/build.h"
#include "ir/loops.h"
#include "ir/print.h"
#include "ir/rewrite.h"
#include "passes/substitution.h"

typedef struct resolution {
    const ir_graph *graph;
    const pass_options *options;
    ir_map chosen; // the names of updates
    // By id: the earliest node whose value it only passes on, perhaps as pairs, or else itself.
    const ir_node **sources;
    const ir_node **results; // the rewriter's
    size_t resolved_count;   // of the variables
    ir_map size_parts;
} resolution;

// Choosing --------------------------------------------------------------------------------------

static bool has_name(const ir_map *names, const char *name) {
    return ir_map_get(names, name, strlen(name)) != NULL;
}

static ir_map find_updates(const ir_graph *graph, ir_text *list) {
    ir_map names = {0};
    for (size_t id = 0; id < graph->nodes.count; id++) {
        const ir_node *node = graph->nodes.items[id];
        if (node->op == IR_ASSIGNED && !has_name(&names, node->text)) {
            ir_write(list, "%s", names.count == 0 ? "" : ", ");
            ir_print_string(list, node->text);
            ir_map_put(graph->context, &names, node->text, strlen(node->text), node);
        }
    }
    return names;
}

static ir_map choose_updates(const ir_graph *graph, const pass_options *options) {
    ir_context *context = graph->context;
    ir_text list = {context};
    ir_map all = find_updates(graph, &list);
    if (options->update_count == 0 && !options->no_updates) {
        if (options->output_count > 0 && all.count > 0) {
            ir_fail(context, WF_INVALID_ARGUMENT,
                    "outputs are chosen, so the updates must be too: choose among %s, or ask for "
                    "no updates",
                    ir_text_string(&list));
        }
        return all;
    }
    ir_map chosen = {0};
    for (size_t i = 0; i < options->update_count; i++) {
        const char *name = options->updates[i];
        if (!has_name(&all, name)) {
            ir_fail(context, WF_NOT_FOUND, "there is no update named \"%s\"; the graph has %s",
                    name, all.count == 0 ? "none" : ir_text_string(&list));
        }
        ir_map_put(context, &chosen, name, strlen(name), name);
    }
    return chosen;
}

// What never changes ----------------------------------------------------------------------------

// The sources must be known as far as the carried value's next.
static bool is_idle(const resolution *state, const ir_node *carried) {
    if (carried->op != IR_CARRIED || ir_changes_length(carried)) {
        return false;
    }
    const ir_node *next = ir_next_of(carried);
    return next == NULL || state->sources[next->operands[1]->id] == carried;
}

// The value that an assignment which doesn't happen, or a loop that changes nothing, passes on.
static const ir_node *passed_on(const resolution *state, const ir_node *node) {
    if (node->op == IR_ASSIGNED && !has_name(&state->chosen, node->text)) {
        return node->operands[0];
    }
    const ir_node *sink = node->op == IR_RESULT ? node->operands[1] : NULL;
    return sink != NULL && sink->op == IR_NEXT && is_idle(state, sink->operands[0])
               ? sink->operands[0]->operands[0]
               : NULL;
}

static void find_sources(resolution *state) {
    const ir_graph *graph = state->graph;
    state->sources = IR_NEW_ARRAY(graph->context, const ir_node *, graph->nodes.count);
    for (size_t id = 0; id < graph->nodes.count; id++) {
        const ir_node *node = graph->nodes.items[id];
        bool is_repacked = node->op == IR_PACK_COMPLEX || node->op == IR_UNPACK_COMPLEX;
        const ir_node *earlier = is_repacked ? node->operands[0] : passed_on(state, node);
        state->sources[id] = earlier != NULL ? state->sources[earlier->id] : node;
    }
}

// Rewriting -------------------------------------------------------------------------------------

// Only real values can be updated, so a complex variable's input holds pairs.
static void add_input(ir_graph *graph, const ir_node *variable) {
    ir_node draft = {IR_INPUT, .dtype = ir_dtype_part(variable->dtype), .shape = variable->shape,
                     .part = IR_STORED, .text = variable->text};
    ir_rewrite_sizes((ir_size_rewriter){graph->context}, &draft);
    if (draft.dtype != variable->dtype) {
        draft.part = IR_STORED_PAIRS;
        draft.shape.sizes[draft.shape.rank++] = ir_size_constant(graph->context, 2);
    }
    graph->context->origin = variable->origin;
    ir_add_node(graph, &draft);
}

static void add_inputs(const resolution *state, ir_graph *graph) {
    const ir_origin *origin = graph->context->origin;
    size_t count = state->graph->variables.count;
    for (size_t i = 0; i < count; i++) {
        add_input(graph, state->graph->variables.items[i]->node);
    }
    graph->context->origin = origin;
    if (state->options->initializer) {
        ir_shape shape = {1, {ir_size_constant(graph->context, (int64_t)count)}};
        ir_add_node(graph, &(ir_node){IR_INPUT, .dtype = WF_BOOL, .shape = shape,
                                      .part = IR_MISSING, .text = ""});
    }
}

static const ir_node *input_of(const resolution *state, const ir_graph *graph, size_t variable) {
    return graph->inputs.items[state->graph->inputs.count + variable];
}

// Every variable is live, so they are visited in their order.
static const ir_node *resolve_variable(ir_rewriter *rewriter, const ir_node *old) {
    resolution *state = rewriter->state;
    size_t position = state->resolved_count++;
    if (position == 0) {
        add_inputs(state, rewriter->graph);
    }
    const ir_node *value = input_of(state, rewriter->graph, position);
    value = value->part == IR_STORED_PAIRS ? ir_unary(IR_PACK_COMPLEX, value) : value;
    if (!state->options->initializer) {
        return value;
    }
    const ir_node *missing = input_of(state, rewriter->graph, state->graph->variables.count);
    missing = ir_slice_axis(missing, 0, ir_size_constant(rewriter->context, (int64_t)position),
                            ir_size_constant(rewriter->context, 1), NULL);
    return ir_select(ir_broadcast(ir_remove_axis(missing, 0), &value->shape),
                     ir_rewritten(rewriter, old->operands[0]), value);
}

static const ir_node *resolve_node(ir_rewriter *rewriter, const ir_node *old) {
    resolution *state = rewriter->state;
    state->results = rewriter->results;
    if (old->op == IR_VARIABLE) {
        return resolve_variable(rewriter, old);
    }
    const ir_node *earlier = is_idle(state, old) ? old->operands[0] : passed_on(state, old);
    if (earlier != NULL || old->op == IR_ASSIGNED) {
        return ir_rewritten(rewriter, earlier != NULL ? earlier : old->operands[1]);
    }
    if (old->op == IR_NEXT && is_idle(state, old->operands[0])) {
        return NULL;
    }
    ir_node draft = ir_rewrite_draft(rewriter, old);
    ir_rewrite_sizes((ir_size_rewriter){rewriter->context, .parts = &state->size_parts}, &draft);
    return ir_add_node(rewriter->graph, &draft);
}

static void add_updates(const resolution *state, ir_graph *graph) {
    const ir_origin *origin = graph->context->origin;
    for (size_t i = 0; i < state->graph->variables.count; i++) {
        const ir_variable *variable = state->graph->variables.items[i];
        if (state->options->initializer || state->sources[variable->value->id] != variable->node) {
            const ir_node *input = input_of(state, graph, i);
            const ir_node *value = state->results[variable->value->id];
            graph->context->origin = variable->value->origin;
            ir_next(input,
                    value->dtype == input->dtype ? value : ir_unary(IR_UNPACK_COMPLEX, value));
        }
    }
    graph->context->origin = origin;
}

static const ir_node *drop_unused_variable(ir_rewriter *rewriter, const ir_node *old) {
    return ir_is_stored(old) && rewriter->uses[old->id] == 0 ? NULL
                                                             : ir_rewrite_copy(rewriter, old);
}

const ir_graph *resolve_variables(const ir_graph *graph, const pass_options *options) {
    resolution state = {graph, options, choose_updates(graph, options)};
    if (graph->variables.count == 0 && !ir_graph_has(graph, IR_ASSIGNED)) {
        return graph;
    }
    find_sources(&state);
    ir_graph *resolved = ir_rewrite(graph, resolve_node, &state);
    for (size_t i = 0; i < resolved->conditions.count; i++) {
        ir_condition *condition = &resolved->conditions.items[i];
        *condition = substitution_apply_to_condition(&(substitution){graph->context}, condition);
    }
    add_updates(&state, resolved);
    return ir_rewrite(resolved, drop_unused_variable, NULL);
}
