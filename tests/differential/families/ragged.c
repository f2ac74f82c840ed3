// Making ragged values, computing with them and taking them apart. Each operation can check itself
// against the same one on the padded form.
#include <math.h>
#include <stdio.h>

#include "tests/differential/structured.h"

static bool is_ragged(__attribute__((unused)) const generator *g, value x) {
    return wf_tensor_kind(x.tensor) == WF_RAGGED;
}

static bool is_ragged_number(const generator *g, value x) {
    return is_ragged(g, x) && dtype_of(x) != WF_STRING;
}

static bool has_room_for_rows(const generator *g, value x) {
    return can_grow(g, x) || (is_ragged(g, x) && x.shape.rank + g->map_depth <= MAX_AXES);
}

static bool has_matrices(const generator *g, value x) {
    return has_room(g, x) && x.shape.rank > 1;
}

// Making ----------------------------------------------------------------------------------------

// Lengths that add up to `total`, and the greatest of them. Some rows are empty, and one may be
// huge.
static int64_t share_out(generator *g, int64_t total, int64_t *lengths, int64_t rows) {
    static const int huge_percents[] = {0, 0, 50, 100};
    int huge_percent = PICK(g, huge_percents);
    int64_t huge = below(g, rows > 0 ? rows : 1);
    int64_t spacing = 1 + below(g, 3);
    uint64_t noise = new_noise(g);
    int64_t longest = 0;
    for (int64_t row = 0; row < rows; row++) {
        lengths[row] = 0;
    }
    for (int64_t i = 0; i < total; i++) {
        int64_t row = noise_below(&noise, rows) / spacing * spacing;
        row = noise_below(&noise, 100) < huge_percent ? huge : row;
        longest = ++lengths[row] > longest ? lengths[row] : longest;
    }
    return longest;
}

static int64_t any_row_count(generator *g, value x) {
    int64_t rows = any_size(g, 4 * room_for(g, x.shape));
    return rows == 0 && x.shape.sizes[0] > 0 ? 1 : rows;
}

// The shape of x in rows, whose splits are written.
static wf_shape split_up(generator *g, value x, int64_t *splits, int64_t rows) {
    splits[0] = 0;
    int64_t total = x.shape.sizes[0];
    x.shape.sizes[0] = share_out(g, total, splits + 1, rows);
    for (int64_t row = 0; row < rows; row++) {
        splits[row + 1] += splits[row];
    }
    if (plants_fault(g)) {
        splits[below(g, rows + 1)] = total + 1;
    }
    return with_axis(x.shape, 0, rows);
}

static value partition_step(generator *g, value x) {
    x = limited(x, FACTOR);
    int64_t rows = any_row_count(g, x);
    wf_tensor *splits = new_input(g, WF_INT64, vector_shape(rows + 1)).tensor;
    value result = {NULL, split_up(g, x, latest_input(g)->data, rows), x.bound};
    wf_tensor *lengths = wf_subtract(wf_index(splits, "1:"), wf_index(splits, ":-1"));
    switch (below(g, 3)) {
    case 0:
        result.tensor = wf_ragged_from_row_splits(x.tensor, splits);
        break;
    case 1:
        result.tensor = wf_ragged_from_row_lengths(x.tensor, wf_to_int32(lengths));
        break;
    default: {
        wf_tensor *ids = wf_ragged_row_ids(wf_ragged_from_row_splits(x.tensor, splits));
        result.tensor = wf_ragged_from_row_ids(x.tensor, wf_to_int32(ids),
                                               &(wf_ragged_row_ids_options){some_number(g, rows)});
    }
    }
    if (checks_itself(g)) {
        result = given_equal(result, wf_ragged_row_lengths(result.tensor, 1), lengths,
                             "rows have the lengths that they were given");
    }
    return excursion(g, result);
}

