// Changes the case of the letters of ASCII, and of no other bytes.
#include "runtime/routines/strings/each.h"

enum {
    LETTERS = 26,
    CASE_BIT = 'a' ^ 'A',
    BYTE_CYCLES = 1,
};

static int64_t measure_same(const rt_string_place *place) {
    return rt_string_at(place->arrays, place->row, place->index).length;
}

static int64_t write_flipped(const rt_string_place *place, char *restrict bytes, int64_t room) {
    rt_bytes text = rt_string_at(place->arrays, place->row, place->index);
    char first_letter = *(const char *)place->job;
    RT_FOR_STRETCHES (place->run, i, 0, text.length) {
        char byte = text.data[i];
        bytes[i] = (char)(byte ^ ((uint8_t)(byte - first_letter) < LETTERS ? CASE_BIT : 0));
    }
    return room;
}

static int64_t flip_letters(rt_run *run, const rt_rows *arrays, char first_letter) {
    return rt_make_strings(run, (rt_string_maker){measure_same, write_flipped, arrays, &arrays[1],
                                                  NULL, BYTE_CYCLES, &first_letter});
}

int64_t wf_rt_lower_ascii(rt_run *run, const rt_rows *arrays) {
    return flip_letters(run, arrays, 'A');
}

int64_t wf_rt_upper_ascii(rt_run *run, const rt_rows *arrays) {
    return flip_letters(run, arrays, 'a');
}
