// Dots, convolutions and pooling.
#include "tests/differential/families.h"

enum {
    // A dot's products are never stored, so there may be more of them than elements of a value.
    PRODUCTS_PER_ELEMENT = 8
};

static int64_t least(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static value with_rank(value x, int rank) {
    while (x.shape.rank < rank) {
        x = (value){wf_expand_dims(x.tensor, 0), with_axis(x.shape, 0, 1), x.bound};
    }
    return x;
}

// An input, a constant or something computed, with elements up to SMALL.
static wf_tensor *weights(generator *g, wf_dtype dtype, wf_shape shape) {
    wf_tensor *input = new_input(g, dtype, shape).tensor;
    if (chance(g, 40)) {
        return wf_convert_to_tensor(g->program->graph, *latest_input(g));
    }
    return chance(g, 30) ? wf_negative(input) : input;
}

// Small enough for an exact sum of `count` products with weights, and with the bound of that sum.
static value as_factor(value x, int64_t count) {
    double growth = 2.0 * SMALL * (double)(count + 1);
    x = limited(as_number(x), EXACT / growth);
    x.bound *= growth;
    return x;
}

static value dot_step(generator *g, value x) {
    x = with_rank(x, 2);
    int last = x.shape.rank - 1;
    bool x_is_right = chance(g, 30);
    bool turns_x = chance(g, 30);
    bool turns_weights = chance(g, 30);
    int inner_axis = x_is_right == turns_x ? last : last - 1;
    int64_t inner = x.shape.sizes[inner_axis];
    wf_shape result = without_axis(x.shape, inner_axis);
    int64_t size =
        any_size(g, least(room_for(g, result), PRODUCTS_PER_ELEMENT * room_for(g, x.shape)));
    wf_shape shape = x.shape;
    shape.sizes[last - 1] = x_is_right == turns_weights ? inner : size;
    shape.sizes[last] = x_is_right == turns_weights ? size : inner;
    while (shape.rank > 2 && chance(g, 60)) {
        shape = without_axis(shape, 0);
    }
    x = as_factor(x, inner);
    wf_tensor *y = weights(g, dtype_of(x), shape);
    wf_tensor *product = x_is_right
                             ? wf_matmul(y, x.tensor, &(wf_matmul_options){turns_weights, turns_x})
                             : wf_matmul(x.tensor, y, &(wf_matmul_options){turns_x, turns_weights});
    return (value){product, with_axis(result, x_is_right ? last - 1 : last, size), x.bound};
}

// One axis of an image under a sliding window. Sets the size to the number of windows.
static void slide(generator *g, bool is_padded, int64_t *size, int *length, int *stride) {
    *length = *size == 0 ? 1 : 1 + (int)below(g, is_padded ? 3 : least(*size, 3));
    *stride = 1 + (int)below(g, 2);
    *size = (*size - (is_padded ? 1 : *length) + *stride) / *stride;
}

static value windows_step(generator *g, value x) {
    x = with_rank(converted(x, chance(g, 80) ? WF_FLOAT32 : WF_INT32), 3);
    wf_conv2d_options options = {.padding = chance(g, 50) ? WF_PADDING_SAME : WF_PADDING_VALID};
    options.channels_first = chance(g, 30);
    wf_shape shape = x.shape;
    int64_t *channels = &shape.sizes[shape.rank - (options.channels_first ? 3 : 1)];
    int64_t *image = &shape.sizes[shape.rank - (options.channels_first ? 2 : 3)];
    int window[2];
    for (int i = 0; i < 2; i++) {
        slide(g, options.padding == WF_PADDING_SAME, &image[i], &window[i], &options.strides[i]);
    }
    if (*channels == 0 || chance(g, 40)) {
        wf_pool_options pooling = {{options.strides[0], options.strides[1]},
                                   options.padding,
                                   .channels_first = options.channels_first};
        return (value){wf_max_pool(x.tensor, window[0], window[1], &pooling), shape, x.bound};
    }
    wf_shape filter = WF_SHAPE(window[0], window[1], *channels, any_size(g, room_for(g, x.shape)));
    x = as_factor(x, *channels * window[0] * window[1]);
    *channels = filter.sizes[3];
    return (value){wf_conv2d(x.tensor, weights(g, dtype_of(x), filter), &options), shape, x.bound};
}

static const step steps[] = {
    {dot_step, can_grow},
    {dot_step, can_grow},
    {dot_step, can_grow},
    {windows_step, can_grow},
    {windows_step, can_grow},
};

DEFINE_FAMILY(contraction, steps);
