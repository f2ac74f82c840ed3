// Gathers and scatters. Each flattens its indices to one position for each slice, checks them, and
// only then repeats them along the axes of the slice.
#include "frontend/ops/indices.h"
#include "frontend/ops/ragged_pieces.h"
#include "ir/build.h"

// Gathering -------------------------------------------------------------------------------------

// The indices with the sizes of `params` along their first `batch_dims` axes.
static const ir_node *match_batches(const ir_node *params, const ir_node *indices, int batch_dims) {
    ir_shape shape = join_shapes(&params->shape, batch_dims, &indices->shape, batch_dims);
    return require_shape(indices, &shape, "the first %d sizes of %T and %T differ", batch_dims,
                         params, indices);
}

// Indices of any shape, laid out as the gather primitive wants them for these values.
static const ir_node *spread_indices(const ir_node *values, const ir_node *indices, int axis,
                                     int batch_dims) {
    indices = merge_axes(indices, batch_dims, indices->shape.rank);
    ir_shape shape = ir_shape_replace(&values->shape, axis, indices->shape.sizes[batch_dims]);
    while (indices->shape.rank < shape.rank) {
        int rank = indices->shape.rank;
        indices = ir_insert_axis(indices, rank <= axis ? batch_dims : rank);
    }
    return ir_broadcast(indices, &shape);
}

// A gather's result with the axes of the indices in place of its one.
static const ir_node *unflatten_gathered(const ir_node *gathered, const ir_node *indices, int axis,
                                         int batch_dims) {
    ir_shape front = join_shapes(&gathered->shape, axis, &indices->shape, batch_dims);
    ir_shape shape = join_shapes(&front, front.rank, &gathered->shape, axis + 1);
    return ir_reshape(gathered, &shape);
}

wf_tensor *wf_gather(wf_tensor *params, wf_tensor *indices, int axis,
                     const wf_gather_options *options) {
    BEGIN_OP_ACCEPTING(ACCEPT_RAGGED, params, indices);
    const ir_node *positions = index_operand(indices, "the indices");
    expect_rank_at_least(params, 1, "params");
    axis = resolve_axis(params, axis);
    int asked = options != NULL ? options->batch_dims : 0;
    int batch_dims = asked < 0 ? asked + wf_tensor_rank(indices) : asked;
    if (batch_dims < 0 || batch_dims > wf_tensor_rank(indices) || batch_dims > axis) {
        FAIL_INVALID(params, "batch_dims cannot be %d with axis %d and indices %s", asked, axis,
                     type_of(indices));
    }
    if (any_is_ragged(OPERANDS(params, indices))) {
        return gather_ragged(params, indices, axis, batch_dims);
    }
    const ir_node *values = params->node;
    const ir_size *bound = values->shape.sizes[axis];
    const ir_node *rows = batch_dims == 0 ? as_row_ids(params->graph, positions, bound) : NULL;
    positions = rows != NULL ? rows
                             : check_each_in_range(match_batches(values, positions, batch_dims),
                                                   bound, "index {}");
    const ir_node *spread = spread_indices(values, positions, axis, batch_dims);
    // As in TensorFlow, slices with no elements may come from an empty axis.
    values = require_at_most(values, has_elements(context_of(params), &spread->shape), bound,
                             "index 0 is out of range, since axis %d of %T is empty", axis, values);
    const ir_node *gathered = ir_gather(values, spread, axis);
    return tensor_new(params->graph, unflatten_gathered(gathered, positions, axis, batch_dims));
}

// Coordinates -----------------------------------------------------------------------------------

// How many axes of `target` after the first `batch_dims` each of the indices runs along.
static int coordinate_count(wf_tensor *target, wf_tensor *indices, int batch_dims) {
    const ir_shape *shape = &indices->node->shape;
    int64_t count =
        known_size(indices->graph, shape->sizes[shape->rank - 1], "the last size of the indices");
    if (count > target->node->shape.rank - batch_dims) {
        FAIL_INVALID(target, "the indices %s have more coordinates than %s has axes%s",
                     type_of(indices), type_of(target), batch_dims > 0 ? " after its batches" : "");
    }
    return (int)count;
}

// For each index, its row-major position among axes of these sizes. One out of range fails, or if
// it is to be ignored gives -1.
static const ir_node *flatten_coordinates(const ir_node *indices, const ir_size *const *sizes,
                                          bool ignore_bad) {
    ir_graph *graph = indices->graph;
    ir_context *context = graph->context;
    int last = indices->shape.rank - 1;
    int count = (int)ir_size_constant_part(indices->shape.sizes[last]);
    ir_shape shape = ir_shape_remove(&indices->shape, last);
    wf_dtype dtype = count == 1 ? indices->dtype : WF_INT64;
    const ir_node *position = ir_splat(graph, dtype, &shape, 0);
    const ir_node *is_valid = ir_splat(graph, WF_BOOL, &shape, true);
    for (int i = 0; i < count; i++) {
        const ir_node *column = ir_slice_axis(indices, last, ir_size_constant(context, i),
                                              ir_size_constant(context, 1), NULL);
        column = ir_remove_axis(column, last);
        if (ignore_bad) {
            is_valid = ir_binary(IR_AND, is_valid, index_is_in_range(column, sizes[i]));
        } else {
            const char *what = ir_format(context, "coordinate %d of index {}", i);
            column = check_in_range(column, sizes[i], what);
        }
        column = ir_cast(column, dtype);
        const ir_node *size = ir_broadcast(ir_size_scalar(graph, dtype, sizes[i]), &shape);
        position =
            i == 0 ? column : ir_binary(IR_ADD, ir_binary(IR_MULTIPLY, position, size), column);
    }
    return ignore_bad ? ir_select(is_valid, position, ir_splat_like(position, -1)) : position;
}

