// Ragged tensors whose rows are runs: of numbers, or of another tensor's items.
#include "frontend/ops/indices.h"
#include "frontend/ops/ragged.h"
#include "ir/build.h"

// Ranges ----------------------------------------------------------------------------------------

// Vectors with an element for each row.
typedef struct ranges {
    const ir_node *starts;
    const ir_node *limits;
    const ir_node *deltas;
} ranges;

// Unsigned, the distance between any two integers fits.
static const ir_node *count_integers(ranges rows) {
    const ir_node *falls = ir_binary(IR_LESS, rows.deltas, ir_splat_like(rows.deltas, 0));
    const ir_node *low = ir_select(falls, rows.limits, rows.starts);
    const ir_node *high = ir_select(falls, rows.starts, rows.limits);
    const ir_node *span = ir_binary(IR_SUBTRACT, ir_cast(high, WF_UINT64), ir_cast(low, WF_UINT64));
    const ir_node *zero = ir_splat_like(span, 0);
    const ir_node *one = ir_splat_like(span, 1);
    const ir_node *stride = ir_cast(rows.deltas, WF_UINT64);
    stride = ir_select(falls, ir_binary(IR_SUBTRACT, zero, stride), stride);
    const ir_node *steps = ir_binary(IR_DIVIDE, ir_binary(IR_SUBTRACT, span, one), stride);
    return ir_cast(ir_select(ir_binary(IR_LESS, low, high), ir_binary(IR_ADD, steps, one), zero),
                   WF_INT64);
}

// As in TensorFlow, it is computed in the range's own precision.
static const ir_node *count_floats(wf_graph *graph, ranges rows) {
    wf_tensor *steps = tensor_new(
        graph, ir_binary(IR_DIVIDE, ir_binary(IR_SUBTRACT, rows.limits, rows.starts), rows.deltas));
    wf_tensor *zero = number(steps, 0);
    steps = wf_where(wf_less(steps, zero), zero, wf_ceil(steps));
    wf_tensor *ends = wf_less(steps, number(steps, (double)INT64_MAX));
    return wf_to_int64(wf_where(ends, steps, number(steps, -1)))->node;
}

static const ir_node *range_lengths(wf_graph *graph, ranges rows) {
    const ir_node *lengths = ir_dtype_is(rows.starts->dtype, IR_FLOAT) ? count_floats(graph, rows)
                                                                       : count_integers(rows);
    const ir_node *zero = ir_splat_like(lengths, 0);
    const ir_node *moves = ir_binary(IR_NOT_EQUAL, rows.deltas, ir_splat_like(rows.deltas, 0));
    const ir_node *checked =
        ir_check(moves, ir_binary(IR_MAXIMUM, lengths, zero), "the delta of range {} is 0", NULL);
    return ir_check(ir_binary(IR_LESS_EQUAL, zero, ir_select(moves, lengths, zero)), checked,
                    "range {} has 2^63 elements or more, or a bound that is not finite", NULL);
}

static const ir_node *for_each_value(const ir_node *operand, const ir_node *per_row,
                                     const ir_node *splits, const ir_size *count) {
    return operand->shape.rank == 0 ? ir_broadcast(operand, &(ir_shape){1, {count}})
                                    : repeat_for_rows(per_row, splits, count);
}

static const ir_node *for_each_row(const ir_node *operand, const ir_shape *shape) {
    if (operand->shape.rank == 0) {
        return ir_broadcast(operand, shape);
    }
    return require_shape(operand, shape,
                         "the starts, limits and deltas must be as many, but have shapes %S and %S",
                         shape, &operand->shape);
}

wf_tensor *wf_ragged_range(wf_tensor *starts, wf_tensor *limits, wf_tensor *deltas) {
    BEGIN_OP(starts, limits, deltas);
    wf_graph *graph = starts->graph;
    wf_list operands = OPERANDS(starts, limits, deltas);
    wf_dtype dtype = common_dtype(operands);
    ir_shape shape = {1, {ir_size_constant(graph->ir->context, 1)}};
    for (size_t i = operands.count; i-- > 0;) {
        const wf_tensor *operand = operands.items[i];
        if (wf_tensor_rank(operand) > 1) {
            FAIL_INVALID(operand, "expected a scalar or a vector, not %s", type_of(operand));
        }
        shape = wf_tensor_rank(operand) == 1 ? operand->node->shape : shape;
    }
    starts = with_dtype(starts, dtype);
    deltas = with_dtype(deltas, dtype);
    expect_dtype(starts, IR_REAL);
    ranges rows = {for_each_row(starts->node, &shape),
                   for_each_row(with_dtype(limits, dtype)->node, &shape),
                   for_each_row(deltas->node, &shape)};
    const ir_node *splits = check_lengths(range_lengths(graph, rows), NULL);
    const ir_size *count = last_split(graph, splits);
    const ir_node *offsets =
        ir_binary(IR_MULTIPLY, ir_cast(positions_in_rows(splits, count), dtype),
                  for_each_value(deltas->node, rows.deltas, splits, count));
    const ir_node *values =
        ir_binary(IR_ADD, for_each_value(starts->node, rows.starts, splits, count), offsets);
    return ragged_from_splits(tensor_new(graph, values), splits);
}

// Gathers ---------------------------------------------------------------------------------------

const ir_node *runs_from(const ir_node *starts, const ir_node *splits, const ir_size *count) {
    const ir_node *shifts = ir_binary(IR_SUBTRACT, starts, row_starts(splits));
    return ir_binary(IR_ADD, repeat_for_rows(shifts, splits, count),
                     ir_iota(splits->graph, WF_INT64, count));
}

wf_tensor *take_ragged_rows(wf_tensor *x, const ir_node *rows) {
    ragged_layout layout = layout_of(x);
    const ir_node *items = rows;
    for (int i = 0; i < layout.count; i++) {
        ragged_axis *axis = &layout.axes[i];
        // The splits are never empty, as a gather's operand may not be.
        const ir_node *starts = take_along(axis->splits, items, 0);
        const ir_size *count = NULL;
        if (axis->uniform_length != NULL) {
            count = ir_size_multiply(items->shape.sizes[0], axis->uniform_length);
            *axis = uniform_axis(x->graph->ir, items->shape.sizes[0], axis->uniform_length);
        } else {
            const ir_node *next =
                ir_binary(IR_ADD, ir_cast(items, WF_INT64), ir_splat_like(starts, 1));
            axis->splits = splits_of_lengths(
                ir_binary(IR_SUBTRACT, take_along(axis->splits, next, 0), starts));
            count = last_split(x->graph, axis->splits);
        }
        items = runs_from(starts, axis->splits, count);
    }
    return ragged_new(x->graph, take_along(x->node, items, 0), &layout);
}

wf_tensor *wf_ragged_gather(wf_tensor *params, wf_tensor *indices) {
    BEGIN_OP_ACCEPTING(ACCEPT_RAGGED, params, indices);
    if (params->ragged == NULL) {
        return with_flat_values(indices, wf_gather(params, flat_values(indices), 0, NULL));
    }
    const ir_node *rows =
        check_in_range(index_operand(indices, "the indices"), axis_size(params, 0), "index {}");
    wf_tensor *taken = take_ragged_rows(params, merge_axes(rows, 0, rows->shape.rank));
    int rank = wf_tensor_rank(indices);
    return rank == 0 ? ragged_values(taken)
                     : with_flat_values(with_ragged_rank(indices, rank - 1), taken);
}
