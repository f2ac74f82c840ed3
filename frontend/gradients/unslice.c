// A slice is undone one axis at a time. Slices that cut the same one axis, and provably don't
// overlap, are joined in one concat, with zeros between them. Those that only a run can place are
// scattered. Either way, many slices of a tensor cost their own sizes and not its size each.
#include "frontend/gradients/unslice.h"

#include <stdlib.h>

#include "ir/build.h"
#include "ir/condition.h"

// Up to this many concats are added up, which fuses with what reads them. The rest are scattered.
enum {
    MOST_LAYERS = 4
};

// Values that belong at start, start + step, ... along one axis, and are whole along the others.
typedef struct piece {
    const ir_node *values;
    const ir_size *start;
    const ir_size *step;
    size_t position; // keeps the sort stable
} piece;

typedef IR_ARRAY(piece) piece_list;

// Pieces and zeros that fill an axis up to `end`.
typedef struct layer {
    IR_ARRAY(const ir_node *) parts;
    const ir_size *end;
} layer;

static const ir_node *zeros_along(const ir_node *like, int axis, const ir_size *length) {
    ir_shape shape = ir_shape_replace(&like->shape, axis, length);
    return ir_splat(like->graph, like->dtype, &shape, 0);
}

// The values with step - 1 zeros between each and the next.
static const ir_node *dilate(const ir_node *values, int axis, int64_t step) {
    ir_context *context = values->graph->context;
    const ir_node *spaced = ir_insert_axis(values, axis + 1);
    spaced =
        pad_axis(spaced, axis + 1, ir_size_constant(context, 0),
                 ir_size_constant(context, step - 1), ir_scalar(values->graph, values->dtype, 0));
    spaced = merge_axes(spaced, axis, axis + 2);
    const ir_size *length = ir_size_offset(spaced->shape.sizes[axis], 1 - step);
    return ir_slice_axis(spaced, axis, ir_size_constant(context, 0), length, NULL);
}

// The same piece with a step of 1, where that can be done without knowing the sizes.
static piece with_unit_step(piece cut, int axis) {
    const ir_size *count = cut.values->shape.sizes[axis];
    const ir_size *one = ir_size_constant(count->context, 1);
    int64_t step = 0;
    if (ir_size_is(count, 1)) {
        cut.step = one;
    } else if (ir_size_is_constant(cut.step, &step) && step != 1 && step != 0 &&
               (step == -1 || count->range.low >= 1)) {
        if (step < 0) {
            cut.start = ir_size_add(cut.start, ir_size_scale(ir_size_offset(count, -1), step));
            cut.values = reverse_axis(cut.values, axis);
        }
        cut.values = step == -1 ? cut.values : dilate(cut.values, axis, llabs(step));
        cut.step = one;
    }
    return cut;
}

static void extend(layer *row, const ir_node *like, int axis, const ir_size *end) {
    if (end != row->end) {
        const ir_node *gap = zeros_along(like, axis, ir_size_subtract(end, row->end));
        IR_PUSH(end->context, &row->parts, gap);
    }
    row->end = end;
}

// A slice that is not empty lies inside its operand. An empty one may start anywhere.
static bool fits(const layer *row, piece cut, int axis, const ir_size *length) {
    const ir_size *count = cut.values->shape.sizes[axis];
    bool is_inside =
        count->range.low >= 1 || ir_size_at_most(ir_size_add(cut.start, count), length);
    bool follows =
        (row->parts.count == 0 && count->range.low >= 1) || ir_size_at_most(row->end, cut.start);
    // Zeros around a piece that moves in a loop would cost the whole axis in each iteration.
    const ir_graph *graph = cut.values->graph;
    bool stays =
        ir_scope_sees_size(graph, NULL, cut.start) && ir_scope_sees_size(graph, NULL, count);
    return ir_size_is(cut.step, 1) && is_inside && follows && stays;
}

static scattered_term as_scattered(piece cut, int axis) {
    const ir_node *indices = ir_iota(cut.values->graph, WF_INT64, cut.values->shape.sizes[axis]);
    indices = ir_binary(IR_MULTIPLY, indices, splat_size(indices, cut.step));
    indices = ir_binary(IR_ADD, indices, splat_size(indices, cut.start));
    return (scattered_term){indices, cut.values, axis};
}

