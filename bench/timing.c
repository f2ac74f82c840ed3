#include "bench/timing.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

// Shorter calls are timed in batches, since reading the clock takes tens of nanoseconds.
static const double least_sample_seconds = 20e-6;

enum {
    MAX_SAMPLES = 4096
};

void expect_success(const wf_error *error) {
    if (error->code != WF_OK) {
        fprintf(stderr, "%s\n", error->message);
        exit(EXIT_FAILURE);
    }
}

double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static int compare_doubles(const void *left, const void *right) {
    double a = *(const double *)left;
    double b = *(const double *)right;
    return (a > b) - (a < b);
}

double median_seconds(void (*call)(void *context), void *context, double seconds) {
    static double samples[MAX_SAMPLES];
    size_t count = 0;
    int batch = 1;
    double before = seconds_now();
    double deadline = before + seconds;
    do {
        for (int i = 0; i < batch; i++) {
            call(context);
        }
        double after = seconds_now();
        samples[count++] = (after - before) / batch;
        batch *= after - before < least_sample_seconds ? 2 : 1;
        before = after;
    } while (before < deadline && count < MAX_SAMPLES);
    qsort(samples, count, sizeof(*samples), compare_doubles);
    return samples[(count - 1) / 2];
}
