// Loops over the values of one ragged row. A segment between neighbouring splits is one. So is a
// store that needs each value's row: it runs row by row, where that is simply the outer index.
//
//     exp(x - gather(most, row_ids(splits)))  ->  for row: for j in the row: exp(x[j] - most[row])
#ifndef PASSES_FUSION_RAGGED_ROWS_H
#define PASSES_FUSION_RAGGED_ROWS_H

#include "ir/rows.h"

// The innermost such loop around a use.
typedef struct ragged_row {
    const ir_node *splits; // NULL if there is none
    const ir_size *row;
    const ir_size *position; // among all the values
} ragged_row;

// The splits whose rows the node needs along its first axis, or NULL. `known` has the same for each
// earlier node, by id.
const ir_node *splits_needed_by(const ir_node *node, const ir_node *const *known);

// The row that a segment reduces at `index`, still with no position.
ragged_row row_of_segment(const ir_node *segment, const ir_shape *index);

// Whether the node's value at `index` is the number of that row.
bool is_row_number(const ragged_row *row, const ir_node *node, const ir_shape *index);

// Whether a gather at `index` takes that row's own entry.
bool gathers_own_row(const ragged_row *row, const ir_node *gather, const ir_shape *index);

#endif
