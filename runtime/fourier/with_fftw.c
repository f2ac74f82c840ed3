// The Fourier transforms, and the only code that calls FFTW.
//
// A row's bits depend on nothing but the row. So every row of one length and kind takes the same
// plan, which is made without measuring, for one aligned row or for a group of short ones. Rows
// that are not aligned, or too few for a group, go through spare memory.
#include <dlfcn.h>
#include <fftw3.h>
#include <sched.h>
#include <stdalign.h>
#include <string.h>

#include "runtime/headroom.h"
#include "runtime/integers.h"
#include "runtime/run.h"

enum {
    // More than a model is likely to use. A new plan replaces the oldest.
    MOST_PLANS = 64,
    // One lock for all CPUs would change caches in every tile.
    LOCK_COUNT = 32,
    // Bounds on what FFTW allocates, in complex numbers for each element of a row. Version 3.3.10
    // takes up to 4.3 to plan a long prime and 2.5 to run it, and 0.5 to plan a power of two.
    PLANNING_NUMBERS = 6,
    RUNNING_NUMBERS = 3,
    POWER_OF_TWO_NUMBERS = 1,
    // The planner's own tables, and the buffers of short rows.
    FIXED_BYTES = 1 << 20,
    // A shorter row is too quick to repay a look at the heap in each tile.
    LEAST_CHECKED_LENGTH = 4096,
    // Up to this length a call costs as much as a row, and FFTW can give each lane a row of its
    // own.
    LONGEST_GROUPED_ROW = 32,
    GROUP_ROWS = 16,
};

typedef enum transform_kind {
    FORWARD,
    BACKWARD,
    FROM_REAL,
    TO_REAL
} transform_kind;

typedef struct transform {
    transform_kind kind;
    bool is_double;
    int64_t length; // of the signal, and 0 only in an unused slot
    void *plan;
} transform;

