#include "tests/support/random_generator.h"

#include <math.h>
#include <stdio.h>

#include "frontend/builder.h"
#include "tests/support/test.h"

// Choices ---------------------------------------------------------------------------------------

int64_t below(generator *g, int64_t limit) {
    g->state = g->state * 6364136223846793005U + 1442695040888963407U; // Knuth's MMIX generator.
    return (int64_t)(g->state >> 33) % limit;
}

bool chance(generator *g, int percent) {
    return below(g, 100) < percent;
}

int64_t count_of(wf_shape shape) {
    return wf_array_count(&(wf_array){WF_BOOL, shape});
}

int64_t room_for(const generator *g, wf_shape shape) {
    int64_t room = MAX_ELEMENTS / g->repeats;
    for (int axis = 0; axis < shape.rank; axis++) {
        room /= shape.sizes[axis] == 0 ? 1 : shape.sizes[axis];
    }
    return room;
}

int64_t any_size(generator *g, int64_t most) {
    static const int64_t tiny[] = {1, 1, 2, 2, 3, 3, 3, 4, 5};
    static const int64_t edges[] = {8, 8, 16, 16, 32, 64, 256, 2048, 8192, 40000};
    if (chance(g, 2)) {
        return 0;
    }
    int64_t size = chance(g, 40) ? PICK(g, tiny) : PICK(g, edges) - 1;
    size += size > 5 ? below(g, 3) : 0;
    if (size <= most) {
        return size;
    }
    int64_t limit = most < 5 ? most : 5;
    return most > 1 ? 1 + below(g, limit) : 1;
}

wf_dtype any_dtype(generator *g) {
    static const wf_dtype dtypes[] = {WF_FLOAT32, WF_FLOAT32, WF_FLOAT32, WF_FLOAT32, WF_FLOAT64,
                                      WF_INT32,   WF_INT64,   WF_INT16,   WF_INT8,    WF_UINT8,
                                      WF_UINT32,  WF_BOOL,    WF_UINT16,  WF_UINT64,  WF_COMPLEX64};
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

static wf_tensor *declare_input(generator *g, wf_dtype dtype, wf_shape shape) {
    random_program *program = g->program;
    assert_true(program->input_count < RANDOM_MAX_INPUTS);
    size_t position = program->input_count++;
    char sizes[TEXT_BYTES] = "";
    char *end = sizes;
    for (int axis = 0; axis < shape.rank; axis++) {
        bool is_symbolic = chance(g, g->symbolic_percent);
        end += sprintf(end, "%s", axis == 0 ? "" : ",");
        end += is_symbolic && chance(g, 25)
                   ? sprintf(end, "?")
                   : sprintf(end, "%s%lld", is_symbolic ? "n" : "", (long long)shape.sizes[axis]);
    }
    if (g->inputs[position] == NULL) {
        char name[TEXT_BYTES];
        snprintf(name, sizeof(name), "x%zu", position);
        g->inputs[position] = wf_input(program->graph, name, dtype, sizes);
        assert_int_equal(wf_array_allocate(&program->inputs[position], dtype, shape, NULL), WF_OK);
    }
    // A tensor from an earlier trace may not be used in this one, though its input may.
    return tensor_new(program->graph, g->inputs[position]->node);
}

value new_input(generator *g, wf_dtype dtype, wf_shape shape) {
    wf_tensor *tensor = declare_input(g, dtype, shape);
    void *data = g->program->inputs[g->program->input_count - 1].data;
    wf_dtype part = ir_dtype_part(dtype);
    for (int64_t i = 0; i < count_of(shape) * (part == dtype ? 1 : 2); i++) {
        int64_t number = dtype == WF_BOOL ? below(g, 2) : below(g, 2 * SMALL + 1) - SMALL;
        ir_bits_store(part, data, i,
                      ir_dtype_is(part, IR_FLOAT) ? ir_bits_from_double(part, (double)number)
                                                  : ir_bits_from_integer(part, number));
    }
    return (value){tensor, shape, SMALL};
}

wf_tensor *some_number(generator *g, int64_t wanted) {
    if (!chance(g, g->symbolic_percent / 3)) {
        return wf_constant(g->program->graph, WF_INT64, WF_SCALAR_SHAPE, &wanted, 1);
    }
    wf_tensor *tensor = declare_input(g, WF_INT64, WF_SCALAR_SHAPE);
    *(int64_t *)g->program->inputs[g->program->input_count - 1].data = wanted;
    return tensor;
}

wf_sizes sizes_of(wf_tensor *x) {
    wf_sizes sizes = {wf_tensor_rank(x)};
    for (int axis = 0; axis < sizes.count; axis++) {
        sizes.items[axis] = WF_SIZE(wf_dim(x, axis));
    }
    return sizes;
}

// Operands --------------------------------------------------------------------------------------

wf_dtype dtype_of(value x) {
    return wf_tensor_dtype(x.tensor);
}

bool is_inexact(wf_dtype dtype) {
    return ir_dtype_is(ir_dtype_part(dtype), IR_FLOAT);
}

static wf_tensor *wrap_around(wf_tensor *x, wf_dtype dtype) {
    wf_tensor *modulus = wf_scalar_int(wf_graph_of(x), SMALL + 1);
    return wf_cast(wf_floormod(wf_cast(x, WF_INT32), modulus), dtype);
}

value limited(value x, double bound) {
    if (!is_inexact(dtype_of(x)) || x.bound <= bound) {
        return x;
    }
    wf_tensor *small = dtype_of(x) == WF_COMPLEX64
                           ? wf_complex(wrap_around(wf_real(x.tensor), WF_FLOAT32),
                                        wrap_around(wf_imag(x.tensor), WF_FLOAT32))
                           : wrap_around(x.tensor, dtype_of(x));
    return (value){small, x.shape, SMALL};
}

value converted(value x, wf_dtype dtype) {
    if (dtype_of(x) == WF_COMPLEX64 && dtype != WF_COMPLEX64) {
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
    return dtype_of(x) == WF_COMPLEX64 ? converted(x, WF_FLOAT32) : as_number(x);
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
        if (broadcast(*shape, y.shape, &joint) && room_for(g, joint) > 0) {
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
    return new_input(g, dtype, own);
}
