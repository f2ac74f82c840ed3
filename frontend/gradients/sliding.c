// Windows, and the convolutions and poolings that are built on them.
//
// The rule of a view of windows is always right, but its scatter is slow, and takes a gradient as
// large as the windows. So a dot or a reduction of the windows of images passes over that view, and
// gives its gradient straight to the images. A form is recognised by building it again, and
// comparing the twins.
#include "frontend/gradients/arithmetic.h"
#include "frontend/gradients/overlap.h"
#include "frontend/gradients/rules.h"

void windows_gradient(gradient_sweep *sweep, const ir_node *node, const ir_node *gradient) {
    const ir_node *x = node->operands[0];
    int axis = node->axis;
    const ir_size *size = x->shape.sizes[axis];
    ir_node positions = *node;
    positions.operands = (const ir_node *[]){ir_iota(x->graph, index_dtype(size), size)};
    positions.axis = 0;
    add_scattered_gradient(sweep, x,
                           (scattered_term){merge_axes(ir_add_node(x->graph, &positions), 0, 2),
                                            merge_axes(gradient, axis, axis + 2), axis});
}

// Recognising -----------------------------------------------------------------------------------

typedef struct found_windows {
    image_windows source;
    const ir_node *view; // as take_windows() gave it
} found_windows;

static ir_window window_of(const ir_node *windows) {
    const ir_size *const *sizes = windows->sizes;
    return (ir_window){sizes[IR_WINDOW_COUNT], sizes[IR_WINDOW_LENGTH], sizes[IR_WINDOW_STRIDE],
                       sizes[IR_WINDOW_DILATION]};
}

static bool slides_along(const ir_node *node, int axis) {
    return node->op == IR_WINDOWS && node->axis == axis &&
           ir_size_is_constant(node->sizes[IR_WINDOW_STRIDE], NULL) &&
           node->sizes[IR_WINDOW_STRIDE]->range.low > 0;
}

// If a concat only pads an axis, its one active piece, and the size of those before it.
static const ir_node *without_padding(const gradient_sweep *sweep, const ir_node *x, int axis,
                                      const ir_size **before) {
    const ir_size *start = *before = ir_size_constant(x->graph->context, 0);
    while (x->op == IR_REQUIRE && !is_source(sweep, x)) {
        x = x->operands[0];
    }
    if (x->op != IR_CONCAT || x->axis != axis || is_source(sweep, x)) {
        return x;
    }
    const ir_node *inside = NULL;
    const ir_size *inside_start = start;
    for (size_t i = 0; i < x->operand_count; i++) {
        if (is_active(sweep, x->operands[i])) {
            if (inside != NULL) {
                return x;
            }
            inside = x->operands[i];
            inside_start = start;
        }
        start = ir_size_add(start, x->operands[i]->shape.sizes[axis]);
    }
    *before = inside_start;
    return inside != NULL ? inside : x;
}

// Looks for the windows of images behind the views that x is.
static bool find_windows(const gradient_sweep *sweep, const ir_node *x, found_windows *found) {
    while ((x->op == IR_RESHAPE || x->op == IR_TRANSPOSE || x->op == IR_BROADCAST) &&
           !is_source(sweep, x)) {
        x = x->operands[0];
    }
    if (!slides_along(x, IMAGE_HEIGHT) || !slides_along(x->operands[0], IMAGE_WIDTH) ||
        x->shape.rank != IMAGE_RANK + SPATIAL_AXES || is_source(sweep, x) ||
        is_source(sweep, x->operands[0])) {
        return false;
    }
    image_windows *source = &found->source;
    *source = (image_windows){.images = x->operands[0]->operands[0],
                              .along = {window_of(x), window_of(x->operands[0])}};
    found->view = view_windows(source->images, source->along[0], source->along[1]);
    for (int i = 0; i < SPATIAL_AXES; i++) {
        source->images =
            without_padding(sweep, source->images, IMAGE_HEIGHT + i, &source->padding_before[i]);
    }
    return ir_dtype_is(x->dtype, IR_FLOAT);
}

