// A guarded run, and what stands in for the runtime's allocation during one.
#include <stdlib.h>
#include <string.h>

#include "runtime/array.h"
#include "runtime/run.h"
#include "runtime/store.h"
#include "tests/guards/guards.h"

typedef struct held_block {
    void *data;
    size_t bytes;
    struct held_block *next;
} held_block;

static const guarded_run *current;
static held_block *held; // what the run releases when it ends
static rt_block launch_scratch;

static size_t round_up(size_t bytes, size_t unit) {
    return (bytes + unit - 1) / unit * unit;
}

// Allocators ------------------------------------------------------------------------------------

static guard_side sides[] = {GUARD_START, GUARD_END};

static void *allocate_exact(void *side, size_t bytes) {
    return guarded_allocate(bytes, *(guard_side *)side);
}

static void release_exact(void *side, void *block, size_t bytes) {
    guarded_release(block, bytes, *(guard_side *)side);
}

static void *allocate_aligned(void *side, size_t bytes) {
    return allocate_exact(side, round_up(bytes, RT_ALIGNMENT));
}

static void release_aligned(void *side, void *block, size_t bytes) {
    release_exact(side, block, round_up(bytes, RT_ALIGNMENT));
}

static const wf_allocator exact[] = {{allocate_exact, release_exact, &sides[GUARD_START]},
                                     {allocate_exact, release_exact, &sides[GUARD_END]}};
static const wf_allocator aligned[] = {{allocate_aligned, release_aligned, &sides[GUARD_START]},
                                       {allocate_aligned, release_aligned, &sides[GUARD_END]}};

// Blocks that last until the run ends -----------------------------------------------------------

// Returns NULL for a size that the runtime should refuse in its own words.
static void *hold(int64_t bytes) {
    void *data = guarded_allocate((size_t)bytes, current->side);
    if (data != NULL && bytes > 0) {
        held_block *added = malloc(sizeof(*added));
        *added = (held_block){data, (size_t)bytes, held};
        held = added;
    }
    return data;
}

static void let_go(const void *data) {
    for (held_block **link = &held; *link != NULL; link = &(*link)->next) {
        held_block *block = *link;
        if (block->data == data) {
            *link = block->next;
            guarded_release(block->data, block->bytes, current->side);
            free(block);
            return;
        }
    }
}

static void *hold_copy(const void *data, size_t bytes) {
    void *copy = hold((int64_t)bytes);
    return bytes == 0 ? copy : memcpy(copy, data, bytes);
}

static void *hold_input(const void *data, size_t bytes) {
    void *copy = hold_copy(data, bytes);
    guarded_make_read_only(copy, bytes);
    return copy;
}

static void *replace_block(rt_block *block, void *data, int64_t bytes) {
    let_go(block->data);
    *block = (rt_block){data, bytes, bytes};
    return data;
}

// In place of the runtime's functions -----------------------------------------------------------

static bool is_apart(const rt_run *run) {
    return current != NULL && current->is_apart && run->status == WF_OK;
}

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names.
__typeof__(rt_array_reserve) __real_rt_array_reserve, __wrap_rt_array_reserve;
__typeof__(rt_array_reserve_offsets) __real_rt_array_reserve_offsets,
    __wrap_rt_array_reserve_offsets;
__typeof__(rt_host_cpu_level) __real_rt_host_cpu_level, __wrap_rt_host_cpu_level;
__typeof__(rt_launch_scratch) __real_rt_launch_scratch, __wrap_rt_launch_scratch;
__typeof__(wf_rt_copy) __real_wf_rt_copy, __wrap_wf_rt_copy;
__typeof__(wf_rt_resize) __real_wf_rt_resize, __wrap_wf_rt_resize;
__typeof__(wf_rt_temporary) __real_wf_rt_temporary, __wrap_wf_rt_temporary;

// Routines choose their vector code by the processor, whatever the model's level.
rt_cpu_level __wrap_rt_host_cpu_level(void) {
    return current != NULL && current->is_apart ? (rt_cpu_level)current->model->cpu_level
                                                : __real_rt_host_cpu_level();
}

// An output may be the caller's memory, so no code may count on its alignment.
wf_status __wrap_rt_array_reserve(wf_array *array, size_t bytes, const wf_allocator *allocator,
                                  const char *purpose, wf_error *error) {
    bool is_guarded = current != NULL && allocator == &aligned[current->side];
    void *data = is_guarded ? guarded_allocate(bytes, current->side) : NULL;
    if (data == NULL) {
        return __real_rt_array_reserve(array, bytes, allocator, purpose, error);
    }
    array->data = data;
    array->capacity = bytes;
    array->owner = &exact[current->side];
    return WF_OK;
}

