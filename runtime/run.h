// The state of one run: its memory, its outputs and its failure.
#ifndef RUNTIME_RUN_H
#define RUNTIME_RUN_H

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

#include "runtime/abi.h"
#include "runtime/cpu.h"
#include "runtime/error.h"

struct rt_run {
    const wf_model *model;
    const wf_run_options *options;
    const wf_allocator *allocator;
    wf_array *outputs;
    const volatile int *cancel; // NULL if the run cannot be cancelled
    bool holds_store;
    atomic_bool is_abandoned;
    bool is_dry;
    rt_cpu_level cpu_level; // the instructions that routines may use
    // For each output, whether this run allocated it.
    bool *is_new;
    // The count that this run took from its state, if it has asked for one. The same goes for its
    // entropy, so that a branch and its copy in a gradient draw alike.
    uint64_t count;
    uint64_t entropy;
    bool is_counted;
    bool has_entropy;
    unsigned callers_float_mode; // which callbacks run in
    rt_block callback_arrays;
    rt_block callback_strings; // the bytes and the offsets of the present callback's inputs
    rt_block returned_bytes;   // the latest chunk of the strings that callbacks have returned
    const struct rt_held_views *held_views;
    double routine_flops; // for a profile, from a routine that counts its own

    // Temporaries fill `scratch` from its start, and a launch borrows what is left. Whatever
    // doesn't fit comes from the allocator.
    char *scratch;
    size_t scratch_bytes;
    size_t scratch_used;
    size_t scratch_peak; // kept only in a dry run
    struct rt_temporary *temporaries;
    void *launch_block;
    size_t launch_block_bytes;

    // While a kernel runs, the lock guards the failure. The site and the position only ever fall.
    pthread_mutex_t failure_lock;
    wf_status status;
    wf_error *error;
    _Atomic int64_t failed_site;
    _Atomic int64_t failed_position;
};

// Arguments that have passed the checks of wf_model_run().
typedef struct rt_request {
    const wf_model *model;
    const wf_array *inputs;
    wf_array *outputs;
    const wf_run_options *options;
    wf_error *error;
    // A dry run has no outputs. It adds up the scratch, and computes nothing.
    bool is_dry;
} rt_request;

// The best code that this processor can run, or else the lowest level's.
const wf_model *rt_model_for_this_processor(const wf_model *model);

// Fails unless this runtime and this processor can run the model, which may be NULL.
wf_status rt_check_model(const wf_model *model, wf_error *error);

// Calls the model's entry, and releases what the run no longer needs. A dry run sets
// `scratch_bytes` to the scratch that a real one would use.
wf_status rt_execute(const rt_request *request, size_t *scratch_bytes);

// Gives the outputs of strings their bytes, once the entry has written their views. It may fail.
void rt_pack_string_outputs(rt_run *run);

// Memory that lasts until the next temporary, or the next call for more than 0 bytes. NULL on
// failure. `bytes` is as for wf_rt_temporary().
void *rt_launch_scratch(rt_run *run, int64_t bytes);

// As wf_rt_resize(), but the first `kept` bytes keep their values.
void *rt_resize_keeping(rt_run *run, rt_block *block, int64_t bytes, int64_t kept);

// Cancelling ------------------------------------------------------------------------------------

enum {
    // A thread that waits for a lock looks at the flag this often.
    RT_NAPS_PER_SECOND = 100,
    // Any routine gets through this many bytes or elements in a few milliseconds.
    RT_STRETCH = 256 * 1024,
    // The constructors that prepare for a fork. It takes the locks with the higher number first,
    // since a thread that changes a store may still need a library.
    RT_LIBRARY_FORK_PRIORITY = 102,
    RT_STORE_FORK_PRIORITY = 103,
};

static inline bool rt_is_cancelled(const volatile int *cancel) {
    return cancel != NULL && __atomic_load_n(cancel, __ATOMIC_RELAXED) != 0;
}

// Whether to leave the work undone, from any thread. Once true, it stays so, and the launch fails.
static inline bool rt_abandons(rt_run *run) {
    if (run->cancel == NULL) {
        return false;
    }
    if (rt_is_cancelled(run->cancel)) {
        wf_rt_abandon(run);
    }
    return atomic_load_explicit(&run->is_abandoned, memory_order_relaxed);
}

wf_status rt_cancelled_error(wf_error *error);

// If the run was cancelled, ends it with WF_CANCELLED in place of any other failure.
static inline bool rt_stops_for_cancel(rt_run *run) {
    if (!rt_abandons(run)) {
        return false;
    }
    run->status = rt_cancelled_error(run->error);
    return true;
}

// The same, for a loop that meets each multiple of a stretch and asks only there.
static inline bool rt_abandons_at(rt_run *run, int64_t position) {
    return position % RT_STRETCH == 0 && rt_abandons(run);
}

// How far a loop may go from `position` towards `end` before it asks again: nowhere, if the run
// abandons it.
static inline int64_t rt_stretch_end(rt_run *run, int64_t position, int64_t end) {
    if (end - position <= RT_STRETCH) {
        return end;
    }
    return rt_abandons(run) ? position : position + RT_STRETCH;
}

// Heads a loop over `position` from `start` up to `end`, which ends early if the run abandons it.
// The body must not `break`.
#define RT_FOR_STRETCHES(run, position, start, end)                            \
    for (int64_t position = (start), position##_stop = 0;                      \
         (position##_stop = rt_stretch_end(run, position, end)) > (position);) \
        for (; (position) < position##_stop; (position)++)

// As memmove() to an address that is not inside the source, unless the run abandons it.
void rt_move_many_bytes(rt_run *run, void *to, const void *from, int64_t bytes);

static inline void rt_move_bytes(rt_run *run, void *to, const void *from, int64_t bytes) {
    if (bytes > RT_STRETCH) {
        rt_move_many_bytes(run, to, from, bytes);
    } else if (bytes > 0) {
        memmove(to, from, (size_t)bytes);
    }
}

// By CLOCK_MONOTONIC.
struct timespec rt_end_of_nap(void);

// Failures --------------------------------------------------------------------------------------

// Writes the site's cause with its values.
void rt_format_cause(char *text, size_t capacity, const rt_site *site, const int64_t *values);

// Fails from any thread, where the model has no site for the failure.
void rt_fail_in_kernel(rt_run *run, wf_status code, const char *cause);

// The failure of a dry run that would need to see data.
wf_status rt_scratch_is_unknown(wf_error *error);

// Whether strings can view this memory. If not, the run fails.
bool rt_can_view(rt_run *run, const void *data, int64_t bytes);

// The most threads that a launch may use.
int rt_thread_limit(const wf_run_options *options);

// How many would each have enough of these tiles to repay the hand-off.
int64_t rt_useful_threads(int64_t tiles, int64_t tile_cycles);

// Fails with an error about one of the model's ports. `role` is "input", "output" or "variable".
wf_status rt_port_error(wf_error *error, wf_status code, const char *role, const rt_port *port,
                        const char *format, ...) __attribute__((format(printf, 5, 6)));

// Writes in place, because copying a shape that was just built stalls a tiny run.
void rt_set_shape(wf_shape *shape, int64_t rank, const int64_t *sizes);

#endif
