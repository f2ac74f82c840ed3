// Loads a program into this process.
#ifndef CODEGEN_JIT_H
#define CODEGEN_JIT_H

#include "codegen/jit_memory.h"
#include "ir/loop_model.h"

// It owns its code and a copy of its weights, and refers to no context.
typedef struct jit_program {
    const wf_model *model; // which lacks its `weights` and its `state`
    void *weights;
    size_t weight_bytes;
    struct LLVMOrcOpaqueLLJIT *jit;
    jit_memory memory;
    bool is_in_perf_map;
} jit_program;

// Fills in a zeroed jit_program. Unload it whether this fails or not.
void jit_load(jit_program *loaded, const loop_model *model, bool optimize);
void jit_unload(jit_program *loaded);

#endif
