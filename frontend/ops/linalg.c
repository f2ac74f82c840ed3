// Linear algebra: checks the operands, and reduces each operation to one of linalg_methods.
#include <math.h>

#include "frontend/gradients/linalg.h"
#include "frontend/ops/indices.h"
#include "frontend/ops/linalg_methods.h"
#include "ir/build.h"

static const unsigned matrix_dtypes = IR_FLOAT | IR_COMPLEX;

static int row_axis(const wf_tensor *x) {
    return x->node->shape.rank - 2;
}

static const ir_size *rows_of(const wf_tensor *x) {
    return x->node->shape.sizes[row_axis(x)];
}

static const linalg_methods *methods_for(const wf_tensor *a) {
    int64_t rows = 0;
    bool is_complex = ir_dtype_is(a->node->dtype, IR_COMPLEX);
    bool is_small = ir_size_is_constant(rows_of(a), &rows) &&
                    rows <= (is_complex ? MOST_UNROLLED_COMPLEX_ROWS : MOST_UNROLLED_ROWS);
    return is_small && rows > 0 ? &unrolled_methods : &routine_methods;
}

wf_tensor *check_invertible(wf_tensor *x, wf_tensor *is_invertible) {
    // Only an integer can carry a check, and the check only runs if the result depends on it.
    const ir_node *flag = ir_check(is_invertible->node, ir_cast(is_invertible->node, WF_INT32),
                                   "matrix {} of the batch is not invertible", NULL);
    return wf_where(tensor_new(x->graph, ir_cast(flag, WF_BOOL)), x, number(x, NAN));
}

wf_tensor *transpose_matrices(wf_tensor *x) {
    uint8_t permutation[IR_MAX_RANK];
    int row = row_axis(x);
    for (int axis = 0; axis < row; axis++) {
        permutation[axis] = (uint8_t)axis;
    }
    permutation[row] = (uint8_t)(row + 1);
    permutation[row + 1] = (uint8_t)row;
    return tensor_new(x->graph, ir_transpose(x->node, permutation));
}

static wf_tensor *adjoint_if(bool is_wanted, wf_tensor *x) {
    return is_wanted ? wf_conj(transpose_matrices(x)) : x;
}

// Shapes ----------------------------------------------------------------------------------------

static ir_shape with_matrix_sizes(const wf_tensor *x, const ir_size *rows, const ir_size *columns) {
    return join_shapes(&x->node->shape, row_axis(x), &(ir_shape){2, {rows, columns}}, 0);
}

static wf_tensor *square_matrices(wf_tensor *x) {
    expect_dtype(x, matrix_dtypes);
    expect_rank_at_least(x, 2, "the matrix");
    const ir_size *side = merge_sizes(rows_of(x), x->node->shape.sizes[row_axis(x) + 1]);
    ir_shape shape = with_matrix_sizes(x, side, side);
    return tensor_new(x->graph,
                      require_shape(x->node, &shape, "the matrix %T is not square", x->node));
}

// Gives square matrices and their right-hand sides the same batch sizes and the same rows.
static void match_system(wf_tensor **a, wf_tensor **b, bool batch_broadcasts) {
    match_dtypes(a, b, matrix_dtypes);
    expect_rank_at_least(*a, 2, "the matrix");
    expect_rank_at_least(*b, 2, "the right-hand side");
    const ir_node *given[] = {(*a)->node, (*b)->node};
    const ir_size *side = merge_sizes(given[0]->shape.sizes[row_axis(*a) + 1], rows_of(*a));
    side = merge_sizes(side, rows_of(*b));
    const ir_size *columns[] = {side, given[1]->shape.sizes[row_axis(*b) + 1]};
    ir_shape batches[] = {given[0]->shape, given[1]->shape};
    batches[0].rank -= 2;
    batches[1].rank -= 2;
    if (!batch_broadcasts && batches[0].rank != batches[1].rank) {
        FAIL_INVALID(*a, "the ranks differ: %s and %s", type_of(*a), type_of(*b));
    }
    ir_shape batch = (batch_broadcasts ? broadcast_shape : merge_shapes)(batches, batches + 1);

    wf_tensor **operands[] = {a, b};
    for (size_t i = 0; i < IR_COUNT(operands); i++) {
        ir_shape shape = with_matrix_sizes(*operands[i], side, columns[i]);
        const ir_node *node = require_shape(
            given[i], &shape,
            "the matrix %T must be square, with as many rows as the right-hand side %T", given[0],
            given[1]);
        shape = join_shapes(&batch, batch.rank, &shape, shape.rank - 2);
        node = (batch_broadcasts ? require_broadcast : require_shape)(
            node, &shape, "the batch sizes differ: %T and %T", given[0], given[1]);
        *operands[i] = tensor_new((*a)->graph, node);
    }
}

