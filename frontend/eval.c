// Evaluates a tensor. What it depends on is copied into a graph of its own, whose inputs are the
// constants. So that graph's text is the same whatever their values, and serves as the cache's key.
// Variables are frozen first, and so become inputs too.
#include <weft/eval.h>

#include "frontend/array_print.h"
#include "frontend/compile.h"
#include "frontend/eval_cache.h"
#include "frontend/freeze.h"
#include "frontend/ports.h"
#include "ir/build.h"
#include "ir/print.h"
#include "ir/rewrite.h"
#include "passes/resolve_variables.h"
#include "runtime/error.h"
#include "runtime/store.h"

enum {
    // A kernel with hundreds of inputs compiles ten times slower than one with as many constants,
    // so past this many inputs a scalar stays in the code.
    MOST_INPUTS_FOR_SCALARS = 64
};

typedef struct evaluation {
    const wf_tensor *tensor;
    const wf_store *store; // or NULL
    ir_context *context;
    tensor_ports ports;
    // The user's nodes with the tensor's ports as their outputs. It allocates from `context`.
    ir_graph source;
    // By id in `source`: whether a constant stays one.
    bool *is_compiled_in;
    const ir_graph *copy;
    IR_ARRAY(wf_array) inputs;
    ir_text key;
} evaluation;

// Whether the code is much faster when the second operand is known.
static bool wants_known_operand(const ir_node *node) {
    bool divides = node->op == IR_DIVIDE || node->op == IR_REMAINDER ||
                   node->op == IR_FLOOR_DIVIDE || node->op == IR_FLOOR_MOD;
    return node->op == IR_POWER || (divides && ir_dtype_is(node->dtype, IR_INTEGER));
}

// The operand that has to stay a constant if it is a splat, or NULL. A loop with stacks must be
// seen to run in full.
static const ir_node *operand_to_keep(const ir_node *node) {
    if (node->op == IR_LOOP) {
        return node->operands[0];
    }
    return wants_known_operand(node) ? node->operands[1] : NULL;
}

static bool *choose_compiled_constants(const ir_graph *source) {
    const bool *live = ir_live_nodes(source);
    bool *is_compiled_in = IR_NEW_ARRAY(source->context, bool, source->nodes.count);
    for (size_t id = 0; id < source->nodes.count; id++) {
        const ir_node *constant = live[id] ? operand_to_keep(source->nodes.items[id]) : NULL;
        if (constant != NULL && ir_is_splat(constant, NULL)) {
            while (constant->operand_count > 0) {
                constant = constant->operands[0];
            }
            is_compiled_in[constant->id] = true;
        }
    }
    return is_compiled_in;
}

static _Noreturn void refuse_input(ir_context *context, const ir_node *input) {
    context->origin = NULL;
    ir_fail(context, WF_FAILED_PRECONDITION,
            "cannot evaluate a tensor that depends on the input \"%s\", which has no value: "
            "use wf_compile() and wf_run()",
            input->text);
}

static const ir_size *refuse_input_size(const ir_atom *symbol, void *argument) {
    evaluation *state = argument;
    if (!ir_symbol_is_computed(symbol)) {
        refuse_input(state->context, ir_symbol_definition(&state->source, symbol));
    }
    return NULL;
}

// The input has one axis, since a constant may have more than an array can.
static const ir_node *pass_as_input(evaluation *state, ir_graph *graph, const ir_node *constant) {
    ir_context *context = state->context;
    int64_t count = ir_fixed_count(constant);
    const char *name = ir_format(context, "constant_%zu", state->inputs.count);
    IR_PUSH(context, &state->inputs,
            wf_array_wrap(constant->dtype, WF_SHAPE(count), constant->data));
    ir_shape flat = {1, {ir_size_constant(context, count)}};
    return ir_reshape(ir_input(graph, name, constant->dtype, &flat), &constant->shape);
}

