// Numbers the values of a row by sorting its positions, which puts equal values side by side with
// the first appearance, their leader, in front.
//
// On the way, numbers[i] is `leads` for a leader, and otherwise the complement of its leader's
// position.
#include "runtime/routines/sort.h"
#include "runtime/routines/unique.h"

enum {
    BATCH_KEYS = 256
};

static const int64_t leads = INT64_MIN;

typedef struct sorted_row {
    rt_numbering row;
    const int64_t *order; // in the memory of `firsts`, until those are written
    int64_t *starts;      // the number of each piece's first leader
} sorted_row;

typedef struct follower {
    int64_t position;
    int64_t leader;
} follower;

static void mark_all_as_leaders(void *closure, rt_piece piece) {
    int64_t *numbers = ((const sorted_row *)closure)->row.numbers;
    for (int64_t index = piece.start; index < piece.end; index++) {
        numbers[index] = leads;
    }
}

// The leader of the value at this rank, which may be in any earlier piece.
static int64_t find_leader(const sorted_row *job, int64_t rank) {
    uint64_t key = key_at(job->row.keys, job->order[rank]);
    for (int64_t low = 0; low < rank;) {
        int64_t middle = low + (rank - low) / 2;
        if (key_at(job->row.keys, job->order[middle]) < key) {
            low = middle + 1;
        } else {
            rank = middle;
        }
    }
    return job->order[rank];
}

// Loads and stores at scattered places overlap only in loops with no branch that depends on the
// data. So this and number_followers() work in batches, and first list the followers of each.
static void point_to_leaders(void *closure, rt_piece piece) {
    const sorted_row job = *(const sorted_row *)closure;
    int64_t leader = find_leader(&job, piece.start);
    uint64_t previous = key_at(job.row.keys, leader);
    for (int64_t start = piece.start; start < piece.end; start += BATCH_KEYS) {
        int64_t count = least(piece.end - start, BATCH_KEYS);
        uint64_t keys[BATCH_KEYS];
        for (int64_t index = 0; index < count; index++) {
            keys[index] = key_at(job.row.keys, job.order[start + index]);
        }
        follower followers[BATCH_KEYS];
        int64_t follower_count = 0;
        for (int64_t index = 0; index < count; index++) {
            int64_t position = job.order[start + index];
            leader = choose(keys[index] == previous, leader, position);
            previous = keys[index];
            followers[follower_count] = (follower){position, leader};
            follower_count += leader != position;
        }
        for (int64_t index = 0; index < follower_count; index++) {
            job.row.numbers[followers[index].position] = ~followers[index].leader;
        }
    }
}

static void count_leaders(void *closure, rt_piece piece) {
    const sorted_row *job = closure;
    int64_t count = 0;
    for (int64_t index = piece.start; index < piece.end; index++) {
        count += job->row.numbers[index] == leads;
    }
    job->starts[piece.index] = count;
}

static void number_leaders(void *closure, rt_piece piece) {
    const sorted_row job = *(const sorted_row *)closure;
    int64_t end = job.starts[piece.index + 1];
    int64_t next = job.starts[piece.index];
    for (int64_t index = piece.start; next < end; index++) {
        int64_t mark = job.row.numbers[index];
        job.row.firsts[next] = index;
        job.row.numbers[index] = choose(mark == leads, next, mark);
        next += mark == leads;
    }
}

// Other threads read the leaders' numbers, so those must not be written, even unchanged.
static void number_followers(void *closure, rt_piece piece) {
    int64_t *numbers = ((const sorted_row *)closure)->row.numbers;
    for (int64_t start = piece.start; start < piece.end; start += BATCH_KEYS) {
        follower followers[BATCH_KEYS];
        int64_t count = 0;
        for (int64_t index = start; index < least(start + BATCH_KEYS, piece.end); index++) {
            followers[count] = (follower){index, ~numbers[index]};
            count += numbers[index] < 0;
        }
        for (int64_t index = 0; index < count; index++) {
            numbers[followers[index].position] = numbers[followers[index].leader];
        }
    }
}

bool rt_number_by_sorting(rt_numbering *row) {
    int64_t starts[RT_MOST_PIECES + 1];
    sorted_row job = {*row, row->firsts, starts};
    rt_team team = row->team;
    rt_pieces pieces = rt_cut(team, row->length, RT_LEAST_PIECE);
    if (!rt_order(team, row->keys, row->length, (uint64_t *)row->firsts) ||
        !rt_share(team, mark_all_as_leaders, &job, pieces, 1) ||
        !rt_share(team, point_to_leaders, &job, pieces, 4) ||
        !rt_share(team, count_leaders, &job, pieces, 1)) {
        return false;
    }
    row->count = rt_counts_to_starts(starts, pieces.count);
    starts[pieces.count] = row->count;
    return rt_share(team, number_leaders, &job, pieces, 2) &&
           rt_share(team, number_followers, &job, pieces, 2);
}
