// The routines that count and decode characters. Threads first share the strings. Then they take
// each huge string in turn, and share its bytes.
#include <string.h>

#include "runtime/routines/strings/decoder.h"

// The routines that count have only the first two operands.
enum {
    OPTIONS,
    STRINGS,
    SPLITS,
    REPLACEMENT
};

enum {
    // A thread decodes a shorter string in about the time that it takes to wake the others.
    HUGE_STRING = 8 * RT_LEAST_PIECE,
    BYTE_CYCLES = 2,
};

typedef struct decoding {
    rt_run *run;
    const rt_rows *arrays;
    const rt_rows *result;
    rt_decoded kind;
    bool only_counts;
    atomic_bool *has_huge_strings;
} decoding;

static rt_decoder decoder_for(const decoding *job, int64_t row) {
    const rt_rows *options = &job->arrays[OPTIONS];
    int64_t replacement = rt_int64_at(options, row, RT_UNICODE_REPLACEMENT);
    rt_decoder decoder = {
        .reader = rt_utf8_reader_for(job->run->cpu_level),
        .kind = job->kind,
        .encoding = rt_int64_at(options, row, RT_UNICODE_ENCODING),
        .replacement = (int32_t)least(greatest(replacement, -1), RT_LAST_CODE_POINT),
        .least_code = rt_int64_at(options, row, RT_UNICODE_REPLACES_CONTROLS) != 0 ? ' ' : 0,
    };
    if (job->kind == RT_DECODED_VIEWS) {
        decoder.replacement_view = (rt_string)rt_int64_at(&job->arrays[REPLACEMENT], row, 0);
    }
    return decoder;
}

static void *results_of(const decoding *job, int64_t row) {
    return rt_row_of(job->result, row, (int64_t)wf_dtype_size((wf_dtype)job->result->dtype));
}

static rt_range slots_of(const decoding *job, int64_t row, int64_t index) {
    return rt_range_in(rt_items_of(&job->arrays[SPLITS], row), index, job->result->length);
}

static void decode_span(const rt_string_span *span) {
    const decoding *job = span->job;
    rt_decoder decoder = decoder_for(job, span->row);
    void *results = results_of(job, span->row);
    for (int64_t index = span->start; index < span->end; index++) {
        rt_bytes text = rt_string_at(&job->arrays[STRINGS], span->row, index);
        rt_range whole = {0, text.length};
        if (text.length >= HUGE_STRING) {
            *job->has_huge_strings = true;
        } else if (job->only_counts) {
            ((int64_t *)results)[index] = rt_count_decoded(&decoder, text, whole);
        } else {
            rt_decode(&decoder, text, whole, results, slots_of(job, span->row, index));
        }
    }
}

// Huge strings ----------------------------------------------------------------------------------

typedef struct huge_string {
    rt_decoder decoder;
    rt_bytes text;
    void *results;
    rt_range slots;
    // How many characters each piece has, and later how many come before it.
    int64_t counts[RT_MOST_PIECES];
} huge_string;

static rt_range part_of(const huge_string *huge, rt_piece piece) {
    bool is_last = piece.end == huge->text.length;
    return (rt_range){rt_decoder_boundary(&huge->decoder, huge->text, piece.start),
                      is_last ? piece.end
                              : rt_decoder_boundary(&huge->decoder, huge->text, piece.end)};
}

static void count_piece(void *argument, rt_piece piece) {
    huge_string *huge = argument;
    huge->counts[piece.index] = rt_count_decoded(&huge->decoder, huge->text, part_of(huge, piece));
}

static void decode_piece(void *argument, rt_piece piece) {
    const huge_string *huge = argument;
    rt_range slots = huge->slots;
    if (piece.end < huge->text.length) {
        slots.end = least(slots.start + huge->counts[piece.index + 1], slots.end);
    }
    slots.start = least(slots.start + huge->counts[piece.index], slots.end);
    rt_decode(&huge->decoder, huge->text, part_of(huge, piece), huge->results, slots);
}

static bool decode_if_huge(const decoding *job, int64_t row, int64_t index) {
    rt_bytes text = rt_string_at(&job->arrays[STRINGS], row, index);
    if (text.length < HUGE_STRING) {
        return true;
    }
    rt_team team = {job->run, false};
    huge_string huge = {decoder_for(job, row), text, results_of(job, row)};
    rt_pieces pieces = rt_cut(team, text.length, RT_LEAST_PIECE);
    if (!rt_share(team, count_piece, &huge, pieces, BYTE_CYCLES)) {
        return false;
    }
    int64_t count = rt_counts_to_starts(huge.counts, pieces.count);
    if (job->only_counts) {
        ((int64_t *)huge.results)[index] = count;
        return true;
    }
    huge.slots = slots_of(job, row, index);
    return rt_share(team, decode_piece, &huge, pieces, BYTE_CYCLES);
}

// Routines --------------------------------------------------------------------------------------

static int64_t visit_strings(decoding job) {
    const rt_rows *strings = &job.arrays[STRINGS];
    atomic_bool has_huge_strings = false;
    job.has_huge_strings = &has_huge_strings;
    rt_rows one_each = {.dtype = WF_INT64, .count = strings->count, .length = strings->length};
    bool goes_on = rt_for_each_string(
        job.run, (rt_string_work){decode_span, job.arrays, &one_each, strings, BYTE_CYCLES, &job});
    for (int64_t row = 0; has_huge_strings && row < strings->count; row++) {
        for (int64_t index = 0; goes_on && index < strings->length; index++) {
            goes_on = decode_if_huge(&job, row, index);
        }
    }
    return goes_on;
}

static int64_t count(rt_run *run, const rt_rows *arrays, rt_decoded kind) {
    return visit_strings((decoding){run, arrays, &arrays[STRINGS + 1], kind, true});
}

// Splits that fall make strings share slots, but leave out none between the first and the last.
static int64_t fill(rt_run *run, const rt_rows *arrays, const rt_rows *result, rt_decoded kind) {
    decoding job = {run, arrays, result, kind};
    if (run->is_dry || result->length == 0) {
        return true;
    }
    for (int64_t row = 0; row < result->count; row++) {
        if (rt_int64_at(&arrays[SPLITS], row, 0) > 0 ||
            rt_int64_at(&arrays[SPLITS], row, arrays[STRINGS].length) < result->length) {
            memset(results_of(&job, row), 0,
                   (size_t)result->length * wf_dtype_size((wf_dtype)result->dtype));
        }
    }
    return visit_strings(job);
}

int64_t wf_rt_count_decoded(rt_run *run, const rt_rows *arrays) {
    return count(run, arrays, RT_DECODED_CODES);
}

int64_t wf_rt_count_broken(rt_run *run, const rt_rows *arrays) {
    return count(run, arrays, RT_DECODED_ERRORS);
}

int64_t wf_rt_decode(rt_run *run, const rt_rows *arrays) {
    return fill(run, arrays, &arrays[SPLITS + 1], RT_DECODED_CODES);
}

int64_t wf_rt_decode_offsets(rt_run *run, const rt_rows *arrays) {
    return fill(run, arrays, &arrays[SPLITS + 1], RT_DECODED_OFFSETS);
}

int64_t wf_rt_decode_views(rt_run *run, const rt_rows *arrays) {
    return fill(run, arrays, &arrays[REPLACEMENT + 1], RT_DECODED_VIEWS);
}
