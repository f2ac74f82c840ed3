// Segment reductions.
#include <float.h>

#include "tests/support/ops.h"

#define LONGS(shape, ...) INPUT(WF_INT64, shape, __VA_ARGS__)
#define SEGMENTS(count) (&(wf_sparse_segment_options){.num_segments = (count)})

static wf_tensor *sum_by_context(wf_tensor *row, void *ids) {
    return wf_segment_sum(row, ids);
}

static wf_tensor *sum_context_unsorted(wf_tensor *ids, void *data) {
    return wf_unsorted_segment_sum(data, ids, WF_SIZE(3));
}

static wf_tensor *sum_context_sparse(wf_tensor *ids, void *data) {
    return wf_sparse_segment_sum(data, ids, ids, SEGMENTS(wf_scalar_int(graph, 3)));
}

static wf_tensor *sum_context_sorted(wf_tensor *ids, void *data) {
    return wf_segment_sum(data, ids);
}

TEST(sorted_segments_are_reduced_and_skipped_ones_are_filled) {
    wf_tensor *x = FLOATS("3, 2", 1, -2, 3, -4, 5, -6);
    wf_tensor *ids = INTS("3", 0, 0, 2);
    assert_tensor(wf_segment_sum(x, ids), "float32[3, 2]", 4, -6, 0, 0, 5, -6);
    assert_tensor(wf_segment_prod(x, ids), "float32[3, 2]", 3, 8, 1, 1, 5, -6);
    assert_tensor(wf_segment_min(x, ids), "float32[3, 2]", 1, -4, 0, 0, 5, -6);
    assert_tensor(wf_segment_max(x, ids), "float32[3, 2]", 3, -2, 0, 0, 5, -6);
    assert_tensor(wf_segment_mean(x, ids), "float32[3, 2]", 2, -3, 0, 0, 5, -6);
    assert_tensor(wf_segment_sum(INTS("2", 5), LONGS("2", 1, 1)), "int32[2]", 0, 11);
    assert_empty(wf_segment_max(FLOATS("0, 2", 0), INTS("0", 0)), "float32[0, 2]");
}

// The greatest of no ids is the least int64, from which the slice must take nothing.
TEST(the_segments_of_no_rows_can_be_sliced) {
    wf_tensor *ids = wf_range(wf_scalar_int(graph, 0),
                              wf_reduce_sum(wf_to_int64(INTS("2", 0, 0)), WF_ALL_AXES, NULL),
                              wf_scalar_int(graph, 1));
    wf_tensor *rest = wf_index(wf_segment_max(wf_to_float(ids), ids), "2:");
    assert_tensor(wf_reduce_sum(rest, WF_ALL_AXES, NULL), "float32[]", 0);
}

TEST(sorted_ids_are_validated) {
    assert_fails(wf_segment_sum(FLOATS("4", 0), INTS("4", 0, 2, 1, 0)),
                 "segment_sum: segment id 1 is followed by 1, but the ids must be sorted");
    assert_fails(wf_segment_max(FLOATS("2", 0), LONGS("2", -3, -1)), "segment id 0 is -3,");
    assert_fails(wf_segment_sum(FLOATS("3", 0), LONGS("3", 1, 0, INT64_MAX)),
                 "segment id 0 is followed by 0,");
    assert_fails(wf_segment_sum(FLOATS("1", 0), wf_fill(WF_SIZES(1), wf_scalar_int(graph, -1))),
                 "segment id 0 is -1,");
    assert_fails(wf_segment_sum(FLOATS("3", 0), INTS("2", 0)),
                 "the shape of float32[3] must start with that of the segment ids int32[2]");
    assert_fails(wf_segment_sum(FLOATS("1, 1", 0), INTS("1, 1", 0)), "must have rank 1");
    assert_fails(wf_segment_min(INPUT(WF_COMPLEX64, "1", 0), INTS("1", 0)),
                 "expected integers or floats");
}

TEST(constant_ids_give_a_size_that_is_known_while_building) {
    static int32_t ids[1000];
    for (int32_t i = 0; i < 1000; i++) {
        ids[i] = i / 400;
    }
    wf_tensor *many = wf_constant(graph, WF_INT32, WF_SHAPE(1000), ids, 1000);
    wf_tensor *counts = wf_segment_sum(wf_ones_like(many), many);
    assert_int_equal(wf_tensor_shape(counts).sizes[0], 3);
    assert_tensor(counts, "int32[3]", 400, 400, 200);
    wf_tensor *few = wf_constant(graph, WF_INT64, WF_SHAPE(2), (int64_t[]){0, 2}, 2);
    assert_int_equal(wf_tensor_shape(wf_segment_sum(few, wf_add(few, few))).sizes[0], 5);
}

