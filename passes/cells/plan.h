// Which nodes split_concats() computes cell by cell.
#ifndef PASSES_CELLS_PLAN_H
#define PASSES_CELLS_PLAN_H

#include "passes/cells/grid.h"

typedef struct cell_plan {
    cell_grid grid;
    bool has_cells;   // it is computed in these, of which there may be just one
    bool takes_cells; // of its open operands, and does not read those whole
    bool is_open;     // its users take its cells
} cell_plan;

// By node id. NULL if no node gains from having cells.
const cell_plan *plan_cells(const ir_graph *graph);

// The cells in which a node finds an operand.
const cell_grid *operand_grid(const cell_plan *plans, const ir_node *node, size_t operand);

#endif
