#include "frontend/ops/images.h"

enum {
    // The axes that follow the batch axes.
    AXES_OF_ONE_IMAGE = IMAGE_RANK - 1
};

int positive_option(const wf_tensor *operand, int value, const char *what) {
    if (value < 0) {
        FAIL_INVALID(operand, "%s cannot be %d", what, value);
    }
    return value == 0 ? 1 : value;
}

const ir_node *as_images(const sliding *slide) {
    expect_rank_at_least(slide->input, AXES_OF_ONE_IMAGE, "the input");
    const ir_node *input = slide->input->node;
    int batch_axes = input->shape.rank - AXES_OF_ONE_IMAGE;
    const ir_size *batch = ir_shape_product(context_of(slide->input), &input->shape, 0, batch_axes);
    const ir_size *const *sizes = input->shape.sizes + batch_axes;
    const ir_node *images =
        ir_reshape(input, &(ir_shape){IMAGE_RANK, {batch, sizes[0], sizes[1], sizes[2]}});
    return slide->options.channels_first ? ir_transpose(images, (uint8_t[]){0, 2, 3, 1}) : images;
}

wf_tensor *as_result(const sliding *slide, const ir_node *elements, const ir_size *channels) {
    ir_shape shape = slide->input->node->shape;
    int batch_axes = shape.rank - AXES_OF_ONE_IMAGE;
    const ir_size *batch = ir_shape_product(context_of(slide->input), &shape, 0, batch_axes);
    const ir_node *images = ir_reshape(
        elements, &(ir_shape){IMAGE_RANK,
                              {batch, slide->windows[0].count, slide->windows[1].count, channels}});
    if (slide->options.channels_first) {
        images = ir_transpose(images, (uint8_t[]){0, 3, 1, 2});
    }
    for (int i = 0; i < AXES_OF_ONE_IMAGE; i++) {
        shape.sizes[batch_axes + i] = images->shape.sizes[1 + i];
    }
    return tensor_new(slide->input->graph, ir_reshape(images, &shape));
}

static void check_padding(const sliding *slide) {
    wf_padding padding = slide->options.padding;
    if ((unsigned)padding > WF_PADDING_EXPLICIT) {
        FAIL_INVALID(slide->input, "%d is not a wf_padding", (int)padding);
    }
    for (int i = 0; i < SPATIAL_AXES; i++) {
        const int *pair = slide->options.explicit_paddings[i];
        if (pair[0] < 0 || pair[1] < 0) {
            FAIL_INVALID(slide->input, "a padding is negative: %d before and %d after", pair[0],
                         pair[1]);
        }
        if (padding != WF_PADDING_EXPLICIT && (pair[0] != 0 || pair[1] != 0)) {
            FAIL_INVALID(slide->input, "explicit paddings are given, but the padding is %s",
                         padding == WF_PADDING_SAME ? "SAME" : "VALID");
        }
    }
}

// From a window's first element to its last, both included.
static const ir_size *reach_of(const ir_window *window) {
    return ir_size_offset(ir_size_multiply(ir_size_offset(window->length, -1), window->dilation),
                          1);
}

// The padding, on both sides together, with which the last window fits.
static const ir_size *padding_to_fit(const ir_window *window, const ir_size *size) {
    const ir_size *zero = ir_size_constant(size->context, 0);
    // The algebra cannot prove this for a symbolic size.
    if (ir_size_is(window->length, 1)) {
        return zero;
    }
    const ir_size *last = ir_size_multiply(ir_size_offset(window->count, -1), window->stride);
    return ir_size_maximum(ir_size_subtract(ir_size_add(last, reach_of(window)), size), zero);
}