// A ragged input with as many values as x, which it adds to them.
static value input_step(generator *g, value x) {
    if (g->body_depth > 0) {
        return partition_step(g, x);
    }
    int64_t rows = any_row_count(g, x);
    char name[TEXT_BYTES];
    char sizes[TEXT_BYTES];
    snprintf(name, sizeof(name), "x%zu", g->program->input_count);
    char *end =
        sizes + (chance(g, g->symbolic_percent) ? sprintf(sizes, "?, None")
                                                : sprintf(sizes, "%lld, None", (long long)rows));
    for (int axis = 1; axis < x.shape.rank; axis++) {
        end += sprintf(end, ", %lld", (long long)x.shape.sizes[axis]);
    }
    wf_tensor *input = wf_ragged_input(g->program->graph, name, WF_INT32, sizes);
    int32_t *values = supply_input(g, WF_INT32, x.shape);
    for (int64_t i = 0; i < count_of(x.shape); i++) {
        values[i] = (int32_t)(i % SMALL);
    }
    wf_shape shape = split_up(g, x, supply_input(g, WF_INT64, vector_shape(rows + 1)), rows);
    wf_tensor *sums = wf_add(wf_ragged_flat_values(input), residues(x, FACTOR));
    return excursion(g, (value){wf_ragged_with_flat_values(input, sums), shape});
}

static value cut_step(generator *g, value x) {
    x = limited(x, FACTOR);
    wf_ragged_from_dense_options options = {.ragged_rank = 1 + (int)below(g, x.shape.rank - 1)};
    int axis = options.ragged_rank;
    wf_shape outer = x.shape;
    outer.rank = axis;
    wf_tensor *lengths = integers_below(g, vector_shape(count_of(outer)), x.shape.sizes[axis] + 2);
    if (chance(g, 30)) {
        options.padding = wf_zeros(g->program->graph, dtype_of(x), WF_NO_SIZES);
    } else {
        options.lengths = WF_LIST(lengths);
    }
    value result = with_tensor(x, wf_ragged_from_dense(x.tensor, &options));
    if (checks_itself(g)) {
        wf_tensor *width = constant_like(lengths, x.shape.sizes[axis]);
        wf_tensor *is_kept =
            wf_less(wf_range(constant_like(width, 0), width, constant_like(width, 1)),
                    wf_to_int32(wf_expand_dims(lengths, 1)));
        wf_shape shape = x.shape;
        for (int inner = axis + 1; inner < shape.rank; inner++) {
            shape.sizes[inner] = 1;
        }
        wf_tensor *kept =
            wf_where(wf_reshape(is_kept, fixed_sizes(shape)), x.tensor, wf_zeros_like(x.tensor));
        result = given_equal(result, padded(result), options.padding != NULL ? x.tensor : kept,
                             "padding undoes cutting");
    }
    return excursion(g, result);
}

// Ragged rows that turn out to be as long as those of a dense operand, or two ragged axes at once.
static value nested_cut_step(generator *g, value x) {
    x = limited(as_real(x), FACTOR);
    int64_t rows = x.shape.sizes[0];
    wf_tensor *width = wf_dim(x.tensor, 1);
    wf_tensor *lengths = wf_fill(WF_SIZES(wf_dim(x.tensor, 0)), width);
    if (x.shape.rank == 2 || chance(g, 50)) {
        wf_tensor *whole =
            wf_ragged_from_dense(x.tensor, &(wf_ragged_from_dense_options){WF_LIST(lengths)});
        value result = {wf_add(whole, x.tensor), x.shape, 2 * x.bound};
        return excursion(g, checks_itself(g)
                                ? given_equal(result, padded(result), wf_add(x.tensor, x.tensor),
                                              "full rows meet a dense axis")
                                : result);
    }
    lengths = integers_below(g, vector_shape(rows), x.shape.sizes[1] + 1);
    wf_tensor *inner =
        wf_range(constant_like(width, 0), total_of(lengths), constant_like(width, 1));
    wf_ragged_from_dense_options options = {
        WF_LIST(lengths, wf_floormod(inner, constant_like(width, SMALL)))};
    return excursion(g, with_tensor(x, wf_ragged_from_dense(x.tensor, &options)));
}

