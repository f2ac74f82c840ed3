#include "codegen/llvm_memory.h"

#include <llvm-c/Core.h>
#include <sys/mman.h>

// The first three are two to four times what LLVM 19 was seen to take.
enum {
    FIXED_BYTES = 16 << 20,
    BYTES_PER_INSTRUCTION = 512,
    // The back end works on one function at a time, in a much larger form.
    BYTES_PER_INSTRUCTION_IN_HAND = 8 << 10,
    // In a section, in a buffer that grows by doubling, and in the result.
    COPIES_OF_WEIGHTS = 4,
};

// A block this large from malloc() would change which later blocks the C library keeps on its heap.
void expect_room_for_llvm(ir_context *context, size_t bytes) {
    bytes += FIXED_BYTES;
    void *room = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (room == MAP_FAILED) {
        ir_fail(context, WF_RESOURCE_EXHAUSTED, "out of memory: LLVM may need %zu bytes", bytes);
    }
    munmap(room, bytes);
}

size_t count_instructions(LLVMValueRef function) {
    size_t count = 0;
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block != NULL;
         block = LLVMGetNextBasicBlock(block)) {
        for (LLVMValueRef instruction = LLVMGetFirstInstruction(block); instruction != NULL;
             instruction = LLVMGetNextInstruction(instruction)) {
            count++;
        }
    }
    return count;
}

void expect_room_for_back_end(ir_context *context, LLVMModuleRef module, size_t weight_bytes) {
    size_t total = 0;
    size_t most = 0;
    for (LLVMValueRef function = LLVMGetFirstFunction(module); function != NULL;
         function = LLVMGetNextFunction(function)) {
        size_t count = count_instructions(function);
        total += count;
        most = count > most ? count : most;
    }
    expect_room_for_llvm(context, (total * BYTES_PER_INSTRUCTION) +
                                      (most * BYTES_PER_INSTRUCTION_IN_HAND) +
                                      (weight_bytes * COPIES_OF_WEIGHTS));
}
