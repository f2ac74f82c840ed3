// Files that are built into the compiler, so that it needs none beside it, wherever it is moved
// and however it is linked. cmake/CarriedFiles.cmake lists them.
#ifndef FRONTEND_CARRIED_FILES_H
#define FRONTEND_CARRIED_FILES_H

#include "ir/target.h"

typedef struct carried_file {
    const char *bytes; // followed by a NUL
    size_t size;
} carried_file;

// The text of weft/runtime.h.
const char *carried_runtime_header(void);

// libweft_runtime.a. Fails with WF_UNIMPLEMENTED if Weft was built without this architecture's.
carried_file carried_runtime(ir_context *context, const ir_architecture *architecture);

#endif
