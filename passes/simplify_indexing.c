// Bounds speak only of elements that exist, so those of an empty tensor may cross.
#include "passes/simplify_indexing.h"

#include "ir/build.h"
#include "passes/simplify_views.h"

enum {
    // Enough for the views and casts around a builder's range check, and it keeps the pass linear.
    MOST_LEVELS = 8,
    // Each is a kernel.
    MOST_SCATTERED_PIECES = 8,
};

// Inclusive. Both are NULL if they aren't known.
typedef struct value_bounds {
    const ir_size *low;
    const ir_size *high;
} value_bounds;

// Far enough from overflow for the algebra to compare it with another.
static bool is_comparable(const ir_size *size) {
    int64_t part = ir_size_constant_part(size);
    return part > INT64_MIN / 4 && part < INT64_MAX / 4;
}

// The bounds, unless a value within them might wrap in the dtype.
static value_bounds within(wf_dtype dtype, value_bounds bounds) {
    int64_t lowest = ir_bits_to_integer(dtype, ir_bits_lowest(dtype));
    int64_t highest =
        dtype == WF_UINT64 ? INT64_MAX : ir_bits_to_integer(dtype, ir_bits_highest(dtype));
    bool fits = bounds.low != NULL && bounds.low->range.low >= lowest &&
                bounds.high->range.high <= highest && is_comparable(bounds.low) &&
                is_comparable(bounds.high);
    return fits ? bounds : (value_bounds){0};
}

static value_bounds bounds_of_call(const ir_node *call, const ir_size *zero) {
    if (call->routine != IR_ROUTINE_ORDER && call->routine != IR_ROUTINE_NONZERO) {
        return (value_bounds){0};
    }
    const ir_shape *rows = &call->operands[0]->shape;
    const ir_size *last = ir_size_offset(rows->sizes[rows->rank - 1], -1);
    // Even an empty row is padded with zeros by nonzero.
    return (value_bounds){zero,
                          call->routine == IR_ROUTINE_ORDER ? last : ir_size_maximum(last, zero)};
}

static value_bounds bounds_of_source(const ir_node *node) {
    const ir_size *zero = ir_size_constant(node->graph->context, 0);
    if (node->op == IR_CALL) {
        return bounds_of_call(node, zero);
    }
    if (node->op == IR_IOTA) {
        return (value_bounds){zero, ir_size_offset(node->shape.sizes[0], -1)};
    }
    const ir_size *const *known = node->op == IR_SIZES ? node->sizes : ir_known_elements(node);
    return known != NULL && ir_fixed_count(node) == 1 ? (value_bounds){known[0], known[0]}
                                                      : (value_bounds){0};
}

static value_bounds bounds_of(const ir_node *node, int levels) {
    if (levels == 0 || !ir_dtype_is(node->dtype, IR_INTEGER)) {
        return (value_bounds){0};
    }
    bool passes_values_on = ir_ops[node->op].kind == IR_VIEW || node->op == IR_GATHER ||
                            node->op == IR_CAST || node->op == IR_BITCAST;
    return within(node->dtype, passes_values_on ? bounds_of(node->operands[0], levels - 1)
                                                : bounds_of_source(node));
}

static bool holds(const ir_node *condition, int levels) {
    const ir_node *const *operands = condition->operands;
    if (condition->op == IR_LESS || condition->op == IR_LESS_EQUAL) {
        const ir_size *left = bounds_of(operands[0], MOST_LEVELS).high;
        const ir_size *right = bounds_of(operands[1], MOST_LEVELS).low;
        return left != NULL && right != NULL &&
               ir_size_at_most(ir_size_offset(left, condition->op == IR_LESS), right);
    }
    if (levels > 0 && condition->op == IR_AND) {
        return holds(operands[0], levels / 2) && holds(operands[1], levels / 2);
    }
    if (levels > 0 && ir_ops[condition->op].kind == IR_VIEW) {
        return holds(operands[0], levels - 1);
    }
    return ir_is_splat_of(condition, 1);
}

bool always_holds(const ir_node *condition) {
    return holds(condition, MOST_LEVELS);
}

