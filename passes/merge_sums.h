// Moves a sum over a batch into the dots or the scatters that it adds up, so that the batch of
// their results never exists. Lifting leaves such sums for the gradient of a tensor that a map
// captures.
//
//     sum(dot(x[n, k, b], y[n, b, m]), axis=0)      ->  dot(x[k, n * b], y[n * b, m])
//     sum(c[n] * dot(x[n, k, 1], y[n, 1, m]))       ->  dot(x[k, n], (c * y)[n, m])
//     sum(scatter(0[n, v], i[n, b], u[n, b]))       ->  scatter(0[v], i[n * b], u[n * b])
//     sum(square(dot(x[n, k, 1], y[n, 1, m])), 1, 2) ->  sum(square(x)) * sum(square(y))
//
// Each reorders a sum and the products that feed it. The last is only for float32, and works in
// float64, where neither factor can overflow or underflow.
#ifndef PASSES_MERGE_SUMS_H
#define PASSES_MERGE_SUMS_H

#include "passes/pipeline.h"

const ir_graph *merge_sums(const ir_graph *graph, const pass_options *options);

// The sum of dot(x, y) along one of its batch axes, which goes.
const ir_node *sum_of_dots(const ir_node *x, const ir_node *y, int batch);

// x with the axis `batch` as the outer part of `axis`. It stays a broadcast along the others.
const ir_node *fold_batch_into(const ir_node *x, int batch, int axis);

#endif
