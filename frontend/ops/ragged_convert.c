// Between ragged tensors and dense or sparse ones. Each result is gathered, so threads share the
// work evenly however the rows differ.
#include "frontend/gradients/custom.h"
#include "frontend/ops/indices.h"
#include "frontend/ops/ragged.h"
#include "frontend/ops/sparse.h"
#include "ir/build.h"

// A scalar, or a tensor that broadcasts to one of the flat values, as one of them.
static const ir_node *as_flat_value(wf_tensor *value, const ir_node *values, int first_axis,
                                    const char *what) {
    ir_shape shape = join_shapes(&values->shape, 0, &values->shape, first_axis);
    const ir_node *node = with_dtype(value, values->dtype)->node;
    return require_broadcast(node, &shape, "%s %T does not broadcast to the shape of a value, %S",
                             what, node, &shape);
}

// The elements of `table` at indices of any shape, which take the place of its first axis.
static const ir_node *look_up(const ir_node *table, const ir_node *indices) {
    int rank = indices->shape.rank;
    ir_shape shape = join_shapes(&indices->shape, rank, &table->shape, 1);
    ir_shape spread = shape;
    for (int axis = 0; axis < rank - 1; axis++) {
        table = ir_insert_axis(table, 0);
    }
    spread.sizes[rank - 1] = table->shape.sizes[rank - 1];
    while (indices->shape.rank < shape.rank) {
        indices = ir_insert_axis(indices, indices->shape.rank);
    }
    return ir_gather(ir_broadcast(table, &spread), ir_broadcast(indices, &shape), rank - 1);
}

// That of its primitives would have a copy of the table for each row of the indices.
static void look_up_gradient(gradient_sweep *sweep, const custom_step *step) {
    const ir_node *indices = step->arguments[1];
    int rank = indices->shape.rank;
    add_scattered_gradient(
        sweep, step->arguments[0],
        (scattered_term){merge_axes(indices, 0, rank), merge_axes(step->gradients[0], 0, rank), 0});
}

static const custom_rule look_up_rule = {"look_up", look_up_gradient, 1};

// To dense --------------------------------------------------------------------------------------

static ir_shape dense_shape(wf_tensor *x, const wf_sizes *asked) {
    ir_shape shape = bounding_shape(x);
    if (asked->count == 0) {
        return shape;
    }
    size_vector sizes = resolve_sizes(x->graph, asked, "the shape");
    if (sizes.count != (size_t)shape.rank) {
        FAIL_INVALID(x, "the shape must have %d sizes for %s, not %zu", shape.rank, type_of(x),
                     sizes.count);
    }
    for (int axis = 0; axis < shape.rank; axis++) {
        shape.sizes[axis] = size_or_default(x->graph, sizes.items[axis], shape.sizes[axis]);
    }
    return shape;
}

// For each position of the dense result's leading axes, its flat value. At each axis, the item
// after the last stands for padding: its row is empty, and its value is the default.
static const ir_node *padded_items(const wf_tensor *x, const ir_shape *shape) {
    ir_graph *graph = x->graph->ir;
    const ir_node *items = require_valid_shape(ir_scalar(graph, WF_INT64, 0), shape);
    ir_shape leading = {1, {shape->sizes[0]}};
    items =
        ir_binary(IR_ADD, ir_broadcast(items, &leading), ir_iota(graph, WF_INT64, shape->sizes[0]));
    items = ir_binary(IR_MINIMUM, items, splat_size(items, item_count(x, 0)));
    for (int axis = 1; axis <= ragged_rank(x); axis++) {
        const ir_node *splits = x->ragged->axes[axis - 1].splits;
        const ir_node *next = ir_binary(IR_ADD, items, ir_splat_like(items, 1));
        next = ir_binary(IR_MINIMUM, next, splat_size(next, row_count(splits)));
        leading = ir_shape_insert(&leading, axis, shape->sizes[axis]);
        const ir_node *starts =
            ir_broadcast(ir_insert_axis(look_up(splits, items), axis), &leading);
        const ir_node *ends = ir_broadcast(ir_insert_axis(look_up(splits, next), axis), &leading);
        items = ir_binary(IR_ADD, starts, axis_indices(graph, WF_INT64, &leading, axis));
        items = ir_select(ir_binary(IR_LESS, items, ends), items,
                          splat_size(items, item_count(x, axis)));
    }
    return items;
}

