// Each counted loop has a variable for its iteration, and values that follow from one are tracked
// as sizes, so that the algebra of sizes does the proving.
#include "passes/simplify_rows.h"

#include "ir/build.h"
#include "ir/condition.h"
#include "ir/fold.h"
#include "ir/loops.h"
#include "ir/rewrite.h"
#include "passes/simplify_counters.h"

enum {
    // A range is an iota under a cast, a step and a start. Looking no further keeps the pass
    // linear.
    MOST_RANGE_LEVELS = 5,
    // As in folding, a larger constant is data, and arithmetic on it may be meant to wrap.
    MOST_OFFSET = 1 << 24,
};

typedef struct row_finder {
    const ir_graph *graph;
    // By old id: the value of all of a node's elements, if it follows from iterations.
    const ir_size **values;
    const ir_size **iterations; // by the old id of a loop
} row_finder;

// An index that is first + step * iteration.
typedef struct row_walk {
    const ir_node *loop; // the old one
    const ir_size *first;
    const ir_size *step;
} row_walk;

// Values ----------------------------------------------------------------------------------------

// The limit, given that it is positive.
static const ir_size *running_limit(const ir_size *limit) {
    const ir_atom *atom = ir_size_atom(limit);
    if (atom != NULL && atom->kind == IR_ATOM_MINIMUM) {
        return ir_size_minimum(running_limit(atom->left), running_limit(atom->right));
    }
    if (atom != NULL && atom->kind == IR_ATOM_MAXIMUM && ir_size_is(atom->left, 0)) {
        return atom->right;
    }
    bool is_clamped = atom != NULL && atom->kind == IR_ATOM_MAXIMUM && ir_size_is(atom->right, 0);
    return is_clamped ? atom->left : limit;
}

static const ir_size *iteration_of(row_finder *state, const ir_node *loop) {
    if (state->iterations[loop->id] == NULL) {
        const ir_size *most = ir_size_constant(state->graph->context, MOST_COUNTED_ITERATIONS);
        state->iterations[loop->id] = ir_size_variable(
            "iteration", ir_size_minimum(running_limit(ir_loop_limit(loop)), most));
    }
    return state->iterations[loop->id];
}

static const ir_size *value_of_symbol(const ir_atom *symbol, void *argument) {
    const row_finder *state = argument;
    return state->values[ir_symbol_definition(state->graph, symbol)->id];
}

static const ir_size *in_iterations(row_finder *state, const ir_size *size) {
    return ir_size_rewrite(state->graph->context, size, value_of_symbol, state);
}

// The value of all of an integer node's elements, or NULL.
static const ir_size *value_of(row_finder *state, const ir_node *node) {
    uint64_t bits = 0;
    if (state->values[node->id] != NULL) {
        return state->values[node->id];
    }
    if (ir_is_splat(node, &bits)) {
        return ir_size_constant(state->graph->context, ir_bits_to_integer(node->dtype, bits));
    }
    node = node->op == IR_BROADCAST ? node->operands[0] : node;
    node = node->op == IR_RESHAPE ? node->operands[0] : node;
    return node->op == IR_SIZES && node->size_count == 1 ? in_iterations(state, node->sizes[0])
                                                         : NULL;
}

static bool is_wide_integer(wf_dtype dtype) {
    return ir_dtype_is(dtype, IR_INTEGER) && wf_dtype_size(dtype) >= sizeof(int32_t);
}

static bool is_not_negative(const ir_size *size) {
    return ir_size_at_most(ir_size_constant(size->context, 0), size);
}

// Builders cap the bound of an int32 index at 2^31, which no such index reaches anyway.
static const ir_size *without_int32_cap(const ir_size *bound) {
    const ir_atom *atom = ir_size_atom(bound);
    const int64_t cap = (int64_t)INT32_MAX + 1;
    if (atom == NULL || atom->kind != IR_ATOM_MINIMUM) {
        return bound;
    }
    if (ir_size_is(atom->left, cap)) {
        return atom->right;
    }
    return ir_size_is(atom->right, cap) ? atom->left : bound;
}

