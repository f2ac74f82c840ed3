// Views. One that moves values along a varying axis, or by a varying amount, becomes a gather.
#include "ir/axes.h"
#include "ir/build.h"
#include "ir/rows.h"
#include "passes/flattening/flattener.h"

// Slices and broadcasts ---------------------------------------------------------------------------

// Whether the slices of all the elements are x itself.
static bool takes_own_row(flattener *state, const ir_node *slice, const flat_value *x, int axis) {
    const ir_size *length = slice->shape.sizes[axis];
    if (!x->is_shared || !uses_demoted(&state->sizes, length) ||
        !ir_size_is(slice->sizes[slice->shape.rank + axis], 1)) {
        return false;
    }
    const value_rows *rows = rows_of(state, length);
    const ir_node *starts = tensor_of(&state->sizes, slice->sizes[axis]);
    while (starts->op == IR_RESHAPE) {
        starts = starts->operands[0];
    }
    return rows->total == x->shape.sizes[axis] && starts == row_starts(rows->splits);
}

static const ir_node *source_positions(flattener *state, const ir_node *view, const ir_shape *shape,
                                       int axis) {
    const ir_node *positions = positions_along(state, shape, axis);
    if (view->op == IR_BROADCAST) {
        const ir_size *last = ir_size_offset(view->operands[0]->shape.sizes[axis], -1);
        return ir_binary(IR_MINIMUM, positions, size_over(state, last, shape));
    }
    const ir_node *steps = size_over(state, view->sizes[shape->rank + axis], shape);
    return ir_binary(IR_ADD, ir_binary(IR_MULTIPLY, positions, steps),
                     size_over(state, view->sizes[axis], shape));
}

static bool leaves_alone(const ir_node *view, int axis) {
    return view->shape.sizes[axis] == view->operands[0]->shape.sizes[axis] &&
           (view->op == IR_BROADCAST || (ir_size_is(view->sizes[axis], 0) &&
                                         ir_size_is(view->sizes[view->shape.rank + axis], 1)));
}

static bool works_only_along(const ir_node *view, int axis) {
    bool does = true;
    for (int other = 0; other < view->shape.rank; other++) {
        does &= other == axis || leaves_alone(view, other);
    }
    return does;
}

static bool varies_along(const size_tensors *sizes, const ir_node *view, int axis) {
    return uses_demoted(sizes, view->shape.sizes[axis]) ||
           uses_demoted(sizes, view->operands[0]->shape.sizes[axis]) ||
           (view->op == IR_SLICE && (uses_demoted(sizes, view->sizes[axis]) ||
                                     uses_demoted(sizes, view->sizes[view->shape.rank + axis])));
}

// x after the view's work along one axis, where something varies.
static flat_value view_along(flattener *state, const ir_node *view, flat_value x, int axis) {
    ir_shape shape = ir_shape_replace(&x.shape, axis, view->shape.sizes[axis]);
    if (view->op == IR_BROADCAST && ir_size_is(x.shape.sizes[axis], 1)) {
        return (flat_value){aligned_with(state, x, &shape), shape};
    }
    if (view->op == IR_SLICE && takes_own_row(state, view, &x, axis)) {
        if (works_only_along(view, axis)) {
            imply_conditions(state, view);
        }
        return (flat_value){pool_of(x, axis), shape};
    }
    flat_value positions = {source_positions(state, view, &shape, axis), shape};
    return (flat_value){gather_along(state, x, positions, axis), shape};
}

// The view's work along the axes where nothing varies, which x still needs.
static const ir_node *finish_view(flattener *state, const ir_node *view, flat_value x) {
    ir_node draft = *view;
    const ir_node *operand = aligned_with(state, x, &view->shape);
    draft.operands = &operand;
    const ir_size *sizes[2 * IR_MAX_RANK] = {0};
    for (size_t i = 0; i < view->size_count; i++) {
        int rank = view->shape.rank;
        bool is_done = varies_along(&state->sizes, view, (int)i % rank);
        sizes[i] = is_done ? ir_size_constant(state->context, (int)i >= rank) : view->sizes[i];
    }
    draft.sizes = sizes;
    return add_for_each(state, draft, &view->shape);
}

