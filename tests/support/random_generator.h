// What the steps of a random program share: its state, its choices, its inputs and its operands.
#ifndef TESTS_SUPPORT_RANDOM_GENERATOR_H
#define TESTS_SUPPORT_RANDOM_GENERATOR_H

#include "ir/containers.h"
#include "ir/dtype.h"
#include "tests/support/random_program.h"

enum {
    MAX_VALUES = 256,
    MAX_AXES = 4,
    MAX_MAP_DEPTH = 2,
    MAX_STEPS = 14,
    MAX_CONTROL_STEPS = 3,
    // Enough to share among threads, and few enough to run quickly without optimisation.
    MAX_ELEMENTS = 1 << 18,
    // Loops that run one row at a time get this many times fewer.
    CONTROL_SLOWDOWN = 16,
    // The greatest magnitude of an input's element.
    SMALL = 4,
    // float32 holds every whole number up to this.
    EXACT = 1 << 24,
    // Operands up to this have exact products, also if they are complex.
    FACTOR = 1 << 11,
    TEXT_BYTES = 128
};

// A tensor, with the shape that it will have when running and a bound on its magnitudes.
typedef struct value {
    wf_tensor *tensor;
    wf_shape shape;
    double bound;
} value;

typedef struct generator {
    random_program *program;
    uint64_t state;
    // The values in scope.
    value values[MAX_VALUES];
    int64_t value_count;
    int symbolic_percent;
    bool has_control;
    bool is_plain;
    // A body that is traced again finds its inputs here.
    wf_tensor *inputs[RANDOM_MAX_INPUTS];
    int body_depth;
    int map_depth; // counts every loop over rows
    // The product of the lengths of those loops.
    int64_t repeats;
} generator;

#define PICK(g, choices) (choices)[below(g, IR_COUNT(choices))]

int64_t below(generator *g, int64_t limit);
bool chance(generator *g, int percent);
int64_t count_of(wf_shape shape);

// How many times larger a value of this shape may become.
int64_t room_for(const generator *g, wf_shape shape);

// Sizes lie around the widths of vectors and the lengths of tiles.
int64_t any_size(generator *g, int64_t most);

wf_dtype any_dtype(generator *g);
int any_axis(generator *g, value x);
wf_shape with_axis(wf_shape shape, int axis, int64_t size);
wf_shape without_axis(wf_shape shape, int axis);
value new_input(generator *g, wf_dtype dtype, wf_shape shape);

// The number, as a constant or as the value of an input.
wf_tensor *some_number(generator *g, int64_t wanted);

wf_sizes sizes_of(wf_tensor *x);
wf_dtype dtype_of(value x);
bool is_inexact(wf_dtype dtype);

// Integers need no limit, as their arithmetic wraps around in the same way in any order.
value limited(value x, double bound);

value converted(value x, wf_dtype dtype);
value as_number(value x);
value as_real(value x);

// Small enough for any sum of its elements to be exact, and with the bound of such a sum.
value as_terms(value x);

// An earlier value or a new input that broadcasts against `shape`, which becomes the joint shape.
value partner(generator *g, wf_dtype dtype, wf_shape *shape);

// The last of so many random steps. Each value stays in scope.
value take_steps(generator *g, value first, int64_t count);

#endif
