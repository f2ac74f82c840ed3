#include "tests/support/guarded_memory.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum {
    PAGE_BYTES = 4096,
    ALLOCATOR_ALIGNMENT = 64,
    // Fills new memory, so that an element that is never written doesn't pass for a zero.
    POISON = 0x5a
};

static size_t round_up(size_t bytes, size_t unit) {
    return (bytes + unit - 1) / unit * unit;
}

// Memory that starts or ends right at a page that faults.
static void *allocate_guarded(size_t bytes, bool guards_end) {
    size_t inner = round_up(bytes, PAGE_BYTES);
    char *pages =
        mmap(NULL, PAGE_BYTES + inner + PAGE_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED || mprotect(pages + PAGE_BYTES, inner, PROT_READ | PROT_WRITE) != 0) {
        abort();
    }
    memset(pages + PAGE_BYTES, POISON, inner);
    return pages + PAGE_BYTES + (guards_end ? inner - bytes : 0);
}

static void release_guarded(__attribute__((unused)) void *context, void *block, size_t bytes) {
    char *pages = (char *)block - (uintptr_t)block % PAGE_BYTES - PAGE_BYTES;
    munmap(pages, PAGE_BYTES + round_up(bytes, PAGE_BYTES) + PAGE_BYTES);
}

static void *allocate_aligned(void *guards_end, size_t bytes) {
    return allocate_guarded(round_up(bytes, ALLOCATOR_ALIGNMENT), *(bool *)guards_end);
}

static bool sides[] = {false, true};
static const wf_allocator allocators[] = {{allocate_aligned, release_guarded, &sides[0]},
                                          {allocate_aligned, release_guarded, &sides[1]}};

const wf_allocator *guarded_allocator(bool guards_end) {
    return &allocators[guards_end];
}

wf_array guarded_copy(const wf_array *array, bool guards_end) {
    wf_array copy = *array;
    copy.owner = NULL;
    if (array->dtype != WF_STRING) {
        copy.capacity = (size_t)wf_array_count(array) * wf_dtype_size(array->dtype);
    }
    copy.data = allocate_guarded(copy.capacity, guards_end);
    if (copy.capacity > 0) {
        memcpy(copy.data, array->data, copy.capacity);
    }
    return copy;
}

void release_guarded_copy(const wf_array *copy) {
    release_guarded(NULL, copy->data, copy->capacity);
}
