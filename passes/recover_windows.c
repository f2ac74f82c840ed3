#include "passes/recover_windows.h"

#include "ir/build.h"
#include "ir/dtype.h"
#include "ir/rewrite.h"
#include "ir/view.h"

// Integers whose element at an index is start + the sum of step * index. All are from 0 to
// INT32_MAX, so none wraps in a dtype of 32 bits or more. An axis with a step has a fixed size.
typedef struct progression {
    int64_t start;
    int64_t steps[IR_MAX_RANK];
    int64_t low;
    int64_t high;
} progression;

// By node id. NULL where the node is not known to be one.
typedef const progression **progression_table;

static bool is_small(int64_t value) {
    return value >= -INT32_MAX && value <= INT32_MAX;
}

// Fills in the bounds, and returns a copy if they are within the limits.
static const progression *bounded(const ir_node *node, progression found) {
    found.low = found.high = found.start;
    for (int axis = 0; axis < node->shape.rank; axis++) {
        int64_t size = 1;
        if (found.steps[axis] != 0 && !ir_size_is_constant(node->shape.sizes[axis], &size)) {
            return NULL;
        }
        if (!is_small(size) || !is_small(found.steps[axis]) || !is_small(found.low) ||
            !is_small(found.high)) {
            return NULL;
        }
        found.steps[axis] = size > 1 ? found.steps[axis] : 0;
        *(found.steps[axis] < 0 ? &found.low : &found.high) += found.steps[axis] * (size - 1);
    }
    bool fits = found.low >= 0 && found.high <= INT32_MAX;
    return fits ? ir_copy(node->graph->context, &found, sizeof(found)) : NULL;
}

static int64_t element_at(const ir_node *constant, int64_t position) {
    return ir_bits_to_integer(constant->dtype,
                              ir_bits_load(constant->dtype, constant->data, position));
}

static const progression *of_constant(const ir_node *node) {
    progression guess = {element_at(node, 0)};
    int64_t stride = 1;
    for (int axis = node->shape.rank; axis-- > 0;) {
        int64_t size = node->shape.sizes[axis]->range.low;
        int64_t second = element_at(node, size > 1 ? stride : 0);
        if (!is_small(guess.start) || !is_small(second)) {
            return NULL;
        }
        guess.steps[axis] = second - guess.start;
        stride *= size;
    }
    const progression *found = bounded(node, guess);
    for (int64_t position = 0; found != NULL && position < stride; position++) {
        int64_t value = guess.start;
        int64_t rest = position;
        for (int axis = node->shape.rank; axis-- > 0;) {
            value += guess.steps[axis] * (rest % node->shape.sizes[axis]->range.low);
            rest /= node->shape.sizes[axis]->range.low;
        }
        found = value == element_at(node, position) ? found : NULL;
    }
    return found;
}

static const progression *of_reshape(const ir_node *node, const progression *x) {
    if (x->low != x->high && !ir_same_long_axes(&node->operands[0]->shape, &node->shape)) {
        return NULL;
    }
    ir_long_axes from = ir_long_axes_of(&node->operands[0]->shape);
    ir_long_axes to = ir_long_axes_of(&node->shape);
    progression moved = {x->start};
    for (int i = 0; x->low != x->high && i < from.shape.rank; i++) {
        moved.steps[to.axes[i]] = x->steps[from.axes[i]];
    }
    return bounded(node, moved);
}

static const progression *of_arithmetic(const ir_node *node, const progression *x,
                                        const progression *y) {
    bool multiplies = node->op == IR_MULTIPLY;
    if (multiplies && x->low != x->high && y->low != y->high) {
        return NULL;
    }
    int64_t sign = node->op == IR_SUBTRACT ? -1 : 1;
    progression result = {multiplies ? x->start * y->start : x->start + (sign * y->start)};
    for (int axis = 0; axis < node->shape.rank; axis++) {
        result.steps[axis] = multiplies ? (x->steps[axis] * y->start) + (y->steps[axis] * x->start)
                                        : x->steps[axis] + (sign * y->steps[axis]);
    }
    return bounded(node, result);
}

