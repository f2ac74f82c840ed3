// Every join lays the strings of each result side by side, and calls one routine on those rows.
#include "frontend/ops/join.h"

#include <string.h>

#include "frontend/ops/elementwise.h"
#include "frontend/ops/indices.h"
#include "frontend/ops/ragged_reduction.h"
#include "frontend/ops/strings.h"
#include "ir/build.h"

static const ir_node *separator_of(wf_graph *graph, const char *text) {
    return string_scalar(graph->ir, text, text == NULL ? 0 : strlen(text));
}

// Joins the axes from `first` on, in row-major order.
static const ir_node *join_last_axes(const ir_node *x, int first, const ir_node *separator) {
    ir_context *context = x->graph->context;
    ir_shape shape = join_shapes(&x->shape, first, &x->shape, x->shape.rank);
    ragged_axis rows = uniform_axis(x->graph, ir_shape_count(context, &shape),
                                    ir_shape_product(context, &x->shape, first, x->shape.rank));
    return call_per_string(IR_ROUTINE_JOIN, (const ir_node *[]){x, rows.splits, separator}, &shape);
}

// Element by element ----------------------------------------------------------------------------

const ir_node *join_elements(const ir_node *const *parts, size_t count, const ir_node *separator) {
    if (count == 1) {
        return parts[0];
    }
    const ir_node **columns = IR_NEW_ARRAY(separator->graph->context, const ir_node *, count);
    for (size_t i = 0; i < count; i++) {
        columns[i] = ir_insert_axis(merge_axes(parts[i], 0, parts[i]->shape.rank), 1);
    }
    return ir_reshape(join_last_axes(ir_concat(columns, count, 1), 1, separator), &parts[0]->shape);
}

wf_tensor *join_tensors(wf_list inputs, const ir_node *separator) {
    ragged_layout layout = {0};
    if (any_is_ragged(inputs)) {
        wf_tensor **flat =
            ir_copy(separator->graph->context, inputs.items, inputs.count * sizeof(wf_tensor *));
        layout = broadcast_to_flat_values(flat, inputs.count);
        inputs.items = flat;
    }
    wf_tensor *widest = inputs.items[0];
    for (size_t i = 0; i < inputs.count; i++) {
        wf_tensor *input = inputs.items[i];
        expect_dtype(input, IR_STRING);
        broadcast_together(&widest, &input);
    }
    const ir_node **parts = IR_NEW_ARRAY(context_of(widest), const ir_node *, inputs.count);
    for (size_t i = 0; i < inputs.count; i++) {
        const ir_node *part = inputs.items[i]->node;
        parts[i] = require_broadcast(part, &widest->node->shape, "cannot broadcast %T to %S", part,
                                     &widest->node->shape);
    }
    return ragged_new(widest->graph, join_elements(parts, inputs.count, separator), &layout);
}

wf_tensor *wf_string_join(wf_list inputs, const wf_string_join_options *options) {
    BEGIN_ANY_OP(ACCEPT_RAGGED, call_failure(&call), NULL, inputs);
    return join_tensors(inputs,
                        separator_of(call.graph, options != NULL ? options->separator : NULL));
}

// Along axes ------------------------------------------------------------------------------------

static const ir_node *join_dense_axes(const ir_node *x, const wf_axes *axes,
                                      const ir_node *separator) {
    uint8_t order[WF_MAX_RANK] = {0};
    int kept = 0;
    for (int axis = 0; axis < x->shape.rank; axis++) {
        if (!axes_contain(axes, axis)) {
            order[kept++] = (uint8_t)axis;
        }
    }
    for (int axis = kept; axis < x->shape.rank; axis++) {
        order[axis] = (uint8_t)axes->items[x->shape.rank - 1 - axis];
    }
    return axes->count == 0 ? x : join_last_axes(ir_transpose(x, order), kept, separator);
}

// [count, ...] -> [rows, ...]. The routine takes the other axes as its leading one.
static const ir_node *join_rows(const ir_node *values, const ir_node *splits,
                                const ir_node *separator) {
    const ir_node *columns = ir_transpose_matrices(merge_axes(values, 1, values->shape.rank));
    ir_shape each_splits = ir_shape_replace(&columns->shape, 1, splits->shape.sizes[0]);
    ir_shape each_one =
        ir_shape_replace(&columns->shape, 1, ir_size_constant(values->graph->context, 1));
    const ir_node *operands[] = {columns, ir_broadcast(splits, &each_splits),
                                 ir_broadcast(separator, &each_one)};
    ir_shape shape = ir_shape_replace(&values->shape, 0, row_count(splits));
    return ir_reshape(
        ir_transpose_matrices(ir_call_with(IR_ROUTINE_JOIN, operands, row_count(splits))), &shape);
}

// A stable sort brings each group's strings together.
const ir_node *join_groups(const ir_node *values, const ir_node *ids, const ir_size *count,
                           const ir_node *separator) {
    const ir_node *order = ir_call(values->graph, IR_ROUTINE_ORDER, ir_cast(ids, WF_UINT64), NULL,
                                   ids->shape.sizes[0]);
    return join_rows(take_along(values, order, 0), splits_of_ids(take_along(ids, order, 0), count),
                     separator);
}

// Along an axis with ragged ones inside it.
static wf_tensor *join_across_rows(wf_tensor *x, int axis, const ir_node *separator) {
    grouping groups = group_items(x, &WF_AXES(axis), ragged_rank(x));
    const ir_node *joined = join_groups(x->node, groups.ids, groups.count, separator);
    return wf_squeeze(with_dense_tail(ragged_new(x->graph, joined, &groups.layout)), WF_AXES(axis));
}

static wf_tensor *join_one_axis(wf_tensor *x, int axis, const ir_node *separator) {
    ragged_layout layout = layout_of(x);
    if (layout.count == 0 || axis > layout.count) {
        return ragged_new(
            x->graph, join_dense_axes(x->node, &WF_AXES(axis - layout.count), separator), &layout);
    }
    if (axis < layout.count) {
        return join_across_rows(x, axis, separator);
    }
    const ir_node *splits = layout.axes[--layout.count].splits;
    return ragged_new(x->graph, join_rows(x->node, splits, separator), &layout);
}

wf_tensor *join_axes(wf_tensor *x, wf_axes axes, const ir_node *separator, bool keeps_axes) {
    expect_dtype(x, IR_STRING);
    int rank = wf_tensor_rank(x);
    bool joins_all = axes.all;
    axes = resolve_axes(x, axes);
    if (joins_all) {
        x = tensor_new(x->graph, join_last_axes(x->node, 0, separator));
    } else if (x->ragged == NULL) {
        x = tensor_new(x->graph, join_dense_axes(x->node, &axes, separator));
    } else {
        for (int axis = rank - 1; axis >= 0; axis--) {
            x = axes_contain(&axes, axis) ? join_one_axis(x, axis, separator) : x;
        }
    }
    for (int axis = 0; keeps_axes && axis < rank; axis++) {
        x = axes_contain(&axes, axis) ? wf_expand_dims(x, axis) : x;
    }
    return x;
}

wf_tensor *wf_reduce_join(wf_tensor *x, wf_axes axes, const wf_reduce_join_options *options) {
    BEGIN_OP_ACCEPTING(ACCEPT_RAGGED, x);
    options = options != NULL ? options : &(wf_reduce_join_options){0};
    return join_axes(x, axes, separator_of(x->graph, options->separator), options->keepdims);
}
