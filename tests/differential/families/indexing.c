// Gathers, scatters, segments and selections.
#include <math.h>

#include "tests/differential/extremes.h"
#include "tests/differential/families.h"

// Indices ---------------------------------------------------------------------------------------

static wf_shape vector_of(int64_t length) {
    return (wf_shape){1, {length}};
}

// The first `count` sizes of one shape, and then those of another from axis `from`.
static wf_shape joined(wf_shape front, int count, wf_shape back, int from) {
    wf_shape shape = {0};
    for (int axis = 0; axis < count; axis++) {
        shape.sizes[shape.rank++] = front.sizes[axis];
    }
    for (int axis = from; axis < back.rank; axis++) {
        shape.sizes[shape.rank++] = back.sizes[axis];
    }
    return shape;
}

static wf_shape first_axes(wf_shape shape, int count) {
    return joined(shape, count, WF_SCALAR_SHAPE, 0);
}

static wf_tensor *index_input(generator *g, wf_shape shape) {
    return new_input(g, chance(g, 50) ? WF_INT32 : WF_INT64, shape).tensor;
}

static void set_index(const generator *g, int64_t position, int64_t index) {
    const wf_array *array = latest_input(g);
    ir_bits_store(array->dtype, array->data, position, ir_bits_from_integer(array->dtype, index));
}

// Indices from `low` up to `limit`. Some depend on every element of x, and so on its maps.
static wf_tensor *any_indices(generator *g, value x, wf_shape shape, int64_t low, int64_t limit) {
    wf_tensor *indices = index_input(g, shape);
    for (int64_t i = 0; i < count_of(shape); i++) {
        set_index(g, i, low + below(g, limit - low));
    }
    if (low == 0 && count_of(shape) > 0 && plants_fault(g)) {
        set_index(g, below(g, count_of(shape)), chance(g, 50) ? -1 : limit);
        set_index(g, below(g, count_of(shape)), limit + 1);
        return indices;
    }
    if (limit < 1 || !chance(g, 30)) {
        return indices;
    }
    wf_tensor *shift = wf_reduce_sum(converted(x, WF_INT32).tensor, WF_ALL_AXES, NULL);
    return wf_floormod(wf_add(wf_to_int64(indices), wf_to_int64(shift)), some_number(g, limit));
}

// Ids in rising order, with gaps. Writes how many segments they make.
static wf_tensor *sorted_ids(generator *g, int64_t length, int64_t *count) {
    static const int percents[] = {1, 10, 50, 100};
    int percent = PICK(g, percents);
    wf_tensor *ids = index_input(g, vector_of(length));
    int64_t id = below(g, 2);
    for (int64_t i = 0; i < length; i++) {
        id += chance(g, percent) ? 1 + chance(g, 10) : 0;
        set_index(g, i, id);
    }
    *count = length == 0 ? 0 : id + 1;
    if (length > 1 && plants_fault(g)) {
        set_index(g, below(g, length - 1), id + 1);
    }
    return ids;
}

// Steps -----------------------------------------------------------------------------------------

static value gather_step(generator *g, value x) {
    int axis = any_axis(g, x);
    int batch_dims = chance(g, 30) ? (int)below(g, axis + 1) : 0;
    wf_shape indices = first_axes(x.shape, batch_dims);
    wf_shape shape = without_axis(x.shape, axis);
    for (int64_t rank = chance(g, 70) ? 1 : below(g, 3); rank > 0; rank--) {
        int64_t size = any_size(g, room_for(g, shape));
        indices = with_axis(indices, batch_dims, size);
        shape = with_axis(shape, axis, size);
    }
    wf_tensor *positions = any_indices(g, x, indices, 0, x.shape.sizes[axis]);
    x.tensor = wf_gather(x.tensor, positions, axis, &(wf_gather_options){batch_dims});
    return meets_fault(g, (value){x.tensor, shape, x.bound});
}

