// Chooses the maps, and dissolves each into the scope around it. Only a map with no loop inside it
// can be flattened, so nested ones take a round each, from the innermost.
#include "passes/flatten_maps.h"

#include "ir/axes.h"
#include "ir/build.h"
#include "ir/condition.h"
#include "ir/loops.h"
#include "ir/rows.h"
#include "passes/demote_sizes.h"
#include "passes/flattening/flattener.h"
#include "passes/lift_maps.h"
#include "passes/substitution.h"

typedef struct loop_facts {
    bool has_inner_loop;
    bool decides_a_shape; // by a size that it defines, or by appending
    bool stays;           // it is no map, or has something with no flat form
    flattener *map;
} loop_facts;

typedef IR_ARRAY(const ir_condition *) condition_pointers;

// Each array is by old id.
typedef struct flattening {
    const ir_graph *graph;
    loop_facts *loops;
    bool *varies;                   // only in loops that have none inside them
    condition_pointers *conditions; // those of the bodies, by the last node that they wait for
    substitution lengths;           // of what was appended
    const ir_graph *result;
} flattening;

// Choosing ----------------------------------------------------------------------------------------

static loop_facts *facts_of(const flattening *state, const ir_scope *scope) {
    return &state->loops[scope->loop->id];
}

static bool is_flattened(const flattening *state, const ir_scope *scope) {
    const loop_facts *loop = scope == NULL ? NULL : facts_of(state, scope);
    return loop != NULL && loop->decides_a_shape && !loop->has_inner_loop && !loop->stays;
}

static void survey_structure(flattening *state, const ir_node *node) {
    loop_facts *loop = facts_of(state, node->scope);
    if (node->op == IR_LOOP && node->scope->outer != NULL) {
        facts_of(state, node->scope->outer)->has_inner_loop = true;
    }
    loop->stays |= node->op == IR_CARRIED || node->op == IR_CALLBACK ||
                   (node->op == IR_LOOP && !ir_loop_is_counted(node));
    loop->decides_a_shape |= node->op == IR_APPEND;
    for (int axis = 0; axis < node->shape.rank; axis++) {
        const ir_size *size = node->shape.sizes[axis];
        for (size_t i = 0; i < size->leaf_count; i++) {
            loop->decides_a_shape |=
                ir_symbol_definition(state->graph, size->leaves[i])->scope == node->scope;
        }
    }
}

typedef struct symbol_search {
    const flattening *state;
    const ir_node *last; // of the definitions that vary, or the loop
} symbol_search;

static void note_symbol(const ir_atom *symbol, void *argument) {
    symbol_search *search = argument;
    const ir_node *definition = ir_symbol_definition(search->state->graph, symbol);
    if (search->state->varies[definition->id] && definition->id > search->last->id) {
        search->last = definition;
    }
}

static bool varies(const flattening *state, const ir_node *node) {
    symbol_search search = {state, node->scope->loop};
    ir_visit_node_symbols(node, note_symbol, &search);
    // A check must not fail if there are no elements.
    bool does = search.last->op != IR_LOOP || node->op == IR_ELEMENT || node->op == IR_CHECK;
    for (size_t i = 0; i < node->operand_count; i++) {
        does |= state->varies[node->operands[i]->id];
    }
    return does;
}

static flattening survey(const ir_graph *graph) {
    ir_context *context = graph->context;
    size_t count = graph->nodes.count;
    flattening state = {graph,
                        IR_NEW_ARRAY(context, loop_facts, count),
                        IR_NEW_ARRAY(context, bool, count),
                        IR_NEW_ARRAY(context, condition_pointers, count),
                        {context}};
    for (size_t id = 0; id < count; id++) {
        if (graph->nodes.items[id]->scope != NULL) {
            survey_structure(&state, graph->nodes.items[id]);
        }
    }
    size_tensors sizes = {graph, state.varies};
    for (size_t id = 0; id < count; id++) {
        const ir_node *node = graph->nodes.items[id];
        if (node->op != IR_LOOP && is_flattened(&state, node->scope)) {
            state.varies[id] = varies(&state, node);
            facts_of(&state, node->scope)->stays = state.varies[id] && !can_flatten(&sizes, node);
        }
    }
    return state;
}

// The nodes that shape a map ----------------------------------------------------------------------

// The splits that the lengths came from, if they did.
static const ir_node *splits_with(const ir_node *lengths) {
    if (lengths->op == IR_SUBTRACT && lengths->operands[1]->op == IR_SLICE) {
        const ir_node *splits = lengths->operands[1]->operands[0];
        if (row_count(splits) == lengths->shape.sizes[0] && row_lengths(splits) == lengths) {
            return splits;
        }
    }
    return splits_of_lengths(lengths);
}