// Operations ------------------------------------------------------------------------------------

wf_tensor *wf_matrix_determinant(wf_tensor *x) {
    BEGIN_OP(x);
    x = square_matrices(x);
    wf_tensor *determinants = methods_for(x)->determinant(x);
    return wf_squeeze(with_gradient(determinants, &determinant_rule, OPERANDS(x)), WF_AXES(-2, -1));
}

wf_tensor *wf_matrix_solve(wf_tensor *matrix, wf_tensor *rhs,
                           const wf_matrix_solve_options *options) {
    BEGIN_OP(matrix, rhs);
    match_system(&matrix, &rhs, false);
    matrix = adjoint_if(options != NULL && options->adjoint, matrix);
    return with_gradient(methods_for(matrix)->solve(matrix, rhs), &solve_rule,
                         OPERANDS(matrix, rhs));
}

wf_tensor *wf_matrix_inverse(wf_tensor *x, const wf_matrix_solve_options *options) {
    BEGIN_OP(x);
    x = adjoint_if(options != NULL && options->adjoint, square_matrices(x));
    ir_shape shape = {2, {rows_of(x), rows_of(x)}};
    wf_dtype dtype = index_dtype(rows_of(x));
    const ir_node *rows = axis_indices(x->graph->ir, dtype, &shape, 0);
    const ir_node *is_one = ir_binary(IR_EQUAL, rows, axis_indices(x->graph->ir, dtype, &shape, 1));
    wf_tensor *identity = tensor_new(x->graph, ir_broadcast(is_one, &x->node->shape));
    wf_tensor *inverse = methods_for(x)->solve(x, wf_cast(identity, x->node->dtype));
    return with_gradient(inverse, &inverse_rule, OPERANDS(x));
}

static wf_tensor *solve_lower(wf_tensor *a, wf_tensor *b) {
    return with_gradient(methods_for(a)->solve_lower(a, b), &solve_lower_rule, OPERANDS(a, b));
}

wf_tensor *wf_matrix_triangular_solve(wf_tensor *matrix, wf_tensor *rhs,
                                      const wf_matrix_triangular_solve_options *options) {
    BEGIN_OP(matrix, rhs);
    options = options != NULL ? options : &(wf_matrix_triangular_solve_options){0};
    match_system(&matrix, &rhs, true);
    matrix = adjoint_if(options->adjoint, matrix);
    if (options->upper == options->adjoint) {
        return solve_lower(matrix, rhs);
    }
    // With the equations and the unknowns in reverse order, an upper triangle is a lower one.
    wf_tensor *lower = wf_reverse(matrix, WF_AXES(-2, -1));
    return wf_reverse(solve_lower(lower, wf_reverse(rhs, WF_AXES(-2))), WF_AXES(-2));
}

wf_tensor *wf_cholesky(wf_tensor *x) {
    BEGIN_OP(x);
    x = square_matrices(x);
    return with_gradient(methods_for(x)->cholesky(x), &cholesky_rule, OPERANDS(x));
}
