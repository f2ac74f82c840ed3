// The dense tensors that stand for a ragged or a sparse one among a program's inputs or outputs.
// Each is named by the tensor's name and a suffix.
#ifndef FRONTEND_PORTS_H
#define FRONTEND_PORTS_H

#include "frontend/graph.h"

#define PORT_VALUES ".values"
#define PORT_ROW_SPLITS ".row_splits" // and a number, from 0 for the outermost
#define PORT_INDICES ".indices"
#define PORT_DENSE_SHAPE ".dense_shape"

enum {
    SPARSE_PORT_COUNT = 3
};

// The values, and then the row splits, or the indices and the dense shape.
typedef struct tensor_ports {
    size_t count;
    ir_output items[WF_MAX_RANK];
} tensor_ports;

// A dense tensor is one port, with no suffix. It must be called under a handler.
tensor_ports ports_of(const wf_tensor *tensor, const char *name);

// An input's size is a number or one symbol, so the number of a ragged input's rows and the sizes
// of a sparse one cannot define a name. The graph remembers what they say it is instead. This
// gives a later input, with each run checking that its sizes agree.
const ir_node *tie_named_sizes(wf_graph *graph, const ir_node *input);

#endif
