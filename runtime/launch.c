// Runs a kernel's tiles on one thread or on several.
//
// Each thread starts on its own contiguous share, the same in every run, so that the data stays in
// that thread's cache. It then takes what is left of the other shares, so a late thread delays
// nothing. A failure stops no other tile: the lowest position must win at any thread count.
#include <stdalign.h>

#include "runtime/cpu.h"
#include "runtime/integers.h"
#include "runtime/pool.h"
#include "runtime/run.h"
#include "runtime/store_lock.h"

enum {
    // A hand-off takes one or two thousand cycles, and then the data has to change caches.
    CYCLES_PER_THREAD = 10 * 1000,
    // Enough to hide the atomic operation that takes the chunk.
    LEAST_CHUNK_CYCLES = 2500,
    // Long enough for the prefetchers, and short enough for a cancellation to be prompt.
    MOST_CHUNK_CYCLES = 1000 * 1000,
    // Prefetchers run past the end of one thread's scratch, and must not take the next one's lines.
    SCRATCH_GAP_BYTES = 1024,
};

typedef struct tile_share {
    alignas(RT_ALIGNMENT) _Atomic int64_t next;
    int64_t end;
} tile_share;

// Nothing in it changes while the threads run, apart from the shares that it points to.
typedef struct tile_loop {
    alignas(RT_ALIGNMENT) rt_run *run;
    rt_kernel *kernel;
    const void *arguments;
    tile_share *shares;
    char *scratch;
    int64_t scratch_stride;
    int threads;
    int least_chunk;
    int most_chunk;
    bool may_cancel;
} tile_loop;

// Each chunk is half of what is left, so chunks are few, and small where the threads meet.
static void drain(const tile_loop *loop, tile_share *share, void *scratch) {
    int64_t first = atomic_load_explicit(&share->next, memory_order_relaxed);
    while (first < share->end && !(loop->may_cancel && rt_abandons(loop->run))) {
        int64_t left = share->end - first;
        int64_t chunk = least(greatest(left / 2, loop->least_chunk), loop->most_chunk);
        int64_t last = first + least(chunk, left);
        if (atomic_compare_exchange_weak_explicit(&share->next, &first, last, memory_order_relaxed,
                                                  memory_order_relaxed)) {
            loop->kernel(loop->run, loop->arguments, first, last, scratch);
            first = last;
        }
    }
}

static void work_on_shares(void *closure, int thread) {
    const tile_loop *loop = closure;
    char *scratch = loop->scratch + thread * loop->scratch_stride;
    unsigned float_mode = rt_set_float_mode();
    for (int share = thread; share < loop->threads; share++) {
        drain(loop, &loop->shares[share], scratch);
    }
    for (int share = 0; share < thread; share++) {
        drain(loop, &loop->shares[share], scratch);
    }
    rt_restore_float_mode(float_mode);
}

static void run_in_chunks(tile_loop *loop, int64_t tiles, int64_t tile_cycles) {
    tile_share shares[RT_MAX_THREADS];
    int64_t each = tiles / loop->threads;
    int64_t extra = tiles % loop->threads;
    int64_t first = 0;
    for (int thread = 0; thread < loop->threads; thread++) {
        atomic_init(&shares[thread].next, first);
        first += each + (thread < extra ? 1 : 0);
        shares[thread].end = first;
    }
    loop->shares = shares;
    loop->least_chunk = (int)greatest(LEAST_CHUNK_CYCLES / tile_cycles, 1);
    loop->most_chunk = (int)greatest(MOST_CHUNK_CYCLES / tile_cycles, 1);
    if (loop->threads == 1) {
        work_on_shares(loop, 0);
    } else {
        const wf_pool *pool = loop->run->options->pool;
        pool = pool != NULL ? pool : &rt_default_pool;
        pool->parallel_for(pool->context, loop->threads, work_on_shares, loop);
    }
    loop->shares = NULL;
}

int rt_thread_limit(const wf_run_options *options) {
    return (int)least(options->threads > 0 ? options->threads : rt_cpu_count(), RT_MAX_THREADS);
}

int64_t rt_useful_threads(int64_t tiles, int64_t tile_cycles) {
    int64_t cycles = 0;
    if (__builtin_mul_overflow(tiles, tile_cycles, &cycles)) {
        cycles = INT64_MAX;
    }
    return least(cycles / CYCLES_PER_THREAD, tiles);
}

static int count_threads(const wf_run_options *options, int64_t tiles, int64_t tile_cycles) {
    int64_t useful = rt_useful_threads(tiles, tile_cycles);
    if (useful <= 1) {
        return 1;
    }
    return (int)least(useful, rt_thread_limit(options));
}

static bool reserve_scratch(tile_loop *loop, int64_t bytes) {
    int64_t total = bytes;
    if (loop->threads > 1 && bytes > 0) {
        int64_t lines = (bytes - 1) / RT_ALIGNMENT + 1 + SCRATCH_GAP_BYTES / RT_ALIGNMENT;
        if (__builtin_mul_overflow(lines, RT_ALIGNMENT, &loop->scratch_stride) ||
            __builtin_mul_overflow(loop->scratch_stride, loop->threads, &total)) {
            total = -1;
        }
    }
    loop->scratch = rt_launch_scratch(loop->run, total);
    return loop->scratch != NULL;
}

int64_t wf_rt_launch(rt_run *run, rt_kernel *kernel, const void *arguments, int64_t tiles,
                     int64_t tile_cycles, int64_t scratch_bytes) {
    if (tiles <= 0) {
        return run->status == WF_OK;
    }
    tile_cycles = greatest(tile_cycles, 1);
    tile_loop loop = {
        .run = run,
        .kernel = kernel,
        .arguments = arguments,
        .may_cancel = run->cancel != NULL,
        .threads = count_threads(run->options, tiles, tile_cycles),
    };
    if (!reserve_scratch(&loop, scratch_bytes) || run->is_dry) {
        return run->status == WF_OK;
    }
    if (loop.threads == 1 && !loop.may_cancel) {
        kernel(run, arguments, 0, tiles, loop.scratch);
    } else {
        run_in_chunks(&loop, tiles, tile_cycles);
    }
    // This replaces any failure, since the tiles that were skipped may hold an earlier one.
    return !rt_stops_for_cancel(run) && run->status == WF_OK;
}

int64_t wf_rt_commit(rt_run *run, int64_t scratch_bytes) {
    rt_pack_string_outputs(run);
    tile_loop widest = {.run = run,
                        .threads = scratch_bytes > 0 ? rt_thread_limit(run->options) : 1};
    if (!reserve_scratch(&widest, scratch_bytes) || rt_stops_for_cancel(run)) {
        return 0;
    }
    run->cancel = NULL;
    if (run->holds_store) {
        rt_store_begin_change();
    }
    return run->status == WF_OK;
}
