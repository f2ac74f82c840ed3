// Weft's own threads, and their life beside the host's.
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "runtime/cpu_quota.h"
#include "runtime/integers.h"
#include "runtime/pool.h"
#include "tests/support/fake_model.h"
#include "tests/support/test.h"
#include "tests/support/threads.h"

enum {
    TEAM = 5,
    SCRATCH_BYTES = 100,
    HOSTS = 6,
    POLL_MICROSECONDS = 1000,
    LONGEST_TICK_MICROSECONDS = 10 * 1000,
    LARGE_MACHINE_CPUS = 8192,
};

typedef struct team_member {
    pid_t thread;
    char *scratch;
    bool blocks_signals;
} team_member;

typedef struct meeting {
    atomic_int arrived;
    team_member members[TEAM];
} meeting;

// No tile ends until all have begun, so each runs on the thread whose share it is.
static void meet(rt_run *run, const void *arguments, int64_t first, int64_t last, void *scratch) {
    (void)run;
    (void)last;
    meeting *team = (meeting *)arguments;
    sigset_t blocked;
    pthread_sigmask(SIG_SETMASK, NULL, &blocked);
    team->members[first] = (team_member){gettid(), scratch, sigismember(&blocked, SIGINT) == 1};
    team->arrived++;
    while (team->arrived < TEAM) {
        sched_yield();
    }
}

static fake_launch meeting_launch(meeting *team) {
    memset(team, 0, sizeof(*team));
    return (fake_launch){meet, team, TEAM, SLOW_TILE_CYCLES, SCRATCH_BYTES};
}

static bool hold_meeting(meeting *team) {
    return run_launch(meeting_launch(team), &(wf_run_options){.threads = TEAM}, NULL) == WF_OK;
}

static void add_tiles(rt_run *run, const void *arguments, int64_t first, int64_t last,
                      void *scratch) {
    (void)run;
    (void)scratch;
    for (int64_t tile = first; tile < last; tile++) {
        *(atomic_int *)arguments += (int)tile;
    }
}

static bool sums_tiles(int threads) {
    atomic_int sum = 0;
    fake_launch launch = {add_tiles, &sum, 100, SLOW_TILE_CYCLES, 0};
    return run_launch(launch, &(wf_run_options){.threads = threads}, NULL) == WF_OK && sum == 4950;
}

static int count_threads(void) {
    DIR *tasks = opendir("/proc/self/task");
    if (tasks == NULL) {
        return -1;
    }
    int count = 0;
    for (const struct dirent *task = readdir(tasks); task != NULL; task = readdir(tasks)) {
        count += task->d_name[0] != '.';
    }
    closedir(tasks);
    return count;
}

static bool is_asleep(pid_t thread) {
    char text[256];
    snprintf(text, sizeof(text), "/proc/self/task/%d/stat", thread);
    FILE *file = fopen(text, "r");
    assert_non_null(file);
    assert_non_null(fgets(text, sizeof(text), file));
    fclose(file);
    return strstr(text, ") S ") != NULL;
}

// A child starts with no workers, and what it does to itself reaches no other test.
static void assert_in_child(bool (*holds)(void)) {
#ifdef EMULATED
    skip(); // qemu 7.2 aborts when the child of a fork starts a thread, and ignores RLIMIT_AS
#endif
    assert_true(holds_in_child(holds));
}

TEST(each_share_has_its_own_thread_and_scratch_and_keeps_the_thread) {
    meeting first;
    meeting second;
    assert_true(hold_meeting(&first) && hold_meeting(&second));
    assert_int_equal(first.members[0].thread, gettid());
    for (int index = 0; index < TEAM; index++) {
        const team_member *member = &first.members[index];
        assert_int_equal(member->thread, second.members[index].thread);
        assert_int_equal((uintptr_t)member->scratch % RT_ALIGNMENT, 0);
        assert_true(index == 0 || member->scratch >= member[-1].scratch + SCRATCH_BYTES);
    }
}

TEST(workers_block_signals_and_the_caller_does_not) {
    meeting team;
    assert_true(hold_meeting(&team));
    for (int index = 0; index < TEAM; index++) {
        assert_int_equal(team.members[index].blocks_signals, index > 0);
    }
}

TEST(idle_workers_sleep_and_wake_for_the_next_run) {
    meeting team;
    assert_true(hold_meeting(&team));
    for (int index = 1; index < TEAM; index++) {
        while (!is_asleep(team.members[index].thread)) {
            usleep(POLL_MICROSECONDS);
        }
    }
    assert_true(hold_meeting(&team));
}

static bool sums_at_some_thread_count(int host, int round) {
    return sums_tiles((host + round) % TEAM);
}

TEST(many_host_threads_run_at_once) {
    assert_on_threads(HOSTS, 2000, sums_at_some_thread_count);
}

static bool meets(void) {
    meeting team;
    return hold_meeting(&team);
}

TEST(the_child_of_a_fork_starts_workers_of_its_own) {
    assert_true(meets());
    assert_in_child(meets);
}

