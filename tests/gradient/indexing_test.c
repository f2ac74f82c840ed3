// The gradients of the operations that read, write or group elements by indices or by keys.
#include <float.h>

#include "frontend/builder.h"
#include "ir/build.h"
#include "tests/support/gradients.h"

static wf_tensor *constant_ints(const char *text) {
    return wf_nested_constant(graph, WF_INT32, text);
}

// With the weights 6, 12, 18, ... for the elements of y, which two or three ties share evenly.
static wf_tensor *weighted_gradient(wf_tensor *y, wf_tensor *x) {
    y = wf_reshape(y, WF_SIZES(-1));
    wf_tensor *weights = wf_cumsum(wf_multiply(wf_ones_like(y), SCALAR(6)), 0, NULL);
    return wf_item(wf_gradients(WF_LIST(y), WF_LIST(x), &(wf_gradients_options){WF_LIST(weights)}),
                   0);
}

// Gathers and scatters --------------------------------------------------------------------------

TEST(a_gather_adds_up_the_gradients_of_repeated_indices) {
    wf_tensor *x = ANY_DOUBLES("2, 3, 2");
    assert_gradients(wf_gather(x, INTS("2, 2", 1, 0, 1, 1), 0, NULL),
                     wf_gather(x, INPUT(WF_INT64, "", 2), 1, NULL),
                     wf_gather(x, INTS("2, 2", 2, 2, 0, 1), 1, &(wf_gather_options){1}),
                     wf_gather(ANY_COMPLEX("3"), INTS("3", 2, 0, 2), 0, NULL));
}

TEST(known_indices_may_differ_from_batch_to_batch) {
    wf_tensor *x = ANY_DOUBLES("2, 3, 2");
    assert_gradients(wf_gather(x, constant_ints("[2, 0, 2]"), 1, NULL),
                     wf_gather(x, constant_ints("[1, 1]"), 2, NULL),
                     wf_gather(x, constant_ints("[[2, 2], [0, 1]]"), 1, &(wf_gather_options){1}));
}

TEST(coordinates_that_are_ignored_get_and_give_nothing) {
    wf_tensor *x = ANY_DOUBLES("2, 3, 2");
    wf_tensor *indices = wf_reshape(INTS("8", 1, 2, 0, 3, 1, 2, -1, 0), WF_SIZES(-1, 2));
    wf_tensor *updates = ANY_DOUBLES("4, 2");
    const wf_scatter_options ignoring = {.ignore_bad_indices = true};
    assert_gradients(wf_gather_nd(x, indices, &(wf_gather_nd_options){.ignore_bad_indices = true}),
                     wf_tensor_scatter_nd_add(x, indices, updates, &ignoring),
                     wf_tensor_scatter_nd_update(x, indices, updates, &ignoring),
                     wf_scatter_nd(indices, updates, WF_SIZES(2, 3, 2), &ignoring));
}

TEST(of_updates_to_one_place_only_the_last_has_a_gradient) {
    wf_tensor *x = FLOATS("3", 1);
    wf_tensor *stitched = wf_dynamic_stitch(WF_LIST(INTS("3", 1, 0, 1)), WF_LIST(x));
    assert_tensor(weighted_gradient(stitched, x), "float32[3]", 0, 6, 12);
    assert_gradients(wf_dynamic_stitch(WF_LIST(INTS("2", 3, 0), INTS("", 3)),
                                       WF_LIST(ANY_COMPLEX("2, 2"), ANY_COMPLEX("2"))));
}

TEST(updates_that_are_dropped_into_nothing_get_zeros) {
    wf_tensor *x = FLOATS("2", 1);
    wf_tensor *ids = INTS("2", -1, -1);
    wf_tensor *none[] = {wf_unsorted_segment_sum(x, ids, WF_SIZE(0)),
                         wf_unsorted_segment_max(x, ids, WF_SIZE(INTS("", 0)))};
    assert_tensor(wf_item(wf_gradients((wf_list){2, none}, WF_LIST(x), NULL), 0), "float32[2]", 0,
                  0);
}

static wf_tensor *scatter(wf_tensor *initial, wf_tensor *indices, wf_tensor *updates,
                          ir_combiner combiner) {
    return tensor_new(graph, ir_scatter(initial->node, indices->node, updates->node, combiner, 1));
}

TEST(every_combiner_gives_the_initial_values_their_part) {
    wf_tensor *initial = ANY_DOUBLES("2, 3");
    wf_tensor *indices = INTS("2, 4", 0, 2, 0, 3, -1, 1, 1, 1);
    wf_tensor *updates = ANY_DOUBLES("2, 4");
    assert_gradients(scatter(initial, indices, updates, IR_COMBINE_SUM),
                     scatter(initial, indices, updates, IR_COMBINE_PRODUCT),
                     scatter(initial, indices, updates, IR_COMBINE_MAXIMUM),
                     scatter(initial, indices, updates, IR_COMBINE_MINIMUM),
                     scatter(initial, indices, updates, IR_COMBINE_LAST));
    wf_tensor *tied = FLOATS("1, 2", 3, 3);
    wf_tensor *most = scatter(tied, INTS("1, 2", 0, 0), FLOATS("1, 2", 3, 3), IR_COMBINE_MAXIMUM);
    assert_tensor(weighted_gradient(most, tied), "float32[1, 2]", 2, 12);
}

