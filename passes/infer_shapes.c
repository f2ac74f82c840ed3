// The graph is copied once with the bindings, which gathers its conditions, and once more if those
// hold equalities. The user's graph is only read: its context is never allocated from or failed on.
#include "passes/infer_shapes.h"

#include <string.h>

#include "ir/build.h"
#include "ir/condition.h"
#include "ir/loops.h"
#include "ir/spelling.h"
#include "passes/infer_bodies.h"
#include "passes/resolve_variables.h"
#include "passes/substitution.h"

typedef struct inference {
    substitution known;
    // Equalities are checked on the inputs' own symbols, so for those the inputs stay as they are.
    bool applies_equalities;
    condition_list conditions; // of the nodes copied so far, in their old scopes
    body_table table;
    ir_map symbols_by_value; // of the sizes that the new graph reads from tensors
    substitution aliases;    // the part of `known` for those that read what an earlier one does
} inference;

// Outputs and bindings --------------------------------------------------------------------------

static void list_name(ir_text *list, ir_spelling *spelling, const char *name) {
    ir_write(list, "%s\"%s\"", list->bytes.count == 0 ? "" : ", ", name);
    ir_spelling_offer(spelling, name);
}

static _Noreturn void fail_not_found(const ir_text *list, const char *kind,
                                     const ir_spelling *spelling) {
    ir_fail(list->context, WF_NOT_FOUND, "there is no %s named \"%s\"%s; the graph has %s", kind,
            spelling->typed, ir_suggestion(list->context, spelling),
            list->bytes.count == 0 ? "none" : ir_text_string(list));
}

static const ir_node *find_output(ir_context *context, const ir_graph *graph, const char *name) {
    if (name == NULL) {
        ir_fail(context, WF_INVALID_ARGUMENT, "the name of an output is NULL");
    }
    const ir_node *node = ir_map_get(&graph->outputs_by_name, name, strlen(name));
    if (node == NULL) {
        ir_text list = {context};
        ir_spelling spelling = {.typed = name};
        for (size_t i = 0; i < graph->outputs.count; i++) {
            list_name(&list, &spelling, graph->outputs.items[i].name);
        }
        fail_not_found(&list, "output", &spelling);
    }
    return node;
}

static const ir_node *find_input(const ir_graph *graph, const char *name) {
    const ir_node *node = ir_map_get(&graph->inputs_by_name, name, strlen(name));
    if (node == NULL) {
        ir_text list = {graph->context};
        ir_spelling spelling = {.typed = name};
        for (size_t i = 0, count = ir_given_input_count(graph); i < count; i++) {
            list_name(&list, &spelling, graph->inputs.items[i]->text);
        }
        fail_not_found(&list, "input", &spelling);
    }
    return node;
}

// The user's nodes, seen from the compilation's context, with only the chosen outputs.
static ir_graph select_outputs(const ir_graph *graph, const pass_options *options) {
    ir_context *context = options->context;
    ir_graph selected = *graph;
    selected.context = context;
    selected.effects = options->initializer ? NULL : graph->effects;
    selected.updates.count = options->no_updates ? 0 : graph->updates.count;
    if (options->no_outputs || options->output_count > 0) {
        memset(&selected.outputs, 0, sizeof(selected.outputs));
        for (size_t i = 0; i < options->output_count; i++) {
            const char *name = options->outputs[i];
            IR_PUSH(context, &selected.outputs,
                    (ir_output){name, find_output(context, graph, name)});
        }
    }
    return selected;
}

static void expect_work(const ir_graph *graph, const pass_options *options) {
    if (graph->outputs.count > 0 || graph->effects != NULL || graph->updates.count > 0) {
        return;
    }
    if (options->initializer) {
        ir_fail(graph->context, WF_INVALID_ARGUMENT, "the graph has no variables to initialise");
    }
    ir_fail(graph->context, WF_INVALID_ARGUMENT, "%s",
            options->no_outputs ? "the program would have neither outputs nor updates"
                                : "the graph has no outputs: name one with wf_output(), or in text "
                                  "with output \"y\" = %y");
}

static const char *type_so_far(substitution *known, const ir_node *input) {
    ir_node draft = *input;
    ir_rewrite_sizes(substitution_rewriter(known), &draft);
    return ir_type_text(known->context, draft.dtype, &draft.shape);
}