wf_tensor *wf_ragged_to_dense(wf_tensor *x, const wf_ragged_to_dense_options *options) {
    BEGIN_OP_ACCEPTING(ACCEPT_RAGGED, x);
    options = options != NULL ? options : &(wf_ragged_to_dense_options){0};
    expect_rank_at_least(x, 1, "x");
    wf_tensor *padding = options->default_value;
    if (padding == NULL) {
        padding = tensor_new(x->graph, ir_scalar(x->graph->ir, x->node->dtype, 0));
    }
    tensor_check(x->graph, padding);
    const ir_node *filler = as_flat_value(padding, x->node, 1, "the default value");
    const ir_node *values =
        ir_concat((const ir_node *[]){x->node, ir_insert_axis(filler, 0)}, 2, 0);
    ir_shape shape = dense_shape(x, &options->shape);
    for (int axis = 0; axis < filler->shape.rank; axis++) {
        values =
            require_equal(values, filler->shape.sizes[axis], shape.sizes[ragged_rank(x) + 1 + axis],
                          "the shape %S cannot change that of a value, %S", &shape, &filler->shape);
    }
    wf_tensor *items = tensor_new(x->graph, padded_items(x, &shape));
    return with_gradient(tensor_new(x->graph, look_up(values, items->node)), &look_up_rule,
                         OPERANDS(tensor_new(x->graph, values), items));
}

// From dense ------------------------------------------------------------------------------------

// For x[rows, width, ...], where each row's padding starts.
static const ir_node *lengths_before_padding(wf_graph *graph, const ir_node *x,
                                             wf_tensor *padding) {
    tensor_check(graph, padding);
    const ir_node *value = as_flat_value(padding, x, 2, "the padding");
    const ir_node *differs = wf_not_equal(tensor_new(graph, x), tensor_new(graph, value))->node;
    const ir_node *ends = axis_indices(graph->ir, WF_INT64, &x->shape, 1);
    ends =
        ir_select(differs, ir_binary(IR_ADD, ends, ir_splat_like(ends, 1)), ir_splat_like(ends, 0));
    for (int axis = x->shape.rank - 1; axis > 0; axis--) {
        ends = ir_remove_axis(ir_reduce(ends, IR_COMBINE_MAXIMUM, axis), axis);
    }
    return ends;
}

// x[rows, ...] with as many of its next axes cut as there are vectors of lengths.
static wf_tensor *cut_rows(wf_tensor *x, wf_list lengths) {
    ragged_layout layout = {0};
    const ir_node *values = x->node;
    const ir_node *items = ir_iota(values->graph, WF_INT64, values->shape.sizes[0]);
    for (size_t i = 0; i < lengths.count; i++) {
        tensor_check(x->graph, lengths.items[i]);
        const ir_node *kept = ir_cast(index_operand(lengths.items[i], "the lengths"), WF_INT64);
        kept = require_shape(kept, &items->shape, "expected the lengths of %Z rows, not %T",
                             items->shape.sizes[0], lengths.items[i]->node);
        const ir_node *width = splat_size(items, values->shape.sizes[1]);
        kept = ir_binary(IR_MAXIMUM, ir_binary(IR_MINIMUM, kept, width), ir_splat_like(kept, 0));
        const ir_node *splits = splits_of_lengths(kept);
        layout.axes[layout.count++] = (ragged_axis){splits};
        items =
            runs_from(ir_binary(IR_MULTIPLY, items, width), splits, last_split(x->graph, splits));
        values = merge_axes(values, 0, 2);
    }
    return ragged_new(x->graph, take_along(values, items, 0), &layout);
}

wf_tensor *wf_ragged_from_dense(wf_tensor *x, const wf_ragged_from_dense_options *options) {
    BEGIN_OP(x);
    options = options != NULL ? options : &(wf_ragged_from_dense_options){0};
    wf_list lengths = options->lengths;
    if (lengths.count > 0 && options->padding != NULL) {
        FAIL_INVALID(x, "give either lengths or padding, not both");
    }
    if (lengths.count > WF_MAX_RANK || (lengths.count > 0 && lengths.items == NULL)) {
        FAIL_INVALID(x, "the list of %zu vectors of lengths is too long or NULL", lengths.count);
    }
    int cut_axes = lengths.count > 0 ? (int)lengths.count : 1;
    int rank = options->ragged_rank != 0 ? options->ragged_rank : cut_axes;
    if (rank < cut_axes || rank >= wf_tensor_rank(x)) {
        FAIL_INVALID(x, "the ragged rank is %d, but must be at least %d and less than that of %s",
                     rank, cut_axes, type_of(x));
    }
    wf_tensor *outer = with_ragged_rank(x, rank - cut_axes);
    wf_tensor *rows = flat_values(outer);
    if (options->padding != NULL) {
        lengths = WF_LIST(
            tensor_new(x->graph, lengths_before_padding(x->graph, rows->node, options->padding)));
    }
    if (lengths.count > 0) {
        return with_flat_values(outer, cut_rows(rows, lengths));
    }
    rows = with_ragged_rank(rows, 1);
    return with_flat_values(outer,
                            ragged_from_splits(flat_values(rows), rows->ragged->axes[0].splits));
}

