// Encodes the code points between each split and the next. A number that is not one is dropped, and
// a surrogate becomes U+FFFD.
#include <unicode/utf16.h>

#include "runtime/routines/strings/each.h"
#include "runtime/routines/strings/utf8.h"

enum {
    CODES,
    SPLITS,
    OPTIONS,
    RESULT
};

enum {
    BYTE_CYCLES = 4
};

typedef struct code_points {
    const int32_t *items;
    int64_t count;
    int64_t encoding;
} code_points;

static code_points code_points_at(const rt_string_place *place) {
    const rt_rows *codes = &place->arrays[CODES];
    rt_range range = rt_range_at(&place->arrays[SPLITS], place->row, place->index, codes->length);
    if (range.start == range.end) {
        return (code_points){0};
    }
    const int32_t *row = rt_row_of(codes, place->row, sizeof(int32_t));
    return (code_points){row + range.start, range.end - range.start,
                         rt_int64_at(&place->arrays[OPTIONS], place->row, RT_UNICODE_ENCODING)};
}

static int64_t measure_encoded(const rt_string_place *place) {
    code_points codes = code_points_at(place);
    if (codes.encoding != RT_UTF8) {
        return codes.count * (int64_t)sizeof(int32_t);
    }
    int64_t bytes = 0;
    RT_FOR_STRETCHES (place->run, i, 0, codes.count) {
        int32_t code = codes.items[i];
        bytes += 1 + (code > 0x7f) + (code > 0x7ff) + (code > 0xffff);
    }
    return bytes;
}

static int64_t write_unit(uint32_t unit, char *bytes) {
    bytes[0] = (char)(unit >> 8);
    bytes[1] = (char)unit;
    return 2;
}

static int64_t write_code(int64_t encoding, int32_t code, char *bytes) {
    if (encoding == RT_UTF8) {
        return rt_utf8_write(code, bytes);
    }
    bool is_utf16 = encoding == RT_UTF16_BE;
    if (is_utf16 && U_IS_BMP(code)) {
        return write_unit(code, bytes);
    }
    return write_unit(is_utf16 ? U16_LEAD(code) : code >> 16, bytes) +
           write_unit(is_utf16 ? U16_TRAIL(code) : code, bytes + 2);
}

static int64_t write_encoded(const rt_string_place *place, char *bytes, int64_t room) {
    (void)room;
    code_points codes = code_points_at(place);
    int64_t length = 0;
    RT_FOR_STRETCHES (place->run, i, 0, codes.count) {
        int32_t code = U_IS_SURROGATE(codes.items[i]) ? RT_REPLACEMENT_CHARACTER : codes.items[i];
        if (code >= 0 && code <= RT_LAST_CODE_POINT) {
            length += write_code(codes.encoding, code, bytes + length);
        }
    }
    return length;
}

int64_t wf_rt_encode(rt_run *run, const rt_rows *arrays) {
    return rt_make_strings(run, (rt_string_maker){measure_encoded, write_encoded, arrays,
                                                  &arrays[RESULT], .byte_cycles = BYTE_CYCLES});
}