static void bind_input(substitution *known, const ir_node *input, const pass_binding *binding) {
    ir_context *context = known->context;
    const wf_shape *shape = &binding->shape;
    if (shape->rank != input->shape.rank) {
        ir_fail(context, WF_INVALID_ARGUMENT,
                "cannot bind %d sizes to the input \"%s\", which is %s", shape->rank, input->text,
                type_so_far(known, input));
    }
    for (int axis = 0; axis < shape->rank; axis++) {
        const char *name = binding->names[axis];
        if (name == NULL && shape->sizes[axis] == WF_UNKNOWN_SIZE) {
            continue;
        }
        const ir_size *written = name != NULL ? ir_size_symbol(context, name)
                                              : ir_size_constant(context, shape->sizes[axis]);
        const ir_size *wanted = substitution_apply(known, written);
        const ir_size *size = substitution_apply(known, input->shape.sizes[axis]);
        if (size == wanted) {
            continue;
        }
        if (wanted->range.low < 0 || ir_size_is_constant(size, NULL)) {
            ir_fail(context, WF_INVALID_ARGUMENT,
                    "cannot bind the size %s to axis %d of the input \"%s\", which is %s",
                    ir_size_text(written), axis, input->text, type_so_far(known, input));
        }
        substitution_add(known, ir_size_atom(size)->name, wanted);
    }
}

// Copying ---------------------------------------------------------------------------------------

static void expect_declared(const ir_atom *symbol, void *argument) {
    const ir_graph *graph = argument;
    if (ir_symbol_definition(graph, symbol) == NULL) {
        ir_fail(graph->context, WF_INVALID_ARGUMENT, "no input has a size named %s", symbol->name);
    }
}

static void gather(const ir_rewriter *rewriter, const ir_node *old, const ir_condition *own) {
    inference *state = rewriter->state;
    ir_condition condition = substitution_apply_to_condition(&state->known, own);
    if (ir_condition_is_open(&condition) && !state->applies_equalities) {
        condition = unless_map_is_empty(&state->table, rewriter->graph, old, condition);
        IR_PUSH(state->known.context, &state->conditions, condition);
    }
}

// The first symbol in this scope for the value, which may be the one given.
static const ir_size *first_symbol_for(inference *state, const ir_node *value,
                                       const ir_size *symbol) {
    const void *key[] = {value, value->graph->scope};
    const ir_size *first = ir_map_get(&state->symbols_by_value, key, sizeof(key));
    if (first == NULL) {
        ir_map_put(state->known.context, &state->symbols_by_value, key, sizeof(key), symbol);
    }
    return first != NULL ? first : symbol;
}

