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
        snprintf(text, sizeof(text), "%.*s%d", 2 * axis, ":,:,:,:,:,:,:,", (int)(below(g, 2) - 1));
        x.shape = without_axis(x.shape, axis);
    } else {
        int stride = PICK(g, strides);
        int gap = stride < 0 ? -stride : stride;
        snprintf(text, sizeof(text), "%.*s::%d", 2 * axis, ":,:,:,:,:,:,:,", stride);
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

static value one_hot_step(generator *g, value x) {
    int64_t depth = any_size(g, room_for(g, x.shape));
    wf_tensor *indices = converted(x, WF_INT32).tensor;
    return (value){wf_one_hot(indices, WF_SIZE(some_number(g, depth)), NULL),
                   with_axis(x.shape, x.shape.rank, depth), SMALL};
}

static value band_step(generator *g, value x) {
    x = x.shape.rank == 1 ? expand_step(g, x) : x;
    int64_t *last = &x.shape.sizes[x.shape.rank - 1];
    wf_size lower = WF_SIZE(some_number(g, below(g, least(last[-1], 2) + 2) - 1));
    wf_size upper = WF_SIZE(some_number(g, below(g, least(last[0], 2) + 2) - 1));
    return with_tensor(x, wf_matrix_band_part(x.tensor, lower, upper));
}

static value diagonal_part_step(generator *g, value x) {
    x = x.shape.rank == 1 ? expand_step(g, x) : x;
    int last = x.shape.rank - 1;
    int64_t *sizes = &x.shape.sizes[last - 1];
    wf_matrix_diag_part_options options = {.align = (wf_diagonal_alignment)below(g, 4)};
    sizes[1] = least(sizes[0], sizes[1]);
    if (sizes[1] > 1 && chance(g, 50)) {
        options.k = WF_SIZES(-1, 1);
        sizes[0] = 3;
    } else {
        x.shape = without_axis(x.shape, last - 1);
    }
    return with_tensor(x, wf_matrix_diag_part(x.tensor, &options));
}

static value diagonal_step(generator *g, value x) {
    int64_t offset = below(g, 3) - 1;
    int64_t side = x.shape.sizes[x.shape.rank - 1] + (offset != 0);
    if (room_for(g, x.shape) < side) {
        return x;
    }
    if (x.shape.rank == 1 && offset == 0) {
        wf_tensor *square = wf_diag(x.tensor);
        return chance(g, 30) ? with_tensor(x, wf_diag_part(square))
                             : (value){square, WF_SHAPE(side, side), x.bound};
    }
    x.shape.sizes[x.shape.rank - 1] = side;
    return (value){wf_matrix_diag(x.tensor, &(wf_matrix_diag_options){WF_SIZES(offset)}),
                   with_axis(x.shape, x.shape.rank, side), x.bound};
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

static value split_step(generator *g, value x) {
    int axis = any_axis(g, x);
    int64_t length = x.shape.sizes[axis];
    if (length > 0 && length <= SMALL && chance(g, 50)) {
        wf_list slices = wf_unstack(x.tensor, axis, &(wf_unstack_options){(int)length});
        return (value){wf_item(slices, (size_t)below(g, length)), without_axis(x.shape, axis),
                       x.bound};
    }
    wf_list halves =
        length % 2 == 0 && chance(g, 50)
            ? wf_split(x.tensor, 2, axis)
            : wf_split_sizes(x.tensor, WF_SIZES(some_number(g, below(g, length + 1)), -1), axis);
    return with_tensor(x, wf_concat(WF_LIST(wf_item(halves, 1), wf_item(halves, 0)), axis));
}

// Where a range of Python's starts or ends.
static int64_t clamped(int64_t index, int64_t length, int64_t stride) {
    index += index < 0 ? length : 0;
    return stride > 0 ? least(index < 0 ? 0 : index, length)
                      : least(index < 0 ? -1 : index, length - 1);
}

static value strided_step(generator *g, value x) {
    static const int64_t gaps[] = {1, -1, 2, -2, 3, 5};
    int axis = any_axis(g, x);
    int64_t length = x.shape.sizes[axis];
    int64_t stride = PICK(g, gaps);
    int64_t low = below(g, 4);
    int64_t high = chance(g, 50) ? -1 - below(g, 3) : below(g, length + 3);
    int64_t ends[] = {stride > 0 ? low : high, stride > 0 ? high : low};
    wf_sizes begin = {axis + 1};
    wf_sizes end = {axis + 1};
    wf_sizes strides = WF_SIZES(1, 1, 1, 1, 1, 1, 1, 1);
    strides.count = axis + 1;
    begin.items[axis] = WF_SIZE(some_number(g, ends[0]));
    end.items[axis] = WF_SIZE(some_number(g, ends[1]));
    strides.items[axis] = WF_SIZE(stride);
    int64_t span = clamped(ends[1], length, stride) - clamped(ends[0], length, stride);
    x.shape.sizes[axis] = span * stride > 0 ? (span - (stride > 0 ? 1 : -1)) / stride + 1 : 0;
    uint32_t whole = (1U << axis) - 1;
    return with_tensor(x, wf_strided_slice(x.tensor, begin, end, strides,
                                           &(wf_strided_slice_options){whole, whole}));
}

static value flatten_step(generator *g, value x) {
    int64_t count = count_of(x.shape);
    x.tensor = wf_reshape(x.tensor, WF_SIZES(count > 0 && chance(g, 50) ? -1 : count));
    x.shape = WF_SHAPE(count);
    return x;
}

static value identity_step(generator *g, value x) {
    wf_tensor *shape = wf_shape_of(x.tensor);
    switch (below(g, 5)) {
    case 0:
        return with_tensor(x, wf_stop_gradient(wf_identity(x.tensor)));
    case 1:
        return with_tensor(x, wf_ensure_shape(x.tensor, fixed_sizes(x.shape)));
    case 2:
        return with_tensor(
            x, wf_transpose(wf_conjugate_transpose(as_number(x).tensor, WF_ALL_AXES), WF_ALL_AXES));
    case 3:
        return with_tensor(x, wf_broadcast_to(x.tensor, WF_SIZES(wf_broadcast_args(shape, shape))));
    default: {
        wf_tensor *rows = new_input(g, WF_BOOL, WF_SHAPE(x.shape.sizes[0])).tensor;
        wf_tensor *rank = wf_cast(wf_rank_of(x.tensor), dtype_of(x));
        return (value){wf_select(rows, x.tensor, wf_fill(WF_SIZES(shape), rank)), x.shape,
                       fmax(x.bound, WF_MAX_RANK)};
    }
    }
}

static const step steps[] = {
    {reverse_step, has_axes},  {transpose_step, has_axes},     {transpose_step, has_axes},
    {slice_step, has_axes},    {index_step, has_axes},         {reshape_step, can_grow},
    {tile_step, can_grow},     {pad_step, can_grow},           {concat_step, can_grow},
    {stack_step, can_grow},    {one_hot_step, can_grow},       {expand_step, has_room},
    {band_step, can_grow},     {diagonal_part_step, can_grow}, {diagonal_step, can_grow},
    {split_step, has_axes},    {strided_step, has_axes},       {flatten_step, has_axes},
    {identity_step, has_axes},
};

DEFINE_FAMILY(views, steps);
