// Writes the C header of an object or a library. It is valid C99 and C++, whatever the names are.
#ifndef CODEGEN_HEADER_H
#define CODEGEN_HEADER_H

#include "codegen/signature.h"
#include "ir/loop_model.h"

// Every header starts so, in every release, which tells it from a file of the user's.
#define HEADER_START "// The model \""

typedef struct header_options {
    const entry_signature *signature;
    const char *libraries;      // the flags that a program links with, or NULL if it needs none
    const char *runtime_header; // the text of weft/runtime.h, or NULL to include that file
    bool has_weights_file;
} header_options;

const char *generate_header(const loop_model *model, const header_options *options);

#endif
