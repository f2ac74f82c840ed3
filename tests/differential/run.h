// One run of a random program, and how two runs are compared.
#ifndef TESTS_DIFFERENTIAL_RUN_H
#define TESTS_DIFFERENTIAL_RUN_H

#include "tests/differential/program.h"

typedef struct outcome {
    wf_error error;
    wf_array outputs[RANDOM_MAX_OUTPUTS];
    wf_store *store; // the variables afterwards, or NULL
} outcome;

typedef struct run_request {
    const wf_model *model;
    const random_program *program;
    int threads;
    // Whether memory ends at a page that faults, or starts at one.
    bool guards_end;
    bool is_apart; // as in tests/guards/guards.h
} run_request;

// Runs on the program's inputs, a copy of its store and a new wf_state.
void run_model(const run_request *request, outcome *result);
void outcome_release(outcome *result);

typedef enum likeness {
    // One graph on one CPU level and optimisation level: the same bits and the same message.
    SAME_CODE,
    // One graph: each output's tolerance applies, and bad data that is not needed may be missed.
    SAME_GRAPH,
    // As that, but a message may differ.
    SAME_MEANING,
} likeness;

// These return NULL if all is well, and otherwise a description that lasts until the next call.
const char *find_difference(const random_program *program, const outcome *expected,
                            const outcome *actual, likeness wanted);
const char *find_surprise(const random_program *program, const outcome *actual);

#endif
