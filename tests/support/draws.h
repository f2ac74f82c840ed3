// Building and reading random tensors in the `graph` of programs.h.
#ifndef TESTS_SUPPORT_DRAWS_H
#define TESTS_SUPPORT_DRAWS_H

#include "tests/support/programs.h"

// Floats from 0 up to 1 with the operation's seed, or without one if it is negative.
wf_tensor *seeded_uniform(wf_sizes shape, int64_t seed);

// Makes the tensor the one output of the graph, beside an input that nothing needs, and compiles.
const wf_program *compiled_draw(wf_tensor *tensor, const wf_compile_options *options);

// One run of such a program.
wf_array next_draw(const wf_program *program, const wf_run_options *options);

// The first run of the tensor. The graph is replaced by an empty one afterwards.
wf_array first_draw(wf_tensor *tensor);

double element_of(wf_array array, int64_t index);

// At how many positions two arrays of one size have the same value.
int64_t count_matches(wf_array a, wf_array b);

// Asserts that the counts could be those of equally likely outcomes.
#define assert_even_counts(counts, outcomes) check_even_counts(counts, outcomes, __FILE__, __LINE__)
void check_even_counts(const int64_t *counts, int outcomes, const char *file, int line);

#endif
