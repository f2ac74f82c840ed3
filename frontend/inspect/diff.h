// What a pass changed, as a unified diff of two graphs' texts. The earlier graph has the numbers of
// its own dump. Each node of the later one takes the number of the node that it stands for, so a
// line differs only if its node does.
#ifndef FRONTEND_INSPECT_DIFF_H
#define FRONTEND_INSPECT_DIFF_H

#include "ir/graph.h"

typedef struct named_graph {
    const char *name;
    const ir_graph *graph;
} named_graph;

// Writes nothing, and returns false, if there is no difference. The graphs are only read.
bool write_graph_diff(ir_text *text, named_graph before, named_graph after);

// The same for two texts, in which a line seldom repeats.
bool write_text_diff(ir_text *text, const char *heading, const char *before, const char *after);

#endif
