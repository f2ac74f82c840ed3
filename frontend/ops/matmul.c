// Products of matrices, and of tensors along listed axes.
#include "frontend/builder.h"
#include "frontend/ops/contraction.h"
#include "ir/build.h"

static const ir_node *oriented(wf_tensor *x, const char *name, bool transpose, bool adjoint) {
    expect_rank_at_least(x, 2, name);
    if (transpose && adjoint) {
        FAIL_INVALID(x, "%s cannot be both transposed and adjoint", name);
    }
    const ir_node *node = (adjoint ? wf_conj(x) : x)->node;
    return transpose || adjoint ? ir_transpose_matrices(node) : node;
}

static const ir_size *size_from_end(const ir_node *x, int back) {
    return x->shape.sizes[x->shape.rank - back];
}

static ir_shape batch_of(const ir_node *x) {
    ir_shape rows = ir_shape_remove(&x->shape, x->shape.rank - 1);
    return ir_shape_remove(&rows, rows.rank - 1);
}

static ir_shape matrices_shape(ir_shape batch, const ir_size *rows, const ir_size *columns) {
    batch = ir_shape_insert(&batch, batch.rank, rows);
    return ir_shape_insert(&batch, batch.rank, columns);
}

wf_tensor *wf_matmul(wf_tensor *a, wf_tensor *b, const wf_matmul_options *options) {
    BEGIN_OP_ACCEPTING(ACCEPT_SPARSE, a, b);
    if (a->sparse != NULL || b->sparse != NULL) {
        return wf_sparse_dense_matmul(a, b, options);
    }
    options = options != NULL ? options : &(wf_matmul_options){0};
    match_dtypes(&a, &b, IR_NUMBER);
    const ir_node *factors[] = {oriented(a, "a", options->transpose_a, options->adjoint_a), NULL};
    factors[1] = oriented(b, "b", options->transpose_b, options->adjoint_b);
    const ir_size *inner = merge_sizes(size_from_end(factors[0], 1), size_from_end(factors[1], 2));
    ir_shape batches[] = {batch_of(factors[0]), batch_of(factors[1])};
    ir_shape batch = broadcast_shape(&batches[0], &batches[1]);
    const char *note_a = options->transpose_a || options->adjoint_a ? " transposed" : "";
    const char *note_b = options->transpose_b || options->adjoint_b ? " transposed" : "";
    for (size_t i = 0; i < IR_COUNT(factors); i++) {
        const ir_size *rows = i == 0 ? size_from_end(factors[i], 2) : inner;
        const ir_size *columns = i == 0 ? inner : size_from_end(factors[i], 1);
        ir_shape own = matrices_shape(batches[i], rows, columns);
        ir_shape wide = matrices_shape(batch, rows, columns);
        factors[i] = require_shape(factors[i], &own, "inner sizes differ: %T%s times %T%s", a->node,
                                   note_a, b->node, note_b);
        factors[i] = require_broadcast(
            factors[i], &wide, "cannot broadcast the batches of %T and %T", a->node, b->node);
    }
    return tensor_new(a->graph, ir_dot(factors[0], factors[1]));
}

wf_tensor *wf_tensordot(wf_tensor *a, wf_tensor *b, wf_axes axes_a, wf_axes axes_b) {
    BEGIN_OP(a, b);
    static const char mismatch[] = "inner sizes differ: %T and %T, along %s";
    match_dtypes(&a, &b, IR_NUMBER);
    axes_a = resolve_axes(a, axes_a);
    axes_b = resolve_axes(b, axes_b);
    if (axes_a.count != axes_b.count) {
        FAIL_INVALID(a, "cannot pair %d axes of %s with %d of %s", axes_a.count, type_of(a),
                     axes_b.count, type_of(b));
    }
    labelled terms[] = {{a->node}, {b->node}};
    label_list result = {0};
    for (size_t i = 0; i < IR_COUNT(terms); i++) {
        for (int axis = 0; axis < terms[i].node->shape.rank; axis++) {
            int label = (int)i * WF_MAX_RANK + axis;
            terms[i].labels.items[terms[i].labels.count++] = (uint8_t)label;
            if (!axes_contain(i == 0 ? &axes_a : &axes_b, axis)) {
                result.items[result.count++] = (uint8_t)label;
            }
        }
    }
    for (int i = 0; i < axes_a.count; i++) {
        int axes[] = {axes_a.items[i], axes_b.items[i]};
        const ir_size *size =
            merge_sizes(a->node->shape.sizes[axes[0]], b->node->shape.sizes[axes[1]]);
        const char *where = ir_format(context_of(a), "axes %d and %d", axes[0], axes[1]);
        for (size_t j = 0; j < IR_COUNT(terms); j++) {
            ir_shape shape = ir_shape_replace(&terms[j].node->shape, axes[j], size);
            terms[j].node = require_shape(terms[j].node, &shape, mismatch, a->node, b->node, where);
        }
        terms[1].labels.items[axes[1]] = (uint8_t)axes[0];
    }
    return tensor_new(a->graph, contract(terms, IR_COUNT(terms), &result));
}
