// Arithmetic on sparse tensors.
#include "frontend/ops/indices.h"
#include "frontend/ops/ragged.h"
#include "frontend/ops/sparse.h"
#include "frontend/ops/sparse_sums.h"
#include "ir/build.h"

static coordinates points_of(const wf_tensor *x) {
    sparse_parts parts = sparse_parts_of(x);
    return coordinates_of(x->graph, parts.indices, &parts.dense_shape);
}

// Of the coordinates of x along these axes.
static index_order order_along(const wf_tensor *x, wf_axes axes) {
    bool are_leading = true;
    for (int i = 0; i < axes.count; i++) {
        are_leading = are_leading && axes.items[i] == i;
    }
    if (!x->sparse->is_ordered) {
        return ORDER_PROBABLY_RISING;
    }
    return are_leading ? ORDER_RISING : ORDER_ANY;
}

static const ir_node *sum_along(sparse_terms terms, const wf_tensor *x, wf_axes kept) {
    coordinates points = points_of(x);
    points = pick_axes(&points, kept);
    return sum_terms(terms, &points, order_along(x, kept));
}

static wf_axes first_axes(int count) {
    wf_axes axes = {0};
    for (; axes.count < count; axes.count++) {
        axes.items[axes.count] = axes.count;
    }
    return axes;
}

// Gives the values of one operand, and the other operand or its values, their common dtype.
static void match_values(wf_tensor *sparse, wf_tensor *other, const ir_node **values,
                         const ir_node **others) {
    wf_tensor *first = wf_sparse_values(sparse);
    wf_tensor *second = other->sparse != NULL ? flat_values(other) : other;
    match_dtypes(&first, &second, IR_NUMBER);
    *values = first->node;
    *others = second->node;
}

// x, given that the first `count` of its sizes broadcast to the last of the shape's.
static const ir_node *require_fits(const ir_node *x, int count, const ir_shape *shape) {
    static const char mismatch[] = "cannot broadcast %T to the sparse operand's %S";
    const ir_node *given = x;
    x = require_at_most(x, ir_size_constant(x->graph->context, count),
                        ir_size_constant(x->graph->context, shape->rank), mismatch, given, shape);
    for (int axis = 0; axis < count && count <= shape->rank; axis++) {
        x = require_broadcasts(x, given->shape.sizes[axis],
                               shape->sizes[shape->rank - count + axis], mismatch, given, shape);
    }
    return x;
}

// Elementwise -----------------------------------------------------------------------------------

static void expect_one_sparse(const wf_tensor *x, const wf_tensor *y) {
    if (x->sparse != NULL && y->sparse != NULL) {
        ir_fail(context_of(x), WF_UNIMPLEMENTED, "only one of %s and %s can be sparse", type_of(x),
                type_of(y));
    }
}

// The elements of a dense tensor, broadcast to the shape of a sparse one, at that one's indices. A
// scalar stays as it is.
static wf_tensor *dense_at_indices(wf_tensor *dense, const wf_tensor *sparse) {
    expect_kind(dense, WF_DENSE, "the other operand");
    const ir_shape *shape = &dense->node->shape;
    if (shape->rank == 0) {
        return dense;
    }
    coordinates points = points_of(sparse);
    if (shape->rank > points.shape.rank) {
        FAIL_INVALID(dense, "cannot broadcast %s to %s", type_of(dense), type_of(sparse));
    }
    const ir_node *flat =
        merge_axes(require_fits(dense->node, shape->rank, &points.shape), 0, shape->rank);
    return tensor_new(dense->graph, take_along(flat, positions_in(&points, shape), 0));
}

wf_tensor *multiply_sparse(wf_tensor *x, wf_tensor *y) {
    expect_one_sparse(x, y);
    wf_tensor *sparse = x->sparse != NULL ? x : y;
    wf_tensor *factors = dense_at_indices(x->sparse != NULL ? y : x, sparse);
    return wf_sparse_with_values(sparse, wf_multiply(wf_sparse_values(sparse), factors));
}

wf_tensor *divide_sparse(wf_tensor *x, wf_tensor *y) {
    if (y->sparse != NULL) {
        ir_fail(context_of(y), WF_UNIMPLEMENTED, "a sparse divisor such as %s is not supported",
                type_of(y));
    }
    return wf_sparse_with_values(x, wf_divide(wf_sparse_values(x), dense_at_indices(y, x)));
}

static wf_tensor *add_dense(wf_tensor *sparse, wf_tensor *dense) {
    expect_kind(dense, WF_DENSE, "the other operand");
    const ir_node *values = NULL;
    const ir_node *sums = NULL;
    match_values(sparse, dense, &values, &sums);
    coordinates points = points_of(sparse);
    const ir_shape *shape = &points.shape;
    sums = require_broadcast(require_valid_shape(sums, shape), shape,
                             "cannot broadcast %T to the sparse operand's %S", sums, shape);
    sums = scatter_rows(merge_axes(sums, 0, shape->rank), stored_positions(&points), values,
                        IR_COMBINE_SUM);
    return tensor_new(dense->graph, ir_reshape(sums, shape));
}

