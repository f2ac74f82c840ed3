// Memory for the command's own lists and paths. Unlike the library, a command may simply end.
#ifndef FRONTEND_CLI_MEMORY_H
#define FRONTEND_CLI_MEMORY_H

#include <stddef.h>

// Zeroed memory, to give to free(). If there is none, the process ends with status 1.
void *cli_allocate(size_t count, size_t size);
#define CLI_NEW_ARRAY(type, count) ((type *)cli_allocate(count, sizeof(type)))

// Returns the block, or ends the command likewise if that is NULL.
void *cli_expect_memory(void *block);

#endif
