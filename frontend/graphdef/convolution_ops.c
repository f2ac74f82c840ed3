// The rows of convolutions, pooling and batch normalisation.
#include <math.h>
#include <string.h>

#include "frontend/graphdef/ops.h"
#include "frontend/ops/images.h"

// Where a node's data_format puts the axes that follow the batch.
typedef struct layout {
    bool channels_first;
    int height; // the width is next
    int channels;
} layout;

// An attribute with a positive number for each axis.
typedef struct per_axis {
    int spatial[SPATIAL_AXES];
    int channels;
} per_axis;

static layout read_layout(graphdef_node *node) {
    static const char *const formats[] = {"NHWC", "NCHW"};
    return attribute_choice(node, "data_format", formats, IR_COUNT(formats)) == 1
               ? (layout){.channels_first = true, .height = 2, .channels = 1}
               : (layout){.height = IMAGE_HEIGHT, .channels = IMAGE_CHANNELS};
}

static void refuse_unless_one(const graphdef_node *node, const char *name, int value,
                              const char *axis) {
    if (value != 1) {
        ir_fail(node->context, WF_UNIMPLEMENTED,
                "the attribute \"%s\" is %d for the %s, where only 1 is supported", name, value,
                axis);
    }
}

static per_axis read_per_axis(graphdef_node *node, const char *name) {
    int values[IMAGE_RANK];
    attribute_ints(node, name, values, IMAGE_RANK);
    for (int axis = 0; axis < IMAGE_RANK; axis++) {
        if (values[axis] < 1) {
            ir_fail(node->context, WF_INVALID_ARGUMENT,
                    "the attribute \"%s\" must be positive, not [%d, %d, %d, %d]", name, values[0],
                    values[1], values[2], values[3]);
        }
    }
    refuse_unless_one(node, name, values[IMAGE_BATCH], "batch");
    layout axes = read_layout(node);
    return (per_axis){{values[axes.height], values[axes.height + 1]}, values[axes.channels]};
}

static void read_spatial(graphdef_node *node, const char *name, int values[SPATIAL_AXES]) {
    per_axis read = read_per_axis(node, name);
    refuse_unless_one(node, name, read.channels, "channels");
    memcpy(values, read.spatial, sizeof(read.spatial));
}

static wf_padding read_padding(graphdef_node *node, int explicit_paddings[SPATIAL_AXES][2]) {
    static const char *const names[] = {[WF_PADDING_VALID] = "VALID",
                                        [WF_PADDING_SAME] = "SAME",
                                        [WF_PADDING_EXPLICIT] = "EXPLICIT"};
    attribute_required(node, "padding");
    wf_padding padding = (wf_padding)attribute_choice(node, "padding", names, IR_COUNT(names));
    int pairs[2 * IMAGE_RANK] = {0};
    if (padding == WF_PADDING_EXPLICIT) {
        attribute_ints(node, "explicit_paddings", pairs, IR_COUNT(pairs));
    } else if (attribute_find(node, "explicit_paddings") != NULL) {
        attribute_ints(node, "explicit_paddings", pairs, 0);
    }
    int height = read_layout(node).height;
    for (int i = 0; i < 2 * IMAGE_RANK; i++) {
        int spatial_axis = (i / 2) - height;
        if (spatial_axis >= 0 && spatial_axis < SPATIAL_AXES) {
            explicit_paddings[spatial_axis][i % 2] = pairs[i];
        } else if (pairs[i] != 0) {
            ir_fail(node->context, WF_INVALID_ARGUMENT,
                    "the attribute \"explicit_paddings\" must be 0 for the batch and the channels");
        }
    }
    return padding;
}

static wf_tensor *images_operand(const graphdef_node *node) {
    return operand_of_rank(node, 0, IMAGE_RANK, "the input");
}

static wf_conv2d_options convolution_options(graphdef_node *node) {
    wf_conv2d_options options = {.channels_first = read_layout(node).channels_first};
    read_spatial(node, "strides", options.strides);
    if (attribute_find(node, "dilations") != NULL) {
        read_spatial(node, "dilations", options.dilations);
    }
    options.padding = read_padding(node, options.explicit_paddings);
    return options;
}

static wf_tensor *import_conv2d(graphdef_node *node) {
    attribute_bool(node, "use_cudnn_on_gpu", true); // changes no result
    wf_conv2d_options options = convolution_options(node);
    return wf_conv2d(images_operand(node), node->in[1], &options);
}

static wf_tensor *import_depthwise_conv2d(graphdef_node *node) {
    wf_conv2d_options options = convolution_options(node);
    return wf_depthwise_conv2d(images_operand(node), node->in[1], &options);
}

