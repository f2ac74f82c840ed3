// Sparse values. Each operation can check itself against the same one on the dense form. No index
// is repeated in a value that is passed on.
#include <math.h>
#include <stdio.h>

#include "tests/differential/structured.h"

static bool is_sparse(__attribute__((unused)) const generator *g, value x) {
    return wf_tensor_kind(x.tensor) == WF_SPARSE;
}

static bool is_sparse_number(const generator *g, value x) {
    return is_sparse(g, x) && dtype_of(x) != WF_STRING;
}

static bool is_sparse_matrix(const generator *g, value x) {
    return is_sparse_number(g, x) && x.shape.rank > 1;
}

static wf_tensor *densified(wf_tensor *x) {
    return wf_tensor_kind(x) == WF_DENSE
               ? x
               : wf_sparse_tensor_to_dense(x, &(wf_sparse_to_dense_options){NULL, true});
}

static value given_dense(generator *g, value x, wf_tensor *dense, const char *claim) {
    return checks_itself(g) ? given_equal(x, densified(x.tensor), dense, claim) : x;
}

static value with_small_values(value x, double bound) {
    value values = limited(with_tensor(x, wf_sparse_values(x.tensor)), bound);
    return with_tensor(values, wf_sparse_with_values(x.tensor, values.tensor));
}

// Making ----------------------------------------------------------------------------------------

static value from_dense_step(generator *g, value x) {
    x = limited(as_number(x), FACTOR);
    value result = with_tensor(x, wf_sparse_from_dense(x.tensor));
    return excursion(g, given_dense(g, result, x.tensor, "a sparse form has every element"));
}

// Writes indices with a stride between their row-major positions, which may run backwards.
static void write_indices(generator *g, int64_t *indices, int64_t count, wf_shape shape) {
    int64_t stride = count == 0 ? 1 : 1 + below(g, count_of(shape) / count);
    bool is_backwards = chance(g, 50);
    for (int64_t i = 0; i < count; i++) {
        int64_t position = (is_backwards ? count - 1 - i : i) * stride;
        for (int axis = shape.rank - 1; axis >= 0; axis--) {
            indices[(i * shape.rank) + axis] = position % shape.sizes[axis];
            position /= shape.sizes[axis];
        }
    }
}

static int64_t any_count(generator *g, wf_shape shape) {
    return least(any_size(g, count_of(shape)), count_of(shape));
}

static value from_parts_step(generator *g, value x) {
    x = limited(as_number(x), FACTOR);
    bool is_bad = plants_fault(g);
    int64_t count = any_count(g, x.shape);
    wf_tensor *indices = new_input(g, WF_INT64, WF_SHAPE(count, x.shape.rank)).tensor;
    int64_t *items = latest_input(g)->data;
    write_indices(g, items, count, x.shape);
    if (is_bad && count > 0) {
        items[below(g, count) * x.shape.rank] = x.shape.sizes[0];
    }
    wf_tensor *values = wf_slice(wf_reshape(x.tensor, WF_SIZES(wf_size_of(x.tensor))), WF_SIZES(0),
                                 WF_SIZES(wf_dim(indices, 0)));
    value result = with_tensor(x, wf_sparse_tensor(indices, values, sizes_of(x.tensor)));
    if (is_bad && count > 0) {
        meets_fault(g, with_tensor(x, densified(result.tensor)));
    }
    return excursion(g, result);
}

