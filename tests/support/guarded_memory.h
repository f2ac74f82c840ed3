// Memory beside a page that faults, which catches generated code as a sanitizer cannot.
#ifndef TESTS_SUPPORT_GUARDED_MEMORY_H
#define TESTS_SUPPORT_GUARDED_MEMORY_H

#include <weft/runtime.h>

// Which end of a block touches such a page. Each side also has its own poison.
typedef enum guard_side {
    GUARD_START,
    GUARD_END,
    GUARD_SIDE_COUNT
} guard_side;

// Exactly so many poisoned bytes, or NULL. For none, the address itself faults.
void *guarded_allocate(size_t bytes, guard_side side);

// Aborts if anything has written to the rest of the block's pages.
void guarded_release(void *block, size_t bytes);

void guarded_poison(void *block, size_t bytes, guard_side side);

// The first rounds blocks up to the alignment that a run asks of an allocator. The second doesn't.
const wf_allocator *guarded_allocator(guard_side side);
const wf_allocator *exact_guarded_allocator(guard_side side);

// A read-only copy, whose elements and offsets have their exact sizes.
wf_array guarded_copy(const wf_array *array, guard_side side);
void release_guarded_copy(const wf_array *copy);

#endif
