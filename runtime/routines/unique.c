#include "runtime/routines/unique.h"

enum {
    ELEMENT_CYCLES = 8
};

static bool number_row(rt_team team, const rt_rows *arrays, int64_t row, void *memory) {
    int64_t length = arrays->length;
    int64_t *results = row_of_results(&arrays[1], row);
    rt_numbering job = {
        .team = team, .length = length, .numbers = results, .firsts = results + length};
    if (length > 0) {
        job.keys = row_of_keys(arrays, row);
        if (!rt_number_by_hashing(&job, memory) &&
            (team.run->status != WF_OK || !rt_number_by_sorting(&job))) {
            return false;
        }
    }
    results[2 * length] = job.count;
    return true;
}

int64_t wf_rt_unique(rt_run *run, const rt_rows *arrays) {
    // An empty row still has its count to write.
    return rt_for_each_row(run, (rt_row_work){number_row, arrays, greatest(arrays->length, 1),
                                              ELEMENT_CYCLES, rt_hashing_bytes(arrays->length)});
}
