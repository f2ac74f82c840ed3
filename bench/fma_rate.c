// Prints the float32 GFLOP/s that all of the given number of threads reach together, on fused
// multiply-adds that never leave their registers. interfaces.py compiles it for the machine it runs
// on.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#ifdef __AVX512F__
#define LANES 16
#else
#define LANES 8
#endif

typedef float vector __attribute__((vector_size(LANES * sizeof(float))));

enum {
    // Enough independent sums to hide the latency of two units, and few enough for 16 registers.
    SUMS = 12,
    STEPS = 10 * 1000 * 1000,
    TRIALS = 30,
    MAX_THREADS = 1024
};

static void *multiply_and_add(void *unused) {
    // The compiler must neither know the operands nor drop the results.
    volatile vector opaque = {0};
    vector factor = opaque;
    vector sums[SUMS];
    for (int i = 0; i < SUMS; i++) {
        sums[i] = opaque;
    }
    for (int step = 0; step < STEPS; step++) {
        for (int i = 0; i < SUMS; i++) {
            sums[i] = (sums[i] * factor) + factor;
        }
    }
    for (int i = 0; i < SUMS; i++) {
        opaque = sums[i];
    }
    return unused;
}

static double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + ((double)now.tv_nsec * 1e-9);
}

int main(int argc, char **argv) {
    long count = argc == 2 ? strtol(argv[1], NULL, 10) : 0;
    if (count < 1 || count > MAX_THREADS) {
        fputs("usage: fma_rate THREADS\n", stderr);
        return EXIT_FAILURE;
    }
    double best = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        pthread_t threads[MAX_THREADS];
        double start = seconds_now();
        for (long i = 0; i < count; i++) {
            if (pthread_create(&threads[i], NULL, multiply_and_add, NULL) != 0) {
                fputs("fma_rate: cannot start a thread\n", stderr);
                return EXIT_FAILURE;
            }
        }
        for (long i = 0; i < count; i++) {
            pthread_join(threads[i], NULL);
        }
        double rate = 2.0 * LANES * SUMS * STEPS * (double)count / (seconds_now() - start);
        best = rate > best ? rate : best;
    }
    printf("%.1f\n", best * 1e-9);
    return EXIT_SUCCESS;
}