// Coordinates along the first axes of x. Writes the shape of the slices that they name.
static wf_tensor *coordinates(generator *g, value x, bool may_be_bad, wf_shape *slices) {
    int count = 1 + any_axis(g, x);
    *slices = joined(vector_of(1), 1, x.shape, count);
    slices->sizes[0] = any_size(g, room_for(g, *slices));
    wf_tensor *columns[MAX_AXES] = {0};
    for (int axis = 0; axis < count; axis++) {
        columns[axis] = wf_to_int64(any_indices(g, x, vector_of(slices->sizes[0]), -may_be_bad,
                                                x.shape.sizes[axis] + may_be_bad));
    }
    return wf_stack(wf_list_of((size_t)count, columns), 1);
}

static value gather_nd_step(generator *g, value x) {
    wf_gather_nd_options options = {.ignore_bad_indices = chance(g, 40)};
    value result = x;
    wf_tensor *indices = coordinates(g, x, options.ignore_bad_indices, &result.shape);
    result.tensor = wf_gather_nd(x.tensor, indices, &options);
    return meets_fault(g, result);
}

static value scatter_step(generator *g, value x) {
    wf_scatter_options options = {chance(g, 40)};
    x = limited(x, FACTOR);
    wf_shape slices;
    wf_tensor *indices = coordinates(g, x, options.ignore_bad_indices, &slices);
    wf_tensor *updates = new_input(g, dtype_of(x), slices).tensor;
    if (x.bound <= SMALL && chance(g, 40)) {
        updates = wf_gather_nd(x.tensor, indices, &(wf_gather_nd_options){0, true});
    }
    x.tensor = (chance(g, 50) ? wf_tensor_scatter_nd_add
                              : wf_tensor_scatter_nd_update)(x.tensor, indices, updates, &options);
    if (chance(g, 15)) {
        x.tensor = wf_scatter_nd(indices, updates, sizes_of(x.tensor), &options);
    }
    x.bound += SMALL * (double)slices.sizes[0];
    return meets_fault(g, x);
}

// Products and means of floats are not exact, so the lists below have those last.
static int64_t any_combiner(generator *g, value x) {
    return is_complex(dtype_of(x)) ? 0 : below(g, is_inexact(dtype_of(x)) ? 3 : 5);
}

static value unsorted_segment_step(generator *g, value x) {
    static wf_tensor *(*const functions[])(wf_tensor *, wf_tensor *, wf_size) = {
        wf_unsorted_segment_sum, wf_unsorted_segment_max, wf_unsorted_segment_min,
        wf_unsorted_segment_prod, wf_unsorted_segment_mean};
    x = as_terms(x);
    int rank = chance(g, 70) ? 1 : 1 + any_axis(g, x);
    wf_shape shape = joined(vector_of(1), 1, x.shape, rank);
    shape.sizes[0] = any_size(g, room_for(g, shape));
    wf_tensor *ids = any_indices(g, x, first_axes(x.shape, rank), -1, shape.sizes[0]);
    wf_size count = WF_SIZE(some_number(g, shape.sizes[0]));
    int64_t which = any_combiner(g, x);
    // The extreme of an empty segment is as large as can be.
    return (value){functions[which](x.tensor, ids, count), shape, which == 0 ? x.bound : INFINITY};
}

static value sorted_segment_step(generator *g, value x) {
    static wf_tensor *(*const functions[])(wf_tensor *, wf_tensor *) = {
        wf_segment_sum, wf_segment_max, wf_segment_min, wf_segment_prod, wf_segment_mean};
    x = as_terms(x);
    wf_tensor *ids = sorted_ids(g, x.shape.sizes[0], &x.shape.sizes[0]);
    x.tensor = functions[any_combiner(g, x)](x.tensor, ids);
    return meets_fault(g, x);
}

static value sparse_segment_step(generator *g, value x) {
    int64_t length = any_size(g, room_for(g, without_axis(x.shape, 0)));
    x = limited(as_number(x), EXACT / ((double)length + 1));
    wf_tensor *indices = any_indices(g, x, vector_of(length), 0, x.shape.sizes[0]);
    wf_tensor *ids = sorted_ids(g, length, &x.shape.sizes[0]);
    wf_sparse_segment_options options = {0};
    if (chance(g, 50)) {
        x.shape.sizes[0] += below(g, 3);
        options.num_segments = some_number(g, x.shape.sizes[0]);
    }
    bool averages = !is_inexact(dtype_of(x)) && chance(g, 30);
    x.tensor = (averages ? wf_sparse_segment_mean : wf_sparse_segment_sum)(x.tensor, indices, ids,
                                                                           &options);
    x.bound *= (double)length + 1;
    return meets_fault(g, x);
}

