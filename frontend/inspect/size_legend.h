// Types for the edges of a picture. A long size would run across other edges, so it gets a short
// name, such as #1, which one more node explains.
#ifndef FRONTEND_INSPECT_SIZE_LEGEND_H
#define FRONTEND_INSPECT_SIZE_LEGEND_H

#include "frontend/inspect/dot.h"
#include "ir/shape.h"

// Starts as {picture}.
typedef struct size_legend {
    dot_picture *picture;
    dot_item *item;
    ir_map names;
} size_legend;

const char *short_type_words(size_legend *legend, wf_dtype dtype, const ir_shape *shape);

#endif
