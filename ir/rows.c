#include "ir/rows.h"

#include "ir/axes.h"
#include "ir/build.h"

const ir_size *row_count(const ir_node *splits) {
    return ir_size_offset(splits->shape.sizes[0], -1);
}

static const ir_node *splits_from(const ir_node *splits, int64_t first) {
    return ir_slice_axis(splits, 0, ir_size_constant(splits->graph->context, first),
                         row_count(splits), NULL);
}

const ir_node *row_starts(const ir_node *splits) {
    return splits_from(splits, 0);
}

const ir_node *row_ends(const ir_node *splits) {
    return splits_from(splits, 1);
}

const ir_node *row_lengths(const ir_node *splits) {
    return ir_binary(IR_SUBTRACT, row_ends(splits), row_starts(splits));
}

const ir_node *splits_of_ids(const ir_node *ids, const ir_size *rows) {
    return ir_call(ids->graph, IR_ROUTINE_ROW_SPLITS, ids, NULL, ir_size_offset(rows, 1));
}

const ir_node *splits_of_lengths(const ir_node *lengths) {
    ir_graph *graph = lengths->graph;
    const ir_node *zero =
        ir_splat(graph, WF_INT64, &(ir_shape){1, {ir_size_constant(graph->context, 1)}}, 0);
    const ir_node *ends = ir_scan(ir_cast(lengths, WF_INT64), IR_COMBINE_SUM, 0, false);
    return ir_concat((const ir_node *[]){zero, ends}, 2, 0);
}

const ir_node *row_ids(const ir_node *splits, const ir_size *count) {
    return ir_call(splits->graph, IR_ROUTINE_ROW_IDS, splits, NULL, count);
}

const ir_node *positions_in_rows(const ir_node *splits, const ir_size *count) {
    return ir_binary(IR_SUBTRACT, ir_iota(splits->graph, WF_INT64, count),
                     repeat_for_rows(row_starts(splits), splits, count));
}

const ir_node *repeat_for_rows(const ir_node *per_row, const ir_node *splits,
                               const ir_size *count) {
    return take_along(per_row, row_ids(splits, count), 0);
}

const ir_node *reduce_each_row(const ir_node *values, const ir_node *splits, ir_combiner combiner) {
    ir_shape shape = ir_shape_replace(&values->shape, 0, row_count(splits));
    return ir_segment(values, spread_along(row_starts(splits), &shape, 0),
                      spread_along(row_ends(splits), &shape, 0), combiner, 0);
}
