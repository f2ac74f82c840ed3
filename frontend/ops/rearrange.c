// Operations that keep or repeat every element and only change where it is.
#include "frontend/builder.h"
#include "frontend/ops/elementwise.h"
#include "frontend/ops/indices.h"
#include "frontend/ops/ragged_pieces.h"
#include "ir/build.h"

wf_tensor *wf_identity(wf_tensor *x) {
    BEGIN_ELEMENTWISE(wf_identity, x);
    return tensor_new(x->graph, x->node);
}

wf_tensor *wf_stop_gradient(wf_tensor *x) {
    BEGIN_ELEMENTWISE(wf_stop_gradient, x);
    return apply_unary(IR_STOP_GRADIENT, IR_ANY_DTYPE, x);
}

static const ir_size *count_ignoring_zeros(ir_context *context, const ir_shape *shape) {
    const ir_size *one = ir_size_constant(context, 1);
    const ir_size *count = one;
    for (int axis = 0; axis < shape->rank; axis++) {
        count = ir_size_multiply(count, ir_size_maximum(shape->sizes[axis], one));
    }
    return count;
}

// The size that -1 stands for, beside the sizes `given`. If one of those is 0 any size would do,
// and TensorFlow chooses by leaving the zeros out of both shapes.
static const ir_size *remaining_size(ir_context *context, const ir_shape *from,
                                     const ir_shape *given) {
    const ir_size *total = ir_shape_count(context, from);
    const ir_size *divisor = ir_shape_count(context, given);
    const ir_size *exact = ir_size_exact_divide(total, divisor);
    if (exact != NULL) {
        return exact;
    }
    const ir_size *is_empty = ir_size_less(divisor, ir_size_constant(context, 1));
    const ir_size *dividend =
        ir_size_is(is_empty, 0)
            ? total
            : ir_size_select(is_empty, count_ignoring_zeros(context, from), total);
    return ir_size_floor_divide(dividend, count_ignoring_zeros(context, given));
}

wf_tensor *wf_reshape(wf_tensor *x, wf_sizes shape) {
    BEGIN_OP(x);
    ir_context *context = context_of(x);
    const ir_size *one = ir_size_constant(context, 1);
    ir_shape asked = resolve_shape(x->graph, &shape, "the shape");
    const ir_node *node =
        require_one_default_at_most(x->node, (size_vector){(size_t)asked.rank, asked.sizes});
    ir_shape given = asked;
    for (int axis = 0; axis < asked.rank; axis++) {
        given.sizes[axis] = size_or_default(x->graph, asked.sizes[axis], one);
    }
    ir_shape result = given;
    if (!ir_shape_equal(&given, &asked)) {
        const ir_size *rest = remaining_size(context, &node->shape, &given);
        for (int axis = 0; axis < asked.rank; axis++) {
            result.sizes[axis] = size_or_default(x->graph, asked.sizes[axis], rest);
        }
    }
    node = require_equal(node, ir_shape_count(context, &node->shape),
                         ir_shape_count(context, &result), "cannot reshape %T to %S", node, &asked);
    return tensor_new(x->graph, ir_reshape(node, &result));
}

wf_tensor *wf_expand_dims(wf_tensor *x, int axis) {
    BEGIN_OP_ACCEPTING(ACCEPT_RAGGED, x);
    return insert_unit_axis(x, resolve_new_axis(x, axis));
}

// `whole` is what the caller gave, from which later axes may already be gone.
static wf_tensor *remove_unit_axis(wf_tensor *x, int axis, const wf_tensor *whole) {
    const ir_size *one = ir_size_constant(context_of(x), 1);
    if (whole->ragged == NULL) {
        ir_shape shape = ir_shape_replace(&x->node->shape, axis, one);
        const ir_node *node =
            require_shape(x->node, &shape, "axis %d of %T does not have size 1", axis, whole->node);
        return tensor_new(x->graph, ir_remove_axis(node, axis));
    }
    const char *mismatch = ir_format(context_of(x), "cannot squeeze %s", type_of(whole));
    if (axis == 0) {
        x = require_rows(x, one, mismatch);
        return wf_tensor_rank(x) > 1 ? items_at(x, 1)
                                     : tensor_new(x->graph, ir_remove_axis(x->node, 0));
    }
    wf_tensor *rows = items_at(x, axis - 1);
    const ir_size *count = item_count(rows, 0);
    wanted_axis unit = {uniform_axis(x->graph->ir, count, one), count, axis, mismatch};
    return nest_like(x, axis - 1, require_row_lengths(rows, &unit));
}

