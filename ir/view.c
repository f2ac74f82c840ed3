// Every view as index arithmetic.
#include "ir/view.h"

ir_long_axes ir_long_axes_of(const ir_shape *shape) {
    ir_long_axes result = {0};
    for (int axis = 0; axis < shape->rank; axis++) {
        if (!ir_size_is(shape->sizes[axis], 1)) {
            result.axes[result.shape.rank] = axis;
            result.shape.sizes[result.shape.rank++] = shape->sizes[axis];
        }
    }
    return result;
}

bool ir_same_long_axes(const ir_shape *a, const ir_shape *b) {
    ir_long_axes of_a = ir_long_axes_of(a);
    ir_long_axes of_b = ir_long_axes_of(b);
    return ir_shape_equal(&of_a.shape, &of_b.shape);
}

bool ir_reorders_elements(const ir_shape *operand, const uint8_t *permutation) {
    int previous = -1;
    for (int axis = 0; axis < operand->rank; axis++) {
        int from = permutation[axis];
        if (!ir_size_is(operand->sizes[from], 1)) {
            if (from < previous) {
                return true;
            }
            previous = from;
        }
    }
    return false;
}

void ir_swap_last_axes(int rank, uint8_t *permutation) {
    for (int axis = 0; axis < rank; axis++) {
        permutation[axis] = (uint8_t)(axis < rank - 2 ? axis : (2 * rank) - 3 - axis);
    }
}

void ir_move_axis(int rank, int from, int to, uint8_t *permutation) {
    for (int axis = 0, next = 0; axis < rank; axis++) {
        next += next == from;
        permutation[axis] = (uint8_t)(axis == to ? from : next++);
    }
}

ir_shape ir_shape_permute(const ir_shape *shape, const uint8_t *permutation) {
    ir_shape result = {shape->rank};
    for (int axis = 0; axis < shape->rank; axis++) {
        result.sizes[axis] = shape->sizes[permutation[axis]];
    }
    return result;
}

// A run of long axes on each side of a reshape, with the same number of elements.
typedef struct group {
    int from_first;
    int from_end;
    int to_first;
    int to_end;
} group;

// The shortest group at the start of `rest`. The whole of `rest` is one, by the reshape's rule.
static group first_group(ir_context *context, const ir_shape *from, const ir_shape *to,
                         group rest) {
    for (int i = rest.from_first + 1; i <= rest.from_end; i++) {
        const ir_size *count = ir_shape_product(context, from, rest.from_first, i);
        for (int j = rest.to_first + 1; j <= rest.to_end; j++) {
            if (ir_shape_product(context, to, rest.to_first, j) == count) {
                return (group){rest.from_first, i, rest.to_first, j};
            }
        }
    }
    return rest;
}

static void index_group(const ir_long_axes *from, const ir_long_axes *to, group axes,
                        const ir_shape *index, ir_shape *result) {
    ir_shape from_sizes = {0};
    for (int i = axes.from_first; i < axes.from_end; i++) {
        from_sizes.sizes[from_sizes.rank++] = from->shape.sizes[i];
    }
    ir_shape to_sizes = {0};
    ir_shape to_index = {0};
    for (int j = axes.to_first; j < axes.to_end; j++) {
        to_sizes.sizes[to_sizes.rank++] = to->shape.sizes[j];
        to_index.sizes[to_index.rank++] = index->sizes[to->axes[j]];
    }
    ir_context *context = from_sizes.sizes[0]->context;
    ir_shape from_index =
        ir_shape_unflatten(&from_sizes, ir_shape_flatten(context, &to_sizes, &to_index));
    for (int i = 0; i < from_index.rank; i++) {
        result->sizes[from->axes[axes.from_first + i]] = from_index.sizes[i];
    }
}

static ir_shape reshape_index(const ir_node *view, const ir_shape *index) {
    ir_context *context = view->graph->context;
    const ir_shape *operand = &view->operands[0]->shape;
    ir_shape result = {operand->rank};
    for (int axis = 0; axis < result.rank; axis++) {
        result.sizes[axis] = ir_size_constant(context, 0);
    }
    if (ir_size_is(ir_shape_count(context, operand), 0) ||
        ir_size_is(ir_shape_count(context, &view->shape), 0)) {
        return result;
    }
    ir_long_axes from = ir_long_axes_of(operand);
    ir_long_axes to = ir_long_axes_of(&view->shape);
    group rest = {0, from.shape.rank, 0, to.shape.rank};
    // Matching from the back too finds the 4 in [m, 4] -> [n, 4], where m = n is only a condition.
    while (rest.from_end > 0 && rest.to_end > 0 &&
           from.shape.sizes[rest.from_end - 1] == to.shape.sizes[rest.to_end - 1]) {
        result.sizes[from.axes[--rest.from_end]] = index->sizes[to.axes[--rest.to_end]];
    }
    while (rest.from_first < rest.from_end) {
        group next = first_group(context, &from.shape, &to.shape, rest);
        index_group(&from, &to, next, index, &result);
        rest.from_first = next.from_end;
        rest.to_first = next.to_end;
    }
    return result;
}

// A size that may turn out to be 1 gives its axis a stride of 0 or 1.
static const ir_size *broadcast_index(const ir_size *from, const ir_size *to,
                                      const ir_size *index) {
    if (from == to && !ir_size_is(from, 1)) {
        return index;
    }
    return ir_size_multiply(index, ir_size_less(ir_size_constant(from->context, 1), from));
}

static ir_shape windows_index(const ir_node *view, const ir_shape *index) {
    int axis = view->axis;
    const ir_size *start = ir_size_multiply(view->sizes[IR_WINDOW_STRIDE], index->sizes[axis]);
    const ir_size *offset =
        ir_size_multiply(view->sizes[IR_WINDOW_DILATION], index->sizes[axis + 1]);
    ir_shape result = ir_shape_remove(index, axis + 1);
    result.sizes[axis] = ir_size_add(start, offset);
    return result;
}

ir_shape ir_view_index(const ir_node *view, const ir_shape *index) {
    if (view->op == IR_RESHAPE) {
        return reshape_index(view, index);
    }
    if (view->op == IR_WINDOWS) {
        return windows_index(view, index);
    }
    ir_shape result = *index;
    int rank = view->shape.rank;
    for (int axis = 0; axis < rank; axis++) {
        const ir_size *position = index->sizes[axis];
        if (view->op == IR_TRANSPOSE) {
            result.sizes[view->permutation[axis]] = position;
        } else if (view->op == IR_SLICE) {
            result.sizes[axis] = ir_size_add(view->sizes[axis],
                                             ir_size_multiply(view->sizes[rank + axis], position));
        } else if (view->op == IR_BROADCAST) {
            result.sizes[axis] = broadcast_index(view->operands[0]->shape.sizes[axis],
                                                 view->shape.sizes[axis], position);
        }
    }
    return result;
}