static value constant_step(generator *g, value x) {
    static const struct {
        const char *text;
        wf_shape shape;
    } constants[] = {{"[[1], [], [2, 3]]", {2, {3, 2}}},
                     {"[[], []]", {2, {2, 0}}},
                     {"[[4, 0, 1]]", {2, {1, 3}}},
                     {"[[[1], []], [], [[2, 3]]]", {3, {3, 2, 2}}}};
    int64_t which = below(g, IR_COUNT(constants));
    wf_tensor *rows = wf_ragged_constant(g->program->graph, WF_INT32, constants[which].text, NULL);
    return excursion(g, (value){chance(g, 50) ? wf_add(rows, digest(g, x, SMALL)) : rows,
                                constants[which].shape});
}

// The lengths of these rows depend on the elements of x.
static value range_step(generator *g, value x) {
    wf_tensor *limits = wf_reshape(residues(x, SMALL + 1), WF_SIZES(wf_size_of(x.tensor)));
    wf_tensor *start = int32_constant(g, below(g, 2));
    wf_tensor *delta = int32_constant(g, 1 + below(g, 2));
    wf_tensor *rows = chance(g, 30) ? wf_ragged_range(limits, start, wf_negative(delta))
                                    : wf_ragged_range(start, limits, delta);
    return excursion(g, (value){rows, WF_SHAPE(count_of(x.shape), SMALL)});
}

static value mask_step(generator *g, value x) {
    x = limited(x, FACTOR);
    wf_tensor *mask = wf_cast(residues(x, 3), WF_BOOL);
    value result = with_tensor(x, wf_ragged_boolean_mask(x.tensor, mask));
    if (checks_itself(g)) {
        result = given_equal(result, wf_ragged_flat_values(result.tensor),
                             wf_boolean_mask(padded(x), padded(with_tensor(x, mask)), 0),
                             "masks keep the same elements");
    }
    return is_ragged(g, x) ? result : excursion(g, result);
}

// Arithmetic ------------------------------------------------------------------------------------

static value given_padded(value x, wf_tensor *dense, const char *claim) {
    return given_equal(x, padded(x), wf_where(presence(x), dense, wf_zeros_like(dense)), claim);
}

// An input that is repeated along the ragged axes of x, and along some others.
static wf_tensor *repeated_input(generator *g, value x) {
    wf_shape own = {0};
    wf_axes repeated = {0};
    for (int axis = 0; axis < x.shape.rank; axis++) {
        if (chance(g, 30) || is_ragged_axis(x, axis)) {
            repeated.items[repeated.count++] = axis;
        } else {
            own.sizes[own.rank++] = x.shape.sizes[axis];
        }
    }
    wf_tensor *input = new_input(g, dtype_of(x), own).tensor;
    for (int i = 0; i < repeated.count; i++) {
        input = wf_expand_dims(input, repeated.items[i]);
    }
    return repeated.items[0] == 0 && chance(g, 50) ? wf_squeeze(input, WF_AXES(0)) : input;
}

static value broadcast_step(generator *g, value x) {
    static wf_tensor *(*const functions[])(wf_tensor *, wf_tensor *) = {wf_add, wf_multiply,
                                                                        wf_maximum, wf_subtract};
    wf_tensor *(*function)(wf_tensor *, wf_tensor *) = PICK(g, functions);
    x = limited(as_real(chance(g, 30) ? converted(x, any_dtype(g)) : x), FACTOR);
    wf_tensor *other = repeated_input(g, x);
    wf_tensor *dense = other;
    if (chance(g, 25)) {
        // The same rows, which only a run can tell.
        other = filled_out(x).tensor;
        dense = padded(x);
    }
    value result = {function(other, x.tensor), x.shape,
                    2.0 * fmax(x.bound, SMALL) * fmax(x.bound, SMALL)};
    return checks_itself(g) ? given_padded(result, function(dense, padded(x)), "broadcasts agree")
                            : result;
}

// Zeros change none of these, so they give the same on the padded form.
static wf_tensor *reduce(int64_t which, wf_tensor *x, wf_axes axes, bool keepdims) {
    wf_reduce_options options = {keepdims};
    switch (which) {
    case 0:
        return wf_reduce_sum(x, axes, &options);
    case 1:
        return wf_maximum(wf_reduce_max(x, axes, &options), constant_like(x, 0));
    case 2:
        return wf_minimum(wf_reduce_min(x, axes, &options), constant_like(x, 0));
    default:
        return wf_count_nonzero(x, axes, &options);
    }
}