static int compare_starts(const void *a, const void *b) {
    const piece *first = a;
    const piece *second = b;
    if (first->start->estimate != second->start->estimate) {
        return first->start->estimate < second->start->estimate ? -1 : 1;
    }
    return (first->position > second->position) - (first->position < second->position);
}

static void place(gradient_sum *sum, piece *pieces, size_t count, int axis) {
    const ir_size *length = sum->node->shape.sizes[axis];
    ir_context *context = length->context;
    layer layers[MOST_LAYERS] = {0};
    for (size_t i = 0; i < MOST_LAYERS; i++) {
        layers[i].end = ir_size_constant(context, 0);
    }
    qsort(pieces, count, sizeof(piece), compare_starts);
    for (size_t i = 0; i < count; i++) {
        piece cut = pieces[i];
        layer *row = layers;
        while (row < layers + MOST_LAYERS && !fits(row, cut, axis, length)) {
            row++;
        }
        if (row == layers + MOST_LAYERS) {
            IR_PUSH(context, &sum->scattered, as_scattered(cut, axis));
            continue;
        }
        extend(row, cut.values, axis, cut.start);
        IR_PUSH(context, &row->parts, cut.values);
        row->end = ir_size_add(cut.start, cut.values->shape.sizes[axis]);
    }
    for (layer *row = layers; row < layers + MOST_LAYERS && row->parts.count > 0; row++) {
        extend(row, sum->node, axis, length);
        add_dense_term(sum, ir_concat(row->parts.items, row->parts.count, axis));
    }
}

static bool cuts_axis(const ir_node *slice, int axis) {
    return !ir_size_is(slice->sizes[axis], 0) ||
           !ir_size_is(slice->sizes[slice->shape.rank + axis], 1) ||
           slice->shape.sizes[axis] != slice->operands[0]->shape.sizes[axis];
}

static piece piece_of(const ir_node *slice, const ir_node *values, int axis) {
    piece cut = {values, slice->sizes[axis], slice->sizes[slice->shape.rank + axis]};
    return with_unit_step(cut, axis);
}

// The values, made whole along every axis but one.
static const ir_node *undo_other_axes(sliced_term term, int kept) {
    const ir_node *values = term.values;
    for (int axis = values->shape.rank - 1; axis >= 0; axis--) {
        if (axis != kept && cuts_axis(term.slice, axis)) {
            gradient_sum whole = {
                zeros_along(values, axis, term.slice->operands[0]->shape.sizes[axis])};
            piece cut = piece_of(term.slice, values, axis);
            place(&whole, &cut, 1, axis);
            values = dense_sum(&whole);
        }
    }
    return values;
}

// Of the axes that it cuts, the one of which it keeps the least, so that padding the others adds
// little. A slice cuts one at least, or it would have been folded.
static int main_axis(const ir_node *slice) {
    int best = 0;
    double least = 0;
    bool is_found = false;
    for (int axis = 0; axis < slice->shape.rank; axis++) {
        double share = ir_size_estimate(slice->shape.sizes[axis]) /
                       (ir_size_estimate(slice->operands[0]->shape.sizes[axis]) + 1);
        if (cuts_axis(slice, axis) && (!is_found || share < least)) {
            best = axis;
            least = share;
            is_found = true;
        }
    }
    return best;
}

void add_unsliced(gradient_sum *sum, const sliced_term *terms, size_t count) {
    ir_context *context = sum->node->graph->context;
    piece_list by_axis[IR_MAX_RANK] = {0};
    for (size_t i = 0; i < count; i++) {
        if (ir_size_is(ir_shape_count(context, &terms[i].slice->shape), 0)) {
            continue;
        }
        int axis = main_axis(terms[i].slice);
        piece cut = piece_of(terms[i].slice, undo_other_axes(terms[i], axis), axis);
        cut.position = i;
        IR_PUSH(context, &by_axis[axis], cut);
    }
    for (int axis = 0; axis < sum->node->shape.rank; axis++) {
        if (by_axis[axis].count > 0) {
            place(sum, by_axis[axis].items, by_axis[axis].count, axis);
        }
    }
}
