// The memory that one loaded object lives in.
#ifndef CODEGEN_JIT_MEMORY_H
#define CODEGEN_JIT_MEMORY_H

#include "ir/context.h"

struct LLVMOrcOpaqueExecutionSession;

// One mapping, so that code reaches its data by 32-bit offsets whatever other threads map
// meanwhile. Its first half takes the object's one section of code, and its second the data.
typedef struct jit_memory {
    char *start;
    size_t half_bytes;
    size_t code_used;
    size_t data_used;
    int refusal; // the errno value, if the system would not make it executable
} jit_memory;

// Makes room for an object file of this size.
void jit_memory_map(jit_memory *memory, ir_context *context, size_t object_bytes);

// A linker that loads the object there. The memory must outlive it.
struct LLVMOrcOpaqueObjectLayer *jit_memory_linker(jit_memory *memory,
                                                   struct LLVMOrcOpaqueExecutionSession *session);

// These accept a zeroed jit_memory. The second frees the memory but not its addresses, so that no
// other code is ever loaded at them.
void jit_memory_unmap(const jit_memory *memory);
void jit_memory_retire(const jit_memory *memory);

#endif