static value reduce_step(generator *g, value x) {
    x = as_terms(as_real(x));
    int64_t which = below(g, 4);
    bool keepdims = chance(g, 30);
    int certain = chance(g, 50) ? any_axis(g, x) : wf_ragged_rank(x.tensor);
    wf_axes axes = {0};
    value result = x;
    for (int axis = x.shape.rank - 1; axis >= 0; axis--) {
        if (chance(g, 20) || axis == certain) {
            axes.items[axes.count++] = axis;
            result.shape = without_axis(result.shape, axis);
            result.shape = keepdims ? with_axis(result.shape, axis, 1) : result.shape;
        }
    }
    result.tensor = reduce(which, x.tensor, axes, keepdims);
    if (axes.items[axes.count - 1] == 0) {
        // The data decides the size of the first axis that stays.
        result =
            keepdims && axes.count > 1 ? with_tensor(result, padded(result)) : filled_out(result);
    }
    return checks_itself(g)
               ? given_equal(result, padded(result), reduce(which, padded(x), axes, keepdims),
                             "reductions agree")
               : result;
}

// Uses a reduction of each innermost row beside that row, as softmax does.
static value normalize_step(generator *g, value x) {
    x = as_terms(limited(as_real(x), SMALL));
    int64_t which = below(g, 3);
    wf_axes axes = WF_AXES(wf_ragged_rank(x.tensor));
    value result = with_tensor(x, wf_subtract(x.tensor, reduce(which, x.tensor, axes, true)));
    return checks_itself(g)
               ? given_padded(result, wf_subtract(padded(x), reduce(which, padded(x), axes, true)),
                              "rows meet their own reductions")
               : result;
}

// Ones change no product, and integers wrap around in the same way in any order.
static value product_step(generator *g, value x) {
    x = (value){wf_add(residues(x, 3), int32_constant(g, 1)), x.shape};
    int axis = any_axis(g, x);
    wf_tensor *dense = wf_maximum(padded(x), int32_constant(g, 1));
    if (chance(g, 50)) {
        value result = with_tensor(x, wf_cumprod(x.tensor, axis, NULL));
        return checks_itself(g)
                   ? given_padded(result, wf_cumprod(dense, axis, NULL), "running products agree")
                   : result;
    }
    value result = {wf_reduce_prod(x.tensor, WF_AXES(axis), NULL), without_axis(x.shape, axis)};
    return axis == 0 ? filled_out(result) : result;
}

static value where_step(generator *g, value x) {
    x = limited(x, FACTOR);
    wf_tensor *is_chosen = wf_cast(residues(x, 2), WF_BOOL);
    if (chance(g, 20) && room_for(g, x.shape) > 1 && x.shape.rank + g->map_depth <= MAX_AXES) {
        return (value){wf_one_hot(residues(x, 3), WF_SIZE(2), NULL),
                       with_axis(x.shape, x.shape.rank, 2), 1};
    }
    wf_tensor *other = repeated_input(g, x);
    value result = {wf_where(is_chosen, x.tensor, other), x.shape, fmax(x.bound, SMALL)};
    return checks_itself(g)
               ? given_padded(result, wf_where(padded(with_tensor(x, is_chosen)), padded(x), other),
                              "the same elements are chosen")
               : result;
}

static value cumsum_step(generator *g, value x) {
    x = as_terms(x);
    int axis = any_axis(g, x);
    wf_cumulative_options options = {chance(g, 30)};
    options.reverse = chance(g, 30);
    value result = with_tensor(x, wf_cumsum(x.tensor, axis, &options));
    return checks_itself(g)
               ? given_padded(result, wf_cumsum(padded(x), axis, &options), "running sums agree")
               : result;
}

