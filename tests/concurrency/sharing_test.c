// What many threads may do at once.
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include "runtime/run.h"
#include "tests/support/shared_work.h"
#include "tests/support/stores.h"
#include "tests/support/threads.h"

enum {
    THREADS = 4
};

static atomic_int calls;

static bool run_mixed(int thread, int round) {
    calls++;
    return runs_mixed_program((thread + round) % THREADS);
}

TEST(one_program_gives_the_same_bits_on_many_threads_and_counts_every_run) {
    calls = 0;
    assert_on_threads(THREADS, 4, run_mixed);
    assert_int_equal(shared_state.run_count, calls);
    assert_int_equal(wf_profile_read(shared_profile).runs, calls);
}

static bool update_or_read(int thread, int round) {
    (void)round;
    calls += thread % 2;
    return thread % 2 == 1 ? counts_up() : read_count() >= 0 && wf_store_count(shared_store) == 1;
}

TEST(every_update_takes_effect_and_no_reader_sees_half_of_one) {
    calls = read_count();
    assert_on_threads(THREADS, 50, update_or_read);
    assert_int_equal(read_count(), calls);
}

static bool compile(int thread, int round) {
    return compiles_shared_graph() && compiles_own_graph((round * THREADS) + thread);
}

TEST(threads_compile_and_free_their_own_graphs_and_one_that_they_share) {
    assert_on_threads(THREADS, 2, compile);
}

static bool evaluate(int thread, int round) {
    if (thread == 0 && round % 100 == 2) {
        wf_eval_clear_cache();
    }
    return evaluates(round + (thread / 2));
}

TEST(threads_share_the_cache_of_eval_while_one_clears_it) {
    assert_on_threads(THREADS, 6, evaluate);
}

static const wf_program *calling;

static void call_from_program(wf_callback_function *function) {
    wf_callback(graph, "call", function, (wf_list){0}, NULL, 0, NULL);
    calling = initialized(NULL);
}

static wf_status use_everything(wf_call *call, void *context) {
    (void)call;
    (void)context;
    return runs_mixed_program(2) && counts_up() && compiles_own_graph(3) && evaluates(0)
               ? WF_OK
               : WF_UNKNOWN;
}

static bool run_calling(int thread, int round) {
    (void)thread;
    (void)round;
    return wf_run(calling, NULL, 0, NULL, 0, NULL, NULL) == WF_OK;
}

TEST(a_callback_may_run_compile_and_evaluate) {
    call_from_program(use_everything);
    assert_on_threads(THREADS, 1, run_calling);
}

// The linker sends the store's waits here, so that time can pass at once.
static atomic_int naps_to_skip;
// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl*,readability-identifier-naming)
__typeof__(pthread_cond_clockwait) __real_pthread_cond_clockwait, __wrap_pthread_cond_clockwait;

int __wrap_pthread_cond_clockwait(pthread_cond_t *condition, pthread_mutex_t *mutex,
                                  clockid_t clock, const struct timespec *end) {
    if (naps_to_skip > 0) {
        naps_to_skip--;
        return ETIMEDOUT;
    }
    return __real_pthread_cond_clockwait(condition, mutex, clock, end);
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl*,readability-identifier-naming)

static pthread_t reader;
static wf_array value_read;

static void *read_variable(void *unused) {
    wf_store_get(store, "v", &value_read, NULL);
    naps_to_skip = 0;
    return unused;
}

static wf_status keep_reader_waiting(wf_call *call, void *context) {
    (void)call;
    (void)context;
    if (pthread_create(&reader, NULL, read_variable, NULL) != 0) {
        return WF_UNKNOWN;
    }
    while (naps_to_skip > 0) {
        sched_yield();
    }
    return WF_OK;
}

TEST(a_thread_waits_for_a_store_whose_callback_takes_an_hour) {
    wf_assign_add(float_variable("v", "1"), SCALAR(1));
    call_from_program(keep_reader_waiting);
    naps_to_skip = 60 * 60 * RT_NAPS_PER_SECOND;
    run_on_store(calling, NULL, NULL);
    pthread_join(reader, NULL);
    assert_taken(&value_read, "float32[] 2.0");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_program_gives_the_same_bits_on_many_threads_and_counts_every_run),
        cmocka_unit_test(every_update_takes_effect_and_no_reader_sees_half_of_one),
        cmocka_unit_test(threads_compile_and_free_their_own_graphs_and_one_that_they_share),
        cmocka_unit_test(threads_share_the_cache_of_eval_while_one_clears_it),
        STORE_TEST(a_callback_may_run_compile_and_evaluate),
        STORE_TEST(a_thread_waits_for_a_store_whose_callback_takes_an_hour),
    };
    return cmocka_run_group_tests(tests, start_shared_work, free_shared_work);
}
