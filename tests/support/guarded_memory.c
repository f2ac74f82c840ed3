#include "tests/support/guarded_memory.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "runtime/abi.h"

enum {
    // Wide enough for an overrun by a whole row, and a multiple of any page.
    GUARD_BYTES = 1 << 20,
    // Poisoning touches every page, so a forged size must not get what it asks for.
    MOST_BYTES = 1 << 30,
};

// They differ in every bit. The second is NaN, -1 and true.
static const unsigned char POISONS[] = {[GUARD_START] = 0x00, [GUARD_END] = 0xff};

static size_t round_up(size_t bytes, size_t unit) {
    return (bytes + unit - 1) / unit * unit;
}

static size_t in_pages(size_t bytes) {
    return round_up(bytes, (size_t)sysconf(_SC_PAGESIZE));
}

static unsigned char *first_page(void *block) {
    return (unsigned char *)block - ((uintptr_t)block % (size_t)sysconf(_SC_PAGESIZE));
}

static unsigned char *map_guarded(size_t inner) {
    unsigned char *start = mmap(NULL, GUARD_BYTES + inner + GUARD_BYTES, PROT_NONE,
                                MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED || mprotect(start + GUARD_BYTES, inner, PROT_READ | PROT_WRITE) != 0) {
        perror("cannot map a guarded block");
        abort();
    }
    return start + GUARD_BYTES;
}

void guarded_poison(void *block, size_t bytes, guard_side side) {
    memset(block, POISONS[side], bytes);
}

void *guarded_allocate(size_t bytes, guard_side side) {
    static unsigned char *nothing;
    if (bytes == 0) {
        nothing = nothing != NULL ? nothing : map_guarded(0);
        return nothing;
    }
    if (bytes > MOST_BYTES) {
        return NULL;
    }
    size_t inner = in_pages(bytes);
    unsigned char *pages = map_guarded(inner);
    guarded_poison(pages, inner, side);
    return pages + (side == GUARD_END ? inner - bytes : 0);
}

void guarded_release(void *block, size_t bytes) {
    if (bytes == 0) {
        return;
    }
    unsigned char *pages = first_page(block);
    size_t inner = in_pages(bytes);
    guard_side side = block == pages ? GUARD_START : GUARD_END;
    const unsigned char *rest = side == GUARD_END ? pages : pages + bytes;
    if (inner > bytes &&
        (rest[0] != POISONS[side] || memcmp(rest, rest + 1, inner - bytes - 1) != 0)) {
        fprintf(stderr, "something wrote beside a block of %zu bytes\n", bytes);
        abort();
    }
    munmap(pages - GUARD_BYTES, GUARD_BYTES + inner + GUARD_BYTES);
}

// Allocators ------------------------------------------------------------------------------------

static guard_side sides[] = {GUARD_START, GUARD_END};

static void *allocate_exact(void *side, size_t bytes) {
    return guarded_allocate(bytes, *(guard_side *)side);
}

static void release_exact(__attribute__((unused)) void *side, void *block, size_t bytes) {
    guarded_release(block, bytes);
}

static void *allocate_aligned(void *side, size_t bytes) {
    return allocate_exact(side, round_up(bytes, RT_ALIGNMENT));
}

static void release_aligned(void *side, void *block, size_t bytes) {
    release_exact(side, block, round_up(bytes, RT_ALIGNMENT));
}

const wf_allocator *guarded_allocator(guard_side side) {
    static const wf_allocator each[] = {{allocate_aligned, release_aligned, &sides[GUARD_START]},
                                        {allocate_aligned, release_aligned, &sides[GUARD_END]}};
    return &each[side];
}

const wf_allocator *exact_guarded_allocator(guard_side side) {
    static const wf_allocator each[] = {{allocate_exact, release_exact, &sides[GUARD_START]},
                                        {allocate_exact, release_exact, &sides[GUARD_END]}};
    return &each[side];
}

// Copies ----------------------------------------------------------------------------------------

static void *read_only_copy(const void *data, size_t bytes, guard_side side) {
    void *copy = guarded_allocate(bytes, side);
    if (bytes > 0 && (copy == NULL || mprotect(first_page(memcpy(copy, data, bytes)),
                                               in_pages(bytes), PROT_READ) != 0)) {
        abort();
    }
    return copy;
}

wf_array guarded_copy(const wf_array *array, guard_side side) {
    wf_array copy = {array->dtype, array->shape};
    size_t count = (size_t)wf_array_count(array);
    if (array->offsets != NULL) {
        copy.offset_capacity = count + 1;
        copy.offsets = read_only_copy(array->offsets, (count + 1) * sizeof(int64_t), side);
        copy.capacity = (size_t)array->offsets[count];
    } else if (array->data != NULL) {
        copy.capacity = count * wf_dtype_size(array->dtype);
    }
    copy.data = read_only_copy(array->data, copy.capacity, side);
    return copy;
}

void release_guarded_copy(const wf_array *copy) {
    guarded_release(copy->data, copy->capacity);
    guarded_release(copy->offsets, copy->offset_capacity * sizeof(int64_t));
}