// 1 if it holds in every iteration, and otherwise NULL.
static const ir_size *compared(const ir_node *node, const ir_size *left, const ir_size *right) {
    wf_dtype dtype = node->operands[0]->dtype;
    right = dtype == WF_UINT32 ? without_int32_cap(right) : right;
    bool holds = ir_size_constant_part(left) < INT64_MAX &&
                 (ir_dtype_is(dtype, IR_SIGNED) || is_not_negative(left)) &&
                 ir_size_at_most(ir_size_offset(left, node->op == IR_LESS), right);
    return holds ? ir_size_constant(left->context, 1) : NULL;
}

static bool is_unit(const ir_size *size) {
    return ir_size_is(size, 1) || ir_size_is(size, -1);
}

// An elementwise node's value, from those of its first and its last operand.
static const ir_size *arithmetic_value(const ir_node *node, const ir_size *first,
                                       const ir_size *last) {
    if (first == NULL || last == NULL ||
        !is_wide_integer(node->operands[node->operand_count - 1]->dtype)) {
        return NULL;
    }
    const ir_size *operands[] = {first, last};
    switch (node->op) {
    case IR_CAST:
        return is_wide_integer(node->dtype) && is_not_negative(first) &&
                       ir_size_constant_part(first) <= MOST_OFFSET
                   ? first
                   : NULL;
    case IR_CHECK:
        return ir_size_is(first, 1) ? last : NULL;
    case IR_LESS:
    case IR_LESS_EQUAL:
        return compared(node, first, last);
    case IR_MULTIPLY:
        return is_unit(last) ? ir_fold_element(node->op, node->dtype, node->dtype, operands) : NULL;
    case IR_ADD:
    case IR_SUBTRACT:
        return ir_fold_element(node->op, node->dtype, node->dtype, operands);
    default:
        return NULL;
    }
}

// The element at a position of a short range, which has folded into a constant.
static const ir_size *known_range_value(const ir_node *vector, const ir_size *position) {
    const ir_size *const *known = ir_known_elements(vector);
    int64_t count = ir_fixed_count(vector);
    int64_t start = 0;
    bool counts =
        known != NULL && count > 0 && ir_size_is_constant(known[0], &start) && start <= MOST_OFFSET;
    for (int64_t i = 1; counts && i < count; i++) {
        counts = ir_size_is(known[i], start + i);
    }
    return counts ? ir_size_offset(position, start) : NULL;
}

// A vector's element at a position, if the vector is a range.
static const ir_size *range_value(row_finder *state, const ir_node *vector, const ir_size *position,
                                  int levels) {
    if (vector->shape.rank != 1 || !is_wide_integer(vector->dtype) || levels == 0) {
        return NULL;
    }
    if (vector->op == IR_IOTA) {
        return position;
    }
    if (ir_ops[vector->op].kind != IR_ELEMENTWISE) {
        const ir_size *value = value_of(state, vector);
        return value != NULL ? value : known_range_value(vector, position);
    }
    const ir_size *first = range_value(state, vector->operands[0], position, levels - 1);
    const ir_node *last = vector->operands[vector->operand_count - 1];
    return arithmetic_value(vector, first,
                            first == NULL || vector->operand_count == 1
                                ? first
                                : range_value(state, last, position, levels - 1));
}

static const ir_size *find_value(row_finder *state, const ir_node *node) {
    if (node->op == IR_ELEMENT && ir_loop_is_counted(node->scope->loop)) {
        return range_value(state, node->operands[0], iteration_of(state, node->scope->loop),
                           MOST_RANGE_LEVELS);
    }
    bool is_elementwise = ir_ops[node->op].kind == IR_ELEMENTWISE;
    if (!is_elementwise && ir_ops[node->op].kind != IR_VIEW && node->op != IR_DEFINE_SIZE) {
        return NULL;
    }
    const ir_node *first = node->operands[0];
    const ir_node *last = node->operands[node->operand_count - 1];
    if (state->values[first->id] == NULL && state->values[last->id] == NULL) {
        return NULL;
    }
    return is_elementwise ? arithmetic_value(node, value_of(state, first), value_of(state, last))
                          : state->values[first->id];
}

// Walks -----------------------------------------------------------------------------------------

