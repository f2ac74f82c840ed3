// A loop has all of its symbols demoted or none. Sinks are built only when their loop ends, since
// each depends on all of the loop's checks.
#include "passes/demote_sizes.h"

#include <string.h>

#include "ir/build.h"
#include "ir/loops.h"
#include "ir/rewrite.h"

typedef struct loop_facts {
    bool stays;      // demoting could not rid it of sizes, or would let effects pass a failure
    bool repeats;    // it, or a loop around it, is no branch
    bool has_result; // that can depend on checks
    IR_ARRAY(const ir_condition *) checks;
} loop_facts;

typedef struct demotion {
    const ir_graph *graph;
    loop_facts *loops;     // by the old id of a loop
    bool *is_returned;     // by the old id of a sink
    ir_rewriter *rewriter; // once the survey is over
    ir_map tensors;        // from a size and a scope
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
    return node->op == IR_SIZES || node->op == IR_CHECK || node->op == IR_DEFINE_SIZE;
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

static bool uses_demoted(const demotion *state, const ir_size *size) {
    for (size_t i = 0; i < size->leaf_count; i++) {
        if (is_demoted(state, ir_symbol_definition(state->graph, size->leaves[i]))) {
            return true;
        }
    }
    return false;
}

static bool becomes_a_check(const demotion *state, const ir_condition *condition) {
    return uses_demoted(state, condition->left) || uses_demoted(state, condition->right);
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
    for (size_t i = 0; i < graph->conditions.count; i++) {
        const ir_condition *condition = &graph->conditions.items[i];
        if (condition->scope != NULL && becomes_a_check(state, condition)) {
            IR_PUSH(graph->context, &state->loops[condition->scope->loop->id].checks, condition);
        }
    }
    bool any = false;
    for (size_t id = 0; id < graph->nodes.count; id++) {
        any |= is_demoted(state, graph->nodes.items[id]);
    }
    return any;
}

// Sizes as int64 scalars ------------------------------------------------------------------------

static const ir_node *tensor_of(demotion *state, const ir_size *size);

static const ir_node *equals(const ir_node *x, double value) {
    return ir_binary(IR_EQUAL, x, ir_splat_like(x, value));
}

static const ir_node *tensor_of_atom(demotion *state, const ir_atom *atom) {
    if (atom->kind == IR_ATOM_SYMBOL) {
        const ir_node *value = ir_symbol_definition(state->graph, atom)->operands[0];
        return ir_cast(ir_rewritten(state->rewriter, value), WF_INT64);
    }
    const ir_node *left = tensor_of(state, atom->left);
    const ir_node *right = tensor_of(state, atom->right);
    switch (atom->kind) {
    case IR_ATOM_FLOOR_DIVIDE:
        return ir_binary(IR_FLOOR_DIVIDE, left, right);
    case IR_ATOM_BROADCAST:
        return ir_select(equals(left, 1), right, left);
    default:
        return ir_binary(atom->kind == IR_ATOM_MINIMUM ? IR_MINIMUM : IR_MAXIMUM, left, right);
    }
}

static const ir_node *join(ir_op op, const ir_node *so_far, const ir_node *next) {
    return so_far == NULL ? next : ir_binary(op, so_far, next);
}

static const ir_node *tensor_of_terms(demotion *state, const ir_size *size) {
    const ir_node *sum = NULL;
    for (size_t i = 0; i < size->term_count; i++) {
        const ir_term *term = &size->terms[i];
        const ir_node *product = NULL;
        if (term->coefficient != 1 || term->factor_count == 0) {
            product = tensor_of(state, ir_size_constant(size->context, term->coefficient));
        }
        for (size_t j = 0; j < term->factor_count; j++) {
            product = join(IR_MULTIPLY, product, tensor_of(state, term->factors[j]->size));
        }
        sum = join(IR_ADD, sum, product);
    }
    return sum;
}

static const ir_node *tensor_of(demotion *state, const ir_size *size) {
    ir_graph *graph = state->rewriter->graph;
    if (!uses_demoted(state, size)) {
        return ir_size_scalar(graph, WF_INT64, size);
    }
    const void *key[] = {size, graph->scope};
    const ir_node *tensor = ir_map_get(&state->tensors, (const void *)key, sizeof(key));
    if (tensor == NULL) {
        const ir_atom *atom = ir_size_atom(size);
        tensor = atom != NULL ? tensor_of_atom(state, atom) : tensor_of_terms(state, size);
        ir_map_put(graph->context, &state->tensors, (const void *)key, sizeof(key), tensor);
    }
    return tensor;
}

// Causes ----------------------------------------------------------------------------------------

typedef struct message {
    ir_text cause;
    IR_ARRAY(const ir_size *) values;
} message;

// Copies the cause up to its next hole, and returns what follows that, or NULL if there is none.
static const char *copy_to_hole(message *result, const char *cause) {
    const char *hole = strstr(cause, "{}");
    ir_write(&result->cause, "%.*s", (int)(hole == NULL ? strlen(cause) : (size_t)(hole - cause)),
             cause);
    return hole == NULL ? NULL : hole + strlen("{}");
}

// Appends a cause, with "?" for each value that is no longer a size.
static void write_cause(const demotion *state, message *result, const char *cause,
                        const ir_size *const *values, size_t count) {
    for (size_t i = 0; i < count && cause != NULL; i++) {
        cause = copy_to_hole(result, cause);
        if (cause != NULL && uses_demoted(state, values[i])) {
            ir_write(&result->cause, "?");
        } else if (cause != NULL) {
            ir_write(&result->cause, "{}");
            IR_PUSH(state->graph->context, &result->values, values[i]);
        }
    }
    ir_write(&result->cause, "%s", cause == NULL ? "" : cause);
}

// A check shows its position, one tensor and then sizes. So the first demoted value is the tensor,
// and any size before that is shown by name. Returns the value for the tensor.
static const ir_size *write_check_cause(const demotion *state, message *result,
                                        const ir_condition *condition) {
    const ir_size *const *values = condition->values;
    size_t count = condition->value_count;
    size_t shown = 0;
    while (shown < count && !uses_demoted(state, values[shown])) {
        shown++;
    }
    ir_write(&result->cause, "{_}%s", shown == count ? "{_}" : "");
    if (shown == count) {
        write_cause(state, result, condition->cause, values, count);
        return uses_demoted(state, condition->left) ? condition->left : condition->right;
    }
    const char *rest = condition->cause;
    for (size_t i = 0; i <= shown && rest != NULL; i++) {
        rest = copy_to_hole(result, rest);
        if (rest != NULL) {
            ir_write(&result->cause, "%s", i == shown ? "{}" : ir_size_text(values[i]));
        }
    }
    write_cause(state, result, rest, values + shown + 1, count - shown - 1);
    return values[shown];
}

// Checks ----------------------------------------------------------------------------------------

static const ir_node *add_check(ir_node draft, const message *text) {
    draft.text = ir_text_string(&text->cause);
    draft.sizes = text->values.items;
    draft.size_count = text->values.count;
    return ir_add_node(draft.operands[0]->graph, &draft);
}

// A bool that is always true, but only once the condition has been checked.
static const ir_node *after_checking(demotion *state, const ir_condition *condition) {
    ir_context *context = state->graph->context;
    context->origin = condition->origin;
    const ir_node *left = tensor_of(state, condition->left);
    const ir_node *right = tensor_of(state, condition->right);
    const ir_node *holds = ir_binary(
        condition->relation == IR_RELATION_AT_MOST ? IR_LESS_EQUAL : IR_EQUAL, left, right);
    if (condition->relation == IR_RELATION_BROADCASTS) {
        holds = ir_binary(IR_OR, holds, equals(left, 1));
    }
    message text = {{context}};
    const ir_node *operands[] = {holds,
                                 tensor_of(state, write_check_cause(state, &text, condition))};
    return ir_binary(IR_EQUAL, add_check((ir_node){IR_CHECK, 2, operands}, &text), operands[1]);
}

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
    ir_rewriter *rewriter = state->rewriter;
    const ir_node *loop = end->operands[0];
    const loop_facts *facts = &state->loops[loop->id];
    const ir_node *next_go = ir_next_of(loop);
    rewriter->graph->scope = ir_rewritten_scope(rewriter, loop->scope);
    const ir_node *checked = NULL;
    for (size_t i = 0; i < facts->checks.count; i++) {
        checked = join(IR_AND, checked, after_checking(state, facts->checks.items[i]));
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

static const ir_node *demote_elements(demotion *state, const ir_node *old) {
    ir_context *context = state->graph->context;
    const ir_node **pieces = IR_NEW_ARRAY(context, const ir_node *, old->size_count);
    for (size_t i = 0; i < old->size_count; i++) {
        pieces[i] = ir_cast(tensor_of(state, old->sizes[i]), old->dtype);
        pieces[i] = old->size_count == 1 ? pieces[i] : ir_insert_axis(pieces[i], 0);
    }
    return ir_reshape(old->size_count == 1 ? pieces[0] : ir_concat(pieces, old->size_count, 0),
                      &old->shape);
}

static const ir_node *gather_range(demotion *state, const ir_node *x, const ir_node *slice,
                                   int axis) {
    const ir_size *length = slice->shape.sizes[axis];
    const ir_size *step = slice->sizes[slice->shape.rank + axis];
    const ir_node *indices = tensor_of(state, slice->sizes[axis]);
    if (!ir_size_is(length, 1)) {
        const ir_node *offsets = ir_iota(x->graph, WF_INT64, length);
        if (!ir_size_is(step, 1)) {
            const ir_node *steps = ir_broadcast(tensor_of(state, step), &offsets->shape);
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
    const ir_node *x = ir_rewritten(state->rewriter, old->operands[0]);
    ir_context *context = x->graph->context;
    bool is_empty = ir_size_is(ir_shape_count(context, &old->shape), 0);
    ir_shape shape = old->shape;
    const ir_size *starts[IR_MAX_RANK] = {0};
    const ir_size *steps[IR_MAX_RANK] = {0};
    for (int axis = 0; axis < shape.rank; axis++) {
        bool waits = uses_demoted(state, old->sizes[axis]);
        starts[axis] = waits ? ir_size_constant(context, 0) : old->sizes[axis];
        steps[axis] = waits ? ir_size_constant(context, 1) : old->sizes[shape.rank + axis];
        shape.sizes[axis] = waits && !is_empty ? x->shape.sizes[axis] : shape.sizes[axis];
    }
    x = ir_slice(x, &shape, starts, steps);
    for (int axis = 0; axis < shape.rank && !is_empty; axis++) {
        x = uses_demoted(state, old->sizes[axis]) ? gather_range(state, x, old, axis) : x;
    }
    return x;
}

static const ir_node *demote_check(demotion *state, const ir_node *old) {
    // The first two holes are for the position and the value.
    const char *rest = old->text;
    message text = {{state->graph->context}};
    for (int i = 0; i < 2 && rest != NULL; i++) {
        rest = copy_to_hole(&text, rest);
        ir_write(&text.cause, "%s", rest == NULL ? "" : "{}");
    }
    write_cause(state, &text, rest, old->sizes, old->size_count);
    return add_check(ir_rewrite_draft(state->rewriter, old), &text);
}

static const ir_node *demote_node(ir_rewriter *rewriter, const ir_node *old) {
    demotion *state = rewriter->state;
    state->rewriter = rewriter;
    if (ir_op_is_sink(old->op) || is_demoted(state, old)) {
        return NULL;
    }
    if (old->op == IR_END) {
        build_sinks(state, old);
    }
    bool changes = false;
    for (size_t i = 0; i < old->size_count; i++) {
        changes |= may_be_a_tensor(old, i) && uses_demoted(state, old->sizes[i]);
    }
    if (!changes) {
        return ir_rewrite_copy(rewriter, old);
    }
    if (old->op == IR_SLICE) {
        return demote_slice(state, old);
    }
    return old->op == IR_SIZES ? demote_elements(state, old) : demote_check(state, old);
}

static void update_conditions(const demotion *state, ir_graph *result) {
    size_t kept = 0;
    for (size_t i = 0; i < result->conditions.count; i++) {
        ir_condition condition = result->conditions.items[i];
        if (!becomes_a_check(state, &condition)) {
            message text = {{result->context}};
            write_cause(state, &text, condition.cause, condition.values, condition.value_count);
            condition.cause = ir_text_string(&text.cause);
            condition.values = text.values.items;
            condition.value_count = text.values.count;
            result->conditions.items[kept++] = condition;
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
