// Work along a varying axis, as the same work on the pool of all the elements' slices.
#include "ir/axes.h"
#include "ir/build.h"
#include "ir/rows.h"
#include "passes/flattening/flattener.h"

enum {
    // The leading axis and a pool take one more each, and later passes up to three.
    MOST_AXES = IR_MAX_RANK - 5
};

static const ir_node **new_operands(const flattener *state, const ir_node *old) {
    return IR_NEW_ARRAY(state->context, const ir_node *, old->operand_count);
}

const ir_node *flatten_plainly(flattener *state, const ir_node *old) {
    const ir_node **operands = new_operands(state, old);
    for (size_t i = 0; i < old->operand_count; i++) {
        operands[i] = aligned_with(state, value_of(state, old->operands[i]), &old->shape);
    }
    ir_node draft = *old;
    draft.operands = operands;
    return add_for_each(state, draft, &old->shape);
}

// A value that has a part for each element, even if they are all the same.
static flat_value own_value(flattener *state, const ir_node *old) {
    return (flat_value){aligned_with(state, value_of(state, old), &old->shape), old->shape};
}

// Indices -----------------------------------------------------------------------------------------

// A gather from an empty pool must wait for the checks, which can name the element to blame.
static const ir_node *gather_after_checks(flattener *state, const ir_node *values,
                                          const ir_node *indices, int axis) {
    if (values->shape.sizes[axis]->range.low > 0) {
        return ir_gather(values, indices, axis);
    }
    const ir_size *after = finish_checks(state);
    indices = ir_binary(IR_ADD, indices, splat_size(indices, after));
    adopt_conditions(state, NULL);
    const ir_node *result = ir_gather(values, indices, axis);
    adopt_conditions(state, after);
    return result;
}

const ir_node *gather_along(flattener *state, flat_value x, flat_value indices, int axis) {
    const ir_shape *shape = &indices.shape;
    if (varying_axis(&state->sizes, &x.shape) != axis &&
        varying_axis(&state->sizes, shape) != axis) {
        const ir_node *values = aligned_with(state, x, shape);
        return gather_after_checks(state, values, aligned_with(state, indices, shape), axis + 1);
    }
    const ir_node *pooled = pool_of(in_pool(state, indices, &x, axis), axis);
    return from_pool(state, gather_after_checks(state, pool_of(x, axis), pooled, 0), shape, axis);
}

static const ir_node *flatten_scatter(flattener *state, const ir_node *old) {
    int axis = old->axis;
    flat_value initial = own_value(state, old->operands[0]);
    flat_value indices = own_value(state, old->operands[1]);
    const ir_node *bound = size_over(state, initial.shape.sizes[axis], &indices.shape);
    // Read as unsigned, a negative index is above every other.
    const ir_node *is_inside = ir_binary(
        IR_LESS, ir_cast(ir_cast(indices.node, WF_INT64), WF_UINT64), ir_cast(bound, WF_UINT64));
    indices = in_pool(state, indices, &initial, axis);
    indices.node = ir_select(is_inside, indices.node, ir_splat_like(indices.node, -1));
    const ir_node *targets = pool_of(indices, axis);
    const ir_node *updates = pool_of(own_value(state, old->operands[2]), axis);
    const ir_node *result = ir_scatter(pool_of(initial, axis), targets, updates, old->combiner, 0);
    return from_pool(state, result, &old->shape, axis);
}

