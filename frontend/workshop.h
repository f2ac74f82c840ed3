// A temporary folder in which the system's tools work. Failures go to the context.
#ifndef FRONTEND_WORKSHOP_H
#define FRONTEND_WORKSHOP_H

#include "ir/containers.h"

typedef struct workshop {
    ir_context *context;
    const char *folder;
} workshop;

// Calls `action` with a new folder under $TMPDIR, which is removed afterwards, even on failure.
typedef void workshop_action(const workshop *shop, void *argument);
void with_workshop(ir_context *context, workshop_action *action, void *argument);

const char *workshop_path(const workshop *shop, const char *name);

// Returns the file's path.
const char *workshop_write(const workshop *shop, const char *name, const void *bytes, size_t size);

// Returns the file's bytes, in the context's arena and followed by a NUL.
const char *workshop_read(const workshop *shop, const char *path, size_t *size);

typedef struct workshop_tool {
    const char *variable; // of the environment, which names another program
    const char *program;
} workshop_tool;

typedef IR_ARRAY(const char *) tool_arguments;

// Finds the tool in $PATH and runs it, with no shell. What it prints goes only into a failure.
void workshop_run(const workshop *shop, workshop_tool tool, const tool_arguments *arguments);

#endif