// Something with a value for each window, as [batch, rows, columns, channels].
static const ir_node *as_results(const found_windows *found, const ir_node *x,
                                 const ir_size *channels) {
    ir_shape shape = ir_shape_remove(&found->view->shape, WINDOW_CHANNELS);
    shape.sizes[IMAGE_CHANNELS] = channels;
    return ir_reshape(x, &shape);
}

// Convolutions ----------------------------------------------------------------------------------

typedef struct convolution {
    const ir_node *gradient; // [batch, rows, columns, groups * outputs]
    const ir_node *filter;   // [elements, groups, inputs, outputs]
} convolution;

enum {
    TAP_GROUPS = TAP_AXES,
    TAP_INPUTS,
    TAP_OUTPUTS
};

// A convolution of the result's gradient, whose output channels are every phase's inputs.
static const ir_node *convolution_part(const overlap_part *part, const void *argument) {
    const convolution *state = argument;
    const ir_node *reached = reach_cells(part, state->gradient);
    const ir_node *taps = choose_taps(part, state->filter);
    const ir_size *const *sizes = taps->shape.sizes;
    const ir_size *groups = sizes[TAP_GROUPS];
    const ir_node *filter =
        ir_transpose(taps, (uint8_t[]){TAP_GROUPS, TAP_TAPS, TAP_OUTPUTS, TAP_ROW_PHASES,
                                       TAP_COLUMN_PHASES, TAP_INPUTS});
    filter = merge_axes(merge_axes(filter, 3, filter->shape.rank), 1, 3);
    const ir_node *sums =
        ir_size_is(groups, 1)
            ? ir_dot(windows_as_matrix(reached), ir_remove_axis(filter, 0))
            : ir_dot(windows_as_matrices(reached, groups, sizes[TAP_OUTPUTS]), filter);
    const ir_size *const *cells = reached->shape.sizes;
    ir_shape shape = {PART_RANK + 1,
                      {groups, cells[IMAGE_BATCH], cells[IMAGE_HEIGHT], cells[IMAGE_WIDTH],
                       sizes[TAP_ROW_PHASES], sizes[TAP_COLUMN_PHASES], sizes[TAP_INPUTS]}};
    return ir_transpose(ir_reshape(sums, &shape), (uint8_t[]){1, 2, 4, 3, 5, 0, 6});
}

// The channels in each group, if x is the left operand of a convolution. Otherwise NULL.
static const ir_size *group_inputs(const found_windows *found, const ir_node *x) {
    const ir_shape *shape = &found->view->shape;
    const ir_size *channels = shape->sizes[WINDOW_CHANNELS];
    if (x->shape.rank != 3) {
        return x->twin == windows_as_matrix(found->view)->twin ? channels : NULL;
    }
    const ir_size *groups = x->shape.sizes[0];
    const ir_size *inputs = ir_size_exact_divide(x->shape.sizes[2], shape->sizes[WINDOW_ELEMENTS]);
    bool fits = inputs != NULL && ir_size_multiply(groups, inputs) == channels &&
                x->twin == windows_as_matrices(found->view, groups, inputs)->twin;
    return fits ? inputs : NULL;
}

// Gives the images their gradient from that of dot(windows, filter), if they are windows.
static bool add_to_images(gradient_sweep *sweep, const ir_node *windows, const ir_node *filter,
                          const ir_node *gradient) {
    found_windows found;
    const ir_size *inputs =
        find_windows(sweep, windows, &found) ? group_inputs(&found, windows) : NULL;
    if (inputs == NULL) {
        return false;
    }
    if (filter->shape.rank == 2) {
        filter = ir_insert_axis(filter, 0);
        gradient = ir_insert_axis(gradient, 0);
    }
    const ir_size *groups = filter->shape.sizes[0];
    const ir_size *outputs = filter->shape.sizes[2];
    ir_shape shape = {4, {groups, found.view->shape.sizes[WINDOW_ELEMENTS], inputs, outputs}};
    static const uint8_t swap_first_two[] = {1, 0, 2, 3};
    convolution state = {as_results(&found, ir_transpose(gradient, swap_first_two),
                                    ir_size_multiply(groups, outputs)),
                         ir_transpose(ir_reshape(filter, &shape), swap_first_two)};
    add_gradient(sweep, found.source.images, add_overlaps(&found.source, convolution_part, &state));
    return true;
}

