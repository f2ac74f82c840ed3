#include "runtime/routines/strings/each.h"

enum {
    // Even the simplest work on this many strings repays a hand-off.
    LEAST_STRINGS = 1024,
    // The time to measure a string without reading it.
    MEASURE_CYCLES = 8,
};

typedef struct span_job {
    const rt_string_work *work;
    rt_run *run;
    rt_long_strings room;
} span_job;

static int64_t element_count(const rt_rows *rows) {
    return rows->count * rows->length;
}

static void run_spans(void *argument, rt_piece piece) {
    span_job *job = argument;
    const rt_string_work *work = job->work;
    int64_t length = work->result->length;
    rt_string_span span = {work->arrays,         work->job,          piece.start / length,
                           piece.start % length, .room = &job->room, .run = job->run};
    for (; span.row * length < piece.end; span.row++, span.start = 0) {
        span.end = least(length, piece.end - (span.row * length));
        work->task(&span);
    }
}

// An operand with shorter rows repeats its strings, and so may the result.
static bool reserve_views(rt_run *run, span_job *job, int64_t bytes) {
    const rt_rows *result = job->work->result;
    const rt_rows *strings = job->work->strings;
    bool repeats = strings->length < result->length && bytes >= RT_LONG_STRING;
    return result->dtype != WF_STRING ||
           rt_reserve_long_strings(run, &job->room, element_count(result),
                                   repeats ? INT64_MAX : bytes);
}

int64_t rt_for_each_string(rt_run *run, rt_string_work work) {
    rt_team team = {run, false};
    span_job job = {&work, run};
    int64_t count = element_count(work.result);
    if (count == 0) {
        return true;
    }
    if (run->is_dry) {
        return work.strings == NULL || reserve_views(run, &job, 0);
    }
    if (work.strings != NULL) {
        rt_string_pieces pieces;
        if (!rt_cut_strings(team, work.strings->data, element_count(work.strings), &pieces) ||
            !reserve_views(run, &job, rt_total_bytes(&pieces))) {
            return false;
        }
        if (work.strings->length == work.result->length) {
            return rt_share_strings(team, run_spans, &job, &pieces, work.byte_cycles);
        }
    }
    return rt_share(team, run_spans, &job, rt_cut(team, count, LEAST_STRINGS),
                    greatest((int64_t)work.byte_cycles, 1));
}

static void enter_row(rt_string_place *place, const rt_string_maker *maker, int64_t row) {
    place->row = row;
    for (int64_t i = 0; i < maker->result - maker->arrays; i++) {
        wf_dtype dtype = (wf_dtype)maker->arrays[i].dtype;
        if (dtype == WF_STRING || wf_dtype_size(dtype) == sizeof(int64_t)) {
            place->operands[i] = rt_items_of(&maker->arrays[i], row);
        }
    }
}

// Between the two passes, the result holds the lengths.
static void measure_span(const rt_string_span *span) {
    const rt_string_maker *maker = span->job;
    int64_t *lengths = rt_row_of(maker->result, span->row, sizeof(int64_t));
    rt_string_place place = {maker->arrays, maker->job, .index = span->start, .run = span->run};
    enter_row(&place, maker, span->row);
    for (; place.index < span->end; place.index++) {
        lengths[place.index] = maker->measure(&place);
    }
}

typedef struct write_job {
    const rt_string_maker *maker;
    const int64_t *bytes_before;
    char *bytes;
    rt_run *run;
    bool has_team;
    rt_long_strings room;
} write_job;

static void write_piece(void *argument, rt_piece piece) {
    write_job *job = argument;
    const rt_string_maker *maker = job->maker;
    rt_string *strings = maker->result->data;
    int64_t length = maker->result->length;
    char *next = job->bytes + job->bytes_before[piece.index];
    rt_string_place place = {maker->arrays,
                             maker->job,
                             .index = piece.start % length,
                             .run = job->run,
                             .end = job->bytes + job->bytes_before[piece.index + 1],
                             .has_team = job->has_team};
    enter_row(&place, maker, piece.start / length);
    for (int64_t element = piece.start; element < piece.end; element++) {
        int64_t room = (int64_t)strings[element];
        if (room > 0) {
            int64_t written = maker->write(&place, next, room);
            strings[element] = rt_string_of(&job->room, (rt_bytes){next, written});
            next += written;
        }
        if (++place.index == length && element + 1 < piece.end) {
            place.index = 0;
            enter_row(&place, maker, place.row + 1);
        }
    }
}

static bool measure_all(rt_run *run, const rt_string_maker *maker) {
    rt_rows lengths = *maker->result;
    lengths.dtype = WF_INT64;
    return rt_for_each_string(
        run, (rt_string_work){measure_span, maker->arrays, &lengths, maker->strings,
                              maker->strings != NULL ? maker->byte_cycles : MEASURE_CYCLES, maker});
}

int64_t rt_make_strings(rt_run *run, rt_string_maker maker) {
    rt_team team = {run, false};
    int64_t count = element_count(maker.result);
    if (count == 0) {
        return true;
    }
    if (run->is_dry) {
        run->status = rt_scratch_is_unknown(run->error);
        return false;
    }
    rt_string_pieces pieces;
    if (!measure_all(run, &maker) || !rt_cut_lengths(team, maker.result->data, count, &pieces)) {
        return false;
    }
    int64_t bytes = rt_total_bytes(&pieces);
    write_job job = {&maker, pieces.bytes_before, wf_rt_temporary(run, bytes), run,
                     pieces.count == 1};
    if (job.bytes == NULL || !rt_can_view(run, job.bytes, bytes) ||
        !rt_reserve_long_strings(run, &job.room, count, bytes)) {
        return false;
    }
    if (!job.has_team) {
        return rt_share_strings(team, write_piece, &job, &pieces, maker.byte_cycles);
    }
    write_piece(&job, (rt_piece){0, 0, count});
    return !rt_stops_for_cancel(run) && run->status == WF_OK;
}
