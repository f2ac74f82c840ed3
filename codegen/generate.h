// Translates a lowered model to an object file, or to text. The JIT loads the same object that is
// written ahead of time, but for where its weights are.
#ifndef CODEGEN_GENERATE_H
#define CODEGEN_GENERATE_H

#include "codegen/signature.h"
#include "ir/loop_model.h"

typedef enum codegen_format {
    CODEGEN_OBJECT,
    CODEGEN_LLVM_IR,
    CODEGEN_ASSEMBLY
} codegen_format;

typedef enum codegen_weights {
    CODEGEN_WEIGHTS_LATER, // whoever loads the code sets `weights` and `state` in a copy of its
                           // model
    CODEGEN_WEIGHTS_INSIDE,
    CODEGEN_WEIGHTS_IN_FILE,
} codegen_weights;

typedef struct codegen_options {
    codegen_format format;
    const char *model_symbol; // of the wf_model
    codegen_weights weights;
    bool optimize;
    const entry_signature *signature; // if set, its functions are exported beside the model
} codegen_options;

// In the program's arena, and followed by a NUL.
typedef struct codegen_bytes {
    const char *bytes;
    size_t size;
    int64_t code_id; // as in wf_model
} codegen_bytes;

codegen_bytes generate_code(const loop_model *model, const codegen_options *options);

#endif
