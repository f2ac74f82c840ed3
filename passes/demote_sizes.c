// A loop has all of its symbols demoted or none. Sinks are built only when their loop ends, since
// each depends on all of the loop's checks.
#include "passes/demote_sizes.h"

#include "ir/build.h"
#include "ir/loops.h"
#include "passes/size_tensors.h"

typedef struct loop_facts {
    bool stays;      // demoting could not rid it of sizes, or would let effects pass a failure
    bool repeats;    // it, or a loop around it, is no branch
    bool has_result; // that can depend on checks
    IR_ARRAY(const ir_condition *) checks;
} loop_facts;

typedef struct demotion {
    const ir_graph *graph;
    loop_facts *loops; // by the old id of a loop
    bool *is_returned; // by the old id of a sink
    size_tensors sizes;
    IR_ARRAY(ir_condition) gather_conditions;
} demotion;

// Which symbols go ------------------------------------------------------------------------------

static void keep_scope(demotion *state, const ir_scope *scope) {
    for (; scope != NULL && !state->loops[scope->loop->id].stays; scope = scope->outer) {
        state->loops[scope->loop->id].stays = true;
    }
}

static void keep_symbols(demotion *state, const ir_size *size) {
    for (size_t i = 0; i < size->leaf_count; i++) {
        keep_scope(state, ir_symbol_definition(state->graph, size->leaves[i])->scope);
    }
}

static bool may_be_a_tensor(const ir_node *node, size_t position) {
    if (node->op == IR_SLICE) {
        return position < (size_t)node->shape.rank &&
               node->operands[0]->shape.sizes[position]->range.high > 0;
    }
    return node->op == IR_SIZES || (node->op == IR_CHECK && !node->exclusive) ||
           node->op == IR_DEFINE_SIZE;
}

static void survey_node(demotion *state, const ir_node *node) {
    for (int axis = 0; axis < node->shape.rank; axis++) {
        keep_symbols(state, node->shape.sizes[axis]);
    }
    for (size_t i = node->op == IR_LOOP; i < node->size_count; i++) {
        if (!may_be_a_tensor(node, i)) {
            keep_symbols(state, node->sizes[i]);
        }
    }
    if (node->op == IR_CALLBACK || node->op == IR_APPEND) {
        keep_scope(state, node->scope);
    } else if (node->op == IR_LOOP) {
        const ir_scope *outer = node->scope->outer;
        state->loops[node->id].repeats =
            !ir_loop_is_branch(node) || (outer != NULL && state->loops[outer->loop->id].repeats);
    } else if (node->op == IR_RESULT && ir_fixed_count(node) != 0) {
        state->is_returned[node->operands[1]->id] = true;
        state->loops[node->operands[1]->scope->loop->id].has_result = true;
    }
}

static bool is_demoted(const demotion *state, const ir_node *definition) {
    if (definition->op != IR_DEFINE_SIZE || definition->scope == NULL) {
        return false;
    }
    const loop_facts *loop = &state->loops[definition->scope->loop->id];
    return loop->repeats && !loop->stays;
}

static bool becomes_a_check(const demotion *state, const ir_condition *condition) {
    return uses_demoted(&state->sizes, condition->left) ||
           uses_demoted(&state->sizes, condition->right);
}

// Returns whether any symbol goes.
static bool survey(demotion *state) {
    const ir_graph *graph = state->graph;
    for (size_t id = 0; id < graph->nodes.count; id++) {
        survey_node(state, graph->nodes.items[id]);
    }
    for (size_t i = 0; i < graph->conditions.count; i++) {
        const ir_scope *scope = graph->conditions.items[i].scope;
        if (scope != NULL && !state->loops[scope->loop->id].has_result) {
            keep_scope(state, scope);
        }
    }
    bool any = false;
    bool *demoted = IR_NEW_ARRAY(graph->context, bool, graph->nodes.count);
    for (size_t id = 0; id < graph->nodes.count; id++) {
        demoted[id] = is_demoted(state, graph->nodes.items[id]);
        any |= demoted[id];
    }
    state->sizes = (size_tensors){graph, demoted};
    for (size_t i = 0; i < graph->conditions.count; i++) {
        const ir_condition *condition = &graph->conditions.items[i];
        if (condition->scope != NULL && becomes_a_check(state, condition)) {
            IR_PUSH(graph->context, &state->loops[condition->scope->loop->id].checks, condition);
        }
    }
    return any;
}

// Sinks -----------------------------------------------------------------------------------------

static const ir_node *selected_by(const ir_node *checked, const ir_node *value) {
    return ir_select(ir_broadcast(checked, &value->shape), value, ir_splat_like(value, 0));
}

// The same value, needing `checked`. A scatter stays last, so that it can still work in place.
static const ir_node *guarded(const ir_node *checked, const ir_node *value) {
    const ir_node *last = value->op == IR_RESHAPE ? value->operands[0] : value;
    if (last->op != IR_SCATTER || last->scope != value->graph->scope ||
        ir_fixed_count(last->operands[1]) == 0) {
        return selected_by(checked, value);
    }
    last = ir_scatter(last->operands[0], selected_by(checked, last->operands[1]), last->operands[2],
                      last->combiner, last->axis);
    return ir_reshape(last, &value->shape);
}

