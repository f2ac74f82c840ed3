#include "tests/differential/object.h"

#include <llvm-c/Core.h>
#include <llvm-c/LLJIT.h>
#include <stdio.h>
#include <stdlib.h>

static void check(LLVMErrorRef error) {
    if (error != NULL) {
        fprintf(stderr, "cannot load the object: %s\n", LLVMGetErrorMessage(error));
        abort();
    }
}

loaded_object object_load(const char *path, const char *symbol) {
    LLVMMemoryBufferRef file = NULL;
    char *message = NULL;
    if (LLVMCreateMemoryBufferWithContentsOfFile(path, &file, &message)) {
        check(LLVMCreateStringError(message));
    }
    LLVMOrcLLJITRef linker = NULL;
    LLVMOrcExecutorAddress address = 0;
    check(LLVMOrcCreateLLJIT(&linker, NULL));
    check(LLVMOrcLLJITAddObjectFile(linker, LLVMOrcLLJITGetMainJITDylib(linker), file));
    check(LLVMOrcLLJITLookup(linker, &address, symbol));
    return (loaded_object){(void *)(uintptr_t)address, linker}; // NOLINT(performance-no-int-to-ptr)
}

void object_unload(loaded_object object) {
    check(LLVMOrcDisposeLLJIT(object.linker));
}
