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
            guarded_release(block->data, block->bytes);
            free(block);
            return;
        }
    }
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

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): the linker's names.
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
    bool is_guarded = current != NULL && allocator == guarded_allocator(current->side);
    void *data = is_guarded ? guarded_allocate(bytes, current->side) : NULL;
    if (data == NULL) {
        return __real_rt_array_reserve(array, bytes, allocator, purpose, error);
    }
    array->data = data;
    array->capacity = bytes;
    array->owner = exact_guarded_allocator(current->side);
    return WF_OK;
}

wf_status __wrap_rt_array_reserve_offsets(wf_array *array, int64_t count, const char *purpose,
                                          wf_error *error) {
    if (current == NULL || array->owner != exact_guarded_allocator(current->side)) {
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
    int64_t word = sizeof(int64_t);
    return bytes == 0 ? hold(0)
                      : __wrap_wf_rt_resize(run, &launch_scratch, (bytes + word - 1) / word * word);
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

// The run ---------------------------------------------------------------------------------------

// The store then owns the guarded memory.
static void guard_variables(wf_store *store, guard_side side) {
    for (size_t i = 0; i < wf_store_count(store); i++) {
        wf_array *value = (wf_array *)&rt_store_at(store, i)->value;
        wf_array old = *value;
        value->capacity = (size_t)wf_array_count(&old) * wf_dtype_size(old.dtype);
        value->data = guarded_allocate(value->capacity, side);
        value->owner = exact_guarded_allocator(side);
        memcpy(value->data, old.data, value->capacity);
        wf_array_release(&old);
    }
}

wf_status run_guarded(const guarded_run *request, wf_error *error) {
    current = request;
    wf_array *inputs = calloc(request->input_count + 1, sizeof(wf_array));
    for (size_t i = 0; i < request->input_count; i++) {
        inputs[i] = guarded_copy(&request->inputs[i], request->side);
    }
    wf_run_options options = request->options;
    options.allocator = guarded_allocator(request->side);
    options.threads = request->is_apart ? 1 : options.threads;
    if (options.store != NULL) {
        guard_variables(options.store, request->side);
    }
    wf_status status = wf_model_run(request->model, inputs, request->input_count, request->outputs,
                                    request->output_count, &options, error);
    while (held != NULL) {
        let_go(held->data);
    }
    for (size_t i = 0; i < request->input_count; i++) {
        release_guarded_copy(&inputs[i]);
    }
    free(inputs);
    launch_scratch = (rt_block){0};
    current = NULL;
    return status;
}
