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

/// How a tensor holds its elements. Most operations take only dense tensors, and refuse the others.
typedef enum wf_kind {
    WF_DENSE,
    WF_RAGGED, ///< Rows of different lengths.
    WF_SPARSE, ///< Some elements, with their indices.
} wf_kind;

/// Gives an input's sizes after the graph was written, as in {"x", "32, 128"}. Each size is a
/// number, "?" to leave it as it is, or a name for a symbolic one. Sizes with one name are equal.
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

/// Declares an input, whose name must be new. `sizes` is a list such as "batch, 128": each size is
/// a number, a name for a size that is known only when running, or "?" for such a size without a
/// name. Sizes with one name are equal in all inputs. "" declares a scalar.
WF_API wf_tensor *wf_input(wf_graph *graph, const char *name, wf_dtype dtype, const char *sizes);

/// Declares an output, whose name must be new. A ragged tensor is the outputs `NAME.values`,
/// `NAME.row_splits0`, `NAME.row_splits1` and so on, and a sparse one is `NAME.values`,
/// `NAME.indices` and `NAME.dense_shape`.
WF_API void wf_output(const char *name, wf_tensor *tensor);

/// Names the operation that made the tensor, for errors and dumps, and returns the tensor. If that
/// operation failed, the graph's error gets the name.
WF_API wf_tensor *wf_named(wf_tensor *tensor, const char *name);

/// The graph that owns the tensor, also if the tensor is the result of a failed call.
WF_API wf_graph *wf_graph_of(const wf_tensor *tensor);

/// The tensor's dtype, or WF_NO_DTYPE for the result of a failed call.
WF_API wf_dtype wf_tensor_dtype(const wf_tensor *tensor);

/// The tensor's kind, or WF_DENSE for the result of a failed call.
WF_API wf_kind wf_tensor_kind(const wf_tensor *tensor);

/// The tensor's number of axes, or 0 for the result of a failed call.
WF_API int wf_tensor_rank(const wf_tensor *tensor);

/// The tensor's shape, with WF_UNKNOWN_SIZE for each size that is known only when running, and for
/// each ragged axis.
WF_API wf_shape wf_tensor_shape(const wf_tensor *tensor);

#ifdef __cplusplus
}
#endif

#endif
