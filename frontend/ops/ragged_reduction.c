// The innermost ragged axes are reduced row by row, and any before a kept axis with a scatter.
#include "frontend/ops/ragged_reduction.h"

#include "frontend/gradients/custom.h"
#include "frontend/ops/indices.h"
#include "frontend/ops/ragged_axes.h"
#include "ir/build.h"

// Keeps an axis whose rows are combined: each item goes to its position in the longer row.
// The first axis that is kept has one row, and so is no longer ragged.
static void overlay_rows(wf_graph *graph, grouping *groups, ragged_axis own, const ir_size *items,
                         bool is_first_kept) {
    const ir_size *rows = groups->count;
    const ir_size *length = own.uniform_length;
    ragged_axis merged = {0};
    if (length == NULL) {
        const ir_node *zeros = ir_splat(graph->ir, WF_INT64, &(ir_shape){1, {rows}}, 0);
        merged.splits = splits_of_lengths(
            scatter_rows(zeros, groups->ids, row_lengths(own.splits), IR_COMBINE_MAXIMUM));
        groups->count = last_split(graph, merged.splits);
        length = is_first_kept ? groups->count : NULL;
    }
    if (length != NULL) {
        merged = uniform_axis(graph->ir, rows, length);
        groups->count = ir_size_multiply(rows, length);
    }
    const ir_node *starts = take_along(merged.splits, groups->ids, 0);
    groups->ids = runs_from(starts, own.splits, items);
    groups->layout.axes[groups->layout.count++] = merged;
}

grouping group_items(wf_tensor *x, const wf_axes *axes, int last) {
    ir_graph *graph = x->graph->ir;
    const ir_size *one = ir_size_constant(graph->context, 1);
    grouping groups = {.count = item_count(x, 0)};
    bool keeps_none = axes_contain(axes, 0);
    if (keeps_none) {
        groups.ids = ir_splat(graph, WF_INT64, &(ir_shape){1, {groups.count}}, 0);
        groups.count = one;
    }
    for (int axis = 1; axis <= last; axis++) {
        ragged_axis own = x->ragged->axes[axis - 1];
        const ir_size *items = item_count(x, axis);
        if (axes_contain(axes, axis)) {
            groups.ids = groups.ids == NULL ? rows_of_items(&own, items)
                                            : repeat_for_rows(groups.ids, own.splits, items);
            groups.layout.axes[groups.layout.count++] = uniform_axis(graph, groups.count, one);
        } else if (groups.ids != NULL) {
            overlay_rows(x->graph, &groups, own, items, keeps_none);
            keeps_none = false;
        } else {
            groups.layout.axes[groups.layout.count++] = own;
            groups.count = items;
        }
    }
    return groups;
}

// The last axis before the dense inner ones that is not reduced, or -1.
static int last_kept_axis(const wf_tensor *x, const wf_axes *axes) {
    int axis = ragged_rank(x);
    while (axis >= 0 && axes_contain(axes, axis)) {
        axis--;
    }
    return axis;
}

// Reductions ------------------------------------------------------------------------------------

// One result for each item at an axis, from all the flat values that lie within it.
static const ir_node *reduce_items(wf_tensor *x, int axis, const ir_node *values,
                                   ir_combiner combiner) {
    const ir_node *splits = merged_axis(x, axis + 1, ragged_rank(x)).splits;
    const ir_node *results = reduce_each_row(values, splits, combiner);
    uint64_t empty = empty_group_bits(values->dtype, combiner);
    if (!ir_dtype_is(values->dtype, IR_FLOAT) ||
        empty == ir_identity_bits(combiner, values->dtype)) {
        return results;
    }
    const ir_node *has_values = ir_binary(IR_LESS, row_starts(splits), row_ends(splits));
    return ir_select(spread_along(has_values, &results->shape, 0), results,
                     ir_splat(values->graph, values->dtype, &results->shape, empty));
}

static const ir_node *combine_groups(wf_graph *graph, const grouping *groups, const ir_node *values,
                                     ir_combiner combiner) {
    if (combiner == IR_COMBINE_PRODUCT) {
        // A scatter has no complex product.
        wf_size count = WF_SIZE(size_tensor(graph, WF_INT64, groups->count));
        wf_tensor *ids = tensor_new(graph, groups->ids);
        return wf_unsorted_segment_prod(tensor_new(graph, values), ids, count)->node;
    }
    ir_shape shape = ir_shape_replace(&values->shape, 0, groups->count);
    uint64_t empty = empty_group_bits(values->dtype, combiner);
    return scatter_rows(ir_splat(graph->ir, values->dtype, &shape, empty), groups->ids, values,
                        combiner);
}

wf_tensor *reduce_ragged(wf_tensor *x, ir_combiner combiner, const wf_axes *axes) {
    int depth = ragged_rank(x);
    int kept = last_kept_axis(x, axes);
    const ir_node *values = x->node;
    for (int axis = values->shape.rank - 1; axis > 0; axis--) {
        values = axes_contain(axes, depth + axis) ? ir_reduce(values, combiner, axis) : values;
    }
    grouping groups = {0};
    if (kept < 0) {
        values = ir_reduce(values, combiner, 0);
    } else {
        values = kept < depth ? reduce_items(x, kept, values, combiner) : values;
        groups = group_items(x, axes, kept);
        values = groups.ids != NULL ? combine_groups(x->graph, &groups, values, combiner) : values;
    }
    for (int axis = groups.layout.count; axis < depth; axis++) {
        values = ir_insert_axis(values, 1);
    }
    return with_dense_tail(ragged_new(x->graph, values, &groups.layout));
}