static void note_definition(const flattening *state, flattener *map, const ir_node *old) {
    const ir_node *source = old->operands[0];
    source = source->op == IR_RESHAPE ? source->operands[0] : source;
    if (source->op == IR_ELEMENT && source->size_count > 0 && source->scope == old->scope) {
        const ir_size *length = ir_size_maximum(old->sizes[0], ir_size_constant(map->context, 0));
        const ir_node *lengths = ir_rewritten(map->sizes.rewriter, source->operands[0]);
        assume_rows(map, length, (value_rows){splits_with(lengths), source->sizes[0]});
    }
    const condition_pointers *waiting = &state->conditions[old->id];
    for (size_t i = 0; i < waiting->count; i++) {
        IR_PUSH(map->context, &map->due, waiting->items[i]);
    }
}

static flattener *begin_map(ir_rewriter *rewriter, const ir_node *loop) {
    flattening *state = rewriter->state;
    flattener *map = IR_NEW(rewriter->context, flattener);
    *map = (flattener){rewriter->context,
                       {state->graph, state->varies, rewriter, ir_loop_limit(loop)},
                       .after_checks = ir_size_constant(rewriter->context, 0)};
    const condition_pointers *waiting = &state->conditions[loop->id];
    for (size_t i = 0; i < waiting->count; i++) {
        IR_PUSH(map->context, &map->due, waiting->items[i]);
    }
    return map;
}

static const ir_node *flatten_body_node(const flattening *state, flattener *map,
                                        const ir_node *old) {
    if (!state->varies[old->id] && !ir_op_is_sink(old->op)) {
        return ir_rewrite_copy(map->sizes.rewriter, old);
    }
    if (old->op == IR_DEFINE_SIZE) {
        note_definition(state, map, old);
        return value_of(map, old->operands[0]).node;
    }
    if (old->op == IR_ELEMENT) {
        return pool_of(value_of(map, old->operands[0]), old->axis);
    }
    if (!ir_op_is_sink(old->op)) {
        return flatten_operation(map, old);
    }
    flat_value x = value_of(map, old->operands[0]);
    x = (flat_value){aligned_with(map, x, &x.shape), x.shape};
    return old->op == IR_APPEND ? merge_axes(x.node, 0, 2) : stack_of(x.node, old->axis);
}

static const ir_node *result_of_map(ir_rewriter *rewriter, const ir_node *old) {
    flattening *state = rewriter->state;
    const ir_node *value = ir_rewritten(rewriter, old->operands[1]);
    if (ir_defined_size(old) != NULL) {
        const ir_size *length = value->shape.sizes[0];
        const ir_node *scalar = ir_size_scalar(rewriter->graph, WF_INT64, length);
        ir_add_node(rewriter->graph,
                    &(ir_node){IR_DEFINE_SIZE, 1, &scalar, .size_count = 1, .sizes = old->sizes});
        substitution_add(&state->lengths, ir_size_atom(old->sizes[0])->name,
                         substitution_apply(&state->lengths, length));
    }
    return ir_reshape(value, &old->shape);
}

static const ir_node *flatten_node(ir_rewriter *rewriter, const ir_node *old) {
    flattening *state = rewriter->state;
    if (old->op == IR_RESULT && is_flattened(state, old->operands[1]->scope)) {
        return result_of_map(rewriter, old);
    }
    const ir_scope *scope = old->op == IR_END ? old->operands[0]->scope : old->scope;
    if (!is_flattened(state, scope)) {
        return ir_rewrite_copy(rewriter, old);
    }
    if (old->op == IR_LOOP) {
        facts_of(state, scope)->map = begin_map(rewriter, old);
        return ir_rewritten(rewriter, old->operands[0]);
    }
    flattener *map = facts_of(state, scope)->map;
    map->first_unseen = rewriter->graph->nodes.count;
    const ir_node *result = NULL;
    if (old->op == IR_END) {
        finish_checks(map);
    } else {
        result = flatten_body_node(state, map, old);
    }
    adopt_conditions(map, NULL);
    return result;
}

// Rounds ------------------------------------------------------------------------------------------

