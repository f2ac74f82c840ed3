// Segment reductions. Sorted ids become the bounds of row loops, and the others a scatter.
#include "frontend/ops/indices.h"
#include "frontend/ops/mean.h"
#include "ir/build.h"
#include "ir/rows.h"

// Rows, and the segment of each.
typedef struct grouping {
    wf_graph *graph;
    const ir_node *rows;
    const ir_node *ids; // a checked vector
    const ir_size *count;
    // Only for sorted ids: where each segment starts, and then where the last one ends.
    const ir_node *splits;
} grouping;

// Grouping --------------------------------------------------------------------------------------

static grouping group_rows(wf_tensor *data, wf_tensor *segment_ids) {
    const ir_node *ids = index_operand(segment_ids, "the segment ids");
    int rank = ids->shape.rank;
    expect_rank_at_least(data, rank, "the data");
    ir_shape shape = join_shapes(&data->node->shape, rank, &ids->shape, rank);
    ids = require_shape(ids, &shape, "the shape of %T must start with that of the segment ids %T",
                        data->node, segment_ids->node);
    return (grouping){data->graph, merge_axes(data->node, 0, rank), merge_axes(ids, 0, rank)};
}

static void limit_segments(grouping *groups, wf_size num_segments) {
    const ir_size *count = resolve_size(groups->graph, num_segments, "num_segments");
    const ir_node *ids =
        require_at_least(groups->ids, count, 0, "num_segments is %Z, which is negative", count);
    groups->ids = ir_check(index_is_below(ids, count), ids,
                           "segment id {} is {}, which is not in [0, {})", count);
    groups->count = count;
    // No check runs for an empty result, unless a size waits for it.
    if (ir_size_is(count, 0) && ir_fixed_count(groups->rows) != 0) {
        groups->rows = require_equal(groups->rows, rows_to_hold(groups->ids), count,
                                     "a segment id is not negative, but there are no segments");
    }
}

static grouping group_unsorted(wf_tensor *data, wf_tensor *segment_ids, wf_size num_segments) {
    grouping groups = group_rows(data, segment_ids);
    limit_segments(&groups, num_segments);
    return groups;
}

// The first id, and then the others, each checked against the one before it.
typedef struct sorted_ids {
    const ir_node *pieces[2];
} sorted_ids;

static sorted_ids check_sorted(const ir_node *ids) {
    const ir_size *length = ids->shape.sizes[0];
    const ir_size *zero = ir_size_constant(length->context, 0);
    const ir_size *taken = ir_size_minimum(length, ir_size_constant(length->context, 1));
    const ir_size *others = ir_size_subtract(length, taken);
    const ir_node *first = ir_slice_axis(ids, 0, zero, taken, NULL);
    const ir_node *later = ir_slice_axis(ids, 0, taken, others, NULL);
    const ir_node *rises =
        ir_binary(IR_LESS_EQUAL, ir_slice_axis(ids, 0, zero, others, NULL), later);
    first = check_not_negative(first, "segment id {}");
    return (sorted_ids){
        {first, ir_check(rises, later,
                         "segment id {} is followed by {}, but the ids must be sorted", NULL)}};
}

// The number of segments. It is read from the checked ids, so that a bad one is reported before
// anything is sized by it.
static const ir_size *count_sorted(sorted_ids checked) {
    const ir_node *greatest[] = {ir_reduce(checked.pieces[0], IR_COMBINE_MAXIMUM, 0), NULL};
    greatest[1] = ir_reduce(checked.pieces[1], IR_COMBINE_MAXIMUM, 0);
    return rows_to_hold(ir_binary(IR_MAXIMUM, greatest[0], greatest[1]));
}

// The same for constant ids, or NULL.
static const ir_size *count_constant(const ir_node *ids) {
    int64_t length = ir_fixed_count(ids);
    uint64_t last =
        ids->op == IR_CONSTANT && length > 0 ? ir_bits_load(ids->dtype, ids->data, length - 1) : 0;
    bool is_known =
        ids->op == IR_CONSTANT && length > 0 && ir_bits_to_integer(ids->dtype, last) >= 0;
    return is_known ? rows_to_hold(ir_scalar(ids->graph, ids->dtype, last)) : NULL;
}

static const ir_node *find_splits(const ir_node *keys, const ir_size *count) {
    const ir_node *queries = ir_iota(keys->graph, WF_INT64, ir_size_offset(count, 1));
    return ir_call(keys->graph, IR_ROUTINE_COUNT_BELOW, keys, ir_cast(queries, keys->dtype), NULL);
}

