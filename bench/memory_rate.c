// Prints the GB/s at which a plain loop on every CPU reads one array and writes another, again and
// again, so that they stay in whichever cache holds them. interfaces.py compiles it with OpenMP for
// the machine it runs on.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "bench/timing.h"

typedef unsigned line __attribute__((vector_size(64)));

static const double round_seconds = 0.015;

enum {
    ROUNDS = 3,
    HUGE_PAGE_BYTES = 2 << 20,
    // Reading and writing take turns this often, so that they overlap.
    LINES_PER_STEP = 32,
};

typedef struct sweep {
    line *source;
    line *destination;
    long steps;
    long reads;  // in each step
    long writes; // in each step
} sweep;

// With huge pages, as Weft asks for its own arrays.
static line *allocate_lines(long count) {
    size_t bytes = (count * sizeof(line) / HUGE_PAGE_BYTES + 1) * HUGE_PAGE_BYTES;
    line *lines = aligned_alloc(HUGE_PAGE_BYTES, bytes);
    if (lines == NULL) {
        fputs("memory_rate: out of memory\n", stderr);
        exit(EXIT_FAILURE);
    }
    madvise(lines, bytes, MADV_HUGEPAGE);
    return memset(lines, 1, bytes);
}

static void read_and_write(void *context) {
    const sweep plan = *(const sweep *)context;
#pragma omp parallel for schedule(static)
    for (long step = 0; step < plan.steps; step++) {
        const volatile line *source = plan.source + step * plan.reads;
        volatile line *destination = plan.destination + step * plan.writes;
        line last = {0};
        for (long i = 0; i < plan.reads; i++) {
            last = source[i];
        }
        for (long i = 0; i < plan.writes; i++) {
            destination[i] = last;
        }
    }
}

int main(int argc, char **argv) {
    double read = argc == 3 ? strtod(argv[1], NULL) : 0;
    double written = argc == 3 ? strtod(argv[2], NULL) : 0;
    if (!(read >= 0 && written >= 0 && read + written > 0)) {
        fputs("usage: memory_rate BYTES_READ BYTES_WRITTEN\n", stderr);
        return EXIT_FAILURE;
    }
    const double step_bytes = LINES_PER_STEP * sizeof(line);
    sweep plan = {.steps = lround(ceil((read + written) / step_bytes)),
                  .reads = lround(LINES_PER_STEP * read / (read + written))};
    plan.writes = LINES_PER_STEP - plan.reads;
    plan.source = allocate_lines(plan.steps * plan.reads);
    plan.destination = allocate_lines(plan.steps * plan.writes);
    double seconds = INFINITY;
    for (int round = 0; round < ROUNDS; round++) {
        seconds = fmin(seconds, median_seconds(read_and_write, &plan, round_seconds));
    }
    printf("%.1f\n", (double)plan.steps * step_bytes / seconds * 1e-9);
    free(plan.source);
    free(plan.destination);
    return EXIT_SUCCESS;
}