// Whether each index is its own position along the axis.
static bool counts_along(const ir_node *indices, int axis) {
    const ir_size *length = indices->shape.sizes[axis];
    indices = before_broadcast(indices);
    const ir_shape *shape = &indices->shape;
    const ir_size *const *known = ir_known_elements(indices);
    bool counts = shape->sizes[axis] == length;
    if (known == NULL) {
        const ir_node *source = indices->op == IR_RESHAPE ? indices->operands[0] : indices;
        return counts && source->op == IR_IOTA && source->shape.sizes[0] == length &&
               bounds_of(source, 1).low != NULL;
    }
    for (int64_t i = 0; counts && i < ir_fixed_count(indices); i++) {
        const ir_size *position = ir_size_constant(indices->graph->context, i);
        counts = known[i] == ir_shape_unflatten(shape, position).sizes[axis];
    }
    return counts;
}

const ir_node *simplified_gather(ir_graph *graph, const ir_node *draft) {
    const ir_node *values = draft->operands[0];
    bool changes_nothing = ir_shape_equal(&values->shape, &draft->shape) &&
                           counts_along(draft->operands[1], draft->axis);
    return changes_nothing ? values : ir_add_node(graph, draft);
}

// Updates that are joined only to be scattered go in piece by piece, which saves copying them.
const ir_node *simplified_scatter(ir_graph *graph, const ir_node *draft, bool owns_updates) {
    const ir_node *updates = draft->operands[2];
    if (!owns_updates || draft->combiner != IR_COMBINE_LAST || updates->op != IR_CONCAT ||
        updates->axis != draft->axis || updates->operand_count > MOST_SCATTERED_PIECES) {
        return ir_add_node(graph, draft);
    }
    const ir_node *result = draft->operands[0];
    const ir_size *start = ir_size_constant(graph->context, 0);
    for (size_t i = 0; i < updates->operand_count; i++) {
        const ir_node *piece = updates->operands[i];
        const ir_size *length = piece->shape.sizes[draft->axis];
        const ir_node *indices =
            ir_slice_axis(draft->operands[1], draft->axis, start, length, NULL);
        result = ir_scatter(result, indices, ir_reshape(piece, &indices->shape), draft->combiner,
                            draft->axis);
        start = ir_size_add(start, length);
    }
    return result;
}

static const ir_node *flattened(const ir_node *x) {
    return ir_reshape(x, &(ir_shape){1, {ir_shape_count(x->graph->context, &x->shape)}});
}

// Whether the routine treats each key, or each column, of its second operand by itself.
static bool answers_queries(ir_routine routine) {
    return routine == IR_ROUTINE_COUNT_BELOW || routine == IR_ROUTINE_COUNT_UP_TO ||
           routine == IR_ROUTINE_SOLVE || routine == IR_ROUTINE_SOLVE_LOWER;
}

// The elements of which every row is a copy, or NULL.
static const ir_node *shared_row(const ir_node *rows) {
    const ir_node *copies = rows->op == IR_RESHAPE ? rows->operands[0] : rows;
    if (copies->op != IR_BROADCAST) {
        return NULL;
    }
    const ir_node *row = copies->operands[0];
    bool is_inside_row = false;
    for (int axis = 0; axis < row->shape.rank; axis++) {
        is_inside_row |= !ir_size_is(row->shape.sizes[axis], 1);
        if (is_inside_row && row->shape.sizes[axis] != copies->shape.sizes[axis]) {
            return NULL;
        }
    }
    const ir_size *length = rows->shape.sizes[rows->shape.rank - 1];
    return ir_shape_count(rows->graph->context, &row->shape) == length ? flattened(row) : NULL;
}

// A routine's operands are stored, so keys or a matrix that every row shares, as after a map, would
// otherwise be copied for each.
const ir_node *simplified_call(ir_graph *graph, const ir_node *draft) {
    const ir_node *shared = answers_queries(draft->routine) ? shared_row(draft->operands[0]) : NULL;
    if (shared == NULL) {
        return ir_add_node(graph, draft);
    }
    const ir_size *length =
        draft->size_count > 0 ? ir_shape_count(graph->context, &draft->shape) : NULL;
    const ir_node *answers =
        ir_call(graph, draft->routine, shared, flattened(draft->operands[1]), length);
    return ir_reshape(answers, &draft->shape);
}
