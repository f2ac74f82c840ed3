// A decimal of up to 19 digits with a modest exponent is rounded here, in exact integer arithmetic.
// Any other float goes to strtod(), rewritten without its point so that no locale can matter.
#include "runtime/routines/strings/number_text.h"

#include <fenv.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/integers.h"
#include "runtime/run.h"

enum {
    // The most decimal digits, and the greatest power of 5, that always fit in a word.
    MOST_EXACT_DIGITS = 19,
    MOST_EXACT_EXPONENT = 27,
    // No halfway point between two doubles has this many digits. So of those that follow, all that
    // matters is whether any is not 0.
    MOST_DECISIVE_DIGITS = 800,
    // For a prefix, a digit that stands for the rest, and an exponent.
    SPARE_CHARACTERS = 32,
};

// Larger exponents saturate, since no string has digits enough to make up for this one.
static const int64_t greatest_exponent = (int64_t)1 << 56;

__extension__ typedef unsigned __int128 two_words;

typedef struct reader {
    const char *at;
    const char *end;
    rt_run *run;
} reader;

// An unsigned float, as it is written.
typedef struct numeral {
    bool is_hexadecimal;
    reader digits; // with the point among them, if there is one
    int64_t count; // of the digits
    int64_t after_point;
    int64_t exponent;
    uint64_t value; // of the digits, if they are decimal and few enough
} numeral;

// Whether a loop over the text goes on. If the run abandons a huge one, it stops short of the end.
static inline bool has_more(const reader *text) {
    int64_t left = text->end - text->at;
    return left % RT_STRETCH != 0 || (left > 0 && (text->run == NULL || !rt_abandons(text->run)));
}

static bool is_digit(char byte) {
    return byte >= '0' && byte <= '9';
}

static char lower_case(char byte) {
    return (char)(byte >= 'A' && byte <= 'Z' ? byte - 'A' + 'a' : byte);
}

static bool is_letter_up_to(char byte, char last) {
    return lower_case(byte) >= 'a' && lower_case(byte) <= last;
}

// Steps over the word, which is in lower case, if it comes next in either case.
static inline bool accept(reader *text, const char *word) {
    const char *at = text->at;
    for (; *word != '\0'; word++, at++) {
        if (at == text->end || lower_case(*at) != *word) {
            return false;
        }
    }
    text->at = at;
    return true;
}

static bool read_minus(reader *text) {
    return !accept(text, "+") && accept(text, "-");
}

// Reads the rest as decimal digits. Returns false if it isn't, and sets `overflows` if they do.
static bool read_magnitude(reader text, uint64_t *magnitude, bool *overflows) {
    *magnitude = 0;
    bool is_empty = text.at == text.end;
    for (; has_more(&text) && is_digit(*text.at); text.at++) {
        *overflows |= __builtin_mul_overflow(*magnitude, 10, magnitude);
        *overflows |= __builtin_add_overflow(*magnitude, *text.at - '0', magnitude);
    }
    return !is_empty && text.at == text.end;
}

static inline int64_t read_digits(reader *text, numeral *number) {
    const char *start = text->at;
    for (; has_more(text) &&
           (is_digit(*text->at) || (number->is_hexadecimal && is_letter_up_to(*text->at, 'f')));
         text->at++) {
        number->value = (number->value * 10) + (uint64_t)(*text->at - '0');
    }
    return text->at - start;
}

static bool read_numeral(reader text, numeral *number) {
    *number = (numeral){.is_hexadecimal = accept(&text, "0x")};
    number->digits = text;
    number->count = read_digits(&text, number);
    number->after_point = accept(&text, ".") ? read_digits(&text, number) : 0;
    number->count += number->after_point;
    number->digits.end = text.at;
    if (number->count == 0 || !accept(&text, number->is_hexadecimal ? "p" : "e")) {
        return number->count > 0 && text.at == text.end;
    }
    int64_t sign = read_minus(&text) ? -1 : 1;
    uint64_t magnitude = 0;
    bool overflows = false;
    bool is_valid = read_magnitude(text, &magnitude, &overflows);
    overflows |= magnitude > (uint64_t)greatest_exponent;
    number->exponent = sign * (overflows ? greatest_exponent : (int64_t)magnitude);
    return is_valid;
}

static uint64_t power_of_five(int64_t exponent) {
    uint64_t power = 1;
    for (uint64_t square = 5; exponent > 0; exponent >>= 1, square *= square) {
        power *= (exponent & 1) != 0 ? square : 1;
    }
    return power;
}

static double power_of_two(int64_t exponent) {
    uint64_t bits = (uint64_t)(1023 + exponent) << 52;
    double power = 0;
    memcpy(&power, &bits, sizeof(power));
    return power;
}

