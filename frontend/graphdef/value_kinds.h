// What an edge of a GraphDef can hold. Branches and loops know values only through this header.
#ifndef FRONTEND_GRAPHDEF_VALUE_KINDS_H
#define FRONTEND_GRAPHDEF_VALUE_KINDS_H

#include <weft/arguments.h>

#include "frontend/graphdef/values.h"

typedef enum graphdef_kind {
    GRAPHDEF_TENSOR,
    GRAPHDEF_LIST, // a TensorList: `tensor` has a row for each item
    // A variant that holds `tensor`, which is ragged or a row of one, and a vector of variants that
    // each hold one of its rows.
    GRAPHDEF_ENCODED,
    GRAPHDEF_ENCODED_ROWS,
    // The axes along which the shape in `tensor` broadcasts, if only a run can tell which they are.
    GRAPHDEF_REPEATED_AXES,
} graphdef_kind;

// An item that a loop has read already, on behalf of one TensorListGetItem in its body.
typedef struct graphdef_row {
    const Pb__Node *reader;
    wf_tensor *item;
    const struct graphdef_row *next;
} graphdef_row;

typedef struct graphdef_list {
    enum {
        LIST_FILLED,
        LIST_BLANK,   // the items' shape is not known yet, so each is a scalar 0
        LIST_STACKED, // a loop stacks it, so `tensor` is only the item that this iteration sets
    } state;
    const wf_shape *declared; // what the list was told of its items' shape, or NULL
    const graphdef_row *rows;
    bool grows;      // if it is stacked: whether the item may lie past its end
    bool is_encoded; // whether each item is a variant that holds a row of `tensor`
} graphdef_list;

typedef struct graphdef_value {
    graphdef_kind kind;
    wf_tensor *tensor;
    graphdef_list list;
    const ir_size *undecided; // for repeated axes: a size that may turn out to be 1
} graphdef_value;

typedef struct graphdef_values {
    size_t count;
    graphdef_value *items;
} graphdef_values;

graphdef_values graphdef_new_values(ir_context *context, size_t count);
graphdef_values graphdef_one_value(ir_context *context, graphdef_value value);
graphdef_values graphdef_tensor_values(ir_context *context, wf_list tensors);

// The tensor of a list in which nothing is set.
const ir_node *graphdef_unset_items(ir_graph *graph, wf_dtype dtype, const ir_shape *shape);

// Fails unless the value is of this kind. `what` names it, as in "input 2".
void graphdef_expect_kind(ir_context *context, graphdef_value value, graphdef_kind kind,
                          const char *what);

// Fails unless the value has the dtype with TensorFlow's number `type`, which `attribute` states.
void graphdef_expect_type(ir_context *context, graphdef_value value, int32_t type,
                          const char *attribute);

// Crossing the boundary of a body -----------------------------------------------------------------

// A value's tensor carries it into or out of a body. This is the value that arrives in one.
graphdef_value graphdef_carried_by(graphdef_value form, wf_tensor *carrier);

// Whether the value tells something that `form` leaves open, so that it is the better form.
bool graphdef_refines(graphdef_value value, graphdef_value form);

// The value, with a carrier of the dtype and the rank of the one that `form` has. Where it refines
// `form` its contents are lost.
graphdef_value graphdef_in_form(ir_context *context, graphdef_value value, graphdef_value form);

#endif