// A size that the graph was to compute may be known, or repeat another, now that other sizes are.
static const ir_node *define_size(inference *state, const ir_node *old, const ir_node *value) {
    const ir_size *symbol = ir_size_rewrite(state->known.context, old->sizes[0], NULL, NULL);
    const ir_atom *atom = ir_size_atom(symbol);
    const ir_size *const *known = ir_known_elements(value);
    const ir_size *first = first_symbol_for(state, value, symbol);
    bool is_open = substitution_value(atom, &state->known) == NULL;
    if (is_open && known != NULL) {
        substitution_add(&state->known, atom->name, known[0]);
    } else if (is_open && first != symbol) {
        substitution_add(&state->known, atom->name, substitution_apply(&state->known, first));
        substitution_add(&state->aliases, atom->name, first);
    }
    return ir_add_node(value->graph,
                       &(ir_node){IR_DEFINE_SIZE, 1, &value, .size_count = 1, .sizes = &symbol});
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

static ir_shape substituted_shape(inference *state, const ir_node *old) {
    ir_shape shape = old->shape;
    for (int axis = 0; axis < shape.rank; axis++) {
        shape.sizes[axis] = substitution_apply(&state->known, shape.sizes[axis]);
    }
    return shape;
}

// Later nodes expect exactly these sizes, where a rule may have inferred others that equal them.
static const ir_node *with_shape(const ir_node *node, ir_shape shape) {
    return ir_shape_equal(&node->shape, &shape) ? node : ir_reshape(node, &shape);
}

static const ir_node *result_without_loop(ir_rewriter *rewriter, const ir_node *old) {
    inference *state = rewriter->state;
    ir_shape shape = substituted_shape(state, old);
    const ir_node *value = result_of_no_iterations(rewriter, old->operands[1], &shape);
    if (ir_defined_size(old) != NULL) {
        define_size(state, old, ir_size_scalar(rewriter->graph, WF_INT64, value->shape.sizes[0]));
    }
    return with_shape(value, substituted_shape(state, old));
}

static const ir_node *copy_node(ir_rewriter *rewriter, const ir_node *old) {
    inference *state = rewriter->state;
    for (size_t i = 0; i < old->condition_count; i++) {
        gather(rewriter, old, &old->conditions[i]);
    }
    if (old->op == IR_RESULT && is_left_out(&state->table, old->operands[1]->scope)) {
        return result_without_loop(rewriter, old);
    }
    ir_node draft = ir_rewrite_draft(rewriter, old);
    if (old->op == IR_REQUIRE || ir_op_steers_gradients(old->op)) {
        return draft.operands[0];
    }
    if (old->op == IR_DEFINE_SIZE) {
        return define_size(state, old, draft.operands[0]);
    }
    // A node goes on defining its symbol, whatever that is known to equal.
    ir_rewrite_sizes(ir_defined_size(old) == NULL ? substitution_rewriter(&state->known)
                                                  : (ir_size_rewriter){rewriter->context},
                     &draft);
    if (old->op == IR_LOOP) {
        return copy_loop(&state->table, rewriter, old, &draft);
    }
    bool stays = old->op == IR_INPUT && state->applies_equalities;
    const ir_node *node =
        stays ? unchanged_input(rewriter, old) : ir_add_node(rewriter->graph, &draft);
    return with_shape(node,
                      ir_defined_size(old) == NULL ? draft.shape : substituted_shape(state, old));
}

typedef struct copy_attempt {
    ir_rewriter *rewriter;
    const ir_node *old;
    const ir_node *result;
} copy_attempt;

static void attempt_copy(void *argument) {
    copy_attempt *attempt = argument;
    attempt->result = copy_node(attempt->rewriter, attempt->old);
}

// In a body that may not run, sizes that break a rule fail only the runs that enter it.
static const ir_node *copy_if_needed(ir_rewriter *rewriter, const ir_node *old) {
    inference *state = rewriter->state;
    ir_context *context = rewriter->context;
    ir_visit_node_symbols(old, expect_declared, (void *)rewriter->old);
    if (old->op == IR_END) {
        bool is_open = rewriter->results[old->operands[0]->id] != NULL;
        return is_open ? ir_rewrite_copy(rewriter, old) : NULL;
    }
    const ir_scope *scope = old->op == IR_LOOP ? old->scope->outer : old->scope;
    if (is_left_out(&state->table, scope)) {
        return NULL;
    }
    const ir_scope *blamed = body_to_blame(&state->table, scope);
    if (blamed == NULL) {
        return copy_node(rewriter, old);
    }
    copy_attempt attempt = {rewriter, old};
    wf_status status = ir_try(context, attempt_copy, &attempt);
    if (status == WF_INVALID_ARGUMENT) {
        fail_if_run(&state->table, context, blamed);
    } else if (status != WF_OK) {
        ir_fail(context, status, "%s", ir_format(context, "%s", context->cause));
    }
    return attempt.result;
}

static ir_graph *copy_graph(const ir_graph *graph, inference *state) {
    state->aliases.context = graph->context;
    state->table.bodies = IR_NEW_ARRAY(graph->context, body_facts, graph->nodes.count);
    return ir_rewrite(graph, copy_if_needed, state);
}

static ir_graph *apply_bindings(const ir_graph *graph, const pass_options *options) {
    inference state = {{options->context}};
    for (size_t i = 0; i < options->binding_count; i++) {
        const pass_binding *binding = &options->bindings[i];
        bind_input(&state.known, find_input(graph, binding->input), binding);
    }
    state.table.needed_for = ir_graph_has(graph, IR_LOOP) ? find_element_work(graph) : NULL;
    ir_graph *result = copy_graph(graph, &state);
    condition_list all = {0};
    for (size_t i = 0; i < graph->conditions.count; i++) {
        const ir_condition *stated = &graph->conditions.items[i];
        ir_visit_condition_symbols(stated, expect_declared, (void *)graph);
        IR_PUSH(graph->context, &all, substitution_apply_to_condition(&state.known, stated));
    }
    for (size_t i = 0; i < state.conditions.count; i++) {
        IR_PUSH(graph->context, &all, state.conditions.items[i]);
    }
    place_conditions(&state.table, result, &all);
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
    ir_graph *result = copy_graph(graph, &state);
    condition_list all = {0};
    for (size_t i = 0; i < graph->conditions.count; i++) {
        const ir_condition *condition = &graph->conditions.items[i];
        if (condition->scope == NULL) {
            IR_PUSH(graph->context, &all,
                    substitution_apply_to_condition(&state.aliases, condition));
        }
    }
    // A node that no longer uses a computed size may run before that size is known. What it relies
    // on is therefore also checked in terms of the sizes that it does use. A body needs only that.
    for (size_t i = 0; i < graph->conditions.count; i++) {
        const ir_condition *condition = &graph->conditions.items[i];
        bool is_computed = false;
        ir_visit_condition_symbols(condition, note_computed, &is_computed);
        if (is_computed || condition->scope != NULL) {
            IR_PUSH(graph->context, &all, substitution_apply_to_condition(&state.known, condition));
        }
    }
    place_conditions(&state.table, result, &all);
    return result;
}

const ir_graph *infer_shapes(const ir_graph *graph, const pass_options *options) {
    ir_graph selected = select_outputs(graph, options);
    const ir_graph *resolved = resolve_variables(&selected, options);
    expect_work(resolved, options);
    if (options->frozen != NULL) {
        resolved = options->freeze(resolved, options->frozen);
    }
    return apply_equalities(apply_bindings(resolved, options));
}