wf_tensor *wf_squeeze(wf_tensor *x, wf_axes axes) {
    BEGIN_OP_ACCEPTING(ACCEPT_RAGGED, x);
    // TensorFlow lets an axis be listed twice here.
    bool is_listed[WF_MAX_RANK] = {false};
    for (int i = 0; i < axes_count(x, axes) && !axes.all; i++) {
        is_listed[resolve_axis(x, axes.items[i])] = true;
    }
    wf_tensor *result = wf_identity(x);
    for (int axis = wf_tensor_rank(x) - 1; axis >= 0; axis--) {
        const ir_size *size = axis_size(x, axis);
        if (axes.all ? size != NULL && size_is_one(x->graph, size) : is_listed[axis]) {
            result = remove_unit_axis(result, axis, x);
        }
    }
    return result;
}

wf_tensor *wf_transpose(wf_tensor *x, wf_axes permutation) {
    BEGIN_OP_ACCEPTING(ACCEPT_SPARSE, x);
    if (x->sparse != NULL) {
        return wf_sparse_transpose(x, permutation);
    }
    wf_axes axes = resolve_permutation(x, permutation);
    uint8_t order[IR_MAX_RANK] = {0};
    for (int axis = 0; axis < axes.count; axis++) {
        order[axis] = (uint8_t)axes.items[axis];
    }
    return tensor_new(x->graph, ir_transpose(x->node, order));
}

wf_tensor *wf_conjugate_transpose(wf_tensor *x, wf_axes permutation) {
    BEGIN_OP(x);
    return wf_conj(wf_transpose(x, permutation));
}

wf_tensor *wf_reverse(wf_tensor *x, wf_axes axes) {
    BEGIN_OP_ACCEPTING(ACCEPT_RAGGED, x);
    axes = resolve_axes(x, axes);
    x = wf_identity(x);
    for (int i = 0; i < axes.count; i++) {
        if (axis_size(x, axes.items[i]) == NULL) {
            x = reverse_rows(x, axes.items[i]);
        } else {
            axis_view view = view_axis(x, axes.items[i]);
            x = apply_view(&view, reverse_axis(view.node, view.axis));
        }
    }
    return x;
}

wf_tensor *wf_broadcast_to(wf_tensor *x, wf_sizes shape) {
    BEGIN_OP(x);
    ir_shape sizes = resolve_shape(x->graph, &shape, "the shape");
    const ir_node *node = require_valid_shape(x->node, &sizes);
    return tensor_new(x->graph,
                      require_broadcast(node, &sizes, "cannot broadcast %T to %S", node, &sizes));
}

static wf_tensor *tile_axis(wf_tensor *x, int axis, const ir_size *count) {
    if (axis_size(x, axis) == NULL) {
        return tile_rows(x, axis, count);
    }
    axis_view view = view_axis(x, axis);
    const ir_shape *shape = &view.node->shape;
    ir_shape copies = ir_shape_insert(shape, view.axis, count);
    const ir_node *tiles = ir_broadcast(ir_insert_axis(view.node, view.axis), &copies);
    return apply_view(&view, merge_axes(tiles, view.axis, view.axis + 2));
}

wf_tensor *wf_tile(wf_tensor *x, wf_sizes multiples) {
    BEGIN_OP_ACCEPTING(ACCEPT_RAGGED, x);
    size_vector counts = resolve_sizes_per_axis(x, &multiples, 1, "the multiples");
    x = wf_identity(x);
    for (int axis = 0; axis < wf_tensor_rank(x); axis++) {
        const ir_size *count = counts.items[axis];
        const ir_node *values = require_at_least(
            x->node, count, 0, "the multiple for axis %d is negative: %Z", axis, count);
        x = with_flat_values(x, tensor_new(x->graph, values));
        x = ir_size_is(count, 1) ? x : tile_axis(x, axis, count);
    }
    return x;
}
