// Small random graphs with their inputs. Whatever is summed in them is a whole number, small enough
// for the sum to be exact in any order, so all correct ways to run one give equal results.
#ifndef TESTS_DIFFERENTIAL_PROGRAM_H
#define TESTS_DIFFERENTIAL_PROGRAM_H

#include <weft/weft.h>

#include "tests/differential/choices.h"

enum {
    RANDOM_MAX_INPUTS = 192,
    RANDOM_MAX_OUTPUTS = 64
};

// Two correct numbers differ by at most `absolute` plus `relative` times the magnitude of either.
typedef struct tolerance {
    double relative;
    double absolute;
} tolerance;

typedef struct expected_output {
    bool has_shape;
    wf_shape shape; // in which WF_UNKNOWN_SIZE matches any size
    tolerance error;
} expected_output;

typedef enum planted_fault {
    FAULT_NONE,
    FAULT_POSSIBLE, // bad data, which no output may turn out to need
    FAULT_CERTAIN,  // bad data that an output needs
} planted_fault;

typedef struct random_program {
    wf_graph *graph;
    wf_array inputs[RANDOM_MAX_INPUTS];
    size_t input_count;
    expected_output outputs[RANDOM_MAX_OUTPUTS]; // one for each port
    size_t output_count;
    wf_store *store; // the variables before a run, or NULL
    const wf_named_callback *callbacks;
    size_t callback_count;
    planted_fault fault;
    bool has_loose_zeros; // whether the signs of zeros may depend on the order of operations
    bool has_plain_form;
    bool lacks_plain_form; // whatever that says: an effect in a body cannot be unrolled
    bool has_symbolic_sizes;
} random_program;

typedef enum random_form {
    RANDOM_USUAL,
    // The same inputs and results from simpler means, such as unrolled loops.
    RANDOM_PLAIN,
} random_form;

// `drawn` may be NULL.
void random_program_make(random_program *program, const recipe *source, random_form form,
                         choice_list *drawn);

// A program of dense steps that cannot fail, and that needs no store, callback or library.
void random_dense_program(random_program *program, uint64_t seed);

void random_program_free(random_program *program);

#endif
