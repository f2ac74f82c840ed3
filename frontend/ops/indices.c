#include "frontend/ops/indices.h"

#include <float.h>
#include <string.h>

#include "ir/build.h"
#include "ir/loops.h"
#include "ir/rows.h"

const ir_node *index_operand(wf_tensor *tensor, const char *what) {
    const ir_node *node = tensor->node;
    if (!ir_dtype_is(node->dtype, IR_INTEGER)) {
        FAIL_INVALID(tensor, "%s must be of an integer dtype, not %s", what, type_of(tensor));
    }
    if (node->dtype == WF_UINT64) {
        const ir_node *most = ir_splat(node->graph, WF_UINT64, &node->shape, INT64_MAX);
        node = ir_binary(IR_MINIMUM, node, most);
    }
    return ir_cast(node, ir_bits_highest(node->dtype) <= INT32_MAX ? WF_INT32 : WF_INT64);
}

const ir_node *index_is_below(const ir_node *indices, const ir_size *bound) {
    const ir_size *last = ir_size_offset(bound, -1);
    if (indices->dtype == WF_INT32) {
        last = ir_size_minimum(last, ir_size_constant(bound->context, INT32_MAX));
    }
    return ir_binary(IR_LESS_EQUAL, indices, splat_size(indices, last));
}

const ir_node *index_is_in_range(const ir_node *indices, const ir_size *bound) {
    // Read as unsigned, a negative index is above every other.
    if (indices->dtype == WF_INT32) {
        bound = ir_size_minimum(bound, ir_size_constant(bound->context, (int64_t)INT32_MAX + 1));
    }
    indices = ir_cast(indices, ir_dtype_of(IR_UNSIGNED, wf_dtype_size(indices->dtype)));
    return ir_binary(IR_LESS, indices, splat_size(indices, bound));
}

const ir_size *has_elements(ir_context *context, const ir_shape *shape) {
    return ir_size_minimum(ir_shape_count(context, shape), ir_size_constant(context, 1));
}

const ir_node *check_each_in_range(const ir_node *indices, const ir_size *bound, const char *what) {
    const char *cause = ir_format(bound->context, "%s is {}, which is not in [0, {})", what);
    return ir_check(index_is_in_range(indices, bound), indices, cause, bound);
}

const ir_node *check_in_range(const ir_node *indices, const ir_size *bound, const char *what) {
    ir_context *context = bound->context;
    const char *position = strstr(what, "{}");
    const char *first =
        ir_format(context, "%.*s0%s", (int)(position - what), what, position + strlen("{}"));
    indices = require_at_most(indices, has_elements(context, &indices->shape), bound,
                              "%s is out of range, since the axis is empty", first);
    return check_each_in_range(indices, bound, what);
}

const ir_node *check_not_negative(const ir_node *indices, const char *what) {
    const char *cause = ir_format(indices->graph->context, "%s is {}, which is negative", what);
    const ir_node *is_valid = ir_binary(IR_LESS_EQUAL, ir_splat_like(indices, 0), indices);
    return ir_check(is_valid, indices, cause, NULL);
}

const ir_size *rows_to_hold(const ir_node *indices) {
    ir_context *context = indices->graph->context;
    const ir_node *flat = merge_axes(indices, 0, indices->shape.rank);
    const ir_size *last = ir_as_size(ir_reduce(flat, IR_COMBINE_MAXIMUM, 0));
    return ir_size_offset(ir_size_maximum(last, ir_size_constant(context, -1)), 1);
}

void remember_splits(wf_graph *graph, const ir_node *ids, const ir_node *splits) {
    if (splits->op == IR_CALL && !ir_size_is_constant(row_count(splits), NULL)) {
        ir_map_put(graph->ir->context, &graph->splits_of_ids, &ids->id, sizeof(ids->id), splits);
    }
}

const ir_node *as_row_ids(const wf_graph *graph, const ir_node *ids, const ir_size *bound) {
    const ir_node *splits = ir_map_get(&graph->splits_of_ids, &ids->id, sizeof(ids->id));
    bool matches = splits != NULL && row_count(splits) == bound &&
                   ir_scope_is_within(graph->ir->scope, splits->scope);
    return matches ? row_ids(splits, ids->shape.sizes[0]) : NULL;
}

const ir_node *previous_elements(const ir_node *vector) {
    // A gather shifts them with no copy.
    const ir_size *length = vector->shape.sizes[0];
    const ir_node *positions = ir_iota(vector->graph, index_dtype(length), length);
    const ir_node *one = ir_splat_like(positions, 1);
    positions = ir_binary(IR_SUBTRACT, ir_binary(IR_MAXIMUM, positions, one), one);
    return take_along(vector, positions, 0);
}

uint64_t empty_group_bits(wf_dtype dtype, ir_combiner combiner) {
    if (combiner == IR_COMBINE_SUM || combiner == IR_COMBINE_PRODUCT) {
        return ir_bits_from_double(ir_dtype_part(dtype), combiner == IR_COMBINE_PRODUCT);
    }
    bool is_minimum = combiner == IR_COMBINE_MINIMUM;
    if (ir_dtype_is(dtype, IR_FLOAT)) {
        double greatest = dtype == WF_FLOAT32 ? FLT_MAX : DBL_MAX;
        return ir_bits_from_double(dtype, is_minimum ? greatest : -greatest);
    }
    return is_minimum ? ir_bits_highest(dtype) : ir_bits_lowest(dtype);
}

const ir_node *scatter_rows(const ir_node *initial, const ir_node *indices, const ir_node *updates,
                            ir_combiner combiner) {
    return ir_scatter(initial, spread_along(indices, &updates->shape, 0), updates, combiner, 0);
}
