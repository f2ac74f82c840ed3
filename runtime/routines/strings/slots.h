// Copies strings into their slots of one array of bytes. Threads share the array, so one huge
// string is copied by all of them, and strings that already lie end to end are copied together.
#ifndef RUNTIME_ROUTINES_STRINGS_SLOTS_H
#define RUNTIME_ROUTINES_STRINGS_SLOTS_H

#include "runtime/routines/byte_vectors.h"
#include "runtime/routines/strings/pieces.h"

typedef struct rt_slots {
    const rt_string *strings;
    // Each string is cut, or padded with zeros, to reach from its split to the next. Splits that
    // fall give meaningless bytes, but only inside the array.
    const int64_t *splits;
    int64_t count; // of the strings
    char *bytes;
    int64_t length; // of the bytes
    // If not NULL, this changes each part of the bytes while it is in the cache. A part starts at a
    // multiple of RT_ALIGNMENT.
    void (*edit)(char *part, int64_t length, int64_t argument);
    int64_t argument;
} rt_slots;

// Each returns false if the run was cancelled. The first gives the splits of slots that fit the
// strings exactly, and the second writes all the bytes.
bool rt_fit_slots(rt_team team, const rt_string *strings, const rt_string_pieces *pieces,
                  int64_t *splits);
bool rt_fill_slots(rt_team team, rt_slots slots);

// As rt_move_bytes(), but it may write anything in the rest of the `room` bytes at `to`. So a short
// text takes no call, and no branch on its length.
static inline void rt_copy_with_room(rt_run *run, char *to, int64_t room, rt_bytes text) {
    enum {
        SHORT_BYTES = 2 * sizeof(rt_byte_vector)
    };
    uintptr_t from = (uintptr_t)text.data;
    if (text.length > 0 && text.length <= SHORT_BYTES && room >= SHORT_BYTES &&
        rt_stays_in_page(from, SHORT_BYTES)) {
        ((rt_byte_vector *)to)[0] = rt_load_within_page(from);
        ((rt_byte_vector *)to)[1] = rt_load_within_page(from + sizeof(rt_byte_vector));
    } else {
        rt_move_bytes(run, to, text.data, text.length);
    }
}

#endif
