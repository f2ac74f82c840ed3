// Blocks for a dot whose inner axis runs over the windows of images.
#ifndef PASSES_WINDOW_BLOCKS_H
#define PASSES_WINDOW_BLOCKS_H

#include "ir/graph.h"

// About `wanted` elements of the last axis of x. They are whole images, or whole rows of one, so
// that the indices in a block need no division. The blocks may leave some images over.
const ir_size *block_of_windows(const ir_node *x, double wanted);

#endif
