// Memory beside a page that faults, which catches generated code as a sanitizer cannot. Each block
// has such a page right after its end, or else right before its start, and is full of poison.
#ifndef TESTS_SUPPORT_GUARDED_MEMORY_H
#define TESTS_SUPPORT_GUARDED_MEMORY_H

#include <weft/runtime.h>

const wf_allocator *guarded_allocator(bool guards_end);

// Strings share their offsets with the original.
wf_array guarded_copy(const wf_array *array, bool guards_end);
void release_guarded_copy(const wf_array *copy);

#endif