// The pieces' pools are joined, and each position is gathered from the last piece that starts by
// it.
static const ir_node *flatten_concat(flattener *state, const ir_node *old) {
    const ir_shape *shape = &old->shape;
    const ir_node *positions = positions_along(state, shape, old->axis);
    const ir_node **pools = new_operands(state, old);
    const ir_node *sources = NULL;
    const ir_size *start = ir_size_constant(state->context, 0);
    const ir_size *pool_start = start;
    for (size_t i = 0; i < old->operand_count; i++) {
        flat_value piece = value_of(state, old->operands[i]);
        pools[i] = pool_of(piece, old->axis);
        const ir_node *own = ir_binary(IR_SUBTRACT, positions, size_over(state, start, shape));
        const ir_node *has_begun = ir_binary(IR_LESS_EQUAL, ir_splat_like(own, 0), own);
        own = in_pool(state, (flat_value){own, *shape}, &piece, old->axis).node;
        own = ir_binary(IR_ADD, own, splat_size(own, pool_start));
        sources = sources == NULL ? own : ir_select(has_begun, own, sources);
        start = ir_size_add(start, piece.shape.sizes[old->axis]);
        pool_start = ir_size_add(pool_start, pools[i]->shape.sizes[0]);
    }
    sources = pool_of((flat_value){sources, *shape}, old->axis);
    return from_pool(state, ir_gather(ir_concat(pools, old->operand_count, 0), sources, 0), shape,
                     old->axis);
}

// Reductions --------------------------------------------------------------------------------------

static const ir_node *add_segment(flattener *state, const ir_node *old, const ir_node *starts,
                                  const ir_node *ends) {
    size_t count = (size_t)ir_combiners[old->combiner].parts;
    const ir_node *operands[IR_MAX_PARTS + 2] = {0};
    for (size_t i = 0; i < count; i++) {
        operands[i] = pool_of(own_value(state, old->operands[i]), old->axis);
    }
    operands[count] = starts;
    operands[count + 1] = ends;
    return ir_add_node(starts->graph, &(ir_node){IR_SEGMENT, count + 2, operands, .part = old->part,
                                                 .combiner = old->combiner});
}

static const ir_node *flatten_reduce(flattener *state, const ir_node *old) {
    const ir_node *splits = rows_of(state, old->operands[0]->shape.sizes[old->axis])->splits;
    const ir_node *starts = spread_over(state, row_starts(splits), &old->shape);
    return add_segment(state, old, starts, spread_over(state, row_ends(splits), &old->shape));
}

static const ir_node *pooled_bound(flattener *state, const ir_node *segment, size_t operand) {
    flat_value x = own_value(state, segment->operands[0]);
    flat_value bound = own_value(state, segment->operands[operand]);
    bound.node = ir_binary(IR_MAXIMUM, bound.node, ir_splat_like(bound.node, 0));
    bound.node = ir_binary(IR_MINIMUM, bound.node,
                           size_over(state, x.shape.sizes[segment->axis], &bound.shape));
    return pool_of(in_pool(state, bound, &x, segment->axis), segment->axis);
}

static const ir_node *flatten_segment(flattener *state, const ir_node *old) {
    const ir_node *starts = pooled_bound(state, old, old->operand_count - 2);
    const ir_node *ends = pooled_bound(state, old, old->operand_count - 1);
    return from_pool(state, add_segment(state, old, starts, ends), &old->shape, old->axis);
}

// Integers wrap around, so taking off the sum of the earlier rows is exact.
static const ir_node *flatten_running_sum(flattener *state, const ir_node *old) {
    const value_rows *rows = rows_of(state, old->shape.sizes[old->axis]);
    const ir_node *terms = value_of(state, old->operands[0]).node;
    const ir_node *sums = reduce_each_row(terms, rows->splits, IR_COMBINE_SUM);
    const ir_node *earlier =
        repeat_for_rows(ir_scan(sums, IR_COMBINE_SUM, 0, true), rows->splits, rows->total);
    return ir_binary(IR_SUBTRACT, ir_scan(terms, IR_COMBINE_SUM, 0, old->exclusive), earlier);
}

