// Reverse-mode differentiation of the graph's nodes, and what a rule can ask of it.
//
// A node is *active* if it depends on a source, and an output depends on it, through float or
// complex values. That is decided for the nodes in finished bodies too. The sweep then visits the
// active nodes that the present scope can see, last first, and calls each one's rule with the sum
// of what the rules of its users have added to it. Everything is built in the present scope.
//
// A gradient has the dtype and the sizes of its node, pointer for pointer. For a complex node it is
// d/d(real part) + i d/d(imaginary part), so a rule multiplies by the conjugate of a derivative.
#ifndef FRONTEND_GRADIENTS_SWEEP_H
#define FRONTEND_GRADIENTS_SWEEP_H

#include "frontend/gradients/sum.h"

typedef struct gradient_sweep gradient_sweep;

// A node, and a gradient that has reached it.
typedef struct node_gradient {
    const ir_node *node;
    const ir_node *gradient;
} node_gradient;

typedef IR_ARRAY(node_gradient) node_gradients;

typedef struct gradient_request {
    wf_graph *graph;
    size_t output_count;
    const node_gradient *outputs;
    size_t source_count;
    const ir_node *const *sources;
    // Whether the sweep stops at each source, even one that depends on another.
    bool sources_are_leaves;
} gradient_request;

// A sum for each source. Rules may call this too, and its time follows the nodes that it reaches.
gradient_sum *sweep_gradients(const gradient_request *request);

// wf_gradients(), before the sums are made dense. A ragged or sparse x's is that of its values.
gradient_sum *gradient_sums(wf_graph *graph, wf_list ys, wf_list xs, wf_list grad_ys);

// For rules ---------------------------------------------------------------------------------------

// Adds what the node's gradient gives to its active operands.
typedef void gradient_rule(gradient_sweep *sweep, const ir_node *node, const ir_node *gradient);

wf_graph *sweep_graph(const gradient_sweep *sweep);
wf_tensor *sweep_tensor(const gradient_sweep *sweep, const ir_node *node);

bool is_active(const gradient_sweep *sweep, const ir_node *node);

// A rule may cover several nodes, by adding to any earlier one, but must not pass over a source.
bool is_source(const gradient_sweep *sweep, const ir_node *node);

// Each of these does nothing if the node is not active. See sum.h for the forms.
void add_gradient(gradient_sweep *sweep, const ir_node *node, const ir_node *gradient);
void add_scattered_gradient(gradient_sweep *sweep, const ir_node *node, scattered_term term);

// The same for a slice's operand, given the gradient of the slice.
void add_sliced_gradient(gradient_sweep *sweep, const ir_node *slice, const ir_node *gradient);

// A step with several results, such as a loop's `end`, is an earlier node than each of them. Their
// rule hands it their gradients, and its own rule is then called once, with a NULL gradient.
// Several of the nodes may be the same result.
void defer_gradient(gradient_sweep *sweep, const ir_node *step, node_gradient result);
node_gradients deferred_gradients(const gradient_sweep *sweep, const ir_node *step);

// Fails with WF_UNIMPLEMENTED, naming the operation that the node came from. `reason` may be NULL.
_Noreturn void refuse_gradient(const ir_node *node, const char *reason);

// The conjugate of a complex node, and any other node itself.
const ir_node *conjugate(const ir_node *node);

#endif
