// Cancellation in the middle of a long phase, with no clock: touching a page sets the flag, and the
// run must then never reach a later page.
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "runtime/run.h"
#include "tests/support/fake_model.h"
#include "tests/support/long_phases.h"
#include "tests/support/test.h"

enum {
    // More than twice the longest stretch of any phase.
    MEMORY_BYTES = 48 << 20,
    EARLY_BYTES = 1 << 20,
};

static char *memory;
static size_t page_bytes;
static char *early_page;
static volatile int cancel;
static volatile int has_gone_on;

static void note_touch(int number, siginfo_t *facts, void *context) {
    (void)context;
    char *page = (char *)facts->si_addr - ((uintptr_t)facts->si_addr % page_bytes);
    if (page < memory || page >= memory + MEMORY_BYTES) {
        signal(number, SIG_DFL);
        return;
    }
    *(page == early_page ? &cancel : &has_gone_on) = 1;
    mprotect(page, page_bytes, PROT_READ | PROT_WRITE);
}

// cmocka replaces the handler in each test.
static void set_traps(size_t early, size_t late) {
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = note_touch, .sa_flags = SA_SIGINFO},
              NULL);
    cancel = has_gone_on = 0;
    early_page = memory + (early / page_bytes * page_bytes);
    assert_int_equal(mprotect(early_page, page_bytes, PROT_NONE), 0);
    assert_int_equal(mprotect(memory + (late / page_bytes * page_bytes), page_bytes, PROT_NONE), 0);
}

static void clear_traps(void) {
    assert_int_equal(mprotect(memory, MEMORY_BYTES, PROT_READ | PROT_WRITE), 0);
}

TEST(a_long_phase_leaves_the_rest_of_its_input_unread) {
    int late_count = 0;
    for (const long_phase *phase = long_phases; phase->name != NULL; phase++) {
        if (phase->order != PHASE_IN_ORDER) {
            continue;
        }
        wf_error error;
        wf_program *program = compile_phase(phase, &error);
        assert_string_equal(error.message, "");
        int64_t offsets[2];
        wf_array input = fill_phase_input(phase->input, memory, MEMORY_BYTES, offsets);
        wf_array output = {0};
        set_traps(EARLY_BYTES, MEMORY_BYTES - EARLY_BYTES);
        wf_status status = wf_run(program, &input, 1, &output, 1,
                                  &(wf_run_options){.threads = 1, .cancel = &cancel}, NULL);
        clear_traps();
        wf_array_release(&output);
        wf_program_free(program);
        if (status != WF_CANCELLED || has_gone_on) {
            print_error("%s went on, and ended with %s\n", phase->name, wf_status_name(status));
            late_count++;
        }
    }
    assert_int_equal(late_count, 0);
}

enum {
    SIDE = 2400,
    MATRIX_BYTES = SIDE * SIDE * (int)sizeof(float),
};

// The trap is near the end of the copy that the routine makes first, in its scratch.
static void factor_matrix(rt_run *run, const wf_array *inputs) {
    (void)inputs;
    int64_t length = (int64_t)SIDE * SIDE;
    wf_rt_cholesky(run, (rt_rows[]){{memory, WF_FLOAT32, 1, length},
                                    {memory + MATRIX_BYTES, WF_FLOAT32, 1, length}});
}

TEST(a_large_factoring_is_left_unfinished) {
    fill_phase_input(PHASE_MATRIX, memory, MATRIX_BYTES, NULL);
    set_traps(MATRIX_BYTES - EARLY_BYTES, MEMORY_BYTES - 1);
    wf_model model = {.abi_version = WF_RUNTIME_VERSION, .entry = factor_matrix};
    size_t bytes = 2 * (size_t)MATRIX_BYTES;
    float *copy = aligned_alloc(RT_ALIGNMENT, bytes);
    wf_run_options options = {.scratch = copy, .scratch_bytes = bytes, .cancel = &cancel};
    assert_int_equal(wf_model_run(&model, NULL, 0, NULL, 0, &options, NULL), WF_CANCELLED);
    clear_traps();
    assert_true(copy[0] == SIDE);
    free(copy);
}

static void cancel_briefly(rt_run *run, const void *arguments, int64_t first, int64_t last,
                           void *scratch) {
    (void)arguments;
    (void)first;
    (void)last;
    (void)scratch;
    cancel = 1;
    assert_true(rt_abandons(run));
    cancel = 0;
}

TEST(clearing_the_flag_does_not_make_unfinished_work_succeed) {
    cancel = 0;
    assert_int_equal(run_launch((fake_launch){cancel_briefly, NULL, 1, 1},
                                &(wf_run_options){.cancel = &cancel}, NULL),
                     WF_CANCELLED);
}

int main(void) {
    page_bytes = (size_t)sysconf(_SC_PAGESIZE);
    memory = mmap(NULL, MEMORY_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_long_phase_leaves_the_rest_of_its_input_unread),
        cmocka_unit_test(a_large_factoring_is_left_unfinished),
        cmocka_unit_test(clearing_the_flag_does_not_make_unfinished_work_succeed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
