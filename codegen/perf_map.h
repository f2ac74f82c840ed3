// Tells Linux's perf the names of loaded functions, through /tmp/perf-PID.map. The format cannot
// take a name back, so an address that is in the file must never hold other code.
#ifndef CODEGEN_PERF_MAP_H
#define CODEGEN_PERF_MAP_H

#include "ir/context.h"

// Whether the environment has WEFT_PERF_MAP, other than empty or "0".
bool perf_map_is_wanted(void);

// Adds the functions of an object whose code is, or will be, at `code`.
void perf_map_add(ir_context *context, const char *object, size_t object_bytes, const void *code);

#endif
