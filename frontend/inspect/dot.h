// Pictures in Graphviz's DOT language: nodes in nested clusters, and edges. Every text that is
// given must be visible UTF-8, in lines parted by newlines, and is shown as it is.
#ifndef FRONTEND_INSPECT_DOT_H
#define FRONTEND_INSPECT_DOT_H

#include "ir/containers.h"

// What a thing is, which decides how it looks.
typedef enum dot_style {
    DOT_OPERATION,
    DOT_VIEW,
    DOT_PORT,
    DOT_CONSTANT,
    DOT_MEMORY,
    DOT_SCRATCH,
    DOT_KERNEL_CLUSTER,
    DOT_LOOP_CLUSTER,
    DOT_OPERATION_CLUSTER,
    DOT_PLAIN_EDGE,
    DOT_SCRATCH_EDGE,
    DOT_MEMORY_EDGE,
    DOT_BACK_EDGE,
} dot_style;

// A node or a cluster. Its label is a title in bold, and then any lines of detail.
typedef struct dot_item {
    size_t id;
    dot_style style;
    const char *title;
    IR_ARRAY(const char *) details;
    IR_ARRAY(struct dot_item *) members;
} dot_item;

typedef struct dot_picture {
    ir_context *context;
    dot_item top;
    size_t item_count;
    ir_text edges;
    ir_map known_edges;
} dot_picture;

dot_picture *dot_new(ir_context *context);

// `cluster` may be the picture's `top`.
dot_item *dot_add(dot_picture *picture, dot_item *cluster, dot_style style, const char *title);

void dot_add_detail(dot_picture *picture, dot_item *item, const char *detail);

// Adds the edge unless the same one is there. `to` may be a cluster.
void dot_connect(dot_picture *picture, const dot_item *from, const dot_item *to, dot_style style,
                 const char *label);

void dot_write(ir_text *text, const dot_picture *picture);

#endif
