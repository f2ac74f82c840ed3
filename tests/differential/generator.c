#include "tests/differential/generator.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "frontend/builder.h"

// Choices ---------------------------------------------------------------------------------------

int64_t below(generator *g, int64_t limit) {
    return choose(&g->choices, limit, CHOICE_DETAIL);
}

bool chance(generator *g, int percent) {
    return choose_flag(&g->choices, percent);
}

uint64_t new_noise(generator *g) {
    return (uint64_t)choose(&g->choices, INT32_MAX, CHOICE_NOISE);
}

int64_t least(int64_t a, int64_t b) {
    return a < b ? a : b;
}

int64_t count_of(wf_shape shape) {
    int64_t count = 1;
    for (int axis = 0; axis < shape.rank; axis++) {
        count *= shape.sizes[axis];
    }
    return count;
}

int64_t room_for(const generator *g, wf_shape shape) {
    int64_t room = g->most_elements / g->repeats;
    for (int axis = 0; axis < shape.rank; axis++) {
        room /= shape.sizes[axis] <= 0 ? 1 : shape.sizes[axis];
    }
    return room;
}

int64_t any_size(generator *g, int64_t most) {
    // Vectors hold 2 to 64 elements, and are unrolled or jammed up to 8 times.
    static const int64_t sizes[] = {1,   1,   1,   2,    2,    2,    2,    3,    3,    3,    3,
                                    4,   4,   5,   5,    0,    6,    7,    7,    8,    8,    9,
                                    9,   12,  15,  15,   16,   16,   17,   17,   24,   31,   32,
                                    33,  47,  49,  63,   64,   65,   97,   127,  128,  129,  255,
                                    256, 257, 513, 1023, 2048, 2049, 4097, 8191, 8193, 40001};
    int64_t index = choose(&g->choices, IR_COUNT(sizes), CHOICE_SIZE);
    while (sizes[index] > most && index > 0) {
        index = index * 2 / 3;
    }
    return sizes[index];
}

wf_dtype any_dtype(generator *g) {
    static const wf_dtype dtypes[] = {WF_FLOAT32, WF_FLOAT32, WF_FLOAT32,   WF_FLOAT32,
                                      WF_FLOAT64, WF_INT32,   WF_INT64,     WF_INT16,
                                      WF_INT8,    WF_UINT8,   WF_UINT32,    WF_BOOL,
                                      WF_UINT16,  WF_UINT64,  WF_COMPLEX64, WF_COMPLEX128};
    return PICK(g, dtypes);
}

int any_axis(generator *g, value x) {
    return (int)below(g, x.shape.rank);
}

wf_shape with_axis(wf_shape shape, int axis, int64_t size) {
    for (int i = shape.rank++; i > axis; i--) {
        shape.sizes[i] = shape.sizes[i - 1];
    }
    shape.sizes[axis] = size;
    return shape;
}

wf_shape without_axis(wf_shape shape, int axis) {
    for (int i = axis + 1; i < shape.rank; i++) {
        shape.sizes[i - 1] = shape.sizes[i];
    }
    shape.sizes[--shape.rank] = 0;
    return shape;
}

// Inputs ----------------------------------------------------------------------------------------

static int64_t name_of_size(generator *g, int64_t size) {
    int64_t name = 0;
    while (name < g->name_count && g->named_sizes[name] != size) {
        name++;
    }
    g->named_sizes[name] = size;
    g->name_count += name == g->name_count;
    return name;
}

wf_tensor *input_of(generator *g, wf_array array) {
    random_program *program = g->program;
    size_t position = program->input_count++;
    if (position == RANDOM_MAX_INPUTS) {
        abort();
    }
    char sizes[TEXT_BYTES] = "";
    char *end = sizes;
    uint64_t noise = new_noise(g);
    for (int axis = 0; axis < array.shape.rank; axis++) {
        int64_t size = array.shape.sizes[axis];
        end += sprintf(end, "%s", axis == 0 ? "" : ",");
        if (noise_below(&noise, 100) >= g->symbolic_percent) {
            end += sprintf(end, "%lld", (long long)size);
        } else if (noise_below(&noise, 4) == 0) {
            end += sprintf(end, "?");
        } else {
            end += sprintf(end, "n%lld", (long long)name_of_size(g, size));
        }
    }
    if (g->inputs[position] == NULL) {
        char name[TEXT_BYTES];
        snprintf(name, sizeof(name), "x%zu", position);
        g->inputs[position] = wf_input(program->graph, name, array.dtype, sizes);
    }
    wf_array_release(&program->inputs[position]);
    program->inputs[position] = array;
    // A tensor from an earlier trace may not be used in this one, though its input may.
    const ir_node *node = g->inputs[position]->node;
    return node == NULL ? g->inputs[position] : tensor_new(program->graph, node);
}