// The matrices of a transpose, transposed. Building that would not cancel an earlier call's.
static const ir_node *transposed_back(const ir_node *transpose) {
    const ir_node *operand = transpose->operands[0];
    return transpose->twin == ir_transpose_matrices(operand)->twin
               ? operand
               : ir_transpose_matrices(transpose);
}

// The gradient of a filter is a dot of transposed windows, and its own is a convolution too.
void dot_or_convolution_gradient(gradient_sweep *sweep, const ir_node *node,
                                 const ir_node *gradient) {
    const ir_node *x = node->operands[0];
    const ir_node *y = node->operands[1];
    bool is_done =
        is_active(sweep, x) && !is_source(sweep, x) &&
        (add_to_images(sweep, x, y, gradient) ||
         (x->op == IR_TRANSPOSE && add_to_images(sweep, transposed_back(x), gradient, y)));
    if (!is_done) {
        dot_gradient(sweep, node, gradient);
    } else if (is_active(sweep, y)) {
        add_gradient(sweep, y, ir_dot(ir_transpose_matrices(x), gradient));
    }
}

// Reductions of each channel --------------------------------------------------------------------

typedef struct pooling {
    const ir_node *gradient; // [batch, rows, columns, channels]
    const ir_node *winners;  // for a maximum: the element that each window took
    const ir_node *elements; // [elements, channels or 1]: their numbers, or a depthwise filter
    const ir_size *multiplier;
} pooling;

// A part's terms have its axes, with the taps before the channels.
enum {
    TERM_TAPS = PART_CHANNELS,
    TERM_CHANNELS,
    TERM_RANK
};

static const ir_node *terms_from_results(const overlap_part *part, const ir_node *results) {
    const ir_node *reached = reach_cells(part, results);
    ir_shape shape = join_shapes(shape_of_part(part), TERM_TAPS, &reached->shape, WINDOW_ELEMENTS);
    reached = ir_insert_axis(ir_insert_axis(reached, PART_ROW_PHASES), PART_COLUMN_PHASES);
    return ir_broadcast(reached, &shape);
}

static const ir_node *terms_from_elements(const overlap_part *part, const ir_node *elements,
                                          const ir_shape *shape) {
    return ir_broadcast(ir_insert_axis(choose_taps(part, elements), TAP_COLUMN_PHASES), shape);
}

static const ir_node *pooling_part(const overlap_part *part, const void *argument) {
    const pooling *state = argument;
    const ir_node *terms = terms_from_results(part, state->gradient);
    if (state->elements != NULL) {
        const ir_node *elements = terms_from_elements(part, state->elements, &terms->shape);
        terms = state->winners == NULL
                    ? times(terms, elements)
                    : only_where(
                          ir_binary(IR_EQUAL, terms_from_results(part, state->winners), elements),
                          terms);
    }
    const ir_node *sums = ir_reduce(terms, IR_COMBINE_SUM, TERM_TAPS);
    if (state->multiplier == NULL || ir_size_is(state->multiplier, 1)) {
        return sums;
    }
    ir_shape shape = ir_shape_insert(shape_of_part(part), PART_RANK, state->multiplier);
    return ir_reduce(ir_reshape(sums, &shape), IR_COMBINE_SUM, PART_RANK);
}

