// A gradient as a sum of terms. Those that touch only a part of the tensor are kept apart, so that
// many of them cost one pass over it, and so that an optimiser can update only that part.
#ifndef FRONTEND_GRADIENTS_SUM_H
#define FRONTEND_GRADIENTS_SUM_H

#include "frontend/builder.h"

// Zeros, with the updates added at the indices along an axis. The indices are either a vector, and
// each names a whole slice, or have the shape of the updates. One that is out of range is dropped.
typedef struct scattered_term {
    const ir_node *indices;
    const ir_node *updates;
    int axis;
} scattered_term;

// Zeros, with the values where the slice took its own from.
typedef struct sliced_term {
    const ir_node *slice;
    const ir_node *values;
} sliced_term;

typedef struct gradient_sum {
    const ir_node *node;  // whose gradient it is
    const ir_node *dense; // or NULL
    IR_ARRAY(scattered_term) scattered;
    IR_ARRAY(sliced_term) sliced;
} gradient_sum;

// Whether it has no terms.
bool sum_is_zero(const gradient_sum *sum);

void add_dense_term(gradient_sum *sum, const ir_node *term);

// The sum as one node, which is zeros if there are no terms.
const ir_node *dense_sum(const gradient_sum *sum);

// If all terms, of which there is one at least, add whole slices along one axis, joins them as one,
// whose indices are a vector and may repeat.
bool sum_as_rows(const gradient_sum *sum, scattered_term *rows);

#endif