wf_tensor *wf_gather_nd(wf_tensor *params, wf_tensor *indices,
                        const wf_gather_nd_options *options) {
    BEGIN_OP(params, indices);
    ir_context *context = context_of(params);
    options = options != NULL ? options : &(wf_gather_nd_options){0};
    const ir_node *coordinates = index_operand(indices, "the indices");
    expect_rank_at_least(params, 1, "params");
    expect_rank_at_least(indices, 1, "the indices");
    int axis = options->batch_dims;
    if (axis < 0 || axis >= coordinates->shape.rank || axis >= params->node->shape.rank) {
        FAIL_INVALID(params, "batch_dims cannot be %d for %s and indices %s", axis, type_of(params),
                     type_of(indices));
    }
    int count = coordinate_count(params, indices, axis);
    const ir_node *values = params->node;
    const ir_node *positions =
        flatten_coordinates(match_batches(values, coordinates, axis), values->shape.sizes + axis,
                            options->ignore_bad_indices);
    values = require_at_most(values, has_elements(context, &positions->shape),
                             ir_shape_count(context, &values->shape),
                             "no index is in range, since %T is empty", values);
    values = merge_axes(values, axis, axis + count);
    const ir_node *spread = spread_indices(values, positions, axis, axis);
    const ir_node *gathered = ir_gather(values, spread, axis);
    if (options->ignore_bad_indices) {
        const ir_node *is_bad = ir_binary(IR_LESS, spread, ir_splat_like(spread, 0));
        gathered = ir_select(is_bad, ir_splat_like(gathered, 0), gathered);
    }
    return tensor_new(params->graph, unflatten_gathered(gathered, positions, axis, axis));
}

// Scattering ------------------------------------------------------------------------------------

// The indices of a scatter. If their last size is symbolic, the ranks tell what it must be.
static wf_tensor *with_known_depth(wf_tensor *tensor, wf_tensor *indices, wf_tensor *updates) {
    const ir_node *node = indices->node;
    int last = node->shape.rank - 1;
    int depth = tensor->node->shape.rank - (updates->node->shape.rank - last);
    if (ir_size_is_constant(node->shape.sizes[last], NULL)) {
        return indices;
    }
    const ir_size *size = ir_size_constant(context_of(tensor), depth < 0 ? 0 : depth);
    ir_shape shape = ir_shape_replace(&node->shape, last, size);
    return tensor_new(tensor->graph,
                      require_shape(node, &shape, "the indices %T do not fit %T and updates %T",
                                    node, tensor->node, updates->node));
}

static wf_tensor *scatter_slices(wf_tensor *tensor, wf_tensor *indices, wf_tensor *updates,
                                 ir_combiner combiner, const wf_scatter_options *options) {
    ir_context *context = context_of(tensor);
    match_dtypes(&tensor, &updates, IR_ANY_DTYPE);
    expect_rank_at_least(tensor, 1, "the result");
    expect_rank_at_least(indices, 1, "the indices");
    indices = with_known_depth(tensor, indices, updates);
    const ir_node *coordinates = index_operand(indices, "the indices");
    int count = coordinate_count(tensor, indices, 0);
    // A vector could be one index or several, and TensorFlow takes it as neither.
    expect_rank_at_least(indices, count > 0 ? 2 : 1, "the indices");
    const ir_node *initial = tensor->node;
    const ir_node *positions = flatten_coordinates(coordinates, initial->shape.sizes,
                                                   options != NULL && options->ignore_bad_indices);
    int rank = positions->shape.rank;
    ir_shape wanted = join_shapes(&positions->shape, rank, &initial->shape, count);
    const ir_node *values = require_shape(
        updates->node, &wanted, "the updates of %T at indices %T must have the shape %S, not %S",
        initial, indices->node, &wanted, &updates->node->shape);
    values = require_at_most(values, has_elements(context, &coordinates->shape),
                             ir_shape_count(context, &initial->shape),
                             "no index is in range, since %T is empty", initial);
    if (initial->dtype == WF_BOOL && combiner == IR_COMBINE_SUM) {
        combiner = IR_COMBINE_MAXIMUM;
    }
    const ir_node *rows =
        scatter_rows(merge_axes(initial, 0, count), merge_axes(positions, 0, rank),
                     merge_axes(values, 0, rank), combiner);
    return tensor_new(tensor->graph, ir_reshape(rows, &initial->shape));
}

wf_tensor *wf_tensor_scatter_nd_update(wf_tensor *tensor, wf_tensor *indices, wf_tensor *updates,
                                       const wf_scatter_options *options) {
    BEGIN_OP(tensor, indices, updates);
    return scatter_slices(tensor, indices, updates, IR_COMBINE_LAST, options);
}

wf_tensor *wf_tensor_scatter_nd_add(wf_tensor *tensor, wf_tensor *indices, wf_tensor *updates,
                                    const wf_scatter_options *options) {
    BEGIN_OP(tensor, indices, updates);
    return scatter_slices(tensor, indices, updates, IR_COMBINE_SUM, options);
}

wf_tensor *wf_scatter_nd(wf_tensor *indices, wf_tensor *updates, wf_sizes shape,
                         const wf_scatter_options *options) {
    BEGIN_OP(indices, updates);
    wf_tensor *zeros = wf_zeros(updates->graph, updates->node->dtype, shape);
    return wf_tensor_scatter_nd_add(zeros, indices, updates, options);
}
