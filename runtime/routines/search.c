// Counts the sorted keys below each query, by binary searches that have no branches. A batch of
// them goes in step, so that their loads overlap.
//
// Where a tile's queries rise, the first of each batch is found beforehand, and the batch searches
// only from there to the next one's. With about as many queries as keys that takes a few steps
// each, and unlike those of a merge they don't wait for one another.
//
// Tiles don't depend on the threads, so even keys that aren't sorted give the same results always.
#include <string.h>

#include "runtime/integers.h"
#include "runtime/routines/keys.h"
#include "runtime/run.h"

// The widths and the comparison become constants in each copy.
#define INLINE static inline __attribute__((always_inline))

enum {
    BATCH_QUERIES = 16,
    TILE_BATCHES = 64,
    TILE_QUERIES = TILE_BATCHES * BATCH_QUERIES,
    STEP_CYCLES = 2,
    // Marking this many keys in a table takes as long as one search among them.
    MARKS_PER_SEARCH = 4,
};

typedef struct search {
    rt_keys keys;
    rt_keys queries;
    int64_t *counts;
    bool counts_equal;
} search;

INLINE bool is_counted(search job, int64_t position, uint64_t query) {
    uint64_t key = key_at(job.keys, position);
    return job.counts_equal ? key <= query : key < query;
}

INLINE search from_query(search job, int64_t index) {
    return (search){job.keys, keys_from(job.queries, index), job.counts + index, job.counts_equal};
}

// Answers `count` queries that lie `stride` apart, and whose answers are from `low` to `high`.
INLINE void search_batch(search job, int64_t count, int64_t stride, int64_t low, int64_t high) {
    int64_t found[BATCH_QUERIES];
    for (int64_t index = 0; index < count; index++) {
        found[index] = low;
    }
    for (int64_t choices = high - low + 1; choices > 1; choices -= choices / 2) {
        int64_t half = choices / 2;
        for (int64_t index = 0; index < count; index++) {
            bool goes_up =
                is_counted(job, found[index] + half - 1, key_at(job.queries, index * stride));
            found[index] += choose(goes_up, half, 0);
        }
    }
    for (int64_t index = 0; index < count; index++) {
        job.counts[index * stride] = found[index];
    }
}

INLINE void search_all(search job, int64_t count, int64_t stride, int64_t low, int64_t high) {
    int64_t start = 0;
    for (; start + BATCH_QUERIES <= count; start += BATCH_QUERIES) {
        search_batch(from_query(job, start * stride), BATCH_QUERIES, stride, low, high);
    }
    search_batch(from_query(job, start * stride), count - start, stride, low, high);
}

INLINE bool is_rising(rt_keys queries, int64_t count) {
    for (int64_t index = 1; index < count; index++) {
        if (key_at(queries, index) < key_at(queries, index - 1)) {
            return false;
        }
    }
    return true;
}

// For queries of few different values, such as 0, 1, 2 and so on: each key from `low` to `high`
// marks the first value that counts it, and a running maximum fills in the values between.
INLINE void search_by_table(search job, int64_t count, int64_t values, int64_t low, int64_t high) {
    int64_t table[TILE_QUERIES + 1];
    memset(table, 0, values * sizeof(*table));
    uint64_t first = key_at(job.queries, 0);
    for (int64_t position = low; position < high; position++) {
        uint64_t offset = key_at(job.keys, position) - first + !job.counts_equal;
        table[offset < TILE_QUERIES ? offset : TILE_QUERIES] = position + 1;
    }
    for (int64_t offset = 0; offset < values; offset++) {
        low = greatest(low, table[offset]);
        table[offset] = low;
    }
    for (int64_t index = 0; index < count; index++) {
        job.counts[index] = table[key_at(job.queries, index) - first];
    }
}

INLINE void search_rising(search job, int64_t count, int64_t length) {
    search_batch(job, 2, count - 1, 0, length);
    int64_t last = job.counts[count - 1];
    uint64_t spread = key_at(job.queries, count - 1) - key_at(job.queries, 0);
    if (spread < (uint64_t)count && last - job.counts[0] < MARKS_PER_SEARCH * count) {
        search_by_table(job, count, (int64_t)spread + 1, job.counts[0], last);
        return;
    }
    search_all(job, divide_up(count, BATCH_QUERIES), BATCH_QUERIES, job.counts[0], last);
    int64_t start = 0;
    for (; start + BATCH_QUERIES < count; start += BATCH_QUERIES) {
        search_batch(from_query(job, start + 1), BATCH_QUERIES - 1, 1, job.counts[start],
                     job.counts[start + BATCH_QUERIES]);
    }
    search_batch(from_query(job, start), count - start, 1, job.counts[start], last);
}

INLINE void search_tile(search job, int64_t width, int64_t count, int64_t length) {
    job.keys.width = width;
    job.queries.width = width;
    if (count > BATCH_QUERIES && is_rising(job.queries, count)) {
        search_rising(job, count, length);
    } else {
        search_all(job, count, 1, 0, length);
    }
}

INLINE void search_tiles(const rt_rows *arrays, int64_t first, int64_t last, bool counts_equal) {
    int64_t length = arrays[0].length;
    int64_t row_tiles = divide_up(arrays[1].length, TILE_QUERIES);
    for (int64_t tile = first; tile < last; tile++) {
        int64_t row = tile / row_tiles;
        int64_t start = tile % row_tiles * TILE_QUERIES;
        int64_t count = least(arrays[1].length - start, TILE_QUERIES);
        search job = {.queries = row_of_keys(&arrays[1], row),
                      .counts = row_of_results(&arrays[2], row),
                      .counts_equal = counts_equal};
        if (length == 0) {
            memset(job.counts + start, 0, count * sizeof(*job.counts));
            continue;
        }
        job.keys = row_of_keys(&arrays[0], row);
        if (job.queries.width == sizeof(uint32_t)) {
            search_tile(from_query(job, start), sizeof(uint32_t), count, length);
        } else {
            search_tile(from_query(job, start), sizeof(uint64_t), count, length);
        }
    }
}

static void count_below(rt_run *run, const void *arrays, int64_t first, int64_t last,
                        void *scratch) {
    (void)run;
    (void)scratch;
    search_tiles(arrays, first, last, false);
}

static void count_up_to(rt_run *run, const void *arrays, int64_t first, int64_t last,
                        void *scratch) {
    (void)run;
    (void)scratch;
    search_tiles(arrays, first, last, true);
}

static int64_t launch(rt_run *run, rt_kernel *kernel, const rt_rows *arrays) {
    int64_t queries = arrays[1].length;
    int64_t cycles =
        least(queries, TILE_QUERIES) * (bit_length(arrays[0].length) + 1) * STEP_CYCLES;
    return wf_rt_launch(run, kernel, arrays, arrays[1].count * divide_up(queries, TILE_QUERIES),
                        cycles, 0);
}

int64_t wf_rt_count_below(rt_run *run, const rt_rows *arrays) {
    return launch(run, count_below, arrays);
}

int64_t wf_rt_count_up_to(rt_run *run, const rt_rows *arrays) {
    return launch(run, count_up_to, arrays);
}
