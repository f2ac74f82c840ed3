// Convolutions: sums of products of a filter and a view of windows, which is never stored.
#include "frontend/ops/images.h"

enum {
    FILTER_HEIGHT,
    FILTER_WIDTH,
    FILTER_INPUTS,
    FILTER_OUTPUTS, // for a depthwise convolution, of each input
    FILTER_RANK
};

static sliding slide_filter(wf_tensor *input, wf_tensor *filter, const wf_conv2d_options *options) {
    expect_rank(filter, FILTER_RANK, "the filter");
    static const wf_conv2d_options defaults;
    return (sliding){input, options != NULL ? *options : defaults, "filter", filter->node->shape};
}

// Each of these three gives the elements of [batch, rows, columns, output channels].

static const ir_node *mix_all_channels(const ir_node *windows, const ir_node *filter) {
    return ir_dot(windows_as_matrix(windows), merge_axes(filter, 0, FILTER_OUTPUTS));
}

static const ir_node *mix_within_groups(const ir_node *windows, const ir_node *filter,
                                        const ir_size *groups, const ir_size *outputs) {
    static const uint8_t swap_first_two[] = {1, 0, 2};
    windows = windows_as_matrices(windows, groups, filter->shape.sizes[FILTER_INPUTS]);
    filter = ir_reshape(filter, &(ir_shape){3, {windows->shape.sizes[2], groups, outputs}});
    return ir_transpose(ir_dot(windows, ir_transpose(filter, swap_first_two)), swap_first_two);
}

static const ir_node *filter_each_channel(const ir_node *windows, const ir_node *filter,
                                          const ir_size *multiplier) {
    windows = repeat_channels(windows, multiplier);
    const ir_size *const *sizes = windows->shape.sizes;
    filter = ir_reshape(filter, &(ir_shape){2, {sizes[WINDOW_ELEMENTS], sizes[WINDOW_CHANNELS]}});
    return ir_reduce(ir_binary(IR_MULTIPLY, windows, ir_broadcast(filter, &windows->shape)),
                     IR_COMBINE_SUM, WINDOW_ELEMENTS);
}

wf_tensor *wf_conv2d(wf_tensor *input, wf_tensor *filter, const wf_conv2d_options *options) {
    BEGIN_OP(input, filter);
    static const char mismatch[] = "the filter %T does not fit the input %T: %Z channels are not a "
                                   "positive multiple of %Z";
    match_dtypes(&input, &filter, IR_REAL);
    sliding slide = slide_filter(input, filter, options);
    const ir_node *images = as_images(&slide);
    const ir_node *weights = filter->node;
    const ir_size *channels = images->shape.sizes[IMAGE_CHANNELS];
    const ir_size *inputs = weights->shape.sizes[FILTER_INPUTS];
    const ir_size *outputs = weights->shape.sizes[FILTER_OUTPUTS];

    images = require_at_least(images, ir_size_minimum(channels, inputs), 1, mismatch, weights,
                              input->node, channels, inputs);
    const ir_size *groups = ir_size_floor_divide(channels, inputs);
    ir_shape grouped =
        ir_shape_replace(&images->shape, IMAGE_CHANNELS, ir_size_multiply(groups, inputs));
    images = require_shape(images, &grouped, mismatch, weights, input->node, channels, inputs);
    const ir_size *group_outputs = ir_size_floor_divide(outputs, groups);
    images = require_equal(images, ir_size_multiply(groups, group_outputs), outputs,
                           "the filter %T does not fit the input %T: %Z groups cannot share %Z "
                           "output channels equally",
                           weights, input->node, groups, outputs);

    const ir_node *windows = take_windows(&slide, images, 0);
    if (ir_size_is(groups, 1)) {
        return as_result(&slide, mix_all_channels(windows, weights), outputs);
    }
    const ir_node *sums = ir_size_is(inputs, 1)
                              ? filter_each_channel(windows, weights, group_outputs)
                              : mix_within_groups(windows, weights, groups, group_outputs);
    return as_result(&slide, sums, outputs);
}

wf_tensor *wf_depthwise_conv2d(wf_tensor *input, wf_tensor *filter,
                               const wf_conv2d_options *options) {
    BEGIN_OP(input, filter);
    match_dtypes(&input, &filter, IR_REAL);
    sliding slide = slide_filter(input, filter, options);
    const ir_node *images = as_images(&slide);
    const ir_size *inputs = filter->node->shape.sizes[FILTER_INPUTS];
    ir_shape shape = ir_shape_replace(&images->shape, IMAGE_CHANNELS, inputs);
    images = require_shape(images, &shape,
                           "the filter %T does not fit the input %T: it is for %Z channels, not %Z",
                           filter->node, input->node, inputs, images->shape.sizes[IMAGE_CHANNELS]);
    const ir_node *sums = filter_each_channel(take_windows(&slide, images, 0), filter->node,
                                              filter->node->shape.sizes[FILTER_OUTPUTS]);
    return as_result(&slide, sums, sums->shape.sizes[WINDOW_CHANNELS]);
}
