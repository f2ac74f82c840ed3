// Maxima and means of windows.
#include <float.h>

#include "tests/support/ops.h"

#define OPTIONS(...) (&(wf_pool_options){__VA_ARGS__})

// -9 -8 -7
// -6 -5 -4
// -3 -2 -1
static wf_tensor *image(void) {
    return FLOATS("1, 3, 3, 1", -9);
}

TEST(windows_overlap_unless_the_strides_say_otherwise) {
    assert_tensor(wf_max_pool(image(), 2, 2, NULL), "float32[1, 2, 2, 1]", -5, -4, -2, -1);
    assert_tensor(wf_avg_pool(image(), 1, 2, OPTIONS(.strides = {2, 1})), "float32[1, 2, 2, 1]",
                  -8.5, -7.5, -2.5, -1.5);
}

TEST(padding_never_wins_a_maximum) {
    assert_tensor(wf_max_pool(image(), 2, 2, OPTIONS({2, 2}, WF_PADDING_SAME)),
                  "float32[1, 2, 2, 1]", -5, -4, -2, -1);
    assert_tensor(wf_max_pool(INPUT(WF_INT8, "1, 3, 1", -128), 1, 2,
                              OPTIONS({1, 2}, WF_PADDING_EXPLICIT, {{0, 0}, {1, 0}})),
                  "int8[1, 2, 1]", -128, -126);
}

TEST(a_mean_counts_only_what_is_inside_the_image) {
    assert_tensor(wf_avg_pool(image(), 3, 2, OPTIONS({1, 2}, WF_PADDING_SAME)),
                  "float32[1, 3, 2, 1]", -7, -5.5, -5.5, -4, -4, -2.5);
    assert_tensor(
        wf_avg_pool(image(), 2, 3, OPTIONS({2, 3}, WF_PADDING_EXPLICIT, {{1, 0}, {2, 1}})),
        "float32[1, 2, 2, 1]", -9, -7.5, -4.5, -3);
}

TEST(a_maximum_passes_nan_on_and_is_never_minus_infinity) {
    wf_tensor *row = FLOATS("1, 6, 1", NAN, 1, 1, NAN, -INFINITY, -INFINITY);
    assert_tensor(wf_max_pool(row, 1, 2, OPTIONS({1, 2})), "float32[1, 3, 1]", NAN, NAN, -FLT_MAX);
}

TEST(runs_of_channels_may_be_pooled_too) {
    wf_tensor *x = FLOATS("1, 1, 2, 4", 1);
    assert_tensor(wf_max_pool(x, 1, 1, OPTIONS(.depth = 2)), "float32[1, 1, 2, 2]", 2, 4, 6, 8);
    assert_tensor(wf_avg_pool(x, 1, 2, OPTIONS(.depth = 2)), "float32[1, 1, 1, 2]", 3.5, 5.5);
    assert_fails(wf_max_pool(x, 1, 1, OPTIONS(.depth = 3)),
                 "a depth of 3 does not divide the channels of the input float32[1, 1, 2, 4]");
}

TEST(channels_may_come_first) {
    assert_tensor(wf_avg_pool(FLOATS("1, 2, 1, 2", 1), 1, 2,
                              OPTIONS(.padding = WF_PADDING_SAME, .channels_first = true)),
                  "float32[1, 2, 1, 2]", 1.5, 2, 3.5, 4);
}

TEST(results_may_be_empty) {
    assert_empty(wf_max_pool(FLOATS("0, 3, 3, 2", 1), 2, 2, NULL), "float32[0, 2, 2, 2]");
    assert_empty(wf_avg_pool(FLOATS("1, 0, 3, 0", 1), 3, 3, OPTIONS(.padding = WF_PADDING_SAME)),
                 "float32[1, 0, 3, 0]");
}

TEST(a_window_must_fit) {
    assert_fails(wf_max_pool(image(), 1, 5, NULL),
                 "the window [1, 5] does not fit the input float32[1, 3, 3, 1]");
    assert_fails(wf_avg_pool(image(), -1, 1, NULL), "must have a positive height and width");
    assert_fails(wf_max_pool(image(), 2, 2, OPTIONS({1, 1}, WF_PADDING_EXPLICIT, {{0, 2}})),
                 "0 before and 2 after must be less than the window's 2");
    assert_fails(wf_avg_pool(INTS("1, 1, 1", 1), 1, 1, NULL), "int32");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_ANY_SIZES(windows_overlap_unless_the_strides_say_otherwise),
        WITH_ANY_SIZES(padding_never_wins_a_maximum),
        WITH_ANY_SIZES(a_mean_counts_only_what_is_inside_the_image),
        WITH_FIXED_SIZES(a_maximum_passes_nan_on_and_is_never_minus_infinity),
        WITH_ANY_SIZES(runs_of_channels_may_be_pooled_too),
        WITH_FIXED_SIZES(channels_may_come_first),
        WITH_ANY_SIZES(results_may_be_empty),
        WITH_ANY_SIZES(a_window_must_fit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
