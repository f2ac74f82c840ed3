// The positions of the k least keys of each row.
//
// For a small k, one pass deals the keys into at least 2k groups and finds the minimum of each. The
// kth least minimum is a bound with at least k keys up to it, and on average fewer than 1.4k. A
// second pass lists those candidates, and only they are sorted. The keys below the bound all lie
// in fewer than k groups, which limits their number whatever the input.
#include <string.h>

#include "runtime/routines/sort.h"

enum {
    // A shorter row is sorted whole in less time.
    SHORTEST_SELECTED_ROW = 64,
    // So is one that is less than this many times k.
    LEAST_KEYS_PER_RESULT = 6,
    // More groups leave fewer candidates at worst. These are few enough to sort in passing, and
    // to stay in the first cache.
    KEYS_PER_SPARE_GROUP = 256,
    MOST_SPARE_GROUPS = 2048,
    // So that the minima of all the pieces are far fewer than the keys.
    LEAST_GROUP_KEYS_IN_PIECE = 16,
};

typedef struct selection {
    int64_t wanted;
    int64_t groups;
    rt_pieces pieces;
    int64_t room; // for the candidates of one piece, or before that for its minima
    const rt_sorter *sorter;
    rt_keys keys;
    uint64_t *memory;
    uint64_t bound;
    int64_t *counts; // of each piece's candidates
} selection;

static selection plan_selection(rt_team team, int64_t length, int64_t wanted) {
    int64_t spare = least(length / KEYS_PER_SPARE_GROUP, MOST_SPARE_GROUPS);
    int64_t groups = divide_up(greatest(2 * wanted, spare), RT_MOST_LANES) * RT_MOST_LANES;
    rt_pieces pieces =
        rt_cut(team, length,
               greatest(RT_LEAST_PIECE, least(groups, length / LEAST_GROUP_KEYS_IN_PIECE) *
                                            LEAST_GROUP_KEYS_IN_PIECE));
    rt_piece longest = rt_piece_at(pieces, pieces.count - 1);
    int64_t most_candidates = wanted * divide_up(longest.end - longest.start, groups) + wanted + 64;
    return (selection){wanted, groups, pieces, greatest(most_candidates, groups)};
}

static void find_minima(void *closure, rt_piece piece) {
    const selection *job = closure;
    rt_keys minima = keys_from((rt_keys){job->memory, job->keys.width}, piece.index * job->groups);
    job->sorter->find_minima(keys_from(job->keys, piece.start).data, piece.end - piece.start,
                             minima.data, job->groups);
}

static bool find_bound(rt_team team, selection *job) {
    if (!rt_share(team, find_minima, job, job->pieces, 1)) {
        return false;
    }
    rt_keys minima = {job->memory, job->keys.width};
    if (job->pieces.count > 1) {
        job->sorter->find_minima(minima.data, job->pieces.count * job->groups, minima.data,
                                 job->groups);
    }
    if (!rt_sort(team, minima, job->groups)) {
        return false;
    }
    job->bound = key_at(minima, job->wanted - 1);
    return true;
}

static void list_candidates(void *closure, rt_piece piece) {
    const selection *job = closure;
    job->counts[piece.index] =
        job->sorter->list_candidates(job->keys.data, piece.start, piece.end, job->bound,
                                     job->wanted, job->memory + piece.index * job->room);
}

static bool select_in_row(rt_team team, const rt_rows *arrays, int64_t row, void *memory) {
    int64_t counts[RT_MOST_PIECES];
    selection job = plan_selection(team, arrays[0].length, arrays[1].length);
    job.keys = row_of_keys(arrays, row);
    job.sorter = rt_sorter_for(team.run, job.keys.width);
    job.memory = memory;
    job.counts = counts;
    if (!find_bound(team, &job) || !rt_share(team, list_candidates, &job, job.pieces, 1)) {
        return false;
    }
    int64_t count = counts[0];
    for (int64_t index = 1; index < job.pieces.count; index++) {
        memmove(job.memory + count, job.memory + index * job.room,
                counts[index] * sizeof(uint64_t));
        count += counts[index];
    }
    if (!rt_order_listed(team, job.keys, arrays->length, job.memory, count)) {
        return false;
    }
    memcpy(row_of_results(&arrays[1], row), memory, job.wanted * sizeof(int64_t));
    return true;
}

static bool order_row(rt_team team, const rt_rows *arrays, int64_t row, void *memory) {
    int64_t *results = row_of_results(&arrays[1], row);
    bool wants_all = arrays[1].length == arrays[0].length;
    rt_keys keys = row_of_keys(arrays, row);
    uint64_t *positions = wants_all ? (uint64_t *)results : memory;
    if (rt_order_by_counting(team, keys, arrays->length, positions)
            ? team.run->status != WF_OK
            : !rt_order(team, keys, arrays->length, positions)) {
        return false;
    }
    if (!wants_all) {
        memcpy(results, memory, arrays[1].length * sizeof(*results));
    }
    return true;
}

int64_t wf_rt_order(rt_run *run, const rt_rows *arrays) {
    int64_t length = arrays[0].length;
    int64_t wanted = arrays[1].length;
    if (wanted == 0) {
        return run->status == WF_OK;
    }
    if (length < SHORTEST_SELECTED_ROW || length / LEAST_KEYS_PER_RESULT < wanted) {
        int64_t bytes = rt_bytes_of(wanted == length ? 0 : length, sizeof(uint64_t));
        return rt_for_each_row(
            run, (rt_row_work){order_row, arrays, length, 2 * (int64_t)RT_SORT_CYCLES, bytes});
    }
    // A row in pieces needs at least as much memory as a whole one.
    selection plan = plan_selection((rt_team){run, false}, length, wanted);
    int64_t bytes = rt_bytes_of(plan.pieces.count * plan.room, sizeof(uint64_t));
    return rt_for_each_row(run, (rt_row_work){select_in_row, arrays, length, 1, bytes});
}
