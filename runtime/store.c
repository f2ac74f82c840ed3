// Access guards the values and the index. The list is also changed only under the mutex, so that it
// can be read with no access.
#include "runtime/store.h"

#include <stdlib.h>
#include <string.h>

#include "runtime/array.h"
#include "runtime/error.h"

enum {
    // The index has this many slots for each place in the list, so that searches are short.
    SLOTS_PER_VARIABLE = 4,
    LEAST_CAPACITY = 8,
};

struct wf_store {
    rt_store_lock lock;
    rt_variable *variables;
    size_t count;
    size_t capacity; // 0, or a power of two
    size_t *slots;   // by the hash of a name: its variable's position plus 1, or 0 if free
};

wf_store *wf_store_new(void) {
    wf_store *store = calloc(1, sizeof(*store));
    if (store != NULL) {
        rt_store_lock_init(&store->lock);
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
    rt_store_lock_destroy(&store->lock);
    free(store);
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
    rt_store_begin_change();
    rt_lock_store(store);
    bool has_room = add_names(store, variables, count);
    for (size_t i = 0; has_room && i < count; i++) {
        wf_array *value = &store->variables[place_of(store, variables[i].name) - 1].value;
        wf_array_release(value);
        *value = variables[i].value;
        variables[i].value = (wf_array){0};
    }
    rt_unlock_store(store);
    return has_room ? rt_succeed(error) : rt_error(error, WF_RESOURCE_EXHAUSTED, "out of memory");
}

size_t wf_store_count(const wf_store *store) {
    if (store == NULL) {
        return 0;
    }
    rt_lock_store(store);
    size_t count = store->count;
    rt_unlock_store(store);
    return count;
}

wf_stored_variable wf_store_variable(const wf_store *store, size_t index) {
    if (index >= wf_store_count(store)) {
        return (wf_stored_variable){0};
    }
    rt_lock_store(store);
    const rt_variable *variable = &store->variables[index];
    wf_stored_variable described = {variable->name, variable->value.dtype, variable->value.shape};
    rt_unlock_store(store);
    return described;
}
