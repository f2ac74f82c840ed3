// Removes what a loop needn't carry, and loops that needn't be loops.
#include "passes/simplify_loops.h"

#include "ir/build.h"
#include "ir/loops.h"
#include "ir/rewrite.h"
#include "passes/simplify_counters.h"
#include "passes/simplify_rows.h"

typedef enum loop_fate {
    LOOP_STAYS,
    LOOP_IS_INLINED,
    LOOP_NEVER_RUNS, // or lies in one that never does
} loop_fate;

// All by old id.
typedef struct pruning {
    // For a carried value that never changes, and for its result: the value that it began as.
    const ir_node **originals;
    bool *has_rows; // for a loop
    loop_fate *fates;
    bool *has_conditions; // for a loop
} pruning;

static const ir_node *original_of(const pruning *state, const ir_node *node) {
    return state->originals[node->id] != NULL ? state->originals[node->id] : node;
}

static void note_if_unchanged(pruning *state, const ir_node *carried, const ir_node *value) {
    if (carried->op != IR_CARRIED || ir_changes_length(carried)) {
        return;
    }
    const ir_node *initial = original_of(state, carried->operands[0]);
    value = original_of(state, value);
    if (value == carried || value == initial) {
        state->originals[carried->id] = initial;
    }
}

static void survey_node(pruning *state, const ir_node *node) {
    if (node->op == IR_CARRIED && ir_next_of(node) == NULL) {
        note_if_unchanged(state, node, node);
    } else if (node->op == IR_NEXT) {
        note_if_unchanged(state, node->operands[0], node->operands[1]);
    } else if (node->op == IR_RESULT && node->operands[1]->op == IR_NEXT) {
        state->originals[node->id] = state->originals[node->operands[1]->operands[0]->id];
    } else if (node->op == IR_ELEMENT || node->op == IR_STACK) {
        state->has_rows[node->scope->loop->id] = true;
    }
}

static loop_fate fate_of(const pruning *state, const ir_scope *scope) {
    return scope == NULL ? LOOP_STAYS : state->fates[scope->loop->id];
}

// A map of one element stays, so that a failure in it still names the element.
static loop_fate choose_fate(const ir_rewriter *rewriter, const ir_node *loop) {
    const pruning *state = rewriter->state;
    if (fate_of(state, loop->scope->outer) == LOOP_NEVER_RUNS) {
        return LOOP_NEVER_RUNS;
    }
    const ir_node *go = ir_rewritten(rewriter, loop->operands[0]);
    if (ir_is_splat_of(go, false) || ir_size_is(ir_loop_limit(loop), 0)) {
        return LOOP_NEVER_RUNS;
    }
    bool runs_once = ir_loop_is_branch(loop) && ir_is_splat_of(go, true);
    return runs_once && !state->has_rows[loop->id] ? LOOP_IS_INLINED : LOOP_STAYS;
}

// The value in place of a node that may define a symbol for its length.
static const ir_node *standing_for(const ir_node *old, const ir_node *value) {
    if (ir_defined_size(old) != NULL) {
        const ir_node *length = ir_size_scalar(value->graph, WF_INT64, value->shape.sizes[0]);
        ir_add_node(value->graph,
                    &(ir_node){IR_DEFINE_SIZE, 1, &length, .size_count = 1, .sizes = old->sizes});
    }
    return ir_reshape(value, &old->shape);
}

// The value whose elements a sink stacks again in their order, or NULL.
static const ir_node *restacked_rows(const ir_node *sink) {
    const ir_node *row = sink->operands[0];
    row = row->op == IR_RESHAPE ? row->operands[0] : row;
    bool is_copy = sink->op == IR_STACK && sink->axis == 0 && row->op == IR_ELEMENT &&
                   row->axis == 0 && row->scope == sink->scope;
    return is_copy ? row->operands[0] : NULL;
}