// Each calls the FFTW function of the transform's precision.
#define CALL_FFTW(job, name, ...) \
    ((job)->is_double ? fftw_##name(__VA_ARGS__) : fftwf_##name(__VA_ARGS__))
#define PLAN_FFTW(job, name, ...)                                    \
    ((job)->is_double ? (void *)fftw_plan_guru64_##name(__VA_ARGS__) \
                      : (void *)fftwf_plan_guru64_##name(__VA_ARGS__))

// Plans -----------------------------------------------------------------------------------------

typedef struct cpu_lock {
    alignas(RT_ALIGNMENT) pthread_rwlock_t lock;
} cpu_lock;

// A thread shares its CPU's lock while it uses a plan. It holds them all, alone, to change the
// plans and to call the planner, which is not thread-safe.
static cpu_lock locks[LOCK_COUNT];
static transform kept[MOST_PLANS];
static size_t oldest;

// FFTW aborts if an allocation fails, so its callers first see whether one would.
static bool has_room(const transform *job, size_t numbers) {
    bool is_power_of_two = (job->length & (job->length - 1)) == 0;
    size_t each = job->is_double ? sizeof(fftw_complex) : sizeof(fftwf_complex);
    numbers = is_power_of_two ? POWER_OF_TWO_NUMBERS : numbers;
    return rt_has_headroom(FIXED_BYTES + ((size_t)job->length * numbers * each));
}

static size_t rows_in_plan(const transform *job) {
    return job->length <= LONGEST_GROUPED_ROW ? GROUP_ROWS : 1;
}

// The planner looks only at the addresses.
static void *new_plan(const transform *job, void *from, void *to) {
    fftw_iodim64 axis = {job->length, 1, 1};
    int64_t spectrum = (job->length / 2) + 1;
    fftw_iodim64 rows = {(ptrdiff_t)rows_in_plan(job),
                         job->kind == TO_REAL ? spectrum : job->length,
                         job->kind == FROM_REAL ? spectrum : job->length};
    if (job->kind == FROM_REAL) {
        return PLAN_FFTW(job, dft_r2c, 1, &axis, 1, &rows, from, to, FFTW_ESTIMATE);
    }
    if (job->kind == TO_REAL) {
        return PLAN_FFTW(job, dft_c2r, 1, &axis, 1, &rows, from, to, FFTW_ESTIMATE);
    }
    int sign = job->kind == FORWARD ? FFTW_FORWARD : FFTW_BACKWARD;
    return PLAN_FFTW(job, dft, 1, &axis, 1, &rows, from, to, sign, FFTW_ESTIMATE);
}

static void *find_plan(const transform *job) {
    for (const transform *slot = kept; slot < kept + MOST_PLANS; slot++) {
        if (slot->length == job->length && slot->kind == job->kind &&
            slot->is_double == job->is_double) {
            return slot->plan;
        }
    }
    return NULL;
}

static void forget_plan(transform *slot) {
    if (slot->plan != NULL) {
        CALL_FFTW(slot, destroy_plan, slot->plan);
    }
    *slot = (transform){0};
}

static bool keep_plan(transform job, void *from, void *to) {
    job.plan = has_room(&job, PLANNING_NUMBERS) ? new_plan(&job, from, to) : NULL;
    if (job.plan == NULL) {
        return false;
    }
    forget_plan(&kept[oldest]);
    kept[oldest] = job;
    oldest = (oldest + 1) % MOST_PLANS;
    return true;
}

static void lock_all(void) {
    for (size_t i = 0; i < LOCK_COUNT; i++) {
        pthread_rwlock_wrlock(&locks[i].lock);
    }
}

static void unlock_all(void) {
    for (size_t i = 0; i < LOCK_COUNT; i++) {
        pthread_rwlock_unlock(&locks[i].lock);
    }
}

// Unless it returns NULL, the caller holds the lock.
static void *borrow_plan(pthread_rwlock_t *lock, const transform *job, void *from, void *to) {
    for (bool is_planned = true; is_planned;) {
        pthread_rwlock_rdlock(lock);
        void *plan = find_plan(job);
        if (plan != NULL) {
            return plan;
        }
        pthread_rwlock_unlock(lock);
        lock_all();
        is_planned = find_plan(job) != NULL || keep_plan(*job, from, to);
        unlock_all();
    }
    return NULL;
}

// Writers go first, or else busy threads could keep one waiting for ever.
static void renew_locks(void) {
    for (size_t i = 0; i < LOCK_COUNT; i++) {
        locks[i] = (cpu_lock){PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP};
    }
}

// The child of a fork has none of the threads that waited for a lock.
__attribute__((constructor(RT_LIBRARY_FORK_PRIORITY))) static void prepare_locks(void) {
    renew_locks();
    pthread_atfork(lock_all, unlock_all, renew_locks);
}

typedef union code_address {
    void *address;
    void (*function)(void);
    void *(*open)(const char *path, int flags);
} code_address;

// A static program unloads nothing. Its linker would warn of a plain call to dlopen().
static void keep_loaded(void (*function)(void)) {
    code_address kept_code = {.function = function};
    code_address loader = {dlsym(RTLD_DEFAULT, "dlopen")};
    Dl_info library;
    if (loader.address != NULL && dladdr(kept_code.address, &library) != 0) {
        loader.open(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
    }
}

// The host's own calls to the planner take none of our locks, so FFTW must add one. It then calls
// into the libraries that hold that lock, even after a dlclose() of this one.
__attribute__((constructor)) static void share_planner(void) {
    fftw_make_planner_thread_safe();
    fftwf_make_planner_thread_safe();
    keep_loaded(fftw_make_planner_thread_safe);
    keep_loaded(fftwf_make_planner_thread_safe);
}

// For dlclose(). At the process's exit a thread may still be using a plan, and then they all stay.
__attribute__((destructor)) static void forget_plans(void) {
    size_t held = 0;
    while (held < LOCK_COUNT && pthread_rwlock_trywrlock(&locks[held].lock) == 0) {
        held++;
    }
    for (size_t i = 0; held == LOCK_COUNT && i < MOST_PLANS; i++) {
        forget_plan(&kept[i]);
    }
    while (held > 0) {
        pthread_rwlock_unlock(&locks[--held].lock);
    }
}

// Rows ------------------------------------------------------------------------------------------

static void execute(const transform *job, void *from, void *to) {
    if (job->kind == FROM_REAL) {
        CALL_FFTW(job, execute_dft_r2c, job->plan, from, to);
    } else if (job->kind == TO_REAL) {
        CALL_FFTW(job, execute_dft_c2r, job->plan, from, to);
    } else {
        CALL_FFTW(job, execute_dft, job->plan, from, to);
    }
}

static size_t row_bytes(const rt_rows *rows) {
    return (size_t)rows->length * wf_dtype_size((wf_dtype)rows->dtype);
}

static bool is_aligned(const transform *job, void *row) {
    return CALL_FFTW(job, alignment_of, row) == 0;
}

static void transform_rows(rt_run *run, transform_kind kind, int64_t length, const rt_rows *arrays,
                           char *scratch) {
    if (length == 0 || arrays->count == 0) {
        return;
    }
    size_t from_bytes = row_bytes(&arrays[0]);
    size_t to_bytes = row_bytes(&arrays[1]);
    transform job = {kind, arrays->dtype == WF_FLOAT64, length};
    size_t group = rows_in_plan(&job);
    // The scratch has room for only one row of each.
    alignas(RT_ALIGNMENT) char groups[sizeof(fftw_complex) * 2 * GROUP_ROWS * LONGEST_GROUPED_ROW];
    char *spare_from = group > 1 ? groups : scratch;
    char *spare_to =
        spare_from + ((group * from_bytes + RT_ALIGNMENT - 1) / RT_ALIGNMENT * RT_ALIGNMENT);
    pthread_rwlock_t *lock = &locks[(unsigned)sched_getcpu() % LOCK_COUNT].lock;
    job.plan = borrow_plan(lock, &job, spare_from, spare_to);
    if (job.plan != NULL && length >= LEAST_CHECKED_LENGTH && !has_room(&job, RUNNING_NUMBERS)) {
        pthread_rwlock_unlock(lock);
        job.plan = NULL;
    }
    // Without wisdom to insist on, FFTW has a plan for every length.
    if (job.plan == NULL) {
        rt_fail_in_kernel(run, WF_RESOURCE_EXHAUSTED, "cannot allocate memory for FFTW");
        return;
    }
    for (size_t row = 0; row < (size_t)arrays->count && !rt_abandons(run); row += group) {
        size_t rows = (size_t)least((int64_t)group, arrays->count - (int64_t)row);
        char *from = (char *)arrays[0].data + (row * from_bytes);
        char *to = (char *)arrays[1].data + (row * to_bytes);
        // FFTW overwrites the input of a transform to reals.
        if (kind == TO_REAL || rows < group || !is_aligned(&job, from)) {
            from = memcpy(spare_from, from, rows * from_bytes);
            memset(from + (rows * from_bytes), 0, (group - rows) * from_bytes);
        }
        if (rows == group && is_aligned(&job, to)) {
            execute(&job, from, to);
        } else {
            execute(&job, from, spare_to);
            memcpy(to, spare_to, rows * to_bytes);
        }
    }
    pthread_rwlock_unlock(lock);
}

void wf_rt_fft(rt_run *run, const rt_rows *arrays, void *scratch) {
    transform_rows(run, FORWARD, arrays[0].length / 2, arrays, scratch);
}

void wf_rt_ifft(rt_run *run, const rt_rows *arrays, void *scratch) {
    transform_rows(run, BACKWARD, arrays[0].length / 2, arrays, scratch);
}

void wf_rt_rfft(rt_run *run, const rt_rows *arrays, void *scratch) {
    transform_rows(run, FROM_REAL, arrays[0].length, arrays, scratch);
}

void wf_rt_irfft(rt_run *run, const rt_rows *arrays, void *scratch) {
    transform_rows(run, TO_REAL, arrays[1].length, arrays, scratch);
}
