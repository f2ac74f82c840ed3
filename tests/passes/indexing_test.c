// What gathers, scatters and segments store, and how they behave at large sizes.
#include "tests/support/fake_model.h"
#include "tests/support/graph_text.h"
#include "tests/support/programs.h"

enum {
    // Enough work for every thread.
    LONG_AXIS = 300007,
    FEW_SEGMENTS = 13,
    ROW_LENGTH = 64
};

// Integers from 0 up to `bound`, from floats between 0 and 1.
static wf_tensor *scaled_to(wf_tensor *fractions, int bound) {
    return wf_to_int64(wf_multiply(fractions, SCALAR(bound)));
}

// Ids that rise by one after each `length` elements of the vector.
static wf_tensor *rising_ids(wf_tensor *vector, int length) {
    wf_tensor *ones = wf_ones_like(wf_to_int64(vector));
    return wf_floordiv(wf_cumsum(ones, 0, &(wf_cumulative_options){.exclusive = true}),
                       SCALAR(length));
}

TEST(an_embedding_bag_never_stores_the_gathered_rows) {
    wf_tensor *x = float_input("x", "n");
    wf_tensor *table = wf_convert_to_tensor(graph, sample_floats(WF_SHAPE(100, ROW_LENGTH)));
    wf_output("bags", wf_sparse_segment_sum(table, scaled_to(x, 100), rising_ids(x, 1000), NULL));
    const char *kernels = dumped("kernels", NULL);
    assert_int_equal(count_occurrences(kernels, ", 64] in memory"), 1);
    assert_int_equal(count_occurrences(kernels, ", 64] in memory = segment("), 1);
    counting_allocator counter;
    counting_allocator_init(&counter);
    wf_run_options options = {.allocator = &counter.allocator};
    wf_array input = sample_floats(WF_SHAPE(LONG_AXIS));
    wf_array bags = {0};
    assert_int_equal(wf_run(compiled(NULL), &input, 1, &bags, 1, &options, NULL), WF_OK);
    assert_int_equal(bags.shape.sizes[0], (LONG_AXIS + 999) / 1000);
    wf_array_release(&bags);
    // A few vectors of int64 ids and indices, where the rows would take 256 bytes for each.
    assert_in_range(counter.total_bytes, 1, (size_t)LONG_AXIS * 4 * sizeof(int64_t));
}

static void assert_same_bits_on_any_threads(wf_tensor *result, wf_shape shape) {
    wf_output("result", result);
    const wf_program *program = compiled(NULL);
    wf_array input = sample_floats(shape);
    wf_array alone = run_on(program, input, &(wf_run_options){.threads = 1});
    size_t bytes = (size_t)wf_array_count(&alone) * sizeof(float);
    static const int thread_counts[] = {2, 3, 5};
    for (size_t i = 0; i < IR_COUNT(thread_counts); i++) {
        wf_array shared = run_on(program, input, &(wf_run_options){.threads = thread_counts[i]});
        assert_memory_equal(shared.data, alone.data, bytes);
    }
    restart_graph();
}

static wf_tensor *scatter_by_first_column(wf_tensor *x, int count) {
    return wf_unsorted_segment_sum(wf_tan(x), scaled_to(wf_index(x, ":, 0"), count),
                                   WF_SIZE(count));
}

TEST(scatters_and_segments_give_the_same_bits_on_any_number_of_threads) {
    static const int counts[] = {FEW_SEGMENTS, 5000};
    for (size_t i = 0; i < IR_COUNT(counts); i++) {
        assert_same_bits_on_any_threads(
            scatter_by_first_column(float_input("x", "n, 1"), counts[i]), WF_SHAPE(LONG_AXIS, 1));
        assert_same_bits_on_any_threads(
            scatter_by_first_column(float_input("x", "n, m"), counts[i]), WF_SHAPE(20011, 67));
    }
    wf_tensor *x = float_input("x", "n");
    wf_tensor *indices = wf_expand_dims(scaled_to(x, 5000), 1);
    assert_same_bits_on_any_threads(wf_tensor_scatter_nd_update(x, indices, wf_tan(x), NULL),
                                    WF_SHAPE(LONG_AXIS));
    x = float_input("x", "n");
    assert_same_bits_on_any_threads(wf_segment_sum(wf_tan(x), rising_ids(x, 1001)),
                                    WF_SHAPE(LONG_AXIS));
}

TEST(the_last_of_many_updates_wins_on_any_number_of_threads) {
    wf_tensor *x = float_input("x", "n");
    wf_tensor *positions = rising_ids(x, 1);
    wf_tensor *indices = wf_expand_dims(wf_floormod(positions, SCALAR(FEW_SEGMENTS)), 1);
    wf_tensor *zeros = wf_zeros(graph, WF_INT64, WF_SIZES(FEW_SEGMENTS));
    wf_output("last", wf_tensor_scatter_nd_update(zeros, indices, positions, NULL));
    wf_array last =
        run_on(compiled(NULL), sample_floats(WF_SHAPE(LONG_AXIS)), &(wf_run_options){.threads = 5});
    for (int64_t position = LONG_AXIS - FEW_SEGMENTS; position < LONG_AXIS; position++) {
        assert_int_equal(((const int64_t *)last.data)[position % FEW_SEGMENTS], position);
    }
}

