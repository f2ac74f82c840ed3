// What makes one run's random numbers differ from the next one's.
#include <errno.h>
#include <sys/random.h>

#include "runtime/error.h"
#include "runtime/run.h"

int64_t wf_rt_run_count(rt_run *run, const rt_rows *arrays) {
    if (run->is_dry) {
        return 1;
    }
    if (!run->is_counted) {
        wf_state *state = run->options->state != NULL ? run->options->state : run->model->state;
        run->count = __atomic_fetch_add(&state->run_count, 1, __ATOMIC_RELAXED);
        run->is_counted = true;
    }
    *(uint64_t *)arrays->data = run->count;
    return 1;
}

int64_t wf_rt_entropy(rt_run *run, const rt_rows *arrays) {
    if (run->is_dry) {
        return 1;
    }
    // So short a request is never answered in part, but it may wait, and be interrupted, at boot.
    while (!run->has_entropy) {
        run->has_entropy = getrandom(&run->entropy, sizeof(run->entropy), 0) >= 0;
        if (!run->has_entropy && errno != EINTR) {
            run->status = rt_error(run->error, WF_UNAVAILABLE,
                                   "the system gives no entropy (errno %d): set a seed", errno);
            return 0;
        }
    }
    *(uint64_t *)arrays->data = run->entropy;
    return 1;
}
