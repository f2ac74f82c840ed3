// Gathers and scatters.
#include "tests/support/ops.h"

#define LONGS(shape, ...) INPUT(WF_INT64, shape, __VA_ARGS__)
#define BATCHED(count) (&(wf_gather_options){.batch_dims = (count)})

static const wf_scatter_options lenient = {.ignore_bad_indices = true};

// The number of coordinates decides the rank of a gather_nd, so it cannot stay symbolic.
static wf_tensor *coordinates(wf_tensor *indices, int count) {
    wf_sizes shape = {.count = wf_tensor_rank(indices)};
    for (int axis = 0; axis < shape.count; axis++) {
        shape.items[axis] = WF_SIZE(axis == shape.count - 1 ? count : -1);
    }
    return wf_ensure_shape(indices, shape);
}

static wf_tensor *gather_from_context(wf_tensor *indices, void *context) {
    return wf_gather(context, indices, 0, NULL);
}

static wf_tensor *gather_at_context(wf_tensor *row, void *context) {
    return wf_gather(row, context, 0, NULL);
}

static wf_tensor *mark_positions(wf_tensor *indices, void *context) {
    return wf_tensor_scatter_nd_add(context, wf_expand_dims(indices, 1),
                                    wf_to_float(wf_ones_like(indices)), NULL);
}

TEST(the_axes_of_the_indices_replace_the_gathered_one) {
    wf_tensor *x = FLOATS("2, 3", 1);
    assert_tensor(wf_gather(x, INTS("3", 1, 0, 1), 0, NULL), "float32[3, 3]", 4, 5, 6, 1, 2, 3, 4,
                  5, 6);
    assert_tensor(wf_gather(x, INTS("2, 2", 2, 0, 1, 1), -1, NULL), "float32[2, 2, 2]", 3, 1, 2, 2,
                  6, 4, 5, 5);
    assert_tensor(wf_gather(x, INTS("", 2), 1, NULL), "float32[2]", 3, 6);
    assert_tensor(wf_gather(x, wf_scalar_int(graph, 1), 0, NULL), "float32[3]", 4, 5, 6);
    assert_empty(wf_gather(x, INTS("0", 0), 1, NULL), "float32[2, 0]");
    assert_empty(wf_gather(FLOATS("0, 3", 0), INTS("0", 0), 0, NULL), "float32[0, 3]");
}

TEST(any_dtype_is_gathered_by_any_integers) {
    static const wf_dtype dtypes[] = {WF_INT8,   WF_UINT8, WF_INT16, WF_UINT16,
                                      WF_UINT32, WF_INT64, WF_UINT64};
    wf_tensor *x = INPUT(WF_COMPLEX64, "3", 1);
    for (size_t i = 0; i < sizeof(dtypes) / sizeof(dtypes[0]); i++) {
        assert_tensor(wf_gather(x, INPUT(dtypes[i], "2", 2, 0), 0, NULL), "complex64[2]", 5, 6, 1,
                      2);
    }
    assert_tensor(wf_gather(BOOLS("2", 0, 1), INTS("3", 1, 1, 0), 0, NULL), "bool[3]", 1, 1, 0);
    assert_tensor(wf_gather(INTS("300", 0), INPUT(WF_UINT8, "1", 200), 0, NULL), "int32[1]", 200);
    assert_fails(wf_gather(x, FLOATS("1", 0), 0, NULL), "the indices must be of an integer dtype");
}

TEST(each_batch_has_indices_of_its_own) {
    wf_tensor *x = INTS("2, 2, 3", 0);
    wf_tensor *indices = INTS("2, 2", 2, 0, 1, 1);
    assert_tensor(wf_gather(x, indices, 2, BATCHED(1)), "int32[2, 2, 2]", 2, 0, 5, 3, 7, 7, 10, 10);
    assert_tensor(wf_gather(x, indices, 2, BATCHED(2)), "int32[2, 2]", 2, 3, 7, 10);
    assert_tensor(wf_gather(x, INTS("2, 1", 1, 0), 1, BATCHED(-1)), "int32[2, 1, 3]", 3, 4, 5, 6, 7,
                  8);
    assert_fails(wf_gather(x, indices, 0, BATCHED(1)), "batch_dims cannot be 1 with axis 0");
    assert_fails(wf_gather(INTS("2, 3", 0), INTS("3, 1", 0, 0, 0), 1, BATCHED(1)),
                 "the first 1 sizes of int32[2, 3] and int32[3, 1] differ");
}

