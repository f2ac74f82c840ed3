// Steps that rearrange, cut and join.
#include <math.h>
#include <stdio.h>

#include "tests/differential/families.h"

value transpose_step(generator *g, value x) {
    wf_axes order = {x.shape.rank};
    for (int axis = 0; axis < order.count; axis++) {
        int64_t other = below(g, axis + 1);
        order.items[axis] = order.items[other];
        order.items[other] = axis;
    }
    value result = {wf_transpose(x.tensor, order), x.shape, x.bound};
    for (int axis = 0; axis < order.count; axis++) {
        result.shape.sizes[axis] = x.shape.sizes[order.items[axis]];
    }
    return result;
}

static value reverse_step(generator *g, value x) {
    x.tensor = wf_reverse(x.tensor, WF_AXES(any_axis(g, x)));
    return x;
}

value expand_step(generator *g, value x) {
    int axis = (int)below(g, x.shape.rank + 1);
    x.tensor = wf_expand_dims(x.tensor, axis);
    int64_t size = chance(g, 60) ? 1 : any_size(g, room_for(g, x.shape));
    wf_sizes sizes = sizes_of(x.tensor);
    sizes.items[axis] = WF_SIZE(some_number(g, size));
    return (value){wf_broadcast_to(x.tensor, sizes), with_axis(x.shape, axis, size), x.bound};
}

// Merges two axes, and perhaps splits the result in another place.
static value reshape_step(generator *g, value x) {
    if (x.shape.rank == 1) {
        x = expand_step(g, x);
    }
    int axis = (int)below(g, x.shape.rank - 1);
    int64_t total = x.shape.sizes[axis] * x.shape.sizes[axis + 1];
    wf_tensor *merged = wf_multiply(wf_dim(x.tensor, axis), wf_dim(x.tensor, axis + 1));
    wf_sizes sizes = sizes_of(x.tensor);
    int64_t inner = 1 + below(g, 16);
    while (total % inner != 0) {
        inner--;
    }
    wf_tensor *divisor = some_number(g, inner);
    sizes.items[axis] = WF_SIZE(wf_floordiv(merged, divisor));
    sizes.items[axis + 1] = WF_SIZE(divisor);
    x.shape.sizes[axis] = total / inner;
    x.shape.sizes[axis + 1] = inner;
    x.tensor = wf_reshape(x.tensor, sizes);
    if (inner == 1) {
        return (value){wf_squeeze(x.tensor, WF_AXES(axis + 1)), without_axis(x.shape, axis + 1),
                       x.bound};
    }
    return x;
}

static value slice_step(generator *g, value x) {
    int axis = any_axis(g, x);
    int64_t length = x.shape.sizes[axis];
    int64_t start = below(g, (length < 3 ? length : 3) + 1) / 2 * (chance(g, 50) ? 1 : length / 2);
    int64_t size = chance(g, 70) ? length - start : below(g, length - start + 1);
    wf_sizes begin = {x.shape.rank};
    wf_sizes sizes = sizes_of(x.tensor);
    begin.items[axis] = WF_SIZE(some_number(g, start));
    sizes.items[axis] =
        WF_SIZE(some_number(g, start + size == length && chance(g, 50) ? -1 : size));
    x.shape.sizes[axis] = size;
    return (value){wf_slice(x.tensor, begin, sizes), x.shape, x.bound};
}

static value index_step(generator *g, value x) {
    static const int strides[] = {2, 2, 3, 4, -2, -3, 17};
    int axis = any_axis(g, x);
    int64_t length = x.shape.sizes[axis];
    char text[TEXT_BYTES];
    if (length > 0 && chance(g, 30)) {
        snprintf(text, sizeof(text), "%.*s%d", 2 * axis, ":,:,:,:,", (int)(below(g, 2) - 1));
        x.shape = without_axis(x.shape, axis);
    } else {
        int stride = PICK(g, strides);
        int gap = stride < 0 ? -stride : stride;
        snprintf(text, sizeof(text), "%.*s::%d", 2 * axis, ":,:,:,:,", stride);
        x.shape.sizes[axis] = (length + gap - 1) / gap;
    }
    return (value){wf_index(x.tensor, text), x.shape, x.bound};
}

