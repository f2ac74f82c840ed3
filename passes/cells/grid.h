// A grid that cuts a tensor into cells, at fixed positions along axes of fixed size. Cells are
// numbered in row-major order.
#ifndef PASSES_CELLS_GRID_H
#define PASSES_CELLS_GRID_H

#include "ir/graph.h"

typedef struct cell_cut {
    int axis;
    int64_t position;
} cell_cut;

// In order of axis, and then of position. With no cuts there is one cell.
typedef IR_ARRAY(cell_cut) cell_grid;

// A part of a tensor, as ir_slice() takes it.
typedef struct cell_box {
    ir_shape shape;
    const ir_size *starts[IR_MAX_RANK];
    const ir_size *steps[IR_MAX_RANK];
} cell_box;

// Does nothing if the cut is there already, or is not inside the shape.
void grid_add_cut(cell_grid *grid, const ir_shape *shape, cell_cut cut);

bool grid_equal(const cell_grid *a, const cell_grid *b);

// The number of cells along one axis, and in all.
size_t grid_length(const cell_grid *grid, int axis);
size_t grid_count(const cell_grid *grid);

// Narrows the box, which is whole along the axis, to one of the grid's steps along it.
void grid_narrow(const cell_grid *grid, int axis, size_t step, cell_box *box);

cell_box grid_box(const cell_grid *grid, const ir_shape *shape, size_t cell);

// The cell that holds the whole box. The box then counts from that cell's corner.
size_t grid_enter(const cell_grid *grid, cell_box *box);

// The share of the elements that lie in runs too short for a vector, between other cells' elements.
double grid_thin_share(const cell_grid *grid, const ir_shape *shape);

// The tensor that has these cells.
const ir_node *grid_join(const cell_grid *grid, const ir_node *const *cells);

#endif
