// The rule of each primitive. rules.c has the table.
#ifndef FRONTEND_GRADIENTS_RULES_H
#define FRONTEND_GRADIENTS_RULES_H

#include "frontend/gradients/sweep.h"

// NULL if the primitive has no gradient.
gradient_rule *gradient_rule_of(ir_op op);

// elementwise.c
gradient_rule elementwise_gradient;

// y = op(x), for a primitive with one operand. x may be complex, if the function is analytic.
typedef struct function_value {
    wf_graph *graph;
    ir_op op;
    const ir_node *x;
    const ir_node *y;
} function_value;
const ir_node *times_derivative(const ir_node *dy, function_value at);

// views.c
gradient_rule reshape_gradient, transpose_gradient, slice_gradient, broadcast_gradient;
gradient_rule concat_gradient, unpack_complex_gradient, pack_complex_gradient;

// reductions.c
gradient_rule reduce_gradient, scan_gradient, dot_gradient;

// The gradient of x, given that of its maximum or minimum over some axes, which are kept.
const ir_node *shared_among_ties(const ir_node *x, const ir_node *extreme, const ir_node *gradient);

// indexing.c
gradient_rule gather_gradient, scatter_gradient, segment_gradient;

// routines.c
gradient_rule call_gradient;

// sliding.c
gradient_rule windows_gradient, dot_or_convolution_gradient, reduce_or_pooling_gradient;

// loops.c
gradient_rule loop_gradient, result_gradient;

// custom.c
gradient_rule custom_gradient, custom_result_gradient;

#endif
