// Reading numbers, against the C library: one at a time, in the batches of the routine, and as the
// text form's scalars, which must also print as text that reads back as the same bits.
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "ir/number.h"
#include "runtime/routines/strings/number_text.h"
#include "runtime/run.h"
#include "tests/fuzz/fuzz.h"

enum {
    // Enough for a whole vector of them, and a tail.
    BATCH = 5,
    FALLBACK = 77,
};

static uint64_t mask_of(wf_dtype dtype) {
    return UINT64_MAX >> (64 - (8 * wf_dtype_size(dtype)));
}

static bool library_reads_integer(const char *text, wf_dtype dtype, uint64_t *bits, char **end) {
    int spare_bits = 64 - (8 * (int)wf_dtype_size(dtype));
    errno = 0;
    if (ir_dtype_is(dtype, IR_SIGNED)) {
        int64_t value = strtoll(text, end, 10);
        *bits = (uint64_t)value & mask_of(dtype);
        return errno == 0 && value <= INT64_MAX >> spare_bits && value >= INT64_MIN >> spare_bits;
    }
    *bits = strtoull(text, end, 10);
    return errno == 0 && *bits <= mask_of(dtype) && strchr(text, '-') == NULL;
}

// The library gives a NaN a payload, which Weft doesn't.
static bool library_reads(const fuzz_input *text, wf_dtype dtype, uint64_t *bits) {
    char *end = NULL;
    *bits = 0;
    if (dtype == WF_FLOAT32) {
        float value = strtof(text->data, &end);
        value = isnan(value) ? copysignf(NAN, value) : value;
        memcpy(bits, &value, sizeof(value));
    } else if (dtype == WF_FLOAT64) {
        double value = strtod(text->data, &end);
        value = isnan(value) ? copysign(NAN, value) : value;
        memcpy(bits, &value, sizeof(value));
    } else if (!library_reads_integer(text->data, dtype, bits, &end)) {
        return false;
    }
    return end != text->data && end + strspn(end, " \t\n\v\f\r") == text->data + text->size;
}

static void check_batch(rt_bytes input, wf_dtype dtype, uint64_t expected) {
    _Alignas(RT_ALIGNMENT) char scratch[1024];
    rt_run run = {.options = &(wf_run_options){0},
                  .scratch = scratch,
                  .scratch_bytes = sizeof(scratch),
                  .cpu_level = rt_host_cpu_level()};
    rt_string strings[BATCH];
    uint64_t results[BATCH];
    for (size_t i = 0; i < BATCH; i++) {
        strings[i] = rt_short_string(input);
    }
    rt_rows arrays[] = {{&(uint64_t){FALLBACK}, dtype, 1, 1},
                        {strings, WF_STRING, 1, BATCH},
                        {results, dtype, 1, BATCH}};
    wf_rt_parse_numbers(&run, arrays);
    for (int64_t i = 0; i < BATCH; i++) {
        uint64_t bits = 0;
        memcpy(&bits, (char *)results + (i * wf_dtype_size(dtype)), wf_dtype_size(dtype));
        fuzz_expect(bits == expected, "as %s, a batch gives %" PRIx64 ", not %" PRIx64,
                    wf_dtype_name(dtype), bits, expected);
    }
}

static void check_scalar(ir_context *arena, const fuzz_input *text, wf_dtype dtype) {
    uint64_t bits = 0;
    uint64_t expected = 0;
    if (strlen(text->data) != text->size || !ir_parse_scalar(arena, text->data, dtype, &bits)) {
        return;
    }
    if (strchr(text->data, '(') == NULL && library_reads(text, dtype, &expected)) {
        fuzz_expect((bits & mask_of(dtype)) == expected,
                    "as %s, the text form reads %" PRIx64 ", not %" PRIx64, wf_dtype_name(dtype),
                    bits, expected);
    }
    ir_text printed = {arena};
    ir_print_scalar(&printed, dtype, bits);
    fuzz_expect(ir_parse_scalar(arena, ir_text_string(&printed), dtype, &expected) &&
                    bits == expected,
                "as %s, \"%s\" does not read back", wf_dtype_name(dtype), ir_text_string(&printed));
}

static void check(rt_bytes input) {
    static const wf_dtype dtypes[] = {WF_FLOAT32, WF_FLOAT64, WF_INT32,
                                      WF_INT64,   WF_UINT32,  WF_UINT64};
    static fuzz_input text;
    fuzz_set(&text, input);
    ir_context *arena = ir_context_new();
    for (size_t i = 0; i < IR_COUNT(dtypes); i++) {
        uint64_t expected = 0;
        uint64_t bits = 0;
        bool is_number = library_reads(&text, dtypes[i], &expected);
        bool is_read = rt_read_number(NULL, input, dtypes[i], &bits);
        fuzz_expect(is_read == is_number && (!is_read || (bits & mask_of(dtypes[i])) == expected),
                    "as %s, Weft reads %d, %" PRIx64 " and the library %d, %" PRIx64,
                    wf_dtype_name(dtypes[i]), is_read, bits, is_number, expected);
        check_batch(input, dtypes[i], is_number ? expected : FALLBACK);
        check_scalar(arena, &text, dtypes[i]);
        if (is_number && dtypes[i] == WF_FLOAT64) {
            fuzz_reach(FUZZ_PARSED);
        }
    }
    ir_context_free(arena);
}

static void make_seeds(fuzz_seeds *seeds) {
    char numbers[] = "0|-0|+7| 12\t|-1.5|.5|5.|1e10|1.25E-7|2147483647|-2147483648|4294967295|"
                     "9223372036854775807|-9223372036854775808|18446744073709551615|16777217|"
                     "9007199254740993|3.4028235677973366e38|1.7976931348623158e308|7.006492e-46|"
                     "2.4703282292062327e-324|2.2250738585072011e-308|0.000001234567|0x1.8p+1|"
                     "0X.Fp-1074|0x1.000001p0|0x1.fffffffffffff8p1023|inf|-Infinity|nan|NAN(a_1)|"
                     "nan_7fc00001|nan_fff8000000000001";
    for (char *rest = numbers; rest != NULL;) {
        fuzz_add_seed(seeds, fuzz_text(strsep(&rest, "|")));
    }
}

// Halfway between two floats, where only the last of many digits decides the rounding.
static void write_tie(fuzz_input *input) {
    double near = strtod(input->data, NULL);
    long double tie = fuzz_one_in(2) ? ((long double)near + nextafter(near, 0)) / 2
                                     : ((long double)(float)near + nextafterf((float)near, 0)) / 2;
    int digits = (int)fuzz_below(fuzz_one_in(4) ? 800 : 30);
    input->size = (size_t)snprintf(input->data, FUZZ_MOST_BYTES, fuzz_one_in(8) ? "%.*La" : "%.*Le",
                                   digits, tie);
}

static bool mutate(fuzz_input *input, const fuzz_seeds *seeds) {
    size_t start = fuzz_below(input->size + 1);
    char digit = (char)('0' + fuzz_below(10));
    switch (fuzz_below(6)) {
    case 0:
        write_tie(input);
        return true;
    case 1:
    case 2:
        return fuzz_mutate_tokens(input, seeds);
    default:
        return fuzz_replace(input, start, start < input->size && fuzz_one_in(2),
                            (rt_bytes){&digit, 1});
    }
}

const fuzz_target fuzz_numbers = {"numbers", make_seeds, mutate, check};
