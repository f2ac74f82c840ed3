#include "runtime/memory.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "runtime/abi.h"
#include "runtime/error.h"

enum {
    // A block this large holds a whole 2 MB page wherever it starts.
    HUGE_BLOCK_BYTES = 4 << 20,
};

static void advise_huge_pages(unsigned char *block, size_t bytes) {
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    size_t before = (uintptr_t)block % page;
    // Where the system has no huge pages this fails, and small ones serve.
    (void)madvise(block - before, before + bytes, MADV_HUGEPAGE);
}

// aligned_alloc() is several times slower than malloc(), and leaves fragments that keep a freed
// block from serving the next run. So this pads the block, and the byte before it holds the
// padding.
static void *heap_allocate(void *context, size_t bytes) {
    (void)context;
    unsigned char *start = bytes > PTRDIFF_MAX - RT_ALIGNMENT ? NULL : malloc(bytes + RT_ALIGNMENT);
    if (start == NULL) {
        return NULL;
    }
    if (bytes >= HUGE_BLOCK_BYTES) {
        advise_huge_pages(start, bytes + RT_ALIGNMENT);
    }
    size_t padding = RT_ALIGNMENT - (uintptr_t)start % RT_ALIGNMENT;
    start[padding - 1] = (unsigned char)padding;
    return start + padding;
}

static void heap_release(void *context, void *block, size_t bytes) {
    (void)context;
    (void)bytes;
    unsigned char *padded = block;
    free(padded - padded[-1]);
}

const wf_allocator rt_heap = {.allocate = heap_allocate, .release = heap_release};

wf_status rt_allocate(const wf_allocator *allocator, size_t bytes, const char *purpose,
                      void **block, wf_error *error) {
    void *allocated = allocator->allocate(allocator->context, bytes);
    if (allocated == NULL) {
        return rt_error(error, WF_RESOURCE_EXHAUSTED, "cannot allocate %zu bytes for %s", bytes,
                        purpose);
    }
    if ((uintptr_t)allocated % RT_ALIGNMENT != 0) {
        allocator->release(allocator->context, allocated, bytes);
        return rt_error(error, WF_INVALID_ARGUMENT,
                        "the allocator returned a block that is not aligned to %d bytes",
                        RT_ALIGNMENT);
    }
    *block = allocated;
    return WF_OK;
}
