// What the entry's loops call in each iteration: blocks that grow, and the test for going on.
#include <string.h>

#include "runtime/integers.h"
#include "runtime/run.h"

// Blocks ----------------------------------------------------------------------------------------

// The old memory stays until the run ends. Doubling keeps all of it below the new capacity.
__attribute__((cold)) static void *grow(rt_run *run, rt_block *block, int64_t bytes, int64_t kept) {
    bool can_double = bytes >= 0 && block->capacity <= INT64_MAX / 4;
    int64_t capacity = can_double ? greatest(bytes, 2 * block->capacity) : bytes;
    void *data = wf_rt_temporary(run, capacity);
    if (data == NULL) {
        return NULL;
    }
    if (block->data != NULL && !run->is_dry) {
        rt_move_bytes(run, data, block->data, kept);
    }
    if (rt_stops_for_cancel(run)) {
        return NULL;
    }
    *block = (rt_block){data, bytes, capacity};
    return data;
}

void *rt_resize_keeping(rt_run *run, rt_block *block, int64_t bytes, int64_t kept) {
    if ((uint64_t)bytes > (uint64_t)block->capacity || block->data == NULL) {
        return grow(run, block, bytes, kept);
    }
    block->bytes = bytes;
    return block->data;
}

void *wf_rt_resize(rt_run *run, rt_block *block, int64_t bytes) {
    return rt_resize_keeping(run, block, bytes, 0);
}

void *wf_rt_copy(rt_run *run, rt_block *block, const void *data, int64_t bytes, int64_t appends) {
    int64_t kept = appends ? block->bytes : 0;
    int64_t total = 0;
    if (bytes < 0 || __builtin_add_overflow(kept, bytes, &total)) {
        total = -1;
    }
    char *start = rt_resize_keeping(run, block, total, kept);
    if (start != NULL && bytes > 0 && !run->is_dry) {
        // A carried value's next may be a part of itself.
        rt_move_bytes(run, start + kept, data, bytes);
    }
    return rt_stops_for_cancel(run) ? NULL : start;
}

// Iterations ------------------------------------------------------------------------------------

int64_t wf_rt_any(const void *bools, int64_t count) {
    const unsigned char *next = bools;
    for (uint64_t word = 0; count >= (int64_t)sizeof(word); count -= (int64_t)sizeof(word)) {
        memcpy(&word, next, sizeof(word));
        if (word != 0) {
            return 1;
        }
        next += sizeof(word);
    }
    for (int64_t index = 0; index < count; index++) {
        if (next[index] != 0) {
            return 1;
        }
    }
    return 0;
}

int64_t wf_rt_iterates(rt_run *run, const void *go, int64_t count, int64_t iteration,
                       int64_t limit) {
    if (run->is_dry) {
        return iteration == 0;
    }
    if (iteration >= limit) {
        return 0;
    }
    if (rt_stops_for_cancel(run)) {
        return -1;
    }
    return go == NULL || wf_rt_any(go, count);
}

const void *wf_rt_size_source(const rt_run *run, const void *written) {
    static const int64_t zero;
    return run->is_dry ? &zero : written;
}

int64_t wf_rt_skips_body(rt_run *run) {
    if (!run->is_dry || run->status != WF_INVALID_ARGUMENT) {
        return 0;
    }
    atomic_store(&run->failed_site, INT64_MAX);
    run->status = rt_succeed(run->error);
    return 1;
}
