// Running one graph at each CPU level, for tests of code that differs between them.
#ifndef TESTS_SUPPORT_CPU_LEVELS_H
#define TESTS_SUPPORT_CPU_LEVELS_H

#include <weft/weft.h>

enum {
    MAX_RUNNABLE_CPUS = 4
};

// The names of the levels that this machine can run, and NULL past the last one.
const char *runnable_cpu(int index);

// Compiles and runs the graph, with as many arrays as it has inputs and outputs.
wf_status run_on_cpu(const wf_graph *graph, const char *cpu, const wf_array *inputs,
                     wf_array *outputs);

// A new vector, with its values unset.
wf_array new_vector(wf_dtype dtype, int64_t count);

// Writes an element, from the form that ir_bits_load() reads it in.
void store_bits(wf_array *array, int64_t index, uint64_t bits);

#endif
