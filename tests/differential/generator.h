// What the steps of a random program share: its state, its choices, its inputs and its operands.
#ifndef TESTS_DIFFERENTIAL_GENERATOR_H
#define TESTS_DIFFERENTIAL_GENERATOR_H

#include "ir/containers.h"
#include "ir/dtype.h"
#include "tests/differential/program.h"

enum {
    MAX_VALUES = 256,
    MAX_AXES = 4,
    MAX_MAP_DEPTH = 2,
    MAX_BODY_DEPTH = 3,
    MAX_FAMILIES = 32,
    // Enough to share among threads, and few enough to run quickly without optimisation.
    MAX_ELEMENTS = 1 << 18,
    // The greatest magnitude of an input's element.
    SMALL = 4,
    // float32 holds every whole number up to this.
    EXACT = 1 << 24,
    // Operands up to this have exact products, also if they are complex.
    FACTOR = 1 << 11,
    TEXT_BYTES = 128
};

// A tensor of any kind and dtype, with the shape that it will have when running. That has
// WF_UNKNOWN_SIZE where the data decides. Floats are whole numbers of at most `bound`, unless that
// is INFINITY: then they are anything, but still the same however the program is run.
typedef struct value {
    wf_tensor *tensor;
    wf_shape shape;
    double bound;
} value;

typedef struct generator {
    random_program *program;
    chooser choices;
    int weights[MAX_FAMILIES];
    int64_t most_elements;
    bool may_plant_fault;
    cursor fault_step;
    // The values in scope.
    value values[MAX_VALUES];
    int64_t value_count;
    int symbolic_percent;
    int constant_percent;
    bool is_plain;
    // A body that is traced again finds its inputs here.
    wf_tensor *inputs[RANDOM_MAX_INPUTS];
    // The size that each of the names n0, n1 and so on stands for.
    int64_t named_sizes[MAX_VALUES];
    int64_t name_count;
    bool is_on_excursion; // they don't nest, or programs would have no end
    int body_depth;
    int map_depth; // counts every loop over rows
    // The product of the lengths of those loops.
    int64_t repeats;
} generator;

#define PICK(g, choices) (choices)[below(g, IR_COUNT(choices))]

// Choices ---------------------------------------------------------------------------------------

int64_t below(generator *g, int64_t limit);
bool chance(generator *g, int percent);
uint64_t new_noise(generator *g);
int64_t least(int64_t a, int64_t b);
int64_t count_of(wf_shape shape);

// How many times larger a value of this shape may become.
int64_t room_for(const generator *g, wf_shape shape);

// Sizes lie around the widths of vectors and the lengths of tiles.
int64_t any_size(generator *g, int64_t most);

wf_dtype any_dtype(generator *g);
int any_axis(generator *g, value x);
wf_shape with_axis(wf_shape shape, int axis, int64_t size);
wf_shape without_axis(wf_shape shape, int axis);

// Inputs and outputs ----------------------------------------------------------------------------

// An input with whole numbers up to SMALL.
value new_input(generator *g, wf_dtype dtype, wf_shape shape);

// An input of any dtype that takes over the array.
wf_tensor *input_of(generator *g, wf_array array);

// The array of the latest input, whose elements may be changed.
wf_array *latest_input(const generator *g);

// x, which is the latest input, or a constant like it. The plain form always takes the input.
value perhaps_constant(generator *g, value x);

// Makes x an output, unless this is a body or there are many already. Returns whether it did.
bool add_output(generator *g, value x);

// The same for a result that may differ between CPU levels, and so must feed no other step.
void add_inexact_output(generator *g, wf_tensor *tensor, tolerance error);

// Whether this step should put bad data into its operands. At most one in a program does.
bool plants_fault(generator *g);

// An input of all one bits, but for a zero somewhere.
wf_tensor *input_with_a_zero(generator *g, wf_dtype dtype, wf_shape shape);

// Says that computing all of x is sure to meet the bad data, if this step planted any. Returns x.
value meets_fault(generator *g, value x);

// The number, as a constant or as the value of an input.
wf_tensor *some_number(generator *g, int64_t wanted);

// What steps accept -----------------------------------------------------------------------------

bool is_dense(const generator *g, value x); // numbers or bools, of known sizes
bool has_axes(const generator *g, value x); // dense, and no scalar
bool has_room(const generator *g, value x); // dense, and may get another axis or more elements
bool can_grow(const generator *g, value x); // both of those
bool can_nest(const generator *g, value x); // has room, and another body may start here
bool can_map(const generator *g, value x);  // can grow, and a loop over its rows may start here

// Operands --------------------------------------------------------------------------------------

wf_sizes sizes_of(wf_tensor *x);
wf_dtype dtype_of(value x);
bool is_inexact(wf_dtype dtype);
bool is_complex(wf_dtype dtype);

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

// Bodies ----------------------------------------------------------------------------------------

// Each trace of a body starts from the same choices, and so builds the same steps and inputs.
typedef struct body {
    generator *g;
    cursor start;
    size_t input_count;
    int64_t repeats;
    value row;     // but for its tensor
    value carried; // the initial value
    value result;  // of the latest trace
} body;

body new_body(generator *g, int64_t repeats);
void enter_body(const body *b);
void leave_body(const body *b);

// A few steps from `first`, which may also use `other`. The result is dense, or else `first`.
value inner_steps(generator *g, value first, value other);

value with_tensor(value like, wf_tensor *tensor);
wf_tensor *int32_constant(const generator *g, int64_t wanted);
wf_sizes fixed_sizes(wf_shape shape);

// An int32 from 0 up to `limit`, which depends on every element of x.
wf_tensor *digest(const generator *g, value x, int64_t limit);

// The elements of x, repeated or cut short, with the dtype and the sizes of `like`, and small.
wf_tensor *shaped_like(const generator *g, value x, value like);

#endif
