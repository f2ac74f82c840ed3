// Quicksort in place. The whole team partitions a long row until it is in enough spans to share,
// and then each thread sorts spans by itself.
#include "runtime/routines/sort.h"

#include <string.h>

enum {
    // With this many spans each, the threads finish at about the same time.
    SPANS_PER_THREAD = 3,
    // One thread sorts a span of this length within a few milliseconds of a cancellation.
    LONGEST_SPAN = 1024 * 1024,
    // The median of this many keys is within a few percent of the middle.
    SAMPLE_KEYS = 255,
    MOST_WAITING_SPANS = 256,
    SWAP_BUFFER_BYTES = 1024,
};

const rt_sorter *rt_sorter_for(const rt_run *run, int64_t width) {
    rt_cpu_level level = run->cpu_level;
    return width == sizeof(uint32_t)
               ? RT_AVX512_OR(level, &rt_sorter_avx512_32,
                              RT_AVX2_OR(level, &rt_sorter_avx2_32, &rt_sorter_baseline_32))
               : RT_AVX512_OR(level, &rt_sorter_avx512_64,
                              RT_AVX2_OR(level, &rt_sorter_avx2_64, &rt_sorter_baseline_64));
}

// Partitioning together -------------------------------------------------------------------------

typedef struct swap {
    int64_t high_keys;
    int64_t low_keys;
    int64_t count;
} swap;

// Each piece is partitioned by itself. Then the high keys that lie before the boundary change
// places with the low keys that lie after it.
typedef struct partition_job {
    const rt_sorter *sorter;
    rt_keys keys;
    uint64_t pivot;
    rt_pieces pieces;
    int64_t middles[RT_MOST_PIECES]; // where each piece's high keys start
    swap swaps[RT_MOST_PIECES + 1];
} partition_job;

static void partition_piece(void *closure, rt_piece piece) {
    partition_job *job = closure;
    void *keys = keys_from(job->keys, piece.start).data;
    job->middles[piece.index] =
        piece.start + job->sorter->partition(keys, piece.end - piece.start, job->pivot);
}

static void swap_keys(void *closure, rt_piece piece) {
    const partition_job *job = closure;
    swap task = job->swaps[piece.index];
    char *a = keys_from(job->keys, task.high_keys).data;
    char *b = keys_from(job->keys, task.low_keys).data;
    int64_t bytes = task.count * job->keys.width;
    for (int64_t start = 0; start < bytes; start += SWAP_BUFFER_BYTES) {
        char buffer[SWAP_BUFFER_BYTES];
        size_t size = least(bytes - start, SWAP_BUFFER_BYTES);
        memcpy(buffer, a + start, size);
        memcpy(a + start, b + start, size);
        memcpy(b + start, buffer, size);
    }
}

// Works inwards from both ends, as a partition of single keys would. Returns the number of swaps.
static int64_t plan_swaps(partition_job *job) {
    int64_t count = 0;
    rt_piece left = rt_piece_at(job->pieces, 0);
    rt_piece right = rt_piece_at(job->pieces, job->pieces.count - 1);
    while (left.index < right.index) {
        int64_t *left_middle = &job->middles[left.index];
        int64_t *right_middle = &job->middles[right.index];
        int64_t size = least(left.end - *left_middle, *right_middle - right.start);
        *right_middle -= size;
        job->swaps[count++] = (swap){*left_middle, *right_middle, size};
        *left_middle += size;
        if (*left_middle == left.end) {
            left = rt_piece_at(job->pieces, left.index + 1);
        } else {
            right = rt_piece_at(job->pieces, right.index - 1);
        }
    }
    job->swaps[count] = (swap){.high_keys = job->middles[left.index]};
    return count;
}

// Returns how many keys are at most the pivot, or -1 if the run was cancelled.
static int64_t partition_together(rt_team team, const rt_span *span, uint64_t pivot) {
    partition_job job = {rt_sorter_for(team.run, span->keys.width), span->keys, pivot,
                         rt_cut(team, span->count, RT_LEAST_PIECE)};
    if (!rt_share(team, partition_piece, &job, job.pieces, 1)) {
        return -1;
    }
    int64_t swap_count = plan_swaps(&job);
    if (!rt_share(team, swap_keys, &job, rt_one_each(swap_count), job.pieces.size / 2)) {
        return -1;
    }
    return job.swaps[swap_count].high_keys;
}

