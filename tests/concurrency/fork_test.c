// The child of a fork can use everything, whatever the parent's other threads were doing.
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "runtime/store.h"
#include "tests/support/shared_work.h"
#include "tests/support/stores.h"
#include "tests/support/threads.h"

// On one thread, since ThreadSanitizer lets such a child start none.
static bool uses_everything(void) {
    return runs_mixed_program(1) && read_count() >= 0 && compiles_own_graph(3) && evaluates(0) &&
           wf_store_set(shared_store, "new",
                        (wf_array[]){wf_array_wrap(WF_BOOL, WF_SHAPE(0), NULL)}, NULL) == WF_OK;
}

static atomic_int fork_count;

// The other threads work until the first has forked in this round.
static bool fork_or_work(int thread, int round) {
    if (thread == 0) {
        bool holds = holds_in_child(uses_everything);
        fork_count++;
        return holds;
    }
    bool holds = true;
    while (fork_count <= round) {
        if (thread == 1) {
            holds &= runs_mixed_program(2);
        } else {
            holds &= thread == 2 ? counts_up() : compiles_own_graph(round) && evaluates(0);
        }
        usleep(1);
    }
    return holds;
}

TEST(a_child_works_though_other_threads_were_running_updating_and_compiling) {
    assert_on_threads(4, 5, fork_or_work);
}

static atomic_int stage;

static bool reads_and_frees_the_store(void) {
    bool holds = read_count() >= 0;
    wf_store_free(shared_store);
    return holds;
}

static bool fork_or_hold(int thread, int round) {
    rt_hold hold;
    while (stage < (3 * round) + thread) {
        usleep(1);
    }
    if (thread == 1) {
        bool holds = holds_in_child(reads_and_frees_the_store);
        stage++;
        return holds;
    }
    rt_store_enter(&hold, shared_store, RT_WRITES, NULL, NULL);
    for (stage++; stage < (3 * round) + 2;) {
        usleep(1);
    }
    rt_store_leave(&hold);
    stage++;
    return true;
}

TEST(a_child_gets_a_store_that_another_thread_held) {
    assert_on_threads(2, 1, fork_or_hold);
}

static pid_t child;

static wf_status fork_in_callback(wf_call *call, void *context) {
    (void)call;
    (void)context;
    child = fork();
    wf_array value = {0};
    return wf_store_get(store, "v", &value, NULL) == WF_ABORTED ? WF_OK : WF_UNKNOWN;
}

TEST(a_fork_in_a_callback_leaves_both_with_the_run_and_its_store) {
    wf_assign_add(float_variable("v", "1"), SCALAR(1));
    wf_callback(graph, "fork", fork_in_callback, (wf_list){0}, NULL, 0, NULL);
    const char *failure = failure_on_store(initialized(NULL), NULL, NULL, (wf_run_options){0});
    float value = 0;
    wf_store_get(store, "v", (wf_array[]){wf_array_buffer(&value, sizeof(value))}, NULL);
    bool holds = *failure == '\0' && value == 2;
    if (child == 0) {
        _exit(!holds);
    }
    int status = -1;
    assert_true(waitpid(child, &status, 0) == child && status == 0 && holds);
}

static bool does_nothing(void) {
    return true;
}

static bool fork_at_each_report(const wf_progress *progress, void *context) {
    (void)progress;
    (void)context;
    return holds_in_child(does_nothing);
}

TEST(the_function_that_watches_a_compilation_may_fork) {
    wf_output("y", wf_exp(float_input("x", "3")));
    compiled(&(wf_compile_options){.progress = fork_at_each_report});
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_child_works_though_other_threads_were_running_updating_and_compiling),
        cmocka_unit_test(a_child_gets_a_store_that_another_thread_held),
        STORE_TEST(a_fork_in_a_callback_leaves_both_with_the_run_and_its_store),
        PROGRAM_TEST(the_function_that_watches_a_compilation_may_fork),
    };
    return cmocka_run_group_tests(tests, start_shared_work, free_shared_work);
}
