// Some of a tensor's elements, as a slice that survives reshapes. An axis that merges several keeps
// a cut for each, so every other row and column of [56, 56, 64] is two cuts of axis 0 in [3136,
// 64].
#ifndef PASSES_SELECTION_H
#define PASSES_SELECTION_H

#include "ir/graph.h"

// `count` of `size` positions. The sizes of an axis's cuts multiply to the axis's size.
typedef struct axis_cut {
    int axis;
    const ir_size *size;
    const ir_size *start;
    const ir_size *step;
    const ir_size *count;
} axis_cut;

// The cuts, outermost first. An axis with none is whole, so an empty list selects everything.
typedef struct selection {
    IR_ARRAY(axis_cut) cuts;
} selection;

// Adds a cut that has its axis to itself, unless it leaves the axis whole.
void selection_add(selection *chosen, axis_cut cut);

// Adds the cuts of one axis of `from`, as those of another.
void selection_copy_axis(selection *chosen, int axis, const selection *from, int from_axis);

size_t selection_cuts_on(const selection *chosen, int axis);

// The last cut of an axis, or a whole one if it has none.
axis_cut selection_last_cut(const selection *chosen, const ir_shape *shape, int axis);

bool selection_equal(const selection *a, const selection *b);

// A guess at the share of the elements that is selected.
double selection_share(const selection *chosen);

// The shape of the selected elements, which has the same rank.
ir_shape selection_shape(const selection *chosen, const ir_shape *shape);

// The same elements after a reshape, if cuts can describe them.
bool selection_reshape(const selection *chosen, const ir_shape *from, const ir_shape *to,
                       selection *result);

// The selected elements of x. Its rank and the number of cuts add up to at most IR_MAX_RANK.
const ir_node *selection_take(const selection *chosen, const ir_node *x);

#endif
