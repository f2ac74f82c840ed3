// Sums of rows, each added into the row of the result that a sparse index names. Sparse reductions,
// products and embedding lookups are all this.
#ifndef FRONTEND_OPS_SPARSE_SUMS_H
#define FRONTEND_OPS_SPARSE_SUMS_H

#include "frontend/ops/coordinates.h"

// Term i is weights[i] * table[picks[i]]. Either factor may be NULL. No term is ever stored.
typedef struct sparse_terms {
    const ir_node *weights;
    const ir_node *table;
    const ir_node *picks; // in range
} sparse_terms;

// What is known about the order of the indices.
typedef enum index_order {
    ORDER_RISING,
    ORDER_PROBABLY_RISING, // each run finds out
    ORDER_ANY,
} index_order;

// The result has the shape of the targets, followed by that of a term.
const ir_node *sum_terms(sparse_terms terms, const coordinates *targets, index_order order);

#endif
