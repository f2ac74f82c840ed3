#include "frontend/ops/ragged_axes.h"

#include "frontend/ops/indices.h"
#include "ir/build.h"

bool any_is_ragged(wf_list tensors) {
    for (size_t i = 0; i < tensors.count; i++) {
        if (tensors.items[i]->ragged != NULL) {
            return true;
        }
    }
    return false;
}

ragged_axis describe_axis(wf_tensor *x, int axis) {
    return with_ragged_rank(x, axis)->ragged->axes[axis - 1];
}

ragged_axis merged_axis(wf_tensor *x, int first, int last) {
    ragged_axis merged = describe_axis(x, first);
    for (int axis = first + 1; axis <= last; axis++) {
        ragged_axis inner = describe_axis(x, axis);
        bool is_uniform = merged.uniform_length != NULL && inner.uniform_length != NULL;
        merged = (ragged_axis){
            take_along(inner.splits, merged.splits, 0),
            is_uniform ? ir_size_multiply(merged.uniform_length, inner.uniform_length) : NULL};
    }
    return merged;
}

wf_tensor *items_at(wf_tensor *x, int axis) {
    for (; axis > 0 && x->ragged != NULL; axis--) {
        x = ragged_values(x);
    }
    return axis == 0 ? x : tensor_new(x->graph, merge_axes(x->node, 0, axis + 1));
}

wf_tensor *nest_like(wf_tensor *like, int axis, wf_tensor *items) {
    for (; axis > 0; axis--) {
        items = ragged_from_axis(items, describe_axis(like, axis));
    }
    return with_dense_tail(items);
}

wf_tensor *with_dense_tail(wf_tensor *x) {
    ragged_layout layout = layout_of(x);
    const ir_node *values = x->node;
    while (layout.count > 0 && layout.axes[layout.count - 1].uniform_length != NULL) {
        ragged_axis last = layout.axes[--layout.count];
        ir_shape front = {2, {row_count(last.splits), last.uniform_length}};
        ir_shape shape = join_shapes(&front, front.rank, &values->shape, 1);
        values = ir_reshape(values, &shape);
    }
    return layout.count == ragged_rank(x) ? x : ragged_new(x->graph, values, &layout);
}

wf_tensor *insert_unit_axis(wf_tensor *x, int axis) {
    if (x->ragged == NULL || axis > ragged_rank(x)) {
        const ir_node *values = ir_insert_axis(x->node, axis - ragged_rank(x));
        return with_flat_values(x, tensor_new(x->graph, values));
    }
    const ir_size *one = ir_size_constant(context_of(x), 1);
    if (axis == 0) {
        return ragged_from_axis(x, uniform_axis(x->graph->ir, one, item_count(x, 0)));
    }
    ragged_axis unit = uniform_axis(x->graph->ir, item_count(x, axis - 1), one);
    return nest_like(x, axis - 1, ragged_from_axis(items_at(x, axis - 1), unit));
}

wf_tensor *wf_ragged_merge_dims(wf_tensor *x, int outer_axis, int inner_axis) {
    BEGIN_OP_ACCEPTING(ACCEPT_RAGGED, x);
    int first = resolve_axis(x, outer_axis);
    int last = resolve_axis(x, inner_axis);
    if (first > last) {
        FAIL_INVALID(x, "axis %d of %s comes after axis %d", first, type_of(x), last);
    }
    wf_tensor *items = wf_identity(items_at(x, last));
    return first == 0
               ? items
               : nest_like(x, first - 1, ragged_from_axis(items, merged_axis(x, first, last)));
}

// Matching --------------------------------------------------------------------------------------

// The same tensor, with `rows` as the name of its first size. `zero` is 0 when the graph runs.
static wf_tensor *rename_rows(wf_tensor *x, const ir_size *zero, const ir_size *rows) {
    if (x->ragged == NULL) {
        return tensor_new(x->graph, ir_slice_axis(x->node, 0, zero, rows, NULL));
    }
    ragged_layout layout = layout_of(x);
    layout.axes[0].splits =
        ir_slice_axis(layout.axes[0].splits, 0, zero, ir_size_offset(rows, 1), NULL);
    // Nothing may read the splits again, so the values also wait for whatever decides `zero`.
    const ir_node *values = ir_slice_axis(x->node, 0, zero, x->node->shape.sizes[0], NULL);
    return ragged_new(x->graph, values, &layout);
}