// Decides the windows along the height (0) or the width (1), and pads that axis.
static const ir_node *pad_for_windows(sliding *slide, int i, const ir_node *images,
                                      const ir_node *value) {
    ir_context *context = context_of(slide->input);
    const wf_conv2d_options *options = &slide->options;
    const ir_size *size = images->shape.sizes[IMAGE_HEIGHT + i];
    int stride = positive_option(slide->input, options->strides[i], "a stride");
    int dilation = positive_option(slide->input, options->dilations[i], "a dilation");
    ir_window window = {.length = slide->shape.sizes[i],
                        .stride = ir_size_constant(context, stride),
                        .dilation = ir_size_constant(context, dilation)};
    images = require_at_least(images, window.length, 1,
                              "the %s %S for the input %T must have a positive height and width",
                              slide->what, &slide->shape, slide->input->node);
    const ir_size *before = ir_size_constant(context, options->explicit_paddings[i][0]);
    const ir_size *after = ir_size_constant(context, options->explicit_paddings[i][1]);
    if (options->padding == WF_PADDING_SAME) {
        window.count = ir_size_ceil_divide(size, window.stride);
        const ir_size *total = padding_to_fit(&window, size);
        before = ir_size_floor_divide(total, ir_size_constant(context, 2));
        after = ir_size_subtract(total, before);
    } else {
        const ir_size *padded = ir_size_add(size, ir_size_add(before, after));
        const ir_size *room = ir_size_subtract(padded, reach_of(&window));
        images = require_at_least(images, room, 1 - (2 * (int64_t)stride),
                                  "the %s %S does not fit the input %T: it spans %Z of %Z %s",
                                  slide->what, &slide->shape, slide->input->node, reach_of(&window),
                                  padded, i == 0 ? "rows" : "columns");
        window.count = steps_to_cover(ir_size_offset(room, 1), window.stride);
    }
    slide->windows[i] = window;
    slide->padding_before[i] = before;
    slide->is_padded |= !ir_size_is(before, 0) || !ir_size_is(after, 0);
    return pad_axis(images, IMAGE_HEIGHT + i, before, after, value);
}

const ir_node *view_windows(const ir_node *padded, ir_window rows, ir_window columns) {
    const ir_node *windows =
        ir_windows(ir_windows(padded, IMAGE_WIDTH, columns), IMAGE_HEIGHT, rows);
    ir_shape shape = {WINDOW_RANK,
                      {padded->shape.sizes[IMAGE_BATCH], rows.count, columns.count,
                       ir_size_multiply(rows.length, columns.length),
                       padded->shape.sizes[IMAGE_CHANNELS]}};
    return ir_reshape(ir_transpose(windows, (uint8_t[]){0, 1, 3, 2, 4, 5}), &shape);
}

const ir_node *windows_as_matrix(const ir_node *windows) {
    return merge_axes(merge_axes(windows, WINDOW_ELEMENTS, WINDOW_RANK), 0, WINDOW_ELEMENTS);
}

const ir_node *windows_as_matrices(const ir_node *windows, const ir_size *groups,
                                   const ir_size *inputs) {
    ir_context *context = windows->graph->context;
    const ir_size *pixels = ir_shape_product(context, &windows->shape, 0, WINDOW_ELEMENTS);
    const ir_size *elements = windows->shape.sizes[WINDOW_ELEMENTS];
    windows = ir_reshape(windows, &(ir_shape){4, {pixels, elements, groups, inputs}});
    return merge_axes(ir_transpose(windows, (uint8_t[]){2, 0, 1, 3}), 2, 4);
}

const ir_node *repeat_channels(const ir_node *windows, const ir_size *multiplier) {
    ir_shape repeated = ir_shape_insert(&windows->shape, WINDOW_RANK, multiplier);
    return merge_axes(ir_broadcast(ir_insert_axis(windows, WINDOW_RANK), &repeated),
                      WINDOW_CHANNELS, repeated.rank);
}

const ir_node *take_windows(sliding *slide, const ir_node *images, uint64_t padding_bits) {
    check_padding(slide);
    const ir_node *value = ir_scalar(images->graph, images->dtype, padding_bits);
    // Going outwards leaves the padding of the height as whole rows.
    const ir_node *padded =
        pad_for_windows(slide, 0, pad_for_windows(slide, 1, images, value), value);
    return view_windows(padded, slide->windows[0], slide->windows[1]);
}