typedef wf_tensor *pooling_builder(wf_tensor *input, int height, int width,
                                   const wf_pool_options *options);

static wf_tensor *import_pool(graphdef_node *node, pooling_builder *pool) {
    per_axis window = read_per_axis(node, "ksize");
    per_axis strides = read_per_axis(node, "strides");
    if (window.channels != strides.channels) {
        ir_fail(node->context, WF_UNIMPLEMENTED,
                "a window of %d channels is supported only with that stride, not with %d",
                window.channels, strides.channels);
    }
    wf_pool_options options = {.strides = {strides.spatial[0], strides.spatial[1]},
                               .channels_first = read_layout(node).channels_first,
                               .depth = window.channels};
    // TensorFlow refuses such windows, and ignores such strides.
    for (int i = 0; i < SPATIAL_AXES && options.depth > 1; i++) {
        if (window.spatial[i] != 1 || strides.spatial[i] != 1) {
            ir_fail(node->context, WF_UNIMPLEMENTED,
                    "pooling both channels and the height or the width is not supported");
        }
    }
    options.padding = read_padding(node, options.explicit_paddings);
    return pool(images_operand(node), window.spatial[0], window.spatial[1], &options);
}

static wf_tensor *import_max_pool(graphdef_node *node) {
    return import_pool(node, wf_max_pool);
}

static wf_tensor *import_avg_pool(graphdef_node *node) {
    return import_pool(node, wf_avg_pool);
}

// The operands of FusedBatchNormV3.
enum {
    NORM_X,
    NORM_SCALE,
    NORM_OFFSET,
    NORM_MEAN,
    NORM_VARIANCE
};

// The statistics pass through, but TensorFlow makes them NaN beside an empty batch.
static wf_batch_norm infer_batch_norm(const graphdef_node *node, double epsilon,
                                      bool channels_first) {
    wf_tensor *const *in = node->in;
    wf_batch_norm result = {.mean = in[NORM_MEAN], .variance = in[NORM_VARIANCE]};
    result.y = wf_batch_normalization(in[NORM_X], result.mean, result.variance, in[NORM_OFFSET],
                                      in[NORM_SCALE], epsilon,
                                      &(wf_batch_normalization_options){channels_first});
    const ir_size *count = ir_shape_count(node->context, &in[NORM_X]->node->shape);
    wf_tensor *is_empty = wf_equal(size_tensor(node->graph, WF_INT64, count), number(result.y, 0));
    result.running_mean = wf_where(is_empty, number(result.y, NAN), result.mean);
    result.running_variance = wf_where(is_empty, number(result.y, NAN), result.variance);
    return result;
}

static wf_list import_batch_norm(graphdef_node *node) {
    static const char *const formats[] = {"NHWC", "NDHWC", "NCHW", "NCDHW"};
    const float default_epsilon = 1e-4F;
    wf_tensor *const *in = node->in;
    int rank = in[NORM_X]->node->shape.rank;
    if (rank != IMAGE_RANK && rank != IMAGE_RANK + 1) {
        FAIL_INVALID(in[NORM_X], "x must have rank 4 or 5, but is %s", type_of(in[NORM_X]));
    }
    const char *format = formats[attribute_choice(node, "data_format", formats, IR_COUNT(formats))];
    double epsilon = attribute_float(node, "epsilon", default_epsilon);
    wf_fused_batch_norm_options options = {
        .channels_first = format[1] == 'C',
        .momentum = 1 - (double)attribute_float(node, "exponential_avg_factor", 1),
        .running_mean = in[NORM_MEAN],
        .running_variance = in[NORM_VARIANCE]};
    wf_batch_norm result =
        attribute_bool(node, "is_training", true)
            ? wf_fused_batch_norm(in[NORM_X], in[NORM_SCALE], in[NORM_OFFSET], epsilon, &options)
            : infer_batch_norm(node, epsilon, options.channels_first);
    // The last result is working space for a GPU.
    wf_tensor *unused = with_dtype(number(result.y, 0), result.y->node->dtype);
    return WF_LIST(result.y, result.running_mean, result.running_variance, result.mean,
                   result.variance, unused);
}

const graphdef_op graphdef_convolution_ops[] = {
    {"Conv2D", "T T", .adapter = import_conv2d},
    {"DepthwiseConv2dNative", "T T", .adapter = import_depthwise_conv2d},
    {"MaxPool", "T", .adapter = import_max_pool},
    {"AvgPool", "T", .adapter = import_avg_pool},
    {"FusedBatchNormV3", "T U U U U", .list_adapter = import_batch_norm,
     .outputs = "y batch_mean batch_variance reserve_space_1 reserve_space_2 reserve_space_3"},
    {0},
};
