// The gradients of windows, convolutions, pooling and batch normalisation.
#include "frontend/builder.h"
#include "ir/build.h"
#include "tests/support/gradients.h"
#include "tests/support/graph_text.h"
#include "tests/support/programs.h"

#define SLIDE(...) (&(wf_conv2d_options){__VA_ARGS__})
#define POOL(...) (&(wf_pool_options){__VA_ARGS__})
#define SAME .padding = WF_PADDING_SAME
#define EXPLICIT .padding = WF_PADDING_EXPLICIT, .explicit_paddings

static wf_tensor *windows_of(wf_tensor *x, int count, int length, int stride, int dilation) {
    ir_context *context = context_of(x);
    ir_window window = {ir_size_constant(context, count), ir_size_constant(context, length),
                        ir_size_constant(context, stride), ir_size_constant(context, dilation)};
    return tensor_new(graph, ir_windows(x->node, 1, window));
}

TEST(windows_may_overlap_repeat_or_leave_gaps) {
    wf_tensor *x = ANY_DOUBLES("2, 8, 2");
    const ir_size *step = ANY_DOUBLES("2")->node->shape.sizes[0];
    ir_window any = {step, ir_size_offset(step, 1), ir_size_offset(step, 1), step};
    assert_gradients(windows_of(x, 3, 3, 1, 2), windows_of(x, 2, 2, 5, 0),
                     windows_of(x, 3, 2, 0, 1), windows_of(x, 0, 9, 1, 1),
                     tensor_new(graph, ir_windows(x->node, 1, any)));
}

TEST(a_strided_convolution_takes_images_of_any_size) {
    assert_gradients(
        wf_conv2d(ANY_DOUBLES("2, 5, 4, 2"), ANY_DOUBLES("3, 2, 2, 2"), SLIDE({2, 1}, SAME)));
}

TEST(strides_may_exceed_the_filter_or_join_dilations) {
    wf_tensor *x = ANY_DOUBLES("1, 7, 6, 2");
    wf_tensor *filter = ANY_DOUBLES("2, 3, 2, 1");
    assert_gradients(wf_conv2d(x, filter, SLIDE({3, 2}, EXPLICIT = {{4, 0}, {1, 3}})),
                     wf_conv2d(x, filter, SLIDE({2, 1}, {3, 2})));
}

TEST(groups_and_depthwise_filters_keep_their_channels_apart) {
    wf_tensor *x = ANY_DOUBLES("1, 4, 3, 4");
    const wf_conv2d_options *first = SLIDE({1, 2}, SAME, .channels_first = true);
    assert_gradients(wf_conv2d(x, ANY_DOUBLES("2, 2, 2, 6"), first),
                     wf_depthwise_conv2d(x, ANY_DOUBLES("3, 2, 4, 2"), SLIDE({2, 1}, SAME)));
}

TEST(pooling_may_overlap_pad_or_leave_pixels_out) {
    wf_tensor *x = ANY_DOUBLES("1, 5, 4, 2");
    assert_gradients(wf_max_pool(x, 2, 2, POOL({2, 2}, .depth = 2)),
                     wf_max_pool(x, 3, 2, POOL({2, 1}, SAME)),
                     wf_avg_pool(x, 2, 3, POOL({3, 1}, EXPLICIT = {{1, 0}, {2, 1}})));
}

TEST(batch_normalisation_counts_each_value_in_its_statistics) {
    wf_tensor *x = ANY_DOUBLES("3, 2, 2");
    wf_tensor *scale = ANY_DOUBLES("2");
    wf_tensor *offset = ANY_DOUBLES("2");
    wf_batch_norm batch = wf_fused_batch_norm(x, scale, offset, 0.01, NULL);
    wf_tensor *variance = fed_between(WF_FLOAT64, "2", 1, 2);
    assert_gradients(batch.y, batch.mean, batch.running_variance,
                     wf_batch_normalization(x, ANY_DOUBLES("2"), variance, offset, scale, 0.01,
                                            &(wf_batch_normalization_options){true}));
}

static wf_tensor *flat_gradient_of_squares(wf_tensor *y, wf_tensor *x) {
    return wf_reshape(wf_gradient(wf_square(y), x), WF_SIZES(-1));
}

