// How tensors and effects cross the boundary of a body. The IR's loops take only real values, and
// let only vectors change their sizes. So a tensor is taken apart, each part crosses on its own,
// and the tensor is put together on the other side. No other file knows what the parts are.
#ifndef FRONTEND_OPS_BOUNDARY_H
#define FRONTEND_OPS_BOUNDARY_H

#include "frontend/builder.h"

enum {
    PART_REAL,
    PART_IMAGINARY,
    // Then one for each axis: the int64 scalar that is its size, if that may change. If any may,
    // the two parts above are flattened.
    PART_SIZES
};

enum {
    PART_COUNT = PART_SIZES + IR_MAX_RANK
};

typedef struct tensor_parts {
    wf_graph *graph;
    ir_shape shape;                   // only the sizes that cannot change count
    const ir_node *nodes[PART_COUNT]; // NULL for a part that the tensor doesn't have
} tensor_parts;

// A loop or a branch that is being built.
typedef struct boundary {
    const ir_node *loop;
    const ir_node *end;
    IR_ARRAY(const ir_node *) sinks;
    const ir_node *outer_effects; // those before the loop
    const ir_node *first_effects; // those at the start of the body
    bool is_ordered;
} boundary;

// `changing` lists axes counted from the start, or is WF_ALL_AXES.
tensor_parts take_apart(wf_tensor *tensor, wf_axes changing);
wf_tensor *put_together(const tensor_parts *parts);

// Of a tensor's parts for WF_ALL_AXES, those that it has when only these axes change.
tensor_parts keep_other_sizes(tensor_parts parts, wf_axes changing);

// Begins the loop. Unless it is ordered, no iteration's effects wait for another's.
boundary open_boundary(wf_graph *graph, const ir_node *go, const ir_size *limit, bool is_ordered);

// In the body -------------------------------------------------------------------------------------

// The axes whose sizes the body defines.
wf_axes axes_sized_inside(const boundary *edge, const wf_tensor *tensor);

// This iteration's row.
tensor_parts row_of(const boundary *edge, tensor_parts rows);

// The value that starts as `initial`.
tensor_parts carry(const boundary *edge, tensor_parts initial);

// The same for a value like `next`, which is arbitrary until an iteration has run.
tensor_parts carry_unset(const boundary *edge, tensor_parts next);

// Each of these returns sinks, for after the loop.
tensor_parts send_next(boundary *edge, tensor_parts carried, tensor_parts next);
tensor_parts send_row(boundary *edge, wf_tensor *row);

// send_next() for the loop's `go`, or another value that is no tensor.
const ir_node *send_next_node(boundary *edge, const ir_node *carried, const ir_node *next);

// Ends the loop. The graph's effects then follow all of the body's, if it had any.
void close_boundary(boundary *edge);

// After the loop ----------------------------------------------------------------------------------

// The last value that send_next() sent.
tensor_parts last_value(const boundary *edge, tensor_parts sinks);

// The rows that send_row() sent, which must have one shape.
wf_tensor *stacked_rows(const boundary *edge, tensor_parts sinks, bool last_first);

#endif
