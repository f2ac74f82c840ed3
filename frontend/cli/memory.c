#include "frontend/cli/memory.h"

#include <stdio.h>
#include <stdlib.h>

void *cli_expect_memory(void *block) {
    if (block == NULL) {
        fputs("RESOURCE_EXHAUSTED: out of memory\n", stderr);
        // Other threads may be running, and nothing that is half printed should come out.
        _Exit(EXIT_FAILURE);
    }
    return block;
}

void *cli_allocate(size_t count, size_t size) {
    return cli_expect_memory(calloc(count == 0 ? 1 : count, size));
}
