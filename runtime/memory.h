// Blocks of memory, from the host's allocator or from the default one.
#ifndef RUNTIME_MEMORY_H
#define RUNTIME_MEMORY_H

#include <weft/runtime.h>

// The C library's heap, with huge pages for large blocks.
extern const wf_allocator rt_heap;

// Sets `block` to `bytes` bytes, more than 0, aligned to RT_ALIGNMENT. `purpose` names them in the
// error, as in "a temporary".
wf_status rt_allocate(const wf_allocator *allocator, size_t bytes, const char *purpose,
                      void **block, wf_error *error);

#endif