static bool becomes_input(const evaluation *state, const ir_node *node) {
    return node->op == IR_CONSTANT && node->dtype != WF_STRING &&
           !state->is_compiled_in[node->id] &&
           (ir_fixed_count(node) > 1 || state->inputs.count < MOST_INPUTS_FOR_SCALARS);
}

static const ir_node *copy_node(ir_rewriter *rewriter, const ir_node *old) {
    evaluation *state = rewriter->state;
    if (old->op == IR_INPUT) {
        if (rewriter->uses[old->id] > 0) {
            refuse_input(state->context, old);
        }
        return NULL;
    }
    ir_node draft = ir_rewrite_draft(rewriter, old);
    ir_rewrite_sizes((ir_size_rewriter){state->context, refuse_input_size, state}, &draft);
    if (becomes_input(state, old)) {
        return pass_as_input(state, rewriter->graph, &draft);
    }
    return ir_add_node(rewriter->graph, &draft);
}

// A program's errors also quote the operands of each operation, which the graph's text leaves out.
static void write_key(ir_text *key, const ir_graph *graph) {
    ir_print_graph(key, graph);
    for (size_t id = 0; id < graph->nodes.count; id++) {
        const ir_origin *origin = graph->nodes.items[id]->origin;
        ir_write(key, "%s\n", origin == NULL || origin->operands == NULL ? "" : origin->operands);
    }
}

static void freeze_source(evaluation *state, const ir_graph *whole) {
    ir_context *context = state->context;
    for (size_t i = 0; i < whole->variables.count; i++) {
        // The last value is not needed, and may lie in a body that is still being built.
        ir_variable *unassigned = IR_NEW_ARRAY(context, ir_variable, 1);
        *unassigned = *whole->variables.items[i];
        unassigned->value = unassigned->node;
        IR_PUSH(context, &state->source.variables, unassigned);
    }
    const ir_graph *resolved =
        resolve_variables(&state->source, &(pass_options){context, .no_updates = true});
    size_t first = ir_given_input_count(resolved);
    if (state->store == NULL && first < resolved->inputs.count) {
        ir_fail(context, WF_FAILED_PRECONDITION,
                "cannot evaluate a tensor that reads the variable \"%s\" without a store: use "
                "wf_eval_with() or wf_print_with()",
                resolved->inputs.items[first]->text);
    }
    state->source = *freeze_variables(resolved, state->store);
}

static void prepare(void *argument) {
    evaluation *state = argument;
    const ir_graph *whole = state->tensor->graph->ir;
    state->source = (ir_graph){
        .context = state->context,
        .nodes = whole->nodes,
        .inputs = whole->inputs,
        // While a body is being built, the effects are those of its unfinished loop.
        .effects = whole->scope == NULL ? whole->effects : NULL,
        .definitions = whole->definitions,
    };
    for (size_t i = 0; i < state->ports.count; i++) {
        IR_PUSH(state->context, &state->source.outputs, state->ports.items[i]);
    }
    if (whole->variables.count > 0) {
        freeze_source(state, whole);
    }
    state->is_compiled_in = choose_compiled_constants(&state->source);
    state->copy = ir_rewrite(&state->source, copy_node, state);
    write_key(&state->key, state->copy);
}

static wf_status compile_and_run(const evaluation *state, wf_array *results, wf_error *error) {
    const char *key = state->key.bytes.items;
    size_t key_size = state->key.bytes.count;
    cached_program *held = eval_cache_find(key, key_size);
    if (held == NULL) {
        wf_program *program = compile_graph(state->copy, NULL, error);
        if (program == NULL) {
            return error->code;
        }
        held = eval_cache_add(key, key_size, program);
        if (held == NULL) {
            return rt_error(error, WF_RESOURCE_EXHAUSTED, "out of memory");
        }
    }
    wf_graph *graph = state->tensor->graph;
    wf_run_options options = {.state = &graph->evaluations,
                              .callbacks = graph->callbacks.items,
                              .callback_count = graph->callbacks.count};
    wf_status status = wf_run(held->program, state->inputs.items, state->inputs.count, results,
                              state->ports.count, &options, error);
    eval_cache_let_go(held);
    return status;
}