TEST(counting_and_marking_pass_gradients_to_their_values) {
    wf_tensor *bins = INTS("2, 3", 1, 4, 1, 0, 2, 2);
    wf_tensor *weights = ANY_DOUBLES("2, 3");
    wf_one_hot_options marks = {ANY_DOUBLES(""), ANY_DOUBLES("")};
    assert_gradients(wf_bincount(bins, &(wf_bincount_options){weights, .maxlength = INTS("", 3)}),
                     wf_bincount(bins, &(wf_bincount_options){weights, .axis = -1}),
                     wf_one_hot(bins, WF_SIZE(3), &marks));
}

TEST(what_is_selected_by_data_has_a_gradient) {
    wf_tensor *x = ANY_DOUBLES("5");
    assert_gradients(wf_boolean_mask(ANY_DOUBLES("2, 3"), BOOLS("3", 1, 0, 1), 1),
                     wf_repeat(x, INTS("5", 2, 0, 1, 3, 0), NULL),
                     wf_unique(wf_concat(WF_LIST(x, x), 0), NULL).values,
                     wf_setdiff1d(x, wf_index(x, "1:3"), NULL).values);
}

// Segments --------------------------------------------------------------------------------------

TEST(sorted_segments_of_every_kind_have_gradients) {
    wf_tensor *x = ANY_DOUBLES("6, 2");
    wf_tensor *ids = INTS("6", 0, 0, 0, 2, 3, 3);
    assert_gradients(wf_segment_sum(x, ids), wf_segment_prod(x, ids), wf_segment_max(x, ids),
                     wf_segment_min(x, ids), wf_segment_mean(x, ids),
                     wf_sparse_segment_mean(x, INTS("6", 5, 5, 0, 1, 2, 0), ids,
                                            &(wf_sparse_segment_options){INTS("", 5)}));
}

TEST(segment_ids_may_be_constants) {
    wf_tensor *x = ANY_DOUBLES("4, 2");
    assert_gradients(wf_segment_prod(x, constant_ints("[0, 0, 2, 2]")),
                     wf_segment_max(x, constant_ints("[1, 1, 1, 1]")),
                     wf_segment_sum(x, constant_ints("[0, 0, 0, 0]")),
                     wf_segment_min(x, constant_ints("[0, 0, 200, 200]")));
}

TEST(unsorted_segments_give_nothing_to_negative_ids) {
    wf_tensor *x = ANY_DOUBLES("2, 3, 2");
    wf_tensor *ids = INTS("2, 3", 3, 0, -1, 3, 3, 0);
    wf_size count = WF_SIZE(INTS("", 4));
    assert_gradients(wf_unsorted_segment_sum(x, ids, count),
                     wf_unsorted_segment_prod(x, ids, count),
                     wf_unsorted_segment_mean(x, ids, count),
                     wf_maximum(wf_unsorted_segment_max(x, ids, count), SCALAR(-2)),
                     wf_minimum(wf_unsorted_segment_min(x, ids, count), SCALAR(2)));
}

TEST(products_may_be_complex_or_have_zeros) {
    wf_tensor *x = DOUBLES("9", 2, 0, 3, 0, 0, 4, 0, 0, 0);
    wf_tensor *ids = INTS("9", 0, 0, 0, 1, 1, 1, 2, 2, 2);
    assert_gradients(
        wf_segment_prod(x, ids), wf_unsorted_segment_prod(x, ids, WF_SIZE(3)),
        wf_unsorted_segment_prod(ANY_COMPLEX("5"), INTS("5", 1, -1, 1, 0, 1), WF_SIZE(3)));
}

// Here and below, the numbers for ties are those of TensorFlow 2.19.
TEST(ties_in_a_segment_share_its_gradient) {
    wf_tensor *x = FLOATS("6", 2, 2, 1, 5, 5, 5);
    wf_tensor *ids = INTS("6", 0, 0, 0, 2, 2, 2);
    wf_tensor *any_ids = INTS("6", 1, 1, 1, 0, -1, 0);
    wf_list all = WF_LIST(weighted_gradient(wf_segment_max(x, ids), x),
                          weighted_gradient(wf_segment_min(x, ids), x),
                          weighted_gradient(wf_unsorted_segment_max(x, any_ids, WF_SIZE(3)), x));
    assert_printed(wf_cast(wf_stack(all, 0), WF_INT32),
                   "int32[3, 6] [[3, 3, 0, 6, 6, 6], [0, 0, 6, 6, 6, 6], [6, 6, 0, 3, 0, 3]]");
    wf_tensor *lowest = FLOATS("1", -FLT_MAX);
    assert_tensor(
        weighted_gradient(wf_unsorted_segment_max(lowest, INTS("1", 0), WF_SIZE(1)), lowest),
        "float32[1]", 6);
}

