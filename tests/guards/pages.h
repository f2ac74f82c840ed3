// Memory against pages that fault.
#ifndef TESTS_GUARDS_PAGES_H
#define TESTS_GUARDS_PAGES_H

#include <stddef.h>

// Which end of a block touches such a page. Each side also has its own poison.
typedef enum guard_side {
    GUARD_START,
    GUARD_END,
    GUARD_SIDE_COUNT
} guard_side;

// Exactly so many poisoned bytes, or NULL. For none, the address itself faults.
void *guarded_allocate(size_t bytes, guard_side side);

void guarded_make_read_only(void *block, size_t bytes);

// Aborts if anything has written to the rest of the block's pages.
void guarded_release(void *block, size_t bytes, guard_side side);

void guarded_poison(void *block, size_t bytes, guard_side side);

#endif
