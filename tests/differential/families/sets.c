// Steps whose sizes the data decides, and those that go on from such a tensor.

#include "tests/differential/extremes.h"
#include "tests/differential/families.h"

static wf_tensor *flattened(value x) {
    return wf_reshape(x.tensor, WF_SIZES(wf_size_of(x.tensor)));
}

static value unique_step(generator *g, value x) {
    x = with_extremes(g, as_class(g, x, IR_ORDERED));
    wf_set_options options = {chance(g, 50) ? WF_INT64 : WF_INT32};
    wf_shape unknown = WF_SHAPE(WF_UNKNOWN_SIZE);
    switch (below(g, 4)) {
    case 0:
        return (value){wf_unique(flattened(x), &options).values, unknown, x.bound};
    case 1:
        return (value){wf_unique(flattened(x), &options).indices, WF_SHAPE(count_of(x.shape))};
    case 2:
        return (value){wf_unique_with_counts(flattened(x), &options).counts, unknown};
    default: {
        wf_tensor *y = new_input(g, dtype_of(x), WF_SHAPE(any_size(g, SMALL))).tensor;
        wf_values_and_indices rest = wf_setdiff1d(flattened(x), y, &options);
        return (value){chance(g, 50) ? rest.indices : rest.values, unknown, x.bound};
    }
    }
}

static value nonzero_step(generator *g, value x) {
    return (value){wf_where_indices(with_extremes(g, x).tensor),
                   WF_SHAPE(WF_UNKNOWN_SIZE, x.shape.rank)};
}

static value mask_step(generator *g, value x) {
    value other = new_input(g, WF_INT32, x.shape);
    wf_tensor *mask = wf_greater(converted(x, WF_INT32).tensor, other.tensor);
    if (x.shape.rank > 1 && chance(g, 50)) {
        mask = wf_reduce_any(mask, WF_AXES(-1), NULL);
        return (value){wf_boolean_mask(x.tensor, mask, 0),
                       WF_SHAPE(WF_UNKNOWN_SIZE, x.shape.sizes[x.shape.rank - 1]), x.bound};
    }
    return (value){wf_boolean_mask(x.tensor, mask, 0), WF_SHAPE(WF_UNKNOWN_SIZE), x.bound};
}

static value bincount_step(generator *g, value x) {
    int64_t bins = any_size(g, room_for(g, x.shape));
    wf_tensor *values = wf_floormod(converted(x, WF_INT32).tensor, int32_constant(g, bins + 2));
    wf_bincount_options options = {.binary_output = chance(g, 20)};
    wf_shape shape = WF_SHAPE(WF_UNKNOWN_SIZE);
    if (chance(g, 60)) {
        options.minlength = options.maxlength = some_number(g, bins);
        shape.sizes[0] = bins;
    }
    if (!options.binary_output && chance(g, 50)) {
        options.weights = new_input(g, WF_FLOAT32, x.shape).tensor;
    }
    if (x.shape.rank == 2 && chance(g, 50)) {
        options.axis = -1;
        shape = with_axis(shape, 0, x.shape.sizes[0]);
    }
    return (value){wf_bincount(values, &options), shape, SMALL * (double)count_of(x.shape)};
}

static const step steps[] = {
    {mask_step, has_axes},
    {unique_step, has_axes},
    {nonzero_step, has_axes},
    {bincount_step, can_grow},
};

DEFINE_FAMILY(sets, steps);

// From sizes that are not known -----------------------------------------------------------------

static value unknown_view_step(generator *g, value x) {
    int axis = any_axis(g, x);
    switch (below(g, 5)) {
    case 0:
        return with_tensor(x, wf_reverse(x.tensor, WF_AXES(axis)));
    case 1:
        return transpose_step(g, x);
    case 2:
        x.tensor = wf_index(x.tensor, chance(g, 50) ? "1::2" : ":-1");
        x.shape.sizes[0] = WF_UNKNOWN_SIZE;
        return x;
    case 3:
        x.shape.sizes[axis] = WF_UNKNOWN_SIZE;
        return with_tensor(x, wf_concat(WF_LIST(x.tensor, wf_ones_like(x.tensor)), axis));
    default:
        x = as_real(x);
        return with_tensor(x, wf_sort(x.tensor, axis, NULL));
    }
}

// Sums are of integers, as the number of terms is not known.
static value unknown_sum_step(generator *g, value x) {
    x = converted(x, chance(g, 50) ? WF_INT64 : WF_INT32);
    if (chance(g, 40)) {
        x.tensor = wf_cumsum(x.tensor, any_axis(g, x), NULL);
    }
    wf_axes axes = {0};
    for (int axis = x.shape.rank - 1; axis >= 0; axis--) {
        if (x.shape.sizes[axis] == WF_UNKNOWN_SIZE) {
            axes.items[axes.count++] = axis;
            x.shape = without_axis(x.shape, axis);
        }
    }
    return with_tensor(x, (chance(g, 30) ? wf_reduce_max : wf_reduce_sum)(x.tensor, axes, NULL));
}

static bool has_unknown_sizes(const generator *g, value x) {
    return !is_dense(g, x) && is_dense(g, (value){x.tensor});
}

static const step onward_steps[] = {
    {unknown_sum_step, has_unknown_sizes},
    {unknown_view_step, has_unknown_sizes},
};

DEFINE_FAMILY(unknown_sizes, onward_steps);
