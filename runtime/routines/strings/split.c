// Counts each string's tokens, and lists them as views. Threads take whole strings, about equal
// bytes each. A huge string is then cut at separators, and the threads share its parts.
#include <string.h>

#include "runtime/routines/strings/each.h"
#include "runtime/routines/strings/splitter.h"

// The last two are only for listing, and a count's result follows the strings.
enum {
    SEPARATOR,
    RULE,
    STRINGS,
    SPLITS,
    TOKENS
};

enum {
    // A string this long repays launches of its own.
    HUGE_BYTES = 256 * 1024,
    BYTE_CYCLES = 1,
};

typedef struct split_job {
    const rt_rows *arrays;
    rt_run *run;
    int64_t *counts; // NULL when listing
    rt_long_strings room;
} split_job;

// What all the strings of a row share.
typedef struct split_row {
    rt_splitter splitter;
    bool gives_none_for_empty;
    int64_t least_shared_bytes;
    int64_t first; // among the strings of all rows
    const int64_t *splits;
    rt_string *tokens;
} split_row;

static split_row row_of(const split_job *job, int64_t number) {
    static const char white_space[] = " \t\n\v\f\r";
    const rt_rows *arrays = job->arrays;
    int64_t rule = rt_int64_at(&arrays[RULE], number, 0);
    bool is_whole = rule == RT_SPLIT_AT_SEPARATOR;
    split_row row = {
        {rt_string_at(&arrays[SEPARATOR], number, 0), true, rule == RT_SPLIT_AT_RUNS_OF_BYTES,
         is_whole ? rt_int64_at(&arrays[RULE], number, 1) : -1, job->run->cpu_level, job->run},
        .gives_none_for_empty = !is_whole,
        .first = number * arrays[STRINGS].length};
    if (is_whole && row.splitter.separator.length == 0) {
        row.splitter.separator = (rt_bytes){white_space, sizeof(white_space) - 1};
        row.splitter.skips_empty = true;
    } else if (is_whole) {
        row.splitter.is_set = row.splitter.separator.length == 1;
    }
    row.least_shared_bytes = rt_splits_anywhere(&row.splitter) ? HUGE_BYTES : INT64_MAX;
    if (job->counts == NULL) {
        row.splits = rt_row_of(&arrays[SPLITS], number, sizeof(int64_t));
        row.tokens = rt_row_of(&arrays[TOKENS], number, sizeof(rt_string));
    }
    return row;
}

static rt_bytes string_at(const split_job *job, int64_t element) {
    return rt_bytes_of_string(((const rt_string *)job->arrays[STRINGS].data)[element]);
}

static rt_token_list places_of(split_job *job, const split_row *row, int64_t element) {
    const int64_t *split = &row->splits[element - row->first];
    return (rt_token_list){row->tokens + split[0], row->tokens + split[1], &job->room};
}

static void split_string(split_job *job, const split_row *row, int64_t element, rt_bytes text) {
    if (job->counts != NULL) {
        job->counts[element] = text.length == 0 && row->gives_none_for_empty
                                   ? 0
                                   : rt_count_tokens(&row->splitter, text);
        return;
    }
    rt_token_list places = places_of(job, row, element);
    if (places.next < places.end) {
        rt_list_tokens(&row->splitter, text, &places);
    }
}

static void split_piece(void *argument, rt_piece piece) {
    split_job *job = argument;
    int64_t length = job->arrays[STRINGS].length;
    for (int64_t element = piece.start; element < piece.end;) {
        split_row row = row_of(job, element / length);
        for (int64_t end = least(row.first + length, piece.end); element < end; element++) {
            rt_bytes text = string_at(job, element);
            if (text.length < row.least_shared_bytes) {
                split_string(job, &row, element, text);
            }
        }
    }
}

// Huge strings -----------------------------------------------------------------------------------

typedef struct part {
    rt_bytes text;
    int64_t plain_end;
} part;

typedef struct parts_job {
    const rt_splitter *splitter;
    rt_bytes text;
    int64_t cuts[RT_MOST_PIECES]; // the first separator in each piece of the text, or -1
    part parts[RT_MOST_PIECES];
    int64_t starts[RT_MOST_PIECES + 1]; // at first, each part's number of tokens
    rt_token_list places;
} parts_job;

static void find_cut(void *argument, rt_piece piece) {
    parts_job *job = argument;
    job->cuts[piece.index] =
        piece.index == 0 ? -1 : rt_find_separator(job->splitter, job->text, piece.start, piece.end);
}

// A part reaches from one cut to the next. It has no separator beyond the piece in which it starts,
// so no thread reads much more than a piece. Returns the number of parts.
static int64_t join_cuts(parts_job *job, rt_pieces pieces) {
    int64_t count = 0;
    int64_t start = 0;
    int64_t plain_start = rt_piece_at(pieces, 0).end;
    for (int64_t index = 1; index <= pieces.count; index++) {
        int64_t end = index < pieces.count ? job->cuts[index] : job->text.length;
        if (end >= 0) {
            job->parts[count++] =
                (part){{job->text.data + start, end - start}, end - greatest(plain_start, start)};
            start = end + rt_separator_bytes(job->splitter);
            plain_start = rt_piece_at(pieces, index).end;
        }
    }
    return count;
}

