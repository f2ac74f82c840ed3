// Joins the strings between each split and the next.
#include "runtime/routines/strings/each.h"
#include "runtime/routines/strings/slots.h"

enum {
    STRINGS,
    SPLITS,
    SEPARATOR,
    RESULT
};

static inline rt_range parts_at(const rt_string_place *place) {
    return rt_range_in(place->operands[SPLITS], place->index, place->arrays[STRINGS].length);
}

// The index is one of the parts.
static inline rt_bytes part_at(const rt_string_place *place, int64_t index) {
    return rt_bytes_of_string((rt_string)place->operands[STRINGS].data[index]);
}

static int64_t measure_joined(const rt_string_place *place) {
    rt_range parts = parts_at(place);
    int64_t separator = rt_string_in(place->operands[SEPARATOR], 0).length;
    int64_t bytes = -separator;
    for (int64_t index = parts.start; index < parts.end; index++) {
        if (__builtin_add_overflow(bytes, separator + part_at(place, index).length, &bytes)) {
            return INT64_MAX;
        }
        if (rt_abandons_at(place->run, index + 1)) {
            return 0;
        }
    }
    return greatest(bytes, 0);
}

static void copy_together(rt_run *run, char *to, rt_bytes text) {
    rt_string string = rt_string_of(&(rt_long_strings){&(rt_bytes){0}}, text);
    rt_fill_slots((rt_team){run, false},
                  (rt_slots){&string, (int64_t[]){0, text.length}, 1, to, text.length});
}

RT_INLINE char *append(const rt_string_place *place, char *next, rt_bytes part) {
    if (part.length > RT_STRETCH && place->has_team) {
        copy_together(place->run, next, part);
    } else {
        rt_copy_with_room(place->run, next, place->end - next, part);
    }
    return next + part.length;
}

static int64_t write_joined(const rt_string_place *place, char *bytes, int64_t room) {
    rt_range parts = parts_at(place);
    rt_bytes separator = rt_string_in(place->operands[SEPARATOR], 0);
    bytes = append(place, bytes, part_at(place, parts.start));
    for (int64_t index = parts.start + 1; index < parts.end && !rt_abandons(place->run); index++) {
        bytes = append(place, append(place, bytes, separator), part_at(place, index));
    }
    return room;
}

int64_t wf_rt_join(rt_run *run, const rt_rows *arrays) {
    return rt_make_strings(run,
                           (rt_string_maker){measure_joined, write_joined, arrays, &arrays[RESULT],
                                             .byte_cycles = 2 * RT_VECTOR_BYTE_CYCLES});
}