// `num_segments` may be NULL.
static grouping group_sorted(wf_tensor *data, wf_tensor *segment_ids, wf_tensor *num_segments) {
    expect_rank(segment_ids, 1, "the segment ids");
    grouping groups = group_rows(data, segment_ids);
    sorted_ids checked = check_sorted(groups.ids);
    groups.count = count_constant(groups.ids);
    if (num_segments == NULL && groups.count == NULL) {
        groups.count = count_sorted(checked);
        groups.splits = splits_of_ids(groups.ids, groups.count);
        // A gather knows the ids as they were before their length was made that of the data.
        remember_splits(groups.graph, index_operand(segment_ids, "the segment ids"), groups.splits);
        return groups;
    }
    groups.ids = ir_concat(checked.pieces, IR_COUNT(checked.pieces), 0);
    if (num_segments != NULL) {
        limit_segments(&groups, WF_SIZE(num_segments));
    }
    groups.splits = splits_of_ids(groups.ids, groups.count);
    return groups;
}

// Puts the rows of each segment together, in their order. Those with negative ids come last, as one
// more segment, since splits must cover every row.
static void sort_groups(grouping *groups) {
    const ir_node *keys = ir_cast(ir_cast(groups->ids, WF_INT64), WF_UINT64);
    const ir_node *order = ir_call(keys->graph, IR_ROUTINE_ORDER, keys, NULL, keys->shape.sizes[0]);
    groups->rows = take_along(groups->rows, order, 0);
    const ir_node *pieces[] = {find_splits(take_along(keys, order, 0), groups->count), NULL};
    pieces[1] = ir_insert_axis(ir_size_scalar(keys->graph, WF_INT64, keys->shape.sizes[0]), 0);
    groups->splits = ir_concat(pieces, IR_COUNT(pieces), 0);
}

// Reducing --------------------------------------------------------------------------------------

static const ir_node *reduce_sorted(const grouping *groups, const ir_node *rows,
                                    ir_combiner combiner) {
    const ir_node *result = reduce_each_row(rows, groups->splits, combiner);
    if (combiner == IR_COMBINE_MINIMUM || combiner == IR_COMBINE_MAXIMUM) {
        const ir_node *has_any =
            ir_binary(IR_LESS, row_starts(groups->splits), row_ends(groups->splits));
        return ir_select(spread_along(has_any, &result->shape, 0), result,
                         ir_splat_like(result, 0));
    }
    return result;
}

static const ir_node *reduce_rows(const grouping *groups, const ir_node *rows,
                                  ir_combiner combiner) {
    if (groups->splits != NULL) {
        return reduce_sorted(groups, rows, combiner);
    }
    ir_shape shape = ir_shape_replace(&rows->shape, 0, groups->count);
    uint64_t empty = empty_group_bits(rows->dtype, combiner);
    return scatter_rows(ir_splat(rows->graph, rows->dtype, &shape, empty), groups->ids, rows,
                        combiner);
}

static wf_tensor *reduce_segments(grouping groups, ir_combiner combiner, unsigned classes) {
    expect_dtype(tensor_new(groups.graph, groups.rows), classes);
    return tensor_new(groups.graph, reduce_rows(&groups, groups.rows, combiner));
}

static wf_tensor *sum_over_segments(wf_tensor *rows, const void *groups) {
    return tensor_new(rows->graph, reduce_rows(groups, rows->node, IR_COMBINE_SUM));
}

static const ir_node *segment_lengths(const grouping *groups) {
    if (groups->splits != NULL) {
        return row_lengths(groups->splits);
    }
    const ir_node *ones = ir_splat(groups->graph->ir, WF_INT64, &groups->ids->shape, 1);
    return reduce_rows(groups, ones, IR_COMBINE_SUM);
}

static wf_tensor *average_segments(grouping groups) {
    const ir_node *lengths = segment_lengths(&groups);
    lengths = ir_binary(IR_MAXIMUM, lengths, ir_splat_like(lengths, 1));
    ir_shape shape = ir_shape_replace(&groups.rows->shape, 0, groups.count);
    summation how = {sum_over_segments, &groups,
                     tensor_new(groups.graph, spread_along(lengths, &shape, 0)),
                     groups.rows->shape.sizes[0]};
    return mean_of(tensor_new(groups.graph, groups.rows), &how);
}

// Sorted ids ------------------------------------------------------------------------------------

wf_tensor *wf_segment_sum(wf_tensor *data, wf_tensor *segment_ids) {
    BEGIN_OP(data, segment_ids);
    return reduce_segments(group_sorted(data, segment_ids, NULL), IR_COMBINE_SUM, IR_NUMBER);
}

