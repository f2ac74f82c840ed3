// Translates a lowered program to an object file, or to text. The JIT loads the same object that is
// written ahead of time, but for where its weights are.
#ifndef CODEGEN_GENERATE_H
#define CODEGEN_GENERATE_H

#include "ir/loop_program.h"

// The symbol that an object without its weights finds them by.
#define CODEGEN_WEIGHTS_SYMBOL "weights"

typedef enum codegen_format {
    CODEGEN_OBJECT,
    CODEGEN_LLVM_IR,
    CODEGEN_ASSEMBLY
} codegen_format;

typedef struct codegen_options {
    codegen_format format;
    const char *model_symbol; // of the wf_model, the only one that is exported
    bool holds_weights;
    bool optimize;
} codegen_options;

// In the program's arena, and followed by a NUL.
typedef struct codegen_bytes {
    const char *bytes;
    size_t size;
} codegen_bytes;

codegen_bytes generate_code(const loop_program *program, const codegen_options *options);

// The C header for an object whose model symbol is `prefix` followed by "_model".
const char *generate_header(const loop_program *program, const char *prefix);

// Makes a C identifier of a file's name.
const char *header_prefix_of(ir_context *context, const char *name);

#endif
