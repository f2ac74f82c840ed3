// The graph is copied once with the bindings, which gathers its conditions, and once more if those
// hold equalities. The user's graph is only read: its context is never allocated from or failed on.
#include "passes/infer_shapes.h"

#include <inttypes.h>
#include <string.h>

#include "ir/build.h"
#include "ir/condition.h"
#include "ir/rewrite.h"
#include "passes/substitution.h"

typedef IR_ARRAY(ir_condition) condition_list;

typedef struct inference {
    substitution known;
    // Equalities are checked on the inputs' own symbols, so for those the inputs stay as they are.
    bool applies_equalities;
    condition_list conditions; // of the nodes copied so far
} inference;

// Outputs and bindings --------------------------------------------------------------------------

static void list_name(ir_text *list, const char *name) {
    ir_write(list, "%s\"%s\"", list->bytes.count == 0 ? "" : ", ", name);
}

static _Noreturn void fail_not_found(const ir_text *list, const char *kind, const char *name) {
    ir_fail(list->context, WF_NOT_FOUND, "there is no %s named \"%s\"; the graph has %s", kind,
            name, list->bytes.count == 0 ? "none" : ir_text_string(list));
}

static const ir_node *find_output(ir_context *context, const ir_graph *graph, const char *name) {
    if (name == NULL) {
        ir_fail(context, WF_INVALID_ARGUMENT, "the name of an output is NULL");
    }
    const ir_node *node = ir_map_get(&graph->outputs_by_name, name, strlen(name));
    if (node == NULL) {
        ir_text list = {context};
        for (size_t i = 0; i < graph->outputs.count; i++) {
            list_name(&list, graph->outputs.items[i].name);
        }
        fail_not_found(&list, "output", name);
    }
    return node;
}

static const ir_node *find_input(const ir_graph *graph, const char *name) {
    const ir_node *node = ir_map_get(&graph->inputs_by_name, name, strlen(name));
    if (node == NULL) {
        ir_text list = {graph->context};
        for (size_t i = 0; i < graph->inputs.count; i++) {
            list_name(&list, graph->inputs.items[i]->text);
        }
        fail_not_found(&list, "input", name);
    }
    return node;
}

// The user's nodes, seen from the compilation's context, with only the chosen outputs.
static ir_graph select_outputs(const ir_graph *graph, const pass_options *options) {
    ir_context *context = options->context;
    ir_graph selected = *graph;
    selected.context = context;
    if (options->outputs != NULL && options->output_count > 0) {
        memset(&selected.outputs, 0, sizeof(selected.outputs));
        for (size_t i = 0; i < options->output_count; i++) {
            const char *name = options->outputs[i];
            IR_PUSH(context, &selected.outputs,
                    (ir_output){name, find_output(context, graph, name)});
        }
    }
    if (selected.outputs.count == 0 && selected.effects == NULL) {
        ir_fail(context, WF_INVALID_ARGUMENT,
                "the graph has no outputs: name one with wf_output()");
    }
    return selected;
}

static const char *type_so_far(substitution *known, const ir_node *input) {
    ir_node draft = *input;
    ir_rewrite_sizes(known->context, &draft, substitution_value, known);
    return ir_type_text(known->context, draft.dtype, &draft.shape);
}

static void bind_input(substitution *known, const ir_node *input, const wf_shape *shape) {
    ir_context *context = known->context;
    if (shape->rank != input->shape.rank) {
        ir_fail(context, WF_INVALID_ARGUMENT,
                "cannot bind %d sizes to the input \"%s\", which is %s", shape->rank, input->text,
                type_so_far(known, input));
    }
    for (int axis = 0; axis < shape->rank; axis++) {
        int64_t wanted = shape->sizes[axis];
        const ir_size *size = substitution_apply(known, input->shape.sizes[axis]);
        if (wanted == WF_UNKNOWN_SIZE || ir_size_is(size, wanted)) {
            continue;
        }
        if (wanted < 0 || ir_size_is_constant(size, NULL)) {
            ir_fail(context, WF_INVALID_ARGUMENT,
                    "cannot bind the size %" PRId64 " to axis %d of the input \"%s\", which is %s",
                    wanted, axis, input->text, type_so_far(known, input));
        }
        substitution_add(known, ir_size_atom(size)->name, ir_size_constant(context, wanted));
    }
}

// Copying ---------------------------------------------------------------------------------------

static void expect_declared(const ir_atom *symbol, void *argument) {
    const ir_graph *graph = argument;
    if (ir_symbol_definition(graph, symbol) == NULL) {
        ir_fail(graph->context, WF_INVALID_ARGUMENT, "no input has a size named %s", symbol->name);
    }
}

static void gather(inference *state, condition_list *list, const ir_condition *old) {
    ir_condition condition = substitution_apply_to_condition(&state->known, old);
    if (ir_condition_is_open(&condition)) {
        IR_PUSH(state->known.context, list, condition);
    }
}

// A size that the graph was to compute may be known, now that other sizes are.
static void learn_computed_size(inference *state, const ir_node *old, const ir_node *value) {
    const ir_atom *symbol = ir_size_atom(old->sizes[0]);
    const ir_size *const *known = ir_known_elements(value);
    if (known != NULL && substitution_value(symbol, &state->known) == NULL) {
        substitution_add(&state->known, symbol->name, known[0]);
    }
}

