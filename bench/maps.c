// Times each map in map_cases.c beside the same work batched by hand, and checks that they agree.
#include <getopt.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bench/map_cases.h"
#include "bench/timing.h"

static const char usage[] = "usage: map_bench [--dynamic] [--rounds N] [NAME...]\n"
                            "  --dynamic   Leave each map's length symbolic\n"
                            "  --rounds N  Keep each form's best of N rounds (default 3). With 0, "
                            "only check the results.\n";

static const double round_seconds = 0.2;
// The two forms may sum in different orders, or stop an iteration one step apart.
static const double tolerance = 1e-4;

enum {
    DEFAULT_ROUNDS = 3,
    SHAPE_TEXT_BYTES = WF_MAX_RANK * sizeof("9223372036854775807, "),
    INPUT_COUNT = 2,
    USAGE_STATUS = 2,
};

typedef struct settings {
    bool is_dynamic;
    long rounds;
    bool wants_help;
} settings;

// One way of writing a case.
typedef struct form {
    wf_program *program;
    const wf_array *inputs;
    wf_array output;
    double seconds;
} form;

static wf_array random_floats(wf_shape shape) {
    wf_array array;
    wf_error error;
    wf_array_allocate(&array, WF_FLOAT32, shape, &error);
    expect_success(&error);
    unsigned short seed[] = {1, 2, (unsigned short)shape.sizes[0]};
    for (int64_t i = 0, count = wf_array_count(&array); i < count; i++) {
        ((float *)array.data)[i] = (float)erand48(seed);
    }
    return array;
}

static wf_tensor *declare(wf_graph *graph, const char *name, wf_shape shape, bool is_dynamic) {
    char sizes[SHAPE_TEXT_BYTES] = "";
    for (int axis = 0; axis < shape.rank; axis++) {
        size_t length = strlen(sizes);
        snprintf(sizes + length, sizeof(sizes) - length, "%s%" PRId64, axis > 0 ? ", " : "",
                 shape.sizes[axis]);
        if (axis == 0 && is_dynamic) {
            snprintf(sizes, sizeof(sizes), "n");
        }
    }
    return wf_input(graph, name, WF_FLOAT32, sizes);
}

static void run(void *context) {
    form *written = context;
    wf_error error;
    wf_run(written->program, written->inputs, INPUT_COUNT, &written->output, 1, NULL, &error);
    expect_success(&error);
}

static form compile(const map_case *work, bool is_mapped, bool is_dynamic) {
    wf_graph *graph = wf_graph_new();
    wf_tensor *x = declare(graph, "x", work->x, is_dynamic);
    wf_tensor *w = declare(graph, "w", work->w, false);
    wf_output("y", is_mapped ? wf_map_fn(work->body, x, &(wf_map_options){.context = w})
                             : work->batched(x, w));
    wf_error error;
    form written = {wf_compile(graph, NULL, &error), .seconds = INFINITY};
    wf_graph_free(graph);
    expect_success(&error);
    return written;
}

static bool agree(const wf_array *a, const wf_array *b) {
    bool is_same = a->shape.rank == b->shape.rank &&
                   memcmp(a->shape.sizes, b->shape.sizes, sizeof(a->shape.sizes)) == 0;
    for (int64_t i = 0, count = wf_array_count(a); is_same && i < count; i++) {
        double first = ((const float *)a->data)[i];
        double second = ((const float *)b->data)[i];
        is_same = fabs(first - second) <= tolerance * fabs(second);
    }
    return is_same;
}

// Prints the case's row, and returns whether its forms agree.
static bool compare(const map_case *work, settings chosen) {
    printf("%-16s", work->name);
    fflush(stdout);
    wf_array inputs[INPUT_COUNT] = {random_floats(work->x), random_floats(work->w)};
    form mapped = compile(work, true, chosen.is_dynamic);
    form batched = compile(work, false, chosen.is_dynamic);
    mapped.inputs = batched.inputs = inputs;
    run(&mapped);
    run(&batched);
    bool agrees = agree(&mapped.output, &batched.output);
    for (long round = 0; agrees && round < chosen.rounds; round++) {
        mapped.seconds = fmin(mapped.seconds, median_seconds(run, &mapped, round_seconds));
        batched.seconds = fmin(batched.seconds, median_seconds(run, &batched, round_seconds));
    }
    if (agrees && chosen.rounds > 0) {
        printf("%12.1f%12.1f%8.2f\n", mapped.seconds * 1e6, batched.seconds * 1e6,
               mapped.seconds / batched.seconds);
    } else {
        puts(agrees ? "the results agree" : "THE RESULTS DIFFER");
    }
    wf_program_free(mapped.program);
    wf_program_free(batched.program);
    wf_array_release(&mapped.output);
    wf_array_release(&batched.output);
    wf_array_release(&inputs[0]);
    wf_array_release(&inputs[1]);
    return agrees;
}

static bool parse_options(int count, char **arguments, settings *chosen) {
    static const struct option known[] = {{"dynamic", no_argument, NULL, 'd'},
                                          {"rounds", required_argument, NULL, 'r'},
                                          {"help", no_argument, NULL, 'h'},
                                          {0}};
    for (int letter = 0; (letter = getopt_long(count, arguments, "", known, NULL)) != -1;) {
        if (letter == 'd') {
            chosen->is_dynamic = true;
        } else if (letter == 'h') {
            chosen->wants_help = true;
        } else if (letter == 'r') {
            char *end = NULL;
            chosen->rounds = strtol(optarg, &end, 10);
            if (end == optarg || *end != '\0' || chosen->rounds < 0) {
                return false;
            }
        } else {
            return false;
        }
    }
    return true;
}

static const map_case *case_named(const char *name) {
    for (size_t i = 0; i < map_case_count; i++) {
        if (strcmp(map_cases[i].name, name) == 0) {
            return &map_cases[i];
        }
    }
    return NULL;
}

static void print_usage(FILE *file) {
    fprintf(file, "%sThe names are:", usage);
    for (size_t i = 0; i < map_case_count; i++) {
        fprintf(file, " %s", map_cases[i].name);
    }
    fputc('\n', file);
}

int main(int count, char **arguments) {
    settings chosen = {.rounds = DEFAULT_ROUNDS};
    bool is_understood = parse_options(count, arguments, &chosen);
    for (int i = optind; i < count; i++) {
        is_understood &= case_named(arguments[i]) != NULL;
    }
    if (!is_understood || chosen.wants_help) {
        print_usage(is_understood ? stdout : stderr);
        return is_understood ? EXIT_SUCCESS : USAGE_STATUS;
    }
    if (chosen.rounds > 0) {
        printf("%-16s%12s%12s%8s\n", "body", "map us", "batched us", "ratio");
    }
    bool all_agree = true;
    size_t name_count = (size_t)(count - optind);
    for (size_t i = 0; i < (name_count > 0 ? name_count : map_case_count); i++) {
        all_agree &=
            compare(name_count > 0 ? case_named(arguments[optind + i]) : &map_cases[i], chosen);
    }
    return all_agree ? EXIT_SUCCESS : EXIT_FAILURE;
}
