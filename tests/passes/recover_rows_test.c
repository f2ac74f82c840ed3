// TensorFlow's padded form of a repeat costs no more than its values.
#include <string.h>

#include "tests/support/fake_model.h"
#include "tests/support/graph_text.h"
#include "tests/support/programs.h"

enum {
    MANY_ROWS = 100000,
    // Wider than the masks that are left as they are.
    WIDTH = 17,
};

static wf_tensor *up_to(wf_tensor *limit) {
    return wf_range(wf_zeros_like(limit), limit, wf_ones_like(limit));
}

static wf_tensor *sequence_mask(wf_tensor *lengths, wf_tensor *width) {
    return wf_less(up_to(width), wf_expand_dims(lengths, -1));
}

// The operations that tf.repeat() emits for the first axis of a vector or a matrix.
static wf_tensor *padded_repeat(wf_tensor *x, wf_tensor *lengths) {
    lengths = wf_broadcast_to(lengths, WF_SIZES(wf_dim(x, 0)));
    wf_tensor *longest = wf_maximum(SCALAR(0), wf_reduce_max(lengths, WF_ALL_AXES, NULL));
    wf_tensor *one = wf_ones_like(longest);
    wf_list multiples = wf_tensor_rank(x) == 1 ? WF_LIST(one, longest) : WF_LIST(one, longest, one);
    wf_tensor *tiled = wf_tile(wf_expand_dims(x, 1), WF_SIZES(wf_stack(multiples, 0)));
    wf_tensor *count = wf_multiply(wf_dim(tiled, 0), wf_dim(tiled, 1));
    tiled =
        wf_reshape(tiled, wf_tensor_rank(x) == 1 ? WF_SIZES(count) : WF_SIZES(count, wf_dim(x, 1)));
    wf_tensor *mask = wf_reshape(sequence_mask(lengths, longest), WF_SIZES(-1));
    return wf_gather(tiled, wf_squeeze(wf_where_indices(mask), WF_AXES(1)), 0, NULL);
}

static wf_tensor *padded_row_ids(wf_tensor *lengths) {
    return padded_repeat(up_to(wf_dim(lengths, 0)), lengths);
}

TEST(a_repeat_takes_negative_lengths_as_zero) {
    assert_tensor(padded_repeat(FLOATS("4, 2", 1), INTS("4", 2, -3, 0, 1)), "float32[3, 2]", 1, 2,
                  1, 2, 7, 8);
    assert_tensor(padded_row_ids(INTS("4", 0, 3, -1, 1)), "int64[4]", 1, 1, 1, 3);
    assert_empty(padded_row_ids(INTS("2", -1, 0)), "int64[0]");
    assert_empty(padded_repeat(FLOATS("0, 2", 1), INTS("0", 0)), "float32[0, 2]");
}

TEST(a_mask_that_is_narrower_than_a_row_cuts_it_short) {
    wf_tensor *mask = sequence_mask(INTS("3", 2, -1, 1000), INTS("", WIDTH));
    wf_tensor *kept = wf_boolean_mask(INTS("3, 17", 0), mask, 0);
    assert_tensor(wf_index(kept, ":4"), "int32[4]", 0, 1, 34, 35);
    assert_tensor(wf_index(wf_where_indices(mask), "-1"), "int64[2]", 2, WIDTH - 1);
}

TEST(reductions_by_row_ids_keep_their_empty_segments) {
    wf_tensor *x = INTS("3", 2, 5, -4);
    wf_tensor *ids = padded_row_ids(INTS("3", 2, 0, 1));
    assert_tensor(wf_unsorted_segment_sum(x, ids, WF_SIZE(3)), "int32[3]", 7, 0, -4);
    assert_tensor(wf_unsorted_segment_prod(x, ids, WF_SIZE(3)), "int32[3]", 10, 1, -4);
    assert_tensor(wf_unsorted_segment_sum(x, ids, WF_SIZE(4)), "int32[4]", 7, 0, -4, 0);
    assert_tensor(wf_unsorted_segment_max(wf_to_float(x), ids, WF_SIZE(3)), "float32[3]", 5,
                  -0x1.fffffep127, -4);
    assert_tensor(wf_tensor_scatter_nd_add(INTS("3", 100), wf_expand_dims(ids, 1), x, NULL),
                  "int32[3]", 107, 101, 98);
    assert_fails(wf_unsorted_segment_sum(x, ids, WF_SIZE(2)), "segment id 2 is 2");
}

TEST(a_sum_by_padded_row_ids_is_one_segment) {
    wf_tensor *lengths = wf_input(graph, "lengths", WF_INT32, "rows");
    wf_output("sums", wf_unsorted_segment_sum(float_input("x", "n, 4"), padded_row_ids(lengths),
                                              WF_SIZE(wf_dim(lengths, 0))));
    const char *text = dumped("recover_rows", NULL);
    assert_contains(text, "segment(");
    assert_null(strstr(text, "nonzero"));
    assert_null(strstr(text, "row_ids"));
    assert_null(strstr(text, "scatter("));
}

TEST(one_long_row_among_many_takes_linear_memory) {
    wf_tensor *x = float_input("x", "rows");
    wf_tensor *is_first = wf_equal(up_to(wf_dim(x, 0)), SCALAR(0));
    wf_output("repeated",
              padded_repeat(x, wf_to_int32(wf_where(is_first, SCALAR(MANY_ROWS), SCALAR(1)))));
    counting_allocator counter;
    counting_allocator_init(&counter);
    wf_array input = sample_floats(WF_SHAPE(MANY_ROWS));
    wf_array result = {0};
    wf_run_options options = {.allocator = &counter.allocator};
    assert_int_equal(wf_run(compiled(NULL), &input, 1, &result, 1, &options, NULL), WF_OK);
    assert_int_equal(result.shape.sizes[0], (2 * MANY_ROWS) - 1);
    assert_memory_equal((float *)result.data + MANY_ROWS - 1, input.data,
                        MANY_ROWS * sizeof(float));
    wf_array_release(&result);
    assert_in_range(counter.total_bytes, 1, (size_t)MANY_ROWS * 8 * sizeof(int64_t));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_ANY_CODE(a_repeat_takes_negative_lengths_as_zero),
        WITH_ANY_SIZES(a_mask_that_is_narrower_than_a_row_cuts_it_short),
        WITH_ANY_SIZES(reductions_by_row_ids_keep_their_empty_segments),
        PROGRAM_TEST(a_sum_by_padded_row_ids_is_one_segment),
        PROGRAM_TEST(one_long_row_among_many_takes_linear_memory),
    };
    return cmocka_run_group_tests(tests, NULL, free_graph_texts);
}
