// Changes the case of the letters of ASCII, and of no other bytes. No length changes, so the
// strings are laid end to end and changed as one text.
#include "runtime/routines/strings/slots.h"

enum {
    LETTERS = 26,
    CASE_BIT = 'a' ^ 'A',
};

static void flip_letters(char *bytes, int64_t length, int64_t first_letter) {
    for (int64_t i = 0; i < length; i++) {
        bytes[i] = (char)(bytes[i] ^ ((uint8_t)(bytes[i] - first_letter) < LETTERS ? CASE_BIT : 0));
    }
}

typedef struct view_job {
    const char *bytes;
    int64_t *splits;
    rt_string *results;
    rt_long_strings room;
} view_job;

static void view_piece(void *argument, rt_piece piece) {
    view_job *job = argument;
    const int64_t *splits = job->splits;
    for (int64_t i = piece.start; i < piece.end; i++) {
        job->results[i] =
            rt_string_of(&job->room, (rt_bytes){job->bytes + splits[i], splits[i + 1] - splits[i]});
    }
}

static int64_t change_case(rt_run *run, const rt_rows *arrays, char first_letter) {
    rt_team team = {run, false};
    const rt_string *strings = arrays[0].data;
    int64_t count = arrays[0].count * arrays[0].length;
    if (count == 0) {
        return true;
    }
    if (run->is_dry) {
        run->status = rt_scratch_is_unknown(run->error);
        return false;
    }
    rt_string_pieces pieces;
    if (!rt_cut_strings(team, strings, count, &pieces)) {
        return false;
    }
    int64_t length = rt_total_bytes(&pieces);
    char *bytes = wf_rt_temporary(run, length);
    view_job job = {bytes, .results = arrays[1].data};
    if (bytes == NULL || !rt_can_view(run, bytes, length) ||
        !rt_reserve_long_strings(run, &job.room, count, length)) {
        return false;
    }
    job.splits = rt_launch_scratch(run, rt_bytes_of(count + 1, sizeof(int64_t)));
    return job.splits != NULL && rt_fit_slots(team, strings, &pieces, job.splits) &&
           rt_fill_slots(team, (rt_slots){strings, job.splits, count, bytes, length, flip_letters,
                                          first_letter}) &&
           rt_share_strings(team, view_piece, &job, &pieces, RT_VECTOR_BYTE_CYCLES);
}

int64_t wf_rt_lower_ascii(rt_run *run, const rt_rows *arrays) {
    return change_case(run, arrays, 'A');
}

int64_t wf_rt_upper_ascii(rt_run *run, const rt_rows *arrays) {
    return change_case(run, arrays, 'a');
}
