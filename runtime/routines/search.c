// Counting the sorted keys below each query, by binary search.
#include "runtime/routines/rows.h"

typedef struct search {
    const rt_rows *arrays;
    bool counts_equal;
} search;

static void search_queries(rt_run *run, const void *arguments, int64_t first, int64_t last,
                           void *scratch) {
    (void)run;
    (void)scratch;
    const search *job = arguments;
    const rt_rows *arrays = job->arrays;
    for (int64_t index = first; index < last; index++) {
        uint64_t query = key_at(&arrays[1], 0, index);
        int64_t low = 0;
        int64_t high = arrays->length;
        while (low < high) {
            int64_t middle = low + (high - low) / 2;
            uint64_t key = key_at(arrays, index / arrays[1].length, middle);
            if (key < query || (job->counts_equal && key == query)) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        ((int64_t *)arrays[2].data)[index] = low;
    }
}

static int64_t count(rt_run *run, search job) {
    return wf_rt_launch(run, search_queries, &job, job.arrays[1].count * job.arrays[1].length, 100,
                        0);
}

int64_t wf_rt_count_below(rt_run *run, const rt_rows *arrays) {
    return count(run, (search){arrays, false});
}

int64_t wf_rt_count_up_to(rt_run *run, const rt_rows *arrays) {
    return count(run, (search){arrays, true});
}
