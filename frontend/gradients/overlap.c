#include "frontend/gradients/overlap.h"

typedef struct cut_axis {
    ir_window window;
    // The phases of a cell. Either this is the stride, or it is 1 and zeros go between the windows.
    int64_t step;
    const ir_size *first_cell;
    const ir_size *cells;
    const ir_size *most_taps;
    // How many phases have that many taps. The others have one fewer.
    int64_t long_phases;
} cut_axis;

typedef struct phase_run {
    const cut_axis *axis;
    int64_t first;
    const ir_size *count;
    const ir_size *taps;
} phase_run;

struct overlap_part {
    phase_run runs[SPATIAL_AXES];
    ir_shape shape;
};

static cut_axis cut_into_cells(const image_windows *source, int i) {
    ir_window window = source->along[i];
    ir_context *context = window.count->context;
    int64_t length = 1;
    bool has_phases = ir_size_is_constant(window.length, &length) && ir_size_is(window.dilation, 1);
    cut_axis axis = {window, has_phases ? ir_size_constant_part(window.stride) : 1};
    const ir_size *step = ir_size_constant(context, axis.step);
    const ir_size *before = source->padding_before[i];
    const ir_size *end = ir_size_add(before, source->images->shape.sizes[IMAGE_HEIGHT + i]);
    axis.first_cell = ir_size_floor_divide(before, step);
    axis.cells = ir_size_subtract(ir_size_ceil_divide(end, step), axis.first_cell);
    axis.most_taps = ir_size_ceil_divide(window.length, step);
    axis.long_phases = length % axis.step == 0 ? axis.step : length % axis.step;
    return axis;
}

// x with `gap` zeros after each element along an axis.
static const ir_node *spaced_out(const ir_node *x, int axis, const ir_size *gap) {
    x = pad_axis(ir_insert_axis(x, axis + 1), axis + 1, ir_size_constant(gap->context, 0), gap,
                 ir_scalar(x->graph, x->dtype, 0));
    return merge_axes(x, axis, axis + 2);
}

static const ir_size *span_of(const cut_axis *axis, const ir_size *taps) {
    return ir_size_multiply(ir_size_offset(taps, -1), axis->window.dilation);
}

const ir_node *reach_cells(const overlap_part *part, const ir_node *results) {
    ir_context *context = results->graph->context;
    const ir_size *one = ir_size_constant(context, 1);
    const ir_size *zero = ir_size_constant(context, 0);
    // Every part pads for the most taps, so that they all share one copy.
    const ir_size *starts[IMAGE_RANK] = {zero, zero, zero, zero};
    ir_window along[SPATIAL_AXES];
    ir_shape shape = results->shape;
    for (int i = SPATIAL_AXES; i-- > 0;) {
        const phase_run *run = &part->runs[i];
        const cut_axis *cut = run->axis;
        int axis = IMAGE_HEIGHT + i;
        if (cut->step == 1) {
            results = spaced_out(results, axis, ir_size_offset(cut->window.stride, -1));
        }
        const ir_size *first = ir_size_subtract(cut->first_cell, span_of(cut, cut->most_taps));
        const ir_size *before = ir_size_maximum(ir_size_scale(first, -1), zero);
        const ir_size *end = ir_size_add(cut->first_cell, cut->cells);
        const ir_size *after =
            ir_size_maximum(ir_size_subtract(end, results->shape.sizes[axis]), zero);
        results =
            pad_axis(results, axis, before, after, ir_scalar(results->graph, results->dtype, 0));
        const ir_size *span = span_of(cut, run->taps);
        starts[axis] = ir_size_subtract(ir_size_add(before, cut->first_cell), span);
        shape.sizes[axis] = ir_size_add(cut->cells, span);
        along[i] = (ir_window){cut->cells, run->taps, one, cut->window.dilation};
    }
    return view_windows(ir_slice(results, &shape, starts, NULL), along[0], along[1]);
}

const ir_node *choose_taps(const overlap_part *part, const ir_node *elements) {
    ir_context *context = elements->graph->context;
    ir_shape window = {SPATIAL_AXES,
                       {part->runs[0].axis->window.length, part->runs[1].axis->window.length}};
    ir_shape shape = join_shapes(&window, SPATIAL_AXES, &elements->shape, 1);
    const ir_node *x = ir_reshape(elements, &shape);
    for (int i = SPATIAL_AXES; i-- > 0;) {
        const phase_run *run = &part->runs[i];
        const ir_size *first = ir_size_constant(context, run->first);
        x = ir_slice_axis(x, i, first, ir_size_subtract(window.sizes[i], first), NULL);
        x = ir_windows(x, i,
                       (ir_window){run->count, run->taps, ir_size_constant(context, 1),
                                   ir_size_constant(context, run->axis->step)});
        x = reverse_axis(x, i + 1);
    }
    uint8_t phases_first[IR_MAX_RANK] = {0, 2, 1};
    for (int axis = TAP_AXES; axis < x->shape.rank; axis++) {
        phases_first[axis] = (uint8_t)axis;
    }
    return merge_axes(ir_transpose(x, phases_first), TAP_TAPS, TAP_TAPS + SPATIAL_AXES);
}

const ir_shape *shape_of_part(const overlap_part *part) {
    return &part->shape;
}

// Returns how many runs there are.
static size_t list_runs(const cut_axis *axis, phase_run runs[2]) {
    ir_context *context = axis->cells->context;
    runs[0] = (phase_run){axis, 0, ir_size_constant(context, axis->long_phases), axis->most_taps};
    runs[1] = (phase_run){axis, axis->long_phases,
                          ir_size_constant(context, axis->step - axis->long_phases),
                          ir_size_offset(axis->most_taps, -1)};
    return axis->long_phases == axis->step ? 1 : 2;
}

static const ir_node *build_part(const ir_node *images, phase_run rows, phase_run columns,
                                 part_builder *build, const void *argument) {
    overlap_part part = {
        {rows, columns},
        {PART_RANK,
         {images->shape.sizes[IMAGE_BATCH], rows.axis->cells, rows.count, columns.axis->cells,
          columns.count, images->shape.sizes[IMAGE_CHANNELS]}}};
    if (ir_size_is(rows.taps, 0) || ir_size_is(columns.taps, 0)) {
        return ir_splat(images->graph, images->dtype, &part.shape, 0);
    }
    return ir_reshape(build(&part, argument), &part.shape);
}

const ir_node *add_overlaps(const image_windows *source, part_builder *build,
                            const void *argument) {
    const cut_axis axes[SPATIAL_AXES] = {cut_into_cells(source, 0), cut_into_cells(source, 1)};
    phase_run rows[2];
    phase_run columns[2];
    size_t row_count = list_runs(&axes[0], rows);
    size_t column_count = list_runs(&axes[1], columns);
    const ir_node *bands[2];
    for (size_t i = 0; i < row_count; i++) {
        const ir_node *parts[2];
        for (size_t j = 0; j < column_count; j++) {
            parts[j] = build_part(source->images, rows[i], columns[j], build, argument);
        }
        bands[i] = ir_concat(parts, column_count, PART_COLUMN_PHASES);
    }
    const ir_node *sums = ir_concat(bands, row_count, PART_ROW_PHASES);
    for (int i = 0; i < SPATIAL_AXES; i++) {
        int axis = IMAGE_HEIGHT + i;
        const ir_size *start = ir_size_subtract(source->padding_before[i],
                                                ir_size_scale(axes[i].first_cell, axes[i].step));
        sums = ir_slice_axis(merge_axes(sums, axis, axis + 2), axis, start,
                             source->images->shape.sizes[axis], NULL);
    }
    return sums;
}