// How many elements go into each result.
static wf_tensor *count_elements(wf_tensor *x, const wf_axes *axes) {
    int depth = ragged_rank(x);
    const ir_size *in_each_value = ir_size_constant(context_of(x), 1);
    for (int axis = depth + 1; axis < wf_tensor_rank(x); axis++) {
        if (axes_contain(axes, axis)) {
            in_each_value = ir_size_multiply(in_each_value, axis_size(x, axis));
        }
    }
    // The lengths of the last rows save a pass over the values.
    int counted = axes_contain(axes, depth) ? depth - 1 : depth;
    const ir_node *counts = counted < depth ? row_lengths(x->ragged->axes[counted].splits)
                                            : ir_splat(x->graph->ir, WF_INT64,
                                                       &(ir_shape){1, {item_count(x, depth)}}, 1);
    counts = ir_binary(IR_MULTIPLY, counts, splat_size(counts, in_each_value));
    while (counted + counts->shape.rank < wf_tensor_rank(x)) {
        counts = ir_insert_axis(counts, 1);
    }
    return wf_reduce_sum(nest_like(x, counted, tensor_new(x->graph, counts)), *axes, WF_KEEPDIMS);
}

wf_tensor *average_ragged(wf_tensor *x, const wf_axes *axes) {
    // As in TensorFlow, the mean of ragged integers is a float, of the dtype that division gives.
    x = ir_dtype_is(x->node->dtype, IR_INTEGER) ? wf_divide(x, number(x, 1)) : x;
    return wf_divide(reduce_ragged(x, IR_COMBINE_SUM, axes),
                     wf_cast(count_elements(x, axes), x->node->dtype));
}

wf_tensor *spread_reduction(wf_tensor *reduced, wf_tensor *x, wf_axes axes) {
    axes = resolve_axes(x, axes);
    int kept = last_kept_axis(x, &axes);
    const ir_node *ids = kept > 0 ? group_items(x, &axes, kept).ids : NULL;
    return ids == NULL ? reduced
                       : nest_like(x, kept, take_ragged_rows(items_at(reduced, kept), ids));
}

// Running totals --------------------------------------------------------------------------------

// A total over all the values, less that before each row, would be inexact and would let one row's
// NaN into the next. So a loop carries the total, and starts it afresh where a row begins.
static wf_list add_to_total(wf_list totals, wf_list elements, void *context) {
    bool is_product = *(const ir_combiner *)context == IR_COMBINE_PRODUCT;
    wf_tensor *value = elements.items[0];
    wf_tensor *total = (is_product ? wf_multiply : wf_add)(totals.items[0], value);
    return WF_LIST(wf_where(elements.items[1], value, total));
}

static const custom_rule running_sums_rule;

// The running totals within each run of equal ids.
static const ir_node *accumulate_runs(wf_graph *graph, const ir_node *values, const ir_node *ids,
                                      ir_combiner combiner, bool exclusive) {
    const ir_node *positions = ir_iota(graph->ir, WF_INT64, ids->shape.sizes[0]);
    const ir_node *is_first =
        ir_binary(IR_OR, ir_binary(IR_NOT_EQUAL, ids, previous_elements(ids)),
                  ir_binary(IR_EQUAL, positions, ir_splat_like(positions, 0)));
    ir_shape shape = ir_shape_remove(&values->shape, 0);
    wf_tensor *initial = tensor_new(graph, ir_splat(graph->ir, values->dtype, &shape, 0));
    wf_list elements = OPERANDS(tensor_new(graph, values), tensor_new(graph, is_first));
    wf_tensor *scanned =
        wf_scan_list(add_to_total, elements, OPERANDS(initial), &(wf_scan_options){&combiner})
            .items[0];
    if (combiner == IR_COMBINE_SUM) {
        scanned = with_gradient(scanned, &running_sums_rule,
                                OPERANDS(elements.items[0], tensor_new(graph, ids)));
    }
    const ir_node *totals = scanned->node;
    if (!exclusive) {
        return totals;
    }
    return ir_select(spread_along(is_first, &values->shape, 0),
                     ir_splat_like(values, combiner == IR_COMBINE_PRODUCT),
                     take_along(totals, previous_elements(positions), 0));
}

// The same sums from the other end. Unlike a loop's gradient, they need nothing to be kept.
static void running_sums_gradient(gradient_sweep *sweep, const custom_step *step) {
    const ir_node *sums =
        accumulate_runs(sweep_graph(sweep), reverse_axis(step->gradients[0], 0),
                        reverse_axis(step->arguments[1], 0), IR_COMBINE_SUM, false);
    add_gradient(sweep, step->arguments[0], reverse_axis(sums, 0));
}

static const custom_rule running_sums_rule = {"running_sums", running_sums_gradient, 1};

wf_tensor *accumulate_ragged(wf_tensor *x, ir_combiner combiner, int axis,
                             const wf_cumulative_options *options) {
    const ir_node *values = x->node;
    const ir_node *ids = group_items(x, &WF_AXES(axis), ragged_rank(x)).ids;
    IR_ASSERT(context_of(x), ids != NULL);
    const ir_node *order = NULL;
    if (axis < ragged_rank(x)) {
        order = ir_call(ids->graph, IR_ROUTINE_ORDER, ir_cast(ids, WF_UINT64), NULL,
                        ids->shape.sizes[0]);
        values = take_along(values, order, 0);
        ids = take_along(ids, order, 0);
    }
    if (options->reverse) {
        values = reverse_axis(values, 0);
        ids = reverse_axis(ids, 0);
    }
    const ir_node *totals = accumulate_runs(x->graph, values, ids, combiner, options->exclusive);
    totals = options->reverse ? reverse_axis(totals, 0) : totals;
    if (order != NULL) {
        totals = scatter_rows(ir_splat_like(totals, 0), order, totals, IR_COMBINE_LAST);
    }
    return ragged_new(x->graph, totals, x->ragged);
}