wf_tensor *wf_segment_prod(wf_tensor *data, wf_tensor *segment_ids) {
    BEGIN_OP(data, segment_ids);
    return reduce_segments(group_sorted(data, segment_ids, NULL), IR_COMBINE_PRODUCT, IR_NUMBER);
}

wf_tensor *wf_segment_min(wf_tensor *data, wf_tensor *segment_ids) {
    BEGIN_OP(data, segment_ids);
    return reduce_segments(group_sorted(data, segment_ids, NULL), IR_COMBINE_MINIMUM, IR_REAL);
}

wf_tensor *wf_segment_max(wf_tensor *data, wf_tensor *segment_ids) {
    BEGIN_OP(data, segment_ids);
    return reduce_segments(group_sorted(data, segment_ids, NULL), IR_COMBINE_MAXIMUM, IR_REAL);
}

wf_tensor *wf_segment_mean(wf_tensor *data, wf_tensor *segment_ids) {
    BEGIN_OP(data, segment_ids);
    return average_segments(group_sorted(data, segment_ids, NULL));
}

static grouping group_sparse(wf_tensor *data, wf_tensor *indices, wf_tensor *segment_ids,
                             const wf_sparse_segment_options *options) {
    expect_rank_at_least(data, 1, "the data");
    expect_rank(indices, 1, "the indices");
    expect_rank(segment_ids, 1, "the segment ids");
    const ir_node *positions = indices->node;
    const ir_size *length = positions->shape.sizes[0];
    const ir_size *id_count = segment_ids->node->shape.sizes[0];
    positions = require_equal(positions, length, id_count,
                              "there are %Z indices, but %Z segment ids", length, id_count);
    return group_sorted(wf_gather(data, tensor_new(data->graph, positions), 0, NULL), segment_ids,
                        options != NULL ? options->num_segments : NULL);
}

wf_tensor *wf_sparse_segment_sum(wf_tensor *data, wf_tensor *indices, wf_tensor *segment_ids,
                                 const wf_sparse_segment_options *options) {
    BEGIN_OP(data, indices, segment_ids);
    return reduce_segments(group_sparse(data, indices, segment_ids, options), IR_COMBINE_SUM,
                           IR_NUMBER);
}

wf_tensor *wf_sparse_segment_mean(wf_tensor *data, wf_tensor *indices, wf_tensor *segment_ids,
                                  const wf_sparse_segment_options *options) {
    BEGIN_OP(data, indices, segment_ids);
    return average_segments(group_sparse(data, indices, segment_ids, options));
}

// Ids in any order ------------------------------------------------------------------------------

wf_tensor *wf_unsorted_segment_sum(wf_tensor *data, wf_tensor *segment_ids, wf_size num_segments) {
    BEGIN_OP(data, segment_ids);
    return reduce_segments(group_unsorted(data, segment_ids, num_segments), IR_COMBINE_SUM,
                           IR_NUMBER);
}

wf_tensor *wf_unsorted_segment_prod(wf_tensor *data, wf_tensor *segment_ids, wf_size num_segments) {
    BEGIN_OP(data, segment_ids);
    grouping groups = group_unsorted(data, segment_ids, num_segments);
    if (!ir_dtype_is(data->node->dtype, IR_COMPLEX)) {
        return reduce_segments(groups, IR_COMBINE_PRODUCT, IR_NUMBER);
    }
    // A scatter has no complex product.
    sort_groups(&groups);
    const ir_node *products = reduce_rows(&groups, groups.rows, IR_COMBINE_PRODUCT);
    const ir_size *zero = ir_size_constant(context_of(data), 0);
    return tensor_new(data->graph, ir_slice_axis(products, 0, zero, groups.count, NULL));
}

wf_tensor *wf_unsorted_segment_min(wf_tensor *data, wf_tensor *segment_ids, wf_size num_segments) {
    BEGIN_OP(data, segment_ids);
    return reduce_segments(group_unsorted(data, segment_ids, num_segments), IR_COMBINE_MINIMUM,
                           IR_REAL);
}

wf_tensor *wf_unsorted_segment_max(wf_tensor *data, wf_tensor *segment_ids, wf_size num_segments) {
    BEGIN_OP(data, segment_ids);
    return reduce_segments(group_unsorted(data, segment_ids, num_segments), IR_COMBINE_MAXIMUM,
                           IR_REAL);
}

wf_tensor *wf_unsorted_segment_mean(wf_tensor *data, wf_tensor *segment_ids, wf_size num_segments) {
    BEGIN_OP(data, segment_ids);
    return average_segments(group_unsorted(data, segment_ids, num_segments));
}
