#include "passes/build_program.h"

#include <string.h>

#include "ir/loops.h"
#include "passes/call_routine.h"
#include "passes/kernel/build_kernel.h"
#include "passes/measure_step.h"
#include "passes/plan_memory.h"
#include "passes/sites.h"

typedef struct symbol_source {
    size_t port;
    int axis;
} symbol_source;

typedef IR_ARRAY(loop_step) step_list;

typedef struct program_builder {
    lowering shared;
    ir_context *context;
    const ir_graph *graph;
    ir_map sources; // from an input symbol's id to its symbol_source
    ir_map
        epochs; // from a data-dependent symbol's id to the first epoch of its scope that knows it
    step_list **openings; // by scope id and epoch: its checks, and then its outputs
    memory_segment **segments;
    bool optimize;
    const ir_progress *listener;
    wf_progress progress; // in kernels
} program_builder;

static void add_step(program_builder *state, loop_step step) {
    IR_PUSH(state->context, &state->shared.program->steps, step);
}

// Kernels hold a constant of one element in their code.
static bool is_immediate(const fusion_home *home, const loop_buffer *buffer) {
    for (size_t i = 0; i < home->readers.count; i++) {
        if (fusion_is_call(home->readers.items[i])) {
            return false;
        }
    }
    return ir_size_is(buffer->count, 1);
}

static void make_buffers(program_builder *state, loop_model *model) {
    static const loop_buffer_kind kinds[] = {
        [FUSION_INPUT] = LOOP_BUFFER_INPUT,     [FUSION_CONSTANT] = LOOP_BUFFER_WEIGHTS,
        [FUSION_OUTPUT] = LOOP_BUFFER_OUTPUT,   [FUSION_MEMORY] = LOOP_BUFFER_TEMPORARY,
        [FUSION_BLOCK] = LOOP_BUFFER_TEMPORARY, [FUSION_SCRATCH] = LOOP_BUFFER_SCRATCH,
    };
    const fusion_plan *plan = state->shared.plan;
    state->shared.buffers = IR_NEW_ARRAY(state->context, loop_buffer *, plan->homes.count);
    for (size_t id = 0; id < plan->homes.count; id++) {
        const fusion_home *home = plan->homes.items[id];
        if (home->place == FUSION_REGISTERS) {
            continue;
        }
        loop_buffer *buffer = state->shared.buffers[id] = IR_NEW(state->context, loop_buffer);
        *buffer = (loop_buffer){kinds[home->place], fusion_home_name(home), home->node->dtype,
                                ir_shape_count(state->context, &home->node->shape), home->port};
        if (home->place == FUSION_CONSTANT) {
            buffer->data = home->node->data;
            buffer->place = 0;
        }
        if (home->place == FUSION_CONSTANT && !is_immediate(home, buffer)) {
            loop_place_weights(model, buffer);
        }
    }
}

static void note_symbols(program_builder *state, size_t port) {
    const ir_shape *shape = &state->graph->inputs.items[port]->shape;
    for (int axis = 0; axis < shape->rank; axis++) {
        const size_t *id = &shape->sizes[axis]->id;
        if (ir_map_get(&state->sources, id, sizeof(*id)) == NULL) {
            symbol_source source = {port, axis};
            ir_map_put(state->context, &state->sources, id, sizeof(*id),
                       ir_copy(state->context, &source, sizeof(source)));
        }
    }
}

static void need_symbols(program_builder *state, const ir_size *const *sizes, size_t count) {
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < sizes[i]->leaf_count; j++) {
            const size_t *id = &sizes[i]->leaves[j]->size->id;
            const symbol_source *source = ir_map_get(&state->sources, id, sizeof(*id));
            if (source != NULL) {
                state->shared.program->inputs.items[source->port].is_needed = true;
            }
        }
    }
}

