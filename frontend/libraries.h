// Joins an object and the runtime into a static or a shared library, with the system's tools.
#ifndef FRONTEND_LIBRARIES_H
#define FRONTEND_LIBRARIES_H

#include "codegen/generate.h"
#include "frontend/carried_files.h"

// The flags for the system's libraries that the program and the runtime call: "-lm -pthread".
const char *system_libraries_of(const loop_program *program);

typedef struct library_parts {
    const loop_program *program;
    const entry_signature *signature;
    codegen_bytes object;
    carried_file runtime;
    const char *file_name; // without its folder
} library_parts;

// Holds the whole runtime, from which a program's linker takes what it needs.
codegen_bytes make_static_library(const library_parts *parts);

// Holds what the model calls and what weft/runtime.h declares, and exports only the model's symbols
// and those declarations. Its entry points use its own runtime, whatever else a process has loaded.
codegen_bytes make_shared_library(const library_parts *parts);

#endif
