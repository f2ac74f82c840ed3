// Fields are read in batches where the processor has a form for that. Those that it leaves go to
// rt_read_number().
#include "runtime/routines/strings/parse_numbers.h"

#include <string.h>

#include "runtime/routines/strings/each.h"
#include "runtime/routines/strings/number_text.h"

enum {
    FALLBACKS,
    STRINGS,
    RESULT
};

enum {
    FIELD_CYCLES = 8
};

static void store_number(char *result, uint64_t bits, int64_t width) {
    if (width == sizeof(uint32_t)) {
        memcpy(result, &bits, sizeof(uint32_t));
    } else {
        memcpy(result, &bits, sizeof(bits));
    }
}

static uint64_t fallback_at(const rt_rows *fallbacks, int64_t row, int64_t index, int64_t width) {
    if (width == sizeof(uint64_t) || fallbacks->length == 0) {
        return (uint64_t)rt_int64_at(fallbacks, row, index);
    }
    uint32_t bits = 0;
    const char *items = rt_row_of(fallbacks, row, width);
    memcpy(&bits, items + (least(index, fallbacks->length - 1) * width), sizeof(bits));
    return bits;
}

static void parse_span(const rt_string_span *span) {
    rt_batch_parser *parse_batch = *(rt_batch_parser *const *)span->job;
    wf_dtype dtype = (wf_dtype)span->arrays[RESULT].dtype;
    int64_t width = (int64_t)wf_dtype_size(dtype);
    const rt_string *strings = rt_row_of(&span->arrays[STRINGS], span->row, sizeof(rt_string));
    char *results = rt_row_of(&span->arrays[RESULT], span->row, width);
    for (int64_t start = span->start; start < span->end; start += RT_FIELD_BATCH) {
        int64_t count = least(RT_FIELD_BATCH, span->end - start);
        uint64_t left = parse_batch != NULL ? parse_batch(strings + start, count, dtype, width,
                                                          results + (start * width))
                                            : UINT64_MAX >> (RT_FIELD_BATCH - count);
        for (; left != 0; left &= left - 1) {
            int64_t index = start + __builtin_ctzll(left);
            uint64_t bits = 0;
            if (strings[index] == 0 ||
                !rt_read_number(span->run, rt_bytes_of_string(strings[index]), dtype, &bits)) {
                bits = fallback_at(&span->arrays[FALLBACKS], span->row, index, width);
            }
            store_number(results + (index * width), bits, width);
        }
    }
}

int64_t wf_rt_parse_numbers(rt_run *run, const rt_rows *arrays) {
    rt_batch_parser *parse_batch =
        RT_AVX2_OR(run->cpu_level, rt_parse_batch_with_avx2, (rt_batch_parser *)NULL);
    return rt_for_each_string(run, (rt_string_work){parse_span, arrays, &arrays[RESULT],
                                                    .byte_cycles = FIELD_CYCLES,
                                                    .job = (void *)&parse_batch});
}
