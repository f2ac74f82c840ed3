// Joins the strings between each split and the next.
#include "runtime/routines/strings/each.h"

enum {
    STRINGS,
    SPLITS,
    SEPARATOR,
    RESULT
};

enum {
    BYTE_CYCLES = 1
};

static int64_t measure_joined(const rt_string_place *place) {
    const rt_rows *strings = &place->arrays[STRINGS];
    rt_range parts = rt_range_at(&place->arrays[SPLITS], place->row, place->index, strings->length);
    int64_t separator = rt_string_at(&place->arrays[SEPARATOR], place->row, 0).length;
    int64_t bytes = 0;
    RT_FOR_STRETCHES (place->run, index, parts.start, parts.end) {
        int64_t more = rt_string_at(strings, place->row, index).length;
        if (__builtin_add_overflow(bytes, more + (index > parts.start ? separator : 0), &bytes)) {
            return INT64_MAX;
        }
    }
    return bytes;
}

static inline char *append(rt_run *run, char *next, rt_bytes part) {
    rt_move_bytes(run, next, part.data, part.length);
    return next + part.length;
}

static int64_t write_joined(const rt_string_place *place, char *bytes, int64_t room) {
    const rt_rows *strings = &place->arrays[STRINGS];
    rt_range parts = rt_range_at(&place->arrays[SPLITS], place->row, place->index, strings->length);
    rt_bytes separator = rt_string_at(&place->arrays[SEPARATOR], place->row, 0);
    bytes = append(place->run, bytes, rt_string_at(strings, place->row, parts.start));
    RT_FOR_STRETCHES (place->run, index, parts.start + 1, parts.end) {
        bytes = append(place->run, append(place->run, bytes, separator),
                       rt_string_at(strings, place->row, index));
    }
    return room;
}

int64_t wf_rt_join(rt_run *run, const rt_rows *arrays) {
    return rt_make_strings(run, (rt_string_maker){measure_joined, write_joined, arrays,
                                                  &arrays[RESULT], .byte_cycles = BYTE_CYCLES});
}