wf_array *latest_input(const generator *g) {
    return &g->program->inputs[g->program->input_count - 1];
}

static wf_array new_array(wf_dtype dtype, wf_shape shape) {
    wf_array array = {0};
    if (wf_array_allocate(&array, dtype, shape, NULL) != WF_OK) {
        abort();
    }
    return array;
}

value new_input(generator *g, wf_dtype dtype, wf_shape shape) {
    wf_array array = new_array(dtype, shape);
    wf_dtype part = ir_dtype_part(dtype);
    uint64_t numbers[2 * SMALL + 1];
    for (int i = 0; i <= 2 * SMALL; i++) {
        int number = dtype == WF_BOOL ? i % 2 : i - SMALL;
        numbers[i] = is_inexact(part) ? ir_bits_from_double(part, number)
                                      : ir_bits_from_integer(part, number);
    }
    uint64_t noise = new_noise(g);
    int64_t count = count_of(shape) * (part == dtype ? 1 : 2);
    for (int64_t i = 0; i < count; i++) {
        ir_bits_store(part, array.data, i, numbers[noise_bits(&noise) % IR_COUNT(numbers)]);
    }
    return (value){input_of(g, array), shape, SMALL};
}

value perhaps_constant(generator *g, value x) {
    if (chance(g, g->constant_percent)) {
        g->program->has_plain_form = true;
        x.tensor =
            g->is_plain ? x.tensor : wf_convert_to_tensor(g->program->graph, *latest_input(g));
    }
    return x;
}

wf_tensor *some_number(generator *g, int64_t wanted) {
    if (!chance(g, g->symbolic_percent / 2)) {
        return wf_constant(g->program->graph, WF_INT64, WF_SCALAR_SHAPE, &wanted, 1);
    }
    wf_array array = new_array(WF_INT64, WF_SCALAR_SHAPE);
    *(int64_t *)array.data = wanted;
    return input_of(g, array);
}

// Outputs and faults ----------------------------------------------------------------------------

static bool add_ports(generator *g, wf_tensor *tensor, expected_output expected) {
    random_program *program = g->program;
    if (g->body_depth > 0 || program->output_count + WF_MAX_RANK + 1 > RANDOM_MAX_OUTPUTS) {
        return false;
    }
    char name[TEXT_BYTES];
    snprintf(name, sizeof(name), "y%zu", program->output_count);
    wf_output(name, tensor);
    while (program->output_count < program->graph->ir->outputs.count) {
        program->outputs[program->output_count++] = expected;
    }
    return true;
}

bool add_output(generator *g, value x) {
    return add_ports(g, x.tensor, (expected_output){wf_tensor_kind(x.tensor) == WF_DENSE, x.shape});
}

void add_inexact_output(generator *g, wf_tensor *tensor, tolerance error) {
    add_ports(g, tensor, (expected_output){.error = error});
}

static bool has_planted_here(const generator *g) {
    return g->program->fault != FAULT_NONE && g->fault_step.step == g->choices.at.step;
}

bool plants_fault(generator *g) {
    if (chance(g, 60) && g->may_plant_fault && g->program->fault == FAULT_NONE) {
        g->program->fault = FAULT_POSSIBLE;
        g->fault_step = g->choices.at;
    }
    return has_planted_here(g) && g->fault_step.position == g->choices.at.position;
}

wf_tensor *input_with_a_zero(generator *g, wf_dtype dtype, wf_shape shape) {
    wf_tensor *input = new_input(g, dtype, shape).tensor;
    int64_t count = count_of(shape);
    int64_t zero = below(g, count > 0 ? count : 1);
    for (int64_t i = 0; i < count; i++) {
        ir_bits_store(dtype, latest_input(g)->data, i,
                      ir_bits_from_integer(dtype, i == zero ? 0 : -1));
    }
    return input;
}

value meets_fault(generator *g, value x) {
    if (has_planted_here(g) && count_of(x.shape) != 0 && add_output(g, x)) {
        g->program->fault = FAULT_CERTAIN;
    }
    return x;
}

// What steps accept -----------------------------------------------------------------------------

bool is_dense(__attribute__((unused)) const generator *g, value x) {
    for (int axis = 0; axis < x.shape.rank; axis++) {
        if (x.shape.sizes[axis] == WF_UNKNOWN_SIZE) {
            return false;
        }
    }
    return wf_tensor_kind(x.tensor) == WF_DENSE && dtype_of(x) != WF_STRING;
}

