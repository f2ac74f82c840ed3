// TensorFlow's dtypes, shapes and tensors, as Weft's.
#ifndef FRONTEND_GRAPHDEF_VALUES_H
#define FRONTEND_GRAPHDEF_VALUES_H

#include "graphdef.pb-c.h"

#include "frontend/graph.h"

enum {
    // TensorFlow's numbers for these dtypes. A list is a variant.
    GRAPHDEF_STRING = 7,
    GRAPHDEF_VARIANT = 21
};

// The name of TensorFlow's dtype with this number, if Weft lacks it. Otherwise NULL.
const char *graphdef_missing_dtype(ir_context *context, int32_t type);

// Fails with WF_UNIMPLEMENTED if Weft lacks the dtype.
wf_dtype graphdef_dtype(ir_context *context, int32_t type);

// Returns false if the rank is unknown, as it is for a NULL `proto`.
bool graphdef_shape(ir_context *context, const Pb__Shape *proto, wf_shape *shape);

// As in "?, 128".
const char *graphdef_sizes_text(ir_context *context, const wf_shape *shape);

// The value of a Const node, or NULL for any other.
const Pb__Tensor *graphdef_constant_value(const Pb__Node *proto);

// `proto` must be in the graph's arena, since the constant may keep its elements.
wf_tensor *graphdef_constant(wf_graph *graph, const Pb__Tensor *proto);

#endif
