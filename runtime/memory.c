#include "runtime/memory.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "runtime/abi.h"
#include "runtime/error.h"

enum {
    // A block this large holds a whole 2 MB page wherever it starts.
    HUGE_BLOCK_BYTES = 4 << 20,
    // The C library returns blocks from this size on to the system, and faulting their pages in
    // again can take ten times as long as the run. So the last few are kept for the next run.
    LEAST_KEPT_BYTES = 128 << 10,
    MOST_KEPT_BYTES = 256 << 20,
    KEPT_BLOCKS = 8,
};

static void advise_huge_pages(unsigned char *block, size_t bytes) {
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    size_t before = (uintptr_t)block % page;
    // Where the system has no huge pages this fails, and small ones serve.
    (void)madvise(block - before, before + bytes, MADV_HUGEPAGE);
}

// aligned_alloc() is several times slower than malloc(), and leaves fragments that keep a freed
// block from serving the next run. So this pads the block, and puts a header just before it.
typedef struct header {
    void *start;
    size_t capacity;
} header;

_Static_assert(sizeof(header) <= _Alignof(max_align_t), "malloc() leaves room for the header");

static header *_Atomic kept[KEPT_BLOCKS];

static void free_block(header *block) {
    if (block != NULL) {
        free(block->start);
    }
}

// A request that no kept block suits drops them all, so they never add to a run's peak.
__attribute__((destructor)) static void drop_kept_blocks(void) {
    for (int i = 0; i < KEPT_BLOCKS; i++) {
        free_block(atomic_exchange(&kept[i], NULL));
    }
}

static header *take_kept_block(size_t bytes) {
    for (int i = 0; i < KEPT_BLOCKS; i++) {
        header *block = atomic_load(&kept[i]) == NULL ? NULL : atomic_exchange(&kept[i], NULL);
        if (block != NULL && block->capacity >= bytes && block->capacity - bytes <= bytes / 8) {
            return block;
        }
        if (block != NULL) {
            free_block(atomic_exchange(&kept[i], block));
        }
    }
    drop_kept_blocks();
    return NULL;
}

static void *heap_allocate(void *context, size_t bytes) {
    (void)context;
    header *block = bytes >= LEAST_KEPT_BYTES ? take_kept_block(bytes) : NULL;
    if (block != NULL) {
        return block + 1;
    }
    unsigned char *start = bytes > PTRDIFF_MAX - RT_ALIGNMENT ? NULL : malloc(bytes + RT_ALIGNMENT);
    if (start == NULL) {
        return NULL;
    }
    if (bytes >= HUGE_BLOCK_BYTES) {
        advise_huge_pages(start, bytes + RT_ALIGNMENT);
    }
    void *aligned = start + RT_ALIGNMENT - ((uintptr_t)start % RT_ALIGNMENT);
    ((header *)aligned)[-1] = (header){start, bytes};
    return aligned;
}

static void heap_release(void *context, void *memory, size_t bytes) {
    (void)context;
    (void)bytes;
    header *block = (header *)memory - 1;
    bool is_worth_keeping =
        block->capacity >= LEAST_KEPT_BYTES && block->capacity <= MOST_KEPT_BYTES;
    for (int i = 0; is_worth_keeping && i < KEPT_BLOCKS; i++) {
        header *none = NULL;
        if (atomic_compare_exchange_strong(&kept[i], &none, block)) {
            return;
        }
    }
    free_block(block);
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
