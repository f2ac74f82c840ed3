// Graphs and tensors. Building an operation computes nothing: it adds to a graph, which owns every
// tensor in it. The first error sticks to the graph and later calls pass it along, so check once,
// when compiling or with wf_graph_status(). A graph is built by one thread at a time.
#ifndef WEFT_GRAPH_H
#define WEFT_GRAPH_H

#include <weft/runtime.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct wf_graph wf_graph;
typedef struct wf_tensor wf_tensor;

/// Gives an input's sizes after the graph was written, as in {"x", "32, 128"}. Each size is a
/// number, or "?" to leave it as it is.
typedef struct wf_shape_binding {
    const char *input;
    const char *sizes;
} wf_shape_binding;

/// An empty graph, or NULL if there is no memory. Every function accepts that NULL.
WF_API wf_graph *wf_graph_new(void);

/// Frees the graph and all of its tensors. Accepts NULL.
WF_API void wf_graph_free(wf_graph *graph);

/// The first error in building the graph, or WF_OK.
WF_API wf_status wf_graph_status(const wf_graph *graph, wf_error *error);

#ifdef __cplusplus
}
#endif

#endif