static bool is_fixed_outside(const row_finder *state, const ir_size *size, const ir_node *loop) {
    for (size_t i = 0; i < size->leaf_count; i++) {
        const ir_atom *leaf = size->leaves[i];
        if (leaf->kind != IR_ATOM_SYMBOL ||
            ir_scope_is_within(ir_symbol_definition(state->graph, leaf)->scope, loop->scope)) {
            return false;
        }
    }
    return true;
}

// How an index that is used in `scope` walks along an axis of this length. The loop is NULL unless
// it moves by one row at a time, and stays inside.
static row_walk walk_of(const row_finder *state, const ir_scope *scope, const ir_size *index,
                        const ir_size *length) {
    for (; scope != NULL && index != NULL; scope = scope->outer) {
        const ir_size *iteration = state->iterations[scope->loop->id];
        const ir_size *step = iteration == NULL ? NULL : ir_size_stride(index, iteration);
        if (step != NULL && is_unit(step)) {
            const ir_size *first = ir_size_subtract(index, ir_size_multiply(step, iteration));
            bool fits = is_fixed_outside(state, first, scope->loop) && is_not_negative(index) &&
                        ir_size_at_most(index, ir_size_offset(length, -1));
            return (row_walk){fits ? scope->loop : NULL, first, step};
        }
    }
    return (row_walk){0};
}

// The row of a new value at an index, or NULL if that is no element.
static const ir_node *element_at(const ir_rewriter *rewriter, const ir_node *old, const ir_node *x,
                                 int axis, const ir_size *index) {
    row_walk walk = walk_of(rewriter->state, old->scope, index, x->shape.sizes[axis]);
    const ir_node *loop = walk.loop == NULL ? NULL : ir_rewritten(rewriter, walk.loop);
    if (loop == NULL || ir_scope_is_within(x->scope, loop->scope)) {
        return NULL;
    }
    ir_scope *scope = rewriter->graph->scope;
    rewriter->graph->scope = loop->scope->outer;
    x = ir_slice_axis(x, axis, walk.first, ir_loop_limit(loop), walk.step);
    rewriter->graph->scope = scope;
    return ir_element(loop, x, axis);
}

static const ir_node *rewrite_gather(ir_rewriter *rewriter, const ir_node *old) {
    const row_finder *state = rewriter->state;
    const ir_node *row = element_at(rewriter, old, ir_rewritten(rewriter, old->operands[0]),
                                    old->axis, state->values[old->operands[1]->id]);
    return row == NULL ? ir_rewrite_copy(rewriter, old) : ir_broadcast(row, &old->shape);
}

static const ir_node *rewrite_slice(ir_rewriter *rewriter, const ir_node *old) {
    const ir_node *x = ir_rewritten(rewriter, old->operands[0]);
    const ir_size *starts[IR_MAX_RANK] = {0};
    for (int axis = 0; axis < old->shape.rank; axis++) {
        const ir_node *row = NULL;
        if (ir_size_is(old->shape.sizes[axis], 1)) {
            row = element_at(rewriter, old, x, axis,
                             in_iterations(rewriter->state, old->sizes[axis]));
        }
        starts[axis] = row == NULL ? old->sizes[axis] : ir_size_constant(rewriter->context, 0);
        x = row == NULL ? x : row;
    }
    return ir_slice(x, &old->shape, starts, old->sizes + old->shape.rank);
}

// Stacks ----------------------------------------------------------------------------------------

// How a sink fills rows that nothing in the loop reads: from the first, or all of them from the
// last. The loop is NULL if it does no such thing.
static row_walk filling_of(const ir_rewriter *rewriter, const ir_node *sink) {
    const row_finder *state = rewriter->state;
    if (sink->op != IR_NEXT) {
        return (row_walk){0};
    }
    const ir_node *carried = sink->operands[0];
    const ir_node *scatter = sink->operands[1];
    bool overwrites = scatter->op == IR_SCATTER && scatter->combiner == IR_COMBINE_LAST &&
                      scatter->operands[0] == carried && !ir_changes_length(carried) &&
                      ir_size_is(scatter->operands[1]->shape.sizes[scatter->axis], 1);
    // The sink and the scatter use the carried value.
    if (!overwrites || rewriter->uses[carried->id] != 2 || rewriter->uses[scatter->id] != 1) {
        return (row_walk){0};
    }
    const ir_size *length = carried->shape.sizes[scatter->axis];
    row_walk walk = walk_of(state, sink->scope, state->values[scatter->operands[1]->id], length);
    bool fills = walk.loop != NULL && walk.loop->scope == sink->scope &&
                 (ir_size_is(walk.step, 1) ? ir_size_is(walk.first, 0)
                                           : running_limit(ir_loop_limit(walk.loop)) == length &&
                                                 walk.first == ir_size_offset(length, -1));
    return fills ? walk : (row_walk){0};
}

