// Changes the case of UTF-8, by ICU's rules for no language in particular. This is the only file
// that needs ICU's library, so a program that calls nothing here does not link it.
#include <unicode/ucasemap.h>
#include <unicode/uchar.h>

#include "runtime/routines/strings/each.h"
#include "runtime/routines/strings/utf8.h"

enum {
    // U+0390 has 2 bytes and its upper case has 6. A broken byte becomes the 3 of U+FFFD.
    MOST_GROWTH = 3,
    // ICU counts bytes in an int32_t.
    LONGEST_RUN = INT32_MAX / MOST_GROWTH,
    BYTE_CYCLES = 10,
    CAPITAL_SIGMA = 0x3a3,
};

typedef int32_t case_function(const UCaseMap *map, char *result, int32_t capacity, const char *text,
                              int32_t length, UErrorCode *error);

typedef struct case_job {
    case_function *function;
    const UCaseMap *map;
} case_job;

static int64_t measure_mapped(const rt_string_place *place) {
    return MOST_GROWTH * rt_string_in(place->operands[0], place->index).length;
}

// A sigma's case depends on the nearest characters on either side that are not ignorable. So text
// can be cut between two characters that are neither.
static bool hides_context(int32_t code) {
    return code != CAPITAL_SIGMA && !u_hasBinaryProperty(code, UCHAR_CASE_IGNORABLE);
}

// Where the valid text from `start` ends, or a stretch of it.
static int64_t end_of_run(rt_bytes text, int64_t start) {
    int64_t end = start;
    int32_t last = 0;
    for (int64_t next = start; next < text.length; end = next) {
        int32_t code = rt_utf8_next(text, &next);
        if (code < 0 ||
            (next - start > RT_STRETCH &&
             (next - start > LONGEST_RUN || (hides_context(last) && hides_context(code))))) {
            break;
        }
        last = code;
    }
    return end;
}

static int64_t write_mapped(const rt_string_place *place, char *bytes, int64_t room) {
    (void)room;
    const case_job *job = place->job;
    rt_bytes text = rt_string_in(place->operands[0], place->index);
    int64_t written = 0;
    for (int64_t position = 0; position < text.length && !rt_abandons(place->run);) {
        int32_t length = (int32_t)(end_of_run(text, position) - position);
        if (length == 0) {
            rt_utf8_next(text, &position);
            written += rt_utf8_write(RT_REPLACEMENT_CHARACTER, bytes + written);
            continue;
        }
        // ICU ends the result with a zero if it has room, which the next bytes overwrite.
        UErrorCode error = U_ZERO_ERROR;
        int32_t mapped = job->function(job->map, bytes + written, MOST_GROWTH * length,
                                       text.data + position, length, &error);
        written += U_SUCCESS(error) ? mapped : 0;
        position += length;
    }
    return written;
}

static int64_t map_case(rt_run *run, const rt_rows *arrays, case_function *function) {
    UErrorCode error = U_ZERO_ERROR;
    UCaseMap *map = ucasemap_open("", 0, &error);
    if (map == NULL) {
        run->status = rt_error(run->error, WF_RESOURCE_EXHAUSTED, "ICU cannot map cases: %s",
                               u_errorName(error));
        return false;
    }
    int64_t succeeded =
        rt_make_strings(run, (rt_string_maker){measure_mapped, write_mapped, arrays, &arrays[1],
                                               NULL, BYTE_CYCLES, &(case_job){function, map}});
    ucasemap_close(map);
    return succeeded;
}

int64_t wf_rt_lower_utf8(rt_run *run, const rt_rows *arrays) {
    return map_case(run, arrays, ucasemap_utf8ToLower);
}

int64_t wf_rt_upper_utf8(rt_run *run, const rt_rows *arrays) {
    return map_case(run, arrays, ucasemap_utf8ToUpper);
}
