// What FFTW leaves to its callers: sharing the planner, and a lack of memory.
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/support/programs.h"
#include "tests/support/threads.h"

#if WEFT_FFTW
#include <fftw3.h>
#endif

enum {
    SPARE_BYTES = 8 << 20,
    LONGEST_SIGNAL = 600,
};

static const wf_program *program;
static wf_array input;
static wf_array output;

static wf_status run_program(void) {
    return wf_run(program, &input, 1, &output, 1, &(wf_run_options){1}, NULL);
}

static bool fails_under_a_cap_and_then_runs(size_t spare_bytes) {
    char pages[32] = "";
    FILE *file = fopen("/proc/self/statm", "r");
    assert_non_null(file);
    assert_non_null(fgets(pages, sizeof(pages), file));
    fclose(file);
    struct rlimit before;
    getrlimit(RLIMIT_AS, &before);
    rlim_t cap = (strtoul(pages, NULL, 10) * (rlim_t)sysconf(_SC_PAGESIZE)) + spare_bytes;
    setrlimit(RLIMIT_AS, &(struct rlimit){cap, before.rlim_max});
    wf_status status = run_program();
    setrlimit(RLIMIT_AS, &before);
    return status == WF_RESOURCE_EXHAUSTED && run_program() == WF_OK;
}

static void prepare(wf_tensor *result, wf_shape shape) {
    wf_output("y", result);
    program = compiled(NULL);
    input = sample_floats(shape);
    output = (wf_array){0};
}

// There is room for Weft's own rows, but not for the tables of a prime length.
static bool transforms_only_with_memory(void) {
    size_t row_bytes = (size_t)wf_array_count(&input) * sizeof(float);
    return fails_under_a_cap_and_then_runs(SPARE_BYTES + (4 * row_bytes));
}

TEST(a_lack_of_memory_for_fftw_is_an_error) {
    if (IS_SANITIZED || !WEFT_FFTW) {
        skip();
    }
    prepare(wf_rfft(float_input("x", "n"), NULL), WF_SHAPE(2000003));
    assert_true(holds_in_child(transforms_only_with_memory));
}

#if WEFT_FFTW
static void *plan_until_told(void *is_done) {
    static fftwf_complex rows[2][LONGEST_SIGNAL];
    for (int i = 0; !atomic_load((atomic_bool *)is_done); i++) {
        int length = 1 + (i % LONGEST_SIGNAL);
        fftwf_destroy_plan(
            fftwf_plan_dft_1d(length, rows[0], rows[1], FFTW_FORWARD, FFTW_ESTIMATE));
    }
    return NULL;
}

static bool runs_while_the_host_plans(void) {
    atomic_bool is_done = false;
    pthread_t host;
    bool is_fine = pthread_create(&host, NULL, plan_until_told, &is_done) == 0;
    for (int length = 1; is_fine && length <= LONGEST_SIGNAL; length++) {
        input.shape.sizes[0] = length;
        is_fine = run_program() == WF_OK;
        wf_array_release(&output);
    }
    atomic_store(&is_done, true);
    return is_fine && pthread_join(host, NULL) == 0;
}

TEST(the_host_may_plan_with_fftw_while_a_model_runs) {
    prepare(wf_rfft(float_input("x", "n"), NULL), WF_SHAPE(LONGEST_SIGNAL));
    assert_true(holds_in_child(runs_while_the_host_plans));
}
#endif

int main(void) {
    const struct CMUnitTest tests[] = {
        PROGRAM_TEST(a_lack_of_memory_for_fftw_is_an_error),
#if WEFT_FFTW
        PROGRAM_TEST(the_host_may_plan_with_fftw_while_a_model_runs),
#endif
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