static rt_splitter splitter_for(const parts_job *job, int64_t index) {
    rt_splitter splitter = *job->splitter;
    splitter.plain_end = job->parts[index].plain_end;
    return splitter;
}

static void count_part(void *argument, rt_piece piece) {
    parts_job *job = argument;
    rt_splitter splitter = splitter_for(job, piece.index);
    job->starts[piece.index] = rt_count_tokens(&splitter, job->parts[piece.index].text);
}

static void list_part(void *argument, rt_piece piece) {
    const parts_job *job = argument;
    rt_splitter splitter = splitter_for(job, piece.index);
    rt_token_list places = job->places;
    int64_t count = places.end - places.next;
    places.end = places.next + least(job->starts[piece.index + 1], count);
    places.next += least(job->starts[piece.index], count);
    if (places.next < places.end) {
        rt_list_tokens(&splitter, job->parts[piece.index].text, &places);
    }
}

static bool split_together(rt_team team, split_job *job, const split_row *row, int64_t element) {
    parts_job shared = {&row->splitter, string_at(job, element)};
    rt_pieces pieces = rt_cut(team, shared.text.length, RT_LEAST_PIECE);
    if (!rt_share(team, find_cut, &shared, pieces, BYTE_CYCLES)) {
        return false;
    }
    int64_t count = join_cuts(&shared, pieces);
    if (!rt_share(team, count_part, &shared, rt_one_each(count), pieces.size * BYTE_CYCLES)) {
        return false;
    }
    int64_t total = rt_counts_to_starts(shared.starts, count);
    if (job->counts != NULL) {
        job->counts[element] = total;
        return true;
    }
    shared.starts[count] = INT64_MAX;
    shared.places = places_of(job, row, element);
    return rt_share(team, list_part, &shared, rt_one_each(count), pieces.size * BYTE_CYCLES);
}

static bool split_huge_strings(rt_team team, split_job *job, int64_t start, int64_t end) {
    for (int64_t element = start; element < end; element++) {
        int64_t bytes = string_at(job, element).length;
        if (bytes < HUGE_BYTES) {
            continue;
        }
        split_row row = row_of(job, element / job->arrays[STRINGS].length);
        if (bytes >= row.least_shared_bytes && !split_together(team, job, &row, element)) {
            return false;
        }
    }
    return true;
}

// The routines -----------------------------------------------------------------------------------

static bool split_all(rt_run *run, split_job *job, int64_t token_count) {
    rt_team team = {run, false};
    const rt_rows *strings = &job->arrays[STRINGS];
    rt_string_pieces pieces;
    job->run = run;
    bool goes_on = rt_cut_strings(team, strings->data, strings->count * strings->length, &pieces) &&
                   rt_reserve_long_strings(run, &job->room, token_count, rt_total_bytes(&pieces)) &&
                   rt_share_strings(team, split_piece, job, &pieces, BYTE_CYCLES);
    for (int64_t i = 0; goes_on && i < pieces.count; i++) {
        goes_on = pieces.bytes_before[i + 1] - pieces.bytes_before[i] < HUGE_BYTES ||
                  split_huge_strings(team, job, pieces.starts[i], pieces.starts[i + 1]);
    }
    return goes_on;
}

int64_t wf_rt_count_tokens(rt_run *run, const rt_rows *arrays) {
    const rt_rows *counts = &arrays[STRINGS + 1];
    return run->is_dry || counts->count * counts->length == 0 ||
           split_all(run, &(split_job){arrays, .counts = counts->data}, 0);
}

// Whether the splits give every place of the result to one string.
static bool splits_cover_tokens(const rt_rows *arrays) {
    int64_t length = arrays[STRINGS].length;
    bool covers = arrays[SPLITS].length == length + 1;
    for (int64_t row = 0; covers && row < arrays[SPLITS].count; row++) {
        const int64_t *splits = rt_row_of(&arrays[SPLITS], row, sizeof(int64_t));
        uint64_t signs = 0;
        for (int64_t i = 0; i < length; i++) {
            signs |= (uint64_t)splits[i + 1] | ((uint64_t)splits[i + 1] - (uint64_t)splits[i]);
        }
        covers = signs <= INT64_MAX && splits[0] == 0 && splits[length] == arrays[TOKENS].length;
    }
    return covers;
}

int64_t wf_rt_tokens(rt_run *run, const rt_rows *arrays) {
    split_job job = {arrays};
    int64_t count = arrays[TOKENS].count * arrays[TOKENS].length;
    if (run->is_dry || count == 0) {
        return rt_reserve_long_strings(run, &job.room, count, 0);
    }
    if (!splits_cover_tokens(arrays)) {
        memset(arrays[TOKENS].data, 0, (size_t)count * sizeof(rt_string));
        return true;
    }
    return split_all(run, &job, count);
}