static bool always_passes(progression_table known, const ir_node *check) {
    const ir_node *ok = check->operands[0];
    if (ok->op != IR_LESS) {
        return false;
    }
    const progression *left = known[ok->operands[0]->id];
    const progression *right = known[ok->operands[1]->id];
    return left != NULL && right != NULL && left->high < right->low;
}

static const progression *find_progression(progression_table known, const ir_node *node) {
    if (!ir_dtype_is(node->dtype, IR_INTEGER) || wf_dtype_size(node->dtype) < sizeof(int32_t) ||
        ir_fixed_count(node) == 0) {
        return NULL;
    }
    if (node->operand_count == 0) {
        if (node->op == IR_IOTA) {
            return bounded(node, (progression){0, {1}});
        }
        return node->op == IR_CONSTANT ? of_constant(node) : NULL;
    }
    const progression *x = known[node->operands[0]->id];
    const progression *y = known[node->operands[node->operand_count - 1]->id];
    switch (node->op) {
    case IR_CAST:
    case IR_BROADCAST:
        return x != NULL ? bounded(node, *x) : NULL;
    case IR_RESHAPE:
        return x != NULL ? of_reshape(node, x) : NULL;
    case IR_ADD:
    case IR_SUBTRACT:
    case IR_MULTIPLY:
        return x != NULL && y != NULL ? of_arithmetic(node, x, y) : NULL;
    case IR_CHECK:
        return always_passes(known, node) ? y : NULL;
    default:
        return NULL;
    }
}

// The indices along a gather's axis, in any shape, if they are the same along every other axis.
static const ir_node *indices_along_axis(const ir_node *gather) {
    const ir_node *indices = gather->operands[1];
    indices = indices->op == IR_BROADCAST ? indices->operands[0] : indices;
    const ir_size *length = gather->shape.sizes[gather->axis];
    if (indices->shape.sizes[gather->axis] != length || !ir_size_is_constant(length, NULL) ||
        ir_fixed_count(indices) != length->range.low) {
        return NULL;
    }
    while (indices->op == IR_RESHAPE) {
        indices = indices->operands[0];
    }
    return indices;
}

// NULL if no view of x has the gather's elements.
static const ir_node *view_for(progression_table known, const ir_node *gather, const ir_node *x) {
    const ir_node *indices = indices_along_axis(gather);
    const progression *found = indices != NULL ? known[indices->id] : NULL;
    int axis = gather->axis;
    if (found == NULL || found->high >= x->shape.sizes[axis]->range.low ||
        x->shape.rank == IR_MAX_RANK) {
        return NULL;
    }
    ir_context *context = x->graph->context;
    ir_long_axes grid = ir_long_axes_of(&indices->shape);
    const ir_size *start = ir_size_constant(context, found->start);
    int64_t steps[] = {1, 1};
    for (int i = 0; i < grid.shape.rank && i < 2; i++) {
        steps[i] = found->steps[grid.axes[i]];
    }
    if (grid.shape.rank < 2 && steps[0] != 0) {
        return ir_slice_axis(x, axis, start, gather->shape.sizes[axis],
                             ir_size_constant(context, steps[0]));
    }
    if (grid.shape.rank != 2 || steps[0] <= 0 || steps[1] <= 0) {
        return NULL;
    }
    x = ir_slice_axis(x, axis, start, ir_size_subtract(x->shape.sizes[axis], start), NULL);
    ir_window window = {grid.shape.sizes[0], grid.shape.sizes[1],
                        ir_size_constant(context, steps[0]), ir_size_constant(context, steps[1])};
    return ir_reshape(ir_windows(x, axis, window), &gather->shape);
}

static const ir_node *recover_node(ir_rewriter *rewriter, const ir_node *old) {
    progression_table known = (progression_table)rewriter->state;
    known[old->id] = find_progression(known, old);
    const ir_node *view = old->op == IR_GATHER
                              ? view_for(known, old, ir_rewritten(rewriter, old->operands[0]))
                              : NULL;
    return view != NULL ? view : ir_rewrite_copy(rewriter, old);
}

const ir_graph *recover_windows(const ir_graph *graph, const pass_options *options) {
    if (!ir_graph_has(graph, IR_GATHER)) {
        return graph;
    }
    progression_table known =
        IR_NEW_ARRAY(options->context, const progression *, graph->nodes.count);
    return ir_rewrite(graph, recover_node, (void *)known);
}
