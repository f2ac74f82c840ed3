#include "frontend/ops/coordinates.h"

#include "frontend/ops/control.h"
#include "frontend/ops/indices.h"
#include "frontend/ops/keys.h"
#include "frontend/ops/sparse.h"
#include "ir/build.h"

static const ir_node *one_for_each(const coordinates *points, wf_dtype dtype, uint64_t bits) {
    return ir_splat(points->graph->ir, dtype, &(ir_shape){1, {points->count}}, bits);
}

static const ir_node *own_positions(const coordinates *points) {
    return ir_iota(points->graph->ir, WF_INT64, points->count);
}

coordinates coordinates_of(wf_graph *graph, const ir_node *indices, const ir_shape *shape) {
    coordinates points = {graph, indices->shape.sizes[0], *shape};
    for (int axis = 0; axis < shape->rank; axis++) {
        points.columns[axis] = sparse_column(indices, axis);
    }
    return points;
}

const ir_node *indices_of(const coordinates *points) {
    if (points->shape.rank > 0) {
        return sparse_indices_of_columns(points->columns, points->shape.rank);
    }
    ir_shape shape = {2, {points->count, ir_size_constant(points->count->context, 0)}};
    return ir_splat(points->graph->ir, WF_INT64, &shape, 0);
}

coordinates pick_axes(const coordinates *points, wf_axes axes) {
    coordinates picked = {points->graph, points->count, {axes.count}};
    for (int i = 0; i < axes.count; i++) {
        picked.shape.sizes[i] = points->shape.sizes[axes.items[i]];
        picked.columns[i] = points->columns[axes.items[i]];
    }
    return picked;
}

static coordinates axes_between(const coordinates *points, int first, int last) {
    wf_axes axes = {0};
    for (int axis = first; axis < last; axis++) {
        axes.items[axes.count++] = axis;
    }
    return pick_axes(points, axes);
}

coordinates leading_axes(const coordinates *points, int count) {
    return axes_between(points, 0, count);
}

coordinates take_coordinates(const coordinates *points, const ir_node *positions) {
    coordinates taken = {points->graph, positions->shape.sizes[0], points->shape};
    for (int axis = 0; axis < taken.shape.rank; axis++) {
        taken.columns[axis] = take_along(points->columns[axis], positions, 0);
    }
    return taken;
}

coordinates check_coordinates(const coordinates *points) {
    ir_context *context = points->count->context;
    coordinates checked = *points;
    for (int axis = 0; axis < checked.shape.rank; axis++) {
        const ir_size *size = checked.shape.sizes[axis];
        const ir_node *column = require_valid_shape(points->columns[axis], &checked.shape);
        checked.columns[axis] = check_in_range(
            column, size, ir_format(context, "coordinate %d of sparse index {}", axis));
    }
    return checked;
}

// The product of the sizes is never formed, so it may overflow as long as no position does.
static const ir_node *wide_positions(const coordinates *points, const ir_shape *shape) {
    int skipped = points->shape.rank - shape->rank;
    const ir_node *positions = one_for_each(points, WF_INT64, 0);
    for (int axis = 0; axis < shape->rank; axis++) {
        const ir_size *size = shape->sizes[axis];
        const ir_node *column = points->columns[skipped + axis];
        if (size != points->shape.sizes[skipped + axis]) {
            column = ir_binary(IR_MINIMUM, column, splat_size(column, ir_size_offset(size, -1)));
        }
        const ir_node *start = ir_binary(IR_MULTIPLY, positions, splat_size(column, size));
        positions = axis == 0 ? column : ir_binary(IR_ADD, start, column);
    }
    return positions;
}

const ir_node *positions_in(const coordinates *points, const ir_shape *shape) {
    return ir_cast(wide_positions(points, shape),
                   index_dtype(ir_shape_count(points->count->context, shape)));
}

const ir_node *stored_positions(const coordinates *points) {
    return ir_unary(IR_PACK, positions_in(points, &points->shape));
}

// Order -----------------------------------------------------------------------------------------

// Whether each of the first indices is less than its counterpart in row-major order, or equal.
static const ir_node *is_at_most(const coordinates *first, const coordinates *second) {
    const ir_node *result = one_for_each(first, WF_BOOL, true);
    for (int axis = first->shape.rank - 1; axis >= 0; axis--) {
        const ir_node *left = first->columns[axis];
        const ir_node *right = second->columns[axis];
        result = axis == first->shape.rank - 1 ? ir_binary(IR_LESS_EQUAL, left, right)
                                               : ir_select(ir_binary(IR_EQUAL, left, right), result,
                                                           ir_binary(IR_LESS, left, right));
    }
    return result;
}

// A gather shifts the indices with no copy. The first stands for the one before it.
static coordinates previous_coordinates(const coordinates *points) {
    const ir_node *one = one_for_each(points, WF_INT64, 1);
    return take_coordinates(
        points, ir_binary(IR_SUBTRACT, ir_binary(IR_MAXIMUM, own_positions(points), one), one));
}

const ir_node *repeats_previous(const coordinates *points) {
    coordinates previous = previous_coordinates(points);
    const ir_node *repeats =
        ir_binary(IR_LESS, one_for_each(points, WF_INT64, 0), own_positions(points));
    for (int axis = 0; axis < points->shape.rank; axis++) {
        repeats = ir_binary(IR_AND, repeats,
                            ir_binary(IR_EQUAL, previous.columns[axis], points->columns[axis]));
    }
    return repeats;
}

