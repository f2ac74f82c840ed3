// Access is granted in the order of asking, so that a training loop cannot starve a reader. It
// guards the values and the index. The list is also changed only under the mutex, so that it can be
// read with no access.
#include "runtime/store.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "runtime/array.h"
#include "runtime/run.h"

enum {
    // How long a waiting run may take to notice that it was cancelled.
    CANCEL_POLL_NANOSECONDS = 2 * 1000 * 1000,
    NANOSECONDS_PER_SECOND = 1000 * 1000 * 1000,
    // The index has this many slots for each place in the list, so that searches are short.
    SLOTS_PER_VARIABLE = 4,
    LEAST_CAPACITY = 8,
};

typedef struct waiter {
    struct waiter *next;
} waiter;

struct wf_store {
    pthread_mutex_t mutex;
    pthread_cond_t changed;
    size_t reader_count;
    bool has_writer;
    waiter *queue;

    rt_variable *variables;
    size_t count;
    size_t capacity; // 0, or a power of two
    size_t *slots;   // by the hash of a name: its variable's position plus 1, or 0 if free
};

// How many accesses this thread holds, to any stores. If it waited for another, whoever holds that
// could be waiting for it.
static _Thread_local size_t held_count;

wf_store *wf_store_new(void) {
    wf_store *store = malloc(sizeof(*store));
    if (store != NULL) {
        *store = (wf_store){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};
    }
    return store;
}

void wf_store_free(wf_store *store) {
    if (store == NULL) {
        return;
    }
    for (size_t i = 0; i < store->count; i++) {
        free((void *)store->variables[i].name);
        wf_array_release(&store->variables[i].value);
    }
    free(store->variables);
    free(store->slots);
    pthread_cond_destroy(&store->changed);
    pthread_mutex_destroy(&store->mutex);
    free(store);
}

// Access ----------------------------------------------------------------------------------------

// Even a store that is only read has its lock changed.
static wf_store *lock(const wf_store *store) {
    wf_store *locked = (wf_store *)store;
    pthread_mutex_lock(&locked->mutex);
    return locked;
}

static bool allows(const wf_store *store, rt_access access) {
    return !store->has_writer && (access == RT_READS || store->reader_count == 0);
}

static void wait_briefly(wf_store *store) {
    struct timespec until;
    clock_gettime(CLOCK_MONOTONIC, &until);
    until.tv_nsec += CANCEL_POLL_NANOSECONDS;
    until.tv_sec += until.tv_nsec / NANOSECONDS_PER_SECOND;
    until.tv_nsec %= NANOSECONDS_PER_SECOND;
    pthread_cond_clockwait(&store->changed, &store->mutex, CLOCK_MONOTONIC, &until);
}

static waiter **link_to(wf_store *store, const waiter *wanted) {
    waiter **link = &store->queue;
    while (*link != wanted) {
        link = &(*link)->next;
    }
    return link;
}

// Returns false if it was cancelled first.
static bool wait_for_turn(wf_store *store, rt_access access, const volatile int *cancel) {
    waiter self = {NULL};
    *link_to(store, NULL) = &self;
    bool is_turn = false;
    while (!(is_turn = store->queue == &self && allows(store, access)) &&
           !rt_is_cancelled(cancel)) {
        if (cancel != NULL) {
            wait_briefly(store);
        } else {
            pthread_cond_wait(&store->changed, &store->mutex);
        }
    }
    *link_to(store, &self) = self.next;
    pthread_cond_broadcast(&store->changed);
    return is_turn;
}

wf_status rt_store_enter(const wf_store *store, rt_access access, const volatile int *cancel,
                         wf_error *error) {
    if (store == NULL) {
        return rt_error(error, WF_INVALID_ARGUMENT, "the store is NULL");
    }
    wf_store *locked = lock(store);
    bool may_wait = held_count == 0;
    bool enters = allows(store, access) && (store->queue == NULL || !may_wait);
    enters = enters || (may_wait && wait_for_turn(locked, access, cancel));
    if (enters) {
        locked->has_writer = access == RT_WRITES;
        locked->reader_count += access == RT_READS;
        held_count++;
    }
    pthread_mutex_unlock(&locked->mutex);
    if (enters) {
        return WF_OK;
    }
    return may_wait ? rt_error(error, WF_CANCELLED, "the run was cancelled")
                    : rt_error(error, WF_ABORTED,
                               "the store is in use, and a callback cannot wait for it, since its "
                               "own run holds a store");
}

void rt_store_leave(const wf_store *store) {
    wf_store *locked = lock(store);
    locked->reader_count -= !store->has_writer;
    locked->has_writer = false;
    held_count--;
    if (store->queue != NULL) {
        pthread_cond_broadcast(&locked->changed);
    }
    pthread_mutex_unlock(&locked->mutex);
}

// The variables ---------------------------------------------------------------------------------

