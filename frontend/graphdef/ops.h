// TensorFlow's ops. Each is a row that names a public builder, or an adapter that turns operands
// and attributes into that builder's arguments. What an op computes is never written here.
#ifndef FRONTEND_GRAPHDEF_OPS_H
#define FRONTEND_GRAPHDEF_OPS_H

#include <weft/reduction_ops.h>

#include "frontend/graphdef/node.h"

typedef struct graphdef_op {
    const char *name;
    // A word for each operand: the attribute that states its dtype, or "_" if there is none. A
    // star after a word makes it a list of operands, whose length is the attribute "N". NULL if
    // the adapter checks the operands.
    const char *operands;
    // Exactly one of these builders is set.
    wf_tensor *(*unary)(wf_tensor *x);
    wf_tensor *(*binary)(wf_tensor *x, wf_tensor *y);
    wf_tensor *(*ternary)(wf_tensor *x, wf_tensor *y, wf_tensor *z);
    wf_tensor *(*reduction)(wf_tensor *x, wf_axes axes, const wf_reduce_options *options);
    wf_tensor *(*adapter)(graphdef_node *node);
    wf_list (*list_adapter)(graphdef_node *node);
    graphdef_values (*value_adapter)(graphdef_node *node); // the only one for more than tensors
    // The attribute that states the result's dtype, if the builder doesn't take it.
    const char *result;
    // With several results, TensorFlow's name for each result. NULL if they are one list, "output".
    const char *outputs;
    // If the first of those names a list of results, the attribute that says how many.
    const char *first_output_count;
    // The attributes that name the functions which it runs, and then NULL.
    const char *const *bodies;
} graphdef_op;

// The rows of each family, which end with a zeroed one.
extern const graphdef_op graphdef_elementwise_ops[];
extern const graphdef_op graphdef_shape_ops[];
extern const graphdef_op graphdef_reduction_ops[];
extern const graphdef_op graphdef_contraction_ops[];
extern const graphdef_op graphdef_random_ops[];
extern const graphdef_op graphdef_indexing_ops[];
extern const graphdef_op graphdef_selection_ops[];
extern const graphdef_op graphdef_sparse_ops[];
extern const graphdef_op graphdef_parsing_ops[];
extern const graphdef_op graphdef_linalg_ops[];
extern const graphdef_op graphdef_convolution_ops[];
extern const graphdef_op graphdef_fourier_ops[];
extern const graphdef_op graphdef_control_ops[];
extern const graphdef_op graphdef_list_ops[];
extern const graphdef_op graphdef_string_ops[];
extern const graphdef_op graphdef_ragged_ops[];

// All of those, and then NULL.
extern const graphdef_op *const graphdef_families[];

// NULL if Weft lacks the op. A Placeholder is no op: it is always an input.
const graphdef_op *graphdef_find_op(const char *name);

// A function's body names a result by an output and an index in it. This turns the index in `port`
// into the result's position, or returns false if the op has no such result.
bool graphdef_find_port(const graphdef_op *op, graphdef_node *node, const char *output,
                        size_t length, size_t *port);

// Checks the node against its row, and returns its results.
graphdef_values graphdef_build(const graphdef_op *op, graphdef_node *node);

// The attribute, if the node has it, holds one dtype for all the values or a list with one each.
void graphdef_check_dtypes(graphdef_node *node, const char *attribute, graphdef_values values);

// For a value_adapter: the operand, which must be a tensor.
wf_tensor *operand_tensor(const graphdef_node *node, size_t index);

// For adapters: the operand, which must have this rank. `what` names it, as in "the axis".
wf_tensor *operand_of_rank(const graphdef_node *node, size_t index, int rank, const char *what);

// For adapters: x, checked to have a shape in which WF_UNKNOWN_SIZE matches any size.
wf_tensor *ensure_shape(wf_tensor *x, const wf_shape *shape);

// The adapter of an op that checks its operand against the attribute "shape".
wf_tensor *import_shape_check(graphdef_node *node);

#endif
