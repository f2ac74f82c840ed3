// Measures strings, and views parts of them. Here a character is a byte with the trailing bytes of
// UTF-8 that follow it, whether or not they make a valid sequence.
#include <string.h>
#include <unicode/utf8.h>

#include "runtime/routines/strings/each.h"

enum {
    WORD_BYTES = sizeof(uint64_t),
    // The times for work that reads none of a string's bytes, and for each byte that it does read.
    STRING_CYCLES = 1,
    BYTE_CYCLES = 1,
};

// Lengths ---------------------------------------------------------------------------------------

// How many of eight bytes are not trailing ones.
static int64_t starts_in_word(const char *bytes) {
    const uint64_t ones = 0x0101010101010101;
    uint64_t word = 0;
    memcpy(&word, bytes, sizeof(word));
    return (int64_t)((((~word >> 7 | word >> 6) & ones) * ones) >> 56);
}

static int64_t count_starts(rt_run *run, rt_bytes text) {
    int64_t count = 0;
    int64_t words = text.length / WORD_BYTES;
    RT_FOR_STRETCHES (run, word, 0, words) {
        count += starts_in_word(text.data + (word * WORD_BYTES));
    }
    for (int64_t position = words * WORD_BYTES; position < text.length; position++) {
        count += !U8_IS_TRAIL(text.data[position]);
    }
    return count;
}

// The first loop becomes vector code, and is right unless a string is long.
static void count_bytes(const rt_string_span *span) {
    const rt_string *strings = rt_row_of(span->arrays, span->row, sizeof(rt_string));
    int64_t *counts = rt_row_of(&span->arrays[1], span->row, sizeof(int64_t));
    int64_t carries = 0;
    for (int64_t index = span->start, end = span->end; index < end; index++) {
        counts[index] = (int64_t)(strings[index] >> RT_STRING_ADDRESS_BITS);
        carries |= counts[index] + 1;
    }
    for (int64_t index = span->start; carries > RT_LONG_STRING && index < span->end; index++) {
        counts[index] = rt_bytes_of_string(strings[index]).length;
    }
}

static void count_characters(const rt_string_span *span) {
    int64_t *counts = rt_row_of(&span->arrays[1], span->row, sizeof(int64_t));
    for (int64_t index = span->start; index < span->end; index++) {
        counts[index] = count_starts(span->run, rt_string_at(span->arrays, span->row, index));
    }
}

int64_t wf_rt_count_bytes(rt_run *run, const rt_rows *arrays) {
    return rt_for_each_string(
        run, (rt_string_work){count_bytes, arrays, &arrays[1], NULL, STRING_CYCLES});
}

int64_t wf_rt_count_characters(rt_run *run, const rt_rows *arrays) {
    return rt_for_each_string(
        run, (rt_string_work){count_characters, arrays, &arrays[1], arrays, BYTE_CYCLES});
}

// Positions of characters. The first byte starts one, even if it is a trailing byte -------------

static int64_t skip_forwards(rt_run *run, rt_bytes text, int64_t count) {
    int64_t position = 1;
    for (; count > WORD_BYTES && position + WORD_BYTES <= text.length; position += WORD_BYTES) {
        if (rt_abandons_at(run, position + WORD_BYTES - 1)) {
            return -1;
        }
        count -= starts_in_word(text.data + position);
    }
    for (; position <= text.length && !rt_abandons_at(run, position); position++) {
        count -= position == text.length || !U8_IS_TRAIL(text.data[position]);
        if (count == 0) {
            return position;
        }
    }
    return -1;
}

// `count` is negative.
static int64_t skip_backwards(rt_run *run, rt_bytes text, int64_t count) {
    int64_t position = text.length;
    for (; count < -WORD_BYTES && position > WORD_BYTES; position -= WORD_BYTES) {
        if (rt_abandons_at(run, text.length - position + WORD_BYTES)) {
            return -1;
        }
        count += starts_in_word(text.data + position - WORD_BYTES);
    }
    for (position--; position >= 0 && !rt_abandons_at(run, text.length - position); position--) {
        count += position == 0 || !U8_IS_TRAIL(text.data[position]);
        if (count == 0) {
            return position;
        }
    }
    return -1;
}

