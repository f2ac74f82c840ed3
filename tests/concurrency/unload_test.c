// Closing a library that holds Weft, and exiting while it works.
#include <dlfcn.h>
#include <malloc.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/support/commands.h"
#include "tests/support/programs.h"
#include "tests/support/shared_work.h"

enum {
    CYCLES = 28,
    // The heap fills its caches of small blocks in these.
    SETTLING_CYCLES = 20,
    // Less than one compiled program or one kept block, and more than what the heap caches.
    MOST_GROWTH_BYTES = 16 * 1024,
    LENGTH = 256 * 1024,
};

// The sanitizers have heaps of their own, and then look for leaks themselves.
static void assert_cycles_leave_nothing(const char *path, void (*use)(void *library)) {
    size_t settled = 0;
    for (int cycle = 0; cycle < CYCLES; cycle++) {
        void *library = dlopen(path, RTLD_NOW);
        assert_non_null(library);
        use(library);
        assert_int_equal(dlclose(library), 0);
        assert_null(dlopen(path, RTLD_NOW | RTLD_NOLOAD));
        struct mallinfo2 heap = mallinfo2();
        settled = cycle < SETTLING_CYCLES ? heap.uordblks + heap.hblkhd : settled;
        assert_in_range(heap.uordblks + heap.hblkhd, 0, settled + MOST_GROWTH_BYTES);
    }
}

#define LOADED(name) (__extension__(__typeof__(name) *) dlsym(library, #name))

static void evaluate(void *library) {
    wf_graph *own = LOADED(wf_graph_new)();
    wf_tensor *sums = LOADED(wf_cumsum)(
        LOADED(wf_sort)(LOADED(wf_ones)(own, WF_FLOAT32, (wf_sizes){1, {{LENGTH}}}), 0, NULL), 0,
        NULL);
    wf_array result = {0};
    assert_int_equal(LOADED(wf_eval)(sums, &result, NULL), WF_OK);
    assert_true(((const float *)result.data)[LENGTH - 1] == LENGTH);
    LOADED(wf_array_release)(&result);
    LOADED(wf_graph_free)(own);
}

TEST(closing_the_library_frees_its_cached_programs_and_blocks) {
    assert_cycles_leave_nothing(WEFT_SHARED_LIBRARY, evaluate);
}

static void run_model(void *library) {
    static float zeros[LENGTH];
    wf_array input = wf_array_wrap(WF_FLOAT32, WF_SHAPE(LENGTH), zeros);
    wf_array output = {0};
    assert_int_equal(LOADED(wf_model_run)(dlsym(library, "m_model"), &input, 1, &output, 1,
                                          &(wf_run_options){.threads = 3}, NULL),
                     WF_OK);
    assert_true(((const float *)output.data)[LENGTH - 1] == 1);
    output.owner->release(output.owner->context, output.data, output.capacity);
}

TEST(closing_a_model_ends_its_workers_and_frees_its_blocks) {
    wf_output("y", wf_exp(float_input("x", "n")));
    write_object("m.o", NULL);
    assert_succeeds(C_COMPILER, "-shared", "-Wl,-Bsymbolic", "m.o", RUNTIME_LIBRARY, "-lm", "-o",
                    "m.so");
    assert_cycles_leave_nothing("./m.so", run_model);
}

static atomic_int run_count;

static void *run_for_ever(void *unused) {
    (void)unused;
    for (;;) {
        run_count += runs_mixed_program(3) && counts_up();
    }
    return NULL;
}

static int exit_while_running(void) {
    pthread_t thread;
    if (start_shared_work(NULL) != 0 || !evaluates(0) ||
        pthread_create(&thread, NULL, run_for_ever, NULL) != 0) {
        return 1;
    }
    pthread_detach(thread);
    while (run_count < 2) {
        usleep(1000);
    }
    return 0;
}

TEST(a_process_may_exit_while_another_thread_runs) {
    assert_succeeds("/proc/self/exe", "exit");
}

int main(int count, char **arguments) {
    if (count > 1 && strcmp(arguments[1], "exit") == 0) {
        return exit_while_running();
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(closing_the_library_frees_its_cached_programs_and_blocks),
        PROGRAM_TEST(closing_a_model_ends_its_workers_and_frees_its_blocks),
        cmocka_unit_test(a_process_may_exit_while_another_thread_runs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
