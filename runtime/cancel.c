// How a run notices its cancel flag. Whoever leaves work undone says so in the run, so the run ends
// with WF_CANCELLED even if the host clears the flag again.
#include <string.h>

#include "runtime/integers.h"
#include "runtime/run.h"

enum {
    NANOSECONDS_PER_SECOND = 1000 * 1000 * 1000,
    // About 10 ms if every page is new.
    COPIED_STRETCH_BYTES = 16 << 20,
};

const volatile int *wf_rt_cancel_flag(rt_run *run) {
    static const int never;
    return run->cancel != NULL ? run->cancel : &never;
}

void wf_rt_abandon(rt_run *run) {
    atomic_store_explicit(&run->is_abandoned, true, memory_order_relaxed);
}

wf_status rt_cancelled_error(wf_error *error) {
    return rt_error(error, WF_CANCELLED, "the run was cancelled");
}

void rt_move_many_bytes(rt_run *run, void *to, const void *from, int64_t bytes) {
    for (int64_t done = 0; done < bytes && !rt_abandons(run); done += COPIED_STRETCH_BYTES) {
        memmove((char *)to + done, (const char *)from + done,
                (size_t)least(bytes - done, COPIED_STRETCH_BYTES));
    }
}

struct timespec rt_end_of_nap(void) {
    struct timespec end;
    clock_gettime(CLOCK_MONOTONIC, &end);
    end.tv_nsec += NANOSECONDS_PER_SECOND / RT_NAPS_PER_SECOND;
    end.tv_sec += end.tv_nsec / NANOSECONDS_PER_SECOND;
    end.tv_nsec %= NANOSECONDS_PER_SECOND;
    return end;
}
