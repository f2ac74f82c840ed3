#include "codegen/jit_memory.h"

#include <errno.h>
#include <llvm-c/OrcEE.h>
#include <sys/mman.h>
#include <unistd.h>

static size_t round_up(size_t bytes, size_t multiple) {
    return (bytes + multiple - 1) / multiple * multiple;
}

// The linker adds a stub or an address for some relocations, and pads sections. Each relocation and
// each section's header takes at least half as much in the file. Pages left unused cost nothing.
void jit_memory_map(jit_memory *memory, ir_context *context, size_t object_bytes) {
    size_t half = round_up(2 * object_bytes, (size_t)sysconf(_SC_PAGESIZE));
    void *start = mmap(NULL, 2 * half, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED) {
        ir_fail(context, WF_RESOURCE_EXHAUSTED, "cannot allocate %zu bytes for code", 2 * half);
    }
    *memory = (jit_memory){start, half};
}

static uint8_t *take(char *half, size_t capacity, size_t *used, size_t bytes, unsigned alignment) {
    size_t offset = round_up(*used, alignment > 0 ? alignment : 1);
    *used = offset + bytes;
    return *used <= capacity ? (uint8_t *)half + offset : NULL;
}

static uint8_t *take_code(void *argument, uintptr_t bytes, unsigned alignment, unsigned section,
                          const char *name) {
    (void)section, (void)name;
    jit_memory *memory = argument;
    return take(memory->start, memory->half_bytes, &memory->code_used, bytes, alignment);
}

static uint8_t *take_data(void *argument, uintptr_t bytes, unsigned alignment, unsigned section,
                          const char *name, LLVMBool is_read_only) {
    (void)section, (void)name, (void)is_read_only;
    jit_memory *memory = argument;
    return take(memory->start + memory->half_bytes, memory->half_bytes, &memory->data_used, bytes,
                alignment);
}

// Compiled code has no data that changes. LLVM would drop a failure's message, so it is told of
// none.
static LLVMBool protect(void *argument, char **message) {
    (void)message;
    jit_memory *memory = argument;
    __builtin___clear_cache(memory->start, memory->start + memory->code_used);
    if (mprotect(memory->start, memory->half_bytes, PROT_READ | PROT_EXEC) != 0 ||
        mprotect(memory->start + memory->half_bytes, memory->half_bytes, PROT_READ) != 0) {
        memory->refusal = errno;
    }
    return false;
}

static void *same_memory(void *memory) {
    return memory;
}

static void leave_mapped(void *memory) {
    (void)memory;
}

LLVMOrcObjectLayerRef jit_memory_linker(jit_memory *memory, LLVMOrcExecutionSessionRef session) {
    return LLVMOrcCreateRTDyldObjectLinkingLayerWithMCJITMemoryManagerLikeCallbacks(
        session, memory, same_memory, leave_mapped, take_code, take_data, protect, leave_mapped);
}

void jit_memory_unmap(const jit_memory *memory) {
    if (memory->start != NULL) {
        munmap(memory->start, 2 * memory->half_bytes);
    }
}

void jit_memory_retire(const jit_memory *memory) {
    if (memory->start != NULL) {
        // NOLINTNEXTLINE(bugprone-unused-return-value): a failure only leaves the memory in use
        (void)mmap(memory->start, 2 * memory->half_bytes, PROT_NONE,
                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
    }
}