TEST(unsorted_segments_are_reduced_and_negative_ids_are_dropped) {
    wf_tensor *x = FLOATS("4", 2, 100, -3, 5);
    wf_tensor *ids = INTS("4", 2, -1, 0, 2);
    wf_size three = WF_SIZE(INTS("", 3));
    assert_tensor(wf_unsorted_segment_sum(x, ids, three), "float32[3]", -3, 0, 7);
    assert_tensor(wf_unsorted_segment_prod(x, ids, three), "float32[3]", -3, 1, 10);
    assert_tensor(wf_unsorted_segment_min(x, ids, three), "float32[3]", -3, FLT_MAX, 2);
    assert_tensor(wf_unsorted_segment_max(x, ids, three), "float32[3]", -3, -FLT_MAX, 5);
    assert_tensor(wf_unsorted_segment_mean(x, ids, three), "float32[3]", -3, 0, 3.5);
    assert_tensor(wf_unsorted_segment_max(INPUT(WF_INT8, "4", 1), ids, three), "int8[3]", 3, -128,
                  4);
    assert_tensor(wf_unsorted_segment_sum(INTS("1", 5), LONGS("1", -4294967296), three), "int32[3]",
                  0, 0, 0);
}

TEST(unsorted_ids_have_any_rank) {
    wf_tensor *x = INTS("2, 2, 2", 1);
    assert_tensor(wf_unsorted_segment_sum(x, INTS("2, 2", 1, 0, 0, 0), WF_SIZE(2)), "int32[2, 2]",
                  15, 18, 1, 2);
    assert_tensor(wf_unsorted_segment_sum(INTS("2", 1), INTS("", 1), WF_SIZE(2)), "int32[2, 2]", 0,
                  0, 1, 2);
    assert_tensor(wf_unsorted_segment_prod(INTS("0", 0), INTS("0", 0), WF_SIZE(2)), "int32[2]", 1,
                  1);
    assert_fails(wf_unsorted_segment_sum(x, INTS("2, 1", 0), WF_SIZE(2)), "must start with");
}

TEST(only_negative_ids_fit_no_segments) {
    assert_empty(wf_unsorted_segment_sum(FLOATS("2", 0), INTS("2", -2), WF_SIZE(0)), "float32[0]");
    assert_fails(wf_unsorted_segment_sum(FLOATS("2", 0), INTS("2", -1, 3), WF_SIZE(0)),
                 "segment id 1 is 3, which is not in [0, 0)");
}

TEST(unsorted_ids_must_be_below_the_number_of_segments) {
    assert_fails(wf_unsorted_segment_sum(FLOATS("3, 4", 0), INTS("3", 1, 2, 7), WF_SIZE(2)),
                 "unsorted_segment_sum: segment id 1 is 2, which is not in [0, 2)");
    assert_fails(wf_unsorted_segment_max(FLOATS("1", 0), LONGS("1", 4294967296), WF_SIZE(2)),
                 "segment id 0 is 4294967296,");
    assert_fails(
        wf_unsorted_segment_sum(FLOATS("1", 0), INPUT(WF_UINT64, "1", UINT64_MAX), WF_SIZE(2)),
        "which is not in [0, 2)");
    assert_fails(wf_unsorted_segment_sum(FLOATS("1", 0), INTS("1", 0), WF_SIZE(INTS("", -1))),
                 "num_segments is -1, which is negative");
}

TEST(extremes_propagate_nan) {
    wf_tensor *x = FLOATS("5", 1, NAN, 2, NAN, 3);
    wf_tensor *ids = INTS("5", 0, 0, 1, 2, 2);
    assert_tensor(wf_segment_max(x, ids), "float32[3]", NAN, 2, NAN);
    assert_tensor(wf_segment_min(x, ids), "float32[3]", NAN, 2, NAN);
    assert_tensor(wf_unsorted_segment_max(x, ids, WF_SIZE(3)), "float32[3]", NAN, 2, NAN);
    assert_tensor(wf_unsorted_segment_min(x, ids, WF_SIZE(3)), "float32[3]", NAN, 2, NAN);
}

TEST(complex_numbers_have_sums_products_and_means) {
    wf_tensor *z = INPUT(WF_COMPLEX64, "4", 1, 2, 3, 4, 5, 6, 7, 8);
    wf_tensor *ids = INTS("4", 2, 0, -1, 2);
    assert_tensor(wf_unsorted_segment_prod(z, ids, WF_SIZE(3)), "complex64[3]", 3, 4, 1, 0, -9, 22);
    assert_tensor(wf_unsorted_segment_sum(z, ids, WF_SIZE(3)), "complex64[3]", 3, 4, 0, 0, 8, 10);
    assert_tensor(wf_segment_prod(z, INTS("4", 0, 0, 2, 2)), "complex64[3]", -5, 10, 1, 0, -13, 82);
    assert_tensor(wf_segment_mean(z, INTS("4", 0, 0, 2, 2)), "complex64[3]", 2, 3, 0, 0, 6, 7);
    assert_fails(wf_unsorted_segment_prod(z, ids, WF_SIZE(2)), "segment id 0 is 2,");
}