// The values of both, at the indices of both.
static sparse_parts join_entries(wf_tensor *a, wf_tensor *b) {
    const ir_node *values[] = {NULL, NULL};
    match_values(a, b, &values[0], &values[1]);
    const ir_shape *left = &a->sparse->shape;
    const ir_shape *right = &b->sparse->shape;
    if (left->rank != right->rank) {
        FAIL_INVALID(a, "shapes differ: %s and %s", type_of(a), type_of(b));
    }
    const ir_node *indices[] = {a->sparse->indices, b->sparse->indices};
    sparse_parts parts = {ir_concat(indices, IR_COUNT(indices), 0),
                          ir_concat(values, IR_COUNT(values), 0), merge_shapes(left, right)};
    for (int axis = 0; axis < left->rank; axis++) {
        parts.indices = require_equal(parts.indices, left->sizes[axis], right->sizes[axis],
                                      "shapes differ: %S and %S", left, right);
    }
    return parts;
}

static wf_tensor *add_sparse(wf_tensor *a, wf_tensor *b) {
    wf_graph *graph = a->graph;
    sparse_parts parts = join_entries(a, b);
    coordinates points = coordinates_of(graph, parts.indices, &parts.dense_shape);
    const ir_node *order = sorted_order(&points);
    points = take_coordinates(&points, order);
    wf_tensor *is_first = tensor_new(graph, ir_unary(IR_NOT, repeats_previous(&points)));
    const ir_node *starts = sparse_column(wf_where_indices(is_first)->node, 0);
    const ir_node *end = ir_insert_axis(ir_size_scalar(graph->ir, WF_INT64, points.count), 0);
    const ir_node *splits = ir_concat((const ir_node *[]){starts, end}, 2, 0);
    points = take_coordinates(&points, starts);
    const ir_node *sums =
        reduce_each_row(take_along(parts.values, order, 0), splits, IR_COMBINE_SUM);
    return sparse_new(graph,
                      (sparse_parts){indices_of(&points), sums, points.shape, .is_ordered = true});
}

wf_tensor *wf_sparse_add(wf_tensor *a, wf_tensor *b) {
    BEGIN_OP_ACCEPTING(ACCEPT_SPARSE, a, b);
    if (a->sparse != NULL && b->sparse != NULL) {
        return add_sparse(a, b);
    }
    return a->sparse != NULL ? add_dense(a, b) : add_dense(b, a);
}

wf_tensor *subtract_sparse(wf_tensor *x, wf_tensor *y) {
    // A weak scalar takes its dtype before it is negated.
    y = y->weak.kind != WEAK_NONE ? with_dtype(y, x->node->dtype) : y;
    return wf_sparse_add(x, wf_negative(y));
}

// Reductions ------------------------------------------------------------------------------------

wf_tensor *wf_sparse_reduce_sum(wf_tensor *x, wf_axes axes, const wf_reduce_options *options) {
    BEGIN_OP_ACCEPTING(ACCEPT_ANY, x);
    ir_shape shape = sparse_parts_of(x).dense_shape;
    expect_dtype(x, IR_NUMBER);
    axes = resolve_axes(x, axes);
    wf_axes kept = {0};
    for (int axis = 0; axis < shape.rank; axis++) {
        if (axes_contain(&axes, axis)) {
            shape.sizes[axis] = ir_size_constant(context_of(x), 1);
        } else {
            kept.items[kept.count++] = axis;
        }
    }
    const ir_node *sums = kept.count == 0
                              ? wf_reduce_sum(wf_sparse_values(x), WF_ALL_AXES, NULL)->node
                              : sum_along((sparse_terms){x->node}, x, kept);
    return tensor_new(x->graph,
                      options != NULL && options->keepdims ? ir_reshape(sums, &shape) : sums);
}

// Products --------------------------------------------------------------------------------------

typedef struct factor {
    wf_tensor *tensor;
    const char *name;
    bool transposed;
    bool conjugated;
} factor;

static factor factor_of(wf_tensor *x, const char *name, bool transpose, bool adjoint) {
    expect_rank_at_least(x, 2, name);
    if (transpose && adjoint) {
        FAIL_INVALID(x, "%s cannot be both transposed and adjoint", name);
    }
    return (factor){x, name, transpose || adjoint, adjoint};
}

static const ir_node *conjugated(const factor *x, const ir_node *node) {
    return x->conjugated ? wf_conj(tensor_new(x->tensor->graph, node))->node : node;
}

