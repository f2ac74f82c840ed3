// A fixed table of workers, each started when it is first wanted. There is no lock and no queue.
//
// A caller reserves a worker, offers it one call, and later either withdraws the offer or waits for
// the call to return. So it never waits for a worker that has not begun, and callers never wait for
// each other. The worker and the caller that reserved it share one futex word:
//
//     ASLEEP <-> IDLE <-> OFFERED -> RUNNING (-> AWAITED) -> IDLE
#include "runtime/pool.h"

#include <limits.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "runtime/abi.h"
#include "runtime/cpu.h"
#include "runtime/cpu_quota.h"
#include "runtime/integers.h"

enum {
    // Several times the cost of waking a thread, so that a worker stays awake through the short
    // serial parts of a run and between runs in a loop.
    SPIN_NANOSECONDS = 200 * 1000,
    // A few microseconds: the clock and the scheduler take a small part of the spinning.
    PAUSES_PER_ROUND = 256,
    MAX_WORKERS = RT_MAX_THREADS - 1,
    // Twice what Linux can be built for. It refuses a mask that is too short for the machine.
    MOST_CPUS = 16 * 1024,
    // A quota rarely changes, and reading it takes as long as a hundred hand-offs.
    QUOTA_SECONDS = 5,
    NANOSECONDS_PER_SECOND = 1000 * 1000 * 1000,
};

typedef enum worker_state {
    IDLE,
    ASLEEP,
    OFFERED,
    RUNNING,
    AWAITED, // running, and the caller sleeps until the call returns
    STOPPED,
} worker_state;

typedef struct pool_call {
    void (*work)(void *closure, int index);
    void *closure;
    int index;
    unsigned mask_hash;
} pool_call;

typedef struct pool_worker {
    // One cache line carries the whole hand-off.
    alignas(RT_ALIGNMENT) atomic_int state;
    pool_call call;
    // The worker never reads this line, so it stays in the caller's cache.
    alignas(RT_ALIGNMENT) atomic_bool is_reserved;
    bool is_started;
    pthread_t thread;
} pool_worker;

static pool_worker workers[MAX_WORKERS];
static atomic_int cpu_count;
static atomic_uint mask_hash;
static _Atomic int64_t cpu_count_time;
static atomic_int quota;
static _Atomic int64_t quota_expiry;

static int64_t nanoseconds(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * NANOSECONDS_PER_SECOND + now.tv_nsec;
}

// CPUs ------------------------------------------------------------------------------------------

typedef struct cpu_mask {
    cpu_set_t sets[MOST_CPUS / CPU_SETSIZE];
} cpu_mask;

// The mask of the main thread stands for the process's: a host may pin its other threads.
static bool read_affinity(cpu_mask *mask) {
    return sched_getaffinity(getpid(), sizeof(*mask), mask->sets) == 0;
}

static int count_allowed_cpus(void) {
    cpu_mask mask;
    if (!read_affinity(&mask)) {
        return (int)sysconf(_SC_NPROCESSORS_ONLN);
    }
    uint64_t hash = 0;
    for (size_t start = 0; start < sizeof(mask); start += sizeof(hash)) {
        uint64_t word = 0;
        memcpy(&word, (const char *)&mask + start, sizeof(word));
        hash = (hash ^ word) * 0x9e3779b97f4a7c15;
        hash ^= hash >> 32;
    }
    atomic_store(&mask_hash, (unsigned)hash);
    return CPU_COUNT_S(sizeof(mask), mask.sets);
}

int rt_cpu_count(void) {
    // The system calls cost as much as a hand-off, so they are made once in a tick of this clock.
    int64_t now = nanoseconds(CLOCK_MONOTONIC_COARSE);
    if (atomic_load(&cpu_count_time) != now) {
        if (now >= atomic_load(&quota_expiry)) {
            atomic_store(&quota, rt_cpu_quota("/proc/self/cgroup", "/proc/self/mountinfo"));
            atomic_store(&quota_expiry, now + ((int64_t)QUOTA_SECONDS * NANOSECONDS_PER_SECOND));
        }
        atomic_store(&cpu_count, (int)greatest(least(count_allowed_cpus(), quota), 1));
        atomic_store(&cpu_count_time, now);
    }
    return atomic_load(&cpu_count);
}

// A change of the main thread's mask reaches no other thread by itself.
static void follow_affinity(void) {
    cpu_mask mask;
    if (read_affinity(&mask)) {
        sched_setaffinity(0, sizeof(mask), mask.sets);
    }
}

// Waiting ---------------------------------------------------------------------------------------

static bool change_state(pool_worker *worker, int from, int to) {
    return atomic_compare_exchange_strong(&worker->state, &from, to);
}

static void set_state(pool_worker *worker, int state) {
    int before = atomic_exchange(&worker->state, state);
    if (before == ASLEEP || before == AWAITED) {
        syscall(SYS_futex, &worker->state, FUTEX_WAKE_PRIVATE, INT_MAX, NULL, NULL, 0);
    }
}

static bool spin_one_round(pool_worker *worker, int state) {
    for (int pause = 0; pause < PAUSES_PER_ROUND; pause++) {
        if (atomic_load(&worker->state) != state) {
            return true;
        }
        rt_pause();
    }
    return false;
}

