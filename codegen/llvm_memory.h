// LLVM aborts the process when an allocation fails, and its C API has no way to prevent that. So
// each step first makes sure that the process may still take more than LLVM will ask for.
#ifndef CODEGEN_LLVM_MEMORY_H
#define CODEGEN_LLVM_MEMORY_H

#include <llvm-c/Types.h>

#include "ir/context.h"

// Fails with WF_RESOURCE_EXHAUSTED unless there is room for `bytes`, and for what LLVM needs to
// start up or to build one function.
void expect_room_for_llvm(ir_context *context, size_t bytes);

// The same for optimising the module and generating its code, with this many bytes of weights.
void expect_room_for_back_end(ir_context *context, LLVMModuleRef module, size_t weight_bytes);

size_t count_instructions(LLVMValueRef function);

#endif
