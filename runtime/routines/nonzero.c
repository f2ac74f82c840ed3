// The positions that are true. One pass counts them in each piece of a row, which tells each piece
// where to write, and a second lists them. Both take 64 flags at a time, as the bits of a word.
#include <string.h>

#include "runtime/routines/flag_words.h"
#include "runtime/routines/keys.h"

typedef struct listing {
    const uint8_t *flags;
    int64_t *positions;
    int64_t wanted;
    rt_flag_lister *list;
    // Where each piece's positions start, and then where the last one's end.
    int64_t *starts;
} listing;

static void count_piece(void *closure, rt_piece piece) {
    const listing *job = closure;
    // A sum that fits in a byte takes the fewest instructions.
    const int64_t block = 240;
    int64_t count = 0;
    for (int64_t start = piece.start; start < piece.end; start += block) {
        uint8_t sum = 0;
        for (int64_t index = start; index < least(start + block, piece.end); index++) {
            sum += job->flags[index] != 0;
        }
        count += sum;
    }
    job->starts[piece.index] = count;
}

static int64_t list(const listing *job, rt_piece piece, int64_t start, int64_t end) {
    int64_t *next = job->positions + least(start, job->wanted);
    const int64_t *limit = job->positions + least(end, job->wanted);
    return job->list(job->flags, piece, next, limit) - job->positions;
}

static void list_piece(void *closure, rt_piece piece) {
    const listing *job = closure;
    list(job, piece, job->starts[piece.index], job->starts[piece.index + 1]);
}

static void clear_piece(void *positions, rt_piece piece) {
    memset((int64_t *)positions + piece.start, 0, (piece.end - piece.start) * sizeof(int64_t));
}

// Returns how many are true, or at least `wanted` of them, or -1 if the run was cancelled.
static int64_t list_all(rt_team team, listing *job, int64_t length) {
    rt_pieces pieces = rt_cut(team, length, RT_LEAST_PIECE);
    if (pieces.count == 1) {
        return list(job, rt_piece_at(pieces, 0), 0, job->wanted);
    }
    if (!rt_share(team, count_piece, job, pieces, 1)) {
        return -1;
    }
    job->starts[pieces.count] = rt_counts_to_starts(job->starts, pieces.count);
    return rt_share(team, list_piece, job, pieces, 1) ? job->starts[pieces.count] : -1;
}

static bool list_row(rt_team team, const rt_rows *arrays, int64_t row, void *memory) {
    (void)memory;
    int64_t starts[RT_MOST_PIECES + 1];
    listing job = {
        .positions = row_of_results(&arrays[1], row),
        .wanted = arrays[1].length,
        .list = RT_AVX2_OR(team.run->cpu_level, rt_list_flags_with_avx2, rt_list_flags),
        .starts = starts,
    };
    int64_t count = 0;
    if (arrays->length > 0) {
        job.flags = (const uint8_t *)arrays->data + row * arrays->length;
        count = list_all(team, &job, arrays->length);
    }
    if (count < 0 || count >= job.wanted) {
        return count >= 0;
    }
    return rt_share(team, clear_piece, job.positions + count,
                    rt_cut(team, job.wanted - count, RT_LEAST_PIECE), 1);
}

int64_t wf_rt_nonzero(rt_run *run, const rt_rows *arrays) {
    int64_t wanted = arrays[1].length;
    int64_t length = wanted == 0 ? 0 : greatest(arrays->length, wanted);
    return rt_for_each_row(run, (rt_row_work){list_row, arrays, length, 1});
}