// The expected values are TensorFlow's.
TEST(the_first_of_equal_maxima_takes_the_gradient) {
    wf_tensor *x = FLOATS("1, 4, 4, 1", 1, 3, 3, 0, 3, 3, 2, 2, 5, 4, 2, 2, 4, 5, 2, 2);
    assert_tensor(flat_gradient_of_squares(wf_max_pool(x, 2, 2, POOL({2, 2})), x), "float32[16]", 0,
                  6, 6, 0, 0, 0, 0, 0, 10, 0, 4, 0, 0, 0, 0, 0);
    assert_tensor(flat_gradient_of_squares(wf_max_pool(x, 3, 3, POOL({2, 2}, SAME)), x),
                  "float32[16]", 0, 0, 6, 0, 0, 0, 0, 0, 20, 0, 4, 0, 0, 0, 0, 0);
    assert_tensor(flat_gradient_of_squares(wf_max_pool(x, 2, 2, NULL), x), "float32[16]", 0, 12, 6,
                  0, 0, 0, 4, 0, 20, 8, 4, 0, 0, 10, 0, 0);
}

TEST(padding_that_the_user_wrote_has_a_gradient_too) {
    wf_tensor *padded = wf_pad(FLOATS("1, 1, 1, 1", 5), WF_SIZES(0, 0, 1, 1, 0, 0, 0, 0), NULL);
    wf_tensor *y = wf_conv2d(padded, FLOATS("2, 1, 1, 1", 1, 10), NULL);
    assert_tensor(wf_gradient(y, padded), "float32[1, 3, 1, 1]", 1, 11, 10);
}

TEST(images_that_no_window_fits_get_zeros) {
    wf_tensor *x = FLOATS("1, 2, 1, 1", 1);
    wf_tensor *filter = FLOATS("3, 1, 1, 1", 1);
    wf_list gradients = wf_gradients(WF_LIST(wf_conv2d(x, filter, NULL)), WF_LIST(x, filter), NULL);
    assert_tensor(wf_item(gradients, 0), "float32[1, 2, 1, 1]", 0, 0);
    assert_tensor(wf_item(gradients, 1), "float32[3, 1, 1, 1]", 0, 0, 0);
}

// The gradient of the sum of a convolution of one channel, for one element of a 2 by 2 filter.
static double sum_under(const wf_array *images, int row, int column) {
    const int64_t *sizes = images->shape.sizes;
    double sum = 0;
    for (int64_t i = 0; i < wf_array_count(images); i++) {
        int64_t y = (i / sizes[2] % sizes[1]) - row;
        int64_t x = (i % sizes[2]) - column;
        if (y >= 0 && y < sizes[1] - 1 && x >= 0 && x < sizes[2] - 1) {
            sum += ((const float *)images->data)[i];
        }
    }
    return sum;
}

static void check_filter_gradient(const char *sizes, wf_shape shape) {
    restart_graph();
    wf_tensor *filter = wf_watch(wf_convert_to_tensor(graph, sample_floats(WF_SHAPE(2, 2, 1, 2))));
    wf_tensor *y = wf_conv2d(float_input("x", sizes), filter, NULL);
    wf_tensor *one = wf_sign(wf_add(y, SCALAR(1)));
    wf_output("gradient", wf_item(wf_gradients(WF_LIST(y), WF_LIST(filter),
                                               &(wf_gradients_options){WF_LIST(one)}),
                                  0));
    wf_array images = sample_floats(shape);
    wf_array gradient = run_on(compiled(NULL), images, NULL);
    for (int i = 0; i < 8; i++) {
        double expected = sum_under(&images, i / 4, i / 2 % 2);
        assert_true(fabs(((float *)gradient.data)[i] - expected) <= 1e-5 * expected);
    }
}

TEST(a_filters_gradient_adds_up_blocks_of_images_or_of_rows) {
    check_filter_gradient("101, 6, 7, 1", WF_SHAPE(101, 6, 7, 1));
    check_filter_gradient("2, 61, 51, 1", WF_SHAPE(2, 61, 51, 1));
    check_filter_gradient("n, 6, 7, 1", WF_SHAPE(77, 6, 7, 1));
    check_filter_gradient("n, h, w, 1", WF_SHAPE(3, 9, 8, 1));
}