TEST(segments_that_overlap_are_refused) {
    wf_tensor *x = FLOATS("3", 1);
    const ir_node *starts = INPUT(WF_INT64, "2", 0, 1)->node;
    const ir_node *ends = INPUT(WF_INT64, "2", 2, 3)->node;
    wf_tensor *sums = tensor_new(graph, ir_segment(x->node, starts, ends, IR_COMBINE_SUM, 0));
    assert_fails(wf_gradient(sums, x), "there is no gradient for segment: its segments are not");
}

// Sorting and matrices --------------------------------------------------------------------------

TEST(sorting_sends_each_gradient_back_to_its_element) {
    wf_tensor *x = ANY_DOUBLES("3, 4");
    assert_gradients(wf_sort(x, 0, NULL), wf_sort(x, 1, &(wf_sort_options){.descending = true}),
                     wf_top_k(x, WF_SIZE(2), NULL).values,
                     wf_top_k(x, WF_SIZE(wf_dim(x, 1)), NULL).values);
}

TEST(ties_are_sorted_in_their_order) {
    wf_tensor *x = FLOATS("6", 2, 2, 1, 5, 5, 5);
    wf_list all = WF_LIST(weighted_gradient(wf_sort(x, 0, NULL), x),
                          weighted_gradient(wf_sort(x, 0, &(wf_sort_options){true}), x),
                          weighted_gradient(wf_top_k(x, WF_SIZE(4), NULL).values, x));
    assert_printed(wf_cast(wf_stack(all, 0), WF_INT32),
                   "int32[3, 6] [[12, 18, 6, 24, 30, 36], [24, 30, 36, 6, 12, 18], "
                   "[24, 0, 0, 6, 12, 18]]");
}

TEST(diagonals_and_bands_have_gradients) {
    wf_tensor *x = ANY_DOUBLES("2, 3, 3");
    wf_tensor *padding = ANY_DOUBLES("");
    wf_sizes band = WF_SIZES(-1, 1);
    assert_gradients(wf_matrix_diag(x, &(wf_matrix_diag_options){band, .padding_value = padding}),
                     wf_matrix_diag_part(x, &(wf_matrix_diag_part_options){band, padding}),
                     wf_matrix_band_part(x, WF_SIZE(1), WF_SIZE(0)), wf_trace(x),
                     wf_diag_part(wf_diag(ANY_DOUBLES("2"))),
                     wf_einsum("bii,bij->j", WF_LIST(x, x)));
}

static wf_tensor *gradient_of_element(wf_tensor *row, void *ids) {
    wf_tensor *y = wf_segment_max(wf_sort(row, 0, NULL), ids);
    return wf_gradient(wf_square(wf_gather(y, wf_reverse(ids, WF_AXES(0)), 0, NULL)), row);
}

TEST(each_element_of_a_map_has_its_own_order) {
    wf_tensor *x = FLOATS("2, 3", 3, 1, 2, 4, 5, 6);
    assert_tensor(
        wf_map_fn(gradient_of_element, x, &(wf_map_options){.context = INTS("3", 0, 0, 1)}),
        "float32[2, 3]", 6, 0, 8, 0, 20, 12);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_QUICK_CODE(a_gather_adds_up_the_gradients_of_repeated_indices),
        WITH_FIXED_SIZES(known_indices_may_differ_from_batch_to_batch),
        WITH_QUICK_CODE(coordinates_that_are_ignored_get_and_give_nothing),
        WITH_QUICK_CODE(of_updates_to_one_place_only_the_last_has_a_gradient),
        WITH_ANY_CODE(updates_that_are_dropped_into_nothing_get_zeros),
        WITH_FIXED_SIZES(every_combiner_gives_the_initial_values_their_part),
        WITH_QUICK_CODE(counting_and_marking_pass_gradients_to_their_values),
        WITH_QUICK_CODE(what_is_selected_by_data_has_a_gradient),
        WITH_QUICK_CODE(sorted_segments_of_every_kind_have_gradients),
        WITH_QUICK_CODE(segment_ids_may_be_constants),
        WITH_QUICK_CODE(unsorted_segments_give_nothing_to_negative_ids),
        WITH_QUICK_CODE(products_may_be_complex_or_have_zeros),
        WITH_ANY_SIZES(ties_in_a_segment_share_its_gradient),
        WITH_FIXED_SIZES(segments_that_overlap_are_refused),
        WITH_QUICK_CODE(sorting_sends_each_gradient_back_to_its_element),
        WITH_QUICK_CODE(ties_are_sorted_in_their_order),
        WITH_QUICK_CODE(diagonals_and_bands_have_gradients),
        WITH_QUICK_CODE(each_element_of_a_map_has_its_own_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
