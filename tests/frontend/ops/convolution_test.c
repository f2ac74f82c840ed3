// Convolutions, against sums that are written out here.
#include "tests/support/graph_text.h"
#include "tests/support/programs.h"

#define OPTIONS(...) (&(wf_conv2d_options){__VA_ARGS__})

// 1 2 3
// 4 5 6
// 7 8 9
static wf_tensor *image(void) {
    return FLOATS("1, 3, 3, 1", 1);
}

// Each element of a window becomes one digit of the result.
static wf_tensor *digits(void) {
    return wf_constant(graph, WF_FLOAT32, WF_SHAPE(2, 2, 1, 1), (float[]){1000, 100, 10, 1}, 4);
}

TEST(windows_follow_the_strides_and_the_dilations) {
    assert_tensor(wf_conv2d(image(), digits(), NULL), "float32[1, 2, 2, 1]", 1245, 2356, 4578,
                  5689);
    assert_tensor(wf_conv2d(image(), digits(), OPTIONS(.strides = {1, 2})), "float32[1, 2, 1, 1]",
                  1245, 4578);
    assert_tensor(wf_conv2d(image(), digits(), OPTIONS(.dilations = {2, 1})), "float32[1, 1, 2, 1]",
                  1278, 2389);
}

TEST(same_padding_puts_its_odd_element_after) {
    assert_tensor(wf_conv2d(image(), digits(), OPTIONS({2, 2}, .padding = WF_PADDING_SAME)),
                  "float32[1, 2, 2, 1]", 1245, 3060, 7800, 9000);
    assert_tensor(wf_conv2d(image(), digits(), OPTIONS({2, 2}, {2, 2}, WF_PADDING_SAME)),
                  "float32[1, 2, 2, 1]", 5, 50, 500, 5000);
}

TEST(explicit_padding_goes_on_the_sides_that_it_names) {
    wf_conv2d_options options = {{2, 2}, {1, 1}, WF_PADDING_EXPLICIT, {{1, 0}, {0, 3}}};
    assert_tensor(wf_conv2d(image(), digits(), &options), "float32[1, 2, 3, 1]", 12, 30, 0, 4578,
                  6090, 0);
}

TEST(each_group_of_outputs_reads_one_group_of_inputs) {
    wf_tensor *pixel = INTS("1, 1, 1, 4", 1);
    assert_tensor(wf_conv2d(pixel, INTS("1, 1, 4, 2", 1), NULL), "int32[1, 1, 1, 2]", 50, 60);
    assert_tensor(wf_conv2d(pixel, INTS("1, 1, 2, 4", 1), NULL), "int32[1, 1, 1, 4]", 11, 14, 37,
                  44);
    assert_tensor(wf_conv2d(pixel, INTS("1, 1, 1, 8", 1), NULL), "int32[1, 1, 1, 8]", 1, 2, 6, 8,
                  15, 18, 28, 32);
}

TEST(a_depthwise_filter_gives_each_channel_its_own_outputs) {
    wf_tensor *filter = INPUT(WF_FLOAT64, "1, 2, 2, 2", 10, 20, 30, 40, 1, 1, 1, 1);
    assert_tensor(wf_depthwise_conv2d(INPUT(WF_FLOAT64, "1, 1, 2, 2", 1), filter,
                                      OPTIONS(.padding = WF_PADDING_SAME)),
                  "float64[1, 1, 2, 4]", 13, 23, 64, 84, 30, 60, 120, 160);
}

TEST(channels_may_come_first_after_any_number_of_batch_axes) {
    wf_tensor *filter = FLOATS("1, 1, 2, 2", 10, 1, 1, 0);
    assert_tensor(wf_conv2d(FLOATS("2, 1, 2, 1, 2", 1), filter, OPTIONS(.channels_first = true)),
                  "float32[2, 1, 2, 1, 2]", 13, 24, 1, 2, 57, 68, 5, 6);
    assert_tensor(
        wf_depthwise_conv2d(FLOATS("2, 1, 2", 1), filter, OPTIONS(.channels_first = true)),
        "float32[4, 1, 2]", 10, 20, 1, 2, 3, 4, 0, 0);
}