// Sorting ---------------------------------------------------------------------------------------

typedef struct sort_job {
    rt_team team;
    int64_t longest_span;
    int64_t waiting_count;
    rt_span waiting[MOST_WAITING_SPANS];
} sort_job;

static void sort_alone(const rt_run *run, const void *from, rt_span span) {
    rt_sorter_for(run, span.keys.width)->sort(from, &span);
}

static uint64_t sample_median(const rt_run *run, const rt_span *span) {
    uint64_t sample[SAMPLE_KEYS];
    // An odd step is less likely to match a period of the keys.
    int64_t step = (span->count / SAMPLE_KEYS - 1) | 1;
    for (int index = 0; index < SAMPLE_KEYS; index++) {
        sample[index] = key_at(span->keys, index * step);
    }
    sort_alone(run, sample, rt_whole_span((rt_keys){sample, sizeof(*sample)}, SAMPLE_KEYS));
    return sample[SAMPLE_KEYS / 2];
}

static void sort_waiting_span(void *closure, rt_piece piece) {
    const sort_job *job = closure;
    const rt_span *span = &job->waiting[piece.index];
    sort_alone(job->team.run, span->keys.data, *span);
}

static bool sort_waiting_spans(sort_job *job) {
    rt_pieces spans = rt_one_each(job->waiting_count);
    job->waiting_count = 0;
    return rt_share(job->team, sort_waiting_span, job, spans, job->longest_span * RT_SORT_CYCLES);
}

static bool divide(sort_job *job, rt_span span) {
    while (!rt_is_settled(&span)) {
        if (span.count <= job->longest_span) {
            job->waiting[job->waiting_count++] = span;
            return job->waiting_count < MOST_WAITING_SPANS || sort_waiting_spans(job);
        }
        uint64_t pivot = rt_choose_pivot(&span, sample_median(job->team.run, &span));
        int64_t low_count = partition_together(job->team, &span, pivot);
        if (low_count < 0 || !divide(job, rt_take_shorter_side(&span, pivot, low_count))) {
            return false;
        }
    }
    return true;
}

static bool sort_together(rt_team team, rt_span span) {
    int64_t threads = rt_thread_limit(team.run->options);
    int64_t share = threads == 1 ? span.count : span.count / (SPANS_PER_THREAD * threads);
    sort_job job = {team, least(greatest(share, RT_LEAST_PIECE), LONGEST_SPAN)};
    return divide(&job, span) && sort_waiting_spans(&job);
}

bool rt_sort(rt_team team, rt_keys keys, int64_t count) {
    if (!team.is_alone && count > RT_LEAST_PIECE) {
        return sort_together(team, rt_whole_span(keys, count));
    }
    sort_alone(team.run, keys.data, rt_whole_span(keys, count));
    return true;
}

// The routine -----------------------------------------------------------------------------------

typedef struct copy_job {
    rt_keys from;
    rt_keys to;
} copy_job;

static void copy_piece(void *closure, rt_piece piece) {
    const copy_job *job = closure;
    memcpy(keys_from(job->to, piece.start).data, keys_from(job->from, piece.start).data,
           (piece.end - piece.start) * job->to.width);
}

static bool sort_row(rt_team team, const rt_rows *arrays, int64_t row, void *memory) {
    (void)memory;
    int64_t length = arrays->length;
    copy_job copy = {row_of_keys(&arrays[0], row), row_of_keys(&arrays[1], row)};
    if (rt_sort_by_counting(team, copy.from, length, copy.to)) {
        return team.run->status == WF_OK;
    }
    if (team.is_alone) {
        sort_alone(team.run, copy.from.data, rt_whole_span(copy.to, length));
        return true;
    }
    return rt_share(team, copy_piece, &copy, rt_cut(team, length, RT_LEAST_PIECE), 1) &&
           rt_sort(team, copy.to, length);
}

int64_t wf_rt_sort(rt_run *run, const rt_rows *arrays) {
    return rt_for_each_row(run, (rt_row_work){sort_row, arrays, arrays->length, RT_SORT_CYCLES});
}