// An input is needed for its values, or for a size that no such input has.
static void describe_inputs(program_builder *state) {
    const ir_graph *graph = state->graph;
    const bool *live = ir_live_nodes(graph);
    state->shared.program->given_count = ir_given_input_count(graph);
    for (size_t port = 0; port < graph->inputs.count; port++) {
        const ir_node *input = graph->inputs.items[port];
        IR_PUSH(state->context, &state->shared.program->inputs,
                (loop_port){input->text, input, live[input->id], ir_next_of(input) != NULL,
                            input->part == IR_STORED_PAIRS});
        state->shared.program->variable_count += ir_is_stored(input);
        if (live[input->id]) {
            note_symbols(state, port);
        }
    }
    for (size_t port = 0; port < graph->inputs.count; port++) {
        note_symbols(state, port);
    }
    for (size_t id = 0; id < graph->nodes.count; id++) {
        const ir_node *node = graph->nodes.items[id];
        if (live[id]) {
            need_symbols(state, node->shape.sizes, (size_t)node->shape.rank);
            need_symbols(state, node->sizes, node->size_count);
        }
    }
    for (size_t i = 0; i < graph->conditions.count; i++) {
        const ir_condition *condition = &graph->conditions.items[i];
        need_symbols(state, (const ir_size *[]){condition->left, condition->right}, 2);
        need_symbols(state, condition->values, condition->value_count);
    }
    // A needed input's other sizes are checked against their sources, which come no later.
    for (size_t port = graph->inputs.count; port-- > 0;) {
        const ir_shape *shape = &graph->inputs.items[port]->shape;
        if (state->shared.program->inputs.items[port].is_needed) {
            need_symbols(state, shape->sizes, (size_t)shape->rank);
        }
    }
}

// The first epoch of the scope, from `epoch` on, that knows these sizes.
static size_t epoch_of(const program_builder *state, const ir_scope *scope, size_t epoch,
                       const ir_size *const *sizes, size_t count) {
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < sizes[i]->leaf_count; j++) {
            const ir_atom *symbol = sizes[i]->leaves[j];
            const size_t *known = ir_map_get(&state->epochs, &symbol->size->id, sizeof(size_t));
            if (known != NULL && *known > epoch &&
                ir_symbol_definition(state->graph, symbol)->scope == scope) {
                epoch = *known;
            }
        }
    }
    return epoch;
}

// The condition with "?" in its cause for each value that the epoch doesn't know yet.
static const ir_condition *as_known_in(const program_builder *state, ir_condition condition,
                                       size_t epoch) {
    IR_ARRAY(const ir_size *) values = {0};
    ir_text cause = {state->context};
    const char *rest = condition.cause;
    for (size_t i = 0; i < condition.value_count && strstr(rest, "{}") != NULL; i++) {
        const char *gap = strstr(rest, "{}");
        bool is_known = epoch_of(state, condition.scope, epoch, &condition.values[i], 1) == epoch;
        ir_write(&cause, "%.*s%s", (int)(gap - rest), rest, is_known ? "{}" : "?");
        rest = gap + strlen("{}");
        if (is_known) {
            IR_PUSH(state->context, &values, condition.values[i]);
        }
    }
    ir_write(&cause, "%s", rest);
    condition.cause = ir_text_string(&cause);
    condition.values = values.items;
    condition.value_count = values.count;
    return ir_copy(state->context, &condition, sizeof(condition));
}

// A check cannot wait for the sizes in its message, since a node that relies on it may not.
static void add_check(program_builder *state, const ir_condition *stated) {
    const ir_scope *scope = stated->scope;
    size_t epoch = epoch_of(state, scope, 0, (const ir_size *[]){stated->left, stated->right}, 2);
    const ir_condition *condition = as_known_in(state, *stated, epoch);
    const loop_site *site = site_of_condition(state->shared.program, condition);
    IR_PUSH(state->context, &state->openings[fusion_scope_of(state->shared.plan, scope)->id][epoch],
            (loop_step){LOOP_STEP_CHECK, .condition = condition, .site = site});
}

// Returns a symbol for a size that must equal the one that `source` gave its name.
static const ir_size *check_repeated_symbol(program_builder *state, symbol_source repeat,
                                            symbol_source source) {
    const ir_node *input = state->graph->inputs.items[repeat.port];
    const ir_size *symbol = input->shape.sizes[repeat.axis];
    const ir_size *values[] = {symbol, ir_size_fresh_symbol(state->context, "size")};
    ir_condition condition = {
        IR_RELATION_EQUAL,
        values[0],
        values[1],
        ir_format(state->context,
                  "%s is {} in axis %d of input \"%s\", but {} in axis %d of input \"%s\"",
                  ir_size_text(symbol), source.axis, state->graph->inputs.items[source.port]->text,
                  repeat.axis, input->text),
        IR_COUNT(values),
        ir_copy(state->context, (const void *)values, sizeof(values)),
        input->origin,
    };
    add_check(state, &condition);
    return values[1];
}

static void bind_symbols(program_builder *state) {
    for (size_t port = 0; port < state->graph->inputs.count; port++) {
        const loop_port *input = &state->shared.program->inputs.items[port];
        for (int axis = 0; input->is_needed && axis < input->node->shape.rank; axis++) {
            const ir_size *size = input->node->shape.sizes[axis];
            if (ir_size_is_constant(size, NULL)) {
                continue;
            }
            const symbol_source *source = ir_map_get(&state->sources, &size->id, sizeof(size->id));
            if (source->port != port || source->axis != axis) {
                size = check_repeated_symbol(state, (symbol_source){port, axis}, *source);
            }
            add_step(state, (loop_step){LOOP_STEP_BIND, port, axis, size});
        }
    }
}

