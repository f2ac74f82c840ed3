// Determinants, factors and linear systems.
#include <weft/linalg_ops.h>

#include "frontend/graphdef/ops.h"

static wf_tensor *import_inverse(graphdef_node *node) {
    wf_matrix_solve_options options = {.adjoint = attribute_bool(node, "adjoint", false)};
    return wf_matrix_inverse(node->in[0], &options);
}

static wf_tensor *import_solve(graphdef_node *node) {
    wf_matrix_solve_options options = {.adjoint = attribute_bool(node, "adjoint", false)};
    return wf_matrix_solve(node->in[0], node->in[1], &options);
}

static wf_tensor *import_triangular_solve(graphdef_node *node) {
    wf_matrix_triangular_solve_options options = {.upper = !attribute_bool(node, "lower", true)};
    options.adjoint = attribute_bool(node, "adjoint", false);
    return wf_matrix_triangular_solve(node->in[0], node->in[1], &options);
}

const graphdef_op graphdef_linalg_ops[] = {
    {"Cholesky", "T", .unary = wf_cholesky},
    {"MatrixDeterminant", "T", .unary = wf_matrix_determinant},
    {"MatrixInverse", "T", .adapter = import_inverse},
    {"MatrixSolve", "T T", .adapter = import_solve},
    {"MatrixTriangularSolve", "T T", .adapter = import_triangular_solve},
    {0},
};