static value rounded_step(generator *g, value x) {
    wf_tensor *numbers = limited(converted(x, WF_FLOAT32), SMALL).tensor;
    wf_tensor *result = chance(g, 50) ? wf_softmax(numbers)
                                      : wf_reduce_mean(numbers, WF_AXES(any_axis(g, x)), NULL);
    add_inexact_output(g, result, (tolerance){1e-4});
    return x;
}

// Taking apart ----------------------------------------------------------------------------------

static value to_dense_step(generator *g, value x) {
    wf_ragged_to_dense_options options = {.shape.count = x.shape.rank};
    for (int axis = 0; axis < x.shape.rank; axis++) {
        bool changes = chance(g, 30) && axis <= wf_ragged_rank(x.tensor);
        x.shape.sizes[axis] = changes ? below(g, x.shape.sizes[axis] + 2) : x.shape.sizes[axis];
        options.shape.items[axis] = WF_SIZE(some_number(g, x.shape.sizes[axis]));
    }
    if (dtype_of(x) != WF_STRING && chance(g, 40)) {
        options.default_value = new_input(g, dtype_of(x), WF_SCALAR_SHAPE).tensor;
        x.bound = fmax(x.bound, SMALL);
    }
    return with_tensor(x, wf_ragged_to_dense(x.tensor, &options));
}

static value part_step(generator *g, value x) {
    int64_t rows = x.shape.sizes[0];
    value values = {NULL, without_axis(x.shape, 0), x.bound};
    values.shape.sizes[0] *= rows;
    value lengths = {NULL, x.shape};
    lengths.shape.rank = 1 + (int)below(g, x.shape.rank - 1);
    switch (below(g, 6)) {
    case 0:
        return filled_out(with_tensor(values, wf_ragged_values(x.tensor)));
    case 1:
        return with_tensor(lengths, wf_ragged_row_lengths(x.tensor, lengths.shape.rank));
    case 2:
        return (value){wf_ragged_row_splits(x.tensor), vector_shape(rows + 1)};
    case 3:
        return filled_out(
            (value){wf_ragged_row_ids(x.tensor), vector_shape(values.shape.sizes[0])});
    case 4:
        return (value){wf_multiply(wf_ragged_bounding_shape(x.tensor), wf_ragged_nrows(x.tensor)),
                       vector_shape(x.shape.rank)};
    default:
        return filled_out(with_tensor(x, wf_ragged_to_dense(x.tensor, NULL)));
    }
}

static value through_sparse_step(generator *g, value x) {
    wf_tensor *sparse = wf_ragged_to_sparse(x.tensor);
    value result =
        filled_out(with_tensor(x, chance(g, 50) ? wf_ragged_from_sparse(sparse)
                                                : wf_sparse_tensor_to_dense(sparse, NULL)));
    return checks_itself(g) ? given_equal(result, padded(result), padded(x), "sparse forms agree")
                            : result;
}

static const step steps[] = {
    {partition_step, has_room_for_rows},
    {broadcast_step, is_ragged_number},
    {cut_step, has_matrices},
    {reduce_step, is_ragged_number},
    {input_step, can_grow},
    {reduce_step, is_ragged_number},
    {cut_step, has_matrices},
    {normalize_step, is_ragged_number},
    {range_step, has_room},
    {cumsum_step, is_ragged_number},
    {mask_step, has_matrices},
    {mask_step, is_ragged_number},
    {rounded_step, is_ragged_number},
    {nested_cut_step, has_matrices},
    {product_step, is_ragged_number},
    {constant_step, is_dense},
    {where_step, is_ragged_number},
    {to_dense_step, is_ragged},
    {part_step, is_ragged},
    {through_sparse_step, is_ragged},
    {ragged_move_step, is_ragged},
    {ragged_move_step, is_ragged},
    {ragged_move_step, is_ragged},
    {ragged_move_step, is_ragged},
    {ragged_pick_step, is_ragged},
    {ragged_pick_step, is_ragged},
    {ragged_body_step, is_ragged},
    {ragged_body_step, is_ragged},
    {ragged_body_step, is_ragged},
    {ragged_body_step, is_ragged},
    {partition_step, can_grow},
};

DEFINE_FAMILY(ragged, steps);