typedef struct character {
    rt_bytes text;
    int64_t count;
    int64_t position;
} character;

// Going on from the last one keeps all the windows of one long string from taking quadratic time.
static int64_t find_character(rt_run *run, const character *last, rt_bytes text, int64_t count) {
    bool is_known =
        text.data == last->text.data && text.length == last->text.length && last->position > 0;
    if (is_known && last->count > 0 && count >= last->count) {
        rt_bytes rest = {text.data + last->position, text.length - last->position};
        int64_t further = count == last->count ? 0 : skip_forwards(run, rest, count - last->count);
        return further < 0 ? -1 : last->position + further;
    }
    return count == 0 ? 0 : (count > 0 ? skip_forwards : skip_backwards)(run, text, count);
}

static void find_characters(const rt_string_span *span) {
    int64_t *positions = rt_row_of(&span->arrays[2], span->row, sizeof(int64_t));
    character last = {0};
    for (int64_t index = span->start; index < span->end; index++) {
        rt_bytes text = rt_string_at(span->arrays, span->row, index);
        int64_t count = rt_int64_at(&span->arrays[1], span->row, index);
        last = (character){text, count, find_character(span->run, &last, text, count)};
        positions[index] = last.position;
    }
}

int64_t wf_rt_find_character(rt_run *run, const rt_rows *arrays) {
    return rt_for_each_string(
        run, (rt_string_work){find_characters, arrays, &arrays[2], arrays, BYTE_CYCLES});
}

// Views -----------------------------------------------------------------------------------------

static rt_string view_part(const rt_string_span *span, rt_bytes text, int64_t start, int64_t end) {
    return end <= start ? 0 : rt_string_of(span->room, (rt_bytes){text.data + start, end - start});
}

static void take_substrings(const rt_string_span *span) {
    rt_string *parts = rt_row_of(&span->arrays[3], span->row, sizeof(rt_string));
    rt_items strings = rt_items_of(span->arrays, span->row);
    rt_items starts = rt_items_of(&span->arrays[1], span->row);
    rt_items lengths = rt_items_of(&span->arrays[2], span->row);
    for (int64_t index = span->start; index < span->end; index++) {
        rt_bytes text = rt_string_in(strings, index);
        int64_t start = rt_int64_in(starts, index);
        int64_t length = rt_int64_in(lengths, index);
        start = start < 0 ? greatest(text.length + start, 0) : least(start, text.length);
        int64_t end = length < 0 ? text.length : start + least(length, text.length - start);
        parts[index] = view_part(span, text, start, end);
    }
}

int64_t wf_rt_substring(rt_run *run, const rt_rows *arrays) {
    return rt_for_each_string(
        run, (rt_string_work){take_substrings, arrays, &arrays[3], arrays, RT_VECTOR_BYTE_CYCLES});
}

static void strip_strings(const rt_string_span *span) {
    rt_string *parts = rt_row_of(&span->arrays[1], span->row, sizeof(rt_string));
    rt_items strings = rt_items_of(span->arrays, span->row);
    for (int64_t index = span->start; index < span->end; index++) {
        rt_bytes text = rt_string_in(strings, index);
        int64_t start = 0;
        int64_t end = text.length;
        while (start < end && rt_is_space(text.data[start]) &&
               !rt_abandons_at(span->run, end - start)) {
            start++;
        }
        while (start < end && rt_is_space(text.data[end - 1]) && !rt_abandons_at(span->run, end)) {
            end--;
        }
        parts[index] = view_part(span, text, start, end);
    }
}

int64_t wf_rt_strip(rt_run *run, const rt_rows *arrays) {
    return rt_for_each_string(
        run, (rt_string_work){strip_strings, arrays, &arrays[1], arrays, BYTE_CYCLES});
}
