// Reading numbers, against the C library, at each CPU level.
#include <fenv.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "runtime/routines/byte_vectors.h"
#include "runtime/routines/strings/number_text.h"
#include "runtime/run.h"
#include "tests/support/random_bits.h"
#include "tests/support/test.h"

enum {
    FIELDS = 20000,
    FIELD_BYTES = 48,
    FALLBACK = 77,
};

static const wf_dtype dtypes[] = {WF_FLOAT32, WF_FLOAT64, WF_INT32, WF_INT64, WF_UINT32, WF_UINT64};

static uint64_t library_bits(const char *text, wf_dtype dtype) {
    uint64_t bits = 0;
    char *end = NULL;
    if (dtype == WF_FLOAT32) {
        memcpy(&bits, &(float){strtof(text, &end)}, sizeof(float));
    } else if (dtype == WF_FLOAT64) {
        memcpy(&bits, &(double){strtod(text, &end)}, sizeof(double));
    } else {
        long double value = strtold(text, &end);
        bool is_signed = dtype == WF_INT32 || dtype == WF_INT64;
        int width = 8 * (int)wf_dtype_size(dtype);
        long double limit = ldexpl(1, width - is_signed);
        if (strpbrk(text, is_signed ? ".eEx" : ".eEx-") != NULL || value >= limit ||
            value < -limit) {
            return FALLBACK;
        }
        bits =
            (value < 0 ? (uint64_t)(int64_t)value : (uint64_t)value) & (UINT64_MAX >> (64 - width));
    }
    return end == text || end[strspn(end, " ")] != '\0' ? FALLBACK : bits;
}

static void assert_like_library(const char *const *texts, int64_t count) {
    static rt_string strings[FIELDS];
    static uint64_t results[FIELDS];
    rt_long_strings room = {0};
    _Alignas(RT_ALIGNMENT) char scratch[1024];
    for (int64_t i = 0; i < count; i++) {
        strings[i] = rt_string_of(&room, (rt_bytes){texts[i], (int64_t)strlen(texts[i])});
    }
    for (size_t trial = 0; trial < 2 * sizeof(dtypes) / sizeof(*dtypes); trial++) {
        wf_dtype dtype = dtypes[trial / 2];
        rt_run run = {.options = &(wf_run_options){0},
                      .scratch = scratch,
                      .scratch_bytes = sizeof(scratch),
                      .cpu_level = trial % 2 == 0 ? RT_CPU_BASELINE : rt_host_cpu_level()};
        rt_rows arrays[] = {{&(uint64_t){FALLBACK}, dtype, 1, 1},
                            {strings, WF_STRING, 1, count},
                            {results, dtype, 1, count}};
        assert_true(wf_rt_parse_numbers(&run, arrays));
        for (int64_t i = 0; i < count; i++) {
            uint64_t bits = 0;
            memcpy(&bits, (char *)results + (i * wf_dtype_size(dtype)), wf_dtype_size(dtype));
            if (bits != library_bits(texts[i], dtype)) {
                fail_msg("\"%s\" as %s gives %#" PRIx64, texts[i], wf_dtype_name(dtype), bits);
            }
        }
    }
}

static void assert_for_random_fields(void (*write)(char *field, uint64_t *random)) {
    static char fields[FIELDS][FIELD_BYTES];
    static const char *texts[FIELDS];
    uint64_t random = 1;
    for (int i = 0; i < FIELDS; i++) {
        write(fields[i], &random);
        texts[i] = fields[i];
    }
    assert_like_library(texts, FIELDS);
}

static void write_decimal(char *field, uint64_t *random) {
    int length = 1 + (int)(random_bits(random) % 22);
    int point = (int)(random_bits(random) % 30);
    field += random_bits(random) % 2 == 0 ? sprintf(field, "-") : 0;
    for (int i = 0; i < length; i++) {
        *field++ = (char)(i == point ? '.' : '0' + (random_bits(random) % 10));
    }
    *field = '\0';
    if (random_bits(random) % 4 == 0) {
        sprintf(field, "e%d", (int)(random_bits(random) % 100) - 50);
    }
}