static void number_epochs(program_builder *state) {
    const fusion_plan *plan = state->shared.plan;
    state->openings = IR_NEW_ARRAY(state->context, step_list *, plan->scopes.count);
    for (size_t s = 0; s < plan->scopes.count; s++) {
        const fusion_scope *scope = plan->scopes.items[s];
        state->openings[s] = IR_NEW_ARRAY(state->context, step_list, scope->sizes.count + 1);
        for (size_t i = 0; i < scope->sizes.count; i++) {
            const ir_size *symbol = ir_defined_size(scope->sizes.items[i]);
            if (symbol != NULL) {
                ir_map_put(state->context, &state->epochs, &symbol->id, sizeof(symbol->id),
                           ir_copy(state->context, &(size_t){i + 1}, sizeof(size_t)));
            }
        }
    }
}

// Nothing else would notice that a value which is never stored has too many elements to visit.
// The runtime has checked the counts of the inputs.
static void check_reduced_counts(program_builder *state) {
    ir_map checked = {0};
    const bool *live = ir_live_nodes(state->graph);
    for (size_t id = 0; id < state->graph->nodes.count; id++) {
        const ir_node *node = state->graph->nodes.items[id];
        if (!live[id] || (node->op != IR_REDUCE && node->op != IR_INPUT)) {
            continue;
        }
        const ir_node *counted = node->op == IR_INPUT ? node : node->operands[0];
        const ir_size *count = ir_shape_count(state->context, &counted->shape);
        uintptr_t key[] = {count->id, (uintptr_t)node->scope};
        if (node->op == IR_REDUCE && count->range.high == INT64_MAX &&
            ir_size_atom(count) == NULL && ir_map_get(&checked, key, sizeof(key)) == NULL) {
            ir_condition fits = {IR_RELATION_AT_MOST,
                                 count,
                                 ir_size_constant(state->context, INT64_MAX - 1),
                                 "there are too many elements",
                                 .origin = node->origin,
                                 .scope = node->scope};
            add_check(state, ir_copy(state->context, &fits, sizeof(fits)));
        }
        ir_map_put(state->context, &checked, key, sizeof(key), count);
    }
}

static void sort_into_epochs(program_builder *state) {
    for (size_t i = 0; i < state->graph->conditions.count; i++) {
        add_check(state, &state->graph->conditions.items[i]);
    }
    check_reduced_counts(state);
    for (size_t port = 0; port < state->graph->outputs.count; port++) {
        const ir_output *output = &state->graph->outputs.items[port];
        const ir_shape *shape = &output->node->shape;
        IR_PUSH(state->context, &state->shared.program->outputs,
                (loop_port){output->name, output->node, true});
        size_t epoch = epoch_of(state, NULL, 0, shape->sizes, (size_t)shape->rank);
        IR_PUSH(state->context, &state->openings[0][epoch], (loop_step){LOOP_STEP_OUTPUT, port});
    }
}

static void add_steps(program_builder *state, const step_list *steps) {
    for (size_t i = 0; i < steps->count; i++) {
        add_step(state, steps->items[i]);
    }
}

static void add_scope(program_builder *state, const fusion_scope *scope);

static void add_loop(program_builder *state, const fusion_scope *body) {
    const fusion_plan *plan = state->shared.plan;
    const ir_node *end = body->store->value;
    for (size_t i = 1; i < end->operand_count; i++) {
        if (end->operands[i]->op == IR_APPEND) {
            add_step(state, (loop_step){LOOP_STEP_COPY, plan->home_of[end->operands[i]->id]->port,
                                        .size = ir_size_constant(state->context, 0)});
        }
    }
    loop_repeat *repeat = repeat_of(&state->shared, body);
    add_step(state, (loop_step){LOOP_STEP_REPEAT, .repeat = repeat});
    size_t first = state->shared.program->steps.count;
    add_scope(state, body);
    repeat->length = state->shared.program->steps.count - first;
}

static void add_swaps(program_builder *state, const fusion_kernel *kernel) {
    loop_buffer *const *buffers = state->shared.buffers;
    for (size_t s = 0; s < kernel->stages.count; s++) {
        const fusion_stage *stage = kernel->stages.items[s];
        for (size_t i = 0; i < stage->stores.count; i++) {
            const fusion_store *copy = stage->stores.items[i];
            const fusion_home *source = fusion_copied_home(state->shared.plan, copy);
            add_step(state, (loop_step){LOOP_STEP_SWAP, .buffer = buffers[copy->home->id],
                                        .other = buffers[source->id]});
        }
    }
}

