#include "runtime/routines/team.h"

enum {
    // One thread finishes a row of this length within a few milliseconds of a cancellation.
    LONGEST_WHOLE_ROW = 256 * 1024,
    // With this many whole rows each, the threads finish at about the same time.
    ROWS_PER_THREAD = 4,
    // The cost of a row, whatever its length.
    ROW_CYCLES = 40,
};

typedef struct shared_pieces {
    rt_piece_task *task;
    void *job;
    rt_pieces pieces;
} shared_pieces;

// A dry run may be asked about sizes that no memory holds.
static int64_t estimate_cycles(int64_t length, int64_t cycles) {
    return least(length, INT32_MAX) * cycles;
}

static void run_pieces(rt_run *run, const void *arguments, int64_t first, int64_t last,
                       void *scratch) {
    (void)run;
    (void)scratch;
    const shared_pieces *shared = arguments;
    for (int64_t index = first; index < last; index++) {
        shared->task(shared->job, rt_piece_at(shared->pieces, index));
    }
}

bool rt_launch_pieces(rt_run *run, rt_piece_task *task, void *job, rt_pieces pieces,
                      int64_t cycles) {
    return wf_rt_launch(run, run_pieces, &(shared_pieces){task, job, pieces}, pieces.count,
                        estimate_cycles(pieces.size, cycles), 0);
}

static void run_whole_rows(rt_run *run, const void *arguments, int64_t first, int64_t last,
                           void *scratch) {
    const rt_row_work *work = arguments;
    for (int64_t row = first; row < last; row++) {
        work->task((rt_team){run, true}, work->arrays, row, scratch);
    }
}

static bool keeps_rows_whole(const rt_run *run, int64_t rows, int64_t length) {
    return length < 2 * (int64_t)RT_LEAST_PIECE ||
           (length <= LONGEST_WHOLE_ROW && rows / ROWS_PER_THREAD >= rt_thread_limit(run->options));
}

int64_t rt_for_each_row(rt_run *run, rt_row_work work) {
    int64_t rows = work.length == 0 ? 0 : work.arrays->count;
    if (rows == 0 || keeps_rows_whole(run, rows, work.length)) {
        return wf_rt_launch(run, run_whole_rows, &work, rows,
                            ROW_CYCLES + estimate_cycles(work.length, work.cycles),
                            work.memory_bytes);
    }
    // The team's launches ask for no scratch of their own, so this outlasts them.
    void *memory = rt_launch_scratch(run, work.memory_bytes);
    bool goes_on = memory != NULL && !run->is_dry;
    for (int64_t row = 0; row < rows && goes_on; row++) {
        goes_on = work.task((rt_team){run, false}, work.arrays, row, memory);
    }
    return run->status == WF_OK;
}

int64_t rt_counts_to_starts(int64_t *counts, int64_t length) {
    int64_t total = 0;
    for (int64_t index = 0; index < length; index++) {
        int64_t count = counts[index];
        counts[index] = total;
        total += count;
    }
    return total;
}
