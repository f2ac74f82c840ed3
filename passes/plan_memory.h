// Lays out the temporaries that pass between kernels. One whose last reader has run hands its
// place to a later one that fits.
#ifndef PASSES_PLAN_MEMORY_H
#define PASSES_PLAN_MEMORY_H

#include "passes/lower.h"

// The arena has a segment for each epoch, since a data-dependent size is known only from its epoch
// on. Returns the size of each.
const ir_size **plan_memory(lowering *shared);

#endif
