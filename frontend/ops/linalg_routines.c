// Linear algebra by the runtime's routines, which take each matrix as one row of floats.
#include "frontend/ops/indices.h"
#include "frontend/ops/linalg_methods.h"
#include "ir/build.h"

static const ir_node *row_of(wf_tensor *x) {
    const ir_node *node = transpose_matrices(x)->node;
    int batch_rank = node->shape.rank - 2;
    node = ir_dtype_is(node->dtype, IR_COMPLEX) ? ir_unary(IR_UNPACK_COMPLEX, node) : node;
    return merge_axes(node, batch_rank, node->shape.rank);
}

static const ir_size *size_from_end(const wf_tensor *x, int place) {
    return x->node->shape.sizes[x->node->shape.rank - place];
}

// The routine's result, as matrices of the given sizes. b may be NULL.
static wf_tensor *call(ir_routine routine, wf_tensor *a, wf_tensor *b, const ir_size *rows,
                       const ir_size *columns) {
    ir_context *context = context_of(a);
    bool is_complex = ir_dtype_is(a->node->dtype, IR_COMPLEX);
    ir_shape matrix = {is_complex ? 3 : 2, {columns, rows, ir_size_constant(context, 2)}};
    const ir_size *length =
        ir_routines[routine].takes_size ? ir_shape_count(context, &matrix) : NULL;
    const ir_node *first = row_of(a);
    const ir_node *x = ir_call(a->graph->ir, routine, first, b != NULL ? row_of(b) : NULL, length);
    ir_shape shape = join_shapes(&x->shape, x->shape.rank - 1, &matrix, 0);
    x = ir_reshape(x, &shape);
    return transpose_matrices(tensor_new(a->graph, is_complex ? ir_unary(IR_PACK_COMPLEX, x) : x));
}

static wf_tensor *determinant(wf_tensor *a) {
    const ir_size *one = ir_size_constant(context_of(a), 1);
    // The two transposes cancel, and neither changes a determinant.
    return call(IR_ROUTINE_DETERMINANT, transpose_matrices(a), NULL, one, one);
}

static wf_tensor *solve(wf_tensor *a, wf_tensor *b) {
    ir_context *context = context_of(a);
    const ir_size *rows = size_from_end(b, 2);
    const ir_node *both =
        call(IR_ROUTINE_SOLVE, a, b, ir_size_offset(rows, 1), size_from_end(b, 1))->node;
    int axis = both->shape.rank - 2;
    const ir_node *x = ir_slice_axis(both, axis, ir_size_constant(context, 0), rows, NULL);
    const ir_node *failures = ir_slice_axis(both, axis, rows, ir_size_constant(context, 1), NULL);
    wf_tensor *is_solved = wf_equal(tensor_new(a->graph, failures), number(a, 0));
    is_solved = wf_reduce_all(is_solved, WF_AXES(-1), &(wf_reduce_options){.keepdims = true});
    return check_invertible(tensor_new(a->graph, x), is_solved);
}

static wf_tensor *solve_lower(wf_tensor *a, wf_tensor *b) {
    return call(IR_ROUTINE_SOLVE_LOWER, a, b, size_from_end(b, 2), size_from_end(b, 1));
}

static wf_tensor *cholesky(wf_tensor *a) {
    return call(IR_ROUTINE_CHOLESKY, a, NULL, size_from_end(a, 2), size_from_end(a, 1));
}

const linalg_methods routine_methods = {determinant, solve, solve_lower, cholesky};
