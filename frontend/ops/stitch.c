// Operations that make a new tensor by sending each row to the place that its index names.
#include "frontend/ops/indices.h"
#include "ir/build.h"

// The data of one piece as rows, which must have the sizes of those in `first` unless that is NULL.
static const ir_node *stitched_rows(wf_tensor *data, const ir_node *indices, const ir_node *first) {
    int rank = indices->shape.rank;
    expect_rank_at_least(data, rank, "the data");
    ir_shape shape = first == NULL ? join_shapes(&indices->shape, rank, &data->node->shape, rank)
                                   : join_shapes(&indices->shape, rank, &first->shape, 1);
    const ir_node *rows =
        require_shape(data->node, &shape, "the data for indices %T must have the shape %S, not %S",
                      indices, &shape, &data->node->shape);
    return merge_axes(rows, 0, rank);
}

wf_tensor *wf_dynamic_stitch(wf_list indices, wf_list data) {
    BEGIN_OP_RETURNING(call_failure(&call), graph_of_either(data, indices), indices);
    wf_graph *graph = call.graph;
    ir_context *context = graph->ir->context;
    if (data.items == NULL && data.count > 0) {
        ir_fail(context, WF_INVALID_ARGUMENT, "the items of the data are NULL");
    }
    if (indices.count != data.count) {
        ir_fail(context, WF_INVALID_ARGUMENT, "there are %zu tensors of indices, but %zu of data",
                indices.count, data.count);
    }
    for (size_t i = 0; i < data.count; i++) {
        tensor_check(graph, data.items[i]);
    }
    wf_dtype dtype = common_dtype(data);
    wf_dtype index_type = common_dtype(indices);
    const ir_node **positions = IR_NEW_ARRAY(context, const ir_node *, data.count);
    const ir_node **rows = IR_NEW_ARRAY(context, const ir_node *, data.count);
    for (size_t i = 0; i < data.count; i++) {
        const ir_node *own = index_operand(with_dtype(indices.items[i], index_type), "the indices");
        rows[i] = stitched_rows(with_dtype(data.items[i], dtype), own, rows[0]);
        own = check_not_negative(own, ir_format(context, "index {} of piece %zu", i));
        positions[i] = merge_axes(own, 0, own->shape.rank);
    }
    const ir_node *all_positions = ir_concat(positions, data.count, 0);
    ir_shape shape = ir_shape_replace(&rows[0]->shape, 0, rows_to_hold(all_positions));
    return tensor_new(graph, scatter_rows(ir_splat(graph->ir, dtype, &shape, 0), all_positions,
                                          ir_concat(rows, data.count, 0), IR_COMBINE_LAST));
}

wf_tensor *wf_invert_permutation(wf_tensor *x) {
    BEGIN_OP(x);
    const ir_node *targets = index_operand(x, "a permutation");
    expect_rank(x, 1, "a permutation");
    ir_graph *graph = targets->graph;
    const ir_size *length = targets->shape.sizes[0];
    targets = check_in_range(targets, length, "element {}");
    // The last update wins, so going backwards leaves the first source of each target.
    const ir_node *sources = ir_iota(graph, index_dtype(length), length);
    const ir_node *inverse = scatter_rows(ir_splat_like(sources, 0), reverse_axis(targets, 0),
                                          reverse_axis(sources, 0), IR_COMBINE_LAST);
    const ir_node *is_first = ir_binary(IR_EQUAL, take_along(inverse, targets, 0), sources);
    targets = ir_check(is_first, targets, "element {} is {}, which repeats an earlier one", NULL);
    // The least target is 0. Adding it makes each element of the result depend on every check.
    const ir_node *least = ir_broadcast(ir_reduce(targets, IR_COMBINE_MINIMUM, 0), &targets->shape);
    inverse = ir_binary(IR_ADD, ir_cast(inverse, least->dtype), least);
    return tensor_new(x->graph, ir_cast(inverse, x->node->dtype));
}