bool has_axes(const generator *g, value x) {
    return is_dense(g, x) && x.shape.rank > 0;
}

bool has_room(const generator *g, value x) {
    return is_dense(g, x) && x.shape.rank + g->map_depth <= MAX_AXES && room_for(g, x.shape) > 0;
}

bool can_grow(const generator *g, value x) {
    return has_room(g, x) && x.shape.rank > 0;
}

bool can_nest(const generator *g, value x) {
    return has_room(g, x) && g->body_depth < MAX_BODY_DEPTH;
}

bool can_map(const generator *g, value x) {
    return can_nest(g, x) && x.shape.rank > 0 && g->map_depth < MAX_MAP_DEPTH;
}

// Operands --------------------------------------------------------------------------------------

wf_sizes sizes_of(wf_tensor *x) {
    wf_sizes sizes = {wf_tensor_rank(x)};
    for (int axis = 0; axis < sizes.count; axis++) {
        sizes.items[axis] = WF_SIZE(wf_dim(x, axis));
    }
    return sizes;
}

wf_dtype dtype_of(value x) {
    return wf_tensor_dtype(x.tensor);
}

bool is_inexact(wf_dtype dtype) {
    return ir_dtype_is(ir_dtype_part(dtype), IR_FLOAT);
}

bool is_complex(wf_dtype dtype) {
    return ir_dtype_is(dtype, IR_COMPLEX);
}

static wf_tensor *wrap_around(wf_tensor *x, wf_dtype dtype) {
    wf_tensor *modulus = wf_scalar_int(wf_graph_of(x), SMALL + 1);
    return wf_cast(wf_floormod(wf_cast(x, WF_INT32), modulus), dtype);
}

value limited(value x, double bound) {
    if (!is_inexact(dtype_of(x)) || x.bound <= bound) {
        return x;
    }
    wf_dtype part = ir_dtype_part(dtype_of(x));
    wf_tensor *small = is_complex(dtype_of(x)) ? wf_complex(wrap_around(wf_real(x.tensor), part),
                                                            wrap_around(wf_imag(x.tensor), part))
                                               : wrap_around(x.tensor, dtype_of(x));
    return (value){small, x.shape, SMALL};
}

value converted(value x, wf_dtype dtype) {
    if (is_complex(dtype_of(x)) && !is_complex(dtype)) {
        x.tensor = wf_maximum(wf_real(x.tensor), wf_imag(x.tensor));
    }
    if (is_inexact(dtype) && !is_inexact(dtype_of(x))) {
        x.bound = ldexp(1, 8 * (int)wf_dtype_size(dtype_of(x)));
    }
    x.tensor = wf_cast(x.tensor, dtype);
    return x;
}

value as_number(value x) {
    return dtype_of(x) == WF_BOOL ? converted(x, WF_INT32) : x;
}

value as_real(value x) {
    return is_complex(dtype_of(x)) ? converted(x, WF_FLOAT32) : as_number(x);
}

value as_terms(value x) {
    double count = (double)count_of(x.shape) + 1;
    x = limited(as_number(x), EXACT / count);
    x.bound *= count;
    return x;
}

static bool broadcast(wf_shape a, wf_shape b, wf_shape *result) {
    *result = a.rank > b.rank ? a : b;
    for (int i = 1; i <= a.rank && i <= b.rank; i++) {
        int64_t left = a.sizes[a.rank - i];
        int64_t right = b.sizes[b.rank - i];
        if (left != right && left != 1 && right != 1) {
            return false;
        }
        result->sizes[result->rank - i] = left == 1 ? right : left;
    }
    return true;
}

value partner(generator *g, wf_dtype dtype, wf_shape *shape) {
    wf_shape joint;
    for (int64_t tries = below(g, 6); tries > 0; tries--) {
        value y = g->values[below(g, g->value_count)];
        if (is_dense(g, y) && broadcast(*shape, y.shape, &joint) && room_for(g, joint) > 0 &&
            y.shape.rank + g->map_depth <= MAX_AXES + 1) {
            *shape = joint;
            return converted(y, dtype);
        }
    }
    wf_shape own = *shape;
    for (int axis = 0; axis < own.rank; axis++) {
        if (own.sizes[axis] == 1 && chance(g, 50)) {
            own.sizes[axis] = shape->sizes[axis] = any_size(g, room_for(g, *shape));
        } else if (chance(g, 25)) {
            own.sizes[axis] = 1;
        }
    }
    while (own.rank > 0 && own.sizes[0] == 1 && chance(g, 50)) {
        own = without_axis(own, 0);
    }
    return perhaps_constant(g, new_input(g, dtype, own));
}
