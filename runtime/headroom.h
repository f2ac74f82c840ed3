// For calls to a library that aborts when it gets no memory.
#ifndef RUNTIME_HEADROOM_H
#define RUNTIME_HEADROOM_H

#include <stdbool.h>
#include <stdlib.h>

// Whether the C library can give this much at the moment. The pages are never touched.
static inline bool rt_has_headroom(size_t bytes) {
    void *volatile block = malloc(bytes); // or else the compiler assumes that it can
    bool exists = block != NULL;
    free(block);
    return exists;
}

#endif