// Sparse ----------------------------------------------------------------------------------------

wf_tensor *wf_ragged_to_sparse(wf_tensor *x) {
    BEGIN_OP_ACCEPTING(ACCEPT_RAGGED, x);
    expect_kind(x, WF_RAGGED, "x");
    ir_shape shape = bounding_shape(x);
    x = with_ragged_rank(x, shape.rank - 1);
    const ir_node *columns[WF_MAX_RANK] = {0};
    const ir_node *items = ir_iota(x->graph->ir, WF_INT64, x->node->shape.sizes[0]);
    for (int axis = shape.rank - 1; axis > 0; axis--) {
        const ragged_axis *division = &x->ragged->axes[axis - 1];
        const ir_node *rows = rows_of_items(division, item_count(x, axis));
        rows = axis == shape.rank - 1 ? rows : take_along(rows, items, 0);
        columns[axis] = ir_binary(IR_SUBTRACT, items, take_along(division->splits, rows, 0));
        items = rows;
    }
    columns[0] = items;
    const ir_node *indices = sparse_indices_of_columns(columns, shape.rank);
    return sparse_new(x->graph, (sparse_parts){indices, x->node, shape, .is_ordered = true});
}

// The rows of values that must fill them from the left, in order.
static const ir_node *check_no_gaps(const ir_node *rows, const ir_node *columns) {
    const ir_node *zero = ir_splat_like(rows, 0);
    const ir_node *is_first =
        ir_binary(IR_EQUAL, ir_iota(rows->graph, WF_INT64, rows->shape.sizes[0]), zero);
    const ir_node *before = ir_select(is_first, ir_splat_like(rows, -1), previous_elements(rows));
    const ir_node *following =
        ir_binary(IR_ADD, previous_elements(columns), ir_splat_like(rows, 1));
    const ir_node *expected = ir_select(ir_binary(IR_EQUAL, before, rows), following, zero);
    rows = ir_check(ir_binary(IR_LESS_EQUAL, before, rows), rows,
                    "sparse index {} is out of order: use wf_sparse_reorder()", NULL);
    return ir_check(ir_binary(IR_EQUAL, columns, expected), rows,
                    "sparse index {} is not the next in its row, and a ragged row has no gaps",
                    NULL);
}

wf_tensor *wf_ragged_from_sparse(wf_tensor *x) {
    BEGIN_OP_ACCEPTING(ACCEPT_ANY, x);
    sparse_parts parts = sparse_parts_of(x);
    expect_rank_at_least(x, 2, "x");
    int last = parts.dense_shape.rank - 1;
    ragged_layout layout = {0};
    const ir_size *count = parts.dense_shape.sizes[0];
    const ir_node *rows = sparse_column(parts.indices, 0);
    for (int axis = 1; axis < last; axis++) {
        const ir_node *column = sparse_column(parts.indices, axis);
        const ir_node *lengths =
            scatter_rows(ir_splat(x->graph->ir, WF_INT64, &(ir_shape){1, {count}}, 0), rows,
                         ir_binary(IR_ADD, column, ir_splat_like(column, 1)), IR_COMBINE_MAXIMUM);
        const ir_node *splits = check_lengths(lengths, NULL);
        layout.axes[layout.count++] = (ragged_axis){splits};
        rows = ir_binary(IR_ADD, take_along(splits, rows, 0), column);
        count = last_split(x->graph, splits);
    }
    rows = check_no_gaps(rows, sparse_column(parts.indices, last));
    layout.axes[layout.count++] = (ragged_axis){splits_of_ids(rows, count)};
    return ragged_new(x->graph, parts.values, &layout);
}