static wf_tensor *sum_transposed(wf_tensor *x, wf_tensor *ids) {
    return wf_transpose(wf_unsorted_segment_sum(wf_transpose(x, WF_ALL_AXES), ids, WF_SIZE(3)),
                        WF_ALL_AXES);
}

static wf_tensor *sum_row(wf_tensor *row, void *ids) {
    return wf_unsorted_segment_sum(row, ids, WF_SIZE(3));
}

static wf_tensor *sum_with_offsets(wf_tensor *x, wf_tensor *ids) {
    wf_tensor *count = wf_multiply(wf_dim(x, 0), SCALAR(3));
    wf_tensor *offsets = wf_expand_dims(wf_to_int32(wf_range(SCALAR(0), count, SCALAR(3))), 1);
    return wf_reshape(wf_unsorted_segment_sum(x, wf_add(ids, offsets), WF_SIZE(count)),
                      WF_SIZES(-1, 3));
}

TEST(three_ways_to_sum_segments_row_by_row_agree) {
    wf_tensor *x = FLOATS("2, 4", 1);
    wf_tensor *ids = INTS("4", 2, 0, 2, 1);
    wf_tensor *ways[] = {sum_transposed(x, ids),
                         wf_map_fn(sum_row, x, &(wf_map_options){.context = ids}),
                         sum_with_offsets(x, ids)};
    for (size_t i = 0; i < IR_COUNT(ways); i++) {
        assert_tensor(ways[i], "float32[2, 3]", 2, 4, 4, 6, 8, 12);
    }
}

TEST(a_transposed_segment_sum_is_one_kernel_with_no_transpose) {
    wf_output("sums",
              sum_transposed(float_input("x", "n, m"), wf_input(graph, "ids", WF_INT32, "m")));
    const char *kernels = dumped("kernels", NULL);
    assert_int_equal(count_occurrences(kernels, " rows\n"), 1);
    assert_int_equal(count_occurrences(dumped("eliminate_transposes", NULL), "transpose("), 0);
}

TEST(a_result_too_large_for_memory_is_resource_exhausted) {
    static const int64_t sizes[] = {INT64_C(1) << 50, INT64_MAX - 1, INT64_MAX};
    static const char exhausted[] = "RESOURCE_EXHAUSTED";
    for (size_t i = 0; i < IR_COUNT(sizes); i++) {
        long double huge = (long double)sizes[i];
        assert_fails(wf_unsorted_segment_sum(FLOATS("1, 2", 0), INTS("1", 0),
                                             WF_SIZE(INPUT(WF_INT64, "", huge))),
                     exhausted);
        assert_fails(wf_unsorted_segment_sum(FLOATS("1, 2", 0), INTS("1", 0), WF_SIZE(sizes[i])),
                     exhausted);
        assert_fails(wf_scatter_nd(INTS("1, 2", 0), FLOATS("1", 0),
                                   WF_SIZES(INPUT(WF_INT64, "2", huge, huge)), NULL),
                     exhausted);
        assert_fails(wf_segment_sum(FLOATS("1", 0), INPUT(WF_INT64, "1", huge)), exhausted);
        wf_sparse_segment_options options = {.num_segments = INPUT(WF_INT64, "", huge)};
        assert_fails(wf_sparse_segment_sum(FLOATS("1", 0), INTS("1", 0), INTS("1", 0), &options),
                     exhausted);
        options.num_segments = wf_scalar_int(graph, sizes[i] - 1);
        assert_fails(wf_sparse_segment_sum(FLOATS("1", 0), INTS("1", 0), INTS("1", 0), &options),
                     exhausted);
        assert_fails(wf_bincount(INPUT(WF_INT64, "1", huge), NULL), exhausted);
        assert_fails(
            wf_dynamic_stitch(WF_LIST(INPUT(WF_INT64, "1", huge)), WF_LIST(FLOATS("1", 0))),
            exhausted);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        PROGRAM_TEST(an_embedding_bag_never_stores_the_gathered_rows),
        PROGRAM_TEST(scatters_and_segments_give_the_same_bits_on_any_number_of_threads),
        PROGRAM_TEST(the_last_of_many_updates_wins_on_any_number_of_threads),
        WITH_ANY_SIZES(three_ways_to_sum_segments_row_by_row_agree),
        PROGRAM_TEST(a_transposed_segment_sum_is_one_kernel_with_no_transpose),
        WITH_FIXED_SIZES(a_result_too_large_for_memory_is_resource_exhausted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
