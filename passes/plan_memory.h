// Lays out the temporaries that pass between kernels. One whose last reader has run hands its
// place to a later one that fits.
#ifndef PASSES_PLAN_MEMORY_H
#define PASSES_PLAN_MEMORY_H

#include "passes/lower.h"

// A scope's temporaries have a segment for each of its epochs, since a data-dependent size is known
// only from its epoch on.
typedef struct memory_segment {
    size_t block;
    const ir_size *bytes;
    IR_ARRAY(const loop_buffer *) swapped; // those of its buffers that trade places
} memory_segment;

// Returns the segments by scope id, and then by epoch.
memory_segment **plan_memory(lowering *shared);

#endif
