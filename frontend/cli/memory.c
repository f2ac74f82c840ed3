#include "frontend/cli/memory.h"

#include <stdio.h>
#include <stdlib.h>

void *cli_allocate(size_t count, size_t size) {
    void *block = calloc(count == 0 ? 1 : count, size);
    if (block == NULL) {
        fputs("RESOURCE_EXHAUSTED: out of memory\n", stderr);
        exit(EXIT_FAILURE);
    }
    return block;
}