// Every iteration computes the next `go`, so where there is one it is enough to guard that.
static void build_sinks(demotion *state, const ir_node *end) {
    ir_rewriter *rewriter = state->sizes.rewriter;
    const ir_node *loop = end->operands[0];
    const loop_facts *facts = &state->loops[loop->id];
    const ir_node *next_go = ir_next_of(loop);
    rewriter->graph->scope = ir_rewritten_scope(rewriter, loop->scope);
    const ir_node *checked = NULL;
    for (size_t i = 0; i < facts->checks.count; i++) {
        const ir_node *next = after_checking(&state->sizes, facts->checks.items[i]);
        checked = checked == NULL ? next : ir_binary(IR_AND, checked, next);
    }
    for (size_t i = 1; i < end->operand_count; i++) {
        const ir_node *sink = end->operands[i];
        rewriter->context->origin = sink->origin;
        ir_node draft = ir_rewrite_draft(rewriter, sink);
        const ir_node *operands[] = {draft.operands[0], draft.operands[draft.operand_count - 1]};
        if (checked != NULL && (next_go != NULL ? sink == next_go : state->is_returned[sink->id])) {
            operands[draft.operand_count - 1] = guarded(checked, operands[1]);
        }
        draft.operands = operands;
        rewriter->results[sink->id] = ir_add_node(rewriter->graph, &draft);
    }
    rewriter->context->origin = end->origin;
    rewriter->graph->scope = ir_rewritten_scope(rewriter, end->scope);
}

// Nodes -----------------------------------------------------------------------------------------

static const ir_node *gather_range(demotion *state, const ir_node *x, const ir_node *slice,
                                   int axis) {
    const ir_size *length = slice->shape.sizes[axis];
    const ir_size *step = slice->sizes[slice->shape.rank + axis];
    const ir_node *indices = tensor_of(&state->sizes, slice->sizes[axis]);
    if (!ir_size_is(length, 1)) {
        const ir_node *offsets = ir_iota(x->graph, WF_INT64, length);
        if (!ir_size_is(step, 1)) {
            const ir_node *steps = ir_broadcast(tensor_of(&state->sizes, step), &offsets->shape);
            offsets = ir_binary(IR_MULTIPLY, offsets, steps);
        }
        indices = ir_binary(IR_ADD, ir_broadcast(indices, &offsets->shape), offsets);
        while (indices->shape.rank < x->shape.rank - axis) {
            indices = ir_insert_axis(indices, 1);
        }
    }
    ir_shape shape = ir_shape_replace(&x->shape, axis, length);
    const ir_node *gather = ir_gather(x, ir_broadcast(indices, &shape), axis);
    for (size_t i = 0; i < gather->condition_count; i++) {
        IR_PUSH(x->graph->context, &state->gather_conditions, gather->conditions[i]);
    }
    return gather;
}

static const ir_node *demote_slice(demotion *state, const ir_node *old) {
    const ir_node *x = ir_rewritten(state->sizes.rewriter, old->operands[0]);
    ir_context *context = x->graph->context;
    bool is_empty = ir_size_is(ir_shape_count(context, &old->shape), 0);
    ir_shape shape = old->shape;
    const ir_size *starts[IR_MAX_RANK] = {0};
    const ir_size *steps[IR_MAX_RANK] = {0};
    for (int axis = 0; axis < shape.rank; axis++) {
        bool waits = uses_demoted(&state->sizes, old->sizes[axis]);
        starts[axis] = waits ? ir_size_constant(context, 0) : old->sizes[axis];
        steps[axis] = waits ? ir_size_constant(context, 1) : old->sizes[shape.rank + axis];
        shape.sizes[axis] = waits && !is_empty ? x->shape.sizes[axis] : shape.sizes[axis];
    }
    x = ir_slice(x, &shape, starts, steps);
    for (int axis = 0; axis < shape.rank && !is_empty; axis++) {
        x = uses_demoted(&state->sizes, old->sizes[axis]) ? gather_range(state, x, old, axis) : x;
    }
    return x;
}

static const ir_node *demote_node(ir_rewriter *rewriter, const ir_node *old) {
    demotion *state = rewriter->state;
    state->sizes.rewriter = rewriter;
    if ((ir_op_is_sink(old->op) && old->scope != NULL) || is_demoted(state, old)) {
        return NULL;
    }
    if (old->op == IR_END) {
        build_sinks(state, old);
    }
    bool changes = false;
    for (size_t i = 0; i < old->size_count; i++) {
        changes |= may_be_a_tensor(old, i) && uses_demoted(&state->sizes, old->sizes[i]);
    }
    if (!changes) {
        return ir_rewrite_copy(rewriter, old);
    }
    if (old->op == IR_SLICE) {
        return demote_slice(state, old);
    }
    return old->op == IR_SIZES ? demote_elements(&state->sizes, old)
                               : demote_check(&state->sizes, ir_rewrite_draft(rewriter, old));
}

static void update_conditions(const demotion *state, ir_graph *result) {
    size_t kept = 0;
    for (size_t i = 0; i < result->conditions.count; i++) {
        ir_condition condition = result->conditions.items[i];
        if (!becomes_a_check(state, &condition)) {
            result->conditions.items[kept++] = without_demoted_values(&state->sizes, condition);
        }
    }
    result->conditions.count = kept;
    for (size_t i = 0; i < state->gather_conditions.count; i++) {
        ir_add_condition(result, &state->gather_conditions.items[i]);
    }
}

const ir_graph *demote_sizes(const ir_graph *graph, const pass_options *options) {
    (void)options;
    if (!ir_graph_has(graph, IR_LOOP) || !ir_graph_has(graph, IR_DEFINE_SIZE)) {
        return graph;
    }
    demotion state = {graph, IR_NEW_ARRAY(graph->context, loop_facts, graph->nodes.count),
                      IR_NEW_ARRAY(graph->context, bool, graph->nodes.count)};
    if (!survey(&state)) {
        return graph;
    }
    ir_graph *result = ir_rewrite(graph, demote_node, &state);
    update_conditions(&state, result);
    return result;
}