TEST(results_may_be_empty) {
    assert_empty(wf_conv2d(FLOATS("0, 3, 3, 1", 1), digits(), NULL), "float32[0, 2, 2, 1]");
    assert_empty(wf_conv2d(FLOATS("1, 1, 3, 1", 1), digits(), NULL), "float32[1, 0, 2, 1]");
    assert_empty(wf_conv2d(image(), FLOATS("1, 1, 1, 0", 1), NULL), "float32[1, 3, 3, 0]");
    assert_empty(
        wf_depthwise_conv2d(FLOATS("1, 0, 3, 1", 1), digits(), OPTIONS(.padding = WF_PADDING_SAME)),
        "float32[1, 0, 3, 1]");
}

TEST(a_filter_that_does_not_fit_names_both_shapes) {
    wf_tensor *tall = wf_ones(graph, WF_FLOAT32, WF_SIZES(5, 1, 1, 1));
    assert_fails(wf_conv2d(image(), tall, NULL),
                 "the filter [5, 1, 1, 1] does not fit the input float32[1, 3, 3, 1]: it spans 5 "
                 "of 3 rows");
    assert_fails(wf_conv2d(FLOATS("1, 1, 1, 3", 1), FLOATS("1, 1, 2, 1", 1), NULL),
                 "the filter float32[1, 1, 2, 1] does not fit the input float32[1, 1, 1, 3]");
}

TEST(a_filter_needs_elements_and_the_right_channels) {
    assert_fails(wf_conv2d(image(), FLOATS("1, 1, 0, 1", 1), NULL), "not a positive multiple of 0");
    assert_fails(wf_conv2d(FLOATS("1, 1, 1, 4", 1), FLOATS("1, 1, 2, 3", 1), NULL),
                 "2 groups cannot share 3 output channels");
    assert_fails(wf_conv2d(image(), FLOATS("0, 1, 1, 1", 1), NULL), "positive height and width");
    assert_fails(wf_depthwise_conv2d(FLOATS("1, 2, 2, 3", 1), digits(), NULL),
                 "the filter float32[2, 2, 1, 1] does not fit the input float32[1, 2, 2, 3]");
}

TEST(bad_arguments_are_named) {
    assert_fails(wf_conv2d(FLOATS("3, 3", 1), digits(), NULL),
                 "the input must have rank 3 or more");
    assert_fails(wf_conv2d(image(), FLOATS("2, 2", 1), NULL), "the filter must have rank 4");
    assert_fails(wf_conv2d(image(), digits(), OPTIONS(.strides = {1, -1})), "stride cannot be -1");
    assert_fails(wf_conv2d(image(), digits(), OPTIONS(.dilations = {-2})), "dilation cannot be -2");
    assert_fails(wf_conv2d(image(), digits(), OPTIONS(.explicit_paddings = {{1}})),
                 "the padding is VALID");
    assert_fails(wf_conv2d(image(), digits(), OPTIONS({1}, {1}, WF_PADDING_EXPLICIT, {{0, -1}})),
                 "a padding is negative");
}

static wf_tensor *filter_and_pool(wf_tensor *one_image, void *filter) {
    wf_tensor *filtered = wf_conv2d(one_image, filter, OPTIONS(.padding = WF_PADDING_SAME));
    return wf_max_pool(filtered, 2, 2, NULL);
}

static wf_tensor *apply_filter(wf_tensor *filter, void *images) {
    return wf_add(wf_conv2d(images, filter, NULL), wf_depthwise_conv2d(images, filter, NULL));
}

TEST(a_map_may_run_over_images_or_over_filters) {
    assert_tensor(
        wf_map_fn(filter_and_pool, FLOATS("2, 2, 2, 1", 1), &(wf_map_options){.context = digits()}),
        "float32[2, 1, 1, 1]", 4000, 8000);
    assert_tensor(wf_map_fn(apply_filter, FLOATS("2, 1, 2, 1, 1", 10, 1, 1, 10),
                            &(wf_map_options){.context = FLOATS("1, 3, 1", 1)}),
                  "float32[2, 1, 2, 1]", 24, 46, 42, 64);
}

// Wide enough for register tiles, with something left over along every axis.
enum {
    SIDE = 15,
    RESULT_SIDE = 8,
    TAPS = 3,
    INPUTS = 19,
    OUTPUTS = 70
};