TEST(a_bad_index_is_reported_with_its_position_value_and_bound) {
    assert_fails(wf_gather(FLOATS("3, 5", 0), INTS("2, 2", 0, 1, 3, 9), 0, NULL),
                 "INVALID_ARGUMENT: gather: index 2 is 3, which is not in [0, 3)");
    assert_fails(wf_gather(FLOATS("3", 0), INPUT(WF_INT8, "2", 0, -1), 0, NULL), "index 1 is -1,");
    assert_fails(wf_gather(FLOATS("3", 0), LONGS("1", 4294967297), 0, NULL), "is 4294967297,");
    assert_fails(wf_gather(FLOATS("3", 0), INPUT(WF_UINT64, "1", UINT64_MAX), 0, NULL),
                 "index 0 is");
    assert_fails(wf_gather(FLOATS("3", 0), wf_scalar_int(graph, 3), 0, NULL), "index 0 is 3,");
    assert_fails(wf_gather(FLOATS("0, 2", 0), INTS("1", 0), 0, NULL),
                 "axis 0 of float32[0, 2] is empty");
}

TEST(sizes_that_are_gathered_stay_known) {
    wf_tensor *x = FLOATS("2, 3", 1);
    wf_tensor *order = wf_constant(graph, WF_INT32, WF_SHAPE(2), (int32_t[]){1, 0}, 2);
    wf_tensor *y = wf_reshape(x, WF_SIZES(wf_gather(wf_shape_of(x), order, 0, NULL)));
    assert_int_equal(wf_tensor_shape(y).sizes[0], wf_tensor_shape(x).sizes[1]);
    assert_tensor(y, "float32[3, 2]", 1, 2, 3, 4, 5, 6);
}

TEST(coordinates_name_elements_or_slices) {
    wf_tensor *x = INTS("2, 3, 2", 0);
    assert_tensor(wf_gather_nd(x, coordinates(INTS("2, 3", 1, 2, 0, 0, 1, 1), 3), NULL), "int32[2]",
                  10, 3);
    assert_tensor(wf_gather_nd(x, coordinates(LONGS("2", 1, 1), 2), NULL), "int32[2]", 8, 9);
    assert_tensor(wf_gather_nd(INTS("2", 7), coordinates(INTS("2, 0", 0), 0), NULL), "int32[2, 2]",
                  7, 8, 7, 8);
    assert_tensor(wf_gather_nd(x, coordinates(INTS("2, 2", 2, 1, 0, 1), 2),
                               &(wf_gather_nd_options){.batch_dims = 1}),
                  "int32[2]", 5, 7);
    assert_fails(wf_gather_nd(x, coordinates(INTS("4", 0), 4), NULL), "more coordinates than");
    assert_fails(wf_gather_nd(INTS("2", 0), INTS("1", 0), &(wf_gather_nd_options){.batch_dims = 1}),
                 "batch_dims cannot be 1");
}

TEST(each_coordinate_is_checked_against_its_own_axis) {
    wf_tensor *x = INTS("3, 2", 1);
    wf_tensor *indices = coordinates(INTS("3, 2", 1, 1, 0, 2, 1, -1), 2);
    assert_tensor(wf_gather_nd(x, indices, &(wf_gather_nd_options){.ignore_bad_indices = true}),
                  "int32[3]", 4, 0, 0);
    assert_tensor(wf_tensor_scatter_nd_update(x, indices, INTS("3", 7), &lenient), "int32[3, 2]", 1,
                  2, 3, 7, 5, 6);
    assert_tensor(wf_tensor_scatter_nd_add(x, indices, INTS("3", 7), &lenient), "int32[3, 2]", 1, 2,
                  3, 11, 5, 6);
    assert_tensor(wf_scatter_nd(indices, INTS("3", 7), WF_SIZES(2, 2), &lenient), "int32[2, 2]", 0,
                  0, 0, 7);
    assert_fails(wf_gather_nd(x, indices, NULL),
                 "gather_nd: coordinate 1 of index 1 is 2, which is not in [0, 2)");
    assert_fails(wf_scatter_nd(LONGS("1, 1", 4294967296), INTS("1", 7), WF_SIZES(2), NULL),
                 "scatter_nd: coordinate 0 of index 0 is 4294967296, which is not in [0, 2)");
}

