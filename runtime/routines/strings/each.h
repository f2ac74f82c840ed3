// Routines that compute each element of their result by itself. The elements of all the rows are
// shared out together, so short rows cost no more than long ones. One element may be huge, so a
// loop over its bytes goes in stretches, and its result means nothing if the run abandons it.
#ifndef RUNTIME_ROUTINES_STRINGS_EACH_H
#define RUNTIME_ROUTINES_STRINGS_EACH_H

#include "runtime/routines/strings/pieces.h"

// Reading operands ------------------------------------------------------------------------------

// One row of an array, which must have elements.
static inline void *rt_row_of(const rt_rows *rows, int64_t row, int64_t element_bytes) {
    return (char *)rows->data + (row * rows->length * element_bytes);
}

// An element of an int64 or a string operand. A row that is too short repeats its last element, so
// a row of one is a parameter for all. An empty row gives 0, or the empty string.
static inline int64_t rt_int64_at(const rt_rows *rows, int64_t row, int64_t index) {
    return rows->length == 0 ? 0
                             : ((const int64_t *)rt_row_of(
                                   rows, row, sizeof(int64_t)))[least(index, rows->length - 1)];
}

static inline rt_bytes rt_string_at(const rt_rows *rows, int64_t row, int64_t index) {
    return rt_bytes_of_string((rt_string)rt_int64_at(rows, row, index));
}

typedef struct rt_range {
    int64_t start;
    int64_t end;
} rt_range;

// From one of an int64 operand's splits up to the next, clamped to a part of `length` elements.
static inline rt_range rt_range_at(const rt_rows *splits, int64_t row, int64_t index,
                                   int64_t length) {
    int64_t start = least(greatest(rt_int64_at(splits, row, index), 0), length);
    return (rt_range){start, least(greatest(rt_int64_at(splits, row, index + 1), start), length)};
}

// A whole row of a uint8 operand.
static inline rt_bytes rt_bytes_in_row(const rt_rows *rows, int64_t row) {
    return (rt_bytes){rows->length == 0 ? NULL : rt_row_of(rows, row, 1), rows->length};
}

// Results that need no new bytes ----------------------------------------------------------------

// The elements from `start` up to `end` of one row of the result. There is at least one.
typedef struct rt_string_span {
    const rt_rows *arrays;
    const void *job;
    int64_t row;
    int64_t start;
    int64_t end;
    rt_long_strings *room; // for a result of strings
    rt_run *run;
} rt_string_span;

typedef struct rt_string_work {
    void (*task)(const rt_string_span *span);
    const rt_rows *arrays;
    const rt_rows *result;
    // The operand whose bytes measure the work, or NULL if each element takes about the same time.
    // If the result is of strings, each must be empty or a part of its element of this operand.
    const rt_rows *strings;
    int64_t byte_cycles; // without `strings`, for one element
    const void *job;     // anything that the task wants
} rt_string_work;

// Runs the task on spans that cover the result. Returns as an rt_routine.
int64_t rt_for_each_string(rt_run *run, rt_string_work work);

// Results with new bytes ------------------------------------------------------------------------

// One element of the result.
typedef struct rt_string_place {
    const rt_rows *arrays;
    const void *job;
    int64_t row;
    int64_t index;
    rt_run *run;
} rt_string_place;

typedef struct rt_string_maker {
    // The most bytes that the element may have, which is not negative.
    int64_t (*measure)(const rt_string_place *place);
    // Writes the element, and returns its length. It is not called if `room`, which is what
    // `measure` gave, is 0.
    int64_t (*write)(const rt_string_place *place, char *bytes, int64_t room);
    const rt_rows *arrays;
    const rt_rows *result;
    const rt_rows *strings; // the operand whose bytes `measure` reads, or NULL if it reads none
    int64_t byte_cycles;
    const void *job;
} rt_string_maker;

// Measures every element, takes one temporary, and writes them. Returns as an rt_routine. A dry run
// fails, since it cannot know the bytes.
int64_t rt_make_strings(rt_run *run, rt_string_maker maker);

#endif