static value input_step(generator *g, value x) {
    if (g->body_depth > 0) {
        return from_parts_step(g, x);
    }
    char name[TEXT_BYTES];
    char sizes[TEXT_BYTES] = "";
    snprintf(name, sizeof(name), "x%zu", g->program->input_count);
    char *end = sizes;
    for (int axis = 0; axis < x.shape.rank; axis++) {
        end += sprintf(end, "%s", axis == 0 ? "" : ",");
        end += chance(g, g->symbolic_percent)
                   ? sprintf(end, "?")
                   : sprintf(end, "%lld", (long long)x.shape.sizes[axis]);
    }
    wf_tensor *input = wf_sparse_input(g->program->graph, name, WF_INT32, sizes);
    int64_t count = any_count(g, x.shape);
    int32_t *values = supply_input(g, WF_INT32, vector_shape(count));
    for (int64_t i = 0; i < count; i++) {
        values[i] = (int32_t)(i % SMALL);
    }
    write_indices(g, supply_input(g, WF_INT64, WF_SHAPE(count, x.shape.rank)), count, x.shape);
    int64_t *shape = supply_input(g, WF_INT64, vector_shape(x.shape.rank));
    for (int axis = 0; axis < x.shape.rank; axis++) {
        shape[axis] = x.shape.sizes[axis];
    }
    return excursion(g, (value){wf_multiply(input, residues(x, FACTOR)), x.shape});
}

// Using -----------------------------------------------------------------------------------------

static value to_dense_step(generator *g, value x) {
    wf_sparse_to_dense_options options = {0};
    if (dtype_of(x) != WF_STRING && chance(g, 50)) {
        options.default_value = new_input(g, dtype_of(x), WF_SCALAR_SHAPE).tensor;
    }
    return (value){wf_sparse_tensor_to_dense(wf_sparse_reorder(x.tensor), &options), x.shape,
                   fmax(x.bound, SMALL)};
}

static value transpose_sparse_step(generator *g, value x) {
    int shift = any_axis(g, x);
    wf_axes order = {x.shape.rank};
    value result = x;
    for (int axis = 0; axis < order.count; axis++) {
        order.items[axis] = (order.count + shift - axis) % order.count;
        result.shape.sizes[axis] = x.shape.sizes[order.items[axis]];
    }
    result.tensor = wf_sparse_transpose(x.tensor, order);
    return given_dense(g, result, wf_transpose(densified(x.tensor), order), "transposes agree");
}

static value arithmetic_step(generator *g, value x) {
    static wf_tensor *(*const functions[])(wf_tensor *, wf_tensor *) = {wf_multiply, wf_add,
                                                                        wf_subtract};
    x = with_small_values(x, FACTOR);
    int64_t which = below(g, IR_COUNT(functions));
    bool has_two_sparse = chance(g, 60) && which > 0;
    wf_shape shape = x.shape;
    for (int axis = 0; axis < shape.rank; axis++) {
        shape.sizes[axis] = chance(g, 30) && !has_two_sparse ? 1 : shape.sizes[axis];
    }
    wf_tensor *dense = new_input(g, dtype_of(x), shape).tensor;
    wf_tensor *other = has_two_sparse ? wf_sparse_from_dense(dense) : dense;
    bool is_first = chance(g, 50);
    value result = {functions[which](is_first ? other : x.tensor, is_first ? x.tensor : other),
                    x.shape, 2 * SMALL * fmax(x.bound, 1)};
    wf_tensor *own = densified(x.tensor);
    return given_dense(g, result, functions[which](is_first ? dense : own, is_first ? own : dense),
                       "sparse arithmetic agrees with dense");
}

static value sum_step(generator *g, value x) {
    x = with_small_values(x, SMALL);
    wf_reduce_options options = {chance(g, 30)};
    wf_axes axes = {0};
    value result = {NULL, x.shape, SMALL * (double)count_of(x.shape)};
    for (int axis = x.shape.rank - 1; axis >= 0; axis--) {
        if (chance(g, 50)) {
            axes.items[axes.count++] = axis;
            result.shape = without_axis(result.shape, axis);
            result.shape = options.keepdims ? with_axis(result.shape, axis, 1) : result.shape;
        }
    }
    result.tensor = wf_sparse_reduce_sum(x.tensor, axes, &options);
    return given_dense(g, result, wf_reduce_sum(densified(x.tensor), axes, &options), "sums agree");
}