// Of equal maxima, the first in the window takes the whole gradient.
static void find_winners(const found_windows *found, pooling *state) {
    const ir_shape *shape = &found->view->shape;
    const ir_size *count = shape->sizes[WINDOW_ELEMENTS];
    const ir_node *numbers = ir_iota(found->view->graph, index_dtype(count), count);
    const ir_node *winners =
        ir_reduce_pair(found->view, spread_along(numbers, shape, WINDOW_ELEMENTS),
                       IR_COMBINE_ARGMAX, WINDOW_ELEMENTS, 1);
    state->winners = ir_remove_axis(winners, WINDOW_ELEMENTS);
    state->elements = ir_insert_axis(numbers, 1);
}

// Whether the terms are the products of a depthwise convolution.
static bool find_depthwise_filter(const gradient_sweep *sweep, const found_windows *found,
                                  const ir_node *terms, pooling *state) {
    const ir_node *spread = terms->operands[1];
    const ir_size *outputs = terms->shape.sizes[WINDOW_CHANNELS];
    state->multiplier = ir_size_exact_divide(outputs, found->view->shape.sizes[WINDOW_CHANNELS]);
    if (state->multiplier == NULL || spread->op != IR_BROADCAST || is_source(sweep, spread) ||
        terms->operands[0]->twin != repeat_channels(found->view, state->multiplier)->twin) {
        return false;
    }
    const ir_node *filter = spread->operands[0];
    ir_shape matrix = {2, {terms->shape.sizes[WINDOW_ELEMENTS], outputs}};
    ir_context *context = filter->graph->context;
    bool is_filter = filter->shape.sizes[WINDOW_ELEMENTS] == matrix.sizes[0] &&
                     filter->shape.sizes[WINDOW_CHANNELS] == outputs &&
                     ir_size_is(ir_shape_product(context, &filter->shape, 0, WINDOW_ELEMENTS), 1);
    state->elements = is_filter ? ir_reshape(filter, &matrix) : NULL;
    return is_filter;
}

// One axis at a time, which leaves no division in the indices of the windows.
static void add_to_depthwise_filter(gradient_sweep *sweep, const ir_node *terms,
                                    const ir_node *gradient) {
    const ir_node *sums = times(terms->operands[0], ir_broadcast(gradient, &terms->shape));
    for (int axis = IMAGE_WIDTH; axis >= IMAGE_BATCH; axis--) {
        sums = ir_reduce(sums, IR_COMBINE_SUM, axis);
    }
    add_gradient(sweep, terms->operands[1]->operands[0], sums);
}

// Returns false unless the node reduces each window of some images.
static bool add_from_reduced_windows(gradient_sweep *sweep, const ir_node *node,
                                     const ir_node *gradient) {
    const ir_node *terms = node->operands[0];
    bool is_sum = node->combiner == IR_COMBINE_SUM;
    bool is_weighted = is_sum && terms->op == IR_MULTIPLY && !is_source(sweep, terms);
    found_windows found;
    pooling state = {0};
    if (node->axis != WINDOW_ELEMENTS || node->shape.rank != WINDOW_RANK || node->size_count > 0 ||
        !(is_sum || node->combiner == IR_COMBINE_MAXIMUM) ||
        !find_windows(sweep, is_weighted ? terms->operands[0] : terms, &found) ||
        !(is_weighted ? find_depthwise_filter(sweep, &found, terms, &state)
                      : terms->twin == found.view->twin)) {
        return false;
    }
    if (is_weighted) {
        add_to_depthwise_filter(sweep, terms, gradient);
    } else if (!is_sum) {
        find_winners(&found, &state);
    }
    state.gradient = ir_remove_axis(gradient, WINDOW_ELEMENTS);
    if (is_active(sweep, found.source.images)) {
        add_gradient(sweep, found.source.images, add_overlaps(&found.source, pooling_part, &state));
    }
    return true;
}

void reduce_or_pooling_gradient(gradient_sweep *sweep, const ir_node *node,
                                const ir_node *gradient) {
    if (!add_from_reduced_windows(sweep, node, gradient)) {
        reduce_gradient(sweep, node, gradient);
    }
}
