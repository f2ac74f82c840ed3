#include "tests/guards/pages.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    // Wide enough for an overrun by a whole row, and a multiple of any page.
    GUARD_BYTES = 1 << 20,
    // Poisoning touches every page, so a forged size must not get what it asks for.
    MOST_BYTES = 1 << 30,
};

// They differ in every bit. The second is NaN, -1 and true.
static const unsigned char POISONS[] = {[GUARD_START] = 0x00, [GUARD_END] = 0xff};

static size_t in_pages(size_t bytes) {
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    return (bytes + page - 1) / page * page;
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

void guarded_make_read_only(void *block, size_t bytes) {
    if (mprotect(first_page(block), in_pages(bytes), PROT_READ) != 0) {
        abort();
    }
}

void guarded_release(void *block, size_t bytes, guard_side side) {
    if (bytes == 0) {
        return;
    }
    unsigned char *pages = first_page(block);
    size_t inner = in_pages(bytes);
    const unsigned char *rest = side == GUARD_END ? pages : pages + bytes;
    if (inner > bytes &&
        (rest[0] != POISONS[side] || memcmp(rest, rest + 1, inner - bytes - 1) != 0)) {
        fprintf(stderr, "something wrote beside a block of %zu bytes\n", bytes);
        abort();
    }
    munmap(pages - GUARD_BYTES, GUARD_BYTES + inner + GUARD_BYTES);
}
