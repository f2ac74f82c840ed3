// Graphs that spend nearly all their time in one long phase, for the tests and the measurements of
// cancellation.
#ifndef TESTS_SUPPORT_LONG_PHASES_H
#define TESTS_SUPPORT_LONG_PHASES_H

#include <weft/weft.h>

// What the one input holds.
typedef enum phase_input {
    PHASE_FLOATS, // float32[n], in no order
    PHASE_IDS,    // int32[n], below PHASE_ID_COUNT
    PHASE_ZEROS,  // int32[n]
    PHASE_MATRIX, // float32[n, n], positive definite
    PHASE_WORDS,  // one string of letters and spaces
    PHASE_SPACES, // one string
    PHASE_DIGITS, // one string
} phase_input;

enum {
    PHASE_ID_COUNT = 1 << 20
};

typedef enum phase_order {
    PHASE_IN_ORDER, // the long phase is the first to read the input, from start to end
    PHASE_ANY_ORDER,
    PHASE_UNBROKEN, // it cannot be cancelled, and the docs give its limit
} phase_order;

typedef struct long_phase {
    const char *name;
    phase_input input;
    phase_order order;
    wf_tensor *(*build)(wf_tensor *x);
    bool is_unoptimized;
} long_phase;

// The last has no name.
extern const long_phase long_phases[];

// NULL on failure.
wf_program *compile_phase(const long_phase *phase, wf_error *error);

// Fills about this many bytes, and wraps them. `offsets` has room for two.
wf_array fill_phase_input(phase_input input, void *memory, size_t bytes, int64_t *offsets);

#endif
