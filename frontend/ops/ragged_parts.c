// The public functions that make a ragged tensor from parts, which they validate, and return them.
#include "frontend/ops/indices.h"
#include "frontend/ops/ragged.h"
#include "ir/build.h"

// Making ----------------------------------------------------------------------------------------

static const ir_node *partition_operand(wf_tensor *values, wf_tensor *partition, const char *what) {
    expect_rank_at_least(values, 1, "the values");
    expect_kind(partition, WF_DENSE, what);
    expect_rank(partition, 1, what);
    return index_operand(partition, what);
}

wf_tensor *wf_ragged_from_row_splits(wf_tensor *values, wf_tensor *row_splits) {
    BEGIN_OP_ACCEPTING(ACCEPT_RAGGED, values, row_splits);
    const ir_node *splits = partition_operand(values, row_splits, "the row splits");
    return ragged_from_splits(values, check_splits(splits, axis_size(values, 0), "row split"));
}

wf_tensor *wf_ragged_from_row_lengths(wf_tensor *values, wf_tensor *row_lengths) {
    BEGIN_OP_ACCEPTING(ACCEPT_RAGGED, values, row_lengths);
    const ir_node *lengths = partition_operand(values, row_lengths, "the row lengths");
    return ragged_from_splits(values, check_lengths(lengths, axis_size(values, 0)));
}

wf_tensor *wf_ragged_from_row_ids(wf_tensor *values, wf_tensor *row_ids,
                                  const wf_ragged_row_ids_options *options) {
    BEGIN_OP_ACCEPTING(ACCEPT_RAGGED, values, row_ids);
    const ir_node *ids = partition_operand(values, row_ids, "the row ids");
    const ir_size *count = axis_size(values, 0);
    ids = require_shape(ids, &(ir_shape){1, {count}}, "there are %Z row ids for %Z values",
                        ids->shape.sizes[0], count);
    const ir_size *rows = options != NULL && options->nrows != NULL
                              ? resolve_size(values->graph, WF_SIZE(options->nrows), "nrows")
                              : NULL;
    return ragged_from_splits(values, check_row_ids(ids, rows));
}

wf_tensor *wf_ragged_with_flat_values(wf_tensor *x, wf_tensor *flat_values) {
    BEGIN_OP_ACCEPTING(ACCEPT_RAGGED, x, flat_values);
    expect_kind(x, WF_RAGGED, "x");
    expect_kind(flat_values, WF_DENSE, "the flat values");
    expect_rank_at_least(flat_values, 1, "the flat values");
    const ir_node *values = flat_values->node;
    ir_shape shape = ir_shape_replace(&values->shape, 0, x->node->shape.sizes[0]);
    values = require_shape(values, &shape, "%T cannot replace the flat values %T", values, x->node);
    return with_flat_values(x, tensor_new(x->graph, values));
}

// Taking apart ----------------------------------------------------------------------------------

int wf_ragged_rank(const wf_tensor *x) {
    return x == NULL ? 0 : ragged_rank(x);
}

static const ragged_axis *outer_axis(const wf_tensor *x) {
    expect_kind(x, WF_RAGGED, "x");
    return &x->ragged->axes[0];
}

wf_tensor *wf_ragged_values(wf_tensor *x) {
    BEGIN_OP_ACCEPTING(ACCEPT_RAGGED, x);
    expect_kind(x, WF_RAGGED, "x");
    return ragged_values(x);
}

wf_tensor *wf_ragged_flat_values(wf_tensor *x) {
    BEGIN_OP_ACCEPTING(ACCEPT_RAGGED, x);
    expect_kind(x, WF_RAGGED, "x");
    return flat_values(x);
}

wf_tensor *wf_ragged_row_splits(wf_tensor *x) {
    BEGIN_OP_ACCEPTING(ACCEPT_RAGGED, x);
    return tensor_new(x->graph, outer_axis(x)->splits);
}

wf_tensor *wf_ragged_row_lengths(wf_tensor *x, int axis) {
    BEGIN_OP_ACCEPTING(ACCEPT_RAGGED, x);
    expect_kind(x, WF_RAGGED, "x");
    axis = resolve_axis(x, axis);
    if (axis == 0) {
        FAIL_INVALID(x, "axis 0 of %s has no rows: its size is wf_ragged_nrows()", type_of(x));
    }
    ragged_layout layout = layout_of(with_ragged_rank(x, axis));
    layout.count = axis - 1;
    return ragged_new(x->graph, row_lengths(layout.axes[axis - 1].splits), &layout);
}

wf_tensor *wf_ragged_row_ids(wf_tensor *x) {
    BEGIN_OP_ACCEPTING(ACCEPT_RAGGED, x);
    const ragged_axis *axis = outer_axis(x);
    return tensor_new(x->graph, rows_of_items(axis, item_count(x, 1)));
}

wf_tensor *wf_ragged_nrows(wf_tensor *x) {
    BEGIN_OP_ACCEPTING(ACCEPT_RAGGED, x);
    return size_tensor(x->graph, WF_INT64, row_count(outer_axis(x)->splits));
}

wf_tensor *wf_ragged_bounding_shape(wf_tensor *x) {
    BEGIN_OP_ACCEPTING(ACCEPT_RAGGED, x);
    ir_shape shape = bounding_shape(x);
    ir_shape vector = {1, {ir_size_constant(context_of(x), shape.rank)}};
    return tensor_new(x->graph, ir_sizes(x->graph->ir, WF_INT64, &vector, shape.sizes));
}
