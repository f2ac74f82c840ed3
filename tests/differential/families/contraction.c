// Dots, convolutions and pooling.
#include <stdio.h>
#include <string.h>

#include "tests/differential/extremes.h"
#include "tests/differential/families.h"

enum {
    // A dot's products are never stored, so there may be more of them than elements of a value.
    PRODUCTS_PER_ELEMENT = 8
};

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

// Each axis of x is its own, shared or summed, and the weights have one axis of their own.
static value einsum_step(generator *g, value x) {
    char left[TEXT_BYTES] = "";
    char right[TEXT_BYTES] = "";
    char kept[TEXT_BYTES] = "";
    wf_shape shape = {0};
    wf_shape result = {0};
    for (int axis = 0; axis < x.shape.rank; axis++) {
        char label = left[axis] = (char)('a' + axis);
        if (chance(g, 60)) {
            right[shape.rank] = label;
            shape = with_axis(shape, shape.rank, x.shape.sizes[axis]);
        }
        if (chance(g, 55)) {
            int place = (int)below(g, result.rank + 1);
            memmove(&kept[place + 1], &kept[place], (size_t)(result.rank - place));
            kept[place] = label;
            result = with_axis(result, place, x.shape.sizes[axis]);
        }
    }
    int64_t size = any_size(g, room_for(g, x.shape));
    char equation[3 * TEXT_BYTES];
    snprintf(equation, sizeof(equation), "%s,z%s->%sz", left, right, kept);
    x = as_factor(x, count_of(x.shape));
    wf_tensor *y = weights(g, dtype_of(x), with_axis(shape, 0, size));
    return (value){wf_einsum(equation, WF_LIST(x.tensor, y)), with_axis(result, result.rank, size),
                   x.bound};
}

static value tensordot_step(generator *g, value x) {
    int axis = any_axis(g, x);
    int64_t size = any_size(g, room_for(g, x.shape));
    x = as_factor(x, x.shape.sizes[axis]);
    wf_tensor *y = weights(g, dtype_of(x), WF_SHAPE(size, x.shape.sizes[axis]));
    return (value){wf_tensordot(x.tensor, y, WF_AXES(axis), WF_AXES(1)),
                   with_axis(without_axis(x.shape, axis), x.shape.rank - 1, size), x.bound};
}

// Windows ---------------------------------------------------------------------------------------

typedef struct windows {
    wf_conv2d_options options;
    int lengths[2];
    wf_shape shape; // of the result
    int channel_axis;
} windows;

// Slides a window along one axis of the image, whose size becomes the number of windows.
static void slide(generator *g, windows *plan, int axis, bool may_dilate) {
    wf_conv2d_options *options = &plan->options;
    int64_t *size = &plan->shape.sizes[plan->shape.rank - (options->channels_first ? 2 : 3) + axis];
    bool is_same = options->padding == WF_PADDING_SAME;
    int length = *size == 0 ? 1 : 1 + (int)below(g, is_same ? 3 : least(*size, 3));
    int stride = options->strides[axis] = 1 + (int)below(g, 3);
    bool dilates = may_dilate && *size >= 2 * length - 1 && chance(g, 25);
    options->dilations[axis] = 1 + dilates;
    for (int side = 0; side < 2 && options->padding == WF_PADDING_EXPLICIT; side++) {
        *size += options->explicit_paddings[axis][side] = (int)below(g, length);
    }
    int span = is_same ? 1 : 1 + (length - 1) * options->dilations[axis];
    *size = (*size - span + stride) / stride;
    plan->lengths[axis] = length;
}

static windows any_windows(generator *g, value x, bool may_dilate) {
    windows plan = {{.padding = (wf_padding)below(g, 3)}, .shape = x.shape};
    plan.options.channels_first = chance(g, 30);
    plan.channel_axis = x.shape.rank - (plan.options.channels_first ? 3 : 1);
    slide(g, &plan, 0, may_dilate);
    slide(g, &plan, 1, may_dilate);
    return plan;
}

static value pool_step(generator *g, value x) {
    x = with_rank(as_class(g, x, IR_REAL), 3);
    windows plan = any_windows(g, x, false);
    wf_pool_options options = {{plan.options.strides[0], plan.options.strides[1]},
                               plan.options.padding,
                               .channels_first = plan.options.channels_first};
    memcpy(options.explicit_paddings, plan.options.explicit_paddings,
           sizeof(options.explicit_paddings));
    if (!is_inexact(dtype_of(x)) || chance(g, 50)) {
        x = with_extremes(g, x);
        return (value){wf_max_pool(x.tensor, plan.lengths[0], plan.lengths[1], &options),
                       plan.shape, x.bound};
    }
    // The number of elements in any window divides this.
    const double multiple = 36;
    wf_tensor *means =
        wf_avg_pool(limited(x, SMALL).tensor, plan.lengths[0], plan.lengths[1], &options);
    return (value){wf_round(wf_multiply(means, wf_scalar(g->program->graph, multiple))), plan.shape,
                   multiple * SMALL};
}

static value convolution_step(generator *g, value x) {
    x = with_rank(converted(x, chance(g, 20) ? WF_INT32 : WF_FLOAT32), 3);
    windows plan = any_windows(g, x, true);
    int64_t *channels = &plan.shape.sizes[plan.channel_axis];
    if (*channels == 0) {
        return x;
    }
    bool is_depthwise = chance(g, 25);
    int64_t groups = !is_depthwise && *channels % 2 == 0 && chance(g, 25) ? 2 : 1;
    wf_shape filter = WF_SHAPE(plan.lengths[0], plan.lengths[1], *channels / groups,
                               groups * any_size(g, room_for(g, x.shape)));
    x = as_factor(x, *channels * plan.lengths[0] * plan.lengths[1] + 1);
    *channels = filter.sizes[3] * (is_depthwise ? *channels : 1);
    wf_tensor *y = weights(g, dtype_of(x), filter);
    x.tensor = (is_depthwise ? wf_depthwise_conv2d : wf_conv2d)(x.tensor, y, &plan.options);
    if (plan.channel_axis == x.shape.rank - 1 && chance(g, 30)) {
        x.tensor = wf_bias_add(x.tensor, weights(g, dtype_of(x), WF_SHAPE(*channels)), NULL);
    }
    return (value){x.tensor, plan.shape, x.bound};
}

static const step steps[] = {
    {dot_step, can_grow},         {dot_step, can_grow},       {dot_step, can_grow},
    {einsum_step, can_grow},      {tensordot_step, can_grow}, {convolution_step, can_grow},
    {convolution_step, can_grow}, {pool_step, can_grow},
};

DEFINE_FAMILY(contraction, steps);