// All the inputs are copied at once, because the reshape after one may use the sizes of a later
// one.
static const ir_node *unchanged_input(const ir_rewriter *rewriter, const ir_node *old) {
    for (size_t i = rewriter->graph->inputs.count; i < rewriter->old->inputs.count; i++) {
        rewriter->context->origin = rewriter->old->inputs.items[i]->origin;
        ir_add_node(rewriter->graph, rewriter->old->inputs.items[i]);
    }
    rewriter->context->origin = old->origin;
    return find_input(rewriter->graph, old->text);
}

static const ir_node *copy_node(ir_rewriter *rewriter, const ir_node *old) {
    inference *state = rewriter->state;
    ir_visit_node_symbols(old, expect_declared, (void *)rewriter->old);
    for (size_t i = 0; i < old->condition_count && !state->applies_equalities; i++) {
        ir_condition condition = old->conditions[i];
        condition.scope = NULL;
        gather(state, &state->conditions, &condition);
    }
    ir_node draft = ir_rewrite_draft(rewriter, old);
    if (old->op == IR_REQUIRE || old->op == IR_STOP_GRADIENT) {
        return draft.operands[0];
    }
    if (old->op == IR_DEFINE_SIZE) {
        learn_computed_size(state, old, draft.operands[0]);
        ir_rewrite_sizes(rewriter->context, &draft, NULL, NULL);
        return ir_add_node(rewriter->graph, &draft);
    }
    ir_rewrite_sizes(rewriter->context, &draft, substitution_value, &state->known);
    bool stays = old->op == IR_INPUT && state->applies_equalities;
    const ir_node *node =
        stays ? unchanged_input(rewriter, old) : ir_add_node(rewriter->graph, &draft);
    // Later nodes expect exactly these sizes, where a rule may have inferred others that equal
    // them.
    return ir_shape_equal(&node->shape, &draft.shape) ? node : ir_reshape(node, &draft.shape);
}

// Adds the conditions that the graph doesn't have yet. The first of each keeps its message.
static void add_conditions(ir_graph *graph, ir_map *seen, const ir_condition *conditions,
                           size_t count) {
    for (size_t i = 0; i < count; i++) {
        const ir_condition *condition = &conditions[i];
        size_t left = condition->left->id;
        size_t right = condition->right->id;
        bool swaps = condition->relation == IR_RELATION_EQUAL && right < left;
        size_t key[] = {condition->relation, swaps ? right : left, swaps ? left : right};
        if (ir_map_get(seen, key, sizeof(key)) == NULL) {
            ir_map_put(graph->context, seen, key, sizeof(key), condition);
            IR_PUSH(graph->context, &graph->conditions, *condition);
        }
    }
}

static void replace_conditions(ir_graph *graph, const ir_condition *first, size_t first_count,
                               const condition_list *then) {
    ir_map seen = {0};
    graph->conditions.count = 0;
    add_conditions(graph, &seen, first, first_count);
    add_conditions(graph, &seen, then->items, then->count);
}

static ir_graph *apply_bindings(const ir_graph *graph, const pass_options *options) {
    inference state = {{options->context}};
    for (size_t i = 0; i < options->binding_count; i++) {
        const pass_binding *binding = &options->bindings[i];
        bind_input(&state.known, find_input(graph, binding->input), &binding->shape);
    }
    ir_graph *result = ir_rewrite(graph, copy_node, &state);
    condition_list stated = {0};
    for (size_t i = 0; i < graph->conditions.count; i++) {
        ir_visit_condition_symbols(&graph->conditions.items[i], expect_declared, (void *)graph);
        gather(&state, &stated, &graph->conditions.items[i]);
    }
    replace_conditions(result, stated.items, stated.count, &state.conditions);
    return result;
}

static void note_computed(const ir_atom *symbol, void *is_computed) {
    *(bool *)is_computed |= ir_symbol_is_computed(symbol);
}

static const ir_graph *apply_equalities(const ir_graph *graph) {
    inference state = {{graph->context}, .applies_equalities = true};
    substitution_add_equalities(&state.known, graph);
    if (state.known.names.count == 0) {
        return graph;
    }
    ir_graph *result = ir_rewrite(graph, copy_node, &state);
    // A node that no longer uses a computed size may run before that size is known. What it relies
    // on is therefore also checked in terms of the sizes that it does use.
    for (size_t i = 0; i < graph->conditions.count; i++) {
        const ir_condition *condition = &graph->conditions.items[i];
        bool is_computed = false;
        ir_visit_condition_symbols(condition, note_computed, &is_computed);
        if (is_computed) {
            gather(&state, &state.conditions, condition);
        }
    }
    replace_conditions(result, graph->conditions.items, graph->conditions.count, &state.conditions);
    return result;
}

const ir_graph *infer_shapes(const ir_graph *graph, const pass_options *options) {
    ir_graph selected = select_outputs(graph, options);
    return apply_equalities(apply_bindings(&selected, options));
}
