// The bytes of strings as the elements of an array.
#include <string.h>

#include "runtime/routines/strings/each.h"
#include "runtime/routines/strings/slots.h"

enum {
    IS_BIG_ENDIAN,
    SPLITS,
    STRINGS,
    RESULT
};

typedef uint16_t pairs __attribute__((vector_size(sizeof(rt_byte_vector))));
typedef uint32_t fours __attribute__((vector_size(sizeof(rt_byte_vector))));
typedef uint64_t eights __attribute__((vector_size(sizeof(rt_byte_vector))));

// Shifts, since SSE2 cannot shuffle bytes.
static inline rt_byte_vector reverse_in_vector(rt_byte_vector bytes, int64_t width) {
    if (width >= 2) {
        bytes = (rt_byte_vector)((pairs)bytes << 8 | (pairs)bytes >> 8);
    }
    if (width >= 4) {
        bytes = (rt_byte_vector)((fours)bytes << 16 | (fours)bytes >> 16);
    }
    return width < 8 ? bytes : (rt_byte_vector)((eights)bytes << 32 | (eights)bytes >> 32);
}

static void reverse_elements(char *bytes, int64_t length, int64_t width) {
    rt_byte_vector *vectors = (rt_byte_vector *)bytes;
    size_t count = (size_t)length / sizeof(*vectors);
    for (size_t i = 0; i < count; i++) {
        vectors[i] = reverse_in_vector(vectors[i], width);
    }
    rt_byte_vector rest = {0};
    memcpy(&rest, vectors + count, (size_t)length % sizeof(rest));
    rest = reverse_in_vector(rest, width);
    memcpy(vectors + count, &rest, (size_t)length % sizeof(rest));
}

static bool is_big_endian(const rt_rows *flag, int64_t row, int64_t width) {
    uint64_t bits = 0;
    if (flag->length > 0) {
        memcpy(&bits, rt_row_of(flag, row, width), (size_t)width);
    }
    return bits != 0;
}

static bool unpack_row(rt_team team, const rt_rows *arrays, int64_t row, void *memory) {
    (void)memory;
    int64_t width = (int64_t)wf_dtype_size((wf_dtype)arrays[RESULT].dtype);
    rt_slots slots = {
        .count = greatest(least(arrays[STRINGS].length, arrays[SPLITS].length - 1), 0),
        .bytes = rt_row_of(&arrays[RESULT], row, width),
        .length = arrays[RESULT].length * width,
        .edit = is_big_endian(&arrays[IS_BIG_ENDIAN], row, width) ? reverse_elements : NULL,
        .argument = width,
    };
    if (slots.count > 0) {
        slots.strings = rt_row_of(&arrays[STRINGS], row, sizeof(rt_string));
        slots.splits = rt_row_of(&arrays[SPLITS], row, sizeof(int64_t));
    }
    return rt_fill_slots(team, slots);
}

int64_t wf_rt_unpack_strings(rt_run *run, const rt_rows *arrays) {
    return rt_for_each_row(run, (rt_row_work){unpack_row, arrays, arrays[RESULT].length, 1});
}
