// The rows of matrix products and Einstein sums.
#include "frontend/builder.h"
#include "frontend/graphdef/ops.h"

// These only tell XLA that an operand is a gradient, which may need a wider 8-bit float.
static void skip_gradient_marks(graphdef_node *node, const char *first, const char *second) {
    attribute_bool(node, first, false);
    attribute_bool(node, second, false);
}

static wf_tensor *import_matmul(graphdef_node *node) {
    skip_gradient_marks(node, "grad_a", "grad_b");
    wf_matmul_options options = {.transpose_a = attribute_bool(node, "transpose_a", false),
                                 .transpose_b = attribute_bool(node, "transpose_b", false)};
    wf_tensor *a = operand_of_rank(node, 0, 2, "a");
    return wf_matmul(a, operand_of_rank(node, 1, 2, "b"), &options);
}

static wf_tensor *batch_matmul(graphdef_node *node, wf_tensor *x, wf_tensor *y) {
    skip_gradient_marks(node, "grad_x", "grad_y");
    wf_matmul_options options = {.adjoint_a = attribute_bool(node, "adj_x", false),
                                 .adjoint_b = attribute_bool(node, "adj_y", false)};
    return wf_matmul(x, y, &options);
}

// The first version doesn't broadcast.
static wf_tensor *import_batch_matmul(graphdef_node *node) {
    const ir_node *x = node->in[0]->node;
    const ir_node *y = operand_of_rank(node, 1, x->shape.rank, "y")->node;
    ir_shape shape = y->shape;
    for (int axis = 0; axis < shape.rank - 2; axis++) {
        shape.sizes[axis] = x->shape.sizes[axis];
    }
    y = require_shape(y, &shape, "the batches differ: %T and %T", x, y);
    return batch_matmul(node, node->in[0], tensor_new(node->graph, y));
}

static wf_tensor *import_batch_matmul_v2(graphdef_node *node) {
    return batch_matmul(node, node->in[0], node->in[1]);
}

static wf_tensor *import_batch_matmul_v3(graphdef_node *node) {
    wf_dtype dtype = attribute_dtype(node, "Tout", WF_NO_DTYPE);
    wf_tensor *x = wf_cast(node->in[0], dtype);
    return batch_matmul(node, x, wf_cast(node->in[1], dtype));
}

static wf_tensor *import_einsum(graphdef_node *node) {
    return wf_einsum(attribute_text(node, "equation"), node->operands);
}

const graphdef_op graphdef_contraction_ops[] = {
    {"MatMul", "T T", .adapter = import_matmul},
    {"BatchMatMul", "T T", .adapter = import_batch_matmul},
    {"BatchMatMulV2", "T T", .adapter = import_batch_matmul_v2},
    {"BatchMatMulV3", "Ta Tb", .adapter = import_batch_matmul_v3},
    {"Einsum", "T*", .adapter = import_einsum},
    {0},
};
