// Time and peak memory for splitting lines of numbers and summing each line, at two sizes of text,
// however unevenly the text is spread.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <weft/weft.h>

#include "bench/timing.h"

enum {
    FIELDS = 1000 * 1000,
    GROWTH = 10,
    FIELDS_PER_LINE = 10,
    FIELD_BYTES = sizeof("123.456,") - 1,
    RUNS = 7,
    ALIGNMENT = 64,
};

typedef struct spread {
    const char *name;
    double in_first_line; // the part of the text that the first line has
    bool is_one_field;    // whether that line is one string of digits, and not a row of many
} spread;

static const spread spreads[] = {
    {"even", 0, false}, {"90% in one row", 0.9, false}, {"90% in one field", 0.9, true}};

typedef struct meter {
    size_t bytes;
    size_t peak;
} meter;

static void *allocate(void *context, size_t bytes) {
    meter *used = context;
    used->bytes += bytes;
    used->peak = used->bytes > used->peak ? used->bytes : used->peak;
    return aligned_alloc(ALIGNMENT, ((bytes / ALIGNMENT) + 1) * ALIGNMENT);
}

static void release(void *context, void *block, size_t bytes) {
    ((meter *)context)->bytes -= bytes;
    free(block);
}

static wf_array make_lines(spread how, int64_t fields) {
    int64_t first = FIELDS_PER_LINE + llround(how.in_first_line * (double)fields);
    int64_t count = 1 + ((fields - first) / FIELDS_PER_LINE);
    wf_array lines;
    wf_error error;
    wf_array_allocate_strings(&lines, WF_SHAPE(count), (size_t)fields * FIELD_BYTES, &error);
    expect_success(&error);
    char *text = lines.data;
    for (int64_t field = 0; field < fields; field++) {
        bool is_joined = how.is_one_field && field < first;
        memcpy(text + (field * FIELD_BYTES), is_joined ? "00000000" : "123.456,", FIELD_BYTES);
    }
    for (int64_t line = 1; line <= count; line++) {
        lines.offsets[line] = (first + ((line - 1) * FIELDS_PER_LINE)) * FIELD_BYTES;
        text[lines.offsets[line] - 1] = '7';
    }
    return lines;
}

static double time_run(const wf_program *program, const wf_array *lines,
                       const wf_run_options *options) {
    wf_array sums = {0};
    wf_error error;
    struct timespec start;
    struct timespec end;
    clock_gettime(CLOCK_MONOTONIC, &start);
    wf_run(program, lines, 1, &sums, 1, options, &error);
    clock_gettime(CLOCK_MONOTONIC, &end);
    expect_success(&error);
    wf_array_release(&sums);
    return ((double)(end.tv_sec - start.tv_sec) * 1e3) +
           ((double)(end.tv_nsec - start.tv_nsec) / 1e6);
}

static void measure(const wf_program *program, spread how, int64_t fields) {
    wf_array lines = make_lines(how, fields);
    meter used = {0};
    time_run(program, &lines,
             &(wf_run_options){.allocator = &(wf_allocator){allocate, release, &used}});
    double best = INFINITY;
    for (int run = 0; run < RUNS; run++) {
        best = fmin(best, time_run(program, &lines, NULL));
    }
    printf("%-18s %8.0f %8.2f %8.1f\n", how.name, (double)fields * FIELD_BYTES / 1e6, best,
           (double)used.peak / 1e6);
    wf_array_release(&lines);
}

int main(void) {
    wf_graph *graph = wf_graph_new();
    wf_tensor *fields =
        wf_strings_split(wf_input(graph, "lines", WF_STRING, "n"), wf_string(graph, ","), -1);
    wf_output("sums",
              wf_reduce_sum(wf_string_to_number(fields, WF_FLOAT32, NULL), WF_AXES(1), NULL));
    wf_error error;
    wf_program *program = wf_compile(graph, NULL, &error);
    wf_graph_free(graph);
    expect_success(&error);
    printf("%-18s %8s %8s %8s\n", "spread", "text MB", "best ms", "peak MB");
    for (size_t i = 0; i < sizeof(spreads) / sizeof(*spreads); i++) {
        measure(program, spreads[i], FIELDS);
        measure(program, spreads[i], (int64_t)GROWTH * FIELDS);
    }
    wf_program_free(program);
    return EXIT_SUCCESS;
}
