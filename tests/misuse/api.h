// Every public function, as describe_api.py finds it in the headers.
#ifndef TESTS_MISUSE_API_H
#define TESTS_MISUSE_API_H

#include <weft/weft.h>

enum {
    API_MOST_BYTES = 2048
};

// A parameter, or a field of the options.
typedef struct api_slot {
    const char *name; // "wf_sort:axis", "wf_sort:options.descending"
    const char *type;
    size_t offset; // in the block of arguments
    size_t size;
    bool is_option;
} api_slot;

typedef struct api_function {
    const char *name;
    const char *result;
    const api_slot *slots; // up to a zeroed one
    // Frees what the function returns. The status is WF_OK unless it returns another.
    wf_status (*call)(void *arguments, bool has_options);
} api_function;

// Up to a zeroed one.
extern const api_function api_functions[];

#endif