static double sum_at(const float *pixels, const float *filter, int row, int column, int output) {
    double sum = 0;
    for (int term = 0; term < TAPS * TAPS * INPUTS; term++) {
        int y = (2 * row) + (term / (TAPS * INPUTS)) - 1;
        int x = (2 * column) + (term / INPUTS % TAPS) - 1;
        if (y >= 0 && y < SIDE && x >= 0 && x < SIDE) {
            sum += (double)pixels[(((y * SIDE) + x) * INPUTS) + (term % INPUTS)] *
                   filter[(term * OUTPUTS) + output];
        }
    }
    return sum;
}

TEST(a_wide_convolution_of_images_of_any_size_is_right) {
    wf_array pixels = sample_floats(WF_SHAPE(1, SIDE, SIDE, INPUTS));
    wf_array filter = sample_floats(WF_SHAPE(TAPS, TAPS, INPUTS, OUTPUTS));
    wf_output("y", wf_conv2d(float_input("x", "n, h, w, 19"), wf_convert_to_tensor(graph, filter),
                             OPTIONS({2, 2}, .padding = WF_PADDING_SAME)));
    wf_array result = run_on(compiled(NULL), pixels, NULL);
    assert_int_equal(wf_array_count(&result), RESULT_SIDE * RESULT_SIDE * OUTPUTS);
    for (int i = 0; i < wf_array_count(&result); i++) {
        double sum = sum_at(pixels.data, filter.data, i / OUTPUTS / RESULT_SIDE,
                            i / OUTPUTS % RESULT_SIDE, i % OUTPUTS);
        assert_true(fabs(((float *)result.data)[i] - sum) <= 1e-5 * sum);
    }
}

TEST(the_windows_are_never_stored) {
    wf_tensor *filter = wf_convert_to_tensor(graph, sample_floats(WF_SHAPE(5, 5, 16, 32)));
    wf_output("y", wf_conv2d(float_input("x", "1, 64, 64, 16"), filter, NULL));
    size_t image_bytes = sizeof(float[64][64][16]);
    assert_true(SCRATCH_BYTES(compiled(NULL), WF_SHAPE(1, 64, 64, 16)) < image_bytes);
}

TEST(channels_fill_whole_contiguous_vectors) {
    wf_tensor *first = wf_convert_to_tensor(graph, sample_floats(WF_SHAPE(3, 3, 3, 32)));
    wf_tensor *second = wf_convert_to_tensor(graph, sample_floats(WF_SHAPE(3, 3, 32, 1)));
    wf_tensor *x = wf_conv2d(float_input("x", "1, 65, 65, 3"), first, OPTIONS({2, 2}));
    wf_output("y", wf_max_pool(wf_depthwise_conv2d(x, second, NULL), 3, 3, NULL));
    const char *loops = dumped("loops", &(wf_compile_options){.cpu = "x86-64-v3"});
    assert_contains(loops, "store float32x8 output0");
    assert_int_equal(count_occurrences(loops, "store float32 "), 0);
    assert_int_equal(count_occurrences(loops, " stride "), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_ANY_SIZES(windows_follow_the_strides_and_the_dilations),
        WITH_ANY_SIZES(same_padding_puts_its_odd_element_after),
        WITH_FIXED_SIZES(explicit_padding_goes_on_the_sides_that_it_names),
        WITH_ANY_SIZES(each_group_of_outputs_reads_one_group_of_inputs),
        WITH_ANY_SIZES(a_depthwise_filter_gives_each_channel_its_own_outputs),
        WITH_FIXED_SIZES(channels_may_come_first_after_any_number_of_batch_axes),
        WITH_ANY_SIZES(results_may_be_empty),
        WITH_ANY_SIZES(a_filter_that_does_not_fit_names_both_shapes),
        WITH_FIXED_SIZES(a_filter_needs_elements_and_the_right_channels),
        WITH_FIXED_SIZES(bad_arguments_are_named),
        WITH_ANY_SIZES(a_map_may_run_over_images_or_over_filters),
        PROGRAM_TEST(a_wide_convolution_of_images_of_any_size_is_right),
        PROGRAM_TEST(the_windows_are_never_stored),
        PROGRAM_TEST(channels_fill_whole_contiguous_vectors),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
