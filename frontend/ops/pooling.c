// Pooling: reductions of a view of windows.
#include <float.h>
#include <string.h>

#include "frontend/ops/images.h"

typedef struct pooling {
    sliding slide;
    int depth;
} pooling;

static pooling start_pooling(wf_tensor *input, int height, int width,
                             const wf_pool_options *options) {
    options = options != NULL ? options : &(wf_pool_options){0};
    const int lengths[SPATIAL_AXES] = {height, width};
    sliding slide = {.input = input,
                     .options = {.strides = {options->strides[0], options->strides[1]},
                                 .padding = options->padding,
                                 .channels_first = options->channels_first},
                     .what = "window",
                     .shape = {SPATIAL_AXES}};
    memcpy(slide.options.explicit_paddings, options->explicit_paddings,
           sizeof(options->explicit_paddings));
    for (int i = 0; i < SPATIAL_AXES; i++) {
        slide.shape.sizes[i] = ir_size_constant(context_of(input), lengths[i]);
        const int *pair = options->explicit_paddings[i];
        // Otherwise a window could hold nothing but padding.
        if (lengths[i] > 0 && (pair[0] >= lengths[i] || pair[1] >= lengths[i])) {
            FAIL_INVALID(input,
                         "a padding of %d before and %d after must be less than the window's %d",
                         pair[0], pair[1], lengths[i]);
        }
    }
    return (pooling){slide, positive_option(input, options->depth, "the depth")};
}

// Gives [batch, rows, columns, 1, channels].
static const ir_node *reduce_windows(pooling *pool, ir_combiner combiner) {
    const ir_node *images = as_images(&pool->slide);
    const ir_size *channels = images->shape.sizes[IMAGE_CHANNELS];
    const ir_size *depth = ir_size_constant(channels->context, pool->depth);
    const ir_size *runs = ir_size_floor_divide(channels, depth);
    images = require_equal(images, ir_size_multiply(runs, depth), channels,
                           "a depth of %Z does not divide the channels of the input %T", depth,
                           pool->slide.input->node);
    const ir_node *windows =
        take_windows(&pool->slide, images, ir_identity_bits(combiner, images->dtype));
    const ir_node *pooled = ir_reduce(windows, combiner, WINDOW_ELEMENTS);
    if (pool->depth == 1) {
        return pooled;
    }
    ir_shape shape = ir_shape_replace(&pooled->shape, WINDOW_CHANNELS, runs);
    shape = ir_shape_insert(&shape, WINDOW_RANK, depth);
    return ir_remove_axis(ir_reduce(ir_reshape(pooled, &shape), combiner, WINDOW_RANK),
                          WINDOW_RANK);
}

wf_tensor *wf_max_pool(wf_tensor *input, int height, int width, const wf_pool_options *options) {
    BEGIN_OP(input);
    expect_dtype(input, IR_REAL);
    pooling pool = start_pooling(input, height, width, options);
    const ir_node *maxima = reduce_windows(&pool, IR_COMBINE_MAXIMUM);
    if (ir_dtype_is(maxima->dtype, IR_FLOAT)) {
        double lowest = maxima->dtype == WF_FLOAT32 ? -FLT_MAX : -DBL_MAX;
        maxima = ir_binary(IR_MAXIMUM, maxima, ir_splat_like(maxima, lowest));
    }
    return as_result(&pool.slide, maxima, maxima->shape.sizes[WINDOW_CHANNELS]);
}

// For each window along the height (0) or the width (1), how much of it is inside the image.
static wf_tensor *lengths_inside(const sliding *slide, int i) {
    wf_graph *graph = slide->input->graph;
    const ir_window *window = &slide->windows[i];
    if (!slide->is_padded) {
        return size_tensor(graph, WF_INT64, window->length);
    }
    wf_tensor *size = size_tensor(graph, WF_INT64, as_images(slide)->shape.sizes[IMAGE_HEIGHT + i]);
    wf_tensor *positions = tensor_new(graph, ir_iota(graph->ir, WF_INT64, window->count));
    wf_tensor *start =
        wf_subtract(wf_multiply(positions, size_tensor(graph, WF_INT64, window->stride)),
                    size_tensor(graph, WF_INT64, slide->padding_before[i]));
    wf_tensor *end = wf_add(start, size_tensor(graph, WF_INT64, window->length));
    wf_tensor *lengths = wf_subtract(wf_minimum(end, size), wf_relu(start));
    ir_shape along = {WINDOW_RANK - (IMAGE_HEIGHT + i), {window->count}};
    for (int axis = 1; axis < along.rank; axis++) {
        along.sizes[axis] = ir_size_constant(graph->ir->context, 1);
    }
    return tensor_new(graph, ir_reshape(lengths->node, &along));
}

wf_tensor *wf_avg_pool(wf_tensor *input, int height, int width, const wf_pool_options *options) {
    BEGIN_OP(input);
    expect_dtype(input, IR_FLOAT);
    pooling pool = start_pooling(input, height, width, options);
    wf_tensor *sums = tensor_new(input->graph, reduce_windows(&pool, IR_COMBINE_SUM));
    wf_tensor *counts = number(input, pool.depth);
    for (int i = 0; i < SPATIAL_AXES; i++) {
        counts = wf_multiply(counts, wf_cast(lengths_inside(&pool.slide, i), input->node->dtype));
    }
    return as_result(&pool.slide, wf_divide(sums, counts)->node,
                     sums->node->shape.sizes[WINDOW_CHANNELS]);
}
