#include "frontend/ops/ragged_pieces.h"

#include "frontend/ops/indices.h"
#include "ir/build.h"

// The rows of x that indices of any shape name, unchecked. For a scalar, x must be ragged.
static wf_tensor *take_rows(wf_tensor *x, wf_tensor *indices) {
    int last = wf_tensor_rank(indices) - 1;
    if (last < 0) {
        return ragged_values(take_ragged_rows(x, ir_insert_axis(indices->node, 0)));
    }
    return nest_like(indices, last, take_ragged_rows(x, items_at(indices, last)->node));
}

axis_view view_axis(wf_tensor *x, int axis) {
    if (x->ragged == NULL || axis > ragged_rank(x)) {
        return (axis_view){x, axis, x->node, axis - ragged_rank(x)};
    }
    ir_shape shape = {1, {axis_size(x, axis)}};
    if (axis > 0) {
        shape = ir_shape_insert(&shape, 0, item_count(x, axis - 1));
    }
    const ir_node *numbers = ir_iota(x->graph->ir, WF_INT64, ir_shape_count(context_of(x), &shape));
    return (axis_view){x, axis, ir_reshape(numbers, &shape), shape.rank - 1};
}

wf_tensor *apply_view(const axis_view *view, const ir_node *picked) {
    wf_tensor *x = view->tensor;
    int axis = view->tensor_axis;
    if (picked == view->node) {
        return wf_identity(x);
    }
    wf_tensor *result = tensor_new(x->graph, picked);
    if (x->ragged == NULL || axis > ragged_rank(x)) {
        return with_flat_values(x, result);
    }
    return nest_like(x, axis - view->axis, take_rows(items_at(x, axis), result));
}

wf_tensor *slice_rows(wf_tensor *x, const ir_size *start, const ir_size *count, bool last_first) {
    if (ir_size_is(start, 0) && count == axis_size(x, 0) && !last_first) {
        return x;
    }
    axis_view view = view_axis(x, 0);
    const ir_node *rows = ir_slice_axis(view.node, view.axis, start, count, NULL);
    return apply_view(&view, last_first ? reverse_axis(rows, view.axis) : rows);
}

// Along a ragged axis ---------------------------------------------------------------------------

wf_tensor *take_within_rows(wf_tensor *x, int axis, const ir_node *splits,
                            const ir_node *positions) {
    const ir_node *starts = row_starts(describe_axis(x, axis).splits);
    const ir_node *sources =
        ir_binary(IR_ADD, repeat_for_rows(starts, splits, positions->shape.sizes[0]), positions);
    return nest_like(x, axis - 1,
                     ragged_from_splits(take_ragged_rows(items_at(x, axis), sources), splits));
}

// A vector as the first axis of a tensor that broadcasts against `like`.
static wf_tensor *for_each_row(const ir_node *vector, const wf_tensor *like) {
    while (vector->shape.rank < wf_tensor_rank(like)) {
        vector = ir_insert_axis(vector, 1);
    }
    return tensor_new(like->graph, vector);
}

wf_tensor *pick_from_rows(wf_tensor *x, int axis, wf_tensor *positions) {
    wf_tensor *items = items_at(x, axis);
    wf_tensor *sources =
        wf_add(positions, for_each_row(row_starts(describe_axis(x, axis).splits), positions));
    const ir_size *needed = ir_size_minimum(ir_shape_count(context_of(x), &sources->node->shape),
                                            ir_size_constant(context_of(x), 1));
    const ir_node *flat =
        require_at_most(sources->node, needed, item_count(items, 0),
                        "index 0 is out of range, since every row along axis %d of "
                        "%s is empty",
                        axis, type_of(x));
    sources = with_flat_values(sources, tensor_new(x->graph, flat));
    return nest_like(x, axis - 1, take_rows(items, sources));
}

wf_tensor *reverse_rows(wf_tensor *x, int axis) {
    const ir_node *splits = describe_axis(x, axis).splits;
    const ir_size *count = item_count(x, axis);
    const ir_node *lengths = row_lengths(splits);
    const ir_node *lasts = ir_binary(IR_SUBTRACT, lengths, ir_splat_like(lengths, 1));
    return take_within_rows(x, axis, splits,
                            ir_binary(IR_SUBTRACT, repeat_for_rows(lasts, splits, count),
                                      positions_in_rows(splits, count)));
}

wf_tensor *tile_rows(wf_tensor *x, int axis, const ir_size *count) {
    const ir_node *own = describe_axis(x, axis).splits;
    const ir_node *splits = ir_binary(IR_MULTIPLY, own, splat_size(own, count));
    const ir_size *total = ir_size_multiply(item_count(x, axis), count);
    return take_within_rows(x, axis, splits,
                            ir_binary(IR_REMAINDER, positions_in_rows(splits, total),
                                      repeat_for_rows(row_lengths(own), splits, total)));
}

// Gathering -------------------------------------------------------------------------------------

// The indices with a first axis that has an item for each of the rows along `axis` of params.
static wf_tensor *indices_for_rows(wf_tensor *params, wf_tensor *indices, int axis,
                                   int batch_dims) {
    if (batch_dims > 0) {
        const char *mismatch = ir_format(context_of(params), "the batches of %s and %s differ",
                                         type_of(params), type_of(indices));
        indices = items_matching(indices, params, batch_dims - 1, mismatch);
    } else {
        ir_shape rows = {1, {item_count(params, 0)}};
        indices = take_ragged_rows(insert_unit_axis(indices, 0),
                                   ir_splat(params->graph->ir, WF_INT64, &rows, 0));
    }
    for (int outer = batch_dims > 0 ? batch_dims : 1; outer < axis; outer++) {
        ragged_axis own = describe_axis(params, outer);
        const ir_size *count = item_count(items_at(params, outer), 0);
        indices = take_ragged_rows(indices, rows_of_items(&own, count));
    }
    return indices;
}