// The last value of a carried value, given the stack that replaced its sink.
static const ir_node *filled(const ir_rewriter *rewriter, const ir_node *sink, row_walk walk,
                             const ir_node *rows) {
    int axis = sink->operands[1]->axis;
    const ir_size *length = sink->shape.sizes[axis];
    const ir_size *limit = rows->shape.sizes[axis];
    if (running_limit(limit) == length) {
        return ir_slice_axis(rows, axis, walk.first, length, walk.step);
    }
    const ir_node *initial = ir_rewritten(rewriter, sink->operands[0]->operands[0]);
    const ir_node *pieces[] = {
        rows, ir_slice_axis(initial, axis, limit, ir_size_subtract(length, limit), NULL)};
    return ir_concat(pieces, IR_COUNT(pieces), axis);
}

// The rewrite -----------------------------------------------------------------------------------

static const ir_node *rewrite_node(ir_rewriter *rewriter, const ir_node *old) {
    const row_finder *state = rewriter->state;
    if (old->op == IR_CHECK && state->values[old->id] != NULL) {
        return ir_rewritten(rewriter, old->operands[ir_passed_operand(old)]);
    }
    if (old->scope != NULL && (old->op == IR_GATHER || old->op == IR_SLICE)) {
        return old->op == IR_GATHER ? rewrite_gather(rewriter, old) : rewrite_slice(rewriter, old);
    }
    const ir_node *sink = old->op == IR_RESULT ? old->operands[1] : old;
    row_walk walk = filling_of(rewriter, sink);
    if (walk.loop == NULL) {
        return ir_rewrite_copy(rewriter, old);
    }
    if (old->op == IR_RESULT) {
        return filled(rewriter, sink, walk, ir_rewrite_copy(rewriter, old));
    }
    const ir_node *scatter = old->operands[1];
    return ir_stack(ir_rewritten(rewriter, scatter->operands[2]), scatter->axis);
}

static bool holds_in_each_iteration(row_finder *state, const ir_condition *condition) {
    const ir_size *left = in_iterations(state, condition->left);
    const ir_size *right = in_iterations(state, condition->right);
    bool holds = ir_relation_is_proved(condition->relation, left, right);
    // That an axis isn't empty follows from a loop that runs and is no longer.
    for (const ir_scope *scope = condition->scope; scope != NULL; scope = scope->outer) {
        holds |= condition->relation == IR_RELATION_AT_MOST && left->range.high <= 1 &&
                 ir_size_at_most(running_limit(ir_loop_limit(scope->loop)), right);
    }
    return holds;
}

const ir_graph *simplify_rows(const ir_graph *graph) {
    row_finder state = {graph, IR_NEW_ARRAY(graph->context, const ir_size *, graph->nodes.count),
                        IR_NEW_ARRAY(graph->context, const ir_size *, graph->nodes.count)};
    for (size_t id = 0; id < graph->nodes.count; id++) {
        state.values[id] = find_value(&state, graph->nodes.items[id]);
    }
    ir_graph *result = ir_rewrite(graph, rewrite_node, &state);
    size_t kept = 0;
    for (size_t i = 0; i < graph->conditions.count; i++) {
        const ir_condition *condition = &graph->conditions.items[i];
        if (condition->scope == NULL || !holds_in_each_iteration(&state, condition)) {
            result->conditions.items[kept++] = result->conditions.items[i];
        }
    }
    result->conditions.count = kept;
    return result;
}
