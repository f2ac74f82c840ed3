#include "tests/differential/run.h"

#include "tests/guards/guards.h"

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
    guarded_run run = {request->model,
                       program->inputs,
                       program->input_count,
                       result->outputs,
                       program->output_count,
                       {.threads = request->threads,
                        .state = &(wf_state){0},
                        .callbacks = program->callbacks,
                        .callback_count = program->callback_count,
                        .store = result->store},
                       request->guards_end ? GUARD_END : GUARD_START,
                       request->is_apart};
    // A run that may fail is the only one, so that the store can be compared with its start.
    int runs = program->store != NULL && program->fault == FAULT_NONE ? RUNS_ON_A_STORE : 1;
    for (; runs > 0 && result->error.code == WF_OK; runs--) {
        run_guarded(&run, &result->error);
    }
}

void outcome_release(outcome *result) {
    for (size_t i = 0; i < RANDOM_MAX_OUTPUTS; i++) {
        wf_array_release(&result->outputs[i]);
    }
    wf_store_free(result->store);
    result->store = NULL;
}