TEST(nothing_as_large_as_the_windows_is_stored) {
    wf_tensor *x = float_input("x", "4, 32, 32, 16");
    wf_tensor *filter = float_input("filter", "5, 5, 16, 16");
    wf_tensor *depthwise = float_input("depthwise", "5, 5, 16, 1");
    wf_tensor *y = wf_depthwise_conv2d(wf_conv2d(x, filter, NULL), depthwise, NULL);
    wf_list gradients =
        wf_gradients(WF_LIST(wf_max_pool(y, 5, 5, NULL)), WF_LIST(x, filter, depthwise), NULL);
    wf_output("x_gradient", wf_item(gradients, 0));
    wf_output("filter_gradient", wf_item(gradients, 1));
    wf_output("depthwise_gradient", wf_item(gradients, 2));
    size_t smallest_windows = sizeof(float[4][20][20][5][5][16]);
    assert_true(SCRATCH_BYTES(compiled(NULL), WF_SHAPE(4, 32, 32, 16), WF_SHAPE(5, 5, 16, 16),
                              WF_SHAPE(5, 5, 16, 1)) < smallest_windows);
}

static const char *loops_of_gradient(wf_tensor *y, wf_tensor *x, const char *sizes) {
    wf_gradients_options weights = {WF_LIST(float_input("weights", sizes))};
    wf_output("gradient", wf_item(wf_gradients(WF_LIST(y), WF_LIST(x), &weights), 0));
    return dumped("loops", &(wf_compile_options){.cpu = "x86-64-v3"});
}

static void assert_whole_vectors(const char *loops) {
    assert_contains(loops, "fma float32x8");
    assert_int_equal(count_occurrences(loops, "fma float32"),
                     count_occurrences(loops, "fma float32x8"));
}

TEST(a_first_layer_with_few_channels_fills_its_vectors) {
    wf_tensor *filter = float_input("filter", "3, 3, 1, 16");
    wf_tensor *y = wf_conv2d(float_input("x", "32, 28, 28, 1"), filter, SLIDE(SAME));
    assert_whole_vectors(loops_of_gradient(y, filter, "32, 28, 28, 16"));
    restart_graph();
    wf_tensor *x = float_input("x", "8, 16, 16, 3");
    y = wf_conv2d(x, float_input("filter", "3, 3, 3, 32"), SLIDE(SAME));
    assert_whole_vectors(loops_of_gradient(y, x, "8, 16, 16, 32"));
}

TEST(pooling_without_overlaps_is_one_pass) {
    wf_tensor *x = float_input("x", "8, 16, 16, 16");
    wf_output("gradient", wf_gradient(wf_square(wf_max_pool(x, 2, 2, POOL({2, 2}))), x));
    const char *kernels = dumped("kernels", NULL);
    assert_int_equal(count_occurrences(kernels, " rows\n  stage"), 1);
    assert_int_equal(count_occurrences(kernels, " in memory "), 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_ANY_SIZES(windows_may_overlap_repeat_or_leave_gaps),
        WITH_ANY_SIZES(a_strided_convolution_takes_images_of_any_size),
        WITH_FIXED_SIZES(strides_may_exceed_the_filter_or_join_dilations),
        WITH_FIXED_SIZES(groups_and_depthwise_filters_keep_their_channels_apart),
        WITH_FIXED_SIZES(pooling_may_overlap_pad_or_leave_pixels_out),
        WITH_FIXED_SIZES(batch_normalisation_counts_each_value_in_its_statistics),
        WITH_FIXED_SIZES(the_first_of_equal_maxima_takes_the_gradient),
        WITH_FIXED_SIZES(padding_that_the_user_wrote_has_a_gradient_too),
        WITH_ANY_SIZES(images_that_no_window_fits_get_zeros),
        PROGRAM_TEST(a_filters_gradient_adds_up_blocks_of_images_or_of_rows),
        PROGRAM_TEST(nothing_as_large_as_the_windows_is_stored),
        PROGRAM_TEST(a_first_layer_with_few_channels_fills_its_vectors),
        PROGRAM_TEST(pooling_without_overlaps_is_one_pass),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
