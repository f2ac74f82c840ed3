// The lock is never held while a program is compiled, run or freed. Two threads that miss at once
// both add their program, and the spare one ages out.
#include "frontend/eval_cache.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <weft/eval.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
// From the most recently used.
static cached_program *entries[EVAL_CACHE_CAPACITY];
static size_t count;

static void take_lock(void) {
    pthread_mutex_lock(&lock);
}

static void drop_lock(void) {
    pthread_mutex_unlock(&lock);
}

// A destructor would come too late at the process's exit, once LLVM has freed its own objects.
__attribute__((constructor)) static void prepare_for_fork_and_unloading(void) {
    pthread_atfork(take_lock, drop_lock, drop_lock);
    (void)atexit(wf_eval_clear_cache);
}

// Overwrites the entry at `position`.
static void put_first(cached_program *entry, size_t position) {
    memmove(&entries[1], &entries[0], position * sizeof(entries[0]));
    entries[0] = entry;
}

cached_program *eval_cache_find(const char *key, size_t key_size) {
    cached_program *found = NULL;
    take_lock();
    for (size_t position = 0; position < count && found == NULL; position++) {
        cached_program *entry = entries[position];
        if (entry->key_size == key_size && memcmp(entry->key, key, key_size) == 0) {
            entry->holders++;
            put_first(entry, position);
            found = entry;
        }
    }
    drop_lock();
    return found;
}

cached_program *eval_cache_add(const char *key, size_t key_size, wf_program *program) {
    cached_program *entry = malloc(sizeof(*entry) + key_size);
    if (entry == NULL) {
        wf_program_free(program);
        return NULL;
    }
    *entry = (cached_program){.program = program, .holders = 2, .key_size = key_size};
    memcpy(entry->key, key, key_size);
    take_lock();
    cached_program *dropped = count == EVAL_CACHE_CAPACITY ? entries[--count] : NULL;
    put_first(entry, count++);
    drop_lock();
    eval_cache_let_go(dropped);
    return entry;
}

void eval_cache_let_go(cached_program *held) {
    if (held == NULL) {
        return;
    }
    take_lock();
    bool was_last = --held->holders == 0;
    drop_lock();
    if (was_last) {
        wf_program_free(held->program);
        free(held);
    }
}

size_t eval_cache_count(void) {
    take_lock();
    size_t result = count;
    drop_lock();
    return result;
}

void wf_eval_clear_cache(void) {
    cached_program *dropped[EVAL_CACHE_CAPACITY];
    take_lock();
    size_t dropped_count = count;
    memcpy(dropped, entries, sizeof(entries));
    memset(entries, 0, sizeof(entries));
    count = 0;
    drop_lock();
    for (size_t position = 0; position < dropped_count; position++) {
        eval_cache_let_go(dropped[position]);
    }
}
