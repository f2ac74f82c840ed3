// Most fields are at most 16 bytes of digits, with perhaps a sign and a point. One vector holds
// such a field, and reads it with no loop. Any other goes to rt_read_number().
#include <string.h>

#include "runtime/routines/strings/each.h"
#include "runtime/routines/strings/number_text.h"
#include "runtime/routines/strings/wide_load.h"

#define INLINE static inline __attribute__((always_inline))

enum {
    FALLBACKS,
    STRINGS,
    RESULT
};

enum {
    LANES = sizeof(__m128i),
    FIELD_CYCLES = 12,
    // The bits that a double has beyond a float's.
    EXTRA_BITS = 29,
};

typedef struct short_decimal {
    bool is_negative;
    bool has_point;
    int after_point;
    int64_t digits;
} short_decimal;

// All ones in the last `count` lanes.
INLINE __m128i last_lanes(uint64_t count) {
    static const int64_t halves[] = {0, 0, -1, -1};
    return _mm_loadu_si128((const __m128i *)((const char *)halves + count));
}

// Joins neighbours into numbers of 2, 4, 8 and then 16 digits.
INLINE RT_AVX2 int64_t join_digits(__m128i digits) {
    __m128i twos = _mm_maddubs_epi16(digits, _mm_set1_epi16(10 | (1 << 8)));
    __m128i fours = _mm_madd_epi16(twos, _mm_set1_epi32(100 | (1 << 16)));
    __m128i eights =
        _mm_madd_epi16(_mm_packus_epi32(fours, fours), _mm_set1_epi32(10000 | (1 << 16)));
    uint64_t halves = (uint64_t)_mm_cvtsi128_si64(eights);
    return (int64_t)(((halves & UINT32_MAX) * 100000000) + (halves >> 32));
}

// The field lies in the last lanes, so that each digit's lane gives its weight.
INLINE RT_AVX2 bool read_short_decimal(rt_string string, short_decimal *number) {
    if ((string >> RT_STRING_ADDRESS_BITS) - 1 >= LANES) {
        return false;
    }
    rt_bytes field = rt_bytes_of_string(string);
    uintptr_t start = (uintptr_t)field.data + (uintptr_t)field.length - LANES;
    if (start / RT_PAGE_BYTES != (uintptr_t)field.data / RT_PAGE_BYTES) {
        return false;
    }
    number->is_negative = field.data[0] == '-';
    uint64_t length = (uint64_t)field.length - number->is_negative;
    __m128i values =
        _mm_sub_epi8(rt_load_within_page(start), _mm_set1_epi8('0')) & last_lanes(length);
    // Adding this sets the top bit of whatever is above 9.
    unsigned others = (unsigned)_mm_movemask_epi8(_mm_adds_epu8(values, _mm_set1_epi8(127 - 9)));
    unsigned points = (unsigned)_mm_movemask_epi8(_mm_cmpeq_epi8(values, _mm_set1_epi8('.' - '0')));
    number->has_point = points != 0;
    if (others != (points & -points) || length == number->has_point) {
        return false;
    }
    // The digits before the point move up a lane, over it.
    uint64_t through_point = (uint64_t)(31 - __builtin_clz((2 * points) + 1));
    number->after_point = number->has_point ? (int)(LANES - through_point) : 0;
    number->digits = join_digits(
        _mm_blendv_epi8(_mm_slli_si128(values, 1), values, last_lanes(LANES - through_point)));
    return true;
}

// With a point there are at most 15 digits, so both sides of the division are exact. Without one,
// only the conversion rounds. Rounding once more, to a float, is right unless that meets a tie.
INLINE bool convert(short_decimal number, wf_dtype dtype, uint64_t *bits) {
    static const double powers[LANES] = {1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                         1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
    if (dtype != WF_FLOAT32 && dtype != WF_FLOAT64) {
        *bits = (uint64_t)choose(number.is_negative, -number.digits, number.digits);
        return !number.has_point &&
               rt_integer_fits(dtype, number.is_negative, (uint64_t)number.digits);
    }
    double value = (double)number.digits / powers[number.after_point];
    uint64_t wide = 0;
    memcpy(&wide, &value, sizeof(wide));
    if (dtype == WF_FLOAT64) {
        *bits = wide | ((uint64_t)number.is_negative << 63);
        return true;
    }
    uint32_t narrow = 0;
    memcpy(&narrow, &(float){(float)value}, sizeof(narrow));
    *bits = narrow | ((uint32_t)number.is_negative << 31);
    return wide << (64 - EXTRA_BITS) != (uint64_t)1 << 63;
}

static void parse_one(const rt_string_span *span, int64_t index) {
    const rt_rows *fallbacks = &span->arrays[FALLBACKS];
    wf_dtype dtype = (wf_dtype)fallbacks->dtype;
    int64_t width = (int64_t)wf_dtype_size(dtype);
    uint64_t bits = 0;
    if (!rt_read_number(rt_string_at(&span->arrays[STRINGS], span->row, index), dtype, &bits)) {
        bits = 0;
        if (fallbacks->length > 0) {
            const char *row = rt_row_of(fallbacks, span->row, width);
            memcpy(&bits, row + (least(index, fallbacks->length - 1) * width), (size_t)width);
        }
    }
    char *results = rt_row_of(&span->arrays[RESULT], span->row, width);
    memcpy(results + (index * width), &bits, (size_t)width);
}

static void parse_plainly(const rt_string_span *span) {
    for (int64_t index = span->start; index < span->end; index++) {
        parse_one(span, index);
    }
}

// Returns the first field that it leaves. A loop with no call in it keeps its constants in
// registers.
INLINE RT_AVX2 int64_t parse_short_fields(const rt_string_span *span, int64_t index,
                                          wf_dtype dtype) {
    int64_t width = dtype == WF_FLOAT32 || dtype == WF_INT32 || dtype == WF_UINT32 ? 4 : 8;
    const rt_string *strings = rt_row_of(&span->arrays[STRINGS], span->row, sizeof(rt_string));
    char *results = rt_row_of(&span->arrays[RESULT], span->row, width);
    short_decimal number;
    uint64_t bits = 0;
    for (int64_t end = span->end; index < end && read_short_decimal(strings[index], &number) &&
                                  convert(number, dtype, &bits);
         index++) {
        memcpy(results + (index * width), &bits, (size_t)width);
    }
    return index;
}

__attribute__((noinline)) static RT_AVX2 int64_t parse_run(const rt_string_span *span,
                                                           int64_t index) {
    switch (span->arrays[RESULT].dtype) {
    case WF_FLOAT32:
        return parse_short_fields(span, index, WF_FLOAT32);
    case WF_FLOAT64:
        return parse_short_fields(span, index, WF_FLOAT64);
    case WF_INT32:
        return parse_short_fields(span, index, WF_INT32);
    case WF_INT64:
        return parse_short_fields(span, index, WF_INT64);
    case WF_UINT32:
        return parse_short_fields(span, index, WF_UINT32);
    default:
        return parse_short_fields(span, index, WF_UINT64);
    }
}

static void parse_with_avx2(const rt_string_span *span) {
    for (int64_t index = parse_run(span, span->start); index < span->end;
         index = parse_run(span, index + 1)) {
        parse_one(span, index);
    }
}

int64_t wf_rt_parse_numbers(rt_run *run, const rt_rows *arrays) {
    return rt_for_each_string(
        run, (rt_string_work){run->cpu_level >= RT_CPU_AVX2 ? parse_with_avx2 : parse_plainly,
                              arrays, &arrays[RESULT], .byte_cycles = FIELD_CYCLES});
}