static bool runs_when_no_thread_can_start(void) {
    pthread_attr_t impossible;
    pthread_attr_init(&impossible);
    pthread_attr_setstacksize(&impossible, (size_t)1 << 60);
    pthread_setattr_default_np(&impossible);
    return sums_tiles(TEAM) && count_threads() == 1;
}

TEST(a_thread_that_cannot_start_only_means_fewer_threads) {
    assert_in_child(runs_when_no_thread_can_start);
}

static bool uses_a_thread_for_each_allowed_cpu(void) {
    cpu_set_t mask;
    sched_getaffinity(0, sizeof(mask), &mask);
    int quota = rt_cpu_quota("/proc/self/cgroup", "/proc/self/mountinfo");
    return sums_tiles(0) && count_threads() == least(least(CPU_COUNT(&mask), quota), 100);
}

static bool uses_one_thread_when_pinned(void) {
    cpu_set_t mask = {0};
    CPU_SET(sched_getcpu(), &mask);
    return sched_setaffinity(0, sizeof(mask), &mask) == 0 && sums_tiles(0) && count_threads() == 1;
}

TEST(the_default_thread_count_follows_the_affinity_mask) {
    assert_in_child(uses_a_thread_for_each_allowed_cpu);
    assert_in_child(uses_one_thread_when_pinned);
}

static bool moves_workers_with_the_main_thread(void) {
    meeting team;
    cpu_set_t mask = {0};
    CPU_SET(sched_getcpu(), &mask);
    bool holds = hold_meeting(&team) && sched_setaffinity(0, sizeof(mask), &mask) == 0;
    usleep(2 * LONGEST_TICK_MICROSECONDS);
    holds = holds && hold_meeting(&team) && rt_cpu_count() == 1;
    for (int index = 1; holds && index < TEAM; index++) {
        cpu_set_t own;
        holds = sched_getaffinity(team.members[index].thread, sizeof(own), &own) == 0 &&
                CPU_EQUAL(&own, &mask);
    }
    return holds;
}

TEST(workers_follow_a_mask_that_changes) {
    assert_in_child(moves_workers_with_the_main_thread);
}

static bool has_large_machine;

// In place of the C library's. The large machine allows only its last CPU.
int sched_getaffinity(pid_t thread, size_t bytes, cpu_set_t *mask) { // NOLINT(readability-*)
    memset(mask, 0, bytes);
    if (!has_large_machine) {
        return syscall(SYS_sched_getaffinity, thread, bytes, mask) < 0 ? -1 : 0;
    }
    if (bytes < CPU_ALLOC_SIZE(LARGE_MACHINE_CPUS)) {
        errno = EINVAL;
        return -1;
    }
    CPU_SET_S(LARGE_MACHINE_CPUS - 1, bytes, mask);
    return 0;
}

static bool counts_the_cpus_of_a_large_machine(void) {
    has_large_machine = true;
    return rt_cpu_count() == 1;
}

TEST(a_mask_may_have_more_than_1024_cpus) {
    assert_in_child(counts_the_cpus_of_a_large_machine);
}

static __typeof__(wf_rt_launch) *loaded_launch;

static void meet_in_loaded_library(rt_run *run, const wf_array *inputs) {
    (void)inputs;
    meeting team;
    fake_launch launch = meeting_launch(&team);
    loaded_launch(run, meet, &team, launch.tiles, launch.tile_cycles, launch.scratch_bytes);
}

TEST(closing_the_shared_library_ends_its_workers) {
    int before = count_threads();
    void *library = dlopen(WEFT_SHARED_LIBRARY, RTLD_NOW);
    assert_non_null(library);
    __typeof__(wf_model_run) *loaded_run = NULL;
    *(void **)&loaded_run = dlsym(library, "wf_model_run");
    *(void **)&loaded_launch = dlsym(library, "wf_rt_launch");
    wf_model model = {.abi_version = WF_RUNTIME_VERSION, .entry = meet_in_loaded_library};
    assert_int_equal(loaded_run(&model, NULL, 0, NULL, 0, &(wf_run_options){.threads = TEAM}, NULL),
                     WF_OK);
    assert_true(count_threads() > before);
    assert_int_equal(dlclose(library), 0);
    // A thread stays listed for a moment after it has been joined.
    while (count_threads() > before) {
        usleep(POLL_MICROSECONDS);
    }
    assert_in_child(meets);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_share_has_its_own_thread_and_scratch_and_keeps_the_thread),
        cmocka_unit_test(workers_block_signals_and_the_caller_does_not),
        cmocka_unit_test(idle_workers_sleep_and_wake_for_the_next_run),
        cmocka_unit_test(many_host_threads_run_at_once),
        cmocka_unit_test(the_child_of_a_fork_starts_workers_of_its_own),
        cmocka_unit_test(a_thread_that_cannot_start_only_means_fewer_threads),
        cmocka_unit_test(the_default_thread_count_follows_the_affinity_mask),
        cmocka_unit_test(workers_follow_a_mask_that_changes),
        cmocka_unit_test(a_mask_may_have_more_than_1024_cpus),
        cmocka_unit_test(closing_the_shared_library_ends_its_workers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
