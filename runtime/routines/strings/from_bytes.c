// Strings from bytes and the offsets between them.
#include "runtime/routines/strings/each.h"

enum {
    BYTES,
    OFFSETS,
    RESULT
};

enum {
    VIEW_CYCLES = 3
};

static inline rt_bytes bytes_between(rt_bytes all, int64_t start, int64_t end) {
    start = least(greatest(start, 0), all.length);
    end = least(end, all.length);
    return end <= start ? (rt_bytes){0} : (rt_bytes){all.data + start, end - start};
}

typedef struct view_job {
    const char *bytes;
    rt_long_strings *room;
} view_job;

static void view_span(const rt_string_span *span) {
    const view_job *job = span->job;
    const rt_rows *arrays = span->arrays;
    int64_t length = arrays[BYTES].length;
    rt_bytes all = {job->bytes + (span->row * length), length};
    rt_string *strings = rt_row_of(&arrays[RESULT], span->row, sizeof(rt_string));
    for (int64_t index = span->start; index < span->end; index++) {
        strings[index] = rt_string_of(
            job->room, bytes_between(all, rt_int64_at(&arrays[OFFSETS], span->row, index),
                                     rt_int64_at(&arrays[OFFSETS], span->row, index + 1)));
    }
}

// A temporary's memory goes to another value as soon as this routine returns.
static const char *lasting_bytes(rt_run *run, const rt_rows *bytes) {
    int64_t count = bytes->count * bytes->length;
    if (count == 0) {
        return "";
    }
    if (bytes->lasts) {
        return bytes->data;
    }
    char *copy = wf_rt_temporary(run, count);
    if (copy != NULL && !run->is_dry) {
        rt_move_bytes(run, copy, bytes->data, count);
    }
    return copy;
}

int64_t wf_rt_strings(rt_run *run, const rt_rows *arrays) {
    const rt_rows *result = &arrays[RESULT];
    rt_long_strings room;
    view_job job = {lasting_bytes(run, &arrays[BYTES]), &room};
    // Offsets that fall give strings that overlap, so any number of them may be long.
    int64_t most_long = arrays[BYTES].length < RT_LONG_STRING ? 0 : result->count * result->length;
    return run->status == WF_OK &&
           rt_can_view(run, job.bytes, arrays[BYTES].count * arrays[BYTES].length) &&
           rt_reserve_long_strings(run, &room, most_long, INT64_MAX) &&
           rt_for_each_string(run, (rt_string_work){view_span, arrays, result,
                                                    .byte_cycles = VIEW_CYCLES, .job = &job});
}