// Returns once the state has changed from `state`, spinning at first and then as `sleeping`.
static void wait_while(pool_worker *worker, int state, int sleeping) {
    if (spin_one_round(worker, state)) {
        return;
    }
    int64_t deadline = nanoseconds(CLOCK_MONOTONIC) + SPIN_NANOSECONDS;
    while (nanoseconds(CLOCK_MONOTONIC) < deadline) {
        // With more threads than CPUs, an idle worker must not hold up one that has work. A caller
        // keeps its CPU, because the run would have to wait for it to get one back.
        if (state == IDLE) {
            sched_yield();
        }
        if (spin_one_round(worker, state)) {
            return;
        }
    }
    change_state(worker, state, sleeping);
    while (atomic_load(&worker->state) == sleeping) {
        syscall(SYS_futex, &worker->state, FUTEX_WAIT_PRIVATE, sleeping, NULL, NULL, 0);
    }
}

// Workers ---------------------------------------------------------------------------------------

static void *serve(void *argument) {
    pool_worker *worker = argument;
    pthread_setname_np(pthread_self(), "weft");
    unsigned followed_hash = atomic_load(&mask_hash);
    follow_affinity();
    while (atomic_load(&worker->state) != STOPPED) {
        wait_while(worker, IDLE, ASLEEP);
        if (change_state(worker, OFFERED, RUNNING)) {
            if (worker->call.mask_hash != followed_hash) {
                followed_hash = worker->call.mask_hash;
                follow_affinity();
            }
            worker->call.work(worker->call.closure, worker->call.index);
            set_state(worker, IDLE);
        }
    }
    return NULL;
}

// The host's signals go to the host's threads. A fault can only go to the thread that caused it.
static bool start(pool_worker *worker) {
    sigset_t blocked;
    sigset_t saved;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGBUS);
    sigdelset(&blocked, SIGILL);
    sigdelset(&blocked, SIGFPE);
    sigdelset(&blocked, SIGSYS);
    sigdelset(&blocked, SIGTRAP);
    pthread_sigmask(SIG_SETMASK, &blocked, &saved);
    worker->is_started = pthread_create(&worker->thread, NULL, serve, worker) == 0;
    pthread_sigmask(SIG_SETMASK, &saved, NULL);
    return worker->is_started;
}

static bool reserve(pool_worker *worker) {
    return !atomic_load_explicit(&worker->is_reserved, memory_order_relaxed) &&
           !atomic_exchange_explicit(&worker->is_reserved, true, memory_order_acquire);
}

static void unreserve(pool_worker *worker) {
    atomic_store_explicit(&worker->is_reserved, false, memory_order_release);
}

// The child of a fork has none of the workers, and none of the other callers.
static void forget_workers(void) {
    memset(workers, 0, sizeof(workers));
    atomic_store(&cpu_count_time, 0);
    atomic_store(&quota_expiry, 0);
}

__attribute__((constructor)) static void prepare_for_fork(void) {
    pthread_atfork(NULL, NULL, forget_workers);
}

// After dlclose() the workers' code is gone. They stay reserved, so a later loop runs without them.
__attribute__((destructor)) static void stop_workers(void) {
    for (pool_worker *worker = workers; worker < workers + MAX_WORKERS; worker++) {
        if (reserve(worker) && worker->is_started) {
            set_state(worker, STOPPED);
            pthread_join(worker->thread, NULL);
        }
    }
}

// Callers ---------------------------------------------------------------------------------------

// Offers the indices from 1 up to `count` to free workers, and returns how many were found.
static int recruit(pool_worker **team, int count, pool_call call) {
    int size = 0;
    // Concurrent callers share as many workers as the CPUs can serve.
    int64_t serving = least(greatest(count, rt_cpu_count()) - 1, MAX_WORKERS);
    call.mask_hash = atomic_load(&mask_hash);
    for (int next = 0; size + 1 < count && next < serving; next++) {
        pool_worker *worker = &workers[next];
        if (!reserve(worker)) {
            continue;
        }
        if (!worker->is_started && !start(worker)) {
            unreserve(worker);
            break;
        }
        team[size++] = worker;
        call.index = size;
        worker->call = call;
        set_state(worker, OFFERED);
    }
    return size;
}

static void parallel_for(void *context, int count, void (*work)(void *closure, int index),
                         void *closure) {
    (void)context;
    pool_worker *team[MAX_WORKERS];
    int size = recruit(team, count, (pool_call){.work = work, .closure = closure});
    work(closure, 0);
    for (int index = size + 1; index < count; index++) {
        work(closure, index);
    }
    for (int member = 0; member < size; member++) {
        // Reading first leaves the cache line with a worker that is about to write to it.
        if (atomic_load(&team[member]->state) == OFFERED &&
            change_state(team[member], OFFERED, IDLE)) {
            work(closure, member + 1);
        }
    }
    for (int member = 0; member < size; member++) {
        wait_while(team[member], RUNNING, AWAITED);
        unreserve(team[member]);
    }
}

const wf_pool rt_default_pool = {.parallel_for = parallel_for};
