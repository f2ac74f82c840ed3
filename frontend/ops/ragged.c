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

// Validating ------------------------------------------------------------------------------------

// Whether each split equals `expected`, or is anywhere but at `position`.
static const ir_node *holds_at(const ir_node *splits, const ir_size *position,
                               const ir_size *expected) {
    const ir_node *positions = ir_iota(splits->graph, WF_INT64, splits->shape.sizes[0]);
    const ir_node *is_there = ir_binary(IR_EQUAL, positions, splat_size(positions, position));
    return ir_binary(IR_EQUAL, splits, ir_select(is_there, splat_size(splits, expected), splits));
}

const ir_node *check_splits(const ir_node *splits, const ir_size *count, const char *what) {
    ir_context *context = splits->graph->context;
    splits = ir_cast(splits, WF_INT64);
    splits =
        require_at_least(splits, splits->shape.sizes[0], 1,
                         "there is no %s, but there must be one more than there are rows", what);
    const ir_size *zero = ir_size_constant(context, 0);
    const ir_node *rises = ir_binary(IR_LESS_EQUAL, previous_elements(splits), splits);
    const ir_node *checked =
        ir_check(holds_at(splits, zero, zero), splits,
                 ir_format(context, "%s {} is {}, but the first must be 0", what), NULL);
    if (count != NULL) {
        checked = ir_check(
            ir_binary(IR_LESS_EQUAL, splits, splat_size(splits, count)), checked,
            ir_format(context, "%s {} is {}, which is past the end of the {} values", what), count);
    }
    checked =
        ir_check(rises, checked,
                 ir_format(context, "%s {} is {}, which is less than the one before", what), NULL);
    if (count != NULL) {
        checked = ir_check(
            holds_at(splits, row_count(splits), count), checked,
            ir_format(context, "%s {} is {}, but the last must be the number of values, {}", what),
            count);
    }
    // In memory, every one is checked once and before any is used, however few a reader needs.
    return ir_unary(IR_PACK, checked);
}
