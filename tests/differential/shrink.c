// Shrinks a failure by lowering the generator's choices, so it knows nothing of any family. A
// change is kept if the same comparison still fails in the same way.
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/differential/worker.h"

enum {
    MOST_ATTEMPTS = 150,
    // So many characters tell a wrong number from an error or a crash.
    SYMPTOM_LENGTH = 12,
};

typedef struct shrinker {
    worker best;
    worker *candidate;
    int attempts;
} shrinker;

static bool is_wrong_number(const trial_report *report) {
    return strstr(report->difference, " number ") != NULL &&
           strstr(report->difference, "(bits ") != NULL;
}

static bool is_like(const trial_report *a, const trial_report *b) {
    return a->latest == b->latest && ((is_wrong_number(a) && is_wrong_number(b)) ||
                                      strncmp(a->difference, b->difference, SYMPTOM_LENGTH) == 0);
}

static bool try_choice(shrinker *state, choice wanted) {
    worker *candidate = state->candidate;
    if (state->attempts++ >= MOST_ATTEMPTS) {
        return false;
    }
    *candidate = (worker){
        .source = state->best.source, .end_seed = state->best.source.seed + 1, .is_quiet = true};
    candidate->report.is_brief = state->best.report.latest <= COMPARE_THREADS;
    candidate->report.spares_llvm = state->best.report.spares_llvm;
    candidate->report.is_always_apart = state->best.report.is_always_apart;
    set_choice(&candidate->source.changes, wanted);
    worker_start(candidate);
    int status = 0;
    waitpid(candidate->process, &status, 0);
    if (worker_finish(candidate, status) || !is_like(&candidate->report, &state->best.report) ||
        candidate->report.drawn.count > state->best.report.drawn.count) {
        return false;
    }
    state->best = *candidate;
    return true;
}

// Returns whether any choice became lower.
static bool lower_choices(shrinker *state, choice_role role) {
    bool has_changed = false;
    const choice_list *drawn = &state->best.report.drawn;
    for (size_t i = 0; i < drawn->count; i++) {
        choice old = drawn->items[i];
        if (old.role != role || old.value == 0) {
            continue;
        }
        if (try_choice(state, (choice){old.place, 0})) {
            has_changed = true;
            continue;
        }
        while (role == CHOICE_SIZE && old.value > 1 &&
               try_choice(state, (choice){old.place, old.value = old.value * 2 / 3})) {
            has_changed = true;
        }
    }
    return has_changed;
}

// Building the program may be what crashes.
static void print_in_child(const recipe *source) {
    fflush(NULL);
    pid_t process = fork();
    if (process == 0) {
        print_program(source);
        exit(EXIT_SUCCESS);
    }
    waitpid(process, NULL, 0);
}

void shrink_and_print(const worker *failed) {
    shrinker state = {*failed, worker_new()};
    bool has_hung = strstr(failed->report.difference, strsignal(SIGALRM)) != NULL;
    for (bool has_changed = !has_hung; has_changed;) {
        has_changed = lower_choices(&state, CHOICE_STEP);
        has_changed |= lower_choices(&state, CHOICE_SIZE);
        has_changed |= lower_choices(&state, CHOICE_DETAIL);
    }
    const trial_report *report = &state.best.report;
    printf("# seed %llu, shrunk in %d attempts (%s): %s\n", (unsigned long long)failed->source.seed,
           state.attempts, report->setting, report->difference);
    print_in_child(&state.best.source);
    worker_free(state.candidate);
}
