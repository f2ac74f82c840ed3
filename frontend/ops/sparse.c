// Making sparse tensors, taking them apart, and rearranging them.
#include "frontend/ops/sparse.h"

#include "frontend/ops/coordinates.h"
#include "frontend/ops/indices.h"
#include "ir/build.h"

// Parts -----------------------------------------------------------------------------------------

sparse_parts sparse_parts_of(const wf_tensor *x) {
    expect_kind(x, WF_SPARSE, "the operand");
    return (sparse_parts){x->sparse->indices, x->node, x->sparse->shape, x->sparse->is_ordered};
}

wf_tensor *sparse_new(wf_graph *graph, sparse_parts parts) {
    sparse_layout *layout = IR_NEW(graph->ir->context, sparse_layout);
    *layout = (sparse_layout){parts.indices, parts.dense_shape, parts.is_ordered};
    return tensor_laid_out(graph, parts.values, NULL, layout);
}

bool any_is_sparse(wf_list tensors) {
    bool is_any = false;
    for (size_t i = 0; i < tensors.count; i++) {
        is_any = is_any || tensors.items[i]->sparse != NULL;
    }
    return is_any;
}

const ir_node *sparse_shape_vector(const sparse_parts *parts) {
    ir_graph *graph = parts->values->graph;
    const ir_shape *shape = &parts->dense_shape;
    ir_shape vector = {1, {ir_size_constant(graph->context, shape->rank)}};
    return require_valid_shape(ir_sizes(graph, WF_INT64, &vector, shape->sizes), shape);
}

const ir_node *sparse_column(const ir_node *indices, int axis) {
    ir_context *context = indices->graph->context;
    return ir_remove_axis(ir_slice_axis(indices, 1, ir_size_constant(context, axis),
                                        ir_size_constant(context, 1), NULL),
                          1);
}

const ir_node *sparse_indices_of_columns(const ir_node *const *columns, int rank) {
    const ir_node *pieces[IR_MAX_RANK] = {0};
    for (int axis = 0; axis < rank; axis++) {
        pieces[axis] = ir_insert_axis(ir_cast(columns[axis], WF_INT64), 1);
    }
    return ir_concat(pieces, (size_t)rank, 1);
}

sparse_parts match_sparse_parts(wf_tensor *indices, wf_tensor *values,
                                const ir_shape *dense_shape) {
    expect_rank(indices, 2, "the sparse indices");
    expect_rank(values, 1, "the sparse values");
    const ir_node *given = ir_cast(index_operand(indices, "the sparse indices"), WF_INT64);
    const ir_size *count = merge_sizes(given->shape.sizes[0], values->node->shape.sizes[0]);
    const ir_node *vector = require_shape(values->node, &(ir_shape){1, {count}},
                                          "the indices %T and the values %T differ in number",
                                          indices->node, values->node);
    ir_shape shape = {2, {count, ir_size_constant(context_of(values), dense_shape->rank)}};
    given = require_shape(given, &shape, "the indices %T do not fit the values %T and rank %d",
                          indices->node, values->node, dense_shape->rank);
    return (sparse_parts){given, vector, *dense_shape};
}

sparse_parts check_sparse_parts(wf_graph *graph, sparse_parts parts) {
    coordinates points = coordinates_of(graph, parts.indices, &parts.dense_shape);
    points = check_coordinates(&points);
    parts.indices = indices_of(&points);
    parts.values = require_valid_shape(parts.values, &parts.dense_shape);
    return parts;
}

// Many operations read only some of the coordinates. This makes each depend on the checks of all.
static const ir_node *checked_as_a_whole(const coordinates *points) {
    coordinates tied = *points;
    const ir_node *is_valid =
        ir_splat(points->graph->ir, WF_BOOL, &(ir_shape){1, {points->count}}, true);
    for (int axis = 0; axis < tied.shape.rank; axis++) {
        is_valid = ir_binary(IR_AND, is_valid,
                             index_is_in_range(tied.columns[axis], tied.shape.sizes[axis]));
    }
    for (int axis = 0; axis < tied.shape.rank; axis++) {
        const ir_node *column = tied.columns[axis];
        tied.columns[axis] = ir_select(is_valid, column, ir_splat_like(column, 0));
    }
    return indices_of(&tied);
}

wf_tensor *wf_sparse_tensor(wf_tensor *indices, wf_tensor *values, wf_sizes dense_shape) {
    BEGIN_OP(indices, values);
    wf_graph *graph = values->graph;
    ir_shape shape = resolve_shape(graph, &dense_shape, "the dense shape");
    sparse_parts parts = check_sparse_parts(graph, match_sparse_parts(indices, values, &shape));
    coordinates points = coordinates_of(graph, parts.indices, &shape);
    parts.indices = checked_as_a_whole(&points);
    return sparse_new(graph, parts);
}

wf_tensor *wf_sparse_indices(wf_tensor *x) {
    BEGIN_OP_ACCEPTING(ACCEPT_ANY, x);
    return tensor_new(x->graph, sparse_parts_of(x).indices);
}

wf_tensor *wf_sparse_values(wf_tensor *x) {
    BEGIN_OP_ACCEPTING(ACCEPT_ANY, x);
    return tensor_new(x->graph, sparse_parts_of(x).values);
}

wf_tensor *wf_sparse_dense_shape(wf_tensor *x) {
    BEGIN_OP_ACCEPTING(ACCEPT_ANY, x);
    sparse_parts parts = sparse_parts_of(x);
    return tensor_new(x->graph, sparse_shape_vector(&parts));
}

