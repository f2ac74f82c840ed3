// The rows of the ops on sparse tensors, which a GraphDef holds as indices, values and a shape.
#include "frontend/graphdef/ops.h"
#include "frontend/ops/coordinates.h"
#include "frontend/ops/indices.h"
#include "frontend/ops/sparse.h"
#include "ir/build.h"

// The operand that holds a dense shape, with `rank` as its length unless it has a known one.
static wf_tensor *dense_shape_of(const graphdef_node *node, size_t index, const ir_size *rank) {
    const ir_node *sizes = operand_of_rank(node, index, 1, "the dense shape")->node;
    ir_shape vector = {1, {merge_sizes(sizes->shape.sizes[0], rank)}};
    return tensor_new(
        node->graph,
        require_shape(sizes, &vector, "the dense shape %T must have %Z sizes", sizes, rank));
}

static const ir_size *coordinate_count(const wf_tensor *indices) {
    const ir_shape *shape = &indices->node->shape;
    return shape->rank > 1 ? shape->sizes[1] : ir_size_constant(context_of(indices), 1);
}

static wf_tensor *import_to_dense(graphdef_node *node) {
    wf_sparse_to_dense_options options = {.default_value = node->in[3],
                                          .skip_validation =
                                              !attribute_bool(node, "validate_indices", true)};
    wf_tensor *shape = dense_shape_of(node, 1, coordinate_count(node->in[0]));
    return wf_sparse_to_dense(node->in[0], WF_SIZES(shape), node->in[2], &options);
}

// TensorFlow sorts any indices, whatever the sizes in the shape are, and their number may be known
// only when running.
static wf_list import_reorder(graphdef_node *node) {
    const ir_node *indices = operand_of_rank(node, 0, 2, "the sparse indices")->node;
    const ir_node *values = operand_of_rank(node, 1, 1, "the sparse values")->node;
    const ir_node *sizes = operand_of_rank(node, 2, 1, "the dense shape")->node;
    if (indices->dtype != WF_INT64) {
        FAIL_INVALID(node->in[0], "the sparse indices must be int64, not %s", type_of(node->in[0]));
    }
    ir_shape shape = {2,
                      {merge_sizes(indices->shape.sizes[0], values->shape.sizes[0]),
                       merge_sizes(indices->shape.sizes[1], sizes->shape.sizes[0])}};
    static const char mismatch[] = "the indices %T, values %T and dense shape %T do not fit";
    const ir_node *fitted = require_equal(indices, shape.sizes[0], values->shape.sizes[0], mismatch,
                                          indices, values, sizes);
    fitted = require_equal(fitted, shape.sizes[1], sizes->shape.sizes[0], mismatch, indices, values,
                           sizes);
    fitted = require_shape(fitted, &shape, mismatch, indices, values, sizes);
    const ir_node *order = order_of_any_indices(tensor_new(node->graph, fitted));
    return WF_LIST(tensor_new(node->graph, take_along(fitted, order, 0)),
                   tensor_new(node->graph, take_along(values, order, 0)));
}

static wf_tensor *import_matmul(graphdef_node *node) {
    wf_matmul_options options = {.adjoint_a = attribute_bool(node, "adjoint_a", false),
                                 .adjoint_b = attribute_bool(node, "adjoint_b", false)};
    wf_sizes sizes = WF_SIZES(dense_shape_of(node, 2, ir_size_constant(node->context, 2)));
    ir_shape shape = resolve_shape(node->graph, &sizes, "the dense shape");
    // The product reads every coordinate, and so checks them all.
    wf_tensor *a = sparse_new(
        node->graph,
        check_sparse_parts(node->graph, match_sparse_parts(node->in[0], node->in[1], &shape)));
    expect_rank(a, 2, "a");
    return wf_sparse_dense_matmul(a, operand_of_rank(node, 3, 2, "b"), &options);
}

const graphdef_op graphdef_sparse_ops[] = {
    {"SparseToDense", "Tindices Tindices T T", .adapter = import_to_dense},
    {"SparseReorder", "_ T _", .list_adapter = import_reorder,
     .outputs = "output_indices output_values"},
    {"SparseTensorDenseMatMul", "Tindices T _ T", .adapter = import_matmul},
    {0},
};