TEST(an_integer_mean_truncates_and_does_not_overflow) {
    wf_tensor *ids = INTS("4", 0, 0, 2, 2);
    assert_tensor(wf_segment_mean(INPUT(WF_INT8, "4", 100, 101, -3, -4), ids), "int8[3]", 100, 0,
                  -3);
    wf_tensor *wide = LONGS("4", INT64_MAX, INT64_MAX - 2, -3, -4);
    assert_tensor(wf_segment_mean(wide, ids), "int64[3]", INT64_MAX - 1, 0, -3);
    assert_tensor(wf_unsorted_segment_mean(wide, ids, WF_SIZE(3)), "int64[3]", INT64_MAX - 1, 0,
                  -3);
}

TEST(sparse_segments_reduce_the_rows_that_indices_name) {
    wf_tensor *x = FLOATS("3, 2", 1);
    wf_tensor *rows = LONGS("3", 2, 0, 2);
    wf_tensor *ids = INTS("3", 0, 0, 2);
    assert_tensor(wf_sparse_segment_sum(x, rows, ids, NULL), "float32[3, 2]", 6, 8, 0, 0, 5, 6);
    assert_tensor(wf_sparse_segment_mean(x, rows, ids, SEGMENTS(INTS("", 4))), "float32[4, 2]", 3,
                  4, 0, 0, 5, 6, 0, 0);
    assert_tensor(wf_sparse_segment_sum(FLOATS("0", 0), INTS("0", 0), INTS("0", 0),
                                        SEGMENTS(wf_scalar_int(graph, 2))),
                  "float32[2]", 0, 0);
    assert_fails(wf_sparse_segment_sum(x, rows, ids, SEGMENTS(INTS("", 2))),
                 "segment id 2 is 2, which is not in [0, 2)");
    assert_fails(wf_sparse_segment_mean(FLOATS("3", 0), INTS("2", 0, 3), INTS("2", 0), NULL),
                 "sparse_segment_mean: index 1 is 3, which is not in [0, 3)");
    assert_fails(wf_sparse_segment_sum(FLOATS("3", 0), INTS("2", 0), INTS("3", 0), NULL),
                 "there are 2 indices, but 3 segment ids");
}

TEST(a_map_may_vary_the_ids_but_not_the_number_of_segments) {
    wf_tensor *ids = INTS("2, 3", 0, 0, 2, 1, 1, 1);
    wf_map_options data = {.context = FLOATS("3", 1, 2, 4)};
    assert_tensor(wf_map_fn(sum_by_context, FLOATS("2, 3", 1),
                            &(wf_map_options){.context = INTS("3", 0, 0, 1)}),
                  "float32[2, 2]", 3, 3, 9, 6);
    assert_tensor(wf_map_fn(sum_context_unsorted, ids, &data), "float32[2, 3]", 3, 0, 4, 0, 7, 0);
    assert_tensor(wf_map_fn(sum_context_sparse, ids, &data), "float32[2, 3]", 2, 0, 4, 0, 6, 0);
    assert_fails(wf_map_fn(sum_context_sorted, ids, &data), "ragged");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_ANY_SIZES(sorted_segments_are_reduced_and_skipped_ones_are_filled),
        WITH_ANY_SIZES(the_segments_of_no_rows_can_be_sliced),
        WITH_ANY_SIZES(sorted_ids_are_validated),
        WITH_FIXED_SIZES(constant_ids_give_a_size_that_is_known_while_building),
        WITH_ANY_SIZES(unsorted_segments_are_reduced_and_negative_ids_are_dropped),
        WITH_ANY_SIZES(unsorted_ids_have_any_rank),
        WITH_ANY_SIZES(unsorted_ids_must_be_below_the_number_of_segments),
        WITH_ANY_SIZES(extremes_propagate_nan),
        WITH_ANY_SIZES(complex_numbers_have_sums_products_and_means),
        WITH_ANY_SIZES(an_integer_mean_truncates_and_does_not_overflow),
        WITH_ANY_SIZES(sparse_segments_reduce_the_rows_that_indices_name),
        WITH_ANY_SIZES(a_map_may_vary_the_ids_but_not_the_number_of_segments),
        WITH_ANY_SIZES(only_negative_ids_fit_no_segments),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
