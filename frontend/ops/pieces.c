// Cutting tensors into pieces, and joining pieces.
#include "frontend/ops/pieces.h"

#include "frontend/ops/ragged_pieces.h"
#include "ir/build.h"

enum {
    // So many take gigabytes. One wrong number could otherwise ask for all of a machine's memory.
    MOST_PIECES = 1 << 20
};

// Cutting ---------------------------------------------------------------------------------------

wf_tensor *wf_slice(wf_tensor *x, wf_sizes begin, wf_sizes size) {
    BEGIN_OP(x);
    static const char outside[] = "a slice of size %Z from %Z leaves axis %d of %T";
    size_vector starts = resolve_sizes_per_axis(x, &begin, 1, "begin");
    size_vector asked = resolve_sizes_per_axis(x, &size, 1, "size");
    const ir_node *node = x->node;
    ir_shape shape = node->shape;
    for (int axis = 0; axis < shape.rank; axis++) {
        const ir_size *start = starts.items[axis];
        const ir_size *room = ir_size_subtract(shape.sizes[axis], start);
        const ir_size *length = size_or_default(x->graph, asked.items[axis], room);
        node = require_at_least(node, ir_size_minimum(start, length), 0, outside, asked.items[axis],
                                start, axis, node);
        node = require_at_most(node, length, room, outside, asked.items[axis], start, axis, node);
        shape.sizes[axis] = length;
    }
    return tensor_new(x->graph, ir_slice(node, &shape, starts.items, NULL));
}

// Consecutive pieces of an axis.
static wf_tensor **cut(wf_graph *graph, const ir_node *x, int axis, size_vector lengths) {
    wf_tensor **pieces = IR_NEW_ARRAY(graph->ir->context, wf_tensor *, lengths.count);
    const ir_size *start = ir_size_constant(graph->ir->context, 0);
    for (size_t i = 0; i < lengths.count; i++) {
        pieces[i] = tensor_new(graph, ir_slice_axis(x, axis, start, lengths.items[i], NULL));
        start = ir_size_add(start, lengths.items[i]);
    }
    return pieces;
}

static size_vector repeated(const ir_size *length, size_t count) {
    if (count > MOST_PIECES) {
        ir_fail(length->context, WF_RESOURCE_EXHAUSTED,
                "cannot make %zu tensors of one: the limit is %d", count, MOST_PIECES);
    }
    size_vector lengths = {count, IR_NEW_ARRAY(length->context, const ir_size *, count)};
    for (size_t i = 0; i < count; i++) {
        lengths.items[i] = length;
    }
    return lengths;
}

wf_list wf_split(wf_tensor *x, int count, int axis) {
    BEGIN_OP_RETURNING(call_failure_list(&call), NULL, OPERANDS(x));
    axis = resolve_axis(x, axis);
    if (count < 1) {
        FAIL_INVALID(x, "cannot split %s into %d parts", type_of(x), count);
    }
    const ir_size *size = x->node->shape.sizes[axis];
    const ir_size *length = ir_size_floor_divide(size, ir_size_constant(context_of(x), count));
    const ir_node *node =
        require_equal(x->node, ir_size_scale(length, count), size,
                      "cannot split axis %d of %T into %d equal parts", axis, x->node, count);
    return (wf_list){(size_t)count, cut(x->graph, node, axis, repeated(length, (size_t)count))};
}

wf_list wf_split_sizes(wf_tensor *x, wf_sizes sizes, int axis) {
    BEGIN_OP_RETURNING(call_failure_list(&call), NULL, OPERANDS(x));
    static const char mismatch[] = "the sizes add up to %Z, which does not fit axis %d of %T";
    axis = resolve_axis(x, axis);
    size_vector lengths = resolve_sizes(x->graph, &sizes, "the sizes");
    if (lengths.count == 0) {
        FAIL_INVALID(x, "cannot split %s into 0 parts", type_of(x));
    }
    const ir_node *node = require_one_default_at_most(x->node, lengths);
    const ir_size *size = node->shape.sizes[axis];
    const ir_size *zero = ir_size_constant(context_of(x), 0);
    const ir_size *given = zero;
    for (size_t i = 0; i < lengths.count; i++) {
        given = ir_size_add(given, size_or_default(x->graph, lengths.items[i], zero));
    }
    const ir_size *total = zero;
    for (size_t i = 0; i < lengths.count; i++) {
        lengths.items[i] =
            size_or_default(x->graph, lengths.items[i], ir_size_subtract(size, given));
        total = ir_size_add(total, lengths.items[i]);
    }
    node = require_at_most(node, given, size, mismatch, given, axis, node);
    node = require_equal(node, total, size, mismatch, given, axis, node);
    return (wf_list){lengths.count, cut(x->graph, node, axis, lengths)};
}

wf_list wf_unstack(wf_tensor *x, int axis, const wf_unstack_options *options) {
    BEGIN_OP_RETURNING(call_failure_list(&call), NULL, OPERANDS(x));
    ir_context *context = context_of(x);
    axis = resolve_axis(x, axis);
    const ir_size *size = x->node->shape.sizes[axis];
    int64_t count = options != NULL && options->num != 0
                        ? options->num
                        : known_size(x->graph, size, "the number of results");
    const ir_size *expected = ir_size_constant(context, count);
    const ir_node *node =
        require_equal(x->node, size, expected, "cannot unstack axis %d of %T into %Z tensors", axis,
                      x->node, expected);
    wf_tensor **pieces =
        cut(x->graph, node, axis, repeated(ir_size_constant(context, 1), (size_t)count));
    for (int64_t i = 0; i < count; i++) {
        pieces[i] = tensor_new(x->graph, ir_remove_axis(pieces[i]->node, axis));
    }
    return (wf_list){(size_t)count, pieces};
}

