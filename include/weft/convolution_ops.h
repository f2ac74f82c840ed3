// Convolutions, pooling and batch normalisation.
//
// Images are [..., height, width, channels] (NHWC), or with `channels_first`
// [..., channels, height, width] (NCHW). Any number of batch axes may come before those three, and
// a result has the same layout. A pair of options is for the height and then the width.
#ifndef WEFT_CONVOLUTION_OPS_H
#define WEFT_CONVOLUTION_OPS_H

#include <weft/graph.h>

#ifdef __cplusplus
extern "C" {
#endif

/// What surrounds an image before a window slides over it.
typedef enum wf_padding {
    /// Nothing, so an axis gives (size - window) / stride + 1 results, rounded down. As in
    /// TensorFlow, a window that is too long gives none, and one that is too long by twice the
    /// stride or more is an error.
    WF_PADDING_VALID,
    /// As much as gives size / stride results, rounded up. If that is odd, more of it comes after.
    WF_PADDING_SAME,
    /// The option `explicit_paddings`. The padded image is then treated as WF_PADDING_VALID does.
    WF_PADDING_EXPLICIT,
} wf_padding;

/// The zero value, or NULL, means the defaults.
typedef struct wf_conv2d_options {
    /// The distance between neighbouring windows. Default: 1.
    int strides[2];
    /// The distance between neighbouring elements of one window. Default: 1.
    int dilations[2];
    /// The padding is zeros. Default: WF_PADDING_VALID.
    wf_padding padding;
    /// {{top, bottom}, {left, right}}, for WF_PADDING_EXPLICIT only.
    int explicit_paddings[2][2];
    /// NCHW. Default: NHWC.
    bool channels_first;
} wf_conv2d_options;

/// The correlation of real images with a filter [height, width, in_channels, out_channels]. If the
/// images have a multiple of in_channels, both they and the result are cut into that many groups
/// of channels, and each group of the result is computed from one group of the images.
WF_API wf_tensor *wf_conv2d(wf_tensor *input, wf_tensor *filter, const wf_conv2d_options *options);

/// The correlation of each channel on its own with a filter [height, width, channels, multiplier].
/// Channel c * multiplier + m of the result is computed from channel c and filter[:, :, c, m].
WF_API wf_tensor *wf_depthwise_conv2d(wf_tensor *input, wf_tensor *filter,
                                      const wf_conv2d_options *options);

/// The zero value, or NULL, means the defaults.
typedef struct wf_pool_options {
    /// The distance between neighbouring windows. Default: 1.
    int strides[2];
    /// The padding never counts towards a result. Default: WF_PADDING_VALID.
    wf_padding padding;
    /// {{top, bottom}, {left, right}}, for WF_PADDING_EXPLICIT only. Each is less than the window.
    int explicit_paddings[2][2];
    /// NCHW. Default: NHWC.
    bool channels_first;
    /// Pools each run of this many channels into one. It must divide their number. Default: 1.
    int depth;
} wf_pool_options;

/// The maximum of each window of `height` by `width`, for reals. It passes NaN on. As in
/// TensorFlow, a window of nothing but -infinity gives the lowest finite value.
WF_API wf_tensor *wf_max_pool(wf_tensor *input, int height, int width,
                              const wf_pool_options *options);

/// The mean of those elements of each window that are inside the image, for floats.
WF_API wf_tensor *wf_avg_pool(wf_tensor *input, int height, int width,
                              const wf_pool_options *options);

/// The zero value, or NULL, means the defaults.
typedef struct wf_batch_normalization_options {
    /// The channels are axis 1. Default: the last axis.
    bool channels_first;
} wf_batch_normalization_options;

/// (x - mean) / sqrt(variance + epsilon) * scale + offset, for inference. x is a float tensor with
/// two axes or more, and the other four are vectors with one element for each of its channels.
/// If x is a convolution with a constant filter, with or without a constant bias, and the vectors
/// are constants, they are folded into a copy of that filter. Any other use of x then repeats the
/// convolution.
WF_API wf_tensor *wf_batch_normalization(wf_tensor *x, wf_tensor *mean, wf_tensor *variance,
                                         wf_tensor *offset, wf_tensor *scale, double epsilon,
                                         const wf_batch_normalization_options *options);

/// The zero value, or NULL, means the defaults.
typedef struct wf_fused_batch_norm_options {
    /// The channels are axis 1. Default: the last axis.
    bool channels_first;
    /// The weight of `running_mean` and `running_variance` in their new values, which is 1 minus
    /// TensorFlow's exponential_avg_factor. Default: 0, with which they aren't needed.
    double momentum;
    wf_tensor *running_mean;
    wf_tensor *running_variance;
} wf_fused_batch_norm_options;

typedef struct wf_batch_norm {
    wf_tensor *y;
    /// The new running statistics. The batch enters the variance with Bessel's correction.
    wf_tensor *running_mean;
    wf_tensor *running_variance;
    /// The statistics of this batch alone, with no correction. NaN if it is empty.
    wf_tensor *mean;
    wf_tensor *variance;
} wf_batch_norm;

/// wf_batch_normalization() for training: with the mean and the variance of each channel of x.
WF_API wf_batch_norm wf_fused_batch_norm(wf_tensor *x, wf_tensor *scale, wf_tensor *offset,
                                         double epsilon,
                                         const wf_fused_batch_norm_options *options);

#ifdef __cplusplus
}
#endif

#endif
