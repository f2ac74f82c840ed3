#include "tests/differential/run.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum {
    PAGE_BYTES = 4096,
    ALLOCATOR_ALIGNMENT = 64,
    RUNS_ON_A_STORE = 2,
    // Fills new memory, so that an element that is never written doesn't pass for a zero.
    POISON = 0x5a
};

static size_t round_up(size_t bytes, size_t unit) {
    return (bytes + unit - 1) / unit * unit;
}

// Memory that starts or ends right at a page that faults.
static void *allocate_guarded(size_t bytes, bool guards_end) {
    size_t inner = round_up(bytes, PAGE_BYTES);
    char *pages =
        mmap(NULL, PAGE_BYTES + inner + PAGE_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED || mprotect(pages + PAGE_BYTES, inner, PROT_READ | PROT_WRITE) != 0) {
        abort();
    }
    memset(pages + PAGE_BYTES, POISON, inner);
    return pages + PAGE_BYTES + (guards_end ? inner - bytes : 0);
}

static void release_guarded(__attribute__((unused)) void *context, void *block, size_t bytes) {
    char *pages = (char *)block - (uintptr_t)block % PAGE_BYTES - PAGE_BYTES;
    munmap(pages, PAGE_BYTES + round_up(bytes, PAGE_BYTES) + PAGE_BYTES);
}

static void *allocate_aligned(void *guards_end, size_t bytes) {
    return allocate_guarded(round_up(bytes, ALLOCATOR_ALIGNMENT), *(bool *)guards_end);
}

static bool sides[] = {false, true};
static const wf_allocator allocators[] = {{allocate_aligned, release_guarded, &sides[0]},
                                          {allocate_aligned, release_guarded, &sides[1]}};

static wf_array guarded_copy(const wf_array *array, bool guards_end) {
    wf_array copy = *array;
    copy.owner = NULL;
    if (array->dtype != WF_STRING) {
        copy.capacity = (size_t)wf_array_count(array) * wf_dtype_size(array->dtype);
    }
    copy.data = allocate_guarded(copy.capacity, guards_end);
    if (copy.capacity > 0) {
        memcpy(copy.data, array->data, copy.capacity);
    }
    return copy;
}

static wf_store *copy_of(const wf_store *store) {
    wf_store *copy = wf_store_new();
    for (size_t i = 0; i < wf_store_count(store); i++) {
        const char *name = wf_store_variable(store, i).name;
        wf_array value = {0};
        wf_store_get(store, name, &value, NULL);
        wf_store_set(copy, name, &value, NULL);
        wf_array_release(&value);
    }
    return copy;
}

void run_model(const run_request *request, outcome *result) {
    const random_program *program = request->program;
    *result = (outcome){.store = program->store == NULL ? NULL : copy_of(program->store)};
    wf_array inputs[RANDOM_MAX_INPUTS];
    for (size_t i = 0; i < program->input_count; i++) {
        inputs[i] = guarded_copy(&program->inputs[i], request->guards_end);
    }
    wf_run_options options = {.threads = request->threads,
                              .allocator = &allocators[request->guards_end],
                              .state = &(wf_state){0},
                              .callbacks = program->callbacks,
                              .callback_count = program->callback_count,
                              .store = result->store};
    // A run that may fail is the only one, so that the store can be compared with its start.
    int runs = program->store != NULL && program->fault == FAULT_NONE ? RUNS_ON_A_STORE : 1;
    for (; runs > 0 && result->error.code == WF_OK; runs--) {
        wf_model_run(request->model, inputs, program->input_count, result->outputs,
                     program->output_count, &options, &result->error);
    }
    for (size_t i = 0; i < program->input_count; i++) {
        release_guarded(NULL, inputs[i].data, inputs[i].capacity);
    }
}

void outcome_release(outcome *result) {
    for (size_t i = 0; i < RANDOM_MAX_OUTPUTS; i++) {
        wf_array_release(&result->outputs[i]);
    }
    wf_store_free(result->store);
    result->store = NULL;
}