static value order_step(generator *g, value x) {
    x = with_extremes(g, as_class(g, x, IR_ORDERED));
    int axis = any_axis(g, x);
    if (chance(g, 30)) {
        x.tensor = wf_sort(x.tensor, axis, &(wf_sort_options){chance(g, 50)});
    } else if (chance(g, 50)) {
        wf_tensor *order =
            wf_argsort(x.tensor, axis, &(wf_argsort_options){chance(g, 50), WF_INT64});
        x.tensor = axis == x.shape.rank - 1
                       ? wf_gather(x.tensor, order, axis, &(wf_gather_options){axis})
                       : order;
    } else {
        int64_t *length = &x.shape.sizes[x.shape.rank - 1];
        *length = *length == 0 ? 0 : any_size(g, *length);
        wf_values_and_indices top = wf_top_k(x.tensor, WF_SIZE(some_number(g, *length)), NULL);
        x.tensor = chance(g, 40) ? top.indices : top.values;
    }
    return x;
}

// Keeps each slice along an axis a number of times that an input gives.
static value selection_step(generator *g, value x) {
    int axis = any_axis(g, x);
    int64_t length = x.shape.sizes[axis];
    bool is_mask = room_for(g, x.shape) < 2 || chance(g, 60);
    wf_tensor *counts = index_input(g, vector_of(length));
    x.shape.sizes[axis] = 0;
    for (int64_t i = 0; i < length; i++) {
        int64_t count = below(g, is_mask ? 2 : 3);
        set_index(g, i, count);
        x.shape.sizes[axis] += count;
    }
    x.tensor = is_mask ? wf_boolean_mask(x.tensor, counts, axis)
                       : wf_repeat(x.tensor, counts, &(wf_repeat_options){WF_AXES(axis)});
    return x;
}

static value search_step(generator *g, value x) {
    x = with_extremes(g, as_real(x));
    wf_shape shape = without_axis(x.shape, x.shape.rank - 1);
    shape = with_axis(shape, shape.rank, any_size(g, room_for(g, shape)));
    wf_tensor *rows = wf_sort(extreme_input(g, dtype_of(x), shape).tensor, -1, NULL);
    return with_tensor(
        x, wf_searchsorted(rows, x.tensor, &(wf_searchsorted_options){(wf_side)below(g, 2)}));
}

// Puts the rows of x in a random order, and perhaps other rows over some of them.
static value stitch_step(generator *g, value x) {
    int64_t length = x.shape.sizes[0];
    wf_tensor *keys = new_input(g, WF_INT32, vector_of(length)).tensor;
    wf_tensor *order = wf_invert_permutation(wf_argsort(keys, 0, NULL));
    wf_shape shape = x.shape;
    shape.sizes[0] = least(length, any_size(g, length));
    wf_tensor *places = wf_floormod(new_input(g, WF_INT32, vector_of(shape.sizes[0])).tensor,
                                    int32_constant(g, length));
    wf_tensor *others = new_input(g, dtype_of(x), shape).tensor;
    wf_tensor *rows = wf_dynamic_stitch(WF_LIST(order, places), WF_LIST(x.tensor, others));
    return (value){wf_slice(rows, (wf_sizes){x.shape.rank}, sizes_of(x.tensor)), x.shape,
                   fmax(x.bound, SMALL)};
}

static value indexing_step(generator *g, value x) {
    // The first four need no element for an index to name.
    static value (*const steps[])(generator *, value) = {
        unsorted_segment_step, sorted_segment_step, order_step,  selection_step,
        sparse_segment_step,   gather_step,         gather_step, gather_nd_step,
        scatter_step,          scatter_step,        search_step, stitch_step};
    return count_of(x.shape) == 0 ? steps[below(g, 4)](g, x) : PICK(g, steps)(g, x);
}

// Transposes that eliminate_transposes() may cancel.
static value transposed_step(generator *g, value x) {
    return transpose_step(g, indexing_step(g, transpose_step(g, x)));
}

static const step steps[] = {
    {indexing_step, can_grow},
    {indexing_step, can_grow},
    {transposed_step, can_grow},
};

DEFINE_FAMILY(indexing, steps);
