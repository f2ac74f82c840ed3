// Between the two ways to say which row each value is in: an id for each value, and the position
// where each row starts.
#include "runtime/routines/rows.h"

#include <string.h>

#include "runtime/routines/team.h"

enum {
    // So that a piece of ids is worth a hand-off, however few the rows.
    LEAST_PIECE_ROWS = 1024,
    // With fewer, another step of bisection costs more than the marks that it saves.
    LEAST_GROUPS_PER_ROW = 2,
    // About the time that it takes to find where a row ends.
    CYCLES_PER_ROW = 16,
    // Writing this many ids at a time, and letting the next row overwrite the excess, spares short
    // rows a branch that cannot be predicted.
    IDS_AT_ONCE = 16,
    // Starting a row costs about as much as this many values.
    VALUES_PER_ROW = 16,
};

typedef struct row_job {
    rt_run *run;
    void *ids;
    int64_t id_bytes;
    int64_t id_count;
    int64_t *splits;
    int64_t row_count;
    int64_t bounds[RT_MOST_PIECES + 1]; // the position where each piece of the rows starts
} row_job;

static row_job job_of(const rt_rows *ids, const rt_rows *splits, int64_t row) {
    int64_t id_bytes = (int64_t)wf_dtype_size((wf_dtype)ids->dtype);
    row_job job;
    job.ids = ids->length == 0 ? NULL : (char *)ids->data + (row * ids->length * id_bytes);
    job.id_bytes = id_bytes;
    job.id_count = ids->length;
    job.splits = (int64_t *)splits->data + (row * splits->length);
    job.row_count = splits->length - 1;
    return job;
}

static inline int64_t id_at(const void *ids, int64_t id_bytes, int64_t position) {
    return id_bytes == sizeof(int32_t) ? ((const int32_t *)ids)[position]
                                       : ((const int64_t *)ids)[position];
}

static int64_t start_of_row(const row_job *job, int64_t row, int64_t low) {
    for (int64_t high = job->id_count; low < high;) {
        int64_t middle = low + ((high - low) / 2);
        bool is_before = id_at(job->ids, job->id_bytes, middle) < row;
        low = is_before ? middle + 1 : low;
        high = is_before ? high : middle;
    }
    return low;
}

// The last id of each group marks the end of its row, and the last mark stays. The true end is less
// than a group further on, where bisection finds it. The ends rise even if the ids don't.
static inline void find_ends(const row_job *job, int64_t id_bytes, rt_piece rows, int64_t group) {
    const void *ids = job->ids;
    int64_t *ends = job->splits + 1;
    int64_t *own_ends = ends + rows.start;
    int64_t end = job->bounds[rows.index];
    int64_t limit = job->bounds[rows.index + 1];
    uint64_t last = (uint64_t)(rows.end - rows.start - 1);
    int64_t mark = end;
    RT_FOR_STRETCHES (job->run, marked, 0, (limit - end) / group) {
        mark += group;
        uint64_t row = (uint64_t)id_at(ids, id_bytes, mark - 1) - (uint64_t)rows.start;
        own_ends[row < last ? row : last] = mark;
    }
    for (int64_t row = rows.start; row < rows.end; row++) {
        end = ends[row] = greatest(end, ends[row]);
    }
    for (int64_t step = group / 2; step > 0; step /= 2) {
        RT_FOR_STRETCHES (job->run, row, rows.start, rows.end) {
            int64_t further = least(ends[row] + step, limit);
            // A product, because a branch could not be predicted.
            ends[row] += (further - ends[row]) * (id_at(ids, id_bytes, further - 1) <= row);
        }
    }
    ends[rows.end - 1] = limit;
}

static void split_piece(void *argument, rt_piece rows) {
    const row_job *job = argument;
    int64_t count = rows.end - rows.start;
    memset(job->splits + 1 + rows.start, 0, (size_t)count * sizeof(*job->splits));
    int64_t usual_length = (job->bounds[rows.index + 1] - job->bounds[rows.index]) / count;
    int64_t group = 1;
    while (usual_length / group / 2 >= LEAST_GROUPS_PER_ROW) {
        group *= 2;
    }
    if (job->id_bytes == sizeof(int32_t)) {
        find_ends(job, sizeof(int32_t), rows, group);
    } else {
        find_ends(job, sizeof(int64_t), rows, group);
    }
}

static bool find_splits(rt_team team, const rt_rows *arrays, int64_t row, void *memory) {
    (void)memory;
    row_job job = job_of(&arrays[0], &arrays[1], row);
    job.run = team.run;
    job.splits[0] = 0;
    if (job.row_count == 0) {
        return true;
    }
    rt_pieces pieces = rt_cut(team, job.row_count, LEAST_PIECE_ROWS);
    job.bounds[0] = 0;
    for (int64_t piece = 1; piece < pieces.count; piece++) {
        job.bounds[piece] = start_of_row(&job, piece * pieces.size, job.bounds[piece - 1]);
    }
    job.bounds[pieces.count] = job.id_count;
    return rt_share(team, split_piece, &job, pieces, CYCLES_PER_ROW);
}

int64_t wf_rt_row_splits(rt_run *run, const rt_rows *arrays) {
    return arrays[1].length == 0 ||
           rt_for_each_row(
               run, (rt_row_work){find_splits, arrays, arrays[0].length + arrays[1].length, 1});
}

int64_t rt_rows_before(const int64_t *splits, int64_t rows, int64_t work, int64_t row_work) {
    int64_t low = 0;
    for (int64_t high = rows; low < high;) {
        int64_t middle = low + ((high - low) / 2);
        bool is_before = splits[middle] < work - (middle * row_work);
        low = is_before ? middle + 1 : low;
        high = is_before ? high : middle;
    }
    return low;
}

int64_t wf_rt_balance(const int64_t *splits, int64_t count, int64_t share, int64_t tiles) {
    if (share == 0 || share == tiles) {
        return share;
    }
    int64_t rows = count - 1;
    double total =
        (double)(least(greatest(splits[rows], 0), INT64_MAX / 4) + (rows * VALUES_PER_ROW));
    int64_t before = rt_rows_before(splits, rows, (int64_t)(total * (double)share / (double)tiles),
                                    VALUES_PER_ROW);
    return least((int64_t)((double)before / (double)rows * (double)tiles), tiles);
}

static void number_piece(void *argument, rt_piece piece) {
    const row_job *job = argument;
    int64_t *ids = job->ids;
    int64_t row = rt_rows_before(job->splits + 1, job->row_count, piece.start + 1, 0);
    for (int64_t position = piece.start; position < piece.end; row++) {
        int64_t end = row < job->row_count ? least(job->splits[row + 1], piece.end) : piece.end;
        int64_t next = position;
        for (; next < end && next + IDS_AT_ONCE <= piece.end; next += IDS_AT_ONCE) {
            for (int64_t i = 0; i < IDS_AT_ONCE; i++) {
                ids[next + i] = row;
            }
        }
        for (; next < end; next++) {
            ids[next] = row;
        }
        position = greatest(position, end);
    }
}

static bool find_ids(rt_team team, const rt_rows *arrays, int64_t row, void *memory) {
    (void)memory;
    row_job job = job_of(&arrays[1], &arrays[0], row);
    return rt_share(team, number_piece, &job, rt_cut(team, job.id_count, RT_LEAST_PIECE), 1);
}

int64_t wf_rt_row_ids(rt_run *run, const rt_rows *arrays) {
    return arrays[1].length == 0 ||
           rt_for_each_row(run,
                           (rt_row_work){find_ids, arrays, arrays[0].length + arrays[1].length, 1});
}