static value tile_step(generator *g, value x) {
    int axis = any_axis(g, x);
    int64_t times = any_size(g, room_for(g, x.shape));
    wf_sizes multiples = WF_SIZES(1, 1, 1, 1);
    multiples.count = x.shape.rank;
    multiples.items[axis] = WF_SIZE(some_number(g, times));
    x.shape.sizes[axis] *= times;
    return (value){wf_tile(x.tensor, multiples), x.shape, x.bound};
}

// Bytes are only taken apart for integers, whose zeros have no sign.
static value bitcast_step(generator *g, value x) {
    wf_dtype dtype = chance(g, 50) ? WF_INT16 : WF_INT32;
    x = converted(x, dtype);
    return (value){wf_bitcast(x.tensor, WF_UINT8),
                   with_axis(x.shape, x.shape.rank, (int64_t)wf_dtype_size(dtype)), x.bound};
}

static value one_hot_step(generator *g, value x) {
    int64_t depth = any_size(g, room_for(g, x.shape));
    wf_tensor *indices = converted(x, WF_INT32).tensor;
    return (value){wf_one_hot(indices, WF_SIZE(some_number(g, depth)), NULL),
                   with_axis(x.shape, x.shape.rank, depth), SMALL};
}

static value matrix_step(generator *g, value x) {
    if (x.shape.rank == 1) {
        x = expand_step(g, x);
    }
    if (chance(g, 50)) {
        x.tensor = wf_matrix_band_part(x.tensor, WF_SIZE(-1), WF_SIZE(some_number(g, 0)));
        return x;
    }
    int64_t *last = &x.shape.sizes[x.shape.rank - 1];
    last[-1] = last[0] < last[-1] ? last[0] : last[-1];
    return (value){wf_matrix_diag_part(x.tensor, NULL), without_axis(x.shape, x.shape.rank - 1),
                   x.bound};
}

// Joins -----------------------------------------------------------------------------------------

static value pad_step(generator *g, value x) {
    wf_sizes paddings = {2 * x.shape.rank};
    for (int i = 0; i < paddings.count; i++) {
        int64_t amount = chance(g, 50) && room_for(g, x.shape) > 3 ? below(g, 4) : 0;
        paddings.items[i] = amount == 0 ? WF_SIZE(0) : WF_SIZE(some_number(g, amount));
        x.shape.sizes[i / 2] += amount;
    }
    wf_tensor *one = wf_ones(g->program->graph, dtype_of(x), WF_NO_SIZES);
    x.tensor = wf_pad(x.tensor, paddings, &(wf_pad_options){chance(g, 50) ? one : NULL});
    return x;
}

static value concat_step(generator *g, value x) {
    int axis = any_axis(g, x);
    wf_shape shape = x.shape;
    shape.sizes[axis] = any_size(g, room_for(g, without_axis(shape, axis)));
    value y = chance(g, 40) ? reverse_step(g, x) : new_input(g, dtype_of(x), shape);
    wf_tensor *pieces[] = {y.tensor, x.tensor, y.tensor};
    bool has_three = chance(g, 30);
    wf_list list = wf_list_of(has_three ? 3 : 2, has_three ? pieces : pieces + below(g, 2));
    x.shape.sizes[axis] += y.shape.sizes[axis] * (has_three ? 2 : 1);
    return (value){wf_concat(list, axis), x.shape, fmax(x.bound, y.bound)};
}

static value stack_step(generator *g, value x) {
    value y = converted(unary_step(g, x), dtype_of(x));
    wf_tensor *pieces[] = {x.tensor, y.tensor, new_input(g, dtype_of(x), x.shape).tensor, x.tensor};
    int axis = (int)below(g, x.shape.rank + 1);
    int64_t count = 2 + below(g, 3);
    return (value){wf_stack(wf_list_of((size_t)count, pieces), axis),
                   with_axis(x.shape, axis, count), fmax(x.bound, y.bound)};
}

static const step steps[] = {
    {reverse_step, has_axes}, {transpose_step, has_axes}, {transpose_step, has_axes},
    {slice_step, has_axes},   {index_step, has_axes},     {reshape_step, can_grow},
    {tile_step, can_grow},    {pad_step, can_grow},       {concat_step, can_grow},
    {stack_step, can_grow},   {bitcast_step, can_grow},   {one_hot_step, can_grow},
    {matrix_step, can_grow},  {expand_step, has_room},
};

DEFINE_FAMILY(views, steps);
