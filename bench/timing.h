// What the benchmarks in C share.
#ifndef BENCH_TIMING_H
#define BENCH_TIMING_H

#include <weft/runtime.h>

// Prints the message and exits, if the error is one.
void expect_success(const wf_error *error);

double seconds_now(void);

// Calls the function for about `seconds`, and returns the median time of a call.
double median_seconds(void (*call)(void *context), void *context, double seconds);

#endif