static const ir_node *multiply_sparse_by_dense(factor sparse, factor dense) {
    expect_kind(dense.tensor, WF_DENSE, dense.name);
    const ir_node *values = NULL;
    const ir_node *table = NULL;
    match_values(sparse.tensor, dense.tensor, &values, &table);
    table = conjugated(&dense, dense.transposed ? ir_transpose_matrices(table) : table);

    // Each has the batch axes, and then one of the matrices' two.
    coordinates points = points_of(sparse.tensor);
    int batch_rank = points.shape.rank - 2;
    wf_axes outer = first_axes(batch_rank + 1);
    wf_axes inner = outer;
    (sparse.transposed ? &outer : &inner)->items[batch_rank]++;
    coordinates picks = pick_axes(&points, inner);

    int last = table->shape.rank - 1;
    if (last > picks.shape.rank) {
        FAIL_INVALID(dense.tensor, "cannot broadcast the batches of %s to those of %s",
                     type_of(dense.tensor), type_of(sparse.tensor));
    }
    ir_shape rows = ir_shape_remove(&table->shape, last);
    table = require_equal(table, picks.shape.sizes[batch_rank], rows.sizes[last - 1],
                          "inner sizes differ: %Z in the sparse %S, and %Z in the dense %T",
                          picks.shape.sizes[batch_rank], &points.shape, rows.sizes[last - 1],
                          dense.tensor->node);
    picks.shape.sizes[batch_rank] = rows.sizes[last - 1];
    table = merge_axes(require_fits(table, last, &picks.shape), 0, last);
    sparse_terms terms = {conjugated(&sparse, values), table, positions_in(&picks, &rows)};
    return sum_along(terms, sparse.tensor, outer);
}

wf_tensor *wf_sparse_dense_matmul(wf_tensor *a, wf_tensor *b, const wf_matmul_options *options) {
    BEGIN_OP_ACCEPTING(ACCEPT_SPARSE, a, b);
    options = options != NULL ? options : &(wf_matmul_options){0};
    factor left = factor_of(a, "a", options->transpose_a, options->adjoint_a);
    factor right = factor_of(b, "b", options->transpose_b, options->adjoint_b);
    expect_one_sparse(a, b);
    if (b->sparse == NULL) {
        expect_kind(a, WF_SPARSE, "a or b");
        return tensor_new(a->graph, multiply_sparse_by_dense(left, right));
    }
    left.transposed = !left.transposed;
    right.transposed = !right.transposed;
    return tensor_new(a->graph, ir_transpose_matrices(multiply_sparse_by_dense(right, left)));
}

// Embeddings ------------------------------------------------------------------------------------

static const ir_node *weights_of(wf_tensor *weights, const wf_tensor *ids, wf_dtype dtype) {
    tensor_check_accepting(ids->graph, weights, ACCEPT_ANY);
    weights = wf_cast(flat_values(weights), dtype);
    return require_shape(weights->node, &ids->node->shape, "the weights %T do not match the ids %T",
                         weights->node, ids->node);
}

static const ir_node *divide_by_weights(const ir_node *sums, const ir_node *weights,
                                        const wf_tensor *ids, wf_embedding_combiner combiner) {
    bool is_mean = combiner == WF_COMBINER_MEAN;
    sparse_terms terms = {is_mean ? weights : ir_binary(IR_MULTIPLY, weights, weights)};
    const ir_node *divisors = sum_along(terms, ids, first_axes(wf_tensor_rank(ids) - 1));
    divisors = is_mean ? divisors : ir_unary(IR_SQRT, divisors);
    while (divisors->shape.rank < sums->shape.rank) {
        divisors = ir_insert_axis(divisors, divisors->shape.rank);
    }
    return wf_div_no_nan(tensor_new(ids->graph, sums), tensor_new(ids->graph, divisors))->node;
}

wf_tensor *wf_embedding_lookup_sparse(wf_tensor *params, wf_tensor *ids,
                                      const wf_embedding_options *options) {
    BEGIN_OP_ACCEPTING(ACCEPT_ANY, params, ids);
    options = options != NULL ? options : &(wf_embedding_options){0};
    if ((unsigned)options->combiner > WF_COMBINER_SQRTN) {
        FAIL_INVALID(params, "%d is not a combiner", (int)options->combiner);
    }
    expect_kind(params, WF_DENSE, "params");
    ids = ids->ragged != NULL ? wf_ragged_to_sparse(ids) : ids;
    expect_kind(ids, WF_SPARSE, "the ids");
    expect_dtype(params, options->combiner == WF_COMBINER_SUM ? IR_NUMBER : IR_FLOAT);
    expect_rank_at_least(params, 1, "params");
    expect_rank_at_least(ids, 1, "the ids");
    const ir_node *table = params->node;
    const ir_size *bound = table->shape.sizes[0];
    sparse_terms terms = {
        options->weights != NULL ? weights_of(options->weights, ids, table->dtype) : NULL, table,
        check_in_range(index_operand(wf_sparse_values(ids), "the ids"), bound, "id {}")};
    const ir_node *sums = sum_along(terms, ids, first_axes(wf_tensor_rank(ids) - 1));
    if (options->combiner != WF_COMBINER_SUM) {
        const ir_node *ones = ir_splat(table->graph, table->dtype, &ids->node->shape,
                                       ir_bits_from_double(table->dtype, 1));
        sums = divide_by_weights(sums, terms.weights != NULL ? terms.weights : ones, ids,
                                 options->combiner);
    }
    return tensor_new(params->graph, sums);
}
