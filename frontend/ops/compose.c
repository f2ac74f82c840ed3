// The pieces that operations of several families are composed of.
#include "frontend/builder.h"
#include "frontend/ops/strings.h"
#include "ir/build.h"

ir_shape broadcast_shape(const ir_shape *a, const ir_shape *b) {
    const ir_shape *shorter = a->rank < b->rank ? a : b;
    ir_shape result = a->rank < b->rank ? *b : *a;
    const ir_size **tail = result.sizes + (result.rank - shorter->rank);
    for (int axis = 0; axis < shorter->rank; axis++) {
        tail[axis] = ir_size_broadcast(tail[axis], shorter->sizes[axis]);
    }
    return result;
}

// Sums an axis to a size that is either its own or 1, as only a run may tell. The axis is cut into
// that many groups, so where the sizes prove equal each sum is of one element.
static const ir_node *sum_to_size(const ir_node *x, int axis, const ir_size *size) {
    if (ir_size_is(size, 1)) {
        return ir_reduce(x, IR_COMBINE_SUM, axis);
    }
    const ir_size *one = ir_size_constant(size->context, 1);
    const ir_size *group = ir_size_select(ir_size_equal(size, one), x->shape.sizes[axis], one);
    ir_shape shape = ir_shape_replace(&x->shape, axis, size);
    ir_shape grouped = ir_shape_insert(&shape, axis + 1, group);
    return ir_reshape(ir_reduce(ir_reshape(x, &grouped), IR_COMBINE_SUM, axis + 1), &shape);
}

const ir_node *sum_to_shape(const ir_node *x, const ir_shape *shape) {
    for (int axis = shape->rank - 1; axis >= 0; axis--) {
        if (x->shape.sizes[axis] != shape->sizes[axis]) {
            x = sum_to_size(x, axis, shape->sizes[axis]);
        }
    }
    return x;
}

const ir_size *merge_sizes(const ir_size *a, const ir_size *b) {
    return !ir_size_is_constant(a, NULL) && ir_size_is_constant(b, NULL) ? b : a;
}

ir_shape merge_shapes(const ir_shape *a, const ir_shape *b) {
    ir_shape result = *a;
    for (int axis = 0; axis < a->rank && axis < b->rank; axis++) {
        result.sizes[axis] = merge_sizes(a->sizes[axis], b->sizes[axis]);
    }
    return result;
}

wf_tensor *apply_unary(ir_op op, unsigned classes, wf_tensor *x) {
    expect_dtype(x, classes);
    return tensor_new(x->graph, ir_unary(op, x->node));
}

void broadcast_together(wf_tensor **x, wf_tensor **y) {
    static const char mismatch[] = "cannot broadcast %T with %T";
    const ir_node *left = (*x)->node;
    const ir_node *right = (*y)->node;
    if (!ir_shape_equal(&left->shape, &right->shape)) {
        ir_shape shape = broadcast_shape(&left->shape, &right->shape);
        *x = tensor_new((*x)->graph, require_broadcast(left, &shape, mismatch, left, right));
        *y = tensor_new((*y)->graph, require_broadcast(right, &shape, mismatch, left, right));
    }
}

wf_tensor *apply_binary(ir_op op, unsigned classes, wf_tensor *x, wf_tensor *y) {
    match_dtypes(&x, &y, classes);
    if (x->node->dtype == WF_STRING) {
        return apply_to_strings(op, x, y);
    }
    broadcast_together(&x, &y);
    return tensor_new(x->graph, ir_binary(op, x->node, y->node));
}

wf_dtype index_dtype(const ir_size *size) {
    return size->range.high <= INT32_MAX ? WF_INT32 : WF_INT64;
}

const ir_node *cast_indices(const ir_node *indices, const ir_size *bound, wf_dtype asked,
                            wf_dtype fallback) {
    ir_context *context = bound->context;
    wf_dtype dtype = asked != WF_NO_DTYPE ? asked : fallback;
    expect_known_dtype(context, dtype);
    if (!ir_dtype_is(dtype, IR_INTEGER)) {
        ir_fail(context, WF_INVALID_ARGUMENT, "the dtype of indices must be an integer, not %s",
                wf_dtype_name(dtype));
    }
    if (wf_dtype_size(dtype) < sizeof(int64_t)) {
        const ir_size *last = ir_size_offset(bound, -1);
        const ir_size *highest = ir_size_constant(context, (int64_t)ir_bits_highest(dtype));
        indices = require_at_most(indices, last, highest, "%s cannot hold every index up to %Z",
                                  wf_dtype_name(dtype), last);
    }
    return ir_cast(indices, dtype);
}

const ir_node *axis_indices(ir_graph *graph, wf_dtype dtype, const ir_shape *shape, int axis) {
    return spread_along(ir_iota(graph, dtype, shape->sizes[axis]), shape, axis);
}

const ir_node *pad_axis(const ir_node *x, int axis, const ir_size *before, const ir_size *after,
                        const ir_node *value) {
    const ir_node *pieces[3];
    size_t count = 0;
    if (!ir_size_is(before, 0)) {
        ir_shape shape = ir_shape_replace(&x->shape, axis, before);
        pieces[count++] = ir_broadcast(value, &shape);
    }
    pieces[count++] = x;
    if (!ir_size_is(after, 0)) {
        ir_shape shape = ir_shape_replace(&x->shape, axis, after);
        pieces[count++] = ir_broadcast(value, &shape);
    }
    return count == 1 ? x : ir_concat(pieces, count, axis);
}

const ir_node *reverse_axis(const ir_node *x, int axis) {
    const ir_size *size = x->shape.sizes[axis];
    return ir_slice_axis(x, axis, ir_size_offset(size, -1), size,
                         ir_size_constant(size->context, -1));
}
