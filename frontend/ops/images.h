// The windows that slide over images, for convolutions and pooling. Whatever the user's layout,
// these work on [batch, height, width, channels].
#ifndef FRONTEND_OPS_IMAGES_H
#define FRONTEND_OPS_IMAGES_H

#include "frontend/builder.h"
#include "ir/build.h"

enum {
    SPATIAL_AXES = 2
};

// The axes of images, and of results.
enum {
    IMAGE_BATCH,
    IMAGE_HEIGHT,
    IMAGE_WIDTH,
    IMAGE_CHANNELS,
    IMAGE_RANK
};

// The axes of windows: those of a result, with the elements of one window before the channels.
enum {
    WINDOW_ELEMENTS = IMAGE_CHANNELS,
    WINDOW_CHANNELS,
    WINDOW_RANK
};

typedef struct sliding {
    wf_tensor *input;
    wf_conv2d_options options;
    // What slides, as messages name it. The shape starts with its height and its width.
    const char *what;
    ir_shape shape;
    // Set by take_windows().
    ir_window windows[SPATIAL_AXES];
    const ir_size *padding_before[SPATIAL_AXES];
    bool is_padded;
} sliding;

// The input, with its batch axes merged and its channels last.
const ir_node *as_images(const sliding *slide);

// A view of every window of the images, which are padded with a scalar that has these bits.
const ir_node *take_windows(sliding *slide, const ir_node *images, uint64_t padding_bits);

// The same for images that need no more padding.
const ir_node *view_windows(const ir_node *padded, ir_window rows, ir_window columns);

// Windows as the left operand of a convolution's dot: [pixels, elements * channels], or with groups
// of `inputs` channels, [groups, pixels, elements * inputs].
const ir_node *windows_as_matrix(const ir_node *windows);
const ir_node *windows_as_matrices(const ir_node *windows, const ir_size *groups,
                                   const ir_size *inputs);

// Windows with each channel repeated, once for each of its depthwise filters.
const ir_node *repeat_channels(const ir_node *windows, const ir_size *multiplier);

// The elements of [batch, rows, columns, channels], in any shape, in the layout of the input.
wf_tensor *as_result(const sliding *slide, const ir_node *elements, const ir_size *channels);

// The value of an option whose default is 1.
int positive_option(const wf_tensor *operand, int value, const char *what);

#endif
