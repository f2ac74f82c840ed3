// Small random graphs with their inputs. Every float in them is a whole number, small enough that
// sums are exact in any order, so all correct ways to run a graph give equal results.
#ifndef TESTS_SUPPORT_RANDOM_PROGRAM_H
#define TESTS_SUPPORT_RANDOM_PROGRAM_H

#include <weft/weft.h>

enum {
    RANDOM_MAX_INPUTS = 128,
    RANDOM_MAX_OUTPUTS = 3
};

typedef struct random_program {
    wf_graph *graph;
    wf_array inputs[RANDOM_MAX_INPUTS];
    size_t input_count;
    wf_shape output_shapes[RANDOM_MAX_OUTPUTS];
    size_t output_count;
} random_program;

typedef enum random_style {
    RANDOM_OPERATIONS,
    RANDOM_CONTROL, // mostly maps, branches and loops, inside each other
    // The same inputs and results as that, for the same seed, from as few loops as can be.
    RANDOM_PLAIN_CONTROL,
} random_style;

void random_program_make(random_program *program, uint64_t seed, random_style style);
void random_program_free(random_program *program);

#endif