// x, given that one of its sizes is `wanted`.
static wf_tensor *require_size(wf_tensor *x, const ir_size *size, const wanted_axis *wanted) {
    static const char differ[] = "%s: axis %d has the sizes %Z and %Z";
    const ir_size *other = wanted->axis.uniform_length;
    ragged_layout layout = layout_of(x);
    for (int i = 0; i < layout.count; i++) {
        layout.axes[i].splits = require_equal(layout.axes[i].splits, size, other, differ,
                                              wanted->mismatch, wanted->number, other, size);
    }
    const ir_node *values =
        require_equal(x->node, size, other, differ, wanted->mismatch, wanted->number, other, size);
    return ragged_new(x->graph, values, &layout);
}

wf_tensor *require_rows(wf_tensor *x, const ir_size *rows, const char *mismatch) {
    if (item_count(x, 0) == rows) {
        return x;
    }
    wanted_axis wanted = {.axis.uniform_length = rows, .mismatch = mismatch};
    return rename_rows(require_size(x, item_count(x, 0), &wanted),
                       ir_size_constant(rows->context, 0), rows);
}

// 0, as a size that is known only once every row has been found to fit. Conditions on sizes are
// checked as early as they can be, so without it two unequal totals would be reported, and not the
// row that causes them. It also keeps anything from being read before the check.
static const ir_size *zero_if_rows_fit(const ir_node *fits, const wanted_axis *wanted) {
    const char *cause = ir_format(fits->graph->context,
                                  "%s: along axis %d, row {} has the length {} in only one of them",
                                  wanted->mismatch, wanted->number);
    const ir_node *lengths = ir_check(fits, row_lengths(wanted->axis.splits), cause, NULL);
    const ir_node *least = ir_reduce(lengths, IR_COMBINE_MINIMUM, 0);
    return ir_as_size(ir_binary(IR_MINIMUM, least, ir_splat_like(least, 0)));
}

wf_tensor *require_row_lengths(wf_tensor *x, const wanted_axis *wanted) {
    ragged_axis own = describe_axis(x, 1);
    wf_tensor *items = items_at(x, 1);
    if (own.uniform_length != NULL && wanted->axis.uniform_length != NULL) {
        items = require_size(items, own.uniform_length, wanted);
    } else if (own.splits != wanted->axis.splits) {
        const ir_node *fits =
            ir_binary(IR_EQUAL, row_lengths(own.splits), row_lengths(wanted->axis.splits));
        return rename_rows(items, zero_if_rows_fit(fits, wanted), wanted->count);
    }
    return require_rows(items, wanted->count, wanted->mismatch);
}

wf_tensor *stretch_dense_rows(wf_tensor *x, const wanted_axis *wanted) {
    const ir_node *splits = wanted->axis.splits;
    const ir_node *lengths = row_lengths(splits);
    const ir_size *width = x->node->shape.sizes[1];
    const ir_node *widths = splat_size(lengths, width);
    const ir_node *fits = ir_binary(IR_OR, ir_binary(IR_EQUAL, widths, lengths),
                                    ir_binary(IR_EQUAL, widths, ir_splat_like(widths, 1)));
    wf_tensor *items = items_at(x, 1);
    // The number of items waits for the check too, since the gather requires that there are some.
    const ir_size *zero = zero_if_rows_fit(fits, wanted);
    items = rename_rows(items, zero, ir_size_add(item_count(items, 0), zero));
    const ir_node *rows = row_ids(splits, wanted->count);
    const ir_node *is_single = ir_binary(IR_EQUAL, splat_size(rows, width), ir_splat_like(rows, 1));
    const ir_node *sources =
        ir_select(is_single, rows, ir_iota(splits->graph, WF_INT64, wanted->count));
    return tensor_new(x->graph, take_along(items->node, sources, 0));
}

wf_tensor *items_matching(wf_tensor *x, wf_tensor *like, int axis, const char *mismatch) {
    x = require_rows(x, item_count(like, 0), mismatch);
    for (int i = 1; i <= axis; i++) {
        wanted_axis wanted = {describe_axis(like, i), item_count(items_at(like, i), 0), i,
                              mismatch};
        x = require_row_lengths(x, &wanted);
    }
    return x;
}
