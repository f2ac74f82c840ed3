// Sparse tensors, as the dense nodes that they are made of.
#ifndef FRONTEND_OPS_SPARSE_H
#define FRONTEND_OPS_SPARSE_H

#include "frontend/builder.h"

typedef struct sparse_parts {
    const ir_node *indices; // int64[count, rank]
    const ir_node *values;  // [count]
    // Never multiply these sizes unless a dense tensor is being made: the product may overflow.
    ir_shape dense_shape;
    // Whether the indices are known to be in row-major order. Some may still be repeated.
    bool is_ordered;
} sparse_parts;

// The parts of a tensor, which fails unless it is sparse.
sparse_parts sparse_parts_of(const wf_tensor *x);

// The sparse tensor of parts that are trusted: the indices are in range, and as many as the values.
wf_tensor *sparse_new(wf_graph *graph, sparse_parts parts);

// The dense shape as an int64 vector.
const ir_node *sparse_shape_vector(const sparse_parts *parts);

// int64[count]: each index's coordinate along one axis.
const ir_node *sparse_column(const ir_node *indices, int axis);

// The indices that have these vectors, one at least, as their coordinates.
const ir_node *sparse_indices_of_columns(const ir_node *const *columns, int rank);

bool any_is_sparse(wf_list tensors);

// What the ordinary operations do when an operand is sparse.
wf_tensor *subtract_sparse(wf_tensor *x, wf_tensor *y);
wf_tensor *multiply_sparse(wf_tensor *x, wf_tensor *y);
wf_tensor *divide_sparse(wf_tensor *x, wf_tensor *y);

// From dense operands ---------------------------------------------------------------------------

// The parts that these are, given that their shapes agree. The indices are not checked.
sparse_parts match_sparse_parts(wf_tensor *indices, wf_tensor *values, const ir_shape *dense_shape);

// The parts, with each coordinate checked to be in range wherever it is read.
sparse_parts check_sparse_parts(wf_graph *graph, sparse_parts parts);

#endif
