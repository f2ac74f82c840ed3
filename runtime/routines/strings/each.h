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

// A row of an int64 or a string operand. One that is too short repeats its last element, so a row
// of one is a parameter for all. An empty row gives 0, or the empty string.
typedef struct rt_items {
    const int64_t *data;
    int64_t last;
} rt_items;

static inline rt_items rt_items_of(const rt_rows *rows, int64_t row) {
    static const int64_t zero;
    return rows->length == 0 ? (rt_items){&zero, 0}
                             : (rt_items){rt_row_of(rows, row, sizeof(int64_t)), rows->length - 1};
}

static inline int64_t rt_int64_in(rt_items items, int64_t index) {
    return items.data[least(index, items.last)];
}

static inline rt_bytes rt_string_in(rt_items items, int64_t index) {
    return rt_bytes_of_string((rt_string)rt_int64_in(items, index));
}

// The same for a single element. In a loop, each store would make these find the row again.
static inline int64_t rt_int64_at(const rt_rows *rows, int64_t row, int64_t index) {
    return rt_int64_in(rt_items_of(rows, row), index);
}

static inline rt_bytes rt_string_at(const rt_rows *rows, int64_t row, int64_t index) {
    return rt_string_in(rt_items_of(rows, row), index);
}

typedef struct rt_range {
    int64_t start;
    int64_t end;
} rt_range;

// From one of an int64 operand's splits up to the next, clamped to a part of `length` elements.
static inline rt_range rt_range_in(rt_items splits, int64_t index, int64_t length) {
    int64_t start = least(greatest(rt_int64_in(splits, index), 0), length);
    return (rt_range){start, least(greatest(rt_int64_in(splits, index + 1), start), length)};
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
    double byte_cycles; // without `strings`, for one element
    const void *job;    // anything that the task wants
} rt_string_work;

// Runs the task on spans that cover the result. Returns as an rt_routine.
int64_t rt_for_each_string(rt_run *run, rt_string_work work);

// Results with new bytes ------------------------------------------------------------------------

enum {
    RT_MOST_MAKER_OPERANDS = 3
};

// One element of the result.
typedef struct rt_string_place {
    const rt_rows *arrays;
    const void *job;
    int64_t row;
    int64_t index;
    rt_run *run;
    // When writing: the end of the bytes that this thread has yet to write, and whether it is
    // outside a launch, and so may start one.
    const char *end;
    bool has_team;
    rt_items operands[RT_MOST_MAKER_OPERANDS]; // this row of those whose elements have 64 bits
} rt_string_place;

typedef struct rt_string_maker {
    // The most bytes that the element may have, which is not negative.
    int64_t (*measure)(const rt_string_place *place);
    // Writes the element, and returns its length. It is not called if `room`, which is what
    // `measure` gave, is 0.
    int64_t (*write)(const rt_string_place *place, char *bytes, int64_t room);
    const rt_rows *arrays;
    const rt_rows *result;  // which follows the operands
    const rt_rows *strings; // the operand whose bytes `measure` reads, or NULL if it reads none
    double byte_cycles;
    const void *job;
} rt_string_maker;

// Measures every element, takes one temporary, and writes them. Returns as an rt_routine. A dry run
// fails, since it cannot know the bytes.
int64_t rt_make_strings(rt_run *run, rt_string_maker maker);

#endif