// The slot that has the name, or else the one that it would take.
static size_t *slot_of(const wf_store *store, const char *name) {
    // FNV-1a
    uint64_t hash = 0xcbf29ce484222325;
    for (const char *character = name; *character != '\0'; character++) {
        hash = (hash ^ (unsigned char)*character) * 0x100000001b3;
    }
    size_t mask = (store->capacity * SLOTS_PER_VARIABLE) - 1;
    size_t slot = (hash ^ (hash >> 32)) & mask;
    while (store->slots[slot] != 0 &&
           strcmp(store->variables[store->slots[slot] - 1].name, name) != 0) {
        slot = (slot + 1) & mask;
    }
    return &store->slots[slot];
}

const rt_variable *rt_store_at(const wf_store *store, size_t index) {
    return &store->variables[index];
}

// The variable's position plus 1, or 0 if there is none.
static size_t place_of(const wf_store *store, const char *name) {
    return store->count == 0 ? 0 : *slot_of(store, name);
}

const rt_variable *rt_store_find(const wf_store *store, const char *name) {
    size_t place = place_of(store, name);
    return place == 0 ? NULL : &store->variables[place - 1];
}

wf_status rt_expect_variable_type(const rt_variable *variable, wf_dtype dtype,
                                  const wf_shape *shape, wf_error *error) {
    const wf_array *value = &variable->value;
    if (value->dtype == dtype && value->shape.rank == shape->rank &&
        memcmp(value->shape.sizes, shape->sizes, (size_t)shape->rank * sizeof(int64_t)) == 0) {
        return WF_OK;
    }
    return rt_error(error, WF_FAILED_PRECONDITION,
                    "the variable \"%s\" is %s in the store, and so cannot be %s", variable->name,
                    rt_describe_type(value->dtype, &value->shape).text,
                    rt_describe_type(dtype, shape).text);
}

static bool reserve(wf_store *store, size_t count) {
    if (count <= store->capacity) {
        return true;
    }
    size_t capacity = LEAST_CAPACITY;
    while (capacity < count) {
        capacity *= 2;
    }
    size_t *slots = calloc(capacity * SLOTS_PER_VARIABLE, sizeof(*slots));
    rt_variable *variables =
        slots == NULL ? NULL : realloc(store->variables, capacity * sizeof(*variables));
    if (variables == NULL) {
        free(slots);
        return false;
    }
    free(store->slots);
    store->slots = slots;
    store->variables = variables;
    store->capacity = capacity;
    for (size_t i = 0; i < store->count; i++) {
        *slot_of(store, variables[i].name) = i + 1;
    }
    return true;
}

// Adds the names that are new, with no values yet, or else none.
static bool add_names(wf_store *store, const rt_variable *variables, size_t count) {
    if (!reserve(store, store->count + count)) {
        return false;
    }
    size_t end = store->count;
    for (size_t i = 0; i < count; i++) {
        if (place_of(store, variables[i].name) != 0) {
            continue;
        }
        char *name = strdup(variables[i].name);
        if (name == NULL) {
            while (end > store->count) {
                free((void *)store->variables[--end].name);
            }
            return false;
        }
        store->variables[end++] = (rt_variable){name};
    }
    for (; store->count < end; store->count++) {
        *slot_of(store, store->variables[store->count].name) = store->count + 1;
    }
    return true;
}

wf_status rt_store_adopt(wf_store *store, rt_variable *variables, size_t count, wf_error *error) {
    for (size_t i = 0; i < count; i++) {
        size_t place = place_of(store, variables[i].name);
        const wf_array *value = &variables[i].value;
        wf_status status = place == 0 ? WF_OK
                                      : rt_expect_variable_type(&store->variables[place - 1],
                                                                value->dtype, &value->shape, error);
        if (status != WF_OK) {
            return status;
        }
    }
    lock(store);
    bool has_room = add_names(store, variables, count);
    for (size_t i = 0; has_room && i < count; i++) {
        wf_array *value = &store->variables[place_of(store, variables[i].name) - 1].value;
        wf_array_release(value);
        *value = variables[i].value;
        variables[i].value = (wf_array){0};
    }
    pthread_mutex_unlock(&store->mutex);
    return has_room ? rt_succeed(error) : rt_error(error, WF_RESOURCE_EXHAUSTED, "out of memory");
}

size_t wf_store_count(const wf_store *store) {
    if (store == NULL) {
        return 0;
    }
    wf_store *locked = lock(store);
    size_t count = store->count;
    pthread_mutex_unlock(&locked->mutex);
    return count;
}

wf_stored_variable wf_store_variable(const wf_store *store, size_t index) {
    if (index >= wf_store_count(store)) {
        return (wf_stored_variable){0};
    }
    wf_store *locked = lock(store);
    const rt_variable *variable = &store->variables[index];
    wf_stored_variable described = {variable->name, variable->value.dtype, variable->value.shape};
    pthread_mutex_unlock(&locked->mutex);
    return described;
}