// The operand's varying axis goes first, so that two never vary at once.
static const ir_node *flatten_by_axes(flattener *state, const ir_node *view) {
    flat_value x = value_of(state, view->operands[0]);
    int first = varying_axis(&state->sizes, &x.shape);
    for (int i = 0; i < x.shape.rank; i++) {
        int axis = first == NO_AXIS ? i : (first + i) % x.shape.rank;
        if (varies_along(&state->sizes, view, axis) && !leaves_alone(view, axis)) {
            x = view_along(state, view, x, axis);
        }
    }
    return finish_view(state, view, x);
}

// Reshapes ----------------------------------------------------------------------------------------

// The product of the sizes before the one that varies, or 1 if none does.
static const ir_size *count_before(const size_tensors *sizes, const ir_shape *shape) {
    int axis = varying_axis(sizes, shape);
    return ir_shape_product(sizes->graph->context, shape, 0, axis == NO_AXIS ? 0 : axis);
}

static bool keeps_varying_axis(const size_tensors *sizes, const ir_shape *from,
                               const ir_shape *to) {
    ir_context *context = sizes->graph->context;
    int before = varying_axis(sizes, from);
    int after = varying_axis(sizes, to);
    if (before == NO_AXIS || after == NO_AXIS) {
        return before == after;
    }
    return from->sizes[before] == to->sizes[after] &&
           count_before(sizes, from) == count_before(sizes, to) &&
           ir_shape_count(context, from) == ir_shape_count(context, to);
}

// Each element's entries in one vector.
static flat_value as_vector(flattener *state, flat_value x) {
    ir_shape vector = {1, {ir_shape_count(state->context, &x.shape)}};
    int axis = varying_axis(&state->sizes, &x.shape);
    if (axis != NO_AXIS) {
        const value_rows *rows = rows_of(state, x.shape.sizes[axis]);
        const ir_size *inner = ir_shape_product(state->context, &x.shape, axis + 1, x.shape.rank);
        assume_rows(
            state, vector.sizes[0],
            (value_rows){ir_binary(IR_MULTIPLY, rows->splits, splat_size(rows->splits, inner)),
                         ir_size_multiply(rows->total, inner)});
    }
    ir_shape shape = x.is_shared ? vector : flat_shape(state, &vector);
    return (flat_value){ir_reshape(x.node, &shape), vector, x.is_shared};
}

static const ir_node *flatten_reshape(flattener *state, const ir_node *old) {
    flat_value x = value_of(state, old->operands[0]);
    if (!keeps_varying_axis(&state->sizes, &x.shape, &old->shape)) {
        x = as_vector(state, x);
        ir_shape vector = {1, {ir_shape_count(state->context, &old->shape)}};
        // The counts are equal only if the conditions hold, and a gather is safe even if they
        // don't.
        if (!ir_shape_equal(&x.shape, &vector)) {
            flat_value positions = {positions_along(state, &vector, 0), vector};
            x = (flat_value){gather_along(state, x, positions, 0), vector};
        }
    }
    ir_shape shape = flat_shape(state, &old->shape);
    return ir_reshape(aligned_with(state, x, &x.shape), &shape);
}

// Any view ----------------------------------------------------------------------------------------

bool can_flatten_view(const size_tensors *sizes, const ir_node *old) {
    const ir_shape *from = &old->operands[0]->shape;
    if (old->op == IR_RESHAPE) {
        return keeps_varying_axis(sizes, from, &old->shape) ||
               (ir_size_is(count_before(sizes, from), 1) &&
                ir_size_is(count_before(sizes, &old->shape), 1));
    }
    if (old->op == IR_WINDOWS) {
        bool varies = varying_axis(sizes, from) == old->axis;
        for (size_t i = 0; i < old->size_count; i++) {
            varies |= uses_demoted(sizes, old->sizes[i]);
        }
        return !varies;
    }
    return old->op != IR_REQUIRE;
}

const ir_node *flatten_view(flattener *state, const ir_node *old) {
    if (old->op == IR_SLICE || old->op == IR_BROADCAST) {
        return flatten_by_axes(state, old);
    }
    return old->op == IR_RESHAPE ? flatten_reshape(state, old) : flatten_plainly(state, old);
}
