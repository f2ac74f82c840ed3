#include "tests/differential/run.h"

#include <stdlib.h>
#include <string.h>

#include "tests/support/guarded_memory.h"

enum {
    RUNS_ON_A_STORE = 2
};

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
                              .allocator = guarded_allocator(request->guards_end),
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
        release_guarded_copy(&inputs[i]);
    }
}

void outcome_release(outcome *result) {
    for (size_t i = 0; i < RANDOM_MAX_OUTPUTS; i++) {
        wf_array_release(&result->outputs[i]);
    }
    wf_store_free(result->store);
    result->store = NULL;
}