static void add_kernel(program_builder *state, const fusion_kernel *kernel) {
    const fusion_store *first = fusion_first_store(kernel);
    if (kernel->swaps) {
        add_swaps(state, kernel);
    } else if (!fusion_is_whole(first)) {
        add_step(state, (loop_step){LOOP_STEP_LAUNCH, .kernel = build_kernel(&state->shared, kernel,
                                                                             state->optimize)});
    } else if (first->body == NULL) {
        add_step(state, call_routine(&state->shared, first));
    } else {
        add_loop(state, first->body);
        return;
    }
    if (state->shared.program->is_profiled && !kernel->swaps) {
        measure_last_step(&state->shared, kernel);
    }
    state->progress.done = kernel->next_number;
    ir_report_progress(state->context, state->listener, state->progress);
}

// Once the updates have begun, no launch may fail for want of scratch.
static void reserve_for_commit(const loop_program *program, size_t position) {
    loop_step *commit = &program->steps.items[position];
    commit->size = ir_size_constant(program->context, 0);
    for (size_t i = position + 1; i < program->steps.count; i++) {
        const loop_step *step = &program->steps.items[i];
        IR_ASSERT(program->context, step->kind == LOOP_STEP_LAUNCH);
        commit->size = ir_size_add(commit->size, step->kernel->scratch_bytes);
    }
}

static void add_scope(program_builder *state, const fusion_scope *scope) {
    size_t next = 0;
    for (size_t epoch = 0; epoch <= scope->sizes.count; epoch++) {
        add_steps(state, &state->openings[scope->id][epoch]);
        memory_segment segment = state->segments[scope->id][epoch];
        if (!ir_size_is(segment.bytes, 0)) {
            add_step(state, (loop_step){scope->loop == NULL ? LOOP_STEP_SEGMENT : LOOP_STEP_RESIZE,
                                        segment.block, .size = segment.bytes});
        }
        for (size_t i = 0; i < segment.swapped.count; i++) {
            add_step(state, (loop_step){LOOP_STEP_PLACE, .buffer = segment.swapped.items[i]});
        }
        size_t first_step = state->shared.program->steps.count;
        if (fusion_is_commit(scope, epoch)) {
            add_step(state, (loop_step){LOOP_STEP_COMMIT});
        }
        for (; next < scope->kernels.count && scope->kernels.items[next]->epoch == epoch; next++) {
            add_kernel(state, scope->kernels.items[next]);
        }
        if (fusion_is_commit(scope, epoch)) {
            reserve_for_commit(state->shared.program, first_step);
        } else if (epoch < scope->sizes.count && !fusion_is_commit(scope, epoch + 1)) {
            const ir_node *node = scope->sizes.items[epoch];
            add_step(
                state,
                (loop_step){node->op == IR_DEFINE_SIZE ? LOOP_STEP_READ : LOOP_STEP_MEASURE,
                            .size = ir_defined_size(node),
                            .buffer =
                                state->shared.buffers[state->shared.plan->home_of[node->id]->id]});
        }
    }
}

const loop_program *build_program(loop_model *model, const fusion_plan *plan,
                                  const pass_options *options) {
    ir_context *context = plan->graph->context;
    loop_program *program = IR_NEW(context, loop_program);
    *program = (loop_program){context, options->target, .is_profiled = options->profile};
    program->overflow_site = loop_add_site(
        program, (loop_site){.code = WF_RESOURCE_EXHAUSTED, .cause = "a size overflows 64 bits"});
    program_builder state = {{plan, program}, context, plan->graph, .optimize = options->optimize};
    state.listener = &options->progress;
    state.progress = (wf_progress){"loops", options->target->name, .total = plan->kernel_count};
    make_buffers(&state, model);
    program->notes = state.shared.notes = IR_NEW(context, program_notes);
    *state.shared.notes =
        (program_notes){IR_NEW_ARRAY(context, kernel_notes, plan->kernel_count),
                        state.shared.buffers, IR_NEW_ARRAY(context, home_life, plan->homes.count)};
    describe_inputs(&state);
    number_epochs(&state);
    bind_symbols(&state);
    sort_into_epochs(&state);
    state.segments = plan_memory(&state.shared);
    add_scope(&state, plan->scopes.items[0]);
    IR_PUSH(context, &model->programs, program);
    return program;
}