wf_tensor *wf_sparse_with_values(wf_tensor *x, wf_tensor *values) {
    BEGIN_OP_ACCEPTING(ACCEPT_ANY, x, values);
    expect_kind(values, WF_DENSE, "the values");
    sparse_parts parts = sparse_parts_of(x);
    parts.values = require_shape(values->node, &x->node->shape, "the values %T cannot replace %T",
                                 values->node, x->node);
    return sparse_new(x->graph, parts);
}

// To and from dense tensors ---------------------------------------------------------------------

wf_tensor *wf_sparse_from_dense(wf_tensor *x) {
    BEGIN_OP(x);
    const ir_shape *shape = &x->node->shape;
    wf_tensor *elements = shape->rank == 0 ? wf_expand_dims(x, 0) : x;
    wf_tensor *mask = wf_not_equal(elements, wf_zeros_like(elements));
    const ir_node *indices = wf_where_indices(mask)->node;
    if (shape->rank == 0) {
        indices = indices_of(&(coordinates){x->graph, indices->shape.sizes[0]});
    }
    const ir_node *values = wf_boolean_mask(elements, mask, 0)->node;
    return sparse_new(x->graph, (sparse_parts){indices, values, *shape, .is_ordered = true});
}

static wf_tensor *to_dense(wf_graph *graph, const sparse_parts *parts,
                           const wf_sparse_to_dense_options *options) {
    options = options != NULL ? options : &(wf_sparse_to_dense_options){0};
    const ir_shape *shape = &parts->dense_shape;
    const ir_node *filler =
        optional_scalar(graph, options->default_value, parts->values->dtype, "the default value");
    const ir_node *dense = ir_broadcast(require_valid_shape(filler, shape), shape);
    coordinates points = coordinates_of(graph, parts->indices, shape);
    const ir_node *positions = stored_positions(&points);
    if (!options->skip_validation) {
        positions = ir_unary(IR_PACK, check_order(positions));
    }
    dense =
        scatter_rows(merge_axes(dense, 0, shape->rank), positions, parts->values, IR_COMBINE_LAST);
    return tensor_new(graph, ir_reshape(dense, shape));
}

wf_tensor *wf_sparse_tensor_to_dense(wf_tensor *x, const wf_sparse_to_dense_options *options) {
    BEGIN_OP_ACCEPTING(ACCEPT_ANY, x);
    sparse_parts parts = sparse_parts_of(x);
    return to_dense(x->graph, &parts, options);
}

wf_tensor *wf_sparse_to_dense(wf_tensor *sparse_indices, wf_sizes output_shape,
                              wf_tensor *sparse_values, const wf_sparse_to_dense_options *options) {
    BEGIN_OP(sparse_indices, sparse_values);
    wf_graph *graph = sparse_values->graph;
    ir_shape shape = resolve_shape(graph, &output_shape, "the output shape");
    while (sparse_indices->node->shape.rank < 2) {
        sparse_indices = wf_expand_dims(sparse_indices, -1);
    }
    if (options != NULL && options->default_value != NULL) {
        tensor_check(graph, options->default_value);
        wf_dtype dtype = common_dtype(OPERANDS(sparse_values, options->default_value));
        sparse_values = with_dtype(sparse_values, dtype);
    }
    if (sparse_values->node->shape.rank == 0) {
        ir_shape vector = {1, {sparse_indices->node->shape.sizes[0]}};
        sparse_values = tensor_new(graph, ir_broadcast(sparse_values->node, &vector));
    }
    sparse_parts parts =
        check_sparse_parts(graph, match_sparse_parts(sparse_indices, sparse_values, &shape));
    return to_dense(graph, &parts, options);
}

// Rearranging -----------------------------------------------------------------------------------

static sparse_parts in_order(const coordinates *points, const ir_node *values,
                             const ir_node *order) {
    coordinates sorted = take_coordinates(points, order);
    return (sparse_parts){indices_of(&sorted), take_along(values, order, 0), points->shape,
                          .is_ordered = true};
}

wf_tensor *wf_sparse_reorder(wf_tensor *x) {
    BEGIN_OP_ACCEPTING(ACCEPT_ANY, x);
    sparse_parts parts = sparse_parts_of(x);
    coordinates points = coordinates_of(x->graph, parts.indices, &parts.dense_shape);
    return sparse_new(x->graph, parts.is_ordered ? parts
                                                 : in_order(&points, parts.values,
                                                            sorted_order_if_needed(&points)));
}

wf_tensor *wf_sparse_transpose(wf_tensor *x, wf_axes permutation) {
    BEGIN_OP_ACCEPTING(ACCEPT_ANY, x);
    sparse_parts parts = sparse_parts_of(x);
    wf_axes axes = resolve_permutation(x, permutation);
    coordinates points = coordinates_of(x->graph, parts.indices, &parts.dense_shape);
    points = pick_axes(&points, axes);
    // A stable sort of ordered indices leaves in order any last axes that haven't changed theirs.
    int unsorted = axes.count;
    while (parts.is_ordered && unsorted > 0 &&
           (unsorted == axes.count || axes.items[unsorted - 1] < axes.items[unsorted])) {
        unsorted--;
    }
    coordinates keys = leading_axes(&points, unsorted);
    return sparse_new(x->graph, in_order(&points, parts.values, sorted_order(&keys)));
}
