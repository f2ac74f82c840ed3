// What a wf_graph holds, for the builders, the importer, the parser and the compile driver.
#ifndef FRONTEND_GRAPH_H
#define FRONTEND_GRAPH_H

#include <weft/graph.h>

#include "ir/graph.h"

// A scalar from wf_scalar() or wf_scalar_int(), which can still take any dtype.
typedef struct weak_scalar {
    enum {
        WEAK_NONE,
        WEAK_INTEGER,
        WEAK_FLOAT
    } kind;
    int64_t integer;
    double real;
} weak_scalar;

// The one call of a function that builds a branch, or a loop's body or condition.
typedef struct open_body {
    const struct open_body *outer;
    const ir_node *iteration; // a uint64 scalar that tells its runs apart, or NULL for a branch
    bool has_returned;
} open_body;

// What keeps a graph's random operations apart.
typedef struct graph_seeds {
    bool is_set;
    int64_t seed;
    int64_t numbered_count;  // of the operations that had only this seed
    uint64_t unseeded_count; // of those that had none
} graph_seeds;

// How the items of the next axis are divided into rows.
typedef struct ragged_axis {
    const ir_node *splits; // int64[rows + 1], trusted to rise from 0 to the number of items
    // The length of every row, if that is part of the type, and otherwise NULL. The splits are
    // there either way, and cost nothing unless they are read.
    const ir_size *uniform_length;
} ragged_axis;

// Axis 0 of a ragged tensor counts the rows of axes[0], and axis i + 1 is axes[i]. The items of
// each are the rows of the next, and those of the last are the flat values' first axis. Their
// other axes follow.
typedef struct ragged_layout {
    int count; // 1 or more
    ragged_axis axes[WF_MAX_RANK];
} ragged_layout;

// Where each of a sparse tensor's values is. They are a vector.
typedef struct sparse_layout {
    const ir_node *indices; // int64[values, rank], trusted to be within the shape
    ir_shape shape;
    bool is_ordered; // whether the indices are known to be in row-major order
} sparse_layout;

struct wf_tensor {
    wf_graph *graph;
    // NULL for the result of a failed call. For a ragged or sparse tensor, the flat values.
    const ir_node *node;
    // The public call that made the tensor, which wf_named() names. NULL for an imported tensor.
    ir_origin *origin;
    const open_body *body; // where it was made, or NULL
    weak_scalar weak;
    // A tensor that has one of these is composite. Neither changes, so tensors share them.
    const ragged_layout *ragged;
    const sparse_layout *sparse;
    // Set if the tensor is a variable, whose assignments change `node`. So no builder may return or
    // keep an operand itself, but only its wf_identity().
    ir_variable *variable;
    // Whether its call changed nothing, and gave it an earlier tensor's node. It gets a node of its
    // own when a later call first uses it, so that gradients can tell the two apart.
    bool is_alias;
};

struct wf_graph {
    // Its context holds the sticky error: the graph has failed if the status is not WF_OK.
    ir_graph *ir;
    ir_origin *origin;      // of the outermost public call in progress
    bool has_dense_operand; // whether that call's first is, and so the call is no accessor of parts
    const open_body *body;  // the innermost one in progress
    // The results of the call that failed and of every call after it, as tensors and for lists.
    wf_tensor failed, skipped;
    wf_tensor *failed_item, *skipped_item;
    ir_map splits_of_ids;    // see remember_splits()
    ir_map sizes_from_parts; // by a name's id: see tie_named_sizes()
    graph_seeds seeds;
    wf_state evaluations; // for wf_eval(), whose programs serve many graphs
    // The functions given to wf_callback(), each once.
    IR_ARRAY(wf_named_callback) callbacks;
    ir_map callbacks_by_name;
    IR_ARRAY(wf_tensor *) variables;
    struct variable_frame *frame; // of the innermost loop in progress
    const char *update;           // from wf_begin_update(), or NULL
    ir_map custom_rules;          // by name: see frontend/gradients/custom.h
};

// Copies a user's name, and gives it to the public call in progress. It may not be NULL or empty.
const char *take_name(wf_graph *graph, const char *name);

// The sizes of an input, as its declaration lists them. A ragged one's "None" is NULL.
ir_shape parse_input_shape(ir_context *context, const char *sizes, wf_kind kind);

// The function that wf_callback() was given under this name, or NULL.
const wf_named_callback *graph_find_callback(const wf_graph *graph, const char *name);

// Describes the context's last failure, or its success, and returns the code.
wf_status report_status(const ir_context *context, wf_error *error);

// The reverse: fails the context with the error's code and message.
_Noreturn void fail_as(ir_context *context, const wf_error *error);

#endif