const ir_node *check_order(const ir_node *positions) {
    const ir_node *numbers = ir_iota(positions->graph, WF_INT64, positions->shape.sizes[0]);
    const ir_node *previous = ir_select(ir_binary(IR_EQUAL, numbers, ir_splat_like(numbers, 0)),
                                        ir_splat_like(positions, -1), previous_elements(positions));
    const ir_node *checked =
        ir_check(ir_binary(IR_LESS_EQUAL, previous, positions), positions,
                 "sparse index {} is out of row-major order: reorder the indices first", NULL);
    return ir_check(ir_binary(IR_NOT_EQUAL, previous, positions), checked,
                    "sparse index {} repeats the one before it", NULL);
}

// All but the last of the indices if `later` is false, and otherwise all but the first.
static coordinates neighbours(const coordinates *points, bool later) {
    ir_context *context = points->count->context;
    const ir_size *dropped = ir_size_minimum(points->count, ir_size_constant(context, 1));
    coordinates part = {points->graph, ir_size_subtract(points->count, dropped), points->shape};
    for (int axis = 0; axis < part.shape.rank; axis++) {
        part.columns[axis] =
            ir_slice_axis(points->columns[axis], 0, later ? dropped : ir_size_constant(context, 0),
                          part.count, NULL);
    }
    return part;
}

wf_tensor *never_fall(const coordinates *points) {
    coordinates earlier = neighbours(points, false);
    coordinates later = neighbours(points, true);
    return wf_reduce_all(tensor_new(points->graph, is_at_most(&earlier, &later)), WF_ALL_AXES,
                         NULL);
}

// Sorts go from the last axes to the first. This gives the first of the axes before `last` whose
// coordinates surely fit in one key together, and how many values that key can have.
static int first_axis_of_key(const ir_shape *shape, int last, int64_t *bound) {
    int first = last - 1;
    *bound = shape->sizes[first]->range.high;
    for (int64_t wider = 0; first > 0; first--, *bound = wider) {
        int64_t size = shape->sizes[first - 1]->range.high;
        if (__builtin_mul_overflow(*bound, size, &wider) || wider == INT64_MAX) {
            break;
        }
    }
    return first;
}

// The order so far, which is NULL at first, sorted stably by keys that matter more.
static const ir_node *sort_again(const ir_node *order, const ir_node *keys) {
    keys = reversible_keys(order == NULL ? keys : take_along(keys, order, 0), false);
    const ir_node *step = ir_call(keys->graph, IR_ROUTINE_ORDER, keys, NULL, keys->shape.sizes[0]);
    return order == NULL ? step : take_along(order, step, 0);
}

const ir_node *sorted_order(const coordinates *points) {
    const ir_node *order = NULL;
    for (int last = points->shape.rank, first = 0; last > 0; last = first) {
        int64_t bound = 0;
        first = first_axis_of_key(&points->shape, last, &bound);
        coordinates part = axes_between(points, first, last);
        const ir_node *keys = wide_positions(&part, &part.shape);
        order = sort_again(order, ir_cast(keys, bound <= INT32_MAX ? WF_INT32 : WF_INT64));
    }
    return order == NULL ? own_positions(points) : order;
}

static wf_list keep_order(__attribute__((unused)) wf_list arguments, void *context) {
    const coordinates *points = context;
    return WF_LIST(tensor_new(points->graph, own_positions(points)));
}

static wf_list find_order(__attribute__((unused)) wf_list arguments, void *context) {
    const coordinates *points = context;
    return WF_LIST(tensor_new(points->graph, sorted_order(points)));
}

const ir_node *sorted_order_if_needed(const coordinates *points) {
    coordinates copy = *points;
    wf_list order = build_cond(never_fall(points), (traced_body){keep_order, &copy},
                               (traced_body){find_order, &copy});
    return order.items[0]->node;
}

static wf_list sort_by_column(wf_list arguments, __attribute__((unused)) void *context) {
    const wf_tensor *order = arguments.items[0];
    return WF_LIST(tensor_new(order->graph, sort_again(order->node, arguments.items[1]->node)));
}

const ir_node *order_of_any_indices(wf_tensor *indices) {
    wf_graph *graph = indices->graph;
    const ir_shape *shape = &indices->node->shape;
    int64_t rank = 0;
    if (ir_size_is_constant(shape->sizes[1], &rank) && rank <= WF_MAX_RANK) {
        // No two axes of such sizes share a key.
        ir_shape unbounded = {0};
        while (unbounded.rank < rank) {
            unbounded.sizes[unbounded.rank++] = ir_size_constant(context_of(indices), INT64_MAX);
        }
        coordinates points = coordinates_of(graph, indices->node, &unbounded);
        return sorted_order_if_needed(&points);
    }
    wf_tensor *unsorted = tensor_new(graph, ir_iota(graph->ir, WF_INT64, shape->sizes[0]));
    loop_request request = {graph, .initial = WF_LIST(unsorted),
                            .sequences = WF_LIST(wf_transpose(indices, WF_ALL_AXES)),
                            .runs_backwards = true, .body = {sort_by_column}};
    return build_loop(&request).items[0]->node;
}