wf_tensor *gather_ragged(wf_tensor *params, wf_tensor *indices, int axis, int batch_dims) {
    if (axis == 0 && indices->ragged != NULL) {
        return with_flat_values(indices, wf_gather(params, flat_values(indices), 0, NULL));
    }
    if (batch_dims == 0 && indices->ragged == NULL && axis_size(params, axis) != NULL) {
        axis_view view = view_axis(params, axis);
        wf_tensor *stand_in = tensor_new(params->graph, view.node);
        return apply_view(&view, wf_gather(stand_in, indices, view.axis, NULL)->node);
    }
    const ir_node *wide = ir_cast(index_operand(indices, "the indices"), WF_INT64);
    indices = with_flat_values(indices, tensor_new(params->graph, wide));
    indices = indices_for_rows(params, indices, axis, batch_dims);
    wf_tensor *lengths = for_each_row(row_lengths(describe_axis(params, axis).splits), indices);
    wf_tensor *is_inside =
        wf_logical_and(wf_greater_equal(indices, number(indices, 0)), wf_less(indices, lengths));
    const ir_node *checked =
        ir_check(is_inside->node, indices->node, "index {} is {}, which is outside its row", NULL);
    return pick_from_rows(params, axis,
                          with_flat_values(indices, tensor_new(params->graph, checked)));
}

// Joining ---------------------------------------------------------------------------------------

// The second axis of the pieces, one after another.
static ragged_axis join_second_axes(wf_list pieces) {
    ir_context *context = context_of(pieces.items[0]);
    const ir_node **parts = IR_NEW_ARRAY(context, const ir_node *, pieces.count);
    const ir_size *length = axis_size(pieces.items[0], 1);
    const ir_size *offset = ir_size_constant(context, 0);
    for (size_t i = 0; i < pieces.count; i++) {
        ragged_axis own = describe_axis(pieces.items[i], 1);
        const ir_node *part = i == 0 ? own.splits : row_ends(own.splits);
        parts[i] = ir_binary(IR_ADD, part, splat_size(part, offset));
        offset = ir_size_add(offset, item_count(items_at(pieces.items[i], 1), 0));
        length = own.uniform_length == length ? length : NULL;
    }
    return (ragged_axis){ir_concat(parts, pieces.count, 0), length};
}

// Along the first axis. The pieces are used up.
static wf_tensor *join_rows(wf_tensor **items, size_t count) {
    wf_list pieces = {count, items};
    ragged_layout layout = {0};
    while (any_is_ragged(pieces)) {
        layout.axes[layout.count++] = join_second_axes(pieces);
        for (size_t i = 0; i < count; i++) {
            items[i] = items_at(items[i], 1);
        }
    }
    return ragged_new(items[0]->graph, wf_concat(pieces, 0)->node, &layout);
}

// Along the second axis: row i of every piece, for each i in turn. The pieces are used up.
static wf_tensor *join_within_rows(wf_tensor **pieces, size_t count) {
    ir_context *context = context_of(pieces[0]);
    const ir_size *zero = ir_size_constant(context, 0);
    const ir_size *length = zero;
    for (size_t i = 0; i < count && length != NULL; i++) {
        length =
            axis_size(pieces[i], 1) != NULL ? ir_size_add(length, axis_size(pieces[i], 1)) : NULL;
    }
    const ir_size *rows = item_count(pieces[0], 0);
    ir_shape shape = {2, {ir_size_constant(context, (int64_t)count), rows}};
    const ir_node *numbers =
        ir_iota(pieces[0]->graph->ir, WF_INT64, ir_shape_count(context, &shape));
    numbers = merge_axes(ir_transpose_matrices(ir_reshape(numbers, &shape)), 0, 2);
    wf_tensor *interleaved = take_ragged_rows(join_rows(pieces, count), numbers);
    const ir_node *splits = ir_slice_axis(describe_axis(interleaved, 1).splits, 0, zero,
                                          ir_size_offset(rows, 1), shape.sizes[0]);
    return ragged_from_axis(items_at(interleaved, 1), (ragged_axis){splits, length});
}

wf_tensor *concat_ragged(wf_list tensors, int axis) {
    wf_tensor *model = tensors.items[0];
    ir_context *context = context_of(model);
    wf_dtype dtype = common_dtype(tensors);
    for (size_t i = 1; i < tensors.count; i++) {
        model = ragged_rank(tensors.items[i]) > ragged_rank(model) ? tensors.items[i] : model;
    }
    wf_tensor **pieces = IR_NEW_ARRAY(context, wf_tensor *, tensors.count);
    for (size_t i = 0; i < tensors.count; i++) {
        wf_tensor *piece = with_dtype(tensors.items[i], dtype);
        const char *mismatch =
            ir_format(context, "cannot join %s and %s", type_of(model), type_of(piece));
        if (wf_tensor_rank(piece) != wf_tensor_rank(model)) {
            FAIL_INVALID(piece, "%s", mismatch);
        }
        pieces[i] = axis == 0 ? piece : items_matching(piece, model, axis - 1, mismatch);
    }
    if (axis == 0) {
        return join_rows(pieces, tensors.count);
    }
    wf_list rows = {tensors.count, pieces};
    return nest_like(model, axis - 1,
                     any_is_ragged(rows) ? join_within_rows(pieces, rows.count)
                                         : wf_concat(rows, 1));
}