wf_status __wrap_rt_array_reserve_offsets(wf_array *array, int64_t count, const char *purpose,
                                          wf_error *error) {
    if (current == NULL || array->owner != &exact[current->side]) {
        return __real_rt_array_reserve_offsets(array, count, purpose, error);
    }
    array->offset_capacity = (size_t)count + 1;
    array->offsets = guarded_allocate(array->offset_capacity * sizeof(int64_t), current->side);
    return WF_OK;
}

void *__wrap_wf_rt_temporary(rt_run *run, int64_t bytes) {
    void *data = is_apart(run) ? hold(bytes) : NULL;
    return data != NULL ? data : __real_wf_rt_temporary(run, bytes);
}

void *__wrap_wf_rt_resize(rt_run *run, rt_block *block, int64_t bytes) {
    if (is_apart(run) && block->data != NULL && block->capacity == bytes) {
        block->bytes = bytes;
        guarded_poison(block->data, (size_t)bytes, current->side);
        return block->data;
    }
    void *data = is_apart(run) ? hold(bytes) : NULL;
    return data != NULL ? replace_block(block, data, bytes)
                        : __real_wf_rt_resize(run, block, bytes);
}

void *__wrap_wf_rt_copy(rt_run *run, rt_block *block, const void *data, int64_t bytes,
                        int64_t appends) {
    int64_t kept = appends ? block->bytes : 0;
    char *copy = is_apart(run) && bytes >= 0 && bytes <= INT32_MAX ? hold(kept + bytes) : NULL;
    if (copy == NULL) {
        return __real_wf_rt_copy(run, block, data, bytes, appends);
    }
    if (kept > 0) {
        memcpy(copy, block->data, (size_t)kept);
    }
    if (bytes > 0) {
        memcpy(copy + kept, data, (size_t)bytes);
    }
    return replace_block(block, copy, kept + bytes);
}

// Routines lay out words in their scratch, so its start must suit one.
void *__wrap_rt_launch_scratch(rt_run *run, int64_t bytes) {
    if (!is_apart(run) || bytes < 0 || bytes > INT32_MAX) {
        return __real_rt_launch_scratch(run, bytes);
    }
    return bytes == 0 ? hold(0)
                      : __wrap_wf_rt_resize(run, &launch_scratch,
                                            (int64_t)round_up((size_t)bytes, sizeof(int64_t)));
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

// The run ---------------------------------------------------------------------------------------

static size_t bytes_of(const wf_array *array) {
    return (size_t)wf_array_count(array) * wf_dtype_size(array->dtype);
}

static wf_array guarded_input(const wf_array *array) {
    wf_array copy = *array;
    copy.owner = NULL;
    if (array->dtype == WF_STRING) {
        copy.offset_capacity = (size_t)wf_array_count(array) + 1;
        copy.offsets = hold_input(array->offsets, copy.offset_capacity * sizeof(int64_t));
        copy.capacity = (size_t)array->offsets[copy.offset_capacity - 1];
    } else {
        copy.capacity = array->data == NULL ? 0 : bytes_of(array);
    }
    copy.data = hold_input(array->data, copy.capacity);
    return copy;
}

// The store then owns the guarded memory.
static void guard_variables(wf_store *store, guard_side side) {
    for (size_t i = 0; i < wf_store_count(store); i++) {
        wf_array *value = (wf_array *)&rt_store_at(store, i)->value;
        wf_array old = *value;
        value->capacity = bytes_of(&old);
        value->data = guarded_allocate(value->capacity, side);
        value->owner = &exact[side];
        memcpy(value->data, old.data, value->capacity);
        wf_array_release(&old);
    }
}

wf_status run_guarded(const guarded_run *request, wf_error *error) {
    current = request;
    wf_array *inputs = calloc(request->input_count + 1, sizeof(wf_array));
    for (size_t i = 0; i < request->input_count; i++) {
        inputs[i] = guarded_input(&request->inputs[i]);
    }
    wf_run_options options = request->options;
    options.allocator = &aligned[request->side];
    options.threads = request->is_apart ? 1 : options.threads;
    if (options.store != NULL) {
        guard_variables(options.store, request->side);
    }
    wf_status status = wf_model_run(request->model, inputs, request->input_count, request->outputs,
                                    request->output_count, &options, error);
    while (held != NULL) {
        let_go(held->data);
    }
    free(inputs);
    launch_scratch = (rt_block){0};
    current = NULL;
    return status;
}