static value product_step(generator *g, value x) {
    x = with_small_values(x, SMALL);
    int last = x.shape.rank - 1;
    bool is_right = chance(g, 40);
    bool is_turned = chance(g, 40);
    int inner_axis = is_right == is_turned ? last : last - 1;
    int64_t inner = x.shape.sizes[inner_axis];
    wf_shape shape = without_axis(x.shape, inner_axis);
    int64_t size = any_size(g, least(room_for(g, shape), SMALL * room_for(g, x.shape)));
    wf_tensor *weights =
        new_input(g, dtype_of(x), is_right ? WF_SHAPE(size, inner) : WF_SHAPE(inner, size)).tensor;
    wf_matmul_options options = {is_turned && !is_right, is_turned && is_right};
    wf_tensor *dense = densified(x.tensor);
    wf_tensor *products[] = {
        wf_sparse_dense_matmul(is_right ? weights : x.tensor, is_right ? x.tensor : weights,
                               &options),
        wf_matmul(is_right ? weights : dense, is_right ? dense : weights, &options)};
    value result = {products[0], with_axis(shape, is_right ? last - 1 : last, size),
                    2.0 * SMALL * SMALL * (double)inner};
    return given_dense(g, result, products[1], "products agree");
}

// Names each index twice, which arithmetic adds up and of which a dense form keeps the last.
static value repeat_step(generator *g, value x) {
    x = with_small_values(x, SMALL);
    wf_tensor *indices = wf_tile(wf_sparse_indices(x.tensor), WF_SIZES(2, 1));
    wf_tensor *values = wf_sparse_values(x.tensor);
    values = wf_concat(WF_LIST(wf_add(values, values), values), 0);
    wf_sizes shape =
        chance(g, 50) ? fixed_sizes(x.shape) : WF_SIZES(wf_sparse_dense_shape(x.tensor));
    wf_tensor *dense = densified(x.tensor);
    if (chance(g, 30)) {
        wf_tensor *last =
            wf_sparse_to_dense(indices, shape, values, &(wf_sparse_to_dense_options){NULL, true});
        return given_dense(g, with_tensor(x, last), dense, "the last of repeated indices wins");
    }
    wf_tensor *twice = wf_sparse_tensor(indices, values, shape);
    value result = {wf_sparse_add(twice, x.tensor), x.shape, 4 * SMALL};
    dense = wf_add(dense, dense);
    return given_dense(g, result, wf_add(dense, dense), "repeated indices add up");
}

static value embedding_step(generator *g, value x) {
    int last = x.shape.rank - 1;
    int64_t rows = 1 + any_size(g, (int64_t)SMALL * SMALL);
    value table = new_input(g, WF_FLOAT32, WF_SHAPE(rows, any_size(g, room_for(g, x.shape))));
    value values = with_tensor(x, wf_sparse_values(x.tensor));
    wf_tensor *ids = wf_sparse_with_values(x.tensor, residues(values, rows));
    wf_tensor *weights = wf_sparse_with_values(x.tensor, wf_to_float(residues(values, SMALL)));
    value result = {wf_embedding_lookup_sparse(table.tensor, ids,
                                               &(wf_embedding_options){weights, WF_COMBINER_SUM}),
                    x.shape, SMALL * SMALL * (double)x.shape.sizes[last]};
    result.shape.sizes[last] = table.shape.sizes[1];
    wf_tensor *terms = wf_multiply(wf_gather(table.tensor, densified(ids), 0, NULL),
                                   wf_expand_dims(densified(weights), -1));
    return given_dense(g, result, wf_reduce_sum(terms, WF_AXES(last), NULL), "embeddings agree");
}

static const step steps[] = {
    {from_dense_step, can_grow},
    {to_dense_step, is_sparse},
    {from_parts_step, can_grow},
    {transpose_sparse_step, is_sparse},
    {input_step, can_grow},
    {arithmetic_step, is_sparse_number},
    {arithmetic_step, is_sparse_number},
    {sum_step, is_sparse_number},
    {product_step, is_sparse_matrix},
    {product_step, is_sparse_matrix},
    {embedding_step, is_sparse_matrix},
    {repeat_step, is_sparse_number},
};

DEFINE_FAMILY(sparse, steps);
