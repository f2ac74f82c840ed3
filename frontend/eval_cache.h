// The programs that wf_eval() has compiled, by the text of their graphs. Any thread may use it.
#ifndef FRONTEND_EVAL_CACHE_H
#define FRONTEND_EVAL_CACHE_H

#include <weft/program.h>

// Past this many programs, the one that was used longest ago is dropped.
enum {
    EVAL_CACHE_CAPACITY = 64
};

// A program that stays alive while someone holds it, even if the cache has dropped it.
typedef struct cached_program {
    wf_program *program;
    size_t holders; // the cache counts as one
    size_t key_size;
    char key[];
} cached_program;

// Holds and returns the key's program, or returns NULL.
cached_program *eval_cache_find(const char *key, size_t key_size);

// Takes over the program, and holds it. If there is no memory, frees it and returns NULL.
cached_program *eval_cache_add(const char *key, size_t key_size, wf_program *program);

// Accepts NULL.
void eval_cache_let_go(cached_program *held);

size_t eval_cache_count(void);

#endif
