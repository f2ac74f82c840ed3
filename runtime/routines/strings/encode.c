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

static inline code_points code_points_at(const rt_string_place *place) {
    const rt_rows *codes = &place->arrays[CODES];
    rt_range range = rt_range_in(place->operands[SPLITS], place->index, codes->length);
    if (range.start == range.end) {
        return (code_points){0};
    }
    const int32_t *row = rt_row_of(codes, place->row, sizeof(int32_t));
    return (code_points){row + range.start, range.end - range.start,
                         rt_int64_in(place->operands[OPTIONS], RT_UNICODE_ENCODING)};
}

static inline int utf8_length(int32_t code) {
    return 1 + (code > 0x7f) + (code > 0x7ff) + (code > 0xffff);
}

static int64_t measure_encoded(const rt_string_place *place) {
    code_points codes = code_points_at(place);
    if (codes.encoding != RT_UTF8) {
        return codes.count * (int64_t)sizeof(int32_t);
    }
    int64_t bytes = 0;
    RT_FOR_STRETCHES (place->run, i, 0, codes.count) {
        bytes += utf8_length(codes.items[i]);
    }
    return bytes;
}

static int64_t write_unit(uint32_t unit, char *bytes) {
    bytes[0] = (char)(unit >> 8);
    bytes[1] = (char)unit;
    return 2;
}

// Writes four bytes, with no branch on how many count: text that mixes scripts would mispredict it.
static inline int64_t write_utf8_word(uint32_t code, char *bytes) {
    static const uint32_t prefixes[] = {0, 0, 0x80c0, 0x8080e0, 0x808080f0};
    static const uint32_t payloads[] = {0, 0x7f, 0x3f1f, 0x3f3f0f, 0x3f3f3f07};
    int length = utf8_length((int32_t)code);
    uint32_t groups = (code >> 18) | (code >> 4 & 0x3f00) | (code << 10 & 0x3f0000) | code << 24;
    uint32_t word =
        (groups >> (8 * (U8_MAX_LENGTH - length)) & payloads[length]) | prefixes[length];
    memcpy(bytes, &word, sizeof(word));
    return length;
}

static inline int64_t write_code(int64_t encoding, int32_t code, char *bytes, const char *end) {
    if (encoding == RT_UTF8) {
        return end - bytes >= U8_MAX_LENGTH ? write_utf8_word((uint32_t)code, bytes)
                                            : rt_utf8_write(code, bytes);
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
            length += write_code(codes.encoding, code, bytes + length, place->end);
        }
    }
    return length;
}

int64_t wf_rt_encode(rt_run *run, const rt_rows *arrays) {
    return rt_make_strings(run, (rt_string_maker){measure_encoded, write_encoded, arrays,
                                                  &arrays[RESULT], .byte_cycles = BYTE_CYCLES});
}
