// Equal selections usually have equal cuts: whole neighbours merge, and whole axes have none.
#include "passes/selection.h"

#include <math.h>

#include "ir/build.h"

static axis_cut whole_cut(int axis, const ir_size *size) {
    ir_context *context = size->context;
    return (axis_cut){axis, size, ir_size_constant(context, 0), ir_size_constant(context, 1), size};
}

static bool is_whole(const axis_cut *cut) {
    return cut->count == cut->size && ir_size_is(cut->start, 0) && ir_size_is(cut->step, 1);
}

static void push(selection *chosen, axis_cut cut) {
    IR_PUSH(cut.size->context, &chosen->cuts, cut);
}

void selection_add(selection *chosen, axis_cut cut) {
    cut.step = ir_size_is(cut.count, 1) ? cut.count : cut.step;
    if (!is_whole(&cut)) {
        push(chosen, cut);
    }
}

void selection_copy_axis(selection *chosen, int axis, const selection *from, int from_axis) {
    for (size_t i = 0; i < from->cuts.count; i++) {
        axis_cut cut = from->cuts.items[i];
        if (cut.axis == from_axis) {
            cut.axis = axis;
            push(chosen, cut);
        }
    }
}

size_t selection_cuts_on(const selection *chosen, int axis) {
    size_t count = 0;
    for (size_t i = 0; i < chosen->cuts.count; i++) {
        count += chosen->cuts.items[i].axis == axis;
    }
    return count;
}

axis_cut selection_last_cut(const selection *chosen, const ir_shape *shape, int axis) {
    for (size_t i = chosen->cuts.count; i-- > 0;) {
        if (chosen->cuts.items[i].axis == axis) {
            return chosen->cuts.items[i];
        }
    }
    return whole_cut(axis, shape->sizes[axis]);
}

bool selection_equal(const selection *a, const selection *b) {
    bool is_equal = a->cuts.count == b->cuts.count;
    for (size_t i = 0; is_equal && i < a->cuts.count; i++) {
        const axis_cut *x = &a->cuts.items[i];
        const axis_cut *y = &b->cuts.items[i];
        is_equal = x->axis == y->axis && x->size == y->size && x->start == y->start &&
                   x->step == y->step && x->count == y->count;
    }
    return is_equal;
}

double selection_share(const selection *chosen) {
    double share = 1;
    for (size_t i = 0; i < chosen->cuts.count; i++) {
        const axis_cut *cut = &chosen->cuts.items[i];
        share *= fmax(ir_size_estimate(cut->count), 1) / fmax(ir_size_estimate(cut->size), 1);
    }
    return share;
}

ir_shape selection_shape(const selection *chosen, const ir_shape *shape) {
    ir_shape result = *shape;
    for (size_t i = 0; i < chosen->cuts.count; i++) {
        const axis_cut *cut = &chosen->cuts.items[i];
        bool is_first = i == 0 || cut[-1].axis != cut->axis;
        const ir_size **size = &result.sizes[cut->axis];
        *size = is_first ? cut->count : ir_size_multiply(*size, cut->count);
    }
    return result;
}

// With a cut for each whole axis too.
static selection spelled_out(const selection *chosen, const ir_shape *shape) {
    selection result = {0};
    for (int axis = 0; axis < shape->rank; axis++) {
        selection_copy_axis(&result, axis, chosen, axis);
        if (selection_cuts_on(chosen, axis) == 0) {
            push(&result, whole_cut(axis, shape->sizes[axis]));
        }
    }
    return result;
}

// As cuts of one flat axis.
static selection flattened(const selection *chosen, const ir_shape *shape) {
    selection all = spelled_out(chosen, shape);
    selection result = {0};
    for (size_t i = 0; i < all.cuts.count; i++) {
        const axis_cut *cut = &all.cuts.items[i];
        size_t count = result.cuts.count;
        if (is_whole(cut) && count > 0 && is_whole(&result.cuts.items[count - 1])) {
            axis_cut *last = &result.cuts.items[count - 1];
            *last = whole_cut(0, ir_size_multiply(last->size, cut->size));
        } else if (!is_whole(cut) || !ir_size_is(cut->size, 1)) {
            push(&result, *cut);
        }
    }
    return result;
}

// Views a cut as one of [rows, width], if it takes whole rows, or the same columns of every row.
// The part for the width replaces it.
static bool split_cut(axis_cut *cut, const ir_size *rows, axis_cut *outer) {
    const ir_size *width = ir_size_exact_divide(cut->size, rows);
    if (width == NULL) {
        return false;
    }
    *outer = whole_cut(0, rows);
    if (ir_size_is(cut->step, 1)) {
        outer->start =
            ir_size_is(cut->start, 0) ? cut->start : ir_size_exact_divide(cut->start, width);
        outer->count = ir_size_exact_divide(cut->count, width);
        *cut = whole_cut(0, width);
        return outer->start != NULL && outer->count != NULL;
    }
    bool spans_all = ir_size_multiply(cut->count, cut->step) == cut->size &&
                     ir_size_at_most(ir_size_offset(cut->start, 1), cut->step);
    cut->size = width;
    cut->count = ir_size_exact_divide(width, cut->step);
    return spans_all && cut->count != NULL;
}

bool selection_reshape(const selection *chosen, const ir_shape *from, const ir_shape *to,
                       selection *result) {
    selection flat = flattened(chosen, from);
    size_t next = 0;
    for (int axis = 0; axis < to->rank; axis++) {
        size_t first = result->cuts.count;
        bool is_cut = false;
        for (const ir_size *rest = to->sizes[axis]; !ir_size_is(rest, 1);) {
            if (next == flat.cuts.count) {
                return false;
            }
            axis_cut cut = flat.cuts.items[next];
            if (ir_size_exact_divide(rest, cut.size) != NULL) {
                next++;
            } else if (!split_cut(&flat.cuts.items[next], rest, &cut)) {
                return false;
            }
            rest = ir_size_exact_divide(rest, cut.size);
            is_cut |= !is_whole(&cut);
            cut.axis = axis;
            push(result, cut);
        }
        result->cuts.count = is_cut ? result->cuts.count : first;
    }
    return next == flat.cuts.count;
}

const ir_node *selection_take(const selection *chosen, const ir_node *x) {
    if (chosen->cuts.count == 0) {
        return x;
    }
    selection all = spelled_out(chosen, &x->shape);
    ir_shape sizes = {(int)all.cuts.count};
    ir_shape counts = sizes;
    const ir_size *starts[IR_MAX_RANK] = {0};
    const ir_size *steps[IR_MAX_RANK] = {0};
    for (size_t i = 0; i < all.cuts.count; i++) {
        const axis_cut *cut = &all.cuts.items[i];
        sizes.sizes[i] = cut->size;
        counts.sizes[i] = cut->count;
        starts[i] = cut->start;
        steps[i] = cut->step;
    }
    ir_shape shape = selection_shape(chosen, &x->shape);
    return ir_reshape(ir_slice(ir_reshape(x, &sizes), &counts, starts, steps), &shape);
}