// digits * 10^exponent. The exact value is cut to 62 or 63 bits, whose lowest is set if any were
// lost, and so converting those rounds as the whole would.
static double round_exactly(uint64_t digits, int64_t exponent, wf_dtype dtype) {
    uint64_t power = power_of_five(llabs(exponent));
    uint64_t kept = 0;
    if (exponent >= 0) {
        two_words product = (two_words)digits * power;
        int excess = bit_length((uint64_t)(product >> 63));
        kept = (uint64_t)(product >> excess);
        kept |= ((two_words)kept << excess) != product;
        exponent += excess;
    } else {
        int shift = 62 + bit_length(power) - bit_length(digits);
        two_words scaled = (two_words)digits << shift;
        kept = (uint64_t)(scaled / power);
        kept |= (two_words)kept * power != scaled;
        exponent -= shift;
    }
    double rounded = dtype == WF_FLOAT32 ? (float)(int64_t)kept : (double)(int64_t)kept;
    return rounded * power_of_two(exponent);
}

static void write_without_point(const numeral *number, char *text) {
    char *digits = stpcpy(text, number->is_hexadecimal ? "0x0" : "0");
    int64_t kept = 0;
    int64_t dropped = 0;
    bool drops_any = false;
    for (reader rest = number->digits; has_more(&rest); rest.at++) {
        char digit = *rest.at;
        if (digit == '.' || (digit == '0' && kept == 0)) {
            continue;
        }
        if (kept < MOST_DECISIVE_DIGITS) {
            digits[kept++] = digit;
        } else {
            dropped++;
            drops_any |= digit != '0';
        }
    }
    if (drops_any) {
        digits[kept++] = '1';
        dropped--;
    }
    int64_t shift = (dropped - number->after_point) * (number->is_hexadecimal ? 4 : 1);
    sprintf(digits + kept, "%c%" PRId64, number->is_hexadecimal ? 'p' : 'e',
            number->exponent + shift);
}

static double round_with_library(const numeral *number, wf_dtype dtype) {
    char text[MOST_DECISIVE_DIGITS + SPARE_CHARACTERS];
    write_without_point(number, text);
    // strtod() follows the x87 unit's rounding mode, which a run leaves as its caller had it.
    fenv_t callers;
    bool rounds_otherwise = fegetround() != FE_TONEAREST;
    if (rounds_otherwise) {
        fegetenv(&callers);
        fesetround(FE_TONEAREST);
    }
    double value = dtype == WF_FLOAT32 ? strtof(text, NULL) : strtod(text, NULL);
    if (rounds_otherwise) {
        fesetenv(&callers);
    }
    return value;
}

static bool is_nan_text(reader text) {
    if (!accept(&text, "nan")) {
        return false;
    }
    if (!accept(&text, "(")) {
        return text.at == text.end;
    }
    while (has_more(&text) &&
           (is_digit(*text.at) || is_letter_up_to(*text.at, 'z') || *text.at == '_')) {
        text.at++;
    }
    return accept(&text, ")") && text.at == text.end;
}

static bool read_unsigned_float(reader text, wf_dtype dtype, double *value) {
    numeral number;
    if (read_numeral(text, &number)) {
        int64_t exponent = number.exponent - number.after_point;
        bool is_short = !number.is_hexadecimal && number.count <= MOST_EXACT_DIGITS &&
                        llabs(exponent) <= MOST_EXACT_EXPONENT;
        *value = is_short ? round_exactly(number.value, exponent, dtype)
                          : round_with_library(&number, dtype);
        return true;
    }
    if (accept(&text, "infinity") || accept(&text, "inf")) {
        *value = INFINITY;
        return text.at == text.end;
    }
    *value = NAN;
    return is_nan_text(text);
}

static uint64_t float_bits(double value, wf_dtype dtype) {
    uint64_t bits = 0;
    if (dtype == WF_FLOAT32) {
        memcpy(&bits, &(float){(float)value}, sizeof(float));
    } else {
        memcpy(&bits, &value, sizeof(value));
    }
    return bits;
}

// Whether an integer dtype of 32 or 64 bits holds the number. An unsigned one takes no minus sign.
static bool integer_fits(wf_dtype dtype, bool is_negative, uint64_t magnitude) {
    switch (dtype) {
    case WF_INT32:
        return magnitude <= (uint64_t)INT32_MAX + is_negative;
    case WF_INT64:
        return magnitude <= (uint64_t)INT64_MAX + is_negative;
    case WF_UINT32:
        return !is_negative && magnitude <= UINT32_MAX;
    default:
        return !is_negative;
    }
}

bool rt_read_number(rt_run *run, rt_bytes text, wf_dtype dtype, uint64_t *bits) {
    if (text.length == 0) {
        return false;
    }
    reader rest = {text.data, text.data + text.length, run};
    while (has_more(&rest) && rt_is_space(*rest.at)) {
        rest.at++;
    }
    while (has_more(&rest) && rt_is_space(rest.end[-1])) {
        rest.end--;
    }
    bool is_negative = read_minus(&rest);
    if (dtype == WF_FLOAT32 || dtype == WF_FLOAT64) {
        double value = 0;
        bool is_valid = read_unsigned_float(rest, dtype, &value);
        *bits = float_bits(is_negative ? -value : value, dtype);
        return is_valid;
    }
    uint64_t magnitude = 0;
    bool overflows = false;
    bool is_valid = read_magnitude(rest, &magnitude, &overflows);
    *bits = is_negative ? -magnitude : magnitude;
    return is_valid && !overflows && integer_fits(dtype, is_negative, magnitude);
}
