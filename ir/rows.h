// Rows of different lengths, as nodes: values along a first axis, and int64[rows + 1] splits that
// rise from 0 to the number of values. Built from these, the work on a row fuses into one loop over
// the rows. Nothing here checks its splits.
#ifndef IR_ROWS_H
#define IR_ROWS_H

#include "ir/graph.h"

const ir_size *row_count(const ir_node *splits);

// int64[rows] each.
const ir_node *row_starts(const ir_node *splits);
const ir_node *row_ends(const ir_node *splits);
const ir_node *row_lengths(const ir_node *splits);

// From int32 or int64 ids that rise and are below `rows`, or from lengths that aren't negative.
const ir_node *splits_of_ids(const ir_node *ids, const ir_size *rows);
const ir_node *splits_of_lengths(const ir_node *lengths);

// For each of `count` values, its row and its position in that row, as int64.
const ir_node *row_ids(const ir_node *splits, const ir_size *count);
const ir_node *positions_in_rows(const ir_node *splits, const ir_size *count);

// [rows, ...] -> [count, ...]: for each value, its row's.
const ir_node *repeat_for_rows(const ir_node *per_row, const ir_node *splits, const ir_size *count);

// [count, ...] -> [rows, ...]. An empty row gives the combiner's identity.
const ir_node *reduce_each_row(const ir_node *values, const ir_node *splits, ir_combiner combiner);

#endif
