// Copies the body of a loop into another loop of the same graph. The loops inside it are copied
// whole, and each size that it defines gets a new symbol. Everything is copied, since what nothing
// comes to need stays dead.
#ifndef FRONTEND_GRADIENTS_BODY_COPY_H
#define FRONTEND_GRADIENTS_BODY_COPY_H

#include "ir/graph.h"

typedef IR_ARRAY(const ir_node *) node_array;

typedef struct body_copy {
    const ir_node *from; // a loop, which may still be open
    const ir_node *to;   // an open loop
    ir_map nodes;        // by the original's id
    ir_map sizes;        // by the id of a symbol
} body_copy;

// The nodes of the loop's body so far, in order and without the loop. Those of the loops inside it
// are included.
node_array body_nodes(const ir_node *loop);

// Whether the node has one shape in all iterations of the loop.
bool keeps_its_shape(const ir_node *node, const ir_node *loop);

// A value that `loop` carries from `initial`, and whose length may change if that of `model` may.
const ir_node *carry_like(const ir_node *model, const ir_node *loop, const ir_node *initial);

// Lets `value` stand for a node of the body, and its length for a symbol that the node defines.
void copy_bind(body_copy *copy, const ir_node *original, const ir_node *value);

// Copies each node that is not bound. The loop's own elements, carried values and sinks are left to
// the caller.
void copy_body(body_copy *copy);

// What stands for a node. One from outside the body stands for itself.
const ir_node *copied(const body_copy *copy, const ir_node *original);

#endif
