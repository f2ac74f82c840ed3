// Mapping a function over the first axis of tensors.
#ifndef WEFT_MAP_FN_H
#define WEFT_MAP_FN_H

#include <weft/arguments.h>

#ifdef __cplusplus
extern "C" {
#endif

/// Builds the result for one element. wf_graph_of(element) is the graph.
typedef wf_tensor *wf_map_body(wf_tensor *element, void *context);

/// Builds several results from several arguments. Return them with WF_LIST() or wf_list_of().
typedef wf_list wf_list_body(wf_list arguments, void *context);

/// The zero value, or NULL, means the defaults.
typedef struct wf_map_options {
    /// Passed to the body.
    void *context;
    /// The dtype that each of the body's results must have. Default: any.
    wf_dtype dtype;
    /// Instead of `dtype`, one for each result. WF_NO_DTYPE accepts any.
    const wf_dtype *dtypes;
    size_t dtype_count;
    /// 1 runs the stateful callbacks of each element before any of the next. Other values leave the
    /// order, and the number of threads, to Weft.
    int parallel_iterations;
    /// Whether a result's first axis may have another length in each element. Each result that has
    /// axes is then stacked as the rows of a ragged tensor.
    bool ragged;
    /// The same for only some results: one flag for each.
    const bool *ragged_results;
    size_t ragged_count;
} wf_map_options;

/// Stacks body(elems[i]) for every i, as one fused loop. The body is called once, before this
/// function returns. It may use tensors made outside it, and may hold maps, branches and loops. No
/// tensor that is made in it can be used after it has returned. Sizes in the body may depend on the
/// element's values, but each element's result must have the same shape, unless it is ragged or
/// the options say so. An element of a ragged tensor has one axis fewer, and is dense if it has no
/// other ragged axis.
WF_API wf_tensor *wf_map_fn(wf_map_body *body, wf_tensor *elems, const wf_map_options *options);

/// The same for one or more tensors of one length. The body takes an element of each, and every
/// tensor that it returns is stacked.
WF_API wf_list wf_map_fn_list(wf_list_body *body, wf_list elems, const wf_map_options *options);

#ifdef __cplusplus
}
#endif

#endif
