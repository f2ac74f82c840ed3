// How tensors and effects cross the boundary of a body. The IR's loops take only real values, and
// let only vectors change their sizes, and know nothing of ragged or sparse tensors. So a tensor is
// taken apart, each part crosses on its own, and the tensor is put together on the other side. No
// file but boundary.c and boundary_rows.c knows what the parts are.
#ifndef FRONTEND_OPS_BOUNDARY_H
#define FRONTEND_OPS_BOUNDARY_H

#include "frontend/builder.h"

enum {
    PART_REAL = 0,
    PART_IMAGINARY = 1,
    PART_INDICES = 2,
    PART_SPLITS = 3, // one for each axis, if it is ragged
    // Then int64 scalars. For each axis its size, if that may change, or for a ragged axis the
    // number of its items. If there are any of these, the parts above are flattened.
    PART_SIZES = PART_SPLITS + WF_MAX_RANK,
    PART_VALUE_COUNT = PART_SIZES + WF_MAX_RANK, // of a sparse tensor
    PART_COUNT = PART_VALUE_COUNT + 1,
};

typedef struct tensor_parts {
    wf_graph *graph;
    ir_shape shape;                   // only the sizes that cannot change count
    const ir_node *nodes[PART_COUNT]; // NULL for a part that the tensor doesn't have
    int ragged_rank;
} tensor_parts;

// What a body sent to be stacked.
typedef struct sent_row {
    tensor_parts sinks;
    bool length_may_differ;
    // A sequence whose rows have the same lengths along their first `shared_axes` axes.
    const wf_tensor *like;
    int shared_axes;
} sent_row;

typedef struct ragged_element {
    const wf_tensor *sequence;
    const wf_tensor *element;
} ragged_element;

// A loop or a branch that is being built.
typedef struct boundary {
    wf_graph *graph;
    const ir_node *loop;
    const ir_node *end;
    IR_ARRAY(const ir_node *) sinks;
    const ir_node *outer_effects; // those before the loop
    const ir_node *first_effects; // those at the start of the body
    bool is_ordered;
    IR_ARRAY(ragged_element) ragged_elements;
} boundary;

// `changing` lists axes counted from the start, or is WF_ALL_AXES.
tensor_parts take_apart(wf_tensor *tensor, wf_axes changing);
wf_tensor *put_together(const tensor_parts *parts);

// Whether the part is a vector whose length may change.
bool is_flattened(const tensor_parts *parts, int part);

// Of a tensor's parts for WF_ALL_AXES, those that it has when only these axes change.
tensor_parts keep_other_sizes(tensor_parts parts, wf_axes changing);

// Whether two tensors are of one kind and one rank, and ragged along the same axes.
bool have_same_parts(const wf_tensor *a, const wf_tensor *b);

// Begins the loop. Unless it is ordered, no iteration's effects wait for another's.
boundary open_boundary(wf_graph *graph, const ir_node *go, const ir_size *limit, bool is_ordered);

// In the body -------------------------------------------------------------------------------------

// The axes whose sizes the body defines.
wf_axes axes_sized_inside(const boundary *edge, const wf_tensor *tensor);

// This iteration's row of a dense or ragged tensor.
wf_tensor *row_of(boundary *edge, wf_tensor *sequence, bool last_first);

// The value that starts as `initial`.
tensor_parts carry(const boundary *edge, tensor_parts initial);

// The same for a value like `next`, which is arbitrary until an iteration has run.
tensor_parts carry_unset(const boundary *edge, tensor_parts next);

// Each of these returns sinks, for after the loop.
tensor_parts send_next(boundary *edge, tensor_parts carried, tensor_parts next);
sent_row send_row(boundary *edge, wf_tensor *row, bool length_may_differ);

// send_next() for the loop's `go`, or another value that is no tensor.
const ir_node *send_next_node(boundary *edge, const ir_node *carried, const ir_node *next);

// Likewise for a value to stack, and for any sink that is built already.
const ir_node *send_stacked_node(boundary *edge, const ir_node *node);
const ir_node *send_sink(boundary *edge, const ir_node *sink);

// Ends the loop. The graph's effects then follow all of the body's, if it had any.
void close_boundary(boundary *edge);

// After the loop ----------------------------------------------------------------------------------

// The last value that send_next() sent.
tensor_parts last_value(const boundary *edge, tensor_parts sinks);

// The rows that send_row() sent, which must agree in each size but a ragged one.
wf_tensor *stacked_rows(const boundary *edge, const sent_row *row, bool last_first);

// The scalar that a vector reduces to.
const ir_node *reduce_vector(const ir_node *vector, ir_combiner combiner);

#endif
