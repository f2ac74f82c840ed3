// Trials in child processes, so that a crash or a hang is a finding like any other.
#ifndef TESTS_DIFFERENTIAL_WORKER_H
#define TESTS_DIFFERENTIAL_WORKER_H

#include <sys/types.h>

#include "tests/differential/trial.h"

// It lives in memory that the child shares.
typedef struct worker {
    pid_t process; // or 0
    recipe source; // whose seed is that of the latest trial
    uint64_t end_seed;
    bool is_quiet; // whether to hide what a crash prints
    trial_report report;
} worker;

worker *worker_new(void);
void worker_free(worker *self);

// Tries the seeds from that of `source` up to `end_seed`, and stops at the first that fails.
void worker_start(worker *self);

// Takes the status from wait(). Returns whether every seed agreed, or else describes the failure.
bool worker_finish(worker *self, int status);

// Makes the failure of this worker's latest trial as simple as it can, and prints it.
void shrink_and_print(const worker *failed);

#endif
