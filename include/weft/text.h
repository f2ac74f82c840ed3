// Reading graphs from Weft's text form, which wf_dump() writes and `.weft` files hold.
#ifndef WEFT_TEXT_H
#define WEFT_TEXT_H

#include <weft/graph.h>

#ifdef __cplusplus
extern "C" {
#endif

/// Adds the inputs, operations and outputs that `size` bytes of text describe to the graph, and
/// returns the graph's status. An error gives its line and column, and sticks to the graph. If the
/// text names no outputs, the values that nothing in it uses become outputs.
WF_API wf_status wf_parse(wf_graph *graph, const char *text, size_t size, wf_error *error);

/// As wf_parse(), from a file, which an error names.
WF_API wf_status wf_parse_file(wf_graph *graph, const char *path, wf_error *error);

#ifdef __cplusplus
}
#endif

#endif
