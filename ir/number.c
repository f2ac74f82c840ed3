// The C library converts floats, under the "C" locale.
#include "ir/number.h"

#include <errno.h>
#include <float.h>
#include <inttypes.h>
#include <limits.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    LONGEST_FLOAT = 32, // "-1.7976931348623157e+308" with room to spare
    DECIMAL = 10,
    HEXADECIMAL = 16,
    BASE64_BITS = 6,
};

static const char NAN_PREFIX[] = "nan_";
static const char BASE64[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

static locale_t new_plain_locale(ir_context *context) {
    locale_t locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (locale == (locale_t)0) {
        ir_fail(context, WF_RESOURCE_EXHAUSTED, "out of memory: cannot make a locale");
    }
    return locale;
}

static uint64_t read_float(const char *string, char **end, wf_dtype dtype, locale_t locale) {
    if (dtype == WF_FLOAT32) {
        return ir_bits_load(dtype, &(float){strtof_l(string, end, locale)}, 0);
    }
    return ir_bits_load(dtype, &(double){strtod_l(string, end, locale)}, 0);
}

static void print_float(ir_text *text, wf_dtype dtype, uint64_t bits) {
    double value = ir_bits_to_double(dtype, bits);
    if (isnan(value) && bits != ir_bits_from_double(dtype, NAN)) {
        ir_write(text, "%s%" PRIx64, NAN_PREFIX, bits);
        return;
    }
    char digits[LONGEST_FLOAT];
    locale_t plain = new_plain_locale(text->context);
    locale_t previous = uselocale(plain);
    // %g drops trailing zeros, so only a subnormal can need fewer digits than the dtype keeps.
    int precision = dtype == WF_FLOAT32 ? FLT_DIG : DBL_DIG;
    if (fabs(value) < (dtype == WF_FLOAT32 ? FLT_MIN : DBL_MIN)) {
        precision = 1;
    }
    do {
        snprintf(digits, sizeof(digits), "%.*g", precision, value);
    } while (precision++ < DBL_DECIMAL_DIG && read_float(digits, NULL, dtype, plain) != bits);
    uselocale(previous);
    freelocale(plain);
    ir_write(text, "%s", digits);
}

void ir_print_scalar(ir_text *text, wf_dtype dtype, uint64_t bits) {
    if (dtype == WF_BOOL) {
        ir_write(text, "%s", bits != 0 ? "true" : "false");
    } else if (dtype == WF_STRING) {
        ir_write(text, "\"\"");
    } else if (ir_dtype_is(dtype, IR_SIGNED)) {
        ir_write(text, "%" PRId64, ir_bits_to_integer(dtype, bits));
    } else if (ir_dtype_is(dtype, IR_UNSIGNED)) {
        ir_write(text, "%" PRIu64, bits);
    } else {
        print_float(text, dtype, bits);
    }
}

static bool parse_digits(const char *string, int base, uint64_t *value) {
    size_t length = strspn(string, base == DECIMAL ? "0123456789" : "0123456789abcdef");
    errno = 0;
    *value = strtoull(string, NULL, base);
    return length > 0 && string[length] == '\0' && errno == 0;
}

static bool parse_float(ir_context *context, const char *string, wf_dtype dtype, uint64_t *bits) {
    if (strncmp(string, NAN_PREFIX, strlen(NAN_PREFIX)) == 0) {
        return parse_digits(string + strlen(NAN_PREFIX), HEXADECIMAL, bits) &&
               *bits == ir_bits_load(dtype, bits, 0) && isnan(ir_bits_to_double(dtype, *bits));
    }
    char *end = NULL;
    locale_t plain = new_plain_locale(context);
    errno = 0;
    *bits = read_float(string, &end, dtype, plain);
    bool overflowed = errno == ERANGE && isinf(ir_bits_to_double(dtype, *bits));
    freelocale(plain);
    return end != string && *end == '\0' && !overflowed;
}

bool ir_parse_scalar(ir_context *context, const char *string, wf_dtype dtype, uint64_t *bits) {
    if (dtype == WF_BOOL) {
        *bits = strcmp(string, "true") == 0;
        return *bits != 0 || strcmp(string, "false") == 0;
    }
    if (ir_dtype_is(dtype, IR_FLOAT)) {
        return parse_float(context, string, dtype, bits);
    }
    bool is_negative = string[0] == '-';
    uint64_t magnitude = 0;
    bool is_number = parse_digits(string + is_negative, DECIMAL, &magnitude);
    *bits = ir_bits_from_integer(dtype, (int64_t)(is_negative ? 0 - magnitude : magnitude));
    return is_number && magnitude <= (is_negative ? ir_bits_lowest(dtype) : ir_bits_highest(dtype));
}

// Four characters hold three bytes.
static size_t base64_length(size_t size) {
    return (size + 2) / 3 * 4;
}

void ir_print_base64(ir_text *text, const void *bytes, size_t size) {
    size_t length = base64_length(size);
    text->bytes.items = ir_reserve(text->context, text->bytes.items, &text->bytes.capacity,
                                   text->bytes.count + length + 1, 1);
    char *next = text->bytes.items + text->bytes.count;
    memset(next, '=', length);
    next[length] = '\0';
    text->bytes.count += length;
    unsigned pending = 0;
    int pending_bits = 0;
    for (size_t i = 0; i < size; i++) {
        pending = (pending << CHAR_BIT) | ((const uint8_t *)bytes)[i];
        for (pending_bits += CHAR_BIT; pending_bits >= BASE64_BITS;) {
            pending_bits -= BASE64_BITS;
            *next++ = BASE64[(pending >> pending_bits) % (1U << BASE64_BITS)];
        }
    }
    if (pending_bits > 0) {
        *next = BASE64[(pending << (BASE64_BITS - pending_bits)) % (1U << BASE64_BITS)];
    }
}

bool ir_parse_base64(ir_context *context, const char *string, size_t size, void **bytes) {
    size_t length = strspn(string, BASE64);
    size_t padding = strspn(string + length, "=");
    if (string[length + padding] != '\0' || length + padding != base64_length(size) ||
        length * BASE64_BITS / CHAR_BIT != size) {
        return false;
    }
    uint8_t values[UCHAR_MAX + 1] = {0};
    for (uint8_t i = 0; BASE64[i] != '\0'; i++) {
        values[(uint8_t)BASE64[i]] = i;
    }
    uint8_t *next = ir_allocate(context, size, 1);
    *bytes = next;
    unsigned pending = 0;
    int pending_bits = 0;
    for (size_t i = 0; i < length; i++) {
        pending = (pending << BASE64_BITS) | values[(uint8_t)string[i]];
        pending_bits += BASE64_BITS;
        if (pending_bits >= CHAR_BIT) {
            pending_bits -= CHAR_BIT;
            *next++ = (uint8_t)(pending >> pending_bits);
        }
    }
    return true;
}
