// Reads the file of a graph, and says what a file is when it turns out to be something else.
#ifndef FRONTEND_GRAPH_FILE_H
#define FRONTEND_GRAPH_FILE_H

#include "ir/context.h"
#include "runtime/strings.h"

// As rt_file_read(), but a SavedModel's folder is refused as one.
wf_status read_graph_file(const char *path, char **bytes, size_t *size, wf_error *error);

// The same, failing in a context. The caller frees the bytes.
void read_graph_file_or_fail(ir_context *context, const char *path, char **bytes, size_t *size);

// For bytes that have failed to be a graph: what they seem to be and what to do about it, as in
// "an ONNX model, which Weft doesn't read". NULL if that is not known.
const char *recognize_file(rt_bytes bytes);

// Whether such bytes look like a binary GraphDef, which recognize_file() leaves out.
bool resembles_graphdef(rt_bytes bytes);

#endif
