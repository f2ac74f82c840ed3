// Fills in a wf_error. Every message in Weft gets its form here: one line of UTF-8 with no control
// characters, whatever names it holds.
#ifndef RUNTIME_ERROR_H
#define RUNTIME_ERROR_H

#include <weft/runtime.h>

// The operation that failed. Any of the strings may be NULL or empty.
typedef struct rt_culprit {
    const char *op;
    const char *name;
    const char *node;
} rt_culprit;

// Each returns the code, and accepts a NULL `error`.
wf_status rt_error_of(wf_error *error, wf_status code, rt_culprit culprit, const char *cause);
wf_status rt_error(wf_error *error, wf_status code, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
wf_status rt_succeed(wf_error *error);

#endif