static wf_status check_arguments(const wf_tensor *tensor, const wf_array *result, wf_error *error) {
    if (tensor == NULL || result == NULL) {
        return rt_error(error, WF_INVALID_ARGUMENT, "the %s is NULL",
                        tensor == NULL ? "tensor to evaluate" : "array for the result");
    }
    if (wf_graph_status(tensor->graph, error) != WF_OK) {
        return error->code;
    }
    if (tensor->body != NULL) {
        return rt_error(error, WF_FAILED_PRECONDITION,
                        "cannot evaluate a tensor made in the body of a map, a branch or a loop");
    }
    return WF_OK;
}

// The ports of a ragged or a sparse tensor may be new nodes in its graph.
static void find_ports(void *argument) {
    evaluation *state = argument;
    state->ports = ports_of(state->tensor, "value");
}

static wf_status prepare_and_run(evaluation *state, wf_array *results, wf_error *error) {
    rt_hold hold;
    if (state->store != NULL &&
        rt_store_enter(&hold, state->store, RT_READS, NULL, error) != WF_OK) {
        return error->code;
    }
    wf_status status = ir_try(state->context, prepare, state) == WF_OK
                           ? compile_and_run(state, results, error)
                           : report_status(state->context, error);
    if (state->store != NULL) {
        rt_store_leave(&hold);
    }
    return status;
}

// Computes each of the tensor's ports into one of `results`, and counts them.
static wf_status evaluate(const wf_tensor *tensor, const wf_store *store, wf_array *results,
                          size_t *count, wf_error *error) {
    evaluation state = {tensor, store};
    if (ir_try(tensor->graph->ir->context, find_ports, &state) != WF_OK) {
        return wf_graph_status(tensor->graph, error);
    }
    *count = state.ports.count;
    ir_context *context = state.context = state.key.context = ir_context_new();
    if (context == NULL) {
        return rt_error(error, WF_RESOURCE_EXHAUSTED, "out of memory");
    }
    wf_status status = prepare_and_run(&state, results, error);
    ir_context_free(context);
    return status;
}

wf_status wf_eval_with(const wf_tensor *tensor, const wf_store *store, wf_array *result,
                       wf_error *error) {
    static const char *const instead[] = {
        [WF_RAGGED] = "a ragged tensor is not one array: evaluate wf_ragged_flat_values() and "
                      "wf_ragged_row_splits(), or wf_ragged_to_dense()",
        [WF_SPARSE] = "a sparse tensor is not one array: evaluate wf_sparse_values() and "
                      "wf_sparse_indices(), or wf_sparse_tensor_to_dense()"};
    wf_error unread;
    error = error != NULL ? error : &unread;
    wf_status status = check_arguments(tensor, result, error);
    if (status != WF_OK) {
        return status;
    }
    if (wf_tensor_kind(tensor) != WF_DENSE) {
        return rt_error(error, WF_INVALID_ARGUMENT, "%s, or show it with wf_print()",
                        instead[wf_tensor_kind(tensor)]);
    }
    size_t count = 0;
    return evaluate(tensor, store, result, &count, error);
}

wf_status wf_eval(const wf_tensor *tensor, wf_array *result, wf_error *error) {
    return wf_eval_with(tensor, NULL, result, error);
}

wf_status wf_print_with(const wf_tensor *tensor, const wf_store *store) {
    wf_array parts[WF_MAX_RANK] = {0};
    size_t count = 0;
    wf_error error;
    if (check_arguments(tensor, parts, &error) != WF_OK ||
        evaluate(tensor, store, parts, &count, &error) != WF_OK ||
        print_ports(wf_tensor_kind(tensor), parts, count, stdout, &error) != WF_OK) {
        fprintf(stderr, "%s\n", error.message);
    }
    for (size_t i = 0; i < count; i++) {
        wf_array_release(&parts[i]);
    }
    return error.code;
}

wf_status wf_print(const wf_tensor *tensor) {
    return wf_print_with(tensor, NULL);
}
