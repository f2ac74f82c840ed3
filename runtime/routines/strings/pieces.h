// Cuts strings into pieces of about equal bytes, so that threads finish together whether the bytes
// are in many tiny strings or in a few huge ones. No string is cut.
#ifndef RUNTIME_ROUTINES_STRINGS_PIECES_H
#define RUNTIME_ROUTINES_STRINGS_PIECES_H

#include "runtime/routines/team.h"
#include "runtime/strings.h"

typedef struct rt_string_pieces {
    int64_t count; // at least 1
    // For each piece and for the end: its first string, and the bytes in all the strings before
    // that. A sum that no memory could hold is some other such number.
    int64_t starts[RT_MOST_PIECES + 1];
    int64_t bytes_before[RT_MOST_PIECES + 1];
} rt_string_pieces;

// Each returns false if the run was cancelled. The second takes the strings' lengths, which must
// not be negative. Neither is for a dry run.
bool rt_cut_strings(rt_team team, const rt_string *strings, int64_t count,
                    rt_string_pieces *pieces);
bool rt_cut_lengths(rt_team team, const int64_t *lengths, int64_t count, rt_string_pieces *pieces);

static inline int64_t rt_total_bytes(const rt_string_pieces *pieces) {
    return pieces->bytes_before[pieces->count];
}

// The time for a byte that is copied or compared in vectors, or passed over.
#define RT_VECTOR_BYTE_CYCLES 0.125

// As rt_share(). `byte_cycles` estimates the time for one byte.
bool rt_share_strings(rt_team team, rt_piece_task *task, void *job, const rt_string_pieces *pieces,
                      double byte_cycles);

// Makes room for up to `count` strings that have no more than `bytes` bytes between them. A dry run
// ignores `bytes`. Like any temporary, it cannot be taken in a task. Returns false on failure.
bool rt_reserve_long_strings(rt_run *run, rt_long_strings *room, int64_t count, int64_t bytes);

#endif