// Joining ---------------------------------------------------------------------------------------

// The tensors in their common dtype, with the same size on each axis but `free_axis`, if any.
static const ir_node **match_pieces(wf_list tensors, int free_axis) {
    wf_dtype dtype = common_dtype(tensors);
    const ir_node *model = tensors.items[0]->node;
    ir_shape shape = model->shape;
    for (size_t i = 1; i < tensors.count; i++) {
        shape = merge_shapes(&shape, &tensors.items[i]->node->shape);
    }
    const ir_node **pieces = IR_NEW_ARRAY(model->graph->context, const ir_node *, tensors.count);
    for (size_t i = 0; i < tensors.count; i++) {
        const ir_node *piece = with_dtype(tensors.items[i], dtype)->node;
        if (free_axis >= 0 && free_axis < piece->shape.rank) {
            shape.sizes[free_axis] = piece->shape.sizes[free_axis];
        }
        // The first piece can only be at odds with a later one, whose constant size it was given.
        pieces[i] = i == 0 ? require_shape(piece, &shape, "cannot join %T and pieces like %S",
                                           piece, &shape)
                           : require_shape(piece, &shape, "cannot join %T and %T", model, piece);
    }
    return pieces;
}

wf_tensor *wf_concat(wf_list tensors, int axis) {
    BEGIN_ANY_OP(ACCEPT_RAGGED, call_failure(&call), NULL, tensors);
    axis = resolve_axis(tensors.items[0], axis);
    if (any_is_ragged(tensors)) {
        return concat_ragged(tensors, axis);
    }
    return tensor_new(call.graph, ir_concat(match_pieces(tensors, axis), tensors.count, axis));
}

wf_tensor *wf_stack(wf_list tensors, int axis) {
    BEGIN_ANY_OP(ACCEPT_RAGGED, call_failure(&call), NULL, tensors);
    axis = resolve_new_axis(tensors.items[0], axis);
    if (any_is_ragged(tensors)) {
        wf_tensor **expanded = IR_NEW_ARRAY(call.graph->ir->context, wf_tensor *, tensors.count);
        for (size_t i = 0; i < tensors.count; i++) {
            expanded[i] = wf_expand_dims(tensors.items[i], axis);
        }
        return concat_ragged((wf_list){tensors.count, expanded}, axis);
    }
    const ir_node **pieces = match_pieces(tensors, -1);
    for (size_t i = 0; i < tensors.count; i++) {
        pieces[i] = ir_insert_axis(pieces[i], axis);
    }
    return tensor_new(call.graph, ir_concat(pieces, tensors.count, axis));
}

static const ir_node *require_valid_paddings(const ir_node *x, int axis, const ir_size *before,
                                             const ir_size *after) {
    return require_at_least(x, ir_size_minimum(before, after), 0,
                            "a padding of axis %d is negative: %Z before and %Z after", axis,
                            before, after);
}

wf_tensor *wf_pad(wf_tensor *x, wf_sizes paddings, const wf_pad_options *options) {
    BEGIN_OP(x);
    size_vector counts = resolve_sizes_per_axis(x, &paddings, 2, "the paddings");
    const ir_node *node = x->node;
    const ir_node *value =
        optional_scalar(x->graph, options != NULL ? options->constant_value : NULL, node->dtype,
                        "the padding value");
    // Going outwards leaves the outer axes' padding as whole blocks.
    for (int axis = node->shape.rank - 1; axis >= 0; axis--) {
        const ir_size *before = counts.items[2 * (size_t)axis];
        const ir_size *after = counts.items[(2 * (size_t)axis) + 1];
        node =
            pad_axis(require_valid_paddings(node, axis, before, after), axis, before, after, value);
    }
    return tensor_new(x->graph, node);
}

wf_tensor *pad_by_mirroring(wf_tensor *x, wf_sizes paddings, bool repeats_edges) {
    size_vector counts = resolve_sizes_per_axis(x, &paddings, 2, "the paddings");
    const ir_node *node = x->node;
    for (int axis = node->shape.rank - 1; axis >= 0; axis--) {
        const ir_size *before = counts.items[2 * (size_t)axis];
        const ir_size *after = counts.items[(2 * (size_t)axis) + 1];
        const ir_size *size = node->shape.sizes[axis];
        const ir_size *edge = ir_size_constant(context_of(x), !repeats_edges);
        const ir_size *most = ir_size_subtract(size, edge);
        node = require_at_most(require_valid_paddings(node, axis, before, after),
                               ir_size_maximum(before, after), most,
                               "axis %d of %T is too short to mirror %Z before and %Z after", axis,
                               x->node, before, after);
        const ir_node *pieces[] = {
            reverse_axis(ir_slice_axis(node, axis, edge, before, NULL), axis), node,
            reverse_axis(ir_slice_axis(node, axis, ir_size_subtract(most, after), after, NULL),
                         axis)};
        node = ir_concat(pieces, IR_COUNT(pieces), axis);
    }
    return tensor_new(x->graph, node);
}

const ir_node *crop_or_pad(const ir_node *x, int axis, const ir_size *length) {
    const ir_size *zero = ir_size_constant(length->context, 0);
    const ir_size *kept = ir_size_minimum(x->shape.sizes[axis], length);
    return pad_axis(ir_slice_axis(x, axis, zero, kept, NULL), axis, zero,
                    ir_size_subtract(length, kept), ir_scalar(x->graph, x->dtype, 0));
}
