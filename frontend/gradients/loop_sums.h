// Adds up, over the iterations of a backward loop, the gradient of a tensor that its body captures.
// Each iteration's share has the tensor's whole shape, so its terms leave in smaller forms:
//
//     a dot         its operands are stacked, and make one large product after the loop
//     a scatter     its indices and updates are stacked, and make one scatter
//     the rest      is summed in a carried value, or stacked and summed where that keeps a map a
//     map
#ifndef FRONTEND_GRADIENTS_LOOP_SUMS_H
#define FRONTEND_GRADIENTS_LOOP_SUMS_H

#include "frontend/gradients/sweep.h"
#include "frontend/ops/boundary.h"

typedef enum backward_form {
    BACKWARD_MAP,
    BACKWARD_SCAN, // carries gradients from the last iteration to the first
    BACKWARD_BRANCH,
} backward_form;

typedef struct backward_loop {
    backward_form form;
    boundary edge;
    bool is_sequential; // a scan, or a map that cannot be lifted
} backward_loop;

// Turns rows in the order of the forward loop into that of the backward one, or the other way.
const ir_node *reordered(const backward_loop *back, const ir_node *rows, int axis);

// In the body: a sink that stacks the value along one of its axes of size 1. It may be complex.
const ir_node *send_rows(backward_loop *back, const ir_node *value, int axis);

// After the loop: those rows, in the forward loop's order, or the last value of a next.
const ir_node *received(const backward_loop *back, const ir_node *sink, wf_dtype dtype);

typedef struct loop_sum loop_sum;

// In the body. The sum has no sliced terms.
loop_sum *send_sum(backward_loop *back, const gradient_sum *share);

// After the loop: adds the total to the gradient of `captured`.
void receive_sum(gradient_sweep *sweep, const loop_sum *sum, const ir_node *captured);

#endif
