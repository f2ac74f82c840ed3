// Below, a* is the conjugate transpose of a, and g is the gradient of the result.
#include "frontend/gradients/linalg.h"

#include "frontend/gradients/arithmetic.h"

static const ir_node *adjoint(const ir_node *x) {
    return conjugate(ir_transpose_matrices(x));
}

// The matrices, with zeros above the diagonal, and with that scaled.
static const ir_node *lower_triangle(const ir_node *x, double diagonal_factor) {
    int last = x->shape.rank - 1;
    wf_dtype dtype = index_dtype(x->shape.sizes[last]);
    const ir_node *rows = axis_indices(x->graph, dtype, &x->shape, last - 1);
    const ir_node *columns = axis_indices(x->graph, dtype, &x->shape, last);
    if (diagonal_factor != 1) {
        x = ir_select(ir_binary(IR_EQUAL, rows, columns), scaled(x, diagonal_factor), x);
    }
    return except_where(ir_binary(IR_LESS, rows, columns), x);
}

// The x for which a* x is b, with a read whole or as a lower triangle.
static const ir_node *solve_adjoint(const gradient_sweep *sweep, const ir_node *a,
                                    const ir_node *b) {
    return wf_matrix_solve(sweep_tensor(sweep, a), sweep_tensor(sweep, b),
                           &(wf_matrix_solve_options){.adjoint = true})
        ->node;
}

static const ir_node *solve_lower_adjoint(const gradient_sweep *sweep, const ir_node *a,
                                          const ir_node *b) {
    return wf_matrix_triangular_solve(sweep_tensor(sweep, a), sweep_tensor(sweep, b),
                                      &(wf_matrix_triangular_solve_options){.adjoint = true})
        ->node;
}

// g conj(det a) inverse(a*). As in TensorFlow, the run fails if a is singular.
static void of_determinant(gradient_sweep *sweep, const custom_step *step) {
    const ir_node *a = step->arguments[0];
    const ir_node *factor = times(step->gradients[0], conjugate(step->results[0]));
    const ir_node *inverse = adjoint(wf_matrix_inverse(sweep_tensor(sweep, a), NULL)->node);
    add_gradient(sweep, a, times(ir_broadcast(factor, &a->shape), inverse));
}

// -x* g x*, for the inverse x.
static void of_inverse(gradient_sweep *sweep, const custom_step *step) {
    const ir_node *x = adjoint(step->results[0]);
    add_gradient(sweep, step->arguments[0], negated(ir_dot(x, ir_dot(step->gradients[0], x))));
}

// For a x = b, that of b is inverse(a*) g, and that of a is the same times -x*.
static void of_solve(gradient_sweep *sweep, const custom_step *step) {
    const ir_node *a = step->arguments[0];
    const ir_node *of_b = solve_adjoint(sweep, a, step->gradients[0]);
    add_gradient(sweep, step->arguments[1], of_b);
    add_gradient(sweep, a, negated(ir_dot(of_b, adjoint(step->results[0]))));
}

static void of_solve_lower(gradient_sweep *sweep, const custom_step *step) {
    const ir_node *a = step->arguments[0];
    const ir_node *of_b = solve_lower_adjoint(sweep, a, step->gradients[0]);
    add_gradient(sweep, step->arguments[1], of_b);
    add_gradient(sweep, a, lower_triangle(negated(ir_dot(of_b, adjoint(step->results[0]))), 1));
}

// For the factor l, the Hermitian part of inverse(l*) m inverse(l), where m is the lower triangle
// of l* g with half its diagonal. So the two triangles share what only the lower one was read for.
static void of_cholesky(gradient_sweep *sweep, const custom_step *step) {
    const double half = 0.5;
    const ir_node *l = step->results[0];
    const ir_node *m =
        lower_triangle(ir_dot(adjoint(l), lower_triangle(step->gradients[0], 1)), half);
    const ir_node *both = solve_lower_adjoint(sweep, l, adjoint(solve_lower_adjoint(sweep, l, m)));
    add_gradient(sweep, step->arguments[0], scaled(plus(both, adjoint(both)), half));
}

const custom_rule determinant_rule = {"determinant", of_determinant, 1};
const custom_rule inverse_rule = {"inverse", of_inverse, 1};
const custom_rule solve_rule = {"solve", of_solve, 1};
const custom_rule solve_lower_rule = {"solve_lower", of_solve_lower, 1};
const custom_rule cholesky_rule = {"cholesky", of_cholesky, 1};