static void write_near_a_tie(char *field, uint64_t *random) {
    double tie = ldexp((double)((random_bits(random) >> 39) | (1 << 24) | 1),
                       (int)(random_bits(random) % 56) - 28);
    sprintf(field, "%.*g", 14 + (int)(random_bits(random) % 7), tie);
}

static void write_jumble(char *field, uint64_t *random) {
    static const char bytes[] = "0011299..--+e x/:\xae\xb0";
    int length = (int)(random_bits(random) % 7);
    for (int i = 0; i < length; i++) {
        field[i] = bytes[random_bits(random) % (sizeof(bytes) - 1)];
    }
    field[length] = '\0';
}

TEST(decimals_are_correctly_rounded) {
    assert_for_random_fields(write_decimal);
    assert_for_random_fields(write_near_a_tie);
}

TEST(only_whole_numbers_are_read) {
    assert_for_random_fields(write_jumble);
}

TEST(extremes_are_read) {
    const char *texts[] = {"2147483647",
                           "2147483648",
                           "-2147483648",
                           "-2147483649",
                           "4294967295",
                           "4294967296",
                           "-0",
                           "9007199254740993",
                           "9223372036854775807",
                           "9223372036854775808",
                           "-9223372036854775808",
                           "-9223372036854775809",
                           "18446744073709551615",
                           "18446744073709551616",
                           "1e400",
                           "-1e-400",
                           "4.9e-324",
                           "1.4e-45",
                           "3.4028235e38",
                           "3.4028236e38",
                           "0X1.8P-1074",
                           "-0x.Fp3",
                           "0e0",
                           "1e99999999999999999999",
                           "1e-99999999999999999999",
                           "-Infinity",
                           "inf",
                           "infinit"};
    assert_like_library(texts, sizeof(texts) / sizeof(*texts));
}

TEST(a_digit_far_along_breaks_a_tie) {
    static char texts[3][3000];
    sprintf(texts[0], "9007199254740993.%02000d", 0);
    sprintf(texts[1], "9007199254740993.%02000d", 1);
    sprintf(texts[2], "0.%02000de2003", 125);
    assert_like_library((const char *[]){texts[0], texts[1], texts[2]}, 3);
}

TEST(the_callers_rounding_mode_is_ignored) {
    const char text[] = "0.1000000000000000000000001";
    uint64_t bits = 0;
    fesetround(FE_DOWNWARD);
    bool is_read = rt_read_number(NULL, (rt_bytes){text, sizeof(text) - 1}, WF_FLOAT64, &bits);
    assert_int_equal(fegetround(), FE_DOWNWARD);
    fesetround(FE_TONEAREST);
    assert_true(is_read);
    assert_int_equal(bits, 0x3fb999999999999a);
}

TEST(no_load_leaves_the_page_of_a_field) {
    char *pages = mmap(NULL, 3UL * RT_PAGE_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    char *page = pages + RT_PAGE_BYTES;
    assert_int_equal(mprotect(page, RT_PAGE_BYTES, PROT_READ | PROT_WRITE), 0);
    const char *first = memcpy(page, "123456789012345", 16);
    const char *last = memcpy(page + RT_PAGE_BYTES - 3, "-7", 3);
    assert_like_library((const char *[]){first, first + 14, last, last + 2}, 4);
    munmap(pages, 3UL * RT_PAGE_BYTES);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(decimals_are_correctly_rounded),
        cmocka_unit_test(only_whole_numbers_are_read),
        cmocka_unit_test(extremes_are_read),
        cmocka_unit_test(a_digit_far_along_breaks_a_tie),
        cmocka_unit_test(the_callers_rounding_mode_is_ignored),
        cmocka_unit_test(no_load_leaves_the_page_of_a_field),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
