// Writes numbers as printf() does under the "C" locale. The C library gives only the digits
// of floats that integer arithmetic cannot.
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "runtime/routines/strings/each.h"
#include "runtime/routines/strings/options.h"

enum {
    BITS,
    OPTIONS,
    RESULT
};

enum {
    INTEGER_DIGITS = 20,
    // A sign, a point, the C library's final zero, and either one digit and an exponent such as
    // "e-308", or the zeros of "0.0001".
    FLOAT_EXTRAS = 10,
    // So that the C library can count the result in an int.
    MOST_PRECISION = INT32_MAX / 2,
    BYTE_CYCLES = 10,
    FRACTION_BITS = 52,
    // The exponent field of a float64 whose lowest bit is worth 1.
    UNIT_EXPONENT = 1023 + FRACTION_BITS,
};

__extension__ typedef unsigned __int128 two_words;

typedef struct number {
    uint64_t bits;
    double real; // the same bits
    bool is_float;
    int64_t conversion;
    int64_t flag;
    int precision;
    int64_t width;
} number;

static inline number number_at(const rt_string_place *place) {
    rt_items options = place->operands[OPTIONS];
    int64_t precision = rt_int64_in(options, RT_FORMAT_PRECISION);
    number value = {
        .bits = (uint64_t)rt_int64_in(place->operands[BITS], place->index),
        .conversion = rt_int64_in(options, RT_FORMAT_CONVERSION),
        .flag = rt_int64_in(options, RT_FORMAT_FLAG),
        .precision = (int)least(greatest(precision, 0), MOST_PRECISION),
        .width = rt_int64_in(options, RT_FORMAT_WIDTH),
    };
    value.is_float = value.conversion == 'f' || value.conversion == 'e' || value.conversion == 'g';
    memcpy(&value.real, &value.bits, sizeof(value.real));
    return value;
}

static int64_t measure_number(const rt_string_place *place) {
    number value = number_at(place);
    if (!value.is_float) {
        return greatest(value.width, INTEGER_DIGITS + 1);
    }
    // A decimal digit holds more than three bits.
    bool has_whole_digits = value.conversion == 'f' && isfinite(value.real) && fabs(value.real) > 1;
    int whole_digits = has_whole_digits ? (ilogb(value.real) / 3) + 1 : 0;
    return greatest(value.width, whole_digits + value.precision + FLOAT_EXTRAS);
}

static int64_t write_integer(uint64_t magnitude, char *bytes) {
    char digits[INTEGER_DIGITS];
    size_t first = sizeof(digits);
    do {
        digits[--first] = (char)('0' + (magnitude % 10));
        magnitude /= 10;
    } while (magnitude != 0);
    memcpy(bytes, digits + first, sizeof(digits) - first);
    return (int64_t)(sizeof(digits) - first);
}

// Writes as %f does, in exact arithmetic. Returns 0 unless the float is below 2^52 and its digits
// after the point fit in a word.
static int64_t write_fixed(const number *value, char *bytes) {
    int shift = UNIT_EXPONENT - (int)(value->bits << 1 >> (FRACTION_BITS + 1));
    if (shift <= 0 || value->precision == 0 || value->precision >= INTEGER_DIGITS) {
        return 0;
    }
    // Any float that needs a longer shift rounds to 0, as do zeros and subnormals with this one.
    shift = (int)least(shift, 127);
    uint64_t leading_bit = (uint64_t)1 << FRACTION_BITS;
    two_words significand = leading_bit | (value->bits & (leading_bit - 1));
    two_words one = (two_words)1 << shift;
    uint64_t scale = 1;
    for (int i = 0; i < value->precision; i++) {
        scale *= 10;
    }
    two_words scaled = (significand & (one - 1)) * scale;
    uint64_t is_odd = (uint64_t)(scaled >> shift) & 1;
    uint64_t fraction = (uint64_t)((scaled + (one / 2) - 1 + is_odd) >> shift);
    int64_t length = write_integer((uint64_t)(significand >> shift) + (fraction == scale), bytes);
    bytes[length] = '.';
    for (int i = value->precision; i > 0; i--, fraction /= 10) {
        bytes[length + i] = (char)('0' + (fraction % 10));
    }
    return length + 1 + value->precision;
}

static int64_t write_float(const number *value, locale_t plain, char *bytes, int64_t room) {
    char conversion = (char)value->conversion;
    int64_t written = conversion == 'f' ? write_fixed(value, bytes) : 0;
    if (written > 0) {
        return written;
    }
    const char *format = value->flag == '#' ? (char[]){'%', '#', '.', '*', conversion, '\0'}
                                            : (char[]){'%', '.', '*', conversion, '\0'};
    locale_t own = uselocale(plain);
    int length = snprintf(bytes, (size_t)least(room, INT32_MAX), format, value->precision,
                          fabs(value->real));
    uselocale(own);
    return greatest(length, 0);
}

// Widens what has been written to the width. Zeros go after the sign.
static int64_t pad(const number *value, char *bytes, int64_t sign_length, int64_t length) {
    if (value->width <= length) {
        return length;
    }
    bool has_zeros = value->flag == '0' && (!value->is_float || isfinite(value->real));
    int64_t position = has_zeros ? sign_length : 0;
    position = value->flag == '-' ? length : position;
    size_t missing = (size_t)(value->width - length);
    memmove(bytes + position + missing, bytes + position, (size_t)(length - position));
    memset(bytes + position, has_zeros ? '0' : ' ', missing);
    return value->width;
}

static int64_t write_number(const rt_string_place *place, char *bytes, int64_t room) {
    number value = number_at(place);
    bool is_signed = value.conversion != 'u';
    bool is_negative = is_signed && (int64_t)value.bits < 0;
    int64_t sign_length = is_negative || (is_signed && (value.flag == '+' || value.flag == ' '));
    bytes[0] = (char)(is_negative ? '-' : value.flag);
    char *digits = bytes + sign_length;
    int64_t length = value.is_float ? write_float(&value, *(const locale_t *)place->job, digits,
                                                  room - sign_length)
                                    : write_integer(is_negative ? -value.bits : value.bits, digits);
    return pad(&value, bytes, sign_length, sign_length + length);
}

int64_t wf_rt_format(rt_run *run, const rt_rows *arrays) {
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (plain == (locale_t)0) {
        run->status =
            rt_error(run->error, WF_RESOURCE_EXHAUSTED, "out of memory: cannot make a locale");
        return false;
    }
    int64_t succeeded =
        rt_make_strings(run, (rt_string_maker){measure_number, write_number, arrays,
                                               &arrays[RESULT], NULL, BYTE_CYCLES, &plain});
    freelocale(plain);
    return succeeded;
}
