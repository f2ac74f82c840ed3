#include "frontend/ops/ragged.h"

#include "frontend/ops/indices.h"
#include "ir/build.h"

// Making ----------------------------------------------------------------------------------------

wf_tensor *ragged_new(wf_graph *graph, const ir_node *values, const ragged_layout *layout) {
    if (layout->count == 0) {
        return tensor_new(graph, values);
    }
    return tensor_laid_out(graph, values, ir_copy(graph->ir->context, layout, sizeof(*layout)),
                           NULL);
}

// `inner`, with the axes of `layout` before its own.
static wf_tensor *nest(ragged_layout layout, const wf_tensor *inner) {
    if (layout.count + wf_tensor_rank(inner) > WF_MAX_RANK) {
        ir_fail(context_of(inner), WF_UNIMPLEMENTED, "rows of %s would have more than %d axes",
                type_of(inner), WF_MAX_RANK);
    }
    for (int i = 0; i < ragged_rank(inner); i++) {
        layout.axes[layout.count++] = inner->ragged->axes[i];
    }
    return ragged_new(inner->graph, inner->node, &layout);
}

wf_tensor *ragged_from_axis(wf_tensor *values, ragged_axis axis) {
    return nest((ragged_layout){1, {axis}}, values);
}

wf_tensor *ragged_from_splits(wf_tensor *values, const ir_node *splits) {
    return ragged_from_axis(values, (ragged_axis){splits});
}

ragged_axis uniform_axis(ir_graph *graph, const ir_size *rows, const ir_size *length) {
    const ir_node *numbers = ir_iota(graph, WF_INT64, ir_size_offset(rows, 1));
    return (ragged_axis){ir_binary(IR_MULTIPLY, numbers, splat_size(numbers, length)), length};
}

wf_tensor *with_ragged_rank(wf_tensor *x, int count) {
    ragged_layout layout = layout_of(x);
    const ir_node *values = x->node;
    while (layout.count < count) {
        layout.axes[layout.count++] =
            uniform_axis(values->graph, values->shape.sizes[0], values->shape.sizes[1]);
        values = merge_axes(values, 0, 2);
    }
    return values == x->node ? x : ragged_new(x->graph, values, &layout);
}

wf_tensor *with_flat_values(const wf_tensor *x, wf_tensor *flat) {
    if (x->sparse != NULL) {
        return tensor_laid_out(x->graph, flat->node, NULL, x->sparse);
    }
    return x->ragged == NULL ? flat : nest(*x->ragged, flat);
}

wf_tensor *map_flat_values(wf_tensor *x, wf_tensor *(*function)(wf_tensor *)) {
    return with_flat_values(x, function(flat_values(x)));
}

// Taking apart ----------------------------------------------------------------------------------

int ragged_rank(const wf_tensor *x) {
    return x->ragged == NULL ? 0 : x->ragged->count;
}

ragged_layout layout_of(const wf_tensor *x) {
    return x->ragged == NULL ? (ragged_layout){0} : *x->ragged;
}

wf_tensor *flat_values(wf_tensor *x) {
    return wf_tensor_kind(x) == WF_DENSE ? x : tensor_new(x->graph, x->node);
}

wf_tensor *ragged_values(const wf_tensor *x) {
    ragged_layout inner = {x->ragged->count - 1};
    for (int i = 0; i < inner.count; i++) {
        inner.axes[i] = x->ragged->axes[i + 1];
    }
    return ragged_new(x->graph, x->node, &inner);
}

const ir_size *item_count(const wf_tensor *x, int axis) {
    return axis < ragged_rank(x) ? row_count(x->ragged->axes[axis].splits)
                                 : x->node->shape.sizes[0];
}

const ir_size *last_split(wf_graph *graph, const ir_node *splits) {
    const ir_size *one = ir_size_constant(graph->ir->context, 1);
    return count_as_size(tensor_new(graph, ir_slice_axis(splits, 0, row_count(splits), one, NULL)),
                         NULL);
}

const ir_node *rows_of_items(const ragged_axis *axis, const ir_size *count) {
    if (axis->uniform_length == NULL) {
        return row_ids(axis->splits, count);
    }
    const ir_node *items = ir_iota(axis->splits->graph, WF_INT64, count);
    return ir_binary(IR_DIVIDE, items, splat_size(items, axis->uniform_length));
}

ir_shape bounding_shape(const wf_tensor *x) {
    ir_shape shape = {wf_tensor_rank(x)};
    for (int axis = 0; axis < shape.rank; axis++) {
        shape.sizes[axis] = axis_size(x, axis);
        if (shape.sizes[axis] == NULL) {
            const ir_node *lengths = row_lengths(x->ragged->axes[axis - 1].splits);
            wf_tensor *longest = tensor_new(x->graph, ir_reduce(lengths, IR_COMBINE_MAXIMUM, 0));
            shape.sizes[axis] = count_as_size(longest, NULL);
        }
    }
    return shape;
}
