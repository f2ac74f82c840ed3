// Importing a binary TensorFlow GraphDef into a graph. A tensor of a GraphDef is named as in
// TensorFlow: "split:1" is the second result of the node "split", and "split" is its first.
#ifndef WEFT_GRAPHDEF_H
#define WEFT_GRAPHDEF_H

#include <weft/graph.h>

#ifdef __cplusplus
extern "C" {
#endif

/// Replaces one tensor of a GraphDef, from a Placeholder or from any other node.
typedef struct wf_feed {
    const char *name;
    /// The tensor that takes its place. If NULL, a new input called `name` does.
    wf_tensor *tensor;
    /// For a new input: gives the dtype and the rank where the GraphDef doesn't. May be NULL.
    const wf_array *example;
} wf_feed;

/// The zero value, or NULL, means the defaults.
typedef struct wf_import_options {
    /// The tensors wanted. Default: the results of every node that no other node uses.
    const char *const *outputs;
    size_t output_count;
    /// If set, receives a tensor for each of `outputs`, and the graph gains no outputs.
    wf_tensor **results;
    const wf_feed *feeds;
    size_t feed_count;
    /// Fixes the rank and the sizes of inputs. A PlaceholderWithDefault named here becomes one.
    const wf_shape_binding *shapes;
    size_t shape_count;
} wf_import_options;

/// Adds to the graph what the wanted tensors need, and declares them as outputs under the names
/// given. Each Placeholder that is needed and not fed becomes an input with its node's name.
/// A failure also sticks to the graph. The bytes are not needed after the call: the graph
/// keeps one copy of what they hold.
WF_API wf_status wf_import_graphdef(wf_graph *graph, const void *bytes, size_t size,
                                    const wf_import_options *options, wf_error *error);

/// As wf_import_graphdef(), from a file.
WF_API wf_status wf_import_graphdef_file(wf_graph *graph, const char *path,
                                         const wf_import_options *options, wf_error *error);

#ifdef __cplusplus
}
#endif

#endif
