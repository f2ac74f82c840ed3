// Moves values between the forms that they can have: shared, one for each element, and flat.
#include "ir/axes.h"
#include "ir/build.h"
#include "ir/rows.h"
#include "passes/flattening/flattener.h"
#include "passes/leading_axes.h"

int varying_axis(const size_tensors *sizes, const ir_shape *shape) {
    for (int axis = 0; axis < shape->rank; axis++) {
        if (uses_demoted(sizes, shape->sizes[axis])) {
            return axis;
        }
    }
    return NO_AXIS;
}

flat_value value_of(const flattener *state, const ir_node *old) {
    return (flat_value){ir_rewritten(state->sizes.rewriter, old), old->shape,
                        !state->sizes.is_demoted[old->id]};
}

// Rows --------------------------------------------------------------------------------------------

static const value_rows *known_rows(const flattener *state, const ir_size *size) {
    return ir_map_get(&state->rows, &size->id, sizeof(size->id));
}

void assume_rows(flattener *state, const ir_size *size, value_rows rows) {
    if (known_rows(state, size) == NULL) {
        ir_map_put(state->context, &state->rows, &size->id, sizeof(size->id),
                   ir_copy(state->context, &rows, sizeof(rows)));
    }
}

static value_rows count_rows(flattener *state, const ir_size *size) {
    // A size that is out of bounds must be reported, and not allocated.
    finish_checks(state);
    const ir_size *zero = ir_size_constant(state->context, 0);
    const ir_node *splits =
        splits_of_lengths(tensor_of(&state->sizes, ir_size_maximum(size, zero)));
    const ir_node *checked =
        ir_check(ir_binary(IR_LESS_EQUAL, ir_splat_like(splits, 0), splits), splits,
                 "the sizes in the first {} elements add up to 2^63 or more", NULL);
    const ir_size *total = ir_as_size(ir_reduce(checked, IR_COMBINE_MAXIMUM, 0));
    return (value_rows){splits, ir_size_maximum(total, zero)};
}

const value_rows *rows_of(flattener *state, const ir_size *size) {
    if (known_rows(state, size) == NULL) {
        assume_rows(state, size, count_rows(state, size));
    }
    return known_rows(state, size);
}

// NULL if no size varies.
static const value_rows *rows_in(flattener *state, const ir_shape *shape) {
    int axis = varying_axis(&state->sizes, shape);
    return axis == NO_AXIS ? NULL : rows_of(state, shape->sizes[axis]);
}

ir_shape flat_shape(flattener *state, const ir_shape *shape) {
    int axis = varying_axis(&state->sizes, shape);
    if (axis == NO_AXIS) {
        return ir_shape_insert(shape, 0, state->sizes.count);
    }
    ir_shape unit = ir_shape_replace(shape, axis, ir_size_constant(state->context, 1));
    return ir_shape_insert(&unit, 0, rows_in(state, shape)->total);
}

// Aligning ----------------------------------------------------------------------------------------

const ir_node *aligned_with(flattener *state, flat_value x, const ir_shape *like) {
    const value_rows *rows = rows_in(state, like);
    if (x.is_shared) {
        ir_shape shape =
            ir_shape_insert(&x.shape, 0, rows != NULL ? rows->total : state->sizes.count);
        return ir_broadcast(x.node, &shape);
    }
    bool is_flat = varying_axis(&state->sizes, &x.shape) != NO_AXIS;
    return rows == NULL || is_flat ? x.node : repeat_for_rows(x.node, rows->splits, rows->total);
}

const ir_node *spread_over(flattener *state, const ir_node *numbers, const ir_shape *shape) {
    ir_shape flat = flat_shape(state, shape);
    return spread_along(aligned_with(state, (flat_value){numbers}, shape), &flat, 0);
}

const ir_node *size_over(flattener *state, const ir_size *size, const ir_shape *shape) {
    if (uses_demoted(&state->sizes, size)) {
        return spread_over(state, tensor_of(&state->sizes, size), shape);
    }
    ir_shape flat = flat_shape(state, shape);
    return ir_broadcast(ir_size_scalar(state->sizes.rewriter->graph, WF_INT64, size), &flat);
}

const ir_node *positions_along(flattener *state, const ir_shape *shape, int axis) {
    ir_shape flat = flat_shape(state, shape);
    if (axis == varying_axis(&state->sizes, shape)) {
        const value_rows *rows = rows_in(state, shape);
        return spread_along(positions_in_rows(rows->splits, rows->total), &flat, 0);
    }
    const ir_node *positions = ir_iota(state->sizes.rewriter->graph, WF_INT64, shape->sizes[axis]);
    return spread_along(positions, &flat, axis + 1);
}

const ir_node *add_for_each(flattener *state, ir_node draft, const ir_shape *shape) {
    draft.shape = flat_shape(state, shape);
    return add_with_leading_axes(draft, 1);
}

// Pools -------------------------------------------------------------------------------------------

// Exchanges the second axis with a later one, where one of them has size 1.
static const ir_node *swap_second_axis(const ir_node *x, int other) {
    ir_shape shape = ir_shape_replace(&x->shape, 1, x->shape.sizes[other]);
    shape.sizes[other] = x->shape.sizes[1];
    if (other == 2 || ir_shape_equal(&shape, &x->shape)) {
        return ir_reshape(x, &shape);
    }
    uint8_t permutation[IR_MAX_RANK] = {0};
    for (int axis = 0; axis < shape.rank; axis++) {
        permutation[axis] = (uint8_t)axis;
    }
    permutation[1] = (uint8_t)other;
    permutation[other] = 1;
    return ir_transpose(x, permutation);
}

const ir_node *pool_of(flat_value x, int axis) {
    const ir_node *node = x.is_shared ? ir_insert_axis(x.node, 0) : x.node;
    return merge_axes(swap_second_axis(ir_insert_axis(node, 1), axis + 2), 0, 2);
}

const ir_node *from_pool(flattener *state, const ir_node *pool, const ir_shape *shape, int axis) {
    ir_shape flat = flat_shape(state, shape);
    ir_shape front = {2, {flat.sizes[0], flat.sizes[axis + 1]}};
    ir_shape split = join_shapes(&front, 2, &pool->shape, 1);
    return ir_remove_axis(swap_second_axis(ir_reshape(pool, &split), axis + 2), 1);
}

const ir_node *stack_of(const ir_node *x, int axis) {
    return ir_remove_axis(ir_remove_axis(swap_second_axis(ir_insert_axis(x, 0), axis + 2), 0), 0);
}

flat_value in_pool(flattener *state, flat_value indices, const flat_value *x, int axis) {
    const ir_node *node = aligned_with(state, indices, &indices.shape);
    if (x->is_shared) {
        return (flat_value){node, indices.shape};
    }
    const value_rows *rows = rows_in(state, &x->shape);
    const ir_node *starts = NULL;
    if (rows != NULL) {
        starts = row_starts(rows->splits);
    } else {
        starts = ir_iota(node->graph, WF_INT64, state->sizes.count);
        starts = ir_binary(IR_MULTIPLY, starts, splat_size(starts, x->shape.sizes[axis]));
    }
    starts = spread_over(state, starts, &indices.shape);
    return (flat_value){ir_binary(IR_ADD, ir_cast(node, WF_INT64), starts), indices.shape};
}
