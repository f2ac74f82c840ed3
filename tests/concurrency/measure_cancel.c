// usage: measure_cancel [MEGABYTES [NAME...]]
//
// Cancels each long phase at several moments, and prints the longest that a run went on. Times are
// those of the one running thread's CPU, so a busy machine doesn't change them. Fails if one is
// late.
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <time.h>

#include "tests/support/long_phases.h"

enum {
    PROMISED_MILLISECONDS = 100,
    FIRST_DELAY_MILLISECONDS = 5,
    LAST_DELAY_MILLISECONDS = 2000,
    DEFAULT_MEGABYTES = 256,
};

static volatile int cancel;
static volatile double cancel_time;

static double milliseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return ((double)now.tv_sec * 1e3) + ((double)now.tv_nsec / 1e6);
}

static void set_flag(int signal) {
    (void)signal;
    cancel_time = milliseconds();
    cancel = 1;
}

static void set_timer(long delay) {
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value = {delay / 1000, delay % 1000 * 1000}},
              NULL);
}

// Returns the worst time, or a negative one after a failure.
static double measure(const wf_program *program, const wf_array *input, wf_error *error) {
    double worst = 0;
    for (long delay = FIRST_DELAY_MILLISECONDS; delay <= LAST_DELAY_MILLISECONDS; delay *= 3) {
        wf_array output = {0};
        cancel = 0;
        set_timer(delay);
        wf_status status = wf_run(program, input, 1, &output, 1,
                                  &(wf_run_options){.threads = 1, .cancel = &cancel}, error);
        set_timer(0);
        double late = cancel ? milliseconds() - cancel_time : 0;
        worst = late > worst ? late : worst;
        wf_array_release(&output);
        if (status != WF_CANCELLED || late > PROMISED_MILLISECONDS) {
            return status == WF_OK || status == WF_CANCELLED ? worst : -1;
        }
    }
    return worst;
}

static bool is_prompt(const long_phase *phase, void *memory, size_t bytes) {
    wf_error error;
    int64_t offsets[2];
    wf_array input = fill_phase_input(phase->input, memory, bytes, offsets);
    wf_program *program = compile_phase(phase, &error);
    double worst = program == NULL ? -1 : measure(program, &input, &error);
    wf_program_free(program);
    bool is_late = worst > PROMISED_MILLISECONDS && phase->order != PHASE_UNBROKEN;
    const char *remark = phase->order == PHASE_UNBROKEN ? "cannot be interrupted" : "";
    remark = is_late ? "LATE" : remark;
    printf("%-24s %7.1f ms  %s\n", phase->name, worst, worst < 0 ? error.message : remark);
    fflush(stdout);
    return worst >= 0 && !is_late;
}

int main(int count, char **arguments) {
    size_t bytes = (count > 1 ? strtoul(arguments[1], NULL, 10) : DEFAULT_MEGABYTES) << 20;
    void *memory = malloc(bytes);
    signal(SIGPROF, set_flag);
    bool passes = memory != NULL;
    for (const long_phase *phase = long_phases; memory != NULL && phase->name != NULL; phase++) {
        bool is_chosen = count <= 2;
        for (int i = 2; i < count; i++) {
            is_chosen |= strcmp(arguments[i], phase->name) == 0;
        }
        passes &= !is_chosen || is_prompt(phase, memory, bytes);
    }
    free(memory);
    return passes ? 0 : 1;
}