// So that what follows a map fuses with it, the length of an append gives way to what it equals.
static const ir_node *with_known_lengths(ir_rewriter *rewriter, const ir_node *old) {
    ir_node draft = ir_rewrite_draft(rewriter, old);
    if (ir_defined_size(old) != NULL) {
        return ir_add_node(rewriter->graph, &draft);
    }
    ir_rewrite_sizes(substitution_rewriter(rewriter->state), &draft);
    const ir_node *node = ir_add_node(rewriter->graph, &draft);
    bool has_value = !ir_op_is_sink(old->op) && old->op != IR_END;
    return has_value && !ir_shape_equal(&node->shape, &draft.shape) ? ir_reshape(node, &draft.shape)
                                                                    : node;
}

static const ir_graph *apply_lengths(const ir_graph *graph, substitution *lengths) {
    ir_graph *result = ir_rewrite(graph, with_known_lengths, lengths);
    size_t count = result->conditions.count;
    result->conditions.count = 0;
    for (size_t i = 0; i < count; i++) {
        ir_condition condition =
            substitution_apply_to_condition(lengths, &result->conditions.items[i]);
        ir_add_condition(result, &condition);
    }
    return result;
}

static void flatten_chosen(void *argument) {
    flattening *state = argument;
    const ir_graph *graph = state->graph;
    for (size_t i = 0; i < graph->conditions.count; i++) {
        const ir_condition *condition = &graph->conditions.items[i];
        if (is_flattened(state, condition->scope)) {
            symbol_search search = {state, condition->scope->loop};
            ir_visit_condition_symbols(condition, note_symbol, &search);
            IR_PUSH(graph->context, &state->conditions[search.last->id], condition);
        }
    }
    ir_graph *result = ir_rewrite(graph, flatten_node, state);
    // The old conditions come last. The new ones follow those that stay, whose causes say more.
    size_t added = result->conditions.count - graph->conditions.count;
    const ir_condition *all =
        ir_copy(graph->context, result->conditions.items, result->conditions.count * sizeof(*all));
    result->conditions.count = 0;
    for (size_t i = 0; i < graph->conditions.count; i++) {
        if (!is_flattened(state, graph->conditions.items[i].scope)) {
            IR_PUSH(graph->context, &result->conditions, all[added + i]);
        }
    }
    ir_map seen = {0};
    for (size_t i = 0; i < added; i++) {
        const void *key[] = {all[i].left, all[i].right, all[i].scope,
                             ir_relation_names[all[i].relation]};
        if (ir_map_get(&seen, (const void *)key, sizeof(key)) == NULL) {
            ir_map_put(graph->context, &seen, (const void *)key, sizeof(key), &all[i]);
            IR_PUSH(graph->context, &result->conditions, all[i]);
        }
    }
    state->result =
        state->lengths.names.count > 0 ? apply_lengths(result, &state->lengths) : result;
}

static const ir_graph *flatten_innermost(const ir_graph *graph, const pass_options *options) {
    (void)options;
    flattening state = survey(graph);
    bool any = false;
    for (size_t id = 0; id < graph->nodes.count; id++) {
        any |= is_flattened(&state, graph->nodes.items[id]->scope);
    }
    wf_status status = any ? ir_try(graph->context, flatten_chosen, &state) : WF_OK;
    // With fixed sizes, the flat form may show that an element must fail. The loop says which, and
    // only if it runs.
    if (status == WF_INVALID_ARGUMENT) {
        graph->context->status = WF_OK;
    } else if (status != WF_OK) {
        ir_fail(graph->context, status, "%s",
                ir_format(graph->context, "%s", graph->context->cause));
    }
    return state.result != NULL ? state.result : graph;
}

// A map whose inner loops are ordinary maps can be flattened once those are lifted.
static const ir_graph *lift_inner_maps(const ir_graph *graph, const pass_options *options) {
    flattening state = survey(graph);
    bool is_wanted = false;
    for (size_t id = 0; id < graph->nodes.count; id++) {
        const loop_facts *loop = &state.loops[id];
        is_wanted |= loop->decides_a_shape && loop->has_inner_loop && !loop->stays;
    }
    if (!is_wanted) {
        return graph;
    }
    graph = pass_run(&(pass){"demote_sizes", demote_sizes}, graph, options);
    return pass_run(&(pass){"lift_maps", lift_maps}, graph, options);
}

const ir_graph *flatten_maps(const ir_graph *graph, const pass_options *options) {
    for (const ir_graph *before = NULL; graph != before && ir_graph_has(graph, IR_LOOP);) {
        before = graph;
        graph = pass_run(&(pass){"flatten_maps", flatten_innermost}, graph, options);
        graph = graph == before ? lift_inner_maps(graph, options) : graph;
    }
    return graph;
}
