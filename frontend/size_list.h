// Lists of sizes as users write them: "batch, ?, 128" or "32x128". "" is the shape of a scalar.
#ifndef FRONTEND_SIZE_LIST_H
#define FRONTEND_SIZE_LIST_H

#include "ir/context.h"

typedef struct size_list {
    wf_shape shape; // WF_UNKNOWN_SIZE for each name and each "?"
    // Each name is `length` bytes of the parsed text. The length is 0 for a number and for "?".
    struct {
        const char *start;
        int length;
    } names[WF_MAX_RANK];
} size_list;

// What is wrong with a list. The cause is a phrase with static storage, or NULL if the code is
// WF_OK.
typedef struct size_list_status {
    wf_status code;
    const char *cause;
} size_list_status;

// Parses numbers, names and "?".
size_list_status size_list_parse(const char *text, size_list *list);

// A copy of the size's name, or NULL if it has none.
const char *size_list_name(ir_context *context, const size_list *list, int axis);

#endif
