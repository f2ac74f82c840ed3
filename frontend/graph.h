// What a wf_graph holds, for the builders, the importer, the parser and the compile driver.
#ifndef FRONTEND_GRAPH_H
#define FRONTEND_GRAPH_H

#include <weft/graph.h>

#include "ir/graph.h"

struct wf_graph {
    // Its context holds the sticky error: the graph has failed if the status is not WF_OK.
    ir_graph *ir;
};

// Describes the context's last failure, or its success, and returns the code.
wf_status report_status(const ir_context *context, wf_error *error);

#endif
