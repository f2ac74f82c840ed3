// What the compiler makes of whole compositions of gathers, scatters and segments.
#include "frontend/graph.h"
#include "ir/build.h"
#include "tests/support/ops.h"

// Summing segments row by row -------------------------------------------------------------------

enum {
    SEGMENTS = 3
};

static wf_tensor *rows(void) {
    return FLOATS("2, 5", 0.2, 0.1, 0.5, 0.7, 0.8, 0.2, 0.2, 0.5, 0.7, 0.8);
}

static wf_tensor *ids_of_each_row(void) {
    return INTS("2, 5", 0, 0, 1, 2, 2, 0, 0, 1, 2, 2);
}

static void assert_row_sums(wf_tensor *sums) {
    assert_tensor(sums, "float32[2, 3]", 0.3, 0.5, 1.5, 0.4, 0.5, 1.5);
}

TEST(rows_sum_their_segments_between_two_transposes) {
    wf_tensor *columns = wf_transpose(rows(), WF_ALL_AXES);
    wf_tensor *sums = wf_unsorted_segment_sum(columns, INTS("5", 0, 0, 1, 2, 2), WF_SIZE(SEGMENTS));
    assert_row_sums(wf_transpose(sums, WF_ALL_AXES));
}

TEST(rows_sum_their_segments_one_at_a_time) {
    wf_tensor *data = rows();
    wf_tensor *ids = ids_of_each_row();
    wf_tensor *sums[] = {
        wf_unsorted_segment_sum(wf_index(data, "0"), wf_index(ids, "0"), WF_SIZE(SEGMENTS)),
        wf_unsorted_segment_sum(wf_index(data, "1"), wf_index(ids, "1"), WF_SIZE(SEGMENTS))};
    assert_row_sums(wf_stack(wf_list_of(IR_COUNT(sums), sums), 0));
}

TEST(rows_sum_their_segments_with_ids_of_their_own) {
    wf_tensor *ids = wf_to_int64(ids_of_each_row());
    wf_tensor *count = wf_multiply(wf_dim(ids, 0), wf_scalar_int(graph, SEGMENTS));
    wf_tensor *firsts = wf_range(wf_scalar_int(graph, 0), count, wf_scalar_int(graph, SEGMENTS));
    ids = wf_add(ids, wf_expand_dims(firsts, 1));
    wf_tensor *sums = wf_unsorted_segment_sum(rows(), ids, WF_SIZE(count));
    assert_row_sums(wf_reshape(sums, WF_SIZES(-1, SEGMENTS)));
}

// Axes and shapes that are known while building -------------------------------------------------

#define LIST(...) list((int32_t[]){__VA_ARGS__}, IR_COUNT(((int32_t[]){__VA_ARGS__})))

static wf_tensor *list(const int32_t *items, size_t count) {
    return wf_constant(graph, WF_INT32, WF_SHAPE((int64_t)count), items, count);
}

static wf_tensor *some_shape(void) {
    return wf_to_int32(wf_shape_of(wf_input(graph, "x", WF_FLOAT32, "n, 6, m")));
}

static const char *known(wf_tensor *x) {
    assert_int_equal(wf_graph_status(graph, NULL), WF_OK);
    const ir_size *const *elements = ir_known_elements(x->node);
    if (elements == NULL) {
        return "unknown";
    }
    ir_shape sizes = {0};
    for (; sizes.rank < ir_fixed_count(x->node); sizes.rank++) {
        sizes.sizes[sizes.rank] = elements[sizes.rank];
    }
    return ir_shape_text(graph->ir->context, &sizes);
}

TEST(sizes_are_gathered_scattered_and_stitched) {
    wf_tensor *shape = some_shape();
    wf_tensor *last = wf_reshape(LIST(2), WF_SIZES(1, 1));
    assert_string_equal(known(wf_gather(shape, LIST(2, 0), 0, NULL)), "[m, n]");
    assert_string_equal(known(wf_gather_nd(shape, last, NULL)), "[m]");
    assert_string_equal(known(wf_tensor_scatter_nd_add(shape, last, LIST(1), NULL)),
                        "[n, 6, m + 1]");
    assert_string_equal(
        known(wf_dynamic_stitch(WF_LIST(LIST(0, 1, 2), LIST(1)), WF_LIST(shape, LIST(1)))),
        "[n, 1, m]");
    assert_string_equal(known(wf_boolean_mask(shape, LIST(1, 0, 1), 0)), "[n, m]");
    assert_string_equal(known(wf_repeat(shape, LIST(2, 0, 1), NULL)), "[n, n, m]");
}

TEST(sizes_are_combined_by_segment) {
    wf_tensor *shape = some_shape();
    assert_string_equal(known(wf_segment_prod(shape, LIST(0, 0, 1))), "[6*n, m]");
    assert_string_equal(known(wf_unsorted_segment_sum(shape, LIST(1, 0, 0), WF_SIZE(2))),
                        "[m + 6, n]");
}

TEST(axes_are_picked_inverted_and_ordered) {
    assert_string_equal(known(wf_setdiff1d(LIST(0, 1, 2, 3), LIST(2, 0), NULL).values), "[1, 3]");
    assert_string_equal(known(wf_invert_permutation(LIST(2, 0, 1))), "[1, 2, 0]");
    assert_string_equal(known(wf_where_indices(LIST(0, 1, 0, 1))), "[1, 3]");
    assert_string_equal(known(wf_unique(LIST(4, 2, 4), NULL).values), "[4, 2]");
    assert_string_equal(known(wf_unique_with_counts(LIST(4, 2, 4), NULL).counts), "[2, 1]");
    assert_string_equal(known(wf_bincount(LIST(2, 0, 2), NULL)), "[1, 0, 2]");
    assert_string_equal(known(wf_sort(LIST(2, -1, 0), 0, NULL)), "[-1, 0, 2]");
    assert_string_equal(known(wf_argsort(LIST(2, -1, 0), 0, NULL)), "[1, 2, 0]");
    assert_string_equal(known(wf_top_k(LIST(2, -1, 5), WF_SIZE(2), NULL).values), "[5, 2]");
    assert_string_equal(known(wf_searchsorted(LIST(-1, 3), LIST(3, 4), NULL)), "[1, 2]");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_ANY_SIZES(rows_sum_their_segments_between_two_transposes),
        WITH_ANY_SIZES(rows_sum_their_segments_one_at_a_time),
        WITH_ANY_SIZES(rows_sum_their_segments_with_ids_of_their_own),
        WITH_FIXED_SIZES(sizes_are_gathered_scattered_and_stitched),
        WITH_FIXED_SIZES(sizes_are_combined_by_segment),
        WITH_FIXED_SIZES(axes_are_picked_inverted_and_ordered),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