static const ir_node *flatten_dot(flattener *state, const ir_node *old) {
    flat_value x = value_of(state, old->operands[0]);
    flat_value y = value_of(state, old->operands[1]);
    int last = x.shape.rank - 1;
    ir_shape shape = flat_shape(state, &old->shape);
    if (y.is_shared && y.shape.rank == 2) {
        return ir_reshape(ir_dot(merge_axes(x.node, 0, 2), y.node), &shape);
    }
    if (varying_axis(&state->sizes, &x.shape) != last) {
        return flatten_plainly(state, old);
    }
    const value_rows *rows = rows_of(state, x.shape.sizes[last]);
    shape.sizes[0] = rows->total;
    const ir_node *left = ir_broadcast(x.node, &shape);
    return reduce_each_row(ir_binary(IR_MULTIPLY, left, ir_broadcast(y.node, &shape)), rows->splits,
                           IR_COMBINE_SUM);
}

// Any node ----------------------------------------------------------------------------------------

static bool works_along_varying_axis(const size_tensors *sizes, const ir_node *old) {
    bool does = false;
    for (size_t i = 0; ir_op_has(old->op, IR_HAS_AXIS) && i < old->operand_count; i++) {
        does |= varying_axis(sizes, &old->operands[i]->shape) == old->axis;
    }
    return does;
}

static bool has_flat_form(const size_tensors *sizes, const ir_shape *shape) {
    int count = 0;
    for (int axis = 0; axis < shape->rank; axis++) {
        count += uses_demoted(sizes, shape->sizes[axis]);
    }
    return count <= 1 && shape->rank <= MOST_AXES;
}

bool can_flatten(const size_tensors *sizes, const ir_node *old) {
    if (!has_flat_form(sizes, &old->shape)) {
        return false;
    }
    switch (old->op) {
    case IR_CHECK:
        return !old->exclusive && (old->axis == 0 || varying_axis(sizes, &old->shape) == NO_AXIS);
    case IR_REDUCE:
        return old->size_count == 0;
    case IR_SCAN:
        return !works_along_varying_axis(sizes, old) ||
               (old->combiner == IR_COMBINE_SUM && ir_dtype_is(old->dtype, IR_INTEGER));
    case IR_CALL:
        return can_flatten_call(sizes, old);
    default:
        return ir_ops[old->op].kind != IR_VIEW || can_flatten_view(sizes, old);
    }
}

static const ir_node *flatten_along_axis(flattener *state, const ir_node *old) {
    switch (old->op) {
    case IR_SCATTER:
        return flatten_scatter(state, old);
    case IR_CONCAT:
        return flatten_concat(state, old);
    case IR_REDUCE:
        return flatten_reduce(state, old);
    case IR_SEGMENT:
        return flatten_segment(state, old);
    default:
        IR_ASSERT(state->context, old->op == IR_SCAN);
        return flatten_running_sum(state, old);
    }
}

static const ir_node *flatten_source(flattener *state, const ir_node *old) {
    if (old->op == IR_SIZES) {
        return demote_elements(&state->sizes, old);
    }
    if (old->op == IR_IOTA) {
        return ir_cast(positions_along(state, &old->shape, 0), old->dtype);
    }
    ir_shape shape = flat_shape(state, &old->shape);
    return ir_unset(state->sizes.rewriter->graph, old->dtype, &shape);
}

const ir_node *flatten_operation(flattener *state, const ir_node *old) {
    if (ir_ops[old->op].kind == IR_SOURCE) {
        return flatten_source(state, old);
    }
    if (ir_ops[old->op].kind == IR_VIEW) {
        return flatten_view(state, old);
    }
    switch (old->op) {
    case IR_CHECK:
        return flatten_check(state, old);
    case IR_GATHER:
        return gather_along(state, value_of(state, old->operands[0]),
                            value_of(state, old->operands[1]), old->axis);
    case IR_DOT:
        return flatten_dot(state, old);
    case IR_CALL:
        return flatten_call(state, old);
    default:
        return works_along_varying_axis(&state->sizes, old) ? flatten_along_axis(state, old)
                                                            : flatten_plainly(state, old);
    }
}