static const ir_node *prune_result(ir_rewriter *rewriter, const ir_node *old) {
    const pruning *state = rewriter->state;
    const ir_node *sink = old->operands[1];
    loop_fate fate = fate_of(state, sink->scope);
    if (fate == LOOP_NEVER_RUNS && sink->op != IR_NEXT) {
        ir_shape empty = {1, {ir_size_constant(rewriter->context, 0)}};
        const ir_shape *shape = sink->op == IR_STACK ? &old->shape : &empty;
        return standing_for(old, ir_unset(rewriter->graph, old->dtype, shape));
    }
    if (fate == LOOP_NEVER_RUNS || state->originals[old->id] != NULL) {
        return standing_for(old, ir_rewritten(rewriter, sink->operands[0]->operands[0]));
    }
    // A condition can become a check only if the body has a result for it to guard.
    if (restacked_rows(sink) != NULL && !state->has_conditions[sink->scope->loop->id]) {
        return standing_for(old, ir_rewritten(rewriter, restacked_rows(sink)));
    }
    if (fate == LOOP_IS_INLINED) {
        return standing_for(old, ir_rewritten(rewriter, sink->operands[sink->operand_count - 1]));
    }
    return ir_rewrite_copy(rewriter, old);
}

static const ir_node *prune_node(ir_rewriter *rewriter, const ir_node *old) {
    pruning *state = rewriter->state;
    if (old->op == IR_LOOP) {
        state->fates[old->id] = choose_fate(rewriter, old);
    }
    loop_fate fate = fate_of(state, old->op == IR_END ? old->operands[0]->scope : old->scope);
    if (fate == LOOP_NEVER_RUNS) {
        return NULL;
    }
    if (old->op == IR_RESULT) {
        return prune_result(rewriter, old);
    }
    const ir_node *carried = old->op == IR_NEXT ? old->operands[0] : old;
    bool goes = fate == LOOP_IS_INLINED ? ir_op_shapes_a_loop(old->op)
                                        : state->originals[carried->id] != NULL;
    if (!goes) {
        return ir_rewrite_copy(rewriter, old);
    }
    bool has_value = old->op == IR_LOOP || old->op == IR_CARRIED;
    return has_value ? standing_for(old, ir_rewritten(rewriter, old->operands[0])) : NULL;
}

const ir_graph *prune_loops(const ir_graph *graph) {
    ir_context *context = graph->context;
    size_t count = graph->nodes.count;
    pruning state = {IR_NEW_ARRAY(context, const ir_node *, count),
                     IR_NEW_ARRAY(context, bool, count), IR_NEW_ARRAY(context, loop_fate, count),
                     IR_NEW_ARRAY(context, bool, count)};
    for (size_t i = 0; i < graph->conditions.count; i++) {
        for (const ir_scope *scope = graph->conditions.items[i].scope; scope != NULL;
             scope = scope->outer) {
            state.has_conditions[scope->loop->id] = true;
        }
    }
    for (size_t id = 0; id < count; id++) {
        survey_node(&state, graph->nodes.items[id]);
    }
    ir_graph *result = ir_rewrite(graph, prune_node, &state);
    size_t kept = 0;
    for (size_t i = 0; i < graph->conditions.count; i++) {
        if (fate_of(&state, graph->conditions.items[i].scope) != LOOP_NEVER_RUNS) {
            result->conditions.items[kept++] = result->conditions.items[i];
        }
    }
    result->conditions.count = kept;
    return result;
}

const ir_graph *simplify_loops(const ir_graph *graph, const pass_options *options) {
    (void)options;
    if (!ir_graph_has(graph, IR_LOOP)) {
        return graph;
    }
    graph = prune_loops(graph);
    if (ir_graph_has(graph, IR_CARRIED)) {
        graph = simplify_counters(graph);
    }
    return ir_graph_has(graph, IR_ELEMENT) ? simplify_rows(graph) : graph;
}