TEST(repeated_updates_add_up_or_the_last_wins) {
    wf_tensor *x = FLOATS("3, 2", 1);
    wf_tensor *indices = INTS("3, 1", 2, 0, 2);
    wf_tensor *updates = FLOATS("3, 2", 10, 20, 30, 40, 50, 60);
    assert_tensor(wf_tensor_scatter_nd_update(x, indices, updates, NULL), "float32[3, 2]", 30, 40,
                  3, 4, 50, 60);
    assert_tensor(wf_tensor_scatter_nd_add(x, indices, updates, NULL), "float32[3, 2]", 31, 42, 3,
                  4, 65, 86);
    assert_tensor(wf_scatter_nd(indices, updates, WF_SIZES(INTS("", 4), 2), NULL), "float32[4, 2]",
                  30, 40, 0, 0, 60, 80, 0, 0);
    assert_tensor(wf_scatter_nd(indices, BOOLS("3", 1, 0, 0), WF_SIZES(3), NULL), "bool[3]", 0, 0,
                  1);
    assert_tensor(wf_scatter_nd(indices, INPUT(WF_COMPLEX64, "3", 1), WF_SIZES(3), NULL),
                  "complex64[3]", 3, 4, 0, 0, 6, 8);
}

TEST(updates_must_fit_their_indices) {
    assert_tensor(wf_tensor_scatter_nd_add(INTS("2", 1), INTS("0, 1", 0), INTS("0", 0), NULL),
                  "int32[2]", 1, 2);
    assert_empty(wf_scatter_nd(INTS("0", 0), INTS("0", 0), WF_SIZES(0), NULL), "int32[0]");
    assert_fails(wf_scatter_nd(INTS("2, 1", 0), INTS("2, 3", 0), WF_SIZES(4, 2), NULL),
                 "must have the shape [2, 2], not [2, 3]");
    assert_fails(wf_scatter_nd(INTS("1, 1", 0), INTS("1", 0), WF_SIZES(0), NULL),
                 "coordinate 0 of index 0 is out of range");
    assert_fails(wf_scatter_nd(INTS("1", 0), INTS("", 0), WF_SIZES(2), NULL),
                 "the indices must have rank 2 or more");
    assert_fails(wf_tensor_scatter_nd_add(INTS("2", 0), INTS("1, 1", 0), FLOATS("1", 0), NULL),
                 "dtypes differ");
}

TEST(a_map_may_vary_the_values_or_the_indices) {
    wf_tensor *indices = INTS("2, 2", 2, 0, 1, 1);
    wf_map_options table = {.context = FLOATS("3", 10, 20, 30)};
    assert_tensor(wf_map_fn(gather_from_context, indices, &table), "float32[2, 2]", 30, 10, 20, 20);
    assert_tensor(wf_map_fn(mark_positions, indices, &table), "float32[2, 3]", 11, 20, 31, 10, 22,
                  30);
    assert_tensor(wf_map_fn(gather_at_context, FLOATS("2, 3", 1),
                            &(wf_map_options){.context = INTS("2", 2, 0)}),
                  "float32[2, 2]", 3, 1, 6, 4);
    assert_fails(wf_map_fn(gather_from_context, INTS("2, 2", 0, 1, 2, 3), &table),
                 "in element 1: index 1 is 3, which is not in [0, 3)");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_ANY_SIZES(the_axes_of_the_indices_replace_the_gathered_one),
        WITH_ANY_SIZES(any_dtype_is_gathered_by_any_integers),
        WITH_ANY_SIZES(each_batch_has_indices_of_its_own),
        WITH_ANY_SIZES(a_bad_index_is_reported_with_its_position_value_and_bound),
        WITH_ANY_SIZES(sizes_that_are_gathered_stay_known),
        WITH_ANY_SIZES(coordinates_name_elements_or_slices),
        WITH_ANY_SIZES(each_coordinate_is_checked_against_its_own_axis),
        WITH_ANY_SIZES(repeated_updates_add_up_or_the_last_wins),
        WITH_ANY_SIZES(updates_must_fit_their_indices),
        WITH_ANY_SIZES(a_map_may_vary_the_values_or_the_indices),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
