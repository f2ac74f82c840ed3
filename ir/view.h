// Axes of size 1 can come, go and move without changing the order of the elements. The others are
// a shape's long axes.
#ifndef IR_VIEW_H
#define IR_VIEW_H

#include "ir/graph.h"

typedef struct ir_long_axes {
    ir_shape shape; // their sizes
    int axes[IR_MAX_RANK];
} ir_long_axes;

ir_long_axes ir_long_axes_of(const ir_shape *shape);

// Whether a reshape between the shapes only adds and removes axes of size 1.
bool ir_same_long_axes(const ir_shape *a, const ir_shape *b);

// Whether a transpose changes the order of the long axes. Any other is only a reshape.
bool ir_reorders_elements(const ir_shape *operand, const uint8_t *permutation);

// Writes the permutation that swaps the last two axes.
void ir_swap_last_axes(int rank, uint8_t *permutation);

// Writes the permutation that moves one axis, and keeps the order of the others.
void ir_move_axis(int rank, int from, int to, uint8_t *permutation);

// The sizes, or the index, with axis i taken from axis permutation[i].
ir_shape ir_shape_permute(const ir_shape *shape, const uint8_t *permutation);

#endif
