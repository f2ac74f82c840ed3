#include "tests/differential/structured.h"

#include <stdlib.h>

#include "frontend/ops/ragged.h"

// Identities ------------------------------------------------------------------------------------

// A failure of the check could pass for the one that bad data should cause.
bool checks_itself(generator *g) {
    return chance(g, 35) && !g->may_plant_fault;
}

value given_equal(value x, wf_tensor *left, wf_tensor *right, const char *claim) {
    wf_tensor *holds = wf_logical_and(wf_reduce_all(wf_equal(left, right), WF_ALL_AXES, NULL),
                                      wf_equal(wf_size_of(left), wf_size_of(right)));
    switch (wf_tensor_kind(x.tensor)) {
    case WF_RAGGED:
        return with_tensor(x,
                           wf_ragged_with_flat_values(
                               x.tensor, wf_assert(holds, claim, wf_ragged_flat_values(x.tensor))));
    case WF_SPARSE:
        return with_tensor(x, wf_sparse_with_values(
                                  x.tensor, wf_assert(holds, claim, wf_sparse_values(x.tensor))));
    default:
        return with_tensor(x, wf_assert(holds, claim, x.tensor));
    }
}

// Operands --------------------------------------------------------------------------------------

wf_tensor *constant_like(wf_tensor *x, int64_t number) {
    return wf_scalar_int(wf_graph_of(x), number);
}

wf_tensor *total_of(wf_tensor *x) {
    return wf_reduce_sum(x, WF_ALL_AXES, NULL);
}

wf_shape vector_shape(int64_t length) {
    return (wf_shape){1, {length}};
}

wf_tensor *integers_below(generator *g, wf_shape shape, int64_t limit) {
    wf_tensor *input = new_input(g, WF_INT64, shape).tensor;
    int64_t *items = latest_input(g)->data;
    uint64_t noise = new_noise(g);
    for (int64_t i = 0; i < count_of(shape); i++) {
        items[i] = noise_below(&noise, limit);
    }
    return input;
}

wf_tensor *residues(value x, int64_t limit) {
    return wf_floormod(converted(x, WF_INT32).tensor, constant_like(x.tensor, limit));
}

void *supply_input(generator *g, wf_dtype dtype, wf_shape shape) {
    wf_array *array = &g->program->inputs[g->program->input_count++];
    wf_array_release(array);
    if (wf_array_allocate(array, dtype, shape, NULL) != WF_OK) {
        abort();
    }
    return array->data;
}

// Between kinds ---------------------------------------------------------------------------------

bool is_ragged_axis(value x, int axis) {
    return wf_tensor_kind(x.tensor) == WF_RAGGED && axis_size(x.tensor, axis) == NULL;
}

wf_tensor *padded(value x) {
    if (wf_tensor_kind(x.tensor) == WF_RAGGED) {
        return wf_ragged_to_dense(x.tensor,
                                  &(wf_ragged_to_dense_options){.shape = fixed_sizes(x.shape)});
    }
    wf_sizes paddings = {2 * x.shape.rank};
    for (int axis = 0; axis < x.shape.rank; axis++) {
        wf_tensor *size = constant_like(x.tensor, x.shape.sizes[axis]);
        paddings.items[(2 * axis) + 1] = WF_SIZE(wf_subtract(size, wf_dim(x.tensor, axis)));
    }
    return wf_pad(x.tensor, paddings, NULL);
}

wf_tensor *presence(value x) {
    return padded(with_tensor(x, wf_equal(x.tensor, x.tensor)));
}

value filled_out(value x) {
    if (wf_tensor_kind(x.tensor) == WF_DENSE) {
        return with_tensor(x, padded(x));
    }
    value lengths = {wf_ragged_row_lengths(x.tensor, 1), vector_shape(x.shape.sizes[0])};
    return with_tensor(x, wf_ragged_from_row_lengths(wf_ragged_values(x.tensor), padded(lengths)));
}

value dense_form(generator *g, value x) {
    if (wf_tensor_kind(x.tensor) == WF_SPARSE) {
        x.tensor = wf_sparse_tensor_to_dense(x.tensor, &(wf_sparse_to_dense_options){NULL, true});
    }
    if (dtype_of(x) == WF_STRING) {
        x.tensor = wf_string_to_hash_bucket(x.tensor, 1 + below(g, FACTOR));
    }
    return wf_tensor_kind(x.tensor) == WF_RAGGED ? with_tensor(x, padded(x)) : x;
}

value excursion(generator *g, value x) {
    if (!g->is_on_excursion) {
        g->is_on_excursion = true;
        x = take_steps(g, x, below(g, 3));
        g->is_on_excursion = false;
    }
    return g->body_depth > 0 ? dense_form(g, x) : x;
}
