// Finds rows of different lengths in the padded forms that TensorFlow's graphs give them, whose
// cost is the number of rows times the longest. tf.repeat() and the ragged library tile each item
// as often as the longest row needs, and keep the copies where `iota < lengths`:
//
//     gather(tile(x), nonzero(iota < lengths))  ->  gather(x, row_ids(running sum of lengths))
//     scatter(initial, row_ids(splits), x)      ->  initial combined with segment(x, splits)
//
// It expects a simplified graph.
#ifndef PASSES_RECOVER_ROWS_H
#define PASSES_RECOVER_ROWS_H

#include "passes/pipeline.h"

const ir_graph *recover_rows(const ir_graph *graph, const pass_options *options);

#endif
