// Mapping a function over the first axis of a tensor.
#ifndef WEFT_MAP_FN_H
#define WEFT_MAP_FN_H

#include <weft/graph.h>

#ifdef __cplusplus
extern "C" {
#endif

/// Builds the result for one element. wf_graph_of(element) is the graph.
typedef wf_tensor *wf_map_body(wf_tensor *element, void *context);

/// The zero value, or NULL, means the defaults.
typedef struct wf_map_options {
    /// Passed to the body.
    void *context;
    /// The dtype that the body must return. Default: any.
    wf_dtype dtype;
} wf_map_options;

/// Stacks body(elems[i]) for every i, as one fused loop. The body is called once, before this
/// function returns. It may use tensors made outside it, and may call wf_map_fn() itself. A tensor
/// that depends on the element cannot be used after the body has returned.
WF_API wf_tensor *wf_map_fn(wf_map_body *body, wf_tensor *elems, const wf_map_options *options);

#ifdef __cplusplus
}
#endif

#endif
